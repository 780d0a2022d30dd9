/* Random edits, after which a propagation with a tick must leave what a full one would. */
#include "tests/support/fixture.h"

typedef struct Step {
    uint32_t length;
} Step;

typedef struct Path {
    uint32_t hash;
} Path;

enum {
    POPULATION = 150,
    MOST_VISITS = 4096,
};

typedef struct trial {
    varve_world *world, *other;
    varve_snapshot *saved;
    varve_component step, path, tag;
    uint64_t random;
    const void *visited[MOST_VISITS];
    size_t visit_count;
} trial;

static uint32_t below(trial *t, uint32_t bound) {
    t->random = t->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(t->random >> 33) % bound;
}

static uint32_t extend(const Path *above, Step step) {
    return (above ? above->hash : 1) * 31 + step.length;
}

static void combine(const varve_propagation *runs, size_t run_count, void *user) {
    trial *t = user;
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        for (size_t i = 0; i < run->count; i++) {
            Path *path = (Path *)run->globals + i;
            path->hash = extend(run->parent_global, ((const Step *)run->locals)[i]);
            for (size_t earlier = 0; earlier < t->visit_count; earlier++) {
                if (t->visited[earlier] == path) {
                    FAIL("an entity was visited twice");
                }
            }
            CHECK(t->visit_count < MOST_VISITS);
            t->visited[t->visit_count++] = path;
        }
    }
}

/* ---- Edits ---- */

static varve_entity spawn(trial *t) {
    const varve_value values[] = {{t->step, &(Step){below(t, 1000)}}, {t->path, &(Path){below(t, 1000)}}};
    const uint32_t kind = below(t, 10);
    return varve_spawn(t->world, values + (kind == 0), kind < 2 ? 1 : (size_t)(kind != 2) * 2);
}

static varve_entity pick(trial *t) {
    varve_entity entity = varve_next_entity(t->world, 0);
    for (uint32_t skips = entity ? below(t, (uint32_t)varve_entity_count(t->world)) : 0; skips > 0; skips--) {
        entity = varve_next_entity(t->world, entity);
    }
    return entity ? entity : spawn(t);
}

static varve_component pick_component(trial *t) {
    const varve_component components[] = {t->step, t->path, t->path, t->tag};
    return components[below(t, LENGTH(components))];
}

static void grow(trial *t) {
    const varve_entity parent = below(t, 8) ? pick(t) : 0;
    CHECK_OK(t->world, varve_set_parent(t->world, spawn(t), parent));
}

static void set_value(trial *t) {
    const varve_entity entity = pick(t);
    const varve_component component = pick_component(t);
    CHECK_OK(t->world, varve_set(t->world, entity, component, &(uint32_t){below(t, 1000)}));
}

static void remove_value(trial *t) {
    const varve_entity entity = pick(t);
    const varve_component component = pick_component(t);
    if (varve_has(t->world, entity, component)) {
        CHECK_OK(t->world, varve_remove(t->world, entity, component));
    }
}

static void edit_tagged(trial *t) {
    const varve_query *tagged =
        varve_query_get(t->world, &(varve_query_desc){.terms = {{t->tag, VARVE_READ}}});
    const varve_component component = pick_component(t);
    CHECK_OK(t->world, below(t, 2) ? varve_remove_all(t->world, tagged, component)
                                   : varve_add_all(t->world, tagged, component, NULL));
}

/* Cycles, and places beside a root, are refused. */
static void reparent(trial *t) {
    const varve_entity child = pick(t), other = below(t, 6) ? pick(t) : 0;
    const varve_status status = other && below(t, 3) == 0 ? varve_insert_before(t->world, child, other)
                                                          : varve_set_parent(t->world, child, other);
    CHECK(status == VARVE_OK || status == VARVE_ERR_CYCLE || status == VARVE_ERR_ARGUMENT);
}

static void clone_or_destroy(trial *t) {
    const varve_entity entity = pick(t);
    if (varve_entity_count(t->world) > POPULATION) {
        CHECK_OK(t->world, varve_destroy(t->world, entity));
    } else {
        CHECK(varve_clone(t->world, entity, pick(t)));
    }
}

static void save(trial *t) {
    varve_snapshot_destroy(t->saved);
    CHECK((t->saved = varve_snapshot_take(t->world, 0)));
}

static void restore(trial *t) {
    CHECK_OK(t->world, varve_snapshot_restore(t->world, t->saved, 0));
}

/* One entry alone, since a whole diff would also put the global values right. It may not fit by itself. */
static void revert_one_change(trial *t) {
    varve_diff *diff = varve_diff_from_world(t->world, t->saved, 0);
    CHECK(diff != NULL);
    if (varve_diff_count(diff) > 0) {
        const size_t entry = below(t, (uint32_t)varve_diff_count(diff));
        varve_diff_apply(t->world, diff, &entry, 1, 0);
    }
    varve_diff_destroy(diff);
}

static void replace_contents(trial *t) {
    const uint32_t kind = below(t, 20);
    if (kind == 0) {
        CHECK_OK(t->world, varve_world_clear(t->world));
    } else if (kind < 5) {
        CHECK_OK(t->world, varve_world_swap(t->world, t->other));
    } else if (kind < 10) {
        varve_content *content = varve_content_capture_snapshot(t->saved, NULL, NULL);
        CHECK(content != NULL);
        CHECK(varve_entity_count(t->world) > POPULATION ||
              varve_content_load(t->world, content, NULL) == VARVE_OK);
        varve_content_destroy(content);
    } else {
        CHECK_OK(t->world, varve_world_compact(t->world));
    }
}

static void (*const edits[])(trial *) = {
    grow,         grow,         set_value,         set_value,         set_value,       set_value,
    remove_value, remove_value, edit_tagged,       reparent,          reparent,        clone_or_destroy,
    save,         restore,      revert_one_change, revert_one_change, replace_contents};

/* ---- Checks ---- */

/* By reading alone: a full propagation would dirty every row, and so hide what a later restore misses. */
static void check_subtree(const trial *t, varve_entity root) {
    for (varve_walk walk = varve_walk_from(t->world, root); varve_walk_next(&walk);) {
        const Step *step = varve_get(t->world, walk.entity, t->step);
        const Path *path = varve_get(t->world, walk.entity, t->path), *above = NULL;
        for (varve_entity at = walk.entity; !above && (at = varve_parent(t->world, at));) {
            above = varve_get(t->world, at, t->path);
        }
        if (step && path) {
            CHECK_EQ(path->hash, extend(above, *step));
        }
    }
}

static void propagate(trial *t, varve_entity root, varve_tick since) {
    t->visit_count = 0;
    CHECK_OK(t->world,
             varve_propagate(t->world, &(varve_propagate_desc){t->step, t->path, combine, t, root, since}));
    check_subtree(t, root);
}

/* With gaps between their slots, so that an edit shares no group of the index with most other entities. */
static void populate(trial *t, uint32_t gap) {
    varve_entity fillers[POPULATION * 64];
    CHECK_LE(gap, 64);
    for (size_t i = 0; i < POPULATION; i++) {
        spawn(t);
        CHECK_OK(t->world, varve_spawn_many(t->world, NULL, 0, gap, fillers + i * gap));
    }
    for (size_t i = 0; i < (size_t)POPULATION * gap; i++) {
        CHECK_OK(t->world, varve_destroy(t->world, fillers[i]));
    }
    for (size_t i = 0; i < (size_t)2 * POPULATION; i++) {
        reparent(t);
    }
}

/* Without `has_ticks` every propagation is a full one, and those after no edit hand out kept runs. */
static void run_trial(uint64_t seed, bool has_ticks) {
    static const size_t chunk_sizes[] = {TINY_CHUNK, 256, SMALL_CHUNK, 0};
    varve_world_desc desc = {.chunk_size = chunk_sizes[seed / 4 % 4], .no_huge_pages = true};
    trial t = {.world = varve_world_create(&desc), .random = seed};
    t.step = VARVE_COMPONENT_WITH(t.world, seed & 1 ? VARVE_TRACK_ROWS : 0, Step,
                                  VARVE_FIELD(Step, length, VARVE_U32));
    t.path = VARVE_COMPONENT_WITH(t.world, seed & 2 ? VARVE_TRACK_ROWS : 0, Path,
                                  VARVE_FIELD(Path, hash, VARVE_U32));
    t.tag = VARVE_TAG(t.world, Red);
    desc.like = t.world;
    t.other = varve_world_create(&desc);
    populate(&t, seed % 3 ? 60 : 0);
    save(&t);
    varve_tick since = 0;
    for (int round = 0; round < 200; round++) {
        check_context("seed %d, round %d", (int)seed, round);
        for (uint32_t count = below(&t, 4); count > 0; count--) {
            edits[below(&t, LENGTH(edits))](&t);
        }
        if (below(&t, 4) == 0) {
            propagate(&t, pick(&t), since);
        }
        propagate(&t, 0, since);
        since = has_ticks ? varve_mark(t.world) : 0;
        if (!has_ticks) {
            propagate(&t, 0, 0);
        }
    }
    const uint64_t checksum = varve_checksum(t.world, 0);
    propagate(&t, 0, 0);
    CHECK_EQ(varve_checksum(t.world, 0), checksum);
    CHECK_VALID(t.world);
    varve_snapshot_destroy(t.saved);
    varve_world_destroy(t.other);
    varve_world_destroy(t.world);
}

Test(propagation_since, equals_a_full_propagation_after_random_edits) {
    for (uint64_t seed = 0; seed < 64; seed++) {
        run_trial(seed, true);
    }
}

Test(propagation_kept, stays_right_through_random_edits) {
    for (uint64_t seed = 0; seed < 16; seed++) {
        run_trial(seed, false);
    }
}
