/* The routes that follow one field through the frames: `plot` and `change`. */
#include "serialize/inspector/inspection.h"
#include "storage/types/scalar.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_STRETCHES = 1000 /* of a plot, which has the lowest and the highest point of each */
};

typedef struct field_address {
    varve_entity entity; /* 0 for a resource */
    const char *component;
    char *path; /* as varve_place_follow takes it */
} field_address;

/* The field in one frame. */
typedef struct sample {
    const varve_type *type; /* NULL if it is not there */
    varve_place place;
    bool is_length;
    bool is_off; /* only for a whole component */
} sample;

static bool read_address(varve_exchange *exchange, field_address *address) {
    const char *field = varve_parameter(exchange, "field");
    const size_t size = strlen(field) + 2;
    *address =
        (field_address){0, varve_parameter(exchange, "component"), varve_exchange_array(exchange, size, 1)};
    if (!address->path) {
        return false;
    }
    snprintf(address->path, size, "%s%s", *field ? "." : "", field);
    return varve_parameter_entity(exchange, "entity", &address->entity) &&
           (*address->component || varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "name the 'component'"));
}

/* These two are false after reporting. */
static bool take_sample(varve_browser *browser, const field_address *address, sample *out) {
    const varve_holder holder = varve_browse_entity(browser, address->entity);
    const varve_held held = varve_browse_find(browser, &holder, address->component);
    *out = (sample){0};
    if (!held.type) {
        return true;
    }
    if (!varve_browse_value(browser, &holder, held, &out->place)) {
        return false;
    }
    if (varve_place_follow(&out->place, address->path, &out->is_length, &(varve_error){0})) {
        out->type = held.type;
        out->is_off = !*address->path && varve_browse_is_off(browser, address->entity, held.type);
    }
    return true;
}

static bool sample_frame(varve_browser *browser, const varve_pin *frame, const field_address *address,
                         sample *out) {
    return varve_browser_point_at(browser, (varve_view){frame->snapshot, NULL}) &&
           take_sample(browser, address, out);
}

/* ---- Plots ---- */

/* A list counts as its length. NaN if it is not there, or is no number. */
static double number_of(const sample *taken) {
    const varve_place *place = &taken->place;
    if (!taken->type || varve_place_is_struct(place)) {
        return NAN;
    }
    if (!varve_place_is_leaf(place)) {
        return (double)varve_place_part_count(place);
    }
    if (!varve_kind_is_scalar(place->kind) || place->kind == VARVE_ENTITY) {
        return NAN;
    }
    double number = NAN;
    const varve_place to = {&(varve_field){.kind = VARVE_F64}, (char *)&number, sizeof number, 1, VARVE_F64};
    if (varve_scalar_convert(&to, place, &(varve_error){0})) {
        return number;
    }
    /* An integer that a double cannot hold exactly. */
    const uint64_t bits = varve_place_bits(place);
    return place->kind == VARVE_I64 ? (double)(int64_t)bits : (double)bits;
}

static void write_point(varve_reply *reply, const varve_pin *frame, double value) {
    varve_reply_open(reply, NULL, '[');
    varve_reply_count(reply, NULL, frame->frame);
    varve_reply_number(reply, NULL, value);
    varve_reply_close(reply, ']');
}

static void write_extremes(varve_reply *reply, const varve_pin *frames, const double *values, size_t count) {
    size_t lowest = 0, highest = 0;
    for (size_t i = 1; i < count; i++) {
        lowest = values[i] < values[lowest] || isnan(values[lowest]) ? i : lowest;
        highest = values[i] > values[highest] || isnan(values[highest]) ? i : highest;
    }
    const size_t first = VARVE_MIN(lowest, highest), second = VARVE_MAX(lowest, highest);
    write_point(reply, &frames[first], values[first]);
    if (second != first) {
        write_point(reply, &frames[second], values[second]);
    }
}

bool varve_serve_plot(varve_exchange *exchange) {
    const varve_pin *frames = exchange->inspection->pins.frames.items;
    const size_t count = exchange->inspection->pins.frames.count, stretch = (count - 1) / MOST_STRETCHES + 1;
    double *values = varve_exchange_array(exchange, count, sizeof *values);
    field_address address;
    if (!values || !read_address(exchange, &address)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        sample taken;
        if (!sample_frame(&exchange->browser, &frames[i], &address, &taken)) {
            return false;
        }
        if (varve_exchange_is_late(exchange)) {
            return varve_refuse_as_late(exchange);
        }
        values[i] = number_of(&taken);
    }
    varve_reply_open(exchange->reply, "points", '[');
    for (size_t first = 0; first < count; first += stretch) {
        write_extremes(exchange->reply, frames + first, values + first, VARVE_MIN(stretch, count - first));
    }
    varve_reply_close(exchange->reply, ']');
    return true;
}

/* ---- The last change ---- */

static bool are_same(const sample *a, const sample *b) {
    if (!a->type || !b->type || a->is_off != b->is_off) {
        return !a->type && !b->type;
    }
    if (a->is_length) {
        return varve_place_part_count(&a->place) == varve_place_part_count(&b->place);
    }
    /* A reload may have come between the two. */
    if (a->type != b->type && varve_type_match(NULL, a->type, b->type, 0) != VARVE_OK) {
        return false;
    }
    if (a->type->shape.field_count == 0) {
        return varve_type_has_hooks(a->type) || memcmp(a->place.data, b->place.data, a->place.size) == 0;
    }
    return varve_place_equal(&a->place, &b->place);
}

static bool find_change(varve_exchange *exchange, varve_browser *past, const field_address *address) {
    const varve_pins *pins = &exchange->inspection->pins;
    uint64_t start = pins->present_frame;
    sample shown;
    if (!varve_parameter_count(exchange, "frame", &start) ||
        !take_sample(&exchange->browser, address, &shown)) {
        return false;
    }
    const varve_pin *same = NULL; /* the oldest frame so far that has the value */
    bool is_known = shown.type != NULL;
    for (size_t i = pins->frames.count; i-- > 0;) {
        const varve_pin *frame = &pins->frames.items[i];
        sample earlier;
        if (frame->frame > start) {
            continue;
        }
        if (!sample_frame(past, frame, address, &earlier)) {
            return false;
        }
        if (varve_exchange_is_late(exchange)) {
            return varve_refuse_as_late(exchange);
        }
        if (!are_same(&shown, &earlier)) {
            varve_reply_count(exchange->reply, "previous", frame->frame);
            is_known = true;
            break;
        }
        same = frame;
    }
    if (same) {
        varve_reply_count(exchange->reply, "frame", same->frame);
    }
    return is_known ||
           varve_refuse(exchange, VARVE_HTTP_NOT_FOUND, "no frame up to this one has '%s%s' there",
                        address->component, address->path);
}

bool varve_serve_change(varve_exchange *exchange) {
    field_address address;
    varve_browser past = {.memory = exchange->memory};
    const bool succeeded = read_address(exchange, &address) && find_change(exchange, &past, &address);
    varve_browser_discard(&past);
    return succeeded;
}
