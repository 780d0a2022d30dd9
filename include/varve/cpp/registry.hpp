/* From a C++ type to its id in one world, registering it on first use.
 *
 * Each world has a hash table, by the type's name, of the types that it has met. A call that only reads never
 * adds to it, so many threads may read at once; a type that is not there is looked up by name. The library
 * empties the table when ids may have changed. A slot's pointers are compared and never followed, since they
 * may point into a library that has been closed. */
#ifndef VARVE_CPP_REGISTRY_HPP
#define VARVE_CPP_REGISTRY_HPP

#include <varve/cpp/type.hpp>

#include <string.h>

namespace varve::detail {

struct type_slot {
    const type_info *type; /* null if the slot is free */
    const void *library;
    uint32_t name_hash;
    uint32_t cpp_name_hash;
    varve_component id;
};

/* ---- The table ---- */

/* The type's slot, or the free one where it belongs. There is a table. */
inline type_slot &slot_of(const state &owner, const type_info &type) noexcept {
    for (size_t at = type.name_hash;; at++) {
        type_slot &slot = owner.types[at & (owner.type_capacity - 1)];
        if (VARVE_LIKELY(slot.type == &type && slot.name_hash == type.name_hash) || !slot.type) {
            return slot;
        }
    }
}

inline varve_component cached_id(const state &owner, const type_info &type) noexcept {
    return type.built_in ? varve_component{type.built_in}
           : owner.types ? slot_of(owner, type).id
                         : varve_component{0};
}

/* The first free slot for a name. */
inline type_slot &free_slot(span<type_slot> table, uint32_t name_hash) noexcept {
    size_t at = name_hash;
    while (table[at & (table.size() - 1)].type) {
        at++;
    }
    return table[at & (table.size() - 1)];
}

/* Gives a world a new table with these slots in it. False after raising. */
inline bool replace_table(state &owner, span<const type_slot> old, size_t capacity) {
    varve_binding_keep_desc desc{};
    desc.size = capacity * sizeof(type_slot);
    desc.cache_types = true;
    auto *table = static_cast<type_slot *>(varve_binding_keep(owner.world, &desc));
    if (!table) {
        return static_cast<bool>(raise_last(owner.world));
    }
    for (const type_slot &slot : old) {
        free_slot({table, capacity}, slot.name_hash) = slot;
    }
    varve_binding_drop(owner.world, std::exchange(owner.types, table));
    owner.type_capacity = capacity;
    return true;
}

/* Keeps the table at most half full. False after raising. */
inline bool reserve_slot(state &owner) {
    const span<type_slot> old(owner.types, owner.type_capacity);
    size_t count = 1;
    for (const type_slot &slot : old) {
        count += slot.type != nullptr;
    }
    return 2 * count <= old.size() || replace_table(owner, old, old.empty() ? 64 : 2 * old.size());
}

/* Refuses a type if another has its name here. In one library they are two if their records are. A type that
 * two libraries share has a record in each, so there the C++ names decide. */
inline status check_name_is_free(const state &owner, const type_info &type) {
    for (size_t at = type.name_hash; owner.types && owner.types[at & (owner.type_capacity - 1)].type; at++) {
        const type_slot &slot = owner.types[at & (owner.type_capacity - 1)];
        if (slot.name_hash == type.name_hash && slot.id.id == varve_lookup(owner.world, type.desc.name).id &&
            (slot.library == type.library || slot.cpp_name_hash != type.cpp_name_hash)) {
            return fail(owner.world, message(VARVE_ERR_MISMATCH)
                                         << "two C++ types have the component name '" << type.desc.name
                                         << "': give one another, with varve::named in VARVE_TRAITS");
        }
    }
    return {};
}

/* Refuses a type that C, or another build, has registered in a way that would make its values unsafe to use.
 */
inline status check_layout(const state &owner, const type_info &type, varve_component id) {
    const varve_component_desc &known = *varve_describe(owner.world, id);
    if (known.size != type.desc.size || (known.size > 0 && known.align < type.desc.align) ||
        !known.destroy != !type.desc.destroy) {
        return fail(owner.world, message(VARVE_ERR_MISMATCH)
                                     << "component '" << known.name
                                     << "' is registered with another size, alignment or set of hooks than "
                                        "its C++ type has");
    }
    return {};
}

/* ---- Values that were loaded before their type was known ---- */

/* The name that a stand-in's values were saved under, or null for any other type. See varve_adopt_unknown. */
inline const char *saved_name(const state &owner, varve_component id) noexcept {
    const char *name = varve_describe(owner.world, id)->name;
    const size_t prefix = sizeof "varve.Unknown:" - 1;
    const char *colon = strncmp(name, "varve.Unknown:", prefix) == 0 ? strchr(name + prefix, ':') : nullptr;
    return colon ? colon + 1 : nullptr;
}

/* Whether the world holds loaded values that wait for this type, or with null for any that it has by now. */
inline bool has_waiting_values(const state &owner, const type_info *type) noexcept {
    for (varve_component id = owner.known_to; (id = varve_next_component(owner.world, id)).id;) {
        const char *name = saved_name(owner, id);
        if (name && (varve_count(owner.world, id) > 0 || varve_resource(owner.world, id)) &&
            (!type || strcmp(name, type->desc.name) == 0 ||
             (type->desc.was && strcmp(name, type->desc.was) == 0))) {
            return true;
        }
    }
    return false;
}

/* Shortens the search above. */
inline void pass_known_types(state &owner) noexcept {
    for (varve_component id;
         (id = varve_next_component(owner.world, owner.known_to)).id && !saved_name(owner, id);) {
        owner.known_to = id;
    }
}

/* Calls a C function that restores. A snapshot from before a type's first use brings its stand-in back. */
template <class Function, class... Arguments>
status restoring(state *owner, const char *action, Function function, Arguments... arguments) {
    return outside_loops(owner, action, [&] {
        const varve_status code = function(arguments...);
        if (code == VARVE_OK) {
            pass_known_types(*owner);
        }
        return code == VARVE_OK && has_waiting_values(*owner, nullptr)
                   ? varve_adopt_unknown(owner->world, nullptr)
                   : code;
    });
}

/* ---- Registering ---- */

/* An id, which is null if the type is not registered, or else why there is none. */
struct found_type {
    varve_component id;
    status outcome;
};

inline status register_desc(state &owner, const type_info &type, varve_component &id) {
    varve_component_desc desc = type.desc;
    varve_binding_keep_desc room{};
    room.size = desc.size;
    room.align = desc.align;
    /* Made in zeroed memory, so that its padding is zero, and off the stack, since it may be large. */
    const kept_block initial(owner.world,
                             type.make_initial ? varve_binding_keep(owner.world, &room) : nullptr);
    if (type.make_initial && !initial.get()) {
        return raise_last(owner.world);
    }
    desc.initial = type.make_initial ? type.make_initial(initial.get()) : nullptr;
    return checked(&owner, [&] { return made((id = varve_register(owner.world, &desc)).id); });
}

inline found_type ensure_type(state &owner, const type_info &type);

inline status register_type(state &owner, const type_info &type, varve_component &id) {
    const varve_caller caller = varve_binding_caller(owner.world);
    const bool adopts = !caller.is_in_setup && has_waiting_values(owner, &type);
    if (adopts && (caller.is_busy || owner.loop_depth > 0)) {
        return fail(owner.world, message(VARVE_ERR_BUSY)
                                     << "component '" << type.desc.name
                                     << "' was loaded before its first use, which cannot be in a loop or a "
                                        "callback: name the type when loading, as in world.load<Type>(path)");
    }
    status outcome = check_name_is_free(owner, type);
    if (!outcome || (type.base && !(outcome = ensure_type(owner, *type.base).outcome))) {
        return outcome;
    }
    /* A bare struct takes whatever fields and flags C has registered for it. */
    id = varve_lookup(owner.world, type.desc.name);
    const bool only_checks = id.id && !caller.is_in_setup && (type.is_bare || varve_is_parallel(owner.world));
    outcome = only_checks ? check_layout(owner, type, id) : register_desc(owner, type, id);
    return outcome && adopts ? checked(&owner, varve_adopt_unknown, owner.world, nullptr) : outcome;
}

inline found_type ensure_uncached(state &owner, const type_info &type) {
    /* A set-up may fail, and take its types with it. */
    const bool caches = !varve_is_parallel(owner.world) && !varve_binding_caller(owner.world).is_in_setup;
    varve_component id{0};
    const status outcome = register_type(owner, type, id);
    if (!outcome) {
        return {{0}, outcome};
    }
    if (caches && !reserve_slot(owner)) {
        return {{0}, VARVE_ERR_MEMORY};
    }
    if (caches) {
        slot_of(owner, type) = {&type, type.library, type.name_hash, type.cpp_name_hash, id};
        pass_known_types(owner);
    }
    return {id, {}};
}

/* The type's id, registering it if need be. */
inline found_type ensure_type(state &owner, const type_info &type) {
    const varve_component id = cached_id(owner, type);
    return VARVE_LIKELY(id.id) ? found_type{id, {}} : ensure_uncached(owner, type);
}

/* The id of a type that is not in the table. Any thread. */
inline found_type look_up_type(const state &owner, const type_info &type) {
    const varve_component id = varve_lookup(owner.world, type.desc.name);
    status outcome = id.id ? check_name_is_free(owner, type) : status();
    if (outcome && id.id) {
        outcome = check_layout(owner, type, id);
    }
    return {outcome ? id : varve_component{0}, outcome};
}

/* The type's id for reading. It changes nothing, unless loaded values wait for the type. */
inline found_type find_type(state &owner, const type_info &type) {
    const varve_component id = cached_id(owner, type);
    if (VARVE_LIKELY(id.id)) {
        return {id, {}};
    }
    return has_waiting_values(owner, &type) ? ensure_uncached(owner, type) : look_up_type(owner, type);
}

/* The type's id, registering it if that is allowed here. In a callback it may be null, and nothing has it. */
inline found_type want_type(state &owner, const type_info &type) {
    const varve_component id = cached_id(owner, type);
    if (VARVE_LIKELY(id.id)) {
        return {id, {}};
    }
    const varve_caller caller = varve_binding_caller(owner.world);
    return caller.is_busy && !caller.is_in_setup ? find_type(owner, type) : ensure_uncached(owner, type);
}

/* The id of a type for reading, or null. */
template <class T> varve_component id_of(state *owner) {
    return owner ? find_type(*owner, *info_of<T>()).id : varve_component{0};
}

/* Why an entity, or with null the world, lacks a value. The type may not be registered at all. */
inline varve_error why_missing(const varve_world *world, const entity_id *holder, const char *name) noexcept {
    if (!holder) {
        return message(VARVE_ERR_MISSING) << "there is no resource '" << name << "'";
    }
    const varve_entity entity = holder->raw();
    if (!entity) {
        return message(VARVE_ERR_STALE) << "the entity is null, so it has no component '" << name << "'";
    }
    const bool is_alive = varve_is_alive(world, entity);
    /* By name, so that a program that does not stream links none of that code. */
    const bool is_unloaded = varve_has(world, entity, varve_lookup(world, "varve.Away"));
    return message(is_alive ? VARVE_ERR_MISSING : VARVE_ERR_STALE)
           << "entity " << varve_slot(entity) << "v" << varve_generation(entity)
           << (!is_alive     ? " is not alive, so it"
               : is_unloaded ? " is away (not loaded), so it"
                             : "")
           << " has no component '" << name << "'";
}

/* Tells the world that a value is missing, and returns the error. */
inline varve_error report_missing(const state *owner, const entity_id *holder,
                                  const type_info &type) noexcept {
    if (!owner) {
        return no_world();
    }
    const varve_error cause = why_missing(owner->world, holder, type.desc.name);
    varve_report_error(owner->world, cause.status, cause.message);
    return cause;
}

} // namespace varve::detail

#endif
