"""What the window remembers between starts."""

import json
from typing import Any

from PySide6.QtCore import QSettings

from lookalike.home import home


class Preferences:
    """Values are stored as JSON, which keeps their types and any file name intact."""

    def __init__(self) -> None:
        self._settings = QSettings(str(home() / "window.ini"), QSettings.Format.IniFormat)

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return json.loads(str(self._settings.value(name, "")))
        except ValueError:
            return default

    def put(self, **values: object) -> None:
        for name, value in values.items():
            self._settings.setValue(name, json.dumps(value))

    def save(self) -> None:
        self._settings.sync()
