"""Carrying over what describes a recording: tags, chapters, and the chunks of WAV and AIFF."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

import av

from unhiss.audio import chunks
from unhiss.audio.demuxing import Demuxer, SharedFile
from unhiss.audio.output import Output
from unhiss.audio.source import Source
from unhiss.audio.wav import riff_chunks

# These describe the old encoding or container, not the recording.
_STALE_TAG = re.compile(
    r"(?i)(encoder|software|duration|bps|number_of_\w+|_statistics_\w+|itunsmpb|major_brand"
    r"|minor_version|compatible_brands|vendor_id|sample_\w+|wmfsdk\w+|isvbr|\w+_package_umid"
    r"|(generation_)?uid|product_(name|uid|version\w*)|toolkit_version_num|company_name"
    r"|application_platform|operational_pattern_ul)(-\w+)?"
)
_BROADCAST_WAV_TAGS = {  # FFmpeg reads these under one name and writes them from another
    "comment": "description",
    "encoded_by": "originator",
    "date": "origination_date",
    "creation_time": "origination_time",
}


def fresh(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not _STALE_TAG.fullmatch(key)}


def tags_of(source: Source) -> dict[str, str]:
    tags = fresh(source.demuxer.container.metadata) if source.demuxer else {}
    if source.stream and source.sound.demuxer == "ogg":  # where tags belong to the stream
        tags |= fresh(source.stream.metadata)
    return tags


def set_tags(output: Output, tags: Mapping[str, str]) -> None:
    container, form = output.container, output.form
    container.metadata.update(tags)
    if form.muxer == "wav" and "time_reference" in tags:
        container.container_options["write_bext"] = "1"
        for read_as, written_as in _BROADCAST_WAV_TAGS.items():
            container.metadata[written_as] = tags.get(read_as, "")
    if form.demuxer == "mov" and any(key[:4] == "com." for key in tags):
        container.container_options["movflags"] = "use_metadata_tags"  # as phones write them


def left_out(what: Iterable[str]) -> list[str]:
    listed = ", ".join(what)
    return [f"Left out {listed}, which this format cannot be given."] if listed else []


def copies_every_chunk(source: Source, output: Output) -> bool:
    """Whether tags and cover art go over inside the chunks that hold them."""
    return source.chunks is not None and source.sound.demuxer == output.form.muxer == "wav"


class Tags:
    """Gives them to an output that has no header yet. `finish` comes after the output's own."""

    def __init__(self, source: Source, output: Output) -> None:
        self._source, self._output = source, output
        self._tags: dict[str, str] = {}
        self._has_chapters = False
        self._in_header = 0  # of the chunks
        if copies_every_chunk(source, output):
            before, after, _ = self._chunks()
            leading = before + after if output.is_pipe else before  # a pipe's sound has no end
            output.put_in_wav_header(leading)
            self._in_header = len(leading)
        elif source.demuxer and source.stream:
            self._tags = tags_of(source)
            chapters = source.demuxer.container.chapters()
            if chapters and source.sound.demuxer == "wav" and source.seconds:
                last = chapters[-1]  # a cue point, whose chapter runs to the end
                last["end"] = max(last["end"], round(source.seconds * source.sound.rate))
            self._has_chapters = bool(chapters)
            output.container.set_chapters(chapters)
            set_tags(output, self._tags)

    def finish(self) -> list[str]:
        """Add the chunks that are still to go, and name in a sentence whatever is lost."""
        before, after, lost = self._chunks()
        source, output = self._source, self._output
        rest = (before + after)[self._in_header :]
        if not copies_every_chunk(source, output):
            as_tags = chunks.WAV_TAGS if source.sound.demuxer == "wav" else chunks.AIFF_TAGS
            rest = [chunk for chunk in rest if chunk.name not in as_tags]
        if rest and output.path and source.sound.demuxer == output.form.muxer:
            chunks.append(output.path, rest)
        else:
            lost |= {chunk.name for chunk in rest}
        names = [f"the chunk {name.decode()!r}" for name in sorted(lost)[:10]]
        return left_out([*self._lost_tags(), *names])

    def _chunks(self) -> tuple[list[chunks.Chunk], list[chunks.Chunk], set[bytes]]:
        found = self._source.chunks or chunks.Chunks("little")
        if self._source.sound.demuxer == "wav":
            found = riff_chunks(found)
        return chunks.still_true(found.before), chunks.still_true(found.after), set(found.lost)

    def _lost_tags(self) -> list[str]:
        """Muxers drop what they have no place for in silence, so look at what they wrote."""
        if not self._output.path or not (self._tags or self._has_chapters):
            return []
        with (
            suppress(av.FFmpegError),  # a file with no sound in it may not open
            self._output.path.open("rb") as file,
            Demuxer(SharedFile(file)) as written,
        ):
            parts = written.container, *written.container.streams
            kept = {key.lower() for part in parts for key in part.metadata}
            lost = [f"the tag {key!r}" for key in self._tags if key.lower() not in kept]
            chapters = self._has_chapters and not written.container.chapters()
            return [*lost, "the chapters"] if chapters else lost
        return []
