"""Carrying over the streams beside the sound: video, other tracks, subtitles and cover art."""

import base64
import struct
from collections.abc import Generator
from fractions import Fraction
from typing import Any

import av
from av.stream import Stream

from unhiss.audio import matroska
from unhiss.audio.damage import damaged
from unhiss.audio.demuxing import Demuxer, is_cover
from unhiss.audio.joins import shift
from unhiss.audio.output import Output, open_output
from unhiss.audio.source import Source
from unhiss.audio.tags import left_out
from unhiss.errors import FileError

_HOLD_COVERS = {"mp4": ("jpeg", "png")} | dict.fromkeys(
    ["mp3", "flac", "aiff"], ("jpeg", "png", "bmp", "gif", "tiff", "webp")
)


class Companions:
    """Adds streams to an output, and reads their packets in a pass of its own.

    However much sound a filter holds back, no video then has to wait in memory.
    """

    def __init__(self, source: Source, demuxer: Demuxer, output: Output) -> None:
        self._source, self._demuxer, self._output = source, demuxer, output
        self._copies: dict[int, Stream] = {}
        self._aspect_ratios: list[Fraction | None] = []
        self._left_out: list[str] = []

    @property
    def any_timed(self) -> bool:
        """Whether something is copied that the sound must stay in step with."""
        return not all(map(is_cover, self._copies.values()))

    def add(self, stream: Stream) -> None:
        form = self._output.form
        if is_cover(stream):
            self._add_cover(stream)
        elif stream.type == "data" and self._is_rebuilt(stream):
            return
        elif (form.video or (form.timed and stream.type != "video")) and self._fits(stream):
            copy = self._copies[stream.index] = self._copy_of(stream, self._output)
            if isinstance(stream, av.VideoStream):
                self._keep_aspect_ratio(stream, copy)
        elif stream.type == "video" and form.video:
            raise FileError(
                f"{self._output.name}: this format cannot hold the video as it is; "
                "keep the input's extension"
            )
        else:
            self._left_out.append(f"stream {stream.index} ({stream.type})")

    def packets(self) -> "Generator[av.Packet[Any]]":
        """Ask for the first after the sound's, which sets the clock."""
        form, waiting = self._output.form, dict(self._copies)
        if not waiting:
            return
        last_dts: dict[int, int] = {}
        seconds, least_step = 0.0, 0 if form.demuxer == "matroska" else 1
        try:
            with self._demuxer.again(fflags="+genpts") as again:
                for packet in again.packets():
                    index = packet.stream.index
                    if not packet.size or index not in waiting:
                        continue
                    if is_cover(packet.stream):
                        del waiting[index]
                    elif index in last_dts:
                        _keep_in_order(packet, last_dts[index], least_step)
                    if packet.dts is not None and index in waiting:
                        last_dts[index], seconds = packet.dts, float(packet.dts * packet.time_base)
                        if not form.timed:
                            shift(packet, -self._source.timeline.start)
                    packet.stream = self._copies[index]
                    yield packet
                    if not waiting:
                        return
        except av.FFmpegError as error:
            raise damaged(self._source.name, seconds) from error

    def finish(self) -> list[str]:
        """After the output's own. Names in a sentence what was left out."""
        if self._output.path and any(self._aspect_ratios):
            matroska.set_aspect_ratios(self._output.path, self._aspect_ratios)
        return left_out(self._left_out)

    def _is_rebuilt(self, stream: Stream) -> bool:
        """MP4 keeps chapters and timecodes as tracks, which its muxer makes anew."""
        chapter_track = stream.name == "bin_data" and bool(self._demuxer.container.chapters())
        return chapter_track or "timecode" in stream.metadata

    def _fits(self, stream: Stream) -> bool:
        form = self._output.form
        if stream.type == "attachment":
            return form.muxer == "matroska"
        if form.muxer == "mxf":  # which takes no sound without video, so cannot be tried this way
            return stream.type == "video" or (stream.type == "audio" and "pcm" in str(stream.name))
        try:
            with open_output(None, "", form) as trial:
                self._copy_of(stream, trial).metadata.clear()
        except (FileError, ValueError):
            return False
        return True

    def _copy_of(self, stream: Stream, output: Output) -> Stream:
        copy = output.container.add_stream_from_template(stream, opaque=True)
        copy.metadata.update(stream.metadata)
        copy.disposition = stream.disposition
        if isinstance(stream, av.VideoStream) and isinstance(copy, av.VideoStream):
            if self._demuxer.name == output.form.demuxer:
                # Apple's players need HEVC's to stay hvc1.
                copy.codec_context.codec_tag = stream.codec_context.codec_tag
            if stream.sample_aspect_ratio:  # the container's, which outranks the codec's
                copy.codec_context.sample_aspect_ratio = stream.sample_aspect_ratio
            is_mxf = output.form.muxer == "mxf"  # whose clock ticks in frames
            if frame_rate := stream.guessed_rate if is_mxf else stream.average_rate:
                copy.codec_context.framerate = frame_rate  # a timecode counts in it
                if is_mxf:
                    copy.time_base = 1 / frame_rate
        return copy

    def _keep_aspect_ratio(self, stream: av.VideoStream, copy: Stream) -> None:
        ratio, demuxer = stream.sample_aspect_ratio, self._output.form.demuxer
        own = stream.codec_context.sample_aspect_ratio  # inside the packets, and so copied
        if demuxer == "matroska":
            self._aspect_ratios.append(ratio)
            if ratio:
                copy.metadata["title"] = copy.metadata.get("title", "") + matroska.ROOM_IN_TITLE
        elif demuxer not in ("mov", "asf", "mxf") and (ratio or 1) != (own or 1):
            self._left_out.append("the aspect ratio")

    def _add_cover(self, stream: Stream) -> None:
        form, container = self._output.form, self._output.container
        kind = stream.codec_context.name.replace("mjpeg", "jpeg") if stream.codec_context else ""
        if form.muxer in _HOLD_COVERS and kind in _HOLD_COVERS[form.muxer]:
            self._copies[stream.index] = self._copy_of(stream, self._output)
        elif form.muxer == "matroska":
            name = stream.metadata.get("filename", f"cover.{kind}")
            container.add_attachment(name, f"image/{kind}", self._picture(stream))
        elif form.demuxer == "ogg":
            mime, picture = f"image/{kind}".encode(), self._picture(stream)
            front_cover = struct.pack(f">II{len(mime)}s20xI", 3, len(mime), mime, len(picture))
            block = base64.b64encode(front_cover + picture).decode()
            container.metadata.setdefault("METADATA_BLOCK_PICTURE", block)
        else:
            self._left_out.append("the cover art")

    def _picture(self, cover: Stream) -> bytes:
        with self._demuxer.again() as again:
            return next((bytes(p) for p in again.packets() if p.stream.index == cover.index), b"")


def _keep_in_order(packet: "av.Packet[Any]", last_dts: int, least_step: int) -> None:
    """Players put up with timestamps that are missing or that stand still; muxers do not."""
    if packet.dts is None:
        packet.dts = last_dts + (packet.duration or 1)
    packet.dts = max(packet.dts, last_dts + least_step)
    if packet.pts is not None:
        packet.pts = max(packet.pts, packet.dts)
    elif not getattr(packet.stream.codec_context, "has_b_frames", False):
        packet.pts = packet.dts
