"""Choosing the codec, depth, rate and bit rate that keep the most of a sound."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import av

from unhiss.audio.formats import MPEG_1_KBITS, MPEG_2_KBITS, Format
from unhiss.audio.pyav import MP3_DELAY
from unhiss.audio.source import Sound

_ENCODERS = {"mp3": "libmp3lame", "opus": "libopus", "vorbis": "libvorbis"}
_DEFAULT_BITS_PER_CHANNEL = 96_000
_AC3_KBITS = (*MPEG_1_KBITS, 384, 448, 512, 576, 640)
_ENCODER_DELAYS = {"aac": 1024, "mp3": MP3_DELAY, "mp2": 481, "ac3": 256, "eac3": 256, "opus": 312}
_SAMPLE_FORMATS = {  # in order of preference
    "s8": ("u8", "s16"),
    "s16": ("s16", "s32"),
    "s24": ("s32",),
    "s32": ("s32",),
    "f32": ("flt", "s32"),
    "f64": ("dbl", "flt", "s32"),
}


@dataclass(frozen=True)
class Encoding:
    codec: av.Codec
    rate: int
    layout: av.AudioLayout
    sample_format: av.AudioFormat
    bits: int
    options: dict[str, str]
    skip: int  # samples at the start that the encoder's own delay replaces; negative to add
    tail: int  # samples of silence that push the last of the sound out of the encoder

    @property
    def has_full_scale(self) -> bool:
        """Whether a louder sample is clipped, as it is stored or else as it is played."""
        return not (self.codec.lossless and self.sample_format.packed.name in ("flt", "dbl"))


def encodings(sound: Sound, form: Format, bit_rate: Callable[[], int]) -> Iterator[Encoding]:
    """Ways to write `sound` in `form`, the nearest first. `bit_rate` measures a lossy source's."""
    for name in _codec_names(sound, form):
        try:
            codec = av.Codec(_ENCODERS.get(name, name), "w")
        except av.codec.codec.UnknownCodecError:
            continue
        if not codec.experimental:
            yield _encoding(codec, sound, form, bit_rate)


def _codec_names(sound: Sound, form: Format) -> list[str]:
    own = av.Codec(sound.codec, "r")
    is_exact = own.lossless or sound.codec.startswith(("pcm_", "adpcm_"))
    # Its own kind of container may take more than is listed. An unknown delay would shift it.
    stays = sound.demuxer == form.demuxer and form.muxer not in ("opus", "mp2")
    stays &= is_exact or sound.codec in (*_ENCODER_DELAYS, "wmav2")
    stays &= not sound.codec.startswith(("adpcm_g722", "pcm_s64"))
    names = [sound.codec] if sound.codec in form.codecs or stays else []
    nearest = ["opus"] if sound.codec == "vorbis" else []
    if is_exact or form.codecs[0].startswith("pcm_"):
        nearest += ["pcm_u8", "pcm_s8"] if sound.depth == "s8" else [f"pcm_{sound.depth}"]
        nearest += ["pcm_s16"] if sound.depth in ("s8", "s16") else ["pcm_s24"]
    names += [name for start in nearest for name in form.codecs if name.startswith(start)]
    return [*names, form.codecs[0]]


def _encoding(codec: av.Codec, sound: Sound, form: Format, bit_rate: Callable[[], int]) -> Encoding:
    name, channels = codec.canonical_name, sound.layout.nb_channels
    rates = sorted(codec.audio_rates or [sound.rate])
    rate = next((rate for rate in rates if rate >= sound.rate), rates[-1])
    wanted = _SAMPLE_FORMATS[sound.depth if codec.lossless else "f32"]
    offered = {sample.packed.name: sample for sample in codec.audio_formats or ()}
    sample_format = next(offered[kind] for kind in (*wanted, *offered) if kind in offered)

    bits, options = sample_format.bits, {}
    if name == "flac" and sound.depth == "s32":
        options = {"bits_per_raw_sample": "32", "strict": "experimental"}
    elif sample_format.packed.name == "s32" and (
        name in ("flac", "alac") or "24" in name or sound.depth == "s24"
    ):
        bits, options = 24, {"bits_per_raw_sample": "24"}
    elif name.startswith("adpcm_") and sound.block_align.bit_count() == 1:
        options = {"block_size": str(sound.block_align)}
    elif not codec.lossless and not name.startswith(("pcm_", "adpcm_")):
        options = {"b": str(_bit_rate(name, sound, rate, bit_rate))}

    layout = sound.layout
    if name == "opus":
        options["vbr"] = "off"  # or cleaner sound would fall below the source's bit rate
        if channels > 2 and layout.name not in ("3.0", "quad", "5.0", "5.1", "6.1", "7.1"):
            layout = av.AudioLayout(f"{channels} channels")
            options["mapping_family"] = "255"
    elif "channels" in layout.name and channels <= (2 if name.startswith("pcm_") else 8):
        layout = av.AudioLayout(f"{channels}c")  # the usual one for that many

    # Where a container cannot mark the delay, the source starts with its own. Two would add up.
    unmarked = form.demuxer not in ("mov", "matroska", "ogg") and form.muxer != "mp3"
    same = name == sound.codec and form.demuxer == sound.demuxer
    skip = _ENCODER_DELAYS.get(name, 0) if unmarked and same else 0
    if name == "wmav2":  # whose decoder drops a frame more than the encoder adds
        skip = -512 if rate <= 16_000 else -1024 if rate <= 22_050 else -2048
    tail = 0 if codec.delay else _ENCODER_DELAYS.get(name, 0) - max(skip, 0)
    return Encoding(codec, rate, layout, sample_format, bits, options, skip, tail)


def _bit_rate(name: str, sound: Sound, rate: int, measure: Callable[[], int]) -> int:
    channels = sound.layout.nb_channels
    lossy = av.Codec(sound.codec, "r").lossy and not sound.codec.startswith("pcm_")
    source = measure() if lossy else 0
    default = min(_DEFAULT_BITS_PER_CHANNEL, 4 * rate) * channels
    if name == sound.codec and source:
        # A second generation needs some bits to spare, and AAC's rate control runs a little low.
        wanted = max(source * 1.1, default / 2) if name == "aac" else source
    else:
        wanted = max(source, default)
    if name in ("mp3", "mp2", "ac3"):
        steps = _AC3_KBITS if name == "ac3" else MPEG_1_KBITS if rate > 24_000 else MPEG_2_KBITS
        enough = (k for k in steps if 1000 * k >= wanted and (k != 40 or name == "mp3"))
        return 1000 * next(enough, steps[-1])
    if name == "opus":
        return min(-int(-wanted // 400) * 400, 256_000 * channels)  # whole bytes in 20 ms
    return int(wanted)
