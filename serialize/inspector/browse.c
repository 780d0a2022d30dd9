#include "serialize/inspector/browse.h"

#include "serialize/snapshot/box.h"

#include <stdlib.h>

bool varve_browser_point_at(varve_browser *browser, varve_view view) {
    varve_arena_reset(&browser->arena);
    browser->view = view;
    return varve_view_list_sets(&browser->view, browser->memory, &browser->arena, &browser->sets);
}

void varve_browser_discard(varve_browser *browser) {
    varve_arena_discard(browser->memory, &browser->arena);
    VARVE_DISCARD(browser->memory, &browser->large);
}

varve_holder varve_browse_entity(const varve_browser *browser, varve_entity entity) {
    return (varve_holder){entity, varve_view_locate(&browser->view, entity)};
}

static bool set_has(const varve_view_set *set, varve_entity entity) {
    return varve_view_word(set, varve_slot(entity) / 64) >> varve_slot(entity) % 64 & 1;
}

bool varve_browse_next(const varve_browser *browser, const varve_holder *holder, varve_held *held) {
    const varve_view_chunk *chunk = &holder->row.chunk;
    if (++held->position < chunk->column_count) {
        held->type = chunk->archetype->types[held->position];
        return true;
    }
    for (; chunk->archetype && held->position - chunk->column_count < browser->sets.count; held->position++) {
        const varve_view_set *set = &browser->sets.items[held->position - chunk->column_count];
        if (!set->type->is_switch && set_has(set, holder->entity)) {
            held->type = set->type;
            return true;
        }
    }
    return false;
}

static const varve_type *resource_type(const varve_view *view, const char *name) {
    uint32_t id;
    if (view->world) {
        id = varve_lookup(view->world, name).id;
    } else {
        const varve_node *saved = varve_snapshot_saved_type(view->saved, name);
        id = saved ? varve_saved_type(saved)->id : 0;
    }
    return varve_view_box_by_id(view, id, 0).type;
}

varve_held varve_browse_find(const varve_browser *browser, const varve_holder *holder, const char *name) {
    if (!holder->entity) {
        return (varve_held){resource_type(&browser->view, name), 0};
    }
    for (varve_held held = {0}; varve_browse_next(browser, holder, &held);) {
        if (strcmp(held.type->desc.name, name) == 0) {
            return held;
        }
    }
    return (varve_held){0};
}

bool varve_browse_is_off(const varve_browser *browser, varve_entity entity, const varve_type *type) {
    for (size_t i = 0; entity && (type->desc.flags & VARVE_TOGGLE) && i < browser->sets.count; i++) {
        const varve_view_set *set = &browser->sets.items[i];
        if (set->type->is_switch &&
            strcmp(set->type->desc.name + strlen(VARVE_SWITCH_PREFIX), type->desc.name) == 0) {
            return set_has(set, entity);
        }
    }
    return false;
}

/* NULL after reporting. */
static const char *box_value(varve_browser *browser, const varve_view_box *box) {
    if (box->live || !varve_box_of(box->saved)->is_paged) {
        return varve_view_box_value(box);
    }
    if (browser->large_box != box->saved) {
        const size_t size = varve_box_whole_size(box->saved) + VARVE_MAX_ALIGN;
        if (!VARVE_RESERVE(browser->memory, &browser->large, size, "a large value")) {
            return NULL;
        }
        varve_box_put_together(box->saved, varve_align_address(browser->large.items, VARVE_MAX_ALIGN));
        browser->large_box = box->saved;
    }
    return varve_align_address(browser->large.items, VARVE_MAX_ALIGN);
}

bool varve_browse_value(varve_browser *browser, const varve_holder *holder, varve_held held,
                        varve_place *place) {
    const varve_view_chunk *chunk = &holder->row.chunk;
    const char *value;
    if (!holder->entity || (held.type->is_boxed && !browser->view.world)) {
        const varve_view_box box = varve_view_box_by_id(&browser->view, held.type->id, holder->entity);
        value = box_value(browser, &box);
    } else if (held.position < chunk->column_count) {
        value = varve_view_value(chunk, held.position, holder->row.row);
    } else {
        value = varve_view_sparse_value(&browser->sets.items[held.position - chunk->column_count],
                                        holder->entity);
    }
    if (value) {
        *place = varve_shape_place(&held.type->shape, value, 0);
    }
    return value != NULL;
}

const char *varve_browse_name(const varve_browser *browser, varve_entity entity) {
    const varve_view_box box =
        entity ? varve_view_box_by_id(&browser->view, VARVE_NAME.id, entity) : (varve_view_box){0};
    const varve_string *name = box.type ? (const void *)varve_view_box_value(&box) : NULL;
    return name && name->text && name->text[0] ? name->text : NULL;
}

uint32_t varve_browse_child_count(const varve_browser *browser, uint32_t slot) {
    uint32_t count = 0;
    for (slot = varve_view_links(&browser->view, slot).first_child; slot; count++) {
        slot = varve_view_links(&browser->view, slot).next;
    }
    return count;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const varve_view_box *)left)->type->desc.name,
                  ((const varve_view_box *)right)->type->desc.name);
}

const varve_view_box *varve_browse_resources(varve_browser *browser, size_t *count) {
    *count = varve_view_resources(&browser->view, NULL);
    varve_view_box *boxes = varve_arena_array(browser->memory, &browser->arena, *count, sizeof *boxes,
                                              VARVE_PLAIN_ALIGN, "a list of resources");
    if (boxes) {
        varve_view_resources(&browser->view, boxes);
        qsort(boxes, *count, sizeof *boxes, by_name);
    }
    return boxes;
}

bool varve_browse_all(const varve_browser *browser, varve_holder_visitor *visit, void *user) {
    const varve_view *view = &browser->view;
    const size_t limit = view->world ? view->world->storage.directory.count : view->saved->chunk_limit;
    for (uint32_t number = 1; number < limit; number++) {
        varve_holder holder = {.row.chunk = varve_view_chunk_at(view, number)};
        for (; holder.row.row < holder.row.chunk.count; holder.row.row++) {
            holder.entity = varve_view_entity(&holder.row.chunk, holder.row.row);
            if (!visit(&holder, user)) {
                return false;
            }
        }
    }
    return true;
}
