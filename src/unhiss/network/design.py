"""The sizes of a network, and so the shapes of its arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from unhiss.dsp.samples import Floats
from unhiss.network.bands import EDGES, GROUP, Edges
from unhiss.network.features import LEVEL_FEATURES, PHASE_FEATURES

MARGIN = 4  # bands that the live pass sees on either side of a group
WINDOW = GROUP + 2 * MARGIN
LIVE_INPUTS = WINDOW * LEVEL_FEATURES + GROUP * PHASE_FEATURES
# Beside the channels of the first live block. Each band adds its phase against the next frame, a
# guess at its gain from those channels, and the harmonics of the likely pitch.
BACKWARD_FEATURES = LEVEL_FEATURES + PHASE_FEATURES + 4
# A filter's complex taps: the bin itself, the last frame, the bins below and above, the next frame.
LIVE_TAPS, BACKWARD_TAPS = 4, 5
ASSESSMENTS = 2  # the logit of speech in a frame, and the room's clarity (C50) in tens of dB

Shapes = dict[str, tuple[int, ...]]


class Size(NamedTuple):
    """Of one pass."""

    blocks: int
    width: int  # channels of a group of bands
    summary: int  # channels in which a group tells the others of itself
    whole: int  # channels of the whole spectrum


@dataclass(frozen=True, eq=False)
class Design:
    edges: Edges
    live: Size
    backward: Size | None

    @staticmethod
    def of(arrays: Mapping[str, Floats], edges: Edges) -> "Design":
        def size(name: str) -> Size:
            blocks = sum(key.startswith(name) and key.endswith("gather.bias") for key in arrays)
            summary, width = arrays[f"{name}.blocks.0.first_summary.weight"].shape
            return Size(blocks, width, summary, len(arrays[f"{name}.blocks.0.gather.bias"]))

        return Design(edges, size("live"), size("backward") if "backward.place" in arrays else None)

    @property
    def groups(self) -> int:
        return (len(self.edges) - 1) // GROUP

    @property
    def backward_inputs(self) -> int:
        return self.live.width + GROUP * BACKWARD_FEATURES

    def shapes(self) -> Shapes:
        """Of each array, named as in PyTorch."""
        shapes = _under("live", self._pass(self.live, LIVE_INPUTS, LIVE_TAPS))
        if self.backward:
            backward = self._pass(self.backward, self.backward_inputs, BACKWARD_TAPS)
            shapes |= _under("backward", backward)
            shapes |= _under("guess", _linear(2 * GROUP, self.live.width))
            shapes |= _under("assessment", _linear(ASSESSMENTS, self.backward.whole))
        return shapes

    def _pass(self, size: Size, inputs: int, taps: int) -> Shapes:
        blocks, width, summary, whole = size
        block = {
            "first_summary": _linear(summary, width),
            "gather": _linear(whole, self.groups * summary),
            "whole_memory": _lstm(whole),
            "scatter": _linear(self.groups * summary, whole),
            "first_mix": _linear(width, width + 4 * summary),
            "group_memory": _lstm(width),
            "second_summary": _linear(summary, width),
            "second_mix": _linear(width, width + 4 * summary),
        }
        shapes: Shapes = {
            "embed.weight": (width, inputs),
            "place": (self.groups, width),
            "room": (width,),
        }
        for number in range(blocks):
            for name, layer in block.items():
                shapes |= _under(f"blocks.{number}.{name}", layer)
        return shapes | _under("head", _linear(2 * GROUP * (1 + taps), width))


DESIGN = Design(EDGES, live=Size(2, 64, 16, 128), backward=Size(2, 64, 16, 128))


def _linear(outputs: int, inputs: int) -> Shapes:
    return {"weight": (outputs, inputs), "bias": (outputs,)}


def _lstm(size: int) -> Shapes:
    gates = _linear(4 * size, size)
    return {f"{name}_{part}_l0": shape for name, shape in gates.items() for part in ("ih", "hh")}


def _under(prefix: str, shapes: Shapes) -> Shapes:
    return {f"{prefix}.{name}": shape for name, shape in shapes.items()}
