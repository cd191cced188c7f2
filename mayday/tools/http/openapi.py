"""Reads the endpoints of a service from its OpenAPI 3 document. Nothing is fetched."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

import yaml

from mayday.core.calls import Json, Row
from mayday.core.document import text_of
from mayday.core.endpoints import KEY, OTHER_READ, OTHER_WRITE, REST, Endpoint
from mayday.core.errors import InputError, Where
from mayday.core.secrets import names_a_secret
from mayday.tools.http.forms import steps_of
from mayday.tools.http.messages import FORM, KEY_HEADERS, METHODS, READING, is_json, media_type
from mayday.tools.http.routes import PARAMETER
from mayday.tools.http.tool import ITEMS, NEXT, Described

MAX_BYTES = 32 * 1024 * 1024
MAX_OPERATIONS = 100
"""Of a larger document, only those that the world names become tools."""
_MAX_REFERENCES, _MAX_DEPTH, _MAX_PARTS = 4, 24, 5000
"""Within one schema. What lies beyond is left undescribed."""
_KEPT = ("type", "format", "enum", "default", "description", "title")


def load(path: Path) -> Json:
    text = text_of(path, MAX_BYTES)
    try:
        if text.lstrip().startswith("{"):
            return json.loads(text)
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}:{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read: {str(error).splitlines()[0]}") from None


def others() -> dict[str, Described]:
    takes = {"type": "object", "properties": {REST: {}}, "required": [REST]}
    about = "Any other request that {}. `http` has its `method`, `path`, `query` and `body`."
    return {
        OTHER_READ: Described(Endpoint(method="GET"), takes, {}, about.format("reads")),
        OTHER_WRITE: Described(Endpoint(method="POST"), takes, {}, about.format("writes")),
    }


def endpoints(document: Json, base: str, named: Collection[str] = ()) -> dict[str, Described]:
    """`base` is the path of the service's address. `named` are the tools that a world declares."""
    if not isinstance(document, dict) or not str(document.get("openapi", "")).startswith("3"):
        raise InputError("this is no OpenAPI 3 document, which has `openapi: 3.x` and `paths`")
    reader, found = _Reader(document), dict[str, Described]()
    prefix, operations = reader.prefix(base), list(reader.operations())
    for method, path, shared, operation in operations:
        where, route = ("paths", path, method.lower()), f"{method} {prefix}{path}"
        name = route if route in named else str(operation.get("operationId") or route)
        if name in found:
            raise InputError(f"two operations are called {name!r}", where)
        if len(operations) <= MAX_OPERATIONS or name in named:
            found[name] = reader.described(method, prefix + path, shared, operation, where)
    if not found and operations:
        raise InputError(
            f"it has over {MAX_OPERATIONS} operations, so name those that your agent uses, as in "
            f'world.write("{operations[0][0]} {prefix}{operations[0][1]}")'
        )
    return found


class _Reader:
    def __init__(self, document: Row) -> None:
        self._document, self._left = document, 0

    def prefix(self, base: str) -> str:
        """What its paths lack, where the service's address does not end as its server's does."""
        servers = self._list(self._document.get("servers"), ("servers",))
        url = str(self._record(servers[0], ("servers", 0)).get("url", "")) if servers else ""
        own = re.sub(r"^[^/]*//[^/]*", "", url).rstrip("/")
        is_plain = own.startswith("/") and "{" not in own
        return own.removeprefix(base) if is_plain and not base.endswith(own) else ""

    def operations(self) -> Iterator[tuple[str, str, Row, Row]]:
        if "paths" not in self._document:
            raise InputError("it has no `paths`")
        for path, given in self._record(self._document["paths"], ("paths",)).items():
            if str(path).startswith("x-"):
                continue
            if not str(path).startswith("/"):
                raise InputError("a path begins with /", ("paths", str(path)))
            item = self._record(given, ("paths", path))
            for method in (one for one in METHODS if one.lower() in item):
                where = ("paths", path, method.lower())
                yield method, path, item, self._record(item[method.lower()], where)

    def described(self, method: str, path: str, shared: Row, own: Row, where: Where) -> Described:
        fields: Row = {name: {} for name in PARAMETER.findall(path)}
        if len(fields) < len(PARAMETER.findall(path)):
            raise InputError("two parameters of the path have one name", where)
        required, in_path, query, key, indexed = [*fields], [*fields], Row(), "", False
        given = (self._list(one.get("parameters"), (*where, "parameters")) for one in (shared, own))
        for place, listed in enumerate(one for some in given for one in some):
            one = self._record(listed, at := (*where, "parameters", place))
            name, kind = one.get("name"), one.get("in")
            if not (isinstance(name, str) and isinstance(kind, str)):
                raise InputError("a parameter needs `name` and `in`", at)
            if kind == "path" and name in in_path:
                fields[name] = self._whole(one.get("schema"), (*at, "schema"))
            elif kind == "query" and name not in (*in_path, REST) and not names_a_secret(name):
                top, schema, is_needed = _in_query(
                    one, self._whole(one.get("schema"), (*at, "schema"))
                )
                fields[top], query[top] = _merged(fields.get(top, {}), schema), None
                required += [top] * is_needed
                indexed |= one.get("style") == "deepObject" or name.endswith("[]")
            elif kind == "header" and KEY_HEADERS.fullmatch(name.lower()):
                key = name.lower()
        media, content = self._content(own.get("requestBody"), (*where, "requestBody"))
        body = self._whole(content.get("schema"), (*where, "requestBody"), taken=True)
        taken = {*fields, REST, KEY if key else REST}
        fields |= {n: part for n, part in body.get("properties", {}).items() if n not in taken}
        if self._record(own.get("requestBody") or {}, where).get("required") is not False:
            required += [name for name in body.get("required", ()) if name not in taken]
        status, gives, linked = self._reply(own.get("responses"), (*where, "responses"))
        endpoint = Endpoint(
            method=method,
            path=path,
            query=tuple(query),
            body=media,
            key_header=key if method not in READING else "",
            indexed=indexed or "deepObject" in str(content.get("encoding")),
            linked=linked,
            status=status,
        )
        fields |= ({KEY: {"type": "string"}} if endpoint.key_header else {}) | {REST: {}}
        takes = {"type": "object", "properties": fields, "required": [*dict.fromkeys(required)]}
        about = own.get("summary") or own.get("description") or ""
        return Described(endpoint, takes, gives, str(about))

    def _reply(self, responses: Json, where: Where) -> tuple[int, Row, bool]:
        given = {str(code): one for code, one in self._record(responses or {}, where).items()}
        code = min((code for code in given if re.fullmatch(r"2(\d\d|XX)", code)), default=None)
        if code is None:
            return 200, {}, False
        where = (*where, code)
        media, content = self._content(given[code], where)
        gives = self._whole(content.get("schema"), where) if is_json(media) else {}
        headers = self._record(self._record(given[code], where).get("headers") or {}, where)
        linked = "link" in map(str.lower, map(str, headers)) and gives.get("type") == "array"
        if linked:
            rows = {**gives, "items": {"type": "object", **gives.get("items", {})}}
            page = {ITEMS: rows, NEXT: {"type": ["string", "null"]}}
            is_typed = rows["items"].get("properties")
            gives = {"type": "object", "properties": page, "required": [ITEMS]} if is_typed else {}
        return int(code.replace("XX", "00")), gives, linked

    def _content(self, given: Json, where: Where) -> tuple[str, Row]:
        """That of the first media type which can be read."""
        offered = self._record(self._record(given or {}, where).get("content") or {}, where)
        for name, content in offered.items():
            if is_json(media := media_type(str(name))) or media == FORM:
                return media, self._record(content or {}, (*where, "content", name))
        return "", {}

    def _whole(self, given: Json, where: Where, taken: bool = False) -> Row:
        self._left = _MAX_PARTS
        return self._schema(given, where, taken, 0, 0)

    def _schema(self, given: Json, where: Where, taken: bool, hops: int, depth: int) -> Row:
        """As plain JSON Schema with no references. `taken` is for the body of a request."""
        self._left -= 1
        if given is None or isinstance(given, bool) or depth > _MAX_DEPTH or self._left < 0:
            return {}
        is_reference = isinstance(given, dict) and "$ref" in given
        said = self._record(given, where)
        if (hops := hops + is_reference) > _MAX_REFERENCES:
            return {}

        def inner(part: Json, *steps: str | int) -> Row:
            return self._schema(part, (*where, *steps), taken, hops, depth + 1)

        made: Row = json.loads(json.dumps({k: said[k] for k in _KEPT if _is_flat(said, k)}))
        if not all(isinstance(made.get(k, ""), str) for k in ("format", "title", "description")):
            raise InputError("`format`, `title` and `description` are text", where)
        self._list(made.get("enum"), (*where, "enum"))
        fields, required = Row(), said.get("required") if type(said.get("required")) is list else []
        for place, part in enumerate(self._list(said.get("allOf"), (*where, "allOf"))):
            part = inner(part, "allOf", place)
            fields |= part.pop("properties", {})
            required, made = [*(required or ()), *part.pop("required", ())], part | made
        for name, part in self._record(said.get("properties") or {}, where).items():
            at, hidden = (*where, "properties", str(name)), "readOnly" if taken else "writeOnly"
            if not (isinstance(part, dict) and (self._record(part, at) | part).get(hidden)):
                fields[str(name)] = inner(part, "properties", str(name))
        if fields:
            needed = [name for name in required or () if isinstance(name, str) and name in fields]
            made = {"type": "object", **made, "properties": fields, "required": needed}
        for word in (one for one in ("items", "additionalProperties") if said.get(one)):
            made[word] = inner(said[word], word)
        if choices := self._list(said.get("oneOf") or said.get("anyOf"), (*where, "oneOf")):
            made |= {} if fields else {"anyOf": [inner(one, "oneOf") for one in choices]}
        return {"anyOf": [made, {"type": "null"}]} if said.get("nullable") is True else made

    def _record(self, given: Json, where: Where) -> Row:
        """With its reference followed."""
        for _ in range(_MAX_DEPTH):
            if not isinstance(given, dict):
                raise InputError("expected a mapping of keys to values", where)
            if not isinstance(reference := given.get("$ref"), str):
                return given
            if not reference.startswith("#/"):
                raise InputError(f"{reference} is in another file; bundle them into one", where)
            given = self._document
            for step in unquote(reference).split("/")[1:]:
                held = dict(enumerate(given)) if isinstance(given, list) else given
                name = step.replace("~1", "/").replace("~0", "~")
                keys = (name, int(name) if name.isdecimal() else name)
                if not isinstance(held, dict) or not (found := [k for k in keys if k in held]):
                    raise InputError(f"the reference {reference} leads nowhere", where)
                given = held[found[0]]
        raise InputError("its references go round in a circle", where)

    def _list(self, given: Json, where: Where) -> list[Json]:
        if not isinstance(given, list | None):
            raise InputError("expected a list", where)
        return given or []


def _in_query(parameter: Row, schema: Row) -> tuple[str, Row, bool]:
    """The argument that it is read into, that argument's schema, and whether it must be given."""
    style, is_needed = parameter.get("style", "form"), bool(parameter.get("required"))
    is_exploded = parameter.get("explode", style == "form") or style == "deepObject"
    kinds = [one.get("type") for one in (schema, *schema.get("anyOf", ()))]
    if not is_exploded and ("array" in kinds or "object" in kinds):
        schema = {"type": "string"}  # such as `1,2,3`
    elif "object" in kinds and style != "deepObject":
        is_needed = False  # its fields come under their own names
    top, *steps = steps_of(parameter["name"])
    for step in reversed(steps):
        schema = {"type": "object", "properties": {step: schema}}
    return top, schema, is_needed


def _merged(one: Row, other: Row) -> Row:
    """`filter[status]` and `filter[account]` are two fields of one record."""
    fields = dict(one.get("properties", {}))
    for name, part in other.get("properties", {}).items():
        fields[name] = _merged(fields.get(name, {}), part)
    return other | {"properties": fields} if fields and "properties" in other else other


def _is_flat(schema: Row, word: str) -> bool:
    """YAML can hold dates, and lists that hold themselves."""
    values = held if isinstance(held := schema.get(word, ...), list) else [held]
    return all(isinstance(one, str | int | float | None) for one in values)
