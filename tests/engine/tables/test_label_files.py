"""Label files against the names of items alone. test_labels.py loads them into a collection."""

import datetime
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from lookalike import Item, LookalikeError
from lookalike.errors import UnclearLabelsError
from lookalike.items.item import PictureRecord
from lookalike.items.layout import Layout
from lookalike.tables import sheets
from lookalike.tables.columns import LabelFileChoices
from lookalike.tables.label_files import read_labels
from lookalike.tables.names import ImageNames
from lookalike.tables.preview import preview_labels
from tests.workbooks import WRITERS, write_xlsx

ONE, TWO = NAMES = ["sorted/0001.png", "sorted/0002.png"]
BOTH = {ONE: "gravel", TWO: "brick"}
ROWS = [["File", "Label"], ["0001.png", "gravel"], ["0002.png", "brick"]]
GERMAN = "Proben vom Mai\nDatei;Klasse;Probe\n0001.png;Kies;P1\n0002.png;Ziegel;P2\n"


def items(names):
    picture = PictureRecord("", "", "", 0, 8, 8, 1, False)
    return [Item(name, None, Path("images"), Layout(), picture) for name in names]


@pytest.fixture
def read(tmp_path):
    """Give the labels, with any groups, and the report."""

    def labels(content, names=NAMES, **choices):
        if not isinstance(path := content, Path):
            path = tmp_path / "labels.csv"
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        values, report, *_ = read_labels(
            path, ImageNames(items(names)), LabelFileChoices(**choices)
        )
        return {file: tuple(v) if v.group else v.label for (file, _), v in values.items()}, report

    return labels


@pytest.mark.parametrize("kind", WRITERS)
class TestWorkbooks:
    def test_numbers_read_as_they_are_shown(self, read, tmp_path, kind):
        rows = [["Stähle, 2024"], ["File", "Label", "Group"], [1, "Kies ä", 7], [2, 0.1 + 0.2, 12]]
        path = WRITERS[kind](tmp_path / "misnamed.csv", {"Only": rows})
        assert read(path)[0] == {ONE: ("Kies ä", "7"), TWO: ("0.3", "12")}

    def test_the_sheet_that_names_images_is_found(self, read, tmp_path, kind):
        book = {"Empty": [], "Counts": [["Kind", "Count"], ["gravel", 1]], "Data": ROWS}
        labels, report = read(WRITERS[kind](tmp_path / "book", book))
        assert (labels, report.notes) == (BOTH, ["The sheet Data was read."])

    def test_of_two_such_sheets_the_user_chooses(self, read, tmp_path, kind):
        path = WRITERS[kind](tmp_path / "book", {"May": [["0001.png", "old"]], "June": ROWS})
        with pytest.raises(UnclearLabelsError, match="sheets June, May all name images"):
            read(path)
        assert read(path, sheet="june")[0] == read(path, sheet=2)[0] == BOTH
        assert read(path, sheet="1")[0] == {ONE: "old"}
        with pytest.raises(UnclearLabelsError, match=r"no sheet July\. Choose from May, June"):
            read(path, sheet="July")

    def test_an_error_value_is_empty_and_noted(self, read, tmp_path, kind):
        rows = [*ROWS[:2], ["0002.png", "#N/A"]]
        labels, report = read(WRITERS[kind](tmp_path / "book", {"A": rows}))
        assert labels == {ONE: "gravel"}
        assert re.search(r"error value.* line 3\.", report.summary)

    def test_a_truncated_one_is_refused(self, read, tmp_path, kind):
        with pytest.raises(LookalikeError, match="cannot be read as a workbook"):
            read(WRITERS[kind](tmp_path / "book", {"A": ROWS}).read_bytes()[:600])


def test_merged_cells_dates_and_hidden_sheets(read, tmp_path):
    rows = [[*ROWS[0], "Batch"], [1, True, datetime.date(2024, 5, 6)], [2, 'a 2" nail']]
    path = write_xlsx(tmp_path / "b.xlsx", {"Old": ROWS, "New": rows}, "C2:C3", hidden=["Old"])
    assert read(path)[0] == {ONE: ("TRUE", "2024-05-06"), TWO: ('a 2" nail', "2024-05-06")}


def test_a_workbook_past_a_limit_is_refused(read, tmp_path, monkeypatch):
    book = openpyxl.load_workbook(path := write_xlsx(tmp_path / "b.xlsx", {"A": ROWS}))
    book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "stray.xlsx")
    with pytest.raises(LookalikeError, match="limit"):
        read(tmp_path / "stray.xlsx")
    monkeypatch.setattr(sheets, "MAX_CELLS", 5)
    with pytest.raises(LookalikeError, match="reaches row 3 and column 2"):
        read(path)
    with zipfile.ZipFile(path) as packed:
        monkeypatch.setattr(sheets, "MAX_UNPACKED_BYTES", packed.infolist()[0].file_size)
    with pytest.raises(LookalikeError, match="unpacks to more"):
        read(path)


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("Гравий", "Windows-1251"), ("żwir", "cp1250"), ("砂利", "Shift_JIS"), ("자갈", "EUC-KR")],
)
def test_an_assumed_encoding_is_shown_and_another_can_be_named(read, label, encoding):
    content = f"File;Label\n0001.png;plain\n0002.png;{label}\n".encode(encoding)
    garbled, report = read(content)
    assert f"Windows-1252 was assumed, which gives the label “{garbled[TWO]}”" in report.summary
    labels, report = read(content, encoding=encoding)
    assert (labels[TWO], report.notes) == (label, [])


def test_unicode_needs_no_note_and_a_wrong_encoding_names_its_line(read):
    text = "File,Label\n0001.png,Гравий\n"
    assert [read(text.encode(e))[1].notes for e in ("utf-8", "utf-8-sig", "utf-16")] == [[]] * 3
    assert read(text.encode("utf-8-sig"), encoding="utf-8")[0] == {ONE: "Гравий"}
    with pytest.raises(UnclearLabelsError, match="line 2 is not UTF-8 text"):
        read(text.encode("cp1251"), encoding="UTF-8")
    for wrong in ("Russian", "hex"):
        with pytest.raises(UnclearLabelsError, match=f"no encoding {wrong}"):
            read(text, encoding=wrong)


@pytest.mark.parametrize(
    ("encoding", "hint"), [("cp1251", "read as Windows-1252"), ("utf-16-le", "UTF-16-LE")]
)
def test_garbled_names_point_to_the_encoding(read, encoding, hint):
    content = "File,Label\nшлиф.png,x\n".encode(encoding)
    with pytest.raises(UnclearLabelsError, match=hint):
        read(content, ["шлиф.png"])
    assert read(content, ["шлиф.png"], encoding=encoding)[0] == {"шлиф.png": "x"}


@pytest.mark.parametrize(
    "cells",
    [
        ("1", "2"),
        ("1.0", "2.0"),
        ("01.png", "000002.PNG"),
        ("0001.tif", "0002.czi"),
        ("0001.ome.tif", "0002.png"),
        (r"D:\old\0001.png", r"D:\old\0002.png"),
        ("/old/gravel/0001.png", "/old/brick/0002.png"),
        ("/old/sorted/1.jpg", "/old/sorted/0002"),
        ("/old/sorted/0001.png", "/old/0002.png"),
    ],
)
@pytest.mark.parametrize("header", ["File,Label\n", ""])
def test_names_that_differ_harmlessly_are_matched_and_noted(read, header, cells):
    labels, report = read(f"{header}{cells[0]},gravel\n{cells[1]},brick\n")
    assert (labels, report.unmatched) == (BOTH, [])
    assert "is taken for sorted/000" in report.summary


@pytest.mark.parametrize("stem", ["", "image_"])
def test_numbers_that_lost_zeros_join_those_that_had_none(read, stem):
    expected = {f"{stem}{n:02}.png": f"kind {n}" for n in range(1, 13)}
    rows = "".join(f"{stem}{n},kind {n}\n" for n in range(1, 13))
    assert read(f"File,Label\n{rows}", list(expected))[0] == expected


@pytest.mark.parametrize(
    ("rows", "names", "expected"),
    [
        ("1,x 2,y", "01.png 001.png 02.png", {"02.png": "y"}),
        ("1.jpg,x 1.tif,y 2.tif,z", "1.png 2.png", {"2.png": "z"}),
        ("1.png,x 1.jpg,y", "1.png", {"1.png": "x"}),
        ("1.png, 01,x 2.png,y", "1.png 2.png", {"2.png": "y"}),
        ("1.jpg,x 2.jpg,y", "1.png 2.jpg", {"2.jpg": "y"}),
        ("a/1.png,x b/2.png,y", "a/1.png c/2.png", {"a/1.png": "x"}),
        ("o/a/1.tif,x o/b/1.tif,y o/c/2.tif,z", "a/1.png a/2.png", {"a/1.png": "x"}),
        ("o/images/1.tif,x o/else/2.tif,y", "1.png 2.png", {"1.png": "x"}),
        ("0.5mm.tif,x 2.tif,y", "0.05mm.png 2.png", {"2.png": "y"}),
        ("1,x 1,y 10,z", "01.png 10.png", {"10.png": "z"}),
    ],
    ids=[
        "two images",
        "two rows",
        "a named image",
        "a named image with no label",
        "an extension that is in use",
        "another sub-folder",
        "other old sub-folders",
        "another old folder",
        "zeros after a point",
        "a contradiction",
    ],
)
def test_a_doubtful_likeness_is_left_unmatched(read, rows, names, expected):
    labels, report = read("\n".join(["File,Label", *rows.split()]), names.split())
    assert labels == expected
    assert any(name in report.nearest for name in names.split())
    assert f"{report.unmatched[0]}" in report.summary


@pytest.mark.parametrize(
    ("content", "names", "shown"),
    [
        ("File,Label\nIMG_1.png,x\n", "IMG-1.png z.png", r"2 has “IMG_1.png, x”.* has IMG-1.png\."),
        ("File,Label\n1,x\n", "01.png 001.png", r"2 has “1, x”.* has 01.png and 001.png"),
        ("File,Label\na/1.tif,x\nb/1.tif,y\n", "1.png", r"“a/1.tif, x”.* has 1.png"),
        ("Row,File,Label\n1,cat.png,x\n", "001.png", r"“1, cat.png, x”.* has 001.png"),
        ("Name,Label\ncat,1\n", "001.png", r"“cat, 1”.* has 001.png"),
        ("0001.png gravel\n", "0001.png", "commas, semicolons or tabs"),
    ],
)
def test_a_row_that_failed_is_shown_beside_a_real_name(read, content, names, shown):
    with pytest.raises(UnclearLabelsError, match=f"no row names an image.*{shown}"):
        read(content, names.split())


def test_unknown_headings_are_named(read):
    with pytest.raises(UnclearLabelsError, match=r"line 2 \(Datei, Klasse, Probe\)"):
        read(GERMAN)


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ({"label_column": "klasse "}, "Kies"),
        ({"label_column": 3}, "P1"),
        ({"group_column": "Probe"}, ("Kies", "P1")),
        ({"file_column": "Datei", "label_column": "3", "group_column": "Klasse"}, ("P1", "Kies")),
        ({"label_column": 0, "group_column": 3}, (None, "P1")),
    ],
)
def test_columns_are_chosen_by_heading_or_number(read, choices, expected):
    labels, report = read(GERMAN, **choices)
    assert (labels[ONE], report.matched, report.unmatched) == (expected, 2, [])


def test_a_choice_overrules_what_would_be_found(read):
    content = "File,Nearest,Label,Phase,Group\n0001.png,0002.png,x,y,G\n"
    assert read(content, label_column="Phase")[0] == {ONE: ("y", "G")}
    assert read(content, file_column="Nearest", group_column="0")[0] == {TWO: "x"}
    assert read("9.png,a,b\n0001.png,x,y\n", label_column=3)[1].unmatched == ["9.png"]
    assert read("0001.png,x,y\n", label_column=3)[0] == {ONE: "y"}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"label_column": "Art"}, r"no single column Art\. .*\(Datei, Klasse, Probe\)"),
        ({"label_column": 4}, "no single column 4"),
        ({"label_column": -1}, "no single column -1"),
        ({"label_column": 1}, "column 1 has two uses"),
        ({"label_column": 0, "group_column": 0}, "no column of labels"),
        ({"file_column": "Bild"}, "in column Bild.*Datei, Klasse, Probe"),
        ({"label_column": 2.5}, "label column cannot be 2.5"),
    ],
)
def test_a_wrong_choice_names_its_cause(read, choices, message):
    with pytest.raises(LookalikeError, match=message):
        read(GERMAN, **choices)


@pytest.mark.parametrize(
    "value",
    ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#WERT!", "#¡VALOR!", "#ЗНАЧ!", "Err:502"],
)
def test_an_error_value_is_an_empty_cell_with_a_note(read, value):
    labels, report = read(f"File,Label,Group\n1,gravel,{value}\n2,{value},\n2,brick,\n")
    assert labels == BOTH
    assert f"2 rows have a spreadsheet's error value, which counts as an empty cell: {value}" in (
        report.summary
    )


@pytest.mark.parametrize("label", ["#1", "#FF0000", "#wow!", "#A!", "N/A", "NA", "None"])
def test_a_label_that_is_only_like_an_error_value_stays(read, label):
    assert read(f"File,Label\n0001.png,{label}\n")[0] == {ONE: label}


def test_a_preview_shows_what_it_can_of_a_file_that_is_refused(tmp_path):
    def preview(content):
        (tmp_path / "l.csv").write_text(content, "utf-8")
        return preview_labels(tmp_path / "l.csv", ImageNames(items(NAMES)), LabelFileChoices())

    german, strange = preview(GERMAN), preview("Bild|Art\nx|y\n")
    assert (german.headings, german.needs_choices) == (["Datei", "Klasse", "Probe"], True)
    assert (strange.headings, strange.rows[1].cells) == (["Bild", "Art"], ["x", "y"])
    contradiction = preview("File,Label\n1,x\n1,y\n")
    assert ("Keep one" in contradiction.problem, contradiction.needs_choices) == (True, False)
    assert (preview("").headings, preview("").report) == ([], None)
