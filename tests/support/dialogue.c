#include "tests/support/dialogue.h"

#include <stdlib.h>
#include <string.h>

static bool fails(census *counts) {
    return counts->failing > 0 && --counts->failing == 0;
}

/* ---- Strings ---- */

static void string_init(own_string *string) {
    *string = (own_string){.letters = string->small};
}

static void string_check(const own_string *string) {
    CHECK(string->length > sizeof string->small || string->letters == string->small);
}

static void string_free(own_string *string) {
    string_check(string);
    if (string->letters != string->small) {
        free(string->letters);
    }
    *string = (own_string){0};
}

static void string_relocate(own_string *to, own_string *from) {
    string_check(from);
    *to = *from;
    to->letters = from->letters == from->small ? to->small : from->letters;
    *from = (own_string){0};
}

void own_string_set(own_string *string, const char *text, size_t length) {
    own_string made = {.length = length};
    made.letters = length > sizeof made.small ? malloc(length) : made.small;
    CHECK(made.letters != NULL);
    memcpy(made.letters, text, length);
    string_free(string);
    string_relocate(string, &made);
}

bool own_string_is(const own_string *string, const char *text) {
    string_check(string);
    return string->length == strlen(text) && memcmp(string->letters, text, string->length) == 0;
}

static void string_assign(own_string *to, const own_string *from) {
    string_check(from);
    own_string_set(to, from->letters, from->length);
}

static const char *string_get(const void *string, size_t *length, void *counts) {
    const own_string *own = string;
    (void)counts;
    string_check(own);
    *length = own->length;
    return own->length > 0 ? own->letters : NULL;
}

static bool string_set(void *string, const char *text, size_t length, void *counts) {
    if (fails(counts)) {
        return false;
    }
    own_string_set(string, text, length);
    return true;
}

/* ---- Lists ---- */

static void *replies_items(const void *list, size_t *count, void *counts) {
    const own_replies *replies = list;
    (void)counts;
    *count = replies->count;
    return replies->items;
}

static void reply_relocate(Reply *to, Reply *from) {
    string_relocate(&to->text, &from->text);
    to->speaker = from->speaker;
}

static void add_replies(own_replies *replies, size_t count, census *counts) {
    Reply *items = calloc(replies->count + count + 1, sizeof *items);
    CHECK(items != NULL);
    for (size_t i = 0; i < replies->count + count; i++) {
        if (i < replies->count) {
            reply_relocate(&items[i], &replies->items[i]);
        } else {
            string_init(&items[i].text);
        }
    }
    free(replies->items);
    *replies = (own_replies){items, replies->count + count};
    counts->live += count;
}

static bool replies_grow(void *list, size_t count, void *counts) {
    if (fails(counts)) {
        return false;
    }
    add_replies(list, count, counts);
    return true;
}

static void replies_erase(void *list, size_t index, size_t count, void *counts) {
    own_replies *replies = list;
    CHECK_LE(index + count, replies->count);
    for (size_t i = index; i < replies->count; i++) {
        if (i < index + count) {
            string_free(&replies->items[i].text);
        } else {
            reply_relocate(&replies->items[i - count], &replies->items[i]);
        }
    }
    replies->count -= count;
    ((census *)counts)->live -= count;
}

static void *optional_items(const void *list, size_t *count, void *counts) {
    const own_optional *optional = list;
    (void)counts;
    *count = optional->count;
    return (void *)&optional->value;
}

static bool optional_grow(void *list, size_t count, void *counts) {
    own_optional *optional = list;
    CHECK_EQ(optional->count + count, 1);
    optional->count = !fails(counts);
    return optional->count == 1;
}

static void optional_erase(void *list, size_t index, size_t count, void *counts) {
    own_optional *optional = list;
    (void)counts;
    CHECK(index == 0 && count == 1 && optional->count == 1);
    own_string_set(&optional->value, "", 0);
    optional->count = 0;
}

/* ---- Hooks ---- */

static void check_intact(const Dialogue *value) {
    if (value->self != value) {
        FAIL("a Dialogue was moved with memcpy, or used after its end");
    }
}

static void init(Dialogue *value, census *counts) {
    *value = (Dialogue){.self = value, .number = DEFAULT_NUMBER};
    string_init(&value->line);
    string_init(&value->aside.value);
    own_string_set(&value->line, "hi", 2);
    counts->live++;
}

static bool construct(void *values, size_t count, void *counts) {
    if (fails(counts)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        init((Dialogue *)values + i, counts);
    }
    return true;
}

static bool copy(void *to, const void *from, size_t count, void *counts) {
    if (!construct(to, count, counts)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        Dialogue *made = (Dialogue *)to + i;
        const Dialogue *source = (const Dialogue *)from + i;
        check_intact(source);
        made->secret = source->secret;
        made->number = source->number;
        string_assign(&made->line, &source->line);
        string_assign(&made->aside.value, &source->aside.value);
        made->aside.count = source->aside.count;
        add_replies(&made->replies, source->replies.count, counts);
        for (size_t n = 0; n < source->replies.count; n++) {
            string_assign(&made->replies.items[n].text, &source->replies.items[n].text);
            made->replies.items[n].speaker = source->replies.items[n].speaker;
        }
    }
    ((census *)counts)->copies += count;
    return true;
}

static void destroy(void *values, size_t count, void *counts) {
    for (Dialogue *value = values; count > 0; value++, count--) {
        check_intact(value);
        string_free(&value->line);
        string_free(&value->aside.value);
        replies_erase(&value->replies, 0, value->replies.count, counts);
        free(value->replies.items);
        value->self = NULL;
        ((census *)counts)->live--;
    }
}

static void relocate(void *to, void *from, size_t count, void *counts) {
    (void)counts;
    CHECK((uintptr_t)to + count * sizeof(Dialogue) <= (uintptr_t)from ||
          (uintptr_t)from + count * sizeof(Dialogue) <= (uintptr_t)to);
    for (Dialogue *made = to, *source = from; count > 0; made++, source++, count--) {
        check_intact(source);
        *made = *source;
        made->self = made;
        string_relocate(&made->line, &source->line);
        string_relocate(&made->aside.value, &source->aside.value);
        source->self = NULL;
    }
}

static bool equal(const void *value, const void *other, void *counts) {
    (void)counts;
    check_intact(value);
    check_intact(other);
    return ((const Dialogue *)value)->secret == ((const Dialogue *)other)->secret;
}

/* ---- Types ---- */

void dialogue_describe(dialogue_type *type, uint32_t flags) {
    census *counts = &type->counts;
    *type = (dialogue_type){
        .string = {string_get, string_set, counts},
        .replies = {replies_items, replies_grow, replies_erase, 0, counts},
        .optional = {optional_items, optional_grow, optional_erase, 1, counts},
        .reply_fields = {VARVE_FIELD_WITH(Reply, text, VARVE_STRING, .string_adapter = &type->string),
                         VARVE_FIELD(Reply, speaker, VARVE_ENTITY)},
        .fields = {VARVE_FIELD(Dialogue, number, VARVE_I32),
                   VARVE_FIELD_WITH(Dialogue, line, VARVE_STRING, .string_adapter = &type->string),
                   VARVE_FIELD_WITH(Dialogue, replies, VARVE_LIST, .list_adapter = &type->replies,
                                    .item_kind = VARVE_STRUCT, .item_size = sizeof(Reply),
                                    .fields = type->reply_fields, .field_count = 2),
                   VARVE_FIELD_WITH(Dialogue, aside, VARVE_LIST, .list_adapter = &type->optional,
                                    .item_kind = VARVE_STRING, .item_size = sizeof(own_string),
                                    .string_adapter = &type->string)},
        .desc = {.name = "Dialogue",
                 .size = sizeof(Dialogue),
                 .align = _Alignof(Dialogue),
                 .flags = flags,
                 .fields = type->fields,
                 .field_count = DIALOGUE_FIELDS,
                 .copy = copy,
                 .destroy = destroy,
                 .user = counts,
                 .construct = construct,
                 .relocate = relocate,
                 .equal = equal}};
}

varve_component plain_dialogue_register(varve_world *world, uint32_t flags) {
    static const varve_field reply_fields[] = {VARVE_FIELD(PlainReply, text, VARVE_STRING),
                                               VARVE_FIELD(PlainReply, speaker, VARVE_ENTITY)};
    static const varve_field fields[] = {VARVE_FIELD(PlainDialogue, number, VARVE_I32),
                                         VARVE_FIELD(PlainDialogue, line, VARVE_STRING),
                                         VARVE_STRUCT_LIST(PlainDialogue, replies, PlainReply, reply_fields),
                                         VARVE_LIST_FIELD(PlainDialogue, aside, varve_string, VARVE_STRING)};
    return varve_register(world, &(varve_component_desc){.name = "Dialogue",
                                                         .size = sizeof(PlainDialogue),
                                                         .align = _Alignof(PlainDialogue),
                                                         .flags = flags,
                                                         .fields = fields,
                                                         .field_count = LENGTH(fields)});
}

/* ---- Values ---- */

static const char *text_for(int32_t number) {
    static const char text[] = "a layer of silt";
    return text + (size_t)number % sizeof text;
}

static void set_text(own_string *string, int32_t number) {
    own_string_set(string, text_for(number), strlen(text_for(number)));
}

void dialogue_make(dialogue_type *type, Dialogue *value, int32_t number, varve_entity speaker) {
    CHECK(number != DEFAULT_NUMBER);
    init(value, &type->counts);
    value->number = number;
    set_text(&value->line, number);
    add_replies(&value->replies, (size_t)number % 3, &type->counts);
    for (int32_t i = 0; i < number % 3; i++) {
        set_text(&value->replies.items[i].text, number + 5 * i);
        value->replies.items[i].speaker = speaker;
    }
    if ((value->aside.count = (size_t)number % 2) > 0) {
        set_text(&value->aside.value, number + 1);
    }
}

void dialogue_destroy(dialogue_type *type, Dialogue *value) {
    destroy(value, 1, &type->counts);
}

int32_t dialogue_number(const Dialogue *value) {
    CHECK(value != NULL);
    check_intact(value);
    const int32_t number = value->number, made = number == DEFAULT_NUMBER ? 0 : number;
    CHECK(own_string_is(&value->line, number == DEFAULT_NUMBER ? "hi" : text_for(number)));
    CHECK_EQ(value->replies.count, made % 3);
    for (int32_t i = 0; i < made % 3; i++) {
        CHECK(own_string_is(&value->replies.items[i].text, text_for(number + 5 * i)));
    }
    CHECK_EQ(value->aside.count, made % 2);
    CHECK(value->aside.count == 0 || own_string_is(&value->aside.value, text_for(number + 1)));
    return number;
}

varve_entity dialogue_put(dialogue_type *type, varve_world *world, varve_entity entity, int32_t number,
                          varve_entity speaker) {
    Dialogue value;
    dialogue_make(type, &value, number, speaker);
    entity = entity ? entity : varve_create(world);
    CHECK_OK(world, varve_set_moved(world, entity, varve_lookup(world, type->desc.name), &value));
    return entity;
}

void dialogue_run(void (*body)(fixture *f, dialogue_type *type, varve_component dialogue)) {
    static const struct {
        size_t chunk_size;
        uint32_t flags;
    } setups[] = {{SMALL_CHUNK, 0}, {0, 0}, {0, VARVE_SPARSE}};
    for (size_t i = 0; i < LENGTH(setups); i++) {
        fixture f;
        dialogue_type type;
        check_context("chunk size %zu, flags 0x%x", setups[i].chunk_size, (unsigned)setups[i].flags);
        fixture_open(&f, setups[i].chunk_size);
        dialogue_describe(&type, setups[i].flags);
        const varve_component dialogue = varve_register(f.world, &type.desc);
        CHECK(dialogue.id != 0);
        body(&f, &type, dialogue);
        fixture_close(&f);
        CHECK_EQ(type.counts.live, 0);
    }
}
