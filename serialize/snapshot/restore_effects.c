#include "serialize/snapshot/restore.h"

#include "core/world/purge.h"
#include "storage/rows.h"

typedef struct finder {
    varve_restore *restore;
    varve_restore_effect **tail;
} finder;

static bool add_effect(finder *find, uint32_t event, varve_entity entity, uint32_t id) {
    varve_restore_effect *effect = varve_world_scratch(find->restore->world, 1, sizeof *effect);
    if (effect) {
        *effect = (varve_restore_effect){NULL, entity, event, id};
        *find->tail = effect;
        find->tail = &effect->next;
    }
    return effect != NULL;
}

/* The first that dies of this entity and its later siblings, or 0. */
static varve_entity first_dying(const varve_restore *restore, varve_entity entity) {
    while (entity && varve_snapshot_is_alive(restore->snapshot, entity)) {
        entity = varve_next_sibling(restore->world, entity);
    }
    return entity;
}

static varve_entity deepest_dying(const varve_restore *restore, varve_entity entity) {
    for (varve_entity child; (child = first_dying(restore, varve_first_child(restore->world, entity)));) {
        entity = child;
    }
    return entity;
}

/* The deaths of an entity whose parent stays and of those that go with it, children first. */
static bool find_deaths(finder *find, varve_entity top) {
    const varve_restore *restore = find->restore;
    varve_entity entity = deepest_dying(restore, top);
    while (add_effect(find, VARVE_ON_DESTROY, entity, 0) &&
           varve_removals_expect_death(restore->world, entity)) {
        if (entity == top) {
            return true;
        }
        const varve_entity sibling = first_dying(restore, varve_next_sibling(restore->world, entity));
        entity = sibling ? deepest_dying(restore, sibling) : varve_parent(restore->world, entity);
    }
    return false;
}

static bool find_departure(finder *find, const varve_restore_job *job, varve_entity entity) {
    varve_world *world = find->restore->world;
    const varve_image *image = varve_snapshot_locate(find->restore->snapshot, entity).image;
    if (!image) {
        const varve_entity parent = varve_parent(world, entity);
        return (parent && !varve_snapshot_is_alive(find->restore->snapshot, parent)) ||
               find_deaths(find, entity);
    }
    bool found = true;
    for (uint32_t column = 1; found && image != job->image && column < job->table->column_count; column++) {
        const varve_type *type = job->table->types[column];
        if (varve_world_watches(world, type->id) && !varve_image_column(image, type->desc.name)) {
            found = add_effect(find, VARVE_ON_REMOVE, entity, type->id) &&
                    varve_removals_expect(world, type->id, 1);
        }
    }
    return found;
}

static bool find_departures(finder *find, const varve_restore_job *job) {
    for (varve_restore_runs runs =
             varve_restore_runs_of(find->restore, job->table, 0, job->table->rows.count);
         varve_restore_next_run(&runs);) {
        for (uint32_t row = runs.first; row < runs.end; row++) {
            if (!find_departure(find, job, varve_table_entity(job->table, row))) {
                return false;
            }
        }
    }
    return true;
}

static bool find_arrivals(finder *find, const varve_restore_job *job, uint32_t column) {
    const varve_type *type = job->table->types[column];
    for (varve_restore_runs runs = varve_restore_runs_of(find->restore, job->table, column, job->count);
         varve_restore_next_run(&runs);) {
        for (uint32_t row = runs.first; row < runs.end; row++) {
            const varve_entity entity = varve_image_entity(job->image, row);
            const char *present = varve_get(find->restore->world, entity, (varve_component){type->id});
            if ((!present ||
                 !varve_values_agree(type, present, varve_image_value(job->image, column, row), 1, false)) &&
                !add_effect(find, present ? VARVE_ON_SET : VARVE_ON_ADD, entity, type->id)) {
                return false;
            }
        }
    }
    return true;
}

bool varve_restore_find_effects(varve_restore *restore) {
    const varve_world *world = restore->world;
    const bool hears_departures =
        restore->notifies || world->removals.count > 0 || world->storage.locals.count > 0;
    finder departures = {restore, &restore->departures};
    finder arrivals = {restore, &restore->arrivals};
    bool found = true;
    for (size_t i = 0; found && hears_departures && i < restore->job_count; i++) {
        const varve_restore_job *job = &restore->jobs[i];
        found = find_departures(&departures, job);
        for (uint32_t column = 1; found && restore->notifies && column < job->table->column_count; column++) {
            found = !varve_observers_want(&world->observers, VARVE_ON_ADD | VARVE_ON_SET,
                                          job->table->columns[column].id) ||
                    find_arrivals(&arrivals, job, column);
        }
    }
    return found;
}

void varve_restore_announce(const varve_restore *restore, const varve_restore_effect *effects) {
    for (const varve_restore_effect *effect = effects; restore->notifies && effect; effect = effect->next) {
        if (effect->event == VARVE_ON_DESTROY) {
            varve_notify_death(restore->world, effect->entity);
        } else {
            varve_notify(restore->world, effect->event, effect->entity, effect->id);
        }
    }
}

void varve_restore_record_departures(const varve_restore *restore) {
    for (const varve_restore_effect *effect = restore->departures; effect; effect = effect->next) {
        if (effect->event == VARVE_ON_DESTROY) {
            varve_removals_record_death(restore->world, effect->entity);
            varve_purge_locals(&restore->world->storage, effect->entity, 0);
        } else {
            varve_removals_record(restore->world, effect->id, effect->entity);
        }
    }
}
