/* The boxes of a delta: resources, and changes to the boxed values that entities keep. An edit has the bytes
 * of the flat encoding that differ, and then the strings and the items of lists that do. Pages that two boxes
 * share are not read. */
#include "core/frame/events.h"
#include "serialize/net/delta/writer.h"
#include "storage/base/prefix.h"

enum {
    SHORT_GAP = 4, /* equal bytes that cost less to send than to skip */
    BLOCK = 256    /* equal bytes are skipped this many at a time */
};

/* ---- Whole values ---- */

void varve_delta_put_box(varve_delta_writer *work, const varve_node *box) {
    const varve_type *type = varve_box_of(box)->type;
    if (!varve_box_of(box)->is_paged) {
        varve_put_value(&work->out, type, varve_box_bytes(box));
        return;
    }
    const size_t size = varve_box_whole_size(box);
    char *whole = varve_allocate_aligned(work->memory, size, type->desc.align, "a delta");
    if (varve_delta_check_memory(work, whole != NULL)) {
        varve_box_put_together(box, whole);
        varve_put_value(&work->out, type, whole);
        varve_release_aligned(work->memory, whole, size, type->desc.align);
    }
}

/* ---- Reading one side ---- */

/* A value's own bytes, or the items of one of its strings or lists. */
typedef struct saved_items {
    const varve_node *array; /* NULL if they are in one piece */
    varve_items items;       /* with no data, if there is an array */
} saved_items;

static saved_items items_in_array(const varve_node *array, varve_items like) {
    like.count = varve_array_count(array, &like);
    return (saved_items){array, like};
}

/* The item at `index`. *count is cut to how many from it on lie in one piece. */
static const char *span_of(const saved_items *saved, size_t index, size_t *count) {
    varve_items page = saved->items;
    if (saved->array) {
        const size_t per_page = varve_items_per_page(&page);
        page = varve_array_page(varve_tree_get(saved->array, index / per_page), &page);
        index %= per_page;
    }
    *count = VARVE_MIN(*count, page.count - index);
    return page.data + index * page.size;
}

/* Characters in one piece, up to the first NUL. After a failure there are none. */
static const char *text_of(varve_delta_writer *work, const saved_items *saved, size_t first, size_t *length) {
    const size_t size = *length;
    const char *text = size > 0 ? span_of(saved, first, length) : "";
    if (*length < size) {
        char *copy = varve_arena_take(work->memory, &work->arena, size, 1, "a delta");
        if (!varve_delta_check_memory(work, copy != NULL)) {
            *length = 0;
            return "";
        }
        for (size_t done = 0, count; done < size; done += count) {
            count = size - done;
            const char *piece = span_of(saved, first + done, &count);
            memcpy(copy + done, piece, count);
        }
        text = copy;
    }
    const char *end = memchr(text, 0, size);
    *length = end ? (size_t)(end - text) : size;
    return text;
}

/* ---- Edits ---- */

typedef struct editor {
    varve_delta_writer *work;
    const varve_node *boxes[2]; /* before and after, as in each pair below */
    const varve_type *type;
    bool has_changes;

    saved_items sides[2];
    const varve_field *list; /* that `sides` are the items of; NULL for the value's own bytes */
    size_t next;             /* the flat offset, or the item, after the last run */
    size_t owner;            /* the number of the string or list at hand */
    size_t next_owner;       /* and of the one after the last that changed */
    bool is_owner_listed;
} editor;

static void list_owner(editor *edit) {
    if (!edit->is_owner_listed) {
        varve_put_number(&edit->work->out, edit->owner - edit->next_owner + 1);
        edit->next_owner = edit->owner + 1;
        edit->is_owner_listed = edit->has_changes = true;
        if (edit->list) {
            varve_put_number(&edit->work->out, edit->sides[1].items.count);
        }
    }
}

static void begin_run(editor *edit, size_t first, size_t count) {
    if (edit->list) {
        list_owner(edit);
    }
    varve_put_number(&edit->work->out, count);
    varve_put_signed(&edit->work->out, (int64_t)first - (int64_t)edit->next);
    edit->next = first + count;
    edit->has_changes = true;
}

static void put_run(editor *edit, size_t first, const char *items, size_t count) {
    begin_run(edit, first, count);
    if (edit->list) {
        const varve_place item = varve_item_place(edit->list, items, 0);
        varve_places_encode(&item, count, varve_wire_sink, &edit->work->out);
    } else {
        varve_put_bytes(&edit->work->out, items, count);
    }
}

static bool items_differ(const editor *edit, const char *before, const char *after, size_t index) {
    if (!edit->list) {
        return before[index] != after[index];
    }
    const varve_place old = varve_item_place(edit->list, before, index);
    const varve_place item = varve_item_place(edit->list, after, index);
    return !varve_place_equal(&old, &item);
}

/* Writes the runs in which items differ. `number` is what a run calls the first. */
static void put_changed_runs(editor *edit, size_t number, const char *before, const char *after,
                             size_t count) {
    const size_t size = edit->sides[1].items.size, gap = SHORT_GAP / size, block = VARVE_MAX(BLOCK / size, 1);
    for (size_t first = 0; first < count;) {
        const size_t block_end = VARVE_MIN(first + block, count);
        if (!edit->sides[1].items.owning &&
            memcmp(before + first * size, after + first * size, (block_end - first) * size) == 0) {
            first = block_end;
        }
        while (first < block_end && !items_differ(edit, before, after, first)) {
            first++;
        }
        if (first == block_end) {
            continue;
        }
        size_t end = first + 1;
        for (size_t at = end; at < count && at <= end + gap; at++) {
            end = items_differ(edit, before, after, at) ? at + 1 : end;
        }
        put_run(edit, number + first, after + first * size, end - first);
        first = end;
    }
}

/* Compares items [first, end) of `after`, of which `before` may lack some. */
static void compare_items(editor *edit, size_t first, size_t end, size_t number) {
    for (size_t count; first < end; first += count, number += count) {
        count = end - first;
        const char *after = span_of(&edit->sides[1], first, &count);
        if (first < edit->sides[0].items.count) {
            const char *before = span_of(&edit->sides[0], first, &count);
            put_changed_runs(edit, number, before, after, count);
        } else {
            put_run(edit, number, after, count);
        }
    }
}

/* The text on the `after` side if the two differ, and otherwise NULL. */
static const char *changed_text(const editor *edit, size_t first, size_t old_length, size_t *length) {
    const char *old = text_of(edit->work, &edit->sides[0], first, &old_length);
    const char *text = text_of(edit->work, &edit->sides[1], first, length);
    return old_length == *length && memcmp(old, text, old_length) == 0 ? NULL : text;
}

/* Fixed text goes whole, since what follows its NUL may differ between two worlds that are equal. */
static void compare_span(varve_flat_span span, void *user) {
    editor *edit = user;
    if (span.kind != VARVE_TEXT) {
        compare_items(edit, span.offset, span.offset + span.size, span.flat);
        return;
    }
    size_t length = span.size;
    const char *text = changed_text(edit, span.offset, span.size, &length);
    if (text) {
        begin_run(edit, span.flat, VARVE_MIN(length + 1, span.size));
        varve_put_bytes(&edit->work->out, text, length);
        varve_put_bytes(&edit->work->out, "", length < span.size);
    }
}

static void compare_range(editor *edit, size_t first, size_t end) {
    end = VARVE_MIN(end, edit->sides[1].items.count);
    if (edit->list) {
        compare_items(edit, first, end, first);
    } else {
        varve_each_flat_span(edit->type, first, end, false, compare_span, edit);
    }
}

static bool compare_page(uint64_t number, const varve_node *before, const varve_node *after, void *user) {
    editor *edit = user;
    const size_t per_page = varve_items_per_page(&edit->sides[1].items);
    (void)before, (void)after;
    compare_range(edit, (size_t)number * per_page, ((size_t)number + 1) * per_page);
    return varve_delta_is_good(edit->work);
}

static void compare_sides(editor *edit) {
    edit->next = 0;
    if (edit->sides[1].array) {
        varve_trees_compare(edit->sides[0].array, edit->sides[1].array, compare_page, edit);
    } else {
        compare_range(edit, 0, SIZE_MAX);
    }
}

static void compare_own_bytes(editor *edit) {
    const varve_items bytes = {.count = edit->type->desc.size, .size = 1};
    for (int i = 0; i < 2; i++) {
        edit->sides[i] = (saved_items){.items = bytes};
        if (varve_type_is_paged(edit->type)) {
            edit->sides[i].array = varve_children(edit->boxes[i])[0];
        } else {
            edit->sides[i].items.data = (char *)varve_box_bytes(edit->boxes[i]);
        }
    }
    compare_sides(edit);
    varve_put_number(&edit->work->out, 0);
}

/* `owner` lies in the type's initial value, and only tells where to look. */
static saved_items items_of_owner(const editor *edit, const varve_node *box, const varve_place *owner) {
    varve_items items = varve_items_like(owner);
    if (!varve_type_has_hooks(edit->type)) {
        return items_in_array(varve_children(box)[varve_type_is_paged(edit->type) + edit->owner], items);
    }
    varve_place place = *owner;
    place.data = (char *)varve_box_bytes(box) + (owner->data - (const char *)edit->type->initial);
    if (owner->kind == VARVE_STRING) {
        items.data = (char *)varve_place_text(&place, &items.count);
        return (saved_items){.items = items};
    }
    return (saved_items){.items = varve_items_of(&place)};
}

static void compare_strings(editor *edit) {
    const varve_items *old = &edit->sides[0].items, *now = &edit->sides[1].items;
    size_t length = now->count;
    const char *text = NULL;
    if (varve_type_has_hooks(edit->type)) { /* such a string may have NULs in it */
        text = old->count == length && memcmp(old->data, now->data, length) == 0 ? NULL : now->data;
    } else if (edit->sides[0].array != edit->sides[1].array) {
        text = changed_text(edit, 0, old->count, &length);
    }
    if (text) {
        list_owner(edit);
        varve_put_number(&edit->work->out, length);
        varve_put_bytes(&edit->work->out, text, length);
    }
}

static bool compare_owner(const varve_place *owner, void *user) {
    editor *edit = user;
    edit->sides[0] = items_of_owner(edit, edit->boxes[0], owner);
    edit->sides[1] = items_of_owner(edit, edit->boxes[1], owner);
    edit->list = owner->kind == VARVE_LIST ? owner->field : NULL;
    edit->is_owner_listed = false;
    if (!edit->list) {
        compare_strings(edit);
    } else {
        if (edit->sides[0].items.count != edit->sides[1].items.count) {
            list_owner(edit);
        }
        compare_sides(edit);
        if (edit->is_owner_listed) {
            varve_put_number(&edit->work->out, 0);
        }
    }
    edit->owner++;
    return varve_delta_is_good(edit->work);
}

/* Returns whether the boxes differ. */
static bool put_edit(varve_delta_writer *work, const varve_node *before, const varve_node *after) {
    editor edit = {.work = work, .boxes = {before, after}, .type = varve_box_of(after)->type};
    const varve_place value = varve_shape_place(&edit.type->shape, edit.type->initial, 0);
    compare_own_bytes(&edit);
    varve_place_each_owner(&value, compare_owner, &edit);
    varve_put_number(&work->out, 0);
    return edit.has_changes;
}

/* ---- The section ---- */

typedef struct box_writer {
    varve_delta_writer *work;
    varve_delta_entries entries;
    bool are_alike; /* the two snapshots' types lie alike in memory, so their boxes can be compared */
    bool may_edit;
} box_writer;

static bool put_change(uint64_t slot, const varve_node *before, const varve_node *after, void *user) {
    box_writer *boxes = user;
    varve_delta_writer *work = boxes->work;
    const bool is_kept = before && after && varve_box_of(before)->entity == varve_box_of(after)->entity;
    if (slot > 0 && !is_kept) {
        return true; /* it comes or goes with its row, or in its sparse set */
    }
    if (is_kept && boxes->are_alike) {
        /* Only writing the edit tells whether there is one, so it may have to be taken back. */
        const varve_delta_entries entries = boxes->entries;
        const size_t start = work->out.count;
        varve_delta_put_entry(work, &boxes->entries, (uint32_t)slot, VARVE_DELTA_EDIT);
        const bool differs = put_edit(work, before, after);
        if (differs && boxes->may_edit) {
            return varve_delta_is_good(work);
        }
        boxes->entries = entries;
        work->out.count = start;
        if (!differs) {
            return varve_delta_is_good(work);
        }
    }
    varve_delta_put_entry(work, &boxes->entries, (uint32_t)slot,
                          after ? VARVE_DELTA_SET : VARVE_DELTA_REMOVE);
    if (after) {
        varve_delta_put_box(work, after);
    }
    return varve_delta_is_good(work);
}

static bool lie_alike(const varve_type *type, const varve_type *other) {
    return type == other ||
           (type->desc.size == other->desc.size && !varve_type_has_hooks(type) &&
            !varve_type_has_hooks(other) && !varve_shape_difference(&type->shape, &other->shape));
}

static void put_boxes(varve_delta_writer *work, const varve_node *before, const varve_node *after) {
    const varve_type *type = varve_saved_type(after ? after : before);
    /* The checksum does not tell an event queue that was never used from none, so the reader may have either.
     */
    const bool is_queue = varve_has_prefix(type->desc.name, VARVE_QUEUE_PREFIX);
    box_writer boxes = {work,
                        {.type = type},
                        before && lie_alike(varve_saved_type(before), type),
                        varve_delta_trusts(type) && !is_queue};
    if (before && after) {
        varve_trees_compare(varve_saved_boxes(before), varve_saved_boxes(after), put_change, &boxes);
    } else {
        const varve_node *resource = varve_tree_get(varve_saved_boxes(after ? after : before), 0);
        if (resource) {
            put_change(0, before ? resource : NULL, after ? resource : NULL, &boxes);
        }
    }
    varve_delta_end_entries(work, &boxes.entries);
}

void varve_delta_write_boxes(varve_delta_writer *work) {
    varve_delta_each_saved_type(work, VARVE_PART_BOXES, put_boxes);
}
