"""Carrying over all that is not the sound: video, other tracks, cover art, chapters and tags."""

import base64
import io
import re
import struct
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Disposition, Stream

from unhiss.audio.container import ContainerSource, open_container
from unhiss.audio.encoder import Output, write_errors
from unhiss.audio.relay import HandOver
from unhiss.errors import FileError

# These describe the old encoding, not the recording.
_STALE_TAG = re.compile(
    r"(?i)(encoder|software|duration|bps|number_of_\w+|_statistics_\w+|itunsmpb|major_brand|minor_version"
    r"|compatible_brands|vendor_id|sample_\w+)(-\w+)?"
)
_BROADCAST_WAV_TAGS = {  # FFmpeg reads these under one name and writes them from another
    "comment": "description",
    "encoded_by": "originator",
    "date": "origination_date",
    "creation_time": "origination_time",
}
_HOLD_COVERS = {"mp4": ("jpeg", "png")} | dict.fromkeys(
    ["mp3", "flac", "aiff"], ("jpeg", "png", "bmp", "gif", "tiff", "webp")
)


class Companions:
    """Adds the source's other streams to an output, in their order, and copies their packets."""

    def __init__(
        self, source: ContainerSource, output: Output, name: str, hand_over: HandOver
    ) -> None:
        self._hand_over = hand_over
        self._source, self._output, self._name = source, output, name
        self._same_container = source.sound.demuxer == output.form.demuxer
        self._copies: dict[int, Stream] = {}
        self.notes: list[str] = []
        self._tags = _fresh(source.container.metadata)
        if source.sound.demuxer == "ogg":  # where tags belong to the stream
            self._tags |= _fresh(source.stream.metadata)
        output.container.metadata.update(self._tags)
        source.decoding.on_other_packet = self._copy_packet

    def add_before_sound(self) -> None:
        for stream in list(self._source.container.streams)[: self._source.stream.index]:
            self._add(stream)

    def add_after_sound(self, sound: Stream) -> None:
        source, container = self._source, self._output.container
        for stream in list(source.container.streams)[source.stream.index + 1 :]:
            self._add(stream)
        if source.sound.demuxer != "ogg":
            sound.metadata.update(_fresh(source.stream.metadata))
        sound.disposition = source.stream.disposition
        container.set_chapters(source.container.chapters())
        if self._output.form.muxer == "wav" and "time_reference" in self._tags:
            container.container_options["write_bext"] = "1"
            for read_as, written_as in _BROADCAST_WAV_TAGS.items():
                container.metadata[written_as] = self._tags.get(read_as, "")
        if self._output.form.demuxer == "mov" and any(key[:4] == "com." for key in self._tags):
            container.container_options["movflags"] = "use_metadata_tags"  # as phones write them

    @property
    def any_timed(self) -> bool:
        """Whether something was copied that the sound must stay in step with."""
        return any(Disposition.attached_pic not in c.disposition for c in self._copies.values())

    def note_lost_tags(self, written: Path) -> None:
        """Muxers drop what they have no place for in silence, so look at what they wrote."""
        chapters = self._source.container.chapters()
        if not self._tags and not chapters:
            return
        with written.open("rb") as file, open_container(file) as result:
            kept = {key.lower() for part in (result, *result.streams) for key in part.metadata}
            lost = [f"the tag {key!r}" for key in self._tags if key.lower() not in kept]
            lost += ["the chapters"] if chapters and not result.chapters() else []
        if lost:
            self._note_left_out(", ".join(lost))

    def _add(self, stream: Stream) -> None:
        form = self._output.form
        if Disposition.attached_pic in stream.disposition:
            self._add_cover(stream)
        elif stream.type == "data" and self._is_rebuilt(stream):
            return
        elif (form.video or (form.timed and stream.type != "video")) and self._fits(stream):
            self._copies[stream.index] = self._copy_of(stream, self._output.container)
            if stream.type == "audio":
                self.notes.append(f"Stream {stream.index}, another sound track, was copied as is.")
        elif stream.type == "video" and form.video:
            raise FileError(f"{self._name}: this format cannot hold the video as it is; write .mkv")
        else:
            self._note_left_out(f"stream {stream.index} ({stream.type})")

    def _is_rebuilt(self, stream: Stream) -> bool:
        """MP4 keeps chapters and timecodes as tracks, which its muxer makes anew."""
        chapter_track = stream.name == "bin_data" and bool(self._source.container.chapters())
        return chapter_track or "timecode" in stream.metadata

    def _fits(self, stream: Stream) -> bool:
        try:
            with av.open(io.BytesIO(), "w", format=self._output.form.muxer) as trial:
                if stream.type == "attachment":
                    return self._output.form.muxer == "matroska"
                self._copy_of(stream, trial).metadata.clear()
                trial.start_encoding()
        except (av.FFmpegError, ValueError):
            return False
        return True

    def _copy_of(self, stream: Stream, container: OutputContainer) -> Stream:
        copy = container.add_stream_from_template(stream, opaque=True)
        copy.metadata.update(stream.metadata)
        copy.disposition = stream.disposition
        if self._same_container and isinstance(stream, av.VideoStream):
            copy.codec_tag = stream.codec_tag  # Apple's players need HEVC's to stay hvc1
        return copy

    def _add_cover(self, stream: Stream) -> None:
        form, container = self._output.form, self._output.container
        kind = stream.codec_context.name.replace("mjpeg", "jpeg") if stream.codec_context else ""
        if form.muxer in _HOLD_COVERS and kind in _HOLD_COVERS[form.muxer]:
            self._copies[stream.index] = self._copy_of(stream, container)
        elif form.muxer == "matroska":
            name = stream.metadata.get("filename", f"cover.{kind}")
            container.add_attachment(name, f"image/{kind}", self._source.picture(stream))
        elif form.demuxer == "ogg":
            mime, picture = f"image/{kind}".encode(), self._source.picture(stream)
            front_cover = struct.pack(f">II{len(mime)}s20xI", 3, len(mime), mime, len(picture))
            block = base64.b64encode(front_cover + picture).decode()
            container.metadata.setdefault("METADATA_BLOCK_PICTURE", block)
        else:
            self._note_left_out("the cover art")

    def _copy_packet(self, packet: "av.Packet[Any]") -> None:
        if packet.size and (copy := self._copies.get(packet.stream.index)):
            packet.stream = copy
            with write_errors(self._name):
                self._hand_over(lambda: packet, self._output.container.mux_one, packet.size)

    def _note_left_out(self, what: str) -> None:
        self.notes.append(f"Left out {what}, which this format cannot be given.")


def _fresh(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not _STALE_TAG.fullmatch(key)}
