/* External state in JSON. */
#include "tests/support/engine.h"
#include "tests/support/fixture.h"

#include <varve/json.h>

WORLD_TEST(json, carries_external_state) {
    static engine physics;
    const varve_external_desc desc = engine_desc(&physics);
    CHECK(varve_external_register(f->world, &desc).id);
    engine_fill(&physics, 300, 200);
    varve_bytes text = {0};
    CHECK_OK(f->world, varve_json_save_memory(f->world, &text, NULL));
    const uint64_t checksum = varve_checksum(f->world, VARVE_CHECKSUM_PRESENT);
    engine_fill(&physics, 1, 1);
    CHECK_OK(f->world, varve_json_load_memory(f->world, text.data, text.size,
                                              &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK(engine_is(&physics, 300, 200));
    CHECK_EQ(varve_checksum(f->world, VARVE_CHECKSUM_PRESENT), checksum);
    varve_bytes_release(&text);
}
