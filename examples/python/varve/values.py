"""From Python's declarations to varve's fields, from those to ctypes structs, and from values to Python's own.

A struct is always made from the fields that the world has, so a type that came from a file is like any other.
"""

from __future__ import annotations

import ctypes
import enum
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import c
from .c import Kind
from .library import Error, Library, c_text

_NUMBERS: dict[int, Any] = {
    Kind.BOOL: ctypes.c_bool,
    Kind.I8: ctypes.c_int8,
    Kind.I16: ctypes.c_int16,
    Kind.I32: ctypes.c_int32,
    Kind.I64: ctypes.c_int64,
    Kind.U8: ctypes.c_uint8,
    Kind.U16: ctypes.c_uint16,
    Kind.U32: ctypes.c_uint32,
    Kind.U64: ctypes.c_uint64,
    Kind.F32: ctypes.c_float,
    Kind.F64: ctypes.c_double,
}
_KINDS = {number: kind for kind, number in _NUMBERS.items()}

# ---- Declaring ----


class Entity:
    """Declares a member that holds an entity's handle."""


class Cleanup(enum.IntEnum):
    """What happens to a reference when its target is destroyed."""

    NONE = 0
    NULL = 1
    REMOVE = 2
    DESTROY = 3


@dataclass(frozen=True)
class Reference:
    """Declares an entity member that is indexed, for `World.referrers`."""

    cleanup: Cleanup = Cleanup.NONE


@dataclass(frozen=True)
class List:
    """Declares a list of any length, whose items are numbers, strings, entities or references."""

    item: object


def _declare(library: Library, member: Any, field: c.field) -> Any:
    """Fills in what a declaration says of a field, and returns its C type."""
    if isinstance(member, List) and not isinstance(member.item, List):
        item = _declare(library, member.item, field)
        field.item_kind, field.item_size, field.kind = field.kind, ctypes.sizeof(item), Kind.LIST
        return c.list
    if isinstance(member, Reference):
        field.reference = ctypes.cast(library.reference_code, ctypes.c_void_p)
        field.cleanup, member = member.cleanup, Entity
    if member is Entity:
        field.kind = Kind.ENTITY
        return c.entity
    if member is str:
        field.kind = Kind.STRING
        return c.string
    is_array = isinstance(member, type) and issubclass(member, ctypes.Array)
    number = member._type_ if is_array else member
    if number not in _KINDS:
        raise Error(f"member {field.name.decode()} is {member!r}, which cannot be declared")
    field.kind, field.count = _KINDS[number], member._length_ if is_array else 1
    return member


def declare(library: Library, name: str, members: Mapping[str, object]) -> c.component_desc:
    """Lays the members out as a C compiler would."""
    fields = (c.field * len(members))()
    layout = []
    for field, (member, declaration) in zip(fields, members.items()):
        field.name = c_text(member)
        layout.append((member, _declare(library, declaration, field)))
    struct: Any = type(name, (ctypes.Structure,), {"_fields_": layout})
    for field, member in zip(fields, members):
        field.offset, field.size = getattr(struct, member).offset, getattr(struct, member).size
    size = ctypes.sizeof(struct)
    return c.component_desc(c_text(name), size, ctypes.alignment(struct) if size else 0, 0, fields, len(fields))


# ---- Structs ----


class _Struct(ctypes.Structure):
    _members_: dict[str, Any]  # the type of each declared field


class _Enum:
    _names_: dict[int, str]


class _List(ctypes.Structure):
    _fields_ = c.list._fields_
    _item_: Any


def _type_of(field: c.field, kind: int, size: int) -> Any:
    """The type of one value of a field, or of one of its items."""
    if field.string_adapter or field.list_adapter:
        return ctypes.c_uint8 * size  # only the game can read it
    match kind:
        case Kind.ENTITY:
            return c.entity
        case Kind.TEXT:
            return ctypes.c_char * size
        case Kind.STRING:
            return c.string
        case Kind.STRUCT:
            return struct_of(field, size)
        case Kind.LIST:
            return type("List", (_List,), {"_item_": _type_of(field, field.item_kind, field.item_size)})
        case Kind.ENUM:
            names = {e.value: e.name.decode() for e in field.enumerators[: field.enumerator_count]}
            first = Kind.I8 if min(names, default=0) < 0 else Kind.U8
            return type("Enum", (_NUMBERS[first + size.bit_length() - 1], _Enum), {"_names_": names})
    return _NUMBERS[kind]


def struct_of(described: c.component_desc | c.field, size: int) -> Any:
    """The ctypes.Structure that has these fields at their offsets. With no fields, it has a member `raw`."""
    members: dict[str, Any] = {}
    layout: list[tuple[str, Any]] = []
    end = 0
    for field in sorted(described.fields[: described.field_count], key=lambda field: int(field.offset)):
        member = _type_of(field, field.kind, field.size // max(field.count, 1))
        members[field.name.decode()] = member = member * field.count if field.count > 1 else member
        layout += [(f" gap {end}", ctypes.c_uint8 * (field.offset - end)), (field.name.decode(), member)]
        end = field.offset + field.size
    rest = ctypes.c_uint8 * (size - end)
    if size and not members:
        members["raw"] = rest
    layout.append(("raw" if end == 0 else " gap", rest))
    attributes = {"_pack_": 1, "_layout_": "ms", "_fields_": layout, "_members_": members}
    return type(described.name.decode(), (_Struct,), attributes)


# ---- Converting ----


def to_python(value: Any) -> Any:
    """A copy in dicts, lists, numbers and strings. An enum is its name, if it has one."""
    if isinstance(value, _Struct):
        return {name: to_python(getattr(value, name)) for name in value._members_}
    if isinstance(value, _List):
        value = (value._item_ * value.count).from_address(value.items) if value.count else []
    if isinstance(value, c.string):
        value = value.text or b""
    if isinstance(value, _Enum):
        number = getattr(value, "value")
        return value._names_.get(number, number)
    if isinstance(value, ctypes.Array) and value._type_ is ctypes.c_char:
        value = value.value
    if isinstance(value, ctypes.Array):
        return value[:] if value._type_ in _KINDS else [to_python(item) for item in value]
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


def from_python(kind: Any, value: Any, borrowed: list[object]) -> Any:
    """The opposite of `to_python`. What is left out is zero. The result points into `borrowed`."""
    if issubclass(kind, _Struct):
        if unknown := value.keys() - kind._members_.keys():
            raise Error(f"{kind.__name__} has no field {min(unknown)}", "VARVE_ERR_MISSING")
        return kind(**{name: from_python(kind._members_[name], part, borrowed) for name, part in value.items()})
    if issubclass(kind, _List):
        items = from_python(kind._item_ * len(value), value, borrowed)
        borrowed.append(items)
        return kind(ctypes.addressof(items), len(value))
    if kind is c.string:
        return c.string(c_text(value))
    if issubclass(kind, ctypes.Array) and kind._type_ is ctypes.c_char:
        return c_text(value)
    if issubclass(kind, ctypes.Array):
        items = [from_python(kind._type_, item, borrowed) for item in value]
        return kind(*(kind._type_(*item) if isinstance(item, bytes) else item for item in items))
    if issubclass(kind, _Enum) and isinstance(value, str):
        numbers = {name: number for number, name in kind._names_.items()}
        if value not in numbers:
            raise Error(f"there is no enumerator {value}, only {', '.join(numbers)}", "VARVE_ERR_MISSING")
        value = numbers[value]
    make: Any = kind
    if isinstance(value, int) and kind not in (ctypes.c_float, ctypes.c_double) and make(value).value != value:
        raise Error(f"{value} does not fit a {kind.__name__}", "VARVE_ERR_LIMIT")  # ctypes would wrap it around
    return make(value)
