import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import signal
from signals import white

from unhiss.dsp import fastmath, layers
from unhiss.dsp.kernel import kernel
from unhiss.dsp.processors import run_whole
from unhiss.dsp.spectral import Estimate, Spectral
from unhiss.dsp.stft import power_of
from unhiss.stages import Frames

exp, log, tanh = fastmath.exp, fastmath.log, fastmath.tanh


@kernel
def apply_all(x, positive, out):
    for i in range(len(x)):
        out[0, i], out[1, i], out[2, i] = exp(x[i]), log(positive[i]), tanh(x[i])


def test_fast_functions_match_numpy():
    x = np.linspace(-59, 59, 20_001, dtype=np.float32)
    positive = np.geomspace(1e-35, 1e35, len(x)).astype(np.float32)
    out = np.empty((3, len(x)), np.float32)
    apply_all(x, positive, out)
    assert out[0] == pytest.approx(np.exp(np.float64(x)), rel=1e-5)
    assert out[1] == pytest.approx(np.log(np.float64(positive)), abs=1e-5)
    assert out[2] == pytest.approx(np.tanh(x), abs=5e-5)
    assert np.abs(out[2]).max() < 1  # or a cell could grow without end


@pytest.mark.parametrize("relu", [False, True])
def test_layers_match_matrix_products(relu):
    weights, bias, x = white((144, 40), 0.3, 0), white(144, 1, 1), white((93, 40), 2, 2)
    weights[0], weights[1], x[0], x[1] = 3, 0, -32, 31  # the largest sums that there can be
    x, plus = np.int16(x * layers.ONE), np.int16(white((93, 144), 2000, 3))
    layer, parts = layers.linear_layer(weights, bias, relu=relu), np.hsplit(x, [6])
    out = layers.linear(layer, tuple(part.copy() for part in parts), plus if relu else None)
    wanted = np.float64(x) @ weights.T + bias * layers.ONE
    wanted = (wanted.clip(0) + plus if relu else wanted).clip(-32767, 32767)
    assert out[2:] == pytest.approx(wanted[2:], abs=10)
    assert np.array_equal(out[:2, 0], wanted[:2, 0])


def test_layers_match_on_a_processor_with_narrow_vectors(tmp_path):
    test = f"{__file__}::test_layers_match_matrix_products"
    script = (
        "import numba, platform, pytest; platform.machine = lambda: 'arm64'; exit(pytest.main())"
    )
    command = [sys.executable, "-c", script, "-q", "-p", "no:cacheprovider", test]
    changes = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.run(command, env=os.environ | changes).returncode == 0


class Scaling:
    latency = 0

    def __init__(self, gains):
        self.gains = gains

    def process(self, spectra):
        return [Estimate(spectra * self.gains, None)]

    def flush(self):
        return []


@pytest.mark.parametrize(("size", "hop"), [(512, 256), (320, 80), (90, 30)])
@pytest.mark.parametrize("window", ["sqrt-hann", "hann", "hamming"])
def test_the_stft_matches_a_plain_overlap_add(size, hop, window):
    audio, gains = white((2, 4000)), np.random.default_rng(0).random(size // 2 + 1, np.float32)
    gains[0] = 0  # so all of each frame's mean goes
    hann = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
    analysis = {"sqrt-hann": np.sqrt(hann), "hann": hann, "hamming": 0.08 + 0.92 * hann}[window]
    synthesis = analysis if window == "sqrt-hann" else np.ones(size)
    padded = np.pad(audio, ((0, 0), (size, size)))
    wanted, weight = np.zeros(padded.shape), np.zeros(padded.shape[1])
    for at in range(0, padded.shape[1] - size, hop):
        frame = padded[:, at : at + size]
        frame = frame - np.average(frame, axis=1, weights=analysis**2)[:, None]
        wanted[:, at : at + size] += np.fft.irfft(np.fft.rfft(frame * analysis) * gains) * synthesis
        weight[at : at + size] += analysis * synthesis
    stft = Frames(size / 10_000, 1 - hop / size, window).stft(10_000)
    output = run_whole(Spectral(stft, Scaling(gains), 2), audio.T).T
    inner = slice(size, 4000 - size)
    assert output[:, inner] == pytest.approx(wanted[:, size:][:, inner] / weight[size], abs=1e-6)


def test_the_power_is_scipys_spectrogram():
    audio, window = white((1, 4096)), np.sin(np.pi * (np.arange(512) + 0.5) / 512)
    spectra = signal.stft(audio[0], window=window, nperseg=512, boundary=None)[2].T
    power = power_of(Frames().stft(16_000).analyse(audio.T))
    assert power == pytest.approx(np.abs(spectra) ** 2, rel=1e-3, abs=1e-11)
