#include "core/scene/detach.h"
#include "core/scene/task.h"
#include "storage/rows.h"

static const char purpose[] = "a behaviour";

/* ---- Finding behaviours ---- */

const varve_behaviour *varve_behaviour_of(const varve_scene *scene, varve_component component) {
    const varve_behaviour *behaviour = scene ? varve_behaviour_at(&scene->behaviours, component.id) : NULL;
    return behaviour && behaviour->desc.component.id == component.id ? behaviour : NULL;
}

/* Ranks times `direction` rise along the walk. */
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

/* A life that another call brings is a copy, whose hooks have not run for this entity. */
static void component_changed(const varve_notice *notice, void *user) {
    varve_scene *scene = user;
    const varve_behaviour *behaviour = varve_behaviour_at(&scene->behaviours, notice->component.id);
    const bool is_life = notice->component.id == behaviour->life.id;
    if (scene->follower.is_held || !(is_life || varve_has(scene->world, notice->entity, scene->in_scene) ||
                                     varve_has(scene->world, notice->entity, behaviour->life))) {
        return;
    }
    if (notice->event == VARVE_ON_REMOVE) {
        varve_life_finish(scene, notice->entity, behaviour);
    } else if (notice->event == VARVE_ON_ADD && is_life) {
        varve_life_set_back(varve_life_mut(scene, notice->entity, behaviour), VARVE_LIFE_OUTSIDE);
    }
    varve_scene_note(scene, notice->entity, 0);
}

static varve_observer observe(varve_scene *scene, varve_component component, uint32_t more_events) {
    return varve_observe(scene->world, &(varve_observer_desc){VARVE_ON_ADD | VARVE_ON_REMOVE | more_events,
                                                              component, component_changed, scene});
}

void varve_behaviours_note_lifeless(varve_scene *scene) {
    const varve_storage *storage = &scene->world->storage;
    for (size_t i = 0; i < scene->behaviours.ranked.count; i++) {
        const varve_behaviour *behaviour = scene->behaviours.ranked.items[i];
        const varve_table_list *list = &storage->registry.items[behaviour->desc.component.id].tables;
        for (size_t j = 0; j < list->count; j++) {
            const varve_table *table = varve_table_list_read(list)[j];
            if (varve_table_has(table, scene->in_scene.id) && !varve_table_has(table, behaviour->life.id)) {
                for (uint32_t row = 0; row < table->rows.count; row++) {
                    varve_scene_note(scene, varve_table_entity(table, row), 0);
                }
            }
        }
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

varve_component varve_register_prefixed(varve_world *world, const char *prefix, varve_component_desc desc) {
    const char **names[] = {&desc.name, &desc.was, &desc.base};
    for (size_t i = 0; i < VARVE_DETAIL_LENGTH(names); i++) {
        if (*names[i] && !(*names[i] = prefixed(world, prefix, *names[i]))) {
            return (varve_component){0};
        }
    }
    return varve_register(world, &desc);
}

static bool comes_before(const varve_world *world, const varve_behaviour *a, const varve_behaviour *b) {
    return a->depth != b->depth
               ? a->depth < b->depth
               : strcmp(varve_describe(world, a->life)->name, varve_describe(world, b->life)->name) < 0;
}

/* An insertion sort, since one at most is out of place. */
static void rank(varve_scene *scene) {
    varve_behaviour **ranked = scene->behaviours.ranked.items;
    for (size_t i = 1; i < scene->behaviours.ranked.count; i++) {
        for (size_t at = i; at > 0 && comes_before(scene->world, ranked[at], ranked[at - 1]); at--) {
            VARVE_EXCHANGE(varve_behaviour *, ranked[at], ranked[at - 1]);
        }
    }
    for (size_t i = 0; i < scene->behaviours.ranked.count; i++) {
        ranked[i]->rank = (uint32_t)i;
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
    return VARVE_RESERVE(varve_scene_memory(scene), &behaviours->ranked, behaviours->ranked.count + 1,
                         purpose);
}

static varve_behaviour *create_record(varve_scene *scene, varve_component life) {
    const varve_query *query =
        varve_query_get(scene->world, &(varve_query_desc){.terms = {{life, VARVE_CHANGED}}});
    varve_behaviour *behaviour =
        query ? varve_allocate(varve_scene_memory(scene), 1, sizeof *behaviour, purpose) : NULL;
    if (!behaviour || !observe(scene, life, VARVE_ON_SET).id) {
        varve_release(varve_scene_memory(scene), behaviour, 1, sizeof *behaviour);
        return NULL;
    }
    *behaviour = (varve_behaviour){.life = life, .changed_lives = query};
    scene->behaviours.by_id.items[life.id] = behaviour;
    scene->behaviours.ranked.items[scene->behaviours.ranked.count++] = behaviour;
    varve_scene_resume_lives(scene, behaviour);
    return behaviour;
}

static varve_status install(varve_scene *scene, const varve_behaviour_desc *desc) {
    varve_world *world = scene->world;
    const varve_component component = desc->component;
    const varve_component life = varve_life_register(world, varve_describe(world, component));
    if (!life.id || !varve_detached_register(world, component).id || !reserve(scene)) {
        return varve_last_error(world)->status;
    }
    const varve_status status = varve_tasks_add_systems(scene, desc);
    if (status != VARVE_OK) {
        return status;
    }
    varve_behaviour *behaviour = varve_behaviour_at(&scene->behaviours, life.id);
    const bool is_new = !varve_behaviour_of(scene, component);
    const varve_observer observer = is_new ? observe(scene, component, 0) : (varve_observer){0};
    if ((is_new && !observer.id) || (!behaviour && !(behaviour = create_record(scene, life)))) {
        varve_unobserve(world, observer);
        return varve_last_error(world)->status;
    }
    behaviour->desc = *desc;
    behaviour->depth = 0;
    for (varve_component base = component; (base = varve_base_of(world, base)).id;) {
        behaviour->depth++;
    }
    scene->behaviours.by_id.items[component.id] = behaviour;
    scene->agenda.seen = 0;
    rank(scene);
    varve_behaviours_note_lifeless(scene);
    return VARVE_OK;
}

varve_status varve_behaviour_set(varve_world *world, const varve_behaviour_desc *desc) {
    varve_status status = varve_scene_begin_between_frames(world, "set a behaviour");
    if (status == VARVE_OK && !desc) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "the behaviour's desc is NULL");
    }
    status =
        status == VARVE_OK ? varve_scene_check_ordinary(world, desc->component, "have a behaviour") : status;
    if (status == VARVE_OK && varve_local_of(&world->storage, desc->component)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "component '%s' is local, so it does not roll back and cannot have a behaviour",
                          varve_describe(world, desc->component)->name);
    }
    status = status == VARVE_OK ? varve_scene_open(world) : status;
    return status == VARVE_OK ? varve_world_end(world, install(varve_scene_of(world), desc)) : status;
}

void varve_behaviours_discard(varve_scene *scene) {
    varve_memory *memory = varve_scene_memory(scene);
    for (size_t i = 0; i < scene->behaviours.ranked.count; i++) {
        varve_release(memory, scene->behaviours.ranked.items[i], 1, sizeof(varve_behaviour));
    }
    VARVE_DISCARD(memory, &scene->behaviours.ranked);
    VARVE_DISCARD(memory, &scene->behaviours.by_id);
}
