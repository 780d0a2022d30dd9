/* What a snapshot costs: the bytes that it copies and keeps, and the calls that it makes. */
#include "tests/support/bulky.h"
#include "tests/support/sample.h"

#include <string.h>

enum {
    COUNT = 3000,
    ROW_BYTES = sizeof(varve_entity) + sizeof(Health) + sizeof(Position),
    INDEX_GROUP = 64 * 8, /* the records that are saved together */
    OVERHEAD = 3000,      /* the snapshot itself, and the branches above what changed */
    STEPS = 500,          /* in a short list */
    MAP_PAGES = 128,
};

static varve_entity entities[COUNT];

/* Replaces *latest with a new snapshot, and returns what that cost. */
static varve_snapshot_stats take_next(varve_world *world, varve_snapshot **latest) {
    varve_snapshot *next = varve_snapshot_take(world, 0);
    CHECK(next != NULL);
    varve_snapshot_destroy(*latest);
    *latest = next;
    return varve_snapshot_measure(next);
}

static void write_column(varve_world *world, varve_component component) {
    for (varve_iter it = varve_query_iter(QUERY(world, {component, VARVE_WRITE})); varve_next(&it);) {
        CHECK(varve_write(&it, 0) != NULL);
    }
}

/* ---- Rows ---- */

static void check_costs_rows(varve_world *world, varve_snapshot **latest, size_t rows) {
    const varve_snapshot_stats cost = take_next(world, latest);
    CHECK_LE(cost.copied_bytes, rows * (ROW_BYTES + INDEX_GROUP));
    CHECK_LE(cost.allocated_bytes, rows * (ROW_BYTES + INDEX_GROUP) + OVERHEAD);
}

Test(snapshot_cost, a_row_that_comes_goes_or_moves_costs_about_a_row) {
    fixture f;
    fixture_open(&f, 0);
    const varve_column columns[] = {{f.health, NULL, 0}, {f.position, NULL, 0}, {f.frozen, NULL, 0}};
    CHECK_OK(f.world, varve_spawn_many(f.world, columns, 3, COUNT, NULL));
    CHECK_OK(f.world, varve_spawn_many(f.world, columns, 2, COUNT, entities));
    varve_snapshot *latest = NULL;
    CHECK_LE(2 * COUNT * ROW_BYTES, take_next(f.world, &latest).copied_bytes);

    CHECK_OK(f.world, varve_spawn_many(f.world, columns, 2, 1, NULL));
    check_costs_rows(f.world, &latest, 1);
    CHECK_OK(f.world, varve_destroy(f.world, entities[100]));
    check_costs_rows(f.world, &latest, 2); /* the last row takes its place */
    CHECK_OK(f.world, varve_add(f.world, entities[1000], f.frozen, NULL));
    check_costs_rows(f.world, &latest, 2);
    varve_snapshot_destroy(latest);
    fixture_close(&f);
}

/* Gives each entity a table of its own, by the bits of its number. */
static void spawn_tables(fixture *f, size_t count, varve_entity *out) {
    varve_component tags[13];
    for (size_t bit = 0; bit < LENGTH(tags); bit++) {
        const char name[] = {'T', (char)('a' + bit), 0};
        tags[bit] = varve_register(f->world, &(varve_component_desc){.name = name});
    }
    for (size_t i = 0; i < count; i++) {
        varve_value values[1 + LENGTH(tags)] = {{f->health, NULL}};
        size_t used = 1;
        for (size_t bit = 0; bit < LENGTH(tags); bit++) {
            values[used].component = tags[bit];
            used += i >> bit & 1;
        }
        CHECK((out[i] = varve_spawn(f->world, values, used)) != 0);
    }
}

Test(snapshot_cost, a_small_table_costs_about_its_bytes) {
    fixture f;
    fixture_open(&f, 0);
    spawn_tables(&f, 300, entities);
    varve_snapshot *latest = NULL;
    CHECK_LE(take_next(f.world, &latest).allocated_bytes, 300 * 200);
    write_column(f.world, f.health);
    CHECK_LE(take_next(f.world, &latest).allocated_bytes, 300 * 200);
    varve_snapshot_destroy(latest);
    fixture_close(&f);
}

typedef struct small_costs {
    size_t idle_bytes, copied_bytes, allocated_bytes, allocations, restore_allocations;
} small_costs;

/* Every other table is empty. */
static small_costs measure_among_tables(size_t count) {
    static varve_entity many[5000];
    fixture f;
    fixture_open(&f, 0);
    spawn_tables(&f, count, many);
    for (size_t i = 1; i < count; i += 2) {
        CHECK_OK(f.world, varve_destroy(f.world, many[i]));
    }
    varve_snapshot *first = varve_snapshot_take(f.world, 0), *latest = NULL;
    small_costs costs = {.idle_bytes = take_next(f.world, &latest).allocated_bytes};
    write_number(f.world, many[2], f.health, 1);
    size_t before = f.memory.allocations;
    const varve_snapshot_stats stats = take_next(f.world, &latest);
    costs.copied_bytes = stats.copied_bytes;
    costs.allocated_bytes = stats.allocated_bytes;
    costs.allocations = f.memory.allocations - before;
    before = f.memory.allocations;
    CHECK_OK(f.world, varve_snapshot_restore(f.world, first, 0));
    costs.restore_allocations = f.memory.allocations - before;
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(latest);
    fixture_close(&f);
    return costs;
}

Test(snapshot_cost, does_not_grow_with_the_tables) {
    const small_costs few = measure_among_tables(10), many = measure_among_tables(5000);
    const size_t branches = 3; /* by which the tree of chunks is deeper */
    CHECK_EQ(many.idle_bytes, few.idle_bytes);
    CHECK_EQ(many.copied_bytes, few.copied_bytes);
    CHECK_LE(many.allocated_bytes, few.allocated_bytes + branches * 200);
    CHECK_LE(many.allocations, few.allocations + branches);
    CHECK_LE(many.restore_allocations, few.restore_allocations);
}

/* ---- Owned values ---- */

static varve_component spawn_routes(varve_world *world, size_t count, size_t step_count) {
    static uint32_t steps[MAP_PAGES * PAGE_BYTES / sizeof(uint32_t)];
    const varve_component route = varve_register(world, &route_desc);
    const Route value = {.steps = {steps, step_count, 0}, .text = {"north, then east", 0}};
    CHECK_OK(world, varve_spawn_many(world, &(varve_column){route, &value, 0}, 1, count, entities));
    CHECK_OK(world, varve_resource_set(world, route, &value));
    return route;
}

static const Route *saved_route(const varve_snapshot *snapshot, size_t index) {
    return varve_snapshot_get(snapshot, entities[index], "Route");
}

WORLD_TEST(snapshot_cost, strings_and_lists_are_shared_until_they_change) {
    const varve_component route = spawn_routes(f->world, 100, STEPS);
    varve_snapshot *first = varve_snapshot_take(f->world, 0), *latest = NULL;
    ((Route *)varve_get_mut(f->world, entities[1], route))->number++;
    CHECK_OK(f->world, varve_add(f->world, entities[2], f->frozen, NULL));
    CHECK_OK(f->world, varve_string_set(
                           f->world, &((Route *)varve_get_mut(f->world, entities[3], route))->text, "west"));
    take_next(f->world, &latest);
    for (size_t i = 0; i < 100; i++) {
        CHECK(saved_route(latest, i)->steps.items == saved_route(first, i)->steps.items);
        CHECK_EQ(saved_route(latest, i)->text.text == saved_route(first, i)->text.text, i != 3);
    }
    varve_snapshot_destroy(first);
    CHECK_TEXT(saved_route(latest, 1)->text.text, "north, then east");
    varve_snapshot_destroy(latest);
}

WORLD_TEST(snapshot_cost, one_changed_item_costs_its_list_though_the_whole_column_was_asked_for) {
    const varve_component route = spawn_routes(f->world, 100, STEPS);
    varve_snapshot *first = varve_snapshot_take(f->world, 0), *latest = NULL;
    write_column(f->world, route);
    ((uint32_t *)((Route *)varve_get_mut(f->world, entities[50], route))->steps.items)[7] = 1;
    const size_t bytes = take_next(f->world, &latest).allocated_bytes;
    CHECK_LE(STEPS * sizeof(uint32_t), bytes);
    CHECK_LE(bytes, STEPS * sizeof(uint32_t) + OVERHEAD);

    write_column(f->world, route);
    const size_t allocations = f->memory.allocations;
    CHECK_OK(f->world, varve_snapshot_restore(f->world, first, 0));
    CHECK_LE(f->memory.allocations - allocations, 3);
    CHECK_EQ(((uint32_t *)((const Route *)varve_get(f->world, entities[50], route))->steps.items)[7], 0);
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(latest);
}

WORLD_TEST(snapshot_cost, a_type_with_hooks_is_copied_by_the_rows_that_changed) {
    for (int32_t i = 0; i < 500; i++) {
        entities[i] = spawn_owned(f, i);
    }
    varve_snapshot *first = varve_snapshot_take(f->world, 0), *latest = NULL;
    ((Owned *)varve_get_mut(f->world, entities[10], f->owned))->value = -1;
    ((Owned *)varve_get_mut(f->world, entities[300], f->owned))->value = -1;
    CHECK_OK(f->world, varve_add(f->world, entities[20], f->frozen, NULL));
    CHECK_OK(f->world, varve_destroy(f->world, entities[30]));
    size_t copies = f->tokens.copies;
    take_next(f->world, &latest);
    CHECK_EQ(f->tokens.copies - copies, 2);

    copies = f->tokens.copies;
    CHECK_OK(f->world, varve_snapshot_restore(f->world, first, 0));
    /* Those two, the one that comes back, and the three whose rows it moves. */
    CHECK_LE(f->tokens.copies - copies, 6);
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(latest);
}

/* ---- Pages ---- */

typedef struct Map {
    uint8_t cells[MAP_PAGES * PAGE_BYTES];
} Map;

typedef enum holder {
    MAP_RESOURCE,
    MAP_COMPONENT,
    LIST_RESOURCE,
    LIST_COMPONENT,
    HOLDER_COUNT
} holder;

/* One entity and the resources each have a Map, and a Route whose steps are as large. */
typedef struct scene {
    fixture f;
    varve_component map, route;
} scene;

static void open_scene(scene *s) {
    fixture_open(&s->f, 0);
    varve_world *world = s->f.world;
    s->map = VARVE_COMPONENT(world, Map, VARVE_ARRAY(Map, cells, VARVE_U8));
    s->route = spawn_routes(world, 1, sizeof(Map) / sizeof(uint32_t));
    CHECK_OK(world, varve_add(world, entities[0], s->map, NULL));
    CHECK_OK(world, varve_resource_set(world, s->map, NULL));
}

static uint8_t *write_range(const scene *s, holder which, size_t offset) {
    varve_world *world = s->f.world;
    const Route *route =
        which == LIST_RESOURCE ? varve_resource(world, s->route) : varve_get(world, entities[0], s->route);
    const size_t item = offset / sizeof(uint32_t);
    switch (which) {
    case MAP_RESOURCE:
        return varve_resource_mut_range(world, s->map, offset, 1);
    case MAP_COMPONENT:
        return varve_get_mut_range(world, entities[0], s->map, offset, 1);
    case LIST_RESOURCE:
        return varve_resource_list_mut_range(world, s->route, &route->steps, item, 1);
    default:
        return varve_list_mut_range(world, entities[0], s->route, &route->steps, item, 1);
    }
}

static uint8_t *bytes_of(holder which, const void *value) {
    CHECK(value != NULL);
    return which < LIST_RESOURCE ? (uint8_t *)value : ((const Route *)value)->steps.items;
}

static uint8_t *write_whole(const scene *s, holder which, size_t offset) {
    const varve_component id = which < LIST_RESOURCE ? s->map : s->route;
    return bytes_of(which, which % 2 ? varve_get_mut(s->f.world, entities[0], id)
                                     : varve_resource_mut(s->f.world, id)) +
           offset;
}

static const uint8_t *saved_bytes(const varve_snapshot *snapshot, holder which) {
    const char *name = which < LIST_RESOURCE ? "Map" : "Route";
    return bytes_of(which, which % 2 ? varve_snapshot_get(snapshot, entities[0], name)
                                     : varve_snapshot_resource(snapshot, name));
}

static void check_shares_pages(uint8_t *(*write)(const scene *s, holder which, size_t offset)) {
    static uint8_t expected[sizeof(Map)];
    expected[40 * PAGE_BYTES] = expected[90 * PAGE_BYTES + 4] = 1;
    scene s;
    open_scene(&s);
    varve_snapshot *first = varve_snapshot_take(s.f.world, 0), *latest = NULL;
    for (holder which = 0; which < HOLDER_COUNT; which++) {
        check_context("holder %d", which);
        *write(&s, which, 40 * PAGE_BYTES) = 1;
        *write(&s, which, 90 * PAGE_BYTES + 4) = 1;
        *write(&s, which, 100 * PAGE_BYTES) = 0; /* as it was */
        const size_t bytes = take_next(s.f.world, &latest).allocated_bytes;
        CHECK_LE(2 * PAGE_BYTES, bytes);
        CHECK_LE(bytes, 2 * PAGE_BYTES + OVERHEAD);
        CHECK(memcmp(saved_bytes(latest, which), expected, sizeof expected) == 0);
        CHECK(saved_bytes(latest, which) == saved_bytes(latest, which));
        CHECK_EQ(saved_bytes(first, which)[40 * PAGE_BYTES], 0);
    }
    varve_snapshot_destroy(first);
    varve_snapshot_destroy(latest);
    fixture_close(&s.f);
}

Test(snapshot_cost, a_ranged_write_costs_its_pages_and_the_value_comes_in_one_piece) {
    check_shares_pages(write_range);
}

Test(snapshot_cost, unchanged_pages_are_shared_after_a_whole_write) {
    check_shares_pages(write_whole);
}

/* A byte that is changed behind the world's back shows which pages were read. */
Test(snapshot_cost, a_take_a_checksum_and_a_restore_read_only_the_pages_of_a_range) {
    scene s;
    open_scene(&s);
    varve_world *world = s.f.world;
    for (holder which = 0; which < HOLDER_COUNT; which++) {
        check_context("holder %d", which);
        uint8_t *far = write_whole(&s, which, 90 * PAGE_BYTES);
        varve_snapshot *before = varve_snapshot_take(world, 0);
        CHECK(varve_checksum(world, 0) != 0);
        *far = 1;
        *write_range(&s, which, 0) = 1;
        const uint64_t checksum = varve_checksum(world, 0);
        varve_snapshot *after = varve_snapshot_take(world, 0);
        CHECK(saved_bytes(after, which)[0] == 1 && saved_bytes(after, which)[90 * PAGE_BYTES] == 0);
        CHECK_OK(world, varve_snapshot_restore(world, before, 0));
        CHECK(far[-90 * PAGE_BYTES] == 0 && *far == 1);

        *write_whole(&s, which, 90 * PAGE_BYTES) = 0;
        *write_whole(&s, which, 0) = 1;
        CHECK_EQ(varve_checksum(world, 0), checksum);
        varve_snapshot_destroy(before);
        varve_snapshot_destroy(after);
    }
    fixture_close(&s.f);
}

Test(snapshot_cost, more_ranged_writes_than_can_be_logged_lose_nothing_and_share_the_other_pages) {
    scene s;
    open_scene(&s);
    varve_snapshot *latest = varve_snapshot_take(s.f.world, 0);
    for (holder which = 0; which < HOLDER_COUNT; which++) {
        CHECK(varve_checksum(s.f.world, 0) != 0);
        for (size_t i = 0; i < 10 * PAGE_BYTES; i += sizeof(uint32_t)) {
            *write_range(&s, which, i) = 1;
        }
        CHECK_LE(take_next(s.f.world, &latest).allocated_bytes, 11 * PAGE_BYTES);
        CHECK_EQ(saved_bytes(latest, which)[10 * PAGE_BYTES - sizeof(uint32_t)], 1);
        const uint64_t afresh = varve_snapshot_checksum(latest, 0);
        CHECK_EQ(varve_checksum(s.f.world, 0), afresh);
    }
    varve_snapshot_destroy(latest);
    fixture_close(&s.f);
}

Test(snapshot_cost, a_large_value_that_only_moves_to_another_table_is_not_copied) {
    scene s;
    open_scene(&s);
    varve_snapshot *latest = varve_snapshot_take(s.f.world, 0);
    CHECK_OK(s.f.world, varve_add(s.f.world, entities[0], s.f.frozen, NULL));
    CHECK_LE(take_next(s.f.world, &latest).allocated_bytes, OVERHEAD);
    varve_snapshot_destroy(latest);
    fixture_close(&s.f);
}

typedef enum bystander {
    NEIGHBOUR_WRITTEN,
    NEIGHBOUR_REPLACED,
    ROW_MOVED,
    BYSTANDER_COUNT
} bystander;

static void act_nearby(const scene *s, bystander kind) {
    varve_world *world = s->f.world;
    if (kind == NEIGHBOUR_WRITTEN) {
        ((Route *)varve_get_mut(world, entities[1], s->route))->number++;
    } else if (kind == NEIGHBOUR_REPLACED) {
        CHECK_OK(world, varve_destroy(world, entities[1]));
        CHECK((entities[1] = varve_spawn(world, &(varve_value){s->route, NULL}, 1)) != 0);
    } else {
        CHECK_OK(world, varve_add(world, entities[0], s->f.frozen, NULL));
    }
}

Test(snapshot_cost, a_range_still_costs_its_pages_when_rows_around_it_are_written_or_move) {
    for (int trial = 0; trial < 2 * BYSTANDER_COUNT; trial++) {
        check_context("trial %d", trial);
        scene s;
        open_scene(&s);
        varve_world *world = s.f.world;
        CHECK_OK(world, varve_remove(world, entities[0], s.map));
        CHECK((entities[1] = varve_spawn(world, &(varve_value){s.route, NULL}, 1)) != 0);
        uint8_t *far = write_whole(&s, LIST_COMPONENT, 90 * PAGE_BYTES);
        varve_snapshot *before = varve_snapshot_take(world, 0);
        const uint64_t first_checksum = varve_checksum(world, 0);
        *far = 1;
        if (trial % 2) {
            act_nearby(&s, (bystander)(trial / 2));
        }
        *write_range(&s, LIST_COMPONENT, 0) = 1;
        if (trial % 2 == 0) {
            act_nearby(&s, (bystander)(trial / 2));
        }
        varve_snapshot *after = varve_snapshot_take(world, 0);
        CHECK(saved_bytes(after, LIST_COMPONENT)[0] == 1 &&
              saved_bytes(after, LIST_COMPONENT)[90 * PAGE_BYTES] == 0);
        const uint64_t afresh = varve_snapshot_checksum(after, 0);
        CHECK_EQ(varve_checksum(world, 0), afresh);
        CHECK_OK(world, varve_snapshot_restore(world, before, 0));
        CHECK(far[-90 * PAGE_BYTES] == 0 && *far == 1);
        CHECK_EQ(varve_checksum(world, 0), first_checksum);
        *far = 0;
        varve_snapshot_destroy(before);
        varve_snapshot_destroy(after);
        fixture_close(&s.f);
    }
}

Test(snapshot_cost, a_whole_write_is_seen_before_or_after_a_range_in_the_same_tick) {
    scene s;
    open_scene(&s);
    varve_snapshot *latest = varve_snapshot_take(s.f.world, 0);
    for (int trial = 1; trial <= 2 * HOLDER_COUNT; trial++) {
        const holder which = (holder)(trial % HOLDER_COUNT);
        CHECK(varve_checksum(s.f.world, 0) != 0);
        if (trial <= HOLDER_COUNT) {
            *write_range(&s, which, 0) = (uint8_t)trial;
        }
        *write_whole(&s, which, 90 * PAGE_BYTES) = (uint8_t)trial;
        *write_range(&s, which, 4) = trial;
        take_next(s.f.world, &latest);
        CHECK_EQ(saved_bytes(latest, which)[90 * PAGE_BYTES], trial);
        const uint64_t afresh = varve_snapshot_checksum(latest, 0);
        CHECK_EQ(varve_checksum(s.f.world, 0), afresh);
    }
    varve_snapshot_destroy(latest);
    fixture_close(&s.f);
}

Test(snapshot_cost, a_range_is_not_applied_to_hashes_that_went_stale_for_lack_of_memory) {
    scene s;
    open_scene(&s);
    varve_world *world = s.f.world;
    CHECK(varve_checksum(world, 0) != 0);
    CHECK_OK(world, varve_add(world, entities[0], s.f.frozen, NULL));
    *write_whole(&s, LIST_COMPONENT, 90 * PAGE_BYTES) = 1;
    counter_fail_from(&s.f.memory, 1);
    CHECK(varve_checksum(world, 0) != 0);
    CHECK(counter_recover(&s.f.memory) > 0);
    *write_range(&s, LIST_COMPONENT, 0) = 1;
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    const uint64_t afresh = varve_snapshot_checksum(snapshot, 0);
    CHECK_EQ(varve_checksum(world, 0), afresh);
    varve_snapshot_destroy(snapshot);
    fixture_close(&s.f);
}

WORLD_TEST(snapshot_cost, a_restore_remakes_only_the_items_of_a_list_that_differ) {
    static Chapter chapters[100];
    for (size_t i = 0; i < LENGTH(chapters); i++) {
        chapters[i].title.text = "a title";
    }
    const varve_component book = varve_register(f->world, &book_desc);
    CHECK_OK(f->world, varve_resource_set(f->world, book, &(Book){{chapters, LENGTH(chapters), 0}}));
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    Chapter *live = ((Book *)varve_resource_mut(f->world, book))->chapters.items;
    CHECK_OK(f->world, varve_string_set(f->world, &live[40].title, "another"));
    live[99].number++;
    const size_t allocations = f->memory.allocations;
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    CHECK_LE(f->memory.allocations - allocations, 4); /* two titles, and scratch memory */
    CHECK(strcmp(live[40].title.text, "a title") == 0 && live[99].number == 0);
    varve_snapshot_destroy(before);
}

/* ---- Assembled values ---- */

Test(snapshot_cost, a_budget_counts_the_values_that_readers_had_put_together) {
    scene s;
    open_scene(&s);
    const size_t budget = 8 * sizeof(Map);
    varve_history *history = varve_history_create(s.f.world, &(varve_history_desc){.max_bytes = budget});
    for (uint64_t frame = 0; frame < 20; frame++) {
        ++*write_range(&s, MAP_RESOURCE, 0);
        CHECK_OK(s.f.world, varve_history_record(history, frame));
        const size_t bytes = varve_history_measure(history).bytes;
        CHECK_LE(bytes, budget);
        CHECK_EQ(saved_bytes(varve_history_snapshot(history, frame), MAP_RESOURCE)[0], frame + 1);
        CHECK_LE(bytes + sizeof(Map), varve_history_measure(history).bytes);
    }
    CHECK_EQ(varve_history_measure(history).frame_count, 4); /* the world itself is as large as four maps */
    varve_history_destroy(history);
    fixture_close(&s.f);
}

Test(snapshot_cost, an_assembled_value_counts_for_as_long_as_a_frame_has_it) {
    scene s;
    open_scene(&s);
    varve_world *world = s.f.world;
    varve_history *history = varve_history_create(world, NULL);
    varve_snapshot *outside = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_history_record(history, 0));
    CHECK_OK(world, varve_history_record(history, 1));
    const size_t bytes = varve_history_measure(history).bytes;
    CHECK(saved_bytes(outside, MAP_RESOURCE) != NULL);
    CHECK_EQ(varve_history_measure(history).bytes, bytes);

    /* This snapshot comes between the one that was read and the frames, and has another map. */
    CHECK_OK(world, varve_snapshot_restore(world, outside, 0));
    ++*write_range(&s, MAP_RESOURCE, 0);
    varve_snapshot *between = varve_snapshot_take(world, 0);
    varve_snapshot_destroy(outside);
    CHECK_LE(bytes + sizeof(Map), varve_history_measure(history).bytes);
    CHECK_OK(world, varve_history_drop_before(history, 1));
    CHECK_LE(bytes + sizeof(Map) / 2, varve_history_measure(history).bytes);
    CHECK_OK(world, varve_history_record(history, 2));
    CHECK_OK(world, varve_history_drop_before(history, 2));
    CHECK_LE(varve_history_measure(history).bytes, bytes);
    varve_snapshot_destroy(between);
    varve_history_destroy(history);
    fixture_close(&s.f);
}
