import pytest


@pytest.fixture(autouse=True)
def own_size(request, monkeypatch):
    """Small pictures are enlarged to sixteen times their area, which only the slow tests afford."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr("lookalike.segmentation.training.scales_for", lambda side: [1])
