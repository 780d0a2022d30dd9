"""varve from Python: types made at run time, columns read and written where they lie, a level, and a battle that
is sent to a spectator, recorded, and read back without its code."""

import sys
import tempfile
from ctypes import c_float, c_int32, c_uint8
from pathlib import Path

import varve


def expect(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"expected that {claim}")


def edit_columns(library: varve.Library) -> None:
    with varve.World(library) as world:
        position = world.component("Position", x=c_float, y=c_float)
        health = world.component("Health", current=c_int32, most=c_int32)
        entities = world.spawn_many(100_000, position, health)

        # A column has the buffer protocol, so memoryview and numpy.frombuffer take it as it is.
        for column in world.columns(health, write=True):
            numbers = memoryview(column).cast("B").cast("i")
            for i in range(len(numbers)):
                numbers[i] = 100
        total = sum(value.current for column in world.columns(health) for value in column)
        print(f"{len(entities)} entities have {total} health")
        expect(total == 100 * len(entities), "every value was written")

        snapshot, checksum = world.snapshot(), world.checksum()
        world.edit(entities[0], health).current = 75
        changes = world.changes_since(snapshot)
        print(*changes, sep="\n")
        expect(changes == ["1 Health.current 100 -> 75"], "the diff names the field")

        world.restore(snapshot)
        expect(world.checksum() == checksum, "the restore is exact")
        print("restored exactly")


class Battle:
    """Archers shoot at a troll. It burns once its shield is down, and scorches the map."""

    def __init__(self, library: varve.Library) -> None:
        self.world = world = varve.World(library)
        self.health = world.component("Health", current=c_int32)
        self.shield = world.component("Shield", varve.Flag.TOGGLE)
        self.burning = world.component("Burning", varve.Flag.SPARSE, damage=c_int32)
        self.target = world.component("Target", enemy=varve.Reference(varve.Cleanup.REMOVE))
        self.map = world.component("Map", tiles=c_uint8 * (1 << 20))

    def build_level(self) -> int:
        """Returns the troll's persistent id."""
        troll = self.world.spawn(self.shield, name="troll")
        self.world.set(troll, self.health, current=30)
        for archer in self.world.spawn_many(3):
            self.world.set(archer, self.health, current=10)
            self.world.link(archer, self.target, troll)
        return self.world.ensure_id(troll)

    def step(self, frame: int, order: bytes) -> None:
        world = self.world
        if order == b"fire":
            for enemy in {target.enemy for _, target in world.each("Target")}:
                if world.is_on(enemy, self.shield):
                    world.toggle(enemy, self.shield, False)
                else:
                    world.set(enemy, self.burning, damage=4 * len(world.referrers(enemy, self.target)))
        for _, health, burning in world.each("write Health, Burning"):
            health.current -= burning.damage
            world.edit_range(None, self.map, "tiles", 1000 * frame, 1)[0] = 1
        for entity in [entity for entity, health in world.each("Health") if health.current <= 0]:
            world.destroy(entity)


def play(library: varve.Library, folder: Path) -> None:
    editor, game, spectator = Battle(library), Battle(library), Battle(library)
    troll_id = editor.build_level()
    editor.world.save_level(folder / "level.json")

    game.world.load_level(folder / "level.json")
    game.world.set_resource(game.map)
    expect(game.world.name(game.world.find_id(troll_id)) == "troll", "the id outlasts the file")

    sent, sizes = None, []
    with varve.Recorder(library, folder / "battle.vrec") as recorder:
        for frame, order in enumerate([b"wait", b"fire", b"fire", b"wait", b"wait"]):
            game.step(frame, order)
            recorder.add(frame, game.world, order)

            now = game.world.snapshot()
            delta = varve.write_delta(sent, now)
            varve.apply_delta(spectator.world, delta)
            expect(spectator.world.checksum() == game.world.checksum(), "the spectator keeps in step")
            sent = now
            sizes.append(len(delta))
    print(f"a spectator follows a world of over 1 MiB in deltas of {sizes} bytes")
    expect(game.world.count("Target") == 0, "the references went with the troll")


def review(library: varve.Library, path: Path) -> None:
    """Prints what happened in each frame of any game's recording."""
    with varve.World(library) as world, varve.Recording(library, path) as recording:
        before: varve.Snapshot | None = None
        for frame in recording.frames:
            recording.seek(world, frame.number)
            expect(world.checksum() == frame.checksum, "the frame is as it was recorded")
            print(f"frame {frame.number}: {world.entity_count()} entities, input {recording.input(frame.number)!r}")
            for line in world.changes_since(before) if before else []:
                print("   ", line)
            before = world.snapshot()


def main(library_path: str) -> None:
    library = varve.load(library_path)
    edit_columns(library)
    with tempfile.TemporaryDirectory() as folder:
        play(library, Path(folder))
        review(library, Path(folder) / "battle.vrec")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: main.py path/to/libvarve.so")
    main(sys.argv[1])
