#include "tests/support/chest.h"
#include "tests/support/fixture.h"

/* door (Position, Owned, a Target at handle) has handle (Owned, Buffer, a Target at door), then hinge (a
 * Target at outsider). */
typedef struct scene {
    varve_entity outsider, door, handle, hinge;
} scene;

static scene build(fixture *f) {
    varve_world *world = f->world;
    scene s = {.outsider = varve_create(world)};
    s.hinge = varve_spawn(world, &(varve_value){f->target, &(Target){s.outsider}}, 1);
    s.door = varve_spawn(
        world, (varve_value[]){{f->position, &(Position){1, 2}}, {f->owned, &(Owned){.value = 7}}}, 2);
    s.handle = varve_spawn(
        world, (varve_value[]){{f->target, &(Target){s.door}}, {f->buffer, NULL}, {f->owned, NULL}}, 3);
    CHECK_OK(world, varve_add(world, s.door, f->target, &(Target){s.handle}));
    CHECK_OK(world, varve_set_name(world, s.door, "door"));
    CHECK_OK(world, varve_set_name(world, s.handle, "handle"));
    CHECK_OK(world, varve_set_parent(world, s.handle, s.door));
    CHECK_OK(world, varve_set_parent(world, s.hinge, s.door));
    return s;
}

static varve_entity target_of(fixture *f, varve_entity entity) {
    const Target *target = varve_get(f->world, entity, f->target);
    return target ? target->entity : 0;
}

static size_t matches(fixture *f, varve_component tag) {
    return varve_query_count(varve_query_get(
        f->world, &(varve_query_desc){.terms = {{f->target, VARVE_READ}, {tag, VARVE_READ}}}));
}

static size_t visible(fixture *f) {
    return matches(f, (varve_component){0});
}

static void check_copy(fixture *f, const scene *s, varve_entity door) {
    const varve_entity handle = varve_first_child(f->world, door),
                       hinge = varve_next_sibling(f->world, handle);
    CHECK(door != s->door && handle && hinge && !varve_next_sibling(f->world, hinge));
    CHECK_EQ(target_of(f, door), handle);
    CHECK_EQ(target_of(f, handle), door);
    CHECK_EQ(target_of(f, hinge), s->outsider);
    CHECK_EQ(varve_find_child(f->world, door, "handle"), handle);
    CHECK(((const Position *)varve_get(f->world, door, f->position))->y == 2);
    CHECK_EQ(((const Owned *)varve_get(f->world, door, f->owned))->value, 7);
    CHECK(!varve_has(f->world, handle, f->buffer));
}

WORLD_TEST(prefab, queries_skip_prefabs_and_disabled_subtrees) {
    const scene s = build(f);
    CHECK_OK(f->world, varve_set_enabled(f->world, s.handle, false));
    CHECK_EQ(visible(f), 2);
    CHECK_OK(f->world, varve_set_enabled(f->world, s.door, false));
    CHECK(visible(f) == 0 && matches(f, VARVE_DISABLED) == 3);
    CHECK_OK(f->world, varve_set_enabled(f->world, s.door, true));
    CHECK_EQ(visible(f), 3);
    CHECK_OK(f->world, varve_set_prefab(f->world, s.door, true));
    CHECK(visible(f) == 0 && matches(f, VARVE_PREFAB) == 3 && !varve_has(f->world, s.outsider, VARVE_PREFAB));
    CHECK_OK(f->world, varve_set_prefab(f->world, s.door, false));
    CHECK_EQ(visible(f), 3);
    CHECK_FAILS(f->world, varve_set_enabled(f->world, 0, false), VARVE_ERR_STALE, "entity");
}

WORLD_TEST(prefab, instances_refer_to_their_own_parts) {
    const scene s = build(f);
    CHECK_REFUSED(f->world, varve_instantiate(f->world, s.door, 0), VARVE_ERR_ARGUMENT, "not a prefab");
    CHECK_OK(f->world, varve_set_prefab(f->world, s.door, true));
    const varve_entity first = varve_instantiate(f->world, s.door, s.outsider);
    check_copy(f, &s, first);
    CHECK(!varve_name(f->world, first));
    varve_entity doors[3000];
    CHECK_OK(f->world, varve_instantiate_many(f->world, s.door, s.outsider, LENGTH(doors), doors));
    for (size_t i = 0; i < LENGTH(doors); i++) {
        check_copy(f, &s, doors[i]);
        CHECK_EQ(varve_previous_sibling(f->world, doors[i]), i ? doors[i - 1] : first);
    }
    CHECK_EQ(visible(f), 3 * 3001);
    CHECK_EQ(target_of(f, s.door), s.handle);
}

WORLD_TEST(prefab, a_clone_keeps_tags_and_may_go_inside_its_source) {
    const scene s = build(f);
    CHECK_OK(f->world, varve_set_prefab(f->world, s.door, true));
    varve_entity doors[2];
    CHECK_OK(f->world, varve_clone_many(f->world, s.door, s.handle, 2, doors));
    check_copy(f, &s, doors[1]);
    CHECK_EQ(varve_find_path(f->world, 0, "door/handle/door"), doors[0]);
    CHECK_EQ(matches(f, VARVE_PREFAB), 9);
    const varve_entity hinge = varve_clone(f->world, s.hinge, 0);
    CHECK(hinge && !varve_parent(f->world, hinge) && target_of(f, hinge) == s.outsider);
}

WORLD_TEST(prefab, references_in_lists_follow_and_stale_ones_stay) {
    const varve_component_desc desc = chest_desc();
    const varve_component chest = varve_register(f->world, &desc);
    const varve_entity gone = varve_create(f->world);
    CHECK_OK(f->world, varve_destroy(f->world, gone));
    const varve_entity root = varve_create(f->world); /* in the same slot */
    const Chest value = {.key = gone, .items = {.items = &(Item){.maker = root}, 1}};
    CHECK_OK(f->world, varve_add(f->world, root, chest, &value));
    const varve_entity copy = varve_clone(f->world, root, 0);
    const Chest *copied = varve_get(f->world, copy, chest), *original = varve_get(f->world, root, chest);
    CHECK_EQ(copied->key, gone);
    CHECK_EQ(((const Item *)copied->items.items)->maker, copy);
    CHECK_EQ(((const Item *)original->items.items)->maker, root);
}

WORLD_TEST(prefab, bulk_gives_the_world_that_single_calls_do) {
    const scene s = build(f);
    CHECK_OK(f->world, varve_set_parent(f->world, varve_clone(f->world, s.hinge, 0), s.handle));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    const varve_query *all =
        varve_query_get(f->world, &(varve_query_desc){.terms = {{f->target, VARVE_READ}}});
    uint64_t digests[2] = {0};
    for (int bulk = 0; bulk < 2; bulk++) {
        for (int i = 0; i < (bulk ? 1 : 50); i++) {
            CHECK_OK(f->world, varve_clone_many(f->world, s.door, s.outsider, bulk ? 50 : 1, NULL));
        }
        for (varve_iter it = varve_query_iter(all); varve_next(&it);) {
            for (size_t i = 0; i < it.count; i++) {
                digests[bulk] = (digests[bulk] * 31 + it.entities[i]) * 31 + target_of(f, it.entities[i]);
            }
        }
        CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
        CHECK(varve_entity_count(f->world) == 5 && !varve_first_child(f->world, s.outsider));
    }
    CHECK_EQ(digests[0], digests[1]);
    varve_snapshot_destroy(snapshot);
}

typedef struct listener {
    fixture *f;
    scene s;
    int heard;
} listener;

static void hear_door(const varve_notice *notice, void *user) {
    listener *ear = user;
    ear->heard++;
    if (notice->component.id == ear->f->position.id) {
        check_copy(ear->f, &ear->s, notice->entity);
        CHECK_EQ(varve_parent(notice->world, notice->entity), ear->s.outsider);
        CHECK_REFUSED(notice->world, varve_clone(notice->world, ear->s.door, 0), VARVE_ERR_BUSY,
                      "from inside");
        CHECK_OK(notice->world, varve_defer_add(notice->commands, notice->entity, ear->f->enemy, NULL));
    }
}

WORLD_TEST(prefab, observers_see_finished_copies) {
    listener ear = {f, build(f), 0};
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE,
                                                   .component = f->position,
                                                   .callback = hear_door,
                                                   .user = &ear});
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE,
                                                   .component = VARVE_DISABLED,
                                                   .callback = hear_door,
                                                   .user = &ear});
    CHECK_OK(f->world, varve_clone_many(f->world, ear.s.door, ear.s.outsider, 4, NULL));
    CHECK(ear.heard == 4 && varve_count(f->world, f->enemy) == 4);
    CHECK_OK(f->world, varve_set_enabled(f->world, ear.s.hinge, false));
    CHECK_OK(f->world, varve_set_enabled(f->world, ear.s.door, false));
    CHECK_OK(f->world, varve_set_enabled(f->world, ear.s.door, true));
    CHECK_EQ(ear.heard, 4 + 3 + 3);
}

WORLD_TEST(prefab, refusals_change_nothing) {
    const scene s = build(f);
    varve_component_desc desc = owned_desc(&f->tokens, "Socket");
    desc.copy = NULL;
    CHECK_FAILS(f->world, varve_clone_many(f->world, s.door, 0, SIZE_MAX / 2, NULL), VARVE_ERR_LIMIT,
                "copies of");
    CHECK_REFUSED(f->world, varve_clone(f->world, s.door, s.handle + 1), VARVE_ERR_STALE, "entity");
    CHECK_REFUSED(f->world, varve_clone(f->world, 0, 0), VARVE_ERR_STALE, "entity");
    CHECK_OK(f->world, varve_clone_many(f->world, s.door, 0, 0, NULL));
    CHECK_OK(f->world, varve_add(f->world, s.hinge, varve_register(f->world, &desc), NULL));
    CHECK_REFUSED(f->world, varve_clone(f->world, s.door, 0), VARVE_ERR_ARGUMENT, "Socket");
    CHECK_EQ(varve_entity_count(f->world), 4);
}

WORLD_TEST(prefab, running_out_of_memory_is_all_or_nothing) {
    const scene s = build(f);
    size_t nth = 1;
    for (;; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_set_prefab(f->world, s.door, true);
        counter_recover(&f->memory);
        if (status == VARVE_OK) {
            break;
        }
        CHECK_FAILED(f->world, status, VARVE_ERR_MEMORY, "memory");
        CHECK_EQ(visible(f), 3);
        CHECK_VALID(f->world);
    }
    CHECK(nth > 1 && visible(f) == 0);
    const size_t tokens = f->tokens.live;
    varve_entity doors[20];
    for (nth = 1;; nth++) {
        if (nth <= 2 * LENGTH(doors)) {
            f->tokens.failing_copy = f->tokens.copies + nth;
        } else {
            counter_fail_at(&f->memory, nth - 2 * LENGTH(doors));
        }
        const varve_status status =
            varve_instantiate_many(f->world, s.door, s.outsider, LENGTH(doors), doors);
        counter_recover(&f->memory);
        if (status == VARVE_OK) {
            break;
        }
        CHECK_FAILED(f->world, status, VARVE_ERR_MEMORY, nth <= 2 * LENGTH(doors) ? "copy hook" : "memory");
        CHECK(varve_entity_count(f->world) == 4 && f->tokens.live == tokens);
        CHECK_VALID(f->world);
    }
    CHECK(nth > 3 * LENGTH(doors));
    CHECK_EQ(doors[0], s.handle + 1); /* no handle was used up */
    check_copy(f, &s, doors[19]);
}

Test(prefab, a_chain_a_million_deep_is_tagged_and_copied) {
    enum {
        DEPTH = 1000000
    };
    fixture f;
    fixture_open(&f, 0);
    CHECK_OK(f.world, varve_spawn_many(f.world, &(varve_column){f.target, &(Target){1}, 0}, 1, DEPTH, NULL));
    for (uint32_t slot = 2; slot <= DEPTH; slot++) {
        varve_set_parent(f.world, varve_entity_at(f.world, slot), varve_entity_at(f.world, slot - 1));
    }
    CHECK_OK(f.world, varve_set_prefab(f.world, varve_entity_at(f.world, 1), true));
    const varve_entity root = varve_instantiate(f.world, varve_entity_at(f.world, 1), 0);
    varve_entity leaf = root;
    size_t depth = 1;
    for (; varve_first_child(f.world, leaf); depth++) {
        leaf = varve_first_child(f.world, leaf);
    }
    CHECK(depth == DEPTH && visible(&f) == DEPTH && target_of(&f, leaf) == root);
    CHECK_EQ(varve_path_of(f.world, leaf, NULL, 0), DEPTH * sizeof "#1000001v0" - 1);
    fixture_close(&f);
}
