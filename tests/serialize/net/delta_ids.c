/* Persistent ids are outside the checksum, so two worlds that a delta takes for equal may have different
 * ones. */
#include "tests/support/sample.h"

#include <varve/net.h>

WORLD_TEST(delta_ids, a_delta_applies_whichever_ids_the_receiver_has) {
    enum {
        COUNT = 100
    };
    varve_world *sender = f->world, *receiver = fixture_twin(f);
    varve_entity entities[COUNT];
    spawn_numbered(sender, f->health, COUNT, entities);
    spawn_numbered(receiver, f->health, COUNT, NULL);
    for (size_t i = 0; i < COUNT; i++) {
        CHECK((i % 2 == 0 || varve_ensure_id(sender, entities[i])) &&
              (i % 3 == 0 || varve_ensure_id(receiver, entities[i])));
    }
    varve_snapshot *before = varve_snapshot_take(sender, 0);
    for (size_t i = 0; i < COUNT; i += 5) {
        CHECK_OK(sender, varve_destroy(sender, entities[i]));
        CHECK_OK(sender, varve_set_id(sender, entities[i + 1], 1 + i));
        CHECK_OK(sender, varve_set_id(sender, entities[i + 2], 0));
    }
    const varve_entity newcomer = varve_create(sender);
    varve_snapshot *after = varve_snapshot_take(sender, 0);
    varve_bytes delta = {0};
    CHECK_EQ(varve_delta_write(before, after, &delta, NULL, NULL), VARVE_OK);
    CHECK_OK(receiver, varve_delta_apply(receiver, delta.data, delta.size, 0));
    CHECK_EQ(varve_checksum(receiver, 0), varve_checksum(sender, 0));
    CHECK_VALID(receiver);
    for (size_t i = 0; i < COUNT; i += 5) {
        CHECK_EQ(varve_find_id(receiver, 1 + i), entities[i + 1]);
    }
    CHECK_EQ(varve_id_of(receiver, newcomer), 0);
    varve_bytes_release(&delta);
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
    varve_world_destroy(receiver);
}
