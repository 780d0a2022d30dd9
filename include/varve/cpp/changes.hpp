/* The structural calls. An entity and a world share them with their counterparts in a command buffer.
 *
 * In a loop, an observer, a hook or a system they are recorded, and take effect in order once that has ended.
 * One that no longer makes sense by then is skipped: see commands.h. */
#ifndef VARVE_CPP_CHANGES_HPP
#define VARVE_CPP_CHANGES_HPP

#include <varve/cpp/operations.hpp>

namespace varve {

namespace detail {

template <class T> constexpr bool check_references() {
    static_assert(
        has_references<T>(),
        "this component has no reference: give it a varve::reference member, and name that in VARVE_REFLECT");
    return true;
}

template <class T> varve_component reference_id_of(state *owner) {
    static_assert(check_references<T>());
    return id_of<T>(owner);
}

template <class Edge, class Member> constexpr bool is_list_of() {
    if constexpr (form_of<Member>() == form::vector) {
        return std::is_same_v<item_of<Member>, Edge>;
    } else {
        return false;
    }
}

template <class Edge, class... Members> constexpr bool has_list_of(const members<Members...> *) {
    return (is_list_of<Edge, Members>() || ...);
}

} // namespace detail

/** The structural calls on one entity. `Self` is varve::entity or varve::deferred_entity. */
template <class Self> class entity_changes {
  public:
    /** Adds these components or replaces their values, all or nothing. Pass a value with std::move to spare
     * its copy. */
    template <class Value, class... More> status set(Value &&value, More &&...more) const {
        static_assert(detail::are_distinct<std::decay_t<Value>, std::decay_t<More>...>(),
                      "an entity has one value of each type: name each once");
        detail::edit change = about();
        if constexpr (sizeof...(More) == 0) {
            return detail::give(to(), detail::operations::set(), change, std::forward<Value>(value));
        } else {
            return detail::give(to(), detail::operations::set_many(), change, std::forward<Value>(value),
                                std::forward<More>(more)...);
        }
    }

    /** Adds a component with this value. VARVE_ERR_EXISTS if the entity has it. */
    template <class Value> status add(Value &&value) const {
        detail::edit change = about();
        return detail::give(to(), detail::operations::add(), change, std::forward<Value>(value));
    }

    /** Adds a tag, or a component with its default value. VARVE_ERR_EXISTS if the entity has it. */
    template <class T> status add() const {
        static_assert(std::is_default_constructible_v<T>,
                      "this component has no default: pass a value, as in add(T{...})");
        return detail::perform_on<T>(to(), detail::operations::add(), about());
    }

    /** Removes a component and destroys its value. It succeeds if the entity does not have it. */
    template <class T> status remove() const {
        return detail::perform_on<T>(to(), detail::operations::remove(), about());
    }

    /** Destroys the entity and its subtree. */
    status destroy() const {
        return change(detail::operations::destroy(), about());
    }

    /** Switches a component on or off. While it is off it keeps its value, and queries treat it as absent. */
    template <class T> status toggle(bool on) const {
        static_assert((detail::traits_of<T>().flags & VARVE_TOGGLE) != 0,
                      "this component has no switch: declare VARVE_TRAITS(Type, varve::toggled)");
        return detail::perform_on<T>(to(), detail::operations::toggle(), about({}, on));
    }

    /** Takes a component off the entity, and keeps its value for `attach`. See detach.h. */
    template <class T> status detach() const {
        return detail::perform_on<T>(to(), detail::operations::detach(), about());
    }

    /** Gives a detached component back to the entity. */
    template <class T> status attach() const {
        return detail::perform_on<T>(to(), detail::operations::attach(), about());
    }

    /** Makes the entity refer to a live target through `T`, which has exactly one reference or one list of
     * them. It adds the component if need be. See varve_link. */
    template <class T> status link(entity_id target) const {
        static_assert(detail::check_references<T>());
        return detail::perform_on<T>(to(), detail::operations::link(), about(target));
    }

    /** Links the entity to a target with the data of the edge, which is an item of the list in `T`. The
     * item's own reference is ignored. */
    template <class T, class Edge> status link(entity_id target, const Edge &edge) const {
        static_assert(detail::check_references<T>());
        static_assert(
            detail::has_list_of<Edge>(&detail::members_of<T>) && !detail::has_hooks<Edge>(),
            "an edge is plain data, and an item of a reflected vector in the component: for any other, "
            "use set or mut");
        detail::edit linking = about(target);
        linking.bytes = &edge;
        linking.byte_count = sizeof edge;
        return detail::perform_on<T>(to(), detail::operations::link(), linking);
    }

    /** Takes a target out of the references in `T`. The component stays. */
    template <class T> status unlink(entity_id target) const {
        static_assert(detail::check_references<T>());
        return detail::perform_on<T>(to(), detail::operations::unlink(), about(target));
    }

    /** Gives the entity a name, which need not be unique. The empty name removes it. */
    status set_name(zstring name) const {
        detail::edit naming = about();
        naming.bytes = name.c_str();
        return change(detail::operations::set_name(), naming);
    }

    /** Makes the entity the last child of a parent, or with `{}` a root. */
    status set_parent(entity_id parent) const {
        return change(detail::operations::set_parent(), about(parent));
    }

    /** Moves the entity to just before a sibling, under that one's parent. */
    status insert_before(entity_id sibling) const {
        return change(detail::operations::insert_before(), about(sibling));
    }

    /** Switches the entity on or off. While it is off, queries skip it and all that lies under it. */
    status set_active(bool is_active) const {
        return change(detail::operations::set_active(), about({}, is_active));
    }

    /** Makes the entity the root of a prefab, or ends that. Queries skip a prefab and all that lies under it.
     */
    status set_prefab_root(bool is_root = true) const {
        return change(detail::operations::set_prefab_root(), about({}, is_root));
    }

    /** Copies the entity and its subtree, under a parent or as a root. Handles into the subtree are remapped.
     */
    Self clone(entity_id parent = {}) const {
        return copy(detail::operations::clone(), parent);
    }

    /** Makes an instance of this prefab, under a parent or as a root. */
    Self instantiate(entity_id parent = {}) const {
        return copy(detail::operations::instantiate(), parent);
    }

  private:
    detail::route to() const noexcept {
        return static_cast<const Self &>(*this).route();
    }

    detail::edit about(entity_id other = {}, bool flag = false) const noexcept {
        return {static_cast<const Self &>(*this).id().raw(), other.raw(), flag};
    }

    status change(const detail::operation &kind, detail::edit arguments) const {
        return detail::perform(to(), kind, arguments);
    }

    Self copy(const detail::operation &kind, entity_id parent) const {
        detail::edit copying = about(parent);
        detail::perform(to(), kind, copying);
        return Self(to(), entity_id(copying.made));
    }
};

/** The structural calls on a world. `Self` is varve::world_ref or varve::commands, and `Entity` its entities.
 */
template <class Self, class Entity> class world_changes {
  public:
    /** Makes an entity with these components. If that is deferred, the entity is a placeholder, which is
     * never alive. Later deferred calls accept it, and in a reflected member it becomes the real handle. */
    template <class... Values> Entity spawn(Values &&...values) const {
        static_assert(detail::are_distinct<void, std::decay_t<Values>...>(),
                      "an entity has one value of each type: name each once");
        detail::edit change;
        detail::give(to(), detail::operations::spawn(), change, std::forward<Values>(values)...);
        return Entity(to(), entity_id(change.made));
    }

    /** The entity with this handle, whether or not it is alive. */
    Entity entity(entity_id id) const noexcept {
        return Entity(to(), id);
    }

    /** Adds a resource or replaces its value. */
    template <class Value> status set_resource(Value &&value) const {
        detail::edit change;
        return detail::give(to(), detail::operations::set_resource(), change, std::forward<Value>(value));
    }

    /** Removes a resource and destroys its value. It succeeds if there is none. */
    template <class T> status remove_resource() const {
        return detail::perform_on<T>(to(), detail::operations::remove_resource(), {});
    }

    /** Sends an event. A system takes a varve::sender instead, so that the schedule knows of it. */
    template <class Event> status send(Event &&event) const {
        detail::edit change;
        return detail::give(to(), detail::operations::send(), change, std::forward<Event>(event));
    }

  private:
    detail::route to() const noexcept {
        return static_cast<const Self &>(*this).route();
    }
};

} // namespace varve

#endif
