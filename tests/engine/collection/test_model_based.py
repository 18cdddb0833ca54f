"""Random things happen to a folder, and every label must stay on its picture.

`python -m tests.engine.collection.test_model_based 20000` takes that many steps.
"""

import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from PIL import Image

from lookalike import Cancelled, Collection, LookalikeError, Progress
from tests.pictures import save, swap, texture

NAMES = st.sampled_from([f"{folder}{n}.png" for folder in ("", "a/", "b/") for n in range(4)])
PICKS = st.integers(0, 99)
STEPS_IN_A_RUN = 50


@dataclass(eq=False)
class Picture:
    """The model: one file's life, and the label that it should have."""

    origin: int
    label: str | None = None
    touched: bool = True
    """Whether it has changed since the last whole update."""


class Folder(RuleBasedStateMachine):
    """Between two updates a picture may move any number of times, or else be edited or copied.

    One that does both leaves nothing to know it by, and no program could follow it.
    """

    n_steps = n_labels_checked = 0

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.patch = pytest.MonkeyPatch()
        self.patch.setenv("LOOKALIKE_HOME", f"{self.scratch.name}/home")
        self.root = Path(self.scratch.name).resolve() / "0"
        self.files, self.pinned, self.held, self.changes, self.count = {}, set(), [], [], 0
        for name in ("0.png", "1.png", "a/0.png", "b/0.png"):
            self.add(name)
        self.programs = [Collection.open(self.root) for _ in range(2)]
        self.update(0)

    def teardown(self):
        try:
            self.update(0)
        finally:
            for program in self.programs:
                program.close()
            self.patch.undo()
            self.scratch.cleanup()

    def pick(self, number, able):
        Folder.n_steps += 1
        names = sorted(name for name, picture in self.files.items() if able(picture))
        return names[number % len(names)] if names else None

    def movable(self, picture):
        return picture.origin not in self.pinned

    def has_twin(self, picture):
        return sum(other.origin == picture.origin for other in self.files.values()) > 1

    def place(self, name):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return self.root / name

    def fresh(self):
        self.count += 1
        return self.count

    def add(self, name):
        self.files[name] = Picture(self.fresh())
        save(texture("down", self.count, (32, 32)), self.root / name)

    @rule(folder=st.sampled_from(["", "a/", "b/"]))
    def new_file(self, folder):
        Folder.n_steps += 1
        self.add(f"{folder}new{self.count}.png")

    @rule(number=PICKS, new=NAMES)
    def rename(self, number, new):
        old = self.pick(number, lambda p: self.movable(p) and not self.has_twin(p))
        if old and new not in self.files:
            (self.root / old).rename(self.place(new))
            self.files[new] = self.files.pop(old)
            self.files[new].touched = True

    @rule(number=PICKS)
    def move_a_copy(self, number):
        """Identical files are told apart by their inodes, as long as none takes another's path."""
        if old := self.pick(number, lambda p: self.movable(p) and self.has_twin(p)):
            (self.root / old).rename(self.place(new := f"moved{self.fresh()}/x.png"))
            self.files[new] = self.files.pop(old)
            self.files[new].touched = True

    @rule(first=PICKS, second=PICKS)
    def swap_names(self, first, second):
        a, b = (
            self.pick(n, lambda p: self.movable(p) and not self.has_twin(p))
            for n in (first, second)
        )
        Folder.n_steps -= 1
        if a != b:
            swap(self.root / a, self.root / b)
            self.files[a], self.files[b] = self.files[b], self.files[a]
            self.files[a].touched = self.files[b].touched = True

    def still(self, picture):
        return not any(one.touched for one in self.files.values() if one.origin == picture.origin)

    @rule(number=PICKS)
    def edit(self, number):
        if name := self.pick(number, lambda p: self.still(p) and self.movable(p)):
            pixels = np.array(Image.open(self.root / name))
            pixels[0, :2] = divmod(self.fresh(), 256)
            save(pixels, self.root / name)
            self.pinned.add(self.files[name].origin)

    @rule(number=PICKS, folder=st.sampled_from(["", "a/"]))
    def copy(self, number, folder):
        if old := self.pick(number, lambda p: self.still(p) and self.movable(p)):
            shutil.copy(self.root / old, self.place(new := f"{folder}copy{self.fresh()}.png"))
            self.files[new] = Picture(self.files[old].origin)
            self.pinned.add(self.files[old].origin)

    @rule(program=st.integers(0, 1))
    def update(self, program):
        Folder.n_steps += 1
        (collection := self.programs[program]).update()
        expected = {n: p.label or n.rpartition("/")[0] or None for n, p in self.files.items()}
        assert {item.id: item.label for item in collection.items} == expected
        assert collection.doubts == []
        Folder.n_labels_checked += sum(bool(p.label) for p in self.files.values())
        self.held = self.held[-30:] + [(item, self.files[item.id]) for item in collection.items]
        self.pinned.clear()
        for picture in self.files.values():
            picture.touched = False

    @rule(program=st.integers(0, 1), after=st.integers(1, 40))
    def cancelled_update(self, program, after):
        reports = []
        progress = Progress(
            lambda r: (reports.append(r), len(reports) == after and progress.cancel())
        )
        try:
            self.programs[program].update(progress=progress)
        except Cancelled:
            Folder.n_steps += 1
        else:
            self.update(program)

    @rule(
        program=st.integers(0, 1),
        numbers=st.lists(PICKS, min_size=1, max_size=3),
        text=st.sampled_from("xyz"),
    )
    def label(self, program, numbers, text):
        """By items that were fetched at any time, by either program."""
        Folder.n_steps += 1
        chosen = {
            id(p): (i, p) for i, p in (self.held[n % len(self.held)] for n in numbers)
        }.values()
        if len({item for item, _ in chosen}) < len(chosen):
            return
        change = self.programs[program].set_labels({item: text for item, _ in chosen})
        edits = [(picture, picture.label, text) for _, picture in chosen if picture.label != text]
        assert len(change.edits if change else []) == len(edits)
        self.changes += [(change.number, edits)] if edits else []
        for _, picture in chosen:
            picture.label = text

    @precondition(lambda self: self.changes)
    @rule(program=st.integers(0, 1), number=PICKS)
    def undo(self, program, number):
        Folder.n_steps += 1
        change, edits = self.changes.pop(number % len(self.changes))
        if standing := [(p, before) for p, before, after in edits if p.label == after]:
            self.programs[program].undo(change)
        else:
            with pytest.raises(LookalikeError, match="replaced it"):
                self.programs[program].undo(change)
        for picture, before in standing:
            picture.label = before

    @rule(by_copying=st.booleans())
    def move_the_folder(self, by_copying):
        self.update(0)
        for program in self.programs:
            program.close()
        old, self.root = self.root, self.root.with_name(str(self.fresh()))
        if by_copying:
            shutil.copytree(old, self.root)
            old.rename(old.with_name(f".{self.count}"))
        else:
            old.rename(self.root)
        self.programs = [Collection.open(self.root) for _ in range(2)]
        self.update(1)
        self.held = self.held[-len(self.files) :]
        Folder.n_steps -= 1


def run(n_runs, number=0):
    limits = settings(
        max_examples=n_runs,
        stateful_step_count=STEPS_IN_A_RUN,
        deadline=None,
        database=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(Folder), settings=limits)


@pytest.mark.slow
def test_no_label_is_misplaced_or_lost():
    run(8)
    assert Folder.n_labels_checked > 0


if __name__ == "__main__":
    for number in range(1, 10**6):
        run(20, number)
        print(f"{Folder.n_steps:,} steps; {Folder.n_labels_checked:,} labels checked", flush=True)
        if Folder.n_steps >= int(sys.argv[1]):
            break
