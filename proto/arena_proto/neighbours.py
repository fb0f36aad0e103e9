"""The files beside a Python bot that it imports, found by reading it and never by running it."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path


def with_neighbours(script: Path) -> list[Path]:
    """`script` first, then all that it imports from its own folder, directly or not."""
    return _with_imports([script], script.parent)


def modules_in(folder: Path, names: Iterable[str]) -> list[Path]:
    """The modules of those `names` that lie in `folder`, and all that they import from it."""
    files = {path for name in names for path in _modules(folder, name) if path.is_file()}
    return _with_imports(sorted(files), folder)


def parse_python(code: str | bytes) -> ast.Module | None:
    """The syntax tree of `code`, or None if it is broken."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _with_imports(found: list[Path], root: Path) -> list[Path]:
    for path in found:
        found += sorted({p for p in _imported(path, root) if p.is_file()} - set(found))
    return found


def _imported(path: Path, root: Path) -> Iterator[Path]:
    if not (tree := parse_python(path.read_bytes())):
        return  # The bot's own process shows the user what is wrong with it.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _modules(root, alias.name)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(path.relative_to(root).parts):
            folder = path.parents[node.level - 1] if node.level else root
            for alias in node.names:
                yield from _modules(folder, f"{node.module or ''}.{alias.name}")


def _modules(folder: Path, dotted: str) -> Iterator[Path]:
    for name in filter(None, dotted.split(".")):
        yield folder / f"{name}.py"
        folder /= name
        yield folder / "__init__.py"
