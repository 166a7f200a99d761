"""Fit the calibration of `estimate_snr`'s default method. Run it whenever the enhancer changes.

The correction is fitted on the talkers and noises that the network learnt from, for their variety.
The interval is then measured on those that neither has seen (conformal quantile regression).
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from scipy.optimize import minimize

from training.corpus import KINDS, load_corpus, split
from training.snr_classifiers import CREDITS
from training.snr_scenes import Scene, scenes
from unhiss.dsp.samples import Doubles, Floats
from unhiss.snr.calibration import SHIPPED, Calibration
from unhiss.snr.enhancer import EnhancerEstimator
from unhiss.snr.estimate import SnrEstimator, decibels
from unhiss.snr.margins import TAILS, Margins
from unhiss.snr.meter import SnrMeter
from unhiss.snr.wada import WadaEstimator

_TRUTH_RANGE_DB = (-30, 50)  # stands for no speech, and for no noise
_USUAL_DB = (-5, 30)
_QUANTILES = np.array([TAILS[0], 0.5, TAILS[1]])
_EMPHASES = np.array([2, 1, 2])  # the tails' losses are smaller
_UNITS, _DECAY, _CORNER, _ITERATIONS = 16, 4e-3, 0.05, 200


class Examples(NamedTuple):
    cues: Doubles
    truths: Doubles
    wada: Doubles

    def wanted(self) -> Doubles:
        return np.arcsinh(self.truths - 10 * self.cues[:, 0])


def cues_of(audio: Floats, rate: int) -> Doubles:
    found = []

    def note(cues: Doubles) -> tuple[float, float, float]:
        found.append(cues)
        return 0, 0, 0

    _read(EnhancerEstimator(rate, 1, note), audio, rate)
    return found[0]


def fingerprint() -> Doubles:
    """The cues of a buzz that glides and pulses like a voice, in hiss."""
    rate = 16_000
    time = np.arange(3 * rate) / rate
    phase = 2 * np.pi * (140 * time + 4 * np.sin(5 * time))
    buzz = sum(np.sin(n * phase) / n for n in range(1, 25)) * np.maximum(np.sin(9 * time), 0)
    hiss = np.random.default_rng(0).normal(0, 0.2, len(time))
    return cues_of((buzz + hiss).astype(np.float32), rate)


def measure(source: Iterator[Scene], count: int) -> Examples:
    rows = []
    for scene in itertools.islice(source, count):
        truth = decibels(scene.clean.var()) - decibels((scene.noisy - scene.clean).var())
        wada = _read(WadaEstimator(1, Margins(*np.zeros((3, 1)))), scene.noisy, scene.rate)
        rows.append((cues_of(scene.noisy, scene.rate), np.clip(truth, *_TRUTH_RANGE_DB), wada))
    return Examples(*map(np.array, zip(*rows, strict=True)))


def fit(learning: Examples, held_out: Examples, seed: int) -> Calibration:
    cues, inputs = learning.cues, learning.cues.shape[1] + 1
    blank = Calibration(
        np.array([cues.min(axis=0), cues.max(axis=0), cues.mean(axis=0), cues.std(axis=0)]),
        np.zeros((inputs, _UNITS)),
        np.zeros((_UNITS + inputs, len(_QUANTILES))),
        np.array(Margins.fit(held_out.wada, held_out.truths)),
        fingerprint(),
    )

    def unpack(weights: Doubles) -> Calibration:
        hidden, output = np.split(weights, [blank.hidden.size])
        shaped = hidden.reshape(blank.hidden.shape), output.reshape(blank.output.shape)
        return replace(blank, hidden=shaped[0], output=shaped[1])

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        """The pinball loss, rounded at its corner, and its gradient."""
        model = unpack(weights)
        layer = model.layer(cues)
        misses = layer @ model.output - learning.wanted()[:, None]
        sizes = np.hypot(misses, _CORNER)
        costs = (sizes / 2 + (0.5 - _QUANTILES) * misses) @ _EMPHASES
        slopes = (misses / sizes / 2 + 0.5 - _QUANTILES) * _EMPHASES
        units, scaled = np.split(layer, [_UNITS], axis=1)
        hidden = scaled.T @ (slopes @ model.output[:_UNITS].T * (1 - units**2))
        gradient = np.append(hidden, layer.T @ slopes) / len(cues)
        return costs.mean() + _DECAY * weights @ weights, gradient + 2 * _DECAY * weights

    start = np.random.default_rng(seed).normal(0, 0.1, blank.hidden.size + blank.output.size)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    model = unpack(best.x)
    # Move each quantile to where it belongs on the held-out scenes.
    misses = held_out.wanted()[:, None] - model.layer(held_out.cues) @ model.output
    model.output[-1] += np.diag(np.quantile(misses, _QUANTILES, axis=0))
    return model


def report(calibration: Calibration, examples: Examples) -> str:
    db, low, high = np.transpose([calibration.correct(cues) for cues in examples.cues])
    usual = (_USUAL_DB[0] <= examples.truths) & (examples.truths <= _USUAL_DB[1])
    raw, fitted = (
        np.abs(x - examples.truths)[usual].mean() for x in (10 * examples.cues[:, 0], db)
    )
    return (
        f"Held out, {_USUAL_DB[0]} to {_USUAL_DB[1]} dB: mean error {raw:.2f} dB raw and"
        f" {fitted:.2f} dB calibrated; median interval {np.median((high - low)[usual]):.1f} dB wide"
    )


def _read(estimator: SnrEstimator, audio: Floats, rate: int) -> float:
    meter = SnrMeter(rate, method=estimator)
    meter.add(audio)
    return meter.finish().db


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds speech/, noise/ and rooms/.")],
    cache: Annotated[Path, typer.Option(help="The decoded corpus, as training keeps it.")],
    output: Annotated[Path, typer.Option("--output", "-o")] = SHIPPED,
    count: Annotated[int, typer.Option(min=100, help="Scenes; a fifth are held out.")] = 7500,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Calibrate the SNR estimator for the enhancer as it is now."""
    corpus = load_corpus({kind: [data / kind] for kind in KINDS if (data / kind).exists()}, cache)
    known, unknown = (scenes(side, data / "speech", seed) for side in split(corpus))
    learning, held_out = measure(known, count - count // 5), measure(unknown, count // 5)
    calibration = fit(learning, held_out, seed)
    calibration.save(output, CREDITS)
    print(report(calibration, held_out))


if __name__ == "__main__":
    typer.run(main)
