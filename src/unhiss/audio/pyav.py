"""What differs between the versions of PyAV. Python 3.11 has none after 18."""

from typing import Any

import av

# Tags that are not UTF-8 pass through unchanged. From 19 on they always do.
KEEP_TAG_BYTES: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}
)
MP3_DELAY = 1105  # samples


def mark_whole_delay(packet: "av.Packet[Any]") -> None:
    """For the MP3 muxer, which takes the encoder's delay from the first packet alone.

    19 spreads it over two at 24 kHz or less, so the sound would play 529 samples late.
    """
    if (skip := packet.get_sidedata("skip_samples")) and any(bytes(skip)[:4]):
        skip.update(MP3_DELAY.to_bytes(4, "little") + bytes(skip)[4:])
        packet.set_sidedata(skip)
