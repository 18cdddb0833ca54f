import os
from pathlib import Path

import pytest
from hypothesis import settings

import lookalike
from lookalike.networks.installed import models_folder
from tests.models import require
from tests.pictures import write_textures

INSTALLED_MODELS = models_folder()
os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("LOOKALIKE_MODELS", raising=False)
    return tmp_path / "home"


@pytest.fixture
def installed_models(home, monkeypatch):
    """This machine's real models, which a test must only read. Other tests have none."""
    monkeypatch.setenv("LOOKALIKE_MODELS", str(INSTALLED_MODELS))


@pytest.fixture
def vision(installed_models):
    """List it before `collection` or `window`, so that they are indexed with the network."""
    require("vision")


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
