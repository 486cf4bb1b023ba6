"""The files that decide what a module does: all that it imports, and the data that those name."""

import ast
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from trace_audio.files import digest, file_digest
from trace_audio.settings import PACKAGE


def source_digest(*modules: Path) -> str:
    return digest([file_digest(path) for path in source_files(*modules)])


def source_files(*modules: Path) -> list[Path]:
    """Libraries are not followed. A file outside the package may import or name those beside it."""
    found: dict[Path, bool] = {}
    waiting = list(modules)
    while waiting:
        path = waiting.pop()
        if path not in found:
            found[path] = path.is_file()
            if found[path] and path.suffix == ".py":
                waiting += _uses(path, path.read_bytes())
    return [path for path, exists in found.items() if exists]


@cache
def _tree(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):  # the job that imports it will say so
        return ast.Module([], [])


@cache
def _uses(path: Path, source: bytes) -> list[Path]:
    found, depth = [], len(path.relative_to(PACKAGE).parts) if path.is_relative_to(PACKAGE) else 0
    for node in _running(_tree(source)):
        match node:
            case ast.Import():
                found += [f for alias in node.names for f in _modules(path, alias.name, 0, "*")]
            case ast.ImportFrom():
                for alias in node.names:
                    found += _modules(path, node.module or "", node.level, alias.name)
            case ast.Call(func, [ast.Constant(str(name)), *_]) if _named(
                func, "import_module", "__import__", "resolve_name"
            ):
                bare = name.partition(":")[0].lstrip(".")
                found += _modules(path, bare, len(name) - len(name.lstrip(".")), "*")
            case ast.Call(func) if _named(func, "iter_modules", "walk_packages"):
                found += sorted([*path.parent.glob("*.py"), *path.parent.glob("*/__init__.py")])
            case ast.BinOp(left, ast.Div(), ast.Constant(str(name))) if _named(left, "PACKAGE"):
                found += _data(PACKAGE / name)
            case ast.Constant(str(text)) if depth > 1:
                found += _data_beside(path.parent).get(text.rpartition("/")[2], [])
            case ast.Constant(str(text)) if not depth:
                found += filter(os.path.isfile, [path.parent / text, Path.cwd() / text])
    return found


def _running(tree: ast.AST) -> list[ast.AST]:
    """`ast.walk` without the blocks that only a type checker enters."""
    nodes = [tree]
    for node in nodes:
        if not isinstance(node, (ast.Name, ast.Constant)):  # half of all, with nothing inside
            nodes += node.orelse if _is_for_types(node) else ast.iter_child_nodes(node)  # type: ignore[attr-defined]
    return nodes


def _is_for_types(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and _named(node.test, "TYPE_CHECKING")


def _named(node: ast.AST, *names: str) -> bool:
    return getattr(node, "attr", getattr(node, "id", None)) in names


def _modules(importer: Path, module: str, level: int, name: str) -> Iterator[Path]:
    """The files that `from module import name` may run, the packages on the way among them."""
    parts = [*filter(None, module.split("."))]
    if level:
        roots, parts = [importer.parents[level - 1]], ["", *parts]
    elif parts[0] == PACKAGE.name:
        roots, parts = [PACKAGE], ["", *parts[1:]]
    else:
        roots = [] if importer.is_relative_to(PACKAGE) else [importer.parent, Path.cwd()]
    for place in roots:
        for part in [*parts, name]:
            place /= part
            yield place / "__init__.py"
            yield from [place.with_name(f"{part}.py")] if part else []
        # A package that imports a name on first use shows type checkers where it comes from.
        package = place.with_name("__init__.py")
        blocks = filter(
            _is_for_types, _tree(package.read_bytes() if package.is_file() else b"").body
        )
        for node in (node for block in blocks for node in ast.walk(block)):
            if isinstance(node, ast.ImportFrom) and name in ("*", *(a.name for a in node.names)):
                yield from _modules(package, node.module or "", node.level, "_")


@cache
def _data_beside(folder: Path) -> dict[str, list[Path]]:
    """By name. One file of a folder of data stands for all, as templates include each other."""
    entries = {entry: _data(entry) for entry in sorted(folder.iterdir())}
    return {path.name: files for entry, files in entries.items() for path in (entry, *files)}


def _data(entry: Path) -> list[Path]:
    if entry.suffix == ".py" or entry.name == "__pycache__" or (entry / "__init__.py").exists():
        return []
    return sorted(entry.rglob("[!.]*")) if entry.is_dir() else [entry]
