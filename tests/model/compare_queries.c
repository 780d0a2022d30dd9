/* Queries and slices must yield the right rows, in the order of the query that matches everything, or by slot
 * where a sparse set drives them. */
#include "tests/model/compare.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct comparison {
    const replica *replica;
    uint32_t *ranks; /* by slot: the entity's place in iteration order, from 1 */
} comparison;

/* Where a loop has got to. */
typedef struct progress {
    bool goes_by_slot;
    uint32_t last;
} progress;

/* The record of a row that must come after the last, which also rules out repeats. */
static const record *follow(const comparison *c, varve_entity entity, progress *loop) {
    const record *row = reference_find(c->replica->expected, entity);
    CHECK(row != NULL);
    const uint32_t place = loop->goes_by_slot ? varve_slot(entity) : c->ranks[varve_slot(entity)];
    CHECK(place > loop->last);
    loop->last = place;
    return row;
}

static progress begin_loop(const comparison *c, const filter *terms) {
    const type_set required = filter_named(terms) & ~filter_flagged(terms, VARVE_OPTIONAL | VARVE_WITHOUT |
                                                                               VARVE_ANY | INHERITING_FLAGS);
    return (progress){.goes_by_slot = required & (c->replica->model->sparse | LOCAL_TYPES)};
}

static uint64_t rank_entities(const comparison *c) {
    uint64_t order = 0;
    uint32_t count = 0;
    for (varve_iter it = varve_query_iter(c->replica->everything); varve_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            CHECK(reference_find(c->replica->expected, it.entities[i]));
            CHECK_EQ(c->ranks[varve_slot(it.entities[i])], 0);
            c->ranks[varve_slot(it.entities[i])] = ++count;
            order = hash_in(order, it.entities[i]);
        }
    }
    CHECK_EQ(count, c->replica->expected->entity_count);
    return order;
}

static void compare_slices(const comparison *c, model_type type) {
    const replica *r = c->replica;
    const size_t count = varve_slices(r->world, r->ids[type], NULL, 0);
    varve_slice *slices = calloc(count + 1, sizeof *slices);
    progress loop = {.goes_by_slot = r->model->sparse & ONLY(type)};
    size_t rows = 0;
    CHECK_EQ(varve_slices(r->world, r->ids[type], slices, count), count);
    for (const varve_slice *slice = slices; slice != slices + count; slice++) {
        for (size_t i = 0; i < slice->count; i++, rows++) {
            loop.last = ONLY(type) & LOCAL_TYPES ? 0 : loop.last;
            CHECK(follow(c, slice->entities[i], &loop)->types & ONLY(type));
            CHECK(!type_size(type) || (const char *)slice->values + i * type_size(type) ==
                                          varve_get(r->world, slice->entities[i], r->ids[type]));
        }
    }
    CHECK_EQ(rows, varve_count(r->world, r->ids[type]));
    free(slices);
}

static void compare_columns(const replica *r, const filter *terms, const varve_iter *it) {
    CHECK(it->count > 0);
    for (size_t term = 0; term < terms->count; term++) {
        const model_type type = terms->types[term];
        const char *column = varve_read(it, term);
        for (size_t i = 0; i < it->count; i++) {
            const record *source =
                filter_source(r->expected, terms, term, reference_find(r->expected, it->entities[i]));
            const void *value = source ? varve_get(r->world, source->entity, r->ids[type]) : NULL;
            CHECK_EQ(column != NULL, value != NULL);
            CHECK(!column || !type_size(type) || column + i * type_size(type) == value);
        }
    }
}

/* Batches must have the entities and values that runs have. */
static void compare_batches(const comparison *c, const filter *terms, const varve_query *query,
                            size_t matches) {
    const replica *r = c->replica;
    progress loop = begin_loop(c, terms);
    varve_iter it = varve_query_iter(query);
    for (varve_batch group; varve_next_batch(&it, &group); matches -= group.count) {
        const record *rows[VARVE_MAX_BATCH];
        for (size_t i = 0; i < group.count; i++) {
            rows[i] = follow(c, group.entities[i], &loop);
            CHECK(filter_matches(r->expected, terms, rows[i]));
        }
        for (size_t term = 0; term < terms->count; term++) {
            const model_type type = terms->types[term];
            const void *values[VARVE_MAX_BATCH];
            CHECK(varve_batch_read(&group, term, type_size(type), values));
            for (size_t i = 0; i < group.count; i++) {
                const record *source = filter_source(r->expected, terms, term, rows[i]);
                CHECK_EQ(values[i] != NULL, source != NULL);
                CHECK(!source || !type_size(type) ||
                      values[i] == varve_get(r->world, source->entity, r->ids[type]));
            }
        }
    }
    CHECK_EQ(it.status, VARVE_OK);
    CHECK_EQ(matches, 0);
}

static void compare_matches(const comparison *c, const filter *terms, const varve_query *query) {
    size_t matches = 0;
    FOR_RECORDS(each, c->replica->expected) {
        const bool expected = filter_matches(c->replica->expected, terms, each);
        CHECK_EQ(varve_query_matches(query, each->entity), expected);
        matches += expected;
    }
    CHECK_EQ(varve_query_count(query), matches);

    size_t rows = 0;
    progress loop = begin_loop(c, terms);
    varve_iter it = varve_query_iter(query);
    while (varve_next(&it)) {
        compare_columns(c->replica, terms, &it);
        for (size_t i = 0; i < it.count; i++, rows++) {
            CHECK(filter_matches(c->replica->expected, terms, follow(c, it.entities[i], &loop)));
        }
    }
    CHECK_EQ(it.status, VARVE_OK);
    CHECK_EQ(rows, matches);
    compare_batches(c, terms, query, matches);
}

/* Whether varve_query_since may yield rows that have not changed. */
static bool may_yield_more(const journal *log, const filter *terms, moment since) {
    /* An inherited value also counts as changed when it comes from another entity. */
    bool more = log->blurred > since || filter_flagged(terms, INHERITING_FLAGS);
    FOR_TYPES(type, filter_flagged(terms, VARVE_CHANGED) & ~TRACKED_TYPES) {
        more |= log->changed[type] > since;
    }
    FOR_TYPES(type, filter_flagged(terms, VARVE_ADDED) & ~TRACKED_TYPES) {
        more |= log->added[type] > since;
    }
    return more;
}

static void compare_changes(const comparison *c, const filter *terms, varve_iter it, moment since) {
    const reference *expected = c->replica->expected;
    const bool exact = !may_yield_more(&expected->journal, terms, since);
    size_t yielded_changes = 0;
    progress loop = begin_loop(c, terms);
    while (varve_next(&it)) {
        compare_columns(c->replica, terms, &it);
        for (size_t i = 0; i < it.count; i++) {
            const record *row = follow(c, it.entities[i], &loop);
            const bool changed = filter_saw_change(expected, terms, row, since);
            CHECK(filter_matches(c->replica->expected, terms, row));
            if (exact && !changed) {
                FAIL("varve_query_since yields %#" PRIx64 ", which has not changed", row->entity);
            }
            yielded_changes += changed;
        }
    }
    CHECK_EQ(it.status, VARVE_OK);

    size_t changes = 0;
    FOR_RECORDS(each, expected) {
        changes += filter_matches(c->replica->expected, terms, each) &&
                   filter_saw_change(expected, terms, each, since);
    }
    CHECK_EQ(yielded_changes, changes);
}

static void compare_ticks(const replica *r, varve_tick mark, moment since) {
    const journal *log = &r->expected->journal;
    FOR_TYPES(type, r->model->types) {
        const struct {
            const char *name;
            varve_tick actual;
            moment expected;
        } ticks[] = {
            {"changed", varve_changed_tick(r->world, r->ids[type]), log->changed[type]},
            {"added", varve_added_tick(r->world, r->ids[type]), log->added[type]},
            {"structure", varve_structure_tick(r->world, r->ids[type]), log->restructured[type]},
            {"resource", varve_resource_tick(r->world, r->ids[type]), log->resource_changed[type]},
        };
        for (size_t i = 0; i < LENGTH(ticks); i++) {
            const bool moved = ticks[i].actual > mark;
            if (ticks[i].expected > since ? !moved : moved && log->blurred <= since) {
                FAIL("the %s tick of %s %s", ticks[i].name, type_name(type),
                     moved ? "has moved for nothing" : "misses a change");
            }
        }
    }
}

uint64_t compare_queries(const pair *both, const replica *r) {
    const comparison c = {r, calloc(r->expected->slot_count, sizeof(uint32_t))};
    CHECK(c.ranks != NULL);
    const uint64_t order = rank_entities(&c);
    FOR_TYPES(type, r->model->types) {
        compare_slices(&c, type);
    }
    for (size_t q = 0; q < QUERY_COUNT; q++) {
        const filter *terms = &both->filters[q];
        const size_t marks = filter_flagged(terms, VARVE_CHANGED | VARVE_ADDED) ? MARK_COUNT : 1;
        compare_matches(&c, terms, r->queries[q]);
        for (size_t i = 0; i < marks; i++) {
            compare_changes(&c, terms, varve_query_since(r->queries[q], r->marks[i]), both->marks[i]);
        }
    }
    for (size_t i = 0; i < MARK_COUNT; i++) {
        compare_ticks(r, r->marks[i], both->marks[i]);
    }
    free(c.ranks);
    return order;
}
