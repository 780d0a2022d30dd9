"""As much of varve as the example needs, through ctypes."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

VERSION = (0, 2)  # the major and minor numbers, whose struct layouts these are

KINDS: dict[Any, int] = {  # varve_kind
    ctypes.c_bool: 1,
    ctypes.c_int8: 2,
    ctypes.c_int16: 3,
    ctypes.c_int32: 4,
    ctypes.c_int64: 5,
    ctypes.c_uint8: 6,
    ctypes.c_uint16: 7,
    ctypes.c_uint32: 8,
    ctypes.c_uint64: 9,
    ctypes.c_float: 10,
    ctypes.c_double: 11,
}


class _Id(ctypes.Structure):  # varve_component
    _fields_ = [("id", c_uint32)]


class _Error(ctypes.Structure):
    _fields_ = [("status", c_int), ("message", c_char * 256)]


class _Field(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("kind", c_int),
        ("offset", c_size_t),
        ("size", c_size_t),
        ("count", c_size_t),
        ("was", c_char_p),
        ("item_kind", c_int),
        ("item_size", c_size_t),
        ("fields", c_void_p),
        ("field_count", c_size_t),
        ("enumerators", c_void_p),
        ("enumerator_count", c_size_t),
        ("reference", c_void_p),
        ("cleanup", c_int),
        ("string_adapter", c_void_p),
        ("list_adapter", c_void_p),
        ("unsaved", ctypes.c_bool),
        ("bit_flags", ctypes.c_bool),
        ("min", ctypes.c_double),
        ("max", ctypes.c_double),
        ("unit", c_char_p),
        ("description", c_char_p),
    ]


class _ComponentDesc(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("size", c_size_t),
        ("align", c_size_t),
        ("flags", c_uint32),
        ("fields", POINTER(_Field)),
        ("field_count", c_size_t),
        ("initial", c_void_p),
        ("copy", c_void_p),
        ("destroy", c_void_p),
        ("user", c_void_p),
        ("was", c_char_p),
        ("version", c_uint32),
        ("migrate", c_void_p),
        ("base", c_char_p),
        ("construct", c_void_p),
        ("relocate", c_void_p),
        ("equal", c_void_p),
    ]


class _Column(ctypes.Structure):
    _fields_ = [("component", _Id), ("data", c_void_p), ("stride", c_size_t)]


class _Slice(ctypes.Structure):
    _fields_ = [("count", c_size_t), ("entities", c_void_p), ("values", c_void_p)]


_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "version": (c_uint32, []),
    "world_create": (c_void_p, [c_void_p]),
    "world_destroy": (None, [c_void_p]),
    "last_error": (POINTER(_Error), [c_void_p]),
    "register": (_Id, [c_void_p, POINTER(_ComponentDesc)]),
    "spawn_many": (c_int, [c_void_p, POINTER(_Column), c_size_t, c_size_t, POINTER(c_uint64)]),
    "get": (c_void_p, [c_void_p, c_uint64, _Id]),
    "slices": (c_size_t, [c_void_p, _Id, POINTER(_Slice), c_size_t]),
    "slices_mut": (c_size_t, [c_void_p, _Id, POINTER(_Slice), c_size_t]),
    "snapshot_take": (c_void_p, [c_void_p, c_uint32]),
    "snapshot_restore": (c_int, [c_void_p, c_void_p, c_uint32]),
    "snapshot_destroy": (None, [c_void_p]),
    "checksum": (c_uint64, [c_void_p, c_uint32]),
    "diff_to_world": (c_void_p, [c_void_p, c_void_p, c_uint32]),
    "diff_format": (c_size_t, [c_void_p, c_char_p, c_size_t]),
    "diff_destroy": (None, [c_void_p]),
}


class Error(Exception):
    """A call failed, and changed nothing."""


@dataclass(frozen=True)
class Component:
    id: _Id
    struct: Any  # the ctypes.Structure of one value


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(library, "varve_" + name)
        function.restype, function.argtypes = result, arguments
    found = divmod(library.varve_version() // 100, 100)
    if found != VERSION:
        raise Error(f"{path} is varve {found[0]}.{found[1]}, not {VERSION[0]}.{VERSION[1]}")
    return library


class World:
    """A world, for a `with` block. Its snapshots end with it."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._c = library
        self._snapshots: list[int] = []
        self._address: int | None = library.varve_world_create(None)
        if not self._address:
            raise MemoryError

    def __enter__(self) -> World:
        return self

    def __exit__(self, *_: object) -> None:
        while self._snapshots:
            self._c.varve_snapshot_destroy(self._snapshots.pop())
        self._c.varve_world_destroy(self._address)
        self._address = None

    @property
    def _world(self) -> int:
        if not self._address:
            raise Error("the world has ended with its `with` block")
        return self._address

    def _require(self, success: object) -> None:
        if not success:
            raise Error(self._c.varve_last_error(self._world).contents.message.decode(errors="replace"))

    def component(self, name: str, /, **members: Any) -> Component:
        """Makes a struct of these members, and registers it with its fields."""
        struct: Any = type(name, (ctypes.Structure,), {"_fields_": list(members.items())})
        fields = (_Field * len(members))(
            *(
                _Field(member.encode(), KINDS[kind], getattr(struct, member).offset, ctypes.sizeof(kind))
                for member, kind in members.items()
            )
        )
        desc = _ComponentDesc(
            name.encode(), ctypes.sizeof(struct), ctypes.alignment(struct), 0, fields, len(fields)
        )
        component = self._c.varve_register(self._world, byref(desc))
        self._require(component.id)
        return Component(component, struct)

    def spawn_many(self, count: int, *components: Component) -> list[int]:
        """Makes entities whose values are all zeros."""
        columns = (_Column * len(components))(*(_Column(component.id) for component in components))
        entities = (c_uint64 * count)()
        self._require(self._c.varve_spawn_many(self._world, columns, len(columns), count, entities) == 0)
        return list(entities)

    def get(self, entity: int, component: Component) -> Any:
        """The value itself, to be read until the next structural change, or None."""
        address = self._c.varve_get(self._world, entity, component.id)
        return component.struct.from_address(address) if address else None

    def columns(self, component: Component, *, write: bool = False) -> Iterator[Any]:
        """A ctypes array over each chunk's values. Nothing is copied, so it lasts as `get`'s value does."""
        count = self._c.varve_slices(self._world, component.id, None, 0)
        slices = (_Slice * count)()
        list_slices = self._c.varve_slices_mut if write else self._c.varve_slices
        list_slices(self._world, component.id, slices, count)
        for part in slices:
            yield (component.struct * part.count).from_address(part.values)

    def checksum(self) -> int:
        return int(self._c.varve_checksum(self._world, 0))

    def snapshot(self) -> int:
        snapshot: int = self._c.varve_snapshot_take(self._world, 0)
        self._require(snapshot)
        self._snapshots.append(snapshot)
        return snapshot

    def restore(self, snapshot: int) -> None:
        self._require(self._c.varve_snapshot_restore(self._world, snapshot, 0) == 0)

    def changes_since(self, snapshot: int) -> list[str]:
        diff = self._c.varve_diff_to_world(snapshot, self._world, 0)
        self._require(diff)
        text = ctypes.create_string_buffer(self._c.varve_diff_format(diff, None, 0) + 1)
        self._c.varve_diff_format(diff, text, len(text))
        self._c.varve_diff_destroy(diff)
        return text.value.decode().splitlines()
