"""`reduce` with forks, beside the same search with a process for every trial."""

import sys
from collections.abc import Iterator
from pathlib import Path

from timing import TFREPRO, Row, caller_env, timed

RELEASE = "2.15.1"
SCRIPT = '''\
"""Counts the words in a few reviews."""
import collections
import json

import tensorflow as tf

BATCH = 2
REVIEWS = ["a fine film", "dull", "not one to see twice", "fine"]


def describe(counts):
    return json.dumps(counts.most_common(3))


def tokenise(review, lower=True):
    text = tf.strings.regex_replace(review, "[,.!]", "")
    if lower:
        text = tf.strings.lower(text)
    return tf.strings.split(tf.strings.strip(text), sep=" ")


def main():
    counts = collections.Counter()
    print("TensorFlow", tf.__version__)
    words = [tokenise(review) for review in REVIEWS]
    for start in range(0, len(words), BATCH):
        batch = tf.stack(words[start : start + BATCH], name="batch")
        counts.update(batch.numpy().ravel())
    print(describe(counts))


if __name__ == "__main__":
    main()
'''


def rows(work: Path, jobs: int) -> Iterator[Row]:
    env, script = caller_env(work), work / "reviews.py"
    script.write_text(SCRIPT)
    timed("install", [*TFREPRO, "run", script, "--tf", RELEASE], env)
    command = [*TFREPRO, "reduce", script, "--tf", RELEASE, f"--jobs={jobs}"]
    forked = timed("reduce", command, env)
    plain = timed("reduce, a process per trial", [*command, "--fresh"], env)
    if forked.output != plain.output:
        sys.exit("The two searches end with different scripts.")
    gain = plain.seconds / forked.seconds
    figures = f"{forked.seconds:.1f} s against {plain.seconds:.1f} s: {gain:.1f} times"
    yield "`reduce`, against a process per trial", figures, "8 times faster", gain >= 8
