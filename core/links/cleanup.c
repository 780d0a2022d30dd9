/* Collecting goes through the list of deaths while that grows, so it needs no recursion, and a cycle ends at
 * an entity that is listed already. Once the list is whole, it plans the edits of the referrers that survive.
 *
 * Every order here follows from slots and names, so all worlds in one state end up in one state. */
#include "core/links/cleanup.h"

#include "core/links/referrers.h"
#include "core/world/row_reservations.h"
#include "storage/base/prefix.h"
#include "storage/rows.h"

#include <stdlib.h>

enum {
    NULLS = VARVE_POLICY_BIT(VARVE_CLEANUP_NULL),
    REMOVES = VARVE_POLICY_BIT(VARVE_CLEANUP_REMOVE),
    DESTROYS = VARVE_POLICY_BIT(VARVE_CLEANUP_DESTROY),
    PAGE = 128, /* referrers that are listed at a time */
};

/* A component that refers to an entity which dies. */
typedef struct hit {
    varve_entity entity;
    const varve_type *type;
} hit;

/* All that happens to one survivor. */
typedef struct survivor {
    varve_entity entity;
    const varve_component *cleared; /* the components whose references are cleared */
    size_t cleared_count;
    varve_row_change change; /* the components that it loses */
    varve_table *from;
    varve_table *to;
} survivor;

struct varve_cleanup_plan {
    varve_references *references;
    survivor *survivors;
    size_t count;
    varve_transitions transitions;
};

/* ---- Who dies ---- */

static bool has_policy(const varve_reference_type *entry) {
    return entry->type->shape.policies & VARVE_CLEANING_POLICIES;
}

/* The type's resource, unless it is one of the library's own, such as a queue of events. */
static const void *resource_of(const varve_world *world, const varve_type *type) {
    const void *value = type->id < world->resources.count ? world->resources.items[type->id].value : NULL;
    return value && !varve_has_prefix(type->desc.name, "varve.") ? value : NULL;
}

/* False if the type has no index that is up to date, so that lookups will scan. */
static bool catch_up(varve_world *world, varve_reference_type *entry) {
    return (entry->index || varve_reference_index_open(world, entry)) &&
           varve_field_index_update_all_writes(world, entry->index);
}

bool varve_cleanup_may_run(varve_world *world, const varve_entity *entities, size_t count) {
    varve_references *references = varve_references_of(world);
    for (size_t at = 0; references && at < references->count; at++) {
        varve_reference_type *entry = &references->types[at];
        if (!has_policy(entry)) {
            continue;
        }
        if (!catch_up(world, entry)) {
            return true;
        }
        const void *resource = resource_of(world, entry->type);
        for (size_t i = 0; i < count; i++) {
            const varve_reference_filter filter = varve_references_to(&entities[i], VARVE_CLEANING_POLICIES);
            if (varve_field_index_has(world, entry->index, entities[i]) ||
                (resource && (count > 1 || varve_references_any(entry->type, resource, &filter)))) {
                return true;
            }
        }
    }
    return !references;
}

typedef struct dying_set {
    const varve_world *world;
    uint64_t *bits;
} dying_set;

static bool is_dying(varve_entity entity, void *user) {
    const dying_set *dying = user;
    return varve_is_alive(dying->world, entity) && (dying->bits[varve_slot(entity) / 64] >> entity % 64 & 1);
}

static void mark_deaths(const dying_set *dying, const varve_deaths *deaths, bool is_set) {
    for (size_t i = 0; i < deaths->entities.count; i++) {
        const varve_entity entity = deaths->entities.items[i];
        uint64_t *word = &dying->bits[varve_slot(entity) / 64];
        *word = is_set ? *word | (uint64_t)1 << entity % 64 : 0;
    }
}

static bool reserve_bits(varve_world *world, varve_references *references) {
    const size_t words = (size_t)world->storage.head.page_count * (VARVE_PAGE_SLOTS / 64);
    if (!VARVE_RESERVE(&world->storage.memory, &references->dying, words, "the clean-up of references")) {
        return false;
    }
    while (references->dying.count < words) {
        VARVE_APPEND(&references->dying, 0);
    }
    return true;
}

typedef struct collector {
    varve_world *world;
    varve_deaths *deaths;
    dying_set dying;
    VARVE_VECTOR(hit) hits; /* in scratch memory; they may repeat, or die later */
} collector;

static const void *value_of(const varve_world *world, varve_entity entity, const varve_type *type) {
    return varve_value_in_slot(&world->storage, (varve_component){type->id}, varve_slot(entity));
}

static bool follow_referrer(collector *work, const varve_type *type, varve_entity referrer,
                            varve_entity target) {
    const varve_reference_filter destroying = varve_references_to(&target, DESTROYS);
    if (is_dying(referrer, &work->dying)) {
        return true;
    }
    if (type->shape.policies == DESTROYS ||
        varve_references_any(type, value_of(work->world, referrer, type), &destroying)) {
        varve_row_prefetch(&work->world->storage, varve_world_locate(work->world, referrer));
        return varve_deaths_add_subtree(work->world, work->deaths, referrer);
    }
    if (!VARVE_ARENA_RESERVE_ONE(&work->world->storage.memory, &work->world->scratch, &work->hits)) {
        return false;
    }
    VARVE_APPEND(&work->hits, (hit){referrer, type});
    return true;
}

static bool follow_referrers(collector *work, const varve_type *type, varve_entity target) {
    varve_entity page[PAGE];
    for (size_t count = PAGE, after = 0; count == PAGE; after = count ? varve_slot(page[count - 1]) : 0) {
        count = varve_referrers_after(work->world, target, (varve_component){type->id}, (uint32_t)after, page,
                                      PAGE);
        for (size_t i = 0; i < count; i++) {
            if (!follow_referrer(work, type, page[i], target)) {
                return false;
            }
        }
    }
    return true;
}

static bool cascade(collector *work, const varve_references *references) {
    for (size_t i = 0; i < work->deaths->entities.count; i++) {
        for (size_t at = 0; at < references->count; at++) {
            if (has_policy(&references->types[at]) &&
                !follow_referrers(work, references->types[at].type, work->deaths->entities.items[i])) {
                return false;
            }
        }
    }
    return true;
}

/* ---- Who survives ---- */

static int by_slot_and_name(const void *left, const void *right) {
    const hit *a = left, *b = right;
    if (a->entity != b->entity) {
        return varve_slot(a->entity) < varve_slot(b->entity) ? -1 : 1;
    }
    return a->type == b->type ? 0 : strcmp(a->type->desc.name, b->type->desc.name);
}

static bool loses(const survivor *edit, varve_component component) {
    for (size_t i = 0; i < edit->change.remove_count; i++) {
        if (edit->change.remove[i].id == component.id) {
            return true;
        }
    }
    return false;
}

/* Lists the types of one entity's hits in which a policy runs, but for those that the entity loses. */
static size_t list_hit_types(collector *work, const survivor *edit, const hit *hits, size_t count,
                             uint32_t policy, varve_component *out) {
    const varve_reference_filter filter = {policy, is_dying, &work->dying};
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        const varve_type *type = hits[i].type;
        out[listed].id = type->id;
        listed += (i == 0 || type != hits[i - 1].type) && !loses(edit, out[listed]) &&
                  varve_references_any(type, value_of(work->world, edit->entity, type), &filter);
    }
    return listed;
}

static varve_status reserve_clear(varve_world *world, const varve_type *type, const void *value,
                                  dying_set *dying) {
    const varve_reference_filter filter = {NULLS, is_dying, dying};
    return varve_references_reserve_clear(type, (void *)value, &filter)
               ? VARVE_OK
               : VARVE_FAIL(varve_world_host(world), VARVE_ERR_MEMORY,
                            "out of memory for the clean-up of a list in '%s'", type->desc.name);
}

static varve_status reserve_survivor(collector *work, const survivor *edit, varve_transitions *transitions) {
    varve_world *world = work->world;
    for (size_t i = 0; i < edit->change.remove_count; i++) {
        const varve_component removed = edit->change.remove[i];
        if (varve_has(world, edit->entity, removed) &&
            (!varve_removals_expect(world, removed.id, 1) ||
             !varve_transitions_add(world, transitions, VARVE_ON_REMOVE, edit->entity, removed.id))) {
            return VARVE_ERR_MEMORY;
        }
    }
    for (size_t i = 0; i < edit->cleared_count; i++) {
        const varve_type *type = varve_type_of(&world->storage, edit->cleared[i]);
        if (reserve_clear(world, type, value_of(world, edit->entity, type), &work->dying) != VARVE_OK ||
            !varve_transitions_add(world, transitions, VARVE_ON_SET, edit->entity, type->id)) {
            return VARVE_ERR_MEMORY;
        }
    }
    return VARVE_OK;
}

static varve_status plan_survivor(collector *work, varve_cleanup_plan *plan, const hit *hits, size_t count) {
    varve_world *world = work->world;
    survivor *edit = &plan->survivors[plan->count++];
    varve_component *components = varve_world_scratch(world, count + 1, sizeof *components);
    if (!components) {
        return VARVE_ERR_MEMORY;
    }
    *edit = (survivor){.entity = hits->entity, .change.remove = components};
    edit->from = edit->to = varve_entity_table(world, edit->entity);
    const size_t removed = list_hit_types(work, edit, hits, count, REMOVES, components);
    edit->change.remove_count = removed;
    const varve_status status =
        removed ? varve_row_change_plan(world, edit->from, &edit->change, &edit->to) : VARVE_OK;
    edit->cleared = components + removed;
    edit->cleared_count = list_hit_types(work, edit, hits, count, NULLS, components + removed);
    return status == VARVE_OK ? reserve_survivor(work, edit, &plan->transitions) : status;
}

/* Rows only move to narrower tables. So in this order a table gets all its new rows before it loses any,
 * which would give up the chunks reserved for them. */
static int widest_first(const void *left, const void *right) {
    const survivor *a = left, *b = right;
    if (a->from->column_count != b->from->column_count) {
        return a->from->column_count > b->from->column_count ? -1 : 1;
    }
    return varve_slot(a->entity) < varve_slot(b->entity) ? -1 : 1;
}

static varve_status reserve_moves(collector *work, varve_cleanup_plan *plan) {
    varve_table **tables = varve_world_scratch(work->world, plan->count, sizeof *tables);
    size_t count = 0;
    for (size_t i = 0; tables && i < plan->count; i++) {
        tables[count] = plan->survivors[i].to;
        count += plan->survivors[i].to != plan->survivors[i].from;
    }
    if (count > 0) {
        qsort(plan->survivors, plan->count, sizeof *plan->survivors, widest_first);
        work->deaths->table_count = 0; /* a survivor may move into a table that was to die whole */
    }
    return tables ? varve_world_reserve_rows(work->world, tables, count) : VARVE_ERR_MEMORY;
}

static varve_status plan_survivors(collector *work, varve_cleanup_plan *plan) {
    hit *hits = work->hits.items;
    const size_t count = work->hits.count;
    if (!(plan->survivors = varve_world_scratch(work->world, count, sizeof *plan->survivors))) {
        return VARVE_ERR_MEMORY;
    }
    if (count == 0) {
        return VARVE_OK;
    }
    qsort(hits, count, sizeof *hits, by_slot_and_name);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && hits[end].entity == hits[first].entity) {
            end++;
        }
        const varve_status status = is_dying(hits[first].entity, &work->dying)
                                        ? VARVE_OK
                                        : plan_survivor(work, plan, hits + first, end - first);
        if (status != VARVE_OK) {
            return status;
        }
    }
    return reserve_moves(work, plan);
}

static varve_status plan_cleanup(collector *work, varve_cleanup_plan *plan) {
    varve_status status = cascade(work, plan->references) ? plan_survivors(work, plan) : VARVE_ERR_MEMORY;
    for (size_t at = 0; status == VARVE_OK && at < plan->references->count; at++) {
        const varve_type *type = plan->references->types[at].type;
        const void *resource = resource_of(work->world, type);
        status = resource ? reserve_clear(work->world, type, resource, &work->dying) : VARVE_OK;
    }
    return status;
}

varve_status varve_cleanup_collect(varve_world *world, varve_deaths *deaths) {
    varve_references *references = varve_references_of(world);
    if (!references) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MEMORY,
                          "out of memory for the clean-up of references");
    }
    for (size_t at = 0; at < references->count; at++) {
        if (has_policy(&references->types[at])) {
            catch_up(world, &references->types[at]);
        }
    }
    varve_cleanup_plan *plan = varve_world_scratch(world, 1, sizeof *plan);
    if (!plan || !reserve_bits(world, references)) {
        return VARVE_ERR_MEMORY;
    }
    *plan = (varve_cleanup_plan){.references = references};
    collector work = {.world = world, .deaths = deaths, .dying = {world, references->dying.items}};
    mark_deaths(&work.dying, deaths, true);
    deaths->is_listed = work.dying.bits;
    const varve_status status = plan_cleanup(&work, plan);
    deaths->is_listed = NULL;
    mark_deaths(&work.dying, deaths, false);
    deaths->cleanup = plan;
    return status;
}

/* ---- Committing ---- */

static void edit_survivor(varve_world *world, const survivor *edit, dying_set *dying) {
    varve_storage *storage = &world->storage;
    const varve_reference_filter filter = {NULLS, is_dying, dying};
    for (size_t i = 0; i < edit->change.remove_count; i++) {
        if (varve_has(world, edit->entity, edit->change.remove[i])) {
            varve_value_release(world, edit->entity, varve_type_of(storage, edit->change.remove[i]), NULL);
        }
    }
    if (edit->to != edit->from) {
        varve_table_open_row(storage, edit->to);
        varve_row_move(storage, edit->entity, varve_world_locate(world, edit->entity), edit->to);
    }
    for (size_t i = 0; i < edit->cleared_count; i++) {
        varve_references_clear(varve_type_of(storage, edit->cleared[i]),
                               varve_get_mut(world, edit->entity, edit->cleared[i]), &filter);
    }
}

static void edit_resources(varve_world *world, dying_set *dying) {
    const varve_references *references = varve_references_of(world);
    const varve_reference_filter nulls = {NULLS, is_dying, dying},
                                 drops = {REMOVES | DESTROYS, is_dying, dying};
    for (size_t at = 0; references && at < references->count; at++) {
        const varve_reference_type entry = references->types[at];
        const void *resource = resource_of(world, entry.type);
        if (resource && varve_references_any(entry.type, resource, &drops)) {
            varve_resources_drop(world, entry.component);
        } else if (resource && varve_references_any(entry.type, resource, &nulls)) {
            varve_references_clear(entry.type, varve_resource_mut(world, entry.component), &nulls);
        }
    }
}

void varve_cleanup_commit(varve_world *world, const varve_deaths *deaths) {
    varve_cleanup_plan *plan = deaths->cleanup;
    const survivor *end = plan->survivors + plan->count;
    varve_transitions_announce(world, &plan->transitions, VARVE_ON_LEAVE);
    for (const survivor *edit = plan->survivors; edit < end; edit++) {
        for (size_t i = 0; i < edit->change.remove_count; i++) {
            if (varve_has(world, edit->entity, edit->change.remove[i])) {
                varve_notify(world, VARVE_ON_REMOVE, edit->entity, edit->change.remove[i].id);
            }
        }
    }
    dying_set dying = {world, plan->references->dying.items};
    mark_deaths(&dying, deaths, true);
    for (const survivor *edit = plan->survivors; edit < end; edit++) {
        edit_survivor(world, edit, &dying);
    }
    edit_resources(world, &dying);
    mark_deaths(&dying, deaths, false);
    for (const survivor *edit = plan->survivors; edit < end; edit++) {
        for (size_t i = 0; i < edit->cleared_count; i++) {
            varve_notify(world, VARVE_ON_SET, edit->entity, edit->cleared[i].id);
        }
    }
    varve_transitions_announce(world, &plan->transitions, VARVE_ON_ENTER);
}
