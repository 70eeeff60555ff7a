"""The result of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """What a check saw.

    Attributes:
        verdict: A "note" matters only to someone who wants that radio or route.
        commands: Shell commands that mend it.
    """

    verdict: Literal["ok", "note", "problem"]
    text: str
    commands: tuple[str, ...] = ()
