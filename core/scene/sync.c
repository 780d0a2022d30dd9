#include "core/scene/life.h"
#include "core/world/holders.h"

static const char purpose[] = "the scene";

void varve_scene_note(varve_scene *scene, varve_entity entity, uint32_t notes) {
    varve_sync_state *work = &scene->sync;
    if (work->notes.count > 0 && work->notes.items[work->notes.count - 1].entity == entity) {
        work->notes.items[work->notes.count - 1].notes |= notes;
        return;
    }
    /* Do not report a failed allocation, since a full sync makes up for it. */
    varve_memory quiet = varve_memory_quiet(varve_scene_memory(scene));
    work->needs_full_sync =
        work->needs_full_sync || !VARVE_PUSH(&quiet, &work->notes, purpose, (varve_sync_note){entity, notes});
    varve_scene_memory(scene)->bytes = quiet.bytes;
}

/* ---- Visits ---- */

static void *index_as_value(size_t index) {
    return (void *)(uintptr_t)(index + 1);
}

static varve_visit *find_visit(const varve_sync_state *work, varve_entity entity) {
    const uintptr_t value = (uintptr_t)varve_map_next(&work->visit_of, entity, &(size_t){0});
    return value ? &work->visits.items[value - 1] : NULL;
}

/* Finds or adds an entity's visit. The pointer is valid until the next is added. NULL after reporting. */
static varve_visit *open_visit(varve_scene *scene, varve_entity entity, uint32_t notes) {
    varve_sync_state *work = &scene->sync;
    varve_visit *visit = find_visit(work, entity);
    if (!visit) {
        if (!VARVE_RESERVE(varve_scene_memory(scene), &work->visits, work->visits.count + 1, purpose) ||
            !varve_map_reserve(varve_scene_memory(scene), &work->visit_of, 1, purpose)) {
            return NULL;
        }
        varve_map_insert(&work->visit_of, entity, index_as_value(work->visits.count));
        visit = &work->visits.items[work->visits.count++];
        *visit = (varve_visit){.entity = entity};
    }
    visit->notes |= notes;
    return visit;
}

static void close_visits(varve_sync_state *work) {
    for (size_t i = 0; i < work->visits.count; i++) {
        varve_map_remove(&work->visit_of, work->visits.items[i].entity, index_as_value(i));
    }
    work->notes.count = work->visits.count = work->order.count = 0;
}

static bool visit_all_with(varve_scene *scene, varve_component component) {
    for (varve_holders holders = varve_holders_of(scene->world, component); varve_holders_next(&holders);) {
        if (!open_visit(scene, holders.entity, 0)) {
            return false;
        }
    }
    return true;
}

static bool visit_everything(varve_scene *scene) {
    bool opened = (!scene->root || open_visit(scene, scene->root, VARVE_NOTED_SUBTREE)) &&
                  visit_all_with(scene, scene->in_scene);
    for (size_t i = 0; opened && i < scene->behaviours.ranked.count; i++) {
        opened = visit_all_with(scene, scene->behaviours.ranked.items[i]->life);
    }
    return opened;
}

static bool has_behaviour(const varve_scene *scene, const varve_table *table) {
    for (uint32_t i = 1; i < table->column_count; i++) {
        if (varve_behaviour_at(&scene->behaviours, table->columns[i].id)) {
            return true;
        }
    }
    return false;
}

/* Visits the root, and its descendants that have a behaviour. They must be in hierarchy order, so this walks
 * the tree, and stops at the last of them. */
static bool visit_behaviour_owners(varve_scene *scene) {
    const varve_storage *storage = &scene->world->storage;
    const varve_table_list *list = &storage->registry.items[scene->in_scene.id].tables;
    size_t left = 0;
    for (size_t i = 0; i < list->count; i++) {
        const varve_table *table = varve_table_list_read(list)[i];
        left += has_behaviour(scene, table) ? table->rows.count : 0;
    }
    bool opened = open_visit(scene, scene->root, 0), acts = false;
    const varve_table *latest = NULL;
    for (varve_walk walk = varve_walk_from(scene->world, scene->root);
         opened && left > 0 && varve_walk_next(&walk);) {
        const varve_table *table = varve_entity_table(scene->world, walk.entity);
        if (table != latest) {
            acts = varve_table_has(table, scene->in_scene.id) && has_behaviour(scene, table);
            latest = table;
        }
        if (acts) {
            opened = open_visit(scene, walk.entity, 0);
            left--;
        }
    }
    return opened;
}

static bool visit_noted(varve_scene *scene) {
    const varve_sync_state *work = &scene->sync;
    if (!work->needs_full_sync && work->notes.count == 1 && work->notes.items[0].entity == scene->root &&
        work->notes.items[0].notes == VARVE_NOTED_STAGES) {
        return visit_behaviour_owners(scene);
    }
    for (size_t i = 0; i < work->notes.count; i++) {
        const varve_sync_note note = work->notes.items[i];
        if (varve_is_alive(scene->world, note.entity) && !open_visit(scene, note.entity, note.notes)) {
            return false;
        }
    }
    return !work->needs_full_sync || visit_everything(scene);
}

/* ---- The root ---- */

static varve_entity find_marked(const varve_scene *scene, varve_entity other_than) {
    for (varve_holders holders = varve_holders_of(scene->world, scene->marker);
         varve_holders_next(&holders);) {
        if (holders.entity != other_than) {
            return holders.entity;
        }
    }
    return 0;
}

/* Looks the root up again, if the known one has lost its SceneRoot component. */
static void find_root(varve_scene *scene) {
    if (!varve_has(scene->world, scene->root, scene->marker)) {
        scene->root = find_marked(scene, 0);
    }
}

/* Removes SceneRoot from every entity but the root: from a clone of the root, or the previous root. */
static bool unmark_others(varve_scene *scene) {
    for (varve_entity other; scene->root && (other = find_marked(scene, scene->root));) {
        if (!open_visit(scene, other, VARVE_NOTED_SUBTREE) ||
            varve_remove(scene->world, other, scene->marker) != VARVE_OK) {
            return false;
        }
    }
    return true;
}

/* ---- Deciding who belongs ---- */

static bool seems_to_belong(const varve_scene *scene, varve_entity entity) {
    const varve_visit *visit = find_visit(&scene->sync, entity);
    return visit && visit->place ? visit->belongs : varve_has(scene->world, entity, scene->in_scene);
}

/* Decides whether `top` and its affected descendants belong to the scene. An entity may be decided twice, if
 * a distant ancestor turns out to have entered or left in the same call. */
static bool decide_subtree(varve_scene *scene, varve_entity top) {
    varve_sync_state *work = &scene->sync;
    const varve_world *world = scene->world;
    size_t whole_below = SIZE_MAX; /* the depth of an entity whose whole subtree is to be seen */
    for (varve_walk walk = varve_walk_from(world, top); varve_walk_next(&walk);) {
        const varve_entity entity = walk.entity;
        const bool belonged = seems_to_belong(scene, entity);
        varve_visit *visit = open_visit(scene, entity, 0);
        if (!visit ||
            !VARVE_RESERVE(varve_scene_memory(scene), &work->order, work->order.count + 1, purpose)) {
            return false;
        }
        const uint32_t notes = visit->place ? 0 : visit->notes;
        visit->belongs = (entity == scene->root || seems_to_belong(scene, varve_parent(world, entity))) &&
                         !varve_has(world, entity, VARVE_PREFAB);
        work->order.items[work->order.count++] = (uint32_t)(visit - work->visits.items);
        visit->place = (uint32_t)work->order.count;
        if (walk.depth <= whole_below) {
            whole_below = notes & (VARVE_NOTED_SUBTREE | VARVE_NOTED_STAGES) ? walk.depth : SIZE_MAX;
        }
        walk.skip_children = visit->belongs == belonged &&
                             !(belonged && (whole_below != SIZE_MAX || (notes & VARVE_NOTED_COPY)));
    }
    return true;
}

/* Decides a visit, after those of its nearest ancestors that are still to be decided. */
static bool decide_from_above(varve_scene *scene, size_t index) {
    varve_sync_state *work = &scene->sync;
    for (varve_visit *above;
         (above = find_visit(work, varve_parent(scene->world, work->visits.items[index].entity))) &&
         !above->place;
         index = (size_t)(above - work->visits.items)) {
        above->below = (uint32_t)index + 1;
    }
    for (size_t next = index + 1; next; next = work->visits.items[next - 1].below) {
        const varve_visit *visit = &work->visits.items[next - 1];
        if (!visit->place && !decide_subtree(scene, visit->entity)) {
            return false;
        }
    }
    return true;
}

static bool decide(varve_scene *scene) {
    varve_sync_state *work = &scene->sync;
    for (size_t i = 0; i < work->visits.count; i++) {
        if (!work->visits.items[i].place && !decide_from_above(scene, i)) {
            return false;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < work->order.count; i++) {
        if (work->visits.items[work->order.items[i]].place == i + 1) {
            work->order.items[kept++] = work->order.items[i];
        }
    }
    work->order.count = kept;
    return true;
}

/* ---- The passes ---- */

static const varve_visit *visit_at(const varve_scene *scene, size_t place) {
    assert(place < scene->sync.order.count);
    return &scene->sync.visits.items[scene->sync.order.items[place]];
}

static varve_stage_of_life stage_for(const varve_scene *scene, const varve_visit *visit) {
    return visit->belongs ? varve_scene_stage_inside(scene, visit->entity) : VARVE_LIFE_OUTSIDE;
}

static void run_endings(varve_scene *scene, varve_stage_of_life stage) {
    for (size_t i = scene->sync.order.count; i-- > 0;) {
        if (stage_for(scene, visit_at(scene, i)) < stage) {
            varve_lives_lower(scene, visit_at(scene, i)->entity, stage);
        }
    }
}

static void run_beginnings(varve_scene *scene, varve_stage_of_life stage) {
    for (size_t i = 0; i < scene->sync.order.count; i++) {
        if (stage_for(scene, visit_at(scene, i)) >= stage) {
            varve_lives_raise(scene, visit_at(scene, i)->entity, stage);
        }
    }
}

/* Adds the lives that an entity lacks, and removes any life or InScene tag that it should not have. */
static bool reshape(varve_scene *scene, const varve_visit *visit, bool copies_keep_tags) {
    varve_sync_state *work = &scene->sync;
    varve_world *world = scene->world;
    const varve_table *table = varve_entity_table(world, visit->entity);
    varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, visit->entity);
    if (!VARVE_RESERVE(varve_scene_memory(scene), &work->gains, table->column_count + walk.left, purpose) ||
        !VARVE_RESERVE(varve_scene_memory(scene), &work->losses, table->column_count, purpose)) {
        return false;
    }
    size_t gains = 0, losses = 0;
    for (uint32_t i = 1; i < table->column_count; i++) {
        const varve_behaviour *behaviour = varve_behaviour_at(&scene->behaviours, table->columns[i].id);
        if (!behaviour) {
            continue;
        }
        const bool lives = visit->belongs && varve_has(world, visit->entity, behaviour->desc.component);
        if (lives && !varve_table_has(table, behaviour->life.id)) {
            work->gains.items[gains++] = (varve_value){behaviour->life, NULL};
        } else if (!lives && table->columns[i].id == behaviour->life.id) {
            work->losses.items[losses++] = behaviour->life;
        }
    }
    while (visit->belongs && varve_sparse_walk_next(&walk)) {
        const varve_behaviour *behaviour = varve_behaviour_at(&scene->behaviours, walk.type->id);
        if (behaviour && !varve_table_has(table, behaviour->life.id)) {
            work->gains.items[gains++] = (varve_value){behaviour->life, NULL};
        }
    }
    if (varve_table_has(table, scene->in_scene.id) &&
        (!visit->belongs || ((visit->notes & VARVE_NOTED_COPY) && !copies_keep_tags))) {
        work->losses.items[losses++] = scene->in_scene;
    }
    assert(gains <= work->gains.capacity && losses <= work->losses.capacity);
    return gains + losses == 0 || varve_reshape(world, visit->entity, work->gains.items, gains,
                                                work->losses.items, losses) == VARVE_OK;
}

static bool tag(varve_scene *scene, const varve_visit *visit) {
    return !visit->belongs || varve_has(scene->world, visit->entity, scene->in_scene) ||
           varve_add(scene->world, visit->entity, scene->in_scene, NULL) == VARVE_OK;
}

/* If the whole world was replaced, copies keep their tags, so that no row moves and the checksum stays the
 * same. */
static bool run_passes(varve_scene *scene, bool is_whole_world) {
    const size_t count = scene->sync.order.count;
    run_endings(scene, VARVE_LIFE_SIMULATING);
    run_endings(scene, VARVE_LIFE_ADDED);
    for (size_t i = 0; i < count; i++) {
        if (!reshape(scene, visit_at(scene, i), is_whole_world)) {
            return false;
        }
    }
    run_beginnings(scene, VARVE_LIFE_ADDED);
    for (size_t i = 0; i < count; i++) {
        if (!tag(scene, visit_at(scene, i))) {
            return false;
        }
    }
    run_beginnings(scene, VARVE_LIFE_SIMULATING);
    for (size_t i = 0; i < count; i++) {
        varve_lives_finish_resuming(scene, visit_at(scene, i)->entity);
    }
    return true;
}

/* ---- The sync ---- */

void varve_scene_resume_lives(varve_scene *scene, const varve_behaviour *behaviour) {
    for (varve_holders holders = varve_holders_of(scene->world, behaviour->life);
         varve_holders_next(&holders);) {
        varve_life_prepare_resume(varve_life_mut(scene, holders.entity, behaviour), VARVE_LIFE_OUTSIDE);
        scene->sync.needs_full_sync = true;
    }
}

void varve_scene_sync_restart(varve_scene *scene, varve_entity root, bool needs_full_sync) {
    scene->root = root;
    scene->sync.notes.count = 0;
    scene->sync.needs_full_sync = needs_full_sync;
    find_root(scene);
}

varve_status varve_scene_sync(varve_scene *scene) {
    assert(!scene->is_replacing_contents);
    varve_sync_state *work = &scene->sync;
    varve_world *world = scene->world;
    const bool is_whole_world = work->epoch != world->epoch;
    work->epoch = world->epoch;
    find_root(scene);
    if (!varve_scene_is_behind(scene)) {
        return VARVE_OK;
    }
    assert(work->visits.count == 0); /* a sync never nests */
    const bool was_held = scene->hooks.is_held;
    scene->hooks.is_held = true;
    work->needs_full_sync =
        !(visit_noted(scene) && unmark_others(scene) && decide(scene) && run_passes(scene, is_whole_world));
    scene->hooks.is_held = was_held;
    close_visits(work);
    if (work->needs_full_sync) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                          "the scene is not up to date until the next structural call: %s",
                          varve_last_error(world)->message);
    }
    return VARVE_OK;
}

void varve_scene_sync_release(varve_scene *scene) {
    varve_sync_state *work = &scene->sync;
    varve_memory *memory = varve_scene_memory(scene);
    work->needs_full_sync |= work->notes.count > 0;
    VARVE_DISCARD(memory, &work->notes);
    VARVE_DISCARD(memory, &work->visits);
    VARVE_DISCARD(memory, &work->order);
    VARVE_DISCARD(memory, &work->gains);
    VARVE_DISCARD(memory, &work->losses);
    varve_map_discard(memory, &work->visit_of);
}
