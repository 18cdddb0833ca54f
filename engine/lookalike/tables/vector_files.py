"""Files of vectors with their images' names: a CSV file, or an .npz with `ids` and `vectors`."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lookalike.errors import LookalikeError
from lookalike.images.pixels import Array
from lookalike.tables.sheets import TableFile
from lookalike.tables.spreadsheets import write_csv
from lookalike.writing import note_export, writing

_MAX_NPZ_BYTES, _MAX_CSV_BYTES = 2**31, 2**28


def read_vectors(path: Path) -> tuple[list[str], Array]:
    """Return the names, and the (n_names, n_values) vectors."""
    try:
        return _from_npz(path) if zipfile.is_zipfile(path) else _from_csv(path)
    except (LookalikeError, OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise LookalikeError(f"Cannot use the vectors in {path}: {cause}.") from error


def _from_npz(path: Path) -> tuple[list[str], Array]:
    with np.load(path) as archive:
        if sum(part.file_size for part in archive.zip.infolist()) > _MAX_NPZ_BYTES:
            raise LookalikeError(f"it unpacks to more than the limit of {_MAX_NPZ_BYTES >> 30} GB")
        try:
            arrays = {name: np.asarray(array) for name, array in archive.items()}
        except (ValueError, MemoryError) as error:
            raise LookalikeError(
                "it is damaged, or holds Python objects. Save the ids as an array of strings"
            ) from error
    texts = [array for array in arrays.values() if array.ndim == 1 and array.dtype.kind in "SU"]
    tables = [array for array in arrays.values() if array.ndim == 2 and array.dtype.kind in "biuf"]
    ids = arrays.get("ids", texts[0] if len(texts) == 1 else None)
    vectors = arrays.get("vectors", tables[0] if len(tables) == 1 else None)
    if ids is None or vectors is None or vectors.ndim != 2 or ids.shape != vectors.shape[:1]:
        raise LookalikeError("it needs an array `ids` of names, and `vectors` with a row for each")
    return [n.decode() if isinstance(n, bytes) else str(n) for n in ids.tolist()], vectors


def _from_csv(path: Path) -> tuple[list[str], Array]:
    if path.stat().st_size > _MAX_CSV_BYTES:
        raise LookalikeError(f"it is past the limit of {_MAX_CSV_BYTES >> 20} MB. Save it as .npz")
    sheets = TableFile(path.read_bytes(), None).sheets(None)
    # A comma goes last, since it may be the decimal sign.
    usable = (one for one in reversed(sheets) if any(row.cells[1:] for row in one.rows(1)))
    if (sheet := next(usable, None)) is None:
        raise LookalikeError("it needs a name and then the numbers on each line")
    names, vectors, rows = list[str](), list[Array](), sheet.rows()
    for row in rows:
        try:
            vectors.append(np.array([cell.replace(",", ".") for cell in row.cells[1:]], float))
        except ValueError as error:
            if row is rows[0]:  # a header
                continue
            raise LookalikeError(f"line {row.line} has a cell that is not a number") from error
        if len(vectors[-1]) != len(vectors[0]):
            raise LookalikeError(f"line {row.line} is not as long as the lines before it")
        names.append(row.name(0))
    is_numbered = bool(vectors) and np.array_equal(
        np.diff(vectors[0]), np.ones(len(vectors[0]) - 1)
    )
    if is_numbered and names[0].casefold() in ("", "id", "file", "name"):  # as pandas heads them
        del names[0], vectors[0]
    return names, np.array(vectors)


def write_vectors(path: Path, ids: Sequence[str], vectors: Array) -> None:
    """Write a CSV file or else an .npz, as its extension says."""
    if path.suffix.lower() == ".csv":
        header = ["File", *(f"x{n}" for n in range(1, vectors.shape[1] + 1))]
        write_csv(path, [header, *([name, *row] for name, row in zip(ids, vectors, strict=True))])
        return
    with writing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, ids=np.array(ids), vectors=vectors)
    note_export(path)
