import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.spatial.distance import cdist

import lookalike
from lookalike.jobs import Progress, final
from lookalike.representations.pixels import PixelVector
from lookalike.representations.registry import representations_for
from lookalike.sampling.drawing import StartOptions, begin
from lookalike.sampling.examples import example_runs, two_pixels
from lookalike.sampling.run import advancing
from lookalike.sampling.samplers import samplers_for
from lookalike.sampling.target import Target, TargetOptions, neighbour_distance, prepare
from lookalike.subspaces.subspace import Subspace
from tests.pictures import texture

EVERY_WAY = [
    (name, sampler)
    for name, entry in representations_for("sample").items()
    for sampler in samplers_for(entry.sampleable)
    if not entry.is_slow and name not in ("ica", "shica")  # they span what PCA does
]


@pytest.mark.parametrize(("name", "sampler"), EVERY_WAY)
def test_every_sampler_brings_noise_near_the_code(collection, name, sampler):
    drawn = lookalike.sample(
        collection.items[0],
        representation=name,
        sampler=sampler,
        collection=collection,
        size=24,
        steps=20,
    )
    assert (drawn.image.shape[:2], drawn.variant) == ((24, 24), "at 24 pixels")
    assert drawn.distance == pytest.approx(drawn.target.distance(drawn.image), rel=1e-3)
    assert drawn.distance < 0.2 * drawn.start_distance
    assert np.abs(drawn.image.astype(int) - drawn.original).mean() > 15 or name == "framed"
    assert not drawn.at(0).is_near or name in ("rca", "fda")


@pytest.mark.parametrize(("name", "place"), [("spectral", 6), ("mpe", 6), ("mpe", 12)])
@pytest.mark.slow
def test_a_quick_sample_finds_its_own_texture(collection, name, place):
    item = collection.items[place]
    drawn = lookalike.sample(item, representation=name, sampler="quick", collection=collection)
    assert drawn.image.shape == texture(item.label, 0).shape
    assert collection.search(drawn.image, method="mpe")[0].item.label == item.label


@pytest.mark.parametrize("sampler", ["quick", "gibbs"])
def test_seeds_repeat_and_differ_wherever_a_run_was_paused(sampler):
    target = prepare(texture("down", 0, (24, 24)), TargetOptions(), None, Progress())
    whole, stepped, other = (begin(target, sampler, StartOptions(), seed, 6) for seed in (1, 1, 2))
    final(advancing([whole, other], Progress()))
    for step in range(1, 7):
        assert final(advancing([stepped], Progress(), one_step=True))[0].n_steps == step
    assert stepped.finished
    np.testing.assert_array_equal(whole.sample.image, stepped.sample.image)
    assert (whole.sample.image != other.sample.image).mean() > 0.9


@pytest.mark.parametrize(
    ("name", "sampler"), [("pca", "gibbs"), ("spectral", "gibbs"), ("mpe", "quick")]
)
def test_frozen_pixels_never_change(collection, name, sampler):
    mask, held = np.zeros((64, 64), bool), texture("rust", 1)
    mask[10:30] = True
    options = {"representation": name, "sampler": sampler, "collection": collection, "steps": 3}
    drawn = lookalike.sample(collection.items[12], frozen=mask, frozen_from=held, **options)
    np.testing.assert_array_equal(drawn.image[mask], held[mask])
    assert (drawn.image[~mask] != held[~mask]).mean() > 0.9


def test_an_unfinished_sample_says_so():
    assert not lookalike.sample(texture("across", 0), sampler="gibbs", steps=2).matched


@pytest.mark.parametrize("shape", [(8, 8), (8, 300), (33, 9)])
@pytest.mark.parametrize("name", ["spectral", "histogram", "mpe", "framed"])
@pytest.mark.slow
def test_flat_and_odd_pictures_give_finite_samples(name, shape):
    for pixels in (np.full(shape, 7, np.uint8), texture("moss", 0, shape)):
        drawn = lookalike.sample(pixels, representation=name, steps=3)
        assert drawn.image.shape == drawn.original.shape
        assert np.isfinite(drawn.distances).all()


def test_the_examples_part_code_from_picture(collection):
    options = TargetOptions(representation="pca", components=5)
    target = prepare(collection.items[0], options, collection, Progress())
    for sample in final(
        advancing(example_runs("one code", target, collection, Progress()), Progress())
    ):
        assert target.distance(sample.image) <= target.tolerance
    for sample in final(
        advancing(example_runs("one picture", target, collection, Progress()), Progress())
    ):
        assert target.distance(sample.image) > 5 * target.tolerance
        assert sample.matched
        # No picture with that code is nearer than the codes are apart.
        change = np.linalg.norm(sample.image - target.original.astype(float))
        assert change < 1.1 * sample.start_distance


def test_the_quick_linear_sample_is_the_least_change_and_so_inverts_no_highlight():
    rng = np.random.default_rng(0)
    basis = np.linalg.qr(rng.normal(size=(64, 3)) + np.array([2, 0, 0]))[0].T
    start, original = rng.integers([[[120]], [[190]]], 256, (2, 8, 8)).astype(np.uint8)
    representation = PixelVector(subspace=Subspace(np.zeros(64), basis))
    target = Target("pca", representation, original)
    [sample] = final(advancing([begin(target, "quick", StartOptions(start), 0)], Progress()))
    begun = start.ravel().astype(float)
    best = minimize(
        lambda x: (np.square(x - begun).sum() / 2, x - begun),
        begun,
        jac=True,
        bounds=[(0, 255)] * 64,
        constraints=LinearConstraint(basis, target.code, target.code),
    ).x
    assert (best > 254.9).sum() > 5
    np.testing.assert_allclose(sample.image.ravel(), best, atol=0.6)


def test_neighbour_distance_ignores_copies():
    points = np.array([[0.0], [0], [3], [10], [10]])
    assert neighbour_distance(cdist(points, points)) == 3


def test_the_toys_samples_share_its_code_but_not_its_reconstruction():
    toy = two_pixels(np.array([200, 90]), 0, 0.01, 50, 0)
    np.testing.assert_allclose(toy.reconstruction, [200, 128])
    assert (toy.samples[:, 0] == 200).all()
    assert toy.samples[:, 1].std() > 50


@pytest.mark.slow
def test_by_default_a_stuck_gibbs_run_is_tried_again_from_a_quick_sample(collection):
    drawn = lookalike.sample(collection.items[0], collection=collection)
    assert (drawn.matched, drawn.sampler) == (True, "gibbs")
    assert drawn.caveat == "Gibbs went on from a quick sample."
