#include "serialize/snapshot/box.h"

#include "serialize/snapshot/assembled.h"
#include "serialize/snapshot/store.h"

const char *varve_box_bytes(const varve_node *box) {
    const varve_box *info = varve_box_of(box);
    assert(!varve_type_is_paged(info->type));
    return varve_align_address(info + 1, info->type->desc.align);
}

/* ---- The parts of a value ---- */

typedef struct part_walk {
    const varve_live_value *live;
    uint32_t index;
    varve_box_part_visitor *visit;
    void *user;
} part_walk;

static bool visit_owner(const varve_place *owner, void *user) {
    part_walk *walk = user;
    const varve_ranges written = walk->live->written;
    const size_t offset = (size_t)(owner->data - walk->live->data);
    const varve_box_part part = {walk->index++, owner, varve_items_of(owner), offset + 1,
                                 varve_ranges_overlap(written, 0, offset, owner->size) ? VARVE_WHOLE_VALUE
                                                                                       : written};
    return walk->visit(&part, walk->user);
}

static varve_items own_bytes(const varve_type *type, const char *value) {
    return (varve_items){NULL, (char *)value, type->desc.size, 1};
}

bool varve_value_each_part(const varve_live_value *live, varve_box_part_visitor *visit, void *user) {
    const varve_type *type = live->type;
    const varve_box_part own = {.live = own_bytes(type, live->data), .written = live->written};
    const varve_place value = varve_shape_place(&type->shape, live->data, 0);
    return (!varve_type_is_paged(type) || visit(&own, user)) &&
           (!type->shape.owns ||
            varve_place_each_owner(&value, visit_owner,
                                   &(part_walk){live, varve_type_is_paged(type), visit, user}));
}

/* ---- Putting a value together ---- */

typedef struct assembly {
    const varve_node *box;
    uint32_t index;
    char *next;   /* where the next long array goes; NULL to leave those empty */
    size_t bytes; /* that the long arrays need */
} assembly;

/* Points a string or list at its saved items. */
static bool lend_array(const varve_place *owner, void *user) {
    assembly *work = user;
    const varve_node *array = varve_children(work->box)[work->index++];
    varve_items items = varve_items_like(owner);
    if (array && !varve_array_is_paged(array)) {
        items = varve_array_page(array, &items);
    } else if (array && work->next) {
        items.count = varve_array_count(array, &items);
        items.data = varve_align_address(work->next, varve_items_align(&items));
        varve_array_read(array, &items, items.data);
        work->next = items.data + items.count * items.size;
    }
    varve_place_lend(owner, items.data, items.count);
    return true;
}

static bool measure_array(const varve_place *owner, void *user) {
    assembly *work = user;
    const varve_node *array = varve_children(work->box)[work->index++];
    const varve_items like = varve_items_like(owner);
    if (varve_array_is_paged(array)) {
        work->bytes += varve_items_align(&like) - 1 + varve_array_count(array, &like) * like.size;
    }
    return true;
}

/* `value` is any memory of the type's size. */
static assembly each_array(const varve_node *box, char *value, char *next, varve_owner_visitor *visit) {
    const varve_type *type = varve_box_of(box)->type;
    assembly work = {box, varve_type_is_paged(type), next, 0};
    if (type->shape.owns) {
        const varve_place place = varve_shape_place(&type->shape, value, 0);
        varve_place_each_owner(&place, visit, &work);
    }
    return work;
}

size_t varve_box_whole_size(const varve_node *box) {
    const varve_type *type = varve_box_of(box)->type;
    return type->desc.size + each_array(box, type->initial, NULL, measure_array).bytes;
}

void varve_box_put_together(const varve_node *box, char *buffer) {
    const varve_type *type = varve_box_of(box)->type;
    const varve_items own = own_bytes(type, buffer);
    if (varve_type_is_paged(type)) {
        varve_array_read(varve_children(box)[0], &own, buffer);
    } else {
        memcpy(buffer, varve_box_bytes(box), own.count);
    }
    each_array(box, buffer, buffer + own.count, lend_array);
}

/* ---- Comparing ---- */

static bool is_part_identical(const varve_box_part *part, void *box) {
    const varve_node *array = varve_children(box)[part->index];
    if (!part->owner && varve_box_of(box)->type->shape.owns) {
        return true; /* its pages hold the addresses of strings and lists, which say nothing */
    }
    varve_array_changes changes = varve_array_changes_of(array, &part->live, VARVE_WHOLE_VALUE, 0);
    return varve_array_count(array, &part->live) == part->live.count && !varve_array_next_change(&changes);
}

static bool has_same_bytes(const varve_node *box, const void *value) {
    const varve_type *type = varve_box_of(box)->type;
    const varve_place place = varve_shape_place(&type->shape, value, 0);
    return varve_type_is_paged(type) || varve_place_has_same_bytes(&place, varve_box_bytes(box));
}

/* For a large type that owns something. With no memory to look, it gives the benefit of the doubt. */
static bool has_same_paged_bytes(const varve_node *box, const void *value) {
    const varve_type *type = varve_box_of(box)->type;
    varve_memory memory = {.allocator = varve_default_allocator()};
    char *bytes = varve_allocate_aligned(&memory, type->desc.size, type->desc.align, "");
    if (!bytes) {
        return true;
    }
    const varve_items own = own_bytes(type, bytes);
    varve_array_read(varve_children(box)[0], &own, bytes);
    const varve_place place = varve_shape_place(&type->shape, value, 0);
    const bool is_same = varve_place_has_same_bytes(&place, bytes);
    varve_release_aligned(&memory, bytes, type->desc.size, type->desc.align);
    return is_same;
}

bool varve_box_is_identical(const varve_node *box, const void *value) {
    const varve_type *type = varve_box_of(box)->type;
    if (varve_type_has_hooks(type)) {
        return varve_shape_equal(&type->shape, value, varve_box_bytes(box));
    }
    if (varve_type_is_paged(type) && type->owns && !has_same_paged_bytes(box, value)) {
        return false;
    }
    const varve_live_value live = {type, 0, (char *)value, VARVE_WHOLE_VALUE};
    return has_same_bytes(box, value) && varve_value_each_part(&live, is_part_identical, (void *)box);
}

/* ---- Saving ---- */

typedef struct saving {
    varve_store *store;
    varve_node *box;
    size_t copied;
} saving;

static bool save_part(const varve_box_part *part, void *user) {
    saving *work = user;
    varve_node **array = &varve_children(work->box)[part->index];
    const bool saved = varve_array_save(work->store, array, &part->live, part->written, part->list,
                                        part->owner ? &(size_t){0} : &work->copied);
    ((varve_box *)varve_box_of(work->box))->is_paged |= varve_array_is_paged(*array);
    return saved;
}

static bool fill(saving *work, const varve_live_value *live) {
    const varve_type *type = live->type;
    if (!varve_value_each_part(live, save_part, work)) {
        return false;
    }
    if (varve_type_is_paged(type)) {
        return true;
    }
    char *bytes = (char *)varve_box_bytes(work->box);
    work->copied = type->desc.size;
    if (varve_type_has_hooks(type)) {
        return varve_type_copy(work->store->memory.host, type, bytes, live->data, 1);
    }
    memcpy(bytes, live->data, type->desc.size);
    each_array(work->box, bytes, NULL, lend_array);
    return true;
}

varve_node *varve_box_save(varve_store *store, const varve_live_value *live, varve_node *old,
                           size_t *copied) {
    const varve_type *type = live->type;
    assert(!varve_type_is_move_only(type) && (!old || (varve_box_of(old)->type == type && old->count > 0)));
    const bool may_be_same = old && varve_box_of(old)->entity == live->entity && !varve_type_has_hooks(type);
    if (may_be_same && !varve_box_of(old)->is_paged && varve_box_is_identical(old, live->data)) {
        return old;
    }
    const size_t child_count = varve_type_is_paged(type) + type->shape.owner_count;
    const size_t value_bytes = varve_type_is_paged(type) ? 0 : type->desc.align - 1 + type->desc.size;
    saving work = {store, varve_node_create(store, child_count, sizeof(varve_box) + value_bytes), 0};
    if (!work.box) {
        return NULL;
    }
    const varve_box info = {.type = type, .entity = live->entity};
    memcpy(varve_node_data(work.box), &info, sizeof info);
    const size_t children_bytes = child_count * sizeof old;
    if (may_be_same) {
        memcpy(varve_children(work.box), varve_children(old), children_bytes);
    }
    const bool filled = fill(&work, live);
    if (!filled ||
        (may_be_same && memcmp(varve_children(work.box), varve_children(old), children_bytes) == 0 &&
         has_same_bytes(old, live->data))) {
        varve_node_discard(store, work.box);
        return filled ? old : NULL;
    }
    work.box->kind = VARVE_NODE_BOX;
    *copied += work.copied;
    return work.box;
}

void varve_box_empty(varve_store *store, varve_node *box) {
    const varve_box *info = varve_box_of(box);
    if (varve_type_has_hooks(info->type)) {
        varve_type_destroy(store->memory.host, info->type, (char *)varve_box_bytes(box), 1);
    } else if (info->is_paged) {
        varve_assembled_release(info);
    }
}
