"""Fetching a makers' file. This is the only part of the networks that goes online."""

import ssl
from http import HTTPStatus
from pathlib import Path

from huggingface_hub import constants, get_session, hf_hub_url
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from lookalike.jobs import Progress
from lookalike.networks.catalogue import MakersFile, Model
from lookalike.networks.installed import ModelError, checksum

_CHUNK = 2**18
_SOCKS = "your proxy uses SOCKS", "Run `pip install socksio` in Lookalike's environment"
_BAD_PROXY = (
    "your proxy's address cannot be used",
    "Give HTTPS_PROXY or ALL_PROXY as http://HOST:PORT",
)
_REFUSING_PROXY = "your proxy refused the connection", "Check HTTPS_PROXY and its password"
_UNTRUSTED = (
    "the server's certificate is not trusted, as happens behind a company's proxy",
    "Set SSL_CERT_FILE to the file of your company's certificates",
)
_NO_CERTIFICATES = "the trusted certificates cannot be read", "Check SSL_CERT_FILE"


def download(model: Model, folder: Path, progress: Progress) -> None:
    """Bring the model's files into `folder`, going on from whatever is there, and check them."""
    session = _session(model)
    folder.mkdir(exist_ok=True)
    for file in model.files:
        (path := folder / file.name).touch()
        while (had := path.stat().st_size) < file.size:
            try:
                _append(session, model, file, path, progress)
            except httpx.HTTPStatusError as error:
                code = error.response.status_code
                raise _failure(model, f"the server answered with error {code}") from error
            except (httpx.HTTPError, OfflineModeIsEnabled) as error:
                # A connection that drops is worth another try for as long as each brings more.
                if path.stat().st_size <= had:
                    raise _unreachable(model, error) from error
            if path.stat().st_size <= had:
                raise _failure(model, "the server sent too little")
        if checksum(path) != file.sha256:
            path.unlink()
            raise _failure(model, f"{file.name} arrived damaged")


def _append(
    session: httpx.Client, model: Model, file: MakersFile, path: Path, progress: Progress
) -> None:
    # hf_hub_download starts afresh after an interruption. The bare session also sends neither
    # the user's token nor a description of their machine.
    url = hf_hub_url(model.repository, file.name, revision=model.revision)
    before = sum(other.size for other in model.files[: model.files.index(file)])
    stage, had = f"Downloading the {model.name} model", path.stat().st_size
    progress.report(stage, before + had, model.download_size)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={had}-"} if had else {})
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with session.stream("GET", url, headers=headers, timeout=timeout) as response:
        response.raise_for_status()
        resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
        # A network's sign-in page must not replace what has arrived so far.
        expected = str(file.size - had * resumed)
        if response.headers.get("Content-Length", expected) != expected:
            raise _failure(model, f"the server sent something other than {file.name}")
        with path.open("ab" if resumed else "wb") as out:
            for chunk in response.iter_bytes(_CHUNK):
                out.write(chunk)
                if out.tell() > file.size:
                    return
                progress.report(stage, before + out.tell(), model.download_size)


def _session(model: Model) -> httpx.Client:
    """Get the client, which takes its proxy and its certificates from the environment."""
    try:
        return get_session()
    except ImportError as error:
        raise _failure(model, *_SOCKS) from error
    except (ValueError, httpx.InvalidURL) as error:
        raise _failure(model, *_BAD_PROXY) from error
    except OSError as error:
        raise _failure(model, *_NO_CERTIFICATES) from error


def _unreachable(model: Model, error: BaseException) -> ModelError:
    if isinstance(error, OfflineModeIsEnabled):
        return _failure(model, "downloads are turned off", "Unset HF_HUB_OFFLINE")
    if isinstance(error, httpx.ProxyError):
        return _failure(model, *_REFUSING_PROXY)
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        return _failure(model, *_UNTRUSTED)
    return _failure(model, f"{constants.ENDPOINT} cannot be reached")


def _failure(model: Model, reason: str, remedy: str = "Try again") -> ModelError:
    return ModelError(
        f"Cannot download the {model.name} model: {reason}. {remedy}, or fetch "
        f"{' and '.join(file.name for file in model.files)} from {model.page} and use --from."
    )
