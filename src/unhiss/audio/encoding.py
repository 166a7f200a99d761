"""Choosing the codec, depth, rate and bit rate that keep the most of a sound."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import av

from unhiss.audio.formats import MPEG_1_KBITS, MPEG_2_KBITS, Format
from unhiss.audio.source import Sound

_ENCODERS = {"mp3": "libmp3lame", "opus": "libopus", "vorbis": "libvorbis"}
_DEFAULT_BITS_PER_CHANNEL = 96_000
_AC3_KBITS = (*MPEG_1_KBITS, 384, 448, 512, 576, 640)
_ENCODER_DELAYS = {"aac": 1024, "mp3": 1105, "mp2": 481, "ac3": 256, "eac3": 256}  # samples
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
    skip: int  # samples at the start that the encoder's own delay replaces


def choose_encoding(sound: Sound, form: Format, bit_rate: Callable[[], int] = int) -> Encoding:
    """The nearest to `sound` that `form` holds. `bit_rate` measures that of a lossy source."""
    codec = _codec(sound, form)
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
    unmarked = form.muxer in ("adts", "ac3", "mp2", "avi", "flv", "mpegts", "wav")
    same = name == sound.codec and form.demuxer == sound.demuxer
    skip = _ENCODER_DELAYS.get(name, 0) if unmarked and same else 0
    return Encoding(codec, rate, layout, sample_format, bits, options, skip)


def _codec(sound: Sound, form: Format) -> av.Codec:
    names = [sound.codec] if sound.codec in form.codecs or _stays(sound, form) else []
    nearest = ["pcm_u8", "pcm_s8"] if sound.depth == "s8" else [f"pcm_{sound.depth}"]
    nearest += ["opus"] if sound.codec == "vorbis" else []
    names += [name for name in form.codecs if name.startswith(tuple(nearest))]
    names += [name for name in form.codecs if name.startswith("pcm_s16")]
    for name in names:
        try:
            codec = av.Codec(_ENCODERS.get(name, name), "w")
        except av.codec.codec.UnknownCodecError:
            continue
        if not codec.experimental:
            return codec
    return av.Codec(_ENCODERS.get(form.codecs[0], form.codecs[0]), "w")


def _stays(sound: Sound, form: Format) -> bool:
    """Whether the sound is going back into its own kind of container, which takes its codec."""
    if sound.demuxer != form.demuxer or len(form.codecs) == 1:
        return False
    with av.open(io.BytesIO(), "w", format=form.muxer) as output:
        return form.muxer == "ogg" or sound.codec in output.supported_codecs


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
