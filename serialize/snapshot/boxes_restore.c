/* Restoring resources and boxed values. A value that its entity keeps is edited where it lies, before rows
 * move: only its pages, strings and lists that differ are replaced. Values that entities gain come with the
 * chunks or the sparse sets. */
#include "serialize/snapshot/restore.h"

#include "storage/chunks.h"

/* Bytes to copy into a live value, or into the items of one of its lists. */
typedef struct varve_edit_step {
    struct varve_edit_step *next;
    enum {
        COPY,        /* plain bytes, straight from the snapshot */
        COPY_AROUND, /* some of the value's own bytes, but for its strings and lists */
        REPLACE,     /* `count` places, by copies that were made aside */
    } kind;
    varve_place to; /* the first; its size is that of the bytes, unless they are replaced */
    size_t count;
    char *from;
    varve_range range; /* what it counts as writing */
} varve_edit_step;

typedef struct varve_new_resource {
    struct varve_new_resource *next;
    const varve_type *type;
    void *block;
} varve_new_resource;

bool varve_restore_copy_box(const varve_restore *restore, const varve_type *type, const varve_node *box,
                            char *to) {
    varve_host *host = varve_world_host(restore->world);
    if (!varve_box_of(box)->is_paged) {
        return varve_type_copy(host, type, to, varve_box_bytes(box), 1);
    }
    char *whole = type->owns ? varve_restore_take(restore, varve_box_whole_size(box), type->desc.align) : to;
    if (whole) {
        varve_box_put_together(box, whole);
    }
    return whole && (whole == to || varve_type_copy(host, type, to, whole, 1));
}

/* ---- Steps ---- */

static varve_place nth_place(varve_place place, char *first, size_t index) {
    place.data = first + index * place.size;
    return place;
}

static void release_places(const varve_restore *restore, const varve_value_edit *edit,
                           const varve_edit_step *step, char *first) {
    const varve_type *type = edit->site.live.type;
    if (varve_type_has_hooks(type)) {
        varve_type_destroy(varve_world_host(restore->world), type, first, 1);
        return;
    }
    for (size_t i = 0; i < step->count; i++) {
        const varve_place place = nth_place(step->to, first, i);
        varve_place_release(&place, &type->allocator);
    }
}

/* Copies the part of an owner that lies in a step's bytes to the step's own copy of them. */
static bool keep_owner(const varve_place *owner, void *user) {
    const varve_edit_step *step = user;
    char *first = VARVE_MAX(owner->data, step->to.data);
    char *end = VARVE_MIN(owner->data + owner->size, step->to.data + step->to.size);
    if (first < end) {
        memcpy(step->from + (first - step->to.data), first, (size_t)(end - first));
    }
    return true;
}

static void take_step(const varve_restore *restore, const varve_value_edit *edit, varve_edit_step *step) {
    if (step->kind == REPLACE) {
        release_places(restore, edit, step, step->to.data);
    } else if (step->kind == COPY_AROUND) {
        const varve_place value = varve_shape_place(&edit->site.live.type->shape, edit->site.live.data, 0);
        varve_place_each_owner(&value, keep_owner, step);
    }
    if (edit->site.live.type->desc.relocate) {
        varve_type_relocate(edit->site.live.type, step->to.data, step->from,
                            1); /* its one step is the whole of it */
    } else {
        memcpy(step->to.data, step->from, step->count * step->to.size);
    }
}

static void drop_steps(const varve_restore *restore, const varve_value_edit *edit) {
    for (const varve_edit_step *step = edit->steps; step; step = step->next) {
        if (step->kind == REPLACE) {
            release_places(restore, edit, step, step->from);
        }
    }
}

/* ---- Planning one value ---- */

typedef struct editor {
    varve_restore *restore;
    varve_value_edit edit;
    varve_range range; /* of the next step */
} editor;

/* Unless it is a plain copy, the step gets a copy of its bytes. NULL after reporting. */
static varve_edit_step *make_step(const editor *work, varve_edit_step step) {
    const size_t bytes = step.count * step.to.size;
    varve_edit_step *kept = varve_world_scratch(work->restore->world, 1, sizeof *kept);
    if (kept && step.kind != COPY) {
        char *copy = varve_restore_take(work->restore, bytes,
                                        VARVE_MAX(work->edit.site.live.type->desc.align, VARVE_PLAIN_ALIGN));
        if (!copy) {
            return NULL;
        }
        step.from = memcpy(copy, step.from, bytes);
    }
    if (kept) {
        *kept = step;
        kept->range = work->range;
    }
    return kept;
}

static bool add_step(editor *work, varve_edit_step *step) {
    if (step) {
        step->next = work->edit.steps;
        work->edit.steps = step;
    }
    return step != NULL;
}

/* The places borrow from the snapshot until they are made to own. */
static bool replace_places(editor *work, varve_place first, size_t count, char *from) {
    const varve_type *type = work->edit.site.live.type;
    varve_edit_step *step =
        make_step(work, (varve_edit_step){.kind = REPLACE, .to = first, .count = count, .from = from});
    for (size_t i = 0; step && i < count; i++) {
        const varve_place place = nth_place(first, step->from, i);
        if (!varve_place_own(&place, &type->allocator)) {
            step->count = i + 1;
            add_step(work, step);
            varve_report(varve_world_host(work->restore->world), VARVE_ERR_MEMORY,
                         "out of memory: could not copy the strings and lists of component '%s'",
                         type->desc.name);
            return false;
        }
    }
    return add_step(work, step);
}

static bool replace_owner(editor *work, const varve_box_part *part, const varve_node *array) {
    varve_items items =
        array && !varve_array_is_paged(array) ? varve_array_page(array, &part->live) : (varve_items){0};
    if (varve_array_is_paged(array)) {
        items.count = varve_array_count(array, &part->live);
        if (!(items.data = varve_restore_take(work->restore, items.count * part->live.size,
                                              varve_items_align(&part->live)))) {
            return false;
        }
        varve_array_read(array, &part->live, items.data);
    }
    work->range = (varve_range){.offset = part->list - 1, .size = part->owner->size};
    varve_list room; /* the larger of the two kinds of owner */
    const varve_place borrowed = nth_place(*part->owner, (char *)&room, 0);
    varve_place_lend(&borrowed, items.data, items.count);
    return replace_places(work, *part->owner, 1, borrowed.data);
}

static bool copy_bytes(editor *work, char *to, const char *from, size_t size, bool has_owners) {
    return add_step(work, make_step(work, (varve_edit_step){.kind = has_owners ? COPY_AROUND : COPY,
                                                            .to = {.data = to, .size = size},
                                                            .count = 1,
                                                            .from = (char *)from}));
}

static bool is_item_identical(const varve_items *live, size_t first, const varve_items *saved, size_t index) {
    const varve_items item = {live->owning, live->data + (first + index) * live->size, 1, live->size};
    return varve_items_are_identical(
        &item, &(varve_items){saved->owning, saved->data + index * saved->size, 1, saved->size});
}

/* Of one page of items that own something, whose first is live item `first`. Equal ones are left alone. */
static bool replace_items(editor *work, const varve_items *live, size_t first, const varve_items *saved) {
    for (size_t start = 0, end; start < saved->count; start = end + 1) {
        for (end = start; end < saved->count && !is_item_identical(live, first, saved, end);) {
            end++;
        }
        if (end > start && !replace_places(work, varve_items_place(live, first + start), end - start,
                                           saved->data + start * saved->size)) {
            return false;
        }
    }
    return true;
}

static bool is_borrowed(const varve_place *owner) {
    return (owner->kind == VARVE_STRING ? varve_place_string(owner).capacity
                                        : varve_place_list(owner).capacity) == 0;
}

static bool edit_part(const varve_box_part *part, void *user) {
    editor *work = user;
    const varve_node *array = varve_children(work->edit.box)[part->index];
    if (varve_array_count(array, &part->live) != part->live.count) {
        return replace_owner(work, part, array);
    }
    varve_array_changes changes = varve_array_changes_of(array, &part->live, part->written, part->list);
    bool planned = true;
    while (planned && varve_array_next_change(&changes)) {
        const varve_items *saved = &changes.saved;
        if (part->owner && is_borrowed(part->owner)) {
            return replace_owner(work, part, array);
        }
        work->range = (varve_range){
            .list = part->list, .offset = changes.first * saved->size, .size = saved->count * saved->size};
        planned = saved->owning ? replace_items(work, &part->live, changes.first, saved)
                                : copy_bytes(work, part->live.data + changes.first * saved->size, saved->data,
                                             saved->count * saved->size,
                                             !part->owner && work->edit.site.live.type->owns);
    }
    return planned;
}

static bool replace_through_hooks(editor *work) {
    const varve_live_value *live = &work->edit.site.live;
    varve_edit_step *step =
        make_step(work, (varve_edit_step){.kind = REPLACE,
                                          .to = {.data = live->data, .size = live->type->desc.size},
                                          .count = 1,
                                          .from = (char *)varve_box_bytes(work->edit.box)});
    return step && varve_restore_copy_box(work->restore, live->type, work->edit.box, step->from) &&
           add_step(work, step);
}

static bool plan_steps(editor *work) {
    const varve_live_value *live = &work->edit.site.live;
    const varve_type *type = live->type;
    if (varve_type_has_hooks(type)) {
        return replace_through_hooks(work);
    }
    const varve_place value = varve_shape_place(&type->shape, live->data, 0);
    /* The checksum reads small own bytes afresh after any write, so their range is empty: it spares the
     * lists. */
    return (varve_type_is_paged(type) ||
            varve_place_has_same_bytes(&value, varve_box_bytes(work->edit.box)) ||
            copy_bytes(work, live->data, varve_box_bytes(work->edit.box), type->desc.size, type->owns)) &&
           varve_value_each_part(live, edit_part, work);
}

static bool is_as_saved(const varve_restore *restore, const varve_value_site *site) {
    return varve_site_written(site) <= varve_snapshot_clean_tick(restore->base);
}

static bool plan_value(varve_restore *restore, const varve_value_site *site, bool may_differ) {
    editor work = {.restore = restore, .edit.site = *site};
    const varve_node *box = varve_snapshot_box(restore->base, site->live.type, varve_slot(site->live.entity));
    work.edit.box = box && varve_box_of(box)->entity == site->live.entity ? box : NULL;
    if (!work.edit.box && !site->masks) {
        return true; /* the sparse part removes it */
    }
    if (work.edit.box && !may_differ) {
        return true;
    }
    const bool planned = !work.edit.box || plan_steps(&work);
    if (planned && work.edit.box && !work.edit.steps) {
        return true;
    }
    varve_value_edit *kept = planned ? varve_world_scratch(restore->world, 1, sizeof *kept) : NULL;
    if (!kept) {
        drop_steps(restore, &work.edit);
        return false;
    }
    work.edit.next = restore->edits;
    *(restore->edits = kept) = work.edit;
    return true;
}

static bool plan_edit(const varve_value_site *site, void *user) {
    varve_restore *restore = user;
    return plan_value(restore, site,
                      !is_as_saved(restore, site) ||
                          (site->live.written.items && !restore->snapshot->pending));
}

/* One that has been written since is dirty, and is planned as such. */
static bool plan_pending(varve_restore *restore) {
    bool planned = true;
    for (const varve_pending_value *each = restore->snapshot->pending; planned && each; each = each->next) {
        varve_value_site site;
        if (varve_find_live_value(restore->world, each->id, each->slot, &site) &&
            is_as_saved(restore, &site)) {
            site.live.written = each->differs;
            planned = plan_value(restore, &site, true);
        }
    }
    return planned;
}

static void drop_edits(const varve_restore *restore, const varve_value_edit *edit) {
    for (; edit; edit = edit->next) {
        drop_steps(restore, edit);
    }
}

/* ---- Resources that the world lacks ---- */

typedef struct resource_walk {
    varve_restore *restore;
    bool (*visit)(varve_restore *restore, const varve_node *box);
} resource_walk;

static bool visit_resource(uint64_t id, const varve_node *saved, const varve_node *none, void *user) {
    const resource_walk *walk = user;
    const varve_node *box = varve_tree_get(varve_saved_boxes(saved), 0);
    (void)id, (void)none;
    return !box || walk->visit(walk->restore, box);
}

/* Goes through the saved resources that the world may not have as they are. */
static bool each_dirty_resource(resource_walk walk) {
    const varve_node *types = walk.restore->snapshot->trees[VARVE_PART_BOXES];
    if (!walk.restore->base) {
        return varve_trees_compare(types, NULL, visit_resource, &walk);
    }
    VARVE_FOR_EACH_DIRTY(id, &walk.restore->world->storage.dirty.resources, VARVE_FOR_SNAPSHOT) {
        if (!visit_resource(id, varve_tree_get(types, id), NULL, &walk)) {
            return false;
        }
    }
    return true;
}

static bool match_resource(varve_restore *restore, const varve_node *box) {
    return varve_restore_match(restore, varve_box_of(box)->type);
}

static bool plan_resource(varve_restore *restore, const varve_node *box) {
    varve_world *world = restore->world;
    const varve_type *type = varve_restore_type(restore, varve_box_of(box)->type);
    if (restore->base && varve_resource(world, (varve_component){type->id})) {
        return true;
    }
    varve_new_resource *resource = varve_world_scratch(world, 1, sizeof *resource);
    void *block = resource ? varve_resource_allocate(world, type) : NULL;
    if (!block || !varve_restore_copy_box(restore, type, box, block)) {
        varve_resource_release(world, type, block);
        return false;
    }
    *resource = (varve_new_resource){restore->resources, type, block};
    restore->resources = resource;
    return true;
}

/* ---- The part ---- */

bool varve_boxes_match(varve_restore *restore) {
    return each_dirty_resource((resource_walk){restore, match_resource});
}

static bool plan_edits(varve_restore *restore) {
    varve_range_log_sort(&restore->world->storage.dirty.snapshot_ranges);
    return varve_each_dirty_value(restore->world, restore->base, plan_edit, restore) && plan_pending(restore);
}

bool varve_boxes_reserve(varve_restore *restore) {
    /* Resources first: making room for one may move the others' slots, which edits point to. */
    return each_dirty_resource((resource_walk){restore, plan_resource}) && plan_edits(restore);
}

void varve_boxes_cancel(varve_restore *restore) {
    drop_edits(restore, restore->edits);
    for (const varve_new_resource *resource = restore->resources; resource; resource = resource->next) {
        varve_type_destroy(varve_world_host(restore->world), resource->type, resource->block, 1);
        varve_resource_release(restore->world, resource->type, resource->block);
    }
}

static bool is_as_planned(const varve_value_site *site, void *restore) {
    return varve_site_written(site) <= ((const varve_restore *)restore)->planned;
}

bool varve_boxes_replan(varve_restore *restore) {
    if (restore->is_foreign ||
        varve_each_dirty_value(restore->world, restore->base, is_as_planned, restore)) {
        return true;
    }
    varve_value_edit *first = restore->edits;
    restore->edits = NULL;
    const bool planned = plan_edits(restore);
    drop_edits(restore, planned ? first : restore->edits);
    if (planned) {
        restore->planned = varve_dirty_collect(&restore->world->storage);
    } else {
        restore->edits = first;
    }
    return planned;
}

static void stamp_edit(varve_world *world, const varve_value_edit *edit, const varve_edit_step *step) {
    const varve_live_value *live = &edit->site.live;
    varve_world_write_range(world, live->type, live->entity, step->range);
    if (live->entity) {
        world->storage.head.ticks[live->type->id].run_written = world->storage.head.tick;
    }
}

static void commit_edit(const varve_restore *restore, const varve_value_edit *edit) {
    const varve_live_value *live = &edit->site.live;
    if (!edit->box && live->entity) {
        varve_type_destroy(varve_world_host(restore->world), live->type, live->data, 1);
    } else if (!edit->box) {
        varve_resources_install(restore->world, live->type, NULL);
    } else if (!is_as_planned(&edit->site, (void *)restore)) {
        drop_steps(restore, edit);
    } else {
        for (varve_edit_step *step = edit->steps; step; step = step->next) {
            take_step(restore, edit, step);
            stamp_edit(restore->world, edit, step); /* afterwards, since a destroy hook may take a mark */
        }
    }
}

/* Whether an edit ends a value that its chunk has to relocate, should that grow. */
static bool ends_after_growth(const varve_value_edit *edit) {
    return !edit->box && edit->site.live.entity && edit->site.live.type->desc.relocate;
}

void varve_boxes_commit(varve_restore *restore) {
    varve_world *world = restore->world;
    for (const varve_value_edit *edit = restore->edits; edit; edit = edit->next) {
        if (!ends_after_growth(edit)) {
            commit_edit(restore, edit);
        }
    }
    varve_chunks_grow(&world->storage); /* which ends the edits' pointers */
    for (const varve_value_edit *edit = restore->edits; edit; edit = edit->next) {
        const varve_live_value *live = &edit->site.live;
        if (ends_after_growth(edit)) {
            void *value = (void *)varve_get(world, live->entity, (varve_component){live->type->id});
            varve_type_destroy(varve_world_host(world), live->type, value, 1);
        }
    }
    for (const varve_new_resource *resource = restore->resources; resource; resource = resource->next) {
        varve_resources_install(restore->world, resource->type, resource->block);
    }
}
