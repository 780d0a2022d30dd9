#include "core/links/tagging.h"

#include "core/world/scratch_memory.h"
#include "storage/rows.h"

/* A table may be reserved in only once, so its arrivals are counted first. */
typedef struct varve_tag_destination {
    struct varve_tag_destination *next;
    varve_table *table;
    size_t count;
} destination;

typedef struct varve_tag_move {
    struct varve_tag_move *next;
    varve_entity entity;
    const varve_table *from;
    varve_table *to;
    uint16_t gains, losses; /* a bit for each of the plan's tags */
} move;

/* The keys are addresses, so the first match is the right one. */
static destination *find_destination(const varve_tagging *plan, const varve_table *table) {
    return varve_map_next(&plan->destination_of, (uintptr_t)table, &(size_t){0});
}

/* ---- Listing ---- */

varve_status varve_tagging_open(varve_tagging *plan, varve_world *world) {
    *plan = (varve_tagging){.tags = {VARVE_PREFAB, VARVE_DISABLED}, .tag_count = VARVE_INHERITED_KINDS};
    const varve_status status = varve_inheritance_open(&plan->rules, world);
    for (size_t i = 0; i < plan->rules.count; i++) {
        plan->tags[plan->tag_count++] = plan->rules.tags[i].source;
        plan->tags[plan->tag_count++] = plan->rules.tags[i].marker;
        plan->tags[plan->tag_count++] = plan->rules.tags[i].kept;
    }
    return status;
}

static bool count_arrival(varve_tagging *plan, varve_table *table) {
    destination *found = find_destination(plan, table);
    if (!found) {
        varve_memory scratch = varve_scratch_memory(plan->rules.world);
        found = varve_world_scratch(plan->rules.world, 1, sizeof *found);
        if (!found || !varve_map_reserve(&scratch, &plan->destination_of, 1, "a subtree")) {
            return false;
        }
        *found = (destination){plan->destinations, table, 0};
        plan->destinations = found;
        varve_map_insert(&plan->destination_of, (uintptr_t)table, found);
    }
    found->count++;
    return true;
}

/* Finds which tags a move changes, and reserves for those who watch them. */
static bool expect_changes(varve_tagging *plan, move *step) {
    varve_world *world = plan->rules.world;
    for (size_t i = 0; i < plan->tag_count; i++) {
        const uint32_t id = plan->tags[i].id;
        const bool gains = varve_table_has(step->to, id);
        if (gains == varve_table_has(step->from, id)) {
            continue;
        }
        *(gains ? &step->gains : &step->losses) |= (uint16_t)(1U << i);
        if (!plan->is_unannounced &&
            !((gains || varve_removals_expect(world, id, 1)) &&
              varve_transitions_add(world, &plan->transitions, gains ? VARVE_ON_ADD : VARVE_ON_REMOVE,
                                    step->entity, id))) {
            return false;
        }
    }
    return true;
}

varve_status varve_tagging_list(varve_tagging *plan, varve_entity entity, varve_table *to) {
    const varve_table *from = varve_entity_table(plan->rules.world, entity);
    if (from == to) {
        return VARVE_OK;
    }
    move *step = varve_world_scratch(plan->rules.world, 1, sizeof *step);
    if (!step) {
        return VARVE_ERR_MEMORY;
    }
    *step = (move){.entity = entity, .from = from, .to = to};
    *(plan->last ? &plan->last->next : &plan->first) = step;
    plan->last = step;
    return count_arrival(plan, to) && expect_changes(plan, step) ? VARVE_OK : VARVE_ERR_MEMORY;
}

varve_status varve_tagging_inherit(varve_tagging *plan, varve_entity root, varve_entity parent,
                                   varve_table *table) {
    const varve_world *world = plan->rules.world;
    const varve_index *index = &world->storage.index;
    const uint32_t top = varve_slot(root);
    varve_inheritance_begin(&plan->rules, top, parent);
    for (uint32_t slot = top; slot;) {
        const varve_entity entity = varve_handle_at(index, slot);
        varve_table *const before = slot == top && table ? table : varve_entity_table(world, entity);
        varve_table *after = before;
        varve_status status = varve_inheritance_step(&plan->rules, slot, &after);
        if (status != VARVE_OK || (status = varve_tagging_list(plan, entity, after)) != VARVE_OK) {
            return status;
        }
        slot = after == before ? varve_next_beside(index, top, slot) : varve_next_below(index, top, slot);
    }
    return VARVE_OK;
}

varve_status varve_tagging_reserve(varve_tagging *plan) {
    for (const destination *each = plan->destinations; each; each = each->next) {
        const varve_status status =
            varve_table_reserve(&plan->rules.world->storage, each->table, each->count);
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

/* ---- Committing ---- */

static void notify_moves(const varve_tagging *plan, uint32_t event) {
    varve_world *world = plan->rules.world;
    const bool is_heard = !plan->is_unannounced && world->observers.list.count > 0;
    for (const move *step = is_heard ? plan->first : NULL; step; step = step->next) {
        for (uint32_t tags = event == VARVE_ON_ADD ? step->gains : step->losses; tags; tags &= tags - 1) {
            varve_notify(world, event, step->entity, plan->tags[varve_lowest_bit(tags)].id);
        }
    }
}

static void move_row(const varve_tagging *plan, const move *step) {
    varve_world *world = plan->rules.world;
    varve_storage *storage = &world->storage;
    const uint32_t location = varve_table_open_row(storage, step->to), row = varve_row_at(location);
    for (uint32_t tags = step->gains; tags; tags &= tags - 1) {
        varve_stamp_added(storage, varve_chunk_at(storage, location),
                          varve_table_column(step->to, plan->tags[varve_lowest_bit(tags)].id), row, row + 1);
    }
    for (uint32_t tags = plan->is_unannounced ? 0 : step->losses; tags; tags &= tags - 1) {
        varve_removals_record(world, plan->tags[varve_lowest_bit(tags)].id, step->entity);
    }
    varve_row_move(storage, step->entity, varve_world_locate(world, step->entity), step->to);
}

/* A table that shrinks gives back the chunks that were reserved for it, so one that both gains and loses rows
 * gains first. Each kind of tag changes in one direction, so no such table sends rows to another. */
static void move_rows(const varve_tagging *plan) {
    const bool may_chain = plan->rules.count > 1;
    for (const move *step = plan->first; step; step = step->next) {
        if (!may_chain || !find_destination(plan, step->from)) {
            move_row(plan, step);
        }
    }
    for (const move *step = may_chain ? plan->first : NULL; step; step = step->next) {
        if (find_destination(plan, step->from)) {
            assert(varve_entity_table(plan->rules.world, step->entity) == step->from);
            move_row(plan, step);
        }
    }
}

void varve_tagging_begin(varve_tagging *plan) {
    varve_transitions_announce(plan->rules.world, &plan->transitions, VARVE_ON_LEAVE);
    notify_moves(plan, VARVE_ON_REMOVE);
    move_rows(plan);
}

void varve_tagging_finish(varve_tagging *plan) {
    notify_moves(plan, VARVE_ON_ADD);
    varve_transitions_announce(plan->rules.world, &plan->transitions, VARVE_ON_ENTER);
}

/* ---- After a load or a diff ---- */

static varve_status reconcile_one(const varve_tagging *empty, varve_entity entity) {
    varve_world *world = empty->rules.world;
    varve_tagging plan = *empty;
    varve_status status = varve_tagging_inherit(&plan, entity, varve_parent(world, entity), NULL);
    if (status != VARVE_OK || !plan.first || (status = varve_tagging_reserve(&plan)) != VARVE_OK) {
        return status;
    }
    varve_tagging_begin(&plan);
    varve_tagging_finish(&plan);
    varve_storage_release_reserved(&world->storage);
    return VARVE_OK;
}

/* All gains come before any loss, so that no entity shows to queries on the way from one cover to another. */
varve_status varve_tagging_reconcile(varve_world *world, const varve_entity *entities, size_t count,
                                     bool is_unannounced) {
    varve_tagging empty;
    varve_storage_release_reserved(&world->storage);
    varve_status status = varve_tagging_open(&empty, world);
    empty.is_unannounced = is_unannounced;
    for (int pass = 0; pass < 2; pass++) {
        empty.rules.skips_losses = pass == 0;
        empty.rules.skips_gains = pass == 1;
        for (size_t i = 0; status == VARVE_OK && i < count; i++) {
            status = varve_is_alive(world, entities[i]) ? reconcile_one(&empty, entities[i]) : VARVE_OK;
        }
    }
    return status == VARVE_OK
               ? VARVE_OK
               : VARVE_FAIL(
                     varve_world_host(world), VARVE_ERR_PARTIAL,
                     "the entities are in place, but some do not inherit what they should until they are "
                     "next given a parent: %s",
                     varve_last_error(world)->message);
}
