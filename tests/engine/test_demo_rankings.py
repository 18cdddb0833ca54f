"""Every method's rankings of the demo are pinned, so that a change to them is a decision.

`python -m tests.engine.test_demo_rankings` records them again.
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest

import lookalike
from lookalike.collection.demo import make_demo

PINNED = Path(__file__).with_name("demo_rankings.json")
# Mean average precision, and the share of right first hits: half a point under those measured.
FLOORS = {
    "best": (0.898, 0.975),
    "mpe": (0.818, 0.975),
    "spectral": (0.823, 0.971),
    "histogram": (0.697, 0.951),
    "correlogram": (0.755, 0.951),
    "mrsar": (0.708, 0.849),
}
SWITCHES = [
    {"aspect": "texture"},
    {"aspect": "colour"},
    {"ignore_lighting": True},
    {"turns": True},
    {"scales": True},
]


def searches(demo):
    """By name: a query, and its options."""
    items = demo.items
    for method in FLOORS:
        for item in items[3::40]:
            yield f"{method}: {item.id}", item, {"method": method}
        item = items[100]
        yield f"{method}: a file", item.path, {"method": method}
        yield f"{method}: a box", item, {"method": method, "region": (8, 8, 48, 40)}
        yield f"{method}: marks", item, {"method": method, "more": items[:2], "less": items[101]}
    for options in SWITCHES:
        yield f"best: {options}", items[60], options
    yield "best: a mask", items[60], {"region": np.tri(64, dtype=bool)}


def rankings(demo):
    return {
        name: {hit.item.id: round(hit.score, 4) for hit in demo.search(query, top=8, **options)}
        for name, query, options in searches(demo)
    }


def open_demo():
    """Only the labelled tiles, since a right hit that has no label would count as wrong."""
    for path in (folder := make_demo(lookalike.Progress())).glob("*.png"):
        path.unlink()
    demo = lookalike.Collection.open(folder)
    demo.update()
    return demo


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("LOOKALIKE_HOME", str(tmp_path_factory.mktemp("home")))
        patched.delenv("LOOKALIKE_MODELS", raising=False)
        with open_demo() as opened:
            yield opened


@pytest.mark.slow
def test_every_method_ranks_the_demo_as_it_did(demo):
    pinned, found = json.loads(PINNED.read_text("utf-8")), rankings(demo)
    assert found.keys() == pinned.keys()
    for name, hits in pinned.items():
        # Another processor's last bits may swap two hits whose scores all but tie.
        assert list(found[name].values()) == pytest.approx(list(hits.values()), 0.02, 0.02), name
        assert len(found[name].keys() & hits.keys()) >= len(hits) - 1, name


@pytest.mark.slow
def test_every_method_keeps_its_quality_on_the_demo(demo):
    for method, result in lookalike.evaluate(demo, methods=list(FLOORS)).items():
        assert result.map >= FLOORS[method][0], method
        assert result.top1 >= FLOORS[method][1], method


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["LOOKALIKE_HOME"], open_demo() as opened:
        lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in rankings(opened).items())
        PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
