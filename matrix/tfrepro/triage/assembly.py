"""Joins a report's pieces of code into scripts, and says what each script still lacks."""

import ast
import contextlib
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from pyflakes import checker, messages

from tfrepro.catalog import notebooks
from tfrepro.triage.blocks import Block, parse

_KERAS = "from tensorflow.keras"
_USUAL_NAMES = {
    "from tensorflow": "keras",
    _KERAS: "Input Model Sequential activations callbacks initializers layers losses metrics models"
    " optimizers regularizers",
    f"{_KERAS}.layers": "Activation BatchNormalization Bidirectional Concatenate Conv1D Conv2D"
    " Dense Dropout Embedding Flatten GRU LSTM Lambda Layer MaxPooling2D Reshape",
    f"{_KERAS}.models": "load_model",
    f"{_KERAS}.optimizers": "Adam RMSprop SGD",
}
_OTHERS = {
    **{name: f"import {name}" for name in ("json", "math", "os", "pickle", "sys", "tempfile")},
    "np": "import numpy as np",
    "pd": "import pandas as pd",
}
_CONVENTIONS = {
    **_OTHERS,
    "tensorflow": "import tensorflow",
    "tf": "import tensorflow as tf",
    "K": f"{_KERAS} import backend as K",
    **{n: f"{where} import {n}" for where, names in _USUAL_NAMES.items() for n in names.split()},
}
_DOWNLOADS = re.compile(
    r"(?:s3|gs|https?)://|weights=.imagenet|\bload_data\(|\bget_file\(|tfds\.load"
)
_IN_EVERY_ENVIRONMENT = {"tensorflow", "keras", "numpy", "h5py", *sys.stdlib_module_names}
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_MOST_SCRIPTS = 5
_MOST_CANDIDATES = 100


@dataclass(frozen=True, eq=False)
class _Piece:
    block: Block
    defines: frozenset[str]
    needs: frozenset[str]
    is_excerpt: bool
    """Whether it is from inside a function, as when a library's source is quoted."""


@dataclass
class _Script:
    pieces: list[_Piece] = field(default_factory=list)
    defines: set[str] = field(default_factory=set)
    needs: set[str] = field(default_factory=set)
    offered: bool = False

    def add(self, piece: _Piece, first: bool = False) -> None:
        self.pieces.insert(0 if first else len(self.pieces), piece)
        self.defines |= piece.defines
        self.needs = (self.needs | piece.needs) - self.defines
        self.offered |= piece.block.offered

    def source(self) -> str:
        """With the imports that everyone leaves out, because everyone knows them."""
        body = "\n".join(piece.block.source for piece in self.pieces)
        needs = _piece(Block(body)).needs
        supplied = "\n".join(line for name, line in _CONVENTIONS.items() if name in needs)
        return notebooks.convert([supplied, body]).source


def _piece(block: Block) -> _Piece:
    tree = parse(block.source) or ast.Module([], [])
    with contextlib.suppress(RecursionError):
        checked = checker.Checker(tree, builtins=["display"])
        undefined = (m for m in checked.messages if isinstance(m, messages.UndefinedName))
        needs = frozenset(message.message_args[0] for message in undefined)
        bound = checked.deadScopes[-1].items()
        defines = frozenset(name for name, value in bound if not isinstance(value, checker.Builtin))
        returns = any(isinstance(m, messages.ReturnOutsideFunction) for m in checked.messages)
        return _Piece(block, defines, needs, returns or "self" in needs)
    return _Piece(block, frozenset(), frozenset(), False)


def scripts(blocks: Sequence[Block]) -> tuple[list[str], list[str]]:
    """The scripts that are worth running, and the source of each block that is in none of them."""
    pieces = [_piece(block) for block in {block.source: block for block in blocks}.values()]
    usable = [piece for piece in pieces if not piece.is_excerpt]
    providers = {name: piece for piece in reversed(usable) for name in piece.defines}
    found: list[_Script] = []
    for piece in usable:
        recent = reversed(found[-_MOST_SCRIPTS:])
        script = next((s for s in recent if _continues(s, piece, providers.keys())), None)
        if script is None:
            found.append(script := _Script())
        script.add(piece)
    for script in found[:_MOST_CANDIDATES]:  # a helper may be given after the code that calls it
        for name in sorted(script.needs - _CONVENTIONS.keys()):
            if name in script.needs and name in providers:
                script.add(providers[name], first=True)
    sources = {script.source(): script for script in found[:_MOST_CANDIDATES]}
    for source in list(sources):  # the same program twice, once cut short
        whole = [other for other in sources if other != source and other.startswith(source)]
        if whole:
            sources[whole[0]].offered |= sources.pop(source).offered
    merits = {source: _merit(source, script) for source, script in sources.items()}
    best = [source for source in sources if merits[source] == max(merits.values())]
    chosen = {source: sources[source] for source in best[:_MOST_SCRIPTS]}
    used = {piece for script in chosen.values() for piece in script.pieces}
    return list(chosen), [piece.block.source for piece in pieces if piece not in used]


def _merit(source: str, script: _Script) -> tuple[bool, ...]:
    """The signs that it is the one that fails, strongest first."""
    return (
        bool(imports(source) & {"tensorflow", "keras"}),
        not all(piece.block.works for piece in script.pieces),
        script.offered,
        not _only_defines(source),
        script.needs <= _CONVENTIONS.keys(),
    )


def _continues(script: _Script, piece: _Piece, defined_somewhere: Collection[str]) -> bool:
    if piece.block.works:
        return False
    own = piece.needs - _CONVENTIONS.keys()
    if own & script.defines:
        return True
    if piece.block.offered != script.offered or script.needs - _CONVENTIONS.keys():
        return False
    starts_again = bool(piece.defines & script.defines & (_CONVENTIONS.keys() - _OTHERS))
    return not starts_again and all(name in defined_somewhere for name in own)


def _only_defines(source: str) -> bool:
    tree = parse(source)
    return tree is not None and all(isinstance(node, _DEFINITIONS) for node in tree.body)


def imports(source: str) -> set[str]:
    modules = set()
    for node in ast.walk(parse(source) or ast.Module([], [])):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.add(node.module.partition(".")[0])
    return modules


def gaps(source: str, failing_call: str, packages: Collection[str]) -> Iterator[str]:
    """What keeps a reporter's script from being a repro."""
    nodes = list(ast.walk(parse(source) or ast.Module([], [])))
    called = {
        node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        for node in nodes
        if isinstance(node, ast.Call)
    }
    in_traceback = re.findall(r"\b(\w+)\(", failing_call)
    if in_traceback and not called.intersection(in_traceback):
        calls = ", ".join(f"{name}()" for name in in_traceback)
        yield f"never makes the call that fails in the traceback, {calls}: {failing_call}"
    if _only_defines(source) and any(isinstance(node, ast.FunctionDef) for node in nodes):
        yield "defines functions and calls none, so it would pass without trying them"
    if undefined := sorted(_piece(Block(source)).needs):
        yield f"uses names that it does not define: {', '.join(undefined)}"
    named = {re.split(r"[^\w-]", package)[0].lower().replace("-", "_") for package in packages}
    if extra := sorted(imports(source) - _IN_EVERY_ENVIRONMENT - named):
        yield f"imports {', '.join(extra)}: remove that, or name the distributions in `packages`"
    if download := _DOWNLOADS.search(re.sub(r"(?m)(?:^|\s)#.*", "", source)):
        yield f"downloads data ({download[0]}), but scripts have no network: make the data up"
    if not any(isinstance(node, ast.Assert) for node in nodes):
        yield "asserts nothing, so a silently wrong result would pass"
    if parse(source, (3, 7)) is None:
        yield "is not Python 3.7 syntax, which releases up to 2.3 need"
