import pytest
import signals
from scipy.signal import lfilter

import unhiss


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Three short recordings with a quiet start, and two noises, one at another rate."""
    folder = tmp_path_factory.mktemp("data")
    for part in ("speech", "noises"):
        (folder / part).mkdir()
    for index, clip in enumerate(signals.speech(6).reshape(3, -1)):
        clip[:2400] *= 0.01
        unhiss.write(folder / "speech" / f"clip{index}.wav", clip, signals.RATE)
    unhiss.write(folder / "noises" / "white.wav", signals.white(48_000), signals.RATE)
    rumble = lfilter([0.3], [1, -0.9], signals.white((22_050, 2), seed=1), axis=0)
    unhiss.write(folder / "noises" / "car.wav", rumble, 22_050)
    return folder
