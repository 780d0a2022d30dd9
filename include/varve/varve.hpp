/* varve for C++17, with ordinary structs and classes as components. It is header-only, over the C API.
 *
 *     struct Dialogue { std::string line; float volume = 1; };
 *     VARVE_REFLECT(Dialogue, line, volume);
 *
 *     varve::world world;
 *     varve::entity npc = world.spawn(Dialogue{"hello"});
 *     world.each([](Dialogue &d) { d.volume /= 2; });
 *
 * Nothing in the namespace varve::detail is API, nor is a member that takes or
 * returns one of its types. editor.hpp adds play mode, linked prefabs and streaming, and json.hpp the calls
 * that need varve::json. */
#ifndef VARVE_VARVE_HPP
#define VARVE_VARVE_HPP

#if !defined(__cplusplus) || (__cplusplus < 201703L && (!defined(_MSVC_LANG) || _MSVC_LANG < 201703L))
#error "varve.hpp needs C++17 or later: use <varve/varve.h> from C"
#endif

#include <varve/cpp/behaviour.hpp>
#include <varve/cpp/commands.hpp>
#include <varve/cpp/observer.hpp>
#include <varve/cpp/system.hpp>
#include <varve/cpp/timeline.hpp>
#include <varve/cpp/world.hpp>

#endif
