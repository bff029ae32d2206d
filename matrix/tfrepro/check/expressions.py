"""Works out what expressions are, and notes each use of TensorFlow or Keras on the way."""

import ast
import builtins
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache, reduce
from typing import Any

from tfrepro.check import branches, texts
from tfrepro.check.library import KERAS_SHAPE, KERAS_TENSOR, Library, is_integer, is_symbolic
from tfrepro.check.values import (
    EVERY_KIND,
    FOREIGN,
    FRACTION,
    INTEGER,
    MODEL,
    MOST_ITEMS,
    PROBE,
    SIZES,
    TESTED,
    UNSET,
    Call,
    Class,
    Constant,
    Function,
    Guard,
    Instance,
    Items,
    Kind,
    Member,
    Method,
    Module,
    Name,
    Reading,
    Scope,
    Site,
    Use,
    Value,
    doubted,
)

_BUILTINS = {name: Name(name) for name in vars(builtins)}
_LONGEST_NAME = 20
_MODEL_LIKE = re.compile(r"(?i)(model|net|network)_?\d*$|^model_")
_RELEASE_LIKE = re.compile(
    r"(?i)^(type_checking|tf2)$|(^|_)(tf|tensorflow|keras)_?(version|major|minor|v?\d)"
)
_VERSION_ATTRIBUTES = {"__version__", "version", "VERSION", "tf2"}


@cache
def _names_the_release(name: str) -> bool:
    return bool(_RELEASE_LIKE.search(name))


class Expressions(ABC):
    def __init__(self, library: Library, file: str) -> None:
        self.library, self.file = library, file
        self.top = self.scope = Scope()
        self.guard = Guard()
        self.function: Function | None = None
        self.reading: Reading | None = None
        """Set while a function is read again, for one call."""
        self.at_top = True
        self.ends: tuple[int, ...] = ()
        """The first and last lines of the current statement."""
        self.probes = 0
        """Goes up whenever an expression asks which release is installed."""
        self.uses: list[Use] = []
        self.calls: list[Call] = []
        self.imports_ours = False
        self.imports: dict[str, tuple[Name, ast.Import | ast.ImportFrom]] = {}
        """What each variable that an import of ours binds at the top stands for."""
        self._readers: dict[type, Callable[[Any], Value]] = {
            ast.Name: self._name,
            ast.Attribute: self.attribute,
            ast.Call: self.call,
            ast.Constant: lambda node: Constant(node.value),
            ast.JoinedStr: self._f_string,
            ast.BinOp: self._operation,
            ast.UnaryOp: self._unary,
            ast.BoolOp: self._and_or,
            ast.IfExp: self._choice,
            ast.NamedExpr: lambda node: self.assign(node.target, self.value(node.value)),
            ast.Lambda: self.lambda_,
            ast.Yield: self.yield_,
            ast.Dict: self._dict,
            ast.Subscript: self._subscript,
            **dict.fromkeys((ast.List, ast.Tuple), self._items),
            **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp), self._comprehension),
            ast.DictComp: self._comprehension,
        }

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> Value: ...

    @abstractmethod
    def call(self, node: ast.Call) -> Value: ...

    @abstractmethod
    def lambda_(self, node: ast.Lambda) -> Value: ...

    @abstractmethod
    def yield_(self, node: ast.Yield) -> Value: ...

    @abstractmethod
    def exported(self, module: Module, name: str) -> Value: ...

    def value(self, node: ast.AST) -> Value:
        if reader := self._readers.get(type(node)):
            return reader(node)
        for child in ast.iter_child_nodes(node):
            if child._fields:
                self.value(child)
        return None

    def site(self, node: ast.expr | ast.stmt | ast.alias, line: int = 0) -> Site:
        ends = (node.lineno, node.end_lineno or 0, *self.ends)
        column = node.col_offset if line in (0, node.lineno) else 0
        caller = self.reading.site if self.reading else None
        return Site(self.file, line or node.lineno, column, ends, self.guard, self.at_top, caller)

    def note(self, callee: Name | Member, site: Site, kind: Kind, *given: Value) -> None:
        """Something that is no call in Python, and that a pattern can match as one."""
        self.calls.append(Call(callee, site, next(self.library.order), list(given), kind=kind))

    def tested(self, test: ast.expr) -> Guard:
        """The guard of the branches that depend on a condition."""
        before = self.probes
        self.value(test)
        return self.guard.widened(EVERY_KIND) if self.probes > before else self.guard

    def under(self, guard: Guard, nodes: Iterable[ast.AST]) -> list[Value]:
        outer, self.guard = self.guard, guard
        values = [self.value(node) for node in nodes]
        self.guard = outer
        return values

    def item_of(self, source: Value) -> Value:
        """What a loop over it gives."""
        if isinstance(source, Items) and source.values and source.kind != "dict":
            return reduce(self.library.either, source.values[:MOST_ITEMS])
        return source if source is FOREIGN else None

    def _name(self, node: ast.Name) -> Value:
        name = node.id
        if (value := self.scope.find(name)) is UNSET:
            value = _BUILTINS.get(name) or self._starred(node)
        if value is PROBE or (_names_the_release(name) and not isinstance(value, Instance)):
            self.probes += 1
        return None if value is TESTED else value

    def _starred(self, node: ast.Name) -> Value:
        """A name that `from ... import *` may have brought."""
        stars, index, found = self.top.stars[::-1], self.library.index, []
        for star in stars:
            if isinstance(star, Module):
                if (value := self.exported(star, node.id)) is not UNSET:
                    return value
            elif star.is_ours and index.name(path := f"{star.path}.{node.id}").exists:
                found.append((star.path, path))
        if not found:
            return None
        alone = len(found) == 1 and all(isinstance(s, Name) and s.is_ours for s in stars)
        if len(found) == 1:
            self.uses.append(Use(Name(found[0][1], alone), self.site(node), after=found[0][0]))
        return Name(found[0][1])

    def attribute(self, node: ast.Attribute, is_called: bool = False) -> Value:
        chain, source = [node], node.value
        while isinstance(source, ast.Attribute):
            chain.append(source)
            source = source.value
        value = self.value(source)
        label = source.id if isinstance(source, ast.Name) else ""
        if (
            label
            and (assigned := self.scope.names.get(f"{label}.{chain[-1].attr}", UNSET)) is not UNSET
        ):
            value, label = assigned, chain.pop().attr
        while chain:
            if isinstance(value, Name):
                return self._dotted(value, [step.attr for step in reversed(chain)], node, label)
            step = chain.pop()
            is_method = is_called and not chain
            if value is None and self.imports_ours:
                hinted = bool(_MODEL_LIKE.search(label))
                if is_method or (hinted and step.attr in ("layers", "optimizer", "output")):
                    value = Instance(MODEL, sure=False, hinted=hinted)
            value, label = self._member(value, step, is_method), step.attr
        return value

    def _dotted(self, start: Name, parts: list[str], node: ast.expr, label: str) -> Value:
        if start.path.count(".") + len(parts) > _LONGEST_NAME:
            return None
        name = Name(".".join((start.path, *parts)), start.sure)
        if not start.is_ours:
            self.probes += _names_the_release(parts[-1])
            return name
        self.probes += not _VERSION_ATTRIBUTES.isdisjoint(parts)
        is_imported = label in self.imports and self.imports[label][0] is start
        if not (is_imported and self.reading):  # or else the first reading has noted it
            written = node if is_imported else None
            use = Use(name, self.site(node), after=start.path, node=written, scope=self.scope)
            self.uses.append(use)
        return name

    def _member(self, owner: Value, node: ast.Attribute, is_called: bool) -> Value:
        name = node.attr
        if isinstance(owner, Module):
            found = self.exported(owner, name)
            self.probes += found is PROBE
            return None if found is UNSET else found
        own = owner.own if isinstance(owner, Instance) else owner
        cls = own.defining(name) if isinstance(own, Class) else None
        is_set_once = not cls or len(cls.setters.get(name, ())) < 2
        if isinstance(owner, Instance) and name in owner.fields and is_set_once:
            self.probes += owner.fields[name] is PROBE
            return owner.fields[name]
        if cls:
            value = self._own_attribute(cls, name)
            if isinstance(value, Function) and value.takes_self and isinstance(owner, Instance):
                return Method(value, owner)
            return value
        if isinstance(owner, Instance) and owner.cls:
            return self._inherited(owner, node, is_called)
        if isinstance(owner, Constant) and name == "format" and isinstance(owner.value, str):
            return texts.formatted(owner, with_percent=False)
        if name == "shape" and owner in (None, FOREIGN):
            return SIZES
        return FOREIGN if owner is FOREIGN or isinstance(owner, Items) else None

    def _inherited(self, owner: Instance, node: ast.Attribute, is_called: bool) -> Value:
        """An attribute that an object has from its class in TensorFlow or Keras."""
        member = Member(owner, node.attr)
        if owner.hinted:
            site = self.site(node, node.end_lineno or 0)
            self.uses.append(Use(member, site, is_called=is_called))
            if not is_called:
                self.note(member, site, "attribute")
        return member if is_called else self.library.attribute(owner, node.attr) or member

    def _own_attribute(self, cls: Class, name: str) -> Value:
        setters = cls.setters.get(name, ())[:MOST_ITEMS]
        for setter in setters:
            if setter.read and setter.state == "unread":
                setter.read(setter, None)
        value = cls.attributes.get(name)
        self.probes += value is PROBE
        settled = all(setter.state == "read" or setter is self.function for setter in setters)
        return value if settled or value is FOREIGN else doubted(value)

    def _f_string(self, node: ast.JoinedStr) -> Value:
        parts: list[Value] = [Constant("")]
        for part in node.values:
            value = self.value(part.value if isinstance(part, ast.FormattedValue) else part)
            is_plain = not isinstance(part, ast.FormattedValue) or part.conversion < 0
            parts.append(value if is_plain else None)
        return texts.joined(*parts)

    def _operation(self, node: ast.BinOp) -> Value:
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        left = self.value(chain[-1].left)
        for step in reversed(chain):
            left = _combined(left, step.op, self.value(step.right))
        return left

    def _unary(self, node: ast.UnaryOp) -> Value:
        value = self.value(node.operand)
        if isinstance(node.op, ast.USub) and isinstance(value, Constant):
            return (
                Constant(-value.value, value.sure) if isinstance(value.value, int | float) else None
            )
        return value if is_symbolic(value) and not isinstance(node.op, ast.Not) else None

    def _and_or(self, node: ast.BoolOp) -> Value:
        outer = self.scope, self.guard
        for operand in node.values:
            self.guard = self.tested(operand)
            self.scope = self._narrowed(operand)
        self.scope, self.guard = outer
        return None

    def _narrowed(self, test: ast.expr) -> Scope:
        names = branches.narrowed(test, self.scope)
        return Scope(self.scope, dict.fromkeys(names, TESTED)) if names else self.scope

    def _choice(self, node: ast.IfExp) -> Value:
        guard, outer = self.tested(node.test), self.scope
        holds = branches.decided(node.test, outer) if self.reading else None
        taken = (node.body, node.orelse) if holds is None else [node.body if holds else node.orelse]
        self.scope = self._narrowed(node.test)
        values = self.under(guard, taken)
        self.scope = outer
        return reduce(self.library.either, values)

    def _subscript(self, node: ast.Subscript) -> Value:
        whole, key = self.value(node.value), self.value(node.slice)
        is_slice = isinstance(node.slice, ast.Slice)
        if isinstance(whole, Items):
            if is_slice:
                return Items(whole.values, whole.kind, exact=False)
            if whole.exact and isinstance(key, Constant) and key.sure:
                keys = whole.keys if whole.kind == "dict" else range(len(whole.values))
                position = key.value
                if type(position) is int and position < 0 and whole.kind != "dict":
                    position += len(keys)
                return whole.values[keys.index(position)] if position in keys else None  # type: ignore[arg-type]
            return self.item_of(Items(whole.values))
        if isinstance(whole, Instance):
            if whole.cls == KERAS_SHAPE and is_slice:
                return whole
            self.note(Member(whole, "__getitem__"), self.site(node), "call", key)
            return whole if whole.cls == KERAS_TENSOR else None
        if whole is SIZES:
            return INTEGER if is_integer(key) else None
        return whole if whole is FOREIGN else None

    def _items(self, node: ast.List | ast.Tuple) -> Value:
        exact = not any(isinstance(item, ast.Starred) for item in node.elts)
        kind = "list" if isinstance(node, ast.List) else "tuple"
        values = [self.value(item) for item in node.elts]
        return Items(tuple(values[:MOST_ITEMS]), kind, exact and len(values) <= MOST_ITEMS)  # type: ignore[arg-type]

    def _dict(self, node: ast.Dict) -> Value:
        found = [self.value(key) if key else None for key in node.keys]
        keys = tuple(key.value if isinstance(key, Constant) else None for key in found)
        values = tuple([self.value(item) for item in node.values])
        exact = None not in keys and len(keys) <= MOST_ITEMS
        return Items(values[:MOST_ITEMS], "dict", exact, keys[:MOST_ITEMS])

    def _comprehension(self, node: ast.ListComp | ast.DictComp) -> Value:
        outer, guard = self.scope, self.guard
        self.scope = Scope(outer)
        for loop in node.generators:
            self.assign(loop.target, self.item_of(self.value(loop.iter)))
            for test in loop.ifs:
                self.guard = self.tested(test)
                self.scope = self._narrowed(test)
        parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
        item = self.under(self.guard, parts)[-1]
        self.scope, self.guard = outer, guard
        return Items((item,), exact=False) if isinstance(node, ast.ListComp) else None


def _combined(left: Value, operator: ast.operator, right: Value) -> Value:
    if is_symbolic(left) or is_symbolic(right):
        return left if is_symbolic(left) else right
    if is_integer(left) and is_integer(right) and not isinstance(operator, ast.Pow):
        return FRACTION if isinstance(operator, ast.Div) else INTEGER
    match operator, left, right:
        case ast.Add(), Items(), Items():
            return Items((left.values + right.values)[:MOST_ITEMS], left.kind, exact=False)
        case ast.Add(), _, _:
            return texts.joined(left, right)
        case ast.Div(), _, Constant(str()):  # a path
            return texts.joined(left, Constant("/"), right)
        case ast.Mod(), Constant(str()), _:
            return texts.formatted(left, with_percent=True)
    return None
