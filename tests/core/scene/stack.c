#include "tests/core/links/relations.h"
#include "tests/support/journal.h"

#include <stdio.h>

typedef struct Food {
    int32_t freshness;
} Food;

/* A bag, prefabs of arrows (20 at most, with a child that owns something) and of apples, and what a listener
 * has heard: "4: 5>2 max 20>20" for slot 4. */
typedef struct shop {
    varve_world *world;
    varve_component stack, food;
    varve_entity bag, arrow, apple;
    char heard[512];
    size_t length;
} shop;

static void write_down(const varve_stack_change *change, void *user) {
    shop *s = user;
    CHECK_EQ(varve_stack_of(change->world, change->entity)->size, change->new_size);
    s->length += (size_t)snprintf(
        s->heard + s->length, sizeof s->heard - s->length, "%s%u: %lld>%lld max %lld>%lld",
        s->length ? "; " : "", varve_slot(change->entity), (long long)change->old_size,
        (long long)change->new_size, (long long)change->old_maximum, (long long)change->new_maximum);
    CHECK(s->length < sizeof s->heard);
}

static const char *heard(shop *s) {
    s->heard[s->length] = 0;
    s->length = 0;
    return s->heard;
}

/* It takes slots 1 to 4. */
static void open_shop(shop *s, fixture *f) {
    varve_world *world = f->world;
    *s = (shop){.world = world, .stack = varve_stack_component(world)};
    s->food = VARVE_MEMBER(world, VARVE_STACK_NAME, Food, VARVE_FIELD(Food, freshness, VARVE_I32));
    s->bag = varve_create(world);
    s->arrow = varve_spawn(world, &(varve_value){s->stack, &(varve_stack){.size = 1, .maximum = 20}}, 1);
    s->apple = varve_spawn(world, &(varve_value){s->food, &(Food){100}}, 1);
    CHECK_OK(world, varve_set_parent(world, varve_spawn(world, &(varve_value){f->owned, NULL}, 1), s->arrow));
    CHECK_OK(world, varve_set_prefab(world, s->arrow, true));
    CHECK_OK(world, varve_set_prefab(world, s->apple, true));
    CHECK(varve_stack_listen(world, &(varve_stack_listener_desc){.callback = write_down, .user = s}).id);
}

static varve_entity stock(shop *s, varve_entity prefab, int64_t size) {
    const varve_entity stack = varve_stack_create(s->world, prefab, s->bag, size);
    CHECK(stack != 0);
    heard(s);
    return stack;
}

static int64_t size_of(const shop *s, varve_entity stack) {
    const varve_stack *value = varve_stack_of(s->world, stack);
    return value ? value->size : -1;
}

static int32_t *freshness(shop *s, varve_entity stack) {
    return &((Food *)varve_get_mut(s->world, stack, s->food))->freshness;
}

WORLD_TEST(stack, a_created_stack_is_an_instance_that_knows_its_prefab) {
    shop s;
    open_shop(&s, f);
    const varve_entity arrows = varve_stack_create(s.world, s.arrow, s.bag, 7);
    CHECK_TEXT(heard(&s), "5: 0>7 max 20>20");
    CHECK(varve_stack_of(s.world, arrows)->prefab == s.arrow && varve_stack_room(s.world, arrows) == 13);
    CHECK(varve_parent(s.world, arrows) == s.bag && !varve_has(s.world, arrows, VARVE_PREFAB));
    CHECK(varve_has(s.world, varve_first_child(s.world, arrows), f->owned));
    CHECK_REFUSED(s.world, varve_stack_create(s.world, s.arrow, 0, 21), VARVE_ERR_LIMIT, "above the maximum");
    CHECK_REFUSED(s.world, varve_stack_create(s.world, s.arrow, 0, -1), VARVE_ERR_ARGUMENT, "negative");
    CHECK_REFUSED(s.world, varve_stack_create(s.world, arrows, 0, 1), VARVE_ERR_ARGUMENT, "not a prefab");
    CHECK_REFUSED(s.world, varve_stack_create(s.world, s.bag, 0, 1), VARVE_ERR_MISSING, "not a stack");
    CHECK_EQ(varve_entity_count(s.world), 6);
}

WORLD_TEST(stack, a_size_lies_between_zero_and_the_maximum) {
    shop s;
    open_shop(&s, f);
    const varve_entity arrows = stock(&s, s.arrow, 5);
    CHECK_FAILS(s.world, varve_stack_set_size(s.world, arrows, -1), VARVE_ERR_ARGUMENT, "-1 is negative");
    CHECK_FAILS(s.world, varve_stack_set_size(s.world, arrows, 21), VARVE_ERR_LIMIT,
                "21 is above the maximum of entity 5v");
    CHECK_FAILS(s.world, varve_stack_set_size(s.world, s.bag, 1), VARVE_ERR_MISSING, "not a stack");
    CHECK_FAILS(s.world, varve_stack_set_size(s.world, 0, 1), VARVE_ERR_STALE, "not alive");
    CHECK_OK(s.world, varve_stack_set_size(s.world, arrows, 5));
    CHECK_TEXT(heard(&s), "");
    CHECK_OK(s.world, varve_stack_set_size(s.world, arrows, 20));
    CHECK_OK(s.world, varve_stack_set_size(s.world, arrows, 0));
    CHECK_TEXT(heard(&s), "5: 5>20 max 20>20; 5: 20>0 max 20>20");
    CHECK_EQ(size_of(&s, arrows), 0);
}

WORLD_TEST(stack, a_maximum_can_clamp_leave_the_size_or_be_removed) {
    shop s;
    open_shop(&s, f);
    const varve_entity arrows = stock(&s, s.arrow, 15), spare = stock(&s, s.arrow, 9);
    CHECK_FAILS(s.world, varve_stack_set_maximum(s.world, arrows, -1, true), VARVE_ERR_ARGUMENT, "negative");
    CHECK_OK(s.world, varve_stack_set_maximum(s.world, arrows, 12, true));
    CHECK_OK(s.world, varve_stack_set_maximum(s.world, arrows, 10, false));
    CHECK_TEXT(heard(&s), "5: 15>12 max 20>12; 5: 12>12 max 12>10");
    CHECK_FAILS(s.world, varve_stack_fill(s.world, arrows, spare, NULL), VARVE_ERR_LIMIT, "room for 0");
    CHECK_OK(s.world, varve_stack_merge(s.world, spare, arrows, 3));
    CHECK_OK(s.world, varve_stack_merge(s.world, arrows, spare, 1));
    CHECK_OK(s.world, varve_stack_set_maximum(s.world, arrows, VARVE_STACK_NO_MAXIMUM, true));
    CHECK_EQ(size_of(&s, arrows), 10);
    CHECK_OK(s.world, varve_stack_set_size(s.world, arrows, INT64_MAX - 2));
    CHECK_FAILS(s.world, varve_stack_merge(s.world, arrows, spare, 3), VARVE_ERR_LIMIT, "room for 2");
}

WORLD_TEST(stack, a_merge_moves_all_of_an_amount_or_nothing) {
    shop s;
    open_shop(&s, f);
    const varve_entity target = stock(&s, s.arrow, 15), source = stock(&s, s.arrow, 8);
    const uint64_t before = varve_checksum(s.world, 0);
    CHECK_FAILS(s.world, varve_stack_merge(s.world, target, source, 0), VARVE_ERR_ARGUMENT, "not positive");
    CHECK_FAILS(s.world, varve_stack_merge(s.world, target, source, INT64_MIN), VARVE_ERR_ARGUMENT,
                "not positive");
    CHECK_FAILS(s.world, varve_stack_merge(s.world, target, source, 9), VARVE_ERR_ARGUMENT, "exceeds");
    CHECK_FAILS(s.world, varve_stack_merge(s.world, target, source, 6), VARVE_ERR_LIMIT, "room for 5");
    CHECK_FAILS(s.world, varve_stack_merge(s.world, target, target, 1), VARVE_ERR_ARGUMENT, "itself");
    CHECK_FAILS(s.world, varve_stack_merge(s.world, target, s.bag, 1), VARVE_ERR_MISSING, "not a stack");
    CHECK_EQ(varve_checksum(s.world, 0), before);
    CHECK_OK(s.world, varve_stack_merge(s.world, target, source, 5));
    CHECK_TEXT(heard(&s), "7: 8>3 max 20>20; 5: 15>20 max 20>20");
}

WORLD_TEST(stack, fill_moves_what_fits_and_an_emptied_source_is_destroyed) {
    shop s;
    open_shop(&s, f);
    const varve_entity a = stock(&s, s.arrow, 15), b = stock(&s, s.arrow, 8), empty = stock(&s, s.arrow, 0);
    int64_t moved = -1;
    CHECK_FAILS(s.world, varve_stack_fill(s.world, a, empty, &moved), VARVE_ERR_ARGUMENT, "a stack of 0");
    CHECK_EQ(moved, 0);
    CHECK_OK(s.world, varve_stack_fill(s.world, a, b, &moved));
    CHECK(moved == 5 && size_of(&s, a) == 20 && size_of(&s, b) == 3);

    journal notices = {0};
    journal_observe(&notices, s.world, VARVE_ON_DESTROY, ANY_COMPONENT);
    varve_removals *deaths = varve_removals_create(s.world, s.stack);
    heard(&s);
    CHECK_OK(s.world, varve_stack_fill(s.world, empty, b, &moved));
    CHECK_TEXT(heard(&s), "7: 3>0 max 20>20; 9: 0>3 max 20>20");
    CHECK_TEXT(journal_take(&notices), "destroy 8; destroy 7");
    CHECK(moved == 3 && !varve_is_alive(s.world, b) && varve_removals_next(deaths) == b);
    CHECK_EQ(varve_next_sibling(s.world, a), empty);
}

WORLD_TEST(stack, a_source_is_not_emptied_into_a_stack_that_would_die_with_it) {
    shop s;
    open_shop(&s, f);
    const varve_entity outer = stock(&s, s.apple, 2), inner = stock(&s, s.apple, 2);
    CHECK_OK(s.world, varve_set_parent(s.world, inner, outer));
    CHECK_FAILS(s.world, varve_stack_fill(s.world, inner, outer, NULL), VARVE_ERR_CYCLE, "lies under it");
    CHECK_OK(s.world, varve_stack_merge(s.world, inner, outer, 1));
    CHECK_OK(s.world, varve_stack_fill(s.world, outer, inner, NULL));
    CHECK_EQ(size_of(&s, outer), 4);
}

WORLD_TEST(stack, an_emptied_source_sets_off_the_policies_of_its_referrers) {
    shop s;
    open_shop(&s, f);
    const varve_component hotbar = register_bond(s.world, "Hotbar", VARVE_CLEANUP_REMOVE, 0);
    const varve_component owner = register_bond(s.world, "Owner", VARVE_CLEANUP_DESTROY, 0);
    const varve_entity target = stock(&s, s.apple, 2), source = stock(&s, s.apple, 2);
    const varve_entity label = spawn_bond(s.world, owner, source);
    CHECK_OK(s.world, varve_link(s.world, target, hotbar, source, NULL));
    CHECK_OK(s.world, varve_stack_merge(s.world, target, source, 1));
    CHECK_REFERRERS(s.world, source, ANY_COMPONENT, ENTITIES(target, label));
    CHECK_OK(s.world, varve_stack_merge(s.world, target, source, 1));
    CHECK(!varve_is_alive(s.world, label) && !varve_has(s.world, target, hotbar));
    CHECK_EQ(size_of(&s, target), 4);
}

WORLD_TEST(stack, a_source_is_not_emptied_into_a_stack_that_a_policy_would_destroy_with_it) {
    shop s;
    open_shop(&s, f);
    const varve_component owner = register_bond(s.world, "Owner", VARVE_CLEANUP_DESTROY, 0);
    const varve_entity target = stock(&s, s.apple, 2), source = stock(&s, s.apple, 2);
    CHECK_OK(s.world, varve_set_parent(s.world, target, spawn_bond(s.world, owner, source)));
    CHECK_FAILS(s.world, varve_stack_fill(s.world, target, source, NULL), VARVE_ERR_CYCLE, "clean-up");
    CHECK(size_of(&s, target) == 2 && size_of(&s, source) == 2);
    CHECK_TEXT(heard(&s), "");
    CHECK_OK(s.world, varve_stack_merge(s.world, target, source, 1));
}

static bool accepts_no_staler(const varve_world *world, varve_entity stack, varve_entity other, void *user) {
    const shop *s = user;
    const Food *mine = varve_get(world, stack, s->food), *theirs = varve_get(world, other, s->food);
    return theirs && theirs->freshness >= mine->freshness;
}

static bool accepts_none(const varve_world *world, varve_entity stack, varve_entity other, void *user) {
    (void)world, (void)other;
    CHECK_EQ(varve_destroy(user, stack), VARVE_ERR_BUSY);
    return false;
}

WORLD_TEST(stack, compatible_stacks_share_a_prefab_and_both_sides_agree) {
    shop s;
    open_shop(&s, f);
    const varve_entity fresh = stock(&s, s.apple, 2), stale = stock(&s, s.apple, 2),
                       arrows = stock(&s, s.arrow, 2);
    CHECK(varve_stack_is_compatible(s.world, fresh, stale) &&
          !varve_stack_is_compatible(s.world, fresh, fresh));
    CHECK(!varve_stack_is_compatible(s.world, fresh, arrows) &&
          !varve_stack_is_compatible(s.world, fresh, s.bag));
    CHECK_EQ(varve_last_error(s.world)->status, VARVE_OK);
    CHECK_FAILS(s.world, varve_stack_merge(s.world, fresh, arrows, 1), VARVE_ERR_MISMATCH,
                "different prefabs");
    CHECK_FAILS(s.world, varve_stack_merge(s.world, s.apple, s.arrow, 1), VARVE_ERR_MISMATCH, "no prefab");

    CHECK_OK(s.world, varve_stack_set_rules(s.world, s.food,
                                            &(varve_stack_rules){.accepts = accepts_no_staler, .user = &s}));
    CHECK(varve_stack_is_compatible(s.world, fresh, stale));
    *freshness(&s, stale) = 10;
    CHECK(!varve_stack_is_compatible(s.world, fresh, stale) &&
          !varve_stack_is_compatible(s.world, stale, fresh));
    CHECK_FAILS(s.world, varve_stack_merge(s.world, fresh, stale, 1), VARVE_ERR_MISMATCH, "rules of 'Food'");
    CHECK_FAILS(s.world, varve_stack_merge(s.world, stale, fresh, 1), VARVE_ERR_MISMATCH, "rules of 'Food'");
    CHECK_OK(s.world, varve_stack_set_rules(s.world, s.food, NULL));
    CHECK(varve_stack_is_compatible(s.world, fresh, stale));

    CHECK_OK(s.world, varve_stack_set_rules(s.world, s.stack,
                                            &(varve_stack_rules){.accepts = accepts_none, .user = s.world}));
    CHECK_FAILS(s.world, varve_stack_merge(s.world, fresh, stale, 1), VARVE_ERR_MISMATCH,
                "rules of 'varve.Stack'");
    CHECK_FAILS(s.world, varve_stack_set_rules(s.world, f->health, NULL), VARVE_ERR_ARGUMENT, "'Health'");
    CHECK_TEXT(heard(&s), "");
}

static void mix_freshness(const varve_stack_transfer *transfer, void *user) {
    const int64_t size = size_of(user, transfer->target);
    int32_t *mixed = freshness(user, transfer->target);
    CHECK_EQ(transfer->is_split, size == transfer->amount);
    *mixed = (int32_t)((*mixed * (size - transfer->amount) +
                        *freshness(user, transfer->source) * transfer->amount) /
                       size);
}

WORLD_TEST(stack, a_rule_carries_values_along_with_the_items) {
    shop s;
    open_shop(&s, f);
    const varve_entity a = stock(&s, s.apple, 3), b = stock(&s, s.apple, 1);
    CHECK_OK(s.world, varve_stack_set_rules(s.world, s.food,
                                            &(varve_stack_rules){.receive = mix_freshness, .user = &s}));
    *freshness(&s, b) = 20;
    CHECK_OK(s.world, varve_stack_fill(s.world, a, b, NULL));
    CHECK_EQ(*freshness(&s, a), 80);
    journal notices = {0};
    journal_observe(&notices, s.world, ALL_EVENTS, ANY_COMPONENT);
    CHECK(varve_stack_split(s.world, a, 1));
    CHECK_TEXT(journal_take(&notices), "add 6 Food=80; add 6 varve.Stack");
}

static void check_finished(const varve_notice *notice, void *user) {
    shop *s = user;
    const varve_entity source = varve_previous_sibling(s->world, notice->entity);
    CHECK(size_of(s, notice->entity) == 4 && size_of(s, source) == 6);
    CHECK_OK(s->world, varve_defer_destroy(notice->commands, source));
}

WORLD_TEST(stack, a_split_is_the_next_sibling_and_observers_see_it_finished) {
    shop s;
    open_shop(&s, f);
    const varve_entity source = stock(&s, s.arrow, 10), last = stock(&s, s.arrow, 2);
    CHECK_OK(s.world, varve_stack_set_maximum(s.world, source, 50, false));
    const varve_observer observer = varve_observe(
        s.world, &(varve_observer_desc){
                     .events = VARVE_ON_ADD, .component = s.stack, .callback = check_finished, .user = &s});
    const varve_entity part = varve_stack_split(s.world, source, 4);
    CHECK_TEXT(heard(&s), "5: 10>10 max 20>50; 5: 10>6 max 50>50; 9: 0>4 max 50>50");
    CHECK(!varve_is_alive(s.world, source) && varve_next_sibling(s.world, part) == last);
    CHECK(varve_first_child(s.world, part) && varve_stack_is_compatible(s.world, part, last));
    varve_unobserve(s.world, observer);

    const varve_entity tail = varve_stack_split(s.world, last, 1);
    CHECK(tail && varve_last_child(s.world, s.bag) == tail);
    CHECK_OK(s.world, varve_set_parent(s.world, part, 0));
    const varve_entity root = varve_stack_split(s.world, part, 3);
    CHECK(root && !varve_parent(s.world, root));
}

WORLD_TEST(stack, a_split_needs_two_parts_and_a_prefab) {
    shop s;
    open_shop(&s, f);
    const varve_entity arrows = stock(&s, s.arrow, 10), apples = stock(&s, s.apple, 10);
    const varve_entity loose = varve_spawn(s.world, &(varve_value){s.stack, &(varve_stack){.size = 5}}, 1);
    CHECK_OK(s.world, varve_destroy(s.world, s.apple));
    CHECK_OK(s.world, varve_remove(s.world, s.arrow, s.stack));
    const uint64_t before = varve_checksum(s.world, 0);
    CHECK_REFUSED(s.world, varve_stack_split(s.world, arrows, 0), VARVE_ERR_ARGUMENT, "at least one");
    CHECK_REFUSED(s.world, varve_stack_split(s.world, arrows, 10), VARVE_ERR_ARGUMENT, "a stack of 10");
    CHECK_REFUSED(s.world, varve_stack_split(s.world, loose, 1), VARVE_ERR_MISSING, "no prefab");
    CHECK_REFUSED(s.world, varve_stack_split(s.world, apples, 1), VARVE_ERR_STALE, "its prefab, entity 3v");
    CHECK_REFUSED(s.world, varve_stack_split(s.world, arrows, 1), VARVE_ERR_MISSING, "is not a stack");
    CHECK_EQ(varve_checksum(s.world, 0), before);
    CHECK_TEXT(heard(&s), "");
}

WORLD_TEST(stack, a_stack_spoilt_by_a_direct_write_is_refused_until_it_is_set_right) {
    shop s;
    open_shop(&s, f);
    const varve_entity bad = stock(&s, s.apple, 1), good = stock(&s, s.apple, 2);
    CHECK_OK(s.world, varve_set(s.world, bad, s.stack, &(varve_stack){INT64_MIN, -1, s.apple}));
    CHECK_EQ(varve_stack_room(s.world, bad), 0);
    CHECK_FAILS(s.world, varve_stack_fill(s.world, bad, good, NULL), VARVE_ERR_ARGUMENT, "invalid stack");
    CHECK_FAILS(s.world, varve_stack_fill(s.world, good, bad, NULL), VARVE_ERR_ARGUMENT, "invalid stack");
    CHECK_OK(s.world, varve_stack_set_maximum(s.world, bad, 5, true));
    CHECK_OK(s.world, varve_stack_set_size(s.world, bad, 0));
    CHECK_OK(s.world, varve_stack_fill(s.world, bad, good, NULL));
}

typedef struct fickle {
    varve_stack_listener self;
    int calls;
} fickle;

static void leave_and_return(const varve_stack_change *change, void *user) {
    fickle *listener = user;
    CHECK_EQ(varve_stack_set_size(change->world, change->entity, 1), VARVE_ERR_BUSY);
    varve_stack_unlisten(change->world, listener->self);
    varve_stack_unlisten(change->world, listener->self);
    if (++listener->calls == 1) {
        listener->self = varve_stack_listen(
            change->world, &(varve_stack_listener_desc){change->entity, leave_and_return, user});
    } else {
        varve_defer_destroy(change->commands, change->entity);
    }
}

WORLD_TEST(stack, listeners_come_go_and_command_from_inside_a_callback) {
    shop s;
    open_shop(&s, f);
    const varve_entity a = stock(&s, s.apple, 1), b = stock(&s, s.apple, 1);
    fickle listener = {0};
    listener.self = varve_stack_listen(s.world, &(varve_stack_listener_desc){0, leave_and_return, &listener});
    CHECK_OK(s.world, varve_stack_set_size(s.world, a, 2));
    CHECK_OK(s.world, varve_stack_set_size(s.world, b, 2));
    CHECK_EQ(listener.calls, 1);
    CHECK_OK(s.world, varve_stack_set_size(s.world, a, 3));
    CHECK(listener.calls == 2 && !varve_is_alive(s.world, a));
    CHECK_REFUSED(s.world, varve_stack_listen(s.world, NULL).id, VARVE_ERR_ARGUMENT, "callback");
    CHECK_REFUSED(s.world, varve_stack_listen(s.world, &(varve_stack_listener_desc){a, write_down, &s}).id,
                  VARVE_ERR_STALE, "stale");
}

WORLD_TEST(stack, stacks_roll_back_and_count_in_the_checksum) {
    shop s;
    open_shop(&s, f);
    const varve_entity a = stock(&s, s.arrow, 9), b = stock(&s, s.arrow, 3);
    const uint64_t before = varve_checksum(s.world, 0);
    varve_snapshot *snapshot = varve_snapshot_take(s.world, 0);
    CHECK_OK(s.world, varve_stack_set_maximum(s.world, a, 19, false));
    CHECK(varve_checksum(s.world, 0) != before);
    CHECK_OK(s.world, varve_stack_fill(s.world, a, b, NULL));
    CHECK(varve_stack_split(s.world, a, 5));
    CHECK_OK(s.world, varve_snapshot_restore(s.world, snapshot, 0));
    CHECK(size_of(&s, a) == 9 && size_of(&s, b) == 3 && varve_checksum(s.world, 0) == before);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(stack, a_world_without_stacks_refuses_stack_calls) {
    const varve_entity entity = varve_create(f->world);
    CHECK(!varve_stack_of(f->world, entity) && !varve_stack_of(NULL, entity) &&
          !varve_stack_component(NULL).id);
    CHECK(!varve_stack_is_compatible(NULL, entity, entity) && varve_stack_room(f->world, entity) == 0);
    CHECK(!varve_stack_split(NULL, entity, 1) && !varve_stack_listen(NULL, NULL).id);
    CHECK_EQ(varve_stack_fill(NULL, entity, entity, NULL), VARVE_ERR_ARGUMENT);
    CHECK_FAILS(f->world, varve_stack_set_size(f->world, entity, 1), VARVE_ERR_MISSING, "not a stack");
    varve_stack_unlisten(f->world, (varve_stack_listener){1});

    const varve_component impostor = varve_register(
        f->world, &(varve_component_desc){.name = VARVE_STACK_NAME, .size = sizeof(varve_stack)});
    CHECK_OK(f->world, varve_add(f->world, entity, impostor, NULL));
    CHECK_REFUSED(f->world, varve_stack_component(f->world).id, VARVE_ERR_MISMATCH, VARVE_STACK_NAME);
}

WORLD_TEST(stack, one_above_its_maximum_splits_without_loss_into_parts_that_accept_nothing) {
    shop s;
    open_shop(&s, f);
    const varve_entity pile = stock(&s, s.arrow, 20), spare = stock(&s, s.arrow, 1);
    CHECK_OK(f->world, varve_stack_set_maximum(f->world, pile, 5, false));
    const varve_entity part = varve_stack_split(f->world, pile, 17);
    CHECK(size_of(&s, pile) == 3 && size_of(&s, part) == 17);
    CHECK_EQ(varve_stack_of(f->world, part)->maximum, 5);
    CHECK_FAILS(f->world, varve_stack_fill(f->world, part, spare, NULL), VARVE_ERR_LIMIT, "room for 0");
    CHECK_OK(f->world, varve_stack_fill(f->world, pile, part, NULL));
    CHECK(size_of(&s, pile) == 5 && size_of(&s, part) == 15);
}
