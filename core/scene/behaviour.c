#include "core/scene/detach.h"
#include "core/scene/task.h"
#include "storage/rows.h"

static const char purpose[] = "a behaviour";

/* ---- Finding behaviours ---- */

const varve_behaviour *varve_behaviour_of(const varve_scene *scene, varve_component component) {
    const varve_behaviour *behaviour = scene ? varve_behaviour_at(&scene->behaviours, component.id) : NULL;
    return behaviour && behaviour->desc.component.id == component.id ? behaviour : NULL;
}

/* The entity's next behaviour after `other`, by rank. `direction` is 1 or -1. */
static const varve_behaviour *neighbour(const varve_scene *scene, varve_entity entity,
                                        const varve_behaviour *other, int64_t direction) {
    const uint32_t location = varve_world_locate(scene->world, entity);
    const varve_table *table =
        varve_is_live(location) ? varve_table_at(&scene->world->storage, location) : NULL;
    const varve_behaviour *nearest = NULL;
    for (uint32_t i = 1; table && i < table->column_count; i++) {
        const varve_behaviour *each = varve_behaviour_at(&scene->behaviours, table->columns[i].id);
        if (each && each->life.id == table->columns[i].id &&
            (!other || direction * each->rank > direction * other->rank) &&
            (!nearest || direction * each->rank < direction * nearest->rank)) {
            nearest = each;
        }
    }
    return nearest;
}

const varve_behaviour *varve_behaviour_after(const varve_scene *scene, varve_entity entity,
                                             const varve_behaviour *other) {
    return neighbour(scene, entity, other, 1);
}

const varve_behaviour *varve_behaviour_before(const varve_scene *scene, varve_entity entity,
                                              const varve_behaviour *other) {
    return neighbour(scene, entity, other, -1);
}

/* ---- Watching their components ---- */

/* A Life that is added outside a sync is a copy, so its hooks have not run for this entity. */
static void component_changed(const varve_notice *notice, void *user) {
    varve_scene *scene = user;
    const varve_behaviour *behaviour = varve_behaviour_at(&scene->behaviours, notice->component.id);
    assert(behaviour);
    const bool is_life = notice->component.id == behaviour->life.id;
    if (scene->hooks.is_held || !(is_life || varve_has(scene->world, notice->entity, scene->in_scene) ||
                                  varve_has(scene->world, notice->entity, behaviour->life))) {
        return;
    }
    if (notice->event == VARVE_ON_REMOVE) {
        varve_life_finish(scene, notice->entity, behaviour);
    } else if (notice->event == VARVE_ON_ADD && is_life) {
        varve_life_prepare_resume(varve_life_mut(scene, notice->entity, behaviour), VARVE_LIFE_OUTSIDE);
    }
    varve_scene_note(scene, notice->entity, 0);
}

static varve_observer observe(varve_scene *scene, varve_component component, uint32_t more_events) {
    return varve_observe(scene->world,
                         &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE | more_events,
                                                .component = component,
                                                .callback = component_changed,
                                                .user = scene});
}

static void note_missing_lives(varve_scene *scene, const varve_behaviour *behaviour) {
    const varve_world *world = scene->world;
    const varve_sparse_set *sparse = varve_sparse_set_of(&world->storage, behaviour->desc.component);
    for (uint32_t slot = 0; sparse && (slot = varve_sparse_next_slot(sparse, slot));) {
        const varve_entity entity = varve_entity_at(world, slot);
        if (varve_has(world, entity, scene->in_scene) && !varve_has(world, entity, behaviour->life)) {
            varve_scene_note(scene, entity, 0);
        }
    }
    const varve_table_list *list = &scene->world->storage.registry.items[behaviour->desc.component.id].tables;
    for (size_t i = 0; i < list->count; i++) {
        const varve_table *table = varve_table_list_read(list)[i];
        if (varve_table_has(table, scene->in_scene.id) && !varve_table_has(table, behaviour->life.id)) {
            for (uint32_t row = 0; row < table->rows.count; row++) {
                varve_scene_note(scene, varve_table_entity(table, row), 0);
            }
        }
    }
}

void varve_behaviours_note_missing_lives(varve_scene *scene) {
    for (size_t i = 0; i < scene->behaviours.ranked.count; i++) {
        note_missing_lives(scene, scene->behaviours.ranked.items[i]);
    }
}

/* ---- Setting one ---- */

static const char *prefixed(varve_world *world, const char *prefix, const char *name) {
    const size_t start = strlen(prefix), size = strlen(name) + 1;
    char *text = varve_world_scratch(world, start + size, 1);
    if (text) {
        memcpy(text, prefix, start + 1);
        memcpy(text + start, name, size);
    }
    return text;
}

bool varve_prefix_names(varve_world *world, const char *prefix, varve_component_desc *desc) {
    const char **names[] = {&desc->name, &desc->was, &desc->base};
    for (size_t i = 0; i < VARVE_DETAIL_LENGTH(names); i++) {
        if (*names[i] && !(*names[i] = prefixed(world, prefix, *names[i]))) {
            return false;
        }
    }
    return true;
}

varve_component varve_register_prefixed(varve_world *world, const char *prefix, varve_component_desc desc) {
    return varve_prefix_names(world, prefix, &desc) ? varve_register(world, &desc) : (varve_component){0};
}

static bool comes_before(const varve_world *world, const varve_behaviour *a, const varve_behaviour *b) {
    return a->depth != b->depth
               ? a->depth < b->depth
               : strcmp(varve_describe(world, a->life)->name, varve_describe(world, b->life)->name) < 0;
}

static void exchange_ranks(varve_behaviour **ranked, uint32_t rank, uint32_t other) {
    VARVE_EXCHANGE(varve_behaviour *, ranked[rank], ranked[other]);
    ranked[rank]->rank = rank;
    ranked[other]->rank = other;
}

/* Moves one behaviour to its place among the others, which are in order. */
static void rank(varve_scene *scene, const varve_behaviour *behaviour) {
    varve_behaviour **ranked = scene->behaviours.ranked.items;
    uint32_t place = 0;
    for (uint32_t end = (uint32_t)scene->behaviours.ranked.count - 1; place < end;) {
        const uint32_t middle = place + (end - place) / 2;
        if (comes_before(scene->world, ranked[middle + (middle >= behaviour->rank)], behaviour)) {
            place = middle + 1;
        } else {
            end = middle;
        }
    }
    while (behaviour->rank != place) {
        exchange_ranks(ranked, behaviour->rank,
                       behaviour->rank < place ? behaviour->rank + 1 : behaviour->rank - 1);
    }
}

static bool reserve(varve_scene *scene) {
    varve_behaviours *behaviours = &scene->behaviours;
    const size_t id_count = scene->world->storage.registry.count;
    if (!VARVE_RESERVE(varve_scene_memory(scene), &behaviours->by_id, id_count, purpose)) {
        return false;
    }
    while (behaviours->by_id.count < id_count) {
        behaviours->by_id.items[behaviours->by_id.count++] = NULL;
    }
    const size_t drafts = behaviours->drafts.count + 1;
    return VARVE_RESERVE(varve_scene_memory(scene), &behaviours->drafts, drafts, purpose) &&
           VARVE_RESERVE(varve_scene_memory(scene), &behaviours->ranked, behaviours->ranked.count + drafts,
                         purpose);
}

static bool create_record(varve_scene *scene, varve_behaviour_draft *draft) {
    const varve_query *query =
        varve_query_get(scene->world, &(varve_query_desc){.terms = {{draft->life, VARVE_CHANGED}}});
    if (!query ||
        !(draft->record = varve_allocate(varve_scene_memory(scene), 1, sizeof *draft->record, purpose))) {
        return false;
    }
    *draft->record = (varve_behaviour){.life = draft->life, .changed_lives = query};
    return (draft->observers[1] = observe(scene, draft->life, VARVE_ON_SET)).id != 0;
}

static void drop_draft(varve_scene *scene, const varve_behaviour_draft *draft) {
    varve_unobserve(scene->world, draft->observers[0]);
    varve_unobserve(scene->world, draft->observers[1]);
    varve_release(varve_scene_memory(scene), draft->record, 1, sizeof *draft->record);
}

static varve_status add_draft(varve_scene *scene, const varve_behaviour_desc *desc) {
    varve_world *world = scene->world;
    varve_behaviours *behaviours = &scene->behaviours;
    const varve_component component = desc->component;
    varve_behaviour_draft draft = {.desc = *desc,
                                   .life = varve_life_register(world, varve_describe(world, component))};
    if (!draft.life.id || !varve_detached_register(world, component).id || !reserve(scene)) {
        return varve_last_error(world)->status;
    }
    const varve_status status = varve_tasks_add_systems(scene, desc);
    if (status != VARVE_OK) {
        return status;
    }
    for (size_t i = 0; i < behaviours->drafts.count; i++) {
        if (behaviours->drafts.items[i].life.id == draft.life.id) {
            behaviours->drafts.items[i].desc = *desc;
            return VARVE_OK;
        }
    }
    if ((!varve_behaviour_of(scene, component) && !(draft.observers[0] = observe(scene, component, 0)).id) ||
        (!varve_behaviour_at(behaviours, draft.life.id) && !create_record(scene, &draft))) {
        drop_draft(scene, &draft);
        return varve_last_error(world)->status;
    }
    assert(behaviours->drafts.count < behaviours->drafts.capacity);
    behaviours->drafts.items[behaviours->drafts.count++] = draft;
    return VARVE_OK;
}

static void commit_draft(varve_scene *scene, const varve_behaviour_draft *draft, uint32_t build) {
    varve_behaviours *behaviours = &scene->behaviours;
    assert(draft->life.id < behaviours->by_id.count && draft->desc.component.id < behaviours->by_id.count);
    if (draft->record) {
        assert(behaviours->ranked.count < behaviours->ranked.capacity);
        behaviours->by_id.items[draft->life.id] = draft->record;
        draft->record->rank = (uint32_t)behaviours->ranked.count;
        behaviours->ranked.items[behaviours->ranked.count++] = draft->record;
        behaviours->signature += varve_type_of(&scene->world->storage, draft->life)->name_hash;
    }
    varve_behaviour *behaviour = behaviours->by_id.items[draft->life.id];
    behaviour->desc = draft->desc;
    behaviour->build = build;
    behaviour->depth = varve_type_of(&scene->world->storage, draft->desc.component)->depth;
    if (!behaviours->by_id.items[draft->desc.component.id]) {
        /* Any lives have come with a snapshot or a file, and their hooks have not run here. */
        varve_scene_resume_lives(scene, behaviour);
        behaviours->version++;
    }
    behaviours->by_id.items[draft->desc.component.id] = behaviour;
    rank(scene, behaviour);
}

void varve_behaviours_reload(varve_scene *scene, varve_build_pair builds) {
    if (!scene) {
        return;
    }
    varve_behaviours *behaviours = &scene->behaviours;
    for (size_t i = 0; i < behaviours->ranked.count; i++) {
        varve_behaviour *behaviour = behaviours->ranked.items[i];
        if (behaviour->build == builds.leaving) {
            behaviour->desc = (varve_behaviour_desc){.component = behaviour->desc.component};
        }
    }
    for (size_t i = 0; i < behaviours->drafts.count; i++) {
        commit_draft(scene, &behaviours->drafts.items[i], builds.arriving);
    }
    /* Several go by rank, so that the order of their hooks does not depend on the order of the drafts. */
    if (behaviours->drafts.count == 1) {
        note_missing_lives(scene, varve_behaviour_at(behaviours, behaviours->drafts.items[0].life.id));
    } else {
        varve_behaviours_note_missing_lives(scene);
    }
    behaviours->drafts.count = 0;
    scene->task_queue.seen = 0;
}

void varve_behaviours_drop_drafts(varve_scene *scene) {
    while (scene && scene->behaviours.drafts.count > 0) {
        drop_draft(scene, &scene->behaviours.drafts.items[--scene->behaviours.drafts.count]);
    }
}

/* A module's behaviour stays a draft until the module is loaded. */
static varve_status set_behaviour(varve_world *world, const varve_behaviour_desc *desc, bool is_draft) {
    varve_status status = varve_scene_begin_between_frames(world, "set a behaviour");
    if (status != VARVE_OK) {
        return status;
    }
    if (!desc) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "the behaviour's desc is NULL");
    }
    if ((status = varve_scene_check_ordinary(world, desc->component, "have a behaviour")) != VARVE_OK) {
        return status;
    }
    if (varve_type_is_local(varve_type_of(&world->storage, desc->component))) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "component '%s' is local, so it does not roll back and cannot have a behaviour",
                          varve_describe(world, desc->component)->name);
    }
    if ((status = varve_scene_open(world)) != VARVE_OK) {
        return status;
    }
    status = add_draft(varve_scene_of(world), desc);
    if (status == VARVE_OK && !is_draft) {
        varve_behaviours_reload(varve_scene_of(world), (varve_build_pair){VARVE_NO_BUILD, 0});
    }
    return is_draft ? status : varve_world_end(world, status);
}

varve_status varve_behaviour_set(varve_world *world, const varve_behaviour_desc *desc) {
    varve_setup *setup = varve_setup_pause(world);
    const varve_status status = set_behaviour(world, desc, setup != NULL);
    varve_setup_resume(world, setup);
    return status;
}

void varve_behaviours_discard(varve_scene *scene) {
    varve_memory *memory = varve_scene_memory(scene);
    for (size_t i = 0; i < scene->behaviours.ranked.count; i++) {
        varve_release(memory, scene->behaviours.ranked.items[i], 1, sizeof(varve_behaviour));
    }
    VARVE_DISCARD(memory, &scene->behaviours.ranked);
    VARVE_DISCARD(memory, &scene->behaviours.by_id);
    VARVE_DISCARD(memory, &scene->behaviours.drafts);
}
