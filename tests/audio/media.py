"""Media files for the tests, made with PyAV or by hand and never with unhiss."""

import io
import struct
from fractions import Fraction

import av
import numpy as np

from unhiss.audio import rewrite
from unhiss.audio.pyav import KEEP_TAG_BYTES


def sweep(seconds=1.0, rate=16_000, channels=1):
    """Never repeats, so that a shift shows; its length is no multiple of any frame."""
    time = np.arange(int(seconds * rate) + 37) / rate
    noise = np.random.default_rng(0).standard_normal(len(time))
    mono = 0.4 * np.sin(2 * np.pi * (300 + 300 * time) * time) + 0.01 * noise
    return (mono[:, None] / np.arange(1, channels + 1)).astype(np.float32)


def snr_db(reference, other):
    reference, other = reference.reshape(len(reference), -1), other.reshape(len(other), -1)
    return 10 * np.log10(np.sum(reference**2) / (np.sum((reference - other) ** 2) + 1e-20))


class Gain:
    """Holds half a second back, as an enhancer does."""

    def __init__(self, rate, channels, gain=1.0):
        self.held, self.lag, self.gain = np.empty((0, channels), np.float32), rate // 2, gain

    def process(self, block):
        both = np.concatenate([self.held, block * np.float32(self.gain)])
        self.held = both[-self.lag :]
        return both[: -self.lag]

    def flush(self):
        return self.held


def copy(source, target, **options):
    return rewrite(source, target, Gain, **options)


def make(
    path, codec, audio, rate, *, muxer=None, options=None, codec_options=None, tags=None,
    layout=None, sample_format=None, extras=None, first=None, start=0.0, gap=0.0,
):  # fmt: skip
    """`extras(container)` adds streams and returns their packets; `first` does so before the sound.

    `gap` comes after 0.5 s.
    """
    layout = layout or {1: "mono", 2: "stereo"}[audio.shape[1]]
    with av.open(f"file:{path}", "w", muxer, container_options=options) as container:
        container.metadata.update(tags or {})
        packets = first(container) if first else []
        stream = container.add_stream(codec, rate, codec_options, layout=layout)
        if sample_format:
            stream.codec_context.format = sample_format
        packets += extras(container) if extras else []
        for packet in encoded(stream, audio):
            if packet.pts is not None:
                late = start + gap * (packet.pts >= rate / 2)
                packet.pts = packet.dts = packet.pts + round(late * rate)
            packets.append(packet)
        container.mux(
            sorted(packets, key=lambda p: p.dts * p.time_base if p.dts else 0 if p.size else 1e9)
        )
    return path


def encoded(stream, audio):
    packets, codec = [], stream.codec_context
    for start in range(0, len(audio), 1000):
        part = audio[start : start + 1000].reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(part, "flt", codec.layout.name)
        frame.sample_rate, frame.pts, frame.time_base = codec.rate, start, Fraction(1, codec.rate)
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def pictures(
    container, codec="mpeg4", pixels="yuv420p", count=10, rotation=0, *, rate=10, size=(32, 32),
    aspect=None,
):  # fmt: skip
    stream = container.add_stream(codec, rate, width=size[0], height=size[1], pix_fmt=pixels)
    if aspect:
        stream.codec_context.sample_aspect_ratio = aspect
    if rotation:
        stream.set_display_rotation(rotation)
    packets = []
    for index in range(count):
        shade = np.full((*size[::-1], 3), 20 * index % 256, np.uint8)
        frame = av.VideoFrame.from_ndarray(shade, "rgb24")
        frame.pts, frame.time_base = index, Fraction(1, rate)
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def cover(container):
    packets = pictures(container, "png", "rgb24", count=1)
    packets[0].stream.disposition = av.stream.Disposition.attached_pic
    return packets


def packets_of(path, **which):
    """The time in seconds and the bytes of each packet."""
    with av.open(str(path)) as container:
        packets = [packet for packet in container.demux(**which) if packet.size]
        return [(float((p.pts or 0) * p.time_base), bytes(p)) for p in packets]


def facts(path):
    with av.open(str(path)) as container:
        sound = container.streams.audio[0].codec_context
        return sound.codec.canonical_name, sound.format.name, sound.rate, sound.layout.name


def tags_of(path):
    with av.open(str(path), **KEEP_TAG_BYTES) as container:
        tags = container.metadata | container.streams.audio[0].metadata
        return {key.lower(): value for key, value in tags.items()}


def pcm16(audio):
    return np.rint(audio * 32768).astype("<i2").tobytes()


def wav_bytes(data, rate=16_000, channels=1, size=None, chunks=b""):
    size = len(data) if size is None else size
    fmt = struct.pack("<IHHIIHH", 16, 1, channels, rate, rate * channels * 2, channels * 2, 16)
    riff = struct.pack("<I", min(size + 36 + len(chunks), 2**32 - 1))
    return b"RIFF" + riff + b"WAVEfmt " + fmt + chunks + b"data" + struct.pack("<I", size) + data


def chunk(name, body, order="<"):
    return name + struct.pack(f"{order}I", len(body)) + body + bytes(len(body) % 2)


def chunks_of(data, order="<"):
    """The names and bodies in a WAV or AIFF file whose sizes are all right."""
    found, start = [], 12
    assert struct.unpack_from(f"{order}I", data, 4)[0] == len(data) - 8
    while start < len(data):
        name, size = struct.unpack_from(f"{order}4sI", data, start)
        found.append((name, data[start + 8 : start + 8 + size]))
        start += 8 + size + size % 2
    assert start == len(data)
    return found


class Pipe(io.RawIOBase):
    """Cannot seek, and moves a few bytes at a time, splitting samples."""

    def __init__(self, data=b""):
        self.source, self.written = io.BytesIO(data), b""

    def read(self, count):
        return self.source.read(min(count, 333))

    def write(self, data):
        self.written += bytes(data[:1000])
        return len(data[:1000])


def sphere_bytes(data):
    fields = (
        f"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i {len(data) // 2}\n"
        "sample_rate -i 16000\nsample_n_bytes -i 2\nsample_byte_format -s2 01\nend_head\n"
    )
    return fields.encode().ljust(1024) + data
