"""Loading the shared libraries, their errors, and the lifetime of what they create."""

from __future__ import annotations

import ctypes
import os
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from . import c

FilePath = str | os.PathLike[str]
_Self = TypeVar("_Self", bound="Handle")


class Error(Exception):
    """A call failed, and changed nothing."""

    def __init__(self, message: str, status: str = "VARVE_ERR_ARGUMENT") -> None:
        super().__init__(message)
        self.status = status


class Library:
    """The functions of c.FUNCTIONS, as attributes. An optional library is loaded when it is first needed."""

    def __init__(self, path: FilePath) -> None:
        self._path = os.fspath(path)
        self._bind("varve", self._path)
        found = divmod(self.version() // 100, 100)
        if found != c.VERSION:
            raise Error(f"{path} is varve {found[0]}.{found[1]}, not {c.VERSION[0]}.{c.VERSION[1]}")

    def _bind(self, part: str, path: str) -> None:
        try:
            shared = ctypes.CDLL(path)
        except OSError as reason:
            raise Error(f"this needs the shared library {part}: {reason}", "VARVE_ERR_IO") from None
        for name, (result, *arguments) in c.FUNCTIONS[part].items():
            # Another version may lack a function, and is then refused by its number.
            if function := getattr(shared, "varve_" + name, None):
                function.restype, function.argtypes = result, arguments
                setattr(self, name, function)

    def __getattr__(self, name: str) -> Any:
        for part, functions in c.FUNCTIONS.items():
            if name in functions:
                folder, file = os.path.split(self._path)
                self._bind(part, os.path.join(folder, file.replace("varve", part, 1)))
        return object.__getattribute__(self, name)

    def failure(self, error: c.error) -> Error:
        return Error(error.message.decode(errors="replace"), self.status_name(error.status).decode())

    def call(self, function: Any, *arguments: object) -> Any:
        """Calls a function whose last argument is a varve_error, and raises that error."""
        error = c.error()
        result = function(*arguments, error)
        if error.status:
            raise self.failure(error)
        return result

    def take_bytes(self, buffer: c.bytes) -> bytes:
        """Copies a buffer that the library filled, and frees it."""
        try:
            return ctypes.string_at(buffer.data, buffer.size)
        finally:
            self.bytes_release(buffer)


def load(path: FilePath) -> Library:
    """Loads libvarve.so. Levels need libvarve-json.so beside it, and deltas and recordings libvarve-net.so."""
    return Library(path)


def c_path(path: FilePath) -> bytes:
    return c_text(os.fsdecode(path))


def c_text(text: str) -> bytes:
    if "\0" in text:
        raise Error(f"{text!r} has a NUL, where C would cut it")
    return text.encode(errors="surrogateescape")


class Handle:
    """Something that the library made. It ends with `close`, its `with` block or its last reference."""

    def __init__(self, library: Library, address: int | None, destroy: Callable[[int], object]) -> None:
        if not address:
            raise MemoryError
        self.library = library
        self._address = address
        self._finalizer = weakref.finalize(self, destroy, address)

    @property
    def address(self) -> int:
        if not self._finalizer.alive:
            raise Error(f"the {type(self).__name__.lower()} is closed")
        return self._address

    def close(self) -> None:
        self._finalizer()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
