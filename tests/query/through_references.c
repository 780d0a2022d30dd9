/* Terms that are read from the entity which a field names. */
#include "tests/core/links/relations.h"

typedef struct Duel {
    float distance;
    varve_entity attacker, victim;
} Duel;

static varve_component register_duel(varve_world *world) {
    static const varve_field fields[] = {VARVE_FIELD(Duel, distance, VARVE_F32),
                                         VARVE_FIELD(Duel, attacker, VARVE_ENTITY),
                                         VARVE_FIELD(Duel, victim, VARVE_ENTITY)};
    return varve_register(
        world,
        &(varve_component_desc){.name = "Duel", .size = sizeof(Duel), .fields = fields, .field_count = 3});
}

static const varve_query *query_of(varve_world *world, const char *text) {
    varve_query_desc desc;
    CHECK_OK(world, varve_query_parse(world, text, &desc));
    const varve_query *query = varve_query_get(world, &desc);
    CHECK(query != NULL);
    return query;
}

/* The sum of a Health term over all that an iterator visits, with 1000 for each that lacks it. Runs and
 * batches must agree. */
static int32_t sum_of(varve_iter it, size_t term) {
    varve_iter by_batch = it;
    int32_t sum = 0, batch_sum = 0;
    while (varve_next(&it)) {
        const Health *health = varve_read(&it, term);
        CHECK(!health || it.count == 1);
        sum += health ? health->points : 1000 * (int32_t)it.count;
    }
    for (varve_batch batch; varve_next_batch(&by_batch, &batch);) {
        const void *values[VARVE_MAX_BATCH];
        CHECK(varve_batch_read(&batch, term, sizeof(Health), values));
        for (size_t i = 0; i < batch.count; i++) {
            batch_sum += values[i] ? ((const Health *)values[i])->points : 1000;
        }
    }
    CHECK_EQ(batch_sum, sum);
    return sum;
}

static varve_entity spawn_healthy(fixture *f, int32_t points) {
    return varve_spawn(f->world, &(varve_value){f->health, &(Health){points}}, 1);
}

WORLD_TEST(through_references, ships_whose_faction_is_at_war) {
    varve_world *world = f->world;
    const varve_component faction = register_bond(world, "Faction", VARVE_CLEANUP_NONE, 0);
    const varve_entity red = spawn_healthy(f, 1), blue = spawn_healthy(f, 10), gone = spawn_healthy(f, 100);
    const varve_entity of[] = {red, red, blue, gone, 0, red};
    varve_entity ships[LENGTH(of)];
    for (size_t i = 0; i < LENGTH(of); i++) {
        ships[i] = spawn_bond(world, faction, of[i]);
    }
    CHECK_OK(world, varve_destroy(world, gone));
    spawn_healthy(f, 500); /* in the same slot */
    CHECK_OK(world, varve_add(world, red, f->enemy, NULL));

    const varve_query *at_war = query_of(world, "Faction, from_reference Enemy, from_reference Health");
    CHECK_EQ(varve_query_count(at_war), 3);
    CHECK(varve_query_matches(at_war, ships[5]) && !varve_query_matches(at_war, ships[2]));
    CHECK_EQ(sum_of(varve_query_iter(at_war), 2), 3);
    CHECK_EQ(sum_of(varve_query_iter(query_of(world, "Faction, from_reference ?Health")), 1), 2013);
    CHECK_EQ(varve_query_count(query_of(world, "Faction, from_reference !Enemy")), 3);
    CHECK_OK(world, varve_destroy_all(world, at_war));
    CHECK_EQ(varve_count(world, faction), 3);
}

WORLD_TEST(through_references, a_term_takes_the_first_target_that_has_it) {
    varve_world *world = f->world;
    const varve_component duel = register_duel(world),
                          squad = register_squad(world, "Squad", VARVE_CLEANUP_NONE, VARVE_SPARSE);
    const varve_entity bare = varve_create(world), weak = spawn_healthy(f, 1), strong = spawn_healthy(f, 10);
    varve_spawn(world, &(varve_value){duel, &(Duel){0, weak, strong}}, 1);
    varve_spawn(world, &(varve_value){duel, &(Duel){0, bare, strong}}, 1);
    CHECK_EQ(sum_of(varve_query_iter(query_of(world, "Duel, from_reference Health")), 1), 11);

    const varve_entity team = spawn_squad(world, squad, ENTITIES(0, bare, strong, weak));
    CHECK_OK(world, varve_set_parent(world, varve_create(world), team));
    CHECK_OK(world, varve_set_parent(world, varve_create(world), team));
    CHECK_EQ(sum_of(varve_query_iter(query_of(world, "Squad, from_reference Health")), 1), 10);
    CHECK_EQ(sum_of(varve_query_iter(query_of(world, "from_parent Squad, from_reference Health")), 1), 20);
    CHECK_EQ(varve_query_count(query_of(world, "?Squad, from_reference Health")), 1);
}

WORLD_TEST(through_references, a_change_filter_sees_the_target_change_and_another_take_its_place) {
    varve_world *world = f->world;
    const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_NONE, 0);
    const varve_component life = varve_register(
        world, &(varve_component_desc){
                   .name = "Life", .size = sizeof(Health), .flags = VARVE_TRACK_ROWS | VARVE_TOGGLE});
    varve_entity t[4];
    for (int32_t i = 0; i < 4; i++) {
        t[i] = varve_spawn(world, &(varve_value){life, &(Health){1 << i}}, 1);
    }
    spawn_squad(world, squad, t, 3);
    const varve_entity other = spawn_squad(world, squad, t + 3, 1);
    const varve_query *query = query_of(world, "Squad, changed from_reference Life");
    for (int change = 0; change < 5; change++) {
        const varve_tick since = varve_mark(world);
        CHECK_EQ(sum_of(varve_query_since(query, since), 1), 0);
        if (change == 0) {
            varve_get_mut(world, t[0], life);
        } else if (change == 1) {
            varve_get_mut(world, t[1], life); /* which is nobody's first */
        } else if (change == 2) {
            CHECK_OK(world, varve_toggle(world, t[0], life, false));
        } else if (change == 3) {
            CHECK_OK(world, varve_destroy(world, t[1]));
        } else {
            ((varve_entity *)((Squad *)varve_get_mut(world, other, squad))->members.items)[0] = t[2];
        }
        CHECK_EQ(sum_of(varve_query_since(query, since), 1), ((const int32_t[]){1, 0, 2, 4, 4})[change]);
    }
}

WORLD_TEST(through_references, a_term_with_no_way_to_its_entity_is_refused) {
    varve_world *world = f->world;
    const varve_component duel = register_duel(world);
    const struct {
        varve_term terms[2];
        const char *message;
    } cases[] = {
        {{{f->health, VARVE_FROM_REFERENCE}}, "must follow a term"},
        {{{duel, VARVE_WITHOUT}, {f->health, VARVE_FROM_REFERENCE}}, "must follow a term"},
        {{{f->position, 0}, {f->health, VARVE_FROM_REFERENCE}}, "has no entity field"},
        {{{duel, 0}, {f->health, VARVE_FROM_REFERENCE | VARVE_WRITE}}, "cannot have VARVE_WRITE"},
        {{{duel, 0}, {f->health, VARVE_FROM_REFERENCE | VARVE_FROM_PARENT}}, "more than one of"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const varve_query_desc desc = {.terms = {cases[i].terms[0], cases[i].terms[1]}};
        CHECK_REFUSED(world, varve_query_get(world, &desc), VARVE_ERR_ARGUMENT, cases[i].message);
    }
}
