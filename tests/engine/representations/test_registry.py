import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import lookalike
from lookalike import LookalikeError, cli
from lookalike.representations.embedding import Embedding
from lookalike.representations.registry import register
from tests.engine.test_pinned_results import write_overlapping_kinds
from tests.models import SMALL_NETWORK
from tests.pictures import save, two_textures

EVERY_USE = {"search", "tune", "recognise", "organise", "segment", "sample"}
SEARCHED = [one.name for one in lookalike.list_representations() if "search" in one.uses]
SEARCHED.remove("learned")


def by_name():
    return {one.name: one for one in lookalike.list_representations()}


def test_uses_follow_from_what_each_has(capsys):
    lookalike.register_features("mean", lambda pixels: [pixels.mean()])
    uses = {name: one.uses for name, one in by_name().items()}
    assert uses["learned"] == uses["mpe"] == EVERY_USE
    assert uses["spectral"] == EVERY_USE - {"segment"}
    assert uses["mean"] == {"search", "tune", "recognise", "organise"}
    assert uses["mrsar"] == {"search", "organise"}
    assert uses["pca"] == uses["shfda"] == {"recognise", "sample"}
    assert uses["edges"] == {"segment"}
    assert [name for name, one in by_name().items() if one.problem] == ["learned"]
    assert cli.main(["representations", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["representations"]
    assert {one["name"]: set(one["uses"]) for one in listed} == uses


def test_a_second_network_serves_every_workspace_from_one_entry(collection):
    register(Embedding(SMALL_NETWORK, name="small", title="Small"))
    item, method = collection.items[0], {"method": "small"}
    assert by_name()["small"].uses == EVERY_USE

    for options in ({}, {"region": np.tri(64, dtype=bool)}, {"turns": True, "scales": True}):
        hits = collection.search(item, top=3, **method, **options)
        assert {hit.item.label for hit in hits} <= {"across", "down"}
    assert collection.explain(item, hits[0], **method).on_hit.shape == (64, 64)
    assert lookalike.evaluate(collection, methods=["small"])["small"].top1 == 1
    assert max(lookalike.tune(collection, transforms=["small"]).curves["small"]) == 1
    assert lookalike.recognise(collection, methods=["small"], train=3)["small"].mean > 0.9
    kinds = lookalike.kinds(collection, 4, **method)
    assert [len({item.label for item in kind.items}) for kind in kinds] == [1] * 4
    assert not lookalike.check(collection, **method).suspect_labels
    drawn = lookalike.sample(item, representation="small", collection=collection)
    assert (drawn.matched, drawn.original_rank, drawn.sampler) == (True, 1, "langevin")


def test_a_second_network_segments(tmp_path):
    register(Embedding(SMALL_NETWORK, name="small", title="Small"))
    pixels, truth, strokes = two_textures(0, 64)
    with lookalike.Collection.open(save(pixels, tmp_path / "a/a.png").parent) as collection:
        collection.update()
        found = lookalike.segment(collection, {collection.items[0]: strokes}, rule="small")
        assert np.mean(found.mask(found.images[0]) == truth) > 0.85


def test_features_are_the_vectors_that_search_compares(collection):
    vectors = collection.features("spectral")
    hits = collection.search(collection.items[-1], method="spectral", top=None)
    places = [collection.items.index(hit.item) for hit in hits]
    assert (vectors.dtype, len(vectors)) == (np.float32, 24)
    assert [-hit.score for hit in hits] == pytest.approx(cdist(vectors[-1:], vectors[places])[0])


def test_a_subspaces_features_are_the_principal_coordinates(collection):
    pictures = [np.atleast_3d(lookalike.read_image(item.path)) for item in collection.items]
    rows = np.array([np.broadcast_to(one, (64, 64, 3)).ravel() for one in pictures])
    left, lengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    found = collection.features("pca")
    np.testing.assert_allclose(np.abs(found[:, :3]), np.abs(left * lengths)[:, :3], 0.01, 1)
    assert collection.features("shfda").shape == (24, 3)


@pytest.mark.parametrize("name", ["mpe", "mrsar", "edges", "best"])
def test_what_is_no_vector_has_no_features(collection, name):
    with pytest.raises(LookalikeError, match=r"Choose from .*spectral"):
        collection.features(name)


def test_only_the_papers_methods_rank_nearest_first_by_default(collection):
    lookalike.register_features("moments", lambda pixels: [pixels.mean(), pixels.std()])
    for method in ("best", "moments", *SEARCHED):
        usual, plain, reranked = (
            collection.search(collection.items[7], method=method, rerank=rerank)
            for rerank in (None, False, True)
        )
        assert plain != reranked
        assert usual == (reranked if method in ("best", "moments", "framed") else plain)


@pytest.mark.parametrize("is_large", [False, True])
def test_every_method_can_be_reranked(request, collection, is_large):
    if is_large:
        request.getfixturevalue("as_if_large")
    query = collection.items[-1]
    pixels = lookalike.read_image(query.path)
    for name in SEARCHED:
        hits = collection.search(query, method=name, rerank=True, top=5)
        assert {hit.item.label for hit in hits} == {query.label} or name == "mrsar", name
        assert collection.search(pixels, method=name, rerank=True)[0].item == query, name


def test_a_saved_search_keeps_its_reranking(collection):
    collection.save_search("Plain", collection.items[0], rerank=False)
    assert collection.saved_search("Plain").rerank is False


@pytest.mark.slow
def test_the_networks_own_vectors_score_as_well_as_a_plugin(vision, tmp_path):
    with lookalike.Collection.open(write_overlapping_kinds(tmp_path / "kinds")) as collection:
        collection.update()
        pictures = (lookalike.read_image(item.path).tobytes() for item in collection.items)
        vectors = dict(zip(pictures, collection.features("learned"), strict=True))
        lookalike.register_features("same", lambda pixels: vectors[pixels.tobytes()])
        lookalike.register_features("tiny", lambda pixels: vectors[pixels.tobytes()] / 4096)
        methods = ["learned", "same", "tiny"]
        for rerank in (False, None):
            found = lookalike.evaluate(collection, methods=methods, rerank=rerank)
            assert np.ptp([one.map for one in found.values()]) < 0.005
        rates = lookalike.recognise(collection, methods=methods, train=3)
        assert np.ptp([one.mean for one in rates.values()]) < 0.005
