import shutil
from pathlib import Path

import pytest

from lookalike import Collection, LookalikeError, cli
from lookalike.tables.spreadsheets import label_rows, write_csv
from tests.pictures import retouch, save, texture

NAMES = ["a/Ferrit é.png", "a/2.png", "b/3.png"]
CLEAN = "file,label,group\na/Ferrit é.png,Stahl ä,S1\na/2.png,Stahl ä,S1\nb/3.png,brass,S2\n"
EXPECTED = {NAMES[0]: ("Stahl ä", "S1"), NAMES[1]: ("Stahl ä", "S1"), NAMES[2]: ("brass", "S2")}


@pytest.fixture
def small(tmp_path):
    for seed, name in enumerate(NAMES):
        save(texture("down", seed, (16, 16)), tmp_path / "f" / name)
    with Collection.open(tmp_path / "f") as collection:
        collection.update()
        yield collection


def load(collection, content):
    path = collection.folder.parent / "labels.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return collection.load_labels(path)


def said(collection):
    return {item.id: (item.label, item.group) for item in collection.items}


def by_line(change):
    return "".join(change(n, line) + "\n" for n, line in enumerate(CLEAN.splitlines()))


VARIANTS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "semicolons and CRLF": "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "a title": "Images, by class\nExported today,,\n\n" + CLEAN,
    "letter case": CLEAN.replace("file,label", "FILE,Label").replace("png", "PNG"),
    "backslashes from the drive": CLEAN.replace("\na/", "\nC:\\f\\a\\").replace("b/", ".\\b\\"),
    "bare names": CLEAN.replace("a/", "").replace("b/", ""),
    "no extensions": CLEAN.replace(".png", ""),
    "decomposed accents": CLEAN.replace("é", "e\u0301").replace("ä", "a\u0308"),
    "spaces and quotes": by_line(lambda _, x: ", ".join(f'"{c} "' for c in x.split(","))),
    "other columns": by_line(lambda n, x: f"{n + 1 if n else ''},{x},{'ok' if n else 'Notes'}"),
    "other order": by_line(lambda _, x: ",".join(reversed(x.split(",")))),
    "other headings": CLEAN.replace("file,label,group", "Image name,Phase,Specimen ID"),
    "repeated": CLEAN + CLEAN,
    "notes of two lines": by_line(
        lambda n, x: x + (',"dim,\nor, so, it seems"' if n else ",Notes")
    ),
    "a group's code": CLEAN.replace("group", "Specimen code"),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_file_as_it_is_really_saved_gives_the_clean_result(small, content):
    report = load(small, content)
    assert (report.matched, report.unmatched, said(small)) == (3, [], EXPECTED)


@pytest.mark.parametrize(
    "content",
    [
        ",id,label\n2,3,7\n3,2,8\n",
        '"","id","label"\n"2",3,7\n"3",2,8\n',
        "row,image,label\n2,3,7\n3,2,8\n",
        "id,image,label\n2,3,7\n3,2,8\n",
        "id,Bild,label\n2,3.png,7\n3,2.png,8\n",
        "Image,Label,Nearest\ngone.png,9,Ferrit é.png\n3.png,7,2.png\n2.png,8,3.png\n",
    ],
)
def test_the_header_decides_between_columns_that_look_like_names(small, content):
    load(small, content)
    assert [item.label for item in small.items] == ["8", "a", "7"]


def test_numbered_labels_are_not_taken_for_names(small):
    load(small, "label,id\n2,3\n3,2\n")
    assert [item.label for item in small.items] == ["3", "a", "2"]


def test_notes_are_no_labels_and_a_guessed_column_is_named(small):
    assert "only groups" in load(small, "file,sample,notes\n2.png,S1,blurry\n").summary
    assert said(small)["a/2.png"] == ("a", "S1")
    assert "from the column Phase" in load(small, "file,Phase,notes\n2.png,x,blurry\n").summary


def test_rows_that_match_nothing_are_counted_and_two_columns_need_no_header(small):
    report = load(small, "gone.png,x\n2.png,Steel\n3.png,steel\nlost.png,y\n")
    assert report.unmatched == ["gone.png", "lost.png"]
    assert "2 rows match no image: gone.png, lost.png" in report.summary
    assert "differ only in case" in report.summary
    assert [item.label for item in small.items] == ["Steel", "a", "steel"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "2.png,iron,S1\n", "Stahl ä on line 3 and iron on line 5"),
        (CLEAN.replace("brass", "brass, cast"), "line 4 has more cells"),
        (CLEAN.replace(",Stahl", ',"Stahl', 1), "line 2 cannot be read"),
        (CLEAN.replace(",Stahl", ',"Stahl'), "line 2 cannot be read"),
        (CLEAN.replace(",brass", ',"brass'), "line 4 cannot be read"),
        ("left,right,label\n2,3,x\n3,2,y\n", "columns 1 and 2 could both"),
        ("file,width,phase\n2.png,4,x\n", "Head one with Label"),
        ("2.png,x,y\n", "no header"),
        ("file\n2.png\n", "only one column"),
        ("file,label\nother.png,x\n", "no row names an image"),
        ("", "no row names an image"),
        (b"PK\x03\x04rest", "Save it as CSV"),
    ],
)
def test_an_unclear_file_names_its_cause_and_changes_nothing(small, content, message):
    before = said(small)
    with pytest.raises(LookalikeError, match=message):
        load(small, content)
    assert said(small) == before


def test_the_command_line_takes_the_columns_and_the_encoding(small, tmp_path, capsys):
    (path := tmp_path / "l.csv").write_text(
        CLEAN.replace("file,label,group", "Datei,Klasse,Probe"), "cp850"
    )
    options = ["--encoding", "cp850", "--label-column", "Klasse", "--group-column", "3"]
    assert cli.main(["index", str(small.folder), *options]) == 1
    assert "Add --labels" in capsys.readouterr().err
    assert cli.main(["index", str(small.folder), "--labels", str(path), *options]) == 0
    small.update()
    assert said(small) == EXPECTED


def test_a_name_that_two_files_share_is_not_guessed(small):
    save(texture("down", 9), small.folder / "b/2.png")
    small.update()
    with pytest.raises(LookalikeError, match=r"could be a/2\.png or b/2\.png"):
        load(small, "file,label\n2.png,x\n")


def test_an_export_loads_again_formulas_and_tiles_too(small, tmp_path):
    with Collection.open(small.folder, tiles=(1, 2)) as tiled:
        tiled.update()
        tiled.set_labels({tiled.items[1]: "=1+1"})
        expected = said(tiled)
        write_csv(tmp_path / "out.csv", label_rows(tiled.items, tiled.label_origins()))
        assert "'=1+1" in (tmp_path / "out.csv").read_text("utf-8")
        load(tiled, "file,label\n2.png,whole\n")
        assert [item.label for item in tiled.items[:2]] == ["whole", "whole"]
        load(tiled, 'file,label\n"a/02.tif#0,1",right\n')
        assert [item.label for item in tiled.items[:2]] == ["whole", "right"]
        tiled.set_labels(dict.fromkeys(tiled.items))
        assert {item.label for item in tiled.items} == {None}
        tiled.load_labels(tmp_path / "out.csv")
        assert said(tiled) == expected


def test_labels_follow_renames_and_edits_but_not_copies(small):
    load(small, CLEAN)
    folder = small.folder
    shutil.copy(folder / "b/3.png", folder / "b/copy.png")
    small.update()
    retouch(folder / "b/3.png")
    (folder / "a/2.png").rename(folder / "moved.png")
    (folder / NAMES[0]).rename(folder.parent / "away.png")
    small.update()
    assert said(small) == {
        "b/3.png": ("brass", "S2"),
        "b/copy.png": ("b", None),
        "moved.png": ("Stahl ä", "S1"),
    }
    (folder.parent / "away.png").rename(folder / "back.png")
    small.update()
    assert said(small)["back.png"] == ("Stahl ä", "S1")


def test_a_new_file_with_a_deleted_ones_name_starts_afresh(small):
    load(small, CLEAN)
    for change in (Path.unlink, lambda path: save(texture("across", 5), path)):
        change(small.folder / "b/3.png")
        small.update()
    assert said(small)["b/3.png"] == ("b", None)


def test_an_item_from_before_a_rename_is_labelled_and_a_stranger_refused(small, collection):
    item = small.items[0]
    item.path.rename(small.folder / "z.png")
    small.update()
    small.set_labels({item: 0})
    assert said(small)["z.png"] == ("0", None)
    with pytest.raises(LookalikeError, match="not one of this collection's"):
        small.set_labels({collection.items[0]: "x"})


def test_rows_for_other_folders_or_near_names_label_nothing_wrongly(small):
    for seed, name in enumerate(["x y.png", "x  y.png"]):
        save(texture("across", seed), small.folder / name)
    small.update()
    report = load(small, "file,group\nf/a/2.png,ours\ng/b/3.png,theirs\nx  y.png,wide\n")
    assert report.unmatched == ["g/b/3.png"]
    assert {i.id: i.group for i in small.items if i.group} == {
        "a/2.png": "ours",
        "x  y.png": "wide",
    }
