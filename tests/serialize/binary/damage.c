/* Files that are cut, flipped, foreign, newer or malformed, or that claim more than they hold. */
#include "storage/base/hash.h"
#include "tests/serialize/binary/forgery.h"
#include "tests/serialize/content/saving.h"

#include <stdio.h>
#include <stdlib.h>

static const varve_load_desc replace = {.flags = VARVE_LOAD_REPLACE};

Test(damage, a_file_cut_at_any_length_or_with_any_bit_flipped_is_refused_with_its_position) {
    varve_world *world = varve_world_create(NULL);
    build_village(world);
    const uint64_t checksum = varve_checksum(world, 0);
    varve_bytes bytes = save_bytes(world, VARVE_SAVE_HANDLES);
    uint8_t *file = bytes.data;
    for (size_t size = 0; size < bytes.size; size++) {
        char message[64];
        snprintf(message, sizeof message, "truncated at byte %zu", size);
        void *cut = memcpy(malloc(size + 1), file, size);
        CHECK_FAILS(world, varve_load_memory(world, cut, size, &replace), VARVE_ERR_FORMAT, message);
        free(cut);
        for (int bit = 0; bit < 8; bit++) {
            file[size] ^= 1 << bit;
            CHECK_FAILS(world, varve_load_memory(world, file, bytes.size, &replace), VARVE_ERR_FORMAT,
                        "is damaged");
            file[size] ^= 1 << bit;
        }
    }
    CHECK_FAILS(world, varve_load_memory(world, "{\"entities\": []}", 16, NULL), VARVE_ERR_FORMAT,
                "not a varve file");
    file[8] = 3;
    memcpy(file + 24, &(uint64_t){varve_hash(file, 24)}, 8);
    CHECK_FAILS(world, varve_load_memory(world, file, bytes.size, NULL), VARVE_ERR_FORMAT,
                "newer format: byte 8 says version 3");
    CHECK_EQ(varve_checksum(world, 0), checksum);
    varve_bytes_release(&bytes);
    close_world(world);
}

/* Bodies, spelt as the specification has them. */
#define U32(n)                                                                   \
    (uint8_t)(n), (uint8_t)((uint32_t)(n) >> 8), (uint8_t)((uint32_t)(n) >> 16), \
        (uint8_t)((uint32_t)(n) >> 24)
#define U64(n) U32(n), U32(0)
#define NAME(letter) U32(1), letter
#define TAG(letter) NAME(letter), U32(0), U32(0), U32(0)
#define TYPE(letter, count, kind) NAME(letter), U32(0), U32(0), U32(1), NAME('f'), U32(count), kind
#define NO_NAMES U32(0), U32(0)
#define TWO_EMPTY U32(1), U32(2), U32(0), U32(1), U32(0), U32(0)
#define ONE_RESOURCE(length) U32(0), U32(0), U32(1), U32(0), U64(length)
#define REFUSED(problem, ...) refuse(1, problem, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))
#define REFUSED_2(problem, ...) refuse(2, problem, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void refuse(uint32_t version, const char *problem, const uint8_t *body, size_t body_size) {
    counter memory = {0};
    varve_error error;
    size_t size;
    uint8_t *file = forge_file(version, body, body_size, &size);
    CHECK(!varve_content_read_memory(file, size, &(varve_read_desc){.allocator = counter_allocator(&memory)},
                                     &error));
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, problem);
    CHECK_EQ(memory.live_bytes, 0);
    free(file);
}

Test(format, the_example_in_the_specification_is_what_a_save_writes) {
    const uint8_t body[] = {U32(0), U32(0),    U32(1), U32(2), 'H',    'p',    U32(0), U32(0),
                            U32(1), NAME('n'), U32(1), 7,      U32(1), U32(1), U32(1), U32(0),
                            U32(1), U32(0),    U64(2), 0x2c,   1,      U32(0)};
    const varve_field field = {.name = "n", .kind = VARVE_U16, .size = 2};
    varve_world *world = varve_world_create(NULL);
    const varve_component hp = varve_register(
        world, &(varve_component_desc){.name = "Hp", .size = 2, .fields = &field, .field_count = 1});
    CHECK(varve_spawn(world, (varve_value[]){{hp, &(uint16_t){300}}}, 1));
    varve_bytes saved = save_bytes(world, 0), forged = {0};
    forged.data = forge_file(1, body, sizeof body, &forged.size);
    CHECK(same_bytes(&saved, &forged));
    free(forged.data);
    varve_bytes_release(&saved);
    close_world(world);
}

Test(damage, validation_names_what_is_wrong_and_where) {
    REFUSED("byte 52: the parent of entity 1 is 2", U32(1), NO_NAMES, U32(2), U32(-1), U32(2), TWO_EMPTY);
    REFUSED("byte 48: entity 0 is its own ancestor", U32(1), NO_NAMES, U32(2), U32(1), U32(0), TWO_EMPTY);
    REFUSED("byte 44: entity 2 is in no block", U32(0), NO_NAMES, U32(3), TWO_EMPTY);
    REFUSED("byte 52: block 0 has entity 1", U32(0), NO_NAMES, U32(1), TWO_EMPTY);
    REFUSED("entity 0 is in more than one", U32(0), NO_NAMES, U32(2), U32(1), U32(2), U32(0), U32(0), U32(0),
            U32(0));
    REFUSED("byte 60: two handles have slot 7", U32(2), NO_NAMES, U32(2), U32(0), U64(7), U32(7), U32(1),
            U32(0), U32(0), TWO_EMPTY);
    REFUSED("'A' is described twice", U32(0), U32(0), U32(2), TAG('A'), TAG('A'), ONE_RESOURCE(0));
    REFUSED("'A' is named twice", U32(0), U32(2), NAME('A'), NAME('A'), U32(0), U32(0), U32(0), U32(0));
    REFUSED("refers to an entity that is not there", U32(0), U32(0), U32(1), TYPE('A', 1, VARVE_ENTITY),
            ONE_RESOURCE(8), U64(1));
    REFUSED("neither true nor false", U32(0), U32(0), U32(1), TYPE('A', 1, VARVE_BOOL), ONE_RESOURCE(1), 2);
    REFUSED("goes on for 1 bytes", U32(0), U32(0), U32(1), TYPE('A', 1, VARVE_U8), ONE_RESOURCE(2), 1, 1);
    REFUSED("cannot be 1 bytes long", U32(0), U32(0), U32(1), TYPE('A', 1, VARVE_U16), ONE_RESOURCE(1), 1);
    REFUSED("99 is no kind", U32(0), U32(0), U32(1), TYPE('A', 1, 99), ONE_RESOURCE(1), 1);
}

Test(damage, each_rule_of_the_format_has_its_own_message) {
    REFUSED("the body has flags 0x4", U32(4), NO_NAMES, U32(0), U32(0), U32(0));
    REFUSED("a string has a NUL", U32(0), U32(1), NAME(0), U32(0), U32(0), U32(0), U32(0));
    REFUSED("'A' has flags 0x2", U32(0), U32(0), U32(1), NAME('A'), U32(0), U32(2), U32(0), ONE_RESOURCE(0));
    REFUSED("a count of 0", U32(0), U32(0), U32(1), TYPE('A', 0, VARVE_U8), ONE_RESOURCE(0));
    REFUSED("no component may have more", U32(0), U32(0), U32(1), TYPE('A', 1 << 27, VARVE_U64),
            ONE_RESOURCE(0));
    REFUSED("a column is of type 0, but there are 0", U32(0), NO_NAMES, ONE_RESOURCE(0));
    REFUSED("a block has no rows", U32(0), NO_NAMES, U32(0), U32(1), U32(0), U32(0), U32(0));
    REFUSED("rows out of order", U32(0), NO_NAMES, U32(2), U32(1), U32(2), U32(1), U32(0), U32(0), U32(0));
    REFUSED("has component 'A'", U32(0), U32(0), U32(1), TAG('A'), U32(1), U32(1), U32(1), U32(0), U32(2),
            U32(0), U64(0), U32(0), U64(0), U32(0));
    REFUSED("resource 'A' comes", U32(0), U32(0), U32(1), TAG('A'), U32(0), U32(0), U32(2), U32(0), U64(0),
            U32(0), U64(0));
    REFUSED("field 'f' of component 'A' of entity 1", U32(0), U32(0), U32(1), TYPE('A', 1, VARVE_ENTITY),
            U32(2), U32(1), U32(2), U32(0), U32(1), U32(1), U32(0), U64(16), U64(1), U64(3), U32(0));
    REFUSED("a handle has slot 0", U32(2), NO_NAMES, U32(2), U32(0), U64(0), U64(1), U32(0), U32(0),
            TWO_EMPTY);
    REFUSED("a stale handle is null, repeated", U32(2), NO_NAMES, U32(0), U32(2), U64(5), U64(5), U32(0),
            U32(0), U32(0), U32(0));
    REFUSED("page 3 is out of order", U32(2), NO_NAMES, U32(0), U32(0), U32(2), U32(3), U64(1), U32(3),
            U64(1), U32(0), U32(0), U32(0));
    REFUSED("not from 1 to 2^32", U32(2), NO_NAMES, U32(0), U32(0), U32(1), U32(3), U64(0), U32(0), U32(0),
            U32(0));
}

/* A body up to its lists, with one tag A that has these flags, and two entities whose block has no column. */
#define BEFORE_LISTS(flags) U32(0), U32(0), U32(1), NAME('A'), U32(0), U32(flags), U32(0), U32(2), TWO_EMPTY
#define TAG_COLUMN U32(0), U64(0)
#define SPARSE_IN_FIRST U32(1), U32(1), U32(0), TAG_COLUMN
/* The same, but the first entity has A in a block. */
#define WITH_BLOCK(flags)                                                                                  \
    U32(0), U32(0), U32(1), NAME('A'), U32(0), U32(flags), U32(0), U32(2), U32(2), U32(1), U32(1), U32(0), \
        U32(1), U32(0), U32(1), TAG_COLUMN, U32(0)

Test(format, the_example_of_version_2_is_what_a_save_writes) {
    const uint8_t body[] = {BEFORE_LISTS(6), U32(1), U32(2), U32(0), U32(1),
                            TAG_COLUMN,      U32(1), U32(1), U32(1), U32(0)};
    varve_world *world = varve_world_create(NULL);
    const varve_value tag = {
        varve_register(world, &(varve_component_desc){.name = "A", .flags = VARVE_SPARSE | VARVE_TOGGLE}),
        NULL};
    CHECK(varve_spawn(world, &tag, 1));
    CHECK_OK(world, varve_toggle(world, varve_spawn(world, &tag, 1), tag.component, false));
    varve_bytes saved = save_bytes(world, 0), forged = {0};
    forged.data = forge_file(2, body, sizeof body, &forged.size);
    CHECK(same_bytes(&saved, &forged));
    free(forged.data);
    varve_bytes_release(&saved);
    close_world(world);
}

Test(damage, each_rule_of_version_2_has_its_own_message) {
    REFUSED_2("byte 8: it says version 2, but has no sparse", WITH_BLOCK(0), U32(0), U32(0));
    REFUSED_2("'A' has flags 0xa", BEFORE_LISTS(10), SPARSE_IN_FIRST, U32(0));
    REFUSED_2("block 1 has component 'A', which is sparse", WITH_BLOCK(2), U32(0), U32(0));
    REFUSED_2("'A' has a sparse list, but is not described as sparse", BEFORE_LISTS(4), SPARSE_IN_FIRST,
              U32(0));
    REFUSED_2("byte 93: the sparse list of 'A' has entity 1 twice", BEFORE_LISTS(2), U32(1), U32(2), U32(1),
              U32(1), TAG_COLUMN, U32(0));
    REFUSED_2("list of 'A' has entity 0 out of order", BEFORE_LISTS(2), U32(1), U32(2), U32(1), U32(0),
              TAG_COLUMN, U32(0));
    REFUSED_2("has entity 2, but there are 2 entities", BEFORE_LISTS(2), U32(1), U32(1), U32(2), TAG_COLUMN,
              U32(0));
    REFUSED_2("the sparse list of 'A' is empty", BEFORE_LISTS(2), U32(1), U32(0), TAG_COLUMN, U32(0));
    REFUSED_2("the sparse list of 'A' comes twice", BEFORE_LISTS(2), U32(2), U32(1), U32(0), TAG_COLUMN,
              U32(1), U32(1), TAG_COLUMN, U32(0));
    REFUSED_2("is described, but nothing has it", BEFORE_LISTS(4), U32(0), U32(1), U32(1), U32(0), U32(0));
    REFUSED_2("'A' is off in entity 1, which does not have it", BEFORE_LISTS(6), SPARSE_IN_FIRST, U32(1),
              U32(1), U32(1), U32(0));
    REFUSED_2("'A' is off in entity 1, which does not have it", WITH_BLOCK(4), U32(0), U32(1), U32(1), U32(1),
              U32(0));
    REFUSED_2("is not described as a toggle", BEFORE_LISTS(2), SPARSE_IN_FIRST, U32(1), U32(1), U32(0),
              U32(0));
    REFUSED_2("the off list of 'A' has entity 0 twice", WITH_BLOCK(4), U32(0), U32(1), U32(2), U32(0), U32(0),
              U32(0));
    REFUSED_2("an off list is of type 1, but there are 1", WITH_BLOCK(4), U32(0), U32(1), U32(1), U32(0),
              U32(1));
    REFUSED_2("no room for 1000 entities", WITH_BLOCK(4), U32(0), U32(1), U32(1000), U32(0));
    REFUSED_2("1 bytes after its last list", WITH_BLOCK(4), U32(0), U32(0), 0);
    REFUSED_2("field 'f' of component 'A' of entity 1 refers to", U32(0), U32(0), U32(1), NAME('A'), U32(0),
              U32(2), U32(1), NAME('f'), U32(1), VARVE_ENTITY, U32(2), TWO_EMPTY, U32(1), U32(1), U32(1),
              U32(0), U64(8), U64(3), U32(0));
}

Test(damage, bytes_after_the_end_and_a_header_of_no_version_are_refused) {
    varve_world *world = varve_world_create(NULL);
    varve_bytes bytes = save_bytes(world, 0);
    uint8_t file[256] = {0};
    CHECK_LE(bytes.size, sizeof file - 1);
    memcpy(file, bytes.data, bytes.size);
    CHECK_FAILS(world, varve_load_memory(world, file, bytes.size + 1, NULL), VARVE_ERR_FORMAT, "has 1 more");
    file[8] = 0;
    memcpy(file + 24, &(uint64_t){varve_hash(file, 24)}, 8);
    CHECK_FAILS(world, varve_load_memory(world, file, bytes.size, NULL), VARVE_ERR_FORMAT, "no format 0");
    CHECK_FAILS(world, varve_load_memory(world, NULL, 1, NULL), VARVE_ERR_ARGUMENT, "NULL");
    varve_bytes_release(&bytes);
    close_world(world);
}

Test(damage, counts_are_checked_against_the_size_of_the_file) {
    REFUSED("no room for 2000000000 entities", U32(0), NO_NAMES, U32(2000000000), TWO_EMPTY);
    REFUSED("no room for 4000000000 types", U32(0), U32(0), U32(4000000000U));
    REFUSED("no room for a value", U32(0), U32(0), U32(1), TYPE('A', 1 << 27, VARVE_U8), ONE_RESOURCE(1), 1);
    REFUSED("no room for 100000000 items", U32(0), U32(0), U32(1), TYPE('A', 1, VARVE_LIST), VARVE_U8,
            ONE_RESOURCE(4), U32(100000000));
}

Test(damage, a_small_file_cannot_claim_much_through_slots_tags_or_a_type_that_grew) {
    varve_world *world = varve_world_create(NULL), *other = varve_world_create(NULL);
    for (uint32_t page = 1; page < 1300; page++) {
        CHECK(varve_create_at(world, page * 4096));
    }
    varve_bytes bytes = {0};
    const varve_save_desc roomy = {.flags = VARVE_SAVE_HANDLES, .limits.max_expansion = 4096};
    CHECK_OK(world, varve_save_memory(world, &bytes, &roomy));
    CHECK_FAILS(other, varve_load_memory(other, bytes.data, bytes.size, &replace), VARVE_ERR_LIMIT,
                "scattered slots");
    CHECK_OK(other, varve_load_memory(
                        other, bytes.data, bytes.size,
                        &(varve_load_desc){.flags = VARVE_LOAD_REPLACE, .limits.max_expansion = 4096}));

    static varve_column tags[2000];
    for (size_t i = 0; i < LENGTH(tags); i++) {
        char name[16];
        snprintf(name, sizeof name, "T%zu", i);
        tags[i].component = varve_register(world, &(varve_component_desc){.name = name});
    }
    CHECK_OK(world, varve_spawn_many(world, tags, 1, 100, NULL));
    CHECK(varve_register(other, &(varve_component_desc){.name = "T0", .size = 1 << 20}).id);
    CHECK_FAILS(other, carry_over(world, other, NULL), VARVE_ERR_LIMIT, "max_expansion");
    CHECK_OK(world, varve_spawn_many(world, tags, LENGTH(tags), 60000, NULL));
    CHECK_OK(world, varve_save_memory(world, &bytes, &(varve_save_desc){.limits = roomy.limits}));
    CHECK_FAILS(other, varve_load_memory(other, bytes.data, bytes.size, NULL), VARVE_ERR_LIMIT,
                "the components of entities");
    varve_bytes_release(&bytes);
    varve_world_destroy(world);
    varve_world_destroy(other);
}

WORLD_TEST(damage, limits_hold_for_saves_and_loads) {
    build_village(f->world);
    varve_bytes bytes = save_bytes(f->world, 0);
    const varve_limits limits[] = {{.max_bytes = bytes.size - 1}, {.max_entities = 4}, {.max_depth = 1}};
    const char *names[] = {"max_bytes", "max_entities", "max_depth"};
    for (size_t i = 0; i < LENGTH(limits); i++) {
        CHECK_FAILS(f->world, varve_save_memory(f->world, &bytes, &(varve_save_desc){.limits = limits[i]}),
                    VARVE_ERR_LIMIT, names[i]);
        CHECK_FAILS(
            f->world,
            varve_load_memory(f->world, bytes.data, bytes.size, &(varve_load_desc){.limits = limits[i]}),
            VARVE_ERR_LIMIT, names[i]);
    }
    CHECK_OK(f->world, varve_load_memory(f->world, bytes.data, bytes.size,
                                         &(varve_load_desc){.limits = {bytes.size, 5, 2, 1}}));
    varve_bytes_release(&bytes);
}
