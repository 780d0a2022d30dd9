#include "serialize/content/omission.h"

#include "serialize/content/content.h"
#include "storage/types/trail.h"

#include <stdio.h>
#include <stdlib.h>

static int compare_values(const varve_omission *a, const varve_omission *b) {
    if (a->owner != b->owner) {
        return a->owner < b->owner ? -1 : 1;
    }
    const uint32_t first = varve_content_type(a->type)->id, second = varve_content_type(b->type)->id;
    return (first > second) - (first < second);
}

int varve_compare_omissions(const void *left, const void *right) {
    const varve_omission *a = left, *b = right;
    const int order = compare_values(a, b);
    return order != 0 ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

varve_omitted varve_omitted_in(const varve_content *content, const varve_component_desc *type, uint32_t owner,
                               const void *value) {
    const varve_omission *all = content->omissions.items, key = {.type = type, .owner = owner};
    size_t first = 0;
    for (size_t high = content->omissions.count; first < high;) {
        const size_t middle = (first + high) / 2;
        if (compare_values(&all[middle], &key) < 0) {
            first = middle + 1;
        } else {
            high = middle;
        }
    }
    size_t end = first;
    while (end < content->omissions.count && compare_values(&all[end], &key) == 0) {
        end++;
    }
    return (varve_omitted){value, end > first ? &all[first] : NULL, end - first};
}

/* An address outside the value gets an offset past its end. */
static size_t offset_of(const varve_omitted *omitted, const void *data) {
    return (size_t)((uintptr_t)data - (uintptr_t)omitted->value);
}

/* The first omission that overlaps these bytes, or NULL. */
static const varve_omission *find(const varve_omitted *omitted, size_t offset, size_t size) {
    size_t low = 0;
    for (size_t high = omitted->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (omitted->items[middle].offset + omitted->items[middle].size <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < omitted->count && omitted->items[low].offset < offset + size ? &omitted->items[low] : NULL;
}

bool varve_omitted_touches(const varve_omitted *omitted, const void *data, size_t size) {
    return find(omitted, offset_of(omitted, data), size) != NULL;
}

bool varve_omitted_covers(const varve_omitted *omitted, const void *data, size_t size) {
    const size_t offset = offset_of(omitted, data);
    const varve_omission *found = find(omitted, offset, size);
    return found && found->offset <= offset && offset + size <= found->offset + found->size;
}

void varve_omitted_copy(const varve_omitted *omitted, void *to, const void *from, size_t size) {
    const size_t start = offset_of(omitted, from);
    for (size_t done = 0; done < size;) {
        const varve_omission *next = find(omitted, start + done, size - done);
        const size_t stop = next ? VARVE_MAX(next->offset, start + done) - start : size;
        memcpy((char *)to + done, (const char *)from + done, stop - done);
        done = next ? next->offset + next->size - start : size;
    }
}

/* Writes the path of the first omitted field that is not an entity, if there is one. */
static bool name_field(const varve_omitted *omitted, const varve_place *place, const varve_trail *trail,
                       char path[VARVE_TRAIL_TEXT_SIZE]) {
    if (place->kind == VARVE_ENTITY ||
        !varve_omitted_touches(omitted, place->data, place->size * place->count)) {
        return false;
    }
    if (place->kind != VARVE_STRUCT) {
        varve_trail_format(trail, path, VARVE_TRAIL_TEXT_SIZE);
        return true;
    }
    for (size_t i = 0; i < varve_place_part_count(place); i++) {
        const varve_place part = varve_place_part(place, i);
        const varve_trail step = {trail, varve_place_is_struct(place) ? part.field->name : NULL, i};
        if (name_field(omitted, &part, &step, path)) {
            return true;
        }
    }
    return false;
}

varve_status varve_omitted_refuse(const varve_omitted *omitted, varve_host *host) {
    if (omitted->count == 0 || omitted->items->type->initial) {
        return VARVE_OK;
    }
    const varve_omission *first = omitted->items;
    const varve_place whole = varve_shape_place(&varve_content_type(first->type)->shape, omitted->value, 0);
    char path[VARVE_TRAIL_TEXT_SIZE], owner[32] = "a resource";
    if (!name_field(omitted, &whole, NULL, path)) {
        return VARVE_OK;
    }
    if (first->owner != VARVE_OWNER_RESOURCE) {
        snprintf(owner, sizeof owner, "entity %" PRIu32, first->owner);
    }
    return VARVE_FAIL(
        host, VARVE_ERR_MISSING,
        "%s leaves out %.40s.%.60s, whose initial value only its game knows: give it a value, or "
        "load and save the file in that game",
        owner, first->type->name, path);
}

static const void *value_of(const varve_content *content, const varve_omission *omission) {
    if (omission->owner != VARVE_OWNER_RESOURCE) {
        return varve_content_get(content, omission->owner, omission->type->name).values;
    }
    const varve_content_column key = {omission->type, NULL};
    const varve_content_column *resource =
        bsearch(&key, content->resources.items, content->resources.count, sizeof key, varve_compare_columns);
    assert(resource);
    return resource->values;
}

varve_status varve_content_refuse_omissions(const varve_content *content, varve_host *host) {
    for (size_t i = 0; i < content->omissions.count;) {
        const varve_omission *first = &content->omissions.items[i];
        const varve_omitted omitted =
            varve_omitted_in(content, first->type, first->owner, value_of(content, first));
        const varve_status status = varve_omitted_refuse(&omitted, host);
        if (status != VARVE_OK) {
            return status;
        }
        i += omitted.count;
    }
    return VARVE_OK;
}
