/* Orders, buckets and finders against a plain scan and sort, under random changes and failing allocations. */
#include "tests/support/fixture.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST = 400, /* entities */
    STEPS = 150,
    ORDERS = 4
};

typedef struct Cell {
    int16_t index;
    char name[12];
} Cell;

/* The first eight letters tie, so that the rest must be read. */
static const char *const names[] = {"", "material", "material b", "material a", "z"};

typedef struct trial {
    fixture *f;
    varve_world *world, *twin;
    uint64_t state;
    varve_component cell, mark;
    varve_query *query;
    varve_order *orders[ORDERS];
    varve_finder *by_index, *by_name;
    varve_snapshot *snapshot;
    bool is_toggled;
    bool needs_mark; /* a pointer was written after a lookup */
} trial;

typedef struct row {
    varve_entity entity;
    int key;
} row;

static uint32_t draw(trial *t, uint32_t limit) {
    t->state = t->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(t->state >> 33) % limit;
}

static Cell draw_cell(trial *t) {
    Cell cell = {.index = (int16_t)(((int)draw(t, 21) - 10) * 100)};
    const char *name = names[draw(t, LENGTH(names))];
    memcpy(cell.name, name, strlen(name));
    return cell;
}

/* What each order sorts by, as a rising number. */
static int key_of(size_t order, const Cell *cell) {
    int lower_names = 0;
    for (size_t i = 0; i < LENGTH(names); i++) {
        lower_names += strcmp(names[i], cell->name) < 0;
    }
    return (int[ORDERS]){cell->index, -cell->index, lower_names, -abs(cell->index)}[order];
}

static int by_size(const void *a, const void *b, void *user) {
    (void)user;
    return abs(((const Cell *)a)->index) - abs(((const Cell *)b)->index);
}

static int compare_rows(const void *a, const void *b) {
    const row *first = a, *second = b;
    return first->key != second->key ? first->key - second->key
                                     : (int)varve_slot(first->entity) - (int)varve_slot(second->entity);
}

static void open_trial(trial *t, fixture *f, uint32_t flags) {
    varve_world *world = f->world;
    t->f = f;
    t->world = world;
    t->is_toggled = flags & VARVE_TOGGLE;
    t->cell = VARVE_COMPONENT_WITH(world, flags, Cell, VARVE_FIELD(Cell, index, VARVE_I16),
                                   VARVE_FIELD(Cell, name, VARVE_TEXT));
    t->mark = varve_register(world,
                             &(varve_component_desc){.name = "Mark", .flags = draw(t, 2) ? VARVE_SPARSE : 0});
    const varve_query_desc query = {.terms = {{t->cell, VARVE_WRITE}, {t->mark, VARVE_WITHOUT}}};
    t->query = varve_query_get(world, &query);
    for (size_t i = 0; i < ORDERS; i++) {
        const char *const fields[ORDERS] = {"index", "index", "name", NULL};
        t->orders[i] = varve_order_create(world, &(varve_order_desc){.query = query,
                                                                     .component = t->cell,
                                                                     .field = fields[i],
                                                                     .compare = fields[i] ? NULL : by_size,
                                                                     .descending = i % 2});
    }
    t->by_index = varve_finder_create(world, t->cell, "index");
    t->by_name = varve_finder_create(world, t->cell, "name");
    t->twin = fixture_twin(f);
}

/* ---- Changes ---- */

static size_t list_entities(const varve_world *world, varve_entity *out) {
    size_t count = 0;
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        CHECK_LE(count + 1, MOST);
        out[count++] = entity;
    }
    return count;
}

static void flip(trial *t, varve_entity entity, varve_component component) {
    CHECK_OK(t->world, varve_has(t->world, entity, component) ? varve_remove(t->world, entity, component)
                                                              : varve_add(t->world, entity, component, NULL));
}

static void change_entity(trial *t, varve_entity entity) {
    const Cell cell = draw_cell(t);
    const uint32_t kind = draw(t, 7);
    const bool has_cell = varve_has(t->world, entity, t->cell);
    if (kind == 0) {
        CHECK_OK(t->world, varve_destroy(t->world, entity));
    } else if (kind == 1 && has_cell) {
        Cell *kept = varve_get_mut(t->world, entity, t->cell);
        const bool looks_up = draw(t, 2);
        if (looks_up) {
            varve_finder_find_int(t->by_index, 0, NULL, 0);
            varve_order_list(t->orders[draw(t, ORDERS)], NULL, 0, &(size_t){0});
        }
        *kept = cell;
        t->needs_mark |= looks_up;
    } else if (kind == 2 && has_cell && t->is_toggled) {
        CHECK_OK(t->world, varve_toggle(t->world, entity, t->cell, draw(t, 2)));
    } else if (kind < 4) {
        CHECK_OK(t->world, varve_set(t->world, entity, t->cell, &cell));
    } else {
        flip(t, entity, (varve_component[]){t->cell, t->mark, t->f->enemy, VARVE_DISABLED}[draw(t, 4)]);
    }
}

static void write_in_loop(trial *t, varve_iter it) {
    for (const bool by_row = draw(t, 2); varve_next(&it);) {
        const size_t at = draw(t, (uint32_t)it.count);
        *(by_row ? (Cell *)varve_write_row(&it, 0, at) : (Cell *)varve_write(&it, 0) + at) = draw_cell(t);
    }
    CHECK_EQ(it.status, VARVE_OK);
}

static void save_and_load(trial *t) {
    varve_bytes bytes = {0};
    CHECK_OK(t->world, varve_save_memory(t->world, &bytes,
                                         &(varve_save_desc){.flags = draw(t, 2) ? VARVE_SAVE_HANDLES : 0}));
    CHECK_OK(t->world, varve_load_memory(t->world, bytes.data, bytes.size,
                                         &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    varve_bytes_release(&bytes);
}

static void change_world(trial *t) {
    varve_world *world = t->world;
    const uint32_t kind = draw(t, 9);
    if (kind < 2) {
        varve_snapshot_destroy(t->snapshot);
        t->snapshot = varve_snapshot_take(world, 0);
    } else if (kind < 4 && t->snapshot) {
        CHECK_OK(world, varve_snapshot_restore(world, t->snapshot, kind == 2 ? 0 : VARVE_RESTORE_RETIRE));
    } else if (kind == 4) {
        CHECK_OK(world, varve_world_swap(world, t->twin));
    } else if (kind == 5) {
        save_and_load(t);
    } else if (kind == 6) {
        CHECK_OK(world, draw(t, 3) ? varve_world_compact(world) : varve_world_clear(world));
    } else {
        write_in_loop(t,
                      kind == 7 ? varve_query_iter(t->query) : varve_order_iter(t->orders[draw(t, ORDERS)]));
    }
}

static void change(trial *t) {
    varve_entity entities[MOST];
    const size_t count = list_entities(t->world, entities);
    const uint32_t kind = draw(t, 8);
    if (kind < 2) {
        change_world(t);
    } else if (kind > 2 && count > 0) {
        change_entity(t, entities[draw(t, (uint32_t)count)]);
    } else {
        for (size_t i = count > 100 ? draw(t, 2) : draw(t, 120); i > 0; i--) {
            const Cell cell = draw_cell(t);
            CHECK(varve_spawn(t->world, &(varve_value){t->cell, &cell}, 1) != 0);
        }
    }
}

/* ---- Checks ---- */

static void check_loop(const trial *t, varve_iter it, const row *rows, size_t count) {
    size_t at = 0;
    while (varve_next(&it)) {
        const Cell *cells = varve_read(&it, 0);
        for (size_t i = 0; i < it.count; i++, at++) {
            CHECK(at < count && it.entities[i] == rows[at].entity);
            CHECK(&cells[i] == varve_get(t->world, it.entities[i], t->cell));
        }
    }
    CHECK_EQ(it.status, VARVE_OK);
    CHECK_EQ(at, count);
}

static void check_order(trial *t, size_t which) {
    varve_entity entities[MOST];
    row rows[MOST];
    size_t count = 0;
    for (size_t i = list_entities(t->world, entities); i > 0; i--) {
        if (varve_query_matches(t->query, entities[i - 1])) {
            rows[count++] =
                (row){entities[i - 1], key_of(which, varve_get(t->world, entities[i - 1], t->cell))};
        }
    }
    qsort(rows, count, sizeof *rows, compare_rows);

    varve_order *order = t->orders[which];
    counter_fail_at(&t->f->memory, 1 + draw(t, 5));
    const varve_status status = varve_order_iter(order).status;
    CHECK_EQ(status, counter_recover(&t->f->memory) > 0 ? VARVE_ERR_MEMORY : VARVE_OK);
    if (status != VARVE_OK && draw(t, 2)) {
        return; /* so that more changes come on top of a failed mend */
    }
    check_loop(t, varve_order_iter(order), rows, count);

    const size_t capacity = draw(t, MOST);
    size_t listed;
    CHECK_OK(t->world, varve_order_list(order, entities + MOST - capacity, capacity, &listed));
    CHECK_EQ(listed, count);
    for (size_t i = 0; i < count && i < capacity; i++) {
        CHECK_EQ(entities[MOST - capacity + i], rows[i].entity);
    }

    varve_bucket buckets[MOST];
    size_t first = 0, bucket_count;
    CHECK_OK(t->world, varve_order_buckets(order, buckets, MOST, &bucket_count));
    for (size_t i = 0; i < bucket_count; i++) {
        const size_t end = first + buckets[i].count;
        CHECK(first < end && end <= count && rows[first].key == rows[end - 1].key);
        CHECK(end == count || rows[end].key != rows[first].key);
        CHECK(buckets[i].value == varve_get(t->world, rows[first].entity, t->cell));
        check_loop(t, varve_order_bucket_iter(order, buckets[i].value), rows + first, end - first);
        first = end;
    }
    CHECK_EQ(first, count);
    check_loop(t, varve_order_bucket_iter(order, &(Cell){1, "material c"}), NULL, 0);
}

static void check_finder(trial *t) {
    varve_entity entities[MOST], found[MOST];
    const Cell wanted = draw_cell(t);
    const bool by_name = draw(t, 2);
    counter_fail_at(&t->f->memory, 1 + draw(t, 30));
    const size_t count = by_name ? varve_finder_find_text(t->by_name, wanted.name, found, MOST)
                                 : varve_finder_find_int(t->by_index, wanted.index, found, MOST);
    counter_recover(&t->f->memory);
    size_t at = 0;
    for (size_t i = 0, total = list_entities(t->world, entities); i < total; i++) {
        const Cell *cell = varve_get(t->world, entities[i], t->cell);
        if (cell && (by_name ? strcmp(cell->name, wanted.name) == 0 : cell->index == wanted.index)) {
            CHECK(at < count && found[at++] == entities[i]);
        }
    }
    CHECK_EQ(at, count);
}

Test(order_random, orders_buckets_and_finders_agree_with_a_scan) {
    const uint32_t storages[] = {0,           VARVE_TRACK_ROWS, VARVE_SPARSE,
                                 VARVE_LOCAL, VARVE_TOGGLE,     VARVE_SPARSE | VARVE_TOGGLE};
    const size_t chunk_sizes[] = {TINY_CHUNK, SMALL_CHUNK, 0};
    for (size_t seed = 0; seed < LENGTH(storages) * LENGTH(chunk_sizes); seed++) {
        fixture f;
        fixture_open(&f, chunk_sizes[seed / LENGTH(storages) % LENGTH(chunk_sizes)]);
        trial t = {.state = seed};
        open_trial(&t, &f, storages[seed % LENGTH(storages)]);
        for (int step = 0; step < STEPS; step++) {
            check_context("seed %zu, step %d", seed, step);
            for (uint32_t changes = 1 + draw(&t, 3); changes > 0; changes--) {
                change(&t);
            }
            if (t.needs_mark) {
                t.needs_mark = false;
                varve_mark(f.world);
            }
            check_order(&t, draw(&t, ORDERS));
            check_finder(&t);
        }
        varve_snapshot_destroy(t.snapshot);
        varve_world_destroy(t.twin);
        fixture_close(&f);
    }
}

WORLD_TEST(order_random, making_one_fails_cleanly_at_any_allocation) {
    const varve_order_desc desc = {
        .query = {.terms = {{f->health, 0}}}, .component = f->health, .field = "points"};
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        counter_fail_at(&f->memory, nth);
        varve_finder *finder = varve_finder_create(f->world, f->health, "points");
        varve_order *order = varve_order_create(f->world, &desc);
        failures = counter_recover(&f->memory);
        CHECK_EQ(!finder + !order, failures);
        varve_finder_destroy(finder);
        varve_order_destroy(order);
    }
}
