"""Each kernel against plain NumPy or SciPy."""

import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from separation.rooms import scene

from unhiss.separation import (
    Gauss,
    Ggd,
    Hybrid,
    Laplace,
    NaturalGradient,
    Pairwise,
    StudentT,
    cacgmm,
    hermitian,
    spatial_wiener,
    wiener,
)
from unhiss.separation import spectra as sums
from unhiss.separation.beamformer import wiener_beamformer
from unhiss.separation.demixer import Demixer
from unhiss.separation.framing import Framing
from unhiss.separation.noise import noise_covariance

rng = np.random.default_rng(0)


def as_complex(spectra):
    return spectra[:, :, 0].astype(complex) + 1j * spectra[:, :, 1]


def random_spectra(bins=9, channels=2, frames=37):
    return rng.standard_normal((bins, channels, 2, frames), np.float32)


def random_covariances(bins, size):
    root = rng.standard_normal((bins, size, size, 2)) @ [1, 1j]
    return root @ sums.adjoint(root)


def demixer_for(talkers=2, noise=None):
    samples = scene(2, microphones=talkers, talkers=talkers)[0]
    return Demixer(samples / samples.std(), Framing(16_000, 64), talkers, noise=noise)


@pytest.mark.parametrize("length", [1, 100, 5001])
@pytest.mark.parametrize(
    "framing", [Framing(8000, 80), Framing(8000, 45, 3, "hann"), Framing(8000, 32, 4, "hamming", 2)]
)
def test_the_transform_inverts(framing, length):
    samples = rng.standard_normal((length, 3), np.float32)
    assert np.allclose(framing.synthesise(framing.analyse(samples), length), samples, atol=1e-5)


def test_the_transform_matches_a_plain_one():
    samples = rng.standard_normal((640, 1), np.float32)
    window = scipy.signal.windows.cosine(128)
    plain = np.fft.rfft(samples[128:256, 0] * window / np.linalg.norm(window))
    assert np.allclose(as_complex(Framing(8000, 64).analyse(samples))[:, 0, 3], plain, atol=1e-5)


def test_sums_over_spectra():
    spectra, matrices = random_spectra(channels=3), random_covariances(9, 3)[:, :2]
    x, weights = as_complex(spectra), rng.random((3, 3, 37), np.float32)
    assert np.allclose(as_complex(sums.transform(spectra, matrices)), matrices @ x, atol=1e-4)
    assert np.allclose(sums.power_of(spectra), np.abs(x) ** 2)
    weighted = (np.repeat(weights, 4, axis=0)[:9] * x) @ sums.adjoint(x) / 37
    assert np.allclose(sums.covariance(spectra, weights, 4), weighted, atol=1e-5)
    assert np.allclose(sums.product(matrices, weighted), matrices @ weighted)


@pytest.mark.parametrize("reach", [0, 1, 4, 100])
def test_smoothing(reach):
    values = rng.random((9, 2, 5), np.float32)
    plain = [values[max(k - reach, 0) : k + reach + 1].mean(axis=0) for k in range(9)]
    assert np.allclose(sums.across_bins(values, reach), plain)
    padded = np.pad(values, ((0, 0), (0, 0), (1, 1)), mode="reflect")
    plain = (padded[..., :-2] + 2 * values + padded[..., 2:]) / 4
    assert np.allclose(sums.across_frames(values), plain)


def plain_wiener(variance, noise):
    """`(bins, frames, 2, 2)` filters, and the variances as matrices."""
    prior = variance.swapaxes(1, 2)[..., None] * np.eye(2)
    return prior @ np.linalg.inv(prior + noise), prior


def test_the_wiener_filter():
    spectra, noise = random_spectra(), random_covariances(9, 2)
    variance = rng.random((9, 2, 37), np.float32) + 0.01
    leak = 0.1 * variance.sum(axis=1)[..., None, None] * np.array([[1, -1], [-1, 1]])
    filters, _ = plain_wiener(variance, noise[:, None] + leak)
    plain = np.einsum("ktij,kjt->kit", filters, as_complex(spectra))
    assert np.allclose(as_complex(wiener.estimate(spectra, noise, variance, 0.1)), plain, atol=1e-4)

    filters, _ = plain_wiener(variance, noise[:, None])
    plain = np.einsum("ktij,kjt->kit", filters, as_complex(spectra))
    power, gain = wiener.measure(spectra, noise, variance, 1, 3)
    assert np.allclose(power, (np.abs(plain) ** 2).reshape(3, 3, 2, -1).sum(axis=1), atol=1e-4)
    gains = np.einsum("ktii->kit", filters).real
    assert np.allclose(gain, gains.reshape(3, 3, 2, -1).sum(axis=1), atol=1e-4)


@pytest.mark.parametrize("noise_level", [0, 0.01])
def test_a_pairwise_step_solves_the_generalised_eigenproblem(noise_level):
    demixer = demixer_for(noise=noise_level * random_covariances(65, 2))
    noise = demixer.noise.copy()
    y, before = as_complex(demixer.outputs), demixer.matrices.copy()
    variance = sums.across_bins(sums.power_of(demixer.outputs), 2) + np.float32(0.05)
    filters, prior = plain_wiener(variance, noise[:, None])
    s = np.einsum("ktij,kjt->kti", filters, y)
    expected = s[..., None] * s[:, :, None].conj() + prior - filters @ prior
    v = np.einsum("ktij,knt->knij", expected, 1 / variance) / y.shape[2]

    demixer.expect(variance, 1)
    Pairwise().improve(demixer)
    steps = demixer.matrices @ np.linalg.inv(before)
    for step, (first, second) in zip(steps, v, strict=True):
        values, vectors = scipy.linalg.eigh(second, first)
        rows = np.array([vectors[:, 1], vectors[:, 0] / np.sqrt(values[0])]).conj()
        assert np.allclose(np.abs(step @ np.linalg.inv(rows)), np.eye(2), atol=0.02)
    assert np.allclose(as_complex(demixer.outputs), steps @ y, atol=1e-3)
    assert np.allclose(demixer.noise, steps @ noise @ sums.adjoint(steps))


@pytest.mark.parametrize("talkers", [2, 3])
def test_pairwise_steps_never_raise_the_cost(talkers):
    demixer, costs = demixer_for(talkers), []
    for _, (variance, band) in zip(range(12), Laplace().variances(demixer), strict=False):
        r = np.sqrt(sums.power_of(demixer.outputs).sum(axis=0))
        determinants = np.log(np.abs(np.linalg.det(demixer.matrices)))
        costs.append(np.log(r.mean(axis=1)).sum() - determinants.mean())  # at its best scale
        demixer.expect(variance, band)
        Pairwise().improve(demixer)
    assert np.diff(costs).max() < 1e-4
    assert costs[-1] < costs[0] - 0.1


def test_a_natural_gradient_step():
    demixer = demixer_for()
    y, before = as_complex(demixer.outputs), demixer.matrices.copy()
    demixer.expect(*next(Laplace().variances(demixer)))
    gradient = np.eye(2) - (y / demixer.variance) @ sums.adjoint(y) / y.shape[2]
    NaturalGradient(0.01).improve(demixer)
    assert np.allclose(demixer.matrices, before + 0.01 * gradient @ before)


@pytest.mark.parametrize(
    ("prior", "score"),
    [
        (Laplace(), lambda r: 1 / r),
        (Ggd(), lambda r: 2 / (3 * r ** (4 / 3))),
        (StudentT(4), lambda r: 1 / (1 + r**2 / 4)),
        (Gauss(), lambda r: 1 / r**2),
    ],
)
def test_priors_have_the_published_scores(prior, score):
    r = np.linspace(0.2, 3, 9)
    assert np.ptp(prior.variance(r**2) * score(r)) < 1e-6


def test_hybrid_takes_ggd_in_the_strong_bins():
    demixer = demixer_for()
    energy = Hybrid().normalised_energy(demixer)
    variance, _ = next(Hybrid().variances(demixer))
    assert (energy.min(), energy.max()) == (0, 1)
    assert np.allclose(variance[energy >= 0.5], next(Ggd().variances(demixer))[0])
    assert np.allclose(variance[energy < 0.5], next(Laplace().variances(demixer))[0])


def test_noise_is_measured_between_words_and_past_a_mute():
    talkers, _ = scene(snr_db=100)
    mixing = 0.02 * np.array([[1, 0], [0.6, 0.8]], np.float32)
    samples = talkers.T + mixing @ rng.standard_normal(talkers.T.shape, np.float32)
    spectra = Framing(16_000, 256).analyse(np.pad(samples.T, ((40_000, 0), (0, 0))))
    noise = noise_covariance(spectra, sums.power_of(spectra).sum(axis=1, keepdims=True), 64)
    np.testing.assert_allclose(noise[50:].mean(axis=0), mixing @ mixing.T, rtol=0.3)


def random_places(talkers, size, bins=9):
    return cacgmm.normalised(random_covariances(bins * talkers, size).reshape(bins, -1, size, size))


def test_packed_outer_products():
    spectra = random_spectra(channels=3)
    packed = hermitian.outer_products(spectra).reshape(9, 3, 3, -1).transpose(0, 3, 1, 2)
    x = as_complex(spectra)
    assert np.allclose(hermitian.unpack(packed), np.einsum("kit,kjt->ktij", x, x.conj()), atol=1e-5)


@pytest.mark.parametrize(("talkers", "size"), [(1, 2), (4, 2), (3, 5), (8, 8)])
def test_the_mixtures_expectation(talkers, size):
    spectra, places = random_spectra(channels=size), random_places(talkers, size)
    trust, weights = rng.random((9, 37), np.float32), rng.random((3, talkers, 37), np.float32)
    x = as_complex(spectra)
    q = np.einsum("kit,knij,kjt->knt", x.conj(), np.linalg.inv(places), x).real
    posterior = np.repeat(weights, 3, axis=0) / (np.linalg.det(places).real[..., None] * q**size)
    posterior /= posterior.sum(axis=1, keepdims=True)
    trusted = trust[:, None] * posterior

    found = cacgmm.e_step(spectra, trust, places, weights, 3)
    assert np.allclose(found.counts, trusted.reshape(3, 3, talkers, -1).sum(axis=1), atol=1e-3)
    assert np.allclose(found.variance, posterior * q / size, rtol=1e-2, atol=1e-4)
    scatter = size * np.einsum("knt,kit,kjt->knij", trusted / q, x, x.conj())
    assert np.allclose(found.scatter, scatter, atol=1e-2)


@pytest.mark.parametrize(("talkers", "size"), [(1, 2), (4, 2), (3, 5), (8, 8)])
def test_the_spatial_wiener_filter(talkers, size):
    spectra, places = random_spectra(channels=size), random_places(talkers, size)
    start, x = rng.random((9, talkers, 37), np.float32) + 0.01, as_complex(spectra)
    variance, costs = start.astype(float), []
    for step in range(3):
        inverse = np.linalg.inv(np.einsum("knt,knij->ktij", variance, places))
        u = np.einsum("ktij,kjt->kit", inverse, x)
        costs.append(np.vdot(x, u).real - np.log(np.linalg.det(inverse).real).sum())
        if step < 2:
            heard = np.einsum("kit,knij,kjt->knt", u.conj(), places, u).real
            variance *= np.sqrt(heard / np.einsum("knij,ktji->knt", places, inverse).real)
    assert costs == sorted(costs, reverse=True)

    first = np.broadcast_to(np.eye(size, dtype=complex)[0], places.shape[:3])
    found = as_complex(spatial_wiener.source_images(spectra, places, start, first, 2))
    assert np.allclose(found, variance * (places[:, :, 0] @ u), atol=5e-3)
    assert np.allclose(found.sum(axis=1), x[:, 0], atol=5e-3)


def test_the_beam_for_a_talker_with_no_echo_is_mvdr():
    noise, steering = random_covariances(9, 4), rng.standard_normal((9, 4, 1, 2)) @ [1, 1j]
    solved = sums.adjoint(np.linalg.solve(noise, steering))
    mvdr = steering[:, :1] * solved / (solved @ steering)
    assert np.allclose(
        wiener_beamformer(noise + 5 * steering @ sums.adjoint(steering), noise), mvdr, atol=1e-2
    )
