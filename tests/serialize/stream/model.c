/* Two seeded models: cells that stream in and out under a table of references by id, and reloads over random
 * edits. */
#include "tests/serialize/stream/cells.h"

#include <string.h>

enum {
    SEEDS = 12,
    CELLS = 4,
    CELL_SIZE = 5,
    IDS = CELLS * CELL_SIZE, /* from 1; the first of each cell is its root */
    LINKS = 4                /* a plain field, an indexed one, and two in a list */
};

static size_t pick(uint64_t *state, size_t count) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(*state >> 33) % count;
}

/* ---- Cells ---- */

typedef struct atlas_state {
    varve_id links[IDS + 1][LINKS];
    varve_content *files[CELLS]; /* NULL while the cell is loaded */
} atlas_state;

typedef struct atlas {
    fixture f;
    cell_types types;
    uint64_t random;
    atlas_state now, saved;
    varve_snapshot *snapshot; /* of `saved` */
    varve_content *files[256];
    size_t file_count;
} atlas;

static bool is_loaded(const atlas *a, varve_id id) {
    return !a->now.files[(id - 1) / CELL_SIZE];
}

/* Points an entity at any that are alive, which includes those that are away. */
static void relink(atlas *a, varve_id id) {
    varve_world *world = a->f.world;
    varve_entity targets[LINKS];
    for (size_t i = 0; i < LINKS; i++) {
        const varve_id target = 1 + pick(&a->random, IDS + 10);
        targets[i] = varve_find_id(world, target);
        a->now.links[id][i] = targets[i] ? target : 0;
    }
    const varve_value values[] = {{a->f.target, &targets[0]},
                                  {a->types.owner, &targets[1]},
                                  {a->types.route, &(Route){{&targets[2], 2, 0}}}};
    CHECK_OK(world, varve_reshape(world, varve_find_id(world, id), values, LENGTH(values), NULL, 0));
}

static void check_links(atlas *a, varve_id id, bool *is_wanted) {
    varve_world *world = a->f.world;
    const varve_entity entity = varve_find_id(world, id);
    const varve_list stops = ((const Route *)varve_get(world, entity, a->types.route))->stops;
    CHECK_EQ(stops.count, 2);
    const varve_entity targets[LINKS] = {cells_target(world, entity, a->f.target),
                                         cells_target(world, entity, a->types.owner),
                                         ((varve_entity *)stops.items)[0], ((varve_entity *)stops.items)[1]};
    for (size_t i = 0; i < LINKS; i++) {
        const varve_id expected = a->now.links[id][i];
        CHECK_EQ(varve_id_of(world, targets[i]), expected);
        CHECK_EQ(varve_is_away(world, targets[i]), expected && !is_loaded(a, expected));
        is_wanted[expected] = true;
    }
    varve_entity referrers[IDS];
    size_t count = varve_referrers(world, targets[1], a->types.owner, referrers, IDS);
    while (count > 0 && referrers[count - 1] != entity) {
        count--;
    }
    CHECK_EQ(count > 0, targets[1] != 0);
    CHECK_EQ(varve_id_of(world, varve_parent(world, entity)), (id - 1) % CELL_SIZE ? id - 1 : 0);
}

/* Just after an unload, nothing is away that need not be. */
static void check_atlas(atlas *a, bool is_swept) {
    bool is_wanted[IDS + 1] = {0};
    size_t alive = 0;
    for (varve_id id = 1; id <= IDS; id++) {
        if (is_loaded(a, id)) {
            check_links(a, id, is_wanted);
        }
    }
    for (varve_id id = 1; id <= IDS; id++) {
        const bool is_there = varve_find_id(a->f.world, id) != 0;
        CHECK(!is_swept || is_there == (is_loaded(a, id) || is_wanted[id]));
        alive += is_there;
    }
    CHECK_EQ(varve_entity_count(a->f.world), alive);
    CHECK_VALID(a->f.world);
}

/* Returns whether it unloaded. */
static bool stream_cell(atlas *a, size_t cell) {
    varve_world *world = a->f.world;
    if (a->now.files[cell]) {
        cells_load(world, a->now.files[cell], NULL, pick(&a->random, 4));
        a->now.files[cell] = NULL;
        return false;
    }
    const varve_entity root = varve_find_id(world, 1 + cell * CELL_SIZE);
    CHECK(a->file_count < LENGTH(a->files));
    a->now.files[cell] = a->files[a->file_count++] =
        cells_save(world, root, pick(&a->random, 2) ? VARVE_SAVE_LEVEL : 0);
    CHECK_OK(world, varve_stream_unload(world, root));
    return true;
}

static void save_and_load(atlas *a) {
    static const uint32_t flags[] = {0, VARVE_SAVE_HANDLES, VARVE_SAVE_LEVEL};
    varve_world *world = a->f.world;
    varve_bytes bytes = {0};
    CHECK_OK(world,
             varve_save_memory(world, &bytes, &(varve_save_desc){.flags = flags[pick(&a->random, 3)]}));
    CHECK_OK(world, varve_load_memory(world, bytes.data, bytes.size,
                                      &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    varve_bytes_release(&bytes);
}

static void change_atlas(atlas *a) {
    const size_t choice = pick(&a->random, 10);
    const varve_id id = 1 + pick(&a->random, IDS);
    bool is_swept = false;
    if (choice < 5) {
        is_swept = stream_cell(a, pick(&a->random, CELLS));
    } else if (choice == 5) {
        save_and_load(a);
    } else if (choice == 6) {
        varve_snapshot_destroy(a->snapshot);
        a->snapshot = varve_snapshot_take(a->f.world, 0);
        a->saved = a->now;
    } else if (choice == 7 && a->snapshot) {
        CHECK_OK(a->f.world, varve_snapshot_restore(a->f.world, a->snapshot, 0));
        a->now = a->saved;
    } else if (is_loaded(a, id)) {
        relink(a, id);
    }
    check_atlas(a, is_swept);
}

Test(stream_model, references_follow_their_ids_whatever_is_loaded) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        atlas a = {.random = seed};
        fixture_open(&a.f, seed % 2 ? TINY_CHUNK : 0);
        a.types = cells_register(a.f.world);
        for (varve_id id = 1; id <= IDS; id++) {
            cells_make(&a.f, id, (id - 1) % CELL_SIZE ? varve_find_id(a.f.world, id - 1) : 0);
        }
        for (varve_id id = 1; id <= IDS; id++) {
            relink(&a, id);
        }
        for (unsigned step = 0; step < 100; step++) {
            check_context("seed %u, step %u", seed, step);
            change_atlas(&a);
        }
        while (a.file_count > 0) {
            varve_content_destroy(a.files[--a.file_count]);
        }
        varve_snapshot_destroy(a.snapshot);
        fixture_close(&a.f);
    }
}

/* ---- Reloads ---- */

typedef struct editor {
    fixture f;
    cell_types types;
    uint64_t random;
    varve_entity top;
} editor;

static void edit_component(editor *e, varve_entity entity, varve_entity other) {
    varve_world *world = e->f.world;
    const int32_t number = (int32_t)pick(&e->random, 3);
    const varve_value values[] = {{e->f.score, &number},
                                  {e->f.target, &other},
                                  {e->f.enemy, NULL},
                                  {e->f.owned, &(Owned){.value = number}},
                                  {e->types.lamp, &number},
                                  {e->types.route, &(Route){{&other, 1, 0}}},
                                  {VARVE_NAME, &(varve_string){.text = number ? "door" : "key"}}};
    const varve_value value = values[pick(&e->random, LENGTH(values))];
    CHECK_OK(world, pick(&e->random, 3) ? varve_set(world, entity, value.component, value.data)
                                        : varve_remove(world, entity, value.component));
}

/* Every entity stays under `top`. A move that would make a cycle is refused, which is as good as any edit. */
static void edit(editor *e) {
    varve_world *world = e->f.world;
    const varve_id id = 1 + pick(&e->random, IDS);
    const varve_entity entity = varve_find_id(world, id),
                       other = varve_find_id(world, 1 + pick(&e->random, IDS));
    const size_t choice = pick(&e->random, 12);
    if (!entity) {
        cells_make(&e->f, id, other && choice < 4 ? other : e->top);
    } else if (choice == 0) {
        CHECK_OK(world, varve_destroy(world, entity));
    } else if (choice == 1) {
        varve_set_parent(world, entity, other ? other : e->top);
    } else if (choice < 5) {
        varve_insert_before(world, entity, other);
    } else if (choice == 5) {
        varve_toggle(world, entity, e->types.lamp, pick(&e->random, 2));
    } else if (choice == 6) {
        CHECK_OK(world, varve_set_active(world, entity, pick(&e->random, 2)));
    } else {
        edit_component(e, entity, other);
    }
}

static varve_content *capture_children(editor *e, varve_bytes *bytes) {
    varve_world *world = e->f.world;
    varve_entity roots[IDS];
    size_t count = 0;
    for (varve_entity root = varve_first_child(world, e->top); root; root = varve_next_sibling(world, root)) {
        roots[count++] = root;
    }
    CHECK(count > 0);
    varve_content *content = varve_stream_capture(
        world, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL, .roots = roots, .root_count = count});
    CHECK_EQ(varve_content_write_memory(content, bytes, NULL, NULL), VARVE_OK);
    return content;
}

static void reload_over_edits(editor *e) {
    varve_world *world = e->f.world;
    varve_bytes saved = {0}, reloaded = {0};
    varve_content *level = capture_children(e, &saved);
    for (size_t i = pick(&e->random, 40); i > 0; i--) {
        edit(e);
    }
    varve_entity handles[IDS + 1];
    for (varve_id id = 1; id <= IDS; id++) {
        handles[id] = varve_find_id(world, id);
    }
    cells_load(world, level, &(varve_stream_desc){.parent = e->top, .prune = VARVE_PRUNE_ALL},
               pick(&e->random, 5));
    varve_content_destroy(capture_children(e, &reloaded));
    CHECK(saved.size == reloaded.size && memcmp(saved.data, reloaded.data, saved.size) == 0);
    CHECK_EQ(varve_entity_count(world), 1 + varve_content_inspect(level)->entity_count);
    for (varve_id id = 1; id <= IDS; id++) {
        const varve_entity entity = varve_find_id(world, id);
        CHECK(!entity || !handles[id] || entity == handles[id]);
    }
    varve_bytes_release(&saved);
    varve_bytes_release(&reloaded);
    varve_content_destroy(level);
}

Test(stream_model, a_reload_undoes_any_edits_and_keeps_handles) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        editor e = {.random = seed};
        fixture_open(&e.f, seed % 2 ? TINY_CHUNK : 0);
        e.types = cells_register(e.f.world);
        e.top = varve_create(e.f.world);
        for (unsigned round = 0; round < 15; round++) {
            check_context("seed %u, round %u", seed, round);
            for (size_t i = 0; i < 25 || !varve_first_child(e.f.world, e.top); i++) {
                edit(&e);
            }
            reload_over_edits(&e);
        }
        fixture_close(&e.f);
    }
}
