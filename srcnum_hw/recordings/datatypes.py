"""SigMF's names for sample types, such as `ci16_le`, which `--format` takes too."""

import re
from typing import Any

import numpy as np

_NAME = re.compile(r"c(f32|f64|[iu](?:8|16|32))(_le|_be)?")


def parse_datatype(name: str) -> np.dtype[Any] | None:
    """The type of I and of Q, or None if `name` is no complex type. Little-endian if unsaid."""
    if not (match := _NAME.fullmatch(name)):
        return None
    order = ">" if match[2] == "_be" else "<"
    return np.dtype(f"{order}{match[1][0]}{int(match[1][1:]) // 8}")


def datatype_name(dtype: np.dtype[Any]) -> str:
    """The inverse of `parse_datatype`."""
    order = {"<": "_le", ">": "_be", "|": ""}[dtype.str[0]]
    return f"c{dtype.kind}{8 * dtype.itemsize}{order}"
