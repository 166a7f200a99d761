"""Streams a recording through an exported model. unhiss only reads and writes the files.

unhiss export --rate 16000 -o unhiss.onnx
python examples/stream_onnx.py unhiss.onnx examples/noisy.flac clean.wav
"""

import sys

import numpy as np
import onnxruntime

import unhiss
from unhiss.dsp.samples import Floats


def open_model(path: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a hop is too little work to share
    return onnxruntime.InferenceSession(path, options)


def stream(model: onnxruntime.InferenceSession, noisy: Floats) -> Floats:
    (hop,), (state_size,) = (port.shape for port in model.get_inputs())
    state, hops = np.zeros(state_size, np.float32), []
    # The output is a hop late, so a hop of silence brings out the end.
    for samples in np.pad(noisy, (0, -len(noisy) % hop + hop)).reshape(-1, hop):
        cleaned, state = model.run(None, {"samples": samples, "state": state})
        hops.append(cleaned)
    return np.concatenate(hops)[hop : hop + len(noisy)]


if __name__ == "__main__":
    model_path, source, destination = sys.argv[1:]
    model, (noisy, rate) = open_model(model_path), unhiss.read(source)
    model_rate = int(model.get_modelmeta().custom_metadata_map["rate"])
    if noisy.ndim > 1 or rate != model_rate:
        sys.exit(f"{source}: this model takes one channel at {model_rate} Hz")
    unhiss.write(destination, stream(model, noisy), rate)
