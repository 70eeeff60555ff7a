"""A fully connected ReLU network that runs in NumPy, and its safetensors file.

The file holds float32 tensors `0.weight` (inputs, outputs), `0.bias` (outputs,), `1.weight` and so
on, with text metadata that includes `format_version`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import ArrayLike

from srcnum_hw.errors import InputError
from srcnum_hw.files import write_atomically
from srcnum_hw.types import Real

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 64 * 2**20


@dataclass(frozen=True, eq=False)
class Network:
    """Affine layers with a ReLU between each and the next. The last layer is linear.

    Attributes:
        layers: A float32 weight (inputs, outputs) and bias (outputs,) for each layer.
        metadata: Text that is stored with the weights, such as the recipe.
    """

    layers: tuple[tuple[Real, Real], ...]
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def n_inputs(self) -> int:
        return self.layers[0][0].shape[0]

    @property
    def n_outputs(self) -> int:
        return self.layers[-1][0].shape[1]

    def __call__(self, features: ArrayLike) -> Real:
        """Map features (..., n_inputs) to float32 outputs (..., n_outputs)."""
        values: Real = np.asarray(features, np.float32)
        for index, (weight, bias) in enumerate(self.layers):
            if index:
                np.maximum(values, 0, out=values)
            values = values @ weight
            values += bias
        return values

    def save(self, path: Path, **metadata: str) -> None:
        """Write the network atomically, with its own metadata and any more that is given."""
        tensors = {
            f"{index}.{name}": np.ascontiguousarray(tensor, np.float32)
            for index, layer in enumerate(self.layers)
            for name, tensor in zip(("weight", "bias"), layer, strict=True)
        }
        metadata = {**self.metadata, **metadata, "format_version": str(FORMAT_VERSION)}
        write_atomically(path, safetensors.numpy.save(tensors, metadata))


def load_network(path: Path, n_inputs: int | None = None, n_outputs: int | None = None) -> Network:
    """Read a network, and check that it has the numbers of inputs and outputs that are given."""
    try:
        network = _read(path)
        _check_size("inputs", network.n_inputs, n_inputs)
        _check_size("outputs", network.n_outputs, n_outputs)
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise InputError(
            f"Cannot use the model {path}: {error}. "
            "Check the path, or make the model again with `srcnum-hw train`."
        ) from error
    return network


def _read(path: Path) -> Network:
    if not path.is_file():
        raise ValueError("there is no such file")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise ValueError(f"it is over the limit of {MAX_MODEL_BYTES // 2**20} MiB")
    with safetensors.safe_open(path, framework="numpy") as file:
        metadata, names = file.metadata() or {}, file.keys()
        if (version := metadata.get("format_version", "missing")) != str(FORMAT_VERSION):
            raise ValueError(
                f"its format version is {version:.20}, and this release reads {FORMAT_VERSION}"
            )
        if any(file.get_slice(name).get_dtype() != "F32" for name in names):
            raise ValueError("its tensors are not all float32")
        tensors = {name: file.get_tensor(name) for name in names}
    return Network(_layers(tensors), metadata)


def _layers(tensors: Mapping[str, Real]) -> tuple[tuple[Real, Real], ...]:
    names = [(f"{index}.weight", f"{index}.bias") for index in range(len(tensors) // 2)]
    if not names or set(tensors) != {name for pair in names for name in pair}:
        raise ValueError("it does not hold one weight and one bias for each layer")
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise ValueError("some of its weights are not finite")
    layers = tuple((tensors[weight], tensors[bias]) for weight, bias in names)
    width = layers[0][0].shape[:1]
    for weight, bias in layers:
        if bias.ndim != 1 or weight.shape != (*width, bias.size) or weight.size == 0:
            raise ValueError("the shapes of its layers do not fit together")
        width = bias.shape
    return layers


def _check_size(side: str, size: int, expected: int | None) -> None:
    if expected not in (None, size):
        raise ValueError(f"it has {size} {side} where {expected} are needed")
