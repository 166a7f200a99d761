"""Each stage against its published equations, written plainly."""

import numpy as np
import pytest
from scipy import special

from unhiss import gain, stages
from unhiss.stages.masking import BARK_EDGES
from unhiss.studies.multistage2021.printed import SmoothedVariance

FREQUENCY = np.fft.rfftfreq(512, 1 / 16_000)


def agree(result, wanted, share=1.0, rel=2e-3):
    """`share` allows for rounding that tips a threshold the other way."""
    return np.isclose(result, wanted, rtol=rel, atol=1e-12).mean() >= share


@pytest.fixture(scope="module")
def given(power):
    """Plausible contents for a frame, as the earlier stages would leave it."""
    rng, noise = np.random.default_rng(0), np.tile(np.median(power, axis=0), (len(power), 1))
    prior = np.maximum(power / noise - 1, 0.01) * rng.lognormal(0, 0.5, power.shape)
    rows = {
        "noise_power": noise,
        "posterior_snr": power / noise,
        "prior_snr": prior,
        "gain": prior / (1 + prior),
        "rough_amplitude": prior / (1 + prior) * np.sqrt(power),
        "masking": rng.random(power.shape),
        "speech_presence": rng.random(power.shape),
        "last_speech_snr": np.roll(prior, 1, axis=0),
        "last_speech_power": np.roll(prior * noise, 1, axis=0),
    }
    return {name: values.astype(np.float32) for name, values in rows.items()}


def across(values):
    return np.convolve(values, [0.25, 0.5, 0.25], "same")


def presence(absence, xi, gamma):
    odds = absence / np.maximum(1 - absence, 1e-30)
    return 1 / (1 + odds * (1 + xi) * np.exp(-gamma * xi / (1 + xi)))


def test_spp(run, power):
    noise, mean, xi, wanted = np.float64(power[:8].mean(axis=0)), 0.5, 10**1.5, []
    for row in power:
        p = presence(0.5, xi, row / noise)
        mean = 0.9**0.5 * mean + (1 - 0.9**0.5) * p
        p = np.where(mean > 0.99, np.minimum(p, 0.99), p)
        noise = 0.8**0.5 * noise + (1 - 0.8**0.5) * ((1 - p) * row + p * noise)
        wanted.append(noise)
    assert agree(run(stages.Spp(), "noise_power"), wanted, 0.995)


def test_imcra(run, power):
    start = np.float64(power[:8].mean(axis=0))
    average, last, wanted = start / 1.47, 1, []
    smoothed, least, current = (np.array([start, start]) for _ in range(3))
    stored = [smoothed.copy()] * 8

    def follow(which, values):
        smoothed[which] = 0.9 * smoothed[which] + 0.1 * values
        least[which] = np.minimum(least[which], smoothed[which])
        current[which] = np.minimum(current[which], smoothed[which])
        return 1.66 * least[which]

    for t, row in enumerate(np.float64(power)):
        gamma = row / (1.47 * average)
        xi = np.maximum(0.92 * last + 0.08 * np.maximum(gamma - 1, 0), 10**-1.8)
        last = (xi / (1 + xi)) ** 2 * np.exp(special.exp1(gamma * xi / (1 + xi))) * gamma
        floor = follow(0, across(row))
        quiet = (row < 4.6 * floor) & (smoothed[0] < 1.67 * floor)
        mean = across(quiet * row) / np.maximum(across(quiet), 1e-9)
        floor = follow(1, np.where(across(quiet) > 0, mean, smoothed[1]))
        absence = np.clip((3 - row / floor) / 2, 0, 1) * (smoothed[0] < 1.67 * floor)
        kept = 0.85 + 0.15 * presence(absence, xi, gamma)
        average = kept * average + (1 - kept) * row
        wanted.append(1.47 * average)
        if (t + 1) % 15 == 0:
            stored = [*stored[1:], current.copy()]
            least[:], current[:] = np.min(stored, axis=0), smoothed
    assert agree(run(stages.Imcra(), "noise_power"), wanted, 0.99, rel=0.01)


def test_first_frames_skips_those_that_are_not_whole(run, power):
    assert agree(run(stages.FirstFrames(5), "noise_power")[-1], power[3:8].mean(axis=0))


def test_decision_directed_and_two_step(run, given):
    gamma = given["posterior_snr"]
    xi = np.maximum(0.98 * given["last_speech_snr"] + 0.02 * np.maximum(gamma - 1, 0), 10**-2.5)
    assert agree(run(stages.DecisionDirected(), "prior_snr", **given), xi)
    refined = np.maximum((xi / (1 + xi)) ** 2 * gamma, 10**-2.5)
    assert agree(run(stages.TwoStep(), "prior_snr", **given), refined)


def test_first_pass_directed(run, given):
    last, wanted = 1, []
    for gamma in given["posterior_snr"]:
        wanted.append(np.maximum(0.98 * last + 0.02 * np.maximum(gamma - 1, 0), 10**-2.5))
        last = gain(wanted[-1], gamma) ** 2 * gamma
    assert agree(run(stages.FirstPassDirected(), "prior_snr", **given), wanted, 0.999, rel=0.02)


@pytest.mark.parametrize("subtract", ["speech", "noise"])
def test_the_separation_papers_eq_8(run, given, power, subtract):
    variance, wanted = 0, []
    for row, noise in zip(power, given["noise_power"], strict=True):
        subtracted = noise if subtract == "noise" else variance
        variance = 0.98 * variance + 0.02 * np.maximum(row - subtracted, 0)
        wanted.append(np.maximum(variance / noise, 1e-8))
    assert agree(run(SmoothedVariance(subtract), "prior_snr", **given), wanted)


def test_presence_directed(run, given):
    given = given | {"speech_presence": given["gain"]}
    nearby = [given["gain"][:, max(k - 8, 0) : k + 9].mean(axis=1) for k in range(257)]
    kept = np.interp(np.transpose(nearby), [0.3, 0.7], [0.98, 0.9])
    xi = kept * given["last_speech_snr"] + (1 - kept) * np.maximum(given["posterior_snr"] - 1, 0)
    assert agree(run(stages.PresenceDirected(), "prior_snr", **given), np.maximum(xi, 10**-2.5))

    stage = stages.PresenceDirected(speech_min_db=0, pause_margin_db=10, subtraction=0)
    scale, least = (np.interp(kept, [0.9, 0.98], [1, pause]) for pause in (0.1, 10**-2.5))
    xi = kept * given["last_speech_snr"] + (1 - kept) * scale * given["posterior_snr"]
    assert agree(run(stage, "prior_snr", **given), np.maximum(xi, least))
    assert agree(run(stage, "posterior_snr", **given), scale * given["posterior_snr"])


def test_cepstrum_smoothing(run, given):
    n, wanted, voiced = np.arange(257), [], 0
    profile = np.select([n <= 2, n <= 19], [0.5, 0.7], 0.97) ** 0.5
    factor, smoothed = profile, None
    for noise, gamma in zip(given["noise_power"], np.float64(given["posterior_snr"]), strict=True):
        cepstrum = np.fft.irfft(np.log(noise * np.maximum(gamma - 1, 1e-3)))[:257]
        low_passed = np.convolve(cepstrum, np.hamming(8) / np.hamming(8).sum(), "same")
        pitch = 53 + np.argmax(low_passed[53:229])
        factor = 0.96**0.5 * factor + (1 - 0.96**0.5) * profile
        if low_passed[pitch] > 0.2 and cepstrum[1] > 0:
            factor[pitch - 2 : pitch + 3], voiced = 0.2**0.5, voiced + 1
        smoothed = cepstrum if smoothed is None else factor * smoothed + (1 - factor) * cepstrum
        spectrum = np.fft.rfft(np.r_[smoothed, smoothed[-2:0:-1]]).real
        wanted.append(np.maximum(np.exp(spectrum + np.euler_gamma / 2) / noise, 10**-2.5))
    assert voiced
    assert agree(run(stages.CepstrumSmoothed(), "prior_snr", **given), wanted, 0.999, rel=0.01)


def test_masking(run, given, power):
    speech = gain(given["prior_snr"], given["posterior_snr"]) ** 2 * power
    band, i = np.searchsorted(BARK_EDGES, FREQUENCY, "right") - 1, np.arange(1, 23)
    delta = i[:, None] - i + 0.474
    spreading = 10 ** ((15.81 + 7.5 * delta - 17.5 * np.sqrt(1 + delta**2)) / 10)
    khz = (np.array(BARK_EDGES[:22]) + np.r_[BARK_EDGES[1:22], 8000]) / 2000
    hearing = 3.64 * khz**-0.8 - 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) + 0.001 * khz**4
    wanted = []
    for t, row in enumerate(speech):
        tonality = min(10 * np.log10(np.exp(np.log(row).mean()) / row.mean()) / -60, 1)
        offset = tonality * (14.5 + i) + 5.5 * (1 - tonality)
        threshold = spreading @ np.bincount(band, row) * 10 ** (-offset / 10) / spreading.sum(1)
        weights = np.exp(np.arange(-t, 1) * 0.008 / 3)
        level = np.average(speech[: t + 1].sum(axis=1), weights=weights)
        threshold = np.maximum(threshold, level * 10 ** ((hearing - 65) / 10))
        wanted.append(((threshold - threshold.min()) / np.ptp(threshold))[band])
    assert run(stages.Masking(), "masking", **given) == pytest.approx(np.array(wanted), abs=0.01)


def test_alpha_rules(run, given):
    share = given["rough_amplitude"] / given["rough_amplitude"].max(axis=1, keepdims=True)
    assert agree(run(stages.PeakWeighted(), "alpha", **given), 0.55 * share * (share >= 0.25))
    plourde = 0.5 + 0.4 * np.maximum(FREQUENCY - 2000, 0) / 6000
    assert agree(run(stages.FrequencyWeighted(), "alpha"), -2 * plourde)


def test_beta_rules(run, given, power):
    noise, masking = given["noise_power"], given["masking"]
    excess = np.maximum(np.sqrt(power) - np.sqrt(noise), 0) ** 2
    snr = 10 * np.log10(excess.sum(axis=1) / noise.sum(axis=1))[:, None]
    by_frame = np.clip(0.25 * snr + 1.75, 0.001, 4)
    masked = 0.942 + 0.121 * snr + 0.981 * masking + 0.187 * np.maximum(snr + 6.7, 0) * masking
    masked = np.clip(masked, 0.001, 4)
    place = np.log10(FREQUENCY / 16.54 + 1) / np.log10(8000 / 16.54 + 1)
    rising = stages.Cochlear(low=0.2, high=1)
    for rule, wanted in [
        (stages.FrameSnr(), by_frame),
        (stages.Masked(), masked),
        (stages.Cochlear(), 1 - 0.8 * place),
        (stages.MaskedCochlear(cochlear=rising), masked * (0.2 + 0.8 * place) / 0.6),
    ]:
        assert np.abs(run(rule, "beta", **given) - wanted).max() < 1e-3


@pytest.mark.parametrize("scale", ["linear", "decibels"])
def test_shape_rule(run, given, scale):
    xi = given["prior_snr"] if scale == "linear" else 10 * np.log10(given["prior_snr"])
    wanted = 1 + 2 * (xi.mean(axis=1) - xi.min(axis=1)) / np.ptp(xi, axis=1)
    assert agree(run(stages.SnrAdaptive(scale=scale), "shape", **given), wanted[:, None])


def test_floors(run, given, power):
    g, gamma, masking = given["gain"], given["posterior_snr"], given["masking"]
    y, last, p = np.sqrt(power), np.sqrt(given["last_speech_power"]), given["speech_presence"]
    rho = 5.28 * masking + 1
    mixed = (p * given["rough_amplitude"] + (1 - p) * last) / y
    for floor, wanted in [
        (stages.LowCut(-20, 70, -40), np.where(FREQUENCY < 70, 0.01, np.maximum(g, 0.1))),
        (stages.Fixed(-20, low_cut_hz=70), np.where(FREQUENCY < 70, 0.1, np.maximum(g, 0.1))),
        (stages.MaskedSubtraction(), np.where(gamma > rho, g, np.sqrt(0.015 * masking / gamma))),
        (stages.Recursive(0.1), np.where(g > 0.1, g, (0.1 * y + last) / (2 * y))),
        (stages.PresenceSmoothed(1), np.where(g > rho, g, mixed)),
        (stages.PresenceSmoothed(), np.where(g > 0.05 * rho, g, mixed)),
    ]:
        assert agree(run(floor, "gain", **given), wanted, 0.9999)


def test_om_lsa(run, given):
    def ramp(x):
        return np.interp(10 * np.log10(x), [-10, -5], [0.005, 1])

    def averaged(x, bins):
        window = np.hanning(bins + 2)[1:-1]
        return np.convolve(x, window / window.sum(), "same")

    zeta, before, peak, wanted = 0, 0, 1, []
    for xi, gamma, g in zip(given["prior_snr"], given["posterior_snr"], given["gain"], strict=True):
        zeta = 0.7 * zeta + 0.3 * np.float64(xi)
        now = zeta[FREQUENCY >= 50].mean()
        if now <= 0.1:
            in_frame = 0.005
        elif now > before:
            in_frame, peak = 1, np.clip(now, 1, 10)
        else:
            in_frame = ramp(now / peak)
        before, absence = now, 1 - ramp(averaged(zeta, 3)) * ramp(averaged(zeta, 31)) * in_frame
        p = presence(absence, xi, gamma) * (absence < 0.9)
        wanted.append(g**p * (10 ** (-18 / 20)) ** (1 - p))
    assert agree(run(stages.PresenceWeighted(), "gain", **given), wanted, 0.999)
