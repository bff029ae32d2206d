"""Matches the patterns of the catalog's triggers against the calls in a project."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tfrepro.check import conditions, texts
from tfrepro.check.callees import Callees, Listed, name_of
from tfrepro.check.conditions import LIKELY, NO, UNKNOWN, YES, Fit, fit
from tfrepro.check.declared import Declared
from tfrepro.check.library import Library
from tfrepro.check.statements import IMPORT
from tfrepro.check.values import Call, Instance, Items, Mark, Member, Name, Value
from tfrepro.model import patterns
from tfrepro.model.patterns import Condition
from tfrepro.names.replacements import in_full

_LONGEST_CHAIN = 30
_MOST_WITNESSES = 200
_OPPOSITE = (YES, LIKELY, NO, NO)
Match = tuple[Call, Declared, bool]
"""A call, the pattern that it matches, and whether that is certain."""


def _file(path: Value) -> str:
    """Equal for two paths that are one file: by its name or, if that is not known, as one value."""
    return "" if texts.of(path) is None else texts.file_name(path) or str(id(path))


def _elsewhere(wanted: patterns.Call) -> Iterator[patterns.Call]:
    """The parts of a pattern that speak of other calls, anywhere in the project."""
    if isinstance(wanted, patterns.Pattern):
        yield from filter(None, (wanted.beside, wanted.without))
    for condition in (*wanted.when.values(), *wanted.unless.values()):
        yield from filter(None, [condition.written_by])
        yield from _elsewhere(condition.made_by) if condition.made_by else ()


def _lists(part: object) -> Iterator[Listed]:
    """Every list of callees in a pattern, however deep."""
    if isinstance(part, patterns.Call):
        yield from (part.call, part.but)
    if isinstance(part, patterns.Call | Condition | dict):
        for inner in (part if isinstance(part, dict) else vars(part)).values():
            yield from _lists(inner)


def _is_named(wanted: patterns.Call, lists: set[Listed]) -> bool:
    return wanted.call in lists and wanted.but not in lists


class Matcher:
    def __init__(self, library: Library, declared: Iterable[Declared], bit: int) -> None:
        self.index, self.bit = library.index, bit
        self.declared = {item: list(_elsewhere(item.pattern)) for item in declared}
        lists = (listed for item in self.declared for listed in _lists(item.pattern))
        self._callees = Callees(library, lists, bit)
        self._waiting: list[tuple[Call, Declared]] = []
        self._witnesses: dict[tuple[int, str], list[Call]] = defaultdict(list)
        """For each part that speaks of other calls: those in one file, or that write one."""
        self._known: dict[tuple[int, str], Fit] = {}
        self._candidates = lru_cache(None)(self._candidates_uncached)
        self._named = lru_cache(None)(self._named_uncached)
        self._parameters = lru_cache(None)(self._parameters_uncached)
        self._is_stray = lru_cache(None)(self._is_stray_uncached)

    def matches(self, calls: list[Call]) -> Iterator[Match]:
        """A pattern that depends on other calls waits for `last_matches`."""
        for call in calls:
            name = name_of(call.callee)
            named, sought = self._named(name)
            if sought:
                self._witness(call, sought)
            if not named:
                continue
            types = *map(type, call.positional), *map(type, call.keywords.values())
            is_anything = isinstance(call.callee, Member) and not call.callee.owner.hinted
            for declared in self._candidates(name, tuple(call.keywords), types):
                if self.declared[declared] and not is_anything:
                    self._waiting.append((call, declared))
                elif not (is_anything and (declared.pattern.when or self.declared[declared])):
                    yield from self._match(call, declared)

    def last_matches(self) -> Iterator[Match]:
        for call, declared in self._waiting:
            yield from self._match(call, declared)

    def _match(self, call: Call, declared: Declared) -> Iterator[Match]:
        pattern = declared.pattern
        if pattern.at_top and not call.site.at_top:
            return
        found = fit(True, call.site.guard.sure) if pattern.imports else self._call(pattern, call)
        if found > UNKNOWN and pattern.beside:
            found = min(found, self._witnessed(pattern.beside, call.site.file))
        if found > UNKNOWN and pattern.without:
            found = min(found, _OPPOSITE[self._witnessed(pattern.without, "")])
        if found > UNKNOWN:
            yield call, declared, found == YES and not pattern.only_if

    def _witnessed(self, wanted: patterns.Call, file: str) -> Fit:
        if (key := (id(wanted), file)) not in self._known:
            fits = (self._call(wanted, call) for call in self._witnesses[key])
            self._known[key] = max(fits, default=NO)
        return self._known[key]

    def _witness(self, call: Call, sought: list[patterns.Call]) -> None:
        keys = ["", call.site.file]
        if written := _file(self._given(call).get("filepath")):
            keys.append(f"writes {written}")
        for wanted in sought:
            for key in keys:
                if len(some := self._witnesses[id(wanted), key]) < _MOST_WITNESSES:
                    some.append(call)

    def _candidates_uncached(
        self, name: tuple[str, str], keywords: tuple[str, ...], types: tuple[type, ...]
    ) -> list[Declared]:
        """The patterns that a call could match, to judge by the types of its arguments alone."""
        positional = types[: len(types) - len(keywords)]
        given = {str(number): [kind] for number, kind in enumerate(positional)}
        given |= {p: [kind] for p, kind in zip(self._parameters(*name), positional, strict=False)}
        given |= {k: [kind] for k, kind in zip(keywords, types[len(positional) :], strict=True)}
        given |= {"self": [Instance], "*": list(types), "*args": list(positional)}

        def could_be_met(parameter: str, condition: Condition) -> bool:
            if parameter == "**":
                return any(not name[1] and self._is_stray(name[0], word) for word in keywords)
            kinds = given.get(parameter.rstrip("="), [])
            is_any_item = parameter.startswith("*") and Items in kinds
            return is_any_item or any(conditions.could_meet(kind, condition) for kind in kinds)

        named = self._named(name)[0]
        return [d for d in named if all(could_be_met(*item) for item in d.pattern.when.items())]

    def _named_uncached(self, name: tuple[str, str]) -> tuple[list[Declared], list[patterns.Call]]:
        """The patterns that name it, and the parts of patterns that seek it elsewhere."""
        if name[0].startswith(IMPORT):
            return [d for d in self.declared if name[0][len(IMPORT) :] in d.pattern.imports], []
        if not (lists := self._callees.lists_with(*name)):
            return [], []
        sought = [wanted for some in self.declared.values() for wanted in some]
        return (
            [item for item in self.declared if _is_named(item.pattern, lists)],
            [wanted for wanted in sought if _is_named(wanted, lists)],
        )

    def _parameters_uncached(self, name: str, method: str) -> list[str]:
        return self.index.parameters(self.index.name(f"{name}.{method}".rstrip(".")), self.bit)

    def _is_stray_uncached(self, name: str, keyword: str) -> bool:
        accepts = self.index.accepts(self.index.name(name), keyword)
        return bool(accepts.swallowed & self.bit and not accepts.named)

    def stray_keywords(self, call: Call) -> list[str]:
        """Those that no release names, and that nothing here takes out of `**kwargs`."""
        name, method = name_of(call.callee)
        return [word for word in call.keywords if not method and self._is_stray(name, word)]

    def _given(self, call: Call) -> dict[str, Value]:
        names = self._parameters(*name_of(call.callee))
        return dict(zip(names, call.positional, strict=False)) | call.keywords

    def _call(self, wanted: patterns.Call, call: Call) -> Fit:
        callee = call.callee
        if not _is_named(wanted, self._callees.lists_with(*name_of(callee))):
            return NO
        found = YES
        for parameter, condition in wanted.when.items():
            if not (found := min(found, self._argument(call, parameter, condition))):
                return found
        for parameter, condition in wanted.unless.items():
            found = min(found, _OPPOSITE[self._argument(call, parameter, condition)])
        if isinstance(callee, Member) and not self._callees.has_method(
            wanted.call, *name_of(callee)
        ):
            found = min(found, fit(not callee.owner.exact, sure=False))
        sure = callee.sure if isinstance(callee, Name) else callee.owner.sure
        return min(found, fit(True, sure and call.site.guard.sure))

    def _argument(self, call: Call, parameter: str, condition: Condition) -> Fit:
        values: list[Value]
        if parameter == "**":
            return fit(self.stray_keywords(call))
        if parameter in ("*", "*args"):
            values = [*call.positional, *(call.keywords.values() if parameter == "*" else ())]
            values += [part for value in values for part in getattr(value, "values", ())]
        elif parameter == "self":
            values = [call.callee.owner] if isinstance(call.callee, Member) else []
        elif parameter.isdigit():
            values = call.positional[int(parameter) :][:1]
        elif (name := parameter.rstrip("=")) in call.keywords:
            values = [call.keywords[name]]
        else:
            names = self._parameters(*name_of(call.callee))
            values = call.positional[names.index(parameter) :][:1] if parameter in names else []
        if not values:
            return UNKNOWN if call.has_more and parameter[0] != "*" else NO
        return max(self._value(value, condition, call) for value in values)

    def _value(self, value: Value, condition: Condition, call: Call) -> Fit:
        if not condition.model_fields_set:
            return YES
        if value is None or (isinstance(value, Mark) and value.name not in ("INTEGER", "FRACTION")):
            return UNKNOWN
        found = YES
        for part in self._fits(value, condition, call):
            if not (found := min(found, part)):
                break
        return found

    def _fits(self, value: Value, condition: Condition, call: Call) -> Iterator[Fit]:
        if condition.instance_of or condition.made_by or condition.after:
            if not isinstance(value, Instance):
                yield NO
                return
            cls = condition.instance_of
            yield fit(not cls or self._callees.extends(value.cls, in_full(cls)), value.sure)
            if condition.made_by:
                yield self._made_by(value, condition.made_by)
            if condition.after:
                yield self._after(value, condition.after, call)
        yield from conditions.plain_fits(value, condition)
        if inner := condition.holds:
            yield max(self._value(part, inner, call) for part in conditions.parts(value))
        if condition.first:
            items = getattr(value, "values", ())[:1] if getattr(value, "exact", False) else ()
            yield self._value(items[0], condition.first, call) if items else NO
        if condition.yields:
            yield self._value(conditions.yielded(value), condition.yields, call)
        if condition.written_by:
            yield self._written_by(value, condition.written_by, call)

    def _made_by(self, value: Instance, wanted: patterns.Call) -> Fit:
        """Looks back along a chain of methods, as in `dataset.shuffle(9).batch(2)`."""
        best, call = NO, value.made_by
        for _ in range(_LONGEST_CHAIN):
            if not call:
                break
            best = max(best, self._call(wanted, call))
            is_chained = isinstance(call.callee, Member) and call.callee.owner.cls == value.cls
            call = call.callee.owner.made_by if is_chained else None  # type: ignore[union-attr]
        return best

    def _after(self, value: Instance, wanted: patterns.Call, call: Call) -> Fit:
        """Whether the object's last call of such a method, before `call`, matches."""
        best = NO
        for name in wanted.call:
            earlier = value.calls.get(name.rpartition(".")[2], [])
            if count := bisect_left(earlier, call.order, key=lambda other: other.order):
                best = max(best, self._call(wanted, earlier[count - 1]))
        return best

    def _written_by(self, path: Value, wanted: patterns.Call, call: Call) -> Fit:
        """The last write of that name in the same file decides. Writes elsewhere give a guess."""
        name = _file(path)
        writes = self._witnesses[id(wanted), f"writes {name}"] if name else []
        here = [w for w in writes if w.site.file == call.site.file and w.order < call.order]
        if here:
            return self._call(wanted, max(here, key=lambda write: write.order))
        return min(LIKELY, *(self._call(wanted, w) for w in writes[:8])) if writes else UNKNOWN
