#include "tests/support/fixture.h"

#include <string.h>

static varve_component tag_named(fixture *f, const char *name) {
    const varve_component tag = varve_register(f->world, &(varve_component_desc){.name = name});
    CHECK(tag.id != 0);
    return tag;
}

static const struct {
    const char *text;
    uint32_t flags;
} spellings[] = {
    {"Health", 0},
    {"!Health", VARVE_WITHOUT},
    {"?Health", VARVE_OPTIONAL},
    {"write Health", VARVE_WRITE},
    {"any Health", VARVE_ANY},
    {"changed Health", VARVE_CHANGED},
    {"added Health", VARVE_ADDED},
    {"include_off Health", VARVE_INCLUDE_OFF},
    {"from_parent Health", VARVE_FROM_PARENT},
    {"from_reference Health", VARVE_FROM_REFERENCE},
    {"from_ancestor ?Health", VARVE_FROM_ANCESTOR | VARVE_OPTIONAL},
};

WORLD_TEST(query_text, each_flag_has_its_spelling) {
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        varve_query_desc desc;
        CHECK_OK(f->world, varve_query_parse(f->world, spellings[i].text, &desc));
        CHECK(desc.term_count == 1 && desc.terms[0].component.id == f->health.id);
        CHECK_EQ(desc.terms[0].flags, spellings[i].flags);
    }
}

WORLD_TEST(query_text, spaces_are_free_and_quotes_allow_any_name) {
    const varve_term expected[] = {{f->position, 0},
                                   {f->health, VARVE_OPTIONAL | VARVE_WRITE},
                                   {tag_named(f, "a \"b\", \\c"), VARVE_WITHOUT},
                                   {tag_named(f, "write"), 0},
                                   {tag_named(f, "ns::Größe"), 0}};
    const char text[] = " Position ,?write\tHealth,\n! \"a \\\"b\\\", \\\\c\" , write,ns::Größe";
    varve_query_desc desc;
    CHECK_OK(f->world, varve_query_parse(f->world, text, &desc));
    CHECK(desc.term_count == LENGTH(expected) && memcmp(desc.terms, expected, sizeof expected) == 0);
    CHECK_OK(f->world, varve_query_parse(f->world, " ", &desc));
    CHECK(desc.term_count == 0 && desc.terms[0].component.id == 0);
}

/* So a flag that terms gain, and text does not, fails here. */
WORLD_TEST(query_text, a_query_accepts_no_flag_that_lacks_a_spelling) {
    uint32_t spelt = 0;
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        spelt |= spellings[i].flags;
    }
    for (uint32_t flag = 1; flag; flag <<= 1) {
        const varve_query_desc desc = {.terms = {{f->target, 0}, {f->health, flag}}};
        CHECK_EQ(varve_query_get(f->world, &desc) != NULL, (spelt & flag) != 0);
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
