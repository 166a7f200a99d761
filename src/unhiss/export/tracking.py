"""Mutes and the noise, as in `enhancement.muting`, `initial_noise` and `stages.spp`."""

from unhiss.enhancement.initial_noise import WARM_UP_BIAS, InitialNoise
from unhiss.enhancement.muting import DEPTH, RIPPLE, SILENT, MuteDetector
from unhiss.export.state import State
from unhiss.export.tensors import Tensor, concatenate, exp, maximum, minimum, smooth, where
from unhiss.stages.base import LEAST_POWER, MOST_SNR, Frame
from unhiss.stages.spp import STUCK, SppState


def detect_mute(level: Tensor, frame: Frame, state: State) -> Tensor:
    """Whether a frame with so much power is silent or muted."""
    detector = MuteDetector(frame)
    levels, last_mute = state.part(len(detector.levels)), state.part(1)  # the newest level first
    before = levels[detector.fade_frames :]
    quietest = Tensor("ReduceMin", where(before > 0.0, before, before[:1]))
    mute = where(last_mute > 0.0, minimum(last_mute, level), level)
    is_silent, is_deep = level < SILENT, (level * DEPTH < quietest) & (level < mute * RIPPLE)
    is_muted = is_silent | is_deep
    state.unless(is_silent).update(last_mute, where(is_deep, mute, 0.0))
    state.unless(is_muted).update(levels, concatenate(level, levels[:-1]))
    return is_muted


def track_noise(power: Tensor, tracker: SppState, frame: Frame, state: State) -> Tensor:
    """The noise's power in each bin."""
    tracked, lean = state.part(len(frame.power)), state.part(len(frame.power))
    noise, snr = _warm_up(power, tracked, frame, state), tracker.speech_snr
    posterior = minimum(power, noise * MOST_SNR) / noise
    presence = 1.0 / (1.0 + exp(posterior * (-snr / (1 + snr))) * (1 + snr))
    # The mean presence starts at even odds, and the state at zero.
    lean = state.update(lean, smooth(lean, presence - 0.5, tracker.presence_smoothing))
    presence = where(lean > STUCK - 0.5, minimum(presence, STUCK), presence)
    step = (1.0 - presence) * (1 - tracker.smoothing)
    return state.update(tracked, noise + step * (power - noise))


def _warm_up(power: Tensor, tracked: Tensor, frame: Frame, state: State) -> Tensor:
    """The least power so far, until the tracker can take over."""
    initial, bins = InitialNoise.start(frame, None), len(frame.power)
    age, smoothed, least = state.part(1), state.part(bins), state.part(bins)
    age = state.update(age, minimum(age + 1.0, initial.frames + 1.0))
    below, above = concatenate(power[:1], power[:-1]), concatenate(power[1:], power[-1:])
    blurred, kept = 0.25 * (below + above) + 0.5 * power, 1.0 - 1.0 / age
    smoothed = state.update(smoothed, smooth(smoothed, blurred, minimum(kept, initial.smoothing)))
    least = state.update(least, where(kept < initial.smoothing, smoothed, minimum(least, smoothed)))
    trust = Tensor("Pow", minimum(age * (1.5 / initial.frames), 1.0), 4.0) * WARM_UP_BIAS
    return where(age > float(initial.frames), tracked, maximum(trust * least, LEAST_POWER))
