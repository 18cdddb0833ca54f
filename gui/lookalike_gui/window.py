"""The main window: the shell around the workspaces."""

import gc
import sys
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
    QPixmapCache,
)
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QTabWidget, QWidget

from lookalike.plugins import load_plugins
from lookalike_gui.collector import Collector
from lookalike_gui.jobs import explain
from lookalike_gui.search.workspace import SearchWorkspace
from lookalike_gui.shell.bars import Header, Rail, StatusLine
from lookalike_gui.shell.decisions import Decisions
from lookalike_gui.shell.file_report import FileReport
from lookalike_gui.shell.intake import Intake, can_take
from lookalike_gui.shell.menus import ViewCommands, build_menus, recent_menu
from lookalike_gui.shell.presentation import Presentation, ViewBar
from lookalike_gui.shell.settings import SettingsDialog
from lookalike_gui.shell.tour import Task, Tour
from lookalike_gui.state import State
from lookalike_gui.theme import resource
from lookalike_gui.viewer.viewer import Viewer
from lookalike_gui.watcher import Watcher
from lookalike_gui.widgets.banner import Banner
from lookalike_gui.widgets.cells import ViewerRequest
from lookalike_gui.widgets.dialogs import Dialog, inform, warn
from lookalike_gui.widgets.input_rules import controls_of, guard_wheel, order_tabs
from lookalike_gui.widgets.layout import Workspace, column, frame, row
from lookalike_gui.widgets.methods import MethodChoice
from lookalike_gui.widgets.placeholder import RunButton
from lookalike_gui.widgets.text import displayable

_ICONS = {
    "Search": "image-search-outline",
    "Organise": "shape-outline",
    "Segment": "brush-variant",
    "Tune": "chart-bell-curve-cumulative",
    "Sample": "blur",
    "Recognise": "tag-check-outline",
    "Papers": "book-open-page-variant-outline",
}
_SIZE = QSize(1440, 860)
_FRAME = QSize(8, 40)  # room for the title bar, whose size is unknown until the window is shown


def prepare_application(application: QApplication) -> None:
    """Make the settings of the whole process, once, before the window."""
    application.setApplicationName("Lookalike")
    application.setDesktopFileName("Lookalike")  # its entry in the applications menu
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(resource("icon.svg")))
    QPixmapCache.setCacheLimit(192 * 1024)
    # Painting returns to Python hundreds of times, and each time waits this long for a worker.
    sys.setswitchinterval(0.0002)
    gc.freeze()  # what was imported is never garbage, and walking it would be a visible stall


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        load_plugins()  # before any list of methods is filled
        state = self.state = State(self)
        Collector(state.jobs)
        Watcher(state)
        self.intake, self.recent = Intake(state, self), recent_menu(state, self)
        self._pages = QStackedWidget()
        self.banner = Banner(self._pages)
        # Connected before the workspaces are, so that news of the new image stays.
        state.subject_changed.connect(self.banner.hide_unless_offering)
        state.models_changed.connect(self._list_methods)  # before any of them looks one up
        self.search, self.tour = SearchWorkspace(state), Tour(state)
        self._workspaces: dict[str, QWidget] = {"Search": self.search}
        self._pages.addWidget(self.search)
        self.rail, self.header = Rail(state, _ICONS), Header(state, self.recent, self.show_settings)
        self.report = FileReport(state, self.show_settings)
        self.status = StatusLine(state, self.report.toggle)
        main = column(self.header, self.tour, self._pages, self.report, spacing=0)
        main.setStretchFactor(self._pages, 1)
        self.presentation = Presentation(state, self)
        self.presentation.chrome = (self.rail, self.header)
        self.view_bar = ViewBar(state, self.presentation, list(_ICONS), self.workspace)
        bottom = row(self.status, self.view_bar, spacing=0)
        bottom.setStretch(0, 1)
        self._body = frame(column(row(self.rail, main, spacing=0), bottom, spacing=0))
        self.setCentralWidget(self._body)
        self._add_menus()
        self._adopt_widgets()
        self.setWindowTitle("Lookalike")
        self.setAcceptDrops(True)
        self._connect()
        self.set_theme(state.preferences.get("theme", "system"))
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(_SIZE))
        self.restoreGeometry(QByteArray(bytes.fromhex(state.preferences.get("geometry", ""))))
        self.show_workspace("Search")

    def _add_menus(self) -> None:
        state = self.state
        view = ViewCommands(
            list(_ICONS),
            self.show_workspace,
            self.show_settings,
            self.set_theme,
            self.focus_filter,
            self.search.saved.ask_name,
            self.search.filters.grow,
            self.status.stop,
            self.tour.begin,
            self.current_view,
            (self.presentation.left, self.presentation.right, self.presentation.on),
        )
        self.decisions = Decisions(state, self)
        build_menus(self, state, self.intake, self.decisions, self.recent, view)

    def _connect(self) -> None:
        state = self.state
        state.jobs.failed.connect(self.banner.show_error)
        state.jobs.retried.connect(self.banner.hide)
        state.told.connect(self.banner.show_news)
        state.requests.open_viewer.connect(self._open_viewer)
        state.requests.choose_moved_folder.connect(self.intake.choose_moved_folder)
        state.collection_changed.connect(self.banner.hide)
        state.collection_changed.connect(self._close_dialogs)
        state.requests.show_workspace.connect(self.show_workspace)
        state.collection_changed.connect(self._name_collection)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)

    def start(self, folder: Path | None = None) -> None:
        """Open the given folder, or else return to where the user was, or else the demo."""
        state, recent = self.state, self.state.recent_folders()
        if folder is not None:
            state.open_folder(folder)
        elif recent:
            state.open_folder(Path(recent[0]))
            self.show_workspace(state.preferences.get("workspace", "Search"))
        else:
            state.open_demo()
        if not recent and not state.preferences.get("toured"):
            self.tour.begin()
        if failures := load_plugins():
            inform(self, "Plug-ins", "\n\n".join(failures))

    def workspace(self, name: str) -> QWidget:
        """Import and build a workspace when it is first wanted, which keeps the start quick."""
        if name not in self._workspaces:
            module = import_module(f"lookalike_gui.{name.lower()}.workspace")
            page = self._workspaces[name] = getattr(module, f"{name}Workspace")(self.state)
            self._pages.addWidget(page)
            self.state.theme.dress(page)
            for run_button in page.findChildren(RunButton):
                run_button.started.connect(lambda: self.tour.note(Task.RUN))
            if isinstance(page, QTabWidget):
                page.currentChanged.connect(self._tell_tour)
            self._adopt_widgets()
        return self._workspaces[name]

    def _list_methods(self) -> None:
        for box in self.findChildren(MethodChoice):
            box.refresh()

    def _close_dialogs(self) -> None:
        for dialog in self.findChildren(Dialog):
            if dialog.isVisible() and not dialog.outlasts_collection:
                dialog.reject()

    def _adopt_widgets(self) -> None:
        """Give newly built widgets the order of Tab, the wheel's guard and the folded panels."""
        order_tabs(self._body)
        guard_wheel(self._body)
        self.presentation.arrange()

    def _tell_tour(self) -> None:
        tab = self.current_view()[1]
        self.tour.follow_view(tab if tab == self._workspace else f"{self._workspace}/{tab}")

    def current_view(self) -> tuple[QWidget, str]:
        """Return the middle of the workspace that is showing, and the name of it or of its tab."""
        page, name = self.workspace(self._workspace), self._workspace
        if isinstance(page, QTabWidget):
            name, page = page.tabText(page.currentIndex()), page.currentWidget() or page
        return page.middle if isinstance(page, Workspace) else page, name

    def show_workspace(self, view: str) -> None:
        """Show a workspace. After a slash, `view` may also name one of its tabs."""
        name, _, tab = view.partition("/")
        if name in _ICONS:
            self._workspace = name
            self.state.undo.use(name)
            self._pages.setCurrentWidget(page := self.workspace(name))
            if tab and isinstance(page, QTabWidget):
                page.setCurrentIndex([page.tabText(n) for n in range(page.count())].index(tab))
            self.rail.buttons[name].setChecked(True)
            shown = (control for control in controls_of(page) if control.isVisibleTo(page))
            inner = page.currentWidget() if isinstance(page, QTabWidget) else page
            home = inner.keyboard_home if isinstance(inner, Workspace) else None
            (home or next(shown, page)).setFocus()
            self.banner.raise_()
            self._tell_tour()

    def show_settings(self) -> None:
        if self.state.collection is not None:
            SettingsDialog(self, self.state, self.state.collection).open()

    def _open_viewer(self, request: ViewerRequest) -> None:
        viewer = Viewer(QApplication.activeModalWidget() or self, self.state, request)
        viewer.searched.connect(self.search.find_area)
        viewer.showFullScreen()
        viewer.activateWindow()

    def focus_filter(self) -> None:
        self.show_workspace("Search")
        self.search.filters.text.setFocus()
        self.search.filters.text.selectAll()

    def set_theme(self, choice: str) -> None:
        self.state.theme.apply(choice, self)
        self.state.preferences.put(theme=choice)

    def _follow_system_theme(self) -> None:
        self.set_theme(self.state.theme.choice)

    def report_fault(self, error: BaseException) -> None:
        self.banner.show_error(explain(error))

    def _name_collection(self) -> None:
        collection = self.state.collection
        name = f"{displayable(collection.folder.name)} - " if collection else ""
        self.setWindowTitle(f"{name}Lookalike")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:  # which nothing in the window had a use for
            self.presentation.on.setChecked(False)
        super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if can_take(event.mimeData()) and event.source() is None:
            # Accepting a proposed move would let the file manager delete the original.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.intake.take(event.mimeData(), "Dropped image")

    def closeEvent(self, event: QCloseEvent) -> None:
        self.presentation.on.setChecked(False)  # so that the geometry is the ordinary one
        geometry = bytes(self.saveGeometry().data()).hex()
        self.state.preferences.put(geometry=geometry, workspace=self._workspace)
        self.hide()  # at once, even if a job takes a moment to notice
        if failures := self.state.close():
            warn(self, "Not everything was saved", "\n\n".join(failures))
        event.accept()
