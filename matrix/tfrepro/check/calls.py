"""Works out what calls give back, and follows known arguments into the project's functions."""

import ast
from dataclasses import replace

from tfrepro.check import texts
from tfrepro.check.expressions import Expressions
from tfrepro.check.library import GENERATOR, LAYER, is_symbolic, objects
from tfrepro.check.values import (
    FOREIGN,
    FRACTION,
    INTEGER,
    MOST_ITEMS,
    PROBE,
    Call,
    Class,
    Constant,
    Function,
    Instance,
    Items,
    Member,
    Method,
    Name,
    Reading,
    Scope,
    Value,
)

_MOST_READINGS = 6
"""Of one function with all that is known of its arguments. As many follow with only the objects."""
_ASKS_WHAT_EXISTS = {"hasattr", "dir", "getattr", "inspect.signature"}
_ASKS_FOR_PACKAGE = ("importlib.", "importlib_metadata.", "pkg_resources.")
_PATHS = {"str", "os.fspath", "os.path.join", "os.path.abspath", "os.path.expanduser"}
_PATHS |= {"pathlib.Path", "pathlib.PurePath"}
_NEW_FOLDERS = {"tempfile.TemporaryDirectory", "tempfile.mkdtemp"}
_ONLY_LOOK = {"get", "items", "keys", "values", "index", "count", "copy"}
_NOBODY = Name("")


class Calls(Expressions):
    def call(self, node: ast.Call) -> Value:
        function, container = node.func, None
        if isinstance(function, ast.Attribute):
            container = self._receiver(function)
            callee = self.attribute(function, is_called=True)
        else:
            callee = self.value(function)
        call = self._arguments(node)
        if container:
            _change(container, function.attr, call)  # type: ignore[attr-defined]
        if (
            callee is None
            and isinstance(function, ast.Call)
            and any(map(is_symbolic, objects(call)))
        ):
            callee = Instance(LAYER, hinted=False)  # as in `make_layer()(tensor)`
        return self.invoke(callee, call)

    def _receiver(self, method: ast.Attribute) -> Items | None:
        """The container whose method this is, if it is one."""
        owner = method.value
        if isinstance(owner, ast.Name):
            value = self.scope.find(owner.id)
            if value is None and self.function and owner.id in self.function.assumed:
                self.function.called.add(f"argument.{method.attr}")
        elif isinstance(owner, ast.Attribute) and isinstance(owner.value, ast.Name):
            value = self.scope.names.get(f"{owner.value.id}.{owner.attr}")
            if isinstance(holder := self.scope.find(owner.value.id), Instance) and not value:
                cls = holder.own.defining(owner.attr) if holder.own else None
                value = holder.fields.get(owner.attr) or (cls and cls.attributes.get(owner.attr))
        else:
            return None
        return value if isinstance(value, Items) else None

    def _arguments(self, node: ast.Call) -> Call:
        call = Call(_NOBODY, self.site(node, node.func.end_lineno or 0), 0, [], {}, {})
        for argument in node.args:
            value = self.value(argument)
            call.has_more |= type(argument) is ast.Starred
            if not call.has_more:
                call.positional.append(value)
        for keyword in node.keywords:
            value, position = self.value(keyword.value), (keyword.lineno, keyword.col_offset)
            if keyword.arg:
                call.keywords[keyword.arg], call.sites[keyword.arg] = value, position
            elif isinstance(value, Items) and value.kind == "dict" and value.exact:
                for name, item in zip(map(str, value.keys), value.values, strict=True):
                    call.keywords[name], call.sites[name] = item, position
            else:
                call.has_more = True
        call.order, call.node = next(self.library.order), None if self.reading else node
        return call

    def invoke(self, callee: Value, call: Call) -> Value:
        # Most calls are of these three kinds, for which `match` is several times slower.
        if isinstance(callee, Name):
            if self.function:
                self.function.called.add(callee.path)
            call.callee = callee
            self.calls.append(call)
            return self.library.result(call) if callee.is_ours else self._foreign(callee, call)
        if isinstance(callee, Member):
            if callee.name == "__init__":
                return self.invoke(Name(callee.owner.cls, callee.owner.sure), call) and None
            call.callee = callee
            self.calls.append(call)
            callee.owner.calls.setdefault(callee.name, []).append(call)
            return self.library.result(call)
        if isinstance(callee, Instance):
            if callee.own and callee.own.defining("__call__"):
                method = callee.own.method("__call__")
                return self._result(method, call, callee) if method else None
            return self.invoke(Member(callee, "__call__"), call) if callee.cls else None
        match callee:
            case Class():
                return self._construct(callee, call)
            case Function():
                return self._result(callee, call, None)
            case Method(function, owner):
                return self._result(function, call, owner)
            case Constant():  # a string's `format`
                return callee
        return FOREIGN if callee is FOREIGN else None

    def _construct(self, cls: Class, call: Call) -> Value:
        made = Instance(cls.base, cls, sure=cls.sure, parts=objects(call))
        if constructor := cls.method("__init__"):
            self._result(constructor, call, made, is_new=True)
        elif cls.base and cls.sure and not cls.defining("__init__"):
            self.invoke(Name(cls.base), call)
            made.made_by = call
        return made

    def _foreign(self, callee: Name, call: Call) -> Value:
        path, given = callee.path, call.positional
        first = given[0] if given else None
        if path in _ASKS_WHAT_EXISTS:
            is_ours = isinstance(first, Name) and first.is_ours
            is_ours |= isinstance(first, Member) or (
                isinstance(first, Instance) and bool(first.cls)
            )
            self.probes += is_ours and (path != "getattr" or len(given) > 2)
            if path == "getattr" and len(given) == 2 and isinstance(first, Name) and is_ours:
                return Name(f"{first.path}.{last}") if (last := texts.file_name(given[1])) else None
        elif path.startswith(_ASKS_FOR_PACKAGE):
            self.probes += any(word in (texts.of(first) or "") for word in ("tensorflow", "keras"))
        elif path in _PATHS and given and not call.has_more:
            if len(given) == 1:
                return first if texts.of(first) is not None else None
            return texts.joined(*[part for item in given for part in (Constant("/"), item)][1:])
        elif path in _NEW_FOLDERS and not given and not call.keywords:
            return Constant(f"{texts.GAP}/folder{call.order}")
        elif path in ("len", "int"):
            return INTEGER
        elif path in ("list", "tuple", "reversed") and isinstance(first, Items):
            kind = "tuple" if path == "tuple" else "list"
            return Items(first.values, kind, False) if first.kind != "dict" else None  # type: ignore[arg-type]
        elif path == "enumerate" and isinstance(first, Items):
            return Items((Items((INTEGER, self.item_of(first)), "tuple"),), exact=False)
        elif path == "zip" and given and not call.has_more:
            return Items((Items(tuple(map(self.item_of, given)), "tuple"),), exact=False)
        elif path == "dict" and not given and not call.has_more:
            return Items(tuple(call.keywords.values()), "dict", keys=tuple(call.keywords))
        elif path == "super" and self.function and (cls := self.function.owner):
            own = self.scope.find(self.function.positional[0]) if self.function.positional else None
            fields = own.fields if isinstance(own, Instance) else {}
            return Instance(cls.base, cls.parent, sure=cls.sure, fields=fields)
        return FOREIGN if "." in path else None

    def _result(
        self, function: Function, call: Call, owner: Instance | None, is_new: bool = False
    ) -> Value:
        if not function.read:
            return None
        if function.state == "unread":
            function.read(function, None)
        result = function.result if function.state == "read" else None
        given = _bound(function, call, owner)
        if function.state == "read" and any(map(_is_telling, given.values())):
            if not call.has_more:
                given = function.defaults | given
            if reading := self._reading(function, given, call, is_new):
                result = reading.result
                if reading.site is not call.site and isinstance(result, Instance):
                    result = replace(result, parts=objects(call))  # not the other call's tensors
        self.probes += result is PROBE
        if isinstance(result, Instance) and not is_symbolic(result) and result is not owner:
            # Each call makes its own model, which is then compiled and saved on its own.
            calls = {name: some[-MOST_ITEMS:] for name, some in result.calls.items()}
            return replace(result, calls=calls)
        return result

    def _reading(
        self, function: Function, given: dict[str, Value], call: Call, is_new: bool
    ) -> Reading | None:
        """Calls that are alike share a reading, and all readings share an allowance."""
        assert function.read
        if len(function.readings) >= _MOST_READINGS:
            given = {k: v for k, v in given.items() if isinstance(v, Instance | Items | Name)}
        key = (is_new and call.order, *((name, _likeness(v)) for name, v in given.items()))
        if key not in function.readings:
            is_spent = self.library.allowance < function.size
            if is_spent or len(function.readings) >= 2 * _MOST_READINGS:
                return None
            self.library.allowance -= function.size
            reading = function.readings[key] = Reading(given, call.site)
            reading.result = function.read(function, reading)
        return function.readings[key]

    def lambda_(self, node: ast.Lambda) -> Value:
        self.under(self.guard, filter(None, (*node.args.defaults, *node.args.kw_defaults)))
        function = signature(node.args)
        outer = self.scope, self.function, self.at_top
        self.scope = Scope(self.scope, dict.fromkeys((*function.assumed, *function.rest)))
        self.function, self.at_top = function, False
        self.value(node.body)
        self.scope, self.function, self.at_top = outer
        return function

    def yield_(self, node: ast.Yield) -> Value:
        value = self.value(node.value) if node.value else None
        if holder := self.reading or self.function:
            holder.result = Instance(GENERATOR, parts=(value,))
        return None


def signature(given: ast.arguments) -> Function:
    positional = tuple(parameter.arg for parameter in (*given.posonlyargs, *given.args))
    named = dict.fromkeys((*positional, *(parameter.arg for parameter in given.kwonlyargs)))
    rest = (given.vararg.arg if given.vararg else "", given.kwarg.arg if given.kwarg else "")
    return Function(None, positional=positional, assumed=named, rest=rest)


def _bound(function: Function, call: Call, owner: Instance | None) -> dict[str, Value]:
    values = [owner, *call.positional] if owner else call.positional
    given = dict(zip(function.positional, values, strict=False))
    others: dict[str, Value] = {}
    for name, value in call.keywords.items():
        (given if name in function.assumed else others)[name] = value
    if others and function.rest[1] and not call.has_more:
        given[function.rest[1]] = Items(tuple(others.values()), "dict", keys=tuple(others))
    return given


def _is_telling(value: Value) -> bool:
    """Whether a function that is given this may do something that its first reading missed."""
    match value:
        case Instance():
            return bool(value.fields or value.calls or (value.cls and not value.own))
        case Constant():
            return isinstance(value.value, str | int | float)
        case Name():
            return value.is_ours
    return isinstance(value, Items | Function | Class) or value in (INTEGER, FRACTION)


def _likeness(value: Value, is_inner: bool = False) -> object:
    """Equal for two arguments with which a function would be read alike."""
    match value:
        case Constant():
            return type(value.value), value.value, value.sure
        case Name():
            return value.path, value.sure
        case Instance() if is_symbolic(value):
            return value.cls, value.sure
        case Items() if not is_inner and value.kind != "dict":
            return value.kind, *(_likeness(item, is_inner=True) for item in value.values)
    return id(value)


def _change(container: Items, method: str, call: Call) -> None:
    if method in _ONLY_LOOK:
        return
    container.exact = False
    added: tuple[Value, ...] = (None,)
    if method in ("append", "insert"):
        added = tuple(call.positional[-1:])
    elif method == "extend" and call.positional and isinstance(call.positional[0], Items):
        added = call.positional[0].values
    elif method in ("pop", "reverse", "sort", "remove"):
        added = ()
    container.values = (container.values + added)[:MOST_ITEMS]
