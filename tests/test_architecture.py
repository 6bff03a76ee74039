"""Imports run one way, as docs/architecture.md draws them, and heavy libraries load on first use."""

import ast
import subprocess
import sys
from pathlib import Path

import skaspf

LAYERS = [
    "core",
    "alignment",
    "io metrics",
    "preprocessing language",
    "secondary",
    "templates",
    "fragments distogram",
    "geometry",
    "datasets model_selection plotting",
    "report",
    "cli",
]
RANKS = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


def test_a_package_imports_only_from_lower_layers():
    root = Path(skaspf.__file__).parent
    for path in root.glob("*/**/*.py"):
        package = path.relative_to(root).parts[0]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("skaspf."):
                other = node.module.split(".")[1]
                assert other == package or RANKS[other] < RANKS[package], f"{path} imports {node.module}"


def modules_after(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split())


def test_importing_every_package_loads_no_heavy_library():
    loaded = modules_after("import " + ", ".join(f"skaspf.{name}" for name in RANKS))
    assert "sklearn" in loaded
    assert not loaded & {"torch", "transformers", "numba", "matplotlib", "pyhmmer", "gemmi", "networkx", "distributed"}


def test_the_command_line_starts_without_numpy():
    assert "numpy" not in modules_after("import skaspf.cli")
