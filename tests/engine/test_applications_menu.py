import configparser
import shlex
import subprocess
import sys

import pytest
from PIL import Image

from lookalike import __version__, applications_menu, cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads a desktop entry")


@pytest.mark.parametrize("is_checkout", [True, False])
def test_the_entry_starts_lookalike_from_a_folder_with_spaces(tmp_path, monkeypatch, is_checkout):
    (prefix := tmp_path / "my python").symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", sys.executable.replace(sys.prefix, str(prefix)))
    if not is_checkout:
        monkeypatch.setattr(applications_menu, "__file__", str(tmp_path / "a/lookalike/menu.py"))
        monkeypatch.setenv("PYTHONPATH", ":".join(sys.path))
    assert cli.main(["menu"]) == 0
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(tmp_path / "user/.local/share/applications/Lookalike.desktop")
    entry = entry["Desktop Entry"]
    said = subprocess.check_output([*shlex.split(entry["Exec"]), "--version"], cwd=tmp_path)
    assert (said.decode().split()[-1], entry["Terminal"]) == (__version__, "false")
    assert Image.open(entry["Icon"]).size == (512, 512)
    assert (cli.main(["menu", "--remove"]), applications_menu.is_in_menu()) == (0, False)


def test_a_menu_that_cannot_be_written_is_one_line(tmp_path, capsys):
    (tmp_path / "user").touch()
    assert cli.main(["menu"]) == 1
    assert "Cannot write" in capsys.readouterr().err
