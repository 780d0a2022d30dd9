/* Works out what a restore does to each entity, for observers, removal readers and local components.
 *
 * Farewells are the deaths and removals, and are announced before the commit. Greetings are the adds and
 * sets, and are announced after it. Only what the snapshot lacks dies: a restore never cascades. */
#include "core/world/lifecycle.h"
#include "serialize/snapshot/restore.h"
#include "serialize/snapshot/view.h"
#include "storage/rows.h"
#include "storage/types/compare.h"

#include <stdlib.h>

typedef struct finder {
    varve_restore *restore;
    varve_restore_effect **tail;
} finder;

static bool add_transition(varve_restore *restore, uint32_t event, varve_entity entity, uint32_t id) {
    return !restore->notifies ||
           varve_transitions_add(restore->world, &restore->transitions, event, entity, id);
}

static bool add_effect(finder *find, uint32_t event, varve_entity entity, uint32_t id) {
    varve_restore_effect *effect = varve_world_scratch(find->restore->world, 1, sizeof *effect);
    if (effect) {
        *effect = (varve_restore_effect){NULL, entity, event, id};
        *find->tail = effect;
        find->tail = &effect->next;
    }
    return effect && (event == VARVE_ON_DESTROY || add_transition(find->restore, event, entity, id));
}

/* Of this entity and its later siblings, the first that the snapshot lacks, or 0. */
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

/* Lists the deaths of `top`, whose parent survives, and of its descendants that die too, children first. */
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

static bool find_farewell(finder *find, const varve_table *table, varve_entity entity) {
    varve_world *world = find->restore->world;
    const varve_snapshot *snapshot = find->restore->snapshot;
    const varve_layer *layer =
        varve_snapshot_chunk(snapshot, varve_snapshot_locate(snapshot, entity) >> VARVE_ROW_BITS);
    if (!layer) {
        const varve_entity parent = varve_parent(world, entity);
        return (parent && !varve_snapshot_is_alive(snapshot, parent)) || find_deaths(find, entity);
    }
    const varve_archetype *then = varve_layer_archetype(layer);
    bool found = true;
    for (uint32_t column = 1; found && then != table->archetype && column < table->column_count; column++) {
        const varve_type *type = table->types[column];
        if (varve_loss_is_watched(world, type->id) && !varve_archetype_column(then, type->desc.name)) {
            found = add_effect(find, VARVE_ON_REMOVE, entity, type->id) &&
                    varve_removals_expect(world, type->id, 1);
        }
    }
    return found;
}

/* Lists the farewells of one chunk of the world. `then` is the snapshot's chunk with the same number. */
static bool find_farewells(finder *find, const varve_view_chunk *now, const varve_view_chunk *then) {
    varve_row_set rows;
    varve_chunks_unshared_rows(now, then, 0, now->count, &rows);
    const bool is_twin = then->archetype == now->archetype;
    for (uint32_t row, end = 0; varve_row_set_next(&rows, &row, &end);) {
        for (; row < end; row++) {
            const varve_entity entity = varve_view_entity(now, row);
            if (!(is_twin && row < then->count && varve_view_entity(then, row) == entity) &&
                !find_farewell(find, varve_table_of(now->live), entity)) {
                return false;
            }
        }
    }
    return true;
}

/* Whether observers need not hear that one value replaces the other. Owning values with neither fields nor an
 * equal hook cannot be compared, nor can those that are partly declared, and `saved` is NULL if it could not
 * be read. */
static bool is_same_value(const varve_type *type, const char *present, const char *saved) {
    if (type->desc.partly_declared && !type->desc.equal) {
        return saved && !type->owns && memcmp(present, saved, type->desc.size) == 0;
    }
    return saved && (!type->owns || type->shape.field_count > 0 || type->desc.equal) &&
           varve_type_equal(type, present, saved);
}

/* Lists the greetings of one column of a chunk of the snapshot. If the snapshot is the world's own, boxed
 * values that are replaced are left to find_edited. */
static bool find_greetings(finder *find, const varve_view_chunk *then, const varve_view_chunk *now,
                           uint32_t column) {
    const varve_restore *restore = find->restore;
    const varve_type *type = varve_restore_type(restore, then->archetype->types[column]);
    if (!varve_observers_want(&restore->world->observers, VARVE_GAIN_EVENTS | VARVE_SET_EVENTS, type->id)) {
        return true;
    }
    const bool skips_sets = (type->is_boxed && restore->base) ||
                            !varve_observers_want(&restore->world->observers, VARVE_SET_EVENTS, type->id);
    varve_row_set rows;
    varve_chunks_unshared_rows(then, now, column, then->count, &rows);
    for (uint32_t row, end = 0; varve_row_set_next(&rows, &row, &end);) {
        for (; row < end; row++) {
            const varve_entity entity = varve_view_entity(then, row);
            const char *present = varve_get(restore->world, entity, (varve_component){type->id});
            if (present &&
                (skips_sets || is_same_value(type, present, varve_view_value(then, column, row)))) {
                continue;
            }
            if (!add_effect(find, present ? VARVE_ON_SET : VARVE_ON_ADD, entity, type->id)) {
                return false;
            }
        }
    }
    return true;
}

static bool find_edited(finder *find) {
    for (const varve_value_edit *edit = find->restore->edits; edit; edit = edit->next) {
        const varve_live_value *live = &edit->site.live;
        if (edit->box && live->entity &&
            varve_observers_want(&find->restore->world->observers, VARVE_SET_EVENTS, live->type->id) &&
            (varve_box_of(edit->box)->is_paged ||
             !is_same_value(live->type, live->data, varve_box_bytes(edit->box))) &&
            !add_effect(find, VARVE_ON_SET, live->entity, live->type->id)) {
            return false;
        }
    }
    return true;
}

/* What dies is listed with the chunks. A switch is no component of the program's, so only observers of
 * queries hear of it. */
static bool find_sparse_farewell(const varve_sparse_change *change, void *user) {
    finder *find = user;
    varve_world *world = find->restore->world;
    const varve_type *type = change->set->type;
    if (!change->leaving || change->coming || !(type->is_switch || varve_loss_is_watched(world, type->id)) ||
        !varve_snapshot_is_alive(find->restore->snapshot, change->leaving)) {
        return true;
    }
    if (type->is_switch) {
        return add_transition(find->restore, VARVE_ON_REMOVE, change->leaving, type->id);
    }
    return add_effect(find, VARVE_ON_REMOVE, change->leaving, type->id) &&
           varve_removals_expect(world, type->id, 1);
}

static bool find_sparse_greeting(const varve_sparse_change *change, void *user) {
    finder *find = user;
    const varve_type *type = change->set->type;
    const uint32_t event = change->leaving == change->coming ? VARVE_ON_SET : VARVE_ON_ADD;
    if (change->coming && type->is_switch && event == VARVE_ON_ADD) {
        return add_transition(find->restore, event, change->coming, type->id);
    }
    if (!change->coming || type->is_switch ||
        !varve_observers_want(&find->restore->world->observers,
                              event == VARVE_ON_ADD ? VARVE_GAIN_EVENTS : VARVE_SET_EVENTS, type->id)) {
        return true;
    }
    if (event == VARVE_ON_SET &&
        is_same_value(type, varve_sparse_set_find(change->set, change->leaving),
                      change->box ? varve_box_value(find->restore->snapshot, change->box) : change->value)) {
        return true;
    }
    return add_effect(find, event, change->coming, type->id);
}

typedef struct greeting {
    varve_restore_effect *effect;
    const char *name;
} greeting;

static int compare_greetings(const void *left, const void *right) {
    const greeting *a = left, *b = right;
    const uint32_t slot = varve_slot(a->effect->entity), other = varve_slot(b->effect->entity);
    return slot == other ? strcmp(a->name, b->name) : slot < other ? -1 : 1;
}

/* Sorts greetings by slot, then by component name. They were found chunk by chunk, but the order of notices
 * must not depend on the chunk size. */
static bool sort_greetings(varve_restore *restore) {
    size_t count = 0;
    for (const varve_restore_effect *effect = restore->greetings; effect; effect = effect->next) {
        count++;
    }
    if (count < 2) {
        return true;
    }
    greeting *sorted = varve_world_scratch(restore->world, count, sizeof *sorted), *end = sorted;
    if (!sorted) {
        return false;
    }
    for (varve_restore_effect *effect = restore->greetings; effect; effect = effect->next) {
        *end++ = (greeting){
            effect, varve_type_of(&restore->world->storage, (varve_component){effect->id})->desc.name};
    }
    qsort(sorted, count, sizeof *sorted, compare_greetings);
    for (restore->greetings = NULL; end > sorted;) {
        varve_restore_effect *effect = (--end)->effect;
        effect->next = restore->greetings;
        restore->greetings = effect;
    }
    return true;
}

/* Goes through one view's chunks in iteration order, so that notices do not depend on how they are numbered.
 */
static bool find_in_chunks(finder *find, const varve_view *view, const varve_view *other) {
    varve_world *world = find->restore->world;
    varve_view_tables tables;
    bool found = varve_view_list_unshared(view, other, &world->storage.memory, &world->scratch, &tables);
    for (size_t i = 0; found && i < tables.count; i++) {
        for (uint32_t at = 0; found && at < tables.items[i].chunk_count; at++) {
            const varve_view_chunk *chunk = &tables.items[i].chunks[at];
            const varve_view_chunk twin = varve_view_chunk_at(other, chunk->number);
            found = !view->world || find_farewells(find, chunk, &twin);
            for (uint32_t column = 1; found && !view->world && column < chunk->column_count; column++) {
                found = find_greetings(find, chunk, &twin, column);
            }
        }
    }
    return found;
}

/* ---- Births and moves, which are found in the index ---- */

/* The sibling before a slot in one view, among those that have the same parent in the other too. */
static uint32_t previous_stayer(const varve_view *view, const varve_view *other, uint32_t slot) {
    const varve_entity parent = varve_view_parent(view, slot);
    while ((slot = varve_slot(varve_view_previous_sibling(view, slot))) &&
           (varve_view_entity_at(view, slot) != varve_view_entity_at(other, slot) ||
            varve_view_parent(other, slot) != parent)) {
    }
    return slot;
}

static bool find_in_page(uint32_t page, void *user) {
    varve_restore *restore = user;
    const varve_view now = {restore->base, restore->world}, then = {restore->snapshot, NULL};
    const varve_view_groups unshared = varve_views_unshared_groups(&now, &then, page);
    for (uint32_t at = 0; at < VARVE_PAGE_SLOTS; at++) {
        const uint32_t slot = page << VARVE_PAGE_SLOT_BITS | at;
        const bool may_differ = (unshared.records | unshared.links) >> varve_slot_group_of(slot) & 1;
        const varve_entity entity = may_differ ? varve_view_entity_at(&then, slot) : 0;
        const bool is_new = entity && !varve_is_alive(restore->world, entity);
        if ((is_new ||
             (entity && (varve_view_parent(&now, slot) != varve_view_parent(&then, slot) ||
                         previous_stayer(&now, &then, slot) != previous_stayer(&then, &now, slot)))) &&
            !add_transition(restore, is_new ? VARVE_ON_ENTER : VARVE_ON_REPARENT, entity, 0)) {
            return false;
        }
        at |= may_differ ? 0 : VARVE_SLOT_GROUP_SIZE - 1;
    }
    return true;
}

/* A birth is found by its components, unless some query asks for none. */
static bool find_in_index(varve_restore *restore, const varve_view *now, const varve_view *then) {
    const varve_observers *observers = &restore->world->observers;
    return !((observers->any_events & VARVE_ON_REPARENT) ||
             varve_observers_want(observers, VARVE_MATCHES_LIFE, 0)) ||
           varve_views_each_unshared(now, then, VARVE_PART_INDEX, find_in_page, restore);
}

/* ---- All of it ---- */

bool varve_restore_find_effects(varve_restore *restore) {
    const varve_world *world = restore->world;
    assert(world);
    const varve_view now = {restore->base, world}, then = {restore->snapshot, NULL};
    finder farewells = {restore, &restore->farewells}, greetings = {restore, &restore->greetings};
    restore->transitions.needs_sort = true;
    /* A hook may yet give a local component to an entity that dies. */
    if (!restore->notifies && !restore->expects_hooks && !varve_removals_have_readers(&world->removals) &&
        !varve_storage_has_local_values(&world->storage)) {
        return true;
    }
    return find_in_chunks(&farewells, &now, &then) &&
           varve_each_sparse_change(restore, find_sparse_farewell, &farewells) &&
           (!restore->notifies || (find_in_chunks(&greetings, &then, &now) && find_edited(&greetings) &&
                                   varve_each_sparse_change(restore, find_sparse_greeting, &greetings) &&
                                   sort_greetings(restore) && find_in_index(restore, &now, &then)));
}

static void announce(const varve_restore *restore, const varve_restore_effect *effects) {
    for (const varve_restore_effect *effect = effects; restore->notifies && effect; effect = effect->next) {
        if (effect->event == VARVE_ON_DESTROY) {
            varve_death_announce(restore->world, effect->entity);
        } else {
            varve_notify(restore->world, effect->event, effect->entity, effect->id);
        }
    }
}

void varve_restore_announce_farewells(varve_restore *restore) {
    varve_transitions_announce(restore->world, &restore->transitions, VARVE_ON_LEAVE);
    announce(restore, restore->farewells);
}

void varve_restore_announce_greetings(varve_restore *restore) {
    announce(restore, restore->greetings);
    varve_transitions_announce(restore->world, &restore->transitions, VARVE_ON_ENTER);
}

void varve_restore_record_farewells(const varve_restore *restore) {
    for (const varve_restore_effect *effect = restore->farewells; effect; effect = effect->next) {
        if (effect->event == VARVE_ON_DESTROY) {
            varve_death_release_local(restore->world, effect->entity);
        } else {
            varve_removals_record(restore->world, effect->id, effect->entity);
        }
    }
}
