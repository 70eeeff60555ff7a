"""The small files that the product reads and writes, and those that ship with it."""

import json
import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from srcnum_hw.errors import InputError

MAX_DOCUMENT_BYTES = 16 * 2**20

_PACKAGE = Path(__file__).parent
# A wheel holds models/, calibration/ and udev/ inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent


def read_json(path: Path, kind: str) -> dict[str, Any]:
    """Read a JSON object. `kind` names the file in messages, e.g. "calibration file"."""
    return _read_document(path, kind, "JSON", json.loads)


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    """Read a TOML document. `kind` names the file in messages, e.g. "scene file"."""
    return _read_document(path, kind, "TOML", lambda raw: tomllib.loads(raw.decode("utf-8-sig")))


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step: after any failure it holds the old content or the new."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with scratch.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _read_document(
    path: Path, kind: str, syntax: str, parse: Callable[[bytes], Any]
) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read the {kind} {path}: {error.strerror}. Check the path."
        ) from error
    if len(raw) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{path} is over {MAX_DOCUMENT_BYTES // 2**20} MiB, the limit for a {kind}. "
            "Check that it is the right file."
        )
    try:
        document = parse(raw)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"The {kind} {path} is not valid {syntax}: {error}. Correct it and save it as UTF-8."
        ) from error
    if not isinstance(document, dict):
        raise InputError(f"The {kind} {path} must hold one {syntax} object. Check the file.")
    return document
