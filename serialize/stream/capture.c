/* Capturing subtrees together with the entities outside that they refer to. */
#include "serialize/content/capture.h"

#include "core/links/instance_hooks.h"
#include "core/links/persistent_id.h"
#include "core/world/held_types.h"
#include "core/world/slot_bits.h"
#include "serialize/content/notes.h"
#include "serialize/stream/edits.h"

#include <stdlib.h>

typedef struct outsider_search {
    varve_world *world;
    varve_slot_bits seen; /* inside, or listed */
    VARVE_VECTOR(varve_outsider) found;
    bool is_level; /* which has the links of instances in another form */
    bool ok;
} outsider_search;

static varve_entity meet(varve_entity target, void *user) {
    outsider_search *search = user;
    varve_world *world = search->world;
    if (!search->ok || !varve_is_alive(world, target) || varve_slot_bits_has(search->seen, target)) {
        return target;
    }
    search->ok = VARVE_RESERVE(&world->storage.memory, &search->found, search->found.count + 1, "content");
    if (search->ok) {
        VARVE_APPEND(&search->found, (varve_outsider){target, 0});
        varve_slot_bits_add(search->seen, target);
    }
    return target;
}

static void search_place(outsider_search *search, const varve_place *place) {
    if (varve_place_is_leaf(place) && place->kind == VARVE_ENTITY) {
        meet(varve_place_bits(place), search);
    }
    const size_t count = varve_place_parts_with(place, VARVE_KIND_BIT(VARVE_ENTITY));
    for (size_t i = 0; i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        if (!part.field->unsaved) {
            search_place(search, &part);
        }
    }
}

static void search_entity(outsider_search *search, varve_entity entity) {
    for (varve_held_types held = varve_held_types_of(search->world, entity); varve_held_types_next(&held);) {
        const varve_type *type = held.type;
        if (type->shape.has_entities && !(type->desc.flags & (VARVE_LOCAL | VARVE_UNSAVED)) &&
            !(search->is_level && varve_is_link_state(type->desc.name))) {
            const varve_place value = varve_shape_place(
                &type->shape, varve_get(search->world, entity, (varve_component){type->id}), 0);
            assert(value.data); /* the entity has the component */
            search_place(search, &value);
        }
    }
}

/* Saving an entity that is away as a part of its cell would replace the only copy of it with nothing. */
static varve_status mark_subtree(outsider_search *search, varve_entity root) {
    varve_world *world = search->world;
    const varve_component away = varve_lookup(world, VARVE_AWAY_NAME);
    if (varve_world_check_entity(world, root) != VARVE_OK) {
        return VARVE_ERR_STALE;
    }
    for (varve_walk walk = varve_walk_from(world, root); varve_walk_next(&walk);) {
        if (varve_has(world, walk.entity, away)) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                              "cannot capture " VARVE_ENTITY_FORMAT ", which is away: load it first",
                              VARVE_ENTITY_PARTS(walk.entity));
        }
        varve_slot_bits_add(search->seen, walk.entity);
    }
    return VARVE_OK;
}

/* `saved` has the desc's roots, and any that the capture will add. */
static varve_status find_outsiders(outsider_search *search, const varve_save_desc *desc,
                                   const varve_save_desc *saved) {
    if (!varve_slot_bits_open(&search->seen, search->world)) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < saved->root_count; i++) {
        const varve_status status = mark_subtree(search, saved->roots[i]);
        if (status != VARVE_OK) {
            return status;
        }
    }
    for (size_t i = 0; i < desc->root_count; i++) {
        for (varve_walk walk = varve_walk_from(search->world, desc->roots[i]); varve_walk_next(&walk);) {
            search_entity(search, walk.entity);
        }
    }
    return search->ok ? VARVE_OK : VARVE_ERR_MEMORY;
}

static int by_id(const void *left, const void *right) {
    const varve_id a = ((const varve_outsider *)left)->id, b = ((const varve_outsider *)right)->id;
    return (a > b) - (a < b);
}

/* They go in the order of their ids, so that a file does not depend on which of them are loaded. */
static varve_status name_outsiders(outsider_search *search) {
    varve_world *world = search->world;
    for (size_t i = 0; i < search->found.count; i++) {
        varve_outsider *outsider = &search->found.items[i];
        if (!(outsider->id = varve_ensure_id(world, outsider->entity))) {
            return varve_last_error(world)->status;
        }
    }
    if (search->found.count == 0) {
        return VARVE_OK;
    }
    qsort(search->found.items, search->found.count, sizeof *search->found.items, by_id);
    return varve_id_types_register(world, VARVE_AWAY_NAME) ? VARVE_OK : varve_last_error(world)->status;
}

static varve_status check(varve_world *world, const varve_save_desc *desc) {
    varve_status status = varve_world_begin(world, "capture content");
    if (status != VARVE_OK ||
        (status = varve_world_check_flags(world, desc->flags, VARVE_SAVE_LOSSY | VARVE_SAVE_LEVEL,
                                          "a capture for streaming")) != VARVE_OK) {
        return status;
    }
    return varve_check_list(varve_world_host(world), desc->roots, desc->root_count, "roots");
}

varve_content *varve_stream_capture(varve_world *world, const varve_save_desc *desc) {
    const varve_save_desc given = desc ? *desc : (varve_save_desc){0};
    varve_notes_clear_report(given.report);
    varve_outsiders outsiders = {0};
    /* This gives parts the ids that follow from their roots', and adds the named prefabs that a level refers
     * to. */
    const varve_instance_hooks *hooks = varve_instance_hooks_of(world);
    varve_save_desc level = given;
    if (!world || check(world, &given) != VARVE_OK ||
        (hooks && hooks->before_level(world, &level) != VARVE_OK) ||
        !varve_took_effect(varve_ids_give(world, given.roots, given.root_count, &outsiders.renewed_ids))) {
        return NULL;
    }
    outsider_search search = {.world = world, .is_level = given.flags & VARVE_SAVE_LEVEL, .ok = true};
    varve_content *content = NULL;
    if (varve_took_effect(
            varve_world_end(world, find_outsiders(&search, &given, search.is_level ? &level : &given))) &&
        name_outsiders(&search) == VARVE_OK) {
        outsiders.items = search.found.items;
        outsiders.count = search.found.count;
        content = varve_capture_with_outsiders(world, &given, &outsiders);
    }
    VARVE_DISCARD(&world->storage.memory, &search.found);
    return content;
}
