/* Two sides find where their snapshots differ, in few bytes. */
#include "tests/serialize/net/forgery.h"
#include "tests/serialize/net/peers.h"
#include "tests/support/sample.h"

#include <string.h>

typedef struct exchange {
    varve_desync *sides[2]; /* the sender's, which begins, and the receiver's */
    varve_bytes message;
    size_t turn, bytes;
} exchange;

static exchange begin(peers *p) {
    exchange talk = {.turn = 0};
    for (size_t i = 0; i < 2; i++) {
        varve_snapshot *snapshot = varve_snapshot_take(i ? p->receiver.world : p->sender.world, 0);
        talk.sides[i] =
            varve_desync_create(snapshot, &(varve_desync_desc){counter_allocator(&p->memory)}, NULL);
        varve_snapshot_destroy(snapshot);
        CHECK(talk.sides[i] && !varve_desync_result(talk.sides[i]));
    }
    return talk;
}

/* The reply replaces the message that it answers. */
static varve_status take_turn(exchange *talk, varve_error *error) {
    const varve_status status =
        varve_desync_step(talk->sides[talk->turn % 2], talk->turn ? talk->message.data : NULL,
                          talk->message.size, &talk->message, error);
    talk->turn += status == VARVE_OK;
    talk->bytes += status == VARVE_OK ? talk->message.size : 0;
    CHECK_LE(talk->message.size, VARVE_MAX_DESYNC_MESSAGE);
    return status;
}

static const varve_desync_report *finish(exchange *talk) {
    varve_error error = {0};
    do {
        take_turn(talk, &error);
        CHECK_TEXT(error.message, "");
    } while (talk->message.size > 0);
    const varve_desync_report *ours = varve_desync_result(talk->sides[0]),
                              *theirs = varve_desync_result(talk->sides[1]);
    CHECK(ours && theirs && ours->kind == theirs->kind && ours->entity == theirs->their_entity);
    CHECK_TEXT(ours->ours, theirs->theirs);
    CHECK_TEXT(ours->component, theirs->component);
    CHECK_TEXT(ours->field, theirs->field);
    return ours;
}

static void end(exchange *talk) {
    varve_desync_destroy(talk->sides[0]);
    varve_desync_destroy(talk->sides[1]);
    varve_bytes_release(&talk->message);
}

/* Checks the sender's report, and then makes the receiver agree with the sender again. */
static void expect(peers *p, varve_desync_kind kind, const char *message) {
    exchange talk = begin(p);
    const varve_desync_report *report = finish(&talk);
    CHECK_TEXT(report->message, message);
    CHECK_EQ(report->kind, kind);
    CHECK_LE(talk.bytes, 4096);
    end(&talk);
    varve_snapshot_destroy(p->sent);
    p->sent = NULL;
    peers_send(p);
}

static void open_herd(peers *p, size_t count) {
    peers_open(p, 0, 700);
    const varve_column columns[] = {{.component = p->sender.types[ZOO_SPOT]},
                                    {.component = p->sender.types[ZOO_SPEED]}};
    CHECK_OK(p->sender.world, varve_spawn_many(p->sender.world, columns, 2, count, NULL));
    peers_send(p);
}

Test(desync, one_field_among_many_entities_is_found_in_a_few_kilobytes) {
    peers p;
    open_herd(&p, 50000);
    const varve_entity entity = varve_entity_at(p.sender.world, 31415);
    ((Spot *)varve_get_mut(p.receiver.world, entity, p.receiver.types[ZOO_SPEED]))->y = 0.5F;
    exchange talk = begin(&p);
    const varve_desync_report *report = finish(&talk);
    CHECK(report->kind == VARVE_DESYNC_VALUE && report->entity == entity && report->their_entity == entity);
    CHECK_TEXT(report->table, "Speed, Spot");
    CHECK_TEXT(report->component, "Speed");
    CHECK_TEXT(report->field, "y");
    CHECK_TEXT(report->message, "entity 31415v0 in table [Speed, Spot]: Speed.y is 0 here and 0.5 there");
    CHECK_LE(talk.bytes, 2048);
    CHECK_LE(talk.turn, 21);
    end(&talk);
    peers_close(&p);
}

Test(desync, another_order_of_rows_names_the_table_and_the_entities_and_hides_no_value) {
    peers p;
    open_herd(&p, 1000);
    varve_world *world = p.receiver.world;
    for (int round = 0; round < 2; round++) {
        CHECK_OK(world, varve_add(world, varve_entity_at(world, 40), p.receiver.types[ZOO_TAME], NULL));
        CHECK_OK(world, varve_remove(world, varve_entity_at(world, 40), p.receiver.types[ZOO_TAME]));
        if (round == 0) {
            expect(&p, VARVE_DESYNC_ROW_ORDER,
                   "only the order of rows differs: row 39 of table [Speed, Spot] is 40v0 here and 1000v0 "
                   "there");
        }
    }
    ((Spot *)varve_get_mut(world, varve_entity_at(world, 900), p.receiver.types[ZOO_SPOT]))->x = 2;
    expect(&p, VARVE_DESYNC_VALUE, "entity 900v0 in table [Speed, Spot]: Spot.x is 0 here and 2 there");
    peers_close(&p);
}

Test(desync, each_kind_of_structure_is_named) {
    peers p;
    open_herd(&p, 100);
    varve_world *world = p.receiver.world;
    const varve_entity a = varve_entity_at(world, 7), b = varve_entity_at(world, 8),
                       c = varve_entity_at(world, 100);
    expect(&p, VARVE_DESYNC_NONE, "nothing differs");
    varve_destroy(world, c);
    expect(&p, VARVE_DESYNC_ENTITY,
           "the entity in slot 100, of table [Speed, Spot], is 100v0 here and absent there");
    varve_destroy(world, c);
    varve_create(world);
    expect(&p, VARVE_DESYNC_ENTITY,
           "the entity in slot 100, of table [Speed, Spot], is 100v0 here and 100v1 there");
    varve_add(world, a, p.receiver.types[ZOO_SEEN], NULL);
    expect(&p, VARVE_DESYNC_COMPONENT,
           "entity 7v0 in table [Speed, Spot]: Seen is absent here and present there");
    varve_toggle(world, a, p.receiver.types[ZOO_SPEED], false);
    expect(&p, VARVE_DESYNC_COMPONENT,
           "entity 7v0 in table [Speed, Spot]: varve.Off.Speed is absent here and present there");
    varve_set_parent(p.sender.world, a, c);
    varve_set_parent(p.sender.world, b, c);
    expect(&p, VARVE_DESYNC_PARENT,
           "entity 7v0 in table [Speed, Spot]: its parent is 100v0 here and none there");
    varve_insert_before(world, b, a);
    expect(&p, VARVE_DESYNC_SIBLING_ORDER,
           "entity 7v0 in table [Speed, Spot]: the sibling before it is none here and 8v0 there");
    varve_destroy(world, varve_create(world));
    expect(&p, VARVE_DESYNC_NEXT_HANDLE,
           "only the handles to come differ: the next is 101v0 here and 101v1 there");
    varve_world_clear(p.sender.world);
    varve_snapshot_destroy(p.sent);
    p.sent = NULL;
    peers_send(&p);
    varve_create(world);
    varve_world_clear(world);
    expect(&p, VARVE_DESYNC_NEXT_HANDLE,
           "only the handles to come differ: the next is generation 1 or later from slot 0 on here and "
           "generation 2 "
           "or later from slot 0 on there");
    peers_close(&p);
}

Test(desync, a_slot_that_issues_the_same_handle_on_both_sides_is_not_named) {
    peers p;
    peers_open(&p, 0, 0);
    varve_world *world = p.receiver.world;
    varve_destroy(p.sender.world, varve_create(p.sender.world));
    peers_send(&p);
    varve_snapshot *same = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_snapshot_restore(world, same, VARVE_RESTORE_RETIRE));
    varve_snapshot_destroy(same);
    expect(&p, VARVE_DESYNC_NEXT_HANDLE,
           "only the handles to come differ: the next is generation 0 or later from slot 0 on here and "
           "generation 1 or later from slot 0 on there");
    peers_close(&p);
}

Test(desync, the_path_leads_into_arrays_lists_and_raw_bytes) {
    peers p;
    peers_open(&p, 0, 0);
    varve_world *world = p.receiver.world;
    const varve_component *types = p.receiver.types;
    const Perch perches[] = {{.label.text = "low"}, {.label.text = "high"}};
    varve_resource_set(p.sender.world, p.sender.types[ZOO_PADDOCK], NULL);
    varve_resource_set(p.sender.world, p.sender.types[ZOO_RAW], NULL);
    varve_resource_set(p.sender.world, p.sender.types[ZOO_DIET], &(Diet){.perches = {(void *)perches, 2, 0}});
    expect(&p, VARVE_DESYNC_COMPONENT, "resource Paddock is present here and absent there");
    ((Paddock *)varve_resource_mut(world, types[ZOO_PADDOCK]))->cells[1234].height = 5;
    expect(&p, VARVE_DESYNC_VALUE, "resource Paddock.cells[1234].height is 0 here and 5 there");
    ((Paddock *)varve_resource_mut(world, types[ZOO_PADDOCK]))->grass[8999] = 1;
    expect(&p, VARVE_DESYNC_VALUE, "resource Paddock.grass[8999] is 0 here and 1 there");
    ((uint8_t *)varve_resource_mut(world, types[ZOO_RAW]))[2] = 9;
    expect(&p, VARVE_DESYNC_VALUE, "resource Raw[2] is 0 here and 9 there");
    Diet *diet = varve_resource_mut(world, types[ZOO_DIET]);
    varve_string_set(world, &((Perch *)diet->perches.items)[1].label, "line\nbreak");
    expect(&p, VARVE_DESYNC_VALUE,
           "resource Diet.perches[1].label is \"high\" here and \"line\\nbreak\" there");
    diet = varve_resource_mut(world, types[ZOO_DIET]);
    varve_list_append(world, types[ZOO_DIET], diet, &diet->bites, &(uint32_t){3});
    expect(&p, VARVE_DESYNC_VALUE, "resource Diet.bites[0] is absent here and 3 there");

    for (uint32_t i = 0; i < 2; i++) {
        varve_world *each = i ? world : p.sender.world;
        varve_resource_set(
            each, varve_register(each, &(varve_component_desc){.name = "Rules", .size = 4, .version = i}),
            NULL);
    }
    exchange talk = begin(&p);
    CHECK_EQ(finish(&talk)->kind, VARVE_DESYNC_LAYOUT);
    end(&talk);
    peers_close(&p);
}

Test(desync, it_finds_something_exactly_when_the_checksums_differ) {
    peers p;
    peers_open(&p, 700, 0);
    zoo_spawn(&p.sender, 60);
    size_t found = 0;
    for (size_t round = 0; round < 80; round++) {
        zoo_play(&p.sender, 10);
        varve_snapshot_destroy(p.sent);
        p.sent = NULL;
        peers_send(&p);
        zoo_play(&p.receiver, 1);
        exchange talk = begin(&p);
        const varve_desync_report *report = finish(&talk);
        const bool differs = varve_checksum(p.sender.world, 0) != varve_checksum(p.receiver.world, 0);
        CHECK_EQ(report->kind != VARVE_DESYNC_NONE, differs);
        found += differs;
        end(&talk);
    }
    CHECK(found > 30 && found < 80);
    peers_close(&p);
}

Test(desync, damaged_and_repeated_messages_and_a_lack_of_memory_change_nothing) {
    peers p;
    open_herd(&p, 40);
    varve_add(p.sender.world, varve_entity_at(p.sender.world, 9), p.sender.types[ZOO_SNACK], NULL);
    peers_send(&p);
    ((Diet *)varve_get_mut(p.sender.world, varve_entity_at(p.sender.world, 9), p.sender.types[ZOO_SNACK]))
        ->meals++;
    exchange talk = begin(&p);
    varve_bytes reply = {0};
    varve_error error;
    do {
        for (size_t nth = 1; counter_fail_at(&p.memory, nth), take_turn(&talk, &error) != VARVE_OK; nth++) {
            CHECK_ERROR(&error, VARVE_ERR_MEMORY, "cannot search for a desync: out of memory");
        }
        counter_recover(&p.memory);
        uint8_t *bytes = talk.message.data;
        for (size_t i = 0; i < talk.message.size; i++) {
            bytes[i] ^= 4;
            CHECK_EQ(take_turn(&talk, NULL), VARVE_ERR_FORMAT);
            bytes[i] ^= 4;
        }
        if (talk.message.size > 0) {
            varve_desync_step(talk.sides[1 - talk.turn % 2], bytes, talk.message.size, &reply, &error);
            CHECK_ERROR(&error, VARVE_ERR_MISMATCH, "is out of turn");
        }
    } while (talk.message.size > 0);
    CHECK_TEXT(varve_desync_result(talk.sides[1])->message,
               "entity 9v0 in table [Speed, Spot]: Snack.meals is 0 here and 1 there");
    varve_desync_step(talk.sides[0], NULL, 0, &reply, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "it has begun");
    varve_desync_step(NULL, NULL, 0, &reply, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`search` is NULL");
    CHECK(!varve_desync_create(NULL, NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "the snapshot is NULL");
    end(&talk);
    peers_close(&p);
}

Test(desync, two_sides_that_both_begin_are_told_so) {
    peers p;
    open_herd(&p, 10);
    exchange talk = begin(&p);
    varve_bytes other = {0};
    varve_error error;
    CHECK_EQ(take_turn(&talk, NULL), VARVE_OK);
    CHECK_EQ(varve_desync_step(talk.sides[1], NULL, 0, &other, NULL), VARVE_OK);
    take_turn(&talk, &error);
    CHECK_ERROR(&error, VARVE_ERR_MISMATCH, "both sides began, and only one may");
    varve_bytes_release(&other);
    end(&talk);
    peers_close(&p);
}

static varve_status step_forged(varve_desync *search, size_t number, const char *body, size_t size,
                                varve_error *error) {
    varve_bytes reply = {0};
    const forgery message = forge_message("\x89VDS", &(uint8_t){(uint8_t)number}, 1, body, size);
    const varve_status status = varve_desync_step(search, message.data, message.size, &reply, error);
    forgery_free(message);
    varve_bytes_release(&reply);
    return status;
}

#define BODY(text) (text), sizeof(text) - 1

Test(desync, a_peer_cannot_lie_its_way_into_the_report_or_ask_for_ever) {
    static const char too_long[VARVE_MAX_DESYNC_MESSAGE];
    peers p;
    open_herd(&p, 3);
    exchange talk = begin(&p);
    varve_error error;
    step_forged(talk.sides[1], 0, BODY("\1\0\0\1\x1b\0\0\0"), &error);
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "is not printable");
    step_forged(talk.sides[1], 0, BODY("\2\0"), &error);
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "a message of type 2 does not belong here");
    step_forged(talk.sides[1], 0, too_long, sizeof too_long, &error);
    CHECK_ERROR(&error, VARVE_ERR_LIMIT, "the limit is 1200");
    size_t number = 0;
    while (step_forged(talk.sides[1], number, BODY("\0\3\0\1\x7f\0\0"), &error) == VARVE_OK) {
        number += 2;
    }
    CHECK_ERROR(&error, VARVE_ERR_LIMIT, "the limit of 250 messages");

    CHECK_EQ(take_turn(&talk, NULL), VARVE_OK);
    step_forged(talk.sides[0], 1, BODY("\3\0"), &error);
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, "it contradicts an earlier answer");
    end(&talk);
    peers_close(&p);
}
