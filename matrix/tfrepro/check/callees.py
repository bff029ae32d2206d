"""Whether a call is of one of the functions, classes or methods that a pattern lists."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from tfrepro.check.library import KINDS, Library
from tfrepro.check.values import Member, Name
from tfrepro.names.index import ROOTS, Found
from tfrepro.names.replacements import in_full

Listed = tuple[str, ...]
"""Dotted names as a pattern has them. `module.*` stands for all of a module's functions."""


def name_of(callee: Name | Member) -> tuple[str, str]:
    """A function or class and nothing, or a class and its method."""
    return (callee.path, "") if isinstance(callee, Name) else (callee.owner.cls, callee.name)


class Callees:
    """Names are compared as the objects that they are at one place, so every alias matches."""

    def __init__(self, library: Library, lists: Iterable[Listed], bit: int) -> None:
        self._library, self._index, self._bit = library, library.index, bit
        self.lists_with = lru_cache(None)(self._lists_with)
        self.extends = lru_cache(None)(self._extends)
        self._homes = lru_cache(None)(lambda name: frozenset(self._here(name).homes))
        self._by_home: dict[str, set[Listed]] = defaultdict(set)
        self._by_last_word: dict[str, dict[str, set[Listed]]] = defaultdict(dict)
        """For each last word of a name, its classes and modules, and the lists that have them."""
        for listed in set(lists):
            for name in map(in_full, listed):
                owner, _, last = name.rpartition(".")
                self._by_last_word[last].setdefault(owner, set()).add(listed)
                for home in self._homes(name) if _is_ours(name) else [name]:
                    self._by_home[home].add(listed)

    def has_method(self, listed: Listed, cls: str, method: str) -> bool:
        """Whether the class itself is one of those listed, and not only a base of one."""
        owners = self._by_last_word[method].items()
        return any(listed in lists and self.extends(cls, owner) for owner, lists in owners)

    def _lists_with(self, name: str, method: str) -> set[Listed]:
        if not method and not _is_ours(name):
            return self._by_home[name]
        if method:
            # A model whose kind is not known may be of the subclass that has the method.
            return self._of(method, lambda cls: self.extends(name, cls) or self.extends(cls, name))
        homes = self._homes(name)
        found = {listed for home in homes for listed in self._by_home.get(home, ())}
        if self._library.is_class(name):
            return found | self._of("__init__", lambda cls: self.extends(name, cls))
        words = {alias.rpartition(".")[2] for alias in (name, *homes)}
        return found | self._of(
            "*", lambda module: any(homes & self._homes(f"{module}.{word}") for word in words)
        )

    def _of(self, last: str, is_owner: Callable[[str], bool]) -> set[Listed]:
        owners = self._by_last_word[last].items()
        return {listed for owner, lists in owners if is_owner(owner) for listed in lists}

    def _here(self, name: str) -> Found:
        homes = self._index.name(name).homes.items()
        return Found({home: self._bit for home, mask in homes if mask & self._bit})

    def _extends(self, cls: str, base: str) -> bool:
        if cls in KINDS or base in KINDS or not cls:
            return cls == base
        return not self._homes(base).isdisjoint(self._index.bases(self._here(cls)))


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] in ROOTS
