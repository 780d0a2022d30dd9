/* The route `diff`: one window of the differences between two frames. */
#include "serialize/diff/diff.h"
#include "serialize/inspector/inspection.h"
#include "serialize/inspector/search.h"
#include "storage/base/utf8.h"
#include "storage/types/notation.h"

enum {
    CONTEXT = 200 /* the bytes that a long value keeps before its first difference */
};

static const char *const kind_names[] = {"",      "created", "destroyed", "reparented", "reordered",
                                         "added", "removed", "changed",   "history"};

static const varve_pin *side_of(const varve_exchange *exchange, varve_pin_id id) {
    const bool is_named = *varve_parameter(exchange, id == VARVE_PIN_FROM ? "from" : "to");
    return &exchange->inspection->pins.pins[is_named ? id : VARVE_PIN_NOW];
}

bool varve_poll_sides(varve_exchange *exchange) {
    if (!*varve_parameter(exchange, "from")) {
        return varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "name the frame to compare 'from'");
    }
    return varve_pin_named(exchange, VARVE_PIN_FROM, "from") &&
           varve_pin_named(exchange, VARVE_PIN_TO, "to") &&
           (side_of(exchange, VARVE_PIN_TO)->snapshot ||
            varve_refuse(exchange, VARVE_HTTP_CONFLICT,
                         "the world has move-only values, and so no snapshot"));
}

/* NULL after refusing. */
static const varve_diff *compare(varve_exchange *exchange, const varve_pin *from, const varve_pin *to) {
    varve_kept_diff *kept = &exchange->inspection->kept_diff;
    if (!kept->diff || kept->from != from->moment || kept->to != to->moment) {
        varve_host host = {0};
        varve_diff_destroy(kept->diff);
        kept->diff = varve_diff_views((varve_view){from->snapshot, NULL}, (varve_view){to->snapshot, NULL},
                                      &(varve_diff_desc){.flags = VARVE_DIFF_PRESENT, .fields_only = true},
                                      &exchange->memory->allocator, &host);
        kept->from = from->moment;
        kept->to = to->moment;
        if (!kept->diff) {
            varve_refuse(exchange,
                         host.error.status == VARVE_ERR_MEMORY ? VARVE_HTTP_UNAVAILABLE : VARVE_HTTP_CONFLICT,
                         "%s", host.error.message);
        }
    }
    return kept->diff;
}

/* Its name too, since a handle says little; and its handle too, since siblings may share a name. */
static void spell_entity(varve_text *text, const varve_pin *side, varve_entity entity) {
    const varve_browser browser = {.view = {side->snapshot, NULL}};
    const char *name = varve_browse_name(&browser, entity);
    varve_text_print(text, entity ? "@%s#%" PRIu32 "v%" PRIu32 : "none", name ? name : "",
                     VARVE_ENTITY_PARTS(entity));
}

static void spell_value(varve_text *text, const varve_diff_entry *entry, const varve_diff_state *state,
                        const varve_pin *side) {
    const varve_type *type = varve_diff_type(entry);
    const char *bytes = state->field ? state->field : state->value;
    if (!bytes || type->desc.size == 0) {
        return;
    }
    if (type->shape.field_count == 0) {
        const size_t size = state->field ? entry->field_size : type->desc.size;
        for (size_t i = 0; !varve_type_has_hooks(type) && i < VARVE_MIN(size, (size_t)CONTEXT); i++) {
            varve_text_print(text, "%s%02x", i > 0 ? " " : "", (uint8_t)bytes[i]);
        }
        return;
    }
    const varve_place place = state->field && *entry->field ? varve_diff_field_place(entry, state)
                                                            : varve_shape_place(&type->shape, bytes, 0);
    if (place.kind == VARVE_ENTITY) {
        spell_entity(text, side, varve_place_bits(&place));
    } else {
        varve_place_format(&place, text);
    }
}

/* The text lasts as long as the exchange. NULL after reporting. */
static char *spell_side(varve_exchange *exchange, const varve_diff_entry *entry, varve_pin_id id) {
    const varve_diff_state *state = id == VARVE_PIN_FROM ? &entry->before : &entry->after;
    varve_text text = {0};
    do { /* the first pass measures */
        text = (varve_text){varve_exchange_array(exchange, text.length + 1, 1), text.length + 1, 0};
        if (!text.buffer) {
            return NULL;
        }
        if (entry->component) {
            spell_value(&text, entry, state, side_of(exchange, id));
        } else if (entry->kind == VARVE_DIFF_REPARENTED) {
            spell_entity(&text, side_of(exchange, id), state->parent);
        } else if (entry->kind == VARVE_DIFF_REORDERED) {
            varve_text_print(&text, "after ");
            spell_entity(&text, side_of(exchange, id), state->previous);
        } else if (entry->kind == VARVE_DIFF_ROW_ORDER && id == VARVE_PIN_TO) {
            varve_text_print(&text, "the order of rows differs");
        }
    } while (varve_text_finish(&text) >= text.capacity);
    return text.buffer;
}

static bool write_entry(varve_exchange *exchange, const varve_diff_entry *entry) {
    varve_reply *reply = exchange->reply;
    const char *before = spell_side(exchange, entry, VARVE_PIN_FROM);
    const char *after = spell_side(exchange, entry, VARVE_PIN_TO);
    if (!before || !after) {
        return false;
    }
    size_t shared = 0;
    while (before[shared] && before[shared] == after[shared]) {
        shared++;
    }
    const size_t skipped =
        shared > VARVE_LONGEST_TEXT - CONTEXT ? varve_utf8_character_start(before, shared - CONTEXT) : 0;
    varve_reply_open(reply, NULL, '{');
    varve_reply_text(reply, "kind", kind_names[entry->kind]);
    varve_reply_entity(reply, "id", entry->entity);
    varve_reply_text(reply, "name", entry->name);
    varve_reply_text(reply, "component", entry->component ? entry->component->name : NULL);
    varve_reply_text(reply, "field", entry->field ? entry->field : "");
    varve_reply_text(reply, "before", before + skipped);
    varve_reply_text(reply, "after", after + skipped);
    varve_reply_count(reply, "skipped", skipped);
    varve_reply_close(reply, '}');
    return true;
}

static bool is_found(const varve_search *search, const varve_diff_entry *entry) {
    char line[VARVE_LONGEST_TEXT];
    if (search->count == 0) {
        return true;
    }
    varve_text text = {line, sizeof line, 0};
    varve_text_print(&text, "%s #%" PRIu32 "v%" PRIu32 " ", kind_names[entry->kind],
                     VARVE_ENTITY_PARTS(entry->entity));
    varve_diff_format_line(entry, line + text.length, sizeof line - text.length);
    return varve_search_matches_text(search, line);
}

bool varve_serve_diff(varve_exchange *exchange) {
    varve_reply *reply = exchange->reply;
    const char *kind = varve_parameter(exchange, "kind");
    const varve_search *search = varve_search_create(exchange);
    varve_entity entity = 0;
    varve_window window;
    if (!search || !varve_parameter_window(exchange, &window) ||
        !varve_parameter_entity(exchange, "entity", &entity)) {
        return false;
    }
    const varve_diff *diff =
        compare(exchange, side_of(exchange, VARVE_PIN_FROM), side_of(exchange, VARVE_PIN_TO));
    if (!diff) {
        return false;
    }
    uint64_t counts[sizeof kind_names / sizeof kind_names[0]] = {0}, total = 0;
    varve_reply_open(reply, "rows", '[');
    for (size_t i = 0; i < varve_diff_count(diff); i++) {
        const varve_diff_entry *entry = varve_diff_at(diff, i);
        counts[entry->kind]++;
        if ((!*kind || strcmp(kind, kind_names[entry->kind]) == 0) && (!entity || entry->entity == entity) &&
            !varve_exchange_is_late(exchange) && is_found(search, entry) &&
            varve_window_has(window, total++) && !write_entry(exchange, entry)) {
            return false;
        }
    }
    varve_reply_close(reply, ']');
    varve_reply_count(reply, "total", total);
    varve_reply_bool(reply, "complete", !exchange->is_late);
    varve_reply_open(reply, "kinds", '{');
    for (size_t i = 1; i < sizeof counts / sizeof counts[0]; i++) {
        varve_reply_count(reply, kind_names[i], counts[i]);
    }
    varve_reply_close(reply, '}');
    return true;
}
