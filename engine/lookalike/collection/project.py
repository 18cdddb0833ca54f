"""Exporting a collection's work as one file, and importing it into any with those pictures."""

import os
from collections import defaultdict
from pathlib import Path

from lookalike.collection.current_items import CurrentItems
from lookalike.errors import LookalikeError
from lookalike.items.anchor import Anchor
from lookalike.items.layout import Layout
from lookalike.store.anchors import PLACED
from lookalike.store.known_files import known_files
from lookalike.store.merging import merge_work
from lookalike.store.project_file import bound_anchors, is_project, opened_project, write_project
from lookalike.store.user import UserStore
from lookalike.tables.label_files import LabelReport
from lookalike.wording import counted

PROJECT_SUFFIX = "lookalike"


class ProjectReport(LabelReport):
    """What came of importing a project. It counts and names the files that have work on them."""

    @property
    def summary(self) -> str:
        found = f"Imported the work on {counted(self.matched, 'image')}."
        words = [found if self.change else "The project changes nothing here.", *self.notes]
        if count := len(self.unmatched):
            names = ", ".join([*self.unmatched[:3], "…"] if count > 3 else self.unmatched)
            images = counted(count, "image that is", "images that are")
            words.append(f"The work on {images} not here waits: {names}.")
        return " ".join(words)


def export_project(items: CurrentItems, user: UserStore, path: Path) -> None:
    if os.path.isfile(path) and path.stat().st_size and not is_project(path):
        raise LookalikeError(f"{path} exists, and is not a project. Save under another name.")
    # No fingerprint leaves, since it is a picture. Where each lies in the present one does.
    listing, placed = items.everything(), defaultdict(list)
    for file, old in set(bound_anchors(user.database.rows)):
        for new in map(Anchor.of, listing.present_pages(file)[old.page :][:1]):
            if new.digest != old.digest and (found := items.anchors.placement(old, new)):
                placed[PLACED + old.text].append((new.text, found))
    write_project(path, user, placed)


def import_project(items: CurrentItems, user: UserStore, path: Path) -> ProjectReport:
    with opened_project(path) as theirs:
        files, work = (
            known_files(theirs.database.rows("SELECT * FROM files")),
            theirs.files.with_work(),
        )
        ours = {file.digest for file in user.files.all().values() if file.presence}
        if not ours & {file.digest for file in files.values()}:
            raise LookalikeError(f"{path} is a project of other images: none of them is here.")
        source = f"project {path.name}"
        number, counterparts = merge_work(
            user.database, theirs.database, source, takes_settings=True
        )
        notes = [
            f"This collection keeps its own settings for {words}, which differ from the project's."
            for name, words in (("layout", "reading files"), ("search", "searching"))
            if not _agree(name, theirs, user)
        ]
    user.put(lacks_fingerprints=True)
    here = user.files.some(counterparts.values(), [])
    worked = [file for file in files.values() if file.number in work and file.presence]
    unmatched = sorted(f.path for f in worked if not here[counterparts[f.number]].presence)
    return ProjectReport(len(worked) - len(unmatched), unmatched, notes, number)


def _agree(name: str, theirs: UserStore, ours: UserStore) -> bool:
    if (given := theirs.get(name)) is None:
        return True
    if name == "layout":
        return Layout(**given) == Layout(**ours.get(name, {}))
    return bool(given[-1:] == ours.get(name, [])[-1:])
