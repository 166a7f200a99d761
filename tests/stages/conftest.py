import numpy as np
import pytest
from signals import RATE, speech, white

from unhiss.dsp.stft import power_of
from unhiss.stages import Frame, Frames


@pytest.fixture(scope="session")
def power():
    """Of noisy speech, in frames of 32 ms every 8 ms."""
    stft = Frames(overlap=0.75, window="hamming").stft(RATE)
    return power_of(stft.analyse((speech(3) + white(3 * RATE))[:, None]))


@pytest.fixture
def run(power):
    """Runs a stage alone on `power`, given rows of other arrays, and returns rows of `result`."""

    def run(stage, result, noise=None, **given):
        frame = Frame.blank(RATE, 512, 128)
        steps, rows = stage.start(frame), []
        frame.noise_power[:] = power[:8].mean(axis=0) if noise is None else noise
        for t in range(len(power)):
            frame.primed[0] = t == 0
            for name, values in (given | {"power": power}).items():
                getattr(frame, name)[:] = values[t]
            for step in steps:
                step.step(frame)
            rows.append(getattr(frame, result).copy())
        return np.array(rows, np.float64)

    return run
