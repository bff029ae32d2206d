"""Asks the index about each name and keyword that a file uses."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tfrepro.check.callees import name_of
from tfrepro.check.library import Library
from tfrepro.check.values import MODEL, Call, Instance, Member, Name, Site, Use
from tfrepro.names import replacements
from tfrepro.names.index import FUNCTIONAL, Found
from tfrepro.names.replacements import Question, Suggestion

_SEQUENTIAL = "tensorflow.keras.Sequential"
_V1 = "tensorflow.compat.v1."


@dataclass(frozen=True)
class Gap:
    question: Question
    site: Site
    position: tuple[int, int]
    sure: bool
    guarded: bool
    swallowed: bool = False
    """A keyword that is no longer named, and now goes to `**kwargs`."""
    use: Use | None = None


class Gaps:
    """What is absent at one place."""

    def __init__(self, library: Library, bit: int) -> None:
        self.library, self.index, self.bit = library, library.index, bit
        self.first_missing = lru_cache(None)(self._name_uncached)
        self._hidden = lru_cache(None)(self._hidden_uncached)
        self._member = lru_cache(None)(self._member_uncached)
        self._keyword = lru_cache(None)(self._keyword_uncached)
        self.advice = lru_cache(None)(self._advice)

    def of(self, uses: list[Use], calls: list[Call], patched: set[str]) -> Iterator[Gap]:
        imported = {u.what.path for u in uses if u.is_import and isinstance(u.what, Name)}
        for use in uses:
            what, site, question = use.what, use.site, None
            if isinstance(what, Name):
                first, sure = self.first_missing(what.path, use.after, use.is_import), what.sure
                if first and first not in patched:
                    question = Question(what.path, "import" if use.is_import else "name")
                elif (hidden := self._hidden(what.path, use.after)) and (
                    hidden.rpartition(".")[0] not in imported
                ):
                    question, sure = Question(hidden, "attribute"), False
            elif what.name not in patched:
                owner, sure = what.owner, what.owner.sure
                if name := self._member(owner.cls, what.name, _kind(owner), use.is_called):
                    question = Question(name, "member")
            if question:
                is_import = isinstance(use.node, ast.Import | ast.ImportFrom)
                guarded = ("import" if is_import else "attribute") in site.guard.expected
                sure &= site.guard.sure
                yield Gap(question, site, (site.line, site.column), sure, guarded, use=use)
        for call in calls:
            yield from self._keywords(call, patched) if call.keywords else ()

    def _name_uncached(self, name: str, after: str, is_import: bool) -> str:
        """The first part of it that is missing, unless an earlier line has failed for that."""
        find, parts = self.index.imported if is_import else self.index.name, name.split(".")
        if not find(name).absent & self.bit:
            return ""
        starts = (".".join(parts[:count]) for count in range(2, len(parts) + 1))
        first = next(start for start in starts if find(start).absent & self.bit)
        return first if len(first) > len(after) else ""

    def _hidden_uncached(self, name: str, after: str) -> str:
        """The start of it that only `import` finds, as its module's attribute is a stand-in."""
        index, parts = self.index, name.split(".")
        for count in range(max(2, after.count(".") + 2), len(parts) + 1):
            start, module = ".".join(parts[:count]), ".".join(parts[: count - 1])
            if index.attribute(start).absent & self.bit:
                is_inside = index.attribute(module).exists & index.imported(start).absent
                return start if is_inside & index.name(start).exists & self.bit else ""
        return ""

    def _classes(self, cls: str, kind: str) -> list[str]:
        """The classes that an instance may be of. `Model` itself hands out others."""
        is_model = self.index.name(cls).homes.keys() & self.index.name(MODEL).homes.keys()
        if not is_model or kind == "own":
            return [cls]
        others = [FUNCTIONAL, *[_SEQUENTIAL] * (kind != "exact")]
        return [cls, *(other for other in others if self.index.name(other).exists & self.bit)]

    def _member_uncached(self, cls: str, name: str, kind: str, is_called: bool) -> str:
        """Anyone may give an object an attribute, so it must be one that some release defines."""
        classes = self._classes(cls, kind)
        members = [self._attribute(other, name) for other in classes]
        if not self.index.name(cls).exists & self.bit:
            return ""
        if not all(found.absent & self.bit for found in members):
            return ""
        had = [other for other, found in zip(classes, members, strict=True) if found.exists]
        twin = self._attribute(cls.replace("tensorflow.", _V1, 1), name)
        is_model = kind == "exact" and is_called and self.library.extends(cls, MODEL)
        owner = had[0] if had and had[0] != FUNCTIONAL else cls
        return f"{owner}.{name}" if had or twin.exists or is_model else ""

    def _attribute(self, cls: str, name: str) -> Found:
        return self.index.member(self.index.name(cls), name, instance=True)

    def _keywords(self, call: Call, patched: set[str]) -> Iterator[Gap]:
        callee = call.callee
        name, method = name_of(callee)
        if (method or name) in patched or method == "__call__":
            return
        owner = callee.owner if isinstance(callee, Member) else callee
        name = f"{name}.{method}".rstrip(".")
        guard = call.site.guard
        for keyword, position in call.sites.items():
            rejected, swallowed, was_named = self._keyword(name, keyword)
            # A subclass may take more keywords, and an object that is only guessed at, any.
            is_exact = owner.sure and (isinstance(owner, Name) or owner.exact or owner.made_by)
            if (rejected and (was_named or is_exact)) or (swallowed and was_named):
                sure, question = rejected and owner.sure, Question(name, "keyword", keyword)
                guarded = "call" in guard.expected
                yield Gap(question, call.site, position, sure and guard.sure, guarded, swallowed)

    def _keyword_uncached(self, name: str, keyword: str) -> tuple[bool, bool, bool]:
        accepts = self.index.accepts(self.index.name(name), keyword)
        # A class that has an attribute of the keyword's name most likely still reads it.
        kept = (~self._attribute(cls, keyword).absent for cls in self._classes(name, "exact"))
        is_kept = self.library.is_class(name) and any(mask & self.bit for mask in kept)
        rejected, swallowed = accepts.rejected & self.bit, accepts.swallowed & self.bit
        return bool(rejected), bool(swallowed and not is_kept), bool(accepts.named)

    def _advice(
        self, question: Question, wanted: tuple[str, ...]
    ) -> tuple[Question, tuple[Suggestion, ...]]:
        """Of a long name, the longest start that has a replacement, or else the first missing.

        Of a module, it is first of all where the names that were wanted from it have gone.
        """
        each = (self.advice(Question(f"{question.name}.{name}"), ()) for name in wanted)
        moved = [
            found[0] for asked, found in each if found and len(asked.name) > len(question.name)
        ]
        if moved:
            return question, tuple(moved)
        if question.use in ("attribute", "member", "keyword"):
            return question, replacements.instead(self.index, question, self.bit)
        name = question.name
        first = self.first_missing(name, "", question.use == "import")
        while name != first and self.library.is_class(owner := name.rpartition(".")[0]):
            name = owner  # it is the class that moved, and other classes have the same methods
        while True:
            asked = Question(name, question.use)
            found = replacements.instead(self.index, asked, self.bit)
            is_known = self.index.name(name).exists
            if is_known or name == first or any(s.evidence != "namesake" for s in found):
                return asked, found
            name = name.rpartition(".")[0]


def _kind(owner: Instance) -> str:
    return "own" if owner.own else "exact" if owner.exact else "any"
