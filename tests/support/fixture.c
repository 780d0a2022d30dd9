#include "tests/support/fixture.h"

void fixture_open(fixture *f, size_t chunk_size) {
    *f = (fixture){.chunk_size = chunk_size};
    varve_world *world = f->world = varve_world_create(
        &(varve_world_desc){.allocator = counter_allocator(&f->memory), .chunk_size = chunk_size});
    CHECK(world != NULL);

    const varve_component_desc owned = owned_desc(&f->tokens, "Owned");
    const varve_component_desc health = {.name = "Health",
                                         .size = sizeof(Health),
                                         .fields = &(varve_field)VARVE_FIELD(Health, points, VARVE_I32),
                                         .field_count = 1,
                                         .initial = &(Health){FULL_HEALTH}};
    f->position = VARVE_COMPONENT(world, Position, VARVE_FIELD(Position, x, VARVE_F32),
                                  VARVE_FIELD(Position, y, VARVE_F32));
    f->velocity = VARVE_COMPONENT(world, Velocity, VARVE_FIELD(Velocity, x, VARVE_F32),
                                  VARVE_FIELD(Velocity, y, VARVE_F32));
    f->health = varve_register(world, &health);
    f->score = VARVE_COMPONENT_WITH(world, VARVE_TRACK_ROWS, Score, VARVE_FIELD(Score, points, VARVE_I32));
    f->target = VARVE_COMPONENT(world, Target, VARVE_FIELD(Target, entity, VARVE_ENTITY));
    f->buffer = VARVE_COMPONENT_WITH(world, VARVE_LOCAL, Buffer, VARVE_FIELD(Buffer, handle, VARVE_I32));
    f->owned = varve_register(world, &owned);
    f->enemy = VARVE_TAG(world, Enemy);
    f->frozen = VARVE_TAG(world, Frozen);
    CHECK_OK(world, varve_last_error(world)->status);
}

void fixture_close(fixture *f) {
    counter_recover(&f->memory);
    if (f->world) {
        CHECK_VALID(f->world);
        varve_world_destroy(f->world);
    }
    CHECK_EQ(f->memory.live_bytes, 0);
    CHECK_EQ(f->memory.live_blocks, 0);
    ledger_close(&f->tokens);
}

varve_world *fixture_twin(fixture *f) {
    varve_world *twin = varve_world_create(&(varve_world_desc){
        .allocator = counter_allocator(&f->memory), .chunk_size = f->chunk_size, .like = f->world});
    CHECK(twin != NULL);
    return twin;
}

void fixture_run(void (*body)(fixture *f)) {
    static const size_t chunk_sizes[] = {TINY_CHUNK, SMALL_CHUNK, VARVE_DEFAULT_CHUNK_SIZE};
    for (size_t i = 0; i < LENGTH(chunk_sizes); i++) {
        fixture f;
        check_context("chunks of %zu bytes", chunk_sizes[i]);
        fixture_open(&f, chunk_sizes[i]);
        body(&f);
        fixture_close(&f);
    }
}
