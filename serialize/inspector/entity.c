/* The routes `entity`, `resources` and `referrers`. */
#include "serialize/inspector/inspection.h"
#include "serialize/inspector/outline.h"
#include "serialize/inspector/search.h"
#include "storage/types/trail.h"

enum {
    MOST_ANCESTORS = 200
};

static bool write_component(varve_exchange *exchange, const varve_holder *holder, varve_held held) {
    varve_place value;
    if (!varve_browse_value(&exchange->browser, holder, held, &value)) {
        return false;
    }
    varve_outline_component(exchange, held.type, &value,
                            varve_browse_is_off(&exchange->browser, holder->entity, held.type));
    return true;
}

static bool read_entity(varve_exchange *exchange, varve_entity *entity) {
    return varve_parameter_entity(exchange, "entity", entity) &&
           (*entity || varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "name the 'entity'"));
}

/* No snapshot has them, so they are read in the poll, and past frames have none. */
bool varve_poll_locals(varve_exchange *exchange) {
    const varve_world *world = exchange->inspection->world;
    varve_entity entity = 0;
    if (!read_entity(exchange, &entity)) {
        return false;
    }
    varve_reply_open(exchange->reply, "locals", '[');
    for (size_t i = 0; !*varve_parameter(exchange, "frame") && i < world->storage.sparse_sets.count; i++) {
        const varve_type *type = world->storage.sparse_sets.items[i]->type;
        const varve_component component = {type->id};
        const void *value = varve_get(world, entity, component);
        if (value && varve_type_is_local(type) && !type->is_switch) {
            const varve_place place = varve_shape_place(&type->shape, value, 0);
            varve_outline_component(exchange, type, &place, !varve_is_on(world, entity, component));
        }
    }
    varve_reply_close(exchange->reply, ']');
    return true;
}

bool varve_serve_entity(varve_exchange *exchange) {
    const varve_browser *browser = &exchange->browser;
    varve_reply *reply = exchange->reply;
    varve_entity entity = 0;
    read_entity(exchange, &entity);
    const varve_holder holder = varve_browse_entity(browser, entity);
    if (!varve_holder_is_alive(&holder)) {
        return varve_refuse(exchange, VARVE_HTTP_NOT_FOUND, VARVE_ENTITY_FORMAT " is not alive",
                            VARVE_ENTITY_PARTS(entity));
    }
    varve_outline_identity(reply, browser, entity);
    varve_reply_count(reply, "children", varve_browse_child_count(browser, varve_slot(entity)));
    varve_reply_open(reply, "ancestors", '[');
    for (int i = 0; i < MOST_ANCESTORS && (entity = varve_view_parent(&browser->view, varve_slot(entity)));
         i++) {
        varve_reply_open(reply, NULL, '{');
        varve_outline_identity(reply, browser, entity);
        varve_reply_close(reply, '}');
    }
    varve_reply_close(reply, ']');
    varve_reply_open(reply, "components", '[');
    for (varve_held held = {0}; varve_browse_next(browser, &holder, &held);) {
        if (!write_component(exchange, &holder, held)) {
            return false;
        }
    }
    varve_reply_close(reply, ']');
    return true;
}

bool varve_serve_resources(varve_exchange *exchange) {
    size_t count;
    const varve_view_box *resources = varve_browse_resources(&exchange->browser, &count);
    varve_reply_open(exchange->reply, "resources", '[');
    for (size_t i = 0; resources && i < count; i++) {
        if (!write_component(exchange, &(varve_holder){0}, (varve_held){resources[i].type, 0})) {
            return false;
        }
    }
    varve_reply_close(exchange->reply, ']');
    return resources != NULL;
}

/* ---- Referrers. A scan finds plain entity fields too, and works in any frame. ---- */

typedef struct referrer_scan {
    varve_exchange *exchange;
    varve_entity target;
    varve_window window;
    uint64_t count;
    const varve_holder *holder;
    const varve_type *type;
} referrer_scan;

static bool visit_reference(const varve_place *leaf, const varve_trail *trail, void *user) {
    referrer_scan *scan = user;
    if (varve_place_bits(leaf) == scan->target && varve_window_has(scan->window, scan->count++)) {
        varve_reply *reply = scan->exchange->reply;
        char path[VARVE_LONGEST_PATH];
        varve_trail_format(trail, path, sizeof path);
        varve_reply_open(reply, NULL, '{');
        varve_outline_identity(reply, &scan->exchange->browser, scan->holder->entity);
        varve_reply_text(reply, "component", scan->type->desc.name);
        varve_reply_text(reply, "field", path);
        varve_reply_close(reply, '}');
    }
    return !varve_exchange_is_late(scan->exchange);
}

static bool scan_component(referrer_scan *scan, const varve_holder *holder, varve_held held) {
    varve_place value;
    scan->holder = holder;
    scan->type = held.type;
    return !held.type->shape.has_entities ||
           (varve_browse_value(&scan->exchange->browser, holder, held, &value) &&
            varve_trail_walk(&value, NULL, VARVE_KIND_BIT(VARVE_ENTITY), visit_reference, scan));
}

static bool scan_entity(const varve_holder *holder, void *user) {
    referrer_scan *scan = user;
    for (varve_held held = {0}; varve_browse_next(&scan->exchange->browser, holder, &held);) {
        if (!scan_component(scan, holder, held)) {
            return false;
        }
    }
    return !varve_exchange_is_late(scan->exchange);
}

bool varve_serve_referrers(varve_exchange *exchange) {
    referrer_scan scan = {.exchange = exchange};
    size_t count;
    const varve_view_box *resources = varve_browse_resources(&exchange->browser, &count);
    if (!resources || !read_entity(exchange, &scan.target) ||
        !varve_parameter_window(exchange, &scan.window)) {
        return false;
    }
    varve_reply_open(exchange->reply, "referrers", '[');
    bool is_complete = true;
    for (size_t i = 0; is_complete && i < count; i++) {
        is_complete = scan_component(&scan, &(varve_holder){0}, (varve_held){resources[i].type, 0});
    }
    is_complete = is_complete && varve_browse_all(&exchange->browser, scan_entity, &scan);
    varve_reply_close(exchange->reply, ']');
    varve_reply_count(exchange->reply, "total", scan.count);
    varve_reply_bool(exchange->reply, "complete", is_complete);
    return is_complete || exchange->is_late;
}
