import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder of other people's recordings, which is not part of the repository."""
    if not os.environ.get("SRCNUM_TEST_DATA"):
        pytest.skip("SRCNUM_TEST_DATA does not name the folder of reference recordings")
    return Path(os.environ["SRCNUM_TEST_DATA"]).resolve()


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    """Keep stored calibrations away from the developer's own."""
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(home))


@pytest.fixture
def run():
    """Run `srcnum-hw ARGS...` as a whole process."""

    def run(*args, **options):
        command = [sys.executable, "-m", "srcnum_hw", *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)

    return run
