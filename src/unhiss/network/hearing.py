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


class Heard(NamedTuple):
    """What the live pass leaves for the backward one."""

    levels: Floats
    phases: Floats  # with room for a frame more
    x: Shorts


@fusable
def hear_forward(
    network: Pass, features: LevelFeatures, tracked: Floats, low: Spectra
) -> tuple[Answer, Heard]:
    """`tracked` starts with the power and the noise's. `low` has a frame more at each end."""
    levels, phases = level_features(features, tracked), phase_features(low[1:], low[0])
    x, head, whole = run_pass(network, live_inputs(levels, phases))
    logits = f32(2) * levels[:, :, PRIOR]
    correct_logits(head, levels, logits)
    return Answer(logits, head, whole), Heard(levels, phases, x)


hear_live = kernel(hear_forward, allocates=True)
"""The same, in one call."""


def hear_backward(network: Pass, live: Answer, heard: Heard) -> Answer:
    inputs = backward_inputs(heard.x, heard.levels, heard.phases, live.logits)
    _, head, whole = run_pass(network, inputs)
    logits = live.logits.copy()
    correct_logits(head, heard.levels, logits)
    return Answer(logits, head, whole)
