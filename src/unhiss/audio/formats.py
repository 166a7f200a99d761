"""The formats that are read and written, by FFmpeg's names for them."""

from dataclasses import dataclass, replace
from pathlib import Path

from unhiss.dsp.samples import check_channels, check_rate
from unhiss.errors import FileError, unknown_name


def _pcm(order: str, byte: str) -> tuple[str, ...]:
    return (byte, *(f"pcm_{kind}{order}" for kind in ("s16", "s24", "s32", "f32", "f64")))


@dataclass(frozen=True)
class Format:
    """A container to write."""

    muxer: str
    codecs: tuple[str, ...]  # for sound from another container: the default, then others it takes
    demuxer: str
    video: bool = False

    @property
    def timed(self) -> bool:
        """Whether packets carry timestamps, so that sound can start late or have gaps."""
        return self.demuxer in ("mov", "matroska", "mpegts", "flv")


WAV = Format("wav", (*_pcm("le", "pcm_u8"), "pcm_mulaw", "pcm_alaw"), "wav")
_AIFF = Format("aiff", _pcm("be", "pcm_s8"), "aiff")
_OGG = Format("ogg", ("opus", "vorbis"), "ogg")
_M4A = Format("mp4", ("aac", "alac"), "mov")
_MP4 = Format("mp4", ("aac", "mp3", "ac3", "eac3", "alac"), "mov", video=True)
_MKA = Format("matroska", ("flac", "aac", "mp3", "opus", "vorbis", "ac3", "eac3"), "matroska")
_WEBM = Format("webm", ("opus", "vorbis"), "matroska", video=True)
_TS = Format("mpegts", ("aac", "mp2", "mp3", "ac3"), "mpegts", video=True)

# Where two share a demuxer, the first stands for a file whose name does not say which it is.
FORMATS = {
    **dict.fromkeys([".wav", ".wave", ".bwf", ".rf64"], WAV),
    ".w64": replace(WAV, muxer="w64", demuxer="w64"),
    **dict.fromkeys([".aiff", ".aif", ".aifc"], _AIFF),
    ".au": replace(_AIFF, muxer="au", demuxer="au"),
    ".caf": Format("caf", _pcm("le", "pcm_s8"), "caf"),
    ".flac": Format("flac", ("flac",), "flac"),
    ".wv": Format("wv", ("wavpack",), "wv"),
    ".mp3": Format("mp3", ("mp3",), "mp3"),
    ".mp2": Format("mp2", ("mp2",), "mp3"),
    ".aac": Format("adts", ("aac",), "aac"),
    ".ac3": Format("ac3", ("ac3",), "ac3"),
    **dict.fromkeys([".ogg", ".oga"], _OGG),
    ".opus": Format("opus", ("opus",), "ogg"),
    **dict.fromkeys([".mp4", ".m4v", ".3gp"], _MP4),
    **dict.fromkeys([".m4a", ".m4b"], _M4A),
    ".mov": replace(_MP4, muxer="mov"),
    ".mkv": replace(_MKA, video=True),
    ".mka": _MKA,
    ".webm": _WEBM,
    ".weba": replace(_WEBM, video=False),
    ".avi": Format("avi", WAV.codecs, "avi", video=True),
    **dict.fromkeys([".ts", ".mts", ".m2ts"], _TS),
    ".flv": Format("flv", ("aac", "mp3"), "flv", video=True),
}

# Read but not written: the demuxer, and the extension of the nearest format that is.
READ_ONLY = {
    ".sph": ("nistsphere", ".wav"),
    ".nist": ("nistsphere", ".wav"),
    ".amr": ("amr", ".wav"),
    ".gsm": ("gsm", ".wav"),
    ".voc": ("voc", ".wav"),
    ".ape": ("ape", ".flac"),
    ".spx": ("ogg", ".opus"),
    ".wma": ("asf", ".m4a"),
    ".wmv": ("asf", ".mkv"),
    ".ogv": ("ogg", ".mkv"),
    ".mpg": ("mpeg", ".mkv"),
    ".mpeg": ("mpeg", ".mkv"),
}

MEDIA_EXTENSIONS = frozenset(FORMATS.keys() | READ_ONLY.keys())
"""The extensions of audio and video files, in lower case with their dot."""

# Playlists and other formats that refer to further files are not among these.
DEMUXERS = {form.demuxer for form in FORMATS.values()} | {name for name, _ in READ_ONLY.values()}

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
