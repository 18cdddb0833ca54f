"""Downloading a user's model, from a stand-in for Hugging Face that never opens a socket."""

import pytest
from huggingface_hub.utils import httpx

import lookalike
from lookalike import Cancelled, LookalikeError, Progress
from lookalike.networks.added import fetch, records
from lookalike.networks.installed import models_folder

FILES = {"config.json": b"{}", "model.safetensors": bytes(range(256)) * 4096}


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    def answer(request):
        assert "authorization" not in request.headers
        owner, *_, name = request.url.path.split("/")[1:]
        if owner == "offline":
            raise httpx.ConnectError("no route")
        if owner == "private" or name not in FILES or (owner, name) == ("pickled", fetch._WEIGHTS):
            return httpx.Response(401 if owner == "private" else 404)
        return httpx.Response(200, content=FILES[name])

    client = httpx.Client(transport=httpx.MockTransport(answer))
    monkeypatch.setattr(fetch, "get_session", lambda: client)
    monkeypatch.setattr(
        fetch, "hf_hub_url", lambda owner, name: f"http://hub.invalid/{owner}/{name}"
    )
    monkeypatch.setattr(records, "torch_problem", lambda: None)


def test_the_files_arrive_whole_with_their_progress(tmp_path):
    reports = []
    fetch.fetch_pretrained("makers/model", tmp_path, Progress(reports.append))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == FILES
    assert [one.done for one in reports if one.total == 2**20] == [n * 2**18 for n in (1, 2, 3, 4)]


def test_stop_ends_a_download_at_its_next_chunk_and_keeps_nothing():
    progress = Progress(lambda one: one.done == 2**18 and progress.cancel())
    with pytest.raises(Cancelled):
        lookalike.add_model("mine", "makers/model", progress=progress)
    assert not list(models_folder().glob("*/*"))


@pytest.mark.parametrize(
    ("owner", "cause"),
    [("offline", "cannot be reached"), ("private", "no public model"), ("pickled", "has no model")],
)
def test_a_failure_names_its_cause(owner, cause):
    with pytest.raises(LookalikeError, match=f"^Cannot use the model mine: .*{cause}"):
        lookalike.add_model("mine", f"{owner}/model")
