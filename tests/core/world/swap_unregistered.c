/* Swapping worlds of which only one has ever had some types. */
#include "tests/support/fixture.h"

#include <stdio.h>

WORLD_TEST(swap, leaves_no_trace_of_resources_whose_types_one_world_never_had) {
    varve_world *staging = fixture_twin(f);
    for (int i = 0; i < 100; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "Plugin%d", i);
        const varve_component type =
            varve_register(f->world, &(varve_component_desc){.name = name, .size = 4});
        CHECK_OK(f->world, varve_resource_set(f->world, type, NULL));
        CHECK_OK(f->world, varve_unregister(f->world, type));
    }
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, &(Health){3}));
    CHECK_OK(f->world, varve_world_swap(f->world, staging));

    varve_snapshot *snapshot = varve_snapshot_take(staging, 0);
    CHECK_OK(staging, varve_resource_remove(staging, f->health, NULL));
    CHECK_OK(staging, varve_snapshot_restore(staging, snapshot, 0));
    CHECK_OK(staging, varve_world_swap(staging, f->world));
    CHECK_EQ(((const Health *)varve_resource(f->world, f->health))->points, 3);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(staging);
}
