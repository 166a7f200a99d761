"""Writes api.md from the docstrings: `python docs/build_api.py`."""

import inspect
import re
from pathlib import Path
from typing import Any

import unhiss

PAGE = Path(__file__).with_name("api.md")
_OPENING = """# API reference

Built from the docstrings by `python docs/build_api.py`. [Python](python.md) is the guide, and the
[glossary](glossary.md) has the terms."""
_LIST = re.compile(r"^(?:Args|Attributes):\n((?: {4}.*\n?)+)", re.MULTILINE)


def described(thing: Any) -> dict[str, str]:
    """Each name under `Args:` or `Attributes:`, and what is said of it."""
    listed = "".join(_LIST.findall(inspect.getdoc(thing) or ""))
    items = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", listed, re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in items}


def section(name: str, thing: Any) -> str:
    text, _, example = inspect.getdoc(thing).partition(">>> ")
    shared = re.search(r"arguments\sare\sthose\sof\s`(\w+)`", text)
    meanings = (described(getattr(unhiss, shared[1])) if shared else {}) | described(thing)
    parts = [f"## `{name}`", _LIST.sub("", text).strip()]
    if meanings:
        rows = [
            _row(one, meanings[key]) for key, one in inspect.signature(thing).parameters.items()
        ]
        parts.append("\n".join(["| Name | Default | Meaning |", "|---|---|---|", *rows]))
    members = [
        f"- `{key}{_arguments(member)}`: {' '.join(inspect.getdoc(member).split())}"
        for key, member in vars(thing).items()
        if key[0] != "_" and inspect.isfunction(getattr(member, "fget", member)) and member.__doc__
    ]
    parts += ["\n".join(members), example and f"```pycon\n>>> {example}\n```"]
    return "\n\n".join(filter(None, parts))


def _row(parameter: inspect.Parameter, meaning: str) -> str:
    default = parameter.default
    is_plain = default is None or isinstance(default, str | int | float | tuple)
    shown = f"`{default!r}`" if is_plain else "" if default is parameter.empty else "(set)"
    name = parameter.name + "=" * (parameter.kind is parameter.KEYWORD_ONLY)
    return f"| `{name}` | {shown} | {meaning} |"


def _arguments(member: Any) -> str:
    return f"({', '.join([*inspect.signature(member).parameters][1:])})" if callable(member) else ""


def page() -> str:
    things = {name: getattr(unhiss, name) for name in sorted(unhiss.__all__, key=str.lower)}
    things["assessment.Assessment"] = unhiss.assessment.Assessment
    things["assessment.Assessor"] = unhiss.assessment.Assessor
    things["assessment.assess_file"] = unhiss.assessment.assess_file
    sections = [section(name, thing) for name, thing in things.items() if callable(thing)]
    return "\n\n".join([_OPENING, *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
