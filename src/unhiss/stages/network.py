"""The prior SNR from a trained network."""

from dataclasses import dataclass

from unhiss.network.weights import SHIPPED, Weights, load_weights
from unhiss.stages.base import Floor, PriorSnr
from unhiss.stages.floors import Fixed

NETWORK_FLOOR = Fixed(-55)


@dataclass(frozen=True)
class Network(PriorSnr):
    """Corrects the classical estimates with a trained network. `model` names other weights.

    It knows of noise that the tracker missed, so it also replaces γ, by its expectation 1 + ξ. Up
    to 3.5 kHz it filters the spectrum that the gain then scales. With `listen_ahead`, it also runs
    backward over a recording.
    """

    model: str = ""
    listen_ahead: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model:
            load_weights(self.model)

    @property
    def weights(self) -> Weights:
        return load_weights(self.model or SHIPPED)

    def floor_for(self, floor: Floor) -> Floor:
        """Weights with no backward pass were made for a shallower floor than the default one."""
        return Fixed(-40) if floor == NETWORK_FLOOR and not self.weights.design.backward else floor
