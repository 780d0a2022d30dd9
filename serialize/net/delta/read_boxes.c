/* Reading the boxes of a delta. A new value is made in the arena, and saved as a box.
 *
 * Without hooks it is a shallow copy of the old one, whose strings and lists borrow. Of a long array that
 * keeps its length, only the pages that are edited are copied, and saving is told to look only there. With
 * hooks it is a true copy, edited through its adapters. */
#include "serialize/net/delta/reader.h"
#include "serialize/snapshot/site.h"

#include <stdlib.h>

/* A copy of an array, which is filled in page by page unless `is_filled` is NULL. */
typedef struct lazy_array {
    char *data;
    const char *old;
    size_t size; /* in bytes, as is the next */
    size_t page_size;
    bool *is_filled;
} lazy_array;

typedef struct value_edit {
    varve_delta_reader *work;
    const varve_type *type;
    char *value;
    VARVE_VECTOR(varve_range) written;

    lazy_array own;
    size_t owner;      /* the number of the string or list at hand, from 1 */
    uint64_t next_due; /* that of the next one that changes */
} value_edit;

/* The list is in the world's scratch memory, which lasts to the end of the restore. */
void varve_delta_add_pending(varve_delta_reader *work, const varve_type *type, uint32_t slot,
                             varve_ranges differs) {
    varve_snapshot *snapshot = work->draft.snapshot;
    if (!varve_wire_is_good(&work->in)) {
        return;
    }
    varve_pending_value *pending = varve_world_scratch(work->draft.world, 1, sizeof *pending);
    varve_range *ranges =
        pending ? varve_world_scratch(work->draft.world, differs.count, sizeof *ranges) : NULL;
    if (varve_delta_accept(work, ranges != NULL) && ranges) {
        differs.items = differs.items ? memcpy(ranges, differs.items, differs.count * sizeof *ranges) : NULL;
        *pending = (varve_pending_value){snapshot->pending, type->id, slot, differs};
        snapshot->pending = pending;
    }
}

/* ---- Making and saving a value ---- */

/* A copy of `from`, or with NULL the default. False after a failure, which leaves nothing to destroy. */
static bool make_value(value_edit *edit, const char *from) {
    const varve_type *type = edit->type;
    varve_host *host = varve_world_host(edit->work->draft.world);
    if (varve_type_has_hooks(type)) {
        return from ? varve_delta_accept(edit->work, varve_type_copy(host, type, edit->value, from, 1))
                    : varve_wire_accept(&edit->work->in, varve_type_construct(host, type, edit->value, 1));
    }
    memcpy(edit->value, from ? from : type->initial, type->desc.size);
    return true;
}

static void save_value(value_edit *edit, varve_entity entity, varve_ranges written) {
    const varve_draft *draft = &edit->work->draft;
    const varve_type *type = edit->type;
    if (varve_wire_is_good(&edit->work->in)) {
        varve_delta_accept(edit->work, varve_draft_save_value(
                                           draft, &(varve_live_value){type, entity, edit->value, written}));
    }
    if (varve_type_has_hooks(type)) {
        varve_type_destroy(varve_world_host(draft->world), type, edit->value, 1);
    }
}

/* What no field declares is kept from the old value, which may be NULL. */
static void get_whole(varve_delta_reader *work, const varve_type *type, varve_entity entity,
                      const char *old) {
    value_edit edit = {.work = work, .type = type};
    /* The box and its node, and an array for each string and list. */
    const size_t overhead = 128 + 64 * type->shape.owner_count;
    if (varve_wire_claim(&work->in, 1, overhead + (old ? 0 : type->desc.size), "its values") &&
        (edit.value = varve_wire_scratch(&work->in, 1, type->desc.size, type->desc.align)) &&
        make_value(&edit, old)) {
        varve_get_value(&work->in, type, edit.value);
        save_value(&edit, entity, VARVE_WHOLE_VALUE);
    }
}

void varve_delta_get_box(varve_delta_reader *work, const varve_type *type, varve_entity entity) {
    get_whole(work, type, entity, NULL);
}

/* ---- Edits ---- */

static void begin_lazily(varve_wire_reader *in, lazy_array *array) {
    const size_t page_count = array->size / array->page_size + 1;
    if ((array->is_filled = varve_wire_scratch(in, page_count, sizeof(bool), 1))) {
        memset(array->is_filled, 0, page_count * sizeof(bool));
    }
}

/* Call this before writing bytes of an array. `list` is as in a varve_range. */
static void will_write(value_edit *edit, const lazy_array *array, size_t list, size_t offset, size_t size) {
    for (size_t page = offset / array->page_size; array->is_filled && page * array->page_size < offset + size;
         page++) {
        const size_t first = page * array->page_size;
        if (!array->is_filled[page]) {
            memcpy(array->data + first, array->old + first, VARVE_MIN(array->page_size, array->size - first));
            array->is_filled[page] = true;
        }
    }
    if (varve_wire_claim(&edit->work->in, 1, sizeof(varve_range), "its edits") &&
        VARVE_DELTA_RESERVE_ONE(edit->work, &edit->written)) {
        VARVE_APPEND(&edit->written, (varve_range){.list = list, .offset = offset, .size = size});
    }
}

/* Reads where the next run lies among `limit` bytes or items, given where the last one ended. */
static bool get_run(varve_wire_reader *in, size_t limit, size_t *first, size_t *end) {
    const uint64_t count = varve_get_count(in, "the length of a run");
    const uint64_t start = count ? *end + (uint64_t)varve_get_signed(in) : 0;
    if (start > limit || count > limit - start) {
        return varve_wire_refuse(in, "an edit lies outside its value");
    }
    *first = (size_t)start;
    *end = (size_t)(start + count);
    return count > 0 && varve_wire_is_good(in);
}

static void will_write_span(varve_flat_span span, void *user) {
    value_edit *edit = user;
    will_write(edit, &edit->own, 0, span.offset, span.size);
}

static void edit_own_bytes(value_edit *edit) {
    varve_wire_reader *in = &edit->work->in;
    const varve_type *type = edit->type;
    const size_t flat_size = varve_flat_size(type);
    for (size_t first = 0, end = 0; get_run(in, flat_size, &first, &end);) {
        const uint8_t *flat = varve_get_bytes(in, end - first);
        /* Finding a run's place takes a step for each field. */
        if (!flat || !varve_wire_claim(in, 1, type->shape.copy_bytes / sizeof(varve_field), "its edits")) {
            return;
        }
        if (edit->own.is_filled) {
            varve_each_flat_span(type, first, end, true, will_write_span, edit);
        }
        varve_unflatten(in, type, edit->value, first, flat, end - first);
    }
}

/* Gives a list that has no adapter its new length, in a copy. */
static lazy_array copy_list(value_edit *edit, const varve_place *list, uint64_t count) {
    varve_wire_reader *in = &edit->work->in;
    const varve_items old = varve_items_of(list);
    char *items = varve_wire_claim(in, count - VARVE_MIN(count, old.count), old.size, "a list")
                      ? varve_wire_scratch(in, (size_t)count, old.size, varve_items_align(&old))
                      : NULL;
    lazy_array array = {items, old.data, (size_t)count * old.size, varve_items_per_page(&old) * old.size,
                        NULL};
    if (!items) {
        return array;
    }
    varve_place_lend(list, count ? items : NULL, (size_t)count);
    if (count == old.count && array.size > array.page_size) {
        begin_lazily(in, &array);
        return array;
    }
    const size_t kept = VARVE_MIN(array.size, old.count * old.size);
    memcpy(items, kept ? old.data : "", kept);
    memset(items + kept, 0, array.size - kept);
    return array;
}

static void edit_list(value_edit *edit, const varve_place *list) {
    varve_wire_reader *in = &edit->work->in;
    const varve_field *field = list->field;
    const size_t offset = (size_t)(list->data - edit->value);
    /* Each item that the list gains takes a byte at least. */
    const uint64_t count = varve_get_at_most(in, (uint64_t)varve_place_list(list).count + varve_wire_left(in),
                                             "the length of a list");
    lazy_array array = {.page_size = 1};
    if (field->list_adapter) {
        varve_wire_resize_list(in, list, count);
    } else {
        array = copy_list(edit, list, count);
    }
    const varve_list items = varve_place_list(list);
    for (size_t first = 0, end = 0, last_end = 0; get_run(in, items.count, &first, &end); last_end = end) {
        if (first < last_end) {
            varve_wire_refuse(in, "the edits of a list are out of order");
        }
        will_write(edit, &array, offset + 1, first * field->item_size, (end - first) * field->item_size);
        varve_get_items(in, field, items.items, first, end);
    }
}

static bool edit_owner(const varve_place *owner, void *user) {
    value_edit *edit = user;
    varve_wire_reader *in = &edit->work->in;
    if (++edit->owner < edit->next_due) {
        return true;
    }
    if (owner->kind == VARVE_LIST) {
        edit_list(edit, owner);
    } else if (varve_get_place(in, owner)) {
        const size_t list = (size_t)(owner->data - edit->value) + 1;
        will_write(edit, &(lazy_array){.page_size = 1}, list, 0, SIZE_MAX / 2);
    }
    const uint64_t step = varve_get_at_most(in, UINT32_MAX, "the step to a list");
    edit->next_due = edit->owner + step;
    return step > 0;
}

static bool copy_owner(const varve_place *owner, void *user) {
    const lazy_array *own = user;
    memcpy(owner->data, own->old + (owner->data - own->data), owner->size);
    return true;
}

static int compare_ranges(const void *left, const void *right) {
    const varve_range *a = left, *b = right;
    return a->list != b->list ? (a->list > b->list) - (a->list < b->list)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

static void get_edit(varve_delta_reader *work, const varve_live_value *old) {
    varve_wire_reader *in = &work->in;
    const varve_type *type = old->type;
    value_edit edit = {.work = work, .type = type};
    if (!(edit.value = varve_wire_scratch(in, 1, type->desc.size, type->desc.align))) {
        return;
    }
    const varve_place value = varve_shape_place(&type->shape, edit.value, 0);
    edit.own = (lazy_array){edit.value, old->data, type->desc.size, VARVE_VALUE_PAGE, NULL};
    if (varve_type_is_paged(type)) {
        begin_lazily(in, &edit.own);
        varve_place_each_owner(&value, copy_owner, &edit.own);
    } else if (!make_value(&edit, old->data)) {
        return;
    }
    edit_own_bytes(&edit);
    if ((edit.next_due = varve_get_number(in)) && varve_place_each_owner(&value, edit_owner, &edit)) {
        varve_wire_refuse(in, "an edit is of a string or list that its value lacks");
    }
    static const varve_range none;
    if (edit.written.count > 0) {
        qsort(edit.written.items, edit.written.count, sizeof none, compare_ranges);
    }
    const varve_ranges written = {edit.written.count ? edit.written.items : &none, edit.written.count};
    save_value(&edit, old->entity, written);
    varve_delta_add_pending(work, type, varve_slot(old->entity), written);
}

/* ---- The section ---- */

static void read_entry(void *user, const varve_type *type, uint32_t slot, varve_delta_action action) {
    varve_delta_reader *work = user;
    const varve_draft *draft = &work->draft;
    const varve_node *box = varve_snapshot_box(draft->base, type, slot);
    varve_value_site site;
    /* The tables and the sparse sets have dropped or replaced the box of a value that is not kept. */
    const bool is_kept = box && box == varve_snapshot_box(draft->snapshot, type, slot) &&
                         varve_find_live_value(draft->world, type->id, slot, &site);
    if (action == VARVE_DELTA_EDIT && is_kept) {
        get_edit(work, &site.live);
    } else if (action == VARVE_DELTA_SET && is_kept) {
        get_whole(work, type, site.live.entity, site.live.data);
        varve_delta_add_pending(work, type, slot, VARVE_WHOLE_VALUE);
    } else if (action == VARVE_DELTA_SET && slot == 0 && !type->is_switch) {
        get_whole(work, type, 0, NULL);
    } else if (action == VARVE_DELTA_REMOVE && slot == 0) {
        varve_delta_accept(work, !is_kept || varve_draft_put_box(draft, type, 0, NULL));
    } else {
        varve_wire_refuse(&work->in, "a change to component '%.100s' does not fit slot %" PRIu32,
                          type->desc.name, slot);
    }
}

void varve_delta_read_boxes(varve_delta_reader *work) {
    varve_delta_read_entries(work, (varve_entry_reader){.read = read_entry, .user = work});
}
