/* Orders and finders, case by case. order_random.c checks them against a scan. */
#include "tests/support/chest.h"
#include "tests/support/fixture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const uint32_t storages[] = {0, VARVE_TRACK_ROWS, VARVE_SPARSE, VARVE_LOCAL, VARVE_TOGGLE};

static varve_entity spawn_with(fixture *f, varve_component component, const void *value) {
    const varve_entity entity = varve_spawn(f->world, &(varve_value){component, value}, 1);
    CHECK(entity != 0);
    return entity;
}

/* The slots that a loop visits, as in "3 1 2". */
static const char *slots_of(varve_iter it) {
    static char text[256];
    size_t length = 0;
    for (*text = 0; varve_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%u", length ? " " : "",
                                       varve_slot(it.entities[i]));
        }
    }
    CHECK_EQ(it.status, VARVE_OK);
    return text;
}

static varve_order_desc by_field(varve_component component, const char *field) {
    return (varve_order_desc){
        .query = {.terms = {{component, VARVE_WRITE}}}, .component = component, .field = field};
}

static varve_order *order_by(fixture *f, varve_component component, const char *field, bool descending) {
    varve_order_desc desc = by_field(component, field);
    desc.descending = descending;
    varve_order *order = varve_order_create(f->world, &desc);
    CHECK(order != NULL);
    return order;
}

static varve_order *order_with(fixture *f, int (*compare)(const void *, const void *, void *), void *user) {
    varve_order_desc desc = by_field(f->health, NULL);
    desc.compare = compare;
    desc.user = user;
    varve_order *order = varve_order_create(f->world, &desc);
    CHECK(order != NULL);
    return order;
}

static varve_component register_chest(fixture *f) {
    const varve_component_desc desc = chest_desc();
    return varve_register(f->world, &desc);
}

/* ---- Keys ---- */

WORLD_TEST(order, floats_sort_by_value_with_equal_zeros_and_nan_last) {
    const varve_component chest = register_chest(f);
    const double values[] = {NAN, 0.0, -INFINITY, -0.0, 2.5, -NAN, INFINITY, -1, 0.0, 1e-30};
    for (size_t i = 0; i < LENGTH(values); i++) {
        spawn_with(f, chest, &(Chest){.worth = values[i], .hinges[1].angle = (float)values[i]});
    }
    CHECK_TEXT(slots_of(varve_order_iter(order_by(f, chest, "worth", false))), "3 8 2 4 9 10 5 7 1 6");
    CHECK_TEXT(slots_of(varve_order_iter(order_by(f, chest, "hinges[1].angle", true))),
               "1 6 7 5 10 2 4 9 8 3");
}

WORLD_TEST(order, enums_wide_numbers_and_text_sort_by_value) {
    const varve_component chest = register_chest(f);
    spawn_with(f, chest,
               &(Chest){.lid = LID_OPEN, .gold = UINT64_MAX, .code = "b", .label = {"long name, z", 0}});
    spawn_with(f, chest,
               &(Chest){.lid = LID_BROKEN, .gold = 1, .code = "\xc3\xa9", .label = {"long name", 0}});
    spawn_with(f, chest, &(Chest){.gold = INT64_MAX, .code = {'a', 'b', 'c', 'd', 'e', 'f'}});
    spawn_with(f, chest, &(Chest){.code = "b\0jun", .label = {"long name, a", 0}});
    CHECK_TEXT(slots_of(varve_order_iter(order_by(f, chest, "lid", false))), "2 3 4 1");
    CHECK_TEXT(slots_of(varve_order_iter(order_by(f, chest, "gold", false))), "4 2 3 1");
    CHECK_TEXT(slots_of(varve_order_iter(order_by(f, chest, "code", false))), "3 1 4 2");
    CHECK_TEXT(slots_of(varve_order_iter(order_by(f, chest, "label", true))), "1 4 2 3");
}

WORLD_TEST(finder, finds_by_each_kind_of_field) {
    varve_world *world = f->world;
    const varve_component chest = register_chest(f);
    const varve_entity plain = spawn_with(f, chest, &(Chest){.code = "b\0jun"});
    const varve_entity odd = spawn_with(f, chest,
                                        &(Chest){.locked = true,
                                                 .lid = LID_BROKEN,
                                                 .gold = UINT64_MAX,
                                                 .hinges[1].side = 255,
                                                 .key = plain,
                                                 .label = {"odd", 0}});
    const struct {
        const char *field;
        int64_t value;
    } numbers[] = {
        {"locked", 1}, {"lid", -1}, {"gold", -1}, {"hinges[1].side", 255}, {"key", (int64_t)plain}};
    varve_entity found = 0;
    for (size_t i = 0; i < LENGTH(numbers); i++, found = 0) {
        varve_finder *finder = varve_finder_create(world, chest, numbers[i].field);
        CHECK_EQ(varve_finder_find_int(finder, numbers[i].value, &found, 1), 1);
        CHECK_EQ(found, odd);
        CHECK_EQ(varve_finder_find_int(finder, numbers[i].value + 256, NULL, 0), 0);
    }
    CHECK(varve_finder_find_text(varve_finder_create(world, chest, "lid"), "Broken", &found, 1) == 1 &&
          found == odd);
    CHECK(varve_finder_find_text(varve_finder_create(world, chest, "code"), "b", &found, 1) == 1 &&
          found == plain);
    CHECK(varve_finder_find_text(varve_finder_create(world, chest, "label"), "odd", &found, 1) == 1 &&
          found == odd);
    CHECK(varve_finder_find_text(varve_finder_create(world, chest, "label"), "", &found, 1) == 1 &&
          found == plain);
}

/* A write that leaves no stamp is one that only a scan could see. */
WORLD_TEST(finder, does_not_scan_whatever_the_storage) {
    for (size_t i = 0; i < LENGTH(storages); i++) {
        const varve_component type =
            VARVE_COMPONENT_WITH(f->world, storages[i], Hinge, VARVE_FIELD(Hinge, side, VARVE_U8));
        const varve_entity entity = spawn_with(f, type, &(Hinge){.side = 1});
        varve_finder *finder = varve_finder_create(f->world, type, "side");
        CHECK_OK(f->world, varve_world_compact(f->world));
        varve_mark(f->world);
        CHECK_EQ(varve_finder_find_int(finder, 1, NULL, 0), 1);
        ((Hinge *)varve_get(f->world, entity, type))->side = 2;
        CHECK_EQ(varve_finder_find_int(finder, 2, NULL, 0), 0);
        CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "not marked dirty");
        CHECK(varve_get_mut(f->world, entity, type) != NULL);
        CHECK_EQ(varve_finder_find_int(finder, 2, NULL, 0), 1);
        CHECK_OK(f->world, varve_unregister(f->world, type));
        CHECK_REFUSED(f->world, varve_finder_find_int(finder, 2, NULL, 0), VARVE_ERR_ARGUMENT,
                      "not registered");
    }
}

/* ---- Bad input ---- */

WORLD_TEST(order, a_field_that_cannot_be_a_key_is_named) {
    varve_world *world = f->world;
    const varve_component chest = register_chest(f);
    const struct {
        const char *field;
        varve_status status;
        const char *text;
    } cases[] = {
        {"glod", VARVE_ERR_MISSING, "game.Chest.glod: there is no field \"glod\"; did you mean \"gold\"?"},
        {"hinges[2].side", VARVE_ERR_MISSING, "past the end"},
        {"hinges[0]", VARVE_ERR_MISMATCH, "a struct"},
        {"size", VARVE_ERR_MISMATCH, "an array"},
        {"size.length", VARVE_ERR_MISMATCH, "an array"},
        {"items", VARVE_ERR_MISMATCH, "a list"},
        {"items[0].weight", VARVE_ERR_MISMATCH, "a list"},
        {"", VARVE_ERR_ARGUMENT, "a name must follow"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const varve_order_desc desc = by_field(chest, cases[i].field);
        CHECK_REFUSED(world, varve_order_create(world, &desc), cases[i].status, cases[i].text);
        CHECK_REFUSED(world, varve_finder_create(world, chest, cases[i].field), cases[i].status,
                      cases[i].text);
    }
}

WORLD_TEST(finder, refuses_what_does_not_suit_its_field) {
    varve_world *world = f->world;
    const varve_component chest = register_chest(f);
    CHECK_REFUSED(world, varve_finder_create(world, chest, "worth"), VARVE_ERR_MISMATCH, "a float");
    CHECK_REFUSED(world, varve_finder_create(world, chest, NULL), VARVE_ERR_ARGUMENT, "path");
    varve_finder *lid = varve_finder_create(world, chest, "lid"),
                 *gold = varve_finder_create(world, chest, "gold");
    varve_finder *code = varve_finder_create(world, chest, "code");
    CHECK_REFUSED(world, varve_finder_find_text(lid, "Opne", NULL, 0), VARVE_ERR_MISSING,
                  "did you mean \"Open\"");
    CHECK_REFUSED(world, varve_finder_find_text(gold, "1", NULL, 0), VARVE_ERR_MISMATCH,
                  "varve_finder_find_int");
    CHECK_REFUSED(world, varve_finder_find_int(code, 1, NULL, 0), VARVE_ERR_MISMATCH,
                  "varve_finder_find_text");
    CHECK_REFUSED(world, varve_finder_find_text(code, NULL, NULL, 0), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_REFUSED(world, varve_finder_find_int(gold, 1, NULL, 2), VARVE_ERR_ARGUMENT, "2 results is NULL");
    CHECK_EQ(varve_finder_find_int(NULL, 1, NULL, 0), 0);
}

/* `user` is the points to be near. */
static int by_distance(const void *a, const void *b, void *user) {
    const int32_t goal = *(const int32_t *)user;
    return abs(((const Health *)a)->points - goal) - abs(((const Health *)b)->points - goal);
}

WORLD_TEST(order, refuses_a_faulty_desc) {
    varve_world *world = f->world;
    CHECK_REFUSED(world, varve_order_create(world, NULL), VARVE_ERR_ARGUMENT, "exactly one");
    varve_order_desc desc = by_field(f->health, "points");
    desc.compare = by_distance;
    CHECK_REFUSED(world, varve_order_create(world, &desc), VARVE_ERR_ARGUMENT, "exactly one");
    desc = by_field(f->enemy, NULL);
    desc.compare = by_distance;
    CHECK_REFUSED(world, varve_order_create(world, &desc), VARVE_ERR_ARGUMENT, "a tag");
    const uint32_t flags[] = {VARVE_OPTIONAL, VARVE_WITHOUT, VARVE_ANY, VARVE_FROM_PARENT,
                              VARVE_FROM_ANCESTOR};
    for (size_t i = 0; i < LENGTH(flags); i++) {
        desc = by_field(f->health, "points");
        desc.query.terms[0].flags = flags[i];
        CHECK_REFUSED(world, varve_order_create(world, &desc), VARVE_ERR_ARGUMENT,
                      "no term of the query requires");
    }
    CHECK_EQ(varve_order_iter(NULL).status, VARVE_ERR_ARGUMENT);
    CHECK_FAILS(world, varve_order_bucket_iter(order_by(f, f->health, "points", false), NULL).status,
                VARVE_ERR_ARGUMENT, "NULL");
}

static int at_random(const void *a, const void *b, void *user) {
    uint32_t *state = user;
    (void)a, (void)b;
    *state = *state * 1664525U + 1013904223U;
    return (int)(*state >> 24) % 3 - 1;
}

WORLD_TEST(order, a_comparison_that_is_no_ordering_still_gives_each_entity_once) {
    enum {
        COUNT = 300
    };
    varve_entity entities[COUNT];
    for (int32_t i = 0; i < COUNT; i++) {
        entities[i] = spawn_with(f, f->health, &(Health){i});
    }
    uint32_t state = 1;
    varve_order *order = order_with(f, at_random, &state);
    for (int32_t round = 1; round < 6; round++) {
        int visits[COUNT + 1] = {0};
        for (varve_iter it = varve_order_iter(order); varve_next(&it);) {
            for (size_t i = 0; i < it.count; i++) {
                visits[varve_slot(it.entities[i])]++;
            }
        }
        for (int32_t i = 0; i < COUNT; i++) {
            CHECK_EQ(visits[i + 1], 1);
            ((Health *)varve_get_mut(f->world, entities[i], f->health))->points += i % round == 0;
        }
        varve_bucket buckets[COUNT];
        size_t total = 0, bucket_count;
        CHECK_OK(f->world, varve_order_buckets(order, buckets, COUNT, &bucket_count));
        for (size_t i = bucket_count; i > 0; i--) {
            total += buckets[i - 1].count;
        }
        CHECK_EQ(total, COUNT);
    }
}

typedef struct meddler {
    fixture *f;
    varve_order *order;
    int calls;
} meddler;

static int meddle(const void *a, const void *b, void *user) {
    meddler *self = user;
    varve_world *world = self->f->world;
    CHECK_REFUSED(world, varve_spawn(world, NULL, 0), VARVE_ERR_BUSY, "callback");
    CHECK_FAILS(world, varve_order_iter(self->order).status, VARVE_ERR_BUSY, "use an order");
    CHECK_FAILS(world, varve_order_reset(self->order), VARVE_ERR_BUSY, "its comparison");
    varve_order_destroy(self->order);
    CHECK_ERROR(varve_last_error(world), VARVE_ERR_BUSY, "destroy an order");
    self->calls++;
    return ((const Health *)a)->points - ((const Health *)b)->points;
}

WORLD_TEST(order, a_comparison_cannot_change_the_world_or_the_order) {
    meddler self = {.f = f};
    self.order = order_with(f, meddle, &self);
    spawn_with(f, f->health, &(Health){2});
    spawn_with(f, f->health, &(Health){1});
    CHECK_TEXT(slots_of(varve_order_bucket_iter(self.order, &(Health){1})), "2");
    CHECK_LE(2, self.calls);
}

/* ---- Mending ---- */

static int count_calls(const void *a, const void *b, void *user) {
    ++*(size_t *)user;
    return ((const Health *)a)->points - ((const Health *)b)->points;
}

WORLD_TEST(order, one_changed_key_costs_one_search) {
    size_t calls = 0;
    varve_order *order = order_with(f, count_calls, &calls);
    varve_entity last = 0;
    for (int32_t i = 0; i < 1000; i++) {
        last = spawn_with(f, f->health, &(Health){i * 7 % 1000});
    }
    CHECK_EQ(varve_order_iter(order).status, VARVE_OK);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    calls = 0;
    CHECK_OK(f->world, varve_add(f->world, last, f->enemy, NULL));
    CHECK_OK(f->world, varve_set(f->world, last, f->health, &(Health){-1}));
    varve_iter it = varve_order_iter(order);
    CHECK(varve_next(&it) && it.entities[0] == last);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    it = varve_order_iter(order);
    CHECK(varve_next(&it) && it.entities[0] != last);
    CHECK_LE(calls, 20);
    varve_snapshot_destroy(before);
}

WORLD_TEST(order, a_reset_follows_what_the_comparison_reads_elsewhere) {
    int32_t goal = 0;
    varve_order *order = order_with(f, by_distance, &goal);
    for (int32_t i = 1; i <= 3; i++) {
        spawn_with(f, f->health, &(Health){i});
    }
    CHECK_TEXT(slots_of(varve_order_iter(order)), "1 2 3");
    goal = 2;
    CHECK_OK(f->world, varve_order_reset(order));
    CHECK_TEXT(slots_of(varve_order_iter(order)), "2 1 3");
}

WORLD_TEST(order, a_loop_may_write_keys_but_ends_if_the_order_is_mended_under_it) {
    varve_order *order = order_by(f, f->health, "points", false);
    for (int32_t i = 3; i > 0; i--) {
        spawn_with(f, f->health, &(Health){i});
    }
    for (varve_iter it = varve_order_iter(order); varve_next(&it);) {
        CHECK_TEXT(slots_of(varve_order_bucket_iter(order, &(Health){2})), "2"); /* nothing to mend */
        CHECK(varve_write(&it, 0) != NULL);
    }
    int32_t visits = 0;
    for (varve_iter it = varve_order_iter(order); varve_next(&it);) {
        VARVE_WRITE_AS(Health, &it, 0)->points = -++visits;
    }
    varve_iter it = varve_order_iter(order);
    CHECK(visits == 3 && varve_next(&it));
    VARVE_WRITE_AS(Health, &it, 0)->points = 9;
    CHECK_TEXT(slots_of(varve_order_iter(order)), "2 3 1");
    CHECK_FAILS(f->world, (varve_next(&it), it.status), VARVE_ERR_INVALIDATED, "the order changed");
}

WORLD_TEST(order, a_pointer_kept_across_lookups_is_caught_up_with_after_a_mark) {
    varve_world *world = f->world;
    for (size_t i = 0; i < LENGTH(storages); i++) {
        CHECK_OK(world, varve_world_clear(world));
        const varve_component type =
            VARVE_COMPONENT_WITH(world, storages[i], Hinge, VARVE_FIELD(Hinge, side, VARVE_U8));
        const varve_entity first = spawn_with(f, type, &(Hinge){.side = 1});
        const varve_entity second = spawn_with(f, type, &(Hinge){.side = 5});
        varve_order *order = order_by(f, type, "side", false);
        varve_finder *finder = varve_finder_create(world, type, "side");
        for (uint8_t round = 0; round < 4; round++) {
            Hinge *kept = varve_get_mut(world, first, type);
            for (int lookups = 0; lookups < 2; lookups++) {
                CHECK(varve_get_mut(world, second, type) != NULL);
                size_t count;
                CHECK_EQ(varve_finder_find_int(finder, 5, NULL, 0), 1);
                CHECK(varve_order_list(order, NULL, 0, &count) == VARVE_OK && count == 2);
            }
            const uint8_t side = kept->side = round % 2 ? 2 : 9;
            CHECK_VALID(world);
            if (round == 2) { /* a catch-up that finds the row in another chunk */
                CHECK_OK(world, varve_add(world, first, f->enemy, NULL));
                CHECK_OK(world, varve_set_name(world, spawn_with(f, f->frozen, NULL), "other"));
                CHECK(varve_find(world, "other") != 0);
            }
            varve_mark(world);
            CHECK_EQ(varve_finder_find_int(finder, side, NULL, 0), 1);
            CHECK_TEXT(slots_of(varve_order_iter(order)), round % 2 ? "1 2" : "2 1");
        }
        CHECK_OK(world, varve_unregister(world, type));
    }
}

/* ---- Reloads ---- */

typedef struct OldCard {
    int16_t other, rank;
} OldCard;

typedef struct NewCard {
    char padding[40];
    int64_t rank;
} NewCard;

/* `user` points to the number of the build, above the type's flags. */
static bool set_up_cards(varve_world *world, void *user) {
    const uint32_t *build = user;
    const varve_field fields[] = {VARVE_FIELD(OldCard, rank, VARVE_I16),
                                  VARVE_FIELD(NewCard, rank, VARVE_I64),
                                  VARVE_FIELD(OldCard, other, VARVE_I16)};
    return varve_register(world,
                          &(varve_component_desc){.name = "Card",
                                                  .flags = build[1],
                                                  .size = *build == 1 ? sizeof(NewCard) : sizeof(OldCard),
                                                  .fields = &fields[*build],
                                                  .field_count = 1})
               .id != 0;
}

static void load_cards(varve_world *world, uint32_t build, uint32_t flags) {
    const varve_module_desc desc = {"cards", set_up_cards, (uint32_t[]){build, flags}};
    CHECK_OK(world, varve_module_load(world, &desc, NULL));
}

WORLD_TEST(order, orders_and_finders_follow_a_field_through_reloads) {
    varve_world *world = f->world;
    for (size_t i = 0; i < LENGTH(storages); i++) {
        load_cards(world, 0, storages[i]);
        const varve_component card = varve_lookup(world, "Card");
        CHECK_OK(world, varve_world_clear(world));
        spawn_with(f, card, &(OldCard){.rank = 5});
        spawn_with(f, card, &(OldCard){.rank = -5});
        varve_order *order = order_by(f, card, "rank", false);
        varve_finder *finder = varve_finder_create(world, card, "rank");
        for (uint32_t build = 0; build < 3; build++) {
            load_cards(world, build % 2, storages[i]);
            CHECK_VALID(world);
            CHECK_TEXT(slots_of(varve_order_iter(order)), "2 1");
            CHECK_EQ(varve_finder_find_int(finder, -5, NULL, 0), 1);
        }
        load_cards(world, 2, storages[i]);
        CHECK_EQ(varve_find(world, "nobody"), 0);
        CHECK_FAILS(world, varve_order_iter(order).status, VARVE_ERR_MISSING, "no field \"rank\"");
        CHECK_REFUSED(world, varve_finder_find_int(finder, 0, NULL, 0), VARVE_ERR_MISSING,
                      "no field \"rank\"");
        load_cards(world, 1, storages[i]);
        CHECK_TEXT(slots_of(varve_order_iter(order)), "1 2");
        CHECK_EQ(varve_finder_find_int(finder, 0, NULL, 0), 2);
        CHECK_OK(world, varve_unregister(world, card));
        CHECK_FAILS(world, varve_order_iter(order).status, VARVE_ERR_ARGUMENT, "not registered");
    }
}

/* ---- Systems and ownership ---- */

typedef struct viewer {
    varve_order *order;
    varve_finder *finder;
    varve_entity first, found;
} viewer;

static varve_verdict negate(varve_context *context, varve_iter *it) {
    Health *healths = varve_write(it, 0);
    (void)context;
    for (size_t i = 0; i < it->count; i++) {
        healths[i].points = -healths[i].points;
    }
    return VARVE_CONTINUE;
}

static varve_verdict look(varve_context *context) {
    viewer *self = context->user;
    varve_iter it = varve_order_iter(self->order);
    self->first = varve_next(&it) ? it.entities[0] : 0;
    self->found = 0;
    varve_finder_find_int(self->finder, -2, &self->found, 1);
    return VARVE_CONTINUE;
}

WORLD_TEST(order, parallel_systems_see_what_earlier_systems_wrote) {
    varve_world *world = f->world;
    const varve_entity one = spawn_with(f, f->health, &(Health){1}),
                       two = spawn_with(f, f->health, &(Health){2});
    varve_thread_pool *pool = varve_thread_pool_create(&(varve_thread_pool_desc){.threads = 2});
    CHECK_OK(world,
             varve_schedule_configure(world, &(varve_schedule_desc){.jobs = varve_thread_pool_jobs(pool)}));
    varve_order_desc desc = by_field(f->health, "points");
    desc.parallel = true;
    viewer viewers[2] = {
        {varve_order_create(world, &desc), varve_finder_create(world, f->health, "points"), 0, 0}};
    viewers[1] = viewers[0];
    CHECK_OK(world, varve_system_add(
                        world, &(varve_system_desc){.name = "negate", .query = desc.query, .each = negate}));
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(world, varve_system_add(world, &(varve_system_desc){.name = i ? "look" : "see",
                                                                     .run = look,
                                                                     .user = &viewers[i],
                                                                     .reads = {f->health}}));
    }
    for (int frame = 1; frame < 5; frame++) {
        CHECK_OK(world, varve_step(world, 1));
        for (size_t i = 0; i < 2; i++) {
            CHECK_EQ(viewers[i].first, frame % 2 ? two : one);
            CHECK_EQ(viewers[i].found, frame % 2 ? two : 0);
        }
    }
    viewers[0].order = order_by(f, f->health, "points", false);
    CHECK_FAILS(world, varve_step(world, 1), VARVE_ERR_PARTIAL, "unless its desc has `parallel`");
    CHECK_OK(world, varve_schedule_configure(world, NULL));
    varve_thread_pool_destroy(pool);
}

static void destroy_viewers(void *values, size_t count, void *user) {
    (void)user;
    for (viewer *each = values; count > 0; count--, each++) {
        varve_order_destroy(each->order);
        varve_finder_destroy(each->finder);
    }
}

WORLD_TEST(order, a_value_may_own_one_until_the_world_ends) {
    const varve_component type = varve_register(
        f->world,
        &(varve_component_desc){.name = "Viewer", .size = sizeof(viewer), .destroy = destroy_viewers});
    spawn_with(f, type,
               &(viewer){order_by(f, f->health, "points", false),
                         varve_finder_create(f->world, f->health, "points"), 0, 0});
}
