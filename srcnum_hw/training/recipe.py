"""How a network is fitted. This needs no PyTorch, so the processes that simulate stay light."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """The settings of one fit. They are stored in the network's metadata.

    Attributes:
        hidden: The width of each hidden layer.
        anneal: Lower the learning rate to zero along half a cosine, epoch by epoch.
    """

    hidden: tuple[int, ...]
    epochs: int
    batch_size: int = 128
    learning_rate: float = 1e-3
    anneal: bool = False
    weight_decay: float = 0.0
    seed: int = 0
