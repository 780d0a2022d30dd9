// varve from C++17: smart pointers for what must be destroyed, default member values, a lambda as a system,
// and a component that owns a C++ object.
#include <varve/varve.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

namespace {

using World = std::unique_ptr<varve_world, decltype(&varve_world_destroy)>;
using Snapshot = std::unique_ptr<varve_snapshot, decltype(&varve_snapshot_destroy)>;

struct Position {
    float x, y;
};

struct Velocity {
    float x = 1, y = 2; // the component's initial value
};

struct Frozen {}; // a tag

// varve moves values by memcpy, which a std::vector does not allow. So the component points to one.
struct Trail {
    std::vector<Position> *points;
};

void destroy_trails(void *values, size_t count, void *) {
    for (size_t i = 0; i < count; i++) {
        delete static_cast<Trail *>(values)[i].points;
    }
}

// No exception may pass through varve: a hook that fails says so, and the call that ran it changes nothing.
bool copy_trails(void *to, const void *from, size_t count, void *) {
    size_t done = 0;
    try {
        for (; done < count; done++) {
            const std::vector<Position> *points = static_cast<const Trail *>(from)[done].points;
            static_cast<Trail *>(to)[done].points = points ? new std::vector<Position>(*points) : nullptr;
        }
        return true;
    } catch (const std::bad_alloc &) {
        destroy_trails(to, done, nullptr);
        return false;
    }
}

varve_component register_trail(varve_world *world) {
    varve_component_desc desc{};
    desc.name = "Trail";
    desc.size = sizeof(Trail);
    desc.flags = VARVE_UNSAVED | VARVE_UNHASHED; // it declares no fields, so only snapshots can hold it
    desc.copy = copy_trails;
    desc.destroy = destroy_trails;
    return varve_register(world, &desc);
}

void add_movement(varve_world *world, varve_query_desc query) {
    varve_system_desc desc{};
    desc.name = "move";
    desc.query = query;
    desc.each = [](varve_context *context, varve_iter *it) {
        auto *positions = VARVE_WRITE_AS(Position, it, 0);
        const auto *velocities = VARVE_READ_AS(Velocity, it, 1);
        auto *trails = VARVE_WRITE_AS(Trail, it, 2);
        for (size_t i = 0; i < it->count; i++) {
            trails[i].points->push_back(positions[i]);
            positions[i].x += velocities[i].x * context->delta;
            positions[i].y += velocities[i].y * context->delta;
        }
        return VARVE_CONTINUE;
    };
    varve_system_add(world, &desc);
}

World make_world() {
    varve_world_desc desc{};
    desc.on_error = [](const varve_error *error, void *) {
        std::fprintf(stderr, "%s: %s\n", varve_status_name(error->status), error->message);
        std::exit(EXIT_FAILURE);
    };
    return {varve_world_create(&desc), varve_world_destroy};
}

} // namespace

int main() {
    const World owner = make_world();
    varve_world *world = owner.get();
    const varve_component position = VARVE_COMPONENT(world, Position, VARVE_FIELD(Position, x, VARVE_F32),
                                                     VARVE_FIELD(Position, y, VARVE_F32));
    const varve_component velocity = VARVE_COMPONENT(world, Velocity);
    const varve_component frozen = VARVE_COMPONENT(world, Frozen);
    const varve_component trail = register_trail(world);
    add_movement(
        world,
        {{{position, VARVE_WRITE}, {velocity, VARVE_READ}, {trail, VARVE_WRITE}, {frozen, VARVE_WITHOUT}}});

    std::vector<Position> no_points;
    const Trail empty{&no_points};
    const varve_value values[] = {{position, nullptr}, {velocity, nullptr}, {trail, &empty}};
    const varve_entity ship = varve_spawn(world, values, std::size(values));

    const auto is_at = [&](const char *when, float y, size_t points) {
        const auto *now = VARVE_GET_AS(Position, world, ship, position);
        const size_t length = VARVE_GET_AS(Trail, world, ship, trail)->points->size();
        std::printf("%s: at (%g, %g), with a trail of length %zu\n", when, now->x, now->y, length);
        return now->y == y && length == points;
    };

    varve_step(world, 1);
    const Snapshot first{varve_snapshot_take(world, 0), varve_snapshot_destroy};
    varve_step(world, 1);
    varve_step(world, 1);
    const bool moved = is_at("after three frames", 6, 3);
    varve_snapshot_restore(world, first.get(), 0);
    const bool restored = is_at("back at the first", 2, 1);
    return moved && restored ? EXIT_SUCCESS : EXIT_FAILURE;
}
