"""The graph's inputs and outputs, and its file."""

import functools
import os
from dataclasses import replace

from unhiss.dsp.samples import MAX_MAGNITUDE
from unhiss.enhancement.catalogue import LEARNED
from unhiss.enhancement.denoiser import Denoiser
from unhiss.export.learned import estimate
from unhiss.export.serialising import serialise
from unhiss.export.spectral import through_spectrum
from unhiss.export.state import State
from unhiss.export.tensors import Tensor, where
from unhiss.paths import PathLike
from unhiss.side_outputs import side_output
from unhiss.stages import Network


def export_onnx(
    path: PathLike,
    rate: int,
    *,
    model: PathLike | None = None,
    max_reduction_db: float | None = None,
    dereverb: bool | None = None,
    overwrite: bool = False,
) -> None:
    """Write an ONNX model that cleans one channel at `rate` hertz, a hop at a time.

    It takes `samples` and `state`, and gives `cleaned` and `next_state`. `model` names weights of
    your own; `max_reduction_db` and `dereverb` are those of `enhance`. Needs the `export` extra.
    """
    network = Network(os.fspath(model or ""))
    method = replace(LEARNED, prior=network)
    setup = Denoiser(method, rate, 1, max_reduction_db, dereverb=dereverb).setup(channels=1)
    stft, weights = method.frames.stft(setup.rate), network.weights

    samples, before = Tensor("input"), Tensor("input")
    state = State(before)
    # A graph cannot refuse a NaN, which would stay in the state for good.
    usable = where(abs(samples) < MAX_MAGNITUDE, samples, 0.0)
    estimator = functools.partial(estimate, setup=setup, weights=weights, state=state)
    cleaned = through_spectrum(usable, stft, estimator, state)
    contents = serialise(
        inputs={"samples": (samples, stft.hop), "state": (before, state.size)},
        outputs={"cleaned": (cleaned, stft.hop), "next_state": (state.after(), state.size)},
        metadata={"rate": str(setup.rate), "credits": weights.credits},
    )
    with side_output(path, overwrite=overwrite) as partial:
        partial.write_bytes(contents)
