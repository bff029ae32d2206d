"""What `api`, `explain` and the site say of a name."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tfrepro.model.places import version_key
from tfrepro.names import replacements
from tfrepro.names.index import PRIVATE, ROOTS, Index, standing
from tfrepro.names.index_file import SERIES, TF1, Axis, Walked
from tfrepro.names.replacements import NameAnswer, Question, Suggestion

EVIDENCE = {
    "same-object": "the same object",
    "compat-twin": "its TensorFlow 1 twin",
    "same-name": "the same name",
    "contents": "it has most of that module's public names",
    "namesake": "only a namesake: check that it does the same",
    "spelling": "only a similar spelling",
}
_SERIES = {TF1: "", "release-day": "", "today": "today's ", "keras": "Keras "}


def _field(name: str, value: str) -> str:
    first, later = f"  {name:<12}", " " * 14
    return textwrap.fill(
        value, 100, initial_indent=first, subsequent_indent=later, break_long_words=False
    )


@lru_cache(maxsize=1024)
def where(axis: Axis, mask: int) -> str:
    """Such as `2.6.0–2.15.1; Keras 3.0.0–3.4.1`. Today is left out where it adds nothing."""
    there = {(w.series, w.tensorflow) for w in axis.at(mask)}
    today = [w.tensorflow for w in axis.bits if w.series == "today"]
    agrees = all((("today", v) in there) == (("release-day", v) in there) for v in today)
    parts = []
    for series in SERIES:
        spans = [
            first.version if first == last else f"{first.version}–{last.version}"
            for first, last in axis.runs(mask, series)
        ]
        if spans and not (series == "today" and agrees):
            parts.append(_SERIES[series] + ", ".join(spans))
    return "; ".join(parts)


def as_asked(name: str, label: str) -> str:
    """With `tf.` for a reader who wrote that."""
    is_short = (
        label.startswith("tf.") and name.startswith("tensorflow.") and standing(name) < PRIVATE
    )
    return "tf" + name.removeprefix("tensorflow") if is_short else name


def suggestion(item: Suggestion, label: str = "") -> str:
    notes = ["private, and may move again"] if item.private else []
    if item.deprecated:
        notes.append("deprecated")
    if item.by_import:
        notes.append("only by `from {} import {}`".format(*item.name.rsplit(".", 1)))
    return f"{as_asked(item.name, label)} ({'; '.join([EVIDENCE[item.evidence], *notes])})"


def title(question: Question) -> str:
    name = question.label or question.name
    return f"{name}({question.keyword}=)" if question.keyword else name


def lines(answer: NameAnswer) -> Iterator[str]:
    axis, question = answer.axis, answer.question
    yield title(question)
    if not answer.known and not answer.swallowed:
        yield _field("unknown", "It lies outside what was walked, so the index cannot say.")
        return
    unknown = axis.tf2 & ~(answer.exists | answer.absent | answer.swallowed)
    if answer.exists or not unknown:
        yield _field("exists on", where(axis, answer.exists) or "no measured release")
    if answer.absent and (answer.exists or unknown):
        yield _field("absent on", where(axis, answer.absent))
    if answer.swallowed:
        yield _field("not named", f"{where(axis, answer.swallowed)}, where **kwargs receives it")
    if unknown:
        yield _field("unknown on", where(axis, unknown))
    if answer.importable and (mask := answer.attribute & ~answer.importable):
        yield _field(
            "no import", f"{where(axis, mask)}: an attribute, which `import` does not find"
        )
    if mask := answer.import_only:
        yield _field("import only", f"{where(axis, mask)}: no attribute until it is imported")
    if answer.yours:
        yield _field("yours", f"{answer.yours}: {_state(answer, answer.yours)}")
    elif answer.install:
        yield _field("yours", f"{answer.install} was not measured.")
        yield from (_field("nearest", f"{w}: {_state(answer, w)}") for w in answer.nearest)
    if answer.advised and (answer.instead or answer.successor):
        yield _field("instead", f"on {answer.advised}:")
        yield from (_field("", suggestion(item, question.label)) for item in answer.instead)
        yield from [_field("", answer.successor)] if answer.successor else []
    elif answer.advised and (first := _first_added(answer, answer.advised)):
        yield _field("instead", f"It is newer than {answer.advised}. It came with {first}.")
    elif answer.advised:
        yield _field("instead", f"The index has no replacement on {answer.advised}.")


def _first_added(answer: NameAnswer, place: Walked) -> Walked | None:
    """The oldest release that has the name, if that is newer than `place`."""
    having = (w for w in answer.axis.at(answer.exists) if w.series in (TF1, "release-day"))
    first = min(having, key=lambda walked: version_key(walked.tensorflow), default=None)
    is_newer = first and version_key(first.tensorflow) > version_key(place.tensorflow)
    return first if is_newer else None


def _state(answer: NameAnswer, place: Walked) -> str:
    state = answer.state(place)
    other_keras = any(w.series == "keras" for w in answer.axis.at(answer.absent))
    if state == "exists" and other_keras and place.keras >= "3" and "Keras" not in answer.install:
        return "it exists there, but not with every Keras; give yours with --keras."
    if state == "exists":
        return "it exists there."
    if answer.swallowed & answer.axis.bits.get(place, 0):
        return "it is no named parameter there."
    if state == "absent":
        return other_way(answer, place) or "it is absent there."
    return "the index cannot say."


def other_way(answer: NameAnswer, place: Walked) -> str:
    """For a name that the place has, but not in the way that it was used."""
    bit, (parent, _, last) = answer.axis.bits.get(place, 0), answer.question.name.rpartition(".")
    if answer.attribute & bit:
        return f"it cannot be imported there, but `from {parent} import {last}` works."
    if answer.import_only & bit:
        module = answer.question.name if answer.importable & bit else parent
        return f"it is an attribute there only after `import {module}`."
    return ""


def document(answer: NameAnswer) -> dict[str, Any]:
    places, label = answer.axis.at(answer.exists), answer.question.label
    return {
        "name": title(answer.question),
        "releases": [w.version for w in places if w.series == "release-day"],
        "instead": [as_asked(item.name, label) for item in answer.instead],
        "today": [w.version for w in places if w.series == "today"],
        "keras": [w.version for w in places if w.series == "keras"],
        "tensorflow_1": [w.version for w in places if w.series == TF1],
        "absent": [w.version for w in answer.axis.at(answer.absent) if w.series == "release-day"],
        "yours": answer.state(answer.yours) if answer.yours else None,
        "instead_on": str(answer.advised) if answer.advised else None,
        "evidence": [item.evidence for item in answer.instead],
        "successor": answer.successor or None,
    }


def export(index: Index) -> dict[str, dict[str, list[Any]]]:
    """For a static page: the modules and public names that some release lacks, in small parts.

    A name is in the part of its last word's first letter, in lower case, as
    `[where it exists, the place that is advised, [suggestions]]`.
    """
    names = {"tensorflow.contrib"}
    for scope in index.load_all():
        if not scope.startswith(ROOTS) or "@" in scope or ".compat.v2" in scope:
            continue
        entries = index.scope(scope)
        is_module = any(what == "module" for what, _ in entries.get("", ()))
        is_wanted = is_module and standing(scope) < 3
        for last, said in entries.items():
            is_import = any(what.startswith("import") for what, _ in said)
            is_alias = any(what.startswith("= tensorflow.") for what, _ in said)
            is_plain = not scope.startswith("keras.") or is_alias
            if last and (is_import or (is_wanted and is_plain)):
                names.add(f"{scope}.{last}".replace(".compat.v1.", "."))
    parts: dict[str, dict[str, list[Any]]] = defaultdict(dict)
    for name in sorted(names):
        if index.name(name).absent and not (standing(name) == PRIVATE and "._" in name):
            answer = replacements.answer(index, Question(name))
            advice = [*map(suggestion, answer.instead), *filter(None, [answer.successor])]
            row = [where(index.axis, answer.exists), str(answer.advised or ""), advice]
            parts[name.rpartition(".")[2][0].lower()][name] = row
    return dict(parts)
