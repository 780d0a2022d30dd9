/* The calls that write a part of a value: what they hand out, what they stamp and what they refuse. */
#include "tests/support/bulky.h"
#include "tests/support/sample.h"

#include <stdint.h>

enum {
    STEPS = 5000
};

static const uint32_t steps[STEPS] = {1, 2, 3};

/* An entity and the resources, each with a Grid and a Route, all saved and hashed. */
typedef struct scene {
    varve_world *world;
    varve_component grid, route;
    varve_entity entity;
    const Route *own, *shared; /* the entity's, and the resource */
    varve_snapshot *snapshot;
    uint64_t checksum;
    varve_tick mark;
} scene;

static scene open_scene(const fixture *f) {
    const Route route = {.steps = {(void *)steps, STEPS, 0}};
    scene s = {f->world, varve_register(f->world, &grid_desc), varve_register(f->world, &route_desc),
               .mark = 0};
    s.entity = varve_spawn(s.world, (varve_value[]){{s.grid, NULL}, {s.route, &route}}, 2);
    CHECK_OK(s.world, varve_resource_set(s.world, s.grid, NULL));
    CHECK_OK(s.world, varve_resource_set(s.world, s.route, &route));
    s.own = varve_get(s.world, s.entity, s.route);
    s.shared = varve_resource(s.world, s.route);
    s.snapshot = varve_snapshot_take(s.world, 0);
    s.checksum = varve_checksum(s.world, 0);
    s.mark = varve_mark(s.world);
    return s;
}

static void close_unchanged(const scene *s) {
    CHECK_LE(varve_changed_tick(s->world, s->grid), s->mark);
    CHECK_LE(varve_changed_tick(s->world, s->route), s->mark);
    CHECK_LE(varve_resource_tick(s->world, s->grid), s->mark);
    CHECK_LE(varve_resource_tick(s->world, s->route), s->mark);
    CHECK_EQ(varve_checksum(s->world, 0), s->checksum);
    varve_snapshot_destroy(s->snapshot);
}

WORLD_TEST(ranges, give_the_address_of_the_range_and_count_as_a_change) {
    const scene s = open_scene(f);
    CHECK(varve_get_mut_range(s.world, s.entity, s.grid, 9000, 2) ==
          (const char *)varve_get(s.world, s.entity, s.grid) + 9000);
    CHECK(varve_resource_mut_range(s.world, s.grid, 9000, 2) ==
          (const char *)varve_resource(s.world, s.grid) + 9000);
    CHECK(varve_list_mut_range(s.world, s.entity, s.route, &s.own->steps, 7, 2) ==
          (uint32_t *)s.own->steps.items + 7);
    CHECK(varve_resource_list_mut_range(s.world, s.route, &s.shared->steps, 7, 2) ==
          (uint32_t *)s.shared->steps.items + 7);
    const varve_component written[] = {s.grid, s.route};
    for (size_t i = 0; i < LENGTH(written); i++) {
        CHECK(varve_changed_tick(s.world, written[i]) > s.mark &&
              varve_resource_tick(s.world, written[i]) > s.mark);
        CHECK_EQ(collect(varve_query_since(QUERY(s.world, {written[i], VARVE_CHANGED}), s.mark), NULL, 0), 1);
    }
    varve_snapshot_destroy(s.snapshot);
}

WORLD_TEST(ranges, may_be_empty_at_the_very_end_and_in_an_empty_list) {
    const scene s = open_scene(f);
    CHECK(varve_get_mut_range(s.world, s.entity, s.grid, sizeof(Grid), 0) != NULL);
    CHECK(varve_resource_mut_range(s.world, s.grid, sizeof(Grid), 0) != NULL);
    CHECK(varve_list_mut_range(s.world, s.entity, s.route, &s.own->steps, STEPS, 0) != NULL);
    CHECK(varve_resource_list_mut_range(s.world, s.route, &s.shared->tiles, 0, 0) != NULL);
    CHECK_EQ(varve_checksum(s.world, 0), s.checksum);
    CHECK_OK(s.world, varve_snapshot_restore(s.world, s.snapshot, 0));
    varve_snapshot_destroy(s.snapshot);
}

WORLD_TEST(ranges, that_leave_the_value_or_overflow_are_refused) {
    const scene s = open_scene(f);
    const size_t bytes[][2] = {{sizeof(Grid), 1}, {sizeof(Grid) + 1, 0}, {0, sizeof(Grid) + 1},
                               {SIZE_MAX, 2},     {2, SIZE_MAX},         {SIZE_MAX, SIZE_MAX}};
    const size_t wraps = SIZE_MAX / sizeof(uint32_t) + 1; /* as bytes, this many items are 0 */
    const size_t items[][2] = {{STEPS, 1},    {STEPS + 1, 0}, {0, STEPS + 1},
                               {SIZE_MAX, 2}, {wraps, 1},     {1, wraps}};
    for (size_t i = 0; i < LENGTH(bytes); i++) {
        CHECK_REFUSED(s.world, varve_get_mut_range(s.world, s.entity, s.grid, bytes[i][0], bytes[i][1]),
                      VARVE_ERR_ARGUMENT, "leave 'Grid'");
        CHECK_REFUSED(
            s.world,
            varve_list_mut_range(s.world, s.entity, s.route, &s.own->steps, items[i][0], items[i][1]),
            VARVE_ERR_ARGUMENT, "leave list 'steps'");
        CHECK_REFUSED(s.world, varve_resource_mut_range(s.world, s.grid, bytes[i][0], bytes[i][1]),
                      VARVE_ERR_ARGUMENT, "leave 'Grid'");
        CHECK_REFUSED(
            s.world,
            varve_resource_list_mut_range(s.world, s.route, &s.shared->steps, items[i][0], items[i][1]),
            VARVE_ERR_ARGUMENT, "leave list 'steps'");
    }
    close_unchanged(&s);
}

WORLD_TEST(ranges, of_a_list_that_is_not_in_the_value_are_refused) {
    const scene s = open_scene(f);
    const Route copy = *s.own;
    const varve_list *strangers[] = {&copy.steps, &s.shared->steps, (const void *)&s.own->text,
                                     (const void *)s.own};
    for (size_t i = 0; i < LENGTH(strangers); i++) {
        CHECK_REFUSED(s.world, varve_list_mut_range(s.world, s.entity, s.route, strangers[i], 0, 0),
                      VARVE_ERR_ARGUMENT, "not a declared list");
    }
    CHECK_REFUSED(s.world, varve_list_mut_range(s.world, s.entity, s.route, NULL, 0, 0), VARVE_ERR_ARGUMENT,
                  "NULL");
    CHECK_REFUSED(s.world, varve_resource_list_mut_range(s.world, s.route, &s.own->steps, 0, 1),
                  VARVE_ERR_ARGUMENT, "not a declared list");
    CHECK_REFUSED(s.world, varve_resource_list_mut_range(s.world, s.route, NULL, 0, 0), VARVE_ERR_ARGUMENT,
                  "NULL");
    CHECK_REFUSED(s.world, varve_list_mut_range(s.world, s.entity, s.grid, &s.own->steps, 0, 1),
                  VARVE_ERR_ARGUMENT, "'Grid'");
    close_unchanged(&s);
}

WORLD_TEST(ranges, need_a_world_a_live_entity_and_a_component_that_it_has) {
    const varve_entity dead = varve_create(f->world);
    CHECK_OK(f->world, varve_destroy(f->world, dead));
    const scene s = open_scene(f);
    const varve_list *list = &s.own->steps;
    CHECK(!varve_get_mut_range(NULL, s.entity, s.grid, 0, 1) &&
          !varve_resource_mut_range(NULL, s.grid, 0, 1));
    CHECK(!varve_list_mut_range(NULL, s.entity, s.route, list, 0, 1));
    CHECK(!varve_resource_list_mut_range(NULL, s.route, list, 0, 1));

    const varve_entity nobody[] = {dead, 0, UINT64_MAX};
    const varve_component unknown[] = {{0}, {777}, {UINT32_MAX}};
    for (size_t i = 0; i < LENGTH(nobody); i++) {
        CHECK_REFUSED(s.world, varve_get_mut_range(s.world, nobody[i], s.grid, 0, 1), VARVE_ERR_STALE,
                      "not alive");
        CHECK_REFUSED(s.world, varve_get_mut_range(s.world, s.entity, unknown[i], 0, 0), VARVE_ERR_ARGUMENT,
                      "unknown component");
        CHECK_REFUSED(s.world, varve_list_mut_range(s.world, nobody[i], s.route, list, 0, 1), VARVE_ERR_STALE,
                      "not alive");
        CHECK_REFUSED(s.world, varve_list_mut_range(s.world, s.entity, unknown[i], list, 0, 0),
                      VARVE_ERR_ARGUMENT, "unknown component");
        CHECK_REFUSED(s.world, varve_get_mut_range(s.world, s.entity, f->health, 0, 1), VARVE_ERR_MISSING,
                      "Health");
        CHECK_REFUSED(s.world, varve_resource_mut_range(s.world, unknown[i], 0, 0), VARVE_ERR_ARGUMENT,
                      "unknown component");
        CHECK_REFUSED(s.world, varve_resource_mut_range(s.world, f->health, 0, 1), VARVE_ERR_MISSING,
                      "Health");
        CHECK_REFUSED(s.world, varve_resource_list_mut_range(s.world, unknown[i], list, 0, 0),
                      VARVE_ERR_ARGUMENT, "unknown component");
    }
    close_unchanged(&s);
}

WORLD_TEST(ranges, work_on_small_values_tags_and_types_with_hooks) {
    const varve_entity entity =
        varve_spawn(f->world, (varve_value[]){{f->position, NULL}, {f->owned, NULL}, {f->enemy, NULL}}, 3);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    *(float *)varve_get_mut_range(f->world, entity, f->position, offsetof(Position, y), sizeof(float)) = 2;
    *(int32_t *)varve_get_mut_range(f->world, entity, f->owned, offsetof(Owned, value), sizeof(int32_t)) = 3;
    CHECK(varve_get_mut_range(f->world, entity, f->enemy, 0, 0) != NULL);
    CHECK_REFUSED(f->world, varve_get_mut_range(f->world, entity, f->enemy, 0, 1), VARVE_ERR_ARGUMENT,
                  "Enemy");
    varve_snapshot *after = varve_snapshot_take(f->world, 0);
    CHECK(((const Position *)varve_snapshot_get(after, entity, "Position"))->y == 2);
    CHECK_EQ(((const Owned *)varve_snapshot_get(after, entity, "Owned"))->value, 3);
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
}

WORLD_TEST(ranges, of_local_values_stay_outside_snapshots_and_checksums) {
    varve_component_desc desc = atlas_desc;
    desc.flags = VARVE_LOCAL;
    const varve_component local = varve_register(f->world, &desc);
    const scene s = open_scene(f);
    static const Atlas atlas = {.steps = {(void *)steps, STEPS, 0}};
    CHECK_OK(s.world, varve_add(s.world, s.entity, local, &atlas));
    CHECK_OK(s.world, varve_resource_set(s.world, local, &atlas));
    const Atlas *own = varve_get(s.world, s.entity, local), *shared = varve_resource(s.world, local);
    *(uint8_t *)varve_get_mut_range(s.world, s.entity, local, 5, 1) = 9;
    *(uint8_t *)varve_resource_mut_range(s.world, local, 5, 1) = 9;
    *(uint32_t *)varve_list_mut_range(s.world, s.entity, local, &own->steps, 0, 1) = 9;
    *(uint32_t *)varve_resource_list_mut_range(s.world, local, &shared->steps, 0, 1) = 9;
    CHECK_REFUSED(s.world, varve_get_mut_range(s.world, s.entity, local, sizeof(Atlas), 1),
                  VARVE_ERR_ARGUMENT, "Atlas");
    CHECK_OK(s.world, varve_snapshot_restore(s.world, s.snapshot, 0));
    own = varve_get(s.world, s.entity, local);
    shared = varve_resource(s.world, local);
    CHECK(own->before[5] == 9 && *(uint32_t *)own->steps.items == 9);
    CHECK(shared->before[5] == 9 && *(uint32_t *)shared->steps.items == 9);
    close_unchanged(&s);
}

WORLD_TEST(ranges, make_a_borrowed_list_owned_and_leave_its_lender_alone) {
    static const Tile lent[2000] = {{.kind = 1}};
    scene s = open_scene(f);
    ((Route *)varve_get_mut(s.world, s.entity, s.route))->tiles = (varve_list){(void *)lent, LENGTH(lent), 0};
    varve_snapshot *borrowing = varve_snapshot_take(s.world, 0);
    s.checksum = varve_checksum(s.world, 0);
    s.mark = varve_mark(s.world);

    counter_fail_from(&f->memory, 1);
    CHECK_REFUSED(s.world, varve_list_mut_range(s.world, s.entity, s.route, &s.own->tiles, 0, 1),
                  VARVE_ERR_MEMORY, "tiles");
    counter_recover(&f->memory);
    CHECK(s.own->tiles.items == lent);
    close_unchanged(&s);

    ((Tile *)varve_list_mut_range(s.world, s.entity, s.route, &s.own->tiles, 1999, 1))->kind = 7;
    CHECK(s.own->tiles.items != lent && ((Tile *)s.own->tiles.items)[0].kind == 1);
    CHECK(varve_checksum(s.world, 0) != s.checksum);
    CHECK_OK(s.world, varve_snapshot_restore(s.world, borrowing, 0));
    CHECK_EQ(varve_checksum(s.world, 0), s.checksum);
    varve_snapshot_destroy(borrowing);
}
