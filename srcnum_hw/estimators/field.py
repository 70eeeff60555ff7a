"""The set of field networks, and how their outputs are read."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from srcnum_hw.errors import InputError
from srcnum_hw.estimators.network import Network, load_network
from srcnum_hw.files import SHIPPED
from srcnum_hw.frame import MAX_CHANNELS
from srcnum_hw.types import Real

# ECNet's classes: from no source to as many as there are channels.
N_CLASSES = MAX_CHANNELS + 1
# The judge's classes.
NEW, COPY, PHANTOM = range(3)
# The classes of the confidence network: the true count less the reported one.
ERRORS = range(-2, 3)

_OUTPUTS = {"ecnet": N_CLASSES, "ernet": 1, "judge": 3, "confidence": len(ERRORS)}


@dataclass(frozen=True, eq=False)
class Models:
    """The networks in one folder. Each is read when it is first needed."""

    folder: Path
    loaded: dict[str, Network] = field(default_factory=dict, repr=False)

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"

    def run(self, name: str, features: Real) -> Real:
        """The outputs of a network such as "bins-ecnet"."""
        if name not in self.loaded:
            self.loaded[name] = load_network(self.path(name), features.shape[-1], n_outputs(name))
        return self.loaded[name](features)

    def classify(self, name: str, features: Real, n_classes: int | None = None) -> Real:
        """The probabilities of a classifier's first `n_classes` classes."""
        logits = self.run(name, features)[..., :n_classes]
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)


def n_outputs(name: str) -> int:
    """The number of outputs of a network such as "bins-ecnet"."""
    return _OUTPUTS[name.rpartition("-")[2]]


def load_models(folder: str | Path | None = None) -> Models:
    """The networks that `srcnum-hw train field` wrote to `folder`, or the shipped ones."""
    if folder is None:
        return _shipped()
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder. Give the --output of `srcnum-hw train field`.")
    return Models(Path(folder))


@cache
def _shipped() -> Models:
    return Models(SHIPPED / "models" / "field")
