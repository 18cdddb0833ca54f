"""Exporting a collection's work as one file, and importing it into any with those pictures."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lookalike.collection.current_items import CurrentItems
from lookalike.errors import LookalikeError
from lookalike.items.anchor import Anchor
from lookalike.items.layout import Layout
from lookalike.store.anchors import PLACED, anchors_in_use
from lookalike.store.merging import merge_work
from lookalike.store.project_file import is_project, opened_project, write_project
from lookalike.store.user import UserStore
from lookalike.tables.label_files import LabelReport
from lookalike.wording import counted, first_few

PROJECT_SUFFIX = "lookalike"


class ProjectReport(LabelReport):
    """What came of importing a project. It counts and names the files that have work on them."""

    @property
    def summary(self) -> str:
        found = f"Imported the work on {counted(self.matched, 'image')}."
        words = [found if self.change else "The project changes nothing here.", *self.notes]
        if count := len(self.unmatched):
            images = counted(count, "image that is", "images that are")
            words.append(f"The work on {images} not here waits: {first_few(self.unmatched)}.")
        return " ".join(words)


def export_project(items: CurrentItems, user: UserStore, path: Path) -> None:
    """Write a project, in place of an earlier one but of no other file."""
    if os.path.isfile(path) and path.stat().st_size and not is_project(path):
        raise LookalikeError(f"{path} exists, and is not a project. Save under another name.")
    # No fingerprint leaves, since it is a picture. Where each lies in the present one does.
    listing, placed = items.everything(), defaultdict(list)
    for file, old in set(anchors_in_use(user.database.rows)):
        for new in map(Anchor.of, listing.present_pages(file)[old.page :][:1]):
            if new.digest != old.digest and (found := items.anchors.placement(old, new)):
                placed[PLACED + old.text].append((new.text, found))
    write_project(path, user, placed)


def import_project(user: UserStore, path: Path) -> ProjectReport:
    """Merge a project into a store whose files are up to date."""
    with opened_project(path) as theirs:
        files, work = theirs.files.all().values(), theirs.files.with_work()
        ours = {file.digest for file in user.files.all().values() if file.presence}
        if not ours & {file.digest for file in files}:
            raise LookalikeError(f"{path} is a project of other images: none of them is here.")
        source = f"project {path.name}"
        merge = merge_work(user.database, theirs.database, source, takes_settings=True)
        notes = list(_notes_on_settings(theirs, user))
    user.put(lacks_fingerprints=True)
    if merge.n_overruled:
        values = counted(merge.n_overruled, "label or other value", "labels or other values")
        notes.append(f"What was said here later is kept, in place of the project's {values}.")
    here = user.files.some(merge.numbers.values(), [])
    worked = [file for file in files if file.number in work and file.presence]
    unmatched = sorted(f.path for f in worked if not here[merge.numbers[f.number]].presence)
    return ProjectReport(len(worked) - len(unmatched), unmatched, notes, merge.change)


def _notes_on_settings(theirs: UserStore, ours: UserStore) -> Iterator[str]:
    """Say which of a merged project's settings were not taken."""
    kept = "This collection keeps its own settings for {}, which differ from the project's."
    if given := theirs.get("layout"):
        layout, own = Layout(**given), Layout(**ours.get("layout", {}))
        if layout != own:
            yield kept.format("reading files")
        if layout.n_tiles > 1 and layout.tiles != own.tiles:
            yield "Its work on tiles waits until they are {}x{} here too.".format(*layout.tiles)
    if (applied := theirs.get("search")) and applied[-1:] != ours.get("search", [])[-1:]:
        yield kept.format("searching")
