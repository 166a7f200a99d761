"""Training, storing and loading a classifier of one's own."""

from dataclasses import replace

import numpy as np
import pytest
import signals
from scipy.signal import lfilter

import unhiss
from unhiss import UnhissError, estimate_snr
from unhiss.snr import LpFeatures, Recipe, SnrClassifier, shipped, train_classifier
from unhiss.storage import load_arrays, save_arrays

RATE = 8000
SMALL = Recipe(size=8, lowest_db=0, highest_db=16)


def drone(seed):
    return lfilter([1], [1, -1.5, 0.7], signals.white(4 * RATE, seed=seed))


@pytest.fixture(scope="module")
def speech():
    return signals.speech(21, RATE)


@pytest.mark.parametrize(
    "kind, feature", [("vq", "cepstrum"), ("gmm", "lsf"), ("gmm", "reflection"), ("vq", "combined")]
)
def test_a_classifier_learns_its_noise_and_survives_a_file(speech, kind, feature, tmp_path):
    recipe = replace(SMALL, kind=kind, features=LpFeatures(feature, 10))
    trained = train_classifier([speech], RATE, noise=[drone(0)], recipe=recipe, credits="Zoë's")
    trained.save(tmp_path / "drone.npz")
    loaded = SnrClassifier.load(tmp_path / "drone.npz")
    assert (loaded.features, loaded.credits) == (recipe.features, "Zoë's")
    for snr_db in (4, 12):
        noisy = unhiss.mix(speech[: 7 * RATE], drone(1), snr_db)
        estimate = estimate_snr(noisy, RATE, method=loaded)
        assert estimate == estimate_snr(noisy, RATE, method=trained)
        assert estimate.db == pytest.approx(snr_db, abs=1.5)
        assert estimate_snr(noisy, RATE, method=kind).db > snr_db + 6


def test_combined_features_give_the_mean_of_their_estimates(speech, tmp_path):
    noisy, readings = unhiss.mix(speech[: 4 * RATE], signals.white(4 * RATE), 3), []
    for name in ("cepstrum", "lsf", "reflection", "combined"):
        recipe = replace(SMALL, highest_db=6, features=LpFeatures(name))
        trained = train_classifier([speech], RATE, recipe=recipe)
        readings.append(estimate_snr(noisy, RATE, method=trained).db)
    assert len(set(readings)) == 4 and readings[3] == pytest.approx(np.mean(readings[:3]))

    trained.save(path := tmp_path / "model.npz")
    with pytest.raises(UnhissError, match="version 2"):
        load_arrays(path, "unhiss SNR classifier", 1)
    arrays, _ = load_arrays(path, "unhiss SNR classifier", 2)
    fewer = {name: arrays[name][:2] for name in ("weights", "means", "variances")}
    save_arrays(path, "unhiss SNR classifier", 2, arrays | fewer, "")
    with pytest.raises(UnhissError, match="incomplete"):
        SnrClassifier.load(path)


def test_decisions():
    soft = shipped("gmm")
    assert soft.snrs_db.tolist() == list(range(-1, 33))
    scores = np.full(34, -9.0)
    scores[10:14] = -4, -1, -2, -5
    assert soft.decide(scores) == pytest.approx((9 + 4 * 10 + 3 * 11) / 8)
    assert replace(soft, decision="hard").decide(scores) == 10
    with pytest.raises(UnhissError, match="did you mean 'hard'"):
        replace(soft, decision="harsh")


def test_the_seed_decides(speech):
    first, again, other = (
        train_classifier(
            [speech], RATE, recipe=replace(SMALL, highest_db=2, seed=seed)
        ).models.means
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_material_that_cannot_be_used(speech):
    for recordings, noise, cause in [
        ([speech[: 3 * RATE]], None, "too little"),
        ([np.zeros(60 * RATE)], None, "too little"),
        (speech, None, "list of recordings"),
        ([speech], [np.zeros(2 * RATE)], "not silent"),
    ]:
        with pytest.raises(UnhissError, match=cause):
            train_classifier(recordings, RATE, noise=noise)
    with pytest.raises(UnhissError, match="above the lowest"):
        Recipe(lowest_db=5, highest_db=5)


@pytest.mark.parametrize("kind", ["vq", "gmm"])
def test_a_damaged_file_gives_a_result_or_one_line(speech, kind, tmp_path):
    path, form, rng = tmp_path / "model.npz", "unhiss SNR classifier", np.random.default_rng(0)
    train_classifier([speech], RATE, recipe=replace(SMALL, kind=kind, highest_db=3)).save(path)
    whole, (arrays, _) = path.read_bytes(), load_arrays(path, form, 1)
    noisy, outcomes = speech[:RATE] + signals.white(RATE), []

    def attempt():
        try:
            estimate = estimate_snr(noisy, RATE, method=SnrClassifier.load(path))
            outcomes.append(estimate.low <= estimate.db <= estimate.high)
        except UnhissError as error:
            outcomes.append(str(error).startswith(str(path)) and "\n" not in str(error))

    for place in rng.integers(len(whole), size=15):
        path.write_bytes(whole[:place] + b"\xff" + whole[place + 1 :] * (place % 2))
        attempt()
    for name, values in arrays.items():
        values = np.atleast_1d(values)
        for wrong in (
            -values,
            0 * values,
            1e30 * values,
            values[1:],
            values.T,
            values[0],
            [values],
        ):
            save_arrays(path, form, 1, arrays | {name: np.array(wrong)}, "")
            attempt()
    assert all(outcomes)
    save_arrays(path, form, 3, arrays, "")
    with pytest.raises(UnhissError, match="version 3"):
        SnrClassifier.load(path)
