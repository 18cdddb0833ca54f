"""How much longer each command and click takes the first time, beside an earlier release.

The folder has 40 of Corel-1k's photographs, two of which are made into copies. Each step is taken
twice, on stores that are in the same state, so that the only difference is numba's cache. That is
empty at the start, as after `pip install`. The window needs a display.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from PIL import Image

from benchmarks.common import parser
from benchmarks.release import ROOT, checked_out

SAMPLE = "sample {query} --out {out}.png --size 32 --steps 2 --representation"
COMMANDS = {
    "search": "search {folder} {query}",
    "search, mpe": "search {folder} {query} --method mpe",
    "search, a region": "search {folder} {query} --region 90,60,120,120",
    "kinds": "kinds {folder}",
    "check": "check {folder}",
    "suggest": "suggest {folder} {query}",
    "inspect": "inspect {folder} {query}",
    "tune": "tune {folder} --transform dct",
    "recognise": "recognise {folder} --train 3 --trials 1",
    "evaluate": "evaluate {folder}",
    "segment": "segment {folder}/../micrograph --strokes {folder}/../strokes",
    "sample, gibbs": f"{SAMPLE} spectral --sampler gibbs",
    "sample, quick": f"{SAMPLE} spectral --sampler quick",
    "sample, mpe": f"{SAMPLE} mpe",
    "sample, histogram": f"{SAMPLE} histogram",
    "sample, pca": f"{SAMPLE} pca --collection {{folder}}",
    "sample, framed": f"{SAMPLE} framed",
}
WINDOWS = "window", "idle window"  # whose user clicks at once, or first lets it compile ahead
# It prints the wall's and the processor's seconds until each click's jobs have ended.
CLICKS = """
import json, sys, time
from pathlib import Path
from PySide6.QtWidgets import QApplication
from benchmarks.window import Window, click, pause, prepare_application, run_until

prepare_application(application := QApplication([]))
(window := Window()).show()
found, grid = {}, window.search.grid

def step(name, action):
    start = time.perf_counter(), time.process_time()
    action()
    while pause(0.4) and window.state.jobs.running:  # some jobs start after a delay
        run_until(lambda: not window.state.jobs.running)
    found[f"{sys.argv[2]}: {name}"] = time.perf_counter() - start[0], time.process_time() - start[1]

def visit(workspace, title):
    click(window.rail.buttons[workspace])
    tabs = window.workspace(workspace)
    tabs.setCurrentIndex([tabs.tabText(n) for n in range(tabs.count())].index(title))

def begin_sampling():
    click(window.rail.buttons["Sample"])
    model = window.workspace("Sample").samples.model
    run_until(lambda: model.runs and model.runs[0].run.sample.n_steps)
    model.clear()

step("opening", lambda: window.start(Path(sys.argv[1])))
if sys.argv[2] == "idle window":
    from lookalike_gui.compiling_ahead import IdleCompileTimer

    IdleCompileTimer(window.state.jobs)
    step("left idle", lambda: pause(1))
step("a picture", lambda: click(grid.viewport(), grid.visualRect(grid.model().index(0)).center()))
for title in ("Map", "Kinds", "Label", "Check"):
    step(title, lambda: visit("Organise", title))
step("Tune", lambda: (visit("Tune", "Curves"), click(window.workspace("Tune").curves.button)))
if hasattr(window.state, "models"):  # the release's Sample is driven otherwise
    step("Sample", begin_sampling)
print(json.dumps(found))
window.close()
"""


def write_pictures(data, folder):
    for label in ("beach", "buses", "flowers", "horses"):
        (folder / label).mkdir(parents=True)
        for path in sorted((data / "corel-1k" / label).iterdir())[:10]:
            shutil.copyfile(path, folder / label / path.name)
    one, crop, other, copy, *_ = sorted((folder / "buses").iterdir())
    Image.open(one).crop((20, 20, 240, 240)).save(crop)
    Image.open(other).save(copy, quality=40)
    for source, target in (("images", "micrograph"), ("strokes", "strokes")):
        folder.with_name(target).mkdir()
        part = Image.open(data / "superalloy" / source / "train1.png").crop((0, 0, 256, 256))
        part.save(folder.with_name(target) / "train1.png")


def run(checkout, home, *arguments):
    """Return the wall's and the processor's seconds, and the output; or None if it fails."""
    paths = [*(checkout / part for part in ("engine", "gui", "resources")), ROOT]
    variables = {
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "LOOKALIKE_HOME": str(home),
        "NUMBA_CACHE_DIR": str(home.with_name("kernels")),
    }
    wall, processor = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, *map(str, arguments)]
    ended = subprocess.run(command, env=os.environ | variables, capture_output=True)
    seconds = time.perf_counter() - wall, sum(os.times()[2:4]) - processor
    return None if ended.returncode else (seconds, ended.stdout)


def extra_waits(checkout, places, names, is_alone):
    """By step: the first time less the second, on the wall and on the processor."""
    for part in ("engine", "gui"):
        compileall.compile_dir(checkout / part, quiet=1)  # as pip does
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        found, homes = {}, [Path(scratch, "first"), Path(scratch, "second")]
        for name in names:
            if is_alone or name in WINDOWS:
                for used in Path(scratch).iterdir():
                    shutil.rmtree(used)
            if name in WINDOWS:
                pair = [run(checkout, one, "-c", CLICKS, places["folder"], name) for one in homes]
                first, second = (json.loads(one[1]) if all(pair) else {} for one in pair)
                found |= {step: (first[step], second[step]) for step in first}
                continue
            arguments = [word.format(**places) for word in COMMANDS[name].split()]
            pair = [run(checkout, home, "-m", "lookalike.cli", *arguments) for home in homes]
            found |= {name: [seconds for seconds, _ in pair]} if all(pair) else {}
    return {name: [a - b for a, b in zip(*pair, strict=True)] for name, pair in found.items()}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--revision", default="1ba4a06", help='the release, or "" for none')
    arguments.add_argument("--only", action="append", choices=[*COMMANDS, *WINDOWS])
    arguments.add_argument("--alone", action="store_true", help="start each command from nothing")
    options = arguments.parse_args()
    names = options.only or [*COMMANDS, *WINDOWS]
    with (
        tempfile.TemporaryDirectory() as scratch,
        checked_out(options.revision) if options.revision else nullcontext() as release,
    ):
        write_pictures(options.data, folder := Path(scratch, "photographs"))
        query = sorted((options.data / "corel-1k" / "beach").iterdir())[-1]
        places = {"folder": folder, "query": query, "out": Path(scratch, "sample")}
        now = extra_waits(ROOT, places, names, options.alone)
        then = extra_waits(release, places, names, options.alone) if release else {}
    print("The first time less the second, in seconds (and the processor's): now; the release")
    for name in dict.fromkeys([*(name for name in names if name not in WINDOWS), *now]):
        cells = (
            "{:5.1f} ({:4.1f})".format(*one[name]) if name in one else "-" for one in (now, then)
        )
        print(f"{name:24}", *(f"{cell:>14}" for cell in cells))


if __name__ == "__main__":
    main()
