"""Joins a report's pieces of code into scripts, and says what each script still lacks."""

import ast
import contextlib
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from pyflakes import checker, messages

from tfrepro.catalog import jupyter_helpers, notebooks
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
    "unittest": "import unittest",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
}
_CONVENTIONS = {
    **_OTHERS,
    "tensorflow": "import tensorflow",
    "ops": "from keras import ops",
    "tf": "import tensorflow as tf",
    "K": f"{_KERAS} import backend as K",
    **{n: f"{where} import {n}" for where, names in _USUAL_NAMES.items() for n in names.split()},
}
_DOWNLOADS = re.compile(
    r"(?:s3|gs|https?)://|weights=.imagenet.|\b(?:load_data|get_file|tfds\.load)(?=\()"
)
_IN_EVERY_ENVIRONMENT = {
    *("tensorflow", "keras", "numpy", "h5py", "absl", "ml_dtypes", "packaging"),
    *sys.stdlib_module_names,
}
WELL_KNOWN = {
    **{"sklearn": "scikit-learn", "PIL": "pillow", "yaml": "pyyaml"},
    **{"cv2": "opencv-python-headless", "skimage": "scikit-image"},
    **{
        name.replace("-", "_"): name
        for name in """einops jax keras-cv keras-hub keras-nlp keras-tuner loguru
        matplotlib mpmath onnx onnxruntime pandas psutil pytest scipy seaborn sympy tabulate
        tensorflow-addons tensorflow-datasets tensorflow-hub tensorflow-probability tensorflow-text
        tf-keras torch tqdm transformers""".split()  # noqa: SIM905
    },
}
"""The modules whose package is installed for an import alone. Any other name could be anyone's."""
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_MOST_SCRIPTS = 5
_MOST_CANDIDATES = 100
_MOST_BLOCKS = 500


@dataclass(frozen=True)
class Outline:
    """What a source does, from one reading of it."""

    defines: frozenset[str]
    needs: frozenset[str]
    imports: frozenset[str]
    calls: tuple[str, ...]
    """The names of the functions that it calls, in the order of the source."""
    strings: str
    labels: tuple[str, ...]
    """The lines of the strings that stand under no `if` or `except`, longest first."""
    asserts: bool
    catches: bool
    only_defines: bool
    is_excerpt: bool
    """Whether it is from inside a function, as when a library's source is quoted."""
    last_statement: int
    """The line on which its last statement that does more than print begins."""
    ends_in_a_value: bool

    @property
    def uses_tensorflow(self) -> bool:
        return any(re.match("tensorflow|keras|tf_keras", name) for name in self.imports)


@lru_cache(maxsize=64)
def outline(source: str) -> Outline:
    tree = parse(source) or ast.Module([], [])
    imports: set[str] = set()
    calls: list[tuple[int, str]] = []
    strings: list[str] = []
    kinds: set[type] = set()
    for node in ast.walk(tree):
        kinds.add(type(node))
        if isinstance(node, ast.Import):
            imports |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports.add(node.module.partition(".")[0])
        elif isinstance(node, ast.Call):
            calls.append((node.lineno, getattr(node.func, "attr", getattr(node.func, "id", ""))))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.append(node.value)
    defines, needs, returns = _names(tree)
    called = tuple(dict.fromkeys(name for _, name in sorted(calls, key=lambda call: call[0])))
    last = tree.body[-1] if tree.body else None
    active = [node for node in tree.body[-50:] if not _prints_a_result(node)]
    return Outline(
        defines=defines,
        needs=needs,
        imports=frozenset(imports),
        calls=called,
        strings="\n".join(strings),
        labels=tuple(sorted(_labels(tree), key=lambda label: (-len(label), label))),
        asserts=ast.Assert in kinds or any(name.lower().startswith("assert") for name in called),
        catches=ast.Try in kinds,
        only_defines=all(isinstance(node, _DEFINITIONS) for node in tree.body),
        is_excerpt=returns or "self" in needs,
        last_statement=active[-1].lineno if active else 0,
        ends_in_a_value=is_a_value(last),
    )


def is_a_value(node: ast.stmt | None) -> bool:
    """Whether a statement has no effect but to be echoed, as `x.shape` has."""
    inert = (ast.Name, ast.Attribute, ast.Subscript, ast.Compare)
    return isinstance(node, ast.Expr) and isinstance(node.value, inert)


def _labels(tree: ast.Module) -> set[str]:
    found: set[str] = set()
    nodes: list[ast.AST] = [tree]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.update(" ".join(line.split()) for line in node.value.split("\n"))
        is_a_branch = isinstance(node, ast.If | ast.IfExp | ast.ExceptHandler)
        if not is_a_branch or (isinstance(node, ast.If) and "__main__" in ast.dump(node.test)):
            nodes += ast.iter_child_nodes(node)
    return {label for label in found if len(label) > 2}


def _prints_a_result(node: ast.stmt) -> bool:
    """Whether it is a `print` of what was computed before, with no call of its own."""
    calls = [inner for inner in ast.walk(node) if isinstance(inner, ast.Call)]
    names = [getattr(call.func, "attr", getattr(call.func, "id", "")) for call in calls]
    return names[:1] == ["print"] and set(names) <= {"print", "numpy", "float", "type", "len"}


def _names(tree: ast.Module) -> tuple[frozenset[str], frozenset[str], bool]:
    """The names that it defines, those that it lacks, and whether it has a stray `return`."""
    with contextlib.suppress(RecursionError):
        checked = checker.Checker(tree, builtins=["display"])
        undefined = (m for m in checked.messages if isinstance(m, messages.UndefinedName))
        bound = checked.deadScopes[-1].items()
        return (
            frozenset(name for name, value in bound if not isinstance(value, checker.Builtin)),
            frozenset(message.message_args[0] for message in undefined),
            any(isinstance(m, messages.ReturnOutsideFunction) for m in checked.messages),
        )
    return frozenset(), frozenset(), False


@dataclass(frozen=True, eq=False)
class _Piece:
    block: Block
    defines: frozenset[str]
    needs: frozenset[str]
    is_excerpt: bool


@dataclass
class _Script:
    pieces: list[_Piece] = field(default_factory=list)
    defines: set[str] = field(default_factory=set)
    needs: set[str] = field(default_factory=set)
    offered: bool = False

    def add(self, piece: _Piece, first: bool = False) -> None:
        self.pieces.insert(0 if first else len(self.pieces), piece)
        self.defines |= piece.defines
        self.needs -= piece.defines
        self.needs |= piece.needs - self.defines
        self.offered |= piece.block.offered

    def source(self) -> str:
        """With the imports that everyone leaves out, because everyone knows them."""
        body = "\n".join(piece.block.source for piece in self.pieces)
        for helper in jupyter_helpers.needed_by("_echo()"):  # each piece brought its own
            body = body.replace(f"{helper}\n", "")
        body += "".join(f"\n{call}" for call in _calls_of_tests(body))
        needs = outline(body).needs
        supplied = "\n".join(line for name, line in _CONVENTIONS.items() if name in needs)
        return notebooks.convert([supplied, body]).source


def _calls_of_tests(source: str) -> Iterator[str]:
    """What a test runner would call, where the script calls none of it."""
    tree = parse(source) if re.search(r"def (?:test|main|repro)", source) else None
    if not tree or ".main(" in source:
        return
    mentions = Counter(re.findall(r"\w+", source))
    for node in tree.body:
        name = getattr(node, "name", "")
        if mentions[name] != 1:
            continue
        if isinstance(node, ast.ClassDef) and "TestCase" in "".join(map(ast.unparse, node.bases)):
            methods = (getattr(method, "name", "") for method in node.body)
            yield from (f'{name}("{test}").debug()' for test in methods if test.startswith("test"))
        elif isinstance(node, ast.FunctionDef) and re.match("test|main|repro", name):
            arguments = [argument.arg for argument in node.args.args]
            if arguments in ([], ["self"]):
                yield f"{name}({'tf.test.TestCase()' if arguments else ''})"


def _piece(block: Block) -> _Piece:
    known = outline(block.source)
    return _Piece(block, known.defines, known.needs, known.is_excerpt)


def scripts(blocks: Sequence[Block]) -> tuple[list[str], list[str]]:
    """The scripts that are worth running, and the source of each block that is in none of them."""
    distinct = list({block.source: block for block in blocks}.values())
    pieces = [_piece(block) for block in distinct[:_MOST_BLOCKS]]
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
    unused = [*(piece.block for piece in pieces if piece not in used), *distinct[_MOST_BLOCKS:]]
    return list(chosen), [block.source for block in unused]


def _merit(source: str, script: _Script) -> tuple[bool, ...]:
    """The signs that it is the one that fails, strongest first."""
    return (
        outline(source).uses_tensorflow,
        not all(piece.block.works for piece in script.pieces),
        script.offered,
        not outline(source).only_defines,
        script.needs <= _CONVENTIONS.keys(),
    )


def _continues(script: _Script, piece: _Piece, defined_somewhere: Collection[str]) -> bool:
    if piece.block.works:
        return False
    own = piece.needs - _CONVENTIONS.keys()
    if own & script.defines:
        return True
    if piece.block.offered != script.offered or not script.needs <= _CONVENTIONS.keys():
        return False
    starts_again = bool(piece.defines & script.defines & (_CONVENTIONS.keys() - _OTHERS))
    return not starts_again and all(name in defined_somewhere for name in own)


def gaps(source: str, failing_call: str, packages: Collection[str]) -> Iterator[str]:
    """What keeps a reporter's script from showing what the report says."""
    known = outline(source)
    is_a_call = not failing_call.startswith("raise ")  # which is a library's, run from its source
    in_traceback = re.findall(r"\b(\w+)\(", failing_call) if is_a_call else []
    if in_traceback and not set(known.calls).intersection(in_traceback):
        calls = ", ".join(f"{name}()" for name in in_traceback)
        yield f"never makes the call that fails in the traceback, {calls}: {failing_call}"
    if known.only_defines and re.search(r"(?m)^(?:def|class) ", source):
        yield "defines functions and calls none, so it would pass without trying them"
    if not known.uses_tensorflow:
        yield "imports neither TensorFlow nor Keras"
    if known.needs:
        yield f"uses names that it does not define: {', '.join(sorted(known.needs))}"
    named = {re.split(r"[^\w-]", package)[0].lower().replace("_", "-") for package in packages}
    others = known.imports - _IN_EVERY_ENVIRONMENT
    if extra := sorted(m for m in others if WELL_KNOWN.get(m, m.replace("_", "-")) not in named):
        yield f"imports {', '.join(extra)}, which no `pip install` line names"
    if download := _DOWNLOADS.search(re.sub(r"(?m)(?:^|\s)#.*", "", source)):
        yield f"downloads data (`{download[0]}`), but scripts have no network: make the data up"
