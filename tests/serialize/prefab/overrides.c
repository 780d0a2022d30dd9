#include "tests/serialize/prefab/workshop.h"

/* An instance with every kind of override that a world can make. */
static varve_entity place_edited(workshop *w) {
    varve_world *world = w->world;
    const varve_entity gate = place(world, w->tower, "gate"), gun = at(world, gate, "gun");
    set_number(world, gate, "Position.x", 40);
    varve_remove(world, gate, w->f.health);
    varve_toggle(world, gun, w->shield, false);
    varve_destroy(world, at(world, gate, "flag"));
    varve_set_parent(world, at(world, gun, "barrel"), gate);
    const varve_entity sign = add_child(world, gate, "sign");
    varve_insert_before(world, sign, gun);
    varve_set(world, gun, w->f.target, &(Target){sign});
    return gate;
}

#define ALL_OVERRIDES                                                                                       \
    "gate:Position.x gate:-Health gate:$order sign:$added gun:+Target gun:varve.Off.Shield barrel:$parent " \
    "gate:-flag"

WORKSHOP_TEST(overrides, each_is_listed_with_a_path_that_selects_it) {
    const varve_entity gate = place_edited(w), gun = at(world, gate, "gun");
    CHECK_TEXT(overrides_text(world, gate), ALL_OVERRIDES);
    CHECK_TEXT(overrides_text(world, gun), "gun:+Target gun:varve.Off.Shield");
    CHECK_TEXT(overrides_text(world, w->tower), "");
    varve_override found;
    CHECK_EQ(list_overrides(world, gun, "Shield", &found, 1), 1);
    CHECK(found.kind == VARVE_OVERRIDE_TOGGLED && found.component.id == w->shield.id &&
          found.source == w->gun);
    CHECK_EQ(list_overrides(world, gate, "Position", NULL, 0), 1);
    varve_clear_last_error(world);
    CHECK_EQ(list_overrides(world, gate, "Position.y", NULL, 0), 0);
    CHECK_OK(world, varve_last_error(world)->status);
    CHECK_FAILS(world, varve_overrides_of(world, gate, "Position.z", NULL, 0, &(size_t){0}),
                VARVE_ERR_MISSING, "no field \"z\"");

    for (size_t left = list_overrides(world, gate, NULL, NULL, 0); left > 0; left--) {
        CHECK_EQ(list_overrides(world, gate, NULL, &found, 1), left);
        CHECK_OK(world, varve_revert_overrides(world, found.entity, found.path));
    }
    const char *expected = values_text(w, w->tower);
    CHECK_TEXT(values_text(w, gate), expected);
}

WORKSHOP_TEST(overrides, reverting_all_gives_the_prefab_again) {
    const varve_entity gate = place_edited(w), barrel = at(world, gate, "barrel");
    varve_set_parent(world, barrel, at(world, gate, "sign"));
    CHECK_OK(world, varve_revert_overrides(world, gate, NULL));
    const char *expected = values_text(w, w->tower);
    CHECK_TEXT(values_text(w, gate), expected);
    CHECK_EQ(at(world, gate, "gun/barrel"), barrel);
    CHECK_TEXT(overrides_text(world, gate), "");
}

WORKSHOP_TEST(overrides, a_child_that_comes_back_is_referred_to_again) {
    const varve_entity gate = place(world, w->tower, "gate");
    varve_destroy(world, at(world, gate, "gun"));
    set_number(world, gate, "Position.x", 40);
    varve_override list[2];
    CHECK_EQ(list_overrides(world, gate, NULL, list, 2), 2);
    CHECK_OK(world, varve_revert_overrides(world, list[1].entity, list[1].path));
    CHECK_TEXT(tree_text(world, gate), "gate(gun(barrel) flag)");
    CHECK_EQ(((const Target *)varve_get(world, gate, w->f.target))->entity, at(world, gate, "gun"));
    CHECK_TEXT(overrides_text(world, gate), "gate:Position.x");
}

WORKSHOP_TEST(overrides, reverting_an_added_child_spares_the_parts_under_it) {
    const varve_entity gate = place(world, w->tower, "gate"), box = add_child(world, gate, "box");
    varve_set_parent(world, at(world, gate, "gun"), box);
    CHECK_OK(world, varve_revert_overrides(world, box, "$added"));
    CHECK_TEXT(tree_text(world, gate), "gate(gun(barrel) flag)");
}

WORKSHOP_TEST(overrides, a_move_that_depends_on_another_override_is_refused) {
    const varve_entity gate = place(world, w->tower, "gate"), gun = at(world, gate, "gun");
    const varve_entity barrel = at(world, gun, "barrel");
    varve_set_parent(world, barrel, add_child(world, gate, "box"));
    varve_set_parent(world, gun, barrel);
    CHECK_FAILS(world, varve_apply_overrides(world, barrel, "$parent"), VARVE_ERR_MISSING, "an addition");
    CHECK_FAILS(world, varve_revert_overrides(world, barrel, "$parent"), VARVE_ERR_CYCLE, "lies under it");
    CHECK_OK(world, varve_revert_overrides(world, gate, NULL));
    CHECK_TEXT(tree_text(world, gate), "gate(gun(barrel) flag)");
}

WORKSHOP_TEST(overrides, applying_all_reaches_the_prefab_and_its_other_instances) {
    const varve_entity gate = place_edited(w), other = place(world, w->tower, "other");
    const varve_entity sign = at(world, gate, "sign");
    CHECK_OK(world, varve_apply_overrides(world, gate, NULL));
    CHECK_TEXT(tree_text(world, w->tower), "tower(sign gun barrel)");
    const char *expected = values_text(w, gate);
    CHECK_TEXT(values_text(w, w->tower), expected);
    expected = values_text(w, gate);
    CHECK_TEXT(values_text(w, other), expected);
    CHECK_EQ(varve_instance_source(world, sign), at(world, w->tower, "sign"));
    CHECK(varve_has(world, at(world, w->tower, "sign"), VARVE_PREFAB) &&
          !varve_has(world, sign, VARVE_PREFAB));
    CHECK_TEXT(overrides_text(world, gate), "");
}

WORKSHOP_TEST(overrides, applying_one_field_leaves_the_others) {
    const varve_entity gate = place(world, w->tower, "gate");
    varve_set(world, gate, w->f.position, &(Position){8, 9});
    CHECK_OK(world, varve_apply_overrides(world, gate, "Position.y"));
    CHECK(number(world, w->tower, "Position.x") == 1 && number(world, w->tower, "Position.y") == 9);
    set_number(world, w->tower, "Position.y", 3);
    update(world);
    CHECK_EQ(number(world, gate, "Position.y"), 3);
}

WORKSHOP_TEST(overrides, applied_moves_and_additions_keep_their_order) {
    const varve_entity gate = place(world, w->tower, "gate");
    add_child(world, gate, "sign");
    varve_set_parent(world, at(world, gate, "gun/barrel"), gate);
    add_child(world, gate, "lamp");
    CHECK_OK(world, varve_apply_overrides(world, gate, NULL));
    CHECK_TEXT(tree_text(world, gate), "gate(gun flag sign barrel lamp)");
    CHECK_TEXT(tree_text(world, w->tower), "tower(gun flag sign barrel lamp)");
    CHECK_TEXT(overrides_text(world, gate), "");
}

WORKSHOP_TEST(overrides, children_applied_one_by_one_keep_their_order) {
    const varve_entity gate = place(world, w->tower, "gate"), sign = add_child(world, gate, "sign");
    CHECK_OK(world, varve_apply_overrides(world, add_child(world, gate, "lamp"), "$added"));
    CHECK_TEXT(tree_text(world, gate), "gate(gun(barrel) flag sign lamp)");
    CHECK_TEXT(overrides_text(world, gate), "gate:$order sign:$added");
    CHECK_OK(world, varve_apply_overrides(world, sign, "$added"));
    CHECK_TEXT(tree_text(world, w->tower), "tower(gun(barrel) flag sign lamp)");
    CHECK_TEXT(overrides_text(world, gate), "");
}

WORKSHOP_TEST(overrides, applying_a_removal_spares_a_part_that_was_moved_away) {
    const varve_entity gate = place(world, w->tower, "gate");
    varve_set_parent(world, at(world, gate, "gun/barrel"), gate);
    varve_destroy(world, at(world, gate, "gun"));
    varve_override list[2];
    CHECK_EQ(list_overrides(world, gate, NULL, list, 2), 2);
    CHECK_OK(world, varve_apply_overrides(world, list[1].entity, list[1].path));
    CHECK_TEXT(tree_text(world, w->tower), "tower(flag)");
    CHECK_TEXT(overrides_text(world, gate), "barrel:$added");
}

WORKSHOP_TEST(overrides, a_former_part_that_comes_back_is_applied_as_an_addition) {
    const varve_entity gate = place(world, w->tower, "gate");
    const varve_entity barrel = at(world, gate, "gun/barrel"), flag = at(world, gate, "flag");
    varve_set_parent(world, barrel, 0);
    varve_set_parent(world, flag, 0);
    varve_set_parent(world, w->flag, 0);
    CHECK_OK(world, varve_revert_overrides(world, gate, NULL)); /* makes another barrel */
    varve_set_parent(world, barrel, gate);
    varve_set_parent(world, flag, gate);
    CHECK_OK(world, varve_apply_overrides(world, gate, NULL));
    CHECK_TEXT(tree_text(world, w->tower), "tower(gun(barrel) barrel flag)");
    CHECK_TEXT(overrides_text(world, gate), "");
}

static varve_entity target_of(const workshop *w, varve_entity entity) {
    return ((const Target *)varve_get(w->world, entity, w->f.target))->entity;
}

WORKSHOP_TEST(overrides, a_reference_applied_before_its_target_follows_it_into_the_prefab) {
    const varve_entity gate = place(world, w->tower, "gate"), other = place(world, w->tower, "other");
    const varve_entity sign = add_child(world, gate, "sign");
    varve_set(world, gate, w->f.target, &(Target){sign});
    CHECK_OK(world, varve_apply_overrides(world, gate, "Target"));
    CHECK_EQ(target_of(w, other), sign);
    CHECK_OK(world, varve_apply_overrides(world, sign, "$added"));
    CHECK_EQ(target_of(w, w->tower), at(world, w->tower, "sign"));
    CHECK_EQ(target_of(w, other), at(world, other, "sign"));
    CHECK_EQ(target_of(w, gate), sign);
    CHECK_TEXT(overrides_text(world, gate), "");
}

WORKSHOP_TEST(overrides, an_applied_reference_into_the_prefab_stays_an_override) {
    const varve_entity gate = place(world, w->tower, "gate"), other = place(world, w->tower, "other");
    varve_set(world, gate, w->f.target, &(Target){w->flag});
    CHECK_OK(world, varve_apply_overrides(world, gate, NULL));
    CHECK(target_of(w, gate) == w->flag && target_of(w, w->tower) == w->flag);
    CHECK_EQ(target_of(w, other), at(world, other, "flag"));
    CHECK_TEXT(overrides_text(world, gate), "gate:Target.entity");
}

WORKSHOP_TEST(overrides, an_applied_instance_is_nested_in_the_prefab) {
    const varve_entity lamp = add_child(world, 0, "lamp");
    varve_set(world, add_child(world, lamp, "bulb"), w->f.position, &(Position){1, 1});
    varve_set_prefab_root(world, lamp, true);
    const varve_entity gate = place(world, w->tower, "gate"),
                       light = varve_instantiate_linked(world, lamp, gate);
    varve_set_name(world, light, "light");
    set_number(world, at(world, light, "bulb"), "Position.x", 2);
    CHECK_OK(world, varve_apply_overrides(world, light, "$added"));
    CHECK_TEXT(overrides_text(world, at(world, w->tower, "light")), "bulb:Position.x");
    varve_set(world, at(world, lamp, "bulb"), w->f.position, &(Position){5, 5});
    update(world);
    CHECK(number(world, at(world, light, "bulb"), "Position.x") == 2 &&
          number(world, at(world, light, "bulb"), "Position.y") == 5);
}

WORKSHOP_TEST(overrides, a_pinned_field_stays_although_it_is_equal) {
    const varve_entity gate = place(world, w->tower, "gate");
    CHECK_OK(world, varve_pin_override(world, gate, "Position"));
    CHECK_OK(world, varve_revert_overrides(world, gate, "Position.y"));
    varve_set(world, w->tower, w->f.position, &(Position){8, 9});
    update(world);
    CHECK(number(world, gate, "Position.x") == 1 && number(world, gate, "Position.y") == 9);
    CHECK_FAILS(world, varve_pin_override(world, gate, "Score"), VARVE_ERR_MISSING, "Score");
    CHECK_FAILS(world, varve_pin_override(world, w->tower, "Position"), VARVE_ERR_MISSING, "no part");
    CHECK_FAILS(world, varve_revert_overrides(world, w->tower, NULL), VARVE_ERR_MISSING, "no part");
    CHECK_FAILS(world, varve_apply_overrides(world, gate, "Positoin.x"), VARVE_ERR_MISSING, "Positoin");
}

typedef struct Stats {
    Position speed;
    int32_t slots[2];
    varve_list labels;
    int32_t cache;
} Stats;

WORKSHOP_TEST(overrides, a_struct_goes_by_field_and_an_array_or_a_list_whole) {
    static const varve_field speed[] = {VARVE_FIELD(Position, x, VARVE_F32),
                                        VARVE_FIELD(Position, y, VARVE_F32)};
    static const varve_field fields[] = {VARVE_STRUCT_FIELD(Stats, speed, speed),
                                         VARVE_ARRAY(Stats, slots, VARVE_I32),
                                         VARVE_LIST_FIELD(Stats, labels, varve_string, VARVE_STRING),
                                         VARVE_FIELD_WITH(Stats, cache, VARVE_I32, .unsaved = true)};
    varve_set(world, w->tower,
              varve_register(world, &(varve_component_desc){.name = "Stats",
                                                            .size = sizeof(Stats),
                                                            .fields = fields,
                                                            .field_count = LENGTH(fields)}),
              NULL);
    const varve_entity gate = place(world, w->tower, "gate");
    CHECK_OK(world, varve_field_parse(world, gate, "Stats", "{speed: {x: 1}, slots: [0, 1], cache: 9}"));
    CHECK_OK(world, varve_field_parse(world, w->tower, "Stats",
                                      "{speed: {x: 2, y: 2}, slots: [2, 2], labels: [\"a\"], cache: 2}"));
    update(world);
    char text[96];
    CHECK_OK(world, varve_field_format(world, gate, "Stats", text, sizeof text, NULL));
    CHECK_TEXT(text, "{speed: {x: 1, y: 2}, slots: [0, 1], labels: [\"a\"], cache: 9}");
    CHECK_TEXT(overrides_text(world, gate), "gate:Stats.speed.x gate:Stats.slots");
    CHECK_OK(world, varve_revert_overrides(world, gate, "Stats.slots[1]"));
    CHECK_TEXT(overrides_text(world, gate), "gate:Stats.speed.x");
}
