"""From a scene to what the network hears, and what it is judged against."""

from typing import NamedTuple

import numpy as np

from training.scenes import Scene
from unhiss.dsp.centring import WANDER, Centring
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra, power_of
from unhiss.enhancement.catalogue import LEARNED
from unhiss.enhancement.initial_noise import LOOK_AHEAD_SECONDS, noise_ahead
from unhiss.enhancement.loop import FrameLoop
from unhiss.enhancement.tracking import tracking_steps
from unhiss.network.bands import Edges, within
from unhiss.network.features import LevelFeatures, level_features, phase_features
from unhiss.stages import Frame

WIDE_BINS = 256  # below 8 kHz, where the loss hears each bin


class Example(NamedTuple):
    """Frames come first. Spectra are `(frames, 2, WIDE_BINS)`, real and imaginary."""

    levels: Floats
    phases: Floats  # with a frame after the last
    noisy: Floats  # with a frame before the first and after the last, and without...
    means: Floats  # ...each frame's mean, as in `Spectral`
    clean: Floats
    # (frames, 3, bands): the noisy and clean amplitudes, and the cosine of the angle between
    # them. Those are all that the error of a real gain depends on.
    treble: Floats
    activity: Floats
    clarity_db: float
    keeps_room: bool
    is_stream: bool
    is_opening: bool = True


def make_example(scene: Scene, edges: Edges, is_stream: bool) -> Example:
    """The features are the product's own, started as in `Enhancer` or as in `enhance`."""
    stft = LEARNED.frames.stft(scene.rate)
    frames, clean_frames = (
        stft.cut(np.pad(sound, (stft.overlap, 0))[:, None]) for sound in (scene.noisy, scene.clean)
    )
    means = Centring(stft.window, 1).remove(frames)[..., WANDER]
    noisy, clean = stft.transform(frames), stft.transform(clean_frames)

    frame, power = Frame.blank(scene.rate, stft.size, stft.hop), power_of(noisy)
    initial = None if is_stream else noise_ahead(power[1 : frame.hops(LOOK_AHEAD_SECONDS)], frame)
    steps = tracking_steps(LEARNED.noise, frame, initial)
    tracked = FrameLoop(steps, frame, ["power"], ["power", "noise_power"]).run(power[:, None])
    levels = level_features(LevelFeatures.start(edges, power.shape[1], frame.hop_seconds), tracked)
    return Example(
        levels,
        np.pad(phase_features(noisy, np.zeros_like(noisy[0])), ((0, 1), (0, 0), (0, 0))),
        _wide_band(noisy, margin=1),
        means[:, 0],
        _wide_band(clean),
        _treble(noisy[:, 0], clean[:, 0], edges[edges >= WIDE_BINS]),
        scene.activity,
        scene.clarity_db,
        scene.keeps_room,
        is_stream,
    )


def _wide_band(spectra: Spectra, margin: int = 0) -> Floats:
    parts = np.zeros((len(spectra) + 2 * margin, 2, WIDE_BINS), np.float32)
    low = spectra[:, 0, :-1][:, :WIDE_BINS]
    inside = parts[margin : margin + len(spectra), :, : low.shape[1]]
    inside[:, 0], inside[:, 1] = low.real, low.imag
    return parts


def _treble(noisy: Spectra, clean: Spectra, edges: Edges) -> Floats:
    truth = np.zeros((len(noisy), 3, len(edges) - 1), np.float32)
    starts = np.unique(within(edges, noisy.shape[1]))
    noisy, clean = noisy[:, starts[0] :], clean[:, starts[0] :]
    for row, (a, b) in enumerate([(noisy, noisy), (clean, clean), (noisy, clean)]):
        sums = np.add.reduceat(a.real * b.real + a.imag * b.imag, starts - starts[0], axis=1)
        truth[:, row, : len(starts) - 1] = sums[:, :-1]
    truth[:, :2] = np.sqrt(truth[:, :2])
    truth[:, 2] /= truth[:, 0] * truth[:, 1] + np.float32(1e-12)
    return truth
