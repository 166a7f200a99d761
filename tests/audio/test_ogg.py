"""Ogg pages of random sizes, against a checksum worked out bit by bit."""

import io
import itertools
import struct

import numpy as np
import pytest

from unhiss.audio import ogg
from unhiss.audio.demuxing import SharedFile


def page(rng, serial, number):
    sizes = rng.integers(0, 60, rng.integers(4), np.uint8)
    head = struct.pack("<BqIIIB", 2 * (number == 0), 960 * number, serial, number, 0, len(sizes))
    data, crc = b"OggS\0" + head + sizes.tobytes() + rng.bytes(int(sizes.sum())), 0
    for byte in data:
        crc ^= byte << 24
        for _ in range(8):
            crc = crc << 1 ^ (0x104C11DB7 if crc >> 31 else 0)
    return data[:22] + struct.pack("<I", crc) + data[26:]


def shared(pages):
    return SharedFile(io.BytesIO(b"".join(pages)))


@pytest.mark.parametrize("seed", range(20))
def test_links_are_found_and_any_fault_shows(seed):
    rng = np.random.default_rng(seed)
    links = [
        [page(rng, serial, number) for number in range(5) for serial in range(streams)]
        for streams in rng.integers(1, 3, rng.integers(1, 4))
    ]
    pages = list(itertools.chain(*links))
    assert [len(link) for link in ogg.links(shared(pages))] == [len(b"".join(one)) for one in links]
    assert ogg.is_whole(shared([*pages, b"TAG" + bytes(125)]))

    data = bytearray(b"".join(pages))
    assert not ogg.is_whole(shared([data[: -rng.integers(1, len(pages[-1]))]]))
    middle = len(links[0]) // 2
    assert not ogg.is_whole(shared(pages[:middle] + pages[middle + 1 :]))
    data[len(b"".join(pages[:middle])) + rng.integers(len(pages[middle]))] ^= 1 << rng.integers(8)
    assert not ogg.is_whole(shared([data]))


@pytest.mark.parametrize("serials", [(1, 2), (1, 1)])
def test_a_link_that_lost_its_opening_shows(serials):
    rng = np.random.default_rng(0)
    first, second = ([page(rng, serial, number) for number in range(5)] for serial in serials)
    assert not ogg.is_whole(shared(first + second[2:]))
