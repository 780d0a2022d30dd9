"""The C headers as ctypes sees them, under their own names without `varve_`. The tests compare the two."""

import enum
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

VERSION = (0, 2)  # the major and minor numbers, whose struct layouts these are

MAX_TERMS = 32
WRITE = 1 << 0
WITHOUT = 1 << 2
SAVE_LEVEL = 1 << 6
LOAD_REPLACE = 1 << 23
DIFF_PRESENT = 1 << 28

Kind = enum.IntEnum("Kind", "BOOL I8 I16 I32 I64 U8 U16 U32 U64 F32 F64 ENTITY ENUM TEXT STRING LIST STRUCT")
DiffKind = enum.IntEnum("DiffKind", "CREATED DESTROYED REPARENTED REORDERED ADDED REMOVED CHANGED ROW_ORDER FUTURE")

entity = c_uint64
status = c_int
handle = c_void_p  # a pointer to a struct that the headers do not define


class component(Structure):
    _fields_ = [("id", c_uint32)]


class error(Structure):
    _fields_ = [("status", status), ("message", c_char * 256)]


class allocator(Structure):
    _fields_ = [("allocate", c_void_p), ("release", c_void_p), ("user", c_void_p)]


class bytes(Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t), ("capacity", c_size_t), ("allocator", allocator)]


# ---- Types ----


class string(Structure):
    _fields_ = [("text", c_char_p), ("capacity", c_size_t)]


class list(Structure):
    _fields_ = [("items", c_void_p), ("count", c_size_t), ("capacity", c_size_t)]


class enumerator(Structure):
    _fields_ = [("name", c_char_p), ("value", c_int64)]


class field(Structure):
    pass


field._fields_ = [
    ("name", c_char_p),
    ("kind", c_int),
    ("offset", c_size_t),
    ("size", c_size_t),
    ("count", c_size_t),
    ("was", c_char_p),
    ("item_kind", c_int),
    ("item_size", c_size_t),
    ("fields", POINTER(field)),
    ("field_count", c_size_t),
    ("enumerators", POINTER(enumerator)),
    ("enumerator_count", c_size_t),
    ("reference", c_void_p),
    ("cleanup", c_int),
    ("string_adapter", c_void_p),
    ("list_adapter", c_void_p),
    ("unsaved", c_bool),
    ("bit_flags", c_bool),
    ("min", c_double),
    ("max", c_double),
    ("unit", c_char_p),
    ("description", c_char_p),
]


class component_desc(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("size", c_size_t),
        ("align", c_size_t),
        ("flags", c_uint32),
        ("fields", POINTER(field)),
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
        ("partly_declared", c_bool),
    ]


# ---- Columns and queries ----


class column(Structure):
    _fields_ = [("component", component), ("data", c_void_p), ("stride", c_size_t)]


class slice(Structure):
    _fields_ = [("count", c_size_t), ("entities", POINTER(entity)), ("values", c_void_p)]


class term(Structure):
    _fields_ = [("component", component), ("flags", c_uint32)]


class query_desc(Structure):
    _fields_ = [("terms", term * MAX_TERMS), ("term_count", c_size_t)]


class iter(Structure):
    # The cursor is the library's, so this only has room to spare for it.
    _fields_ = [("count", c_size_t), ("entities", POINTER(entity)), ("status", status), ("cursor", c_uint64 * 32)]


# ---- Diffs ----


class diff_desc(Structure):
    _fields_ = [
        ("flags", c_uint32),
        ("components", POINTER(c_char_p)),
        ("component_count", c_size_t),
        ("fields_only", c_bool),
    ]


class diff_state(Structure):
    _fields_ = [("value", c_void_p), ("field", c_void_p), ("parent", entity), ("previous", entity)]


class diff_entry(Structure):
    _fields_ = [
        ("kind", c_int),
        ("field_kind", c_int),
        ("entity", entity),
        ("name", c_char_p),
        ("component", POINTER(component_desc)),
        ("field", c_char_p),
        ("field_size", c_size_t),
        ("before", diff_state),
        ("after", diff_state),
        ("byte_offset", c_size_t),
    ]


# ---- Files ----


class limits(Structure):
    _fields_ = [
        ("max_bytes", c_uint64),
        ("max_entities", c_uint32),
        ("max_depth", c_uint32),
        ("max_expansion", c_uint32),
    ]


class progress(Structure):
    _fields_ = [("callback", c_void_p), ("user", c_void_p)]


class save_desc(Structure):
    _fields_ = [
        ("flags", c_uint32),
        ("roots", POINTER(entity)),
        ("root_count", c_size_t),
        ("limits", limits),
        ("progress", progress),
        ("report", c_void_p),
        ("schema", c_char_p),
    ]


class load_desc(Structure):
    _fields_ = [
        ("flags", c_uint32),
        ("parent", entity),
        ("limits", limits),
        ("progress", progress),
        ("report", c_void_p),
        ("dry_run", c_bool),
    ]


class json_read_desc(Structure):
    _fields_ = [("allocator", allocator), ("limits", limits), ("progress", progress), ("types", handle)]


# ---- Recordings ----


class recording_desc(Structure):
    _fields_ = [("max_bytes", c_uint64), ("add_types", c_bool), ("allocator", allocator)]


class recording_info(Structure):
    _fields_ = [
        ("version", c_uint32),
        ("release", c_uint32),
        ("size", c_uint64),
        ("frame_count", c_size_t),
        ("keyframe_count", c_size_t),
        ("problem", c_char_p),
    ]


class recorded_frame(Structure):
    _fields_ = [
        ("number", c_uint64),
        ("checksum", c_uint64),
        ("state_size", c_size_t),
        ("input_size", c_size_t),
        ("is_keyframe", c_bool),
    ]


# ---- Functions: the result and then the arguments, under the library that exports them ----

FUNCTIONS: dict[str, dict[str, tuple[Any, ...]]] = {
    "varve": {
        "version": (c_uint32,),
        "status_name": (c_char_p, status),
        "bytes_release": (None, POINTER(bytes)),
        "world_create": (handle, c_void_p),
        "world_destroy": (None, handle),
        "last_error": (POINTER(error), handle),
        "clear_last_error": (None, handle),
        "checksum": (c_uint64, handle, c_uint32),
        # Types
        "register": (component, handle, POINTER(component_desc)),
        "lookup": (component, handle, c_char_p),
        "describe": (POINTER(component_desc), handle, component),
        "next_component": (component, handle, component),
        "reference_code": (c_void_p,),
        # Entities
        "spawn_many": (status, handle, POINTER(column), c_size_t, c_size_t, POINTER(entity)),
        "destroy": (status, handle, entity),
        "entity_count": (c_size_t, handle),
        "components_of": (c_size_t, handle, entity, POINTER(component), c_size_t),
        "set_name": (status, handle, entity, c_char_p),
        "name": (c_char_p, handle, entity),
        "find": (entity, handle, c_char_p),
        "ensure_id": (c_uint64, handle, entity),
        "find_id": (entity, handle, c_uint64),
        # Values
        "get": (c_void_p, handle, entity, component),
        "get_mut": (c_void_p, handle, entity, component),
        "get_mut_range": (c_void_p, handle, entity, component, c_size_t, c_size_t),
        "set": (status, handle, entity, component, c_void_p),
        "remove": (status, handle, entity, component),
        "toggle": (status, handle, entity, component, c_bool),
        "is_on": (c_bool, handle, entity, component),
        "link": (status, handle, entity, component, entity, c_void_p),
        "referrers": (c_size_t, handle, entity, component, POINTER(entity), c_size_t),
        "resource": (c_void_p, handle, component),
        "resource_set": (status, handle, component, c_void_p),
        "resource_mut_range": (c_void_p, handle, component, c_size_t, c_size_t),
        # Loops
        "slices": (c_size_t, handle, component, POINTER(slice), c_size_t),
        "slices_mut": (c_size_t, handle, component, c_void_p, c_size_t),
        "query_parse": (status, handle, c_char_p, POINTER(query_desc)),
        "query_get": (handle, handle, POINTER(query_desc)),
        "query_count": (c_size_t, handle),
        "query_iter": (iter, handle),
        "next": (c_bool, POINTER(iter)),
        "read": (c_void_p, POINTER(iter), c_size_t),
        "write": (c_void_p, POINTER(iter), c_size_t),
        # Snapshots, diffs and content
        "snapshot_take": (handle, handle, c_uint32),
        "snapshot_restore": (status, handle, handle, c_uint32),
        "snapshot_destroy": (None, handle),
        "diff_to_world_with": (handle, handle, handle, POINTER(diff_desc)),
        "diff_count": (c_size_t, handle),
        "diff_at": (POINTER(diff_entry), handle, c_size_t),
        "diff_format_entry": (c_size_t, handle, c_size_t, c_char_p, c_size_t),
        "diff_destroy": (None, handle),
        "content_register_types": (status, handle, handle),
        "content_load": (status, handle, handle, POINTER(load_desc)),
        "content_destroy": (None, handle),
    },
    "varve-json": {
        "json_save_file": (status, handle, c_char_p, POINTER(save_desc)),
        "json_read_file": (handle, c_char_p, POINTER(json_read_desc), POINTER(error)),
    },
    "varve-net": {
        "delta_write": (status, handle, handle, POINTER(bytes), c_void_p, POINTER(error)),
        "delta_apply": (status, handle, c_char_p, c_size_t, c_uint32),
        "recorder_create": (handle, c_char_p, c_void_p, POINTER(error)),
        "recorder_add": (status, handle, c_uint64, handle, c_char_p, c_size_t, POINTER(error)),
        "recorder_finish": (status, handle, POINTER(error)),
        "recording_open": (handle, c_char_p, POINTER(recording_desc), POINTER(error)),
        "recording_close": (None, handle),
        "recording_inspect": (recording_info, handle),
        "recording_frame_at": (recorded_frame, handle, c_size_t),
        "recording_seek": (status, handle, handle, c_uint64, c_uint32),
        "recording_input": (status, handle, c_uint64, POINTER(bytes), POINTER(error)),
    },
}
