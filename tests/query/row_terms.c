/* Sparse, local, toggled and inherited terms. Random queries are checked, by every way to ask, against what
 * the calls on single entities say. */
#include "tests/support/fixture.h"
#include "tests/support/sample.h"

#include <stdio.h>
#include <string.h>

enum {
    COUNT = 400,
    TYPE_COUNT = 10,
    MOST_TERMS = 4
};

/* Each value is an int32_t. */
static const struct {
    uint32_t flags;
    size_t size;
    uint32_t percent; /* of entities that have it */
} kinds[TYPE_COUNT] = {
    {0, 4, 70},
    {VARVE_TRACK_ROWS, 4, 60},
    {0, 0, 50},
    {VARVE_SPARSE, 4, 50},
    {VARVE_SPARSE, 0, 80},
    {VARVE_SPARSE, 4, 1},
    {VARVE_LOCAL, 4, 50},
    {VARVE_TOGGLE | VARVE_TRACK_ROWS, 4, 80},
    {VARVE_TOGGLE, 0, 80},
    {VARVE_TOGGLE | VARVE_SPARSE, 4, 70},
};

typedef struct crowd {
    varve_world *world;
    varve_component types[TYPE_COUNT];
    varve_entity entities[COUNT];
    uint64_t seed;
} crowd;

static uint32_t draw(crowd *c, uint32_t limit) {
    c->seed = c->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((c->seed >> 32) * limit >> 32);
}

static void crowd_open(crowd *c, varve_world *world) {
    *c = (crowd){.world = world, .seed = 1};
    for (size_t t = 0; t < TYPE_COUNT; t++) {
        char name[16];
        snprintf(name, sizeof name, "Kind%zu", t);
        c->types[t] = varve_register(
            world, &(varve_component_desc){.name = name, .size = kinds[t].size, .flags = kinds[t].flags});
        CHECK(c->types[t].id);
    }
    for (size_t i = 0; i < COUNT; i++) {
        const varve_entity entity = c->entities[i] = varve_spawn(world, NULL, 0);
        for (size_t t = 0; t < TYPE_COUNT; t++) {
            /* The first half share a table, so that there are long runs to cut. */
            const bool is_plain = !(kinds[t].flags & (VARVE_SPARSE | VARVE_LOCAL));
            if ((i >= COUNT / 2 || !is_plain) && draw(c, 100) >= kinds[t].percent) {
                continue;
            }
            CHECK_OK(world, varve_add(world, entity, c->types[t], &(int32_t){(int32_t)(i * 16 + t)}));
            if ((kinds[t].flags & VARVE_TOGGLE) && draw(c, 4) == 0) {
                CHECK_OK(world, varve_toggle(world, entity, c->types[t], false));
            }
        }
        if (i > 0 && draw(c, 5) > 0) {
            CHECK_OK(world, varve_set_parent(world, entity, c->entities[draw(c, (uint32_t)i)]));
        }
        if (i >= COUNT / 2 && draw(c, 20) == 0) {
            CHECK_OK(world, varve_add(world, entity, VARVE_DISABLED, NULL));
        }
    }
}

static varve_query_desc draw_terms(crowd *c, uint32_t more_flags) {
    static const uint32_t uses[] = {VARVE_READ, VARVE_READ, VARVE_OPTIONAL, VARVE_WITHOUT, VARVE_ANY};
    static const uint32_t sources[] = {0, 0, 0, 0, VARVE_FROM_PARENT, VARVE_FROM_ANCESTOR};
    varve_query_desc desc = {.term_count = 1 + draw(c, MOST_TERMS)};
    for (size_t i = 0; i < desc.term_count; i++) {
        uint32_t flags = uses[draw(c, LENGTH(uses))];
        flags |= flags != VARVE_WITHOUT && draw(c, 2) ? more_flags : 0;
        flags |= flags & VARVE_WRITE ? 0 : sources[draw(c, LENGTH(sources))];
        flags |= draw(c, 5) == 0 ? VARVE_INCLUDE_OFF : 0;
        desc.terms[i] = (varve_term){c->types[draw(c, TYPE_COUNT)], flags};
    }
    return desc;
}

/* ---- What is expected ---- */

static bool holds(const crowd *c, varve_entity entity, varve_term term) {
    return term.flags & VARVE_INCLUDE_OFF ? varve_has(c->world, entity, term.component)
                                          : varve_is_on(c->world, entity, term.component);
}

static varve_entity holder_of(const crowd *c, varve_entity entity, varve_term term) {
    if (term.flags & (VARVE_FROM_PARENT | VARVE_FROM_ANCESTOR)) {
        entity = varve_parent(c->world, entity);
    }
    while ((term.flags & VARVE_FROM_ANCESTOR) && entity && !holds(c, entity, term)) {
        entity = varve_parent(c->world, entity);
    }
    return holds(c, entity, term) ? entity : 0;
}

static bool should_match(const crowd *c, varve_entity entity, const varve_query_desc *desc) {
    bool wants_any = false, has_any = false;
    for (size_t i = 0; i < desc->term_count; i++) {
        const uint32_t flags = desc->terms[i].flags;
        const bool has = holder_of(c, entity, desc->terms[i]) != 0;
        if (has ? flags & VARVE_WITHOUT : !(flags & (VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY))) {
            return false;
        }
        wants_any |= (flags & VARVE_ANY) != 0;
        has_any |= has && (flags & VARVE_ANY);
    }
    return has_any == wants_any && varve_is_alive(c->world, entity) &&
           !varve_has(c->world, entity, VARVE_DISABLED);
}

static size_t size_of(const crowd *c, varve_term term) {
    return varve_describe(c->world, term.component)->size;
}

static void check_value(const crowd *c, varve_entity entity, varve_term term, const void *value) {
    const varve_entity holder = holder_of(c, entity, term);
    CHECK_EQ(value != NULL, holder != 0);
    CHECK(!value || size_of(c, term) == 0 || value == varve_get(c->world, holder, term.component));
}

/* ---- What loops give ---- */

typedef struct visit {
    varve_entity entities[2 * COUNT];
    size_t count;
} visit;

static void visit_runs(const crowd *c, const varve_query_desc *desc, varve_iter it, visit *seen) {
    for (seen->count = 0; varve_next(&it);) {
        for (size_t term = 0; term < desc->term_count; term++) {
            const char *column =
                desc->terms[term].flags & VARVE_WRITE ? varve_write(&it, term) : varve_read(&it, term);
            for (size_t i = 0; i < it.count; i++) {
                check_value(c, it.entities[i], desc->terms[term],
                            column ? column + i * size_of(c, desc->terms[term]) : NULL);
            }
        }
        CHECK_LE(seen->count + it.count, LENGTH(seen->entities));
        memcpy(seen->entities + seen->count, it.entities, it.count * sizeof *it.entities);
        seen->count += it.count;
    }
    CHECK_OK(c->world, it.status);
}

static void check_batches(const crowd *c, const varve_query_desc *desc, varve_iter it,
                          const visit *expected) {
    varve_batch batch;
    size_t count = 0;
    while (varve_next_batch(&it, &batch)) {
        CHECK_LE(count + batch.count, expected->count);
        CHECK(batch.count > 0 && !varve_read(&it, 0));
        CHECK_EQ(memcmp(batch.entities, expected->entities + count, batch.count * sizeof(varve_entity)), 0);
        count += batch.count;
        for (size_t term = 0; term < desc->term_count; term++) {
            const bool writes = desc->terms[term].flags & VARVE_WRITE;
            const size_t size = size_of(c, desc->terms[term]);
            const void *read[VARVE_MAX_BATCH];
            void *written[VARVE_MAX_BATCH];
            CHECK(writes ? varve_batch_write(&batch, term, size, written)
                         : varve_batch_read(&batch, term, size, read));
            for (size_t i = 0; i < batch.count; i++) {
                check_value(c, batch.entities[i], desc->terms[term], writes ? written[i] : read[i]);
            }
        }
    }
    CHECK_OK(c->world, it.status);
    CHECK_EQ(count, expected->count);
}

static size_t times_seen(const visit *seen, varve_entity entity) {
    size_t times = 0;
    for (size_t i = 0; i < seen->count; i++) {
        times += seen->entities[i] == entity;
    }
    return times;
}

WORLD_TEST(row_terms, loops_batches_counts_matches_and_bulk_calls_agree) {
    crowd c;
    crowd_open(&c, f->world);
    for (int round = 0; round < 150; round++) {
        check_context("round %d", round);
        const varve_query_desc desc = draw_terms(&c, VARVE_WRITE);
        varve_query *query = varve_query_create(c.world, &desc);
        visit seen;
        visit_runs(&c, &desc, varve_query_iter(query), &seen);
        check_batches(&c, &desc, varve_query_iter(query), &seen);
        CHECK_EQ(varve_query_count(query), seen.count);
        const varve_component mark = round % 8 == 0 ? f->enemy : f->buffer;
        CHECK_OK(c.world, varve_add_all(c.world, query, mark, NULL));
        for (size_t i = 0; i < COUNT; i++) {
            const bool expected = should_match(&c, c.entities[i], &desc);
            CHECK_EQ(times_seen(&seen, c.entities[i]), expected);
            CHECK_EQ(varve_query_matches(query, c.entities[i]), expected);
            CHECK_EQ(varve_has(c.world, c.entities[i], mark), expected);
        }
        CHECK_OK(c.world, varve_remove_all(c.world, query, mark));
        CHECK_EQ(varve_count(c.world, mark), 0);
        varve_query_destroy(query);
    }
}

WORLD_TEST(row_terms, a_loop_along_an_array_keeps_its_order_and_skips_what_does_not_match) {
    crowd c;
    crowd_open(&c, f->world);
    CHECK_OK(c.world, varve_destroy(c.world, c.entities[COUNT - 1]));
    for (int round = 0; round < 60; round++) {
        check_context("round %d", round);
        varve_entity list[2 * COUNT] = {0, UINT64_MAX, c.entities[COUNT - 1]};
        for (size_t i = 3, at = 0; i < LENGTH(list); i++) {
            at = draw(&c, 4) ? (at + 1) % COUNT : draw(&c, COUNT);
            list[i] = c.entities[at];
        }
        const varve_query_desc desc = draw_terms(&c, VARVE_WRITE);
        const varve_query *query = varve_query_get(c.world, &desc);
        visit seen;
        visit_runs(&c, &desc, varve_query_among(query, list, LENGTH(list)), &seen);
        check_batches(&c, &desc, varve_query_among(query, list, LENGTH(list)), &seen);
        size_t count = 0;
        for (size_t i = 0; i < LENGTH(list); i++) {
            if (should_match(&c, list[i], &desc)) {
                CHECK(count < seen.count && seen.entities[count++] == list[i]);
            }
        }
        CHECK_EQ(count, seen.count);
    }
    varve_iter it = varve_query_among(varve_query_get(c.world, NULL), NULL, 0);
    CHECK(!varve_next(&it) && it.status == VARVE_OK);
    it = varve_query_among(varve_query_get(c.world, NULL), NULL, 2);
    CHECK(!varve_next(&it));
    CHECK_EQ(it.status, VARVE_ERR_ARGUMENT);
    CHECK_ERROR(varve_last_error(c.world), VARVE_ERR_ARGUMENT, "2 entities at NULL");
}

/* ---- Changes ---- */

static void change_something(crowd *c, bool written[COUNT][TYPE_COUNT]) {
    const uint32_t i = 1 + draw(c, COUNT - 1), t = draw(c, TYPE_COUNT);
    const varve_entity entity = c->entities[i];
    const varve_component type = c->types[t];
    const uint32_t way = draw(c, 4);
    if (way == 0) {
        CHECK_OK(c->world, varve_set_parent(c->world, entity, c->entities[draw(c, i)]));
    } else if (!varve_has(c->world, entity, type)) {
        CHECK_OK(c->world, varve_add(c->world, entity, type, NULL));
        written[i][t] = true;
    } else if (way == 1) {
        CHECK_OK(c->world, varve_remove(c->world, entity, type));
    } else if (kinds[t].flags & VARVE_TOGGLE) {
        const bool on = !varve_is_on(c->world, entity, type);
        CHECK_OK(c->world, varve_toggle(c->world, entity, type, on));
        written[i][t] |= on;
    } else {
        written[i][t] = varve_get_mut(c->world, entity, type) != NULL;
    }
}

WORLD_TEST(row_terms, a_change_filter_misses_no_write_and_no_new_holder) {
    static const uint32_t sources[] = {0, VARVE_FROM_PARENT, VARVE_FROM_ANCESTOR};
    crowd c;
    crowd_open(&c, f->world);
    for (uint32_t round = 0; round < 6 * TYPE_COUNT; round++) {
        check_context("round %u", round);
        const uint32_t t = round % TYPE_COUNT, source = sources[round / TYPE_COUNT % 3];
        const varve_query_desc desc = {{{c.types[t], VARVE_CHANGED | source}, {c.types[8], VARVE_OPTIONAL}},
                                       2};
        const varve_query *query = varve_query_get(c.world, &desc);
        varve_entity before[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            before[i] = holder_of(&c, c.entities[i], desc.terms[0]);
        }
        const varve_tick since = varve_mark(c.world);
        visit seen;
        visit_runs(&c, &desc, varve_query_since(query, since), &seen);
        CHECK_EQ(seen.count, 0);

        bool written[COUNT][TYPE_COUNT] = {0};
        for (int change = 0; change < 150; change++) {
            change_something(&c, written);
        }
        visit_runs(&c, &desc, varve_query_since(query, since), &seen);
        check_batches(&c, &desc, varve_query_since(query, since), &seen);
        const bool is_exact = !source && (kinds[t].flags & (VARVE_TRACK_ROWS | VARVE_SPARSE | VARVE_LOCAL));
        for (size_t i = 0; i < COUNT; i++) {
            const varve_entity entity = c.entities[i], holder = holder_of(&c, entity, desc.terms[0]);
            const bool matches = should_match(&c, entity, &desc);
            const bool has_changed = matches && (holder != before[i] ||
                                                 written[varve_slot(holder) - varve_slot(c.entities[0])][t]);
            CHECK_LE(has_changed, times_seen(&seen, entity));
            CHECK_LE(times_seen(&seen, entity), is_exact ? has_changed : matches);
        }
    }
}

static size_t count_since(const varve_query *query, varve_tick since) {
    size_t count = 0;
    for (varve_iter it = varve_query_since(query, since); varve_next(&it);) {
        count += it.count;
    }
    return count;
}

WORLD_TEST(row_terms, an_added_filter_on_a_sparse_term_ignores_writes) {
    crowd c;
    crowd_open(&c, f->world);
    const varve_entity old = varve_spawn(c.world, &(varve_value){c.types[3], NULL}, 1);
    const varve_tick since = varve_mark(c.world);
    CHECK(varve_get_mut(c.world, old, c.types[3]) &&
          varve_spawn(c.world, &(varve_value){c.types[3], NULL}, 1));
    CHECK_EQ(count_since(QUERY(c.world, {c.types[3], VARVE_ADDED}), since), 1);
    CHECK_EQ(count_since(QUERY(c.world, {c.types[3], VARVE_CHANGED}), since), 2);
}

/* Adds 1 to each value of term 0, in one of the three ways to write. */
static void increment(const varve_query *query, size_t size, int way) {
    varve_iter it = varve_query_iter(query);
    while (way < 2 && varve_next(&it)) {
        int32_t *column = way == 0 ? varve_write(&it, 0) : NULL;
        for (size_t i = 0; i < it.count; i++) {
            int32_t *value = way == 1 ? varve_write_row(&it, 0, i) : column && size ? column + i : NULL;
            if (value && size) {
                ++*value;
            }
        }
    }
    for (varve_batch batch; varve_next_batch(&it, &batch);) {
        void *values[VARVE_MAX_BATCH];
        CHECK(varve_batch_write(&batch, 0, size, values));
        for (size_t i = 0; size && i < batch.count; i++) {
            if (values[i]) {
                ++*(int32_t *)values[i];
            }
        }
    }
}

WORLD_TEST(row_terms, every_way_to_write_is_seen_by_filters_snapshots_and_the_checksum) {
    crowd c;
    crowd_open(&c, f->world);
    for (int round = 0; round < 6 * TYPE_COUNT; round++) {
        check_context("round %d", round);
        const int t = round % TYPE_COUNT, way = round / TYPE_COUNT % 3;
        const uint32_t optional = round < 3 * TYPE_COUNT ? 0 : VARVE_OPTIONAL;
        varve_snapshot *before = varve_snapshot_take(c.world, 0);
        const uint64_t checksum = varve_checksum(c.world, 0);
        const varve_tick since = varve_mark(c.world);
        increment(QUERY(c.world, {c.types[t], VARVE_WRITE | optional}, {c.types[4], VARVE_READ}),
                  kinds[t].size, way);

        const size_t written =
            varve_query_count(QUERY(c.world, {c.types[t], VARVE_READ}, {c.types[4], VARVE_READ}));
        const size_t changed =
            count_since(QUERY(c.world, {c.types[t], VARVE_CHANGED | VARVE_INCLUDE_OFF}), since);
        CHECK(written > 0 && varve_changed_tick(c.world, c.types[t]) > since);
        CHECK(kinds[t].flags & ~(uint32_t)VARVE_TOGGLE ? changed == written : changed >= written);
        CHECK_EQ(varve_checksum(c.world, 0) != checksum, kinds[t].size > 0 && kinds[t].flags != VARVE_LOCAL);
        varve_snapshot *after = varve_snapshot_take(c.world, VARVE_SNAPSHOT_VERIFY);
        CHECK(after);
        CHECK_OK(c.world, varve_snapshot_restore(c.world, before, 0));
        CHECK_EQ(varve_checksum(c.world, 0), checksum);
        varve_snapshot_destroy(before);
        varve_snapshot_destroy(after);
    }
}

WORLD_TEST(row_terms, a_snapshot_gives_the_old_value_of_a_sparse_or_inherited_term) {
    crowd c;
    crowd_open(&c, f->world);
    varve_snapshot *snapshot = varve_snapshot_take(c.world, 0);
    CHECK_OK(c.world, varve_add_all(c.world, varve_query_get(c.world, NULL), c.types[5], &(int32_t){-5}));
    for (size_t t = 0; t < TYPE_COUNT; t++) {
        increment(QUERY(c.world, {c.types[t], VARVE_WRITE}), kinds[t].size, 0);
    }
    for (size_t round = 0; round < (size_t)2 * TYPE_COUNT; round++) {
        const varve_term term = {c.types[round / 2], round % 2 ? VARVE_FROM_ANCESTOR : VARVE_READ};
        const char *name = varve_describe(c.world, term.component)->name;
        for (varve_iter it = varve_query_iter(QUERY(c.world, term)); size_of(&c, term) && varve_next(&it);) {
            int32_t buffer[COUNT];
            const int32_t *old = varve_read_snapshot(&it, 0, snapshot, buffer, sizeof buffer);
            const int32_t *now = VARVE_READ_AS(int32_t, &it, 0);
            for (size_t i = 0; i < it.count; i++) {
                const int32_t *saved =
                    varve_snapshot_get(snapshot, holder_of(&c, it.entities[i], term), name);
                CHECK_EQ(old[i], saved ? *saved : now[i]);
            }
        }
    }
    varve_snapshot_destroy(snapshot);
}

/* ---- Changes during a loop ---- */

WORLD_TEST(row_terms, a_sparse_edit_ends_only_the_loops_that_name_the_component) {
    static const uint32_t uses[] = {VARVE_WRITE, VARVE_OPTIONAL, VARVE_WITHOUT, VARVE_FROM_PARENT};
    crowd c;
    crowd_open(&c, f->world);
    const varve_entity other = varve_spawn(c.world, NULL, 0);
    for (size_t i = 0; i < LENGTH(uses); i++) {
        const varve_query *query = QUERY(c.world, {c.types[3], uses[i]});
        varve_iter it = varve_query_iter(query), batched = it,
                   listed = varve_query_among(query, c.entities, COUNT);
        varve_batch batch;
        CHECK(varve_next(&it) && varve_next_batch(&batched, &batch));
        CHECK_OK(c.world, varve_add(c.world, other, c.types[5], NULL));
        CHECK_OK(c.world, varve_remove(c.world, other, c.types[5]));
        CHECK(varve_next(&it) && varve_next(&listed));

        CHECK_OK(c.world, varve_add(c.world, other, c.types[3], NULL));
        CHECK_OK(c.world, varve_remove(c.world, other, c.types[3]));
        varve_iter writer = it;
        const void *values[VARVE_MAX_BATCH] = {&it};
        CHECK(!varve_read(&it, 0) && !varve_write(&writer, 0) && !varve_next(&listed) && !varve_next(&it));
        CHECK_EQ(it.status, VARVE_ERR_INVALIDATED);
        CHECK_ERROR(varve_last_error(c.world), VARVE_ERR_INVALIDATED,
                    "a sparse component that the query names");
        CHECK(!varve_batch_read(&batch, 0, 4, values) && !values[0]);
        CHECK(writer.status == it.status && listed.status == it.status && batched.status == it.status);
    }
}

WORLD_TEST(row_terms, a_loop_may_switch_off_what_it_visits) {
    crowd c;
    crowd_open(&c, f->world);
    for (size_t t = 7; t < TYPE_COUNT; t++) {
        const varve_query *query = QUERY(c.world, {c.types[t], VARVE_WRITE});
        size_t left = varve_query_count(query);
        varve_iter it = varve_query_iter(query);
        for (; varve_next(&it); left -= it.count) {
            for (size_t i = 0; i < it.count; i++) {
                CHECK_OK(c.world, varve_toggle(c.world, it.entities[i], c.types[t], false));
            }
            CHECK(varve_read(&it, 0) && varve_write(&it, 0));
        }
        CHECK_OK(c.world, it.status);
        CHECK_EQ(left + varve_query_count(query), 0);
    }
}

WORLD_TEST(row_terms, a_term_whose_component_was_unregistered_is_absent) {
    crowd c;
    crowd_open(&c, f->world);
    const size_t all = varve_query_count(varve_query_get(c.world, NULL));
    for (size_t t = 3; t < TYPE_COUNT; t++) {
        const varve_query *with = QUERY(c.world, {c.types[t], VARVE_CHANGED});
        const varve_query *without =
            QUERY(c.world, {c.types[t], VARVE_WITHOUT}, {c.types[t], VARVE_OPTIONAL | VARVE_FROM_ANCESTOR});
        CHECK_OK(c.world, varve_unregister(c.world, c.types[t]));
        CHECK_EQ(count_since(with, 0) + varve_query_count(with), 0);
        CHECK_EQ(count_since(without, 0), all);
    }
}

/* ---- Runs and order ---- */

static size_t count_runs(varve_iter it) {
    size_t runs = 0;
    while (varve_next(&it)) {
        runs++;
    }
    return runs;
}

WORLD_TEST(row_terms, tags_and_absent_values_keep_runs_long) {
    const varve_component tag =
        varve_register(f->world, &(varve_component_desc){.name = "Wet", .flags = VARVE_SPARSE});
    varve_entity entities[50];
    const varve_column columns[] = {{f->position, NULL, 0}, {tag, NULL, 0}};
    CHECK_OK(f->world, varve_spawn_many(f->world, columns, 2, LENGTH(entities), entities));
    const varve_query *plain = QUERY(f->world, {f->position, VARVE_READ});
    const size_t runs = count_runs(varve_query_iter(plain));
    CHECK_EQ(count_runs(varve_query_iter(QUERY(f->world, {tag, VARVE_READ}))), runs);
    CHECK_EQ(count_runs(varve_query_iter(QUERY(f->world, {f->buffer, VARVE_WITHOUT}))), runs);
    CHECK_EQ(count_runs(varve_query_iter(QUERY(f->world, {f->buffer, VARVE_OPTIONAL}))), runs);
    CHECK_EQ(count_runs(varve_query_among(plain, entities, LENGTH(entities))), runs);
}

WORLD_TEST(row_terms, order_does_not_show_when_sparse_values_were_added) {
    crowd c;
    crowd_open(&c, f->world);
    const varve_query_desc desc = {{{c.types[3], VARVE_READ}, {c.types[9], VARVE_READ}}, 2};
    visit before, after;
    visit_runs(&c, &desc, varve_query_iter(varve_query_get(c.world, &desc)), &before);
    for (size_t i = before.count; i-- > 0;) {
        CHECK_OK(c.world, varve_remove(c.world, before.entities[i], c.types[3]));
        CHECK_OK(c.world, varve_add(c.world, before.entities[i], c.types[3], NULL));
    }
    visit_runs(&c, &desc, varve_query_iter(varve_query_get(c.world, &desc)), &after);
    CHECK(before.count > 1 && after.count == before.count);
    CHECK_EQ(memcmp(before.entities, after.entities, before.count * sizeof(varve_entity)), 0);
}

Test(row_terms, a_rare_component_is_listed_in_row_order_and_found_across_pages) {
    enum {
        MANY = 40000,
        STRIDE = 997
    };
    static varve_entity entities[MANY];
    fixture f;
    fixture_open(&f, 0);
    varve_world *world = f.world;
    CHECK_OK(world, varve_spawn_many(world, &(varve_column){f.position, NULL, 0}, 1, MANY, entities));
    CHECK_OK(world, varve_destroy(world, entities[1])); /* the last slot takes the second row */
    CHECK_OK(world, varve_add(world, entities[MANY - 1], f.buffer, NULL));
    for (size_t i = STRIDE; i < MANY / 4; i += STRIDE) {
        CHECK_OK(world, varve_add(world, entities[i], f.buffer, NULL));
    }
    const varve_query *rare = QUERY(world, {f.buffer, VARVE_READ});
    CHECK_EQ(count_runs(varve_query_iter(rare)), 11);
    CHECK_OK(world, varve_add_all(world, rare, f.enemy, NULL));
    varve_iter it = varve_query_iter(QUERY(world, {f.enemy, VARVE_READ}));
    CHECK(varve_next(&it) && it.count == 11);
    CHECK(it.entities[0] == entities[MANY - 1] && it.entities[1] == entities[STRIDE]);
    CHECK_OK(world, varve_destroy_all(world, QUERY(world, {f.buffer, VARVE_READ}, {f.position, VARVE_READ})));
    CHECK_EQ(varve_entity_count(world), MANY - 12);

    /* More values than one block of a sparse set holds. */
    CHECK_OK(world, varve_add_all(world, varve_query_get(world, NULL), f.buffer, NULL));
    varve_batch batch;
    size_t count = 0;
    for (it = varve_query_iter(rare); varve_next_batch(&it, &batch); count += batch.count) {
        const void *values[VARVE_MAX_BATCH];
        CHECK(varve_batch_read(&batch, 0, sizeof(Buffer), values));
        CHECK(values[batch.count - 1] == varve_get(world, batch.entities[batch.count - 1], f.buffer));
    }
    CHECK_EQ(count, MANY - 12);
    fixture_close(&f);
}

/* ---- Bad input ---- */

WORLD_TEST(row_terms, flags_that_contradict_each_other_are_refused) {
    CHECK_REFUSED(f->world, QUERY(f->world, {f->health, VARVE_FROM_PARENT | VARVE_FROM_ANCESTOR}),
                  VARVE_ERR_ARGUMENT, "more than one of VARVE_FROM_PARENT, VARVE_FROM_ANCESTOR");
    CHECK_REFUSED(f->world, QUERY(f->world, {f->health, VARVE_FROM_PARENT | VARVE_WRITE}), VARVE_ERR_ARGUMENT,
                  "is read from another entity");
}

WORLD_TEST(row_terms, a_misused_batch_ends_its_loop_and_gives_no_pointer) {
    static const struct {
        size_t term, size;
        varve_status status;
        const char *text;
    } cases[] = {{0, sizeof(Health), VARVE_ERR_MISMATCH, "'Position', which has 8 bytes, not 4"},
                 {1, sizeof(Health), VARVE_ERR_ARGUMENT, "without VARVE_WRITE"},
                 {2, sizeof(Health), VARVE_ERR_ARGUMENT, "a query with 2 terms"}};
    CHECK(varve_spawn(f->world, (varve_value[]){{f->position, NULL}, {f->health, NULL}}, 2));
    const varve_query *query = QUERY(f->world, {f->position, VARVE_WRITE}, {f->health, VARVE_READ});
    varve_batch batch;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        varve_iter it = varve_query_iter(query);
        void *values[VARVE_MAX_BATCH] = {&it};
        CHECK(varve_next_batch(&it, &batch));
        CHECK(!varve_batch_write(&batch, cases[i].term, cases[i].size, values) && !values[0]);
        CHECK_EQ(it.status, cases[i].status);
        CHECK_ERROR(varve_last_error(f->world), cases[i].status, cases[i].text);
    }
    varve_iter it = varve_query_iter(query);
    CHECK(!varve_next_batch(&it, NULL));
    CHECK_EQ(it.status, VARVE_ERR_ARGUMENT);
    CHECK_ERROR(varve_last_error(f->world), VARVE_ERR_ARGUMENT, "needs a batch");
}
