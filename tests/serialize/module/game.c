#include "tests/serialize/module/game.h"

#include <stdio.h>
#include <string.h>

#define DESC(type, type_name, type_fields) \
    .name = (type_name), .size = sizeof(type), .fields = (type_fields), .field_count = LENGTH(type_fields)

varve_component_desc old_unit(void) {
    static const varve_field fields[] = {
        VARVE_FIELD(OldUnit, hp, VARVE_I16), VARVE_FIELD(OldUnit, speed, VARVE_F32),
        VARVE_FIELD(OldUnit, rival, VARVE_ENTITY), VARVE_FIELD(OldUnit, title, VARVE_STRING),
        VARVE_FIELD(OldUnit, luck, VARVE_U8)};
    return (varve_component_desc){DESC(OldUnit, "Unit", fields)};
}

varve_component_desc new_unit(void) {
    static varve_field fields[] = {
        VARVE_FIELD(NewUnit, title, VARVE_STRING), VARVE_FIELD(NewUnit, armour, VARVE_I64),
        VARVE_FIELD(NewUnit, rival, VARVE_ENTITY), VARVE_FIELD(NewUnit, speed, VARVE_F64),
        VARVE_FIELD(NewUnit, health, VARVE_I32)};
    static const NewUnit initial = {.armour = 5};
    fields[4].was = "hp";
    return (varve_component_desc){DESC(NewUnit, "Unit", fields), .initial = &initial};
}

varve_component_desc narrow_number(const char *name, uint32_t flags) {
    static const varve_field fields[] = {{.name = "number", .kind = VARVE_I32, .size = sizeof(int32_t)}};
    return (varve_component_desc){DESC(int32_t, name, fields), .flags = flags};
}

varve_component_desc wide_number(const char *name, uint32_t flags) {
    static const varve_field fields[] = {VARVE_FIELD(Wide, before, VARVE_I64),
                                         VARVE_FIELD(Wide, number, VARVE_I32)};
    return (varve_component_desc){DESC(Wide, name, fields), .flags = flags};
}

/* ---- Hooks ---- */

static varve_component_desc ledger_hooks(const game *g) {
    CHECK(!g->is_closed);
    return owned_desc(g->tokens, "Cargo");
}

static bool copy_owned(void *to, const void *from, size_t count, void *user) {
    const varve_component_desc hooks = ledger_hooks(user);
    return hooks.copy(to, from, count, hooks.user);
}

static void destroy_owned(void *values, size_t count, void *user) {
    const varve_component_desc hooks = ledger_hooks(user);
    hooks.destroy(values, count, hooks.user);
}

static void destroy_wide(void *values, size_t count, void *user) {
    for (size_t i = 0; i < count; i++) {
        destroy_owned((WideOwned *)values + i, 1, user);
    }
}

static bool copy_wide(void *to, const void *from, size_t count, void *user) {
    memcpy(to, from, count * sizeof(WideOwned));
    for (size_t i = 0; i < count; i++) {
        if (!copy_owned((WideOwned *)to + i, (const WideOwned *)from + i, 1, user)) {
            destroy_wide(to, i, user);
            return false;
        }
    }
    return true;
}

varve_component_desc game_owned(game *g, ledger *tokens, bool is_wide) {
    static const varve_field fields[] = {VARVE_FIELD(Owned, value, VARVE_I32),
                                         VARVE_FIELD(WideOwned, extra, VARVE_I64)};
    static const WideOwned initial = {.extra = 9};
    g->tokens = tokens;
    return (varve_component_desc){.name = "Cargo",
                                  .size = is_wide ? sizeof(WideOwned) : sizeof(Owned),
                                  .fields = fields,
                                  .field_count = 1 + is_wide,
                                  .initial = &initial,
                                  .copy = is_wide ? copy_wide : copy_owned,
                                  .destroy = is_wide ? destroy_wide : destroy_owned,
                                  .user = g};
}

/* ---- Loading ---- */

bool game_setup(varve_world *world, void *user) {
    game *g = user;
    for (size_t i = 0; i < LENGTH(g->types) && g->types[i].name; i++) {
        g->ids[i] = varve_register(world, &g->types[i]);
    }
    if (g->declare) {
        g->declare(g, world);
    }
    return true;
}

varve_status game_load(varve_world *world, game *g) {
    g->is_closed = false;
    return varve_module_load(world, &(varve_module_desc){"game", game_setup, g}, NULL);
}

void game_replace(varve_world *world, game *old, game *next) {
    CHECK_OK(world, game_load(world, next));
    old->is_closed = true;
    CHECK_VALID(world);
}

void game_check_refused(varve_world *world, game *g, varve_status status, const char *text) {
    const uint64_t before = portrait(world), checksum = varve_checksum(world, 0);
    CHECK_FAILS(world, game_load(world, g), status, text);
    g->is_closed = true;
    CHECK_VALID(world);
    CHECK_EQ(portrait(world), before);
    CHECK_EQ(varve_checksum(world, 0), checksum);
}

/* ---- Code ---- */

void game_note(game *g, const char *word) {
    CHECK(!g->is_closed);
    const size_t length = strlen(g->script);
    snprintf(g->script + length, sizeof g->script - length, "%s%s", length ? " " : "", word);
}

const char *game_take(game *g) {
    static char taken[sizeof g->script];
    memcpy(taken, g->script, sizeof taken);
    g->script[0] = 0;
    return taken;
}

static varve_verdict note_run(varve_context *context) {
    game_note(context->user, "run");
    return VARVE_CONTINUE;
}

static void note_notice(const varve_notice *notice, void *user) {
    (void)notice;
    game_note(user, "notice");
}

static void note_begin(const varve_hook *hook) {
    game_note(hook->user, "begin");
}

static void note_end(const varve_hook *hook) {
    game_note(hook->user, "end");
}

static varve_wait count_steps(const varve_hook *hook) {
    game_note(hook->user, (char[]){(char)('0' + hook->step % 10), 0});
    return (varve_wait){.step = hook->step + 1};
}

varve_system_desc game_system(game *g, const char *name) {
    return (varve_system_desc){.name = name, .run = note_run, .user = g};
}

varve_observer_desc game_observer(game *g, varve_component component) {
    return (varve_observer_desc){
        .events = VARVE_ON_ADD, .component = component, .callback = note_notice, .user = g};
}

varve_behaviour_desc game_behaviour(game *g, varve_component component) {
    return (varve_behaviour_desc){
        .component = component, .begin = note_begin, .end = note_end, .simulate = count_steps, .user = g};
}

const char *system_names(const varve_world *world) {
    static game names;
    for (size_t place = 0; varve_system_at(world, place); place++) {
        game_note(&names, varve_system_at(world, place)->name);
    }
    return game_take(&names);
}
