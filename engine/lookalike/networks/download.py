"""Fetching a makers' file. This is the only part of the networks that goes online."""

from http import HTTPStatus
from pathlib import Path

from huggingface_hub import constants, get_session, hf_hub_url
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from lookalike.jobs import Progress
from lookalike.networks.catalogue import MakersFile, Model
from lookalike.networks.installed import ModelError, checksum

_CHUNK = 2**18


def download(model: Model, folder: Path, progress: Progress) -> None:
    """Bring the model's files into `folder`, going on from whatever is there, and check them."""
    folder.mkdir(exist_ok=True)
    for file in model.files:
        (path := folder / file.name).touch()
        while (had := path.stat().st_size) < file.size:
            try:
                _append(model, file, path, progress)
            except httpx.HTTPStatusError as error:
                code = error.response.status_code
                raise _failure(model, f"the server answered with error {code}") from error
            except (httpx.HTTPError, OfflineModeIsEnabled) as error:
                # A connection that drops is worth another try for as long as each brings more.
                if path.stat().st_size <= had:
                    raise _failure(model, f"{constants.ENDPOINT} cannot be reached") from error
            if path.stat().st_size <= had:
                raise _failure(model, "the server sent too little")
        if checksum(path) != file.sha256:
            path.unlink()
            raise _failure(model, f"{file.name} arrived damaged")


def _append(model: Model, file: MakersFile, path: Path, progress: Progress) -> None:
    # hf_hub_download starts afresh after an interruption. The bare session also sends neither
    # the user's token nor a description of their machine.
    url = hf_hub_url(model.repository, file.name, revision=model.revision)
    before = sum(other.size for other in model.files[: model.files.index(file)])
    stage, had = f"Downloading the {model.name} model", path.stat().st_size
    progress.report(stage, before + had, model.download_size)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={had}-"} if had else {})
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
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


def _failure(model: Model, reason: str) -> ModelError:
    return ModelError(
        f"Cannot download the {model.name} model: {reason}. Try again, or fetch "
        f"{' and '.join(file.name for file in model.files)} from {model.page} and use --from."
    )
