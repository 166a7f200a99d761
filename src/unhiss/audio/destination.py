"""The name and the format that an output gets."""

import itertools
import re
from contextlib import closing
from pathlib import Path

from unhiss.audio import transport
from unhiss.audio.assembly import Assembly
from unhiss.audio.demuxing import is_continuous
from unhiss.audio.formats import FORMATS, MEDIA_EXTENSIONS, READ_ONLY, Format, RawPcm, named_format
from unhiss.audio.output import open_output
from unhiss.audio.reader import Reader
from unhiss.audio.streams import silence
from unhiss.errors import FileError
from unhiss.paths import PathLike, os_errors

_FOR_ANY_VIDEO = (".mkv", ".mov", ".avi", ".nut", ".mka")  # the last for the sound alone
# MOV keeps a timecode, and a transport stream takes frames that have no timestamp.
_CLOSEST_KIN = {"mov": ".mp4", "mxf": ".mov", "mpeg": ".ts"}
_MAY_HOLD_VIDEO = re.compile(rb"(?s)....ftyp|\x1a\x45\xdf\xa3|OggS")  # MP4, Matroska, Ogg
_TRIAL_PACKETS = 20


def output_path(source: PathLike, target: PathLike) -> Path:
    """The path that `rewrite` would write. `source` is opened only if the names do not tell."""
    path = _writable(Path(target))
    if path.suffix.lower() in FORMATS and not (
        _may_change(Path(source), Path(target)) and Path(source).is_file()
    ):
        return path
    with Reader(source) as reader:
        return destination(reader, Path(target), None)[0]


def destination(reader: Reader, target: Path, raw: RawPcm | None) -> tuple[Path, Format]:
    """The format that `target` names, or else the input's own, or else the nearest to that."""
    source, path = Path(reader.name), _writable(target)
    if path.suffix.lower() in FORMATS or (
        path.suffix and source.suffix.lower() in MEDIA_EXTENSIONS
    ):
        form = named_format(path)
        if not _may_change(source, target):
            return path, form
        if form.muxer == "mpegts" and path.suffix.lower() != ".m2ts":
            form = _transport_stream(reader, form)
        choices = [] if _has_video(reader) and not form.video else [(path, form)]
        choices += [(path.with_suffix(e), FORMATS[e]) for e in _nearest(reader)]
    elif raw:
        return path, raw.format
    else:
        own = [form for form in FORMATS.values() if form.demuxer == reader.sound.demuxer]
        choices = [(path, form) for form in own[:1]]
        choices += [(path.with_name(path.name + e), FORMATS[e]) for e in _nearest(reader)]
    return next((choice for choice in choices if _holds(reader, choice[1])), choices[0])


def _writable(target: Path) -> Path:
    return target.with_suffix(READ_ONLY.get(target.suffix.lower(), target.suffix))


def _may_change(source: Path, target: Path) -> bool:
    """Whether a format was not chosen but inherited, and so may give way to keep a video."""
    form = FORMATS.get(_writable(target).suffix.lower())
    if not form or source.suffix.lower() != target.suffix.lower():
        return False
    if form.video or not source.is_file():
        return form.video
    # A download named .m4a or .mp3 may be a video. Opening each file of a corpus would be slow.
    with os_errors(source, "read"), source.open("rb") as file:
        return bool(_MAY_HOLD_VIDEO.match(file.read(8)))


def _has_video(reader: Reader) -> bool:
    demuxer = reader.source.demuxer
    return demuxer is not None and any(map(is_continuous, demuxer.container.streams.video))


def _nearest(reader: Reader) -> tuple[str, ...]:
    if not _has_video(reader):
        own = READ_ONLY.get(f".{reader.sound.demuxer}", ".wav")
        return (".mka",) if reader.tracks > 1 else (own,)
    return (_CLOSEST_KIN.get(reader.sound.demuxer, ".mkv"), *_FOR_ANY_VIDEO)


def _transport_stream(reader: Reader, named: Format) -> Format:
    """Names do not settle whether packets have a camcorder's four extra bytes; keep the input's."""
    if not reader.source.demuxer or reader.sound.demuxer != "mpegts":
        return named
    return FORMATS[".m2ts" if transport.packet_bytes(reader.source.demuxer.file) == 192 else ".ts"]


def _holds(reader: Reader, form: Format) -> bool:
    """Muxers tell what they take only when they are given it, so write a little."""
    if not form.video:
        return True
    tracks = [silence(s.sound.rate // 5, s.sound.layout.nb_channels) for s in reader.sources]
    try:
        with (
            open_output(None, "", form) as trial,
            closing(Assembly(reader, trial).packets(tracks)) as packets,
        ):
            trial.mux(itertools.islice(packets, _TRIAL_PACKETS))
    except FileError:
        return False
    return True
