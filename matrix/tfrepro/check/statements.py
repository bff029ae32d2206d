"""Reads one module from top to bottom, keeping what each variable holds. Nothing is run."""

import ast
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Protocol

from tfrepro.check import branches
from tfrepro.check.branches import last_word
from tfrepro.check.definitions import Block, Definitions
from tfrepro.check.library import Library, is_symbolic
from tfrepro.check.values import (
    EVERY_KIND,
    FOREIGN,
    INTEGER,
    PROBE,
    SIZES,
    TESTED,
    UNSET,
    Class,
    Constant,
    Guard,
    Instance,
    Items,
    Kind,
    Member,
    Module,
    Name,
    Use,
    Value,
)

IMPORT = "import "
"""Starts the name under which an import of another package is noted as a call."""
_SHORT_BLOCK = 2
_CAUGHT: dict[str, frozenset[Kind]] = {
    "ImportError": frozenset(["import"]),
    "ModuleNotFoundError": frozenset(["import"]),
    "AttributeError": frozenset(["attribute"]),
    "TypeError": frozenset(["call"]),
    "ValueError": frozenset(["call"]),
}
_EXPECTING = {"suppress", "raises", "assertRaises", "assertRaisesRegex"}
_LEAVING = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_Changes = dict[str, Value]


class Neighbours(Protocol):
    """The project's other modules, as one file sees them."""

    def find(self, name: str, level: int) -> Module | None: ...

    def exported(self, module: Module, name: str) -> Value: ...


class ModuleReader(Definitions):
    def __init__(
        self, library: Library, neighbours: Neighbours, file: str, lines: list[str]
    ) -> None:
        super().__init__(library, file, lines)
        self.neighbours = neighbours
        self.patched: set[str] = set()
        """The full names that the file itself assigns, and the methods that it gives a class."""
        self._statements: dict[type, Callable[[Any], object]] = {
            ast.Expr: lambda node: self.value(node.value),
            ast.Import: self._import,
            ast.ImportFrom: self._import_from,
            ast.Assign: lambda node: self._assignment(node.targets, node.value),
            ast.AnnAssign: lambda node: (
                self._assignment([node.target], node.value) if node.value else None
            ),
            ast.AugAssign: lambda node: self._assignment(
                [node.target], ast.BinOp(node.target, node.op, node.value)
            ),
            ast.Delete: lambda node: [self.assign(target, None) for target in node.targets],
            ast.Return: lambda node: self.returned(
                self._probing(node.value) if node.value else Constant(None)
            ),
            ast.Global: lambda node: self.globals.update(node.names),
            ast.If: self._if,
            ast.Match: self._match,
            ast.ClassDef: self.class_definition,
            **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), self.function_definition),
            **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), self._loop),
            **dict.fromkeys((ast.With, ast.AsyncWith), self._with),
            **dict.fromkeys((ast.Try, ast.TryStar), self._try),
        }

    def exported(self, module: Module, name: str) -> Value:
        return self.neighbours.exported(module, name)

    def block(self, body: Block, guard: Guard) -> None:
        outer, self.guard = self.guard, guard
        for node in body:
            is_compound = "body" in node._fields
            self.ends = (node.lineno,) if is_compound else (node.lineno, node.end_lineno or 0)
            if self._statements.get(type(node), self.value)(node) is _LEAVING:
                break
        self.guard = outer

    def _branch(self, body: Block, guard: Guard) -> list[_Changes]:
        """Read a block and take its assignments back. Returns them, unless it always leaves."""
        scope = self.scope
        outer, before = scope.undo, _Changes()
        scope.undo = before
        self.block(body, guard)
        changed = {name: scope.names[name] for name in before}
        scope.names.update(before)
        scope.undo = outer
        return [] if _leaves(body) else [changed]

    def _join(self, changes: list[_Changes]) -> None:
        names = self.scope.names
        values: dict[str, list[Value]] = {}
        for branch in changes:
            for name, value in branch.items():
                values.setdefault(name, []).append(value)
        for name, some in values.items():
            some += [names.get(name, UNSET)] * (len(some) < len(changes))
            self.scope.bind(name, reduce(self.library.either, some))

    def _if(self, node: ast.If) -> object:
        """Returns `_LEAVING` where a call's arguments show that nothing after it is run."""
        outer, changes, count, before = self.guard, [], 1, _Changes()
        rest: Block = [node]
        while len(rest) == 1 and isinstance(part := rest[0], ast.If):
            self.ends = (part.lineno,)
            self.guard = self.tested(part.test)
            holds = branches.decided(part.test, self.scope) if self.reading else None
            if holds is not None:
                rest = part.body if holds else part.orelse
                continue
            for name in branches.narrowed(part.test, self.scope):
                before.setdefault(name, self.scope.find(name))
                self.scope.bind(name, TESTED)
            changes += self._branch(part.body, self.guard)
            rest, count = part.orelse, count + 1
        changes += self._branch(rest, self.guard)
        self._join(changes)
        some_left = len(changes) < count
        is_refusal = isinstance(node.body[-1], ast.Raise)
        for name, value in before.items():
            if not some_left and self.scope.names[name] is TESTED:
                self.scope.bind(name, value)
        # After `if is_new_release: return`, the rest of the block may never be reached.
        may_have_left = self.guard is not outer and some_left and not is_refusal
        self.guard = outer.widened(EVERY_KIND) if may_have_left else outer
        return _LEAVING if self.reading and not changes else None

    def _match(self, node: ast.Match) -> None:
        guard, changes = self.tested(node.subject), [_Changes()]
        if isinstance(node.subject, ast.Name):
            self.scope.bind(node.subject.id, None)
        for case in node.cases:
            for part in ast.walk(case.pattern):
                if name := getattr(part, "name", None):
                    self.scope.bind(name, None)
            changes += self._branch(case.body, guard)
        self._join(changes)

    def _loop(self, node: ast.For | ast.While) -> None:
        source = self.value(node.test if isinstance(node, ast.While) else node.iter)
        if not isinstance(node, ast.While):
            is_range = isinstance(node.iter, ast.Call) and last_word(node.iter.func) == "range"
            self.assign(node.target, INTEGER if is_range else self.item_of(source))
        self._join([*self._branch(node.body, self.guard), {}])
        self.block(node.orelse, self.guard)

    def _with(self, node: ast.With) -> None:
        guard, at_top = self.guard, self.at_top
        for item in node.items:
            value = self.value(manager := item.context_expr)
            if isinstance(manager, ast.Call) and last_word(manager.func) in _EXPECTING:
                guard = _catching(guard, manager.args, node.body)
            self.at_top &= isinstance(value, Constant)  # a temporary folder changes nothing
            gives_itself = isinstance(value, Instance) and value.cls.endswith(".GradientTape")
            is_known = gives_itself or value is FOREIGN or isinstance(value, Constant)
            if item.optional_vars:
                self.assign(item.optional_vars, value if is_known else None)
        self.block(node.body, guard)
        self.at_top = at_top

    def _try(self, node: ast.Try) -> None:
        recovering = [h for h in node.handlers if not isinstance(h.body[-1], ast.Raise)]
        guard = _catching(self.guard, [handler.type for handler in recovering], node.body)
        changes = self._branch(node.body, guard)
        for handler in node.handlers:
            if handler.name:
                self.scope.bind(handler.name, FOREIGN)
            is_fallback = _catching(Guard(), [handler.type], ()).expected
            changes += self._branch(
                handler.body, self.guard.widened(EVERY_KIND if is_fallback else frozenset())
            )
        self._join(changes)
        for name in (name for branch in changes for name in branch if guard.expected):
            if isinstance(flag := self.scope.names[name], Constant) and type(flag.value) is bool:
                self.scope.bind(name, PROBE)  # as in HAS_CONTRIB = False
        self.block(node.orelse, self.guard.widened(frozenset(), guard == self.guard))
        self.block(node.finalbody, self.guard)

    def _imported(self, name: str, node: ast.Import | ast.ImportFrom, site_of: Any) -> Value:
        level = getattr(node, "level", 0)
        if (module := self.neighbours.find(name, level)) or level:
            return module
        site = self.site(site_of)
        if (found := Name(name)).is_ours:
            self.imports_ours = True
            wanted = tuple(alias.name for alias in getattr(site_of, "names", ()))
            self.uses.append(Use(found, site, is_import=True, wanted=wanted, node=node))
        else:
            self.note(Name(IMPORT + name.partition(".")[0]), site, "import")
        return found

    def _bind_import(self, name: str, value: Value, node: ast.Import | ast.ImportFrom) -> None:
        self.scope.bind(name, value)
        if isinstance(value, Name) and value.is_ours and self.scope is self.top:
            self.imports[name] = value, node

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            value, root = self._imported(alias.name, node, alias), alias.name.partition(".")[0]
            if not alias.asname:
                value = self.neighbours.find(root, 0) if isinstance(value, Module) else Name(root)
            self._bind_import(alias.asname or root, value, node)

    def _import_from(self, node: ast.ImportFrom) -> None:
        source = self._imported(node.module or "", node, node)
        for alias in node.names:
            value: Value = None
            if alias.name == "*":
                self.top.stars.append(source if isinstance(source, (Name, Module)) else Name(""))
                continue
            if isinstance(source, Module):
                value = self.exported(source, alias.name)
                self.imports_ours |= isinstance(value, Name) and value.is_ours
                self.scope.bind(alias.asname or alias.name, None if value is UNSET else value)
                continue
            if isinstance(source, Name):
                value = Name(f"{source.path}.{alias.name}")
                self.lazy_annotations |= value.path == "__future__.annotations"
                if value.is_ours:
                    self.uses.append(Use(value, self.site(alias), after=source.path, node=node))
                    value = PROBE if alias.name == "__version__" else value
            self._bind_import(alias.asname or alias.name, value, node)

    def _probing(self, node: ast.expr) -> Value:
        """A value that is worked out from the release's version counts as that version."""
        before = self.probes
        value = self.value(node)
        is_plain = not isinstance(value, Instance) and not isinstance(node, ast.IfExp)
        return PROBE if self.probes > before and is_plain else value

    def _assignment(self, targets: list[ast.expr], node: ast.expr) -> None:
        value = self._probing(node)
        for target in targets:
            self.assign(target, value)

    def assign(self, target: ast.expr, value: Value) -> Value:
        match target:
            case ast.Name(name):
                self.scope.bind(name, value)
                if name in self.globals and self.function:
                    before = self.top.names.get(name, UNSET)
                    self.top.names[name] = self.library.either(before, value)
            case ast.Tuple(parts) | ast.List(parts):
                for part, item in zip(parts, self._unpacked(value, len(parts)), strict=True):
                    self.assign(part, item)
            case ast.Starred(part):
                self.assign(part, None)
            case ast.Attribute():
                self._set_attribute(target, value)
            case ast.Subscript(whole, key):
                container, _ = self.value(whole), self.value(key)
                if isinstance(container, Items):
                    container.exact, container.values = False, (value, *container.values[:8])
                elif isinstance(container, Instance):
                    self.note(Member(container, "__setitem__"), self.site(target), "call")
        return value

    def _unpacked(self, value: Value, count: int) -> Sequence[Value]:
        if isinstance(value, Items) and value.exact and value.kind != "dict":
            return value.values if len(value.values) == count else [None] * count
        if value is SIZES:
            return [INTEGER] * count
        return [value if value in (FOREIGN, PROBE) or is_symbolic(value) else None] * count

    def _set_attribute(self, target: ast.Attribute, value: Value) -> None:
        owner, name = self.value(target.value), target.attr
        label = target.value.id if isinstance(target.value, ast.Name) else ""
        if isinstance(owner, Name):
            self.patched.add(f"{owner.path}.{name}")
            if owner.is_ours and self.library.is_class(owner.path):
                self.patched.add(name)
        elif isinstance(owner, Class):
            owner.attributes[name] = value
        elif isinstance(owner, Instance):
            if owner.cls and not (owner.own and owner.own.method(name)):
                self.note(
                    Member(owner, "__setattr__"), self.site(target), "call", Constant(name), value
                )
            cls = self.function.owner if self.function and label == "self" else None
            if cls:
                self.scope.bind(f"self.{name}", value)
            known = cls.attributes if cls and not self.reading else owner.fields
            known[name] = self.library.either(known.get(name, UNSET), value)
        elif label:
            self.scope.bind(f"{label}.{name}", value)


def _leaves(body: Block) -> bool:
    return bool(body) and isinstance(body[-1], _LEAVING)


def _catching(guard: Guard, types: Sequence[ast.expr | None], body: Block) -> Guard:
    """Catching everything guards imports and a short block. It casts doubt on a long one."""
    for node in (part for some in types for part in getattr(some, "elts", [some])):
        if node is None or last_word(node) in ("Exception", "BaseException"):
            kinds = EVERY_KIND if len(body) <= _SHORT_BLOCK else _CAUGHT["ImportError"]
            guard = guard.widened(kinds, sure=False)
        elif kinds := _CAUGHT.get(last_word(node), frozenset()):
            # What follows an optional import in its block runs only where that succeeded.
            guard = guard.widened(kinds, sure="import" not in kinds)
    return guard
