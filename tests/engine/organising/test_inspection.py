"""Inspection against a collection of good pictures."""

import csv
import json

import numpy as np
import pytest
import skimage.data

import lookalike
from lookalike import Collection, LookalikeError, Progress, cli
from lookalike.organising.anomaly_detection import threshold_for
from lookalike.organising.inspection import inspect_and_list_problems
from tests.pictures import save

CORNERS = [(y, x) for y in range(0, 400, 100) for x in range(0, 400, 100)]


def part(number):
    y, x = CORNERS[number]
    return skimage.data.gravel()[y : y + 96, x : x + 112].copy()


def flawed(number):
    (pixels := part(number))[56:80, 16:44] = 250
    return pixels


@pytest.fixture
def good(tmp_path):
    for number in range(12):
        save(part(number), tmp_path / f"good/{number}.png")
    with Collection.open(tmp_path / "good") as collection:
        collection.update()
        yield collection


def assert_finds_the_flaw(collection, **options):
    sound, faulty = lookalike.inspect(collection, [part(13), flawed(13)], **options)
    assert (sound.abnormal, sound.boxes, faulty.abnormal) == (False, [], True)
    assert faulty.heat.shape == (96, 112)
    assert 0 < faulty.heat.min() < 0.5 < faulty.heat.max() < 1
    y, x = np.unravel_index(faulty.heat.argmax(), (96, 112))
    assert (50 <= y < 86, 10 <= x < 50) == (True, True)
    left, top, width, height = faulty.boxes[0]
    assert (left < 30 < left + width, top < 68 < top + height) == (True, True)
    assert width * height < 96 * 112 / 2


@pytest.mark.parametrize("method", ["best", "brightness", "texture"])
def test_a_flaw_is_flagged_and_located(good, method):
    assert_finds_the_flaw(good, method=method)


@pytest.mark.slow
def test_the_network_finds_it_too(vision, good):
    assert_finds_the_flaw(good)


@pytest.mark.parametrize(("n_good", "rate"), [(4, 0.05), (19, 0.05), (50, 0.1), (100, 0.01)])
def test_the_threshold_keeps_its_rate_of_false_alarms(n_good, rate):
    trials = np.random.default_rng(0).normal(size=(4000, n_good + 1))
    share = np.mean([new > threshold_for(np.array(old), rate) for new, *old in trials.tolist()])
    assert share == pytest.approx(rate, abs=4 * np.sqrt(rate / 4000))


def test_a_good_picture_is_scored_without_itself_and_without_its_specimen(good, tmp_path):
    def scores():
        found = inspect_and_list_problems(good, good.items, "best", 0.05, Progress())
        np.testing.assert_allclose(
            [i.score for i in found.inspections], found.good_scores, atol=1e-3
        )
        return found.good_scores

    save(part(0) // 2 * 2, good.folder / "0 again.png")
    good.update()
    twins = [n for n, item in enumerate(good.items) if item.id[0] == "0"]
    assert set(np.argsort(vouched := scores())[:2]) == set(twins)
    (table := tmp_path / "groups.csv").write_text(
        "file,label,group\n0.png,ok,a\n0 again.png,ok,a\n"
    )
    good.load_labels(table)
    assert (scores()[twins] > vouched[twins] + 1).all()


def test_the_command_lists_the_worst_first_and_exports(good, tmp_path, capsys):
    new = save(skimage.data.gravel()[50:146, 50:162], tmp_path / "new/a.png").parent
    save(np.dstack([flawed(15)] * 2 + [part(15)]), new / "&b.png")
    (new / "broken.png").write_bytes(b"no")
    outputs = "--out", tmp_path / "out.csv", "--report", tmp_path / "out.html"
    assert cli.main([*map(str, ("inspect", good.folder, new, *outputs)), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [(one["id"][-5:], one["abnormal"]) for one in found["images"]] == [
        ("b.png", True),
        ("a.png", False),
    ]
    assert [one["path"] for one in found["problems"]] == [str(new / "broken.png")]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        worst, other = csv.DictReader(file)
    assert worst["Boxes"].split("; ")[0].split() == list(map(str, found["images"][0]["boxes"][0]))
    assert (worst["Abnormal"], other["Abnormal"]) == ("yes", "")
    page = (tmp_path / "out.html").read_text("utf-8")
    assert (page.count("<img"), "&amp;b.png" in page, "broken.png" in page) == (2, True, True)


def test_what_cannot_be_inspected_is_refused_with_the_cause(good):
    for options, cause in (({"method": "pca"}, "texture"), ({"false_alarms": 5}, "fraction")):
        with pytest.raises(LookalikeError, match=cause):
            lookalike.inspect(good, part(13), **options)
    good.exclude(good.items[2:])
    with pytest.raises(LookalikeError, match="3 or more"):
        lookalike.inspect(good, part(13))
