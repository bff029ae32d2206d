"""What `explain` says of a missing name: why it is missing, and what to do."""

import re
from collections.abc import Iterator, Sequence

from tfrepro.model.places import minor_of, version_key
from tfrepro.names import wording
from tfrepro.names.index import ROOTS
from tfrepro.names.index_file import TF1, Walked
from tfrepro.names.replacements import NameAnswer
from tfrepro.results.facts import Install

_TENSORFLOW_1 = (
    "conda create -n tf1 python=3.7 pip && conda run -n tf1 pip install tensorflow==1.15.5 "
    'keras==2.3.1 "protobuf<3.21" "h5py<3"'
)


def lines(answer: NameAnswer, text: str, working: Sequence[Install]) -> Iterator[str]:
    """`working` are the installs that may be offered, oldest first. A command is indented."""
    name, place = wording.title(answer.question), answer.advised
    if not place:
        yield (
            f"Your TensorFlow or Keras is probably too old to have {name}, so upgrade it. If it is "
            "not, its files are mixed or incomplete, or one of yours hides them. This finds out:"
        )
        yield "    tfrepro doctor --installed python"
    elif other_way := wording.other_way(answer, place):
        yield f"The code reaches {name} in a way that {place} does not allow: {other_way}"
    else:
        having = [w for w in answer.axis.at(answer.exists) if w.series in (TF1, "release-day")]
        older = [w for w in having if version_key(w.tensorflow) < version_key(place.tensorflow)]
        library = _library(text) if older or not having else ""
        yield _cause(answer, f"The library {library}" if library else "The code", having, older)
        yield from _edits(answer, name)
        if library:
            yield f"Upgrade {library}, if it has a newer version. Or make the change in its file."
        if library or not older or all(item.private for item in answer.instead):
            yield from _release(answer, older if older and answer.successor else having, working)
    if answer.exists:
        yield f"It exists on {wording.where(answer.axis, answer.exists)}."


def _library(text: str) -> str:
    """The installed package of the last frame that is not TensorFlow's or Keras's."""
    paths = re.findall(r"(?:-packages[/\\](\w+)\S*|\S)\.py\b(?!\))|<ipython-input|Cell In", text)
    return next((name for name in reversed(paths) if not name.startswith(ROOTS)), "")


def _cause(answer: NameAnswer, who: str, having: list[Walked], older: list[Walked]) -> str:
    name = wording.title(answer.question)
    if not having and answer.instead:
        return f"No measured release has {name}. It is misspelt, or is looked for in a wrong place."
    if not having:
        return (
            f"No measured release has {name}. {who} was probably written for an old version, or "
            "the name is misspelt. Install the TensorFlow and Keras that its project names."
        )
    if not older:
        return f"Your TensorFlow is too old for the code: {name} came with {having[0].tensorflow}."
    if older != having and (answer.instead or not answer.successor):
        return f"Your release lacks {name}, which older and newer ones have."
    last = older[-1].tensorflow
    if older[-1].series == TF1:
        old = "the separate Keras up to 2.3" if answer.question.name[0] == "k" else "TensorFlow 1"
        return f"{who} was written for {old}, and {name} has since been removed."
    if minor_of(last) == "2.15" and "keras" in answer.question.name:
        return f"{who} was written for Keras 2. Keras 3, from TensorFlow 2.16 on, has no {name}."
    return f"{who} was written for TensorFlow {minor_of(last)} or older, which had {name}."


def _edits(answer: NameAnswer, name: str) -> Iterator[str]:
    keyword = answer.question.keyword
    for item in answer.instead[:1]:
        yield f"On {answer.advised}, use {wording.suggestion(item)}:"
        yield f"    - {f'{keyword}=' if item.name.endswith('=') else name}\n    + {item.name}"
    yield from (f"Or {wording.suggestion(item)}." for item in answer.instead[1:])
    if any(item.evidence == "compat-twin" for item in answer.instead):
        yield "Such code usually has more of these names. To keep them all, import it so:"
        yield "    import tensorflow.compat.v1 as tf; tf.disable_v2_behavior()"
    yield from filter(None, [answer.successor])


def _release(answer: NameAnswer, having: list[Walked], working: Sequence[Install]) -> Iterator[str]:
    today = {w.tensorflow for w in answer.axis.at(answer.exists) if w.series == "today"}
    today &= {w.tensorflow for w in having}
    if install := next((one for one in reversed(working) if one.tensorflow in today), None):
        yield f"This release has it, and fits, saves and loads a model on Python {install.python}:"
        yield f"    pip install tensorflow=={install.tensorflow}"
    elif having and having[0].series == TF1:
        yield "To run it unchanged, use TensorFlow 1 (fit, save and load were not measured):"
        yield f"    {_TENSORFLOW_1}"
