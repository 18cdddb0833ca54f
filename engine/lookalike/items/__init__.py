"""A collection's items: what each is, how it is cut from its file, and lists of them."""

from lookalike.items.brush import Dab as Dab
from lookalike.items.brush import brushed as brushed
from lookalike.items.brush import dab_of_area as dab_of_area
from lookalike.items.brush import outline as outline
from lookalike.items.brush import stroke as stroke
from lookalike.items.fields import Field as Field
from lookalike.items.fields import FieldImage as FieldImage
from lookalike.items.fields import fields_of as fields_of
from lookalike.items.item import Item as Item
from lookalike.items.item import natural_key as natural_key
from lookalike.items.layout import MAX_MARGIN as MAX_MARGIN
from lookalike.items.layout import MAX_TILES as MAX_TILES
from lookalike.items.layout import NO_MARGIN as NO_MARGIN
from lookalike.items.layout import Layout as Layout
from lookalike.items.listing import NO_ITEMS as NO_ITEMS
from lookalike.items.listing import Listing as Listing
from lookalike.items.sources import Source as Source
from lookalike.items.sources import read_query as read_query
from lookalike.items.sources import read_source as read_source
