"""Keeps those uses of TensorFlow that fail at one place."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from tfrepro.check import edits
from tfrepro.check.callees import name_of
from tfrepro.check.declared import Declared
from tfrepro.check.edits import Renamer, Repair
from tfrepro.check.evidence import Evidence
from tfrepro.check.findings import Known, Missing
from tfrepro.check.library import Library
from tfrepro.check.missing import Gaps
from tfrepro.check.patterns import Match, Matcher
from tfrepro.check.statements import IMPORT, ModuleReader
from tfrepro.check.values import Site
from tfrepro.names import replacements, successors
from tfrepro.names.index_file import Walked


@dataclass(slots=True)
class Hit:
    site: Site
    position: tuple[int, int]
    name: str
    certain: bool
    guarded: bool
    cause: Missing | Known
    repair: Repair | None = None
    workaround: str = ""
    """The case that backs the repair of a catalog failure."""

    @property
    def key(self) -> tuple[object, ...]:
        """Equal at two places where the same code fails in the same way."""
        cause: object = self.cause
        if isinstance(cause, Known):
            cause = cause.seen.facts.name, cause.seen.status == "silent"
        return self.site.file, self.position, cause

    @property
    def weight(self) -> tuple[bool, ...]:
        """Of two hits with one key, the heavier is shown."""
        return not self.guarded, self.certain, not self.site.caller


class Judge:
    def __init__(
        self, library: Library, evidence: Evidence, declared: list[Declared], walked: Walked
    ) -> None:
        self.walked, self.index, self.evidence = walked, library.index, evidence
        self.bit = library.index.axis.bits[walked]
        self.gaps = Gaps(library, self.bit)
        self.matcher = Matcher(library, declared, self.bit)
        self.renamer = Renamer(self.index, self.bit)
        self.described = lru_cache(None)(self._described)
        self._hits: dict[object, Hit] = {}
        self._explained: set[tuple[str, int, str]] = set()
        """The keywords and members for which the catalog has more to say than the index."""

    def add(self, reader: ModuleReader, may_edit: bool) -> None:
        for match in self.matcher.matches(reader.calls):
            if name_of(match[0].callee)[1] not in reader.patched:
                self._known(match, reader.lines if may_edit else None)
        for gap in self.gaps.of(reader.uses, reader.calls, reader.patched):
            cause = Missing(gap.question, gap.swallowed, gap.use.wanted if gap.use else ())
            hit = Hit(gap.site, gap.position, gap.question.name, gap.sure, gap.guarded, cause)
            if may_edit and gap.use and gap.sure and not gap.guarded:
                hit.repair = self.renamer.repair(gap.use, reader)
            self._keep(hit)

    def hits(self) -> Iterator[Hit]:
        """Call it once, after the last file."""
        for match in self.matcher.last_matches():
            self._known(match, None)
        for hit in self._hits.values():
            word = ""
            if isinstance(hit.cause, Missing) and (asked := hit.cause.question).use != "name":
                word = asked.keyword or asked.name.rpartition(".")[2]
            if not word or (hit.site.file, hit.position[0], word) not in self._explained:
                yield hit

    def _keep(self, hit: Hit) -> None:
        if (key := hit.key) not in self._hits or hit.weight > self._hits[key].weight:
            self._hits[key] = hit

    def _known(self, match: Match, lines: list[str] | None) -> None:
        call, declared, certain = match
        seen, pattern, site = self.evidence.of(declared, self.walked), declared.pattern, call.site
        if seen.row and not seen.fails:
            return
        certain &= seen.is_exact
        # Where a keyword's mere presence is the fault, the finding points at it.
        named = [key.rstrip("=") for key in pattern.when if len(pattern.when) == 1]
        named = self.matcher.stray_keywords(call) if named == ["**"] else named
        is_bare = not any(wanted.model_fields_set for wanted in pattern.when.values())
        keyword = next((key for key in named if is_bare and key in call.sites), "")
        position = call.sites.get(keyword, (site.line, site.column))
        name, method = name_of(call.callee)
        if seen.fails:
            self._explained.add((site.file, position[0], keyword or method))
        kinds = {call.kind, "attribute"} if method and not pattern.when else {call.kind}
        hit = Hit(
            site,
            position,
            f"{name.removeprefix(IMPORT)}.{method}".rstrip("."),
            certain,
            not kinds.isdisjoint(site.guard.expected),
            Known(seen, keyword, pattern.only_if),
        )
        if lines and certain and pattern.fix and seen.status_of(pattern.fix.workaround) == "ok":
            hit.repair = edits.of_call(call, pattern.fix, lines)
            hit.workaround = pattern.fix.workaround
        self._keep(hit)

    def _described(self, cause: Missing) -> Missing:
        """Advice is slow to find, and so is added only to what is shown."""
        asked, instead = self.gaps.advice(cause.question, cause.wanted)
        gone = asked.name
        if asked.use in ("name", "import"):
            gone = self.gaps.first_missing(asked.name, "", asked.use == "import") or gone
        successor = successors.of(self.index, cause.question.name, asked.keyword, self.bit)
        return replace(
            cause,
            question=asked,
            gone=gone,
            exists=replacements.find(self.index, asked).exists,
            instead=replacements.worth_adding_to(successor, instead),
            successor=successor,
        )
