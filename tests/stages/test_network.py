import io
import zipfile

import numpy as np
import pytest
from scipy.special import expit
from signals import RATE, speech, white

import unhiss
from unhiss import UnhissError, configure, enhance
from unhiss.stages.features import BAND_EDGES
from unhiss.stages.weights import SHIPPED, Weights, load_weights
from unhiss.storage import save_arrays


def plain_features(power, noise):
    edges = np.minimum(BAND_EDGES, power.shape[1] - 1)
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


def plain_network(features, weights):
    """The gain of each band, frame by frame."""
    states = {}

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def lstm(name, x):
        hidden, cell = states.get(name, (0 * x, 0))
        gates = sum(
            v @ weights[f"{name}.weight_{part}_l0"].T + weights[f"{name}.bias_{part}_l0"]
            for part, v in (("ih", x), ("hh", hidden))
        )
        write, keep, new, read = np.split(gates, 4, axis=-1)
        cell = expit(keep) * cell + expit(write) * np.tanh(new)
        states[name] = expit(read) * np.tanh(cell), cell
        return x + states[name][0]

    def mix(name, x, summary, news):
        padded = np.pad(summary, ((1, 1), (0, 0)))
        return x + linear(name, np.hstack([x, padded[:-2], summary, padded[2:], news])).clip(0)

    for frame in features:
        padded = np.pad(frame, ((4, 4), (0, 0)))
        windows = np.array([padded[at : at + 16].ravel() for at in range(0, 128, 8)])
        x = (windows @ weights["embed.weight"].T + weights["place"]).clip(0)
        summary = linear("first_summary", x)
        whole = lstm("whole_memory", linear("gather", summary.ravel()).clip(0))
        news = linear("scatter", whole).reshape(16, 16)
        x = lstm("group_memory", mix("first_mix", x, summary, news))
        x = mix("second_mix", x, linear("second_summary", x), news)
        offset, trust = linear("head", x).reshape(128, 2).T
        yield expit(2 * (frame[:, 1] + offset + trust * frame[:, 0]))


@pytest.mark.parametrize("rate", [8000, 16_000, 48_000])
def test_the_compiled_network_matches_a_plain_one(rate):
    method = configure("learned", {"prior.listen_ahead": False})
    trace = unhiss.trace(speech(3, rate) + white(3 * rate), rate, method=method)
    features = plain_features(trace.power, trace.noise_power)
    gains = np.array(list(plain_network(features, load_weights(SHIPPED).arrays)))
    bins = np.arange(min(len(trace.frequency) - 1, BAND_EDGES[-1]))
    wanted = np.maximum(gains[:, np.searchsorted(BAND_EDGES, bins, "right") - 1], 0.01)
    error_db = np.abs(20 * np.log10(trace.gain[:, bins] / wanted))
    assert error_db.mean() < 0.05
    assert error_db.max() < 0.5


def test_the_shipped_weights_are_small_and_carry_their_credits():
    assert SHIPPED.stat().st_size < 2e6
    assert load_weights(SHIPPED).credits == (SHIPPED.parents[1] / "CREDITS.md").read_text("utf-8")


def test_other_weights_are_used_and_read_again_when_they_change(tmp_path):
    path, arrays, noise = tmp_path / "mine.npz", load_weights(SHIPPED).arrays, white(RATE)
    Weights(arrays, "").save(path)
    method = configure("learned", {"prior.model": str(path)})
    assert np.array_equal(enhance(noise, RATE, method=method), enhance(noise, RATE))
    Weights(arrays | {"head.bias": np.tile(np.float32([100, 0]), 8)}, "").save(path)
    assert enhance(noise, RATE, method=method).std() > 0.9 * noise.std()


def test_frames_that_it_was_not_trained_on_are_refused():
    with pytest.raises(UnhissError, match=r"0\.032 s"):
        enhance(white(100), RATE, method=configure("learned", {"frames.overlap": 0.75}))


def test_unusable_weights_are_refused_by_name(tmp_path):
    path, arrays = tmp_path / "mine.npz", load_weights(SHIPPED).arrays

    def refusal():
        with pytest.raises(UnhissError, match=r"mine\.npz") as caught:
            configure("learned", {"prior.model": str(path)})
        return str(caught.value)

    assert "no such file" in refusal()
    save_arrays(path, "unhiss network", 2, arrays, "")
    assert "upgrade" in refusal()
    save_arrays(path, "unhiss codebook", 1, arrays, "")
    assert "codebook" in refusal()
    save_arrays(path, "unhiss network", 1, arrays | {"place": np.zeros(3)}, "")
    assert "not those of this network" in refusal()
    for place in (np.full((16, 64), np.nan), np.array([{}], object)):
        save_arrays(path, "unhiss network", 1, arrays | {"place": place}, "")
        assert "damaged" in refusal()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("place.npy", bytes(70 << 20))
    assert "64 MB" in refusal()


def test_fuzzed_weights_load_or_give_one_line(tmp_path):
    rng, outcomes = np.random.default_rng(0), set()
    members = zipfile.ZipFile(SHIPPED)
    for case in range(120):
        if case % 2:  # inside an array's header, where the archive's checksum cannot help
            victim, buffer = rng.choice(members.namelist()), io.BytesIO()
            with zipfile.ZipFile(buffer, "w") as archive:
                for name in members.namelist():
                    content = bytearray(members.read(name))
                    if name == victim:
                        content[rng.integers(130)] = rng.integers(32, 127)
                    archive.writestr(name, content)
            data = buffer.getvalue()
        else:
            data = bytearray(SHIPPED.read_bytes())
            data[-rng.integers(1, 2000)] ^= 1 << rng.integers(8)
            data = data[: rng.integers(len(data))] if case % 6 == 0 else data
        (path := tmp_path / f"{case}.npz").write_bytes(data)
        try:
            outcomes.add(len(load_weights(path).layers))
        except UnhissError as error:
            outcomes.add(str(error).count("\n"))
    assert outcomes == {0, 10}
