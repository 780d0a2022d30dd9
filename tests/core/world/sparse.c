/* Sparse components in the world's calls: a program gets the same values whichever storage it picks. */
#include "tests/support/journal.h"
#include "tests/support/sample.h"
#include "tests/support/theatre.h"

static varve_component number_type(varve_world *world, const char *name, uint32_t flags) {
    static const varve_field field = {.name = "number", .kind = VARVE_I32, .size = sizeof(int32_t)};
    const varve_component made = varve_register(
        world,
        &(varve_component_desc){
            .name = name, .size = sizeof(int32_t), .flags = flags, .fields = &field, .field_count = 1});
    CHECK(made.id);
    return made;
}

static varve_component link_type(varve_world *world, uint32_t flags) {
    static const varve_field field = VARVE_FIELD(Target, entity, VARVE_ENTITY);
    return varve_register(
        world,
        &(varve_component_desc){
            .name = "Link", .size = sizeof(Target), .flags = flags, .fields = &field, .field_count = 1});
}

static varve_component owning_type(fixture *f, uint32_t flags, bool is_move_only) {
    varve_component_desc desc = owned_desc(&f->tokens, is_move_only ? "Unique" : "Held");
    desc.flags = flags;
    desc.copy = is_move_only ? NULL : desc.copy;
    return varve_register(f->world, &desc);
}

/* ---- One program, on each storage ---- */

enum {
    KINDS = 5,
    SLOTS = 48
};

typedef struct player {
    fixture f;
    varve_component kinds[KINDS]; /* two numbers, an Owned, a Target and a tag */
    varve_commands *commands;
    varve_removals *removed;
    uint64_t heard; /* a sum, since the order of notices within one call may differ */
} player;

static void hear(const varve_notice *notice, void *user) {
    ((player *)user)->heard += notice->entity * notice->event;
}

static void open_player(player *p, uint32_t storage, bool is_watched) {
    fixture_open(&p->f, SMALL_CHUNK);
    varve_world *world = p->f.world;
    p->kinds[0] = number_type(world, "Armour", storage | VARVE_TOGGLE);
    p->kinds[1] = number_type(world, "Wound", storage);
    p->kinds[2] = owning_type(&p->f, storage | VARVE_TOGGLE, false);
    p->kinds[3] = link_type(world, storage);
    p->kinds[4] = varve_register(world, &(varve_component_desc){.name = "Stunned", .flags = storage});
    p->commands = varve_commands_create(world);
    p->removed = is_watched ? varve_removals_create(world, p->kinds[1]) : NULL;
    p->heard = 0;
    if (is_watched) {
        varve_observe(world,
                      &(varve_observer_desc){
                          .events = ALL_EVENTS, .component = p->kinds[0], .callback = hear, .user = p});
    }
}

static void add_up(const varve_propagation *runs, size_t run_count, void *user) {
    (void)user;
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        for (size_t i = 0; i < run->count; i++) {
            ((int32_t *)run->globals)[i] = ((const int32_t *)run->locals)[i] +
                                           (run->parent_global ? *(const int32_t *)run->parent_global : 0);
        }
    }
}

static varve_status play(player *p, uint32_t move, uint32_t one, uint32_t two, int32_t number) {
    varve_world *world = p->f.world;
    const varve_entity entity = varve_entity_at(world, 1 + one % SLOTS),
                       other = varve_entity_at(world, 1 + two % SLOTS);
    const size_t kind = two / SLOTS % KINDS;
    const varve_component component = p->kinds[kind];
    const void *values[KINDS] = {&number, &number, &(Owned){.value = number}, &other, NULL};
    const varve_value pair[] = {{component, values[kind]}, {p->f.health, &number}};
    const varve_query *chosen = QUERY(
        world, {one % 4 ? p->kinds[one / 4 % KINDS] : p->f.health, number % 5 ? VARVE_READ : VARVE_WITHOUT});
    switch (move) {
    case 0:
    case 1:
        return varve_entity_count(world) >= SLOTS || varve_spawn(world, pair, 1 + one % 2) ? VARVE_OK
                                                                                           : VARVE_ERR_MEMORY;
    case 2:
    case 3:
        return varve_add(world, entity, component, values[kind]);
    case 4:
    case 5:
        return varve_set(world, entity, component, one % 5 ? values[kind] : NULL);
    case 6:
        return varve_remove(world, entity, component);
    case 7:
        return varve_reshape(world, entity, pair, 2, &p->kinds[(kind + 1) % KINDS], 1);
    case 8:
        return varve_destroy(world, entity);
    case 9:
    case 10:
        return varve_toggle(world, entity, p->kinds[kind % 2 * 2], number % 3 == 0);
    case 11:
        return varve_set_parent(world, entity, other);
    case 12:
        return varve_entity_count(world) >= SLOTS ? VARVE_OK : varve_clone_many(world, entity, 0, 2, NULL);
    case 13:
        return number % 2 ? varve_add_all(world, chosen, component, values[kind])
                          : varve_remove_all(world, chosen, component);
    case 14:
        varve_defer_set(p->commands, entity, component, values[kind]);
        varve_defer_add(p->commands, other, component, values[kind]);
        varve_defer_remove(p->commands, other, p->kinds[one % KINDS]);
        return varve_commands_apply(p->commands);
    case 15:
        return number % 2 ? varve_detach(world, entity, component) : varve_attach(world, entity, component);
    case 16:
        return varve_propagate(world, &(varve_propagate_desc){p->kinds[0], p->kinds[1], add_up, NULL,
                                                              number % 2 ? entity : 0, 0});
    case 17:
        return number % 8 ? VARVE_OK : varve_destroy_all(world, chosen);
    default:
        return number % 8 ? varve_toggle_all(world, chosen, p->kinds[0], number % 2)
                          : varve_drain(world, component, NULL, NULL, 0);
    }
}

static uint64_t fold(uint64_t hash, uint64_t value) {
    return hash * 1000003 + value;
}

/* All that a program could see of the entities, by slot. */
static uint64_t summarise(player *p) {
    varve_world *world = p->f.world;
    uint64_t hash = p->heard;
    for (varve_entity lost; (lost = varve_removals_next(p->removed));) {
        hash += lost;
    }
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        varve_component held[4 * KINDS];
        const size_t count = varve_components_of(world, entity, held, LENGTH(held));
        hash = fold(fold(hash, entity), varve_parent(world, entity));
        for (size_t i = 0; i < count; i++) {
            const varve_component_desc *desc = varve_describe(world, held[i]);
            const size_t skipped = desc->destroy ? offsetof(Owned, value) : 0;
            uint64_t value = 0;
            memcpy(&value, (const char *)varve_get(world, entity, held[i]) + skipped, desc->size - skipped);
            hash = fold(fold(fold(hash, held[i].id), value), varve_is_on(world, entity, held[i]));
        }
    }
    return fold(hash, p->f.tokens.live);
}

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

Test(sparse_world, a_program_gives_the_same_values_in_tables_and_in_sparse_sets) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        static player tables, sets;
        open_player(&tables, 0, seed % 2);
        open_player(&sets, VARVE_SPARSE, seed % 2);
        uint64_t state = seed;
        for (int step = 0; step < 2500; step++) {
            const uint32_t move = next_random(&state) % 19, one = next_random(&state),
                           two = next_random(&state);
            const int32_t number = (int32_t)(next_random(&state) % 1000);
            check_context("seed %d, step %d, move %d", (int)seed, step, (int)move);
            CHECK_EQ(play(&sets, move, one, two, number), play(&tables, move, one, two, number));
            CHECK_EQ(summarise(&sets), summarise(&tables));
            if (step % 50 == 0) {
                CHECK_VALID(sets.f.world);
            }
        }
        fixture_close(&tables.f);
        fixture_close(&sets.f);
    }
}

/* ---- What only a sparse component does ---- */

WORLD_TEST(sparse_world, adding_and_removing_ends_no_loop_and_moves_no_other_value) {
    varve_world *world = f->world;
    const varve_component kinds[] = {number_type(world, "Burn", VARVE_SPARSE),
                                     owning_type(f, VARVE_SPARSE, false), f->buffer};
    varve_entity entities[300];
    spawn_numbered(world, f->health, LENGTH(entities), entities);
    const varve_query *healthy = QUERY(world, {f->health, VARVE_READ});
    const void *first = varve_get(world, entities[0], f->health);
    size_t visited = 0;
    for (varve_iter it = varve_query_iter(healthy); varve_next(&it);) {
        for (size_t i = 0; i < it.count; i++, visited++) {
            const varve_component kind = kinds[visited % LENGTH(kinds)];
            CHECK_OK(world, varve_add(world, entities[visited], kind, NULL));
            CHECK_OK(world, visited % 2 ? varve_remove(world, entities[visited], kind) : VARVE_OK);
        }
        CHECK_OK(world, varve_add_all(world, healthy, kinds[0], NULL));
        CHECK_OK(world, varve_remove_all(world, healthy, kinds[0]));
    }
    CHECK_EQ(visited, LENGTH(entities));
    CHECK(varve_get(world, entities[0], f->health) == first);
}

WORLD_TEST(sparse_world, slices_copies_and_drains_go_by_slot_whatever_the_history) {
    varve_world *world = f->world;
    const varve_component burn = number_type(world, "Burn", VARVE_SPARSE);
    varve_entity entities[90], listed[90];
    int32_t numbers[90];
    spawn_numbered(world, f->health, LENGTH(entities), entities);
    for (int32_t i = 0; i < 90; i++) {
        const int32_t at = (i / 10 * 4) % 9 * 10 + i % 10; /* runs of ten, out of order */
        CHECK_OK(world, varve_add(world, entities[at], burn, &at));
    }
    varve_slice_mut slices[9];
    const varve_tick before = varve_mark(world);
    CHECK_EQ(varve_slices_mut(world, burn, slices, LENGTH(slices)), 9);
    CHECK(varve_run_written_tick(world, burn) > before);
    for (size_t i = 0; i < 90; i++) {
        CHECK_EQ(slices[i / 10].entities[i % 10], entities[i]);
        CHECK_EQ(((int32_t *)slices[i / 10].values)[i % 10], i);
    }
    for (int drains = 0; drains <= 1; drains++) {
        memset(listed, 0, sizeof listed);
        CHECK_OK(world, (drains ? varve_drain : varve_copy_all)(world, burn, listed, numbers, 90));
        for (size_t i = 0; i < 90; i++) {
            CHECK(listed[i] == entities[i] && numbers[i] == (int32_t)i);
        }
    }
    CHECK_EQ(varve_entity_count(world), 0);
}

Test(sparse_world, a_slice_ends_with_its_block) {
    fixture f;
    fixture_open(&f, 0);
    const varve_component burn = number_type(f.world, "Burn", VARVE_SPARSE);
    CHECK_OK(f.world, varve_spawn_many(f.world, &(varve_column){.component = burn}, 1, 20000, NULL));
    varve_slice slices[2];
    CHECK_EQ(varve_slices(f.world, burn, slices, 2), 2);
    CHECK_EQ(slices[0].count + slices[1].count, 20000);
    const varve_world_stats stats = varve_world_measure(f.world);
    CHECK_LE(20000 * (sizeof(int32_t) + sizeof(varve_entity)), stats.sparse_bytes);
    CHECK_LE(stats.sparse_bytes + stats.chunk_bytes + stats.index_bytes, stats.total_bytes);
    fixture_close(&f);
}

WORLD_TEST(sparse_world, instances_take_sparse_values_and_switches_or_nothing_at_all) {
    varve_world *world = f->world;
    const varve_component link = link_type(world, VARVE_SPARSE | VARVE_TOGGLE),
                          held = owning_type(f, VARVE_SPARSE, false);
    const varve_entity root = spawn_owned(f, 1), child = spawn_number(world, f->buffer, 2);
    CHECK_OK(world, varve_set_parent(world, child, root));
    CHECK_OK(world, varve_add(world, root, link, &child));
    CHECK_OK(world, varve_add(world, child, link, &root));
    CHECK_OK(world, varve_add(world, child, held, &(Owned){.value = 3}));
    CHECK_OK(world, varve_toggle(world, child, link, false));
    CHECK_OK(world, varve_set_prefab(world, root, true));
    const uint64_t before = varve_checksum(world, 0);
    varve_entity roots[3];
    for (size_t nth = 1; nth <= 2 * LENGTH(roots); nth++) {
        f->tokens.failing_copy = f->tokens.copies + nth;
        CHECK_EQ(varve_instantiate_many(world, root, 0, LENGTH(roots), roots), VARVE_ERR_MEMORY);
    }
    varve_status status = VARVE_ERR_MEMORY;
    for (size_t nth = 1; status != VARVE_OK; nth++) {
        CHECK(varve_checksum(world, 0) == before && f->tokens.live == 2);
        counter_fail_at(&f->memory, nth);
        status = varve_instantiate_many(world, root, 0, LENGTH(roots), roots);
        counter_recover(&f->memory);
    }
    for (size_t i = 0; i < LENGTH(roots); i++) {
        const varve_entity below = varve_first_child(world, roots[i]);
        CHECK_EQ(((const Target *)varve_get(world, roots[i], link))->entity, below);
        CHECK_EQ(((const Target *)varve_get(world, below, link))->entity, roots[i]);
        CHECK(varve_is_on(world, roots[i], link) && !varve_is_on(world, below, link));
        CHECK(owned_is_live(&f->tokens, varve_get(world, below, held)) &&
              !varve_has(world, below, f->buffer));
    }
    const Owned unique = owned_make(&f->tokens, 4);
    CHECK_OK(world, varve_add(world, child, owning_type(f, VARVE_SPARSE, true), &unique));
    CHECK_REFUSED(world, varve_clone(world, root, 0), VARVE_ERR_ARGUMENT, "'Unique' is move-only");
}

WORLD_TEST(sparse_world, propagation_skips_a_world_that_has_not_changed_and_sees_a_lost_value) {
    varve_world *world = f->world;
    const varve_component total = number_type(world, "Total", VARVE_SPARSE);
    varve_entity chain[300];
    spawn_numbered(world, f->health, LENGTH(chain), chain);
    CHECK_OK(world, varve_add_all(world, QUERY(world, {f->health, VARVE_READ}), total, NULL));
    for (size_t i = 1; i < LENGTH(chain); i++) {
        CHECK_OK(world, varve_set_parent(world, chain[i - 1], chain[i]));
    }
    varve_propagate_desc desc = {.local = f->health, .global = total, .combine = add_up};
    CHECK_OK(world, varve_propagate(world, &desc));
    CHECK_EQ(number_of(world, chain[0], total), 299 * 300 / 2);
    desc.since = varve_mark(world);
    CHECK_OK(world, varve_propagate(world, &desc));
    CHECK_LE(varve_changed_tick(world, total), desc.since);
    CHECK_OK(world, varve_remove(world, chain[100], total));
    CHECK_OK(world, varve_propagate(world, &desc));
    CHECK_EQ(number_of(world, chain[0], total), 299 * 300 / 2 - 100);
}

WORLD_TEST(sparse_world, a_sparse_type_has_fields_by_path_and_can_be_a_resource) {
    varve_world *world = f->world;
    const varve_component burn = number_type(world, "Burn", VARVE_SPARSE | VARVE_TOGGLE);
    const varve_entity entity = spawn_number(world, burn, 1);
    CHECK_OK(world, varve_resource_set(world, burn, &(int32_t){2}));
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_field_set_int(world, entity, "Burn.number", 3));
    CHECK_OK(world, varve_field_set_int(world, VARVE_RESOURCES, "Burn.number", 4));
    CHECK(number_of(world, entity, burn) == 3 && *(const int32_t *)varve_resource(world, burn) == 4);
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    CHECK(number_of(world, entity, burn) == 1 && *(const int32_t *)varve_resource(world, burn) == 2);
    varve_snapshot_destroy(snapshot);
}

SCENE_TEST(sparse_world, a_sparse_component_has_a_behaviour_like_any_other) {
    const varve_component burn = number_type(world, "Burn", VARVE_SPARSE);
    const varve_entity early = theatre_cast(t, "early", "", t->root),
                       late = theatre_cast(t, "late", "", t->root);
    CHECK_OK(world, varve_add(world, early, burn, NULL));
    const varve_behaviour_desc behaviour = theatre_behaviour(t, burn);
    CHECK_OK(world, varve_behaviour_set(world, &behaviour));
    CHECK_SCRIPT(t, "+early.Burn");
    CHECK_OK(world, varve_add(world, late, burn, NULL));
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_SCRIPT(t, "+late.Burn >early.Burn >late.Burn");
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_remove(world, early, burn));
    CHECK_OK(world, varve_destroy(world, late));
    CHECK_SCRIPT(t, "<early.Burn -early.Burn <late.Burn -late.Burn");
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(t, "+early.Burn' +late.Burn' >early.Burn' >late.Burn'");
    varve_snapshot_destroy(snapshot);
}
