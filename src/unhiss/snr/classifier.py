"""The paper's estimator: a model of the features at each SNR, and a decision between them."""

import functools
import typing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.samples import Doubles
from unhiss.errors import FileError, unknown_name
from unhiss.paths import PathLike
from unhiss.snr.codebook import Codebook
from unhiss.snr.combination import Combination
from unhiss.snr.features import FeatureName, LpFeatures
from unhiss.snr.margins import Margins
from unhiss.snr.mixture import Mixture
from unhiss.storage import Arrays, load_arrays, save_arrays

Kind = Literal["vq", "gmm"]
Decision = Literal["soft", "hard"]

MODELS: dict[str, type[Codebook] | type[Mixture]] = {"vq": Codebook, "gmm": Mixture}
MODEL_FOLDER = Path(__file__).parent / "models"
MOST_MODELS, MOST_SIZE = 128, 1024
_FORMAT, _VERSION = "unhiss SNR classifier", 2  # version 1 had no combined features
_SOFT_CANDIDATES = 3
_MOST_DB = 200


@dataclass(frozen=True, eq=False)
class SnrClassifier:
    """Codebooks or Gaussian mixtures, one for each of `snrs_db`; a `method` for `estimate_snr`.

    A hard decision is the SNR of the best model, and a soft one a weighted mean of the best three.
    Each weighs its lead over the fourth, so the result does not jump when the ranking changes.
    With combined features, each kind decides by its own models, and the estimates are averaged.
    """

    features: LpFeatures
    snrs_db: Doubles = field(repr=False)
    models: Codebook | Mixture | Combination = field(repr=False)
    margins: Margins = field(repr=False)
    credits: str = field(default="", repr=False)
    decision: Decision = "soft"

    def __post_init__(self) -> None:
        if self.decision not in typing.get_args(Decision):
            raise unknown_name("decision", self.decision, typing.get_args(Decision))

    def decide(self, scores: ArrayLike) -> float:
        """The SNR, from the `models.score` of a recording's features."""
        values = np.asarray(scores, float)
        if values.ndim > 1:
            return float(np.mean([self.decide(row) for row in values]))
        best = np.argsort(-values)[: _SOFT_CANDIDATES + 1]
        leads = values[best[:-1]] - values[best[-1]]
        if self.decision == "hard" or not leads.any():
            return float(self.snrs_db[best[0]])
        return float(np.average(self.snrs_db[best[:-1]], weights=leads))

    def save(self, path: PathLike) -> None:
        """Write a file that `load` reads, replacing any that is there."""
        arrays = {
            self.features.name: np.array([self.features.top_hz, self.features.emphasis]),
            "snrs_db": self.snrs_db,
            "margins": np.array(self.margins),
            "is_soft": np.array(int(self.decision == "soft")),
        }
        version = _VERSION if isinstance(self.models, Combination) else 1  # the oldest that will do
        save_arrays(path, _FORMAT, version, arrays | self.models._asdict(), self.credits)

    @staticmethod
    def load(path: PathLike) -> "SnrClassifier":
        arrays, credits = load_arrays(path, _FORMAT, _VERSION)
        try:
            return _assemble(arrays, credits)
        except (KeyError, TypeError, ValueError, FloatingPointError) as error:
            raise FileError(f"{path}: its models are incomplete; train it again") from error


@functools.cache
def shipped(kind: str) -> SnrClassifier:
    """The classifier for white noise that the method `vq` or `gmm` uses."""
    if kind not in MODELS:
        raise unknown_name("classifier", kind, MODELS)
    return SnrClassifier.load(MODEL_FOLDER / f"{kind}.npz")


@np.errstate(all="raise", under="ignore")
def _assemble(arrays: Arrays, credits: str) -> SnrClassifier:
    model = Codebook if "codewords" in arrays else Mixture
    (name,) = (name for name in typing.get_args(FeatureName) if name in arrays)
    values = [arrays[field].astype(np.float32) for field in model._fields]
    is_combined = name == "combined"
    parts = [model(*one) for one in zip(*values, strict=True)] if is_combined else [model(*values)]
    models = Combination(tuple(parts)) if is_combined else parts[0]
    count, size, order = parts[0][-1].shape
    if not (1 < count <= MOST_MODELS and 0 < size <= MOST_SIZE):
        raise ValueError("too many models, or none")
    classifier = SnrClassifier(
        LpFeatures(name, order, *arrays[name].tolist()),
        arrays["snrs_db"].astype(float).reshape(count),
        models,
        Margins(*arrays["margins"].astype(float)),
        credits,
        "soft" if arrays["is_soft"].item() else "hard",
    )
    if np.abs(np.append(classifier.snrs_db, classifier.margins)).max() > _MOST_DB:
        raise ValueError("out of range")
    # A trial shows whether the arrays fit together.
    kinds = len(classifier.features.parts)
    scores = models.score(np.ones((kinds * order, 1), np.float32)).reshape(len(parts), count)
    if len(parts) != kinds:
        raise ValueError("a kind of feature has no models")
    classifier.margins.around(classifier.decide(scores))
    return classifier
