/* Saving and loading JSON and levels from C++. Link varve::json to use these calls. See json.h. */
#ifndef VARVE_JSON_HPP
#define VARVE_JSON_HPP

#include <varve/json.h>
#include <varve/varve.hpp>

#include <varve/cpp/content.hpp>

#include <stdio.h>

namespace varve {

/** Saves a world to a JSON file, which is replaced atomically. */
inline status save_json(world_ref world, zstring path, const varve_save_desc &desc = {}) {
    return detail::outside_loops(world.state(), "save", varve_json_save_file, world.raw(), path.c_str(),
                                 &desc);
}

/** Saves a world into memory as JSON. A NUL follows the text. */
inline status save_json(world_ref world, bytes &out, const varve_save_desc &desc = {}) {
    return detail::outside_loops(world.state(), "save", varve_json_save_memory, world.raw(), out.raw(),
                                 &desc);
}

/** Loads a JSON file as world::load does a `.varve` file. Name every type that the text does not describe. */
template <class... Types> status load_json(world_ref world, zstring path, const varve_load_desc &desc = {}) {
    const status declared = world.declare<Types...>();
    return declared ? detail::outside_loops(world.state(), "load", varve_json_load_file, world.raw(),
                                            path.c_str(), &desc)
                    : declared;
}

/** Loads JSON text from memory, as load_json does from a path. */
template <class... Types>
status load_json_memory(world_ref world, span<const char> text, const varve_load_desc &desc = {}) {
    const status declared = world.declare<Types...>();
    return declared ? detail::outside_loops(world.state(), "load", varve_json_load_memory, world.raw(),
                                            text.data(), text.size(), &desc)
                    : declared;
}

/* ---- Levels ---- */

/** Saves the world as a level: see VARVE_SAVE_LEVEL. VARVE_ERR_BUSY during play, when the world is not the
 * one that was edited. */
inline status save_level(world_ref world, zstring path) {
    if (varve_play_inspect(world.raw()).mode != VARVE_EDITING) {
        return detail::fail(world.raw(), detail::message(VARVE_ERR_BUSY)
                                             << "cannot save the level during play: stop play first");
    }
    varve_save_desc desc{};
    desc.flags = VARVE_SAVE_LEVEL;
    return save_json(world, path, desc);
}

/** Saves one subtree as a level, which is how a prefab's file is written. */
inline status save_level(entity root, zstring path) {
    const varve_entity handle = root.raw();
    varve_save_desc desc{};
    desc.flags = VARVE_SAVE_LEVEL;
    desc.roots = &handle;
    desc.root_count = 1;
    return save_json(root.world(), path, desc);
}

/** Replaces the world's contents with a level's, as load_json does with VARVE_LOAD_REPLACE. */
template <class... Types> status load_level(world_ref world, zstring path) {
    varve_load_desc desc{};
    desc.flags = VARVE_LOAD_REPLACE;
    return load_json<Types...>(world, path, desc);
}

namespace detail {

/* The `read` of a varve_prefabs_desc, whose user data is the folder's path. */
inline varve_content *read_prefab_in(const varve_world *world, const char *name, varve_error *cause,
                                     void *folder) noexcept {
    /* The name comes from a level, which may be someone else's. */
    if (strstr(name, "../") || strstr(name, "..\\")) {
        *cause = message(VARVE_ERR_ARGUMENT) << "its name leads out of the prefabs' folder";
        return nullptr;
    }
    char path[4096];
    const int length = snprintf(path, sizeof path, "%s/%s.json", static_cast<const char *>(folder), name);
    if (static_cast<size_t>(length) >= sizeof path) {
        *cause = message(VARVE_ERR_LIMIT) << "its path is too long";
        return nullptr;
    }
    varve_json_read_desc desc{};
    desc.types = world;
    return varve_json_read_file(path, &desc, cause);
}

} // namespace detail

/** Lets a world have linked prefabs, and reads one that it lacks from `FOLDER/NAME.json`. A name that has
 * "../" in it is refused. */
inline status prefabs_open_json(world_ref world, zstring folder) {
    const char *text = folder.c_str() && *folder.c_str() ? folder.c_str() : ".";
    return detail::outside_loops(world.state(), "open prefabs", [&] {
        /* The copy lasts as long as the world, since a loader on another thread may be reading it. */
        varve_binding_keep_desc room{};
        room.size = strlen(text) + 1;
        detail::kept_block copy(world.raw(), varve_binding_keep(world.raw(), &room));
        if (!copy.get()) {
            return detail::made(copy.get());
        }
        varve_prefabs_desc desc{};
        desc.read = detail::read_prefab_in;
        desc.user = memcpy(copy.get(), text, room.size);
        const varve_status code = varve_prefabs_open(world.raw(), &desc);
        if (varve_took_effect(code)) {
            copy.release();
        }
        return code;
    });
}

/* ---- Content, for streaming ---- */

/** Reads a JSON file. Any thread. A failure is also written to `why`. */
inline content read_json(zstring path, const varve_json_read_desc &desc = {}, varve_error *why = nullptr) {
    content result;
    detail::without_world(why, [&](varve_error *cause) {
        return detail::made((result = content(varve_json_read_file(path.c_str(), &desc, cause))).raw());
    });
    return result;
}

/** Reads a JSON file with a world's types, so that an omitted field gets its present initial value, as in
 * load_json. */
inline content read_json(world_ref world, zstring path) {
    varve_json_read_desc desc{};
    desc.types = world.raw();
    content result;
    world.call([&](varve_world *raw) {
        varve_error cause{};
        if (!(result = content(varve_json_read_file(path.c_str(), &desc, &cause)))) {
            varve_report_error(raw, cause.status, cause.message);
        }
        return detail::made(result.raw());
    });
    return result;
}

/** Writes content to a JSON file, which is replaced atomically. Any thread. A failure is also written to
 * `why`. */
inline status write_json(const content &from, zstring path, const varve_write_desc &desc = {},
                         varve_error *why = nullptr) {
    return detail::without_world(why, varve_json_write_file, from.raw(), path.c_str(), &desc);
}

} // namespace varve

#endif
