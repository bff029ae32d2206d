"""All that is said of one name: where it exists, and what to use where it does not."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from tfrepro.model.places import version_key
from tfrepro.names import successors
from tfrepro.names.index import PRIVATE, ROOTS, Found, Index, standing
from tfrepro.names.index_file import Axis, Walked

Use = Literal["name", "attribute", "import", "member", "keyword"]
"""How a name is used. `name` is any way at all, and `member` is on an instance of a class."""
Evidence = Literal["same-object", "compat-twin", "same-name", "contents", "namesake", "spelling"]
State = Literal["exists", "absent", "unknown"]

_V1 = "tensorflow.compat.v1"
_LIMIT = 3
# Keras 3 keeps these names only to raise an error when they are called.
_REFUSED_BY_KERAS_3 = ".optimizers.legacy"


@dataclass(frozen=True)
class Question:
    name: str
    """In full, from `tensorflow` or `keras`."""
    use: Use = "name"
    keyword: str = ""
    label: str = ""
    """The name as the reader wrote it, if that differs."""


@dataclass(frozen=True)
class Suggestion:
    name: str
    evidence: Evidence
    private: bool = False
    deprecated: bool = False
    by_import: bool = False
    """Whether no chain of attributes leads to it, so that it must be imported by its full path."""


@dataclass(frozen=True, kw_only=True)
class NameAnswer:
    question: Question
    axis: Axis
    exists: int
    absent: int
    importable: int = 0
    attribute: int = 0
    import_only: int = 0
    swallowed: int = 0
    """Where a keyword is not named, and goes to `**kwargs`."""
    install: str = ""
    """What the reader said of theirs."""
    yours: Walked | None = None
    """The reader's place, if it was walked."""
    nearest: tuple[Walked, ...] = ()
    """The walked neighbours of a reader's place that was not."""
    advised: Walked | None = None
    """Where the suggestions exist: the reader's place, or else the newest that needs them."""
    instead: tuple[Suggestion, ...] = ()
    successor: str = ""
    """What took it over, where the index cannot show that."""

    def state(self, place: Walked) -> State:
        bit = self.axis.bits.get(place, 0)
        return "exists" if self.exists & bit else "absent" if self.absent & bit else "unknown"

    @property
    def known(self) -> bool:
        """Whether the index says anything of it."""
        return bool(self.exists or self.absent)


def in_full(name: str) -> str:
    root, dot, rest = name.partition(".")
    return {"tf": "tensorflow", "tensorflow_core": "tensorflow"}.get(root, root) + dot + rest


def find(index: Index, question: Question) -> Found:
    parent, _, last = question.name.rpartition(".")
    match question.use:
        case "attribute":
            return index.attribute(question.name)
        case "import":
            return index.imported(question.name)
        case "member":
            return index.member(index.name(parent), last, instance=True)
        case "keyword":
            accepts = index.accepts(index.name(question.name), question.keyword)
            return Found({question.name: accepts.named}, accepts.rejected)
    return index.name(question.name)


def answer(
    index: Index,
    question: Question,
    tensorflow: str | None = None,
    keras: str | None = None,
    among: Collection[str] = (),
) -> NameAnswer:
    """Of the walked places that fit the reader's install, one without the name is taken first.

    `among` are the releases that the reader may have, where the very one is not known.
    """
    found, bits = find(index, question), index.axis.bits
    is_keyword = question.use == "keyword"
    importable = 0 if is_keyword else index.imported(question.name).exists
    result = NameAnswer(
        question=question,
        axis=index.axis,
        exists=found.exists,
        absent=found.absent,
        importable=importable,
        import_only=0 if is_keyword else _import_only(index, question.name),
        attribute=0 if is_keyword else index.attribute(question.name).exists,
        swallowed=is_keyword
        and index.accepts(index.name(question.name), question.keyword).swallowed,
        install=" with ".join(filter(None, (tensorflow, keras and f"Keras {keras}"))),
    )
    fitting = [walked for walked in index.fitting(tensorflow, keras) if walked.imports]
    lacking = [walked for walked in fitting if found.absent & bits[walked]]
    if not result.install:
        likely = [walked for walked in lacking if walked.tensorflow in among]
        likely = likely if likely or (among and found.exists) else lacking
        newest = max(likely, key=lambda walked: version_key(walked.tensorflow), default=None)
        result = replace(result, advised=newest)
    elif fitting:
        result = replace(result, yours=(lacking or fitting)[0], advised=next(iter(lacking), None))
    else:
        result = replace(result, nearest=neighbours(index, tensorflow, keras))
    if result.advised:
        successor = successors.of(index, question.name, question.keyword, bits[result.advised])
        found_instead = worth_adding_to(successor, instead(index, question, bits[result.advised]))
        result = replace(result, instead=found_instead, successor=successor)
    return result


def worth_adding_to(successor: str, found: tuple[Suggestion, ...]) -> tuple[Suggestion, ...]:
    """A known successor is better than a private name or a mere likeness."""
    is_weak = ("namesake", "spelling")
    return tuple(s for s in found if not successor or not (s.private or s.evidence in is_weak))


def _import_only(index: Index, name: str) -> int:
    return index.name(name).exists & index.attribute(name).absent


def neighbours(index: Index, tensorflow: str | None, keras: str | None) -> tuple[Walked, ...]:
    """For an install that was not walked: its TensorFlow or the two beside it, and its Keras."""
    near: list[Walked] = []
    if tensorflow:
        line, wanted = (
            [w for w in index.axis.bits if w.series == "release-day"],
            version_key(tensorflow),
        )
        near = [w for w in line if version_key(w.tensorflow) <= wanted][-1:]
        near += [w for w in line if version_key(w.tensorflow) >= wanted][:1]
    return tuple(dict.fromkeys(near + (index.fitting(None, keras)[-1:] if keras else [])))


@lru_cache(maxsize=4096)
def instead(index: Index, question: Question, bit: int) -> tuple[Suggestion, ...]:
    """What to use at one place, best first. Each suggestion exists there."""
    if question.use == "keyword":
        return tuple(_keywords(index, question, bit))
    if question.use == "attribute" and _import_only(index, question.name) & bit:
        return (Suggestion(question.name, "same-name", by_import=True),)
    old = index.name(question.name)
    twin = _twin(question.name)
    same = old.either(index.name(twin)) if twin else old
    was_module = old.exists and not old.exists & ~index.imported(question.name).exists
    has_keras_3 = index.axis.at(bit)[0].keras.startswith("3")
    ranked = []
    for name in _candidates(index, question, same, twin):
        found = (index.imported if question.use == "import" else index.name)(name)
        if not found.exists & bit or name == question.name:
            continue
        if has_keras_3 and _REFUSED_BY_KERAS_3 in name:
            continue
        rank = _standing(index, name, bit)
        evidence: Evidence = "compat-twin" if name == twin else "namesake"
        if name != twin and found.is_same_as(same):
            evidence = "same-object"
        elif evidence == "namesake" and was_module and not index.imported(name).exists:
            continue
        deprecated = bool(index.deprecated(found) & bit)
        if evidence != "namesake" or rank < 3 or _moved_into_src(question.name, name):
            home = next(home for home, mask in found.homes.items() if mask & bit)
            order = (rank == PRIVATE, evidence == "namesake", deprecated, rank)
            leaves_keras = "keras" in question.name and "keras" not in name
            likeness = (leaves_keras, -_shared(name, question.name), name.count("."), name != home)
            by_import = question.use != "import" and bool(_import_only(index, name) & bit)
            suggestion = Suggestion(name, evidence, rank == PRIVATE, deprecated, by_import)
            ranked.append((*order, *likeness, name, home, suggestion))
    # One name for each object is enough, beside the twin, which needs the least change.
    best: dict[object, Suggestion] = {}
    for *_, name, home, suggestion in sorted(ranked):
        best.setdefault((home, name == twin), suggestion)
    chosen = _worth_saying(list(best.values()), question.name)
    if all(s.private or s.evidence == "namesake" for s in chosen) and (
        heir := _heir(index, question, old, bit)
    ):
        chosen = [Suggestion(heir, "contents"), *(s for s in chosen if s.private)]
    return tuple(chosen[:_LIMIT]) or tuple(_spellings(index, question, old, bit))


def _heir(index: Index, question: Question, old: Found, bit: int) -> str:
    """The public module that has most of a lost module's public functions and classes."""
    parents: dict[str, set[str]] = {}
    for scope in old.homes if not index.classes(old) else ():
        for last in filter(None, index.scope(scope)):
            for home in index.member(old, last).homes:
                is_module = "module" in dict(index.scope(home).get("", ()))
                if not is_module and standing(home) < PRIVATE and home.startswith("tensorflow."):
                    parents[last] = parents.get(last, set()) | {home.rpartition(".")[0]}
    votes = Counter(
        parent
        for last, some in parents.items()
        for parent in sorted(some)
        if index.attribute(f"{parent}.{last}").exists & bit
        and (question.use != "import" or index.imported(parent).exists & bit)
    )
    return next((name for name, count in votes.most_common(1) if 2 * count > len(parents)), "")


def _shared(name: str, other: str) -> int:
    """How many of the words between their roots and their last words two names share."""
    return len(set(name.split(".")[1:-1]) & set(other.split(".")[1:-1]))


def _worth_saying(ranked: list[Suggestion], asked: str) -> list[Suggestion]:
    """Weak evidence is left out beside strong, and so are namesakes of a very common word."""
    if sure := [s for s in ranked if s.evidence != "namesake" and not s.private]:
        has_twin = any(s.evidence == "compat-twin" for s in sure)
        return [s for s in sure if not has_twin or s.evidence == "compat-twin" or _V1 not in s.name]
    common = sum(s.evidence == "namesake" for s in ranked) > 2
    kept = [s for s in ranked if s.evidence != "namesake" or not common or _shared(s.name, asked)]
    return [s for s in kept if not s.private] + [s for s in kept if s.private][:1]


def _keywords(index: Index, question: Question, bit: int) -> Iterator[Suggestion]:
    named = index.parameters(index.name(question.name), bit)
    for name in difflib.get_close_matches(question.keyword, named, 1, 0.75):
        yield Suggestion(f"{name}=", "spelling")
    twin = _twin(question.name)
    if twin and index.accepts(index.name(twin), question.keyword).named & bit:
        yield Suggestion(f"{twin}({question.keyword}=)", "compat-twin")


def _twin(name: str) -> str:
    if name.startswith("tensorflow.") and standing(name) < 2:
        return _V1 + name.removeprefix("tensorflow")
    return ""


def _moved_into_src(old: str, new: str) -> bool:
    return new == old.replace("keras.", "keras.src.", 1)


def _candidates(index: Index, question: Question, same: Found, twin: str) -> set[str]:
    if question.use == "member":
        return set()
    parts = question.name.split(".")
    names = {twin, *same.homes, question.name.replace("keras.", "keras.src.", 1)}
    for home in same.homes:
        names.update(_aliases(index, home))
    for last in {parts[-1], *(home.rpartition(".")[2] for home in same.homes)}:
        names.update(_in_modules(index, last))
    return {name for name in names if name.startswith(ROOTS) and "@" not in name}


@lru_cache(maxsize=8192)
def _aliases(index: Index, home: str) -> list[str]:
    wanted = f"= {home}"
    return [
        f"{scope}.{name}"
        for scope in index.mentioning(home)
        for name, said in index.scope(scope).items()
        for what, _ in said
        if what == wanted
    ]


@lru_cache(maxsize=8192)
def _in_modules(index: Index, last: str) -> list[str]:
    """The names that end in `last`, in any module."""
    scopes = index.mentioning(last)
    return [f"{s}.{last}" for s in scopes if "module" in dict(index.scope(s).get("", ()))]


def _standing(index: Index, name: str, bit: int) -> int:
    """Until Keras had `keras.src`, only those of its names that `tf.keras` has too were public."""
    if name.startswith("keras.") and not index.imported("keras.src").exists & bit:
        return standing(name) if index.name(f"tensorflow.{name}").exists & bit else PRIVATE
    return standing(name)


def _spellings(index: Index, question: Question, old: Found, bit: int) -> Iterator[Suggestion]:
    """For a name that never existed, which may be a slip, and for a member, which cannot move."""
    parent, _, last = question.name.rpartition(".")
    if old.exists and not index.classes(index.name(parent)):
        return
    siblings = {name for scope in index.bases(index.name(parent)) for name in index.scope(scope)}
    for name in difflib.get_close_matches(last, siblings, _LIMIT, 0.85):
        if find(index, Question(f"{parent}.{name}", question.use)).exists & bit:
            yield Suggestion(f"{parent}.{name}", "spelling")
