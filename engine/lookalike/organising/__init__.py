"""A whole collection's kinds, its map, its check, suggested labels, and inspection."""

from lookalike.organising.checks import Check as Check
from lookalike.organising.checks import Copies as Copies
from lookalike.organising.checks import Finding as Finding
from lookalike.organising.checks import Outlier as Outlier
from lookalike.organising.checks import SimilarShots as SimilarShots
from lookalike.organising.checks import SuspectLabel as SuspectLabel
from lookalike.organising.checks import check as check
from lookalike.organising.copies.hits import with_copies_confirmed as with_copies_confirmed
from lookalike.organising.grouping import Dendrogram as Dendrogram
from lookalike.organising.grouping import dendrogram as dendrogram
from lookalike.organising.grouping import members as members
from lookalike.organising.inspection import FALSE_ALARMS as FALSE_ALARMS
from lookalike.organising.inspection import Inspection as Inspection
from lookalike.organising.inspection import InspectionBatch as InspectionBatch
from lookalike.organising.inspection import (
    inspect_and_list_problems as inspect_and_list_problems,
)
from lookalike.organising.inspection import inspection_rows as inspection_rows
from lookalike.organising.inspection import worst_first as worst_first
from lookalike.organising.item_graph import ItemGraph as ItemGraph
from lookalike.organising.maps import grid_cells as grid_cells
from lookalike.organising.maps import map_places as map_places
from lookalike.organising.maps import mapping as mapping
from lookalike.organising.neighbour_classifier import most_uncertain as most_uncertain
from lookalike.organising.reporting import evidence as evidence
from lookalike.organising.reporting import headline as headline
from lookalike.organising.reporting import percent as percent
from lookalike.organising.reporting import report as report
from lookalike.organising.suggestions import NEIGHBOURS as NEIGHBOURS
from lookalike.organising.suggestions import SuggestedLabels as SuggestedLabels
from lookalike.organising.suggestions import Suggestion as Suggestion
from lookalike.organising.suggestions import store_suggestions as store_suggestions
from lookalike.organising.suggestions import suggest_and_list_problems as suggest_and_list_problems
from lookalike.organising.suggestions import suggestion_rows as suggestion_rows
from lookalike.organising.suggestions import unknowns_first as unknowns_first
from lookalike.organising.suggestions import waiting_suggestions as waiting_suggestions
