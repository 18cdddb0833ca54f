import os
from pathlib import Path

import pytest
from hypothesis import settings

import lookalike
from tests.pictures import write_textures

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def folder(tmp_path):
    """Four labels of six images each; two labels are grey and two are in colour."""
    return write_textures(tmp_path / "textures")


@pytest.fixture
def collection(folder):
    with lookalike.Collection.open(folder) as opened:
        opened.update()
        yield opened


@pytest.fixture
def shared_data():
    data = Path(__file__).parents[2] / "shared" / "data"
    if not data.is_dir():
        pytest.skip("the public data is not beside the checkout")
    return data
