"""varve from Python: types made at run time, and columns read and written where they lie."""

import ctypes
import sys

import varve


def expect(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"expected that {claim}")


def main(library_path: str) -> None:
    with varve.World(varve.load(library_path)) as world:
        position = world.component("Position", x=ctypes.c_float, y=ctypes.c_float)
        health = world.component("Health", current=ctypes.c_int32, most=ctypes.c_int32)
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
        first_column = next(world.columns(health, write=True))
        first_column[0].current = 75
        changes = world.changes_since(snapshot)
        print(*changes, sep="\n")
        expect(changes == ["1 Health.current 100 -> 75"], "the diff names the field")
        expect(
            ctypes.addressof(first_column) == ctypes.addressof(world.get(entities[0], health)),
            "the column is the world's own memory",
        )

        try:
            world.component("Health", current=ctypes.c_double)
        except varve.Error as error:
            print("refused:", error)
        else:
            sys.exit("expected that a second layout of Health is refused")

        world.restore(snapshot)
        expect(world.checksum() == checksum, "the restore is exact")
        print("restored exactly")

    try:
        world.checksum()
    except varve.Error:
        return
    sys.exit("expected that a world refuses calls once it has ended")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: main.py path/to/libvarve.so")
    main(sys.argv[1])
