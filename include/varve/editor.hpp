/* What an editor needs beyond varve.hpp: play mode, linked prefabs, persistent ids and streaming. Each
 * function has the name of its C call, without the prefix. json.hpp saves and loads levels.
 *
 * A structural call here cannot be deferred, so in a loop it fails with VARVE_ERR_BUSY. */
#ifndef VARVE_EDITOR_HPP
#define VARVE_EDITOR_HPP

#include <varve/varve.hpp>

#include <varve/cpp/instance.hpp>
#include <varve/cpp/play.hpp>
#include <varve/cpp/stream.hpp>

#endif
