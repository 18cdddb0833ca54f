"""Every change of labels is recorded, and can be undone."""

import json
from datetime import UTC, datetime

import pytest

from lookalike import Collection, LookalikeError, cli
from tests.pictures import item, label, labels, save, texture

A, B, C = (f"down/down{n}.png" for n in range(3))


def test_a_change_says_what_when_and_from_where_and_outlasts_a_restart(
    collection, folder, tmp_path
):
    began = datetime.now(UTC)
    label(collection, {A: "x"})
    assert label(collection, {A: "x"}) is None
    (tmp_path / "l.csv").write_text(f"file,label,group\n{A},y,G\n")
    collection.load_labels(tmp_path / "l.csv")
    label(collection, {B: None})
    collection.accept_labels({item(collection, name): "z" for name in (A, B)})
    (folder / A).rename(folder / "moved.png")
    with Collection.open(folder) as again:
        again.update()
        assert [(one.source, one.edits) for one in again.history()] == [
            ("accepted suggestion", [(B, "label", "", "z")]),
            ("typed", [(B, "label", None, "")]),
            ("file l.csv", [("moved.png", "label", "x", "y"), ("moved.png", "group", None, "G")]),
            ("typed", [("moved.png", "label", None, "x")]),
        ]
        assert again.history(1)[0].time.timestamp() >= began.timestamp() - 1
        for _ in range(4):
            again.undo()
        assert (labels(again), item(again, "moved.png").group) == ({}, None)
        with pytest.raises(LookalikeError, match="no change of labels"):
            again.undo()


def test_undo_reverts_one_change_and_only_where_its_values_stand(collection, folder):
    first = label(collection, {A: "x", B: "x"})
    with Collection.open(folder) as other:
        label(other, {B: "theirs", C: "theirs"})
    undoing = collection.undo(first)
    assert labels(collection) == {B: "theirs", C: "theirs"}
    with pytest.raises(LookalikeError, match="has been undone"):
        collection.undo(first.number)
    collection.undo(undoing)
    assert labels(collection)[A] == "x"
    assert [one.undone for one in collection.history()] == [False, True, False, False]


def test_loading_an_export_unchanged_changes_nothing_that_shows(collection, folder, tmp_path):
    label(collection, {B: "two  spaces"})
    with Collection.open(folder, tiles=(1, 2)) as tiled:
        tiled.update()
        label(tiled, {f"{A}#0,1": "corner"})
        expected = [(one.id, one.label) for one in tiled.items]
    for tiles in ("1x1", "1x2"):
        assert not cli.main(
            ["items", str(folder), "--tiles", tiles, "--out", str(tmp_path / "l.csv")]
        )
        assert not cli.main(["index", str(folder), "--labels", str(tmp_path / "l.csv")])
    with Collection.open(folder) as tiled:
        assert [(one.id, one.label) for one in tiled.items] == expected


def test_saving_a_search_again_under_other_tiles_keeps_its_marks(collection, folder):
    collection.save_search(
        "s", texture("moss", 9), more=item(collection, A), less=item(collection, B)
    )
    with Collection.open(folder, tiles=(1, 2)) as tiled:
        tiled.update()
        tiled.save_search("s", tiled.saved_search("s"))
    query = collection.saved_search("s")
    assert [[one.id for one in marks] for marks in (query.more, query.less)] == [[A], [B]]


@pytest.fixture
def run(capsys, folder):
    def command(name, *arguments):
        assert not cli.main([name, str(folder), *arguments, "--json"])
        return json.loads(capsys.readouterr().out)

    return command


def test_the_commands_list_and_undo_changes(collection, run):
    label(collection, {A: "x"})
    label(collection, {B: "y"})
    assert run("undo", "1")["change"]["edits"] == [
        {"id": A, "field": "label", "before": "x", "after": None}
    ]
    assert [(c["number"], c["undone"]) for c in run("history")["changes"]] == [
        (3, False),
        (2, False),
        (1, True),
    ]
    assert run("undo")["change"]["undoes"] == 2


def test_the_commands_list_and_settle_doubts(collection, folder, run, capsys):
    label(collection, {A: "x", B: "y"})
    for seed, name in enumerate((A, B), 70):
        save(texture("down", seed), folder / name)
    assert not cli.main(["index", str(folder)])
    assert "lookalike doubts" in capsys.readouterr().err
    assert run("doubts", "--different", B)["doubts"] == [{"file": A, "was": A, "label": "x"}]
    assert run("doubts", "--same", "*")["doubts"] == []
    collection.update()
    assert labels(collection) == {A: "x"}


def test_a_saved_search_keeps_its_bins(collection, run):
    saved = run("search", A, "--method", "histogram", "--bins", "8", "--save", "coarse")
    assert run("search", "--saved", "coarse") == saved != run("search", A, "--method", "histogram")


def test_rebuilding_computes_everything_again_and_leaves_the_work(collection, run):
    label(collection, {A: "x"})
    collection.save_search("s", item(collection, A))
    before = run("search", "--saved", "s")
    assert run("index", "--rebuild")["indexed"] == 24
    assert run("search", "--saved", "s") == before
    assert (collection.update(), labels(collection), len(collection.history())) == (0, {A: "x"}, 1)


def test_a_name_must_be_one_line_of_text(collection):
    first = collection.items[0]
    for name in (None, 5, " ", "two\nlines"):
        for save_as, value in (
            (collection.save_search, first),
            (collection.save_strokes, {}),
            (collection.load_vectors, {first: [1]}),
        ):
            with pytest.raises(LookalikeError, match="a name on one line"):
                save_as(name, value)
