"""Help: the manual, which is read from the installation, and the sheet of shortcuts."""

import html
import re
import tomllib
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QKeySequence, QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QMainWindow, QMenu, QTextBrowser

from lookalike_gui.theme import resource
from lookalike_gui.widgets.dialogs import Dialog
from lookalike_gui.widgets.layout import choice, icon_button, row

_NATIVE = QKeySequence.SequenceFormat.NativeText
_FIRST_PAGE = "first-steps.md"
_MARGIN = 20


def shortcuts(window: QMainWindow) -> dict[str, dict[str, str]]:
    """List what each key does, under the name of its menu, or of its view in `shortcuts.toml`."""
    groups = tomllib.loads(Path(resource("shortcuts.toml")).read_text("utf-8"))
    for menu in window.menuBar().findChildren(QMenu):
        keyed = [action for action in menu.actions() if action.shortcuts()]
        if keys := {a.shortcut().toString(_NATIVE): a.iconText().rstrip("…") for a in keyed}:
            groups[f"{menu.menuAction().iconText()} menu"] = keys
    return groups


class ShortcutsDialog(Dialog):
    outlasts_collection = True

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window, "Shortcuts")
        columns: tuple[list[str], list[str]] = ([], [])
        for title, keys in shortcuts(window).items():
            rows = min(columns, key=len)
            rows.append(f"<tr><td colspan=2 style='padding-top: 12px'><h3>{title}</h3></td></tr>")
            rows += [
                f"<tr><td width=36%><b>{html.escape(key)}</b></td><td>{html.escape(text)}</td></tr>"
                for key, text in keys.items()
            ]
        halves = (f"<td width=50%><table width=100%>{''.join(r)}</table></td>" for r in columns)
        self.sheet = QTextBrowser()
        self.sheet.setAccessibleName("Shortcuts")
        self.sheet.setHtml(f"<table width=100% cellpadding=6><tr>{''.join(halves)}</tr></table>")
        self.arrange(self.sheet)
        self.resize(min(980, window.width() - 40), window.height() - 60)


def manual_folder() -> Path:
    """Find the manual, which a wheel carries among its resources and a checkout has in `docs`."""
    packed = Path(resource("manual"))
    return packed if packed.is_dir() else packed.parents[2] / "docs"


class _Pages(QTextBrowser):
    """Shows Markdown with room between paragraphs, pictures that fit, and links to headings."""

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        path = manual_folder() / "images" / QUrl(name).fileName()
        if path.suffix != ".png":
            return super().loadResource(kind, name)
        ratio, smooth = self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
        width = round((self.window().width() - 5 * _MARGIN) * ratio)
        image = QImage(str(path)).scaledToWidth(width, smooth)
        image.setDevicePixelRatio(ratio)
        return image

    def lay_out(self, address: QUrl) -> None:
        self.document().setDocumentMargin(_MARGIN)
        block, target = self.document().begin(), None
        while block.isValid():
            cursor, spacing = QTextCursor(block), QTextBlockFormat()
            is_heading, in_table = block.blockFormat().headingLevel() > 0, cursor.currentTable()
            if not block.blockFormat().nonBreakableLines():  # which code has
                spacing.setTopMargin(18 if is_heading else 0 if in_table else 8)
                cursor.mergeBlockFormat(spacing)
            slug = re.sub(r"[^\w-]", "", block.text().lower().replace(" ", "-"))
            target = block if is_heading and slug == address.fragment() else target
            block = block.next()
        if target is not None:
            top = self.document().documentLayout().blockBoundingRect(target).top()
            self.verticalScrollBar().setValue(round(top))


class ManualDialog(Dialog):
    outlasts_collection = True

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window, "Manual")
        titles = {
            path.name: path.read_text("utf-8").partition("\n")[0].lstrip("# ")
            for path in manual_folder().glob("*.md")
        }
        self.contents = choice(sorted((name, title, "") for name, title in titles.items()))
        self.contents.setAccessibleName("Page")
        self.contents.setMinimumContentsLength(36)
        self.contents.setMaxVisibleItems(len(titles))
        self.pages = _Pages(openLinks=False)
        self.pages.setAccessibleName("Manual")
        self.back = icon_button("arrow-left", "Back", self.pages.backward)
        self.arrange(row(self.back, self.contents, None), self.pages)
        self.resize(min(900, window.width() - 40), window.height() - 60)
        self.pages.anchorClicked.connect(self._follow_link)
        self.pages.backwardAvailable.connect(self.back.setEnabled)
        self.pages.sourceChanged.connect(self._follow_page)
        self.contents.activated.connect(lambda: self._open(self.contents.currentData()))
        self._open(_FIRST_PAGE)
        self.pages.setFocus()

    def _open(self, name: str, heading: str = "") -> None:
        address = QUrl.fromLocalFile(manual_folder() / name)
        if heading:
            address.setFragment(heading)
        self.pages.setSource(address)

    def _follow_link(self, link: QUrl) -> None:
        """Open another page. A link to one of the project's other files does nothing."""
        name = link.fileName() or self.pages.source().fileName()
        if self.contents.findData(name) >= 0:
            self._open(name, link.fragment())

    def _follow_page(self, address: QUrl) -> None:
        self.contents.setCurrentIndex(self.contents.findData(address.fileName()))
        self.pages.lay_out(address)
