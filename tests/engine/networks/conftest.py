import pytest

from tests.models import use_small_models


@pytest.fixture
def makers(tmp_path, monkeypatch):
    return use_small_models(tmp_path / "makers", monkeypatch)
