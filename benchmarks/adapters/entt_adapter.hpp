/* What the files of the EnTT adapter share. They are compiled twice, each time in a namespace of its own:
 * with 32-bit handles, as EnTT's are, and with 64-bit ones for larger worlds. */
#ifndef VARVE_BENCHMARKS_ENTT_ADAPTER_HPP
#define VARVE_BENCHMARKS_ENTT_ADAPTER_HPP

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>

#include <entt/entity/group.hpp>
#include <entt/entity/mixin.hpp>
#include <entt/entity/registry.hpp>

#include "benchmarks/scenes/movers.h"

#ifdef BENCH_ENTT_WIDE
#define PEER peer_wide
#define PEER_HANDLE std::uint64_t
#else
#define PEER peer_narrow
#define PEER_HANDLE std::uint32_t
#endif

namespace PEER {

enum class Entity : PEER_HANDLE {
};

/* The handle of a registry whose storages send no signals, and so can have no groups or watchers. */
enum class Quiet : PEER_HANDLE {
};

struct Tag {};

} // namespace PEER

template <typename Type> struct entt::storage_type<Type, PEER::Quiet> {
    using type = basic_storage<Type, PEER::Quiet>;
};

template <> struct entt::storage_type<PEER::Tag, PEER::Entity> {
    using type = basic_storage<PEER::Tag, PEER::Entity>;
};

namespace PEER {

using Registry = entt::basic_registry<Entity>;
using QuietRegistry = entt::basic_registry<Quiet>;
template <typename Type, typename Handle = Entity> using Storage = entt::storage_for_t<Type, Handle>;

template <typename Handle> std::span<Handle> make_handles(const bench_trial *trial) {
    return {static_cast<Handle *>(trial_array(trial, trial->entities, sizeof(Handle))), trial->entities};
}

/* Never destroyed, like the other libraries' worlds, so that a cold pass inherits no memory from its warm-up.
 */
template <typename Type, typename... Arguments>
Type &make_lasting(const bench_trial *trial, Arguments... arguments) {
    return *new (trial_array(trial, 1, sizeof(Type))) Type(arguments...);
}

/* Visits the first `count` values of storages that are in the same order, a page at a time as plain arrays,
 * which is faster than each(). A group keeps its members at the front of the storages that it owns. */
template <typename Visit, typename Lead, typename... Rest>
void each_page(size_t count, Visit visit, Lead &lead, Rest &...rest) {
    constexpr size_t page = ENTT_PACKED_PAGE;
    for (size_t first = 0; first < count; first += page) {
        visit(std::min(page, count - first), lead.data() + first, lead.raw()[first / page],
              rest.raw()[first / page]...);
    }
}

/* The same, an entity at a time. */
template <typename Visit, typename... Pools> void each_row(size_t count, Visit visit, Pools &...pools) {
    auto visit_page = [&visit](size_t rows, const Entity *entities, auto *...values) {
        for (size_t i = 0; i < rows; i++) {
            visit(entities[i], values[i]...);
        }
    };
    each_page(count, visit_page, pools...);
}

template <typename Group> void step_all(const Group &movers) {
    auto step = [](size_t rows, const Entity *, Position *positions, const Velocity *velocities) {
        advance_all(positions, velocities, rows);
    };
    each_page(movers.size(), step, *movers.template storage<Position>(),
              *movers.template storage<Velocity>());
}

/* Archives over a buffer that is known to be large enough. */
struct Writer {
    char *next;

    template <typename Type> void operator()(const Type &value) {
        std::memcpy(next, &value, sizeof value);
        next += sizeof value;
    }
};

struct Reader {
    const char *next;

    template <typename Type> void operator()(Type &value) {
        std::memcpy(&value, next, sizeof value);
        next += sizeof value;
    }
};

/* entt_suite.cpp */
bench_function suite_create, suite_insert, suite_destroy, suite_get, suite_remove_add, suite_add_remove,
    suite_loops, suite_threads, suite_binary;
/* entt_sorted.cpp */
bench_function sorted_by_comparison, sorted_by_radix;
/* entt_frame.cpp */
bench_function hierarchy, frame;
/* entt_joins.cpp */
bench_function iterate_sparse, iterate_toggled;

} // namespace PEER

#endif
