"""A classifier at work on a recording at any rate."""

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.snr.classifier import SnrClassifier
from unhiss.snr.estimate import LEAST_DB, MOST_DB, Reading, decibels, speech_part
from unhiss.snr.features import RATE, frame_power

_PAUSES = 0.25  # the quantile of the treble's power that is taken for its noise


class ClassifierEstimator:
    """Scores the band up to 4 kHz, then adds what lies above it to the speech and the noise."""

    def __init__(self, classifier: SnrClassifier, rate: int) -> None:
        self._classifier, self._rate = classifier, rate
        self._scores = np.zeros((len(classifier.features.parts), len(classifier.snrs_db)))
        self._energies = np.zeros(3)  # in the band; above it; of the noise above it

    def add(self, chunk: Floats) -> None:
        features, models = self._classifier.features, self._classifier.models
        power, bin_hz = frame_power(chunk, self._rate)
        self._scores += models.score(features.from_correlation(features.correlation(power, bin_hz)))
        band, treble = np.split(power, [round(RATE / 2 / bin_hz) + 1], axis=1)
        treble = treble.sum(axis=1, dtype=float)
        floor = np.quantile(treble, _PAUSES)
        self._energies += band.sum(dtype=float), treble.sum(), floor * len(power)

    def reading(self) -> Reading:
        classifier, scores = self._classifier, self._scores
        db = classifier.decide(scores)
        db, low, high = map(self._with_treble, (db, *classifier.margins.around(db)))
        # The models at the ends stand for everything beyond them too.
        best = scores.argmax(axis=1)
        is_lowest, is_highest = 0 in best, len(classifier.snrs_db) - 1 in best
        return Reading(db, LEAST_DB if is_lowest else low, MOST_DB if is_highest else high)

    def _with_treble(self, db: float) -> float:
        band, treble, treble_noise = self._energies
        speech = band * speech_part(db) + max(treble - treble_noise, 0)
        return decibels(speech) - decibels(band * speech_part(-db) + treble_noise)
