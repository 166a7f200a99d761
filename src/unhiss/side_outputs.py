"""Tables, pages, plots and models: files that never take the place of a recording.

`--csv *.wav` is an easy slip, and `--overwrite` is often there for another reason.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unhiss.audio.formats import MEDIA_EXTENSIONS
from unhiss.errors import FileError
from unhiss.paths import PathLike, Sources, atomic, check_replaceable, os_errors

# Of the side outputs that are not text. The last opens an exported ONNX model.
_SIGNATURES = (b"\x89PNG", b"%PDF", b"PK\x03\x04", b"\x08\x07\x12\x06unhiss")
_HEAD_BYTES = 1 << 16
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


@contextmanager
def side_output(
    path: PathLike, *, overwrite: bool = True, made_from: Sources = ()
) -> Iterator[Path]:
    """`atomic`, for a file that is not a recording."""
    check_side_output(path, overwrite)
    with atomic(path, overwrite=overwrite, made_from=made_from) as partial:
        yield partial
        check_side_output(path, overwrite)  # the run itself may have put a recording there


def check_side_output(path: PathLike, overwrite: bool) -> None:
    """Refuse what `side_output` would, before the work that makes it."""
    with os_errors(path, "written"):
        if Path(path).is_file() and _may_be_recording(Path(path)):
            raise FileError(f"{path}: already exists, and may be a recording; choose another name")
        if Path(path).suffix.lower() in MEDIA_EXTENSIONS:
            raise FileError(f"{path}: is a recording's name; give this output a name of its own")
        check_replaceable(path, overwrite)


def _may_be_recording(file: Path) -> bool:
    """Raw or damaged sound has no mark to know it by, so whatever is unfamiliar counts."""
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    text = head.decode(errors="surrogateescape")[:-3]  # the read may end inside a character
    return not head.startswith(_SIGNATURES) and bool(_NOT_TEXT.search(text))
