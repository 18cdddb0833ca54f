"""Queries, rankings, and the one pipeline that leads from the first to the second."""

from lookalike.search.explanation import Explanation as Explanation
from lookalike.search.invariances import ASPECTS as ASPECTS
from lookalike.search.invariances import Invariances as Invariances
from lookalike.search.methods import DEFAULT_METHOD as DEFAULT_METHOD
from lookalike.search.methods import PAPERS_METHOD as PAPERS_METHOD
from lookalike.search.methods import Capability as Capability
from lookalike.search.methods import available_methods as available_methods
from lookalike.search.methods import blended_vector as blended_vector
from lookalike.search.methods import find_method as find_method
from lookalike.search.methods import search_methods as search_methods
from lookalike.search.query import MAX_EXAMPLES as MAX_EXAMPLES
from lookalike.search.query import Query as Query
from lookalike.search.ranking import Ranking as Ranking
