/* Allocators, running out of memory, and the statistics. */
#include "tests/support/sample.h"

static varve_world_stats check_totals(const fixture *f) {
    const varve_world_stats stats = varve_world_measure(f->world);
    CHECK_EQ(stats.total_bytes, f->memory.live_bytes);
    CHECK_LE(stats.chunk_bytes + stats.spare_bytes + stats.index_bytes + stats.snapshot_bytes,
             stats.total_bytes);
    CHECK_EQ(stats.entity_count, varve_entity_count(f->world));
    return stats;
}

WORLD_TEST(memory, the_total_is_what_the_allocator_holds_at_every_stage) {
    CHECK_EQ(check_totals(f).component_type_count, 12);
    populate(f, 3000, NULL);
    spawn_numbered(f->world, f->buffer, 100, NULL);
    CHECK_LE(3000 * 8, check_totals(f).index_bytes);
    QUERY(f->world, {f->health, VARVE_READ});
    CHECK_EQ(check_totals(f).query_count, 1);
    varve_removals *reader = varve_removals_create(f->world, f->health);
    varve_commands *commands = varve_commands_create(f->world);
    for (int i = 0; i < 1000; i++) {
        varve_defer_create(commands);
    }
    check_totals(f);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_EQ(check_totals(f).snapshot_count, 1);
    CHECK_OK(f->world, varve_commands_apply(commands));
    churn(f, 1, 500);
    check_totals(f);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    check_totals(f);
    varve_snapshot_destroy(snapshot);
    varve_commands_destroy(commands);
    varve_removals_destroy(reader);
    CHECK_EQ(check_totals(f).snapshot_count, 0);
    CHECK_EQ(check_totals(f).snapshot_bytes, 0);
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(f->world, varve_world_compact(f->world));
    check_totals(f);
}

WORLD_TEST(memory, totals_follow_the_contents_through_a_swap) {
    varve_world *other = fixture_twin(f);
    populate(f, 2000, NULL);
    CHECK_OK(f->world, varve_world_swap(f->world, other));
    const size_t mine = varve_world_measure(f->world).total_bytes;
    CHECK_EQ(mine + varve_world_measure(other).total_bytes, f->memory.live_bytes);
    varve_world_destroy(other);
    CHECK_EQ(check_totals(f).total_bytes, mine);
}

WORLD_TEST(memory, tables_add_up_to_their_world) {
    populate(f, 3000, NULL);
    varve_table_stats tables[64] = {0};
    const varve_world_stats world = varve_world_measure(f->world);
    CHECK_EQ(varve_tables_measure(f->world, tables, 1), world.table_count);
    CHECK_EQ(tables[1].rows_per_chunk, 0);
    CHECK_EQ(varve_tables_measure(f->world, tables, LENGTH(tables)), world.table_count);
    size_t entities = 0, chunks = 0, bytes = 0;
    for (const varve_table_stats *table = tables; table < tables + world.table_count; table++) {
        size_t row_size = sizeof(varve_entity);
        for (size_t i = 0; i < table->component_count; i++) {
            row_size += varve_describe(f->world, table->components[i])->size;
        }
        CHECK_EQ(table->used_bytes, table->entity_count * row_size);
        CHECK_LE(table->used_bytes, table->chunk_bytes);
        CHECK_EQ(table->chunk_count,
                 (table->entity_count + table->rows_per_chunk - 1) / table->rows_per_chunk);
        entities += table->entity_count;
        chunks += table->chunk_count;
        bytes += table->chunk_bytes;
    }
    CHECK_EQ(entities, 3000);
    CHECK_EQ(chunks, world.chunk_count);
    CHECK_EQ(bytes, world.chunk_bytes);
}

WORLD_TEST(memory, a_small_world_stays_small) {
    CHECK_LE(f->memory.live_bytes, 16 << 10);
    populate(f, 20, NULL);
    CHECK_LE(f->memory.live_bytes, 256 << 10);
}

Test(memory, many_tables_of_one_entity_stay_small) {
    fixture f;
    fixture_open(&f, 0);
    varve_component types[12];
    for (size_t i = 0; i < LENGTH(types); i++) {
        const char name[] = {(char)('A' + i), 0};
        types[i] = varve_register(f.world, &(varve_component_desc){.name = name, .size = 8});
    }
    for (unsigned mask = 0; mask < 4096; mask++) {
        varve_value values[LENGTH(types)];
        size_t count = 0;
        for (size_t i = 0; i < LENGTH(types); i++) {
            if (mask >> i & 1) {
                values[count++] = (varve_value){types[i], NULL};
            }
        }
        CHECK(varve_spawn(f.world, values, count) != 0);
    }
    CHECK_LE(check_totals(&f).total_bytes, 10 << 20);
    fixture_close(&f);
}

Test(memory, a_large_world_costs_little_more_than_its_values_and_handles) {
    for (int huge_pages = 0; huge_pages < 2; huge_pages++) {
        counter memory = {0};
        varve_world *world = varve_world_create(
            &(varve_world_desc){.allocator = counter_allocator(&memory), .no_huge_pages = !huge_pages});
        const varve_column columns[] = {{VARVE_COMPONENT(world, Position), NULL, 0},
                                        {VARVE_COMPONENT(world, Velocity), NULL, 0}};
        CHECK_OK(world, varve_spawn_many(world, columns, 2, 1000000, NULL));
        CHECK_LE(memory.live_bytes, 36 * 1000000); /* 16 bytes of values, a handle and a record make 32 */
        CHECK_EQ(varve_world_measure(world).total_bytes, memory.live_bytes);
        varve_world_destroy(world);
        CHECK_EQ(memory.live_bytes, 0);
    }
}

WORLD_TEST(memory, steady_work_allocates_nothing_once_warm) {
    varve_commands *commands = varve_commands_create(f->world);
    size_t warm = 0;
    for (int frame = 0; frame < 8; frame++) {
        warm = frame == 4 ? f->memory.allocations : warm;
        varve_entity entities[10000];
        CHECK_OK(f->world, varve_spawn_many(f->world, &(varve_column){f->health, NULL, 0}, 1,
                                            LENGTH(entities), entities));
        CHECK_EQ(varve_query_count(QUERY(f->world, {f->health, VARVE_WRITE})), LENGTH(entities));
        for (size_t i = 0; i < LENGTH(entities); i++) {
            CHECK_OK(f->world, varve_add(f->world, entities[i], f->score, NULL));
            CHECK_OK(f->world, varve_defer_destroy(commands, entities[i]));
        }
        CHECK_OK(f->world, varve_commands_apply(commands));
    }
    CHECK_EQ(f->memory.allocations, warm);
}

WORLD_TEST(memory, chunks_of_unusual_size_or_alignment_are_reused_until_a_compact) {
    const varve_component_desc descs[] = {{.name = "Outsized", .size = 70000},
                                          {.name = "Aligned", .size = 256, .align = 256},
                                          {.name = "Narrow"}};
    const size_t counts[] = {5, 1000, 10000};
    size_t warm = 0;
    for (int round = 0; round < 4; round++) {
        warm = round == 2 ? f->memory.allocations : warm;
        for (size_t i = 0; i < LENGTH(descs); i++) {
            varve_component component = varve_lookup(f->world, descs[i].name);
            component = component.id ? component : varve_register(f->world, &descs[i]);
            CHECK_OK(f->world,
                     varve_spawn_many(f->world, &(varve_column){component, NULL, 0}, 1, counts[i], NULL));
            CHECK_OK(f->world, varve_drain(f->world, component, NULL, NULL, 0));
        }
    }
    CHECK_EQ(f->memory.allocations, warm);
    CHECK_LE(4 * 70000, varve_world_measure(f->world).spare_bytes);
    CHECK_OK(f->world, varve_world_compact(f->world));
    CHECK_LE(f->memory.live_bytes, 200000);
}

WORLD_TEST(memory, a_failed_allocation_is_named_and_the_world_stays) {
    varve_world *world = f->world;
    varve_entity entities[50];
    populate(f, LENGTH(entities), entities);
    const uint64_t before = portrait(world);
    counter_fail_from(&f->memory, 1);
    const varve_status refusal = VARVE_ERR_MEMORY;
    CHECK_FAILS(world, varve_add(world, entities[0], f->frozen, NULL), refusal, "out of memory");
    CHECK_FAILS(world, varve_spawn_many(world, NULL, 0, 100000, NULL), refusal, "out of memory");
    CHECK_REFUSED(world, varve_create_at(world, 100000), refusal, "out of memory");
    CHECK_REFUSED(world, VARVE_TAG(world, Late).id, refusal, "out of memory");
    CHECK_REFUSED(world, varve_query_get(world, NULL), refusal, "out of memory");
    CHECK_REFUSED(world, varve_snapshot_take(world, 0), refusal, "out of memory");
    CHECK_REFUSED(world, varve_commands_create(world), refusal, "out of memory");
    counter_recover(&f->memory);
    CHECK_EQ(portrait(world), before);
    CHECK_EQ(varve_create(world), entities[49] + 1);
}
