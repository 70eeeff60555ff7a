"""Command groups that import a command's module only when it runs."""

from importlib import import_module
from typing import Any

import click


class LazyGroup(click.Group):
    """`summaries` names each command, which is `command` in the module `prefix` + its name."""

    def __init__(self, *args: Any, summaries: dict[str, str], prefix: str = "", **options: Any):
        super().__init__(*args, **options)
        self._summaries, self._prefix = summaries, prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._summaries:
            return None
        return import_module(f"{__package__}.{self._prefix}{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._summaries.items()))
