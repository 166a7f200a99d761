"""The look of every page that unhiss writes: one HTML file that loads nothing from elsewhere.

A template lives beside the code that fills it, is named by its path within the package, and
extends "pages/base.html". `unhiss.pages.figures` draws for these pages with Matplotlib.
"""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import jinja2

from unhiss.errors import FileError
from unhiss.paths import PathLike, Sources
from unhiss.side_outputs import side_output

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("unhiss", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, /, **values: object) -> str:
    """The filled template. Every value is escaped, unless it is `Markup`."""
    return _templates.get_template(template).render(values)


@contextmanager
def claim(
    path: PathLike, *, overwrite: bool = False, made_from: Sources = ()
) -> Iterator[Callable[[str], object]]:
    """A function that takes the page. A path that will not do fails now, before any work."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise FileError(f"{path}: is to be a web page; end its name in .html")
    with side_output(path, overwrite=overwrite, made_from=made_from) as partial:
        # A file name on the page need not be valid Unicode.
        yield lambda page: partial.write_text(page, encoding="utf-8", errors="replace")


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
