import numpy as np
import pytest
import skimage.data

from lookalike import SearchSettings, compiling
from lookalike.compiling import deferred
from lookalike.images import patches, shrinking
from lookalike.mixtures import kernels
from lookalike.neighbours import links
from lookalike.neighbours.graph import N_NEIGHBOURS, Graph
from lookalike.search.searchers import indexed_representations

SOURCE = "def count(values):\n    return len(values)\n"


@pytest.fixture
def new_kernel(tmp_path, monkeypatch):
    """Call it for what a new process would have: a kernel, whose stand-in answers -1."""
    monkeypatch.setattr(compiling, "STAND_IN_SECONDS", 60)
    (path := tmp_path / "kernel.py").write_text(SOURCE)

    def make(stand_in=lambda _: -1, **options):
        exec(compile(SOURCE, path, "exec"), names := {"__name__": "builtins"})
        return deferred(stand_in, **options)(names["count"])

    return make


def test_a_stand_in_works_until_its_time_is_up_and_never_once_the_kernel_is_cached(
    new_kernel, monkeypatch
):
    count, clock = new_kernel(), iter(range(0, 1000, 25))
    monkeypatch.setattr(compiling.time, "thread_time", lambda: next(clock))
    assert [count(np.ones(3)) for _ in range(5)] == [-1, -1, -1, 3, 3]
    assert new_kernel()(np.ones(3)) == 3


def test_the_source_is_interpreted_only_for_small_arguments(new_kernel):
    count = new_kernel(None, most=4)
    assert count(np.ones(4)) == 4
    assert not count.kernel.overloads
    assert count(np.ones(5)) == 5
    assert count.kernel.overloads


def assert_the_same_with_stand_ins(compute, modules, monkeypatch):
    """Every deferred kernel of the modules must be used."""
    expected, unused = compute(), set()
    for module in modules:
        for name, call in list(vars(module).items()):
            if "stand_in" in getattr(call, "__dict__", ()):

                def stand_in(*arguments, call=call):
                    unused.discard(call)
                    return call.stand_in(*arguments)

                unused.add(call)
                monkeypatch.setattr(module, name, stand_in)
    assert unused
    for ours, theirs in zip(compute(), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    assert not unused


def test_stand_ins_give_the_same_codes_to_the_last_bit(monkeypatch):
    cat = skimage.data.chelsea()
    noise = np.random.default_rng(0).integers(0, 256, (97, 61, 3), np.uint8)
    pictures = [cat, cat[..., 1], cat / np.float32(1.1), cat[:8, :8], noise, 0 * noise]
    indexed = indexed_representations(SearchSettings().without_network)

    def codes():
        return [one.encode(pixels) for one in indexed for pixels in pictures]

    assert_the_same_with_stand_ins(codes, [patches, shrinking, kernels], monkeypatch)


@pytest.mark.parametrize(("n_rows", "reach"), [(2, 4), (9, 1), (40, 4), (40, 12)])
def test_interpreted_kernels_give_the_same_links_to_the_last_bit(n_rows, reach, monkeypatch):
    points = np.random.default_rng(0).integers(0, 6, (n_rows, 3))  # with ties
    apart = np.float32(7.3 * np.square(points[:, None] - points).sum(axis=2))
    np.fill_diagonal(apart, np.inf)
    nearest = np.int32(apart.argsort()[:, : min(N_NEIGHBOURS, n_rows - 1)])
    graph = Graph(np.arange(n_rows), nearest.copy(), np.take_along_axis(apart, nearest, 1))
    assert_the_same_with_stand_ins(lambda: links.affinities(graph, reach), [links], monkeypatch)
