"""The exported graph, streamed as the example does it, gives what `Enhancer` gives."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from signals import RATE, level_db, live, speech, white

import unhiss
from unhiss.export import export_onnx
from unhiss.network.bands import EDGES
from unhiss.network.design import Design, Size
from unhiss.network.weights import Weights

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

from examples import stream_onnx  # noqa: E402

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "unhiss.onnx"
    export_onnx(path, RATE)
    return path


@pytest.fixture(scope="module")
def random_weights(tmp_path_factory):
    """Unlike trained ones, they are sure to use the filter, the room and a second block."""
    design = Design(EDGES, Size(2, 32, 16, 48), None)
    shapes = design.shapes().items()
    arrays = {name: white(shape, 0.1, seed) for seed, (name, shape) in enumerate(shapes)}
    path = tmp_path_factory.mktemp("weights") / "random.npz"
    Weights(arrays, EDGES, "").save(path)
    return path


def streamed(path, audio):
    return stream_onnx.stream(stream_onnx.open_model(str(path)), audio)


def agreement_db(ours, theirs):
    return level_db(theirs) - level_db(ours - theirs)


@pytest.mark.parametrize(
    ("rate", "options"),
    [
        (4_000, {}),
        (16_000, {"dereverb": False}),
        (44_100, {"max_reduction_db": 12}),
        (48_000, {}),
    ],
)
def test_it_matches_the_enhancer(rate, options, random_weights, tmp_path):
    noisy = speech(1.5, rate) + white(rate * 3 // 2)
    export_onnx(tmp_path / "model.onnx", rate, model=random_weights, **options)
    method = unhiss.configure("learned", {"prior.model": str(random_weights)})
    expected = live(noisy, rate, method=method, dehum=False, **options)
    assert agreement_db(streamed(tmp_path / "model.onnx", noisy), expected) > 60


@pytest.mark.parametrize("scale", [1e-3, 1, 32768])
def test_it_matches_through_silence_a_mute_and_an_offset(scale, shipped):
    noisy = speech(4) + white(4 * RATE) + np.float32(0.1)
    noisy[:3000] = noisy[20_000:25_000] = 0
    noisy[35_000:45_000] = white(10_000, 1e-4)
    noisy *= scale
    cleaned, expected = streamed(shipped, noisy), live(noisy, dehum=False)
    assert agreement_db(cleaned, expected) > 50
    assert agreement_db(cleaned[37_000:43_000], expected[37_000:43_000]) > 40  # 0.1 dB of gain
    assert not cleaned[:3000].any()
    assert not cleaned[21_000:24_000].any()


def test_samples_that_are_not_numbers_count_as_zeros(shipped):
    broken, mended = white(RATE), white(RATE)
    broken[5000:5003], mended[5000:5003] = (np.nan, np.inf, -1e30), 0
    assert np.array_equal(streamed(shipped, broken), streamed(shipped, mended))


def test_it_is_standard_onnx_and_carries_the_credits(shipped):
    model = onnx.load(shipped)
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    assert len({node.name for node in model.graph.node}) == len(model.graph.node)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    assert metadata == {"rate": str(RATE), "credits": unhiss.stages.Network().weights.credits}


def test_the_example_cleans_a_file(shipped, tmp_path, monkeypatch):
    noisy, clean = ROOT / "examples/noisy.flac", tmp_path / "clean.wav"
    monkeypatch.setattr(sys, "argv", ["stream_onnx.py", *map(str, (shipped, noisy, clean))])
    runpy.run_path(stream_onnx.__file__, run_name="__main__")
    expected = live(unhiss.read(noisy)[0], dehum=False)
    assert agreement_db(unhiss.read(clean)[0], expected) > 50
