"""Finds the missing names in a pasted error, and asks the index about them."""

import re
from collections.abc import Collection, Iterator

from tfrepro.names import index as names
from tfrepro.names import replacements
from tfrepro.names.index import FUNCTIONAL, OWN_NAMES, PRIVATE, ROOTS, Index, standing
from tfrepro.names.index_file import FILE
from tfrepro.names.replacements import NameAnswer, Question
from tfrepro.results.suite import Suite
from tfrepro.util.errors import BadInput
from tfrepro.util.text import one_line

_LIMIT = 5
_DEPTH = 20
_PHRASES = re.compile(
    "has no attribute|cannot import name|No module named|unexpected keyword argument"
    "|is not available with Keras 3"
)
_Q = "(?:\\\\?['\"`‘’“”])?"  # noqa: RUF001  (quotes as editors and chat tools change them)
_DOTTED = r"\w+(?:\.\w+)*"
_NO_ATTRIBUTE = re.compile(
    rf"(?:[Mm]odule {_Q}({_DOTTED}){_Q}|(type object )?{_Q}(?<![\w.])(\w+){_Q}(?: object)?) "
    rf"has no attribute {_Q}(\w+)"
)
_NO_NAME = re.compile(
    rf"cannot import name {_Q}(\w+){_Q}(?: from (?:\w+ \w+ module )?{_Q}({_DOTTED}))?"
)
_NO_MODULE = re.compile(rf"No module named {_Q}({_DOTTED})")
_NO_KEYWORD = re.compile(rf"\b({_DOTTED})\(\) got an unexpected keyword argument {_Q}(\w+)")
_NOT_IN_KERAS_3 = re.compile(rf"{_Q}(\w+){_Q} is not available with Keras 3")
_FROM_IMPORT = re.compile(rf"\bfrom ({_DOTTED}) import \(?([\w ,]+)")
_OVERRIDDEN = ("call", "build")  # with no class before it, most likely the reader's own method
_LEGACY = ("tensorflow.compat.v1.layers", "tensorflow.compat.v1.nn.rnn_cell")


def open_index(suite: Suite) -> Index:
    return names.load(suite.file(FILE))


def question_of(typed: str) -> Question:
    """A name as people type it: `tf.Session`, `tf.Session()` or `tf.nn.dropout(keep_prob=)`."""
    found = re.fullmatch(rf"({_DOTTED})(?:\((?:(\w+)(?:=.*)?)?\))?", typed.strip(" \t\r\n`'\""))
    if not found or found[1].count(".") > _DEPTH:
        raise BadInput(
            f"{one_line(typed, 80)!r} is not a dotted name",
            "Write it like tf.keras.Model.fit. For an error's text, use `tfrepro explain`.",
        )
    name = _as_reached(replacements.in_full(found[1]))
    if not _is_ours(name):
        raise BadInput(
            f"{found[1]} is not under tensorflow or keras, which are all that the index holds",
            "Start it with tf., tensorflow. or keras., as in tf.keras.layers.Dense.",
        )
    return Question(name, "keyword" if found[2] else "name", found[2] or "", found[1])


def missing_names(
    suite: Suite,
    text: str,
    tensorflow: str | None = None,
    keras: str | None = None,
    among: Collection[str] = (),
) -> list[NameAnswer]:
    """The text's last few errors that the index can answer. Without one, it is not even read."""
    answers: dict[Question, NameAnswer] = {}
    seen = set()
    for found in reversed(list(_PHRASES.finditer(text))[-200:]):
        before = text[max(0, found.start() - 1500) : found.start()]
        line = " ".join((before[-200:] + text[found.start() : found.end() + 200]).split())
        if line in seen or len(answers) >= _LIMIT:
            continue
        seen.add(line)
        index = open_index(suite)
        for question in _questions(index, line, before):
            answer = replacements.answer(index, question, tensorflow, keras, among)
            if answer.known or (answer.swallowed and answer.exists):
                answers.setdefault(question, answer)
    return list(answers.values())[:_LIMIT]


def _as_reached(module: str) -> str:
    for own, reached in OWN_NAMES:
        module = re.sub(own, reached, module)
    return module


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] in ROOTS


def _questions(index: Index, line: str, before: str) -> Iterator[Question]:
    for module, is_class, owner, attribute in _NO_ATTRIBUTE.findall(line):
        if _is_ours(module := _as_reached(module) or owner):
            yield _attribute(index, module, attribute)
        elif owner == "module":  # Python 2 leaves it to the traceback to say which
            source = re.sub(r"\bK\.", "keras.backend.", before)
            written = re.findall(rf"\b((?:tf|tensorflow|keras)(?:\.\w+)*)\.{attribute}\b", source)
            yield from (_attribute(index, replacements.in_full(m), attribute) for m in written[-1:])
        elif owner and (cls := _class_named(index, owner, attribute)):
            label = f"{owner}.{attribute}"
            yield Question(f"{cls}.{attribute}", "name" if is_class else "member", label=label)
    for name, module in _NO_NAME.findall(line):
        # Before Python 3.7, only the traceback's own line names the module.
        for source, wanted in [] if module else _FROM_IMPORT.findall(before)[-1:]:
            module = source if name in re.findall(r"\w+", wanted) else ""
        if _is_ours(module := _as_reached(module)):
            yield Question(f"{module}.{name}")
    for module in map(_as_reached, _NO_MODULE.findall(line)):
        yield from _module(index, module, before)
    for name in _NOT_IN_KERAS_3.findall(line):
        legacy = (f"{module}.{name}" for module in _LEGACY)
        yield from (Question(full, "attribute") for full in legacy if index.name(full).exists)
    for function, keyword in _NO_KEYWORD.findall(line):
        yield from _keyword(index, function, keyword, before)


def _module(index: Index, module: str, before: str) -> Iterator[Question]:
    """The traceback's own line says what was wanted of the module, which may have moved."""
    source, wanted = ([("", ""), *_FROM_IMPORT.findall(before)])[-1]
    if not _is_ours(module) and source.endswith(f".{module}"):  # Python 2 gives only the end
        module = source.removesuffix(module) + module.partition(".")[0]
    if not _is_ours(module) or module in ROOTS:
        return
    # A namesake of a module that never existed is unlikely to have the part that was wanted.
    if not source.startswith(f"{module}.") or index.imported(module).exists:
        yield Question(module, "import")
    if f"{source}.".startswith(f"{module}."):
        firsts = (part.split()[0] for part in wanted.split(",") if part.strip())
        yield from (Question(f"{source}.{name}") for name in firsts)


def _attribute(index: Index, module: str, last: str) -> Question:
    """The reader may have reached a private module by any way, but not what it lacked."""
    name = f"{module}.{last}".replace("compat.v1.contrib", "contrib")
    is_public = module.startswith("tensorflow") and standing(name) < PRIVATE
    unimported = index.imported(name).exists & index.attribute(name).absent
    needs_import = unimported & index.attribute(module).exists
    return Question(name, "attribute" if is_public or needs_import else "name")


def _named(index: Index, last: str) -> list[str]:
    """The public things of that name, the best first."""
    found = (f"{scope}.{last}" for scope in index.mentioning(last) if scope.startswith(ROOTS))
    public = (name for name in found if standing(name) < PRIVATE and index.name(name).exists)
    return sorted(public, key=lambda n: (standing(n), n[0] == "k", "keras" not in n, len(n), n))


def _class_named(index: Index, owner: str, attribute: str) -> str | None:
    """Other libraries have classes of the same names, so the attribute must once have been ours.

    The best-known class that ever had it decides, and not a namesake that happens to lack it.
    """
    candidates = [FUNCTIONAL] if owner == FUNCTIONAL else _named(index, owner)
    for name in candidates:
        cls = index.name(name)
        member = index.member(cls, attribute, instance=True)
        if index.classes(cls) and member.exists:
            return name if member.absent else None
    return None


def _keyword(index: Index, function: str, keyword: str, before: str) -> Iterator[Question]:
    """Python names the function as it was defined, so the calling line is the better witness."""
    if function in _OVERRIDDEN:
        return
    *owners, last = function.split(".")
    written = re.findall(rf"\b((?:tf|tensorflow|keras)(?:\.\w+)+)\([^\n]*\b{keyword} *=", before)
    candidates = [replacements.in_full(name) for name in reversed(written)]
    if last == "__init__":
        called = re.findall(rf"\b([A-Z]\w+)\([^\n]*\b{keyword} *=", before)[-1:]
        candidates += [name for owner in owners[-1:] or called for name in _named(index, owner)]
    elif not owners or owners[-1].endswith("Trainer") or owners[-1] == "Model":
        candidates += [f"tensorflow.keras.Model.{last}"]
        candidates += [] if owners else _named(index, re.sub(r"_v\d$", "", last))
    else:
        candidates += [f"{name}.{last}" for name in _named(index, owners[-1])]
    for name in candidates:
        accepts = index.accepts(index.name(name), keyword)
        twin = index.name(name.replace("tensorflow.", "tensorflow.compat.v1.", 1))
        was_ours = accepts.named or index.accepts(twin, keyword).named
        is_called = name.endswith(f".{last}") or last == "__init__"
        is_written = is_called and name in map(replacements.in_full, written)
        if (was_ours or is_written) and accepts.rejected | accepts.swallowed:
            yield Question(name, "keyword", keyword)
            return
