"""The signal-to-noise ratio of speech, estimated with no clean reference."""

from unhiss.snr.classifier import SnrClassifier, shipped
from unhiss.snr.estimate import SnrEstimate, Timeline
from unhiss.snr.features import LpFeatures
from unhiss.snr.fitting import Recipe, train_classifier
from unhiss.snr.meter import METHODS, SnrMeter, estimate_snr, estimate_snr_file

__all__ = [
    "METHODS",
    "LpFeatures",
    "Recipe",
    "SnrClassifier",
    "SnrEstimate",
    "SnrMeter",
    "Timeline",
    "estimate_snr",
    "estimate_snr_file",
    "shipped",
    "train_classifier",
]
