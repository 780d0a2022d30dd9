#include "core/frame/clock.h"

#include <math.h>

double varve_take_periods(double *lag, double delta, double period) {
    assert(period > 0 && delta >= 0);
    /* Six sixtieths should make a tenth, though they round to just under it. */
    const double tolerance = 1e-6;
    const bool is_sane = *lag >= -period && *lag <= VARVE_LONGEST_TIME; /* it may have come from a file */
    const double total = (is_sane ? *lag : 0) + delta;
    const double periods = fmax(floor(total / period + tolerance), 0);
    *lag = total - periods * period;
    return periods;
}

static const varve_field clock_fields[] = {
    VARVE_FIELD(varve_clock, frame, VARVE_U64),       VARVE_FIELD(varve_clock, time, VARVE_F64),
    VARVE_FIELD(varve_clock, fixed_steps, VARVE_U64), VARVE_FIELD(varve_clock, fixed_time, VARVE_F64),
    VARVE_FIELD(varve_clock, fixed_lag, VARVE_F64),   VARVE_FIELD(varve_clock, stopped, VARVE_BOOL),
};

static const varve_component_desc clock_desc = {
    .name = VARVE_CLOCK_NAME,
    .size = sizeof(varve_clock),
    .fields = clock_fields,
    .field_count = VARVE_DETAIL_LENGTH(clock_fields),
};

typedef struct timer_list {
    varve_list timers;
} timer_list;

static const varve_field timer_fields[] = {
    VARVE_FIELD(varve_timer, system, VARVE_TEXT),
    VARVE_FIELD(varve_timer, lag, VARVE_F64),
    VARVE_FIELD(varve_timer, done, VARVE_BOOL),
};

static const varve_field timer_list_fields[] = {
    VARVE_STRUCT_LIST(timer_list, timers, varve_timer, timer_fields)};

static const varve_component_desc timers_desc = {
    .name = VARVE_TIMERS_NAME,
    .size = sizeof(timer_list),
    .fields = timer_list_fields,
    .field_count = VARVE_DETAIL_LENGTH(timer_list_fields),
};

typedef struct off_entry {
    varve_short_name system;
} off_entry;

typedef struct off_list {
    varve_list systems;
} off_list;

static const varve_field off_entry_fields[] = {VARVE_FIELD(off_entry, system, VARVE_TEXT)};

static const varve_field off_list_fields[] = {
    VARVE_STRUCT_LIST(off_list, systems, off_entry, off_entry_fields)};

static const varve_component_desc off_list_desc = {
    .name = VARVE_OFF_LIST_NAME,
    .size = sizeof(off_list),
    .fields = off_list_fields,
    .field_count = VARVE_DETAIL_LENGTH(off_list_fields),
};

static const varve_type *find_type(const varve_world *world, const varve_component_desc *desc) {
    const varve_type *type = world ? varve_storage_lookup(&world->storage, desc->name) : NULL;
    return type && varve_state_has_fields(type, desc->fields, desc->field_count) ? type : NULL;
}

const varve_type *varve_clock_type(const varve_world *world) {
    return find_type(world, &clock_desc);
}

const varve_type *varve_timers_type(const varve_world *world) {
    return find_type(world, &timers_desc);
}

const varve_type *varve_off_list_type(const varve_world *world) {
    return find_type(world, &off_list_desc);
}

static varve_status register_type(varve_world *world, const varve_component_desc *desc) {
    return find_type(world, desc) || varve_register(world, desc).id ? VARVE_OK
                                                                    : varve_last_error(world)->status;
}

varve_status varve_clock_register(varve_world *world) {
    const varve_status status = register_type(world, &clock_desc);
    return status == VARVE_OK ? register_type(world, &timers_desc) : status;
}

varve_status varve_off_list_register(varve_world *world) {
    return register_type(world, &off_list_desc);
}

varve_clock varve_schedule_clock(const varve_world *world) {
    const varve_clock *clock = varve_state(world, varve_clock_type(world));
    return clock ? *clock : (varve_clock){0};
}
