"""Judges a run against another that shows the reported behaviour: is it still there, or gone?"""

import re
from dataclasses import dataclass, replace
from typing import get_args

from tfrepro.model.observations import Observation, Result
from tfrepro.triage import outputs
from tfrepro.triage.assembly import outline
from tfrepro.triage.judging import VARIES, Judge, PrintedKind, Sight, ending_of, obstacle
from tfrepro.triage.tracebacks import alike, is_pointed_at, own_check, position

_CLEAR_ERRORS = ("ValueError", "TypeError", "InvalidArgumentError")


@dataclass(frozen=True)
class Comparer:
    judge: Judge

    def compare(self, seen: Sight, run: Observation) -> Sight:
        """Compare a run with another that shows the behaviour, which says more than the report."""
        sight, old, new = self.judge.look(run), seen.run.result, run.result
        same, gone = replace(seen, run=run), Sight(run, "absent")
        differs = Sight(run, "unclear", why=f"the script now ends with {ending_of(new)}")
        if not new.measured or sight.state == "not-run":
            return sight
        both_raise = new.outcome == old.outcome == "exception"
        is_alike = both_raise and alike(old, new)
        before, after = position(old), position(new)
        is_printed = seen.kind in get_args(PrintedKind)
        if new.outcome == "exception" and seen.kind not in ("crash", "hang") and not obstacle(run):
            is_new = not both_raise or after[:1] < before[:1]
            is_clearer = after[:1] == before[:1] and new.type != old.type
            is_wished = self._is_wished(f"{new.type}") or self._refuses_the_invalid(new)
            if (is_new or is_clearer) and (is_wished or self.judge.is_the_wished_error(new)):
                return gone
        if not is_printed and (is_alike or (sight.is_quoted and sight.kind == seen.kind)):
            return same
        if not is_alike and (hindered := obstacle(run)):
            return hindered
        if is_printed:
            goes_on = is_alike or new.outcome in ("ok", "exit")
            return self._compare_outputs(seen, run) if goes_on else differs
        if seen.kind == "crash" and new.outcome == "signal":
            return same
        if seen.kind == "warning" and self.judge.warnings(run, 3):
            return Sight(run, "unclear", why="the script now logs a message in other words")
        if new.outcome == "ok":
            return gone
        if new.outcome != "exception" or own_check(new):
            return differs
        if seen.kind in ("crash", "hang"):  # the same call now raises, or is passed
            at_the_latest = before[:1] or [outline(self.judge.script).last_statement]
            is_refused = new.type in _CLEAR_ERRORS and self._builds_the_graph(new)
            return gone if after[:1] >= at_the_latest or is_refused else differs
        return gone if before and after > before and after[: len(before)] != before else differs

    def _builds_the_graph(self, result: Result) -> bool:
        """Whether it failed in the call that the title names, which a session runs later."""
        return "Session" in outline(self.judge.script).calls and is_pointed_at(
            result, self.judge.title
        )

    def _is_wished(self, error: str) -> bool:
        """Whether the report asks for an error, and this text may be it."""
        types = re.findall(r"\w+Error\b", error)
        wished = " ".join([*_CLEAR_ERRORS, *self.judge.complaint.expected])
        return self.judge.complaint.should_raise and all(name in wished for name in types[:1])

    def _refuses_the_invalid(self, result: Result) -> bool:
        """Whether the title calls something invalid, and a clear error names its argument."""
        arguments = re.findall(r"\b[a-z]+_[a-z_]+\b(?![.(])", self.judge.title)
        is_named = any(re.search(f"['`]{name}['`]", result.message) for name in arguments)
        return is_named and result.type == "ValueError" and "invalid" in self.judge.title.lower()

    def _compare_outputs(self, seen: Sight, run: Observation) -> Sight:
        said = self.judge.complaint
        (_, old), (shown, new) = self.judge.output(seen.run), self.judge.output(run)
        found = self.judge.signs_in(run)
        still = next((lines for kind, lines in found.items() if kind == seen.kind), ())
        same, gone = replace(seen, run=run, lines=still), Sight(run, "absent")
        unclear = Sight(run, "unclear", why="the script now prints something else")
        fewer_results = new.successes < old.successes
        if new.errors and (fewer_results or not old.errors):
            return gone if self._is_wished(" ".join(new.errors)) else unclear
        failed, fails = (s.errors or r.result.type for s, r in ((old, seen.run), (new, run)))
        if failed and not fails and (said.fails or seen.kind == "caught error"):
            return unclear if said.misses_an_error else gone
        if seen.kind == "caught error" and not still:
            return gone if self._is_wished(" ".join(new.errors)) else unclear
        if new.equals(old):
            return same
        if not shown.is_whole or (old.with_values and not new.with_values):
            return unclear
        is_now_right = any(new.holding(v) and not old.holding(v) for v in said.right_values)
        # A NaN or an infinity that the title complains of needs no exact number in its place.
        named = re.findall(r"(?i)\b(?:returns?|gives?|produces?) (nan|inf)s?\b", self.judge.title)
        was_there = any(old.holding(value.lower(), references=False) for value in named)
        is_now_right |= was_there and not any(map(new.holding, ("nan", "inf", "-inf")))
        disagree = [line for line in new.disagreements() if "None" not in line]
        if is_now_right or (old.disagreements() and not new.disagreements()):
            return gone if seen.kind != "caught error" and not fewer_results else unclear
        wished = {value for text in said.expected for value in outputs.values(text)}
        if any(old.holding(value) and not new.holding(value) for value in wished):
            return unclear  # it lost a value that the report asks for
        if seen.kind == "silence" or still:
            is_all_quoted = self.judge.has_a_paste or len(found.get("output", ())) >= len(
                new.with_values
            )
            is_quoted = seen.kind == "caught error" or (found.get("output") and is_all_quoted)
            is_sure = is_quoted and len(old.errors) <= len(new.errors)
            is_chance = VARIES.search(self.judge.script) and new.equals(old, numbers=False)
            return same if is_sure or is_chance else unclear
        is_compared = said.is_about_a_value or new.disagreements(unlabelled=False)
        return unclear if disagree and is_compared else gone
