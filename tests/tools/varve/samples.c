/* Stands in for a game: saves sample worlds into the current folder, each as NAME.varve with handles,
 * NAME-plain.varve without, and NAME.checksum. With a number, it saves only a crowd and a chain of that size,
 * and with "town" only two saves of that.
 */
#include <varve/varve.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Position {
    float x, y;
} Position;

typedef struct Health {
    int32_t points;
} Health;

typedef struct Target {
    varve_entity entity;
} Target;

typedef struct Item {
    varve_string label;
    uint16_t count;
} Item;

typedef struct Bag {
    varve_list items;
} Bag;

typedef struct Extremes {
    bool flag;
    int8_t small;
    int64_t lowest;
    uint64_t highest;
    float singles[5];
    double precise;
    int16_t moods[2];
    char code[4];
} Extremes;

static varve_world *world;
static varve_component position, health, target, bag, enemy;

static void give_up(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static void begin(void) {
    static const varve_field item[] = {VARVE_FIELD(Item, label, VARVE_STRING),
                                       VARVE_FIELD(Item, count, VARVE_U16)};
    varve_world_destroy(world);
    world = varve_world_create(&(varve_world_desc){.on_error = give_up});
    position = VARVE_COMPONENT(world, Position, VARVE_FIELD(Position, x, VARVE_F32),
                               VARVE_FIELD(Position, y, VARVE_F32));
    health = VARVE_COMPONENT(world, Health, VARVE_FIELD(Health, points, VARVE_I32));
    target = VARVE_COMPONENT(world, Target, VARVE_FIELD(Target, entity, VARVE_ENTITY));
    bag = VARVE_COMPONENT(world, Bag, VARVE_STRUCT_LIST(Bag, items, Item, item));
    enemy = VARVE_TAG(world, Enemy);
}

static void save(const char *name) {
    char path[64];
    snprintf(path, sizeof path, "%s.varve", name);
    varve_save_file(world, path, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES | VARVE_SAVE_LOSSY});
    snprintf(path, sizeof path, "%s-plain.varve", name);
    varve_save_file(world, path, &(varve_save_desc){.flags = VARVE_SAVE_LOSSY});
    snprintf(path, sizeof path, "%s.checksum", name);
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "%016" PRIx64 "\n", varve_checksum(world, 0)) < 0 || fclose(file) != 0) {
        exit(1);
    }
}

static varve_entity place(varve_entity parent, const char *name, float x, float y) {
    const varve_entity entity = varve_spawn(world, (varve_value[]){{position, &(Position){x, y}}}, 1);
    varve_set_name(world, entity, name);
    varve_set_parent(world, entity, parent);
    return entity;
}

static varve_entity place_enemy(varve_entity parent, const char *name, float x, varve_entity prey) {
    const varve_entity entity = place(parent, name, x, 8);
    varve_add(world, entity, enemy, NULL);
    varve_add(world, entity, health, &(Health){20});
    varve_add(world, entity, target, &(Target){prey});
    return entity;
}

static void save_level(void) {
    begin();
    const varve_component score = varve_register(
        world, &(varve_component_desc){.name = "Score",
                                       .size = sizeof(Health),
                                       .fields = (varve_field[]){VARVE_FIELD(Health, points, VARVE_I32)},
                                       .field_count = 1});
    varve_resource_set(world, score, &(Health){0});
    const varve_entity level = place(0, "level", 0, 0);
    const varve_entity hall = place(level, "hall", 0, 0), cellar = place(level, "cellar", 0, -4);
    const varve_entity hero = place(hall, "hero", 1.5F, 0.1F), torch = place(hall, "torch", 3, 2);
    const varve_entity door = place(hall, "door", 9, 0), rat = place_enemy(cellar, "rat", 2, hero);
    const varve_entity bat = place_enemy(cellar, NULL, 4, hero);
    place_enemy(cellar, NULL, 6, rat);
    place(cellar, "door", 9, -4);
    varve_add(world, hero, health, &(Health){100});
    varve_add(world, hero, bag, &(Bag){{(Item[]){{{"arrow", 0}, 20}}, 1, 0}});
    save("before");

    varve_destroy(world, varve_create(world));
    save("same-but-for-the-future");

    varve_resource_set(world, score, &(Health){50});
    varve_set(world, hero, health, &(Health){75});
    varve_set(world, hero, bag, &(Bag){{(Item[]){{{"arrow", 0}, 17}, {{"iron key", 0}, 1}}, 2, 0}});
    varve_set_parent(world, torch, hero);
    varve_insert_before(world, door, hero);
    varve_remove(world, bat, enemy);
    varve_destroy(world, rat);
    place(cellar, "chest", 5, -4);
    save("after");

    varve_add(world, hero, varve_register(world, &(varve_component_desc){.name = "Sound", .size = 8}), NULL);
    save("lossy");
}

static void save_extremes(void) {
    static const varve_enumerator moods[] = {{"Sad", -1}, {"Glad", 1}};
    begin();
    varve_field mood = VARVE_ENUM_FIELD(Extremes, moods, moods);
    mood.count = 2;
    const varve_component extremes = VARVE_COMPONENT(
        world, Extremes, VARVE_FIELD(Extremes, flag, VARVE_BOOL), VARVE_FIELD(Extremes, small, VARVE_I8),
        VARVE_FIELD(Extremes, lowest, VARVE_I64), VARVE_FIELD(Extremes, highest, VARVE_U64),
        VARVE_ARRAY(Extremes, singles, VARVE_F32), VARVE_FIELD(Extremes, precise, VARVE_F64), mood,
        VARVE_FIELD(Extremes, code, VARVE_TEXT));
    const Extremes value = {
        true,      -128,     INT64_MIN,           UINT64_MAX, {NAN, -INFINITY, -0.0F, 16777216, 1e-30F},
        0.1 + 0.2, {-1, -7}, {'f', 'u', 'l', 'l'}};
    varve_add(world, varve_create(world), extremes, &value);
    save("extremes");
    begin();
    save("empty");
}

static void save_awkward_strings(void) {
    /* The last but one is U+202E, which reverses the text after it. */
    static const char reversing[] = {'a', (char)0xe2, (char)0x80, (char)0xae, 'b', 0};
    static const char *const names[] = {"</script><script>window.ran = true</script>",
                                        "<img src=x onerror=\"window.ran = true\">",
                                        "<!--<script>",
                                        "caf\xe9 \xff\xc0\xaf",
                                        "\x1b[2J\x07\r\n\x7f\xc2\x9b",
                                        "__proto__",
                                        reversing,
                                        "/*DATA*/ %s%n \\ \xe6\x97\xa5\xe6\x9c\xac"};
    static char long_text[3001];
    for (size_t i = 0; i + 1 < sizeof long_text; i++) {
        long_text[i] = 'x';
    }
    begin();
    const varve_component tag = varve_register(world, &(varve_component_desc){.name = "<b>Tag</b>\x1b[31m"});
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        const varve_entity entity = place(0, names[i], 0, 0);
        varve_add(world, entity, bag, &(Bag){{(Item[]){{{names[i], 0}, 1}}, 1, 0}});
        varve_add(world, entity, tag, NULL);
    }
    varve_resource_set(world, bag, &(Bag){{(Item[]){{{long_text, 0}, 1}}, 1, 0}});
    save("awkward");
}

/* What a page or a diff finds hard: numbers and names to search for, references deep in a value, a large
 * list, siblings of one name, and long values that differ late. */
static void save_town(void) {
    typedef struct Quest {
        int32_t stage;
        varve_entity giver;
    } Quest;
    typedef struct Journal {
        float amount;
        Quest quest;
        varve_entity pair[2];
        varve_list friends;
        varve_string note;
    } Journal;
    static const varve_field quest[] = {VARVE_FIELD(Quest, stage, VARVE_I32),
                                        VARVE_FIELD(Quest, giver, VARVE_ENTITY)};
    static uint8_t tiles[2000000];
    static char note[5001];
    begin();
    const varve_component journal =
        VARVE_COMPONENT(world, Journal, VARVE_FIELD(Journal, amount, VARVE_F32),
                        VARVE_STRUCT_FIELD(Journal, quest, quest), VARVE_ARRAY(Journal, pair, VARVE_ENTITY),
                        VARVE_LIST_FIELD(Journal, friends, varve_entity, VARVE_ENTITY),
                        VARVE_FIELD(Journal, note, VARVE_STRING));
    const varve_component map = varve_register(
        world,
        &(varve_component_desc){.name = "Map",
                                .size = sizeof(Bag),
                                .fields = (varve_field[]){VARVE_LIST_FIELD(Bag, items, uint8_t, VARVE_U8)},
                                .field_count = 1});
    const varve_entity room = place(0, "room", 0, 2);
    const varve_entity doors[] = {place(room, "door", 1, 0), place(room, "door", 2.5F, 0)};
    const varve_entity pipe = place(doors[0], "12\" pipe", 3, 0), smith = place(0, "smith", 4, 0);
    const varve_entity guard = place_enemy(0, "guard", 5, doors[0]), hero = place(0, "hero", 6, 0);
    const varve_entity land = varve_spawn(world, &(varve_value){map, &(Bag){{tiles, sizeof tiles, 0}}}, 1);
    varve_set_name(world, land, "land");
    varve_add(world, hero, health, &(Health){100});
    varve_add(world, smith, journal, &(Journal){.quest.stage = 1, .note.text = "C:\\saves"});
    memset(note, 'x', sizeof note - 1);
    Journal notes = {1000000, {2, smith}, {guard, room}, {(varve_entity[]){pipe, land}, 2, 0}, {note, 0}};
    varve_add(world, hero, journal, &notes);
    for (int i = 0; i < 450; i++) {
        place(land, NULL, 420, 1);
    }
    save("town");

    note[4000] = 'Y';
    varve_set(world, hero, journal, &notes);
    varve_set(world, guard, target, &(Target){doors[1]});
    varve_set_parent(world, pipe, doors[1]);
    save("town-later");
}

static void save_large(size_t count) {
    begin();
    varve_entity squad = 0, last = 0;
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, i % 100 ? "unit %zu" : "squad %zu", i % 100 ? i : i / 100);
        if (i % 100 == 0) {
            last = squad = place(0, name, (float)i, 0);
        } else if (i % 4 == 0) {
            last = place_enemy(squad, name, (float)i / 7, last);
        } else {
            last = place(squad, i % 3 ? name : NULL, (float)i / 7, 1);
        }
    }
    save("crowd");
    for (varve_entity each = varve_next_entity(world, 0); each; each = varve_next_entity(world, each)) {
        ((Position *)varve_get_mut(world, each, position))->y += 1;
    }
    save("crowd-moved");

    begin();
    last = 0;
    for (size_t i = 0; i < count; i++) {
        last = place(last, NULL, 0, 0);
    }
    save("chain");
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "town") == 0) {
        save_town();
    } else if (count > 1) {
        save_large(strtoul(arguments[1], NULL, 10));
    } else {
        save_level();
        save_extremes();
        save_awkward_strings();
    }
    varve_world_destroy(world);
    return 0;
}
