"""Typed access to JSON that anybody may have written."""

from dataclasses import dataclass
from typing import Any, TypeVar

from srcnum_hw.errors import InputError

T = TypeVar("T")
_KINDS = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
_LARGEST = 2**63


@dataclass(frozen=True)
class Fields:
    """A JSON object from the file `name`. A key that is absent or null gives None."""

    values: dict[str, Any]
    name: str

    def error(self, cause: str) -> InputError:
        return InputError(f"In {self.name}, {cause}. Correct the file or copy it again.")

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self.values.get(key)
        if value is None or isinstance(value, kind):
            return value
        raise self.error(f"{key} must be {_KINDS[kind]}")

    def number(self, key: str, low: float = -1e15, high: float = 1e15) -> float | None:
        value = self.values.get(key)
        if value is None or (type(value) in (int, float) and low <= value <= high):
            return value
        raise self.error(f"{key} must be a number from {low:g} to {high:g}")

    def integer(self, key: str, low: int = 0, high: int = _LARGEST) -> int | None:
        value = self.number(key, low, high)
        if value is not None and value % 1:
            raise self.error(f"{key} must be a whole number")
        return None if value is None else int(value)

    def child(self, key: str) -> "Fields":
        return Fields(self.get(key, dict) or {}, self.name)

    def children(self, key: str) -> list["Fields"]:
        return [Fields(item, self.name) for item in self.items(key, dict)]

    def items(self, key: str, kind: type[T]) -> list[T]:
        items = self.get(key, list) or []
        if not all(isinstance(item, kind) for item in items):
            raise self.error(f"each item of {key} must be {_KINDS[kind]}")
        return items
