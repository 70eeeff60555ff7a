import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from srcnum_hw.cli.main import cli


def command_paths(group, path=()):
    yield path
    for name in group.list_commands(None) if isinstance(group, click.Group) else ():
        yield from command_paths(group.get_command(None, name), (*path, name))


@pytest.mark.parametrize("path", list(command_paths(cli)), ids=" ".join)
def test_every_help_has_an_example(path):
    assert (
        f"  {' '.join(['srcnum-hw', *path])}" in CliRunner().invoke(cli, [*path, "--help"]).stdout
    )


def test_no_help_waits_for_numpy():
    program = (
        "import sys; from tests.test_command_line import cli, command_paths;"
        "list(command_paths(cli)); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_a_failure_is_one_message_in_which_a_file_name_stays_text(run):
    result = run("live", "--device", "sim", "--scene", "\x1b[2Jmissing.toml")
    assert (result.returncode, result.stdout) == (1, "")
    assert len(result.stderr.splitlines()) == 1
    assert "\\x1b[2Jmissing.toml" in result.stderr
