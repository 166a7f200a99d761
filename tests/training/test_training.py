import shutil

import numpy as np
import pytest
from signals import CLIPS, RATE, level_db, speech, white

import unhiss

torch = pytest.importorskip("torch")

from training.__main__ import main  # noqa: E402
from training.corpus import load_corpus  # noqa: E402
from training.examples import make_example  # noqa: E402
from training.network import PriorNetwork  # noqa: E402
from training.scenes import Scene, SceneMaker  # noqa: E402
from unhiss.stages.weights import SHIPPED, load_weights  # noqa: E402


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    shutil.copytree(CLIPS, root / "speech")
    (root / "noise").mkdir()
    (root / "rooms").mkdir()
    for seed in range(3):
        unhiss.write(root / f"noise/{seed}.wav", white(48_000, 0.1, seed), 48_000)
        echo = white(4000, 0.2, seed) * np.exp(-np.arange(4000) / 500)
        unhiss.write(root / f"rooms/{seed}.wav", echo, RATE)
    return {kind: [root / kind] for kind in ("speech", "noise", "rooms")}


def test_the_package_runs_the_network_that_was_trained():
    noisy = speech(4) + white(4 * RATE)
    network, arrays = PriorNetwork(), load_weights(SHIPPED).arrays
    network.load_state_dict({name: torch.tensor(values) for name, values in arrays.items()})
    features = make_example(Scene(noisy, noisy, RATE), is_live=False).features
    gains = network(torch.from_numpy(features)[:, None])[0].sigmoid().detach().numpy()[:, 0, :64]
    method = unhiss.configure("learned", {"prior.listen_ahead": False})
    assert unhiss.trace(noisy, RATE, method=method).gain[: len(gains), :64] == pytest.approx(
        gains, abs=0.025
    )


def test_scenes_are_seeded_and_validation_is_unseen(folders, tmp_path):
    learning, held_out = load_corpus(**folders, cache=tmp_path).split()
    for kind in folders:
        names = [{r.name for r in getattr(side, kind)} for side in (learning, held_out)]
        assert all(names)
        assert not names[0] & names[1]
    first, second = SceneMaker(learning, 2.048, 1), SceneMaker(learning, 2.048, 1)
    for _ in range(40):
        scene = first.scene()
        assert np.array_equal(scene.noisy, second.scene().noisy)
        assert all(np.isfinite(part).all() for part in make_example(scene, is_live=False))


def test_a_run_learns_resumes_and_gives_weights_that_enhance_takes(folders, tmp_path, capsys):
    main(**folders, output=tmp_path, hours=0.02, batch=2, from_scratch=True, rate=0.01)
    first = capsys.readouterr().out.splitlines()
    main(**folders, output=tmp_path, hours=0.025, batch=2, from_scratch=True)
    second = capsys.readouterr().out.splitlines()
    before, after, resumed = (line.split()[6].rstrip(",") for line in [*first, second[0]])
    assert float(after) < float(before)
    assert second[0].startswith("Step 6 of 8")
    assert resumed == after
    method = unhiss.configure("learned", {"prior.model": str(tmp_path / "weights.npz")})
    assert level_db(unhiss.enhance(white(RATE), RATE, method=method)) < level_db(white(RATE)) - 6
