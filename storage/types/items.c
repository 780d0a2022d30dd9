#include "storage/types/items.h"

#include <assert.h>

bool varve_list_items_own(const varve_field *list) {
    uint32_t kinds = VARVE_KIND_BIT(list->item_kind);
    for (size_t i = 0; i < list->field_count; i++) {
        kinds |= varve_field_kinds(&list->fields[i]);
    }
    return kinds & VARVE_OWNING_KINDS;
}

varve_items varve_items_like(const varve_place *owner) {
    assert(owner->kind == VARVE_STRING || owner->kind == VARVE_LIST);
    if (owner->kind == VARVE_STRING) {
        return (varve_items){.size = 1};
    }
    return (varve_items){.owning = varve_list_items_own(owner->field) ? owner->field : NULL,
                         .size = owner->field->item_size};
}

varve_items varve_items_of(const varve_place *owner) {
    varve_items items = varve_items_like(owner);
    if (owner->kind == VARVE_STRING) {
        items.data = (char *)varve_place_string(owner).text;
        items.count = items.data ? strlen(items.data) + 1 : 0;
    } else {
        const varve_list list = varve_place_list(owner);
        items.data = list.items;
        items.count = list.count;
    }
    return items;
}

void varve_place_lend(const varve_place *owner, const char *items, size_t count) {
    if (owner->kind == VARVE_STRING) {
        memcpy(owner->data, &(varve_string){.text = items}, sizeof(varve_string));
    } else {
        memcpy(owner->data, &(varve_list){.items = (char *)items, .count = count}, sizeof(varve_list));
    }
}

static bool is_owner(const varve_place *place) {
    return place->count == 1 && (VARVE_KIND_BIT(place->kind) & VARVE_OWNING_KINDS);
}

bool varve_place_each_owner(const varve_place *place, varve_owner_visitor *visit, void *user) {
    if (is_owner(place)) {
        return visit(place, user);
    }
    for (size_t i = 0, count = varve_place_parts_with(place, VARVE_OWNING_KINDS); i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        if (!(is_owner(&part)
                  ? visit(&part, user)
                  : varve_kind_is_scalar(part.kind) || varve_place_each_owner(&part, visit, user))) {
            return false;
        }
    }
    return true;
}

/* ---- Comparing ---- */

typedef struct comparison {
    const char *value;
    const char *other;
    size_t different; /* differing bytes that are not yet known to lie in an owner */
} comparison;

static size_t count_different(const char *bytes, const char *others, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        count += bytes[i] != others[i];
    }
    return count;
}

static varve_place twin_of(const varve_place *owner, const comparison *both) {
    varve_place twin = *owner;
    twin.data = (char *)both->other + (owner->data - both->value);
    return twin;
}

static bool discount_owner(const varve_place *owner, void *user) {
    comparison *both = user;
    both->different -= count_different(owner->data, twin_of(owner, both).data, owner->size);
    return true;
}

/* Counts all differing bytes, then subtracts those inside owners. It cannot simply skip the owners, since
 * fields need not be declared in memory order. */
bool varve_place_has_same_bytes(const varve_place *place, const char *other) {
    comparison both = {place->data, other, count_different(place->data, other, place->size)};
    if (both.different > 0) {
        varve_place_each_owner(place, discount_owner, &both);
    }
    return both.different == 0;
}

static bool is_owner_identical(const varve_place *owner, void *both) {
    const varve_place twin = twin_of(owner, both);
    const varve_items items = varve_items_of(owner), others = varve_items_of(&twin);
    return varve_items_are_identical(&items, &others);
}

bool varve_items_are_identical(const varve_items *items, const varve_items *other) {
    if (items->count != other->count || items->count == 0) {
        return items->count == other->count;
    }
    if (!items->owning) {
        return memcmp(items->data, other->data, items->count * items->size) == 0;
    }
    for (size_t i = 0; i < items->count; i++) {
        const varve_place item = varve_items_place(items, i);
        comparison both = {.value = item.data, .other = other->data + i * items->size};
        if (!varve_place_has_same_bytes(&item, both.other) ||
            !varve_place_each_owner(&item, is_owner_identical, &both)) {
            return false;
        }
    }
    return true;
}
