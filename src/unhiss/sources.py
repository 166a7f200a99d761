"""A digest of source files, which tells when what was made from them is stale."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

PACKAGE = Path(__file__).parent


def sources_digest(files: Iterable[Path]) -> str:
    """By content alone, so it is the same wherever they are installed.

    What cannot be read cannot be imported either, and is left out: an editor's lock, for one, is
    a link to nowhere.
    """
    digests = []
    for file in files:
        with suppress(OSError):
            digests.append(hashlib.sha256(file.read_bytes()).digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()
