"""Scan a folder, keep its index current, and search it."""

from lookalike.collection.annotation_transfer import SetAside as SetAside
from lookalike.collection.collection import Collection as Collection
from lookalike.collection.demo import demo_credits as demo_credits
from lookalike.collection.demo import demo_folder as demo_folder
from lookalike.collection.demo import demo_query as demo_query
from lookalike.collection.demo import demo_sample as demo_sample
from lookalike.collection.demo import make_demo as make_demo
from lookalike.collection.demo import paint_demo as paint_demo
from lookalike.collection.file_copies import copy_by_label as copy_by_label
from lookalike.collection.file_copies import copy_files as copy_files
from lookalike.collection.indexing.scan import FileStatus as FileStatus
from lookalike.collection.indexing.scan import Problem as Problem
from lookalike.collection.indexing.scan import is_away as is_away
from lookalike.collection.labels import Doubt as Doubt
from lookalike.collection.notes import propose_margin as propose_margin
from lookalike.collection.notes import set_aside_notes as set_aside_notes
from lookalike.collection.orl_faces import fetch_orl_faces as fetch_orl_faces
from lookalike.collection.orl_faces import orl_folder as orl_folder
from lookalike.collection.project import PROJECT_SUFFIX as PROJECT_SUFFIX
from lookalike.collection.result_exports import export_results as export_results
from lookalike.collection.saved_searches import LAST_SEARCH as LAST_SEARCH
from lookalike.collection.stored_collections import StoredCollection as StoredCollection
from lookalike.collection.stored_collections import collections as collections
from lookalike.collection.stored_collections import forget as forget
from lookalike.collection.stored_collections import relink as relink
from lookalike.collection.stroke_sets import StrokeSet as StrokeSet
