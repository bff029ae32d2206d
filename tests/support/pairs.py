"""Some measured pairs that never change, so that a test need not follow the published ones."""

import json
from pathlib import Path

import pytest

from tfrepro.installs import messages
from tfrepro.installs.companions import Companions, Pair
from tfrepro.model.observations import Result

_ROWS = map(json.loads, Path(__file__).with_suffix(".jsonl").read_text("utf-8").splitlines())
PAIRS = [
    Pair(**row | {"needs": tuple(row["needs"]), "result": Result(**row["result"])}) for row in _ROWS
]


@pytest.fixture
def fixed_pairs(monkeypatch):
    def read(_, releases):
        return [pair for pair in PAIRS if releases is None or pair.tensorflow in releases]

    monkeypatch.setattr(Companions, "_read", read)
    words = {symptom.words for symptom in messages.symptoms(PAIRS)}
    monkeypatch.setattr(messages, "_stored_words", lambda _: words)
