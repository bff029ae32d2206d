"""Bisects a made-up history. Nothing is installed or run."""

from pathlib import Path

from support.project import ROOT
from tfrepro.bisect import axes, report
from tfrepro.bisect.behaviour import Behaviour
from tfrepro.bisect.bisector import Bisector
from tfrepro.model.claims import Case
from tfrepro.model.observations import Environment, Observation, Result
from tfrepro.model.places import Place
from tfrepro.results import suite

SUITE = suite.find(ROOT)
MATRIX = SUITE.matrix
OK = Result(outcome="ok")
KERAS = [place.keras for place in MATRIX.places("keras")]


def raises(message, kind="ValueError"):
    return Result(outcome="exception", type=kind, message=message)


def prints(log):
    return Result(outcome="ok", log=log)


def observation(place, result, packages=None):
    packages = dict(packages or {})
    python = packages.pop("python", "3.11")
    environment = Environment(python=f"{python}.1", platform="", lock="", packages=packages)
    return Observation(repro=None, case="s", place=place, result=result, environment=environment)


class World:
    """`result(place, packages)` is what the script does; `packages(place)` is installed."""

    def __init__(self, result, packages=lambda place: {}, pythons=lambda place: []):
        self.result, self.packages, self.pythons, self.asked = result, packages, pythons, []

    def run(self, place):
        self.asked.append(place)
        packages = self.packages(place) | dict(pin.split("==") for pin in place.pins)
        packages |= {"keras": place.keras} if place.keras else {}
        packages |= {"python": place.python} if place.python else {}
        return observation(place, self.result(place, packages), packages)

    def again(self, place, times):
        return self.observe([place] * times)

    def observe(self, places):
        return list(map(self.run, places))


def bisect(world, places, days=None, source="pass", repro=None, swap=True, **how):
    bisector = Bisector(MATRIX, world, Behaviour(source=source, **how), swap)
    found = bisector.bisect(axes.choose(MATRIX, places, days))
    target = (repro, Case(name="s", path=Path("s.py"), source=source, role=None))
    return report.as_json(found), report.as_markdown(found, target, MATRIX, "")


def by_release(results, **how):
    return bisect(World(lambda place, _: results[place.tensorflow]), [*map(Place, results)], **how)


def changes(document):
    return [(change["before"], change["after"], change["kind"]) for change in document["changes"]]


def traceback(source, last, line=3):
    frame = f'  File "./s.py", line {line}, in <module>\n    {source}\n'
    return f"Traceback (most recent call last):\n{frame}{last}"
