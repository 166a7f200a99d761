import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import signal, special
from signals import white

from unhiss.dsp import fastmath, layers
from unhiss.dsp.kernel import kernel
from unhiss.dsp.stft import Stft

exp, log, sigmoid, tanh = fastmath.exp, fastmath.log, fastmath.sigmoid, fastmath.tanh


@kernel
def apply_all(x, positive, out):
    for i in range(len(x)):
        out[0, i], out[1, i] = exp(x[i]), log(positive[i])
        out[2, i], out[3, i] = sigmoid(x[i]), tanh(x[i])


def test_fast_functions_match_numpy():
    x = np.linspace(-59, 59, 20_001, dtype=np.float32)
    positive = np.geomspace(1e-35, 1e35, len(x)).astype(np.float32)
    out = np.empty((4, len(x)), np.float32)
    apply_all(x, positive, out)
    assert out[0] == pytest.approx(np.exp(np.float64(x)), rel=1e-5)
    assert out[1] == pytest.approx(np.log(np.float64(positive)), abs=1e-5)
    assert out[2] == pytest.approx(special.expit(x), abs=1e-5)
    assert out[3] == pytest.approx(np.tanh(x), abs=1e-5)


def test_layers_match_matrix_products():
    weights, bias, x = white((128, 40), 1, 0), white(128, 1, 1), white((40, 16), 1, 2)
    out = np.empty(128 * 16, np.float32)
    layers.apply_shared(layers.shared_layer(weights, bias), x.ravel(), out)
    assert out.reshape(128, 16) == pytest.approx(weights @ x + bias[:, None], abs=1e-4)
    layers.apply_dense(layers.dense_layer(weights, bias), x[:, 0].copy(), out)
    assert out[:128] == pytest.approx(weights @ x[:, 0] + bias, abs=0.05)  # bfloat16


def test_layers_match_on_a_processor_with_narrow_vectors():
    test = f"{__file__}::test_layers_match_matrix_products"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    assert subprocess.run(command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}).returncode == 0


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
    output = Stft(size, hop, window, 2).filter(audio, lambda power: gains + 0 * power)
    inner = slice(size, output.shape[1])
    assert output[:, inner] == pytest.approx(wanted[:, size:][:, inner] / weight[size], abs=1e-6)


def test_the_power_is_scipys_spectrogram():
    audio, window = white((1, 4096)), np.sin(np.pi * (np.arange(512) + 0.5) / 512)
    spectra = signal.stft(audio[0], window=window, nperseg=512, boundary=None)[2].T
    power = Stft(512, 256, "sqrt-hann", 1).power(audio)
    assert power[:, 40:] == pytest.approx(np.abs(spectra[:, 40:]) ** 2, rel=0.02, abs=2e-9)
