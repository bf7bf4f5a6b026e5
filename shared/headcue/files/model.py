"""Trained models on disk: plain arrays in an `.npz`, with the name and version of their format."""

import sys
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.files.output import OutputKind, whole_file

MAX_MODEL_BYTES = 200_000_000
_DAMAGE = (
    ValueError,
    EOFError,
    MemoryError,
    RuntimeError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def model_kind(format_name: str) -> OutputKind:
    def recognises(path: Path) -> bool:
        return bool(load_model(path, format_name, sys.maxsize))

    return OutputKind(f"a {format_name} file", recognises)


def save_model(path: Path, format_name: str, version: int, arrays: Mapping[str, Array]) -> None:
    labelled = {"format": np.array(format_name), "version": np.array(version), **arrays}
    with whole_file(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **labelled)


def load_model(
    path: Path, format_name: str, version: int, required: Sequence[str] = ()
) -> dict[str, Array]:
    """Every array of a file in this format, at `version` or an earlier one."""
    remedy = "Train it again, or use the model that headcue ships."
    try:
        with path.open("rb") as file:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_MODEL_BYTES:
                raise UserError(f"{path} unpacks to more than 200 MB. {remedy}")
            file.seek(0)
            arrays = {name: np.asarray(array) for name, array in np.load(file).items()}
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except _DAMAGE:
        raise UserError(f"{path} is damaged, or is not a model file. {remedy}") from None
    found = arrays.get("version", np.array(""))
    if str(arrays.get("format")) != format_name or found.dtype.kind != "i" or found.ndim:
        raise UserError(f"{path} is not a {format_name} file. {remedy}")
    if found > version:
        raise UserError(f"{path} was written by a later headcue. Upgrade headcue to use it.")
    for name in required:
        if name not in arrays:
            raise UserError(f"{path} is damaged: it lacks {name}. {remedy}")
    for name, array in arrays.items():
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise UserError(f"{path} is damaged: {name} is not all numbers. {remedy}")
    return arrays
