import errno
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from filelock import FileLock

import lookalike
from lookalike.errors import LookalikeError
from lookalike.jobs import Cancelled, Progress
from lookalike.networks import convert, download, graph, installed
from lookalike.networks.catalogue import MODELS, WEIGHTS
from lookalike.networks.install import install_model, models, remove_model
from lookalike.networks.installed import (
    ModelError,
    is_installed,
    model_folder,
    models_folder,
    problem,
    status,
)
from lookalike.networks.vision import load_vision

PICTURE = np.random.default_rng(0).integers(256, size=(30, 30), dtype=np.uint8)


class Hub(BaseHTTPRequestHandler):
    """Serves the makers' files, with the server's faults."""

    def do_GET(self):
        hub = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        hub.starts.append(start)
        hub.headers.append(self.headers)
        if hub.budget == 0:
            return
        content = hub.change((hub.folder / self.path[1:]).read_bytes())[start * hub.resumes :]
        self.send_response(hub.error or (206 if start and hub.resumes else 200))
        self.send_header("Content-Length", len(content))
        self.end_headers()
        sent = content[: min(hub.budget, hub.at_once)]
        hub.budget -= len(sent)
        self.wfile.write(sent)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(makers, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folder, server.starts, server.headers, server.change = makers, [], [], bytes
    server.budget, server.at_once, server.resumes, server.error = 10**9, 10**9, True, None
    server.handle_error = lambda *_: None  # a client that cancels hangs up
    names = {(model.repository, model.revision): name for name, model in MODELS.items()}

    def url(repository, file, revision):
        return f"http://127.0.0.1:{server.server_port}/{names[repository, revision]}/{file}"

    monkeypatch.setattr(download, "hf_hub_url", url)
    monkeypatch.setattr(download, "_CHUNK", 1000)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def cancelling(when):
    progress = Progress(lambda report: when(report) and progress.cancel())
    return progress


def folders():
    return sorted(path.name for path in models_folder().iterdir() if path.is_dir())


def test_a_missing_model_says_what_it_would_add(home):
    assert [(one.installed, one.disk_use) for one in models()] == [(False, 0)] * 2
    with pytest.raises(ModelError, match=r"not installed.*by subject.*--install vision"):
        load_vision()
    with pytest.raises(LookalikeError, match="Choose from vision, words"):
        install_model("../sound")
    assert not remove_model("vision")
    assert not home.exists()


def test_installing_from_a_folder_and_removing(makers, hub, home):
    before = sorted(makers.rglob("*"))
    found = install_model("vision", str(makers / "vision"))
    assert (found.installed, found.problem) == (True, None)
    assert 0 < found.disk_use < MODELS["vision"].download_size
    assert model_folder("vision").parent == home.resolve() / "models"
    assert load_vision() is load_vision()
    assert not hub.starts
    assert remove_model("vision")
    assert not is_installed("vision")
    assert not folders()
    assert sorted(makers.rglob("*")) == before
    with pytest.raises(ModelError, match="not installed"):
        load_vision()


def test_models_can_live_elsewhere_even_beside_the_makers_files(makers, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_MODELS", str(makers))
    install_model("vision", makers / "vision")
    assert model_folder("vision").parent == makers
    remove_model("vision")
    assert (makers / "vision" / WEIGHTS).exists()


@pytest.mark.parametrize("source", ["nowhere", "words", f"vision/{WEIGHTS}"])
def test_a_wrong_folder_is_refused(makers, source):
    with pytest.raises(ModelError, match=r"Fetch it from https://huggingface\.co/facebook"):
        install_model("vision", makers / source)
    assert not folders()


def test_a_download_reports_its_bytes_and_leaves_only_the_model(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "not-for-sending")
    reports = []
    install_model("words", progress=Progress(reports.append))
    counts = [one.done for one in reports if one.stage.startswith("Downloading")]
    assert counts == sorted(counts)
    assert counts[-1] == MODELS["words"].download_size
    assert folders() == ["lookalike-words"]
    assert not any("Authorization" in headers for headers in hub.headers)
    install_model("words")
    assert len(hub.starts) == 2


@pytest.mark.parametrize("resumes", [True, False])
def test_a_cancelled_download_goes_on_where_it_stopped(hub, resumes):
    hub.resumes = resumes
    with pytest.raises(Cancelled):
        install_model("vision", progress=cancelling(lambda report: report.done >= 50_000))
    assert (is_installed("vision"), status("vision").disk_use) == (False, 50_000)
    assert install_model("vision").problem is None
    assert hub.starts == [0, 50_000]


def test_a_connection_that_keeps_dropping_still_finishes(hub):
    hub.at_once = 100_000
    assert install_model("vision").problem is None
    assert hub.starts == list(range(0, MODELS["vision"].download_size, 100_000))


def test_losing_the_network_loses_nothing(hub):
    hub.budget = 70_000
    with pytest.raises(ModelError, match=r"cannot be reached.*--from") as raised:
        install_model("vision")
    assert "\n" not in str(raised.value)
    hub.budget = 10**9
    assert install_model("vision").problem is None
    assert hub.starts[-1] == 70_000


@pytest.mark.parametrize(
    ("fault", "value", "words"),
    [
        ("error", 503, "error 503"),
        ("change", lambda content: content[::-1], "arrived damaged"),
        ("change", lambda content: content * 2, "something other"),
        ("change", lambda content: b"<html>Sign in</html>", "something other"),
    ],
)
def test_a_bad_answer_is_not_kept(hub, fault, value, words):
    usual = getattr(hub, fault)
    setattr(hub, fault, value)
    with pytest.raises(ModelError, match=words):
        install_model("vision")
    assert not is_installed("vision")
    setattr(hub, fault, usual)
    assert install_model("vision").problem is None


@pytest.mark.parametrize(
    ("scheme", "remedy"), [("socks5", "pip install socksio"), ("socks", "http://HOST:PORT")]
)
def test_a_proxy_that_cannot_be_used_is_one_line_with_its_remedy(hub, monkeypatch, scheme, remedy):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{hub.server_port}")
    huggingface_hub.close_session()
    with pytest.raises(ModelError, match=rf"^.*{remedy}.*--from\.$"):
        install_model("vision")


def test_a_certificate_that_is_not_trusted_is_one_line_with_its_remedy(monkeypatch):
    def refuse(request):
        raise download.httpx.ConnectError("") from ssl.SSLCertVerificationError()

    client = download.httpx.Client(transport=download.httpx.MockTransport(refuse))
    monkeypatch.setattr(download, "get_session", lambda: client)
    with pytest.raises(ModelError, match=r"^.*not trusted.*Set SSL_CERT_FILE.*$"):
        install_model("vision")


def test_a_cancelled_conversion_keeps_the_download(hub):
    with pytest.raises(Cancelled):
        install_model(
            "vision", progress=cancelling(lambda r: "Converting" in r.stage and r.done == 3)
        )
    assert folders() == ["lookalike-vision.download"]
    assert install_model("vision").problem is None
    assert hub.starts == [0]


def test_what_a_crash_left_is_cleared(makers):
    model_folder("vision", ".new").mkdir(parents=True)
    (model_folder("vision", ".new") / "stray").touch()
    install_model("vision", makers / "vision")
    assert not list(models_folder().rglob("stray"))


def test_a_full_disk_is_named(makers, monkeypatch):
    def write(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write)
    with pytest.raises(ModelError, match="the disk is full"):
        install_model("vision", makers / "vision")
    assert not folders()


@pytest.mark.parametrize("pattern", ["*.onnx", "*.safetensors", "*.json"])
@pytest.mark.parametrize("harm", ["flipped", "emptied", "deleted"])
def test_damage_is_noticed_and_mended(makers, pattern, harm):
    install_model("vision", makers / "vision")
    before = load_vision().summarise(PICTURE).class_token
    (path,) = model_folder("vision").glob(pattern)
    content = bytearray(path.read_bytes())
    content[-9] ^= 1
    path.unlink()
    if harm != "deleted":
        path.write_bytes(content if harm == "flipped" else b"")
    assert "--install vision` to replace it" in problem("vision")
    with pytest.raises(ModelError, match="to replace it"):
        load_vision()
    assert install_model("vision", makers / "vision").problem is None
    assert np.array_equal(load_vision().summarise(PICTURE).class_token, before)


def test_a_model_from_another_version_is_replaced(makers, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(installed, "FORMAT", 0)
        install_model("vision", makers / "vision")
    assert not is_installed("vision")
    with pytest.raises(ModelError, match="another version"):
        load_vision()
    assert install_model("vision", makers / "vision").problem is None


def test_installing_twice_at_once_downloads_once(hub):
    with ThreadPoolExecutor(3) as pool:
        assert [one.problem for one in pool.map(install_model, ["vision"] * 3)] == [None] * 3
    assert hub.starts == [0]


def test_the_wait_for_another_program_can_be_cancelled():
    models_folder().mkdir(parents=True)
    with FileLock(model_folder("vision", ".lock")), pytest.raises(Cancelled):
        install_model("vision", progress=cancelling(lambda report: "Waiting" in report.stage))


def test_faulty_integer_products_give_way_to_floats(makers, monkeypatch):
    sound = install_model("vision", makers / "vision").disk_use
    expected = load_vision().summarise(PICTURE).class_token
    remove_model("vision")
    quantise = graph.quantise
    monkeypatch.setattr(graph, "quantise", lambda w: (quantise(w)[0].clip(0), quantise(w)[1]))
    assert install_model("vision", makers / "vision").disk_use > 1.5 * sound
    found = load_vision().summarise(PICTURE).class_token
    assert np.corrcoef(found, expected)[0, 1] > convert.LEAST_COSINE


def test_the_heavy_libraries_load_only_when_needed():
    program = """
import sys
sys.path.insert(0, sys.argv[1])
from lookalike.networks import gradient, install, installed, vision, words
install.models()
assert not {"onnx", "onnxruntime", "huggingface_hub", "tokenizers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, Path(lookalike.__file__).parents[1]], check=True)
