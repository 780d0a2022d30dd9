/* Structural changes. Each is made at once, or recorded if a loop or a callback is in the way.
 *
 * A callback cannot register a type. So a change that names a new one is recorded as a late edit, which holds
 * its values itself. When the buffer is applied, that registers the types and makes the change as a command
 * would have. The result is the same whether or not it was the type's first use. */
#ifndef VARVE_CPP_EDIT_HPP
#define VARVE_CPP_EDIT_HPP

#include <varve/cpp/registry.hpp>

namespace varve::detail {

/* What has become of the values that an edit was given. */
enum class fate {
    refused,
    moved_from, /* they are still to be destroyed */
    copied,     /* as the C API's ordinary calls do: those that cannot be copied are gone */
    relocated,  /* as those of moved.h do: all that have hooks are gone */
};

/* The arguments of any change, and its results. */
struct edit {
    varve_entity entity = 0;
    varve_entity other = 0; /* such as a parent */
    bool flag = false;
    const void *bytes = nullptr; /* plain data, such as a name */
    size_t byte_count = 0;

    const type_info *const *types = nullptr;
    varve_value *values = nullptr; /* one for each type; with no data if the change only names it */
    size_t count = 0;

    varve_entity made = 0;
    fate values_are = fate::refused;

    varve_component component() const noexcept {
        return values[0].component;
    }

    void *value() const noexcept {
        return const_cast<void *>(values[0].data);
    }

    /* For a call that makes an entity. The world or the buffer has the status of a failure. */
    varve_status note_made(varve_entity result) noexcept {
        return detail::made(made = result);
    }

    bool has_given_up(const type_info &type) const noexcept {
        return values_are == fate::relocated || (values_are == fate::copied && !type.desc.copy);
    }
};

/* One kind of change, as the two calls of the C API that make it. */
struct operation {
    varve_status (*now)(varve_world *, edit &);
    varve_status (*later)(varve_commands *, edit &); /* null if there is none, so that it is a late edit */
    bool makes_entity = false;
    fate after_now = fate::relocated;
    fate after_later = fate::relocated;
};

/* Where changes go: to a buffer of the program's, which any thread may fill, or else wherever is right now.
 */
struct route {
    state *owner;
    varve_commands *buffer;
};

/* The buffer that changes go to now. Null if they are made at once, or if a loop has yet to defer one. */
inline varve_commands *present_commands(const state &owner) noexcept {
    return varve_is_parallel(owner.world) ? varve_binding_caller(owner.world).commands
           : owner.callback_commands      ? owner.callback_commands
           : owner.loop_has_commands      ? owner.loop_commands
                                          : nullptr;
}

/* The buffer that changes must go to now, or null. Sets `failed` after raising. */
inline varve_commands *deferring_to(state &owner, status &failed) {
    varve_commands *commands = present_commands(owner);
    if (commands || owner.loop_depth == 0 || varve_is_parallel(owner.world)) {
        return commands;
    }
    if (!owner.loop_commands && !(owner.loop_commands = varve_commands_create(owner.world))) {
        failed = raise_last(owner.world);
        return nullptr;
    }
    owner.loop_has_commands = true;
    return owner.loop_commands;
}

/* A value that is handed out for writing where `spawn` is deferred may be given a placeholder. This has that
 * replaced in the end. `holder` is 0 for a resource. */
template <class T>
T *watch_for_placeholders(T *value, [[maybe_unused]] state *owner, [[maybe_unused]] varve_entity holder) {
    if constexpr (has_handles<T>()) {
        status outcome;
        varve_commands *commands = value ? deferring_to(*owner, outcome) : nullptr;
        if (commands && varve_defer_resolve(commands, holder, id_of<T>(owner)) != VARVE_OK) {
            raise(*varve_commands_error(commands));
        }
    }
    return value;
}

/* ---- Late edits ---- */

/* It lies in a command buffer, followed by its types, its values, their data and its bytes. */
struct late_edit {
    state *owner;
    operation kind;
    edit change;
    bool is_whole; /* false if moving a value in threw */

    static void release(void *data) noexcept {
        const edit &change = static_cast<late_edit *>(data)->change;
        for (size_t i = 0; i < change.count; i++) {
            const type_info &type = *change.types[i];
            if (change.values[i].data && type.desc.destroy && !change.has_given_up(type)) {
                type.desc.destroy(const_cast<void *>(change.values[i].data), 1, nullptr);
            }
        }
    }

    static varve_status apply(varve_deferred *deferred) noexcept {
        late_edit &self = *static_cast<late_edit *>(deferred->data);
        edit &change = self.change;
        const varve_entity entity = varve_commands_resolve(deferred->commands, change.entity);
        const varve_entity other = varve_commands_resolve(deferred->commands, change.other);
        deferred->skipped = !self.is_whole || (change.entity && !varve_is_alive(deferred->world, entity)) ||
                            (change.other && !other);
        if (deferred->skipped) {
            return VARVE_OK;
        }
        change.entity = entity;
        change.other = other;
        if (!self.register_types(deferred->commands)) {
            return VARVE_ERR_ARGUMENT;
        }
        if (self.kind.later) {
            return self.replay(*deferred);
        }
        const varve_status code = self.kind.now(deferred->world, change);
        change.values_are = varve_took_effect(code) ? self.kind.after_now : fate::refused;
        return code;
    }

    bool register_types(varve_commands *commands) noexcept {
        for (size_t i = 0; i < change.count; i++) {
            varve_value &value = change.values[i];
            shield(*owner, [&] { value.component = ensure_type(*owner, *change.types[i]).id; });
            if (!value.component.id) {
                return false;
            }
            varve_commands_resolve_value(commands, value.component, const_cast<void *>(value.data));
        }
        return true;
    }

    /* Goes through a buffer of its own, so that it is skipped exactly when a command would be. Once that has
     * the values there can be no second try, so a failure counts as having taken effect. */
    varve_status replay(varve_deferred &deferred) noexcept {
        varve_commands *own = varve_commands_create(deferred.world);
        varve_status code = own ? kind.later(own, change) : VARVE_ERR_MEMORY;
        if (code == VARVE_OK) {
            change.values_are = kind.after_later;
            code = varve_commands_apply(own) == VARVE_OK ? VARVE_OK : VARVE_ERR_PARTIAL;
            deferred.made = varve_commands_resolve(own, change.made);
            deferred.skipped = code == VARVE_OK && varve_commands_measure(own).skipped > 0;
        }
        varve_commands_destroy(own);
        return code;
    }
};

/* Hands out the parts of one block, or with no block only adds up their sizes. */
struct block_cutter {
    unsigned char *block = nullptr;
    size_t size = 0;
    size_t align = alignof(max_align_t);

    void *cut(size_t bytes, size_t alignment) noexcept {
        align = alignment > align ? alignment : align;
        const size_t offset = (size + alignment - 1) & ~(alignment - 1);
        size = offset + bytes;
        return block ? block + offset : nullptr;
    }
};

inline varve_status record_late(state &owner, varve_commands *commands, const operation &kind, edit &change) {
    const size_t head = sizeof(late_edit) + change.count * (sizeof(varve_value) + sizeof(type_info *));
    const auto has_data = [&](size_t i) { return change.values[i].data && change.types[i]->desc.size > 0; };
    block_cutter cutter{nullptr, head};
    cutter.cut(change.byte_count, alignof(max_align_t));
    for (size_t i = 0; i < change.count; i++) {
        if (has_data(i)) {
            cutter.cut(change.types[i]->desc.size, change.types[i]->desc.align);
        }
    }
    const varve_defer_desc desc{late_edit::apply, late_edit::release, cutter.size, cutter.align,
                                kind.makes_entity ? &change.made : nullptr};
    void *block = varve_defer_callback(commands, &desc);
    if (!block) {
        return VARVE_ERR_MEMORY;
    }
    late_edit &late = *::new (block) late_edit{&owner, kind, change, false};
    auto *values = late.change.values = static_cast<varve_value *>(static_cast<void *>(&late + 1));
    auto *types = static_cast<const type_info **>(static_cast<void *>(values + change.count));
    late.change.types = types;
    cutter = {static_cast<unsigned char *>(block), head};
    void *bytes = cutter.cut(change.byte_count, alignof(max_align_t));
    late.change.bytes = change.bytes ? memcpy(bytes, change.bytes, change.byte_count) : nullptr;
    for (size_t i = 0; i < change.count; i++) {
        types[i] = change.types[i];
    }
    for (size_t i = 0; i < change.count; i++) {
        if (has_data(i)) {
            void *data = cutter.cut(types[i]->desc.size, types[i]->desc.align);
            if (types[i]->move) {
                types[i]->move(data, const_cast<void *>(change.values[i].data));
            } else {
                memcpy(data, change.values[i].data, types[i]->desc.size);
            }
            values[i].data = data;
        }
    }
    late.is_whole = true;
    return VARVE_OK;
}

/* ---- Making a change ---- */

inline status record(state &owner, varve_commands *commands, const operation &kind, edit &change) {
    bool is_late = !kind.later;
    for (size_t i = 0; i < change.count && !is_late; i++) {
        varve_component &id = change.values[i].component;
        if (!(id = cached_id(owner, *change.types[i])).id && !has_waiting_values(owner, change.types[i])) {
            const found_type found = look_up_type(owner, *change.types[i]);
            if (!found.outcome) {
                return found.outcome;
            }
            id = found.id;
        }
        is_late = !id.id;
    }
    if (is_late) {
        const bool is_recorded = record_late(owner, commands, kind, change) == VARVE_OK;
        change.values_are = is_recorded ? fate::moved_from : fate::refused;
        return is_recorded ? status() : raise(*varve_commands_error(commands));
    }
    const varve_status code = kind.later(commands, change);
    change.values_are = code == VARVE_OK ? kind.after_later : fate::refused;
    return code == VARVE_OK ? status() : raise(*varve_commands_error(commands));
}

inline status perform(route to, const operation &kind, edit &change) {
    if (!to.owner) {
        return fail_without_world();
    }
    status outcome;
    if (varve_commands *commands = to.buffer ? to.buffer : deferring_to(*to.owner, outcome)) {
        return record(*to.owner, commands, kind, change);
    }
    for (size_t i = 0; i < change.count && outcome; i++) {
        const found_type found = ensure_type(*to.owner, *change.types[i]);
        change.values[i].component = found.id;
        outcome = found.outcome;
    }
    return !outcome ? outcome : checked(to.owner, [&] {
        const varve_status code = kind.now(to.owner->world, change);
        change.values_are = varve_took_effect(code) ? kind.after_now : fate::refused;
        return code;
    });
}

/* ---- Values ---- */

/* An argument that is plain data, which the library copies from where it is. */
template <class Argument, class T = std::decay_t<Argument>, bool = has_hooks<T>()> class staged {
  public:
    staged(const T &value, const edit &) noexcept : data_(&reinterpret_cast<const char &>(value)) {
    }

    const void *data() const noexcept {
        return data_;
    }

  private:
    const void *data_;
};

/* An argument with hooks, copied or moved to where the library can take it from. If the change is refused, a
 * value that was moved goes back to the caller. */
template <class Argument, class T> class staged<Argument, T, true> {
    static constexpr bool is_moved = !std::is_reference_v<Argument> && !std::is_const_v<Argument>;
    static_assert(is_moved || std::is_copy_constructible_v<T>,
                  "this component cannot be copied: pass it with std::move");

  public:
    staged(std::remove_reference_t<Argument> &value, const edit &change)
        : value_(static_cast<Argument &&>(value)), source_(value), change_(change) {
    }

    staged(const staged &) = delete;
    staged &operator=(const staged &) = delete;

    ~staged() {
        if constexpr (is_moved && std::is_nothrow_move_assignable_v<T>) {
            if (change_.values_are == fate::refused) {
                source_ = std::move(value_);
            }
        }
        if (!change_.has_given_up(*info_of<T>())) {
            value_.~T();
        }
    }

    const void *data() const noexcept {
        return &reinterpret_cast<const char &>(value_);
    }

  private:
    union {
        T value_;
    };
    std::remove_reference_t<Argument> &source_;
    const edit &change_;
};

/* Makes a change that names these types, with a pointer to a value of each, or null. */
template <class... Types, class... Data>
status perform_with(route to, const operation &kind, edit &change, Data... data) {
    const type_info *const types[] = {info_of<Types>()..., nullptr};
    varve_value values[] = {{{0}, data}..., {{0}, nullptr}};
    change.types = types;
    change.values = values;
    change.count = sizeof...(Types);
    const status outcome = perform(to, kind, change);
    change.types = nullptr;
    change.values = nullptr;
    return outcome;
}

/* Makes a change that gives these values. */
template <class... Arguments>
status give(route to, const operation &kind, edit &change, Arguments &&...arguments) {
    return perform_with<std::decay_t<Arguments>...>(to, kind, change,
                                                    staged<Arguments>(arguments, change).data()...);
}

/* Makes a change that names one type, and gives no value. */
template <class T> status perform_on(route to, const operation &kind, edit change) {
    return perform_with<T>(to, kind, change, nullptr);
}

template <class T, class... Others> constexpr bool are_distinct() {
    if constexpr (sizeof...(Others) == 0) {
        return true;
    } else {
        return !(std::is_same_v<T, Others> || ...) && are_distinct<Others...>();
    }
}

/* Room for a value that the library moves out. */
template <class T> class taken {
  public:
    taken() noexcept {
    }

    taken(const taken &) = delete;
    taken &operator=(const taken &) = delete;

    ~taken() {
        if (is_there_) {
            value_.~T();
        }
    }

    template <class Function, class... Arguments>
    varve_status fill(Function function, Arguments... arguments) {
        const varve_status code =
            function(arguments..., static_cast<void *>(&reinterpret_cast<char &>(value_)));
        is_there_ = varve_took_effect(code);
        return code;
    }

    T *get() noexcept {
        return is_there_ ? reinterpret_cast<T *>(&reinterpret_cast<char &>(value_)) : nullptr;
    }

  private:
    union {
        T value_;
    };
    bool is_there_ = false;
};

} // namespace varve::detail

#endif
