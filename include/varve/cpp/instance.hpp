/* Linked prefabs: instances that follow edits to their prefab, except where they override it. See instance.h.
 *
 *     varve::prefabs_open(world);
 *     varve::entity gate = varve::instantiate_linked(tower);
 *     gate.mut<Health>().points = 20;     // an override
 *     tower.mut<Health>().armour = 3;     // an edit to the prefab
 *     varve::update_instances(world);     // the gate has 20 points and 3 armour
 *
 * Only reflected members are compared and passed on. */
#ifndef VARVE_CPP_INSTANCE_HPP
#define VARVE_CPP_INSTANCE_HPP

#include <varve/cpp/world.hpp>

namespace varve {

namespace detail {

/* Makes a structural call that returns an entity. */
template <class Function, class... Arguments>
entity entity_from(world_ref world, const char *action, Function function, Arguments... arguments) {
    varve_entity result = 0;
    outside_loops(world.state(), action, [&] { return made(result = function(world.raw(), arguments...)); });
    return world.entity(entity_id(result));
}

/* Makes a structural call about one entity. */
template <class Function, class... Arguments>
status change_instance(entity e, const char *action, Function function, Arguments... arguments) {
    return outside_loops(e.world().state(), action, function, e.world().raw(), e.raw(), arguments...);
}

} // namespace detail

/** Lets a world have linked prefabs. Call it before making or loading any. prefabs_open_json also reads them
 * from a folder. */
inline status prefabs_open(world_ref world, const varve_prefabs_desc &desc = {}) {
    return detail::outside_loops(world.state(), "open prefabs", varve_prefabs_open, world.raw(), &desc);
}

/* ---- Instances ---- */

/** Makes an instance that keeps its link to the prefab, under a parent or as a root. */
inline entity instantiate_linked(entity prefab_root, entity_id parent = {}) {
    return detail::entity_from(prefab_root.world(), "make a linked instance", varve_instantiate_linked,
                               prefab_root.raw(), parent.raw());
}

/** Makes a variant: a linked instance that is itself the root of a prefab. */
inline entity create_variant(entity prefab_root, entity_id parent = {}) {
    return detail::entity_from(prefab_root.world(), "make a variant", varve_create_variant, prefab_root.raw(),
                               parent.raw());
}

/** Passes every edit to a prefab on to its instances. */
inline status update_instances(world_ref world) {
    return detail::outside_loops(world.state(), "update instances", varve_update_instances, world.raw());
}

/** Turns an instance into ordinary entities, which keep their values. */
inline status unpack_instance(entity root) {
    return detail::change_instance(root, "unpack an instance", varve_unpack_instance);
}

/** The entity of a prefab that this part of an instance came from, or null if it is not a part. */
inline entity instance_source(entity part) noexcept {
    return part.world().entity(entity_id(varve_instance_source(part.world().raw(), part.raw())));
}

/** The root of the instance that this entity is a part of, or null. */
inline entity instance_root(entity part) noexcept {
    return part.world().entity(entity_id(varve_instance_root(part.world().raw(), part.raw())));
}

/* ---- Overrides ---- */

/** One way in which an instance differs from its prefab. See varve_override. */
struct instance_override {
    varve_override_kind kind;
    varve_component component; /**< null unless it is about one */
    varve::entity entity;
    varve::entity source; /**< the entity's, or the child that was removed; null for an added child */
    const char *path;     /**< such as "Health.points"; it lasts as long as its list */
};

/** The result of overrides_of. It is a copy, so you may revert or apply while you go through it. */
class override_list {
  public:
    override_list() noexcept = default;

    /* It is empty after raising. */
    override_list(detail::state *owner, span<const varve_override> found) {
        size_t length = 0;
        for (const varve_override &one : found) {
            length += strlen(one.path) + 1;
        }
        if (!paths_.allocate(owner->world, length) || !items_.allocate(owner->world, found.size())) {
            return;
        }
        char *path = paths_.data();
        for (size_t i = 0; i < found.size(); i++) {
            const varve_override &one = found[i];
            items_.data()[i] = {one.kind,
                                one.component,
                                {owner, entity_id(one.entity)},
                                {owner, entity_id(one.source)},
                                path};
            const size_t size = strlen(one.path) + 1;
            path = static_cast<char *>(memcpy(path, one.path, size)) + size;
        }
    }

    size_t size() const noexcept {
        return items_.size();
    }

    bool empty() const noexcept {
        return size() == 0;
    }

    const instance_override &operator[](size_t index) const noexcept {
        return begin()[index];
    }

    const instance_override *begin() const noexcept {
        return items_.data();
    }

    const instance_override *end() const noexcept {
        return begin() + size();
    }

  private:
    detail::heap_array<instance_override> items_;
    detail::heap_array<char> paths_;
};

/** An instance's overrides at and under this part, parents first. A path such as "Health" or "Health.points"
 * selects among the part's own instead. */
inline override_list overrides_of(entity part, zstring path = nullptr) {
    const world_ref world = part.world();
    detail::heap_array<varve_override> found;
    size_t count = 0;
    const auto list = [&] {
        return world.call(varve_overrides_of, part.raw(), path.c_str(), found.data(), found.size(), &count);
    };
    if (!list() || count == 0 || !found.allocate(world.raw(), count) || !list()) {
        return {};
    }
    return {world.state(), found};
}

/** Reverts the overrides that overrides_of would list, and updates instances. An added child is destroyed. */
inline status revert_overrides(entity part, zstring path = nullptr) {
    return detail::change_instance(part, "revert overrides", varve_revert_overrides, path.c_str());
}

/** Writes the overrides that overrides_of would list into the prefab, and updates instances. */
inline status apply_overrides(entity part, zstring path = nullptr) {
    return detail::change_instance(part, "apply overrides", varve_apply_overrides, path.c_str());
}

/* ---- Prefabs in files of their own ---- */

/** Gives a prefab the name by which levels refer to it, or with null takes that away. */
inline status set_prefab_name(entity prefab_root, zstring name) {
    return detail::change_instance(prefab_root, "name a prefab", varve_set_prefab_name, name.c_str());
}

/** The name by which levels refer to a prefab, or "". It lasts until the name is changed or restored. */
inline const char *prefab_name(entity prefab_root) noexcept {
    const char *name = varve_prefab_name(prefab_root.world().raw(), prefab_root.raw());
    return name ? name : "";
}

/** The prefab with this name, which is first read from its file if the world lacks it. */
inline entity load_prefab(world_ref world, zstring name) {
    return detail::entity_from(world, "load a prefab", varve_load_prefab, name.c_str());
}

} // namespace varve

#endif
