"""The networks of Yang, Gao, Qian and Liao (arXiv 1909.13273): their inputs, outputs and files.

They take unscaled inputs, as published, so they serve only to reproduce the paper. Nothing here
needs PyTorch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from srcnum_hw.counting.smoothing import smooth
from srcnum_hw.estimators.network import Network, load_network
from srcnum_hw.files import SHIPPED
from srcnum_hw.simulation.snapshots import Snapshots
from srcnum_hw.types import Complex, Integers, Real

SHIPPED_FOLDER = SHIPPED / "models" / "paper"
N_SENSORS, SUBARRAY_SIZE = 10, 5
# The numbers of snapshots that have networks of their own, for independent and coherent sources.
SNAPSHOT_COUNTS = {False: (5, 10, 20, 50, 100, 200), True: (20, 100)}


def covariances_of(scenes: Snapshots, coherent: bool) -> Complex:
    """What every estimator starts from: equation (2), smoothed by (10) for coherent sources."""
    return smooth(scenes.covariances(), SUBARRAY_SIZE) if coherent else scenes.covariances()


def eigenvalues_of(covariances: Complex) -> Real:
    """The descending eigenvalues (scenes, M) of covariances (scenes, M, M)."""
    return np.linalg.eigvalsh(covariances)[:, ::-1]


def entries_of(covariances: Complex) -> Real:
    """The real and imaginary parts (scenes, 2 M M) of covariances (scenes, M, M)."""
    return np.hstack([covariances.real, covariances.imag]).reshape(len(covariances), -1)


@dataclass(frozen=True)
class Design:
    """One of the paper's three networks.

    Attributes:
        features: Its input, from covariances.
        regression: Its one output is the count. Otherwise there is an output for each count.
        n_starts: So small a network often settles badly. This many are trained from different
            initial weights, and the one with the lowest training loss is kept.
    """

    name: str
    features: Callable[[Complex], Real]
    regression: bool
    n_starts: int

    @property
    def n_outputs(self) -> int:
        return 1 if self.regression else N_SENSORS

    def path(self, folder: Path, coherent: bool, n_snapshots: int) -> Path:
        """The file of the network that was trained on such scenes."""
        return folder / f"{self.name}{'-fbss' if coherent else ''}-n{n_snapshots}.safetensors"

    def load(self, folder: Path, coherent: bool, n_snapshots: int) -> Network:
        """Read the network that was trained on such scenes."""
        blank = np.zeros((1, *[SUBARRAY_SIZE if coherent else N_SENSORS] * 2), complex)
        n_inputs = self.features(blank).size
        return load_network(self.path(folder, coherent, n_snapshots), n_inputs, self.n_outputs)

    def counts(self, outputs: Real) -> Integers:
        """The counts (scenes,) that a network's outputs (scenes, n_outputs) stand for."""
        if self.regression:
            return np.rint(outputs[:, 0].clip(0, N_SENSORS - 1)).astype(int)
        return outputs.argmax(axis=1)


DESIGNS = (
    Design("ernet", eigenvalues_of, regression=True, n_starts=5),
    Design("ecnet", eigenvalues_of, regression=False, n_starts=5),
    # This one can learn its training scenes by heart, so a lower loss would not mark a better one.
    Design("covnet", entries_of, regression=False, n_starts=1),
)
