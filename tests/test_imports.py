"""Imports point one way, and the quick paths stay light."""

import ast
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "src/unhiss"
# Each may import only from those after it.
LAYERS = [
    *("__main__", "cli", "export", "__init__"),
    *("studies", "listening", "batch", "report", "assessment", "separation"),
    *("snr", "pages", "enhancement", "production", "measures", "stages", "network", "storage"),
    *("side_outputs", "audio", "dsp", "paths", "sources", "cores", "errors", "pyinstaller"),
]


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, *inside = (prefix + alias.name).split(".")
                if package == "unhiss":
                    yield inside[0] if inside and inside[0] in LAYERS else "__init__"


def test_imports_point_one_way():
    upward = [
        (str(path.relative_to(PACKAGE)), layer)
        for path in PACKAGE.rglob("*.py")
        for layer in imported_layers(path)
        if LAYERS.index(layer) < LAYERS.index(Path(path.relative_to(PACKAGE).parts[0]).stem)
    ]
    assert upward == []


def test_the_command_starts_without_slow_or_optional_imports():
    script = "import sys, unhiss.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    heavy = {"scipy.signal", "matplotlib", "pandas", "sklearn", "torch", "distributed", "pystoi"}
    assert "unhiss.cli" in loaded.split()
    assert not heavy & set(loaded.split())
