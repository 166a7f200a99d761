"""The compiled network against a plain one, with random weights."""

import numpy as np
import pytest
from scipy.special import expit, log_expit, softmax
from signals import level_db, speech, white

import unhiss
from unhiss.dsp.processors import run_whole
from unhiss.dsp.spectral import Analysis, Estimate, Spectral
from unhiss.enhancement.backward import MOST_HELD_FRAMES
from unhiss.enhancement.catalogue import LEARNED
from unhiss.enhancement.denoiser import Denoiser
from unhiss.enhancement.learned import ASSESSMENT
from unhiss.network.bands import EDGES, FILTERED_BINS, band_of_each_bin
from unhiss.network.design import ASSESSMENTS, Design, Size
from unhiss.network.features import pitch_combs
from unhiss.network.weights import Weights

LOW = slice(FILTERED_BINS)


def plain_levels(power, noise):
    edges = np.minimum(EDGES, power.shape[1] - 1)
    bins = np.arange(power.shape[1])[:, None]
    means = ((edges[:-1] <= bins) & (bins < edges[1:])) / np.maximum(np.diff(edges), 1)
    weight, level, last, mean = 0, 0, 0, 0
    for row, noise_row in zip(np.float64(power), noise, strict=True):
        weight = np.exp(-0.016 / 1.5) * weight + 1
        level += (np.log(row[:640].sum()) - level) / weight
        bands, noise_bands = np.array([row, noise_row]) @ means + 1e-9 * np.exp(level)
        gamma = np.clip(bands / noise_bands, 1e-3, 1e6)
        xi = np.maximum(0.92 * last + 0.08 * np.maximum(gamma - 1, 0), 0.01)
        last, logs = (xi / (1 + xi)) ** 2 * gamma, np.log(bands)
        mean += (logs - mean) / weight
        yield np.stack([np.log(gamma), np.log(xi), logs - level + 8, logs - mean], axis=1) / 4


def plain_pass(inputs, weights, name, guesses=False):
    """The groups' channels, the head's outputs and the whole's channels, frame by frame."""
    states = {}

    def linear(layer, x):
        return x @ weights[f"{name}.{layer}.weight"].T + weights.get(f"{name}.{layer}.bias", 0)

    def lstm(layer, x):
        hidden, cell = states.get(layer, (0 * x, 0))
        gates = sum(
            v @ weights[f"{name}.{layer}.weight_{part}_l0"].T
            + weights[f"{name}.{layer}.bias_{part}_l0"]
            for part, v in (("ih", x), ("hh", hidden))
        )
        write, keep, new, read = np.split(gates, 4, axis=-1)
        cell = expit(keep) * cell + expit(write) * np.tanh(new)
        states[layer] = expit(read) * np.tanh(cell), cell
        return x + states[layer][0]

    def mix(layer, x, summary, global_context):
        padded = np.pad(summary, ((1, 1), (0, 0)))
        return x + linear(
            layer, np.hstack([x, padded[:-2], summary, padded[2:], global_context])
        ).clip(0)

    for frame in inputs:
        x = (linear("embed", frame) + weights[f"{name}.place"]).clip(0)
        for block in ("blocks.0", "blocks.1")[: 2 - guesses]:
            summary = linear(f"{block}.first_summary", x)
            whole = lstm(
                f"{block}.whole_memory", linear(f"{block}.gather", summary.ravel()).clip(0)
            )
            global_context = linear(f"{block}.scatter", whole).reshape(summary.shape)
            x = lstm(f"{block}.group_memory", mix(f"{block}.first_mix", x, summary, global_context))
            x = mix(f"{block}.second_mix", x, linear(f"{block}.second_summary", x), global_context)
        if guesses:
            yield x, x @ weights["guess.weight"].T + weights["guess.bias"], whole
        else:
            yield x, linear("head", x), whole


def plain_network(spectra, levels, weights, backward):
    """The gains of the bands, the filtered spectra, and the last pass's whole. Channels lead."""
    count, padded = len(levels), np.pad(spectra, ((0, 0), (1, 1), (1, 1)))
    signs = (-1) ** np.arange(FILTERED_BINS)
    own, last, following = (padded[:, t : t + count, 1:][..., LOW] for t in (1, 0, 2))
    below, above = padded[:, 1:-1, LOW], padded[:, 1:-1, 2:][..., LOW]
    neighbours = np.stack([own, signs * last, -below, -above, signs * following], axis=2)

    def coherence(a, b):
        product = 2 * sum(a * b.conj()) / (sum(abs(a) ** 2 + abs(b) ** 2) + 1e-30)
        return in_all_bands(np.stack([product.real, product.imag], axis=-1))

    def in_all_bands(values):
        return np.pad(values, ((0, 0), (0, levels.shape[1] - FILTERED_BINS), (0, 0)))

    def run(inputs, name, guesses=False):
        return map(np.array, zip(*plain_pass(inputs, weights, name, guesses), strict=True))

    def answer(head, logits):
        offset, trust = np.moveaxis(head[..., :16].reshape(count, -1, 2), -1, 0)
        parts = (
            head[:, :14, 16:]
            .reshape(count, 14, head.shape[2] // 16 - 1, 2, 8)
            .transpose(3, 0, 2, 1, 4)
        )
        taps = (parts[0] + 1j * parts[1]).reshape(count, parts.shape[2], FILTERED_BINS)
        return logits + 2 * (offset + trust * levels[..., 0]), taps

    phases = np.dstack([coherence(own, signs * last), coherence(own, -above)])
    wide = np.pad(levels, ((0, 0), (4, 4), (0, 0)))
    windows = np.stack([wide[:, at : at + 16].reshape(count, -1) for at in range(0, 160, 8)], 1)
    inputs = np.dstack([windows, phases.reshape(count, 20, -1)])
    x, head, whole = run(inputs, "live", guesses=backward)
    logits, taps = answer(head, 2 * levels[..., 1])
    if backward:
        root = np.exp(levels[:, LOW, 2] + log_expit(logits[:, LOW]) / 2)
        combs, scores = pitch_combs()
        pitches = softmax(40 * root @ scores.T / np.linalg.norm(root, axis=1)[:, None], axis=1)
        heard = [logits.clip(-8, 8) / 4, in_all_bands((pitches @ combs)[..., None])]
        features = np.dstack([levels, phases, coherence(signs * following, own), *heard])
        inputs = np.dstack([x, features.reshape(count, 20, -1)])[::-1]
        _, head, whole = (values[::-1] for values in run(inputs, "backward"))
        logits, taps = answer(head, logits)
    filtered = spectra.copy()
    filtered[..., 1:FILTERED_BINS] += (taps * neighbours[:, :, : taps.shape[1]]).sum(2)[..., 1:]
    return expit(logits), filtered, whole


class Replay:
    latency = 0

    def __init__(self, spectra):
        self.spectra = np.ascontiguousarray(spectra.swapaxes(0, 1), np.complex64)

    def process(self, spectra):
        given, self.spectra = np.split(self.spectra, [len(spectra)])
        return [Estimate(given, None)]

    def flush(self):
        return []


@pytest.mark.parametrize(
    ("rate", "channels", "dereverb", "most_db"),
    [(8000, 1, True, 100), (16_000, 2, False, 100), (48_000, 1, True, 6)],
)
@pytest.mark.parametrize("name", ["auto", "fast"])
def test_the_compiled_network_matches_a_plain_one(
    name, rate, channels, dereverb, most_db, tmp_path
):
    rng, design = np.random.default_rng(0), Design(EDGES, Size(2, 32, 16, 48), Size(2, 80, 16, 32))
    arrays = {
        key: np.float16(
            rng.normal(
                0, (0.1 if "head" in key or "guess" in key else 0.7) / np.sqrt(shape[-1]), shape
            )
        )
        for key, shape in design.shapes().items()
    }
    Weights(arrays, EDGES, "").save(tmp_path / "random.npz")
    method = unhiss.configure(
        name, {"prior.model": str(tmp_path / "random.npz"), "floor.level_db": -80}
    )
    noisy = speech(1.5, rate)[:, None] + white((round(1.5 * rate), channels))
    options = {"dereverb": dereverb, "max_reduction_db": most_db, "link": True}
    trace, stft = unhiss.trace(noisy, rate, method=method, **options), method.frames.stft(rate)
    analysis, least = Analysis(stft, channels), 10 ** (-most_db / 20)
    batches = [*analysis.process(noisy), *analysis.flush()]
    spectra = np.concatenate([batch.spectra for batch in batches]).swapaxes(0, 1)

    levels = np.array(list(plain_levels(trace.power, trace.noise_power)))
    for key in ("live", "backward"):
        arrays[f"{key}.place"] = arrays[f"{key}.place"] + (not dereverb) * arrays[f"{key}.room"]
    gains, filtered, whole = plain_network(spectra, levels, arrays, backward=name == "auto")
    gains = gains[:, band_of_each_bin(EDGES, spectra.shape[2])].clip(least)
    cleaned = least * spectra + (gains - least) * filtered
    together = (sum(cleaned * spectra.conj()).real / sum(abs(spectra) ** 2)).clip(0, 1)
    assert np.abs(trace.gain - together)[:, 1:].mean() < 0.003
    wanted = run_whole(Spectral(stft, Replay(cleaned), channels), noisy)
    assert level_db(trace.audio - wanted) < level_db(wanted) - 44
    if name == "auto":
        wanted = whole @ arrays["assessment.weight"].T + arrays["assessment.bias"]
        assessor = Denoiser(method, rate, channels, **options, findings=(ASSESSMENT,))
        found = run_whole(assessor.for_recording(), noisy)[:, 0, 0, :ASSESSMENTS]
        assert np.abs(found - wanted).mean() < 0.01 * wanted.std()


def test_blocks_change_nothing_where_the_backward_pass_can_hold_no_more():
    rate, full = 2000, MOST_HELD_FRAMES * 32
    noisy = white((full + 8000, 1)) * np.float32(1.1 + np.sin(np.arange(full + 8000) / 99))[:, None]
    noisy[full - 2500 : full - 1500] = 0  # a mute, just where the frames that stay begin
    whole = run_whole(Denoiser(LEARNED, rate, 1).in_one_piece(), noisy)
    processor = Denoiser(LEARNED, rate, 1).in_one_piece()
    parts = [*map(processor.process, np.array_split(noisy, 301)), processor.flush()]
    assert np.array_equal(np.concatenate(parts), whole)
