"""Painting on a run, going back in it, and branching from it."""

import numpy as np
import pytest

from lookalike.items import outline, stroke
from lookalike.jobs import Progress, final
from lookalike.sampling import run as runs
from lookalike.sampling.drawing import StartOptions, begin
from lookalike.sampling.run import advancing
from lookalike.sampling.target import TargetOptions, prepare
from tests.pictures import texture

PART = stroke((32, 32), [(10, 16), (20, 16)], 6)
WAYS = [("spectral", "quick"), ("spectral", "gibbs"), ("pca", "gibbs"), ("pca", "quick")]


def finish(run):
    return final(advancing([run], Progress()))[0]


def step(run):
    return final(advancing([run], Progress(), one_step=True))[0]


def short_run(sampler="gibbs", label="down", n_steps=8):
    target = prepare(texture(label, 0, (32, 32)), TargetOptions(), None, Progress())
    return begin(target, sampler, StartOptions(), 0, n_steps)


@pytest.mark.parametrize(("name", "sampler"), WAYS)
def test_a_scrambled_part_heals_while_a_frozen_one_stays(collection, name, sampler):
    options = TargetOptions(representation=name, size=32)
    run = begin(
        prepare(collection.items[0], options, collection, Progress()), "quick", StartOptions(), 0
    )
    if sampler == "gibbs":
        finish(run)
        run.turn_to_gibbs()
    whole, kept = finish(run), stroke((32, 32), [(8, 16), (8, 16)], 4)
    run.freeze(kept)
    assert run.finished
    run.scramble(PART)
    hurt = run.sample
    assert (hurt.n_steps, hurt.finished) == (whole.n_steps + 1, False)
    np.testing.assert_array_equal(hurt.image[~PART | kept], whole.image[~PART | kept])
    assert hurt.distance == hurt.target.distance(hurt.image) > 3 * whole.distance
    healed = finish(run)
    assert healed.distance - whole.distance < 0.2 * (hurt.distance - whole.distance)
    np.testing.assert_array_equal(healed.image[kept], whole.image[kept])
    assert whole.matched
    far = ~stroke((32, 32), [(10, 16), (20, 16)], 10)
    for healing in (healed, finish(run.branch(hurt, 0, shake=True))):
        np.testing.assert_array_equal(healing.at(hurt.n_steps + 2).image[far], whole.image[far])


@pytest.mark.parametrize("sampler", ["quick", "gibbs"])
def test_a_pasted_part_stays_until_it_is_thawed_and_the_past_remembers(sampler):
    run = short_run(sampler, "rust")
    step(run)
    run.paste(PART)
    pasted = finish(run)
    np.testing.assert_array_equal(pasted.image[PART], pasted.original[PART])
    run.thaw(PART)
    thawed = finish(run)
    assert (thawed.image[PART] != pasted.original[PART]).any()
    assert [thawed.at(n).frozen.sum() for n in (1, 2, 999)] == [0, PART.sum(), 0]
    assert [len(thawed.at(n).events) for n in (1, 2)] == [0, 1]


@pytest.mark.parametrize("sampler", ["quick", "gibbs"])
def test_a_run_that_is_frozen_all_over_still_ends(sampler):
    run = short_run(sampler)
    before = step(run).image
    run.freeze(np.ones((32, 32), bool))
    np.testing.assert_array_equal(finish(run).image, before)


@pytest.mark.parametrize("sampler", ["quick", "gibbs"])
def test_a_branch_shares_the_past_and_leaves_its_parent_alone(sampler):
    run, twin = short_run(sampler), short_run(sampler)
    for _ in range(4):
        moment = step(run).at(2)
    first, again, other = (finish(run.branch(moment, s, shake=True)) for s in (1, 1, 2))
    parent = finish(run)
    np.testing.assert_array_equal(parent.image, finish(twin).image)
    np.testing.assert_array_equal(first.image, again.image)
    np.testing.assert_array_equal(first.pictures[:3], parent.pictures[:3])
    assert first.temperatures[3] == parent.temperatures[2]
    assert min((first.image != one.image).mean() for one in (other, parent)) > 0.5


def test_a_branch_from_before_gibbs_took_over_is_quick_again():
    run = short_run("quick")
    finish(run)
    run.turn_to_gibbs()
    drawn = finish(run)
    assert finish(run.branch(drawn.at(8), 0)).temperatures[-1] is None
    assert finish(run.branch(drawn.at(9), 0)).sampler_title == "the quick, then Gibbs sampler"


def test_a_held_run_keeps_its_temperature_and_a_bounded_history(monkeypatch):
    monkeypatch.setattr(runs, "_HISTORY_BYTES", 6 * 32 * 32)
    run = short_run()
    run.heat(0.5)
    run.hold(True)
    seen = [run.sample.image, *(step(run).image for _ in range(21))]
    assert len(set(run.sample.temperatures[1:])) == 1
    assert 3 < len(run.sample.snapshots) <= 7
    for moment in map(run.sample.at, range(22)):
        np.testing.assert_array_equal(moment.image, seen[moment.n_steps])
    run.hold(False)
    assert finish(run).temperatures[-1] < run.sample.temperatures[1]


def test_a_stroke_has_a_capsules_area_and_an_outline_surrounds_a_mask():
    mask = stroke((200, 300), [(60, 50), (180, 140)], 30)
    assert mask.sum() == pytest.approx(150 * 60 + np.pi * 30**2, rel=0.01)
    assert (mask[140, 180], mask[50, 180]) == (True, False)
    edges = outline(np.array([[False, False, True]]))
    assert sorted(edges.reshape(-1, 4).tolist()) == [
        [2, 0, 2, 1],
        [2, 0, 3, 0],
        [2, 1, 3, 1],
        [3, 0, 3, 1],
    ]


@pytest.mark.parametrize("sampler", ["quick", "gibbs"])
def test_filters_that_are_switched_off_are_lost_and_the_past_keeps_them(sampler):
    run = short_run(sampler, n_steps=20)
    whole = finish(run)
    run.switch_filters(["gradient", "log", "gabor"])
    grey = finish(run)
    assert grey.variant == "without gabor, gradient and log"
    assert grey.distance < whole.distance < whole.target.distance(grey.image) / 2
    assert grey.at(whole.n_steps).target is whole.target
    run.switch_filters([])
    assert (finish(run).variant, run.sample.distance < 2 * whole.distance) == ("", True)
