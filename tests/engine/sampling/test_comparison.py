import numpy as np
import pytest

from lookalike import Collection, LookalikeError, Progress, cross_judge
from lookalike.jobs import final
from lookalike.papers.inputs import FigureInputs
from lookalike.papers.samples import framed_samples
from tests.pictures import write_textures


def test_every_judge_ranks_the_original_as_search_would(collection):
    items, names = [collection.items[0], collection.items[7]], ["histogram", "mpe"]
    result = cross_judge(collection, items, names, steps=4)
    scores = {}
    for name, samples in result.samples.items():
        for judge in names:
            expected = []
            for sample, item in zip(samples, np.repeat(items, 2), strict=True):
                hits = collection.search(sample.image, method=judge, rerank=False, top=None)
                own = next(hit.score for hit in hits if hit.item == item)
                expected.append(sum(hit.score >= own for hit in hits))
            assert result.ranks[name][judge] == expected
            assert result.table[name][judge] == np.median(expected)
            scores[name, judge] = np.mean(1 - np.log(expected) / np.log(24))
    [point] = result.points["histogram"]
    assert point.resemblance == pytest.approx(scores["histogram", "mpe"])
    # Two shuffles of one picture's pixels differ by their spread, times the root of two.
    assert point.diversity == pytest.approx(40 * 2**0.5, rel=0.05)
    assert str(result).splitlines()[1].split()[:2] == ["histogram", "1"]


@pytest.mark.slow
def test_trails_run_from_the_smallest_code_to_the_usual_one(collection):
    options = {"trails": True, "size": 16, "steps": 8}
    points = cross_judge(collection, collection.items[0], ["pca", "framed"], **options).points
    assert [one.size for one in points["pca"]] == ["5 components", "15 components", "23 components"]
    assert [one.size for one in points["framed"]] == [f"{n} filters" for n in (15, 29, 43, 57, 71)]
    assert points["framed"][-1].diversity < points["pca"][-1].diversity / 2


@pytest.mark.parametrize(
    ("count", "names", "message"),
    [
        (1, "pca", "at least two representations"),
        (1, ["pca", "mrsar"], "mrsar"),
        (1, ["pca", "learned"], "not installed"),
        (0, ["pca", "mpe"], "at least one image"),
    ],
)
def test_what_cannot_be_compared_is_refused(collection, count, names, message):
    with pytest.raises(LookalikeError, match=message):
        cross_judge(collection, collection.items[:count], names)


@pytest.mark.slow
def test_figure_4b_draws_under_framed_and_its_pca(tmp_path):
    with Collection.open(write_textures(tmp_path / "two", each=3, kinds=["down"])) as collection:
        collection.update()
        inputs = FigureInputs(collection, collection.items[:2], Progress())
        [[pictures]] = final(framed_samples(inputs, None)).panels
    originals, whole, reduced = pictures.strips
    assert "2 principal components" in reduced.title
    for strip in (whole, reduced):
        assert [tile.caption for tile in strip.tiles] == ["Matched"] * len(originals.tiles)
