/* The library's UTF-8 decoder and encoder. */
#include "storage/base/utf8.h"
#include "tests/support/fixture.h"

#include <string.h>

Test(utf8, the_first_and_last_character_of_each_length_have_the_standard_bytes) {
    static const struct {
        uint32_t code;
        const char *bytes;
    } samples[] = {{0x01, "\x01"},
                   {0x7f, "\x7f"},
                   {0x80, "\xc2\x80"},
                   {0x7ff, "\xdf\xbf"},
                   {0x800, "\xe0\xa0\x80"},
                   {0xffff, "\xef\xbf\xbf"},
                   {0x10000, "\xf0\x90\x80\x80"},
                   {0x10ffff, "\xf4\x8f\xbf\xbf"}};
    for (size_t i = 0; i < LENGTH(samples); i++) {
        char bytes[5] = "";
        CHECK_EQ(varve_utf8_encode(samples[i].code, bytes), strlen(samples[i].bytes));
        CHECK_TEXT(bytes, samples[i].bytes);
    }
}

Test(utf8, every_character_decodes_back_unless_it_is_cut_short) {
    size_t characters = 0;
    for (uint32_t code = 0; code < 0x120000; code++) {
        if (!varve_utf8_can_encode(code)) {
            continue;
        }
        char bytes[4] = {'\x80', '\x80', '\x80', '\x80'};
        uint32_t decoded;
        const size_t length = varve_utf8_encode(code, bytes);
        if (varve_utf8_decode(bytes, sizeof bytes, &decoded) != length || decoded != code ||
            (length > 1 && varve_utf8_decode(bytes, length - 1, &decoded) != 0)) {
            FAIL("U+%04X", (unsigned)code);
        }
        characters++;
    }
    CHECK_EQ(characters, 0x110000 - 0x800);
}

Test(utf8, invalid_bytes_are_refused) {
    static const char *const invalid[] = {
        "\x80",
        "\xbf\x80", /* no lead byte */
        "\xc2z",
        "\xe2\x82z",
        "\xf0\x9f\xc2\x80", /* no continuation byte */
        "\xc0\x80",
        "\xc1\xbf",
        "\xe0\x9f\xbf",
        "\xf0\x8f\xbf\xbf", /* overlong */
        "\xed\xa0\x80",
        "\xed\xbf\xbf", /* surrogates */
        "\xf4\x90\x80\x80",
        "\xf5\x80\x80\x80",
        "\xf8\x90\x80\x80",
        "\xff\x80\x80\x80", /* too high */
    };
    for (size_t i = 0; i < LENGTH(invalid); i++) {
        check_context("sample %zu", i);
        uint32_t code;
        CHECK_EQ(varve_utf8_decode(invalid[i], strlen(invalid[i]), &code), 0);
    }
}

Test(utf8, a_cut_moves_back_to_the_start_of_its_character) {
    static const size_t starts[] = {0, 1, 1, 1, 4, 4, 6};
    for (size_t offset = 0; offset < LENGTH(starts); offset++) {
        CHECK_EQ(varve_utf8_character_start("a\xe2\x82\xac\xc3\xa9", offset), starts[offset]);
    }
    CHECK_EQ(varve_utf8_character_start("\x80\x80", 1), 0);
}

Test(utf8, the_control_characters_are_c0_del_and_c1) {
    CHECK(varve_utf8_is_control(0) && varve_utf8_is_control(0x1f));
    CHECK(varve_utf8_is_control(0x7f) && varve_utf8_is_control(0x9f));
    CHECK(!varve_utf8_is_control(' ') && !varve_utf8_is_control('~') && !varve_utf8_is_control(0xa0));
}
