"""The steps that follow the noise, and the features that the network makes of it."""

from unhiss.dsp.samples import Floats
from unhiss.enhancement.initial_noise import InitialNoise
from unhiss.stages.base import Frame, NoiseTracker, Step
from unhiss.stages.fixed_noise import known_noise


def tracking_steps(
    tracker: NoiseTracker, frame: Frame, initial: Floats | None, known: Floats | None = None
) -> list[Step]:
    """`initial` is a first estimate of the noise's power. `known` takes the tracker's place."""
    steps = tracker.start(frame) if known is None else [known_noise(known)]
    return [InitialNoise.start(frame, initial), *steps]
