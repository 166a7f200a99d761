"""The network's weights, and their file."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unhiss.dsp.lanes import LANES
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.network.bands import FILTERED_BINS, GROUP, Edges
from unhiss.network.design import LIVE_INPUTS, LIVE_TAPS, Design
from unhiss.paths import PathLike, os_errors
from unhiss.storage import load_arrays, save_arrays

SHIPPED = Path(__file__).with_name("network.npz")
_FORMAT, _VERSION = "unhiss network", 2
_LARGEST = 1000  # far past any trained weight, and short of overflowing a layer

VERSION_1_EDGES = np.concatenate(
    [np.arange(64), np.geomspace(64, 256, 57)[:-1].round(), np.geomspace(256, 640, 9).round()]
).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Weights:
    arrays: dict[str, Floats]
    edges: Edges
    credits: str

    @functools.cached_property
    def design(self) -> Design:
        return Design.of(self.arrays, self.edges)

    @property
    def can_dereverb(self) -> bool:
        return bool(self.arrays["live.room"].any())

    def save(self, path: PathLike) -> None:
        arrays = {name: values.astype(np.float16) for name, values in self.arrays.items()}
        save_arrays(path, _FORMAT, _VERSION, {**arrays, "edges": self.edges}, self.credits)


def load_weights(path: PathLike) -> Weights:
    """Read from disk once for each state of the file."""
    with os_errors(path, "read"):
        status = Path(path).stat()
    return _load(str(path), (status.st_ino, status.st_mtime_ns, status.st_size))


def from_version_1(arrays: Mapping[str, Floats]) -> dict[str, Floats]:
    """Version 1 is a live pass of one block that is deaf to phase, has no filter, and always keeps
    the room. The weights for those are zeros."""
    embed, head, bias = arrays["embed.weight"], arrays["head.weight"], arrays["head.bias"]
    taps = 2 * GROUP * LIVE_TAPS
    outer = {
        "embed.weight": np.pad(embed, ((0, 0), (0, LIVE_INPUTS - embed.shape[1]))),
        "place": arrays["place"],
        "room": np.zeros_like(arrays["place"][0]),
        "head.weight": np.pad(head, ((0, taps), (0, 0))),
        "head.bias": np.pad(bias, (0, taps)),
    }
    inner = {f"blocks.0.{name}": values for name, values in arrays.items() if name not in outer}
    return {f"live.{name}": values for name, values in (outer | inner).items()}


@functools.lru_cache(maxsize=4)
def _load(path: str, state: tuple[int, ...]) -> Weights:
    stored, credits = load_arrays(path, _FORMAT, _VERSION)
    edges = stored.pop("edges", VERSION_1_EDGES)
    arrays = {name: values.astype(np.float32) for name, values in stored.items()}
    try:
        if edges is VERSION_1_EDGES:
            arrays = from_version_1(arrays)
        weights = Weights(arrays, edges.astype(np.int64), credits)
        if _is_sound(weights):
            return weights
    except (KeyError, IndexError, ValueError, TypeError):
        pass
    raise FileError(f"{path}: its arrays are not those of this network")


def _is_sound(weights: Weights) -> bool:
    """The kernels check no bounds, so all that they rely on is checked here."""
    edges, bands, design = weights.edges, len(weights.edges) - 1, weights.design
    sizes = [n for size in (design.live, design.backward) if size for n in size[1:]]
    return (
        all(n > 0 and n % LANES == 0 for n in sizes)
        and edges.ndim == 1
        and bands in range(FILTERED_BINS, 257, GROUP)
        and edges[0] == 0
        and bool(np.all(edges[1:] > edges[:-1]))
        and {name: a.shape for name, a in weights.arrays.items()} == design.shapes()
        and all(np.abs(values).max() <= _LARGEST for values in weights.arrays.values())
    )
