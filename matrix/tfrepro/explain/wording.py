"""How `explain` prints what it has found: the fix first, and all the rest with `--full`."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tfrepro.explain.matching import DOUBTS
from tfrepro.explain.operation import Explanation, Found
from tfrepro.results.advice import Advice, Fix, Reader, Verdict
from tfrepro.util.text import plural

_SCHEMA = 1
_WIDTH = 100
_MOST_ALTERNATIVES = 2


def document(explained: Explanation) -> dict[str, Any]:
    names = []
    if explained.names:
        from tfrepro.names import wording

        names = [wording.document(answer) for answer in explained.names]
    return {
        "schema": _SCHEMA,
        "matches": [_entry(item, explained.reader) for item in explained.found],
        "tensorflow": explained.reader.tensorflow,
        "keras": explained.reader.keras,
        "names": names,
        "install": explained.install and explained.install.document(),
        "nearest": list(explained.similar),
    }


def _entry(item: Found, reader: Reader) -> dict[str, Any]:
    match, advice = item.match, item.advice
    return {
        "repro": match.repro,
        "symptom": match.symptom,
        "workarounds": [fix.name for fix in advice.fixes if fix.yours or not reader.tensorflow],
        "certain": match.certain,
        "seen": advice.seen,
        "matched": match.text,
        "doubt": match.doubt,
        "advice": advice.document(),
    }


def text(explained: Explanation, source: str, *, full: bool = False) -> str:
    """`source` is the file that was read, for the commands that are suggested."""
    blocks: list[Iterable[str]] = []
    if full:
        blocks += [_in_full(item, explained.reader) for item in explained.found]
    elif explained.found:
        blocks.append(_briefly(explained.found, explained.reader))
    # Under a certain fix, a name is worth telling only if it has a replacement of its own.
    fixed = not full and any(item.match.certain and item.advice.fixes for item in explained.found)
    for name, remedy in zip(explained.names, explained.remedies, strict=True):
        if name.instead or not fixed:
            spaced = (f"\n{line}\n" if line.startswith(" ") else _fill(line) for line in remedy)
            blocks.append(["\n".join(spaced).rstrip()])
        if full:
            from tfrepro.names import wording

            blocks.append(wording.lines(name))
    if not explained.answered:
        blocks.append(_miss(explained, source))
    if install := explained.install:
        certain = [item.advice for item in explained.found[:1] if item.match.certain]
        if install.harmless:
            blocks += [install.lines()] if full or not (explained.found or explained.names) else []
        elif install.certain or not certain or (install.commands and not _has_a_fix(certain[0])):
            blocks.insert(0, install.lines())
        elif full:
            blocks.append(install.lines())
    return "\n\n".join(map("\n".join, blocks))


def _has_a_fix(advice: Advice) -> bool:
    """Whether a fix was verified on the reader's install, where that is known."""
    unknown = not any(verdict.yours for verdict in advice.verdicts)
    return any(fix.yours or unknown for fix in advice.fixes)


def short(advice: Advice, *, certain: bool = True) -> list[str]:
    """The cause, what to paste, and where that was verified."""
    lines = [_fill(f"{'Cause' if certain else 'Possible cause'}: {advice.cause}"), ""]
    for fix in advice.fixes[:1]:
        lines += _fix(fix)
    lines += map(_fill, advice.no_fix)
    if upgrade := advice.upgrade:
        lead = "Or upgrade" if advice.fixes else "An upgrade fixes it"
        lines += [_fill(f"{lead}. It passes on TensorFlow {upgrade.install}:")]
        lines += [f"    {upgrade.command}"]
    if advice.seen:
        lines += [] if advice.fixes else [_verdict(advice.verdicts[0])]
    elif any(verdict.yours for verdict in advice.verdicts):
        lines += map(_verdict, advice.verdicts)
    elif not advice.fixes:
        lines += [_fill(f"Seen on {advice.seen_on or 'no measured release'}.")]
    return lines + [_fill(sentence) for sentence in advice.caveats]


def _briefly(found: Sequence[Found], reader: Reader) -> Iterator[str]:
    match, advice = found[0].match, found[0].advice
    yield from short(advice, certain=match.certain)
    if advice.sign and not match.certain:
        yield _fill(f"How to tell: {advice.sign}")
    rivals = {f.match.repro: f for f in reversed(found) if f.match.repro != match.repro}
    causes = [
        f"Also in this text: {f.advice.title} ({name})."
        if f.match.certain
        else f"Or {name}: {f.advice.sign or f.advice.title}"
        for name, f in reversed(rivals.items())
        if f.match.certain or not match.certain
    ]
    causes += [] if match.certain else [f"Or: {cause}" for cause in advice.other_causes]
    yield from map(_fill, causes[:_MOST_ALTERNATIVES])
    more = {"more fix": len(advice.fixes) - 1, "more cause": len(causes) - _MOST_ALTERNATIVES}
    counts = [plural(n, noun).replace("fixs", "fixes") for noun, n in more.items() if n > 0]
    counts += ["advice that fails"] if advice.myths else []
    sureness = "a certain match" if match.certain else "a possible match"
    yield ""
    shown = f"{', '.join(counts)} and the evidence" if counts else "the evidence"
    yield _fill(f"{match.repro}, {sureness}. --full shows {shown}.")
    yield f"For a thread: {_comment_command(advice, reader)}"


def _comment_command(advice: Advice, reader: Reader) -> str:
    flags = {
        "--symptom": advice.symptom,
        "--tf": reader.tensorflow,
        "--keras": reader.keras,
        "--device": reader.device,
    }
    words = (f"{flag} {value}" for flag, value in flags.items() if value)
    return " ".join(["tfrepro comment", advice.repro, *words])


def _fix(fix: Fix) -> list[str]:
    cost = "" if fix.cost == "None." else f" Cost: {fix.cost}"
    return [
        _fill(fix.summary),
        "",
        textwrap.indent(fix.paste, "    "),
        "",
        _fill(fix.verified + cost),
    ]


def _verdict(verdict: Verdict) -> str:
    line = _fill(f"Yours, {verdict}" if verdict.yours else str(verdict))
    if verdict.status in ("not-run", "stale"):
        return f"{line}\n    {verdict.command}"
    return line


def _in_full(item: Found, reader: Reader) -> Iterator[str]:
    match, advice = item.match, item.advice
    yield _fill(f"{advice.repro}: {advice.title}")
    yield _field("cause", advice.cause)
    for fix in advice.fixes:
        yield from ("", *_fix(fix), _field("verified on", fix.everywhere))
    yield from (f"\n{_fill(sentence)}" for sentence in advice.no_fix)
    if upgrade := advice.upgrade:
        yield "\n" + _fill(f"An upgrade fixes it. It passes on TensorFlow {upgrade.install}:")
        yield f"\n    {upgrade.command}"
    yield ""
    for myth in advice.myths:
        yield _field("won't work", f"{myth.summary} {myth.why} It fails on {myth.fails_on}.")
    yield _field("matched", match.text)
    yield _field("symptom", advice.happens or match.symptom)
    if match.doubt:
        yield _field("possible", DOUBTS[match.doubt])
        yield from [_field("this if", advice.sign)] if advice.sign else []
        yield from (_field("or", f"{cause} (Not measured.)") for cause in advice.other_causes)
    yield _field("seen on", advice.seen_on or "no measured release")
    yield from (_field("history", sentence) for sentence in advice.history)
    if not reader.tensorflow:
        yield _field("yours", "Not known. Give it with --tf or --installed.")
    for verdict in (*advice.verdicts, *advice.others):
        when = f" Measured on {verdict.measured}." if verdict.measured else ""
        yield _field("yours" if verdict.yours else "measured", f"{verdict}{when}")
        yield from [f"{'':14}{verdict.command}"] if verdict.status in ("not-run", "stale") else []
    yield from (_field("note", sentence) for sentence in advice.caveats)
    yield from (_field("thread", url) for url in advice.threads)
    yield from (
        _field("thread", f"{url} (it may have another cause)") for url in advice.same_message
    )
    yield f"  {'comment':<12}{_comment_command(advice, reader)}"


def _miss(explained: Explanation, source: str) -> Iterator[str]:
    if explained.foreign:
        yield "Nothing matched, and no frame of this traceback is TensorFlow's or Keras's."
        yield "Look at its last frame: the error may be your own code's, or another library's."
    else:
        yield "Nothing matched: no failure in the catalog has this error."
    yield from (_field("similar", f"{name}: {title}") for name, title in explained.similar.items())
    yield "\nIf this is only a part of the error, give the whole traceback. Otherwise:"
    yield f"  tfrepro new NAME --from {source}   drafts a repro from a report that has code"
    yield "  tfrepro bisect SCRIPT   finds the releases on which a script fails"


def _fill(text: str, first: str = "", later: str = "") -> str:
    """A flag, a name or an address stays whole, so that it can be copied."""
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _field(name: str, value: str) -> str:
    return _fill(value, f"  {name:<12}", " " * 14)
