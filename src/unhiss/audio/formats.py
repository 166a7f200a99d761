"""The formats that are read and written, by FFmpeg's names for them."""

import itertools
import numbers
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, Literal

from unhiss.dsp.samples import check_channels, check_rate
from unhiss.errors import FileError, SettingError, unknown_name
from unhiss.paths import PathLike

Input = PathLike | bytes | bytearray | memoryview | BinaryIO
Track = int | Literal["all"] | None
"""A sound track, counted from 1; every one; or the one that a player would take."""


def _pcm(order: str, byte: str) -> tuple[str, ...]:
    return (byte, *(f"pcm_{kind}{order}" for kind in ("s16", "s24", "s32", "f32", "f64")))


@dataclass(frozen=True)
class Format:
    """A container to write."""

    muxer: str
    codecs: tuple[str, ...]  # for sound from another container: the default, then others it takes
    demuxer: str
    video: bool = False
    options: tuple[tuple[str, str], ...] = ()  # the muxer's

    @property
    def timed(self) -> bool:
        """Whether packets carry timestamps, so that sound can start late or have gaps."""
        return self.demuxer in ("mov", "matroska", "mpegts", "flv", "asf", "nut")

    @property
    def holds_tracks(self) -> bool:
        """Whether it takes more than one sound track."""
        return (self.timed or self.video) and self.muxer != "flv"


WAV = Format("wav", (*_pcm("le", "pcm_u8"), "pcm_mulaw", "pcm_alaw"), "wav")
_AIFF = Format("aiff", _pcm("be", "pcm_s8"), "aiff")
_OGG = Format("ogg", ("opus", "vorbis"), "ogg")
_M4A = Format("mp4", ("aac", "alac"), "mov", options=(("brand", "M4A "),))
_MP4 = Format("mp4", ("aac", "mp3", "ac3", "eac3", "alac"), "mov", video=True)
_MKA = Format("matroska", ("flac", "aac", "mp3", "opus", "vorbis", "ac3", "eac3"), "matroska")
_WEBM = Format("webm", ("opus", "vorbis"), "matroska", video=True)
_TS = Format("mpegts", ("aac", "mp2", "mp3", "ac3"), "mpegts", video=True)
_M2TS = replace(_TS, codecs=("ac3", "eac3"), options=(("mpegts_m2ts_mode", "1"),))

# Where two share a demuxer, the first stands for a file whose name does not say which it is.
FORMATS = {
    **dict.fromkeys([".wav", ".wave", ".bwf", ".rf64"], WAV),
    ".w64": replace(WAV, muxer="w64", demuxer="w64"),
    **dict.fromkeys([".aiff", ".aif", ".aifc"], _AIFF),
    **dict.fromkeys([".au", ".snd"], replace(_AIFF, muxer="au", demuxer="au")),
    ".caf": Format("caf", _pcm("le", "pcm_s8"), "caf"),
    ".flac": Format("flac", ("flac",), "flac"),
    ".wv": Format("wv", ("wavpack",), "wv"),
    ".tta": Format("tta", ("tta",), "tta"),
    ".mp3": Format("mp3", ("mp3",), "mp3"),
    ".mp2": Format("mp2", ("mp2",), "mp3"),
    ".aac": Format("adts", ("aac",), "aac"),
    ".ac3": Format("ac3", ("ac3",), "ac3"),
    **dict.fromkeys([".eac3", ".ec3"], Format("eac3", ("eac3",), "eac3")),
    **dict.fromkeys([".ogg", ".oga"], _OGG),
    ".opus": Format("opus", ("opus",), "ogg"),
    **dict.fromkeys([".mp4", ".m4v", ".f4v"], _MP4),
    **dict.fromkeys([".m4a", ".m4b", ".m4r"], _M4A),
    ".mov": replace(_MP4, muxer="mov", codecs=(*_MP4.codecs, *_pcm("le", "pcm_u8"))),
    ".3gp": Format("3gp", ("aac",), "mov", video=True),
    ".3g2": Format("3g2", ("aac",), "mov", video=True),
    ".mkv": replace(_MKA, video=True),
    ".mka": _MKA,
    ".webm": _WEBM,
    ".weba": replace(_WEBM, video=False),
    ".avi": Format("avi", WAV.codecs, "avi", video=True),
    **dict.fromkeys([".ts", ".m2t"], _TS),
    **dict.fromkeys([".mts", ".m2ts"], _M2TS),
    **dict.fromkeys([".wmv", ".asf"], Format("asf", _pcm("le", "pcm_u8")[:3], "asf", video=True)),
    ".mxf": Format("mxf", ("pcm_s16le", "pcm_s24le"), "mxf", video=True),
    ".nut": Format("nut", WAV.codecs, "nut", video=True),
    ".flv": Format("flv", ("aac", "mp3"), "flv", video=True),
}

# Read but not written, with the extension of the nearest format that is.
READ_ONLY = {
    extension: nearest
    for nearest, extensions in {
        ".wav": ".sph .nist .amr .awb .gsm .g722 .qcp .dss .voc .sox .ircam .8svx",
        ".flac": ".ape .tak .shn .dts .thd .mlp",
        ".opus": ".spx",
        ".m4a": ".wma .ra .3ga .mpc .oma .latm .loas",
        ".mkv": ".ogv .mpg .mpeg .vob .rm .rmvb .wtv .ismv",
        ".mov": ".dv .gxf",
    }.items()
    for extension in extensions.split()
}

MEDIA_EXTENSIONS = frozenset(FORMATS.keys() | READ_ONLY.keys())
"""The extensions of audio and video files, in lower case with their dot."""

MPEG_1_KBITS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
MPEG_2_KBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)

RAW_BYTES = {"u8": 1, "s8": 1, "mulaw": 1, "alaw": 1} | {
    f"{kind}{order}": int(kind[1:]) // 8
    for kind in ("s16", "s24", "s32", "f32", "f64")
    for order in ("le", "be")
}


@dataclass(frozen=True)
class RawPcm:
    """Interleaved samples with no header. `sample_format` is as for ffmpeg's `-f`."""

    rate: int
    channels: int
    sample_format: str = "s16le"

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", check_rate(self.rate))
        object.__setattr__(self, "channels", check_channels(self.channels))
        if self.sample_format not in RAW_BYTES:
            raise unknown_name("sample format", self.sample_format, RAW_BYTES)

    @property
    def format(self) -> Format:
        return Format(self.sample_format, (f"pcm_{self.sample_format}",), self.sample_format)


def named_format(path: Path) -> Format:
    """The format that the extension of `path` asks for."""
    if path.suffix.lower() not in FORMATS:
        raise FileError(
            f"{path}: its extension names no format that can be written; "
            "use .wav, .flac, .mp3, .m4a, .opus, .mp4 or .mkv"
        )
    return FORMATS[path.suffix.lower()]


def each_track(track: Track) -> Iterator[Track]:
    """The track of each filter that `rewrite` makes, for one that reads its own sound again."""
    return itertools.count(1) if track == "all" else itertools.repeat(track)


def check_track_choice(track: object) -> Track:
    if track is None:
        return None
    if isinstance(track, str) and track == "all":
        return "all"
    if isinstance(track, bool) or not isinstance(track, numbers.Integral) or int(track) < 1:
        raise SettingError(f'the track must be a number from 1, or "all", not {track!r}')
    return int(track)
