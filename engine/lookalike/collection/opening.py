"""Opening the databases of a folder of images, and storing how its files are to be read."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from lookalike.collection.indexing.intensity_range import stored_ranges
from lookalike.collection.indexing.scan import is_away
from lookalike.collection.stored_collections import identity, resolved, store_for_new_folder
from lookalike.errors import LookalikeError
from lookalike.items.layout import Layout
from lookalike.store.features import FeatureStore
from lookalike.store.folders import claim, find_store
from lookalike.store.user import UserStore


def open_stores(
    folder: str | os.PathLike[str], changes: Mapping[str, Any]
) -> tuple[Path, Layout, FeatureStore, UserStore]:
    """Return what a `Collection` is made of. `changes` are new values for its `Layout`."""
    root = resolved(folder)
    if os.path.isfile(root):
        raise LookalikeError(f"{folder} is a file. Give the folder that holds your images.")
    store = find_store(root)
    if store is None and not os.path.isdir(root):
        raise LookalikeError(f"There is no folder {folder}. Check its name and its drive.")
    Layout(**changes)  # so that a mistake is found before anything is written
    store = store or store_for_new_folder(root)
    with ExitStack() as on_error:
        user = on_error.enter_context(closing(UserStore(store)))
        features = on_error.enter_context(closing(FeatureStore(store, user.vectors)))
        claim(store, root)
        before = Layout(**user.get("layout", {}))
        if (layout := replace(before, **changes)) != before:
            if is_away(root) and features.index.has_files():
                raise LookalikeError(f"{folder} is away, so how it is read cannot change now.")
            previous = {"previous_layout": before.key} if before.key != layout.key else {}
            user.put(layout=layout.settings, **previous)
        layout = replace(layout, common=stored_ranges(user, layout))
        if not is_away(root) and user.get("identity") != identity(root):
            user.put(identity=identity(root))
        on_error.pop_all()
    return root, layout, features, user
