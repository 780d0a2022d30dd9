"""Deltas and recordings."""

from __future__ import annotations

from dataclasses import dataclass

from . import c
from .library import FilePath, Handle, Library, c_path
from .world import Snapshot, World


def write_delta(before: Snapshot | None, after: Snapshot) -> bytes:
    """What takes a world from one snapshot to the other. From None, it applies to any world with those types."""
    library, delta = after.library, c.bytes()
    library.call(library.delta_write, before.address if before else None, after.address, delta, None)
    return library.take_bytes(delta)


def apply_delta(world: World, delta: bytes) -> None:
    world.require(world.library.delta_apply(world.address, delta, len(delta), 0) == 0)


class Recorder(Handle):
    """Writes a recording. Closing it finishes the file, and raises an error if a frame could not be written."""

    def __init__(self, library: Library, path: FilePath) -> None:
        address = library.call(library.recorder_create, c_path(path), None)
        super().__init__(library, address, lambda address: library.call(library.recorder_finish, address))

    def add(self, number: int, world: World, input: bytes = b"") -> None:
        """Adds the world's state as a frame, whose number is above the last one's."""
        with world.snapshot() as snapshot:
            self.library.call(self.library.recorder_add, self.address, number, snapshot.address, input, len(input))


@dataclass(frozen=True)
class Frame:
    number: int
    checksum: int
    state_size: int  # in the file
    is_keyframe: bool


class Recording(Handle):
    """Reads a recording. It describes its types, so an empty world will do."""

    def __init__(self, library: Library, path: FilePath) -> None:
        address = library.call(library.recording_open, c_path(path), c.recording_desc(add_types=True))
        super().__init__(library, address, library.recording_close)
        info = library.recording_inspect(address)
        listed = (library.recording_frame_at(address, index) for index in range(info.frame_count))
        self.frames = [Frame(frame.number, frame.checksum, frame.state_size, frame.is_keyframe) for frame in listed]
        #: Where the file is cut short or damaged, or None. The frames before that can be read.
        self.problem: str | None = info.problem.decode(errors="replace") if info.problem else None

    def seek(self, world: World, number: int) -> None:
        """Takes the world to a frame. The one after the last is the cheapest."""
        world.require(self.library.recording_seek(world.address, self.address, number, 0) == 0)

    def register_types(self, world: World) -> None:
        """Gives the world every type in the file, so that a query may name one before the game first uses it. A
        type is described where it first appears, so this plays the whole recording."""
        for frame in self.frames:
            self.seek(world, frame.number)

    def input(self, number: int) -> bytes:
        """The game's own bytes for a frame."""
        buffer = c.bytes()
        self.library.call(self.library.recording_input, self.address, number, buffer)
        return self.library.take_bytes(buffer)
