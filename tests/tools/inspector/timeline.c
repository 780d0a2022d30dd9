/* The routes that go back through frames. */
#include "tests/tools/inspector/client.h"

#include <string.h>

static varve_history *history;

/* Frames 10, 20 and so on to 60. Entity 1 loses health in 20 and 40, and 2 lives from 30 to 50. */
static client *open_recorded(size_t max_frames) {
    client *c = client_open();
    varve_world *world = c->f.world;
    history = varve_history_create(world, &(varve_history_desc){.max_frames = max_frames});
    varve_set_name(world, varve_spawn(world, (varve_value[]){{c->f.health, NULL}, {c->f.position, NULL}}, 2),
                   "hero");
    for (int32_t frame = 10; frame <= 60; frame += 10) {
        varve_set(world, 1, c->f.position, &(Position){(float)frame / 4, 0});
        if (frame == 20 || frame == 40) {
            varve_set(world, 1, c->f.health, &(Health){100 - frame});
        } else if (frame == 30) {
            varve_set_parent(world, varve_spawn(world, &(varve_value){c->f.target, &(Target){1}}, 1), 1);
        } else if (frame == 60) {
            varve_destroy(world, 2);
        }
        varve_history_record(history, (uint64_t)frame);
    }
    client_start(c, &(varve_inspector_desc){.history = history});
    return c;
}

static void close_recorded(client *c) {
    varve_history_destroy(history);
    client_close(c);
}

Test(inspector_timeline, a_past_frame_is_read_and_the_world_stays) {
    client *c = open_recorded(6);
    const uint64_t epoch = varve_world_epoch(c->f.world);
    CHECK_REPLY(c, get(c, "state"), 200, "'timeline':{'oldest':10,'newest':60,'present':60,'count':6}");
    CHECK_REPLY(c, get(c, "state?frame=39"), 200, "'frame':30,'previous':20,'next':40");
    CHECK_HAS(c, "'entities':2");
    CHECK_REPLY(c, get(c, "entity?entity=1v0&frame=30"), 200, "'text':'80'");
    CHECK_REPLY(c, get(c, "referrers?entity=1v0&frame=30"), 200, "'total':1");
    CHECK_REPLY(c, get(c, "rows?frame=30&query=Target"), 200, "'total':1");
    CHECK_REPLY(c, get(c, "rows?frame=60&query=Target"), 200, "'total':0");
    CHECK_REPLY(c, get(c, "rows?frame=39"), 404, "frame 39 is not in the history");
    CHECK_REPLY(c, get(c, "state?frame=0"), 200, "{'frame':10,'next':20");

    /* The frame on view stays when the history drops it. */
    varve_history_record(history, 70);
    CHECK_REPLY(c, get(c, "state?frame=10"), 200, "{'frame':10,'next':20");
    CHECK_REPLY(c, get(c, "entity?entity=1v0&frame=10"), 200, "'text':'100'");
    CHECK_REPLY(c, get(c, "diff?from=10&to=20"), 200, "'total':2");
    CHECK_EQ(varve_world_epoch(c->f.world), epoch);
    close_recorded(c);
}

Test(inspector_timeline, a_field_is_plotted_and_its_last_change_is_found) {
    client *c = open_recorded(6);
    const char *const points = "entity=1v0&component=Health&field=points";
    CHECK_REPLY(c, get(c, "plot?%s", points), 200, "[[10,100],[20,80],[30,80],[40,60],[50,60],[60,60]]");
    CHECK_REPLY(c, get(c, "plot?entity=1v0&component=Position&field=x"), 200, "[[10,2.5],[20,5],");
    CHECK_REPLY(c, get(c, "plot?entity=2v0&component=Target&field=entity"), 200, "[30,null]");
    CHECK_REPLY(c, get(c, "plot?entity=1v0"), 400, "name the");
    CHECK_REPLY(c, get(c, "change?%s", points), 200, "{'previous':30,'frame':40}");
    CHECK_REPLY(c, get(c, "change?%s&frame=30", points), 200, "{'previous':10,'frame':20}");
    CHECK_REPLY(c, get(c, "change?entity=1v0&component=Position&field=y"), 200, "{'frame':10}");
    CHECK_REPLY(c, get(c, "change?entity=1v0&component=Position&field=z"), 404, "Position.z");
    CHECK_REPLY(c, get(c, "change?entity=2v0&component=Target"), 200, "{'previous':50,'frame':60}");
    varve_set(c->f.world, 1, c->f.health, &(Health){1});
    CHECK_REPLY(c, get(c, "change?%s", points), 200, "{'previous':60}");
    close_recorded(c);
}

Test(inspector_timeline, a_long_plot_keeps_its_spikes) {
    client *c = open_recorded(5000);
    for (uint64_t frame = 100; frame < 5100; frame++) {
        varve_resource_set(c->f.world, c->f.health, &(Health){frame == 3333 ? -5 : frame == 3334 ? 9 : 0});
        varve_history_record(history, frame);
    }
    CHECK_REPLY(c, get(c, "plot?component=Health&field=points"), 200, "[3333,-5],[3334,9]");
    CHECK_LE(strlen(c->body), 12000);
    CHECK_REPLY(c, get(c, "costs"), 200, "'frame':5099");
    CHECK_LE(strlen(c->body), 30000);
    close_recorded(c);
}

Test(inspector_timeline, frames_are_compared_by_kind_word_and_entity) {
    client *c = open_recorded(6);
    CHECK_REPLY(c, get(c, "diff?from=10&to=30"), 200, "'total':5");
    CHECK_HAS(c, "{'kind':'changed','id':'1v0','name':'hero','component':'Health','field':'points','before':'"
                 "100','after':'80'");
    CHECK_HAS(c, "'before':'none','after':'@hero#1v0'");
    CHECK_HAS(
        c,
        "'kinds':{'created':1,'destroyed':0,'reparented':1,'reordered':0,'added':1,'removed':0,'changed':2");
    CHECK_REPLY(c, get(c, "diff?from=10&to=30&kind=added"), 200,
                "'after':'{entity: 1v0}','skipped':0}],'total':1");
    CHECK_REPLY(c, get(c, "diff?from=10&to=30&search=HERO health"), 200, "'total':1");
    CHECK_REPLY(c, get(c, "diff?from=10&to=30&entity=2v0&first=2"), 200, "'total':3");
    CHECK_REPLY(c, get(c, "diff?from=60"), 200, "'total':0");
    CHECK_REPLY(c, get(c, "diff?from=11"), 404, "frame 11");
    close_recorded(c);
}

Test(inspector_timeline, a_change_shows_where_it_differs) {
    static char text[9001];
    client *c = open_recorded(6);
    varve_world *world = c->f.world;
    const varve_component raw = varve_register(world, &(varve_component_desc){.name = "Raw", .size = 2});
    const varve_entity doors[] = {varve_create(world), varve_create(world)};
    memset(text, 'x', sizeof text - 1);
    for (int i = 0; i < 2; i++) {
        varve_set_name(world, doors[i], "door");
        varve_set_parent(world, doors[i], 1);
    }
    for (int i = 0; i < 2; i++) {
        text[8990] = (char)('A' + i);
        varve_set_name(world, 1, text);
        varve_resource_set(world, c->f.target, &(Target){doors[i]});
        varve_resource_set(world, raw, (uint8_t[]){0, (uint8_t)i});
        varve_insert_before(world, doors[i], doors[!i]);
        varve_history_record(history, 70 + (uint64_t)i);
    }
    CHECK_REPLY(c, get(c, "diff?from=70&to=71"), 200, "'before':'@door#2v1','after':'@door#3v0'");
    CHECK_HAS(c, "xxBxxxxxxxxx\\'','skipped':8791");
    CHECK_HAS(c, "'before':'00','after':'01'");
    CHECK_HAS(c, "'after':'after ");
    CHECK_REPLY(c, get(c, "change?component=Raw"), 200, "{'previous':70,'frame':71}");
    close_recorded(c);
}

Test(inspector_timeline, costs_name_the_components_that_changed) {
    static const size_t large = 1 << 20;
    client *c = open_recorded(100);
    varve_world *world = c->f.world;
    const varve_component map = varve_register(world, &(varve_component_desc){.name = "Map", .size = large});
    varve_resource_set(world, map, NULL);
    for (int i = 0; i < 2000; i++) {
        varve_spawn(world, (varve_value[]){{c->f.velocity, NULL}, {c->f.health, NULL}}, 2);
    }
    varve_history_record(history, 70);
    for (varve_entity each = 3; each < 2002; each++) {
        varve_set(world, each, c->f.velocity, &(Velocity){1, 1});
    }
    get(c, "state"); /* its snapshot, taken in between, must not hide the frame's cost */
    varve_history_record(history, 71);
    varve_history_record(history, 72);

    CHECK_REPLY(c, get(c, "costs?frame=71"), 200, "'index':0,'components':[{'name':'Velocity','bytes':");
    CHECK(!strstr(c->body, "Health") && !strstr(c->body, "Map"));
    CHECK_LE(1999 * sizeof(Velocity), reply_number(c, "bytes"));
    c->body = strstr(c->body, "Velocity");
    CHECK(reply_number(c, "bytes") / sizeof(Velocity) - 1999 <= 1);
    CHECK_REPLY(c, get(c, "costs?frame=70"), 200, "{'name':'Map','bytes':10");
    CHECK_REPLY(c, get(c, "costs"), 200, "'components':[]");

    /* Looking through the frames puts no large value together in them. */
    const size_t bytes = varve_history_measure(history).bytes;
    CHECK_REPLY(c, get(c, "change?component=Map"), 200, "{'previous':60,'frame':70}");
    CHECK_EQ(varve_history_measure(history).bytes, bytes);
    close_recorded(c);
}
