/* Persistent ids, and streaming, which matches entities by them. See id.h and stream.h.
 *
 *     const varve::content cell = varve::stream_capture(cellar);
 *     varve::stream_unload(cellar);
 *     varve::stream_load(world, cell);
 *
 * Declare the content's types before loading it: see world::load. */
#ifndef VARVE_CPP_STREAM_HPP
#define VARVE_CPP_STREAM_HPP

#include <varve/cpp/content.hpp>
#include <varve/cpp/world.hpp>

namespace varve {

/* ---- Persistent ids ---- */

/** The entity's persistent id, or 0 if it has none or is dead. entity::id is its handle, not this. */
inline varve_id id_of(entity e) noexcept {
    return varve_id_of(e.world().raw(), e.raw());
}

/** The entity's persistent id, which it is first given if it has none. */
inline varve_id ensure_id(entity e) {
    varve_id id = id_of(e);
    if (!id) {
        detail::outside_loops(e.world().state(), "give an id",
                              [&] { return detail::made(id = varve_ensure_id(e.world().raw(), e.raw())); });
    }
    return id;
}

/** The entity with this persistent id, or null. */
inline entity find_id(world_ref world, varve_id id) {
    return world.entity(entity_id(varve_find_id(world.raw(), id)));
}

/* ---- Streaming ---- */

/** Copies a subtree as a level, with its references to entities outside. */
inline content stream_capture(entity root) {
    const varve_entity handle = root.raw();
    varve_save_desc desc{};
    desc.flags = VARVE_SAVE_LEVEL;
    desc.roots = &handle;
    desc.root_count = 1;
    content result;
    detail::outside_loops(root.world().state(), "capture a subtree", [&] {
        result = content(varve_stream_capture(root.world().raw(), &desc));
        return detail::made(result.raw());
    });
    return result;
}

/** Takes a subtree out of the world, and saves nothing. Its entities that others refer to are then away. */
inline status stream_unload(entity root) {
    return detail::outside_loops(root.world().state(), "unload a subtree", varve_stream_unload,
                                 root.world().raw(), root.raw());
}

/** Whether the entity is alive, but only holds the place of one that is not loaded. */
inline bool is_away(entity e) noexcept {
    return varve_is_away(e.world().raw(), e.raw());
}

/** Loads content over the entities that have its ids, and creates the rest, all or nothing. */
inline status stream_load(world_ref world, const content &from, const varve_stream_desc &desc = {}) {
    return detail::outside_loops(world.state(), "load", varve_stream_load, world.raw(), from.raw(), &desc);
}

/** A stream_load that is spread over several frames. One thread at a time may use it. Make it and end it on
 * the world's thread. It may outlive its world. */
class loader {
  public:
    /** A null loader. */
    loader() noexcept = default;

    /** Begins a load, with the types that the world has now. */
    explicit loader(world_ref world, const varve_stream_desc &desc = {}) : load_(world.state()) {
        if (load_.world_state()) {
            detail::outside_loops(world.state(), "make a loader", [&] {
                return detail::made(load_.raw = varve_loader_create(world.raw(), &desc));
            });
        }
    }

    /** Checks and converts the content, which is not needed afterwards. Any thread, while the world runs. A
     * failure is also written to `why`. After one that took effect, such as a missing prefab, you can commit.
     */
    status prepare(const content &from, varve_error *why = nullptr) {
        return detail::without_world(why, [&](varve_error *cause) {
            return load_.owner() ? varve_loader_prepare(raw(), from.raw(), cause)
                                 : (*cause = detail::no_world()).status;
        });
    }

    /** Loads the next `count` entities, or with 0 all that remain. */
    status commit(size_t count = 0) {
        return detail::outside_loops(load_.owner(), "load", varve_loader_commit, raw(), count);
    }

    /** How many entities have yet to be committed. It is at least 1 until the last step has been taken. */
    size_t remaining() const noexcept {
        return varve_loader_remaining(raw());
    }

    /** Whether it is not null. */
    explicit operator bool() const noexcept {
        return raw() != nullptr;
    }

    /** The C API's loader. */
    varve_loader *raw() const noexcept {
        return load_.raw;
    }

  private:
    struct policy {
        static void end(varve_world *, varve_loader *raw) noexcept {
            varve_loader_destroy(raw);
        }
    };

    detail::owned<varve_loader, policy> load_;
};

} // namespace varve

#endif
