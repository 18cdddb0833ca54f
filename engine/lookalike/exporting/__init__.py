"""Taking a result away: the Python that gives it, and the record that an exported file carries."""

from lookalike.exporting.calls import COLLECTION as COLLECTION
from lookalike.exporting.calls import Call as Call
from lookalike.exporting.calls import Expression as Expression
from lookalike.exporting.calls import options_of as options_of
from lookalike.exporting.calls import script as script
from lookalike.exporting.calls import search_call as search_call
from lookalike.exporting.stamps import KEYWORD as KEYWORD
from lookalike.exporting.stamps import provenance as provenance
from lookalike.exporting.stamps import stamp as stamp
