/* A model of linked prefabs: random edits to nested prefabs, a variant and their instances. The model knows
 * which Positions were overridden, and so what each must be after an update. Reverts, applies, restores,
 * saves, levels and reloads must each give what the others imply, and every call is first failed at some
 * allocation.
 */
#include "tests/model/seeds.h"
#include "tests/serialize/prefab/workshop.h"

#include <stdio.h>
#include <string.h>

enum {
    SLOTS = 1024
};

/* By slot: the entity whose Position.x is an override, and its value. */
typedef struct choices {
    varve_entity entities[SLOTS];
    float values[SLOTS];
    varve_entity strays[SLOTS]; /* those that were no part at the last check, and so may have missed edits */
} choices;

/* A subtree, parents first. Its references are kept as handles, and are cut out of its text. */
typedef struct look {
    char text[1 << 16];
    varve_entity entities[SLOTS], targets[SLOTS];
    size_t count;
} look;

typedef struct game {
    workshop w;
    demo_random random;
    choices chosen, saved;
    varve_snapshot *snapshot;
    float next_value;
    size_t failures, pins, inherited;
    look before, after;
} game;

typedef varve_status call(varve_world *world, varve_entity entity, const char *path);

static varve_status call_update(varve_world *world, varve_entity entity, const char *path) {
    (void)entity, (void)path;
    return varve_update_instances(world);
}

static const Position *position_of(const game *g, varve_entity entity) {
    return varve_get(g->w.world, entity, g->w.f.position);
}

static void choose_value(game *g, varve_entity entity, bool is_override) {
    g->chosen.entities[varve_slot(entity)] = is_override ? entity : 0;
    g->chosen.values[varve_slot(entity)] = is_override ? position_of(g, entity)->x : 0;
}

/* A failure must change nothing. One that comes once entities are being destroyed is taken back. */
static varve_status attempt(game *g, call *run, varve_entity entity, const char *path) {
    varve_world *world = g->w.world;
    varve_snapshot *before = varve_snapshot_take(world, 0);
    const uint64_t checksum = varve_checksum(world, 0);
    counter_fail_at(&g->w.f.memory,
                    1 + demo_random_below(&g->random, 1U << demo_random_below(&g->random, 7)));
    varve_status status = run(world, entity, path);
    counter_recover(&g->w.f.memory);
    if (status == VARVE_ERR_PARTIAL) {
        CHECK_OK(world, varve_snapshot_restore(world, before, 0));
    }
    if (status == VARVE_ERR_MEMORY || status == VARVE_ERR_PARTIAL) {
        CHECK_EQ(varve_checksum(world, 0), checksum);
        g->failures++;
        status = run(world, entity, path);
    }
    CHECK(status == VARVE_OK || varve_checksum(world, 0) == checksum);
    varve_snapshot_destroy(before);
    return status;
}

static void update_and_check(game *g) {
    varve_world *world = g->w.world;
    CHECK_OK(world, attempt(g, call_update, 0, NULL));
    const uint64_t checksum = varve_checksum(world, 0);
    update(world);
    CHECK_EQ(varve_checksum(world, 0), checksum);
    for (varve_entity each = 0; (each = varve_next_entity(world, each));) {
        const Position *own = position_of(g, each),
                       *source = position_of(g, varve_instance_source(world, each));
        CHECK(varve_slot(each) < SLOTS);
        varve_entity *stray = &g->chosen.strays[varve_slot(each)];
        if (own && source && *stray == each) {
            choose_value(g, each, list_overrides(world, each, "Position.x", NULL, 0));
        }
        *stray = source ? 0 : each;
        if (own && source) {
            const bool is_override = g->chosen.entities[varve_slot(each)] == each;
            CHECK(own->x == (is_override ? g->chosen.values[varve_slot(each)] : source->x));
            CHECK_EQ(list_overrides(world, each, "Position.x", NULL, 0), is_override);
            g->pins += is_override && own->x == source->x;
            g->inherited += !is_override && own->x >= 100;
        }
    }
}

/* After a call that changes which fields are overrides or which entities are parts, in ways that the other
 * checks cover. */
static void read_choices(game *g) {
    for (varve_entity each = 0; (each = varve_next_entity(g->w.world, each));) {
        choose_value(g, each,
                     position_of(g, each) && list_overrides(g->w.world, each, "Position.x", NULL, 0));
        g->chosen.strays[varve_slot(each)] = varve_instance_source(g->w.world, each) ? 0 : each;
    }
}

/* Sometimes a source then takes the same value, which must leave the part's an override. */
static void write_position(game *g) {
    varve_world *world = g->w.world;
    varve_entity entity = workshop_choose(&g->w, &g->random);
    g->next_value++;
    for (uint32_t left = 1 + demo_random_below(&g->random, 2); left > 0 && position_of(g, entity); left--) {
        ((Position *)varve_get_mut(world, entity, g->w.f.position))->x = g->next_value;
        choose_value(g, entity, true);
        entity = varve_instance_source(world, entity);
    }
}

static bool is_clean(game *g, varve_entity root) {
    return list_overrides(g->w.world, root, NULL, NULL, 0) == 0;
}

static varve_entity choose_instance(game *g) {
    static const char *const names[] = {"one", "two", "three", "four", "keep"};
    return varve_find(g->w.world, names[demo_random_below(&g->random, LENGTH(names))]);
}

static varve_entity if_alive(const game *g, varve_entity entity) {
    return varve_is_alive(g->w.world, entity) ? entity : 0;
}

static varve_entity target_of(const game *g, varve_entity entity) {
    const Target *target = varve_get(g->w.world, entity, g->w.f.target);
    return target ? if_alive(g, target->entity) : 0;
}

static void take_look(game *g, varve_entity root, look *taken) {
    char *end = taken->text;
    for (const char *text = values_text(&g->w, root); *text;) {
        *end++ = *text;
        text += *text == '>' ? strcspn(text, "\n") : 1;
    }
    *end = 0;
    taken->count = 0;
    for (varve_walk walk = varve_walk_from(g->w.world, root); varve_walk_next(&walk); taken->count++) {
        taken->entities[taken->count] = walk.entity;
        taken->targets[taken->count] = target_of(g, walk.entity);
    }
}

/* Fails unless a subtree has what `before` holds. */
static void check_look(game *g, varve_entity root) {
    take_look(g, root, &g->after);
    CHECK_TEXT(g->after.text, g->before.text);
    for (size_t i = 0; i < g->before.count; i++) {
        CHECK_EQ(g->after.entities[i], g->before.entities[i]);
        CHECK_EQ(g->after.targets[i], if_alive(g, g->before.targets[i]));
    }
}

/* A reference within the prefab maps to the instance's part, and any other stays as it is. */
static void revert_all(game *g) {
    varve_world *world = g->w.world;
    const varve_entity root = choose_instance(g);
    CHECK_OK(world, attempt(g, varve_revert_overrides, root, NULL));
    CHECK_TEXT(overrides_text(world, root), "");
    look *prefab = &g->before, *instance = &g->after;
    take_look(g, varve_instance_source(world, root), prefab);
    take_look(g, root, instance);
    CHECK_TEXT(instance->text, prefab->text);
    for (size_t i = 0; i < prefab->count; i++) {
        varve_entity expected = prefab->targets[i];
        for (size_t j = 0; j < prefab->count; j++) {
            expected = prefab->entities[j] == prefab->targets[i] ? instance->entities[j] : expected;
        }
        CHECK_EQ(instance->targets[i], expected);
    }
}

/* In the prefab, such a reference means each instance's own part. So it stays an override when applied. */
static bool refers_into_its_prefab(const game *g, varve_entity entity) {
    const varve_world *world = g->w.world;
    const varve_entity prefab = varve_instance_source(world, varve_instance_root(world, entity));
    varve_entity above = target_of(g, entity);
    while (above && above != prefab) {
        above = varve_parent(world, above);
    }
    return above != 0;
}

/* Whether a part's source refers to a part of this very instance, and the part does not override that. */
static bool inherits_reference_to_part(const game *g, varve_entity root, varve_entity entity) {
    varve_world *world = g->w.world;
    const varve_entity target = target_of(g, entity);
    return varve_instance_root(world, entity) == root && varve_instance_root(world, target) == root &&
           target == target_of(g, varve_instance_source(world, entity)) &&
           !list_overrides(world, entity, "Target", NULL, 0) &&
           !list_overrides(world, entity, "$added", NULL, 0) &&
           !list_overrides(world, target, "$added", NULL, 0);
}

static void apply_all(game *g) {
    varve_world *world = g->w.world;
    const varve_entity root = choose_instance(g);
    look *expected = &g->before;
    bool is_inherited[SLOTS] = {0};
    take_look(g, root, expected);
    for (size_t i = 0; i < expected->count; i++) {
        is_inherited[i] = inherits_reference_to_part(g, root, expected->entities[i]);
    }
    const varve_status status = attempt(g, varve_apply_overrides, root, NULL);
    if (status == VARVE_ERR_CYCLE) {
        return;
    }
    CHECK_OK(world, status);
    check_look(g, root);
    size_t left = 0;
    for (size_t i = 0; i < expected->count; i++) {
        left += refers_into_its_prefab(g, expected->entities[i]);
        expected->entities[i] = varve_instance_source(world, expected->entities[i]);
        if (!is_inherited[i] && varve_instance_root(world, expected->targets[i]) == root) {
            expected->targets[i] = varve_instance_source(world, expected->targets[i]);
        }
    }
    check_look(g, varve_instance_source(world, root));
    CHECK_EQ(list_overrides(world, root, NULL, NULL, 0), left);
}

/* Whether an instance of the tower has another under it, which follows what the first one applies. */
static bool holds_its_like(const game *g, varve_entity root) {
    const varve_world *world = g->w.world;
    bool holds_other = false;
    for (varve_walk walk = varve_walk_from(world, root); varve_walk_next(&walk);) {
        const varve_entity other = varve_instance_root(world, walk.entity);
        holds_other |= other && other != root;
    }
    return holds_other && varve_instance_source(world, root) == g->w.tower;
}

static void settle_one(game *g, call *run) {
    varve_override list[16];
    const varve_entity root = varve_instance_root(g->w.world, workshop_choose(&g->w, &g->random));
    if (!root || is_clean(g, root)) {
        return;
    }
    const size_t count = list_overrides(g->w.world, root, NULL, list, LENGTH(list));
    const varve_override *chosen =
        &list[demo_random_below(&g->random, (uint32_t)(count < LENGTH(list) ? count : LENGTH(list)))];
    char path[64];
    snprintf(path, sizeof path, "%s", chosen->path);
    const bool is_apply = run == varve_apply_overrides, keeps_look = is_apply && !holds_its_like(g, root);
    take_look(g, root, &g->before);
    const varve_status status = attempt(g, run, chosen->entity, path);
    if (keeps_look) {
        check_look(g, root);
    }
    const bool is_blocked =
        status == VARVE_ERR_CYCLE || (status == VARVE_ERR_MISSING && chosen->kind == VARVE_OVERRIDE_PARENT);
    CHECK_OK(g->w.world, is_blocked ? VARVE_OK : status);
    if (status == VARVE_OK && chosen->kind != VARVE_OVERRIDE_ORDER &&
        chosen->kind != VARVE_OVERRIDE_TOGGLED && varve_is_alive(g->w.world, chosen->entity)) {
        const bool stays =
            is_apply && chosen->component.id == g->w.f.target.id && refers_into_its_prefab(g, chosen->entity);
        CHECK_EQ(list_overrides(g->w.world, chosen->entity, path, NULL, 0), stays);
    }
}

/* A level must give the same world and the same bytes. So must a save, whose edits are still to be passed on.
 */
static void save_and_load(game *g, uint32_t flags) {
    varve_world *world = g->w.world;
    varve_bytes first = {0}, second = {0};
    const varve_save_desc level = {.flags = VARVE_SAVE_LEVEL};
    workshop other;
    workshop_open_empty(&other, TINY_CHUNK);
    CHECK_OK(world, varve_save_memory(world, &first, &level));
    if (!flags) {
        set_number(world, g->w.tower, "Position.y", (int64_t)++g->next_value);
        CHECK_OK(world, varve_save_memory(world, &first, NULL));
    }
    CHECK_OK(other.world, varve_load_memory(other.world, first.data, first.size, NULL));
    CHECK_OK(other.world, varve_save_memory(other.world, &second, &level));
    CHECK_OK(world, varve_save_memory(world, &first, &level));
    workshop_compare(&g->w, &other);
    CHECK(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
    varve_bytes_release(&first);
    varve_bytes_release(&second);
    fixture_close(&other.f);
}

/* Whatever has been edited since, a reload by id must give what a new world gets from the level. */
static void edit_and_reload(game *g) {
    varve_world *world = g->w.world;
    varve_content *level = varve_content_capture(world, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL});
    workshop other;
    workshop_open_empty(&other, TINY_CHUNK);
    CHECK_OK(other.world, varve_content_load(other.world, level, NULL));
    for (uint32_t edits = 1 + demo_random_below(&g->random, 8); edits > 0; edits--) {
        workshop_edit(&g->w, &g->random);
    }
    varve_content_destroy(varve_content_capture(world, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL}));
    CHECK_OK(world, varve_stream_load(world, level, &(varve_stream_desc){.prune = VARVE_PRUNE_ALL}));
    workshop_compare(&g->w, &other);
    read_choices(g);
    varve_content_destroy(level);
    fixture_close(&other.f);
}

static void play_step(game *g) {
    varve_world *world = g->w.world;
    for (uint32_t edits = demo_random_below(&g->random, 5); edits > 0; edits--) {
        workshop_edit(&g->w, &g->random);
    }
    update_and_check(g);
    write_position(g);
    update_and_check(g);
    const uint32_t choice = demo_random_below(&g->random, 16);
    if (choice == 0) {
        revert_all(g);
    } else if (choice == 1) {
        apply_all(g);
    } else if (choice < 6) {
        settle_one(g, choice < 4 ? varve_revert_overrides : varve_apply_overrides);
    } else if (choice < 8) {
        save_and_load(g, choice == 6 ? VARVE_SAVE_LEVEL : 0);
    } else if (choice == 8) {
        varve_snapshot_destroy(g->snapshot);
        g->snapshot = varve_snapshot_take(world, 0);
        g->saved = g->chosen;
    } else if (choice == 9 && g->snapshot) {
        CHECK_OK(world, varve_snapshot_restore(world, g->snapshot, VARVE_RESTORE_RETIRE));
        g->chosen = g->saved;
    } else if (choice == 10) {
        edit_and_reload(g);
    }
    if (choice < 6) {
        read_choices(g);
    }
}

Test(model, linked_prefabs_follow_their_overrides) {
    static game g;
    size_t failures = 0, pins = 0, inherited = 0;
    const seed_range seeds = seeds_to_run(5);
    for (uint64_t seed = seeds.first; seed - seeds.first < seeds.count; seed++) {
        memset(&g, 0, sizeof g);
        g.random = (demo_random){seed};
        g.next_value = 100;
        workshop_open(&g.w, seed % 2 ? SMALL_CHUNK : 0);
        workshop_furnish(&g.w);
        for (int step = 0; step < 80; step++) {
            check_context("seed %llu, step %d", (unsigned long long)seed, step);
            play_step(&g);
            CHECK_VALID(g.w.world);
        }
        failures += g.failures;
        pins += g.pins;
        inherited += g.inherited;
        varve_snapshot_destroy(g.snapshot);
        fixture_close(&g.w.f);
    }
    CHECK(failures > 10 && pins > 10 && inherited > 10);
}
