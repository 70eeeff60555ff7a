"""Everything that the wizard says and asks. With --yes, each question takes its default."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from srcnum_hw.errors import InputError, SrcnumError
from srcnum_hw.text import printable

T = TypeVar("T")

_ATTEMPTS = 5
_WIDEST = 100


class Dialogue:
    """Talks on stderr, which leaves stdout to the results."""

    def __init__(self, interactive: bool) -> None:
        self.interactive = interactive
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._console.width = min(self._console.width, _WIDEST)
        self._step = 0

    def step(self, title: str) -> None:
        self._step += 1
        self.say(f"\nStep {self._step}: {title}", "bold cyan")

    def say(self, text: str, style: str | None = None) -> None:
        self._console.print(printable(text), style=style, soft_wrap=not self._console.is_terminal)

    def warn(self, text: str) -> None:
        self.say(f"Warning: {text}", "yellow")

    def instruct(self, text: str) -> None:
        """Say what to do by hand, unless nobody is there to do it."""
        if self.interactive:
            self.say(text)

    def wait(self, text: str = "Press Enter when that is done") -> None:
        self.ask(text, str)

    def confirm(self, question: str, default: bool) -> bool:
        if not self.interactive:
            return default
        with _needing_input():
            return click.confirm(question, default, err=True)

    def ask(self, question: str, parse: Callable[[str], T], required: bool = False) -> T | None:
        """Ask until `parse` accepts the answer. An empty one gives None, unless `required`."""
        while self.interactive:
            with _needing_input():
                text = click.prompt(
                    question, None if required else "", show_default=False, err=True
                )
            try:
                return parse(text.strip()) if text.strip() else None
            except InputError as error:
                self.say(str(error), "yellow")
        return None

    def choose(self, question: str, choices: Sequence[tuple[T, str]]) -> T:
        """One of (value, description). The first is the default."""
        if not self.interactive:
            return choices[0][0]
        for number, (_, description) in enumerate(choices, 1):
            self.say(f"  {number}. {description}")
        with _needing_input():
            number = click.prompt(question, 1, type=click.IntRange(1, len(choices)), err=True)
        return choices[number - 1][0]

    def retrying(self, attempt: Callable[[], T]) -> T:
        """Let the user mend what made `attempt` fail, without starting all over."""
        for _ in range(_ATTEMPTS - 1 if self.interactive else 0):
            try:
                return attempt()
            except SrcnumError as error:
                self.say(str(error), "red")
                if not self.confirm("Try again?", default=True):
                    raise SrcnumError("Stopped, and nothing was saved.") from error
        return attempt()

    def track(
        self, label: str, items: Iterable[T], size: Callable[[T], int], total: int
    ) -> list[T]:
        """Collect items, under a progress bar, until their sizes add up to `total`."""
        columns = TextColumn(label), BarColumn(), TaskProgressColumn()
        collected = []
        with Progress(
            *columns, console=self._console, disable=not self._console.is_terminal
        ) as bar:
            task = bar.add_task(label, total=total)
            for item in items:
                collected.append(item)
                bar.advance(task, size(item))
                if bar.finished:
                    break
        return collected


@contextmanager
def _needing_input() -> Iterator[None]:
    try:
        yield
    except click.Abort as abort:
        click.echo(err=True)
        if isinstance(abort.__context__, EOFError):
            raise InputError("There is no answer to read. To run unattended, give --yes.") from None
        raise KeyboardInterrupt from None
