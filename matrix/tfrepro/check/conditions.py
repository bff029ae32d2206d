"""Whether a value meets the parts of a pattern's condition that concern that value alone."""

from collections.abc import Iterator
from enum import IntEnum
from types import NoneType

from tfrepro.check import texts
from tfrepro.check.library import GENERATOR
from tfrepro.check.values import (
    FRACTION,
    INTEGER,
    Class,
    Constant,
    Function,
    Instance,
    Items,
    Method,
    Value,
)
from tfrepro.model.patterns import Condition, Sort

_MOST_PARTS = 2_000


class Fit(IntEnum):
    NO = 0
    UNKNOWN = 1
    """The code does not show the value."""
    LIKELY = 2
    YES = 3


NO, UNKNOWN, LIKELY, YES = Fit


def could_meet(kind: type, condition: Condition) -> bool:
    """False where no value of that type does. Most calls are ruled out so, once for all alike."""
    if not condition.model_fields_set:
        return True
    if condition.instance_of or condition.made_by or condition.after:
        return kind is Instance
    if condition.equals or condition.ends or condition.ends_not or condition.contains:
        return kind is Constant
    if condition.sort and kind is Instance:
        return "custom" in condition.sort
    return kind is not NoneType


def fit(holds: object, sure: bool = True) -> Fit:
    return NO if not holds else YES if sure else LIKELY


def plain_fits(value: Value, condition: Condition) -> Iterator[Fit]:
    value = value.function if isinstance(value, Method) else value
    if condition.equals:
        yield _equals(value, condition.equals)
    if condition.ends:
        yield _ends(value, condition.ends, wanted=True)
    if condition.ends_not:
        yield _ends(value, condition.ends_not, wanted=False)
    if condition.contains:
        text = texts.of(value) or ""
        yield fit(any(part in text for part in condition.contains), _is_sure(value))
    if condition.sort:
        yield fit(not _sorts(value).isdisjoint(condition.sort), _is_sure(value))
    if condition.count:
        yield fit(isinstance(value, Items) and value.exact and len(value.values) in condition.count)
    if condition.holds_dicts:
        inner = value.values if isinstance(value, Items) else ()
        yield fit(any(isinstance(item, Items) and item.kind == "dict" for item in inner))
    yield from (_defines(value, name) for name in condition.defines)
    yield from ((YES, UNKNOWN, NO, NO)[_defines(value, n)] for n in condition.lacks)
    if condition.calls:
        called = value.called if isinstance(value, Function) else set()
        yield fit(not called.isdisjoint(condition.calls))


def _is_sure(value: Value) -> bool:
    return value.sure if isinstance(value, Constant | Instance) else True


def _equals(value: Value, wanted: tuple[object, ...]) -> Fit:
    if not isinstance(value, Constant):
        return UNKNOWN if value in (INTEGER, FRACTION) else NO
    if texts.GAP in (texts.of(value) or ""):
        return UNKNOWN
    # A value that is only the likeliest says nothing against the others.
    return fit(value.value in wanted, value.sure) or (NO if value.sure else UNKNOWN)


def _ends(value: Value, suffixes: tuple[str, ...], wanted: bool) -> Fit:
    if (text := texts.of(value)) is None:
        return NO
    _, gap, end = text.rpartition(texts.GAP)
    if gap and not end:
        return UNKNOWN
    # An unknown start may complete a suffix, though it seldom does.
    may_grow = gap and any(suffix != end and suffix.endswith(end) for suffix in suffixes)
    has_one = end.endswith(suffixes)
    return fit(has_one == wanted, _is_sure(value) and (has_one or not may_grow))


def _sorts(value: Value) -> set[Sort]:
    match value:
        case Constant(bool()):
            return {"number"}
        case _ if value is INTEGER or (isinstance(value, Constant) and type(value.value) is int):
            return {"integer", "number"}
        case _ if value is FRACTION or (isinstance(value, Constant) and type(value.value) is float):
            return {"float", "number"}
        case Constant(str()):
            return {"text"}
        case Items(kind="list" | "tuple" as kind):
            return {kind}
        case Class():
            return {"class"}
        case Function():
            return {"function" if value.read else "lambda"}
        case Instance(own=Class()):
            return {"custom"}
    return set()


def _defines(value: Value, name: str) -> Fit:
    """A key of a dict, a parameter of a function, or a method that an object's own class has."""
    match value:
        case Items(kind="dict"):
            return fit(name in value.keys) or (NO if value.exact else UNKNOWN)
        case Function():
            return fit(name in value.assumed or value.rest[1])
        case Instance(own=Class() as own):
            return fit(own.defining(name)) or (NO if own.sure else UNKNOWN)
    return UNKNOWN


def parts(value: Value) -> Iterator[Value]:
    """The value, and all that it contains or was built from."""
    waiting, seen = [value], {id(value)}
    while waiting and len(seen) < _MOST_PARTS:
        yield (value := waiting.pop())
        inner = value.values if isinstance(value, Items) else ()
        if isinstance(value, Instance):
            added = value.calls.get("add", ())[:_MOST_PARTS]
            inner = (*value.parts, *(layer for call in added for layer in call.positional[:1]))
        waiting += [item for item in inner if id(item) not in seen]
        seen.update(map(id, inner))


def yielded(value: Value) -> Value:
    """What a generator gives, or a class of the project that gives batches by number."""
    if not isinstance(value, Instance):
        return None
    if value.cls == GENERATOR:
        return value.parts[0] if value.parts else None
    method = value.own.method("__getitem__") if value.own and value.cls else None
    return method.result if method and method.state == "read" else None
