"""WAV files of every layout, made by hand, and their chunks."""

import struct

import av
import numpy as np
import pytest
from audio.media import Pipe, chunk, chunks_of, copy, facts, make, pcm16, sweep, tags_of, wav_bytes

from unhiss.audio import Reader, read

AUDIO = sweep(0.2, 16_000, 2)
STEPS = np.rint(AUDIO * 2**23).astype(np.int32)
CUE = struct.pack("<III4sIII", 1, 7, 800, b"data", 0, 0, 800)


def wav(data, tag=1, width=2, bits=None, order="<", extensible=False, before=b"", after=b""):
    stated = 8 * width if extensible else bits or 8 * width
    fields = 0xFFFE if extensible else tag, 2, 16_000, 32_000 * width, 2 * width, stated
    fmt = struct.pack(f"{order}HHIIHH", *fields)
    if extensible:
        fmt += struct.pack(f"{order}HHIIHH", 22, bits or 8 * width, 3, tag, 0, 16)
        fmt += bytes.fromhex("800000aa00389b71")
    body = chunk(b"fmt ", fmt, order) + before + chunk(b"data", data, order) + after
    return chunk(b"RIFF" if order == "<" else b"RIFX", b"WAVE" + body, order)


def decoded(source):
    with Reader(source) as reader:
        return np.concatenate(list(reader.blocks()))


@pytest.mark.parametrize("wrap", [bytes, Pipe])
@pytest.mark.parametrize("extensible", [False, True])
@pytest.mark.parametrize("kind", ["i2", "i3", "i4", "f4", "f8"])
def test_big_endian(kind, extensible, wrap):
    width = int(kind[1])
    high_first = (STEPS << 8).astype(">i4").view("u1").reshape(-1, 4)
    data = (high_first[:, :width] if kind[0] == "i" else AUDIO.astype(f">{kind}")).tobytes()
    file = wav(data, 1 if kind[0] == "i" else 3, width, order=">", extensible=extensible)
    np.testing.assert_allclose(decoded(wrap(file)), AUDIO, atol=2**-15)


@pytest.mark.parametrize("wrap", [bytes, Pipe])
@pytest.mark.parametrize(
    ("words", "extensible"),
    [(STEPS << 8, True), (STEPS << 8, False), (STEPS, False), (STEPS & 0xFFFFFF, False),
     (STEPS.astype("f4"), False)],
    ids=["extensible", "high", "low", "low, unsigned", "float"],
)  # fmt: skip
def test_24_bits_in_32(tmp_path, words, extensible, wrap):
    file = wav(bytes(800) + words.tobytes(), width=4, bits=24, extensible=extensible)
    written = copy(wrap(file), tmp_path / "b.wav")
    np.testing.assert_array_equal(read(written.path)[0][100:] * 2**23, STEPS)
    assert facts(written.path)[0] == "pcm_s24le"


def test_gsm_whose_size_counts_its_padding(tmp_path):
    fmt = struct.pack("<HHIIHHHH", 0x31, 1, 8000, 1625, 65, 0, 2, 320)
    file = chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", fmt) + chunk(b"data", bytes(3 * 65 + 1)))
    assert len(read(copy(file, tmp_path / "b.wav").path)[0]) == 3 * 320


def random_chunks(rng):
    names = [b"iXML", b"smpl", b"axml", b"cart", b"_PMX", b"umid", b"x1 y"]
    return [
        (names[rng.integers(7)], rng.bytes(rng.choice([0, 1, 5, 12, 999])))
        for _ in range(rng.integers(4))
    ]


def others(data):
    """The chunks before and after the sound, less those that any WAV file may have."""
    found = [one for one in chunks_of(data) if one[0] not in (b"fmt ", b"fact", b"JUNK")]
    at = [name for name, _ in found].index(b"data")
    return found[:at], found[at + 1 :]


@pytest.mark.parametrize("wrap", [bytes, Pipe])
@pytest.mark.parametrize("seed", range(20))
def test_any_chunks_come_over_byte_for_byte_and_in_place(tmp_path, seed, wrap):
    rng = np.random.default_rng(seed)
    before, after, width = random_chunks(rng), random_chunks(rng), rng.integers(1, 5)
    data = rng.bytes(2 * width * rng.integers(50))
    packed = [b"".join(chunk(*one) for one in part) for part in (before, after)]
    file = wav(data, width=width, before=packed[0], after=packed[1])
    written = copy(wrap(file), tmp_path / "b.wav")
    assert others(written.path.read_bytes()) == (before, after) and written.notes == ()
    if width < 4:  # float32 holds no more
        assert dict(chunks_of(written.path.read_bytes()))[b"data"] == data


def test_markers_stay_and_old_peaks_go(tmp_path):
    labels = b"adtl" + chunk(b"labl", struct.pack("<I", 7) + b"Take 2\0")
    kept = [(b"cue ", CUE), (b"LIST", labels)]
    after = b"".join(chunk(*one) for one in [*kept, (b"levl", bytes(120))])
    file = wav(pcm16(AUDIO), before=chunk(b"PEAK", bytes(24)), after=after)
    assert others(copy(file, tmp_path / "b.wav").path.read_bytes()) == ([], kept)
    out = Pipe()
    copy(file, out)
    assert others(copy(Pipe(out.written), tmp_path / "c.wav").path.read_bytes()) == (kept, [])


def test_a_cue_point_becomes_a_chapter(tmp_path):
    written = copy(wav(pcm16(AUDIO), after=chunk(b"cue ", CUE)), tmp_path / "b.mka")
    with av.open(str(written.path)) as container:
        (chapter,) = container.chapters()
    times = [float(chapter[edge] * chapter["time_base"]) for edge in ("start", "end")]
    assert times == pytest.approx([0.05, len(AUDIO) / 16_000])


def test_a_chunk_with_no_padding_after_it(tmp_path):
    file = wav(pcm16(AUDIO), before=chunk(b"iXML", b"odd")[:-1])
    assert others(copy(file, tmp_path / "b.wav").path.read_bytes())[0] == [(b"iXML", b"odd")]


def test_the_chunks_of_a_big_endian_file_are_turned_round(tmp_path):
    cue = struct.pack(">III4sIII", 1, 7, 800, b"data", 0, 0, 800)
    info = b"INFO" + chunk(b"INAM", b"Take\0", ">")
    after = chunk(b"cue ", cue, ">") + chunk(b"LIST", info, ">") + chunk(b"odd1", b"ab", ">")
    written = copy(wav(bytes(4000), order=">", after=after), tmp_path / "b.wav")
    assert (b"cue ", CUE) in chunks_of(written.path.read_bytes())
    assert tags_of(written.path)["title"] == "Take" and "'odd1'" in written.notes[0]


def test_a_chunk_with_no_place_is_named(tmp_path):
    file = wav_bytes(pcm16(AUDIO)) + chunk(b"iXML", b"<a/>")
    assert "'iXML'" in copy(file, tmp_path / "b.flac").notes[0]
    assert "'iXML'" in copy(Pipe(file), Pipe()).notes[0]


def test_aiff_markers_are_kept(tmp_path):
    data = make(tmp_path / "a.aiff", "pcm_s16be", AUDIO, 16_000).read_bytes()
    marker = b"MARK", struct.pack(">HHI4p", 1, 1, 800, b"cut")
    written = copy(chunk(b"FORM", data[8:] + chunk(*marker, ">"), ">"), tmp_path / "b.aiff")
    assert marker in chunks_of(written.path.read_bytes(), ">")


@pytest.mark.parametrize("wrap", [bytes, Pipe])
def test_a_tag_in_front_of_the_header_becomes_a_chunk(tmp_path, wrap):
    tag = b"ID3\3\0\0\0\0\1\x0e" + b"TIT2\0\0\0\4\0\0\0Ann" + bytes(128)
    sound = pcm16(sweep())
    written = copy(wrap(tag + wav_bytes(sound)), tmp_path / "b.wav").path
    assert chunks_of(written.read_bytes())[-2:] == [(b"id3 ", tag), (b"data", sound)]
    assert tags_of(written)["title"] == "Ann"
