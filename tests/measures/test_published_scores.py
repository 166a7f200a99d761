"""Two recordings whose scores are known from other implementations."""

from pathlib import Path

import pytest
from scipy.io import wavfile

from unhiss.measures import score

FOLDER = Path(__file__).parents[3] / "shared/data/eval/measures"

# fmt: off
A = {
    "segsnr": 3.991727, "fwsegsnr": 8.561345, "llr": 0.659356, "wss": 49.671978,
    "itakura_saito": 2.372546, "cepstral": 4.513875, "pesq_raw": 2.255732,
    "csig": 3.3050, "cbak": 2.6160, "covl": 2.7133,
}
B = {
    "segsnr": -0.2168617, "fwsegsnr": 5.6771224, "llr": 1.2530766, "wss": 44.6986137,
    "itakura_saito": 3.854776, "cepstral": 7.187803, "pesq": 1.162418, "stoi": 0.838907,
    "csig": 2.0380, "cbak": 1.8631, "covl": 1.5433,
}
# fmt: on
# The composites are known to four places, and pystoi resamples with a filter of its own.
LOOSE = {"csig", "cbak", "covl", "stoi"}


@pytest.mark.skipif(not FOLDER.is_dir(), reason="the evaluation data is absent")
@pytest.mark.filterwarnings("error::unhiss.measures.DelayWarning")
@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
@pytest.mark.parametrize(
    ("clean", "processed", "expected"), [("a_clean", "a_processed", A), ("b_clean", "b_noisy", B)]
)
def test_default_scores_match(clean, processed, expected):
    (rate, x), (_, y) = (wavfile.read(FOLDER / f"{name}.wav") for name in (clean, processed))
    scores = score(x, y, rate)
    for key, value in expected.items():
        assert scores[key] == pytest.approx(value, abs=5e-5 if key in LOOSE else 2e-6), key
