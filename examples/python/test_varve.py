"""Tests of the binding. usage: test_varve.py path/to/libvarve.so"""

import ctypes
import enum
import re
import subprocess
import sys
import tempfile
import unittest
from ctypes import c_double, c_float, c_int16, c_int32, c_uint8, c_uint16
from pathlib import Path
from typing import Any

import varve
from varve import c

ROOT = Path(__file__).resolve().parents[2]
library: varve.Library


def c_type(kind: Any) -> str:
    """A C++ type that is passed as this ctypes type is."""
    if kind is None:
        return "void"
    if issubclass(kind, ctypes.Structure):
        return f"varve_{kind.__name__}"
    if kind in (ctypes.c_void_p, ctypes.c_char_p) or issubclass(kind, ctypes._Pointer):
        return "void *"
    return f"number<{ctypes.sizeof(kind)}, {int(kind is c_double)}>"


PASSED_AS = """
#include <type_traits>
#include <varve/json.h>
#include <varve/net.h>
#include <varve/varve.h>
template <size_t size, bool is_float> struct number {};
template <class T> struct passed {
    using as = std::conditional_t<std::is_class_v<T>, T, number<sizeof(T), std::is_floating_point_v<T>>>;
};
template <> struct passed<void> { using as = void; };
template <class T> struct passed<T *> { using as = void *; };
template <class R, class... A> struct passed<R(A...)> { using as = typename passed<R>::as(typename passed<A>::as...); };
"""


class Headers(unittest.TestCase):
    def test_structs_constants_and_signatures_are_those_of_the_headers(self) -> None:
        claims = [f"VARVE_VERSION / 100 == {c.VERSION[0] * 100 + c.VERSION[1]}"]
        for name, item in vars(c).items():
            if isinstance(item, int) and name.isupper():
                claims.append(f"VARVE_{name} == {item}")
            elif isinstance(item, type) and issubclass(item, ctypes.Structure) and item.__module__ == c.__name__:
                fits = "<=" if item is c.iter else "=="
                claims.append(f"sizeof(varve_{name}) {fits} {ctypes.sizeof(item)}")
                for member, *_ in item._fields_:
                    place = getattr(item, member)
                    claims.append(f"offsetof(varve_{name}, {member}) == {place.offset}")
                    claims.append(f"sizeof(varve_{name}::{member}) {fits} {place.size}")
        enums: list[tuple[str, type[enum.Enum]]]
        enums = [("", c.Kind), ("DIFF_", c.DiffKind), ("", varve.Flag), ("CLEANUP_", varve.Cleanup)]
        claims += [f"VARVE_{prefix}{each.name} == {each.value}" for prefix, kind in enums for each in kind]
        for functions in c.FUNCTIONS.values():
            for name, (result, *arguments) in functions.items():
                signature = f"{c_type(result)}({', '.join(map(c_type, arguments))})"
                claims.append(f"std::is_same_v<passed<decltype(varve_{name})>::as, {signature}>")

        source = PASSED_AS + "".join(f'static_assert(({claim}), "{claim}");\n' for claim in claims)
        command = ["c++", "-std=c++17", "-fsyntax-only", f"-I{ROOT / 'include'}", "-x", "c++", "-"]
        compiler = subprocess.run(command, input=source, capture_output=True, text=True)
        self.assertEqual(compiler.returncode, 0, "\n".join(re.findall("error: .*", compiler.stderr)))


class WithWorld(unittest.TestCase):
    def setUp(self) -> None:
        self.world = self.enterContext(varve.World(library))
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.health = self.world.component("Health", current=c_int32)

    def refuses(self, message: str) -> Any:
        return self.assertRaisesRegex(varve.Error, message)


class Values(WithWorld):
    def test_every_kind_of_member_keeps_its_value(self) -> None:
        bag = self.world.component(
            "Bag", size=c_uint8, weight=c_double, title=str, tags=varve.List(str), counts=varve.List(c_int16),
            corner=c_float * 2, owner=varve.Entity,
        )  # fmt: skip
        entity = self.world.spawn()
        value = dict(size=200, weight=0.1, title="épée", tags=["a", ""], counts=[-1], corner=[1, 2], owner=entity)
        self.world.set(entity, bag, **value)
        self.assertEqual(self.world.values(entity), {"Bag": value})
        self.world.remove(entity, bag)
        self.assertIsNone(self.world.get(entity, bag))

    def test_bad_values_and_types_are_refused(self) -> None:
        entity = self.world.spawn(self.health)
        before = self.world.checksum()
        with self.refuses("does not fit"):
            self.world.set(entity, self.health, current=1 << 31)
        with self.refuses("Health has no field curent"):
            self.world.set(entity, self.health, curent=1)
        with self.refuses("Health") as caught:
            self.world.component("Health", current=c_double)
        self.assertEqual(caught.exception.status, "VARVE_ERR_MISMATCH")
        with self.refuses("cannot be declared"):
            self.world.component("Odd", value=int)
        with self.refuses("no component 'Helth', only .*Health"):
            self.world.lookup("Helth")
        with self.refuses("NUL"):
            self.world.spawn(name="a\0b")
        self.assertEqual(self.world.checksum(), before)

    def test_columns_are_the_worlds_own_memory(self) -> None:
        first = self.world.spawn_many(10, self.health)[0]
        (column,) = self.world.columns(self.health, write=True)
        self.assertEqual(ctypes.addressof(column), ctypes.addressof(self.world.get(first, self.health)))

    def test_a_ranged_write_reaches_snapshots_and_checksums(self) -> None:
        world = self.world
        tiles = world.component("Map", seed=c_int32, tiles=c_uint16 * 100_000)
        world.set_resource(tiles)
        for holder, label in ((world.spawn(tiles), "1"), (None, "resource")):
            snapshot, checksum = world.snapshot(), world.checksum()
            world.edit_range(holder, tiles, "tiles", 99_998, 2)[1] = 7
            self.assertEqual(world.changes_since(snapshot), [f"{label} Map.tiles[99999] 0 -> 7"])
            self.assertNotEqual(world.checksum(), checksum)
            world.restore(snapshot)
            self.assertEqual(world.checksum(), checksum)
        self.assertEqual(world.resource(tiles).tiles[99_999], 0)
        for field, first, count in (("tiles", 99_999, 2), ("tiles", -1, 1), ("tiles", 5, -1), ("seed", 0, 1)):
            with self.refuses("has no elements"):
                world.edit_range(None, tiles, field, first, count)

    def test_what_is_closed_refuses_calls(self) -> None:
        snapshot = self.world.snapshot()
        self.world.close()
        with self.refuses("the world is closed"):
            self.world.checksum()
        snapshot.close()
        with self.refuses("the snapshot is closed"):
            varve.World(library).restore(snapshot)


class Queries(WithWorld):
    def test_sparse_and_toggled_terms(self) -> None:
        world = self.world
        shield = world.component("Shield", varve.Flag.TOGGLE)
        poison = world.component("Poison", varve.Flag.SPARSE, damage=c_int32)
        a, b, last = world.spawn_many(3, self.health, shield)
        world.toggle(b, shield, False)
        world.set(last, poison, damage=5)
        self.assertEqual([entity for entity, _ in world.each("Shield")], [a, last])
        self.assertEqual((world.is_on(b, shield), world.count("include_off Shield")), (False, 3))
        self.assertEqual([dose and dose.damage for _, _, dose in world.each("Shield, ?Poison")], [None, 5])

        snapshot = world.snapshot()
        for _, health in world.each("!Poison, write Health"):
            health.current += 1
        changes = [(change.kind, change.entity, change.component, change.field) for change in world.diff(snapshot)]
        self.assertEqual(changes, [("changed", entity, "Health", "current") for entity in (a, b)])
        self.assertEqual(world.diff(snapshot, only=["Poison"]), [])

    def test_a_loop_ends_before_it_gives_a_value_that_moved(self) -> None:
        self.world.spawn_many(3, self.health)
        visits = 0
        with self.refuses("changed during the loop"):
            for entity, _ in self.world.each("Health"):
                visits += 1
                self.world.destroy(entity)
        self.assertEqual(visits, 1)

    def test_references_are_indexed_and_cleaned_up(self) -> None:
        world = self.world
        owner = world.component("Owner", who=varve.Reference(varve.Cleanup.DESTROY))
        friends = world.component("Friends", who=varve.List(varve.Reference(varve.Cleanup.NULL)))
        hero, sword, squire = world.spawn_many(3)
        world.link(sword, owner, hero)
        world.set(squire, friends, who=[hero, squire])
        self.assertEqual((world.referrers(hero, owner), world.referrers(hero, friends)), ([sword], [squire]))
        world.destroy(hero)
        self.assertEqual((world.entity_count(), world.values(squire)), (1, {"Friends": {"who": [squire]}}))
        with self.refuses("has no reference"):
            world.referrers(squire, self.health)


LEVEL = """{"varve": 2,
"types": {"Unit": {"fields": [
  {"name": "mood", "kind": "enum", "size": 2,
   "enumerators": [{"name": "Idle", "value": 0}, {"name": "Flee", "value": -1}]},
  {"name": "clan", "kind": "text", "size": 8},
  {"name": "ranks", "kind": "text", "size": 4, "count": 2},
  {"name": "items", "kind": "list", "items": "struct",
   "fields": [{"name": "title", "kind": "string"}, {"name": "count", "kind": "i32"}]}]}},
"entities": [
  {"name": "hero",
   "Unit": {"mood": "Flee", "clan": "red", "ranks": ["a", "bc"], "items": [{"title": "rope", "count": 2}]}}]}
"""


class Files(WithWorld):
    def test_a_level_loads_without_its_code_and_keeps_its_ids(self) -> None:
        door = self.world.spawn(name="door")
        self.world.set(door, self.health, current=9)
        self.world.save_level(self.folder / "level.json")
        with varve.World(library) as tool:
            tool.load_level(self.folder / "level.json")
            self.assertEqual(tool.get(tool.find_id(self.world.ensure_id(door)), tool.lookup("Health")).current, 9)
            with self.refuses("absent.json"):
                tool.load_level(self.folder / "absent.json")

    def test_a_games_enums_text_and_structs_are_read_and_written(self) -> None:
        (self.folder / "level.json").write_text(LEVEL)
        self.world.load_level(self.folder / "level.json")
        unit, entity = self.world.lookup("Unit"), self.world.find("hero")
        value = self.world.values(entity)["Unit"]
        self.assertEqual(
            value, {"mood": "Flee", "clan": "red", "ranks": ["a", "bc"], "items": [{"title": "rope", "count": 2}]}
        )
        value |= {"mood": "Idle", "ranks": ["xyz", ""], "items": value["items"] * 2}
        self.world.set(entity, unit, **value)
        self.assertEqual(self.world.values(entity)["Unit"], value)
        with self.refuses("no enumerator Sulk"):
            self.world.set(entity, unit, mood="Sulk")

    def test_a_delta_applies_only_to_its_base(self) -> None:
        peer = varve.World(library)
        peer.component("Health", current=c_int32)
        first = self.world.snapshot()
        self.world.spawn_many(1000, self.health)
        delta = varve.write_delta(first, self.world.snapshot())
        with self.refuses("damaged|cut short"):
            varve.apply_delta(peer, delta[:-1])
        varve.apply_delta(peer, delta)
        self.assertEqual(peer.checksum(), self.world.checksum())
        with self.assertRaises(varve.Error) as caught:
            varve.apply_delta(peer, delta)
        self.assertEqual(caught.exception.status, "VARVE_ERR_MISMATCH")

    def test_a_recording_is_read_in_any_order_without_its_code(self) -> None:
        path, entity = self.folder / "run.vrec", self.world.spawn(self.health)
        with varve.Recorder(library, path) as recorder:
            for number in (2, 4, 6):
                self.world.edit(entity, self.health).current = number
                recorder.add(number, self.world, b"\0" * (number - 2))
            with self.refuses("6"):
                recorder.add(6, self.world)
        with varve.World(library) as tool, varve.Recording(library, path) as recording:
            self.assertEqual(([frame.number for frame in recording.frames], recording.problem), ([2, 4, 6], None))
            for frame in reversed(recording.frames):
                recording.seek(tool, frame.number)
                self.assertEqual(tool.values(entity), {"Health": {"current": frame.number}})
                self.assertEqual(tool.checksum(), frame.checksum)
                self.assertEqual(recording.input(frame.number), b"\0" * (frame.number - 2))
            with self.refuses("frame 3"):
                recording.seek(tool, 3)

        path.write_bytes(path.read_bytes()[:-50])
        with varve.Recording(library, path) as recording:
            self.assertEqual(len(recording.frames), 2)
            self.assertIsNotNone(recording.problem)

    def test_a_type_that_appears_late_can_be_queried_from_the_start(self) -> None:
        with varve.Recorder(library, self.folder / "run.vrec") as recorder:
            recorder.add(0, self.world)
            self.world.spawn(self.health)
            recorder.add(1, self.world)
        with varve.World(library) as tool, varve.Recording(library, self.folder / "run.vrec") as recording:
            recording.register_types(tool)
            for frame in recording.frames:
                recording.seek(tool, frame.number)
                self.assertEqual((tool.count("Health"), tool.checksum()), (frame.number, frame.checksum))

    def test_a_missing_optional_library_is_named(self) -> None:
        (self.folder / "libvarve.so").symlink_to(Path(sys.argv[1]).resolve())
        core = varve.load(self.folder / "libvarve.so")
        self.assertEqual(varve.World(core).entity_count(), 0)
        with self.refuses("needs the shared library varve-net"):
            varve.Recording(core, self.folder / "run.vrec")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    library = varve.load(sys.argv[1])
    unittest.main(argv=sys.argv[:1])
