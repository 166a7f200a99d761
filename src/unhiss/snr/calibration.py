"""From the cues of `auto` to an SNR and its interval. `training/snr_calibration.py` fits it."""

import functools
from dataclasses import dataclass, fields

import numpy as np

from unhiss.dsp.samples import Doubles
from unhiss.paths import PathLike
from unhiss.snr.classifier import MODEL_FOLDER
from unhiss.storage import load_arrays, save_arrays

SHIPPED = MODEL_FOLDER / "calibration.npz"
_FORMAT, _VERSION = "unhiss SNR calibration", 1
_LEAST_MARGIN_DB = 0.2
_MOST_LIFT_DB = 20  # more would be a guess at speech of which nothing was heard


@dataclass(frozen=True, eq=False)
class Calibration:
    """A network of one hidden layer, which gives three quantiles of the raw SNR's error.

    They are the 5th, 50th and 95th percentile, of the inverse hyperbolic sine of the error in
    decibels. That keeps the order, and lets one small network give both tenths and tens.
    """

    scaling: Doubles  # each cue's lowest and highest value, mean and standard deviation
    hidden: Doubles  # (cues + 1, units)
    output: Doubles  # (units + cues + 1, 3)
    wada_margins: Doubles  # measured on the same scenes
    fingerprint: Doubles  # the cues of a fixed signal, which change if the enhancer does

    def correct(self, cues: Doubles) -> tuple[float, float, float]:
        """The SNR, and the ends of its 90 % interval."""
        low, db, high = 10 * cues[0] + np.sinh(self.layer(cues) @ self.output)
        db = min(db, 10 * cues[0] + _MOST_LIFT_DB)
        return db, min(low, db - _LEAST_MARGIN_DB), max(high, db + _LEAST_MARGIN_DB)

    def layer(self, cues: Doubles) -> Doubles:
        """The hidden units beside their own inputs."""
        lowest, highest, mean, deviation = self.scaling
        scaled = (np.clip(cues, lowest, highest) - mean) / deviation
        inputs = np.concatenate([scaled, np.ones_like(scaled[..., :1])], axis=-1)
        return np.concatenate([np.tanh(inputs @ self.hidden), inputs], axis=-1)

    def save(self, path: PathLike, credits: str) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        save_arrays(path, _FORMAT, _VERSION, arrays, credits)


@functools.cache
def shipped_calibration() -> Calibration:
    return Calibration(**load_arrays(SHIPPED, _FORMAT, _VERSION)[0])
