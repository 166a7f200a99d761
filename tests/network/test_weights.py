import io
import zipfile

import numpy as np
import pytest
from signals import RATE, white

from unhiss import UnhissError, configure, enhance
from unhiss.network.weights import SHIPPED, Weights, load_weights
from unhiss.storage import save_arrays

EDGES = load_weights(SHIPPED).edges


def test_the_shipped_weights_are_small_and_carry_their_credits():
    assert SHIPPED.stat().st_size < 4e6
    assert load_weights(SHIPPED).credits == (SHIPPED.parents[1] / "CREDITS.md").read_text("utf-8")


def test_other_weights_are_used_and_read_again_when_they_change(tmp_path):
    path, arrays, noise = tmp_path / "mine.npz", load_weights(SHIPPED).arrays, white(RATE)
    Weights(arrays, EDGES, "").save(path)
    method = configure("learned", {"prior.model": str(path)})
    assert np.array_equal(enhance(noise, RATE, method=method), enhance(noise, RATE))
    heads = {name: 0 * values for name, values in arrays.items() if ".head." in name}
    heads["backward.head.bias"][:16:2] = 100
    Weights(arrays | heads, EDGES, "").save(path)
    assert enhance(noise, RATE, method=method).std() > 0.9 * noise.std()


def test_frames_that_it_was_not_trained_on_are_refused():
    with pytest.raises(UnhissError, match=r"0\.032 s"):
        enhance(white(100), RATE, method=configure("learned", {"frames.overlap": 0.75}))


def test_unusable_weights_are_refused_by_name(tmp_path):
    path, arrays = tmp_path / "mine.npz", load_weights(SHIPPED).arrays | {"edges": EDGES}

    def refusal():
        with pytest.raises(UnhissError, match=r"mine\.npz") as caught:
            configure("learned", {"prior.model": str(path)})
        return str(caught.value)

    assert "no such file" in refusal()
    save_arrays(path, "unhiss network", 3, arrays, "")
    assert "upgrade" in refusal()
    save_arrays(path, "unhiss codebook", 1, arrays, "")
    assert "codebook" in refusal()
    for change in ({"live.place": np.zeros(3)}, {"edges": -EDGES}, {"edges": np.array(1)}):
        save_arrays(path, "unhiss network", 2, arrays | change, "")
        assert "not those of this network" in refusal()
    for place in (np.full((16, 64), np.nan), np.array([{}], object)):
        save_arrays(path, "unhiss network", 2, arrays | {"live.place": place}, "")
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
            outcomes.add(len(load_weights(path).edges))
        except UnhissError as error:
            outcomes.add(str(error).count("\n"))
    assert outcomes == {0, len(EDGES)}
