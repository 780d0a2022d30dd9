/* Rolling back across the place where a stack of layers starts again. */
#include "serialize/snapshot/part.h"
#include "tests/support/sample.h"

enum {
    COUNT = 200, /* in one chunk */
    FRAMES = 120,
    SPAN = 4 /* frames that a rollback goes back */
};

typedef struct film {
    fixture f;
    varve_entity entities[COUNT];
    varve_snapshot *frames[FRAMES];
    uint64_t checksums[FRAMES];
} film;

static const varve_layer *layer_of(const film *reel, size_t frame) {
    return varve_snapshot_chunk(reel->frames[frame], 1);
}

/* Replaces one entity, which moves two rows, and writes another. */
static void play(film *reel, size_t frame) {
    fixture *f = &reel->f;
    varve_entity *victim = &reel->entities[frame * 7 % COUNT];
    CHECK_OK(f->world, varve_destroy(f->world, *victim));
    *victim = varve_spawn(f->world, (varve_value[]){{f->health, NULL}, {f->position, NULL}}, 2);
    Position *position = varve_get_mut(f->world, reel->entities[frame * 13 % COUNT], f->position);
    position->x += (float)frame;
    reel->frames[frame] = varve_snapshot_take(f->world, 0);
    reel->checksums[frame] = varve_checksum(f->world, 0);
}

static void shoot(film *reel) {
    fixture_open(&reel->f, 0);
    const varve_column columns[] = {{reel->f.health, NULL, 0}, {reel->f.position, NULL, 0}};
    CHECK_OK(reel->f.world, varve_spawn_many(reel->f.world, columns, 2, COUNT, reel->entities));
    size_t restarts = 0;
    for (size_t frame = 0; frame < FRAMES; frame++) {
        play(reel, frame);
        restarts += frame > 0 && layer_of(reel, frame)->root != layer_of(reel, frame - 1)->root;
    }
    CHECK_LE(4, restarts);
}

static void check_restores(const film *reel, size_t frame) {
    check_context("frame %zu", frame);
    CHECK_OK(reel->f.world, varve_snapshot_restore(reel->f.world, reel->frames[frame], 0));
    CHECK_EQ(varve_checksum(reel->f.world, 0), reel->checksums[frame]);
    CHECK_VALID(reel->f.world);
}

static void finish(film *reel) {
    for (size_t frame = 0; frame < FRAMES; frame++) {
        varve_snapshot_destroy(reel->frames[frame]);
    }
    fixture_close(&reel->f);
}

Test(layers, a_short_rollback_repaints_only_the_rows_that_moved) {
    static film reel;
    shoot(&reel);
    for (size_t frame = SPAN; frame < FRAMES; frame++) {
        check_restores(&reel, frame);
        varve_store_rebase(varve_store_of(reel.f.world), reel.frames[frame - SPAN]);
        varve_row_set moved;
        varve_find_moved_rows(&reel.f.world->storage, 1, layer_of(&reel, frame - SPAN), COUNT, &moved);
        CHECK_LE(varve_row_set_count(&moved), SPAN + 1);
        check_restores(&reel, frame - SPAN);
    }
    finish(&reel);
}

Test(layers, a_restore_is_right_at_any_distance_whatever_has_gone_in_between) {
    for (size_t step = 7; step < 40; step += 10) {
        static film reel;
        shoot(&reel);
        for (size_t turn = 0; turn < FRAMES - 1; turn++) {
            varve_snapshot_destroy(reel.frames[turn * step % FRAMES]);
            reel.frames[turn * step % FRAMES] = NULL;
            for (size_t ahead = 1; ahead <= 3; ahead++) {
                const size_t frame = (turn * step + ahead * ahead * ahead) % FRAMES;
                if (reel.frames[frame]) {
                    check_restores(&reel, frame);
                }
            }
        }
        finish(&reel);
    }
}

/* Each replay starts the stack again from the same layer, while the earlier futures are still there. */
Test(layers, several_futures_of_one_frame_are_told_apart) {
    static film reel;
    shoot(&reel);
    size_t last = 0;
    while (layer_of(&reel, last + 1)->root == layer_of(&reel, last)->root) {
        last++;
    }
    varve_entity handles[COUNT];
    check_restores(&reel, last);
    varve_iter it = varve_query_iter(QUERY(reel.f.world, {reel.f.health, VARVE_READ}));
    CHECK(varve_next(&it) && it.count == COUNT);
    memcpy(handles, it.entities, sizeof handles);
    CHECK(!varve_next(&it));
    for (size_t frame = FRAMES - 3; frame < FRAMES; frame++) {
        check_restores(&reel, last);
        memcpy(reel.entities, handles, sizeof handles);
        varve_snapshot_destroy(reel.frames[frame]);
        play(&reel, frame);
        CHECK(!layer_of(&reel, frame)->below);
    }
    for (size_t frame = FRAMES - 3; frame < FRAMES; frame++) {
        check_restores(&reel, frame);
        check_restores(&reel, last + 1);
    }
    finish(&reel);
}
