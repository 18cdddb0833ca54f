# BRIDGE
from lookalike.collection.labels import Doubt as Doubt
