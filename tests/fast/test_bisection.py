"""The search and its reports, on made-up histories."""

import random
import re
from datetime import date
from itertools import cycle, groupby, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.bisecting import (
    KERAS,
    MATRIX,
    OK,
    World,
    bisect,
    by_release,
    changes,
    prints,
    raises,
    traceback,
)
from tfrepro.bisect import axes
from tfrepro.bisect.search import Search, Unknown
from tfrepro.model.observations import Result
from tfrepro.model.places import Place, minor_of, version_key
from tfrepro.util.errors import BadInput


@settings(max_examples=30)
@given(st.sets(st.sampled_from(MATRIX.stable)), st.sets(st.sampled_from(MATRIX.stable), max_size=9))
def test_every_change_is_found_unless_it_came_and_went_inside_a_minor(starts, unbuildable):
    """A new behaviour begins at each of `starts`, so none comes back."""
    era = {v: sum(version_key(s) <= version_key(v) for s in starts) for v in MATRIX.stable}
    results = {v: raises("x" * era[v]) for v in MATRIX.stable}
    results |= {v: Result(outcome="not-run", message=f"no {v}") for v in unbuildable}
    found, _ = by_release(results)
    usable = [version for version in MATRIX.stable if version not in unbuildable]
    real = [(a, b) for a, b in pairwise(usable) if era[a] != era[b]]
    assert [change[:2] for change in changes(found)] == real
    assert sorted([*found["tested"], *found["skipped"], *found["untested"]]) == sorted(results)


@settings(max_examples=30)
@given(st.sets(st.sampled_from(MATRIX.stable)))
def test_a_history_that_goes_back_and_forth_gives_real_changes_and_every_one_at_a_minor(failing):
    found, _ = by_release({v: raises("x") if v in failing else OK for v in MATRIX.stable})
    real = {(a, b) for a, b in pairwise(MATRIX.stable) if (a in failing) != (b in failing)}
    reported = {change[:2] for change in changes(found)}
    assert {(a, b) for a, b in real if minor_of(a) != minor_of(b)} <= reported <= real
    for _, (first, *rest) in groupby(MATRIX.stable, minor_of):
        if rest and (first in failing) != (rest[-1] in failing):
            assert any({a, b} <= {first, *rest} for a, b in reported)


@settings(max_examples=30)
@given(st.integers(1, 999))
def test_one_change_costs_a_logarithm(point):
    search = Search([range(1000)], lambda a, b: a != b)
    search.run(lambda points: [p >= point for p in points])
    assert search.changes == [(point - 1, point)] and len(search.tested) <= 12


def test_one_obstacle_at_both_ends_stops_the_search():
    search = Search([range(1000)], lambda a, b: a != b)
    search.run(lambda points: [Unknown("no matplotlib") for _ in points])
    assert (search.skipped, search.changes) == ([0, 999], [])


def test_under_a_match_another_crash_is_no_fix():
    results = {"2.1.0": OK, "2.2.0": raises("boom"), "2.3.0": raises("other"), "2.4.0": OK}
    found, text = by_release(results, pattern=re.compile("boom"))
    assert changes(found) == [("2.1.0", "2.2.0", "break"), ("2.2.0", "2.3.0", "change of symptom")]
    assert [found["verdicts"][v] for v in ("2.2.0", "2.3.0", "2.4.0")] == [
        "matches",
        "fails otherwise",
        "does not match",
    ]
    assert "On 2.3.0 it fails in another way" in text and "fix" not in text


def test_a_match_in_the_output_is_not_from_ok_to_ok():
    results = {"2.1.0": OK, "2.2.0": prints("W: input ran out of data")}
    _, text = by_release(results, pattern=re.compile(r"ran out of \w+"))
    assert "From `ok` to `ok, printing ran out of data`" in text


@pytest.mark.parametrize(
    "obstacle",
    [Result(outcome="not-run", message="no jax"), raises("No space left on device", "OSError")],
)
def test_what_says_nothing_of_tensorflow_is_no_break(obstacle):
    found, _ = by_release({"2.1.0": OK, "2.2.0": obstacle, "2.3.0": OK})
    assert (changes(found), list(found["skipped"])) == ([], ["2.2.0"])
    _, text = by_release({"2.1.0": OK, "2.2.0": obstacle, "2.3.0": raises("x")})
    assert "It may have come in 2.2.0" in text


def broken_by_keras(place, packages):
    return raises("order") if packages["keras"] in ("3.5.0", "3.6.0") else OK


def test_a_release_bisection_goes_on_to_the_exact_keras():
    keras = {"2.17.0": "3.4.1", "2.17.1": "3.6.0"}
    world = World(broken_by_keras, lambda place: {"keras": keras[place.tensorflow]})
    found, text = bisect(world, [*map(Place, keras)])
    inner = found["changes"][0]["keras"]
    assert (found["axis"], inner["axis"]) == ("tensorflow", "keras")
    assert changes(inner) == [("3.4.1", "3.5.0", "break")]
    link = "https://github.com/keras-team/keras/compare/v3.4.1...v3.5.0"
    assert inner["changes"][0]["compare"] == link and link in text
    assert "**Keras 3.4.1 → 3.5.0 on TensorFlow 2.17.1: break.**" in text


def test_over_all_of_keras_a_break_that_was_fixed_is_found():
    world = World(broken_by_keras)
    found, _ = bisect(world, [Place("2.17.1").with_keras(version) for version in KERAS])
    assert changes(found) == [("3.4.1", "3.5.0", "break"), ("3.6.0", "3.7.0", "fix")]
    assert len(set(world.asked)) < len(KERAS) * 0.6


def test_dates_end_with_the_one_package_of_that_day_that_matters():
    def packages(place):
        late = place.as_of >= "2022-05-28"
        return {"absl-py": "1.1" if late else "1.0", "protobuf": "4.21.1" if late else "3.20.1"}

    world = World(lambda _, have: raises("x") if have["protobuf"] > "4" else OK, packages)
    found, text = bisect(world, [Place("2.8.0")], (date(2020, 1, 1), date(2023, 1, 1)))
    assert (found["axis"], changes(found)) == ("date", [("2022-05-27", "2022-05-28", "break")])
    assert found["tested"][0] == str(MATRIX.releases["2.8.0"])
    assert [swap["verdict"] for swap in found["changes"][0]["swaps"]] == [
        "not responsible",
        "responsible",
    ]
    assert "break, by protobuf 3.20.1 → 4.21.1" in text


def test_two_axes_at_once_are_refused():
    places = [Place(v).with_keras(k) for v in ("2.17.0", "2.17.1") for k in KERAS[:2]]
    with pytest.raises(BadInput, match="one axis"):
        axes.choose(MATRIX, places, None)


def test_both_sides_of_a_change_run_five_times():
    world = World(lambda place, _: raises("x") if place.tensorflow >= "2.3" else OK)
    places = [*map(Place, ["2.1.0", "2.2.0", "2.3.0", "2.4.0"])]
    found, text = bisect(world, places)
    assert changes(found) == [("2.2.0", "2.3.0", "break")] and "5 times" in text
    assert list(map(world.asked.count, places)) == [1, 5, 5, 1]


@pytest.mark.parametrize("first", [OK, raises("x")])
def test_a_side_that_varies_on_its_fifth_run_is_flaky_and_in_no_change(first):
    runs = iter([first] * 4 + [raises("x") if first is OK else OK])
    world = World(lambda place, _: next(runs) if place.tensorflow == "2.2.0" else OK)
    found, text = bisect(world, [Place("2.1.0"), Place("2.2.0")])
    assert (found["changes"], list(found["flaky"])) == ([], ["2.2.0"])
    assert "flaky: " in text and "in 4 of 5 runs" in text and not re.search("fix|break", text)


@pytest.mark.parametrize("seed", range(10))
def test_a_coin_gives_no_change_over_all_releases(seed):
    coin = random.Random(seed)
    world = World(lambda *_: coin.choice([OK, raises("loss diverged")]))
    found, _ = bisect(world, [*map(Place, MATRIX.stable)])
    assert found["flaky"] and not found["changes"]


def test_a_flaky_release_does_not_hide_another_change():
    varying = cycle([raises("race"), OK])
    steady = {"2.2.0": OK, "2.3.0": raises("x")}
    world = World(lambda place, _: steady.get(place.tensorflow) or next(varying))
    found, _ = bisect(world, [*map(Place, ["2.1.0", *steady])])
    assert (changes(found), list(found["flaky"])) == ([("2.2.0", "2.3.0", "break")], ["2.1.0"])


def test_a_side_that_cannot_be_run_five_times_is_skipped():
    runs = iter([raises("x"), *[Result(outcome="not-run", message="the disk is full")] * 4])
    world = World(lambda place, _: next(runs) if place.tensorflow == "2.2.0" else OK)
    found, _ = bisect(world, [Place("2.1.0"), Place("2.2.0")])
    assert (found["changes"], found["skipped"]) == ([], {"2.2.0": "the disk is full"})


def with_pythons(passes):
    """Python and its wheels as they really were."""
    spans = {"2.2": (5, 8), "2.3": (5, 8), "2.11": (7, 10), "2.12": (8, 11), "2.15": (9, 11)}

    def pythons(place):
        first, last = spans.get(minor_of(place.tensorflow), (0, -1))
        return [f"3.{minor}" for minor in range(first, last + 1)]

    def result(place, packages):
        minors = (version_key(v).minor for v in (place.tensorflow, packages["python"]))
        return OK if passes(*minors) else raises("not subscriptable", "TypeError")

    return World(result, lambda p: {"python": MATRIX.rule_for(p.tensorflow, "cpu").python}, pythons)


@pytest.mark.parametrize(
    ("releases", "passes", "verdict"),
    [
        ("2.11.1 2.12.0", lambda tf, python: python >= 9, "responsible"),
        ("2.11.1 2.12.0", lambda tf, python: tf >= 12, "not responsible"),
        ("2.2.0 2.15.1", lambda tf, python: python >= 9, "responsible"),
        ("2.2.0 2.15.1", lambda tf, python: tf >= 5, "not responsible"),
        ("2.2.0 2.15.1", lambda tf, python: python >= 8, "responsible"),
        ("2.2.0 2.15.1", lambda tf, python: tf >= 14, "not responsible"),
        ("2.2.0 2.15.1", lambda tf, python: tf >= 12, "undecided"),
    ],
)
def test_a_change_of_python_is_told_from_one_of_tensorflow(releases, passes, verdict):
    found, text = bisect(with_pythons(passes), [*map(Place, releases.split())])
    (change,) = found["changes"]
    assert [(swap["package"], swap["verdict"]) for swap in change["swaps"]] == [("python", verdict)]
    assert (change["responsible"] == "python") == (verdict == "responsible")
    assert (": fix.**" in text) == (verdict == "not responsible")
    assert ("Python changed" in text) == (verdict != "not responsible")


def test_without_swaps_a_change_of_python_is_still_named():
    world = with_pythons(lambda tf, python: python >= 9)
    _, text = bisect(world, [Place("2.2.0"), Place("2.15.1")], swap=False)
    assert "fix, but Python changed too (3.7 → 3.11), and may be the cause" in text
    assert not any(place.python for place in world.asked)


def lacks(name):
    message = f"module 'keras' has no attribute '{name}'"
    log = traceback(f"keras.{name}", f"AttributeError: {message}\n")
    return Result(outcome="exception", type="AttributeError", message=message, log=log)


def test_a_release_from_before_the_api_is_not_applicable():
    results = {"2.1.0": lacks("ops"), "2.2.0": lacks("roll"), "2.3.0": raises("x"), "2.4.0": OK}
    found, text = by_release(results)
    assert changes(found) == [("2.3.0", "2.4.0", "fix")]
    assert (found["not_applicable"], found["tested"]) == (["2.1.0", "2.2.0"], ["2.3.0", "2.4.0"])
    assert "| 2.1.0 | not applicable: `module 'keras' has no attribute 'ops'` |" in text


def test_an_api_that_was_removed_is_a_break_and_one_that_is_matched_is_followed():
    found, _ = by_release({"2.1.0": OK, "2.2.0": lacks("engine")})
    assert changes(found) == [("2.1.0", "2.2.0", "break")]
    found, _ = by_release({"2.1.0": lacks("ops"), "2.2.0": OK}, pattern=re.compile("no attribute"))
    assert changes(found) == [("2.1.0", "2.2.0", "fix")]


def test_two_errors_in_one_wrapper_are_a_change():
    wrapper = "Exception encountered when calling Mixer.call().\n\n"
    found, _ = by_release(
        {"2.1.0": raises(wrapper + "bad shift"), "2.2.0": raises(wrapper + "bad")}
    )
    (change,) = found["changes"]
    assert (change["was"], change["now"]) == ("ValueError: bad shift", "ValueError: bad")


@pytest.mark.parametrize("repro", [None, object()])
def test_the_quoted_script_loses_its_secrets_and_home_paths_and_keeps_its_code(repro):
    code = 'f(PAD_TOKEN=size, EOS_TOKEN="eos")\nmask_token = tokenizer2\n'
    secrets = [
        'login("hf_' + "a1" * 12 + '")',
        'api_key = "q8Zr41kLm0"',
        'get("ftp://me:pw@host/x")',
        'os.environ["KAGGLE_KEY"] = "kaggle-value"',
        'password = "correct horse"',
        'data = load("/home/ada/thesis/x.npy")',
        '# dependencies = ["x @ http://me:pw@host/x.whl"]',
    ]
    source = code + "\n".join(secrets)
    _, text = by_release({"2.1.0": OK, "2.2.0": OK}, source=source, repro=repro)
    assert code in text and not re.search("a1a1|q8Zr|me:pw|kaggle-value|horse|ada", text)


def test_nothing_else_in_a_report_holds_a_secret():
    token, url = "hf_" + "a1" * 12, "http://me:pw@host/x.whl"
    results = {
        "2.1.0": prints(f"{'x' * 65} {token}"),
        "2.2.0": prints(f"{'x' * 65} /home/ada/x"),
        "2.3.0": raises(f"{'x' * 135} {token}"),
        "2.4.0": Result(outcome="not-run", message=f"no {url} in /home/ada/wheels"),
    }
    for how in ({"output": True}, {"pattern": re.compile(r"hf_\w+|/home/ada")}):
        assert not re.search("a1a1|me:pw|ada", str(by_release(results, **how)))
