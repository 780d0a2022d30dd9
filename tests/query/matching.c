/* Which entities a query matches, in what order, and how queries are cached. */
#include "tests/support/sample.h"

#include <string.h>

enum {
    COUNT = 420 /* every combination that populate makes */
};

/* The three ways to ask agree with each other, and with a rule on the number in each entity's Health. */
static void check_matches(fixture *f, const varve_query *query, bool (*rule)(int32_t number)) {
    varve_entity visited[COUNT];
    const size_t count = collect(varve_query_iter(query), visited, COUNT);
    size_t expected = 0;
    for (varve_entity entity = 0; (entity = varve_next_entity(f->world, entity));) {
        const bool matches = rule(number_of(f->world, entity, f->health));
        CHECK_EQ(varve_query_matches(query, entity), matches);
        CHECK_EQ(contains(visited, count, entity), matches);
        expected += matches;
    }
    CHECK_EQ(count, expected);
    CHECK_EQ(varve_query_count(query), expected);
}

static bool placed_and_scored(int32_t number) {
    return number % 6 == 0;
}

static bool placed_and_no_enemy(int32_t number) {
    return number % 2 == 0 && number % 7 != 0;
}

static bool placed_with_score_or_target(int32_t number) {
    return number % 2 == 0 && (number % 3 == 0 || number % 5 == 0);
}

WORLD_TEST(matching, a_term_requires_its_component) {
    populate(f, COUNT, NULL);
    check_matches(f, QUERY(f->world, {f->position, VARVE_READ}, {f->score, VARVE_WRITE}), placed_and_scored);
    check_matches(f, QUERY(f->world, {f->position, VARVE_CHANGED}, {f->score, VARVE_ADDED}),
                  placed_and_scored);
}

WORLD_TEST(matching, without_excludes) {
    populate(f, COUNT, NULL);
    check_matches(f, QUERY(f->world, {f->position, VARVE_READ}, {f->enemy, VARVE_WITHOUT}),
                  placed_and_no_enemy);
}

WORLD_TEST(matching, any_requires_one_of_its_terms) {
    populate(f, COUNT, NULL);
    check_matches(f,
                  QUERY(f->world, {f->score, VARVE_ANY}, {f->position, VARVE_READ}, {f->target, VARVE_ANY}),
                  placed_with_score_or_target);
}

WORLD_TEST(matching, an_optional_column_is_null_where_the_component_is_absent) {
    populate(f, COUNT, NULL);
    const varve_query *query =
        QUERY(f->world, {f->health, VARVE_READ}, {f->score, VARVE_OPTIONAL | VARVE_WRITE},
              {f->enemy, VARVE_OPTIONAL}, {f->frozen, VARVE_WITHOUT});
    CHECK_EQ(varve_query_count(query), COUNT);
    varve_iter it = varve_query_iter(query);
    while (varve_next(&it)) {
        const int32_t number = *(const int32_t *)varve_read(&it, 0);
        CHECK_EQ(varve_read(&it, 1) != NULL, number % 3 == 0);
        CHECK(varve_write(&it, 1) == varve_read(&it, 1));
        CHECK_EQ(varve_read(&it, 2) != NULL, number % 7 == 0);
        CHECK(!varve_read(&it, 3));
    }
    CHECK_EQ(it.status, VARVE_OK);
}

WORLD_TEST(matching, no_terms_match_every_live_entity) {
    const varve_entity empty = varve_create(f->world), dead = varve_create(f->world);
    populate(f, 30, NULL);
    CHECK_OK(f->world, varve_destroy(f->world, dead));
    const varve_query *all = varve_query_get(f->world, NULL);
    CHECK(all == varve_query_get(f->world, &(varve_query_desc){0}));
    CHECK_EQ(collect(varve_query_iter(all), NULL, 0), 31);
    CHECK(varve_query_matches(all, empty));
    CHECK(!varve_query_matches(all, dead) && !varve_query_matches(all, 0) &&
          !varve_query_matches(all, UINT64_MAX));
}

WORLD_TEST(matching, prefabs_and_disabled_entities_are_skipped_unless_a_term_names_their_tag) {
    varve_world *world = f->world;
    varve_entity entities[4]; /* plain, prefab, disabled, both */
    spawn_numbered(world, f->health, LENGTH(entities), entities);
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(world, varve_add(world, entities[1 + 2 * i], VARVE_PREFAB, NULL));
        CHECK_OK(world, varve_add(world, entities[2 + i], VARVE_DISABLED, NULL));
    }
    const struct {
        const varve_query *query;
        unsigned matches; /* a bit per entity */
    } cases[] = {
        {varve_query_get(world, NULL), 0x1},
        {QUERY(world, {f->health, VARVE_READ}), 0x1},
        {QUERY(world, {VARVE_PREFAB, VARVE_READ}), 0x2},
        {QUERY(world, {VARVE_DISABLED, VARVE_READ}), 0x4},
        {QUERY(world, {VARVE_DISABLED, VARVE_OPTIONAL}), 0x5},
        {QUERY(world, {VARVE_DISABLED, VARVE_ANY}, {VARVE_PREFAB, VARVE_ANY}), 0xe},
        {QUERY(world, {VARVE_DISABLED, VARVE_OPTIONAL}, {VARVE_PREFAB, VARVE_OPTIONAL}), 0xf},
    };
    for (size_t c = 0; c < LENGTH(cases); c++) {
        varve_entity visited[4];
        const size_t count = collect(varve_query_iter(cases[c].query), visited, 4);
        for (size_t i = 0; i < 4; i++) {
            CHECK_EQ(contains(visited, count, entities[i]), cases[c].matches >> i & 1);
            CHECK_EQ(varve_query_matches(cases[c].query, entities[i]), cases[c].matches >> i & 1);
        }
    }
    CHECK_OK(world, varve_destroy_all(world, cases[1].query));
    CHECK_EQ(varve_count(world, f->health), 3);
}

WORLD_TEST(matching, a_query_sees_tables_made_after_it) {
    const varve_query *query = QUERY(f->world, {f->position, VARVE_READ}, {f->score, VARVE_READ});
    CHECK_EQ(collect(varve_query_iter(query), NULL, 0), 0);
    populate(f, COUNT, NULL);
    check_matches(f, query, placed_and_scored);
}

WORLD_TEST(matching, the_same_terms_in_the_same_order_find_the_same_query) {
    varve_world *world = f->world;
    const varve_query *query = QUERY(world, {f->position, VARVE_WRITE}, {f->velocity, VARVE_READ});
    const size_t allocations = f->memory.allocations;
    CHECK(query == QUERY(world, {f->position, VARVE_WRITE}, {f->velocity, VARVE_READ}));
    CHECK(query == QUERY(world, {f->position, VARVE_WRITE}, {f->velocity, VARVE_READ}, {{0}, 0}));
    CHECK_EQ(f->memory.allocations, allocations);
    CHECK(query != QUERY(world, {f->velocity, VARVE_READ}, {f->position, VARVE_WRITE}));
    CHECK(query != QUERY(world, {f->position, VARVE_READ}, {f->velocity, VARVE_READ}));
    CHECK(query != QUERY(world, {f->position, VARVE_WRITE}));
}

/* Signatures are hashed from names, so a name that is registered anew gives a true collision. */
WORLD_TEST(matching, a_hash_hit_is_confirmed_by_comparing_signatures) {
    const varve_query *old = QUERY(f->world, {f->enemy, VARVE_READ});
    CHECK_OK(f->world, varve_unregister(f->world, f->enemy));
    const varve_component enemy = VARVE_TAG(f->world, Enemy);
    const varve_query *fresh = QUERY(f->world, {enemy, VARVE_READ});
    varve_spawn(f->world, &(varve_value){enemy, NULL}, 1);
    CHECK(fresh != old);
    CHECK_EQ(varve_query_count(fresh), 1);
    CHECK_EQ(varve_query_count(old), 0);
}

WORLD_TEST(matching, a_created_query_shares_the_cache_and_ends_with_its_last_owner) {
    const varve_query_desc desc = {.terms = {{f->health, VARVE_READ}}};
    varve_query *first = varve_query_create(f->world, &desc), *second = varve_query_create(f->world, &desc);
    CHECK_EQ(varve_world_measure(f->world).query_count, 1);
    varve_query_destroy(first);
    spawn_number(f->world, f->health, 1);
    CHECK_EQ(varve_query_count(second), 1);
    varve_query_destroy(second);
    CHECK_EQ(varve_world_measure(f->world).query_count, 0);

    varve_query *created = varve_query_create(f->world, &desc);
    const varve_query *kept = varve_query_get(f->world, &desc);
    varve_query_destroy(created);
    populate(f, 10, NULL);
    CHECK_EQ(varve_query_count(kept), 11);
}

WORLD_TEST(matching, many_queries_come_and_go_without_disturbing_the_rest) {
    const varve_component types[] = {f->position, f->score, f->owned, f->target, f->enemy};
    const uint32_t flags[] = {VARVE_READ, VARVE_WITHOUT, VARVE_OPTIONAL};
    varve_query_desc descs[243] = {0};
    varve_query *queries[LENGTH(descs)];
    for (size_t q = 0; q < LENGTH(descs); q++) {
        for (size_t t = 0, digits = q; t < LENGTH(types); t++, digits /= 3) {
            descs[q].terms[t] = (varve_term){types[t], flags[digits % 3]};
        }
        queries[q] = varve_query_create(f->world, &descs[q]);
    }
    for (size_t q = 1; q < LENGTH(descs); q += 2) {
        varve_query_destroy(queries[q]);
    }
    populate(f, COUNT, NULL);
    for (size_t q = 0; q < LENGTH(descs); q += 2) {
        CHECK(varve_query_get(f->world, &descs[q]) == queries[q]);
    }
    CHECK_EQ(varve_query_count(queries[0]), 1);
    CHECK_EQ(varve_query_count(queries[242]), COUNT);
}

WORLD_TEST(matching, all_32_terms_can_be_used) {
    varve_query_desc desc;
    memset(&desc, 0xa5, sizeof desc); /* in 0.1, setting every term set the whole desc */
    const varve_entity entity = varve_create(f->world);
    for (int32_t i = 0; i < VARVE_MAX_TERMS; i++) {
        const char name[] = {'T', (char)('A' + i), 0};
        desc.terms[i].component = varve_register(f->world, &(varve_component_desc){.name = name, .size = 4});
        desc.terms[i].flags = VARVE_WRITE;
        CHECK_OK(f->world, varve_add(f->world, entity, desc.terms[i].component, &i));
    }
    varve_iter it = varve_query_iter(varve_query_get(f->world, &desc));
    CHECK(varve_next(&it));
    for (size_t i = 0; i < VARVE_MAX_TERMS; i++) {
        CHECK_EQ(*(int32_t *)varve_write(&it, i), i);
    }
}

WORLD_TEST(matching, terms_that_make_no_sense_are_refused_with_their_cause) {
    const struct {
        varve_term term;
        const char *cause;
    } cases[] = {
        {{{777}, VARVE_READ}, "777"},
        {{f->score, VARVE_WITHOUT | VARVE_WRITE}, "Score"},
        {{f->score, VARVE_WITHOUT | VARVE_OPTIONAL}, "Score"},
        {{f->score, VARVE_WITHOUT | VARVE_ANY}, "Score"},
        {{f->score, VARVE_WITHOUT | VARVE_CHANGED}, "Score"},
        {{f->score, VARVE_ANY | VARVE_OPTIONAL}, "Score"},
        {{f->score, VARVE_TRACK_ROWS}, "flag"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const varve_query_desc desc = {.terms = {{f->health, VARVE_READ}, cases[i].term}};
        CHECK_REFUSED(f->world, varve_query_get(f->world, &desc), VARVE_ERR_ARGUMENT, cases[i].cause);
        CHECK_REFUSED(f->world, varve_query_create(f->world, &desc), VARVE_ERR_ARGUMENT, cases[i].cause);
    }
    CHECK_EQ(varve_world_measure(f->world).query_count, 0);
}

enum {
    TYPES = 5,
    ARCHETYPES = 1 << TYPES,
    ROWS = 4 * ARCHETYPES,
};

static varve_entity spawn_archetype(varve_world *world, const varve_component *types, size_t mask) {
    varve_value values[TYPES];
    size_t count = 0;
    for (size_t i = 0; i < TYPES; i++) {
        if (mask >> i & 1) {
            values[count++] = (varve_value){types[i], NULL};
        }
    }
    return varve_spawn(world, values, count);
}

/* Backwards, the types and tables are first made in reverse, and the query before them all. */
static void list_slots_in_order(bool backwards, size_t chunk_size, varve_entity *order) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = chunk_size});
    varve_component types[TYPES];
    for (size_t n = 0; n < TYPES; n++) {
        const size_t i = backwards ? TYPES - 1 - n : n;
        const char name[] = {(char)('A' + i), 0};
        types[i] = varve_register(world, &(varve_component_desc){.name = name, .size = i * 4});
    }
    if (backwards) {
        varve_query_get(world, NULL);
        for (size_t mask = ARCHETYPES; mask-- > 0;) {
            CHECK_OK(world, varve_destroy(world, spawn_archetype(world, types, mask)));
        }
    }
    for (size_t i = 0; i < ROWS; i++) {
        spawn_archetype(world, types, i % ARCHETYPES);
    }
    CHECK_EQ(collect(varve_query_iter(varve_query_get(world, NULL)), order, ROWS), ROWS);
    for (size_t i = 0; i < ROWS; i++) {
        order[i] = varve_slot(order[i]);
    }
    varve_world_destroy(world);
}

Test(matching, order_does_not_depend_on_when_types_tables_or_queries_were_made) {
    varve_entity forwards[ROWS], backwards[ROWS];
    list_slots_in_order(false, 0, forwards);
    list_slots_in_order(true, TINY_CHUNK, backwards);
    CHECK(memcmp(forwards, backwards, sizeof forwards) == 0);
}

Test(matching, order_does_not_depend_on_chunk_size) {
    const size_t chunk_sizes[] = {0, TINY_CHUNK, 100, 777, 4096, 1 << 20};
    uint64_t first = 0;
    for (size_t i = 0; i < LENGTH(chunk_sizes); i++) {
        fixture f;
        fixture_open(&f, chunk_sizes[i]);
        populate(&f, 1000, NULL);
        churn(&f, 3, 500);
        CHECK_OK(f.world, varve_add_all(f.world, QUERY(f.world, {f.score, VARVE_READ}), f.enemy, NULL));
        CHECK_OK(f.world, varve_remove_all(f.world, QUERY(f.world, {f.position, VARVE_READ}), f.health));
        CHECK_OK(f.world, varve_destroy_all(f.world, QUERY(f.world, {f.target, VARVE_READ})));
        churn(&f, 4, 500);
        first = i == 0 ? portrait(f.world) : first;
        CHECK_EQ(portrait(f.world), first);
        fixture_close(&f);
    }
}
