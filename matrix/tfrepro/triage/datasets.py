"""Makes up the images that `keras.datasets` would download, since scripts have no network."""

import re

NAME = "made_up_images"
_CALL = re.compile(r"(?<![\w.])(?:\w+\.){0,3}((?:fashion_)?mnist|cifar100?)\.load_data\(\)")
_DIGITS = ("(28, 28), labels=(), classes=10", 60_000)
_SHAPES_AND_SIZES = {
    "mnist": _DIGITS,
    "fashion_mnist": _DIGITS,
    "cifar10": ("(32, 32, 3), labels=(1,), classes=10", 50_000),
    "cifar100": ("(32, 32, 3), labels=(1,), classes=100", 50_000),
}
_DEFINITION = f'''\
def {NAME}(image, labels, classes, sizes):
    """In place of a download from keras.datasets."""
    from numpy.random import RandomState

    draw = RandomState(0).randint
    return [(draw(0, 256, (n, *image), "uint8"), draw(0, classes, (n, *labels), "uint8")) for n in sizes]


'''  # noqa: E501


def made_up(script: str) -> str:
    """Few images train quickly, but a script with a large number in it may count on them all."""
    needs_all = re.search(r"(?<![\w.])\d[\d_]{3}", script)

    def stand_in(call: re.Match[str]) -> str:
        shapes, size = _SHAPES_AND_SIZES[call[1]]
        return f"{NAME}({shapes}, sizes={(size, 10_000) if needs_all else (1024, 1024)})"

    changed, count = _CALL.subn(stand_in, script)
    return _DEFINITION + changed if count and "__future__" not in script else script
