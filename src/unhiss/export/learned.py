"""From a spectrum to the cleaned one, as in `enhancement.learned` and `network.outputs`."""

import numpy as np

from unhiss.dsp.samples import Floats
from unhiss.enhancement.estimators import Setup
from unhiss.enhancement.loop import FrameLoop
from unhiss.export.features import level_features, live_inputs, phase_features
from unhiss.export.network import live_pass
from unhiss.export.state import State
from unhiss.export.tensors import Complex, Tensor, maximum, minimum, pad, where
from unhiss.export.tracking import detect_mute, track_noise
from unhiss.network.bands import FILTERED_BINS, GROUP, band_of_each_bin
from unhiss.network.design import LIVE_TAPS
from unhiss.network.features import POSTERIOR, PRIOR, LevelFeatures
from unhiss.network.outputs import set_snrs
from unhiss.network.weights import Weights
from unhiss.stages.base import LEAST_POWER, Frame
from unhiss.stages.spp import SppState

_MOST_LOGIT, _STEPS_PER_LOGIT = 16, 64  # of the table of gains
_INT64 = 7  # ONNX's number for the type


def estimate(
    spectrum: Complex, setup: Setup, weights: Weights, state: State
) -> tuple[Complex, Tensor]:
    """The cleaned spectrum and its gains. A muted frame passes untouched, and is not remembered."""
    frame, power = setup.frame(), spectrum.power()
    bins, total = len(frame.power), power.sum()
    is_muted = detect_mute(total, frame, state)
    state = state.unless(is_muted)

    (tracker,) = setup.method.noise.start(frame)
    assert isinstance(tracker, SppState)
    power = maximum(power, maximum(1e-15 * total, LEAST_POWER))
    noise = track_noise(power, tracker, frame, state)
    level_setup = LevelFeatures.start(weights.edges, bins, frame.hop_seconds)
    levels = level_features(power, noise, level_setup, state)

    filtered = min(FILTERED_BINS, bins - 1)
    now, last, _, above = tapped = _tapped_bins(spectrum, filtered, state)
    inputs = live_inputs(levels, phase_features(now, last, above), weights.design.groups, filtered)
    head = live_pass(inputs, weights, not setup.dereverb, state).transpose()

    offset, trust = (head[i : 2 * GROUP : 2].transpose().reshape(-1) for i in (0, 1))
    features = levels.transpose()
    logits = 2.0 * (features[PRIOR] + offset + trust * features[POSTERIOR])
    gain = _gains(logits, setup)[band_of_each_bin(weights.edges, bins)]
    gain, share = where(is_muted, 1.0, gain), where(is_muted, 0.0, gain - setup.least_gain)
    correction = _filter(head[2 * GROUP :], tapped, filtered)[1:]  # the first bin has no phase
    correction = correction.map(lambda part: pad(part, 1, bins - filtered))
    return spectrum.scaled(gain) + correction.scaled(share), gain


def _tapped_bins(spectrum: Complex, filtered: int, state: State) -> list[Complex]:
    """Each bin, its last frame, and the bins below and above, in phase if a tone is steady."""
    now, last = spectrum[:filtered], Complex(state.part(filtered), state.part(filtered))
    state.update(last.real, now.real)
    state.update(last.imag, now.imag)
    negated = spectrum[: filtered + 1].map(lambda part: pad(-part, 1, 0))
    return [now, last.scaled((-1.0) ** np.arange(filtered)), negated[:-2], negated[2:]]


def _filter(head: Tensor, tapped: list[Complex], filtered: int) -> Complex:
    """`head` is the taps' outputs, with a column for each group."""
    parts = [
        head[GROUP * i : GROUP * (i + 1)].transpose().reshape(-1)[:filtered]
        for i in range(2 * LIVE_TAPS)
    ]
    first, *rest = (Complex(*parts[2 * i : 2 * i + 2]) * bins for i, bins in enumerate(tapped))
    return sum(rest, first)


def _gains(logits: Tensor, setup: Setup) -> Tensor:
    table, most = _gain_table(setup), float(_MOST_LOGIT)
    place = (minimum(maximum(logits, -most), most) + most) * float(_STEPS_PER_LOGIT)
    row = Tensor("Cast", place, to=_INT64)
    gain, slope = (Tensor("Gather", values, row) for values in (table, np.diff(table)))
    return gain + slope * (place - Tensor("Floor", place))


def _gain_table(setup: Setup) -> Floats:
    """What the method's own gain and floor make of each logit, and of one past the last."""
    logits = np.arange(2 * _MOST_LOGIT * _STEPS_PER_LOGIT + 2) / _STEPS_PER_LOGIT - _MOST_LOGIT
    frame, snrs = Frame.blank(setup.rate, 1, 1), np.empty((len(logits), 2, 1), np.float32)
    set_snrs(logits[:, None].astype(np.float32), np.zeros(1, np.uint8), snrs)
    gain_steps = setup.method.gain_steps(frame, setup.least_gain)
    return FrameLoop(gain_steps, frame, ["prior_snr", "posterior_snr"], ["gain"]).run(snrs).ravel()
