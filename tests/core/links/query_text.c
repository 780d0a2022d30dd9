#include "tests/support/fixture.h"

#include <string.h>

static varve_component tag_named(fixture *f, const char *name) {
    const varve_component tag = varve_register(f->world, &(varve_component_desc){.name = name});
    CHECK(tag.id != 0);
    return tag;
}

static const char *reformat(fixture *f, const char *text) {
    static char out[256];
    varve_query_desc desc;
    CHECK_OK(f->world, varve_query_parse(f->world, text, &desc));
    const size_t length = varve_query_format(f->world, &desc, out, sizeof out);
    CHECK_EQ(length, strlen(out));
    return out;
}

WORLD_TEST(query_text, each_flag_has_its_spelling) {
    const struct {
        const char *text;
        uint32_t flags;
    } cases[] = {
        {"Health", 0},
        {"!Health", VARVE_WITHOUT},
        {"?Health", VARVE_OPTIONAL},
        {"write Health", VARVE_WRITE},
        {"any Health", VARVE_ANY},
        {"changed Health", VARVE_CHANGED},
        {"added Health", VARVE_ADDED},
        {"include_off Health", VARVE_INCLUDE_OFF},
        {"from_parent Health", VARVE_FROM_PARENT},
        {"from_ancestor ?Health", VARVE_FROM_ANCESTOR | VARVE_OPTIONAL},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        varve_query_desc desc;
        CHECK_OK(f->world, varve_query_parse(f->world, cases[i].text, &desc));
        CHECK(desc.term_count == 1 && desc.terms[0].component.id == f->health.id);
        CHECK_EQ(desc.terms[0].flags, cases[i].flags);
        CHECK_TEXT(reformat(f, cases[i].text), cases[i].text);
    }
    CHECK_TEXT(reformat(f, " Position ,?write\tVelocity,\n! \"Frozen\" "),
               "Position, write ?Velocity, !Frozen");
    CHECK_TEXT(reformat(f, " "), "");
}

/* So a flag that terms gain, and text does not, fails here. */
WORLD_TEST(query_text, whatever_a_query_accepts_reads_back) {
    const varve_component types[] = {tag_named(f, "write"), tag_named(f, "a \"b\", \\c"),
                                     tag_named(f, "ns::Größe")};
    for (uint32_t pair = 0; pair < 32 * 32; pair++) {
        const uint32_t flags = 1U << pair / 32 | 1U << pair % 32;
        const varve_query_desc desc = {{{types[pair % 3], flags}, {types[pair / 3 % 3], 0}}, 2};
        char text[128];
        const bool is_written = varve_query_format(f->world, &desc, text, sizeof text) > 0;
        CHECK_EQ(is_written, varve_query_get(f->world, &desc) != NULL);
        varve_query_desc back;
        CHECK_OK(f->world, varve_query_parse(f->world, text, &back));
        CHECK_EQ(varve_query_get(f->world, &back) == varve_query_get(f->world, &desc), is_written);
    }
}

WORLD_TEST(query_text, an_error_gives_the_column_and_leaves_the_desc) {
    tag_named(f, "Größe");
    const struct {
        const char *text;
        varve_status status;
        const char *message;
    } cases[] = {
        {"Größe, !Helth", VARVE_ERR_MISSING,
         "column 9: there is no component \"Helth\"; did you mean \"Health\"?"},
        {"Health,", VARVE_ERR_FORMAT, "column 8: expected a component's name, but the text ends"},
        {"Health,,Enemy", VARVE_ERR_FORMAT, "column 8: expected a component's name, but found ','"},
        {"!", VARVE_ERR_FORMAT, "column 2: expected a component's name"},
        {"Health Enemy", VARVE_ERR_FORMAT, "column 8: expected a comma, but found 'Enemy'"},
        {"Health\x01", VARVE_ERR_FORMAT, "column 7: expected a comma, but found a control character"},
        {"Enemy, chnaged Health", VARVE_ERR_FORMAT,
         "column 8: 'chnaged' is not a flag, and no comma follows it; did you mean \"changed\"?"},
        {"!!Health", VARVE_ERR_FORMAT, "column 2: the term has this flag already"},
        {"?\"Health", VARVE_ERR_FORMAT, "column 2: this quote is not closed"},
        {"\"Health\\", VARVE_ERR_FORMAT, "column 8: a quote or a backslash must follow"},
        {"\"\"", VARVE_ERR_FORMAT, "column 1: a name cannot be empty"},
        {"Enemy, write !Health", VARVE_ERR_ARGUMENT,
         "column 8: 'Health' has other flags beside VARVE_WITHOUT"},
        {NULL, VARVE_ERR_ARGUMENT, "NULL"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        varve_query_desc desc = {.term_count = 7};
        CHECK_FAILS(f->world, varve_query_parse(f->world, cases[i].text, &desc), cases[i].status,
                    cases[i].message);
        CHECK(desc.term_count == 7 && desc.terms[0].component.id == 0);
    }
}

WORLD_TEST(query_text, the_limit_of_terms_is_exact) {
    tag_named(f, "A");
    char text[2 * (VARVE_MAX_TERMS + 1)];
    for (size_t i = 0; i < sizeof text; i++) {
        text[i] = "A,"[i % 2];
    }
    varve_query_desc desc;
    text[sizeof text - 1] = 0;
    CHECK_FAILS(f->world, varve_query_parse(f->world, text, &desc), VARVE_ERR_LIMIT, "column 65");
    text[sizeof text - 3] = 0;
    CHECK_OK(f->world, varve_query_parse(f->world, text, &desc));
    CHECK_EQ(desc.term_count, VARVE_MAX_TERMS);
}

WORLD_TEST(query_text, formatting_truncates_as_snprintf_does) {
    const varve_query_desc desc = {.terms = {{f->health, 0}, {f->enemy, VARVE_WITHOUT}}};
    char text[9];
    CHECK_EQ(varve_query_format(f->world, &desc, NULL, 0), 14);
    CHECK_EQ(varve_query_format(f->world, &desc, text, sizeof text), 14);
    CHECK_TEXT(text, "Health, ");
}
