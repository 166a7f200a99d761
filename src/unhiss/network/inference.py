"""From a batch of frames to each pass's answer."""

from typing import NamedTuple

from unhiss.dsp.kernel import f32, fusable, kernel
from unhiss.dsp.layers import Shorts
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra
from unhiss.network.features import PRIOR, LevelFeatures, level_features, phase_features
from unhiss.network.inputs import backward_inputs, live_inputs
from unhiss.network.outputs import correct_logits
from unhiss.network.passes import Pass, run_pass


class Answer(NamedTuple):
    """Of a pass."""

    logits: Floats  # (frames, bands), of the gains
    head: Shorts
    whole: Shorts  # the channels of the whole spectrum


class LiveFeatures(NamedTuple):
    """What the live pass leaves for the backward one."""

    levels: Floats
    phases: Floats  # with room for a frame more
    x: Shorts


@fusable
def run_forward(
    network: Pass, state: LevelFeatures, tracked: Floats, low: Spectra
) -> tuple[Answer, LiveFeatures]:
    """`tracked` starts with the power and the noise's. `low` has a frame more at each end."""
    levels, phases = level_features(state, tracked), phase_features(low[1:], low[0])
    x, head, whole = run_pass(network, live_inputs(levels, phases))
    logits = f32(2) * levels[:, :, PRIOR]
    correct_logits(head, levels, logits)
    return Answer(logits, head, whole), LiveFeatures(levels, phases, x)


run_forward_fused = kernel(run_forward, allocates=True)
"""The same, in one call."""


def run_backward(network: Pass, guess: Answer, features: LiveFeatures) -> Answer:
    inputs = backward_inputs(features.x, features.levels, features.phases, guess.logits)
    _, head, whole = run_pass(network, inputs)
    logits = guess.logits.copy()
    correct_logits(head, features.levels, logits)
    return Answer(logits, head, whole)
