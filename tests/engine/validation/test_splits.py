from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike import Item, LookalikeError, Split
from lookalike.items.item import PictureRecord
from lookalike.items.layout import Layout
from lookalike.validation.labelled import LabelledSet
from lookalike.validation.splits import split_at_random, split_by_patterns


def items_of(sizes, *, labelled=True):
    names = [(f"c{c}", f"c{c}/{i}.png") for c, size in enumerate(sizes) for i in range(size)]
    return [
        Item(
            name,
            label if labelled else None,
            Path(),
            Layout(),
            PictureRecord(name, name, "", 0, 64, 64, 1, False),
        )
        for label, name in names
    ]


@given(st.lists(st.integers(1, 60), min_size=2, max_size=40), st.integers(20, 400), st.booleans())
def test_sets_are_disjoint_bounded_and_every_query_can_find_something(sizes, limit, labelled):
    split = split_at_random(items_of(sizes, labelled=labelled), n_folds=3, max_items=limit, seed=1)
    assert len(split.test.queries)
    for fold in split.folds:
        everything, classes = (
            [*fold.retrieval, *fold.queries, *split.test.queries],
            fold.images.classes,
        )
        assert len(fold.queries)
        assert len(set(everything)) == len(everything) <= limit
        assert set(classes[everything]) == set(classes[fold.retrieval])


def test_a_split_is_stratified_seeded_and_its_folds_differ():
    items = items_of([100] * 10)
    first, again, other = (
        split_at_random(items, n_folds=2, max_items=1200, seed=s) for s in (0, 0, 1)
    )
    fold = first.folds[0]
    for part, count in ((fold.retrieval, 80), (fold.queries, 10), (first.test.queries, 10)):
        assert set(np.bincount(first.images.classes[part])) == {count}
    asked = [
        [set(fold.queries) for fold in (*one.folds, one.test)] for one in (first, again, other)
    ]
    assert asked[0] == asked[1]
    assert asked[0][-1] != asked[2][-1]
    assert asked[0][0] != asked[0][1]


@given(st.lists(st.integers(6, 30), min_size=2, max_size=8), st.integers(1, 2), st.booleans())
def test_no_group_is_separated(sizes, each, across_labels):
    def group(item):
        return f"{item.label * (not across_labels)}-{int(item.path.stem) // each}"

    items = [replace(item, group=group(item)) for item in items_of(sizes)]
    split = split_at_random(items, n_folds=3, max_items=500, seed=1)
    for fold in split.folds:
        sides = [split.images.at(one) for one in (fold.retrieval, fold.queries, split.test.queries)]
        groups = [{item.group for item in side} for side in sides]
        assert all(sides)
        assert sum(map(len, groups)) == len(set.union(*groups))
        assert {s.label for s in sides[1] + sides[2]} <= {s.label for s in sides[0]}


def test_groups_that_cannot_be_kept_together_are_named():
    items = [replace(item, group=item.label) for item in items_of([5, 5])]
    with pytest.raises(LookalikeError, match="too few groups"):
        split_at_random(items, n_folds=None, max_items=50, seed=0)
    with pytest.raises(LookalikeError, match="separate the group 'c0'"):
        split_by_patterns(items, Split(validation=["*0.png"], queries=["*1.png"]), 50)


def test_without_labels_an_images_quarters_are_its_class():
    split = split_at_random(items_of([3], labelled=False), n_folds=1, max_items=99, seed=0)
    (fold,) = split.folds
    assert split.by_parts
    assert Counter(s.label for s in split.images.at(fold.retrieval)) == {
        f"c0/{i}.png": 2 for i in range(3)
    }
    assert (
        len(
            {
                (split.images.items[n].id, split.images.box(n))
                for n in [*fold.retrieval, *fold.queries, *split.test.queries]
            }
        )
        == 12
    )


def test_patterns_give_the_papers_kind_of_split():
    patterns = Split(validation=["*/0.png"], queries=["*/4.png"], retrieval=["*/[1-3].png"])
    split = split_by_patterns(items_of([9, 9]), patterns, 99)
    assert [item.id for item in split.images.at(split.test.queries)] == ["c0/4.png", "c1/4.png"]
    assert (len(split.folds[0].retrieval), len(split.folds[0].queries)) == (6, 2)


@pytest.mark.parametrize(
    ("validation", "queries", "message"),
    [("*/0.png", "nothing", "Ids look like"), ("*/0.png", "c1/*", "both"), ("c0/*", "c1/0*", "c0")],
)
def test_a_split_that_cannot_work_says_why(validation, queries, message):
    with pytest.raises(LookalikeError, match=message):
        split_by_patterns(items_of([3, 3]), Split(validation=validation, queries=queries), 99)


@pytest.mark.parametrize(
    ("sizes", "expected"), [([10] * 3, 27), ([16] * 14, 112), ([100] * 10, 100)]
)
def test_a_small_collection_validates_on_more_folds_but_on_no_image_twice(sizes, expected):
    split = split_at_random(items_of(sizes), n_folds=None, max_items=1200, seed=0)
    validation = [place for fold in split.folds for place in fold.queries]
    assert len(set(validation)) == len(validation) == expected


def test_a_copy_in_another_group_joins_the_two_groups():
    a, b, c, d = (
        replace(item, group=name) for item, name in zip(items_of([4]), "xxyz", strict=True)
    )
    assert LabelledSet([a, b, c, d, replace(a, group="y")]).groups.tolist() == [0, 0, 0, 1, 0]
