#include "tests/serialize/net/zoo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void insist(const zoo *z, bool holds) {
    if (!holds) {
        (void)fprintf(stderr, "the zoo failed: %s\n", varve_last_error(z->world)->message);
        abort();
    }
}

static uint32_t below(zoo *z, size_t limit) {
    z->random = z->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((z->random >> 33) % limit);
}

/* ---- The Diary's hooks and adapters ---- */

static bool resize_array(own_array *array, size_t count, size_t size) {
    char *bytes = calloc(count + 1, size);
    if (bytes && array->bytes) {
        memcpy(bytes, array->bytes, (count < array->count ? count : array->count) * size);
    }
    if (bytes) {
        free(array->bytes);
        *array = (own_array){bytes, count};
    }
    return bytes != NULL;
}

static const char *get_title(const void *string, size_t *length, void *user) {
    const own_array *array = string;
    (void)user;
    *length = array->count;
    return array->bytes;
}

static bool copy_array(own_array *to, const void *items, size_t count, size_t size) {
    own_array copy = {0};
    if (!resize_array(&copy, count, size)) {
        return false;
    }
    memcpy(copy.bytes, items ? items : "", count * size);
    free(to->bytes);
    *to = copy;
    return true;
}

static bool set_title(void *string, const char *text, size_t length, void *user) {
    (void)user;
    return copy_array(string, text, length, 1);
}

static void *get_entries(const void *list, size_t *count, void *user) {
    return (void *)get_title(list, count, user);
}

static bool grow_entries(void *list, size_t count, void *user) {
    (void)user;
    return resize_array(list, ((own_array *)list)->count + count, sizeof(uint32_t));
}

static void erase_entries(void *list, size_t index, size_t count, void *user) {
    own_array *array = list;
    (void)user;
    array->count -= count;
    memmove(array->bytes + index * 4, array->bytes + (index + count) * 4, (array->count - index) * 4);
}

static bool copy_diaries(void *to, const void *from, size_t count, void *user) {
    (void)user;
    for (size_t i = 0; i < count; i++) {
        const Diary *diary = (const Diary *)from + i;
        Diary *copy = (Diary *)to + i;
        *copy = (Diary){.day = diary->day};
        if (!copy_array(&copy->title, diary->title.bytes, diary->title.count, 1) ||
            !copy_array(&copy->entries, diary->entries.bytes, diary->entries.count, 4)) {
            abort();
        }
    }
    return true;
}

static void destroy_diaries(void *values, size_t count, void *user) {
    (void)user;
    for (size_t i = 0; i < count; i++) {
        free(((Diary *)values)[i].title.bytes);
        free(((Diary *)values)[i].entries.bytes);
    }
}

/* ---- Types ---- */

static const varve_string_adapter title_adapter = {.get = get_title, .set = set_title};
static const varve_list_adapter entries_adapter = {
    .items = get_entries, .grow = grow_entries, .erase = erase_entries, .max_count = 100};

static const varve_field spot_fields[] = {VARVE_FIELD(Spot, x, VARVE_F32), VARVE_FIELD(Spot, y, VARVE_F32)};
static const varve_field badge_fields[] = {
    VARVE_FIELD(Badge, is_shown, VARVE_BOOL), VARVE_FIELD(Badge, code, VARVE_TEXT),
    VARVE_FIELD(Badge, number, VARVE_U64), VARVE_FIELD(Badge, mate, VARVE_ENTITY)};
static const varve_enumerator heights[] = {{"Low", 0}, {"High", 1}};
static const varve_field perch_fields[] = {VARVE_ENUM_FIELD(Perch, height, heights),
                                           VARVE_FIELD(Perch, owner, VARVE_U32),
                                           VARVE_FIELD(Perch, label, VARVE_STRING)};
static const varve_field diet_fields[] = {VARVE_FIELD(Diet, meals, VARVE_U16),
                                          VARVE_FIELD(Diet, note, VARVE_STRING),
                                          VARVE_LIST_FIELD(Diet, bites, uint32_t, VARVE_U32),
                                          VARVE_STRUCT_LIST(Diet, perches, Perch, perch_fields)};
static const varve_field cell_fields[] = {VARVE_FIELD(Cell, kind, VARVE_U8),
                                          VARVE_FIELD(Cell, height, VARVE_U16)};
static const varve_field paddock_fields[] = {
    VARVE_ARRAY(Paddock, grass, VARVE_U8), VARVE_STRUCT_ARRAY(Paddock, cells, cell_fields),
    VARVE_FIELD(Paddock, sign, VARVE_TEXT), VARVE_LIST_FIELD(Paddock, gates, uint32_t, VARVE_U32)};
static const varve_field diary_fields[] = {
    VARVE_FIELD_WITH(Diary, title, VARVE_STRING, .string_adapter = &title_adapter),
    VARVE_FIELD(Diary, day, VARVE_I32),
    VARVE_FIELD_WITH(Diary, entries, VARVE_LIST, .item_kind = VARVE_U32, .item_size = 4,
                     .list_adapter = &entries_adapter)};

static const Diary blank_diary;

#define STRUCT(type, list) \
    .size = sizeof(type), .fields = (list), .field_count = sizeof(list) / sizeof *(list)

static const varve_component_desc descs[ZOO_TYPES] = {
    {.name = "Spot", STRUCT(Spot, spot_fields)},
    {.name = "Badge", STRUCT(Badge, badge_fields), .flags = VARVE_TRACK_ROWS},
    {.name = "Raw", .size = 3},
    {.name = "Noise", .size = sizeof(uint32_t), .flags = VARVE_UNHASHED},
    {.name = "Tame"},
    {.name = "Diet", STRUCT(Diet, diet_fields)},
    {.name = "Diary",
     STRUCT(Diary, diary_fields),
     .initial = &blank_diary,
     .copy = copy_diaries,
     .destroy = destroy_diaries},
    {.name = "Speed", STRUCT(Spot, spot_fields), .flags = VARVE_TOGGLE},
    {.name = "Fever", STRUCT(Badge, badge_fields), .flags = VARVE_SPARSE | VARVE_TOGGLE},
    {.name = "Seen", .flags = VARVE_SPARSE},
    {.name = "Snack", STRUCT(Diet, diet_fields), .flags = VARVE_SPARSE},
    {.name = "Paddock", STRUCT(Paddock, paddock_fields)}};

void zoo_open(zoo *z, const varve_world_desc *desc, size_t first) {
    *z = (zoo){.world = varve_world_create(desc)};
    for (size_t i = first; i < first + ZOO_TYPES; i++) {
        z->types[i % ZOO_TYPES] = varve_register(z->world, &descs[i % ZOO_TYPES]);
        insist(z, z->types[i % ZOO_TYPES].id != 0);
    }
}

/* ---- Writing values ---- */

static const char *choose_word(zoo *z) {
    static const char *const words[] = {"", "ox", "llama", "okapi", "emu"};
    return words[below(z, sizeof words / sizeof *words)];
}

/* It leaves what follows the NUL, as a program would. */
static void write_text(zoo *z, char *text, size_t size) {
    const char *word = choose_word(z);
    const size_t at = below(z, size - 5);
    memset(text, 'z', at);
    memcpy(text + at, word, strlen(word) + 1);
}

static varve_entity choose_entity(zoo *z) {
    const varve_entity entity = varve_entity_at(z->world, 1 + below(z, varve_entity_count(z->world) + 4));
    return entity ? entity : varve_next_entity(z->world, 0);
}

static void write_numbers(zoo *z, zoo_type type, void *value, varve_list *list) {
    if (list->count == 0 || below(z, 4) == 0) {
        const size_t count = below(z, 12) == 0 ? 2040 + below(z, 2500) : below(z, 5);
        insist(z, varve_list_resize(z->world, z->types[type], value, list, count) == VARVE_OK);
    }
    for (uint32_t left = list->count > 0 ? 1 + below(z, 3) : 0; left > 0; left--) {
        const uint32_t at = below(z, list->count);
        ((uint32_t *)list->items)[at] = below(z, 1000);
    }
}

static void write_diet(zoo *z, zoo_type type, Diet *diet) {
    const uint32_t choice = below(z, 5);
    if (choice == 0) {
        diet->meals++;
    } else if (choice == 1) {
        static char essay[9000];
        memset(essay, 'a', sizeof essay - 1);
        essay[below(z, sizeof essay - 1)] = 'b';
        const char *note = below(z, 6) == 0 ? essay : choose_word(z);
        insist(z, varve_string_set(z->world, &diet->note, note) == VARVE_OK);
    } else if (choice == 2 && diet->perches.count > 0) {
        insist(z, varve_list_remove(z->world, z->types[type], diet, &diet->perches, 0) == VARVE_OK);
    } else if (choice < 4) {
        Perch perch = {.owner = below(z, 9)};
        perch.label.text = choose_word(z);
        insist(z, varve_list_append(z->world, z->types[type], diet, &diet->perches, &perch) == VARVE_OK);
    } else {
        write_numbers(z, type, diet, &diet->bites);
    }
}

static void write_diary(zoo *z, Diary *diary) {
    const char *word = choose_word(z);
    diary->day += (int32_t)below(z, 2);
    insist(z, below(z, 2) || set_title(&diary->title, word, strlen(word), NULL));
    insist(z, resize_array(&diary->entries, below(z, 4), sizeof(uint32_t)));
    if (diary->entries.count > 0) {
        diary->entries.bytes[0] = (char)below(z, 3);
    }
}

static void write_paddock(zoo *z, Paddock *paddock) {
    const uint32_t choice = below(z, 4);
    if (choice == 0) {
        paddock->cells[below(z, 2046)].height++;
    } else if (choice == 1) {
        paddock->grass[below(z, sizeof paddock->grass)]++;
    } else if (choice == 2) {
        write_text(z, paddock->sign, sizeof paddock->sign);
    } else {
        write_numbers(z, ZOO_PADDOCK, paddock, &paddock->gates);
    }
}

static void write_value(zoo *z, zoo_type type, void *value) {
    if (type == ZOO_SPOT || type == ZOO_SPEED) {
        ((Spot *)value)->y += (float)below(z, 64) / 4 - 8;
    } else if (type == ZOO_BADGE || type == ZOO_FEVER) {
        Badge *badge = value;
        badge->is_shown = below(z, 2);
        badge->number -= (uint64_t)below(z, 3) << 31;
        badge->mate = choose_entity(z);
        write_text(z, badge->code, sizeof badge->code);
    } else if (type == ZOO_RAW || type == ZOO_NOISE) {
        ((uint8_t *)value)[below(z, 3)]--;
    } else if (type == ZOO_DIET || type == ZOO_SNACK) {
        write_diet(z, type, value);
    } else if (type == ZOO_DIARY) {
        write_diary(z, value);
    } else if (type == ZOO_PADDOCK) {
        write_paddock(z, value);
    }
}

/* ---- Playing ---- */

static zoo_type choose_type(zoo *z) {
    return (zoo_type)(below(z, 60) == 0 ? ZOO_PADDOCK : below(z, ZOO_PADDOCK));
}

/* With no entity, of the resource. */
static void set_value(zoo *z, varve_entity entity, zoo_type type) {
    const varve_component component = z->types[type];
    if (entity ? !varve_has(z->world, entity, component) : !varve_resource(z->world, component)) {
        insist(z, (entity ? varve_add(z->world, entity, component, NULL)
                          : varve_resource_set(z->world, component, NULL)) == VARVE_OK);
    }
    if (descs[type].size > 0) {
        write_value(z, type,
                    entity ? varve_get_mut(z->world, entity, component)
                           : varve_resource_mut(z->world, component));
    }
}

void zoo_spawn(zoo *z, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const varve_entity entity = varve_create(z->world);
        set_value(z, entity, ZOO_SPOT);
        for (uint32_t left = below(z, 3); left > 0; left--) {
            set_value(z, entity, choose_type(z));
        }
    }
}

static void change_resource(zoo *z) {
    static const zoo_type resources[] = {ZOO_PADDOCK, ZOO_PADDOCK, ZOO_BADGE, ZOO_DIET, ZOO_DIARY, ZOO_NOISE};
    const zoo_type type = resources[below(z, sizeof resources / sizeof *resources)];
    if (below(z, 12) == 0) {
        varve_resource_remove(z->world, z->types[type], NULL);
    } else {
        set_value(z, 0, type);
    }
}

/* Some of these calls are refused, as for a cycle or a component that is not there. */
static void change_entity(zoo *z, varve_entity entity) {
    const uint32_t choice = below(z, 20);
    const zoo_type type = choose_type(z);
    if (choice < 2) {
        varve_destroy(z->world, entity);
    } else if (choice < 5) {
        varve_remove(z->world, entity, z->types[type]);
    } else if (choice < 7) {
        varve_set_parent(z->world, entity, below(z, 3) ? choose_entity(z) : 0);
    } else if (choice < 8) {
        varve_insert_before(z->world, entity, choose_entity(z));
    } else if (choice < 11) {
        const varve_component toggled = z->types[type % 2 ? ZOO_SPEED : ZOO_FEVER];
        varve_toggle(z->world, entity, toggled, !varve_is_on(z->world, entity, toggled));
    } else if (choice < 12) {
        varve_set_name(z->world, entity, choose_word(z));
    } else if (choice < 15 || varve_has(z->world, entity, z->types[type])) {
        set_value(z, entity, type);
    } else {
        set_value(z, entity, varve_has(z->world, entity, z->types[ZOO_DIET]) ? ZOO_DIET : ZOO_SPOT);
    }
}

void zoo_play(zoo *z, size_t steps) {
    for (size_t i = 0; i < steps; i++) {
        const uint32_t choice = below(z, 10);
        if (choice == 0 || varve_entity_count(z->world) == 0) {
            zoo_spawn(z, 1 + below(z, 2));
        } else if (choice == 1) {
            change_resource(z);
        } else {
            change_entity(z, choose_entity(z));
        }
    }
}

void zoo_begin(zoo *z) {
    zoo_spawn(z, 24);
    set_value(z, 0, ZOO_PADDOCK);
    zoo_play(z, 100);
}
