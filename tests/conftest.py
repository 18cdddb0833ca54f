import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

import lookalike
from lookalike import compiling
from lookalike.networks.installed import models_folder, problem
from lookalike.representations import registry
from lookalike.store.folders import find_store, new_store
from tests.models import require
from tests.pictures import write_textures

INSTALLED_MODELS = models_folder()
compiling.STAND_IN_SECONDS = 0  # the kernels are tested, and then compared with their stand-ins
os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["LOOKALIKE_GPU"] = "never"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("LOOKALIKE_MODELS", raising=False)
    if os.name != "nt":  # the applications menu is under it
        monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    """What a test registers is gone after it."""
    monkeypatch.setattr(registry, "_registered", dict(registry._registered))


@pytest.fixture
def installed_models(home, monkeypatch):
    """This machine's real models, which a test must only read. Other tests have none."""
    monkeypatch.setenv("LOOKALIKE_MODELS", str(INSTALLED_MODELS))


@pytest.fixture
def vision(installed_models):
    """List it before `collection` or `window`, so that they are indexed with the network."""
    require("vision")


@pytest.fixture(scope="session")
def textures(tmp_path_factory):
    return write_textures(tmp_path_factory.mktemp("shared") / "textures")


@pytest.fixture(scope="session")
def shared_store(textures, tmp_path_factory):
    """Call it for a store of the textures. They are indexed once with the network, once without."""

    @cache
    def indexed(has_network):
        with pytest.MonkeyPatch.context() as patched:
            patched.setenv("LOOKALIKE_HOME", str(tmp_path_factory.mktemp("home")))
            with lookalike.Collection.open(textures) as collection:
                collection.update()
            return find_store(textures.resolve())

    return lambda: indexed(problem("vision") is None)


@pytest.fixture
def folder(textures, tmp_path):
    """Four labels of six images each; two labels are grey and two are in colour."""
    return shutil.copytree(textures, tmp_path / "textures", copy_function=shutil.copy)


@pytest.fixture
def indexed_folder(folder, shared_store):
    """The same, with its features and its graph stored, so that an update only has to find them."""
    shared, own = shared_store(), new_store(folder.resolve())
    shutil.copy(shared / "index.sqlite", own)
    shutil.copytree(shared / "cache", own / "cache", ignore=shutil.ignore_patterns("inventory*"))
    return folder


@pytest.fixture
def collection(indexed_folder):
    with lookalike.Collection.open(indexed_folder) as opened:
        opened.update()
        yield opened


@pytest.fixture
def shared_data():
    if not (data := os.environ.get("LOOKALIKE_DATA")):
        pytest.skip("LOOKALIKE_DATA does not name the folder of the public data")
    return Path(data)


@pytest.fixture
def as_if_large(monkeypatch):
    """Makes a small collection take the paths of a large one."""
    monkeypatch.setattr("lookalike.neighbours.gallery.MOST_SCORED", 2)
    monkeypatch.setattr("lookalike.representations.representation.Representation.shortlist", 8)
    monkeypatch.setattr("lookalike.representations.likelihood.OneGaussian.shortlist", 12)
    monkeypatch.setattr("lookalike.store.features.MOST_LOADED_BYTES", 0)
    monkeypatch.setattr("lookalike.store.matrices.PAGE_ROWS", 10)
