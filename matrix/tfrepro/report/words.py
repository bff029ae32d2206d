"""The plain words that every report uses for an answer's parts."""

from collections.abc import Iterator, Mapping, Sequence

from tfrepro.catalog.releases import Matrix
from tfrepro.model.claims import Symptom
from tfrepro.model.places import TODAY, Place, version_key
from tfrepro.model.verdicts import Cell
from tfrepro.results import history
from tfrepro.results.answers import Answer, Status
from tfrepro.results.history import History, Track

STATUS: dict[Status, str] = {
    "crash": "crashes",
    "hang": "hangs",
    "silent": "fails silently",
    "clear-error": "fails with a clear error",
    "ok": "not affected",
    "blocked": "blocked by another failure",
    "unmatched": "fails in an unrecognised way",
    "conflict": "conflicting results",
    "flaky": "flaky",
    "stale": "stale",
    "not-run": "not run",
    "not-applicable": "not applicable",
}
TRACK: dict[Track, str] = {
    history.RELEASE_DAY: "release day",
    history.TODAY: "today's install",
    history.KERAS: "Keras",
    history.GPU: "GPU",
}


def verdict(answer: Answer) -> str:
    """The status, with what blocks it, and whether it rests on this machine alone."""
    text = STATUS[answer.status]
    if answer.status == "blocked":
        blockers = ", ".join(sorted({c.blocked_by for c in answer.blocked if c.blocked_by}))
        no_import = "TensorFlow does not import" + (f" ({blockers})" if blockers else "")
        text = f"blocked by {blockers}" if answer.imports else no_import
    return text + " (a local result)" * answer.local


def card(answer: Answer) -> str:
    """The device: `CPU`, or the GPU by its name."""
    if answer.place.device == "cpu":
        return "CPU"
    gpu = answer.environment.gpu if answer.environment else ""
    return f"GPU: {gpu.partition(', driver')[0]}" if gpu else "GPU"


def dependencies(place: Place, matrix: Matrix) -> str:
    if place.installed:
        return "as installed"
    if place.as_of:
        return "as installed " + ("today" if place.as_of == TODAY else f"on {place.as_of}")
    day = matrix.releases.get(place.tensorflow)
    return "as installed on its release day" + (f", {day}" if day else "")


def install(answer: Answer, matrix: Matrix) -> str:
    """TensorFlow, Keras and the date, as in `2.17.1 with Keras 3.6.0, as installed on ...`."""
    keras = f" with Keras {answer.keras}" if answer.keras else ""
    when = f", {dependencies(answer.place, matrix)}" if answer.measured else ""
    return f"{answer.place.tensorflow}{keras}{when} ({card(answer)})"


def where(places: Mapping[Track, Sequence[Place]], matrix: Matrix) -> str:
    """Ranges on each track, as in `2.16.1–2.22.0; today's install of 2.16; Keras 3.0.0–3.15.1`."""
    lead = {
        history.TODAY: "today's install of ",
        history.KERAS: "Keras ",
        history.GPU: "a GPU with ",
    }
    return "; ".join(lead.get(track, "") + matrix.span(some) for track, some in places.items())


def symptom(item: Symptom) -> str:
    ending = item.type or ("timeout" if item.timeout else f"signal {item.signal}")
    return f"{item.effect.replace('-', ' ')}: {item.summary or ending}"


def differences(past: History, chosen: Answer) -> Iterator[str]:
    """A sentence for each other install of the same release that is worth telling.

    That is a GPU always, and other dependencies where they change the answer.
    """
    for other in past.alternatives(chosen):
        same = other.agrees_with(chosen)
        if same and other.place.device == chosen.place.device:
            continue
        lead = "The same on" if same else "It differs on"
        text = f"{lead} {install(other, past.table.matrix)}: {verdict(other)}"
        if other.failures and chosen.failures and not same:
            fixes = ", ".join(case.name for case in other.workarounds()) or "no workaround"
            text += f" ({', '.join(s.name for s in other.symptoms)}), and {fixes} verified"
        yield f"{text}."


def beside(cell: Cell) -> str:
    """A result that did not replace the one in the table."""
    item = cell.observation
    whose = "a published" if item.published else "a local"
    how = " in a container" * (item.backend == "docker") + " with another lock" * cell.other_lock
    return f"{whose} run of {item.case}{how} on {item.time[:10]} gave {cell.label}"


def unconfirmed(past: History) -> list[str]:
    """The releases that the threads name, for a GPU failure, and that no GPU has run."""
    if not past.repro.needs_gpu:
        return []
    measured = {answer.place.tensorflow for answer in past.measured(history.GPU)}
    return sorted(set(past.repro.reported_on) - measured, key=version_key)
