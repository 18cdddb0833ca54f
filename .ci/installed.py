"""Prove that both installed commands work. Run it with the Python that they are installed in."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from lookalike_gui.shell.help import manual_folder

COMMANDS = Path(sys.executable).parent
HOME = Path("home").resolve()
os.environ["LOOKALIKE_HOME"] = str(HOME)


def lookalike(*arguments):
    return json.loads(subprocess.check_output([COMMANDS / "lookalike", *arguments, "--json"]))


def n_pictures():
    return len(list((HOME / "Demo").rglob("*.png")))


def window_has_indexed_the_demo():
    from lookalike import Collection

    if not (HOME / "Demo" / "CREDITS.txt").exists():
        return False
    with Collection.open(HOME / "Demo") as demo:
        return len(demo.items) == n_pictures()


window = subprocess.Popen([COMMANDS / "lookalike-gui"])
try:
    deadline = time.monotonic() + 180
    while not window_has_indexed_the_demo():
        assert window.poll() is None, "the window ended by itself"
        assert time.monotonic() < deadline, "the window did not index the demo"
        time.sleep(1)
    window.send_signal(signal.SIGINT)
    assert window.wait(60) == 0, "the window did not close cleanly"
finally:
    window.kill()
assert "Traceback" not in (HOME / "lookalike.log").read_text("utf-8")

folder = lookalike("demo")["folder"]
left_out = {"problems": [], "passed_over": {".txt": 1}, "notes": []}
assert lookalike("index", folder) == {"items": n_pictures(), "indexed": 0, **left_out}
assert lookalike("search", folder, "brick/brick-01.png")["hits"][0]["label"] == "brick"
assert (manual_folder() / "using.md").is_file(), "the wheel lacks the manual"
print("The installed lookalike and lookalike-gui work.")
