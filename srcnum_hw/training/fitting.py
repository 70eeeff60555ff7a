"""Fits ReLU networks with Adam in PyTorch, and returns them as networks that run in NumPy."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import pairwise

from rich.console import Console
from rich.progress import Progress, TextColumn

from srcnum_hw.errors import SrcnumError, needs_extra
from srcnum_hw.estimators.network import Network
from srcnum_hw.training.recipe import Recipe
from srcnum_hw.types import Integers, Real

with needs_extra("train", "Training"):
    import torch
    from torch import Tensor

# From outputs (rows, n_outputs) and targets (rows, ...) to the mean loss of a row.
Loss = Callable[[Tensor, Tensor], Tensor]

# The standard deviation of a unit normal that is cut off at two standard deviations.
_TRUNCATED_DEVIATION = 0.8796


def squared_error(outputs: Tensor, counts: Tensor) -> Tensor:
    """The loss of a regression network, whose one output is the count."""
    return torch.nn.functional.mse_loss(outputs[:, 0], counts.float())


def near_error(outputs: Tensor, counts: Tensor) -> Tensor:
    """A regression loss that favours an exact count over a safe one between two."""
    return torch.nn.functional.smooth_l1_loss(outputs[:, 0], counts.float(), beta=0.3)


def cross_entropy(outputs: Tensor, counts: Tensor) -> Tensor:
    """The loss of a classification network, whose outputs are the logits of 0, 1, 2... sources."""
    return torch.nn.functional.cross_entropy(outputs, counts.long())


def fit(
    features: Real, targets: Real | Integers, n_outputs: int, loss: Loss, recipe: Recipe, label: str
) -> Network:
    """Fit one network to features (samples, inputs) and targets (samples, ...).

    `label` names the progress bar, which goes to stderr.
    """
    return fit_many(features[None], targets[None], n_outputs, loss, recipe, label)[0]


def fit_many(
    features: Real, targets: Real | Integers, n_outputs: int, loss: Loss, recipe: Recipe, label: str
) -> list[Network]:
    """Fit a network to each of features (networks, samples, inputs) and targets.

    The networks share nothing. A step of a small network costs little but PyTorch's overhead, so
    many of them side by side take hardly longer than one.
    """
    n_networks, n_samples, n_inputs = features.shape
    inputs, wanted = torch.as_tensor(features, dtype=torch.float32), torch.as_tensor(targets)
    generator = torch.Generator().manual_seed(recipe.seed)
    widths = (n_inputs, *recipe.hidden, n_outputs)
    layers = [_new_layer(n_networks, *shape, generator) for shape in pairwise(widths)]
    optimizer = torch.optim.AdamW(
        [tensor for layer in layers for tensor in layer],
        weight_decay=recipe.weight_decay,
        fused=True,
    )
    with _progress_bar() as progress:
        task = progress.add_task(label, total=recipe.epochs, loss=math.nan)
        for learning_rate in _learning_rates(recipe):
            optimizer.param_groups[0]["lr"] = learning_rate
            total = 0.0
            order = torch.randperm(n_samples, generator=generator)
            for batch in torch.split(order, recipe.batch_size):
                outputs = _forward(layers, inputs.index_select(1, batch))
                mean = loss(outputs.flatten(0, 1), wanted.index_select(1, batch).flatten(0, 1))
                optimizer.zero_grad()
                torch.autograd.backward(n_networks * mean)
                optimizer.step()
                total += mean.item() * len(batch)
            if not math.isfinite(total):
                raise SrcnumError(f"{label}: the loss diverged. Try another --seed.")
            progress.update(task, advance=1, loss=total / n_samples)
    return [_export(layers, index, recipe) for index in range(n_networks)]


def loss_of(network: Network, features: Real, targets: Real | Integers, loss: Loss) -> float:
    """A fitted network's mean loss on features (samples, inputs) and their targets."""
    return loss(torch.as_tensor(network(features)), torch.as_tensor(targets)).item()


def _new_layer(
    n_networks: int, n_inputs: int, n_outputs: int, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Truncated normal weights of variance 1 / n_inputs, and zero biases."""
    weight = torch.empty(n_networks, n_inputs, n_outputs)
    torch.nn.init.trunc_normal_(weight, generator=generator)
    weight /= _TRUNCATED_DEVIATION * math.sqrt(n_inputs)
    return weight.requires_grad_(), torch.zeros(n_networks, 1, n_outputs, requires_grad=True)


def _forward(layers: list[tuple[Tensor, Tensor]], values: Tensor) -> Tensor:
    for index, (weight, bias) in enumerate(layers):
        values = torch.baddbmm(bias, values.relu() if index else values, weight)
    return values


def _learning_rates(recipe: Recipe) -> Iterator[float]:
    for epoch in range(recipe.epochs):
        share = (1 + math.cos(math.pi * epoch / recipe.epochs)) / 2 if recipe.anneal else 1
        yield share * recipe.learning_rate


def _progress_bar() -> Progress:
    return Progress(
        *Progress.get_default_columns(),
        TextColumn("loss {task.fields[loss]:.4f}"),
        console=Console(stderr=True),
        refresh_per_second=2,
    )


def _export(layers: list[tuple[Tensor, Tensor]], index: int, recipe: Recipe) -> Network:
    arrays = tuple(
        (weight[index].detach().numpy().copy(), bias[index, 0].detach().numpy().copy())
        for weight, bias in layers
    )
    return Network(arrays, {"recipe": json.dumps(asdict(recipe))})
