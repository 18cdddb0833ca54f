"""Bringing a timm or transformers model's files from Hugging Face, or from a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path

from huggingface_hub import constants, get_session, hf_hub_url
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from lookalike.errors import LookalikeError
from lookalike.jobs import Progress

_CONFIG, _WEIGHTS, _PROCESSOR = "config.json", "model.safetensors", "preprocessor_config.json"
_CHUNK = 2**18


def fetch_pretrained(source: str, folder: Path, progress: Progress) -> None:
    """Copy a model's settings and weights from a folder, or else download them by its name."""
    is_local = Path(source).is_dir()
    for name in (_CONFIG, _WEIGHTS, _PROCESSOR):
        opened = _from_folder(Path(source, name)) if is_local else _from_hub(source, name)
        stage = f"{'Copying' if is_local else 'Downloading'} {source}"
        try:
            progress.report(stage)
            with opened as (chunks, size), (folder / name).open("wb") as file:
                for chunk in chunks:
                    file.write(chunk)
                    progress.report(stage, file.tell(), size)
        except FileNotFoundError:
            if name != _PROCESSOR:  # which timm's models do without
                raise LookalikeError(
                    f"{source} has no {name}, and no other kind of file is read"
                ) from None


@contextmanager
def _from_folder(path: Path) -> Iterator[tuple[Iterator[bytes], int]]:
    with path.open("rb") as file:
        yield iter(partial(file.read, _CHUNK), b""), path.stat().st_size


@contextmanager
def _from_hub(repository: str, name: str) -> Iterator[tuple[Iterator[bytes], int]]:
    """Stream a file, since the hub's own downloader cannot be stopped. No token is sent."""
    url, timeout = hf_hub_url(repository, name), constants.HF_HUB_DOWNLOAD_TIMEOUT
    headers = {"Accept-Encoding": "identity"}
    try:
        with get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
            if response.status_code == HTTPStatus.NOT_FOUND:
                raise FileNotFoundError(name)
            if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise LookalikeError(f"Hugging Face has no public model called {repository}")
            response.raise_for_status()
            yield response.iter_bytes(_CHUNK), int(response.headers.get("Content-Length", 0))
    except httpx.TransportError as error:
        raise LookalikeError(f"{constants.ENDPOINT} cannot be reached ({error})") from error
