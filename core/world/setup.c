#include "core/world/world.h"
#include "storage/base/prefix.h"

/* ---- Pausing ---- */

varve_setup *varve_setup_pause(varve_world *world) {
    if (!world || !world->setup || varve_busy_depth(&world->storage.host.busy) != 1) {
        return NULL;
    }
    varve_setup *setup = world->setup;
    world->setup = NULL;
    varve_host_leave(varve_world_host(world));
    return setup;
}

void varve_setup_resume(varve_world *world, varve_setup *setup) {
    if (setup) {
        assert(!world->setup);
        varve_busy_enter(&varve_world_host(world)->busy,
                         "from inside a module's set-up: do that once the module is loaded");
        world->setup = setup;
    }
}

uint32_t varve_setup_build(const varve_world *world) {
    return world->setup ? world->setup->builds.arriving : 0;
}

/* ---- Types ---- */

varve_type *varve_setup_successor(const varve_setup *setup, uint32_t id) {
    for (size_t i = 0; i < setup->successors.count; i++) {
        if (setup->successors.items[i]->id == id) {
            return setup->successors.items[i];
        }
    }
    return NULL;
}

static varve_status claim(varve_world *world, const varve_setup *setup, varve_type *type) {
    type->module = setup->module;
    return varve_type_open_lease(varve_world_host(world), type, NULL) ? VARVE_OK : VARVE_ERR_MEMORY;
}

static varve_status add_successor(varve_world *world, varve_setup *setup, const varve_component_desc *desc,
                                  uint32_t id) {
    varve_memory *memory = &world->storage.memory;
    if (!VARVE_RESERVE(memory, &setup->successors, setup->successors.count + 1, "a module")) {
        return VARVE_ERR_MEMORY;
    }
    varve_type *type;
    varve_status status = varve_type_create(memory, desc, id, &type);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_type *earlier = varve_setup_successor(setup, id);
    if (earlier) {
        status = varve_type_match_again(memory->host, earlier, type);
        varve_type_release(memory, type);
        return status;
    }
    setup->successors.items[setup->successors.count++] = type;
    return claim(world, setup, type);
}

varve_status varve_setup_register(varve_world *world, varve_setup *setup, const varve_component_desc *desc,
                                  uint32_t *id) {
    static const char library_prefix[] = "varve.";
    varve_storage *storage = &world->storage;
    const varve_type *known = desc && desc->name ? varve_storage_lookup(storage, desc->name) : NULL;
    if (known && known->module == setup->module && known->id < setup->first_new_id) {
        *id = known->id;
        return add_successor(world, setup, desc, known->id);
    }
    const varve_status status = varve_storage_register(storage, desc, id);
    if (status != VARVE_OK || known) {
        return status;
    }
    varve_type *type = storage->registry.items[*id].type;
    return varve_has_prefix(type->desc.name, library_prefix) ? VARVE_OK : claim(world, setup, type);
}

/* ---- Lists of code ---- */

static void exchange_items(char *one, char *other, size_t size) {
    for (size_t byte = 0; byte < size; byte++) {
        VARVE_EXCHANGE(char, one[byte], other[byte]);
    }
}

static void reverse(char *list, size_t size, size_t first, size_t end) {
    for (; first + 1 < end; first++, end--) {
        exchange_items(list + first * size, list + (end - 1) * size, size);
    }
}

/* The first item from `at` on that is of this build, or else `count`. */
static size_t find_build(const char *list, size_t count, size_t size, uint32_t (*build_of)(const void *item),
                         uint32_t build, size_t at) {
    while (at < count && build_of(list + at * size) != build) {
        at++;
    }
    return at;
}

size_t varve_hand_over(void *items, size_t count, size_t size, uint32_t (*build_of)(const void *item),
                       varve_build_pair builds) {
    char *list = items;
    const size_t first_arriving = find_build(list, count, size, build_of, builds.arriving, 0);
    size_t next = first_arriving, place = SIZE_MAX; /* the next item to arrive, and where it goes */
    for (size_t i = 0;
         (i = find_build(list, first_arriving, size, build_of, builds.leaving, i)) < first_arriving;) {
        if (next < count) {
            exchange_items(list + i * size, list + next * size, size);
            next = find_build(list, count, size, build_of, builds.arriving, next);
        }
        place = ++i;
    }
    /* Each run of extra items is rotated forward. */
    while (place != SIZE_MAX && next < count) {
        size_t end = next;
        while (end < count && build_of(list + end * size) == builds.arriving) {
            end++;
        }
        reverse(list, size, place, next);
        reverse(list, size, next, end);
        reverse(list, size, place, end);
        place += end - next;
        next = find_build(list, count, size, build_of, builds.arriving, end);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (build_of(list + i * size) != builds.leaving) {
            memmove(list + kept++ * size, list + i * size, size);
        }
    }
    return kept;
}
