import sys
from pathlib import Path

import pytest

from unhiss.export import export_onnx


def test_it_writes_the_model_and_replaces_it_only_if_asked(unhiss):
    pytest.importorskip("onnx")
    assert unhiss("export", "-o", "a.onnx").out == "a.onnx\n"
    assert "--overwrite" in unhiss("export", "-o", "a.onnx").err
    options = ["--rate", "8000", "--no-dereverb", "--max-reduction", "12", "--overwrite"]
    assert unhiss("export", "-o", "a.onnx", *options).status == 0
    export_onnx("b.onnx", 8000, dereverb=False, max_reduction_db=12)
    assert Path("a.onnx").read_bytes() == Path("b.onnx").read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rate", "16"], "sample rate"),
        (["--max-reduction", "-3"], "0 dB or more"),
        (["--model", "lost.npz"], "lost.npz"),
        ([], '"export" extra'),
    ],
)
def test_what_it_cannot_do_is_one_line(options, message, unhiss, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    result = unhiss("export", "-o", "a.onnx", *options)
    assert (result.status, result.err.count("\n"), message in result.err) == (1, 1, True)
    assert not Path("a.onnx").exists()
