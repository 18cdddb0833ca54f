"""A whole collection's kinds, its map, its check, and suggested labels."""

from lookalike.organising.checks import Check as Check
from lookalike.organising.checks import Copies as Copies
from lookalike.organising.checks import Finding as Finding
from lookalike.organising.checks import Outlier as Outlier
from lookalike.organising.checks import SuspectLabel as SuspectLabel
from lookalike.organising.checks import check as check
from lookalike.organising.hierarchy import Tree as Tree
from lookalike.organising.maps import mapping as mapping
from lookalike.organising.naming import worth_asking as worth_asking
from lookalike.organising.overview import Overview as Overview
from lookalike.organising.reporting import evidence as evidence
from lookalike.organising.reporting import headline as headline
from lookalike.organising.reporting import percent as percent
from lookalike.organising.reporting import report as report
from lookalike.organising.suggestions import NEIGHBOURS as NEIGHBOURS
from lookalike.organising.suggestions import Named as Named
from lookalike.organising.suggestions import Suggestion as Suggestion
from lookalike.organising.suggestions import keep_suggestions as keep_suggestions
from lookalike.organising.suggestions import name_images as name_images
from lookalike.organising.suggestions import suggestion_rows as suggestion_rows
from lookalike.organising.suggestions import unknowns_first as unknowns_first
from lookalike.organising.suggestions import waiting_suggestions as waiting_suggestions
