"""A call of the library as a value, and as a script that repeats it."""

import base64
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

import lookalike
from lookalike.images.pixels import Array
from lookalike.items.item import Item
from lookalike.search.query import Query

_LINE_LENGTH = 100
_UNPACK = """
def unpack(data, dtype, shape):
    return np.frombuffer(zlib.decompress(base64.b64decode(data)), dtype).reshape(shape).copy()

"""


class Expression:
    """Our own Python, with a {} for each value. Users' text may only be among the values."""

    def __init__(self, template: str, *values: object) -> None:
        self.template, self.values = template, values


class Call:
    """A function, by its dotted name, with its arguments. These may be calls in turn."""

    def __init__(self, function: str, /, *arguments: object, **options: object) -> None:
        self.function, self.arguments, self.options = function, arguments, options


COLLECTION = Expression("collection")


def options_of(options: Any) -> dict[str, Any]:
    """List a dataclass's fields that differ from their defaults, and any seed."""
    values = {one: getattr(options, one.name) for one in fields(options)}
    return {
        one.name: value
        for one, value in values.items()
        if one.name == "seed" or isinstance(value, np.ndarray) or value != one.default
    }


def search_call(query: Query, top: int | None) -> Call:
    options = options_of(query)
    options.pop("name", None)
    if isinstance(query.image, np.ndarray) and (size := getattr(query.image, "pixel_size", None)):
        options.setdefault("pixel_size", size)
    image = [options.pop("image")] if "image" in options else []
    return Call("collection.search", *image, top=top, **options)


def parts(value: object) -> Iterator[object]:
    """Yield a value, and all that it is made of."""
    yield value
    if isinstance(value, Call):
        value = (*value.arguments, value.options)
    elif isinstance(value, Expression | Mapping):
        value = value.values if isinstance(value, Expression) else tuple(value.values())
    for part in value if isinstance(value, list | tuple) else ():
        yield from parts(part)


class PythonWriter:
    """Writes values as Python, and notes what that needs.

    An `abridged` text is for others to read: it has no folder's name, and no picture's pixels.
    """

    def __init__(self, *, abridged: bool = False) -> None:
        self._abridged = abridged
        self.modules = {"lookalike"}
        self.uses_items = self.uses_arrays = False

    def write(self, value: object) -> str:
        match value:
            case Expression():
                return self._ours(value.template).format(*map(self.write, value.values))
            case Call():
                return f"{self._ours(value.function)}({', '.join(self.arguments(value))})"
            case Item():
                self.uses_items = True
                return f"items[{value.id!r}]"
            case os.PathLike():
                return repr(Path(value).name if self._abridged else str(Path(value).absolute()))
            case np.ndarray():
                return self._array(value)
            case Mapping():
                pairs = (f"{self.write(key)}: {self.write(one)}" for key, one in value.items())
                return f"{{{', '.join(pairs)}}}"
            case list() | tuple():
                inner = ", ".join(map(self.write, value))
                is_tuple = isinstance(value, tuple) and len(value) > 1
                return f"({inner})" if is_tuple else f"[{inner}]"
        if is_dataclass(value):
            kind = type(value)
            is_public = kind.__name__ in lookalike.__all__
            home = "lookalike" if is_public else kind.__module__.rpartition(".")[0]
            return self.write(Call(f"{home}.{kind.__name__}", **options_of(value)))
        return repr(value.item() if isinstance(value, np.generic) else value)

    def arguments(self, call: Call) -> list[str]:
        named = (f"{name}={self.write(value)}" for name, value in call.options.items())
        return [*map(self.write, call.arguments), *named]

    def _ours(self, code: str) -> str:
        self.modules.update(re.findall(r"\b(lookalike\.[a-z_]+|dataclasses)\.", code))
        return code

    def _array(self, array: Array) -> str:
        if self._abridged:
            return f"<an array of shape {array.shape}>"
        self.uses_arrays = True
        data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
        return f"unpack({data!r}, {array.dtype.name!r}, {array.shape})"


def script(value: object, folder: Path | None) -> str:
    """Write a program that opens a folder as `collection`, and computes a value as `result`."""
    writer = PythonWriter()
    result = f"result = {writer.write(value)}"
    if len(result) > _LINE_LENGTH and isinstance(value, Call):
        arguments = "".join(f"    {one},\n" for one in writer.arguments(value))
        result = f"result = {value.function}(\n{arguments})"
    elif len(result) > _LINE_LENGTH and isinstance(value, Mapping):
        pairs = "".join(f"    {key!r}: {writer.write(one)},\n" for key, one in value.items())
        result = f"result = {{\n{pairs}}}"
    lines = [f"# Made by Lookalike {lookalike.__version__}"]
    if any("." in module for module in writer.modules):
        lines[0] += ", whose subpackages may differ in other releases"
    if writer.uses_arrays:
        writer.modules |= {"base64", "zlib", "numpy as np"}
    lines += [*(f"import {module}" for module in sorted(writer.modules)), ""]
    if writer.uses_arrays:
        lines.append(_UNPACK)
    if folder is not None:
        lines += [f"collection = lookalike.Collection.open({str(folder)!r})", "collection.update()"]
    if writer.uses_items:
        lines.append("items = {item.id: item for item in collection.items}")
    return "\n".join([*lines, result, "result", ""])
