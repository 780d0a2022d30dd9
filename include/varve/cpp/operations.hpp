/* Each kind of structural change, as the C API's direct call and its deferred one. See edit.hpp. */
#ifndef VARVE_CPP_OPERATIONS_HPP
#define VARVE_CPP_OPERATIONS_HPP

#include <varve/cpp/edit.hpp>

namespace varve::detail::operations {

/* ---- Shapes that several calls have ---- */

template <auto Call, class Target> varve_status with_entity(Target *target, edit &change) noexcept {
    return Call(target, change.entity);
}

template <auto Call, class Target> varve_status with_flag(Target *target, edit &change) noexcept {
    return Call(target, change.entity, change.flag);
}

template <auto Call, class Target> varve_status with_other(Target *target, edit &change) noexcept {
    return Call(target, change.entity, change.other);
}

template <auto Call, class Target> varve_status with_name(Target *target, edit &change) noexcept {
    return Call(target, change.entity, static_cast<const char *>(change.bytes));
}

template <auto Call, class Target> varve_status with_type(Target *target, edit &change) noexcept {
    return Call(target, change.entity, change.component());
}

template <auto Call, class Target> varve_status with_value(Target *target, edit &change) noexcept {
    return Call(target, change.entity, change.component(), change.value());
}

template <auto Call, class Target> varve_status with_values(Target *target, edit &change) noexcept {
    return Call(target, change.entity, change.values, change.count, nullptr, 0);
}

template <auto Call, class Target> varve_status with_switch(Target *target, edit &change) noexcept {
    return Call(target, change.entity, change.component(), change.flag);
}

template <auto Call, class Target> varve_status with_target(Target *target, edit &change) noexcept {
    return Call(target, change.entity, change.component(), change.other);
}

template <auto Call, class Target> varve_status with_edge(Target *target, edit &change) noexcept {
    return Call(target, change.entity, change.component(), change.other, change.bytes);
}

template <auto Call, class Target> varve_status spawning(Target *target, edit &change) noexcept {
    return change.note_made(Call(target, change.values, change.count));
}

template <auto Call, class Target> varve_status copying(Target *target, edit &change) noexcept {
    return change.note_made(Call(target, change.entity, change.other));
}

template <auto Call> varve_status with_world_value(varve_world *world, edit &change) noexcept {
    return Call(world, change.component(), change.value());
}

/* ---- The operations ---- */

/* Each is a function, so that a program links only the calls that it makes. */
#define VARVE_DETAIL_OPERATION(name, shape, now, later, ...)                         \
    inline operation name() noexcept {                                               \
        return {shape<now, varve_world>, shape<later, varve_commands>, __VA_ARGS__}; \
    }

VARVE_DETAIL_OPERATION(spawn, spawning, varve_spawn_moved, varve_defer_spawn_moved, true)
VARVE_DETAIL_OPERATION(instantiate, copying, varve_instantiate, varve_defer_instantiate, true)
VARVE_DETAIL_OPERATION(clone, copying, varve_clone, varve_defer_clone, true)
VARVE_DETAIL_OPERATION(destroy, with_entity, varve_destroy, varve_defer_destroy, false)
VARVE_DETAIL_OPERATION(add, with_value, varve_add_moved, varve_defer_add_moved, false)
VARVE_DETAIL_OPERATION(set, with_value, varve_set_moved, varve_defer_set_moved, false)
VARVE_DETAIL_OPERATION(set_many, with_values, varve_reshape_moved, varve_defer_reshape, false,
                       fate::relocated, fate::copied)
VARVE_DETAIL_OPERATION(remove, with_type, varve_remove, varve_defer_remove, false)
VARVE_DETAIL_OPERATION(toggle, with_switch, varve_toggle, varve_defer_toggle, false)
VARVE_DETAIL_OPERATION(detach, with_type, varve_detach, varve_defer_detach, false)
VARVE_DETAIL_OPERATION(attach, with_type, varve_attach, varve_defer_attach, false)
VARVE_DETAIL_OPERATION(link, with_edge, varve_link, varve_defer_link, false)
VARVE_DETAIL_OPERATION(unlink, with_target, varve_unlink, varve_defer_unlink, false)
VARVE_DETAIL_OPERATION(set_name, with_name, varve_set_name, varve_defer_set_name, false)
VARVE_DETAIL_OPERATION(set_parent, with_other, varve_set_parent, varve_defer_set_parent, false)
VARVE_DETAIL_OPERATION(insert_before, with_other, varve_insert_before, varve_defer_insert_before, false)
VARVE_DETAIL_OPERATION(set_active, with_flag, varve_set_active, varve_defer_set_active, false)
VARVE_DETAIL_OPERATION(set_prefab_root, with_flag, varve_set_prefab_root, varve_defer_set_prefab_root, false)

#undef VARVE_DETAIL_OPERATION

inline operation set_resource() noexcept {
    return {with_world_value<varve_resource_set_moved>, nullptr};
}

inline operation send() noexcept {
    return {with_world_value<varve_events_send>, nullptr, false, fate::copied};
}

/* Like removing a component, it succeeds if there is nothing to remove. */
inline operation remove_resource() noexcept {
    return {[](varve_world *world, edit &change) noexcept {
                return varve_resource(world, change.component())
                           ? varve_resource_remove(world, change.component(), nullptr)
                           : VARVE_OK;
            },
            [](varve_commands *commands, edit &change) noexcept {
                return varve_defer_resource_remove(commands, change.component());
            }};
}

} // namespace varve::detail::operations

#endif
