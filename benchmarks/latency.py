"""How long a live block and a whole command take: `python -m benchmarks.latency`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import unhiss
from unhiss.audio import resample

_EXAMPLE = Path(__file__).parent.parent / "examples/noisy.flac"
_NOISEREDUCE = (
    "import noisereduce, scipy.io.wavfile as w; rate, x = w.read('in.wav');"
    " w.write('peer.wav', rate, noisereduce.reduce_noise(x, rate))"
)


def block_times() -> None:
    audio, rate = unhiss.read(_EXAMPLE)
    blocks = np.resize(resample(audio, rate, 48_000), (60_000, 480))
    enhancer, times = unhiss.Enhancer(48_000), np.empty(len(blocks))
    for i, block in enumerate(blocks):
        start = time.perf_counter()
        enhancer.process(block)
        times[i] = 1000 * (time.perf_counter() - start)
    median, rare, worst = np.percentile(times, [50, 99.9, 100])
    print(f"10 ms at 48 kHz: median {median:.2f} ms, 99.9 % {rare:.2f} ms, worst {worst:.2f} ms")


def command_times(folder: Path) -> None:
    def seconds(*arguments: str) -> float:
        start = time.perf_counter()
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
        subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            check=True,
        )
        return time.perf_counter() - start

    audio, rate = unhiss.read(_EXAMPLE)
    unhiss.write(folder / "in.wav", np.int16(np.resize(audio, 10 * rate) * 32767), rate)
    ours = ("-m", "unhiss", "enhance", "in.wav", "--overwrite")
    print(f"The command's first run: {seconds(*ours):.1f} s")
    own, peer = np.min([(seconds(*ours), seconds("-c", _NOISEREDUCE)) for _ in range(5)], axis=0)
    print(f"Ten seconds of audio: the command {own:.2f} s, a noisereduce script {peer:.2f} s")


if __name__ == "__main__":
    block_times()
    with tempfile.TemporaryDirectory() as temporary:
        command_times(Path(temporary))
