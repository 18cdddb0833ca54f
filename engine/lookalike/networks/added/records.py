"""The models that users have added: a copy of each, and a record of how it is run."""

import hashlib
import json
import logging
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.jobs import Progress, run_tasks
from lookalike.networks.added.onnx_model import FILE, OnnxRunner, read_onnx
from lookalike.networks.added.pipeline import ModelPipeline, as_model_error
from lookalike.networks.added.pooling import Pooling
from lookalike.networks.added.preprocessing import DEFAULT_SIDE, Levels, Preprocessing, Size
from lookalike.networks.added.torch_model import ModuleRunner, PretrainedRunner, torch_problem
from lookalike.networks.installed import checksum, models_folder
from lookalike.networks.network import Network
from lookalike.writing import writing

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_ASSUMED = "ImageNet's mean and std are assumed"

Result = TypeVar("Result")


class ModelOptions(NamedTuple):
    """What a user may say of a model. None leaves it to the model."""

    size: Size | None = None
    mean: Levels | None = None
    std: Levels | None = None
    output: str | int | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class AddedModel:
    """A user's model, under the name that they gave it."""

    name: str
    kind: Literal["onnx", "pretrained", "module"]
    source: str
    """The file's, the repository's or the class's name, for the user to know it by."""
    digest: str
    """Of its contents. Its copy lies in a folder of this name."""
    output: str | int | None
    assumes_imagenet: bool
    pipeline: ModelPipeline

    @cached_property
    def network(self) -> Network:
        facts = self.digest, self.output, self.pipeline.preprocessing, self.pipeline.pooling
        return self.pipeline.network(
            f"model/{hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]}"
        )

    @property
    def summary(self) -> str:
        height, width = self.pipeline.preprocessing.shape
        parts = [f"{self.source}, at {width}x{height} pixels", self.pipeline.pooling.summary]
        return ". ".join([*parts, _ASSUMED] if self.assumes_imagenet else parts)

    @property
    def problem(self) -> str | None:
        """Why it cannot be used just now, with the remedy; or None if it can."""
        cause = torch_problem() if self.kind == "pretrained" else None
        if self.kind != "module" and not os.path.isdir(_folder() / self.digest):
            cause = "Lookalike's copy of it has gone. Add it again"
        return cause and f"Cannot use the model {self.name}: {cause}."

    @property
    def disk_use(self) -> int:
        return sum(file.stat().st_size for file in (_folder() / self.digest).glob("*"))


def _folder() -> Path:
    return models_folder() / "lookalike-added"


def _record_path(name: str) -> Path:
    return _folder() / f"{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}.json"


def _runner(kind: str, folder: Path, output: str | int | None) -> OnnxRunner | PretrainedRunner:
    return OnnxRunner(folder) if kind == "onnx" else PretrainedRunner(folder, output)


def _stoppably(step: Callable[[], Result], progress: Progress) -> Result:
    """Take a long step on the pool, so that Stop need not wait for it. It must write nothing."""
    [result] = run_tasks(lambda _: step(), [None], progress)
    progress.check()
    return result


def from_module(name: str, module: object, options: ModelOptions, progress: Progress) -> AddedModel:
    """Try out a `torch.nn.Module`. Nothing is written."""
    with as_model_error(name):
        progress.report(f"Trying the model {name}")
        runner = _stoppably(partial(ModuleRunner, module, options.output), progress)
        digest = _stoppably(runner.digest, progress)
        usual = Preprocessing(shape=(DEFAULT_SIDE, DEFAULT_SIDE), channels=runner.channels)
        preprocessing = usual.overridden(options.size, options.mean, options.std)
    return AddedModel(
        name=name,
        kind="module",
        source=type(module).__name__,
        digest=digest,
        output=options.output,
        assumes_imagenet=options.mean is None or options.std is None,
        pipeline=_stoppably(partial(ModelPipeline.probe, name, runner, preprocessing), progress),
    )


def remember(name: str, source: str, options: ModelOptions, progress: Progress) -> AddedModel:
    """Copy or download a model, try it, and record it. A failure or a stop keeps nothing."""
    path = Path(os.path.expanduser(source))
    kind: Literal["onnx", "pretrained"] = "onnx" if os.path.isfile(path) else "pretrained"
    with as_model_error(name):
        is_named = _HUB_NAME.fullmatch(source) and path.suffix.lower() != ".onnx"
        if not os.path.exists(path) and not is_named:
            raise LookalikeError(f"there is no file {source}")
        if kind == "pretrained" and (problem := torch_problem()):
            raise LookalikeError(problem)
        _folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(
            dir=_folder(), prefix="new-", ignore_cleanup_errors=True
        ) as scratch:
            (new := Path(scratch, "model")).mkdir()
            if kind == "onnx":
                progress.report(f"Copying {path.name}")
                content = _stoppably(partial(read_onnx, path, options.output), progress)
                (new / FILE).write_bytes(content)
            else:
                from lookalike.networks.added.fetch import fetch_pretrained  # slow to import

                fetch_pretrained(str(path) if os.path.isdir(path) else source, new, progress)
            progress.report(f"Trying the model {name}")
            runner = _runner(kind, new, options.output)
            pipeline = _stoppably(partial(_tried, name, runner, options), progress)
            takes_floats = isinstance(runner, OnnxRunner) and runner.input.dtype is not np.uint8
            digest = _stoppably(partial(_digest, new), progress)
            if not os.path.isdir(_folder() / digest):
                new.rename(_folder() / digest)
        record = {
            "name": name,
            "kind": kind,
            "source": path.name if os.path.exists(path) else source,
            "digest": digest,
            "output": options.output if kind == "pretrained" else None,
            "assumes_imagenet": takes_floats and (options.mean is None or options.std is None),
            "preprocessing": asdict(pipeline.preprocessing),
            "pooling": asdict(pipeline.pooling),
            "takes_any_size": pipeline.takes_any_size,
        }
        replaced = remembered().get(name)
        with writing(_record_path(name)) as file:
            file.write_text(json.dumps(record, indent=1), "utf-8")
    _delete_if_unused(replaced)
    return remembered()[name]


def _digest(folder: Path) -> str:
    files = [(file.name, checksum(file)) for file in sorted(folder.iterdir())]
    return hashlib.sha256(ascii(files).encode()).hexdigest()[:32]


def _tried(
    name: str, runner: OnnxRunner | PretrainedRunner, options: ModelOptions
) -> ModelPipeline:
    preprocessing = runner.preprocessing().overridden(options.size, options.mean, options.std)
    if not isinstance(runner, OnnxRunner):
        return ModelPipeline.probe(name, runner, preprocessing)
    _, height, width = runner.input.planes_shape
    if any(
        own not in (None, given)
        for own, given in zip((height, width), preprocessing.shape, strict=True)
    ):
        raise LookalikeError(f"it takes only pictures of {width}x{height} pixels, so give no size")
    return ModelPipeline.probe(
        name, runner, preprocessing, channels_last=runner.input.channels_last
    )


def remembered() -> dict[str, AddedModel]:
    """Return the recorded models by name. It loads none of them, so it is cheap to ask often."""
    found = []
    with suppress(OSError), os.scandir(_folder()) as entries:
        for entry in entries:
            if entry.name.endswith(".json"):
                with suppress(OSError):  # another program has just removed it
                    found.append(_read(Path(entry.path).read_bytes(), _folder()))
    return {one.name: one for one in sorted(filter(None, found), key=lambda one: one.name)}


@lru_cache(maxsize=256)
def _read(content: bytes, folder: Path) -> AddedModel | None:
    try:
        record = json.loads(content)
        pipeline = ModelPipeline(
            record["name"],
            _runner(record["kind"], folder / record["digest"], record["output"]),
            Preprocessing(**record.pop("preprocessing")),
            Pooling(**record.pop("pooling")),
            record.pop("takes_any_size"),
        )
        return AddedModel(**record, pipeline=pipeline)
    except (ValueError, KeyError, TypeError) as error:
        logging.getLogger(__name__).warning("A model's record in %s is damaged: %r", folder, error)
        return None


def forget_model(name: str) -> bool:
    """Delete a model's record and Lookalike's copy of it, and say whether there was one."""
    if (model := remembered().get(name)) is None:
        return False
    with as_model_error(name):
        _record_path(name).unlink(missing_ok=True)
    _delete_if_unused(model)
    return True


def _delete_if_unused(model: AddedModel | None) -> None:
    if model and all(other.digest != model.digest for other in remembered().values()):
        shutil.rmtree(_folder() / model.digest, ignore_errors=True)
