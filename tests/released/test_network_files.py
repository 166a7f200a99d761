import shutil
from pathlib import Path

import numpy as np
import pytest
from signals import CLIPS, RATE, level_db, live, speech, white

import unhiss

FILES = Path(__file__).parent / "network"
NOISY = speech(4) + white(4 * RATE)


def test_released_weights_sound_as_they_did():
    method = unhiss.configure("learned", {"prior.model": str(FILES / "weights.npz")})
    outputs = unhiss.enhance(NOISY, RATE, method=method), live(NOISY, method=method)
    for output, wanted in zip(outputs, unhiss.read(FILES / "cleaned.flac")[0].T, strict=True):
        assert level_db(output - wanted) < level_db(wanted) - 60
    with pytest.raises(unhiss.UnhissError, match="cannot take out echo"):
        unhiss.enhance(NOISY, RATE, method=method, dereverb=True)


@pytest.mark.parametrize(("changes", "db"), [({}, -40), ({"floor.level_db": -60}, -60)])
def test_released_weights_keep_their_floor_unless_another_is_set(changes, db):
    method = unhiss.configure("learned", {"prior.model": str(FILES / "weights.npz")} | changes)
    gains = unhiss.trace(NOISY, RATE, method=method).gain
    assert 20 * np.log10(gains.min()) == pytest.approx(db, abs=0.1)


def test_a_released_checkpoint_opens_whole_and_goes_on(tmp_path, capsys):
    pytest.importorskip("torch")
    from training.__main__ import main
    from training.checkpoint import Checkpoint

    with np.load(FILES / "checkpoint.npz") as old:
        arrays = Checkpoint.load(FILES / "checkpoint.npz").arrays
        for before, now in {
            "average/gather.weight": "average/live.blocks.0.gather.weight",
            "0/2/momentum": "momentum/live.blocks.0.gather.weight",
            "1/0/exp_avg_sq": "variance/live.place",
        }.items():
            assert np.array_equal(old[before], arrays[now])

    shutil.copy(FILES / "checkpoint.npz", tmp_path)
    (tmp_path / "noise").mkdir()
    unhiss.write(tmp_path / "noise/hiss.wav", white(RATE), RATE)
    main(speech=[CLIPS], noise=[tmp_path / "noise"], output=tmp_path, hours=0.005, batch=2)
    assert [line[:11] for line in capsys.readouterr().out.splitlines()] == [
        "Step 3 of 5",
        "Step 5 of 5",
    ]
    method = unhiss.configure("learned", {"prior.model": str(tmp_path / "weights.npz")})
    assert level_db(unhiss.enhance(white(RATE), RATE, method=method)) < level_db(white(RATE)) - 15
