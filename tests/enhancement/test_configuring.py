import json
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from signals import RATE, speech, white

from unhiss import UnhissError, configure, describe, enhance, stages
from unhiss.enhancement.catalogue import CATALOGUE, find_method


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_method_round_trips_through_plain_data(name):
    table = json.loads(json.dumps(describe(find_method(name))))
    assert configure("wiener", table) == find_method(name)


def test_dotted_keys_tables_and_stages_mean_the_same():
    wanted = replace(find_method("classic"), noise=stages.Imcra(bias=2), gain=stages.Wiener())
    for changes in [
        {"noise.bias": 2, "noise": "imcra", "gain": "wiener"},
        {"noise": {"stage": "imcra", "bias": 2}, "gain.stage": "wiener"},
        {"noise": stages.Imcra(bias=2), "gain": stages.Wiener()},
    ]:
        assert configure("classic", changes) == wanted


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"floor.level": -3}, "'floor.level'; did you mean 'floor.level_db'"),
        ({"floor.level_db": 3}, "floor.level_db must be a number from -120 to 0"),
        ({"noise": "imra"}, "noise stage 'imra'; did you mean 'imcra'"),
        ({"noise": 3}, "noise must be a NoiseTracker"),
        ({"gain.alpha": -5}, r"gain: the gain needs shape \+ alpha/2 > 0"),
        ({"gain.alpha.peak": 1}, "gain.alpha is a value"),
        ({"gain": "nowhere:Stage"}, "gain: cannot load"),
        ({"gain": "json:JSONDecoder"}, "must be a subclass of Gain"),
        ({"frames.overlap": 0.6}, "frames.overlap must leave a whole number"),
    ],
)
def test_a_mistake_names_the_key(changes, message):
    with pytest.raises(UnhissError, match=message):
        configure("mmse", changes)


def test_a_stage_in_plain_python_gives_what_the_compiled_one_does():
    @dataclass(frozen=True)
    class MyWiener(stages.Gain):
        def step(self, frame):
            frame.gain[:] = frame.prior_snr / (1 + frame.prior_snr)

    noisy = speech(2) + white(2 * RATE)
    mine = enhance(noisy, RATE, method=configure("wiener", {"gain": MyWiener()}))
    assert mine == pytest.approx(enhance(noisy, RATE, method="wiener"), abs=1e-5)


def test_a_stage_can_be_named_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "my_half.py").write_text(
        "from unhiss import stages\n"
        "class Half(stages.Gain):\n"
        "    def step(self, frame): frame.gain[:] = 0.5\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", sys.path.copy())
    method = configure("wiener", {"gain": "my_half:Half"})
    assert describe(method)["gain"] == {"stage": "my_half:Half"}
    assert np.std(enhance(white(RATE), RATE, method=method)) == pytest.approx(0.0075, rel=0.03)


@pytest.mark.parametrize("method", ["log-mmse", "weighted-beta"])
def test_a_careless_stage_cannot_upset_the_kernels(method):
    @dataclass(frozen=True)
    class Excess(stages.PriorSnr):
        less: object = 1

        def step(self, frame):
            frame.prior_snr[:] = frame.posterior_snr - self.less

    output = enhance(white(RATE), RATE, method=configure(method, {"prior": Excess()}))
    assert 0 < output.std() < white(RATE).std()
    with pytest.raises(UnhissError, match="Excess put NaN or infinity in prior_snr"):
        enhance(white(RATE), RATE, method=configure(method, {"prior": Excess(np.nan)}))


def test_a_method_can_be_described_by_its_name():
    assert describe("classic") == describe(configure("classic", {}))
    with pytest.raises(UnhissError, match="classic"):
        describe("clasic")
