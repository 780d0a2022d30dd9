/* Row selection. No public call gives a bulk edit a selection that covers part of a table, so these tests
 * reach into the library, with a change filter for the selection. */
#include "query/selection.h"

#include "core/world/bulk_edit.h"
#include "tests/support/fixture.h"

enum {
    COUNT = 300
};

/* Three tables of 100 entities: some rows of the first are written, all of the second, none of the third. */
typedef struct scored {
    varve_entity entities[COUNT];
    size_t written_count;
    varve_query *query;
    varve_selection written;
} scored;

static bool is_written(size_t i) {
    return i < 100 ? i % 7 < 3 : i < 200;
}

static void scored_open(fixture *f, scored *s) {
    const varve_component others[] = {f->position, f->velocity, f->health};
    for (int32_t i = 0; i < COUNT; i++) {
        const varve_value values[] = {
            {f->score, &(Score){i}}, {f->owned, &(Owned){.value = i}}, {others[i / 100], NULL}};
        s->entities[i] = varve_spawn(f->world, values, LENGTH(values));
    }
    const varve_tick since = varve_mark(f->world);
    s->written_count = 0;
    for (size_t i = 0; i < COUNT; i++) {
        s->written_count += is_written(i) && varve_get_mut(f->world, s->entities[i], f->score);
    }
    s->query = varve_query_get(f->world, &(varve_query_desc){.terms = {{f->score, VARVE_CHANGED}}});
    s->written = varve_select_since(s->query, since);
}

static varve_status add_to(varve_world *world, varve_selection rows, varve_component component,
                           const void *value) {
    CHECK_OK(world, varve_world_begin(world, "add"));
    return varve_world_end(world, varve_bulk_edit_add(world, rows, component, value));
}

static varve_status remove_from(varve_world *world, varve_selection rows, varve_component component) {
    CHECK_OK(world, varve_world_begin(world, "remove"));
    return varve_world_end(world, varve_bulk_edit_remove(world, rows, component));
}

WORLD_TEST(selection, counts_and_lists_the_rows_that_an_iterator_visits) {
    scored s;
    scored_open(f, &s);
    varve_entity listed[COUNT];
    size_t count = 0;
    for (size_t i = 0; i < s.written.tables->count; i++) {
        const varve_table *table = varve_table_list_read(s.written.tables)[i];
        const uint32_t here = varve_selection_list(&s.written, table, listed + count);
        CHECK_EQ(here, varve_selection_count_in(&s.written, table));
        count += here;
    }
    CHECK_EQ(count, s.written_count);
    CHECK_EQ(varve_selection_count(&s.written), count);
    size_t visited = 0;
    for (varve_iter it = varve_query_since(s.query, s.written.since); varve_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            CHECK_EQ(it.entities[i], listed[visited++]);
        }
    }
    CHECK_EQ(visited, count);
    CHECK_EQ(varve_query_count(s.query), COUNT);
    CHECK(varve_query_matches(s.query, s.entities[COUNT - 1]));
}

WORLD_TEST(selection, a_bulk_add_reaches_only_the_selected_rows) {
    scored s;
    scored_open(f, &s);
    CHECK_OK(f->world, add_to(f->world, s.written, f->target, &(Target){s.entities[5]}));
    CHECK_OK(f->world, add_to(f->world, s.written, f->buffer, &(Buffer){9}));
    for (size_t i = 0; i < COUNT; i++) {
        const Target *target = varve_get(f->world, s.entities[i], f->target);
        CHECK_EQ(target ? target->entity : 0, is_written(i) ? s.entities[5] : 0);
        CHECK_EQ(varve_has(f->world, s.entities[i], f->buffer), is_written(i));
        CHECK_EQ(((const Score *)varve_get(f->world, s.entities[i], f->score))->points, i);
    }
}

static void check_written(const varve_notice *notice, void *heard) {
    const Owned *value = varve_get(notice->world, notice->entity, notice->component);
    CHECK(is_written((size_t)value->value));
    ++*(size_t *)heard;
}

WORLD_TEST(selection, a_bulk_remove_ends_and_reports_only_the_selected_values) {
    scored s;
    scored_open(f, &s);
    size_t heard = 0;
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_REMOVE,
                                                   .component = f->owned,
                                                   .callback = check_written,
                                                   .user = &heard});
    CHECK_OK(f->world, remove_from(f->world, s.written, f->owned));
    CHECK_EQ(heard, s.written_count);
    CHECK_EQ(f->tokens.live, COUNT - s.written_count);
    for (size_t i = 0; i < COUNT; i++) {
        const Owned *value = varve_get(f->world, s.entities[i], f->owned);
        CHECK(is_written(i) ? !value : owned_is_live(&f->tokens, value) && value->value == (int32_t)i);
    }
}

WORLD_TEST(selection, a_bulk_edit_of_some_rows_is_all_or_nothing) {
    scored s;
    scored_open(f, &s);
    size_t failures = 0;
    for (varve_status status = VARVE_ERR_MEMORY; status != VARVE_OK; failures++) {
        CHECK_EQ(status, VARVE_ERR_MEMORY);
        CHECK_EQ(varve_count(f->world, f->enemy), 0);
        CHECK_VALID(f->world);
        counter_fail_at(&f->memory, failures + 1);
        status = add_to(f->world, s.written, f->enemy, NULL);
        counter_recover(&f->memory);
    }
    CHECK(failures > 1);
    CHECK_EQ(varve_count(f->world, f->enemy), s.written_count);
}
