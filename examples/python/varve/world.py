"""A world, its types, entities, snapshots and levels."""

from __future__ import annotations

import ctypes
import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from . import c
from .library import Error, FilePath, Handle, Library, c_path, c_text
from .values import declare, from_python, struct_of, to_python


class Flag(enum.IntFlag):
    """How a component is stored."""

    TOGGLE = 1 << 7
    LOCAL = 1 << 11
    SPARSE = 1 << 30


@dataclass(frozen=True, eq=False)
class Component:
    id: c.component
    name: str
    struct: Any  # the ctypes.Structure of one value


@dataclass(frozen=True)
class Change:
    """An entry of a diff."""

    kind: str  # such as "created", "added" or "changed"
    entity: int  # 0 for a resource
    component: str  # empty if it is about the entity itself
    field: str  # such as "slots[2].count"
    text: str  # a line for people


class Snapshot(Handle):
    """A copy of a world's state. It may outlive the world."""


def _text(text: bytes | None) -> str:
    return (text or b"").decode(errors="surrogateescape")


class World(Handle):
    """A world. What `get`, `edit`, `resource` and the loops give is the world's own memory, and must not be used
    after a structural change or the world's end. Write to it only until the next snapshot or checksum."""

    def __init__(self, library: Library) -> None:
        super().__init__(library, library.world_create(None), library.world_destroy)
        self._components: dict[int, Component] = {}

    def require(self, success: Any) -> Any:
        """Returns what a call on this world gave, or raises the world's error if that is false."""
        if not success:
            raise self.library.failure(self.library.last_error(self.address).contents)
        return success

    def _call(self, function: Any, *arguments: object) -> None:
        self.require(function(self.address, *arguments) == 0)

    def _list(self, function: Any, item: Any, *arguments: object) -> Any:
        """Calls a function that fills an array and returns a count, which is 0 if it fails."""
        self.library.clear_last_error(self.address)
        items = (item * function(self.address, *arguments, None, 0))()
        function(self.address, *arguments, items, len(items))
        self.require(self.library.last_error(self.address).contents.status == 0)
        return items

    # ---- Types ----

    def _component(self, component: c.component) -> Component:
        if component.id not in self._components:
            desc = self.library.describe(self.address, component).contents
            made = Component(c.component(component.id), _text(desc.name), struct_of(desc, desc.size))
            self._components[component.id] = made
        return self._components[component.id]

    def component(self, name: str, flags: Flag = Flag(0), /, **members: object) -> Component:
        """Registers a type. A member is a ctypes number, an array of those, str, Entity, a Reference or a List."""
        desc = declare(self.library, name, members)
        desc.flags = flags
        component = self.library.register(self.address, desc)
        self.require(component.id)
        return self._component(component)

    def lookup(self, name: str) -> Component:
        """The type with this name, such as one that a level or a recording brought."""
        component = self.library.lookup(self.address, c_text(name))
        if not component.id:
            known = ", ".join(known.name for known in self.components())
            raise Error(f"there is no component '{name}', only {known}", "VARVE_ERR_MISSING")
        return self._component(component)

    def components(self) -> Iterator[Component]:
        component = c.component()
        while (component := self.library.next_component(self.address, component)).id:
            yield self._component(component)

    # ---- Entities ----

    def spawn_many(self, count: int, *components: Component) -> list[int]:
        """Makes entities whose values are all zeros."""
        columns = (c.column * len(components))(*(c.column(component.id) for component in components))
        entities = (c.entity * count)()
        self._call(self.library.spawn_many, columns, len(columns), count, entities)
        return list(entities)

    def spawn(self, *components: Component, name: str = "") -> int:
        text = c_text(name)
        (entity,) = self.spawn_many(1, *components)
        self._call(self.library.set_name, entity, text)
        return entity

    def destroy(self, entity: int) -> None:
        self._call(self.library.destroy, entity)

    def entity_count(self) -> int:
        return int(self.library.entity_count(self.address))

    def name(self, entity: int) -> str:
        return _text(self.library.name(self.address, entity))

    def find(self, name: str) -> int:
        """The entity with this name, or 0."""
        return int(self.library.find(self.address, c_text(name)))

    def ensure_id(self, entity: int) -> int:
        """The persistent id, which names the entity across saves and processes."""
        return int(self.require(self.library.ensure_id(self.address, entity)))

    def find_id(self, persistent_id: int) -> int:
        """The entity with this persistent id, or 0."""
        return int(self.library.find_id(self.address, persistent_id))

    # ---- Values ----

    def get(self, entity: int, component: Component) -> Any:
        """The value itself, for reading, or None."""
        address = self.library.get(self.address, entity, component.id)
        return component.struct.from_address(address) if address else None

    def values(self, entity: int) -> dict[str, Any]:
        """A copy of all of an entity's components, by name, in plain dicts and lists."""
        components = map(self._component, self._list(self.library.components_of, c.component, entity))
        return {component.name: to_python(self.get(entity, component)) for component in components}

    def edit(self, entity: int, component: Component) -> Any:
        """The value itself, for writing its numbers."""
        return component.struct.from_address(self.require(self.library.get_mut(self.address, entity, component.id)))

    def set(self, entity: int, component: Component, /, **fields: object) -> None:
        """Adds a component or replaces its value. The fields that are left out are zero."""
        borrowed: list[object] = []
        value = from_python(component.struct, fields, borrowed)
        self._call(self.library.set, entity, component.id, ctypes.byref(value))

    def remove(self, entity: int, component: Component) -> None:
        self._call(self.library.remove, entity, component.id)

    def toggle(self, entity: int, component: Component, on: bool) -> None:
        """Switches a Flag.TOGGLE component. While it is off it keeps its value, and queries skip it."""
        self._call(self.library.toggle, entity, component.id, on)

    def is_on(self, entity: int, component: Component) -> bool:
        return bool(self.library.is_on(self.address, entity, component.id))

    def link(self, entity: int, component: Component, target: int) -> None:
        """Makes the entity refer to a target, through a component that has one Reference or one List of them."""
        self._call(self.library.link, entity, component.id, target, None)

    def referrers(self, target: int, component: Component) -> list[int]:
        return list(self._list(self.library.referrers, c.entity, target, component.id))

    def resource(self, component: Component) -> Any:
        """The world's one value of a type, for reading, or None."""
        address = self.library.resource(self.address, component.id)
        return component.struct.from_address(address) if address else None

    def set_resource(self, component: Component, /, **fields: object) -> None:
        borrowed: list[object] = []
        value = from_python(component.struct, fields, borrowed)
        self._call(self.library.resource_set, component.id, ctypes.byref(value))

    def edit_range(self, entity: int | None, component: Component, field: str, first: int, count: int) -> Any:
        """Some elements of an array field, for writing. A snapshot then copies only their pages, however large the
        value is. With None for the entity, it is the resource."""
        array = component.struct._members_.get(field, object)
        if not issubclass(array, ctypes.Array) or not 0 <= first <= first + count <= array._length_:
            raise Error(f"{component.name}.{field} has no elements {first} to {first + count - 1}")
        size = ctypes.sizeof(array._type_)
        where = (component.id, getattr(component.struct, field).offset + first * size, count * size)
        if entity is None:
            address = self.library.resource_mut_range(self.address, *where)
        else:
            address = self.library.get_mut_range(self.address, entity, *where)
        return (array._type_ * count).from_address(self.require(address))

    # ---- Loops ----

    def columns(self, component: Component, *, write: bool = False) -> Iterator[Any]:
        """A ctypes array over each chunk's values, with those that are switched off."""
        for part in self._list(self.library.slices_mut if write else self.library.slices, c.slice, component.id):
            yield (component.struct * part.count).from_address(part.values)

    def _query(self, text: str) -> tuple[int, list[c.term]]:
        desc = c.query_desc()
        self._call(self.library.query_parse, c_text(text), desc)
        terms = [term for term in desc.terms if term.component.id]
        return self.require(self.library.query_get(self.address, desc)), terms

    def count(self, query: str) -> int:
        """How many entities match a query such as "Position, !Frozen"."""
        return int(self.library.query_count(self._query(query)[0]))

    def each(self, query: str) -> Iterator[tuple[Any, ...]]:
        """For each match of a query such as "write Position, ?Mass, !Frozen": the entity, and a value or None for
        each term but those with `!`. A structural change ends the loop with an error."""
        address, terms = self._query(query)
        it = self.library.query_iter(address)
        while self.address and self.library.next(it):
            columns = [self._column(it, i, term) for i, term in enumerate(terms) if not term.flags & c.WITHOUT]
            present = next((i for i in range(len(terms)) if self.library.read(it, i)), None)
            for row in zip(it.entities[: it.count], *columns):
                yield row
                if self.address and present is not None and not self.library.read(it, present):
                    break  # the rest of the run may have moved
        if it.status:
            status = self.library.status_name(it.status).decode()
            raise Error(f"the world changed during the loop over {query}", status)

    def _column(self, it: c.iter, index: int, term: c.term) -> Any:
        address = (self.library.write if term.flags & c.WRITE else self.library.read)(it, index)
        struct = self._component(term.component).struct
        return (struct * it.count).from_address(address) if address else [None] * it.count

    # ---- Snapshots ----

    def checksum(self) -> int:
        return int(self.library.checksum(self.address, 0))

    def snapshot(self) -> Snapshot:
        address = self.require(self.library.snapshot_take(self.address, 0))
        return Snapshot(self.library, address, self.library.snapshot_destroy)

    def restore(self, snapshot: Snapshot) -> None:
        self._call(self.library.snapshot_restore, snapshot.address, 0)

    def diff(self, since: Snapshot, only: Iterable[str] = ()) -> list[Change]:
        """What has changed. Naming the components that matter saves reading the others."""
        names = [c_text(name) for name in only]
        desc = c.diff_desc(c.DIFF_PRESENT, (ctypes.c_char_p * len(names))(*names), len(names), True)
        address = self.require(self.library.diff_to_world_with(since.address, self.address, desc))
        with Handle(self.library, address, self.library.diff_destroy):
            return [self._change(address, index) for index in range(self.library.diff_count(address))]

    def _change(self, diff: int, index: int) -> Change:
        entry = self.library.diff_at(diff, index).contents
        line = ctypes.create_string_buffer(self.library.diff_format_entry(diff, index, None, 0) + 1)
        self.library.diff_format_entry(diff, index, line, len(line))
        component = _text(entry.component.contents.name) if entry.component else ""
        kind = c.DiffKind(entry.kind).name.lower()
        return Change(kind, entry.entity, component, _text(entry.field), _text(line.value))

    def changes_since(self, snapshot: Snapshot) -> list[str]:
        return [change.text for change in self.diff(snapshot)]

    # ---- Levels ----

    def save_level(self, path: FilePath) -> None:
        """Saves JSON for version control, and gives each entity a persistent id."""
        self._call(self.library.json_save_file, c_path(path), c.save_desc(c.SAVE_LEVEL))

    def load_level(self, path: FilePath) -> None:
        """Replaces the world's contents. The types that the world lacks are registered as the file describes them,
        and stay if the load then fails."""
        desc = c.json_read_desc(types=self.address)
        address = self.library.call(self.library.json_read_file, c_path(path), desc)
        with Handle(self.library, address, self.library.content_destroy):
            self._call(self.library.content_register_types, address)
            self._call(self.library.content_load, address, c.load_desc(c.LOAD_REPLACE))
