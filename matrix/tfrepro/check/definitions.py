"""Reads the functions and classes that a module defines."""

import ast
from abc import abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence

from tfrepro.check.branches import last_word
from tfrepro.check.calls import Calls, signature
from tfrepro.check.library import GENERATOR, Library
from tfrepro.check.values import (
    FOREIGN,
    UNSET,
    Class,
    Constant,
    Function,
    Guard,
    Instance,
    Name,
    Reading,
    Scope,
    Value,
    doubted,
)

_DEEPEST_CALL = 10
_DEEPEST_SUBCLASS = 50
_TRANSPARENT = (Name("staticmethod"), Name("classmethod"))
_NO_BASES = (Name("object"), Name("abc.ABC"))
Block = Sequence[ast.stmt]


class Definitions(Calls):
    def __init__(self, library: Library, file: str, lines: list[str]) -> None:
        super().__init__(library, file)
        self.lines = lines
        self.globals: set[str] = set()
        self.lazy_annotations = False
        self._functions: deque[Function] = deque()
        self._depth = 0
        self._class: Class | None = None

    @abstractmethod
    def block(self, body: Block, guard: Guard) -> None: ...

    def read(self, body: Block) -> None:
        """The module, and then each function that nothing in it called."""
        self.block(body, self.guard)
        done = []
        while self._functions:
            done.append(function := self._functions.popleft())
            if function.state == "unread":
                self._read(function, None)
        for function in done:
            function.node = None

    def _read(self, function: Function, reading: Reading | None) -> Value:
        """What the function returns: to any caller, or with `reading` to one."""
        if self._depth >= _DEEPEST_CALL or not function.guard:
            return None
        node = function.node = function.node or self._parsed_again(function)
        names = function.assumed | dict.fromkeys(filter(None, function.rest))
        guard, holder = function.guard, reading or function
        if reading:
            self.library.read_again[self] = None
            names |= {name: value for name, value in reading.arguments.items() if value}
            guard = guard.widened(reading.site.guard.expected, reading.site.guard.sure)
        outer = self.scope, self.function, self.reading, self._class, self.globals
        position = self.ends, self.probes, self.at_top
        self.scope, self.function, self.reading = Scope(function.scope, names), function, reading
        self._class, self.globals, self.at_top = None, set(), False
        function.state, holder.result = "reading", UNSET
        self._depth += 1
        try:
            self.block(node.body, guard)
        finally:
            self._depth -= 1
            function.state, holder.result = (
                "read",
                None if holder.result is UNSET else holder.result,
            )
            self.scope, self.function, self.reading, self._class, self.globals = outer
            self.ends, self.probes, self.at_top = position
        return holder.result

    def _parsed_again(self, function: Function) -> ast.FunctionDef:
        first, last = function.lines
        text = "\n".join(self.lines[first - 1 : last])
        is_indented = text[0].isspace()
        tree = ast.parse("\n" * (first - 1 - is_indented) + "if True:\n" * is_indented + text)
        return next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))

    def returned(self, value: Value) -> None:
        if holder := self.reading or self.function:
            is_generator = isinstance(holder.result, Instance) and holder.result.cls == GENERATOR
            if not is_generator:
                holder.result = self.library.either(holder.result, value)

    def _annotated(self, node: ast.expr | None) -> Value:
        if node is None:
            return None
        before = len(self.uses)
        cls = self.value(node)
        if self.lazy_annotations:
            del self.uses[before:]
        if isinstance(cls, Class):
            return Instance(cls.base, cls, sure=cls.sure)
        if isinstance(cls, Name) and cls.is_ours:
            return Instance(cls.path, sure=cls.sure) if self.library.is_class(cls.path) else None
        return FOREIGN if isinstance(cls, Name) and cls.path != "typing.Any" else None

    def function_definition(self, node: ast.FunctionDef) -> None:
        decorators = [self.value(decorator) for decorator in node.decorator_list]
        function, cls = signature(node.args), self._class
        self._parameters(function, node)
        function.takes_self = bool(cls) and not any(d in _TRANSPARENT for d in decorators)
        if cls and function.takes_self and function.positional:
            for position, name in enumerate(function.positional):
                given = self.library.given_by_keras(cls.base, node.name, position, name)
                function.assumed[name] = given or function.assumed[name]
            function.assumed[function.positional[0]] = Instance(cls.base, cls, sure=cls.sure)
        elif cls and Name("classmethod") in decorators:
            function.positional = function.positional[1:]
        function.node, function.read, function.owner = node, self._read, cls
        function.scope = self.scope.parent if cls and self.scope.parent else self.scope
        function.guard, function.lines = self.guard, (node.lineno, node.end_lineno or 0)
        function.size = sum(map(len, self.lines[node.lineno - 1 : node.end_lineno]))
        if not self.reading:
            self._functions.append(function)
        for name in set(_assigned_to_self(node.body)) if cls else ():
            cls.setters.setdefault(name, []).append(function)  # type: ignore[union-attr]
        self._decorate(node, decorators, function)
        is_plain = type(node) is ast.FunctionDef and all(d in _TRANSPARENT for d in decorators)
        self.scope.bind(node.name, function if is_plain else None)

    def _decorate(self, node: ast.stmt, decorators: list[Value], decorated: Value) -> None:
        for decorator in decorators:
            if isinstance(decorator, Name) and decorator.is_ours:
                self.note(decorator, self.site(node), "call", decorated)

    def _parameters(self, function: Function, node: ast.FunctionDef) -> None:
        given = node.args
        in_order = [*given.posonlyargs, *given.args]
        for parameter in (*in_order, *given.kwonlyargs):
            if parameter.annotation:
                function.assumed[parameter.arg] = self._annotated(parameter.annotation)
        self._annotated(node.returns)
        if not given.defaults and not given.kw_defaults:
            return
        for parameter, default in (
            *zip(in_order[::-1], given.defaults[::-1], strict=False),
            *zip(given.kwonlyargs, given.kw_defaults, strict=True),
        ):
            if default:
                value = function.defaults[parameter.arg] = self.value(default)
                if value != Constant(None):
                    function.assumed[parameter.arg] = (
                        doubted(value) or function.assumed[parameter.arg]
                    )

    def class_definition(self, node: ast.ClassDef) -> None:
        self.under(self.guard, (*node.decorator_list, *(k.value for k in node.keywords)))
        bases = [base for base in map(self.value, node.bases) if base not in _NO_BASES]
        cls = Class(node.name, sure=len(bases) < 2)
        for base in bases:
            if isinstance(base, Class) and base.depth < _DEEPEST_SUBCLASS and not cls.base:
                cls.base, cls.parent, cls.depth = base.base, base, base.depth + 1
                cls.sure &= base.sure
            elif isinstance(base, Name) and base.is_ours and not cls.base:
                cls.base, cls.sure = base.path, cls.sure and base.sure
        outer = self.scope, self._class
        self.scope, self._class = Scope(self.scope, cls.attributes), cls
        self.block(node.body, self.guard)
        self.scope, self._class = outer
        self.scope.bind(node.name, cls)


def _assigned_to_self(body: Block) -> Iterator[str]:
    waiting: list[ast.AST] = list(body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Attribute):
            if last_word(node.value) == "self":
                yield node.attr
        elif isinstance(node, (ast.AnnAssign, ast.AugAssign)):
            waiting.append(node.target)
        elif not isinstance(node, (ast.Expr, ast.ClassDef)):
            for part in ("targets", "elts", "body", "orelse", "handlers", "finalbody", "cases"):
                waiting += getattr(node, part, ())
