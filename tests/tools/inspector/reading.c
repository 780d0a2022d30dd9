/* The routes that show a world. */
#include "tests/tools/inspector/client.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct Slot {
    varve_string label;
    varve_entity owner;
} Slot;

typedef struct Locker {
    varve_list slots;
    varve_list bytes;
    float range[2];
    double depth;
    int8_t tilt;
    uint8_t locks;
    bool is_open;
} Locker;

static varve_component locker, shield;

/* 1 level: 2 hall: (3 hero, 4 with no name), and the root 5 chest. */
static client *open_level(void) {
    static const varve_field slot[] = {VARVE_FIELD(Slot, label, VARVE_STRING),
                                       VARVE_FIELD(Slot, owner, VARVE_ENTITY)};
    static const varve_enumerator locks[] = {{"Bolt", 1}, {"Chain", 2}};
    static uint8_t bytes[100000] = {[99999] = 9};
    client *c = client_open();
    varve_world *world = c->f.world;
    locker = VARVE_COMPONENT(world, Locker, VARVE_STRUCT_LIST(Locker, slots, Slot, slot),
                             VARVE_LIST_FIELD(Locker, bytes, uint8_t, VARVE_U8),
                             VARVE_ARRAY(Locker, range, VARVE_F32),
                             VARVE_FIELD_WITH(Locker, depth, VARVE_F64, .min = 1, .max = INFINITY,
                                              .unit = "m", .description = "How deep"),
                             VARVE_FIELD(Locker, tilt, VARVE_I8),
                             VARVE_FIELD_WITH(Locker, locks, VARVE_ENUM, .enumerators = locks,
                                              .enumerator_count = 2, .bit_flags = true),
                             VARVE_FIELD(Locker, is_open, VARVE_BOOL));
    shield = varve_register(
        world, &(varve_component_desc){.name = "Shield", .size = 2, .flags = VARVE_SPARSE | VARVE_TOGGLE});
    const char *const names[] = {"level", "hall", "hero", NULL, "chest"};
    const uint32_t parents[] = {0, 1, 2, 2, 0};
    for (size_t i = 0; i < LENGTH(names); i++) {
        const varve_entity entity = varve_create(world);
        varve_set_name(world, entity, names[i]);
        varve_set_parent(world, entity, parents[i]);
    }
    varve_add(world, 1, c->f.frozen, NULL);
    varve_add(world, 3, c->f.health, NULL);
    varve_add(world, 3, c->f.buffer, &(Buffer){77});
    varve_add(world, 3, shield, (uint8_t[]){0xab, 1});
    varve_add(world, 4, shield, NULL);
    varve_toggle(world, 4, shield, false);
    varve_add(world, 4, c->f.target, &(Target){3});
    Slot slots[] = {{{"Iron Key", 0}, 1}, {{"a=b", 0}, 3}, {{NULL, 0}, 99}};
    varve_add(world, 5, locker,
              &(Locker){{slots, 3, 0}, {bytes, sizeof bytes, 0}, {0.1F, 1e6F}, 2.5, -3, 3, true});
    varve_resource_set(world, c->f.target, &(Target){3});
    client_start(c, NULL);
    return c;
}

/* The slots of the rows, as digits. */
static const char *listed(client *c, const char *parameters) {
    static char slots[16];
    size_t count = 0;
    CHECK_REPLY(c, get(c, "rows?%s", parameters), 200, "'complete':true");
    for (const char *at = c->body; (at = strstr(at + 1, "{\"id\":\"")) && count + 1 < sizeof slots;) {
        if (at[-1] != ':') {
            slots[count++] = at[strlen("{\"id\":\"")];
        }
    }
    slots[count] = 0;
    return slots;
}

Test(inspector_reading, the_tree_has_only_open_branches_and_the_window) {
    client *c = open_level();
    CHECK_TEXT(listed(c, ""), "15");
    CHECK_HAS(c, "{'id':'1v0','name':'level','depth':0,'children':1,'components':['Frozen']}");
    CHECK_TEXT(listed(c, "toggled=2v0,1v0"), "12345");
    CHECK_TEXT(listed(c, "toggled=2v0,1v1"), "15");
    CHECK_TEXT(listed(c, "open=all&toggled=2v0"), "125");
    CHECK_TEXT(listed(c, "open=all&first=2&count=2&find=5v0"), "34");
    CHECK(reply_number(c, "total") == 5 && reply_number(c, "found") == 4);
    CHECK_HAS(c, "'parent':{'id':'2v0','name':'hall'},'depth':2");
    client_close(c);
}

Test(inspector_reading, search_finds_names_fields_and_values) {
    static const char *const cases[][2] = {{"H", "2345"},
                                           {"hall", "2"},
                                           {"varve.name", ""},
                                           {"point", "3"},
                                           {"%233", "3"},
                                           {"%233v1", ""},
                                           {"points=100", "3"},
                                           {"points = 1e2", "3"},
                                           {"points=10", ""},
                                           {"Health.points=100", "3"},
                                           {"ealth.points=100", ""},
                                           {"100", "3"},
                                           {"range=0.1", "5"},
                                           {"range[1]=1000000", "5"},
                                           {"range[0]=1000000", ""},
                                           {"range=1e300", ""},
                                           {"depth=2.50", "5"},
                                           {"tilt=-3", "5"},
                                           {"tilt=253", ""},
                                           {"locks=bolt|chain", "5"},
                                           {"chain", "5"},
                                           {"is_open=true", "5"},
                                           {"%22iron key%22", "5"},
                                           {"slots.label=%22iron key%22", "5"},
                                           {"label=iron", ""},
                                           {"a=b", "5"},
                                           {"%22tilt: -3%22", "5"},
                                           {"@her", "45"},
                                           {"entity=hero", "4"},
                                           {"owner=99v0", "5"},
                                           {"owner=null", ""},
                                           {"shield=off", "4"},
                                           {"shield=on", "3"},
                                           {"shield hero", "3"},
                                           {"bytes=9 %22%22", "5"}};
    client *c = open_level();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char parameters[64];
        snprintf(parameters, sizeof parameters, "search=%s", cases[i][0]);
        check_context("%s", parameters);
        CHECK_TEXT(listed(c, parameters), cases[i][1]);
    }
    CHECK_HAS(c, "'matches':['Locker.bytes[99999]=9']");
    client_close(c);
}

Test(inspector_reading, a_query_matches_what_the_worlds_own_does) {
    static const char *const queries[] = {"Health",
                                          "!Health, ?Target",
                                          "any Health, any Locker",
                                          "Shield",
                                          "include_off Shield",
                                          "!Shield",
                                          "from_parent Frozen",
                                          "from_ancestor Frozen",
                                          "!from_ancestor Frozen",
                                          "Target, from_reference Health",
                                          "Target, from_reference Frozen",
                                          "Locker, from_reference Health, from_reference Frozen",
                                          "Locker, from_reference Shield",
                                          "?Target, !from_reference Health"};
    client *c = open_level();
    for (size_t i = 0; i < LENGTH(queries); i++) {
        char parameters[80], expected[8] = "";
        varve_query_desc desc;
        check_context("%s", queries[i]);
        CHECK_OK(c->f.world, varve_query_parse(c->f.world, queries[i], &desc));
        for (varve_entity entity = 1; entity <= 5; entity++) {
            if (varve_query_matches(varve_query_get(c->f.world, &desc), entity)) {
                expected[strlen(expected)] = (char)('0' + entity);
            }
        }
        snprintf(parameters, sizeof parameters, "query=%s", queries[i]);
        CHECK_TEXT(listed(c, parameters), expected);
    }
    CHECK_TEXT(listed(c, "query=Helth"), "");
    CHECK_HAS(c, "'absent':['Helth']");
    client_close(c);
}

Test(inspector_reading, values_describe_themselves_a_page_at_a_time) {
    client *c = open_level();
    CHECK_REPLY(c, get(c, "entity?entity=3v0"), 200, "'ancestors':[{'id':'2v0','name':'hall'},{'id':'1v0'");
    CHECK_HAS(c, "'locals':[{'name':'Buffer','local':true");
    CHECK_HAS(c, "{'name':'Shield','toggle':true,'kind':'bytes','count':2,'text':'ab 01'}");
    CHECK_REPLY(c, get(c, "entity?entity=4v0"), 200, "'toggle':true,'off':true");
    CHECK_REPLY(c, get(c, "entity?entity=5v0"), 200, "'count':100000,'first':0");
    CHECK_LE(strlen(c->body), 3000);
    CHECK_HAS(c, "'description':'How deep','kind':'f64','text':'2.5','min':1,'max':null,'unit':'m'");
    CHECK_HAS(c, "'text':'Bolt|Chain','bit_flags':true,'choices':[{'name':'Bolt','bits':'1'},");
    CHECK_HAS(c, "'target':{'id':'3v0','name':'hero'}");
    CHECK_HAS(c, "'target':{'id':'99v0','name':null,'dead':true}");
    CHECK_REPLY(c, get(c, "entity?entity=5v0&component=Locker&field=bytes[5000000]"), 200, "'first':99980");
    CHECK_HAS(c, "{'kind':'u8','text':'9'}]");
    CHECK_REPLY(c, get(c, "resources"), 200, "[{'name':'Target','kind':'struct'");
    client_close(c);
}

Test(inspector_reading, referrers_come_from_any_entity_field) {
    client *c = open_level();
    CHECK_REPLY(c, get(c, "referrers?entity=3v0"), 200, "'total':3,'complete':true");
    CHECK_HAS(c, "{'id':null,'name':null,'component':'Target','field':'entity'}");
    CHECK_HAS(c, "{'id':'4v0','name':null,'component':'Target','field':'entity'}");
    CHECK_HAS(c, "{'id':'5v0','name':'chest','component':'Locker','field':'slots[1].owner'}");
    CHECK_REPLY(c, get(c, "referrers?entity=3v1"), 200, "'referrers':[],'total':0");
    CHECK_REPLY(c, get(c, "referrers?entity=3v0&count=0"), 200, "'referrers':[],'total':3");
    client_close(c);
}

Test(inspector_reading, memory_counts_strings_lists_and_sparse_components) {
    client *c = open_level();
    const varve_component note = varve_register(
        c->f.world, &(varve_component_desc){.name = "Note",
                                            .size = sizeof(Slot),
                                            .flags = VARVE_SPARSE,
                                            .fields = (varve_field[]){VARVE_FIELD(Slot, label, VARVE_STRING)},
                                            .field_count = 1});
    varve_add(c->f.world, 2, note, &(Slot){{"seven..", 0}, 0});
    char text[128];
    snprintf(text, sizeof text, "['Locker','varve.Name'],'count':1,'row_size':%zu,'owned':%zu",
             sizeof(Locker) + sizeof(varve_string), 100000 + 3 * sizeof(Slot) + strlen("Iron Keya=bchest"));
    CHECK_REPLY(c, get(c, "archetypes"), 200, text);
    CHECK_HAS(c, "{'sparse':true,'components':['Shield'],'count':2,'row_size':2,'owned':0}");
    CHECK_HAS(c, "'owned':7}");
    CHECK_REPLY(c, get(c, "archetypes?order=bytes&count=1"), 200, text);
    CHECK(!strstr(c->body, "Shield"));
    snprintf(text, sizeof text, "archetype=%llu", (unsigned long long)reply_number(c, "key"));
    CHECK_EQ(strlen(listed(c, text)), 1);
    client_close(c);
}

static varve_verdict count_up(varve_context *context) {
    varve_context_publish(context, "shots", 3);
    return VARVE_CONTINUE;
}

Test(inspector_reading, systems_come_in_the_order_of_the_plan) {
    client *c = open_level();
    varve_world *world = c->f.world;
    CHECK_REPLY(c, get(c, "systems"), 200, "'systems':[],'zones':[]");
    const varve_component hit = varve_register(world, &(varve_component_desc){.name = "Hit", .size = 4});
    varve_system_add(world, &(varve_system_desc){
                                .name = "heal", .writes = {c->f.health}, .sends = {hit}, .run = count_up});
    varve_system_add(world, &(varve_system_desc){.name = "show", .reads = {c->f.health}, .run = count_up});
    varve_system_add(world, &(varve_system_desc){.name = "aim", .phase = VARVE_PHASE_INPUT, .run = count_up});
    varve_system_toggle(world, "aim", false);
    CHECK_OK(world, varve_step(world, 1));
    CHECK_REPLY(c, get(c, "systems"), 200, "[{'name':'aim','phase':'input','stage':0,'wave':0,'off':true");
    CHECK_HAS(c, "'reads':[],'writes':['Health'],'receives':[],'sends':['Hit']},{'name':'show','phase':'"
                 "update','stage':1,'wave':1");
    CHECK_HAS(c, "'zones':[{'name':'shots','counter':6");
    client_close(c);
}
