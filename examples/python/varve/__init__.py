"""varve through ctypes: an example of a binding, with enough in it to write tools. Start with `load`."""

from .library import Error, Library, load
from .net import Frame, Recorder, Recording, apply_delta, write_delta
from .values import Cleanup, Entity, List, Reference, to_python
from .world import Change, Component, Flag, Snapshot, World

__all__ = [
    "Change",
    "Cleanup",
    "Component",
    "Entity",
    "Error",
    "Flag",
    "Frame",
    "Library",
    "List",
    "Recorder",
    "Recording",
    "Reference",
    "Snapshot",
    "World",
    "apply_delta",
    "load",
    "to_python",
    "write_delta",
]
