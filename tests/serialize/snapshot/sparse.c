/* Sparse components through snapshots, checksums and diffs. The reference is a second world that keeps the
 * same components in tables. */
#include "tests/support/bulky.h"
#include "tests/support/fixture.h"
#include "tests/support/journal.h"

#include <string.h>

enum {
    NUMBER,
    TAG,
    HOOKED,
    ROUTE,
    BLOB,
    TYPES,
    SLOTS = 150, /* a few words, on two pages of the index */
    STATES = 4,
    LONG_LIST = 3000
};

typedef struct side {
    varve_world *world;
    varve_component types[TYPES];
    varve_snapshot *states[STATES];
} side;

typedef struct game {
    fixture f;
    side sides[2]; /* the sparse one first */
    uint64_t sums[STATES];
    uint64_t seed;
} game;

static uint32_t below(game *g, uint32_t limit) {
    g->seed = g->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(g->seed >> 33) % limit;
}

static side open_side(fixture *f, uint32_t flags) {
    static const varve_field points = {.name = "points", .kind = VARVE_I32, .size = sizeof(int32_t)};
    varve_component_desc descs[TYPES] = {{.name = "Number", .size = 4, .fields = &points, .field_count = 1},
                                         {.name = "Tag"},
                                         owned_desc(&f->tokens, "Hooked"),
                                         route_desc,
                                         blob_desc};
    side opened = {.world = fixture_twin(f)};
    for (int i = 0; i < TYPES; i++) {
        descs[i].flags |= flags;
        opened.types[i] = varve_register(opened.world, &descs[i]);
        CHECK(opened.types[i].id);
    }
    return opened;
}

static void close_side(const side *s) {
    for (int i = 0; i < STATES; i++) {
        varve_snapshot_destroy(s->states[i]);
    }
    varve_world_destroy(s->world);
}

static uint32_t slot_at(uint32_t index) {
    return index < SLOTS / 2 ? index + 1 : index + 4000;
}

static void set_value(const side *s, varve_entity entity, int type, uint32_t number) {
    static uint32_t steps[LONG_LIST];
    const int32_t points = (int32_t)number % 3;
    const Owned owned = {.value = points};
    const Route route = {
        number, {.items = steps, .count = number % 2 ? LONG_LIST : 2}, .text = {.text = "a route"}};
    const void *values[TYPES] = {&points, NULL, &owned, &route, NULL};
    CHECK_OK(s->world, varve_set(s->world, entity, s->types[type], values[type]));
}

static void write_part(const side *s, varve_entity entity, int type, uint32_t number) {
    const void *value = varve_get(s->world, entity, s->types[type]);
    if (value && type == BLOB) {
        ++*(uint8_t *)varve_get_mut_range(s->world, entity, s->types[type], number % sizeof(Blob), 1);
    } else if (value && type == ROUTE) {
        const varve_list *steps = &((const Route *)value)->steps;
        ++*(uint32_t *)varve_list_mut_range(s->world, entity, s->types[type], steps, number % steps->count,
                                            1);
    } else if (value && type == NUMBER) {
        ++*(int32_t *)varve_get_mut(s->world, entity, s->types[type]);
    }
}

static void edit(game *g) {
    /* Half of the edits are of a few slots, so that one value sees several between two snapshots. */
    const uint32_t slot = slot_at(below(g, below(g, 2) ? 4 : SLOTS)), choice = below(g, 10),
                   number = below(g, 30000);
    const int type = (int)below(g, TYPES);
    for (const side *s = g->sides; s < g->sides + 2; s++) {
        varve_entity entity = varve_entity_at(s->world, slot);
        entity = entity ? entity : varve_create_at(s->world, slot);
        if (choice == 0) {
            CHECK_OK(s->world, varve_destroy(s->world, entity));
        } else if (choice == 1) {
            CHECK_OK(s->world, varve_remove(s->world, entity, s->types[type]));
        } else if (choice < 5) {
            set_value(s, entity, type, number);
        } else {
            write_part(s, entity, type, number);
        }
    }
}

static uint64_t print_of(const side *s, int type, const void *value) {
    return value && type != TAG ? fingerprint(varve_describe(s->world, s->types[type]), value)
                                : value != NULL;
}

/* The snapshots may be NULL, for the worlds themselves. */
static void check_alike(const side *s, const varve_snapshot *saved, const side *tabled,
                        const varve_snapshot *reference) {
    for (uint32_t i = 0; i < SLOTS; i++) {
        const varve_entity entity = varve_entity_at(tabled->world, slot_at(i));
        CHECK_EQ(varve_entity_at(s->world, slot_at(i)), entity);
        for (int type = 0; entity && type < TYPES; type++) {
            const char *name = varve_describe(s->world, s->types[type])->name;
            const void *value =
                saved ? varve_snapshot_get(saved, entity, name) : varve_get(s->world, entity, s->types[type]);
            const void *expected = saved ? varve_snapshot_get(reference, entity, name)
                                         : varve_get(tabled->world, entity, tabled->types[type]);
            CHECK_EQ(print_of(s, type, value), print_of(tabled, type, expected));
        }
    }
}

static void remember(game *g, uint32_t state) {
    const bool is_hashed_first = below(g, 2);
    g->sums[state] = is_hashed_first ? varve_checksum(g->sides[0].world, 0) : 0;
    for (side *s = g->sides; s < g->sides + 2; s++) {
        varve_snapshot *old = s->states[state];
        CHECK((s->states[state] = varve_snapshot_take(s->world, VARVE_SNAPSHOT_VERIFY)));
        varve_snapshot_destroy(old);
    }
    /* Otherwise the snapshot's own sum is worked out from what it holds. */
    g->sums[state] = is_hashed_first ? g->sums[state] : varve_snapshot_checksum(g->sides[0].states[state], 0);
}

/* Fails each allocation in turn first. */
static void restore(game *g, varve_world *world, uint32_t state) {
    const uint64_t before = varve_checksum(world, 0);
    for (size_t nth = below(g, 4) ? SIZE_MAX / 2 : 1;; nth += 1 + nth / 8) {
        counter_fail_at(&g->f.memory, nth);
        const varve_status status = varve_snapshot_restore(world, g->sides[0].states[state], 0);
        counter_recover(&g->f.memory);
        if (status == VARVE_OK) {
            break;
        }
        CHECK_FAILED(world, status, VARVE_ERR_MEMORY, "memory");
        CHECK_EQ(varve_checksum(world, 0), before);
    }
    CHECK_EQ(varve_checksum(world, 0), g->sums[state]);
}

/* The lines of a diff's entries, but for those on row order, which storage changes. It destroys the diff. */
static uint64_t hash_entries(varve_diff *diff) {
    CHECK(diff != NULL);
    uint64_t hash = 0;
    for (size_t i = 0; i < varve_diff_count(diff); i++) {
        char line[256] = "";
        if (varve_diff_at(diff, i)->kind != VARVE_DIFF_ROW_ORDER) {
            varve_diff_format_entry(diff, i, line, sizeof line);
        }
        for (const char *letter = line; *letter; letter++) {
            hash = hash * 1099511628211U + (uint8_t)*letter;
        }
    }
    varve_diff_destroy(diff);
    return hash;
}

static void check_diffs(game *g, const side *other, uint32_t state) {
    const side *sparse = &g->sides[0], *tabled = &g->sides[1];
    const uint32_t second = below(g, STATES);
    const char *name = varve_describe(sparse->world, sparse->types[below(g, TYPES)])->name;
    const varve_diff_desc desc = {.components = &name, .component_count = below(g, 2)};
    CHECK_EQ(
        hash_entries(varve_diff_snapshots_with(sparse->states[state], sparse->states[second], &desc, NULL)),
        hash_entries(varve_diff_snapshots_with(tabled->states[state], tabled->states[second], &desc, NULL)));
    CHECK_EQ(hash_entries(varve_diff_from_world_with(sparse->world, sparse->states[state], &desc)),
             hash_entries(varve_diff_from_world_with(tabled->world, tabled->states[state], &desc)));

    /* Applied to a world that is like its first side, a diff gives its second. */
    restore(g, other->world, state);
    varve_diff *diff = varve_diff_to_world(sparse->states[state], sparse->world, 0);
    CHECK_OK(other->world, varve_diff_apply_all(other->world, diff, 0));
    varve_diff_destroy(diff);
    CHECK_VALID(other->world);
    check_alike(other, NULL, tabled, NULL);
}

static void play_step(game *g, const side *other) {
    side *sparse = &g->sides[0], *tabled = &g->sides[1];
    for (uint32_t edits = below(g, 12); edits > 0; edits--) {
        edit(g);
    }
    const uint32_t state = below(g, STATES), choice = below(g, 14);
    if (choice < 3) {
        remember(g, state);
    } else if (choice < 6) {
        restore(g, sparse->world, state);
        CHECK_OK(tabled->world, varve_snapshot_restore(tabled->world, tabled->states[state], 0));
        check_alike(sparse, NULL, tabled, NULL);
    } else if (choice == 6) {
        restore(g, other->world, state);
        CHECK_VALID(other->world);
    } else if (choice == 7) {
        check_alike(sparse, sparse->states[state], tabled, tabled->states[state]);
    } else if (choice == 8) {
        varve_snapshot_destroy(varve_snapshot_take(sparse->world, 0));
    } else if (choice == 9) {
        CHECK_OK(sparse->world, varve_world_compact(sparse->world));
    } else if (choice == 10) {
        CHECK_OK(sparse->world, varve_world_swap(sparse->world, other->world));
        CHECK(varve_checksum(other->world, 0));
        CHECK_VALID(sparse->world);
        CHECK_OK(sparse->world, varve_world_swap(sparse->world, other->world));
    } else {
        check_diffs(g, other, state);
    }
    CHECK_VALID(sparse->world);
}

Test(sparse_snapshots, agree_with_those_of_tables_through_random_edits_restores_swaps_and_diffs) {
    for (uint64_t seed = 1; seed <= 4; seed++) {
        game g = {.seed = seed};
        fixture_open(&g.f, SMALL_CHUNK);
        g.sides[0] = open_side(&g.f, VARVE_SPARSE);
        g.sides[1] = open_side(&g.f, 0);
        const side other = open_side(&g.f, VARVE_SPARSE);
        for (uint32_t state = 0; state < STATES; state++) {
            remember(&g, state);
        }
        for (int step = 0; step < 200; step++) {
            check_context("seed %d, step %d", (int)seed, step);
            play_step(&g, &other);
        }
        close_side(&other);
        close_side(&g.sides[0]);
        close_side(&g.sides[1]);
        fixture_close(&g.f);
    }
}

/* ---- Cases ---- */

static varve_component register_poison(varve_world *world, uint32_t flags) {
    static const varve_field points = {.name = "points", .kind = VARVE_I32, .size = sizeof(int32_t)};
    return varve_register(
        world, &(varve_component_desc){
                   .name = "Poison", .size = 4, .flags = flags, .fields = &points, .field_count = 1});
}

WORLD_TEST(sparse_snapshots, a_restore_tells_observers_and_removal_readers_what_it_reverts) {
    const varve_component poison = register_poison(f->world, VARVE_SPARSE);
    const varve_entity kept = varve_spawn(f->world, &(varve_value){poison, &(int32_t){1}}, 1);
    const varve_entity cured = varve_spawn(f->world, &(varve_value){poison, &(int32_t){2}}, 1);
    const varve_entity healthy = varve_create(f->world);
    varve_spawn(f->world, &(varve_value){poison, &(int32_t){3}}, 1);
    varve_snapshot *start = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_set(f->world, kept, poison, &(int32_t){7}));
    CHECK_OK(f->world, varve_remove(f->world, cured, poison));
    CHECK_OK(f->world, varve_add(f->world, healthy, poison, &(int32_t){8}));
    const varve_entity born = varve_spawn(f->world, &(varve_value){poison, &(int32_t){9}}, 1);

    static journal notices;
    journal_observe(&notices, f->world, VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE, poison);
    varve_removals *removed = varve_removals_create(f->world, poison);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, start, VARVE_RESTORE_NOTIFY));
    CHECK_TEXT(journal_take(&notices),
               "remove 5 Poison=9; remove 3 Poison=8; set 1 Poison=1; add 2 Poison=2");
    CHECK_EQ(varve_removals_next(removed), born);
    CHECK_EQ(varve_removals_next(removed), healthy);
    CHECK_EQ(varve_removals_next(removed), 0);
    varve_removals_destroy(removed);
    varve_snapshot_destroy(start);
}

WORLD_TEST(sparse_snapshots, removals_are_told_by_name_whatever_the_order_of_registration) {
    const varve_component zeal =
        varve_register(f->world, &(varve_component_desc){.name = "Zeal", .flags = VARVE_SPARSE});
    const varve_component poison = register_poison(f->world, VARVE_SPARSE);
    const varve_entity entity = varve_create(f->world);
    varve_snapshot *start = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world,
             varve_reshape(f->world, entity, (varve_value[]){{zeal, NULL}, {poison, NULL}}, 2, NULL, 0));
    static journal notices;
    journal_observe(&notices, f->world, VARVE_ON_REMOVE, (varve_component){0});
    CHECK_OK(f->world, varve_snapshot_restore(f->world, start, VARVE_RESTORE_NOTIFY));
    CHECK_TEXT(journal_take(&notices), "remove 1 Poison=0; remove 1 Zeal");
    varve_snapshot_destroy(start);
}

WORLD_TEST(sparse_snapshots, a_diff_finds_an_owning_value_that_is_the_only_change) {
    varve_component_desc desc = route_desc;
    desc.flags |= VARVE_SPARSE;
    const varve_component route = varve_register(f->world, &desc);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){route, NULL}, 1);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    ((Route *)varve_get_mut(f->world, entity, route))->number = 1;
    varve_snapshot *after = varve_snapshot_take(f->world, 0);
    varve_diff *diff = varve_diff_snapshots(before, after, 0, NULL);
    CHECK_EQ(varve_diff_count(diff), 1);
    CHECK_TEXT(varve_diff_at(diff, 0)->field, "number");
    varve_diff_destroy(diff);
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
}

WORLD_TEST(sparse_snapshots, a_diff_that_is_limited_to_a_toggle_has_its_switch) {
    const varve_component poison = register_poison(f->world, VARVE_TOGGLE);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){poison, NULL}, 1);
    varve_snapshot *start = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_toggle(f->world, entity, poison, false));
    CHECK(varve_snapshot_get(start, entity, "varve.Off.Poison") == NULL);
    varve_diff *diff = varve_diff_to_world_with(
        start, f->world, &(varve_diff_desc){.components = (const char *[]){"Poison"}, .component_count = 1});
    CHECK_OK(f->world, varve_snapshot_restore(f->world, start, 0));
    CHECK_OK(f->world, varve_diff_apply_all(f->world, diff, 0));
    CHECK(!varve_is_on(f->world, entity, poison));
    varve_diff_destroy(diff);
    varve_snapshot_destroy(start);
}

WORLD_TEST(sparse_snapshots, a_revived_entity_has_its_value_again) {
    const varve_component poison = register_poison(f->world, VARVE_SPARSE);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){poison, &(int32_t){5}}, 1);
    varve_snapshot *start = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_destroy(f->world, entity));
    CHECK_OK(f->world, varve_revive_subtree(f->world, start, entity));
    CHECK_EQ(*(const int32_t *)varve_get(f->world, entity, poison), 5);
    varve_snapshot_destroy(start);
}

WORLD_TEST(sparse_snapshots, one_write_among_many_values_copies_one_word) {
    const varve_component poison = register_poison(f->world, VARVE_SPARSE);
    CHECK_OK(f->world, varve_spawn_many(f->world, &(varve_column){.component = poison}, 1, 10000, NULL));
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    *(int32_t *)varve_get_mut(f->world, varve_entity_at(f->world, 5000), poison) = 1;
    varve_snapshot *after = varve_snapshot_take(f->world, 0);
    CHECK_EQ(varve_snapshot_measure(after).copied_bytes, 64 * sizeof(int32_t));
    CHECK_LE(varve_snapshot_measure(after).allocated_bytes, 2048);
    varve_snapshot_destroy(after);
    CHECK_OK(f->world, varve_remove(f->world, varve_entity_at(f->world, 5000), poison));
    after = varve_snapshot_take(f->world, 0);
    CHECK_EQ(varve_snapshot_measure(before).data_bytes - varve_snapshot_measure(after).data_bytes,
             sizeof(int32_t));
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
}

WORLD_TEST(sparse_snapshots, the_checksum_follows_the_values_and_not_the_order_in_which_they_came) {
    varve_world *other = fixture_twin(f);
    const varve_component poison = register_poison(f->world, VARVE_SPARSE);
    CHECK_EQ(register_poison(other, VARVE_SPARSE).id, poison.id);
    for (int i = 0; i < 3; i++) {
        CHECK_EQ(varve_create(f->world), varve_create(other));
    }
    for (int32_t i = 1; i <= 3; i++) {
        CHECK_OK(f->world, varve_add(f->world, varve_entity_at(f->world, (uint32_t)i), poison, &i));
        CHECK_OK(other,
                 varve_add(other, varve_entity_at(other, (uint32_t)(4 - i)), poison, &(int32_t){4 - i}));
    }
    CHECK_EQ(varve_checksum(f->world, 0), varve_checksum(other, 0));
    ++*(int32_t *)varve_get_mut(other, varve_entity_at(other, 2), poison);
    CHECK(varve_checksum(f->world, 0) != varve_checksum(other, 0));
    CHECK(varve_component_checksum(f->world, poison) != varve_component_checksum(other, poison));
    varve_world_destroy(other);
}

WORLD_TEST(sparse_snapshots, a_write_through_a_const_pointer_is_found) {
    const varve_component poison = register_poison(f->world, VARVE_SPARSE);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){poison, NULL}, 1);
    varve_snapshot *start = varve_snapshot_take(f->world, 0);
    int32_t *value = (int32_t *)varve_get(f->world, entity, poison);
    ++*value;
    CHECK_REFUSED(f->world, varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY), VARVE_ERR_MISMATCH,
                  "'Poison' was written but not marked dirty");
    --*value;
    CHECK(varve_checksum(f->world, 0));
    ++*value;
    CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "not marked dirty");
    --*value;
    varve_snapshot_destroy(start);
}

WORLD_TEST(sparse_snapshots, another_storage_or_an_unregistered_type_is_refused) {
    varve_world *other = fixture_twin(f);
    const varve_component poison = register_poison(f->world, VARVE_SPARSE);
    register_poison(other, 0);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){poison, NULL}, 1);
    varve_snapshot *start = varve_snapshot_take(f->world, 0);
    CHECK_FAILS(other, varve_snapshot_restore(other, start, 0), VARVE_ERR_MISMATCH, "Poison");
    CHECK_OK(f->world, varve_unregister(f->world, poison));
    varve_snapshot *without = varve_snapshot_take(f->world, 0);
    CHECK(varve_snapshot_get(start, entity, "Poison") && !varve_snapshot_get(without, entity, "Poison"));
    CHECK_FAILS(f->world, varve_snapshot_restore(f->world, start, 0), VARVE_ERR_MISMATCH, "not registered");
    const varve_component again = register_poison(f->world, VARVE_SPARSE);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, start, 0));
    CHECK(varve_has(f->world, entity, again));
    varve_snapshot_destroy(start);
    varve_snapshot_destroy(without);
    varve_world_destroy(other);
}
