"""The network's weights: their file, their shapes, and their layout for the kernels."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unhiss.dsp.lanes import LANES
from unhiss.dsp.layers import Linear, dense_layer, shared_layer
from unhiss.dsp.samples import Floats
from unhiss.errors import FileError
from unhiss.paths import PathLike, os_errors
from unhiss.stages.features import BANDS, FEATURES
from unhiss.storage import load_arrays, save_arrays

SHIPPED = Path(__file__).with_name("network.npz")
_FORMAT, _VERSION = "unhiss network", 1
_LARGEST = 1000  # far past any trained weight, and short of overflowing a layer

GROUPS = LANES
GROUP, MARGIN = BANDS // GROUPS, 4  # bands in a group, and seen on either side of it
WINDOW = GROUP + 2 * MARGIN
WIDTH, SUMMARY, WHOLE = 64, 16, 128  # channels of a group, of its summary, and of the spectrum


def _shapes() -> dict[str, tuple[int, ...]]:
    """Of each array, named as in PyTorch."""
    summary, mix = (SUMMARY, WIDTH), (WIDTH, WIDTH + 4 * SUMMARY)
    linear = {
        "first_summary": summary,
        "gather": (WHOLE, GROUPS * SUMMARY),
        "scatter": (GROUPS * SUMMARY, WHOLE),
        "first_mix": mix,
        "second_summary": summary,
        "second_mix": mix,
        "head": (2 * GROUP, WIDTH),
    }
    shapes: dict[str, tuple[int, ...]] = {
        "embed.weight": (WIDTH, WINDOW * FEATURES),
        "place": (GROUPS, WIDTH),
    }
    for name, shape in linear.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    for name, size in (("whole_memory", WHOLE), ("group_memory", WIDTH)):
        for part in ("ih_l0", "hh_l0"):
            shapes |= {
                f"{name}.weight_{part}": (4 * size, size),
                f"{name}.bias_{part}": (4 * size,),
            }
    return shapes


class Layers(NamedTuple):
    embed: Linear
    first_summary: Linear
    gather: Linear
    whole_memory: Linear
    scatter: Linear
    first_mix: Linear
    group_memory: Linear
    second_summary: Linear
    second_mix: Linear
    head: Linear


@dataclass(frozen=True, eq=False)
class Weights:
    arrays: dict[str, Floats]
    credits: str

    def save(self, path: PathLike) -> None:
        arrays = {name: values.astype(np.float16) for name, values in self.arrays.items()}
        save_arrays(path, _FORMAT, _VERSION, arrays, self.credits)

    @functools.cached_property
    def layers(self) -> Layers:
        arrays = self.arrays

        def linear(name: str) -> tuple[Floats, Floats]:
            return arrays[f"{name}.weight"], arrays[f"{name}.bias"]

        def lstm(name: str) -> tuple[Floats, Floats]:
            weights = np.hstack([arrays[f"{name}.weight_hh_l0"], arrays[f"{name}.weight_ih_l0"]])
            return weights, arrays[f"{name}.bias_hh_l0"] + arrays[f"{name}.bias_ih_l0"]

        channels_first = np.arange(GROUPS * SUMMARY).reshape(GROUPS, SUMMARY).T.ravel()
        shared = ("first_summary", "first_mix", "second_summary", "second_mix", "head")
        return Layers(
            embed=shared_layer(arrays["embed.weight"], arrays["place"].T),
            gather=dense_layer(arrays["gather.weight"][:, channels_first], arrays["gather.bias"]),
            whole_memory=dense_layer(*lstm("whole_memory")),
            scatter=dense_layer(*(part[channels_first] for part in linear("scatter"))),
            group_memory=shared_layer(*lstm("group_memory")),
            **{name: shared_layer(*linear(name)) for name in shared},
        )


def load_weights(path: PathLike) -> Weights:
    """Read from disk once for each state of the file."""
    with os_errors(path, "read"):
        status = Path(path).stat()
    return _load(str(path), (status.st_ino, status.st_mtime_ns, status.st_size))


@functools.lru_cache(maxsize=4)
def _load(path: str, state: tuple[int, ...]) -> Weights:
    stored, credits = load_arrays(path, _FORMAT, _VERSION)
    fits = {name: values.shape for name, values in stored.items()} == _shapes()
    if not fits or any(np.abs(values).max() > _LARGEST for values in stored.values()):
        raise FileError(f"{path}: its arrays are not those of this network")
    return Weights({name: values.astype(np.float32) for name, values in stored.items()}, credits)
