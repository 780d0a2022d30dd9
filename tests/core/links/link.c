#include "tests/core/links/relations.h"
#include "tests/support/dialogue.h"
#include "tests/support/journal.h"

#define CHECK_SQUAD(entity, ...)                                                    \
    CHECK_ENTITIES(((const Squad *)varve_get(world, entity, squad))->members.items, \
                   ((const Squad *)varve_get(world, entity, squad))->members.count, __VA_ARGS__)

static const Treaty *treaty_at(const varve_world *world, varve_entity entity, varve_component treaties,
                               size_t at) {
    const varve_list *list = varve_get(world, entity, treaties);
    CHECK(at < list->count);
    return (const Treaty *)list->items + at;
}

WORLD_TEST(link, a_list_holds_each_target_once) {
    varve_world *world = f->world;
    const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_NONE, 0);
    const varve_entity team = varve_create(world), x = varve_create(world), y = varve_create(world);
    static journal notices;
    journal_observe(&notices, world, ALL_EVENTS, squad);
    CHECK_OK(world, varve_unlink(world, team, squad, x));
    CHECK_OK(world, varve_link(world, team, squad, y, NULL));
    CHECK_OK(world, varve_link(world, team, squad, x, NULL));
    CHECK_OK(world, varve_link(world, team, squad, y, NULL));
    CHECK_OK(world, varve_link(world, team, squad, team, NULL));
    CHECK_SQUAD(team, ENTITIES(y, x, team));
    CHECK_TEXT(journal_take(&notices), "add 1 Squad; set 1 Squad; set 1 Squad");
    CHECK_REFERRERS(world, x, squad, ENTITIES(team));

    Squad *mine = varve_get_mut(world, team, squad);
    CHECK_OK(world, varve_list_append(world, squad, mine, &mine->members, &y));
    CHECK_OK(world, varve_destroy(world, y));
    CHECK_OK(world, varve_unlink(world, team, squad, y));
    CHECK_OK(world, varve_unlink(world, team, squad, y));
    CHECK_SQUAD(team, ENTITIES(x, team));
    CHECK_TEXT(journal_take(&notices), "set 1 Squad");
}

WORLD_TEST(link, an_edge_carries_data) {
    varve_world *world = f->world;
    const varve_component treaties = register_treaties(world, "Treaties", VARVE_CLEANUP_NULL, VARVE_SPARSE);
    const varve_component bond = register_bond(world, "Bond", VARVE_CLEANUP_NONE, 0);
    const varve_entity red = varve_create(world), x = varve_create(world), y = varve_create(world);
    CHECK_OK(world, varve_link(world, red, treaties, x, &(Treaty){{.text = "peace"}, y}));
    CHECK_OK(world, varve_link(world, red, treaties, y, NULL));
    CHECK_OK(world, varve_link(world, red, treaties, x, NULL));
    CHECK_OK(world, varve_link(world, red, treaties, y, treaty_at(world, red, treaties, 0)));
    CHECK_OK(world, varve_link(world, red, treaties, x, &(Treaty){.title.text = "war"}));
    CHECK(treaty_at(world, red, treaties, 0)->with == x && treaty_at(world, red, treaties, 1)->with == y);
    CHECK_TEXT(treaty_at(world, red, treaties, 0)->title.text, "war");
    CHECK_TEXT(treaty_at(world, red, treaties, 1)->title.text, "peace");

    CHECK_OK(world, varve_link(world, red, bond, x, &(Bond){.strength = 7}));
    CHECK_OK(world, varve_link(world, red, bond, y, NULL));
    const Bond *held = varve_get(world, red, bond);
    CHECK(held->strength == 7 && held->to == y && !varve_refers_to(world, red, bond, x));
    CHECK_OK(world, varve_unlink(world, red, bond, y));
    CHECK(held->strength == 7 && held->to == 0);
}

WORLD_TEST(link, deferred_calls_take_placeholders_and_skip_the_dead) {
    varve_world *world = f->world;
    const varve_component treaties = register_treaties(world, "Treaties", VARVE_CLEANUP_NONE, 0);
    const varve_component bond = register_bond(world, "Bond", VARVE_CLEANUP_NONE, 0);
    const varve_entity red = varve_create(world), gone = varve_create(world);
    CHECK_OK(world, varve_link(world, red, treaties, gone, NULL));
    varve_commands *commands = varve_commands_create(world);
    const varve_entity blue = varve_defer_create(commands), green = varve_defer_create(commands);
    char title[] = "trade";
    CHECK_OK(world, varve_defer_link(commands, red, treaties, blue, &(Treaty){.title.text = title}));
    title[0] = 0;
    CHECK_OK(world, varve_defer_link(commands, red, treaties, green, NULL));
    CHECK_OK(world, varve_defer_link(commands, blue, bond, green, &(Bond){.strength = 3}));
    CHECK_OK(world, varve_defer_destroy(commands, gone));
    CHECK_OK(world, varve_defer_link(commands, blue, treaties, gone, &(Treaty){.title.text = "never"}));
    CHECK_OK(world, varve_defer_unlink(commands, red, treaties, gone));
    CHECK_OK(world, varve_defer_unlink(commands, red, treaties, green));
    CHECK_OK(world, varve_commands_apply(commands));

    const varve_entity made = varve_commands_resolve(commands, blue);
    CHECK_EQ(((const varve_list *)varve_get(world, red, treaties))->count, 1);
    CHECK_EQ(treaty_at(world, red, treaties, 0)->with, made);
    CHECK_TEXT(treaty_at(world, red, treaties, 0)->title.text, "trade");
    const Bond *held = varve_get(world, made, bond);
    CHECK(held->strength == 3 && held->to == varve_commands_resolve(commands, green) &&
          !varve_has(world, made, treaties));
    CHECK_OK(world, varve_defer_link(commands, red, treaties, red,
                                     &(Treaty){.title.text = "dropped with the buffer"}));
    varve_commands_destroy(commands);
}

WORLD_TEST(link, a_call_that_runs_out_of_memory_changes_nothing) {
    varve_world *world = f->world;
    const varve_component treaties = register_treaties(world, "Treaties", VARVE_CLEANUP_NONE, 0);
    const varve_entity red = varve_create(world);
    size_t failures = 0;
    for (int i = 0; i < 6; i++) {
        const varve_entity target = i < 5 ? varve_create(world) : treaty_at(world, red, treaties, 2)->with;
        const uint64_t checksum = varve_checksum(world, 0);
        varve_status status = VARVE_ERR_MEMORY;
        for (size_t nth = 1; status != VARVE_OK; nth++) {
            counter_fail_from(&f->memory, nth);
            status =
                varve_link(world, red, treaties, target, &(Treaty){.title.text = i < 5 ? "peace" : "war"});
            counter_recover(&f->memory);
            if (status != VARVE_OK) {
                CHECK_FAILED(world, status, VARVE_ERR_MEMORY, "memory");
                CHECK_EQ(varve_checksum(world, 0), checksum);
                failures++;
            }
        }
        CHECK_REFERRERS(world, target, treaties, ENTITIES(red));
    }
    CHECK_LE(6, failures);
}

WORLD_TEST(link, bad_arguments_are_refused_by_name) {
    varve_world *world = f->world;
    const varve_component squad = register_squad(world, "Squad", VARVE_CLEANUP_NONE, 0),
                          tangle = register_tangle(world, "Tangle", 0);
    const varve_entity x = varve_create(world), gone = varve_create(world);
    CHECK_OK(world, varve_destroy(world, gone));
    CHECK_FAILS(world, varve_link(world, x, squad, gone, NULL), VARVE_ERR_STALE, "stale");
    CHECK_FAILS(world, varve_link(world, gone, squad, x, NULL), VARVE_ERR_STALE, "stale");
    CHECK_FAILS(world, varve_link(world, x, squad, 0, NULL), VARVE_ERR_STALE, "null entity");
    CHECK_FAILS(world, varve_link(world, x, tangle, x, NULL), VARVE_ERR_ARGUMENT, "several references");
    CHECK_FAILS(world, varve_link(world, x, squad, x, &x), VARVE_ERR_ARGUMENT, "only entities");
    CHECK_FAILS(world, varve_unlink(world, x, f->target, x), VARVE_ERR_ARGUMENT, "has no reference");
    CHECK(!varve_has(world, x, squad));
    varve_commands *commands = varve_commands_create(world);
    CHECK_EQ(varve_defer_link(commands, x, squad, 0, NULL), VARVE_ERR_STALE);
    CHECK_EQ(varve_defer_link(commands, x, tangle, x, NULL), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_defer_unlink(commands, x, f->health, x), VARVE_ERR_ARGUMENT);
    CHECK(varve_link(NULL, x, squad, x, NULL) && varve_defer_link(NULL, x, squad, x, NULL) &&
          varve_defer_unlink(NULL, x, squad, x));
    varve_commands_destroy(commands);
}

WORLD_TEST(link, works_on_a_list_of_the_hosts_own) {
    varve_world *world = f->world;
    dialogue_type type;
    dialogue_describe(&type, 0);
    type.reply_fields[1].reference = varve_reference_code;
    type.reply_fields[1].cleanup = VARVE_CLEANUP_NULL;
    const varve_component dialogue = varve_register(world, &type.desc);
    const varve_entity talk = varve_create(world), x = varve_create(world), y = varve_create(world);
    Reply reply = {.text.letters = reply.text.small};
    own_string_set(&reply.text, "yes", 3);
    varve_commands *commands = varve_commands_create(world);
    CHECK_OK(world, varve_link(world, talk, dialogue, x, NULL));
    CHECK_OK(world, varve_link(world, talk, dialogue, talk, NULL));
    CHECK_OK(world, varve_defer_link(commands, talk, dialogue, y, &reply));
    CHECK_OK(world, varve_commands_apply(commands));
    CHECK_REFERRERS(world, y, dialogue, ENTITIES(talk));
    CHECK_OK(world, varve_destroy(world, x));
    CHECK_OK(world, varve_unlink(world, talk, dialogue, talk));

    const own_replies *replies = &((const Dialogue *)varve_get(world, talk, dialogue))->replies;
    CHECK(replies->count == 1 && replies->items[0].speaker == y &&
          own_string_is(&replies->items[0].text, "yes"));
    varve_commands_destroy(commands);
    CHECK_OK(world, varve_unregister(world, dialogue));
    CHECK_EQ(type.counts.live, 0);
}
