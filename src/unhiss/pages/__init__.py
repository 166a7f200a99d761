"""The look of every page that unhiss writes: one HTML file that loads nothing from elsewhere.

A template lives beside the code that fills it, is named by its path within the package, and
extends "pages/base.html". `unhiss.pages.figures` draws for these pages with Matplotlib.
"""

import base64

import jinja2

from unhiss.audio.files import PathLike, atomic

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


def write_page(
    path: PathLike, template: str, /, *, overwrite: bool = False, **values: object
) -> None:
    with atomic(path, overwrite=overwrite) as partial:
        # A file name need not be valid Unicode.
        partial.write_text(render(template, **values), encoding="utf-8", errors="replace")


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
