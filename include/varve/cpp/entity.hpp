/* Entities: a handle together with its world. changes.hpp has their structural calls.
 *
 * A reference or pointer to a component lasts until the next structural change. Write through a mutable one
 * only until the next structural change, mark, snapshot or checksum. */
#ifndef VARVE_CPP_ENTITY_HPP
#define VARVE_CPP_ENTITY_HPP

#include <varve/cpp/changes.hpp>
#include <varve/cpp/heap_array.hpp>

/* For the iterator tags. In libstdc++, <iterator> brings <string> and streams with it. */
#if defined(__GLIBCXX__) && __has_include(<bits/stl_iterator_base_types.h>)
#include <bits/stl_iterator_base_types.h>
#else
#include <iterator>
#endif

namespace varve {

class world_ref;
class entity_list;
class children_range;

namespace detail {

/* A value that the library has found, or else the end of the call. `holder` is null for a resource. */
template <class T> T &found_or_fail(T *value, state *owner, const entity_id *holder) {
    if (VARVE_UNLIKELY(!value)) {
        give_up<T>(report_missing(owner, holder, *info_of<T>()));
    }
    return *value;
}

/* Marks one part of a value as written, through varve_get_mut_range or varve_resource_mut_range. */
template <class Part, class Call, class... Arguments>
Part &write_part(state *owner, const void *whole, const Part &part, Call call, Arguments... arguments) {
    const auto offset =
        static_cast<size_t>(reinterpret_cast<uintptr_t>(&part) - reinterpret_cast<uintptr_t>(whole));
    auto *written = static_cast<Part *>(call(owner->world, arguments..., offset, sizeof part));
    if (!written) {
        give_up<Part>(*varve_binding_caller(owner->world).error);
    }
    return *written;
}

/* What the standard algorithms need of an iterator over entities, given its prefix ++ and its ==. */
template <class Self> struct entity_iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = entity;
    using difference_type = ptrdiff_t;
    using pointer = void;
    using reference = entity;

    friend Self operator++(Self &at, int) noexcept {
        const Self before = at;
        ++at;
        return before;
    }

    friend bool operator!=(const Self &a, const Self &b) noexcept {
        return !(a == b);
    }
};

} // namespace detail

/** An entity of one world. It is a handle of two words: copy it freely, and use it for as long as the world
 * lasts. In a component, keep its id(). The default is null, and has no world. */
class entity : public entity_changes<entity> {
  public:
    constexpr entity() noexcept = default;

    entity(detail::state *owner, entity_id id) noexcept : owner_(owner), id_(id) {
    }

    entity(detail::route from, entity_id id) noexcept : entity(from.owner, id) {
    }

    /** The handle alone, for keeping in components. world::entity turns it back. */
    entity_id id() const noexcept {
        return id_;
    }

    operator entity_id() const noexcept {
        return id_;
    }

    /** The C API's handle. */
    varve_entity raw() const noexcept {
        return id_.raw();
    }

    /** Whether it is not null. It may be dead all the same: see is_alive. */
    explicit operator bool() const noexcept {
        return static_cast<bool>(id_);
    }

    /** Whether it is alive. A placeholder is not. */
    bool is_alive() const noexcept {
        return varve_is_alive(raw_world(), raw());
    }

    /** The world that it belongs to. */
    world_ref world() const noexcept;

    /* ---- Components ---- */

    /** Whether it is alive and has all these components, switched on or not. */
    template <class... Types> bool has() const {
        return (has_id(detail::id_of<Types>(owner_)) && ...);
    }

    /** Whether it has the component, and that is not switched off. */
    template <class T> bool is_on() const {
        const varve_component type = detail::id_of<T>(owner_);
        return varve_is_on(raw_world(), raw(), type);
    }

    /** A component for reading, or null if the entity is dead or lacks it. */
    template <class T> const T *try_get() const {
        const varve_component type = detail::id_of<T>(owner_);
        return static_cast<const T *>(varve_get(raw_world(), raw(), type));
    }

    /** A component for reading. VARVE_ERR_MISSING or VARVE_ERR_STALE if there is none. Without exceptions it
     * needs `VARVE_FATAL`: see error.hpp. */
    template <class T> const T &get() const {
        return detail::found_or_fail(try_get<T>(), owner_, &id_);
    }

    /** A component for writing, marked as changed, or null if the entity is dead or lacks it. */
    template <class T> T *try_mut() const {
        static_assert(!std::is_const_v<T> && !detail::is_tag<T>(),
                      "there is nothing to write: use get or has");
        const varve_component type = detail::id_of<T>(owner_);
        void *value = has_id(type) ? varve_get_mut(raw_world(), raw(), type) : nullptr;
        return detail::watch_for_placeholders(static_cast<T *>(value), owner_, raw());
    }

    /** A component for writing, marked as changed. It fails as `get` does. */
    template <class T> T &mut() const {
        return detail::found_or_fail(try_mut<T>(), owner_, &id_);
    }

    /** One part of a large component for writing, so that only its pages count as changed:
     * `e.mut_part<Map>(e.get<Map>().tiles[7])`. It fails as `get` does, and for what lies outside the value.
     */
    template <class T, class Part> Part &mut_part(const Part &part) const {
        const void *whole = detail::watch_for_placeholders(const_cast<T *>(&get<T>()), owner_, raw());
        return detail::write_part(owner_, whole, part, varve_get_mut_range, raw(), detail::id_of<T>(owner_));
    }

    /** Removes a component and returns its value. It cannot be deferred, and fails as `get` does. */
    template <class T> T take() const {
        static_assert(!detail::is_tag<T>(), "a tag has no value to take: use remove");
        get<T>();
        detail::taken<T> out;
        detail::outside_loops(owner_, "take a component", [&] {
            return out.fill(varve_take, raw_world(), raw(), detail::id_of<T>(owner_));
        });
        if (!out.get()) {
            detail::give_up<T>(*varve_binding_caller(raw_world()).error);
        }
        return std::move(*out.get());
    }

    /* ---- Names and the hierarchy ---- */

    /** Its name, or "" if it has none. It lasts until the name is changed or restored. */
    const char *name() const noexcept {
        const char *text = varve_name(raw_world(), raw());
        return text ? text : "";
    }

    /** Its parent, which is null for a root. */
    entity parent() const noexcept {
        return beside(varve_parent(raw_world(), raw()));
    }

    /** Its children in order, for a range `for`. The loop may move or destroy the child at hand. */
    children_range children() const noexcept;

    /** The descendant at a path of names such as "door/handle", or null. See varve_find_path. */
    entity find_path(zstring path) const {
        return beside(raw() ? varve_find_path(raw_world(), raw(), path.c_str()) : 0);
    }

    /* ---- References ---- */

    /** Whether a reference in its component `T` holds the target. */
    template <class T> bool refers_to(entity_id target) const {
        const varve_component type = detail::reference_id_of<T>(owner_);
        return type.id && varve_refers_to(raw_world(), raw(), type, target.raw());
    }

    /** The entities whose component `T` refers to this one, by ascending slot. With no `T`, any component. */
    template <class T = void> entity_list referrers() const;

    /** The referrers through `T`, then theirs, and so on: each once, the nearest first. */
    template <class T = void> entity_list referrers_transitive() const;

    /** The live entities that it refers to through `T`, then those that they refer to, and so on. */
    template <class T = void> entity_list targets_transitive() const;

    /* ---- Scenes ---- */

    /** Hands a scene event to its behaviours, and to those along a route. Returns whether one consumed it. */
    template <class Event> bool scene_send(const Event &event, varve_route route = VARVE_ROUTE_ENTITY) const {
        static_assert(std::is_copy_constructible_v<Event>,
                      "a scene event is copied: give it a copy constructor");
        /* Nothing can wait for a type that a callback cannot register yet. */
        const varve_component type =
            owner_ ? detail::want_type(*owner_, *detail::info_of<Event>()).id : varve_component{0};
        const varve_scene_event sent{type, &event, raw(), route, {0}};
        bool is_consumed = false;
        return (type.id || !owner_) &&
               detail::checked(owner_, varve_scene_send, raw_world(), &sent, &is_consumed) && is_consumed;
    }

  private:
    friend class entity_changes<entity>;
    friend class children_range;

    detail::route route() const noexcept {
        return {owner_, nullptr};
    }

    varve_world *raw_world() const noexcept {
        return detail::raw_world(owner_);
    }

    bool has_id(varve_component type) const noexcept {
        return varve_has(raw_world(), raw(), type);
    }

    entity beside(varve_entity other) const noexcept {
        return {owner_, entity_id(other)};
    }

    template <class T, class Lister> entity_list list(Lister lister) const;
    template <class T, class Call> entity_list follow(Call call) const;

    detail::state *owner_ = nullptr;
    entity_id id_;
};

/** An entity's children. */
class children_range {
  public:
    class iterator : public detail::entity_iterator<iterator> {
      public:
        iterator() noexcept = default;

        explicit iterator(entity at) noexcept
            : at_(at), next_(at.beside(varve_next_sibling(at.raw_world(), at.raw()))) {
        }

        entity operator*() const noexcept {
            return at_;
        }

        iterator &operator++() noexcept {
            return *this = iterator(next_);
        }

        bool operator==(const iterator &other) const noexcept {
            return at_.id() == other.at_.id();
        }

      private:
        entity at_;
        entity next_;
    };

    explicit children_range(entity parent) noexcept : parent_(parent) {
    }

    iterator begin() const noexcept {
        return iterator(parent_.beside(varve_first_child(parent_.raw_world(), parent_.raw())));
    }

    iterator end() const noexcept {
        return iterator(entity());
    }

  private:
    entity parent_;
};

/** Entities that a call has listed. It is a copy, so the world may change while you go through it. */
class entity_list {
  public:
    class iterator : public detail::entity_iterator<iterator> {
      public:
        iterator() noexcept = default;

        iterator(detail::state *owner, const varve_entity *at) noexcept : owner_(owner), at_(at) {
        }

        entity operator*() const noexcept {
            return {owner_, entity_id(*at_)};
        }

        iterator &operator++() noexcept {
            ++at_;
            return *this;
        }

        bool operator==(const iterator &other) const noexcept {
            return at_ == other.at_;
        }

      private:
        detail::state *owner_ = nullptr;
        const varve_entity *at_ = nullptr;
    };

    entity_list() noexcept = default;

    /* `lister` fills an array and returns how many there are, as the C API's calls do. */
    template <class Lister> entity_list(detail::state *owner, Lister lister) : owner_(owner) {
        count_ = lister(few_, few);
        if (count_ > few) {
            count_ = many_.allocate(owner->world, count_) ? lister(many_.data(), many_.size()) : 0;
        }
    }

    entity_list(entity_list &&other) noexcept {
        *this = std::move(other);
    }

    entity_list &operator=(entity_list &&other) noexcept {
        std::swap(owner_, other.owner_);
        std::swap(count_, other.count_);
        std::swap(few_, other.few_);
        std::swap(many_, other.many_);
        return *this;
    }

    size_t size() const noexcept {
        return count_;
    }

    bool empty() const noexcept {
        return count_ == 0;
    }

    entity operator[](size_t index) const noexcept {
        return *iterator(owner_, items() + index);
    }

    iterator begin() const noexcept {
        return {owner_, items()};
    }

    iterator end() const noexcept {
        return {owner_, items() + count_};
    }

  private:
    static constexpr size_t few = 16;

    const varve_entity *items() const noexcept {
        return many_.data() ? many_.data() : few_;
    }

    detail::state *owner_ = nullptr;
    size_t count_ = 0;
    varve_entity few_[few] = {};
    detail::heap_array<varve_entity> many_;
};

inline children_range entity::children() const noexcept {
    return children_range(*this);
}

template <class T, class Lister> entity_list entity::list(Lister lister) const {
    varve_component type{0};
    if constexpr (!std::is_void_v<T>) {
        if (!(type = detail::reference_id_of<T>(owner_)).id) {
            return {};
        }
    }
    return {owner_, [&](varve_entity *out, size_t capacity) {
                return lister(raw_world(), raw(), type, out, capacity);
            }};
}

template <class T, class Call> entity_list entity::follow(Call call) const {
    return list<T>([&](auto... arguments) {
        size_t count = 0;
        return detail::checked(owner_, call, arguments..., &count) ? count : 0;
    });
}

template <class T> entity_list entity::referrers() const {
    return list<T>(varve_referrers);
}

template <class T> entity_list entity::referrers_transitive() const {
    return follow<T>(varve_referrers_transitive);
}

template <class T> entity_list entity::targets_transitive() const {
    return follow<T>(varve_targets_transitive);
}

} // namespace varve

#endif
