/* A delta takes a world exactly from one snapshot to another. */
#include "tests/serialize/net/peers.h"
#include "tests/support/sample.h"

#include <string.h>

static const size_t chunk_sizes[] = {TINY_CHUNK, 700, 4096, 0};

static void apply(varve_world *world, const varve_snapshot *before, const varve_snapshot *after,
                  uint32_t flags) {
    varve_bytes bytes = {0};
    CHECK_EQ(varve_delta_write(before, after, &bytes, NULL, NULL), VARVE_OK);
    CHECK_OK(world, varve_delta_apply(world, bytes.data, bytes.size, flags));
    CHECK_VALID(world);
    varve_bytes_release(&bytes);
}

Test(delta, a_receiver_with_other_chunks_and_ids_follows_frame_by_frame) {
    for (size_t seed = 0; seed < 12; seed++) {
        peers p;
        peers_open(&p, chunk_sizes[seed % 4], chunk_sizes[seed / 3]);
        p.sender.random = seed;
        zoo_spawn(&p.sender, 20 + seed * 20);
        for (size_t frame = 0; frame < 40; frame++) {
            check_context("seed %zu, frame %zu", seed, frame);
            peers_send(&p);
            zoo_play(&p.sender, frame % 7 * (seed + 1));
        }
        peers_close(&p);
    }
}

Test(delta, the_receiver_can_simulate_on_between_deltas) {
    peers p;
    peers_open(&p, 0, 700);
    zoo_spawn(&p.sender, 100);
    for (size_t frame = 0; frame < 20; frame++) {
        zoo_play(&p.sender, 40);
        peers_send(&p);
        p.receiver.random = p.sender.random;
        zoo_play(&p.sender, 40);
        zoo_play(&p.receiver, 40);
        check_agreement(&p.sender, &p.receiver);
        varve_snapshot_destroy(p.sent);
        p.sent = varve_snapshot_take(p.sender.world, 0);
    }
    const varve_snapshot_stats sent = varve_snapshot_measure(p.sent);
    varve_snapshot *received = varve_snapshot_take(p.receiver.world, 0);
    varve_snapshot *afresh = varve_snapshot_take(p.receiver.world, VARVE_SNAPSHOT_FULL);
    CHECK_EQ(varve_snapshot_measure(received).table_count, sent.table_count);
    CHECK_EQ(varve_snapshot_measure(received).data_bytes, varve_snapshot_measure(afresh).data_bytes);
    varve_snapshot_destroy(received);
    varve_snapshot_destroy(afresh);
    peers_close(&p);
}

Test(delta, any_two_snapshots_will_do_in_either_order_and_of_two_worlds) {
    enum {
        COUNT = 10
    };
    peers p;
    zoo other;
    varve_snapshot *snapshots[COUNT];
    peers_open(&p, 700, 4096);
    zoo_open(&other, &(varve_world_desc){.chunk_size = TINY_CHUNK}, 9);
    zoo_spawn(&p.sender, 150);
    for (size_t i = 0; i < COUNT; i++) {
        zoo *z = i % 3 == 2 ? &other : &p.sender;
        if (z == &other) {
            CHECK_OK(z->world, varve_snapshot_restore(z->world, snapshots[i - 1], 0));
        } else if (i == 4) {
            CHECK_OK(z->world, varve_snapshot_restore(z->world, snapshots[0], VARVE_RESTORE_RETIRE));
        } else if (i == 7) {
            CHECK_OK(z->world, varve_world_clear(z->world));
        }
        zoo_play(z, 120);
        snapshots[i] = varve_snapshot_take(z->world, i == 3 ? VARVE_SNAPSHOT_FULL : 0);
    }
    for (size_t i = 0; i < (size_t)COUNT * COUNT; i++) {
        const varve_snapshot *before = snapshots[i / COUNT], *after = snapshots[i % COUNT];
        check_context("from %zu to %zu", i / COUNT, i % COUNT);
        apply(p.receiver.world, NULL, before, 0);
        CHECK_EQ(varve_checksum(p.receiver.world, 0), varve_snapshot_checksum(before, 0));
        apply(p.receiver.world, before, after, 0);
        CHECK_EQ(varve_checksum(p.receiver.world, 0), varve_snapshot_checksum(after, 0));
    }
    for (size_t i = 0; i < COUNT; i++) {
        varve_snapshot_destroy(snapshots[i]);
    }
    varve_world_destroy(other.world);
    peers_close(&p);
}

Test(delta, far_slots_and_worn_out_generations_arrive) {
    peers p;
    peers_open(&p, 0, 0);
    varve_world *world = p.sender.world;
    const varve_entity far = varve_create_at(world, 100000), worn = (varve_entity)UINT32_MAX << 32 | 5;
    CHECK_OK(world, varve_revive(world, worn));
    CHECK_OK(world, varve_set_parent(world, worn, far));
    CHECK_OK(world, varve_add(world, far, p.sender.types[ZOO_SEEN], NULL));
    peers_send(&p);
    CHECK_OK(world, varve_destroy(world, far));
    peers_send(&p);
    for (size_t i = 0; i < 8; i++) {
        CHECK_EQ(varve_create(p.receiver.world), varve_create(world));
    }
    peers_close(&p);
}

Test(delta, a_world_in_another_state_refuses_it) {
    peers p;
    peers_open(&p, 0, 0);
    zoo_spawn(&p.sender, 30);
    peers_send(&p);
    const uint64_t before = varve_checksum(p.sender.world, 0);
    zoo_play(&p.sender, 30);
    peers_send(&p);
    varve_world *world = p.receiver.world;
    const uint64_t epoch = varve_world_epoch(world);
    CHECK_FAILS(world, varve_delta_apply(world, p.delta.data, p.delta.size, 0), VARVE_ERR_MISMATCH,
                "cannot apply a delta: it is for a world whose checksum is");
    CHECK_EQ(varve_world_epoch(world), epoch);
    check_agreement(&p.sender, &p.receiver);

    varve_delta_info info;
    CHECK_EQ(varve_delta_peek(p.delta.data, p.delta.size, &info, NULL), VARVE_OK);
    CHECK_EQ(info.before, before);
    CHECK_EQ(info.after, varve_checksum(world, 0));
    peers_close(&p);
}

Test(delta, an_edit_does_not_build_on_bytes_that_no_checksum_covers) {
    peers p;
    peers_open(&p, 0, 0);
    const zoo *both[] = {&p.sender, &p.receiver};
    const varve_entity entity =
        varve_spawn(p.sender.world,
                    (varve_value[]){{p.sender.types[ZOO_NOISE], NULL}, {p.sender.types[ZOO_BADGE], NULL}}, 2);
    CHECK_OK(p.sender.world, varve_resource_set(p.sender.world, p.sender.types[ZOO_PADDOCK], NULL));
    peers_send(&p);
    for (size_t i = 0; i < 2; i++) {
        write_number(both[i]->world, entity, both[i]->types[ZOO_NOISE], 7 + (int32_t)i);
        memcpy(((Badge *)varve_get_mut(both[i]->world, entity, both[i]->types[ZOO_BADGE]))->code,
               i ? "a\0XY" : "a\0cd", 5);
        memcpy(((Paddock *)varve_resource_mut(both[i]->world, both[i]->types[ZOO_PADDOCK]))->sign,
               i ? "a\0XYZXYZXYZ" : "a\0cdefghijk", 12);
    }
    varve_snapshot_destroy(p.sent);
    p.sent = varve_snapshot_take(p.sender.world, 0);
    write_number(p.sender.world, entity, p.sender.types[ZOO_NOISE], 9);
    ((Badge *)varve_get_mut(p.sender.world, entity, p.sender.types[ZOO_BADGE]))->code[1] = 'b';
    ((Paddock *)varve_resource_mut(p.sender.world, p.sender.types[ZOO_PADDOCK]))->sign[1] = 'b';
    peers_send(&p);
    CHECK_TEXT(((const Paddock *)varve_resource(p.receiver.world, p.receiver.types[ZOO_PADDOCK]))->sign,
               "abcdefghijk");
    peers_close(&p);
}

/* ---- Types ---- */

Test(delta, a_world_with_no_game_code_takes_the_types_that_are_described) {
    peers p;
    peers_open(&p, 0, 0);
    varve_world *bare = varve_world_create(NULL);
    zoo_spawn(&p.sender, 60);
    CHECK_OK(p.sender.world, varve_events_open(p.sender.world, p.sender.types[ZOO_SPOT]));
    for (size_t frame = 0; frame < 30; frame++) {
        varve_snapshot *now = varve_snapshot_take(p.sender.world, 0);
        CHECK_EQ(varve_delta_write(p.sent, now, &p.delta, &(varve_delta_desc){.describe_types = true}, NULL),
                 VARVE_OK);
        if (frame == 0) {
            CHECK_FAILS(bare, varve_delta_apply(bare, p.delta.data, p.delta.size, 0), VARVE_ERR_MISMATCH,
                        "which is not registered in this world");
            CHECK(!varve_lookup(bare, "Spot").id);
        }
        CHECK_OK(bare, varve_delta_apply_with(bare, p.delta.data, p.delta.size,
                                              &(varve_delta_apply_desc){.add_types = true}));
        CHECK_EQ(varve_checksum(bare, 0), varve_snapshot_checksum(now, 0));
        varve_snapshot_destroy(p.sent);
        p.sent = now;
        zoo_play(&p.sender, 50);
        CHECK_OK(p.sender.world, varve_events_send(p.sender.world, p.sender.types[ZOO_SPOT], &(Spot){1, 2}));
    }
    CHECK_VALID(bare);
    const varve_component_desc *diet = varve_describe(bare, varve_lookup(bare, "Diet"));
    CHECK_TEXT(diet->fields[3].fields[0].enumerators[1].name, "High");
    varve_world_destroy(bare);
    peers_close(&p);
}

typedef struct Swapped {
    double unused;
    float y, x;
} Swapped;

static varve_world *world_with(const varve_component_desc *desc, const void *value) {
    varve_world *world = varve_world_create(NULL);
    CHECK(varve_spawn(world, &(varve_value){varve_register(world, desc), value}, 1) != 0);
    return world;
}

Test(delta, fields_may_lie_elsewhere_but_must_be_the_same) {
    const varve_field plain[] = {VARVE_FIELD(Spot, x, VARVE_F32), VARVE_FIELD(Spot, y, VARVE_F32)};
    const varve_field swapped[] = {VARVE_FIELD(Swapped, x, VARVE_F32), VARVE_FIELD(Swapped, y, VARVE_F32)};
    varve_component_desc desc = {.name = "Spot", .size = sizeof(Spot), .fields = plain, .field_count = 2};
    varve_world *sender = world_with(&desc, &(Spot){1, 2});
    desc.version = 1;
    varve_world *newer = world_with(&desc, &(Spot){3, 4});
    desc =
        (varve_component_desc){.name = "Spot", .size = sizeof(Swapped), .fields = swapped, .field_count = 2};
    varve_world *receiver = world_with(&desc, &(Swapped){.unused = 5, .x = 3, .y = 4});
    varve_snapshot *snapshots[] = {varve_snapshot_take(receiver, 0), varve_snapshot_take(sender, 0),
                                   varve_snapshot_take(newer, 0)};

    apply(receiver, snapshots[0], snapshots[1], 0);
    const Swapped *value = varve_get(receiver, varve_entity_at(receiver, 1), varve_lookup(receiver, "Spot"));
    CHECK(value->x == 1 && value->y == 2 && value->unused == 5);

    varve_bytes bytes = {0};
    varve_error error;
    CHECK_EQ(varve_delta_write(snapshots[1], snapshots[2], &bytes, NULL, &error), VARVE_ERR_MISMATCH);
    CHECK_ERROR(&error, VARVE_ERR_MISMATCH, "component 'Spot' has other fields, flags or another version");
    CHECK_EQ(varve_delta_write(snapshots[0], snapshots[1], &bytes, NULL, NULL), VARVE_OK);
    CHECK_FAILS(newer, varve_delta_apply(newer, bytes.data, bytes.size, 0), VARVE_ERR_MISMATCH,
                "component 'Spot', which has other fields");
    varve_bytes_release(&bytes);
    for (size_t i = 0; i < LENGTH(snapshots); i++) {
        varve_snapshot_destroy(snapshots[i]);
    }
    varve_world_destroy(sender);
    varve_world_destroy(newer);
    varve_world_destroy(receiver);
}

/* ---- The world around it ---- */

static void count_notice(const varve_notice *notice, void *count) {
    (void)notice;
    ++*(size_t *)count;
}

Test(delta, observers_hear_what_changed_and_local_values_stay) {
    peers p;
    peers_open(&p, 0, 0);
    varve_world *world = p.receiver.world;
    varve_entity entities[3];
    spawn_numbered(p.sender.world, p.sender.types[ZOO_NOISE], 3, entities);
    peers_send(&p);
    const varve_component local =
        varve_register(world, &(varve_component_desc){.name = "Sprite", .size = 4, .flags = VARVE_LOCAL});
    size_t removals = 0;
    CHECK_OK(world, varve_add(world, entities[2], local, &(int32_t){7}));
    CHECK_OK(world, varve_add(world, entities[0], local, &(int32_t){8}));
    CHECK(varve_observe(world, &(varve_observer_desc){.component = p.receiver.types[ZOO_NOISE],
                                                      .events = VARVE_ON_REMOVE,
                                                      .callback = count_notice,
                                                      .user = &removals})
              .id);
    CHECK_OK(p.sender.world, varve_destroy(p.sender.world, entities[0]));
    peers_write(&p);
    CHECK_OK(world, varve_delta_apply(world, p.delta.data, p.delta.size, VARVE_RESTORE_NOTIFY));
    CHECK_EQ(removals, 1);
    CHECK_EQ(varve_count(world, local), 1);
    CHECK_EQ(number_of(world, entities[2], local), 7);
    peers_close(&p);
}

typedef struct physics {
    uint8_t bodies[40000];
} physics;

static varve_status save_physics(varve_external_writer *writer, void *user) {
    return varve_external_write(writer, user, sizeof(physics));
}

static varve_status restore_physics(const void *data, size_t size, void *user) {
    memcpy(user, data, size);
    return VARVE_OK;
}

Test(delta, external_state_and_events_go_along) {
    static physics engines[2];
    peers p;
    peers_open(&p, 0, 0);
    const zoo *both[] = {&p.sender, &p.receiver};
    for (size_t i = 0; i < 2; i++) {
        const varve_external_desc desc = {
            .name = "physics", .save = save_physics, .restore = restore_physics, .user = &engines[i]};
        CHECK(varve_external_register(both[i]->world, &desc).id);
    }
    for (size_t i = 0; i < sizeof(physics); i++) {
        engines[0].bodies[i] = (uint8_t)(i * i >> 5);
    }
    peers_send(&p);
    engines[0].bodies[30000]++;
    CHECK_LE(peers_send(&p), 100);
    CHECK(memcmp(&engines[0], &engines[1], sizeof(physics)) == 0);

    /* A queue that has had no event counts as none, so only the sender has one in the delta's base. */
    CHECK_OK(p.sender.world, varve_events_open(p.sender.world, p.sender.types[ZOO_SPOT]));
    varve_snapshot_destroy(p.sent);
    p.sent = varve_snapshot_take(p.sender.world, 0);
    CHECK_OK(p.sender.world, varve_events_send(p.sender.world, p.sender.types[ZOO_SPOT], &(Spot){3, 4}));
    peers_send(&p);
    const varve_events events =
        varve_events_read(p.receiver.world, p.receiver.types[ZOO_SPOT], &(uint64_t){0});
    CHECK(events.count == 1 && ((const Spot *)events.items)->y == 4);
    peers_close(&p);
}

Test(delta, the_kept_snapshot_gives_way_to_compacting_and_unregistering) {
    peers p;
    peers_open(&p, 0, 0);
    varve_world *world = p.receiver.world;
    zoo_spawn(&p.sender, 300);
    peers_send(&p);
    const size_t with_snapshot = p.memory.live_bytes;
    CHECK_OK(world, varve_world_compact(world));
    CHECK_LE(p.memory.live_bytes + varve_snapshot_measure(p.sent).data_bytes, with_snapshot);
    zoo_play(&p.sender, 20);
    peers_send(&p);
    CHECK_OK(world, varve_unregister(world, p.receiver.types[ZOO_DIARY]));
    peers_close(&p);
}

/* ---- Size and cost ---- */

Test(delta, a_row_that_only_moved_is_not_sent_again) {
    typedef struct Heavy {
        uint32_t words[500];
    } Heavy;
    varve_world *world = varve_world_create(NULL);
    const varve_component heavy = VARVE_COMPONENT(world, Heavy), tag = VARVE_TAG(world, Tag);
    uint32_t noise = 1;
    for (size_t i = 0; i < 200; i++) {
        const varve_entity entity = varve_spawn(world, &(varve_value){heavy, NULL}, 1);
        Heavy *value = varve_get_mut(world, entity, heavy);
        for (size_t k = 0; k < LENGTH(value->words); k++) {
            value->words[k] = noise = noise * 1664525 + 1013904223;
        }
        CHECK_OK(world, varve_set_name(world, entity, "a name that is long enough to show in the size"));
    }
    varve_snapshot *before = varve_snapshot_take(world, 0);
    for (uint32_t slot = 1; slot <= 200; slot += 10) {
        CHECK_OK(world, varve_add(world, varve_entity_at(world, slot), tag, NULL));
    }
    varve_snapshot *after = varve_snapshot_take(world, 0);
    varve_bytes bytes = {0};
    CHECK_EQ(varve_delta_write(before, after, &bytes, &(varve_delta_desc){.compression = -1}, NULL),
             VARVE_OK);
    CHECK_LE(bytes.size, 250);
    varve_bytes_release(&bytes);
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
    varve_world_destroy(world);
}

Test(delta, words_that_stay_or_gain_alike_take_a_bit_whatever_their_magnitudes) {
    enum {
        COUNT = 1000,
        WORDS = 19
    };
    peers p;
    peers_open(&p, 0, 700);
    const varve_component_desc desc = {.name = "Wide", .size = WORDS * sizeof(float), .align = sizeof(float)};
    varve_world *world = p.sender.world;
    const varve_component wide = varve_register(world, &desc);
    varve_register(p.receiver.world, &desc);
    varve_entity entities[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const float words[WORDS] = {(float)(1 << i % 7) + 0.1F, (float)i,
                                    [WORDS - 1] = -1.5F * (float)(1 << i % 5)};
        entities[i] = varve_spawn(world, &(varve_value){wide, words}, 1);
    }
    peers_send(&p);
    for (size_t i = 0; i < COUNT; i++) {
        float *words = varve_get_mut(world, entities[i], wide);
        words[0] += 0.01F;
        words[WORDS - 1] -= 0.02F;
    }
    varve_snapshot *after = varve_snapshot_take(world, 0);
    CHECK_EQ(varve_delta_write(p.sent, after, &p.delta, &(varve_delta_desc){.compression = -1}, NULL),
             VARVE_OK);
    varve_snapshot_destroy(after);
    CHECK_LE(p.delta.size, 3 * COUNT + 200); /* three groups of words */
    peers_send(&p);
    peers_close(&p);
}

Test(delta, a_small_change_to_a_large_world_takes_few_bytes_and_little_memory) {
    peers p;
    peers_open(&p, 0, 0);
    varve_world *world = p.sender.world;
    CHECK_OK(world, varve_spawn_many(world, &(varve_column){.component = p.sender.types[ZOO_SPOT]}, 1, 200000,
                                     NULL));
    CHECK_OK(world, varve_resource_set(world, p.sender.types[ZOO_PADDOCK], NULL));
    peers_send(&p);
    CHECK_LE(peers_send(&p), 48);
    for (uint32_t round = 0; round < 3; round++) {
        ((Spot *)varve_get_mut(world, varve_entity_at(world, 777), p.sender.types[ZOO_SPOT]))->x++;
        ((Paddock *)varve_resource_mut(world, p.sender.types[ZOO_PADDOCK]))->cells[9].height++;
        CHECK_OK(world, varve_destroy(world, varve_entity_at(world, 5 + round)));
        varve_snapshot *before = varve_snapshot_take(p.receiver.world, 0);
        const size_t live_bytes = p.memory.live_bytes;
        CHECK_LE(peers_send(&p), 110);
        CHECK_LE(p.memory.live_bytes, live_bytes + 500000);
        varve_snapshot_destroy(before);
    }
    peers_close(&p);
}

/* ---- Failures ---- */

Test(delta, running_out_of_memory_changes_nothing) {
    peers p;
    peers_open(&p, 0, 700);
    varve_world *world = p.receiver.world;
    zoo_spawn(&p.sender, 12);
    size_t failures = 0;
    for (size_t frame = 0; frame < 4; frame++) {
        zoo_play(&p.sender, 40);
        peers_write(&p);
        const uint64_t checksum = varve_checksum(world, 0), epoch = varve_world_epoch(world);
        for (size_t nth = 1;; nth++, failures++) {
            CHECK_OK(world, varve_world_compact(world));
            counter_fail_at(&p.memory, nth);
            const varve_status status = varve_delta_apply(world, p.delta.data, p.delta.size, 0);
            counter_recover(&p.memory);
            if (status == VARVE_OK) {
                break;
            }
            CHECK_FAILED(world, status, VARVE_ERR_MEMORY, "out of memory");
            CHECK_VALID(world);
            CHECK(varve_checksum(world, 0) == checksum && varve_world_epoch(world) == epoch);
        }
        check_agreement(&p.sender, &p.receiver);
    }
    CHECK_LE(200, failures);
    peers_close(&p);
}

Test(delta, a_write_that_runs_out_of_memory_leaves_the_bytes) {
    peers p;
    peers_open(&p, 0, 0);
    zoo_spawn(&p.sender, 100);
    zoo_play(&p.sender, 500);
    peers_send(&p);
    zoo_play(&p.sender, 1500);
    varve_snapshot *after = varve_snapshot_take(p.sender.world, 0);
    const varve_delta_desc desc = {.allocator = counter_allocator(&p.memory), .compression = 3};
    varve_bytes bytes = {0};
    varve_error error;
    size_t nth = 1;
    for (; counter_fail_at(&p.memory, nth), varve_delta_write(p.sent, after, &bytes, &desc, &error); nth++) {
        CHECK_ERROR(&error, VARVE_ERR_MEMORY, "cannot write a delta: out of memory");
        CHECK(bytes.data == NULL);
    }
    CHECK_EQ(counter_recover(&p.memory), 0);
    CHECK_LE(10, nth);
    CHECK_OK(p.receiver.world, varve_delta_apply(p.receiver.world, bytes.data, bytes.size, 0));
    check_agreement(&p.sender, &p.receiver);
    varve_bytes_release(&bytes);
    varve_snapshot_destroy(after);
    peers_close(&p);
}

Test(delta, bad_arguments_are_named) {
    peers p;
    peers_open(&p, 0, 0);
    peers_write(&p);
    varve_world *world = p.receiver.world;
    varve_error error;
    varve_delta_write(p.sent, NULL, &p.delta, NULL, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`after` is NULL");
    varve_delta_write(NULL, p.sent, NULL, NULL, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`bytes` is NULL");
    varve_delta_write(NULL, p.sent, &p.delta, &(varve_delta_desc){.compression = 23}, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "the compression is 23");
    varve_delta_peek(p.delta.data, p.delta.size, NULL, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`info` is NULL");
    CHECK_FAILS(world, varve_delta_apply(world, NULL, 9, 0), VARVE_ERR_ARGUMENT, "`data` is NULL");
    CHECK_FAILS(world, varve_delta_apply(world, p.delta.data, p.delta.size, VARVE_SNAPSHOT_FULL),
                VARVE_ERR_ARGUMENT, "applying a delta");
    CHECK_EQ(varve_delta_apply(NULL, p.delta.data, p.delta.size, 0), VARVE_ERR_ARGUMENT);
    peers_close(&p);
}
