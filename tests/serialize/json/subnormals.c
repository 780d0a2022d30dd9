/* Subnormals survive text and conversion while the processor flushes them to zero, as games have it do. */
#include "tests/serialize/json/level.h"

#include <stdio.h>
#include <string.h>

#ifdef __SSE2__
#include <xmmintrin.h>

typedef struct Tiny {
    float single;
    double twice;
    int32_t whole;
} Tiny;

static void flush_subnormals(bool flushes) {
    const unsigned both = 0x8040; /* flush-to-zero and denormals-are-zero */
    _mm_setcsr(flushes ? _mm_getcsr() | both : _mm_getcsr() & ~both);
}

static varve_component register_tiny(varve_world *world) {
    return VARVE_COMPONENT(world, Tiny, VARVE_FIELD(Tiny, single, VARVE_F32),
                           VARVE_FIELD(Tiny, twice, VARVE_F64), VARVE_FIELD(Tiny, whole, VARVE_I32));
}

/* Random bits of either sign, and of every length up to the lowest normal binade. */
static uint64_t small_bits(uint64_t *state, int fraction_bits, int sign_bit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    const int length = 1 + (int)((*state >> 3) % (uint64_t)(fraction_bits + 1));
    return *state >> (64 - length) | (*state >> 10 & 1) << sign_bit;
}

static Tiny random_tiny(uint64_t *state) {
    Tiny value = {0};
    memcpy(&value.single, &(uint32_t){(uint32_t)small_bits(state, 23, 31)}, sizeof value.single);
    memcpy(&value.twice, &(uint64_t){small_bits(state, 52, 63)}, sizeof value.twice);
    return value;
}

JSON_TEST(subnormals, json_is_the_same_and_reads_back) {
    const varve_component tiny = register_tiny(f->world);
    uint64_t state = 1;
    for (int i = 0; i < 500; i++) {
        const Tiny value = random_tiny(&state);
        CHECK(varve_spawn(f->world, &(varve_value){tiny, &value}, 1));
    }
    const uint64_t checksum = varve_checksum(f->world, 0);
    varve_bytes usual = level_save(f->world, VARVE_SAVE_HANDLES);
    flush_subnormals(true);
    varve_bytes flushed = level_save(f->world, VARVE_SAVE_HANDLES);
    CHECK_OK(f->world, varve_json_load_memory(f->world, usual.data, usual.size,
                                              &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    flush_subnormals(false);
    CHECK(strcmp(flushed.data, usual.data) == 0);
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    varve_bytes_release(&usual);
    varve_bytes_release(&flushed);
}

JSON_TEST(subnormals, the_notation_keeps_them) {
    static const char text[] = "{single: -1e-45, twice: 5e-324, whole: 0}";
    const varve_entity entity = varve_spawn(f->world, &(varve_value){register_tiny(f->world), NULL}, 1);
    char back[64];
    flush_subnormals(true);
    CHECK_OK(f->world, varve_field_parse(f->world, entity, "Tiny", text));
    CHECK_OK(f->world, varve_field_format(f->world, entity, "Tiny", back, sizeof back, NULL));
    flush_subnormals(false);
    CHECK_TEXT(back, text);
}

JSON_TEST(subnormals, they_convert_as_a_processor_that_keeps_them_does) {
    const varve_component tiny = register_tiny(f->world);
    const varve_entity entity = varve_spawn(f->world, &(varve_value){tiny, NULL}, 1);
    uint64_t state = 2;
    for (int i = 0; i < 2000; i++) {
        /* On a float, between two, and exactly halfway. */
        const double wide = random_tiny(&state).single + i % 4 * 0x1p-151;
        const float narrow = (float)wide;
        const double expected = narrow;
        double widened;
        check_context("%a", wide);
        flush_subnormals(true);
        CHECK_OK(f->world, varve_field_set_float(f->world, entity, "Tiny.single", wide));
        CHECK_OK(f->world, varve_field_get_float(f->world, entity, "Tiny.single", &widened));
        flush_subnormals(false);
        CHECK(((const Tiny *)varve_get(f->world, entity, tiny))->single == narrow && widened == expected);
    }
    flush_subnormals(true);
    CHECK_FAILS(f->world, varve_field_set_float(f->world, entity, "Tiny.whole", 5e-324), VARVE_ERR_LIMIT,
                "5e-324 is not whole");
    flush_subnormals(false);
}
#endif
