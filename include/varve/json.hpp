/* Saving and loading JSON from C++. Link varve::json to use these calls. See json.h. */
#ifndef VARVE_JSON_HPP
#define VARVE_JSON_HPP

#include <varve/json.h>
#include <varve/varve.hpp>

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

} // namespace varve

#endif
