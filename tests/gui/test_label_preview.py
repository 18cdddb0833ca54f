from PySide6.QtWidgets import QDialog

from tests.workbooks import write_xlsx


def said(window, name):
    item = window.state.contents.items.with_id(f"rust/{name}.png")
    return item.label, item.group


def test_the_user_picks_the_columns_and_the_encoding_of_an_unclear_file(user, window, tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("Файл;Класс;Образец\nrust0.tif;<b>Гравий;P1\nrust1.tif;Кирпич;P2\n", "cp1251")
    user.answer_dialogs(path)
    user.menu("Load labels")
    dialog = user.dialog
    assert "do not say which column" in dialog.outcome.text()
    assert not dialog.confirm.isEnabled()
    user.choose(dialog.encoding, "Unicode (UTF-8)")
    assert "is not UTF-8 text" in dialog.outcome.text()
    user.choose(dialog.encoding, "Cyrillic (Windows-1251)")
    assert dialog.table.rows[0] == ["2", "rust0.tif", "<b>Гравий", "P1"]
    user.choose(dialog.columns["label_column"], "Класс")
    user.choose(dialog.columns["group_column"], "Образец")
    assert "labels to 2 images" in dialog.outcome.text()
    assert said(window, "rust0") == ("rust", None)
    user.confirm()
    assert [said(window, f"rust{n}") for n in (0, 1)] == [("<b>Гравий", "P1"), ("Кирпич", "P2")]
    user.menu("Undo")
    assert said(window, "rust0") == ("rust", None)

    # An assumed encoding is shown before anything is loaded.
    path.write_text("File;Label\nrust0.png;Stähle\n", "cp1252")
    user.menu("Load labels")
    assert "Windows-1252 was assumed, which gives the label “Stähle”" in user.dialog.outcome.text()
    user.click(user.dialog.cancel)
    assert said(window, "rust0") == ("rust", None)

    # A clear workbook loads at once, and one with two sheets of labels asks which.
    sheets = {name: [["File", "Label"], ["rust0", name]] for name in ("May", "June")}
    user.answer_dialogs(write_xlsx(tmp_path / "one.xlsx", {"May": sheets["May"]}))
    user.menu("Load labels")
    assert not [one for one in window.findChildren(QDialog) if one.isVisible()]
    assert said(window, "rust0") == ("May", None)
    user.menu("Preview a label file")
    assert user.dialog.table.rows == [["2", "rust0", "May"]]
    user.click(user.dialog.cancel)
    user.answer_dialogs(write_xlsx(tmp_path / "two.xlsx", sheets))
    user.menu("Load labels")
    assert "also has June" in user.dialog.outcome.text()
    user.choose(user.dialog.sheet, "June")
    user.confirm()
    assert said(window, "rust0") == ("June", None)
