#include "tests/serialize/prefab/workshop.h"
#include "tests/support/dialogue.h"

#include <string.h>

WORKSHOP_TEST(linked, an_instance_is_a_plain_copy_that_knows_its_source) {
    const varve_entity gate = varve_instantiate_linked(world, w->tower, 0), gun = at(world, gate, "gun");
    const char *expected = values_text(w, w->tower);
    CHECK_TEXT(values_text(w, gate), expected);
    CHECK(!varve_name(world, gate) && !varve_has(world, gate, VARVE_PREFAB) &&
          !varve_has(world, gun, VARVE_PREFAB));
    CHECK_EQ(varve_instance_source(world, gate), w->tower);
    CHECK_EQ(varve_instance_source(world, gun), w->gun);
    CHECK_EQ(varve_instance_root(world, gun), gate);
    CHECK_EQ(varve_instance_root(world, w->gun), 0);
    CHECK_TEXT(overrides_text(world, gate), "");

    varve_entity listed[2];
    const varve_entity loose = varve_instantiate(world, w->tower, 0);
    size_t count;
    CHECK_OK(world, varve_instances_of(world, w->tower, listed, 2, &count));
    CHECK_EQ(count, 1);
    CHECK_EQ(listed[0], gate);
    set_number(world, w->tower, "Position.x", 9);
    update(world);
    CHECK_EQ(number(world, gate, "Position.x"), 9);
    CHECK_EQ(number(world, loose, "Position.x"), 1);

    /* Linked or not, they share a table, and so one run. */
    varve_query *query =
        varve_query_create(world, &(varve_query_desc){.terms = {{.component = w->f.health}}});
    varve_iter it = varve_query_iter(query);
    CHECK(varve_next(&it) && it.count == 2 && !varve_next(&it));
    varve_query_destroy(query);
}

WORKSHOP_TEST(linked, an_edit_reaches_the_fields_that_are_not_overridden) {
    const varve_entity gate = place(world, w->tower, "gate"), other = place(world, w->tower, "other");
    ((Position *)varve_get_mut(world, gate, w->f.position))->x = 40;
    varve_set(world, w->tower, w->f.position, &(Position){7, 8});
    CHECK_TEXT(overrides_text(world, other), "");
    update(world);
    CHECK(number(world, gate, "Position.x") == 40 && number(world, gate, "Position.y") == 8);
    CHECK(number(world, other, "Position.x") == 7 && number(world, other, "Position.y") == 8);
    CHECK_TEXT(overrides_text(world, gate), "gate:Position.x");
}

WORKSHOP_TEST(linked, an_override_outlasts_a_prefab_that_passes_through_its_value) {
    const varve_entity gate = place(world, w->tower, "gate");
    set_number(world, gate, "Health.points", 20);
    for (int points = 19; points <= 21; points++) {
        set_number(world, w->tower, "Health.points", points);
        update(world);
        CHECK_EQ(number(world, gate, "Health.points"), 20);
        CHECK_TEXT(overrides_text(world, gate), "gate:Health.points");
    }
}

WORKSHOP_TEST(linked, components_and_switches_come_and_go) {
    const varve_entity gate = place(world, w->tower, "gate"), own = place(world, w->tower, "own");
    set_number(world, own, "Health.points", 5);
    varve_set(world, own, w->f.velocity, &(Velocity){1, 1});
    varve_remove(world, at(world, own, "gun"), w->shield);

    varve_remove(world, w->tower, w->f.health);
    varve_set(world, w->tower, w->f.velocity, &(Velocity){1, 2});
    varve_toggle(world, w->gun, w->shield, false);
    varve_set_active(world, w->gun, false);
    varve_set_enabled(world, w->flag, false);
    update(world);
    const char *expected = values_text(w, w->tower);
    CHECK_TEXT(values_text(w, gate), expected);
    CHECK(varve_has(world, at(world, gate, "gun/barrel"), VARVE_DISABLED));
    CHECK(varve_has(world, at(world, gate, "flag"), VARVE_DISABLED));
    CHECK_TEXT(overrides_text(world, own), "own:+Health own:Velocity.x own:Velocity.y gun:-Shield");

    /* What an instance only inherits is no override, and does not hide an edit. */
    varve_set_active(world, gate, false);
    CHECK_TEXT(overrides_text(world, gate), "gate:+varve.Inactive");
    varve_set_enabled(world, w->flag, true);
    update(world);
    varve_set_active(world, gate, true);
    CHECK(!varve_has(world, at(world, gate, "flag"), VARVE_DISABLED));
}

WORKSHOP_TEST(linked, children_come_move_and_go) {
    const varve_entity gate = place(world, w->tower, "gate"), barrel = at(world, gate, "gun/barrel");
    add_child(world, gate, "mine");
    const varve_entity door = add_child(world, w->tower, "door"), knob = add_child(world, door, "knob");
    varve_set(world, w->tower, w->f.target, &(Target){knob});
    varve_insert_before(world, door, w->gun);
    varve_set_parent(world, w->barrel, door);
    update(world);
    CHECK_TEXT(tree_text(world, gate), "gate(door(knob barrel) gun flag mine)");
    CHECK_EQ(at(world, gate, "door/barrel"), barrel);
    CHECK_EQ(((const Target *)varve_get(world, gate, w->f.target))->entity, at(world, gate, "door/knob"));

    /* What the instance added or overrode is not lost with the part above it. */
    add_child(world, at(world, gate, "door/knob"), "note");
    set_number(world, barrel, "Score.points", 1);
    varve_destroy(world, door);
    update(world);
    CHECK_TEXT(tree_text(world, gate), "gate(gun flag mine barrel note)");
    CHECK_TEXT(overrides_text(world, gate), "mine:$added barrel:$added note:$added");
}

WORKSHOP_TEST(linked, a_removed_child_and_an_order_are_overrides) {
    const varve_entity gate = place(world, w->tower, "gate"), own = place(world, w->tower, "own");
    varve_destroy(world, at(world, gate, "gun"));
    varve_insert_before(world, at(world, own, "flag"), at(world, own, "gun"));
    add_child(world, w->gun, "sight");
    varve_insert_before(world, add_child(world, w->tower, "door"), w->gun);
    update(world);
    CHECK_TEXT(tree_text(world, gate), "gate(door flag)");
    CHECK_TEXT(overrides_text(world, gate), "gate:-gun");
    CHECK_TEXT(tree_text(world, own), "own(flag gun(barrel sight) door)");
    CHECK_TEXT(overrides_text(world, own), "own:$order");
}

WORKSHOP_TEST(linked, a_part_that_goes_is_cleaned_out_of_references) {
    static const varve_field field = VARVE_REFERENCE(Target, entity, VARVE_CLEANUP_REMOVE);
    const varve_component aim = varve_register(
        world,
        &(varve_component_desc){.name = "Aim", .size = sizeof(Target), .fields = &field, .field_count = 1});
    const varve_entity gate = place(world, w->tower, "gate"), archer = varve_create(world);
    varve_set(world, archer, aim, &(Target){at(world, gate, "flag")});
    varve_destroy(world, w->flag);
    update(world);
    CHECK(!varve_has(world, archer, aim));
}

WORKSHOP_TEST(linked, prefabs_nest_and_have_variants) {
    workshop_furnish(w);
    const varve_entity castle = varve_find(world, "castle"), keep = varve_find(world, "keep");
    const varve_entity three = varve_find(world, "three"), four = varve_find(world, "four");
    CHECK(varve_is_prefab_root(world, keep) && varve_has(world, at(world, keep, "east/gun"), VARVE_PREFAB));
    set_number(world, at(world, castle, "east"), "Position.x", 10);
    set_number(world, at(world, keep, "east"), "Position.y", 20);
    varve_set(world, w->tower, w->f.position, &(Position){3, 4});
    add_child(world, w->gun, "sight");
    varve_destroy(world, w->flag);
    update(world);
    CHECK_TEXT(tree_text(world, four), "four(east(gun(barrel sight)) west(gun(barrel sight)))");
    CHECK(number(world, at(world, three, "east"), "Position.x") == 10 &&
          number(world, at(world, three, "east"), "Position.y") == 4);
    CHECK(number(world, at(world, four, "east"), "Position.x") == 10 &&
          number(world, at(world, four, "east"), "Position.y") == 20);
    CHECK_EQ(number(world, at(world, four, "west"), "Position.x"), 3);
    CHECK(varve_has(world, at(world, keep, "west/gun/sight"), VARVE_PREFAB));
    CHECK(!varve_has(world, at(world, four, "west/gun/sight"), VARVE_PREFAB));
    CHECK_TEXT(overrides_text(world, keep), "east:Position.y");
    CHECK_TEXT(overrides_text(world, four), "");
}

WORKSHOP_TEST(linked, a_prefab_with_given_tags_keeps_its_nested_parts_from_queries) {
    const varve_entity fort = add_child(world, 0, "fort");
    varve_set_prefab(world, fort, true);
    const varve_entity nested = varve_instantiate_linked(world, w->tower, fort);
    add_child(world, w->gun, "sight");
    update(world);
    CHECK(varve_has(world, at(world, nested, "gun/sight"), VARVE_PREFAB));
    CHECK(!varve_has(world, varve_first_child(world, place(world, fort, "placed")), VARVE_PREFAB));
}

WORKSHOP_TEST(linked, a_prefab_may_not_contain_itself) {
    workshop_furnish(w);
    update(world);
    const varve_entity keep = varve_find(world, "keep"), one = varve_find(world, "one");
    uint64_t checksum = varve_checksum(world, 0);
    CHECK_REFUSED(world, varve_instantiate_linked(world, w->tower, w->gun), VARVE_ERR_CYCLE,
                  "(\"tower\") would contain itself");
    CHECK_REFUSED(world, varve_instantiate_linked(world, keep, w->tower), VARVE_ERR_CYCLE, "(\"keep\")");
    CHECK_EQ(varve_checksum(world, 0), checksum);

    const varve_entity two = varve_find(world, "two");
    varve_set_parent(world, two, one);
    checksum = varve_checksum(world, 0);
    CHECK_FAILS(world, varve_apply_overrides(world, one, NULL), VARVE_ERR_CYCLE, "would contain itself");
    CHECK_EQ(varve_checksum(world, 0), checksum);

    varve_set_parent(world, two, w->gun);
    checksum = varve_checksum(world, 0);
    CHECK_FAILS(world, varve_update_instances(world), VARVE_ERR_CYCLE, "(\"two\")");
    CHECK_EQ(varve_checksum(world, 0), checksum);
    varve_set_parent(world, two, 0);
    varve_set_parent(world, w->tower, two);
    CHECK_FAILS(world, varve_apply_overrides(world, two, NULL), VARVE_ERR_CYCLE, "under its own instance");
    update(world);
}

WORKSHOP_TEST(linked, variants_go_only_so_deep) {
    varve_entity prefab = w->tower;
    for (int depth = 0; depth < VARVE_MAX_PREFAB_DEPTH; depth++) {
        CHECK((prefab = varve_create_variant(world, prefab, 0)) != 0);
    }
    CHECK_REFUSED(world, varve_instantiate_linked(world, prefab, 0), VARVE_ERR_LIMIT, "limit of 64");
}

WORKSHOP_TEST(linked, clones_keep_the_links_of_whole_instances) {
    varve_ensure_id(world, w->tower);
    varve_ensure_id(world, w->gun);
    const varve_entity gate = place(world, w->tower, "gate"), gun = at(world, gate, "gun");
    set_number(world, gun, "Position.x", 4);
    const varve_entity twin = varve_clone(world, gate, 0), second = varve_clone(world, gun, gate);
    CHECK_TEXT(overrides_text(world, twin), "gun:Position.x");
    CHECK_EQ(varve_instance_source(world, second), 0);
    const varve_entity holders[] = {w->tower, w->gun, gate, gun, twin, at(world, twin, "gun"), second};
    for (size_t i = 0; i < LENGTH(holders); i++) {
        CHECK_EQ(varve_find_id(world, varve_id_of(world, holders[i])), holders[i]);
    }
    const varve_entity loose = varve_instantiate(world, varve_create_variant(world, w->tower, 0), 0);
    CHECK_EQ(varve_instance_root(world, loose), 0);
    set_number(world, w->gun, "Position.y", 6);
    update(world);
    CHECK(number(world, at(world, twin, "gun"), "Position.y") == 6 &&
          number(world, second, "Position.y") == 5);
}

WORKSHOP_TEST(linked, an_entity_that_leaves_its_instance_or_loses_its_prefab_is_an_ordinary_one) {
    const varve_entity gate = place(world, w->tower, "gate"), gun = at(world, gate, "gun");
    const varve_entity other = place(world, w->tower, "other"), last = place(world, w->tower, "last");
    varve_set_parent(world, gun, 0);
    CHECK_OK(world, varve_unpack_instance(world, other));
    CHECK_FAILS(world, varve_unpack_instance(world, other), VARVE_ERR_MISSING, "not the root");
    set_number(world, w->gun, "Position.y", 6);
    update(world);
    CHECK(number(world, gun, "Position.y") == 5 && number(world, at(world, other, "gun"), "Position.y") == 5);
    CHECK_EQ(varve_instance_root(world, gun), 0);
    varve_destroy(world, w->tower);
    update(world);
    CHECK_EQ(varve_instance_source(world, last), 0);
    CHECK_TEXT(tree_text(world, last), "last(gun(barrel) flag)");
}

WORKSHOP_TEST(linked, an_edit_is_one_step_of_undo) {
    const varve_entity gate = place(world, w->tower, "gate");
    varve_undo_stack *stack = varve_undo_create(world, NULL);
    const uint64_t before = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
    update(world);
    CHECK(!varve_undo_has_edits(stack));
    varve_destroy(world, w->gun);
    set_number(world, w->tower, "Position.x", 5);
    update(world);
    CHECK_OK(world, varve_undo_commit(stack, "Edit"));
    CHECK_OK(world, varve_undo(stack, 0));
    update(world);
    CHECK_EQ(varve_checksum(world, VARVE_CHECKSUM_PRESENT), before);
    CHECK_OK(world, varve_redo(stack, 0));
    CHECK_TEXT(tree_text(world, gate), "gate(flag)");
    CHECK_OK(world, varve_undo(stack, 0));
    set_number(world, w->gun, "Position.x", 8);
    update(world);
    CHECK_EQ(number(world, at(world, gate, "gun"), "Position.x"), 8);
    varve_undo_destroy(stack);
}

WORKSHOP_TEST(linked, play_mode_tries_an_edit_out) {
    const varve_entity scene = add_child(world, 0, "scene"),
                       gate = varve_instantiate_linked(world, w->tower, scene);
    CHECK_OK(world, varve_scene_set_root(world, scene));
    CHECK_TEXT(overrides_text(world, gate), "");
    const uint64_t before = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
    CHECK_OK(world, varve_play_start(world, NULL));
    set_number(world, gate, "Health.points", 1);
    add_child(world, w->tower, "door");
    update(world);
    CHECK(varve_has(world, at(world, gate, "door"), varve_scene_tag(world)));
    CHECK_OK(world, varve_play_stop(world));
    update(world);
    CHECK_EQ(varve_checksum(world, VARVE_CHECKSUM_PRESENT), before);
}

WORKSHOP_TEST(linked, instances_of_a_stackable_prefab_merge_and_split) {
    const varve_entity arrow = add_child(world, 0, "arrow");
    varve_set(world, arrow, varve_stack_component(world), &(varve_stack){.size = 5, .maximum = 50});
    varve_set_prefab_root(world, arrow, true);
    varve_set_name(world, varve_instantiate_linked(world, arrow, w->tower), "ammo");
    const varve_entity fiery = varve_create_variant(world, arrow, 0);
    const varve_entity pile = place(world, arrow, "pile"),
                       ammo = at(world, place(world, w->tower, "gate"), "ammo");
    CHECK_OK(world, varve_stack_merge(world, pile, place(world, arrow, "more"), 5));
    CHECK_OK(world, varve_stack_merge(world, pile, ammo, 2));
    CHECK_OK(world, varve_stack_merge(world, pile, varve_stack_create(world, arrow, 0, 3), 3));
    CHECK_FAILS(world, varve_stack_merge(world, pile, place(world, fiery, "hot"), 1), VARVE_ERR_MISMATCH,
                "different");
    CHECK(!varve_stack_is_compatible(world, pile, fiery));

    const varve_entity half = varve_stack_split(world, pile, 7);
    CHECK_EQ(varve_instance_source(world, half), arrow);
    CHECK_TEXT(overrides_text(world, half), "_:varve.Stack.size");
    CHECK_OK(world, varve_stack_merge(world, half, pile, 8));
    CHECK_EQ(varve_stack_of(world, half)->size, 15);
}

WORKSHOP_TEST(linked, an_instance_keeps_its_own_member_of_a_group) {
    const varve_component weapon = varve_register(world, &(varve_component_desc){.name = "Weapon"});
    const varve_component bow =
        varve_register(world, &(varve_component_desc){.name = "Bow", .base = "Weapon"});
    const varve_component axe =
        varve_register(world, &(varve_component_desc){.name = "Axe", .base = "Weapon"});
    const varve_entity gate = place(world, w->tower, "gate"), own = place(world, w->tower, "own");
    varve_add(world, own, axe, NULL);
    varve_add(world, w->tower, bow, NULL);
    update(world);
    CHECK(varve_has(world, gate, bow) && varve_has(world, own, axe) && !varve_has(world, own, bow));
    CHECK_FAILS(world, varve_revert_overrides(world, own, "Bow"), VARVE_ERR_EXISTS, "one group");
    varve_remove(world, w->tower, weapon);
    update(world);
    CHECK(!varve_has(world, gate, weapon) && varve_has(world, own, axe));
}

DIALOGUE_TEST(linked, values_with_adapters_follow_field_by_field) {
    varve_world *world = f->world;
    CHECK_OK(world, varve_prefabs_open(world, NULL));
    const varve_entity prefab = varve_create(world);
    dialogue_put(type, world, prefab, 3, prefab);
    varve_set_prefab_root(world, prefab, true);
    const varve_entity npc = place(world, prefab, "npc");
    CHECK_OK(world, varve_field_set_text(world, npc, "Dialogue.line", "a line of its own"));
    dialogue_put(type, world, prefab, 5, prefab);
    update(world);
    const Dialogue *value = varve_get(world, npc, dialogue), *source = varve_get(world, prefab, dialogue);
    CHECK(value->number == 5 && own_string_is(&value->line, "a line of its own"));
    CHECK(value->replies.count > 0 && value->replies.count == source->replies.count);
    CHECK_EQ(value->replies.items->speaker, npc);
    CHECK_TEXT(overrides_text(world, npc), "npc:Dialogue.line");
}

WORKSHOP_TEST(linked, a_type_with_no_fields_is_one_value_and_a_move_only_one_is_refused) {
    const varve_component raw =
        varve_register(world, &(varve_component_desc){.name = "Raw", .size = sizeof(int)});
    varve_set(world, w->tower, raw, &(int){1});
    const varve_entity gate = place(world, w->tower, "gate"), own = place(world, w->tower, "own");
    varve_set(world, own, raw, &(int){2});
    varve_set(world, w->tower, raw, &(int){3});
    update(world);
    CHECK_EQ(*(const int *)varve_get(world, gate, raw), 3);
    CHECK_TEXT(overrides_text(world, own), "own:Raw");

    varve_component_desc desc = owned_desc(&w->f.tokens, "Unique");
    desc.copy = NULL;
    varve_set(world, w->gun, varve_register(world, &desc), NULL);
    CHECK_FAILS(world, varve_update_instances(world), VARVE_ERR_ARGUMENT, "'Unique': it is move-only");
}

static void refuse_update(const varve_notice *notice, void *user) {
    *(varve_status *)user = varve_update_instances(notice->world);
}

WORKSHOP_TEST(linked, bad_arguments_are_refused) {
    const varve_entity plain = varve_create(world), dead = varve_create(world);
    varve_destroy(world, dead);
    CHECK_REFUSED(world, varve_instantiate_linked(world, plain, 0), VARVE_ERR_ARGUMENT, "is not a prefab");
    CHECK_REFUSED(world, varve_instantiate_linked(world, dead, 0), VARVE_ERR_STALE, "not alive");
    CHECK_REFUSED(world, varve_create_variant(world, w->tower, dead), VARVE_ERR_STALE, "not alive");
    CHECK_FAILS(world, varve_instances_of(world, w->tower, NULL, 1, &(size_t){0}), VARVE_ERR_ARGUMENT,
                "NULL");
    CHECK_FAILS(world, varve_instances_of(world, w->tower, NULL, 0, NULL), VARVE_ERR_ARGUMENT, "`count`");
    const varve_entity flag = at(world, place(world, w->tower, "gate"), "flag"),
                       box = add_child(world, 0, "box");
    varve_set_prefab_root(world, box, true);
    varve_instantiate_linked(world, w->tower, box);
    varve_destroy(world, w->flag);
    CHECK_REFUSED(world, varve_instantiate_linked(world, box, flag), VARVE_ERR_STALE, "no longer has");

    varve_status inside = VARVE_OK;
    varve_observe(world,
                  &(varve_observer_desc){.events = VARVE_ON_ADD, .callback = refuse_update, .user = &inside});
    varve_set(world, plain, w->f.enemy, NULL);
    CHECK_EQ(inside, VARVE_ERR_BUSY);

    varve_world *closed = varve_world_create(&(varve_world_desc){.max_slot = 3});
    CHECK_FAILS(closed, varve_update_instances(closed), VARVE_ERR_ARGUMENT, "varve_prefabs_open");
    CHECK(!varve_instance_root(closed, plain) && !varve_prefab_name(closed, plain));
    CHECK_OK(closed, varve_prefabs_open(closed, NULL));
    const varve_entity prefab = varve_create(closed);
    varve_set_prefab_root(closed, prefab, true);
    add_child(closed, prefab, "part");
    CHECK_REFUSED(closed, varve_instantiate_linked(closed, prefab, 0), VARVE_ERR_LIMIT, "max_slot");
    CHECK_EQ(varve_entity_count(closed), 2);
    varve_world_destroy(closed);
    CHECK(varve_update_instances(NULL) == VARVE_ERR_ARGUMENT &&
          varve_prefabs_open(NULL, NULL) == VARVE_ERR_ARGUMENT);
    size_t count = 1;
    CHECK_EQ(varve_overrides_of(NULL, plain, NULL, NULL, 0, &count), VARVE_ERR_ARGUMENT);
    CHECK(count == 0 && !varve_instance_source(NULL, plain));
}

/* ---- The cost of an update ---- */

static const char *count_read(const void *string, size_t *length, void *reads) {
    ++*(size_t *)reads;
    *length = 1;
    return string;
}

static bool set_letter(void *string, const char *text, size_t length, void *user) {
    (void)user;
    *(char *)string = (char)(length ? *text : 0);
    return true;
}

static bool copy_letters(void *to, const void *from, size_t count, void *user) {
    (void)user;
    return memcpy(to, from, count);
}

static void drop_letters(void *values, size_t count, void *user) {
    (void)values, (void)count, (void)user;
}

static void count_notice(const varve_notice *notice, void *notices) {
    *(size_t *)notices += notice->component.id == varve_lookup(notice->world, "Letter").id;
}

/* Every entity has a letter whose adapter counts each time that it is read. */
WORKSHOP_TEST(linked, an_update_reads_and_writes_only_the_parts_whose_source_changed) {
    enum {
        INSTANCES = 10000,
        NODES = 4
    };
    size_t reads = 0, notices = 0;
    const varve_string_adapter adapter = {count_read, set_letter, &reads};
    const varve_field field = {.name = "text", .kind = VARVE_STRING, .size = 1, .string_adapter = &adapter};
    const varve_component letter = varve_register(world, &(varve_component_desc){.name = "Letter",
                                                                                 .size = 1,
                                                                                 .fields = &field,
                                                                                 .field_count = 1,
                                                                                 .initial = "a",
                                                                                 .copy = copy_letters,
                                                                                 .destroy = drop_letters});
    const varve_entity hut = varve_clone(world, w->tower, 0);
    for (varve_entity each = 0; (each = varve_next_entity(world, each));) {
        CHECK_OK(world, varve_set(world, each, letter, NULL));
    }
    for (size_t i = 0; i < INSTANCES + 10; i++) {
        CHECK(varve_instantiate_linked(world, i < INSTANCES ? w->tower : hut, 0) != 0);
    }
    varve_observe(world,
                  &(varve_observer_desc){.events = VARVE_ON_SET, .callback = count_notice, .user = &notices});

    reads = 0;
    update(world);
    CHECK(reads == 2 * NODES && notices == 0);

    varve_set(world, hut, letter, "b");
    reads = notices = 0;
    update(world);
    CHECK_LE(reads, 3 * NODES + 2 * 10);
    CHECK_EQ(notices, 10);

    varve_set(world, w->barrel, letter, "c");
    reads = notices = 0;
    update(world);
    CHECK_LE(reads, 3 * NODES + 2 * INSTANCES);
    CHECK_EQ(notices, INSTANCES);
}

WORKSHOP_TEST(linked, a_level_does_not_pin_a_tag_that_an_instance_only_switches_off) {
    const varve_component lit =
        varve_register(world, &(varve_component_desc){.name = "Lit", .flags = VARVE_TOGGLE});
    CHECK_OK(world, varve_add(world, w->tower, lit, NULL));
    CHECK_OK(world, varve_toggle(world, place(world, w->tower, "gate"), lit, false));
    varve_bytes level = {0};
    CHECK_OK(world, varve_save_memory(world, &level, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL}));
    CHECK_OK(world, varve_load_memory(world, level.data, level.size,
                                      &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    const varve_entity gate = varve_find(world, "gate");
    CHECK_TEXT(overrides_text(world, gate), "gate:varve.Off.Lit");
    CHECK_OK(world, varve_remove(world, varve_find(world, "tower"), lit));
    update(world);
    CHECK(!varve_has(world, gate, lit));
    varve_bytes_release(&level);
}
