import shutil

import numpy as np
import pytest
from signals import CLIPS, RATE, level_db, speech, white

import unhiss

torch = pytest.importorskip("torch")


from training.__main__ import main  # noqa: E402
from training.batches import Batch  # noqa: E402
from training.corpus import load_corpus, split  # noqa: E402
from training.examples import make_example  # noqa: E402
from training.learner import Learner  # noqa: E402
from training.loss import Loss  # noqa: E402
from training.lstm import lstm  # noqa: E402
from training.network import Network  # noqa: E402
from training.scenes import SCENE_KINDS, Scene, SceneMaker  # noqa: E402
from training.soap import Soap  # noqa: E402
from unhiss.network.design import DESIGN  # noqa: E402
from unhiss.network.weights import Weights  # noqa: E402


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


@pytest.mark.parametrize("dereverb", [True, False])
def test_the_package_runs_the_network_that_is_trained(dereverb, tmp_path):
    torch.manual_seed(0)
    network, loss = Network(DESIGN).requires_grad_(False), Loss(DESIGN.edges)
    for name, values in network.named_parameters():
        values.copy_(
            (values + torch.randn_like(values) * (0.005 if "head" in name else 0.03)).half()
        )
    arrays = {name: values.numpy() for name, values in network.named_parameters()}
    Weights(arrays, DESIGN.edges, "").save(tmp_path / "random.npz")
    noisy = speech(4.096) + white(256 * 256)
    changes = {"prior.model": str(tmp_path / "random.npz"), "floor.level_db": -80}
    for number, name in enumerate(["fast", "auto"]):
        output = unhiss.enhance(
            noisy, RATE, method=unhiss.configure(name, changes), dereverb=dereverb
        )
        scene = Scene(output, noisy, RATE, not dereverb, 0, np.zeros(256))
        batch = Batch.of([make_example(scene, DESIGN.edges, False)], torch.device("cpu"))
        state = torch.zeros(1, network.state_size)
        answer = network(batch.levels, batch.phases, batch.keeps_room, state)[0][number]
        spectra = loss.output(answer, batch).spectra.detach()
        ours, theirs = (loss.in_other_frames(x)[0][:400].numpy() for x in (spectra, batch.clean))
        assert level_db(ours - theirs) < level_db(theirs) - 38


def test_the_compilable_lstm_is_pytorchs():
    memory, x = torch.nn.LSTM(16, 16), torch.randn(9, 3, 16, requires_grad=True)
    state, inputs = torch.randn(2, 1, 3, 16), [x, *memory.parameters()]
    outputs = memory(x, tuple(state))[0], lstm(x, inputs[1:], *state[:, 0])[0]
    ours, theirs = ((y, *torch.autograd.grad(y.sin().sum(), inputs)) for y in outputs)
    assert all(torch.allclose(*pair, atol=1e-5) for pair in zip(ours, theirs, strict=True))


def test_scenes_are_seeded_and_validation_is_unseen(folders, tmp_path):
    learning, held_out = split(load_corpus(folders, tmp_path))
    for kind in folders:
        names = [{recording.name for recording in side[kind]} for side in (learning, held_out)]
        assert all(names)
        assert not names[0] & names[1]
    first, second = (SceneMaker(learning, np.random.default_rng(1)) for _ in range(2))
    for kind in [*SCENE_KINDS] * 3:
        scene = first.scene(kind, chunks=2)
        assert np.array_equal(scene.noisy, second.scene(kind, chunks=2).noisy)
        example = make_example(scene, DESIGN.edges, is_stream=False)
        assert all(np.isfinite(part).all() for part in example)


def test_steps_lower_the_loss():
    torch.manual_seed(0)
    clean, cpu = speech(2.048), torch.device("cpu")
    scene = Scene(clean, clean + white(len(clean)), RATE, False, 0, np.ones(128))
    batch = Batch.of([make_example(scene, DESIGN.edges, False)], cpu)
    learner = Learner(Network(DESIGN), cpu, compiled=False)
    state = torch.zeros(1, learner.network.state_size)
    losses = [learner.learn(batch, state, 0.001, step)[0] for step in range(15)]
    assert losses[-1] < losses[0] - 0.05


def test_soap_is_not_slowed_by_correlated_inputs():
    torch.manual_seed(0)
    inputs = (torch.randn(256, 16) * torch.logspace(-2, 0, 16)) @ torch.randn(16, 16)
    wanted = inputs @ torch.randn(16, 4)

    def error_after(optimiser_of):
        weights = torch.zeros(16, 4, requires_grad=True)
        optimiser = optimiser_of([weights], weight_decay=0)
        for step in range(200):
            optimiser.param_groups[0]["lr"] = 0.1 * (1 - step / 200)
            optimiser.zero_grad()
            (error := ((inputs @ weights - wanted) ** 2).mean()).backward()
            optimiser.step()
        return error.item()

    assert error_after(Soap) < error_after(torch.optim.Adam) / 10


def test_a_batch_splits_into_the_scenes_it_was_made_of():
    clean, cpu = speech(2.048), torch.device("cpu")
    scenes = [
        Scene(clean, clean + white(len(clean), seed=n), RATE, n, n, np.ones(128)) for n in (0, 1)
    ]
    examples = [make_example(scene, DESIGN.edges, False) for scene in scenes]
    for part, example in zip(Batch.of(examples, cpu).split(1), examples, strict=True):
        torch.testing.assert_close(part, Batch.of([example], cpu))


def test_a_residual_is_the_same_as_noise_in_the_clean_sound():
    clean, noise = (white(128 * 768, level, seed) for seed, level in enumerate([0.1, 0.05]))

    def batch(wanted):
        scene = Scene(wanted, clean + noise, 48_000, False, 0, np.ones(128))
        return Batch.of([make_example(scene, DESIGN.edges, False)], torch.device("cpu"))

    ours, theirs = batch(clean).with_residual(torch.tensor(0.3)), batch(clean + 0.3 * noise)
    scale = ours.noisy.norm() / theirs.noisy.norm()
    assert (ours.clean - scale * theirs.clean)[..., 8:].abs().max() < 1e-3  # above the mean's bins
    assert (ours.treble[:, :, 1] - scale * theirs.treble[:, :, 1]).abs().max() < 1e-3
    assert (ours.treble[:, :, 2] - theirs.treble[:, :, 2]).abs().max() < 1e-3


def test_a_run_resumes_and_gives_weights_that_enhance_takes(folders, tmp_path, capsys):
    main(**folders, output=tmp_path, hours=0.0068, batch=2, from_scratch=True)
    first = capsys.readouterr().out.splitlines()
    main(**folders, output=tmp_path, hours=0.009, batch=2, from_scratch=True)
    second = capsys.readouterr().out.splitlines()
    before, after, resumed = (line.split()[6].rstrip(",") for line in [*first, second[0]])
    assert second[0].startswith("Step 6 of 8")
    assert resumed == after != before
    method = unhiss.configure("learned", {"prior.model": str(tmp_path / "weights.npz")})
    assert level_db(unhiss.enhance(white(RATE), RATE, method=method)) < level_db(white(RATE)) - 6
