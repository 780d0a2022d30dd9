/* Random changes to a forest, with allocations that fail. After each, every entity must have VARVE_PREFAB and
 * VARVE_DISABLED exactly when a climb to its root says so, and an observer must have heard who shows.
 *
 * Each entity's Health holds what it has been asked to be, so that copies, snapshots and files carry that
 * too. */
#include "tests/support/sample.h"
#include "tools/demo/random.h"

enum {
    SEEDS = 12,
    STEPS = 250,
    MOST_ENTITIES = 60,
    MOST_SLOTS = 512
};

/* For a tag whose id is `kind`. */
#define SOURCE(kind) (1 << (kind))
#define GIVEN(kind) (4 << (kind))

typedef struct forest {
    fixture *f;
    demo_random random;
    varve_commands *commands;
    varve_snapshot *saved;
    varve_entity shown[MOST_SLOTS];
    size_t notices;
} forest;

/* Makes a call with each of its allocations failing in turn. */
#define SWEEP(all, call)                                        \
    for (sweep s = begin_sweep(all); sweep_goes_on(all, &s);) { \
        s.status = (call);                                      \
    }

typedef struct sweep {
    size_t nth, notices;
    uint64_t checksum;
    varve_status status;
} sweep;

static sweep begin_sweep(const forest *all) {
    return (sweep){0, all->notices, varve_checksum(all->f->world, 0), VARVE_ERR_MEMORY};
}

static bool sweep_goes_on(const forest *all, sweep *s) {
    counter_recover(&all->f->memory);
    if (s->status != VARVE_ERR_MEMORY) {
        CHECK(s->status == VARVE_OK || s->status == VARVE_ERR_CYCLE);
        return false;
    }
    CHECK_EQ(varve_checksum(all->f->world, 0), s->checksum);
    CHECK_EQ(all->notices, s->notices);
    counter_fail_at(&all->f->memory, ++s->nth);
    return true;
}

static uint32_t below(forest *all, uint32_t limit) {
    return demo_random_below(&all->random, limit);
}

static varve_entity any_entity(forest *all) {
    const varve_entity found = varve_next_entity(all->f->world, below(all, MOST_ENTITIES));
    return found ? found : varve_next_entity(all->f->world, 0);
}

static varve_entity any_parent(forest *all) {
    return below(all, 6) ? any_entity(all) : 0;
}

static int32_t wishes(const forest *all, varve_entity entity) {
    return number_of(all->f->world, entity, all->f->health);
}

static void wish(const forest *all, varve_entity entity, int32_t bits, bool on) {
    write_number(all->f->world, entity, all->f->health,
                 on ? wishes(all, entity) | bits : wishes(all, entity) & ~bits);
}

static void wish_below(const forest *all, varve_entity root, int32_t bits, bool on) {
    for (varve_walk walk = varve_walk_from(all->f->world, root); varve_walk_next(&walk);) {
        wish(all, walk.entity, bits, on);
    }
}

/* ---- Changes ---- */

static void spawn(forest *all) {
    const bool is_given = below(all, 5) == 0;
    const varve_value values[] = {{all->f->health, &(Health){is_given ? GIVEN(VARVE_DISABLED.id) : 0}},
                                  {VARVE_DISABLED, NULL}};
    CHECK(varve_defer_spawn_child(all->commands, any_parent(all), values, 1 + is_given));
    CHECK_OK(all->f->world, varve_commands_apply(all->commands));
}

static void move(forest *all) {
    varve_world *world = all->f->world;
    const varve_entity child = any_entity(all), other = any_parent(all);
    if (varve_parent(world, other) && below(all, 2)) {
        SWEEP(all, varve_insert_before(world, child, other))
    } else {
        SWEEP(all, varve_set_parent(world, child, other))
    }
}

static void set_source(forest *all) {
    varve_world *world = all->f->world;
    const varve_entity entity = any_entity(all);
    const bool on = below(all, 3) == 0, is_prefab = below(all, 2);
    if (below(all, 4) == 0) {
        CHECK_OK(world, is_prefab ? varve_defer_set_prefab_root(all->commands, entity, on)
                                  : varve_defer_set_active(all->commands, entity, !on));
        CHECK_OK(world, varve_commands_apply(all->commands));
    } else {
        SWEEP(all,
              is_prefab ? varve_set_prefab_root(world, entity, on) : varve_set_active(world, entity, !on))
    }
    wish(all, entity, SOURCE(is_prefab ? VARVE_PREFAB.id : VARVE_DISABLED.id), on);
}

static void give(forest *all) {
    varve_world *world = all->f->world;
    const varve_entity root = any_entity(all);
    const bool on = below(all, 4) == 0, is_prefab = below(all, 2);
    SWEEP(all, is_prefab ? varve_set_prefab(world, root, on) : varve_set_enabled(world, root, !on))
    wish_below(all, root, GIVEN(is_prefab ? VARVE_PREFAB.id : VARVE_DISABLED.id), on);
}

static void copy(forest *all) {
    varve_world *world = all->f->world;
    const varve_entity source = any_entity(all), parent = any_parent(all);
    varve_entity made = 0;
    if (varve_has(world, source, VARVE_PREFAB) && below(all, 2)) {
        SWEEP(all, varve_instantiate_many(world, source, parent, 1, &made))
        wish_below(all, made, SOURCE(VARVE_PREFAB.id) | GIVEN(VARVE_PREFAB.id), false);
    } else {
        SWEEP(all, varve_clone_many(world, source, parent, 2, NULL))
    }
}

static void save_and_load(forest *all) {
    varve_world *world = all->f->world;
    const varve_entity root = any_entity(all);
    varve_content *content =
        varve_content_capture(world, &(varve_save_desc){.roots = &root, .root_count = 1});
    CHECK_OK(world, varve_content_load(world, content, &(varve_load_desc){.parent = any_parent(all)}));
    varve_content_destroy(content);
}

static void go_back(forest *all) {
    varve_world *world = all->f->world;
    const uint32_t way = below(all, 4);
    if (way == 0) {
        SWEEP(all, varve_snapshot_restore(world, all->saved, VARVE_RESTORE_NOTIFY))
    } else if (way == 1) {
        varve_diff *diff = varve_diff_from_world(world, all->saved, 0);
        CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
        varve_diff_destroy(diff);
    } else {
        varve_snapshot_destroy(all->saved);
        all->saved = varve_snapshot_take(world, 0);
    }
}

/* Applies only the moves that lead back to the snapshot, and leaves out the tags that went with them. */
static void move_back(forest *all) {
    varve_world *world = all->f->world;
    varve_diff *diff = varve_diff_from_world(world, all->saved, 0);
    size_t chosen[8], count = 0;
    for (size_t i = 0; i < varve_diff_count(diff) && count < LENGTH(chosen); i++) {
        const varve_diff_entry *entry = varve_diff_at(diff, i);
        if (entry->kind == VARVE_DIFF_REPARENTED && varve_is_alive(world, entry->entity)) {
            chosen[count++] = i;
        }
    }
    const varve_status status = varve_diff_apply(world, diff, chosen, count, VARVE_APPLY_OVERWRITE);
    CHECK(status == VARVE_OK || status == VARVE_ERR_STALE || status == VARVE_ERR_CYCLE);
    varve_diff_destroy(diff);
}

/* ---- Checking ---- */

static void hear(const varve_notice *notice, void *user) {
    forest *all = user;
    CHECK(varve_slot(notice->entity) < MOST_SLOTS);
    varve_entity *shown = &all->shown[varve_slot(notice->entity)];
    CHECK_EQ(*shown, notice->event == VARVE_ON_ENTER ? 0 : notice->entity);
    *shown = notice->event == VARVE_ON_ENTER ? notice->entity : 0;
    all->notices++;
}

static bool should_have(const forest *all, varve_entity entity, varve_component tag) {
    bool has = wishes(all, entity) & GIVEN(tag.id);
    for (; entity; entity = varve_parent(all->f->world, entity)) {
        has |= (wishes(all, entity) & SOURCE(tag.id)) != 0;
    }
    return has;
}

static void check_forest(const forest *all, const varve_entity *before, size_t notices_before) {
    varve_world *world = all->f->world;
    size_t crossings = 0;
    for (uint32_t slot = 1; slot < MOST_SLOTS; slot++) {
        const varve_entity entity = varve_entity_at(world, slot);
        bool shows = entity != 0;
        for (varve_component tag = VARVE_PREFAB; entity && tag.id <= VARVE_DISABLED.id; tag.id++) {
            CHECK_EQ(varve_has(world, entity, tag), should_have(all, entity, tag));
            CHECK_EQ(tag.id == VARVE_PREFAB.id ? varve_is_prefab_root(world, entity)
                                               : !varve_is_active_self(world, entity),
                     (wishes(all, entity) & SOURCE(tag.id)) != 0);
            shows &= !varve_has(world, entity, tag);
        }
        CHECK_EQ(all->shown[slot], shows ? entity : 0);
        if (before[slot] != all->shown[slot]) {
            crossings += before[slot] && all->shown[slot] ? 2 : 1;
        }
    }
    CHECK_EQ(all->notices - notices_before, crossings); /* so none came and went within the call */
    CHECK_VALID(world);
}

static void run_seed(uint64_t seed) {
    static void (*const changes[])(forest * all) = {spawn, spawn,         move,       move,
                                                    move,  set_source,    set_source, give,
                                                    copy,  save_and_load, go_back,    move_back};
    fixture f;
    fixture_open(&f, seed % 2 ? TINY_CHUNK : SMALL_CHUNK);
    forest all = {.f = &f, .random = {seed}, .commands = varve_commands_create(f.world)};
    const varve_observer_desc desc = {
        .events = VARVE_ON_ENTER | VARVE_ON_LEAVE, .callback = hear, .user = &all};
    CHECK(varve_observe_query(f.world, &(varve_query_desc){.terms = {{f.health, VARVE_READ}}}, &desc).id);
    all.saved = varve_snapshot_take(f.world, 0);
    for (uint32_t step = 0; step < STEPS; step++) {
        const forest before = all;
        const size_t population = varve_count(f.world, f.health);
        const uint32_t change = population == 0 ? 0 : below(&all, LENGTH(changes));
        check_context("seed %u, step %u, change %u", (unsigned)seed, step, change);
        if (population > MOST_ENTITIES) {
            CHECK_OK(f.world, varve_destroy(f.world, any_entity(&all)));
        } else {
            changes[change](&all);
        }
        check_forest(&all, before.shown, before.notices);
    }
    varve_snapshot_destroy(all.saved);
    fixture_close(&f);
}

Test(inheritance_random, tags_follow_the_hierarchy_through_every_change) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        run_seed(seed);
    }
}
