import os
import subprocess
import sys

import pytest

from lookalike import Progress
from lookalike.collection.indexing.scan import scan
from lookalike.writing import writing
from tests.pictures import save, texture

FULL_DISK = """
import resource, sys
import numpy as np
from pathlib import Path
from lookalike import LookalikeError
from lookalike.io.encode import write_animation, write_png
from lookalike.tables.spreadsheets import write_csv
noise = np.random.default_rng(0).integers(0, 256, (99, 99), np.uint8)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
for write in (
    lambda path: write_csv(path, noise.tolist()),
    lambda path: write_png(noise, path),
    lambda path: write_animation(noise, [noise], path),
):
    try:
        write(Path(sys.argv[1]))
    except LookalikeError as error:
        print(error)
"""
PILLOW = """
import sys, warnings
from PIL import Image
Image.MAX_IMAGE_PIXELS = 1000
import lookalike
assert lookalike.read_image(sys.argv[1]).shape == (64, 64)
assert Image.MAX_IMAGE_PIXELS == 1000
assert not any(entry[2] is Image.DecompressionBombWarning for entry in warnings.filters)
"""


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", *arguments]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on file sizes to stand in")
def test_an_export_on_a_full_disk_leaves_the_old_file(tmp_path):
    (path := tmp_path / "export").write_text("weeks of work")
    assert python(FULL_DISK, path).stdout.count("Cannot write") == 3
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "weeks of work")


def test_a_file_being_written_is_passed_by_though_its_name_is_not_hidden(tmp_path):
    def scanned():
        return [stamp.path for stamp in scan(tmp_path, Progress()).files]

    with writing(tmp_path / "mask.png") as scratch:
        save(texture("across", 0), scratch)
        assert (scanned(), scratch.name.startswith(".")) == ([], False)
    assert scanned() == ["mask.png"]


def test_pillows_pixel_limit_is_neither_changed_nor_in_the_way(folder):
    assert not python(PILLOW, folder / "down/down0.png").returncode
