"""Finds the Python in a bug report, fenced or not, and says what it lacks. Nothing is executed."""

import ast
import builtins
import re
import sys
import textwrap
import warnings
from collections.abc import Iterator

from markdown_it import MarkdownIt

from tfrepro.catalog.scripts import without_magics

_STARTS_CODE = re.compile(r"(?:import \w|from [\w.]+ import |def \w+\(|class \w+[(:])")
_CONTINUES = re.compile(r"[\s)\]}#]|$|(?:else|elif|except|finally)\b")
_DOWNLOADS = re.compile(
    r"(?:s3|gs|https?)://|weights=.imagenet|\bload_data\(|\bget_file\(|tfds\.load"
)
_IN_EVERY_ENVIRONMENT = {"tensorflow", "keras", "numpy", "h5py", *sys.stdlib_module_names}
_LONGEST_STATEMENT = 40  # in unindented lines


def parse(source: str, python: tuple[int, int] | None = None) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, feature_version=python)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def code_blocks(markdown: str) -> list[str]:
    lines = markdown.split("\n")
    found: list[tuple[int, str]] = []
    for token in MarkdownIt().parse(markdown):
        if token.type == "fence" and token.map:
            start, end = token.map
            lines[start:end] = ["?"] * (end - start)  # no longer prose, and no longer code
            source = without_magics(_without_prompts(textwrap.dedent(token.content)))[0]
            if _is_code(source):
                found.append((start, source))
            else:
                found += [(start, part) for _, part in _unfenced(source.split("\n"))]
    found += _unfenced(lines)
    found.sort(key=lambda block: block[0])
    return list(dict.fromkeys(source.strip("\n") + "\n" for _, source in found))


def _without_prompts(source: str) -> str:
    prompted = re.findall(r"(?m)^(?:>>>|\.\.\.) ?(.*)$", source)
    return "\n".join(prompted) if source.lstrip().startswith(">>>") else source


def _is_code(source: str) -> bool:
    """A word, a version number or `TypeError: x` parses too, but does nothing."""
    tree = parse(source)
    active = (
        ast.Call,
        ast.Import,
        ast.ImportFrom,
        ast.Assign,
        ast.AugAssign,
        ast.Assert,
        ast.FunctionDef,
        ast.ClassDef,
    )
    return tree is not None and any(isinstance(node, active) for node in ast.walk(tree))


def _unfenced(lines: list[str]) -> Iterator[tuple[int, str]]:
    """From each import or definition, take statements for as long as they are code."""
    start = 0
    while start < len(lines):
        first = lines[start].lstrip(" ")
        if not _STARTS_CODE.match(first):
            start += 1
            continue
        indent = lines[start][: len(lines[start]) - len(first)]
        rest = [line.removeprefix(indent) for line in lines[start : start + 2000]]
        good, tries = 0, 0
        for end in range(1, len(rest) + 1):
            if end < len(rest) and _CONTINUES.match(rest[end]):
                continue
            if _is_code("\n".join(rest[good:end])):
                if tries and parse(rest[good]) is not None:
                    break  # a line of prose that happened to parse
                good, tries = end, 0
            elif (tries := tries + 1) > _LONGEST_STATEMENT:
                break
        if good:
            yield start, "\n".join(rest[:good])
        start += good or 1


def imports(source: str) -> set[str]:
    modules = set()
    for node in ast.walk(parse(source) or ast.Module([], [])):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.add(node.module.partition(".")[0])
    return modules


def gaps(source: str, failing_call: str) -> Iterator[str]:
    """What keeps a reporter's script from being a repro."""
    nodes = list(ast.walk(parse(source) or ast.Module([], [])))
    called = {
        node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        for node in nodes
        if isinstance(node, ast.Call)
    }
    in_traceback = re.findall(r"(\w+)\(", failing_call)
    if in_traceback and not called.intersection(in_traceback):
        calls = ", ".join(f"{name}()" for name in in_traceback)
        yield f"never makes the call that fails in the traceback, {calls}: {failing_call}"
    if undefined := _undefined(nodes):
        yield f"uses names that it does not define: {', '.join(undefined)}"
    if extra := sorted(imports(source) - _IN_EVERY_ENVIRONMENT):
        yield f"imports {', '.join(extra)}: remove that, or name the distributions in `packages`"
    if download := _DOWNLOADS.search(source):
        yield f"downloads data ({download[0]}), but scripts have no network: make the data up"
    if not any(isinstance(node, ast.Assert) for node in nodes):
        yield "asserts nothing, so a silently wrong result would pass"
    if parse(source, (3, 7)) is None:
        yield "is not Python 3.7 syntax, which releases up to 2.3 need"


def _undefined(nodes: list[ast.AST]) -> list[str]:
    bound = {*dir(builtins), "__file__"}
    used: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(
            node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.ExceptHandler
        ):
            bound.add(node.name or "")
    return [] if "*" in bound else sorted(used - bound)
