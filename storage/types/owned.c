/* A deep copy is a memcpy, followed by a walk that gives each string and list its own block. If an allocation
 * fails, the rest of the walk empties the strings and lists that it meets, so that one release undoes the
 * copy. */
#include "storage/types/owned.h"

#include "storage/types/shape.h"

#include <assert.h>

static size_t block_align(size_t item_size) {
    const size_t natural = varve_items_align(&(varve_items){.size = item_size});
    return VARVE_MAX(natural, VARVE_PLAIN_ALIGN);
}

static void *allocate_block(const varve_allocator *allocator, size_t capacity, size_t item_size) {
    assert(capacity > 0 && item_size > 0);
    if (capacity > SIZE_MAX / 2 / item_size) {
        return NULL;
    }
    return allocator->allocate(capacity * item_size, block_align(item_size), allocator->user);
}

static void release_block(const varve_allocator *allocator, const void *block, size_t capacity,
                          size_t item_size) {
    if (block && capacity) {
        allocator->release((void *)block, capacity * item_size, block_align(item_size), allocator->user);
    }
}

/* NULL text in the result is a failure. The empty string needs no block. */
static varve_string copy_string(const varve_allocator *allocator, const char *text, size_t length) {
    if (length == 0) {
        return (varve_string){"", 0};
    }
    char *copy = allocate_block(allocator, length + 1, 1);
    if (!copy) {
        return (varve_string){NULL, 0};
    }
    memcpy(copy, text, length);
    copy[length] = 0;
    return (varve_string){copy, length + 1};
}

static bool own(const varve_place *place, const varve_allocator *allocator, bool ok);

static bool own_items(const varve_field *list, void *items, size_t count, const varve_allocator *allocator,
                      bool ok) {
    for (size_t i = 0, owners = varve_list_items_own(list) ? count : 0; i < owners; i++) {
        const varve_place item = varve_item_place(list, items, i);
        ok = own(&item, allocator, ok);
    }
    return ok;
}

static void release_items(const varve_field *list, void *items, size_t count,
                          const varve_allocator *allocator) {
    for (size_t i = 0, owners = varve_list_items_own(list) ? count : 0; i < owners; i++) {
        const varve_place item = varve_item_place(list, items, i);
        varve_place_release(&item, allocator);
    }
}

static bool own_string(const varve_place *place, const varve_allocator *allocator, bool ok) {
    const char *text = varve_place_string(place).text;
    const varve_string copy =
        ok && text ? copy_string(allocator, text, strlen(text)) : (varve_string){NULL, 0};
    memcpy(place->data, &copy, sizeof copy);
    return ok && (copy.text || !text);
}

static bool own_list(const varve_place *place, const varve_allocator *allocator, bool ok) {
    const varve_list from = varve_place_list(place);
    const size_t item_size = place->field->item_size;
    varve_list copy = {ok && from.count ? allocate_block(allocator, from.count, item_size) : NULL, 0, 0};
    if (copy.items) {
        copy.count = copy.capacity = from.count;
        memcpy(copy.items, from.items, from.count * item_size);
        ok = own_items(place->field, copy.items, copy.count, allocator, ok);
    }
    memcpy(place->data, &copy, sizeof copy);
    return ok && copy.count == from.count;
}

/* `ok` is whether the copy has succeeded so far, and so is the result. */
static bool own(const varve_place *place, const varve_allocator *allocator, bool ok) {
    if (varve_place_is_leaf(place)) {
        return place->kind == VARVE_STRING ? own_string(place, allocator, ok) : ok;
    }
    if (varve_place_is_list(place)) {
        return own_list(place, allocator, ok);
    }
    for (size_t i = 0, count = varve_place_parts_with(place, VARVE_OWNING_KINDS); i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        ok = own(&part, allocator, ok);
    }
    return ok;
}

bool varve_place_own(const varve_place *place, const varve_allocator *allocator) {
    return own(place, allocator, true);
}

void varve_place_release(const varve_place *place, const varve_allocator *allocator) {
    if (varve_place_is_list(place)) {
        const varve_list list = varve_place_list(place);
        release_items(place->field, list.items, list.capacity ? list.count : 0, allocator);
        release_block(allocator, list.items, list.capacity, place->field->item_size);
        memset(place->data, 0, sizeof list); /* another component's destroy hook may yet look here */
    } else if (varve_place_is_leaf(place) && place->kind == VARVE_STRING) {
        const varve_string string = varve_place_string(place);
        release_block(allocator, string.text, string.capacity, 1);
        memset(place->data, 0, sizeof string);
    } else {
        for (size_t i = 0, count = varve_place_parts_with(place, VARVE_OWNING_KINDS); i < count; i++) {
            const varve_place part = varve_place_part(place, i);
            varve_place_release(&part, allocator);
        }
    }
}

bool varve_shape_copy(const varve_shape *shape, const varve_allocator *allocator, void *to, const void *from,
                      size_t count) {
    for (size_t i = 0; i < count; i++) {
        const varve_place copy = varve_shape_place(shape, to, i);
        memcpy(copy.data, varve_shape_place(shape, from, i).data, shape->size);
        if (!varve_place_own(&copy, allocator)) {
            varve_shape_destroy(shape, allocator, to, i + 1);
            return false;
        }
    }
    return true;
}

void varve_shape_destroy(const varve_shape *shape, const varve_allocator *allocator, void *values,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        const varve_place value = varve_shape_place(shape, values, i);
        varve_place_release(&value, allocator);
    }
}

bool varve_place_assign_string(const varve_place *string, const varve_allocator *allocator, const char *text,
                               size_t length) {
    assert(string->kind == VARVE_STRING);
    const varve_string old = varve_place_string(string);
    if (old.text && length < old.capacity) {
        char *block = (char *)old.text;
        memmove(block, text, length);
        block[length] = 0;
        return true;
    }
    const varve_string copy = copy_string(allocator, text, length);
    if (copy.text) {
        release_block(allocator, old.text, old.capacity, 1);
        memcpy(string->data, &copy, sizeof copy);
    }
    return copy.text != NULL;
}

/* Writes deep copies, or zeros, to uninitialised memory. A failure leaves nothing there to release. */
static bool fill_items(const varve_field *list, char *room, const void *items, size_t count,
                       const varve_allocator *allocator) {
    if (!items) {
        memset(room, 0, count * list->item_size);
        return true;
    }
    memcpy(room, items, count * list->item_size);
    const bool ok = own_items(list, room, count, allocator, true);
    if (!ok) {
        release_items(list, room, count, allocator);
    }
    return ok;
}

static void reverse_bytes(char *bytes, size_t size) {
    for (size_t i = 0; i < size / 2; i++) {
        const char kept = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = kept;
    }
}

/* Moves the `last` bytes that follow the `first` in front of them. */
static void rotate_bytes(char *bytes, size_t first, size_t last) {
    char kept[256];
    if (last <= sizeof kept) { /* as for most single items */
        memcpy(kept, bytes + first, last);
        memmove(bytes + last, bytes, first);
        memcpy(bytes, kept, last);
        return;
    }
    reverse_bytes(bytes, first + last);
    reverse_bytes(bytes, last);
    reverse_bytes(bytes + last, first);
}

/* Copies the new items into the spare capacity first, while anything that they may point to is still in
 * place. */
static bool splice_in_place(const varve_field *field, varve_list *list, const varve_allocator *allocator,
                            size_t index, size_t removed, const void *items, size_t added) {
    assert(list->count + added <= list->capacity);
    const size_t size = field->item_size, after = list->count - index - removed;
    char *gap = (char *)list->items + index * size;
    if (!fill_items(field, gap + (removed + after) * size, items, added, allocator)) {
        return false;
    }
    release_items(field, gap, removed, allocator);
    memmove(gap, gap + removed * size, removed ? (after + added) * size : 0);
    if (after && added) {
        rotate_bytes(gap, after * size, added * size);
    }
    list->count = index + added + after;
    return true;
}

static bool splice_into_new_block(const varve_field *field, varve_list *list,
                                  const varve_allocator *allocator, size_t index, size_t removed,
                                  const void *items, size_t added) {
    const size_t size = field->item_size, after = list->count - index - removed;
    const size_t count = index + added + after, capacity = VARVE_MAX(count, list->count * 2);
    char *block = allocate_block(allocator, capacity, size);
    if (!block || !fill_items(field, block + index * size, items, added, allocator)) {
        release_block(allocator, block, capacity, size);
        return false;
    }
    if (list->count) {
        char *old = list->items, *tail = block + (index + added) * size;
        memcpy(block, old, index * size);
        memcpy(tail, old + (index + removed) * size, after * size);
        if (list->capacity) {
            release_items(field, old + index * size, removed, allocator);
        } else if (!own_items(field, tail, after, allocator,
                              own_items(field, block, index, allocator, true))) {
            release_items(field, block, count, allocator);
            release_block(allocator, block, capacity, size);
            return false;
        }
    }
    release_block(allocator, list->items, list->capacity, size);
    *list = (varve_list){block, count, capacity};
    return true;
}

bool varve_place_splice(const varve_place *list, const varve_allocator *allocator, size_t index,
                        size_t removed, const void *items, size_t added) {
    varve_list changed = varve_place_list(list);
    assert(index <= changed.count && removed <= changed.count - index);
    if (added > SIZE_MAX / 2 - changed.count) {
        return false;
    }
    const varve_list_adapter *adapter = list->field->list_adapter;
    if (adapter) {
        assert(!items && (added == 0 || (removed == 0 && index == changed.count)));
        if (removed > 0) {
            adapter->erase(list->data, index, removed, adapter->user);
        }
        return added == 0 || (changed.count + added <= varve_list_limit(list->field) &&
                              adapter->grow(list->data, added, adapter->user));
    }
    bool ok = true;
    if (changed.capacity && changed.count + added <= changed.capacity) {
        ok = splice_in_place(list->field, &changed, allocator, index, removed, items, added);
    } else if (added || removed < changed.count) {
        ok = splice_into_new_block(list->field, &changed, allocator, index, removed, items, added);
    } else {
        changed = (varve_list){NULL, 0, 0}; /* all of a borrowed list goes */
    }
    if (ok) {
        memcpy(list->data, &changed, sizeof changed);
    }
    return ok;
}
