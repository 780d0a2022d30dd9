/* Creates, reads and destroys diffs, and keeps their copies of types. */
#include "serialize/diff/diff.h"

#include <assert.h>

/* ---- Reading ---- */

size_t varve_diff_count(const varve_diff *diff) {
    return diff ? diff->count : 0;
}

const varve_diff_entry *varve_diff_at(const varve_diff *diff, size_t index) {
    return index < varve_diff_count(diff) ? varve_diff_entry_at(diff, index) : NULL;
}

bool varve_diff_find_field(const varve_diff_entry *entry, const void *value, varve_place *place) {
    bool is_length;
    varve_error cause;
    *place = varve_shape_place(&varve_diff_type(entry)->shape, value, 0);
    return !entry->field || !entry->field[0] ||
           varve_place_follow(place, entry->field - 1, &is_length, &cause);
}

/* ---- What it owns ---- */

typedef struct met_type {
    const varve_type *first;
    const varve_type *checked; /* the other side's, once it has been found to agree */
    varve_kept_type kept;      /* zero until an entry needs it */
} met_type;

static met_type *meet(varve_comparison *compare, const varve_type *type) {
    varve_memory *memory = &compare->diff->memory;
    size_t probe = 0;
    met_type *met;
    while ((met = varve_map_next(&compare->types, type->name_hash, &probe))) {
        if (type == met->first || type == met->checked) {
            return met;
        }
        if (strcmp(type->desc.name, met->first->desc.name) == 0) {
            if (varve_type_match(memory->host, met->first, type, VARVE_UNHASHED | VARVE_SPARSE) != VARVE_OK) {
                return NULL;
            }
            met->checked = type;
            return met;
        }
    }
    if (varve_map_reserve(memory, &compare->types, 1, VARVE_DIFF_PURPOSE) &&
        (met = varve_comparison_scratch(compare, 1, sizeof *met))) {
        *met = (met_type){.first = type};
        varve_map_insert(&compare->types, type->name_hash, met);
    }
    return met;
}

bool varve_comparison_meet(varve_comparison *compare, const varve_type *type) {
    return meet(compare, type) != NULL;
}

static bool copy_type(varve_comparison *compare, const varve_type *type, varve_kept_type *kept) {
    varve_diff *diff = compare->diff;
    const char **paths = varve_comparison_scratch(compare, type->shape.field_count, sizeof *paths);
    varve_type *copy;
    if (!paths || !VARVE_RESERVE(&diff->memory, &diff->types, diff->types.count + 1, VARVE_DIFF_PURPOSE) ||
        varve_type_create_like(&diff->memory, type, (uint32_t)diff->types.count, &copy) != VARVE_OK) {
        return false;
    }
    varve_type_share_lease(copy, type);
    VARVE_APPEND(&diff->types, copy);
    memset(paths, 0, type->shape.field_count * sizeof *paths);
    *kept = (varve_kept_type){copy, paths};
    return true;
}

const varve_kept_type *varve_comparison_find_kept_type(varve_comparison *compare, const varve_type *type) {
    met_type *met = meet(compare, type);
    if (!met || (!met->kept.type && !copy_type(compare, type, &met->kept))) {
        return NULL;
    }
    compare->recent[type->id % VARVE_DIFF_RECENT_TYPES] = (varve_recent_type){type, &met->kept};
    return &met->kept;
}

bool varve_comparison_add_batch(varve_comparison *compare) {
    assert(compare->diff->count == compare->diff->batches.count * VARVE_DIFF_BATCH);
    varve_diff *diff = compare->diff;
    const size_t size = VARVE_DIFF_BATCH * sizeof(varve_diff_record);
    void *batch = varve_arena_take(&diff->memory, &diff->values, size, VARVE_PLAIN_ALIGN, VARVE_DIFF_PURPOSE);
    if (!batch ||
        !VARVE_RESERVE(&diff->memory, &diff->batches, diff->batches.count + 1, VARVE_DIFF_PURPOSE)) {
        return false;
    }
    VARVE_APPEND(&diff->batches, memset(batch, 0, size));
    return true;
}

void varve_diff_destroy(varve_diff *diff) {
    if (!diff || !varve_let_go(&diff->holds)) {
        return;
    }
    varve_memory memory = diff->memory;
    for (size_t i = 0; i < diff->owned.count; i++) {
        varve_type_destroy(memory.host, diff->owned.items[i].type, diff->owned.items[i].value, 1);
    }
    for (size_t i = 0; i < diff->types.count; i++) {
        varve_type_release(&memory, diff->types.items[i]);
    }
    VARVE_DISCARD(&memory, &diff->batches);
    VARVE_DISCARD(&memory, &diff->types);
    VARVE_DISCARD(&memory, &diff->owned);
    varve_arena_discard(&memory, &diff->values);
    varve_release(&memory, diff, 1, sizeof *diff);
}

/* ---- Making one ---- */

/* Keeps a snapshot from being destroyed by the copy hooks that run while it is read. */
static void hold_side(const varve_view *side) {
    if (side->saved) {
        varve_snapshot_enter(side->saved);
    }
}

static void let_go_of_side(const varve_view *side) {
    if (side->saved) {
        varve_snapshot_leave(side->saved);
    }
}

bool varve_comparison_begin(varve_comparison *compare, varve_view before, varve_view after,
                            varve_allocator allocator, varve_host *host) {
    varve_memory memory = {.allocator = allocator, .host = host};
    varve_diff *diff = varve_allocate(&memory, 1, sizeof *diff, VARVE_DIFF_PURPOSE);
    *compare = (varve_comparison){.diff = diff, .before = before, .after = after};
    if (!diff) {
        return false;
    }
    diff->memory = memory;
    hold_side(&before);
    hold_side(&after);
    varve_suspects_init(&compare->suspects, &diff->memory, &compare->scratch,
                        VARVE_MAX(varve_view_page_count(&before), varve_view_page_count(&after)));
    return true;
}

varve_diff *varve_comparison_end(varve_comparison *compare, bool keep) {
    varve_diff *diff = compare->diff;
    let_go_of_side(&compare->before);
    let_go_of_side(&compare->after);
    varve_arena_discard(&diff->memory, &compare->scratch);
    varve_map_discard(&diff->memory, &compare->types);
    VARVE_DISCARD(&diff->memory, &compare->resources);
    varve_diff_filter_discard(&diff->memory, &compare->filter);
    if (!keep) {
        varve_diff_destroy(diff);
        return NULL;
    }
    diff->memory.host = NULL;
    return diff;
}

static bool list_differences(varve_comparison *compare, const varve_diff_desc *desc) {
    const bool is_limited = varve_diff_filter_limits(&compare->filter);
    compare->keeps_fields_only = desc->fields_only;
    return varve_diff_search(compare) && (is_limited || varve_diff_order(compare)) &&
           varve_diff_list_entities(compare) && varve_diff_list_resources(compare) &&
           (is_limited || desc->flags & VARVE_DIFF_PRESENT || varve_diff_list_future(compare));
}

varve_diff *varve_diff_views(varve_view before, varve_view after, const varve_diff_desc *desc,
                             const varve_allocator *allocator, varve_host *host) {
    static const varve_diff_desc defaults;
    desc = desc ? desc : &defaults;
    if ((!before.world && !before.saved) || (!after.world && !after.saved)) {
        varve_report(host, VARVE_ERR_ARGUMENT, "cannot make a diff: the snapshot is NULL");
        return NULL;
    }
    const uint32_t unknown = desc->flags & ~(uint32_t)VARVE_DIFF_PRESENT;
    if (unknown) {
        varve_report(host, VARVE_ERR_ARGUMENT, "flags 0x%" PRIx32 " are not for a diff", unknown);
        return NULL;
    }
    const varve_world *world = before.world ? before.world : after.world;
    varve_comparison compare;
    if (!allocator) {
        allocator = world ? &world->storage.memory.allocator : &after.saved->store->memory.allocator;
    }
    if (!varve_comparison_begin(&compare, before, after, *allocator, host)) {
        return NULL;
    }
    const bool listed =
        varve_diff_filter_fill(&compare.diff->memory, &compare.filter, desc, &before, &after) &&
        list_differences(&compare, desc);
    return varve_comparison_end(&compare, listed);
}

varve_diff *varve_diff_snapshots_with(const varve_snapshot *before, const varve_snapshot *after,
                                      const varve_diff_desc *desc, varve_error *error) {
    varve_host host = {0};
    varve_diff *diff =
        varve_diff_views((varve_view){before, NULL}, (varve_view){after, NULL}, desc, NULL, &host);
    if (error) {
        *error = host.error;
    }
    return diff;
}

static varve_diff *compare_with_world(varve_world *world, const varve_snapshot *snapshot, bool world_is_after,
                                      const varve_diff_desc *desc) {
    if (!world) {
        return NULL;
    }
    varve_host *host = varve_world_host(world);
    if (varve_host_check_serial(host, "diff a world", NULL) != VARVE_OK) {
        return NULL;
    }
    const varve_store *store = varve_store_of(world);
    if (store && varve_busy_check(&store->busy, host, "diff a world", NULL) != VARVE_OK) {
        return NULL;
    }
    /* A callback may be in the middle of a change to external state, so it sees that as last saved. */
    if (!varve_host_is_busy(host) && varve_world_save_external(world, VARVE_TO_READ) != VARVE_OK) {
        return NULL;
    }
    const varve_view live = varve_view_of_world(world), saved = {snapshot, NULL};
    return varve_diff_views(world_is_after ? saved : live, world_is_after ? live : saved, desc, NULL, host);
}

varve_diff *varve_diff_to_world_with(const varve_snapshot *before, varve_world *after,
                                     const varve_diff_desc *desc) {
    return compare_with_world(after, before, true, desc);
}

varve_diff *varve_diff_from_world_with(varve_world *before, const varve_snapshot *after,
                                       const varve_diff_desc *desc) {
    return compare_with_world(before, after, false, desc);
}

varve_diff *varve_diff_snapshots(const varve_snapshot *before, const varve_snapshot *after, uint32_t flags,
                                 varve_error *error) {
    return varve_diff_snapshots_with(before, after, &(varve_diff_desc){.flags = flags}, error);
}

varve_diff *varve_diff_to_world(const varve_snapshot *before, varve_world *after, uint32_t flags) {
    return varve_diff_to_world_with(before, after, &(varve_diff_desc){.flags = flags});
}

varve_diff *varve_diff_from_world(varve_world *before, const varve_snapshot *after, uint32_t flags) {
    return varve_diff_from_world_with(before, after, &(varve_diff_desc){.flags = flags});
}
