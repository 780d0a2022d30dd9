#include "storage/types/shape.h"
#include "tests/support/chest.h"
#include "tests/support/fixture.h"

#include <stdio.h>

static counter allocations;
static varve_host host;
static varve_memory memory;

static void open_memory(void) {
    memory = (varve_memory){.allocator = counter_allocator(&allocations), .host = &host};
}

TestSuite(shape, .init = open_memory);

static void release(varve_shape *shape) {
    varve_shape_release(&memory, shape);
    CHECK_EQ(allocations.live_blocks, 0);
}

static varve_shape shape_of(varve_component_desc desc) {
    varve_shape shape;
    if (varve_shape_create(&memory, &desc, &shape) != VARVE_OK) {
        FAIL("%s", host.error.message);
    }
    return shape;
}

#define DESC(bytes, ...)                                                          \
    (varve_component_desc) {                                                      \
        .name = "T", .size = (bytes), .fields = (varve_field[]){__VA_ARGS__},     \
        .field_count = sizeof((varve_field[]){__VA_ARGS__}) / sizeof(varve_field) \
    }
#define AT(field_name, field_kind, start, bytes) \
    .name = (field_name), .kind = (field_kind), .offset = (start), .size = (bytes)

static void check_refusal(varve_status status, const char *text, varve_component_desc desc) {
    varve_shape shape;
    check_context("expecting %s", text);
    CHECK_EQ(varve_shape_create(&memory, &desc, &shape), status);
    CHECK_ERROR(&host.error, status, text);
    CHECK_EQ(allocations.live_blocks, 0);
}

static void refused(const char *text, varve_component_desc desc) {
    check_refusal(VARVE_ERR_ARGUMENT, text, desc);
}

Test(shape, refuses_names_that_no_path_could_use) {
    refused("T: field 1 has no name", DESC(8, {AT("a", VARVE_U8, 0, 1)}, {AT(NULL, VARVE_U8, 1, 1)}));
    refused("field 0 has no name", DESC(8, {AT("", VARVE_U8, 0, 1)}));
    refused("control character", DESC(8, {AT("a\nb", VARVE_U8, 0, 1)}));
    refused("\".a\" begins or ends", DESC(8, {AT(".a", VARVE_U8, 0, 1)}));
    refused("two fields are named \"a\"",
            DESC(8, {AT("a", VARVE_U8, 0, 1)}, {AT("b", VARVE_U8, 1, 1)}, {AT("a", VARVE_U8, 2, 1)}));
    refused("cannot tell field \"a.x\" from a part of field \"a\"",
            DESC(8, {AT("a.x", VARVE_U8, 0, 1)}, {AT("a-", VARVE_U8, 1, 1)}, {AT("a", VARVE_U8, 2, 1)}));
}

Test(shape, refuses_fields_that_do_not_fit) {
    refused("T.a: 0 is no varve_kind", DESC(8, {AT("a", 0, 0, 1)}));
    refused("99 is no varve_kind", DESC(8, {AT("a", 99, 0, 1)}));
    refused("size is 0", DESC(8, {AT("a", VARVE_TEXT, 0, 0)}));
    refused("VARVE_F32 has 4 bytes, but this field has 8", DESC(8, {AT("a", VARVE_F32, 0, 8)}));
    refused("8 bytes are not 3 values", DESC(8, {AT("a", VARVE_U16, 0, 8), .count = 3}));
    refused("are not", DESC(8, {AT("a", VARVE_U64, 0, 8), .count = SIZE_MAX / 8 + 2}));
    refused("outside", DESC(8, {AT("a", VARVE_U32, 5, 4)}));
    refused("outside", DESC(8, {AT("a", VARVE_U32, SIZE_MAX - 1, 4)}));
    refused("outside", DESC(0, {AT("a", VARVE_U8, 0, 1)}));
    refused("\"b\" and \"a\" overlap at byte 3",
            DESC(8, {AT("a", VARVE_U8, 3, 1)}, {AT("b", VARVE_U32, 0, 4)}));
    refused("one piece of text", DESC(8, {AT("a", VARVE_TEXT, 0, 8), .count = 8}));
    refused("fields is NULL", (varve_component_desc){.name = "T", .size = 8, .field_count = 1});
    const varve_field inner = {AT("x", VARVE_U32, 2, 4)};
    refused("T.a.x: its 4 bytes at offset 2 lie outside the struct's 4",
            DESC(8, {AT("a", VARVE_STRUCT, 0, 8), .count = 2, .fields = &inner, .field_count = 1}));
    refused("a struct needs fields", DESC(8, {AT("a", VARVE_STRUCT, 0, 8)}));
}

static void enum_refused(const char *text, size_t size, varve_enumerator first, varve_enumerator second) {
    const varve_enumerator both[] = {first, second};
    refused(text, DESC(8, {AT("e", VARVE_ENUM, 0, size), .enumerators = both, .enumerator_count = 2}));
}

Test(shape, refuses_bad_enums_and_lists) {
    const varve_enumerator zero = {"Zero", 0};
    refused("needs enumerators", DESC(8, {AT("e", VARVE_ENUM, 0, 4)}));
    enum_refused("not 3", 3, zero, (varve_enumerator){"One", 1});
    enum_refused("two enumerators", 1, zero, zero);
    enum_refused("enumerator 1 has no name", 1, zero, (varve_enumerator){NULL, 1});
    enum_refused("as a number", 1, zero, (varve_enumerator){"2D", 1});
    enum_refused("256, which does not fit 8 unsigned", 1, zero, (varve_enumerator){"Big", 256});
    enum_refused("128, which does not fit 8 signed", 1, (varve_enumerator){"Low", -128},
                 (varve_enumerator){"Big", 128});
    enum_refused("-129", 1, zero, (varve_enumerator){"Low", -129});

    const size_t size = sizeof(varve_list);
    refused("no kind of item", DESC(size, {AT("l", VARVE_LIST, 0, size)}));
    refused("cannot be lists",
            DESC(size, {AT("l", VARVE_LIST, 0, size), .item_kind = VARVE_LIST, .item_size = size}));
    refused("item_size is 0", DESC(size, {AT("l", VARVE_LIST, 0, size), .item_kind = VARVE_TEXT}));
    refused("an item has 8",
            DESC(size, {AT("l", VARVE_LIST, 0, size), .item_kind = VARVE_U8, .item_size = 8}));
}

Test(shape, bounds_depth_and_field_count) {
    varve_field chain[VARVE_MAX_FIELD_DEPTH + 1];
    for (size_t i = 0; i < LENGTH(chain); i++) {
        chain[i] = (varve_field){AT("f", VARVE_STRUCT, 0, 1), .fields = &chain[i + 1], .field_count = 1};
    }
    chain[VARVE_MAX_FIELD_DEPTH].kind = VARVE_U8;
    varve_shape deepest = shape_of(DESC(1, chain[1]));
    release(&deepest);
    check_refusal(VARVE_ERR_LIMIT, "nest at most 16 deep", DESC(1, chain[0]));

    /* Sixteen small arrays that describe 4^15 fields. */
    static const char *const names[] = {"a", "b", "c", "d"};
    const size_t size = sizeof(varve_list);
    varve_field levels[VARVE_MAX_FIELD_DEPTH][4];
    for (size_t level = 0; level < LENGTH(levels); level++) {
        for (size_t i = 0; i < 4; i++) {
            levels[level][i] = (varve_field){AT(names[i], VARVE_LIST, i * size, size), .item_size = 4 * size,
                                             .item_kind = level ? VARVE_STRUCT : VARVE_TEXT,
                                             .fields = levels[level ? level - 1 : 0], .field_count = 4};
        }
    }
    check_refusal(VARVE_ERR_LIMIT, "at most 65536 fields", DESC(size, levels[VARVE_MAX_FIELD_DEPTH - 1][0]));
}

Test(shape, is_a_deep_copy_in_one_block_or_nothing) {
    char names[100][8];
    varve_field fields[100];
    for (size_t i = 0; i < LENGTH(fields); i++) {
        snprintf(names[i], sizeof names[i], "f%zu", i);
        fields[i] = (varve_field){AT(names[i], VARVE_U8, i, 1), .was = names[0]};
    }
    const varve_component_desc desc = {.name = "T", .size = 100, .fields = fields, .field_count = 100};
    for (size_t nth = 1; nth <= 2; nth++) {
        counter_fail_at(&allocations, nth);
        check_refusal(VARVE_ERR_MEMORY, "fields", desc);
    }
    varve_shape shape = shape_of(desc);
    memset(names, 'x', sizeof names);
    CHECK_EQ(allocations.live_blocks, 1);
    CHECK_TEXT(shape.fields[99].name, "f99");
    CHECK_TEXT(shape.fields[99].was, "f0");
    CHECK_EQ(shape.fields[99].count, 1);
    CHECK(shape.is_packed && !shape.owns && !shape.has_entities);
    release(&shape);
}

Test(shape, difference_names_the_field) {
    varve_shape base = shape_of(DESC(8, {AT("a", VARVE_U32, 0, 4)}));
    varve_shape renamed = shape_of(DESC(8, {AT("a", VARVE_U32, 0, 4), .count = 1, .was = "old"}));
    varve_shape retyped = shape_of(DESC(8, {AT("a", VARVE_I32, 0, 4)}));
    varve_shape longer = shape_of(DESC(8, {AT("a", VARVE_U32, 0, 4)}, {AT("b", VARVE_U8, 4, 1)}));
    CHECK(!varve_shape_difference(&base, &renamed));
    CHECK_TEXT(varve_shape_difference(&base, &retyped), "a");
    CHECK_TEXT(varve_shape_difference(&base, &longer), "b");
    CHECK_TEXT(varve_shape_difference(&longer, &base), "b");
    varve_shape_release(&memory, &renamed);
    varve_shape_release(&memory, &retyped);
    varve_shape_release(&memory, &longer);
    release(&base);
}

Test(shape, a_copy_is_deep_and_a_failed_one_leaves_nothing) {
    varve_shape shape = shape_of(chest_desc());
    CHECK(shape.owns && shape.has_entities && !shape.is_packed);
    const Chest from[] = {chest_sample(), {0}, chest_sample()};
    Chest to[3];
    size_t nth = 1;
    for (;; nth++) {
        counter_fail_at(&allocations, nth);
        if (varve_shape_copy(&shape, &memory.allocator, to, from, 3)) {
            break;
        }
        CHECK_EQ(allocations.live_blocks, 1);
    }
    CHECK_EQ(nth - 1, 2 * 8); /* five strings and three lists each */
    for (size_t i = 0; i < 3; i++) {
        CHECK(varve_shape_equal(&shape, &to[i], &from[i]));
    }
    varve_shape_destroy(&shape, &memory.allocator, to, 3);
    varve_shape_destroy(&shape, &memory.allocator, (void *)from, 3); /* borrowed, so untouched */
    release(&shape);
}

static varve_entity add_ten(varve_entity entity, void *calls) {
    ++*(int *)calls;
    return entity + 10;
}

Test(shape, remap_reaches_every_reference_but_null) {
    varve_shape shape = shape_of(chest_desc());
    const Chest from = chest_sample();
    Chest chest;
    CHECK(varve_shape_copy(&shape, &memory.allocator, &chest, &from, 1));
    int calls = 0;
    varve_shape_remap(&shape, &chest, 1, add_ten, &calls);
    CHECK_EQ(calls, 3);
    CHECK_EQ(varve_slot(chest.key), 11);
    CHECK_EQ(varve_slot(((Item *)chest.items.items)[0].maker), 12);
    CHECK_EQ(varve_slot(((varve_entity *)chest.owners.items)[0]), 13);
    CHECK_EQ(((varve_entity *)chest.owners.items)[1], 0);
    varve_shape_destroy(&shape, &memory.allocator, &chest, 1);
    release(&shape);
}

Test(shape, members_may_be_unaligned) {
    enum {
        STRING_AT = 9,
        SIZE = STRING_AT + sizeof(varve_string)
    };
    varve_shape shape = shape_of(
        DESC(SIZE, {AT("e", VARVE_ENTITY, 1, 8)}, {AT("s", VARVE_STRING, STRING_AT, sizeof(varve_string))}));
    char from[SIZE] = {0, 5}, to[SIZE];
    memcpy(from + STRING_AT, &(varve_string){.text = "hi"}, sizeof(varve_string));
    CHECK(varve_shape_copy(&shape, &memory.allocator, to, from, 1));
    CHECK(varve_shape_equal(&shape, to, from));
    varve_shape_remap(&shape, to, 1, add_ten, &(int){0});
    CHECK(!varve_shape_equal(&shape, to, from));
    varve_shape_destroy(&shape, &memory.allocator, to, 1);
    release(&shape);
}

typedef struct encoding {
    size_t size;
    unsigned char bytes[40000];
} encoding;

static void collect(const void *bytes, size_t size, void *user) {
    encoding *out = user;
    CHECK_LE(out->size + size, sizeof out->bytes);
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static encoding encode(const varve_shape *shape, const void *values, size_t count) {
    encoding out = {0};
    varve_shape_encode(shape, values, count, collect, &out);
    return out;
}

Test(shape, the_encoding_is_the_same_everywhere) {
    static const char expected[] = "\1\1\2x7\xfa\0\0\0\0\0\0\0"
                                   "\x66\x66\x66\x3f\0\0\0\x40"
                                   "\x9a\x99\x99\x99\x99\x99\xb9\x3f"
                                   "\1\0\0\xb4\x42\2\0\0\0\xbf"
                                   "\1\0\0\0\1\0\0\0\11old \"oak\""
                                   "\2\5sword\x1e\0\2\0\0\0\1\0\0\0\2\4fire\3ice"
                                   "\7feather\xff\xff\0\0\0\0\0\0\0\0\0"
                                   "\2\3\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0";
    varve_shape shape = shape_of(chest_desc());
    Chest chest = chest_sample();
    encoding out = encode(&shape, &chest, 1);
    CHECK_EQ(out.size, sizeof expected - 1);
    CHECK(memcmp(out.bytes, expected, out.size) == 0);

    static char long_label[20000];
    memset(long_label, 'a', sizeof long_label - 1);
    chest.label.text = long_label;
    out = encode(&shape, &chest, 1);
    CHECK_EQ(out.size, sizeof expected - 1 - 10 + 3 + 19999);
    CHECK(memcmp(out.bytes + 47, "\x9f\x9c\1aaa", 6) == 0);
    release(&shape);
}

Test(shape, padded_values_encode_in_declared_order_in_batches) {
    varve_shape shape =
        shape_of(DESC(128, {AT("last", VARVE_U8, 127, 1)}, {AT("a", VARVE_U8, 0, 31), .count = 31},
                      {AT("b", VARVE_U32, 40, 40), .count = 10}, {AT("c", VARVE_U64, 80, 32), .count = 4}));
    CHECK_EQ(shape.encoded_size, 104);
    static unsigned char values[300][128];
    for (size_t i = 0; i < sizeof values; i++) {
        values[i / 128][i % 128] = (unsigned char)(i * i / 7);
    }
    const encoding out = encode(&shape, values, 300);
    CHECK_EQ(out.size, 300 * 104);
    for (size_t i = 0; i < 300; i++) {
        const unsigned char *one = out.bytes + i * 104;
        CHECK(one[0] == values[i][127] && !memcmp(one + 1, values[i], 31) &&
              !memcmp(one + 32, values[i] + 40, 72));
    }
    release(&shape);
}

Test(shape, a_type_without_fields_is_its_bytes_unless_it_has_hooks) {
    const varve_shape plain = shape_of((varve_component_desc){.name = "T", .size = 3});
    CHECK(memcmp(encode(&plain, "abcdef", 2).bytes, "abcdef", 7) == 0);
    CHECK(!varve_shape_equal(&plain, "abc", "abd"));
    varve_component_desc desc = owned_desc(NULL, "T");
    desc.field_count = 0;
    const varve_shape hooked = shape_of(desc);
    CHECK_EQ(encode(&hooked, "12345678", 1).size, 0);
    CHECK(varve_shape_equal(&hooked, "12345678", "abcdefgh"));
}

static bool agreed_equal(const varve_shape *shape, const Chest *a, const Chest *b) {
    const encoding left = encode(shape, a, 1), right = encode(shape, b, 1);
    const bool same = left.size == right.size && memcmp(left.bytes, right.bytes, left.size) == 0;
    CHECK_EQ(varve_shape_equal(shape, a, b), same);
    return same;
}

Test(shape, equality_agrees_with_the_encoding) {
    varve_shape shape = shape_of(chest_desc());
    const Chest sample = chest_sample();
    size_t significant = 0;
    for (size_t bit = 0; bit < offsetof(Chest, label) * 8; bit++) {
        Chest changed = sample;
        ((unsigned char *)&changed)[bit / 8] ^= 1 << bit % 8;
        significant += !agreed_equal(&shape, &sample, &changed);
    }
    CHECK_EQ(significant, 47 * 8); /* not padding, nor text after its NUL */
    CHECK(agreed_equal(&shape, &(Chest){0},
                       &(Chest){.label = {.text = ""}, .items = {.items = sample.items.items}}));
    CHECK(!agreed_equal(&shape, &(Chest){0}, &(Chest){.worth = -0.0}));
    CHECK(!agreed_equal(&shape, &(Chest){0}, &(Chest){.items = sample.items}));
    CHECK(!agreed_equal(&shape, &(Chest){0}, &(Chest){.owners = sample.owners}));
    release(&shape);
}
