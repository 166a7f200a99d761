"""Sound in files and pipes: read whole, written atomically, in bounded memory.

PyAV is slow to import, so the names that need it load on first use.
"""

import importlib
from typing import TYPE_CHECKING

from unhiss.audio.arrays import read, write
from unhiss.audio.formats import MEDIA_EXTENSIONS, RawPcm, Track
from unhiss.audio.limiter import Limiter
from unhiss.audio.resampling import resample
from unhiss.dsp.processors import Filter
from unhiss.paths import atomic

if TYPE_CHECKING:
    from unhiss.audio.destination import output_path
    from unhiss.audio.reader import Reader
    from unhiss.audio.recording import Recording
    from unhiss.audio.rewriting import Written, rewrite
    from unhiss.audio.writer import Writer
else:
    _MODULES = {
        "output_path": "destination",
        "Reader": "reader",
        "Recording": "recording",
        "Written": "rewriting",
        "rewrite": "rewriting",
        "Writer": "writer",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = [
    "MEDIA_EXTENSIONS",
    "Filter",
    "Limiter",
    "RawPcm",
    "Reader",
    "Recording",
    "Track",
    "Writer",
    "Written",
    "atomic",
    "output_path",
    "read",
    "resample",
    "rewrite",
    "write",
]
