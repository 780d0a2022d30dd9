/* Where a list of terms ends. A failed lookup gives the null component, which must not shorten the list. */
#include "tests/support/fixture.h"

static varve_verdict run(varve_context *context) {
    (void)context;
    return VARVE_CONTINUE;
}

static varve_verdict each(varve_context *context, varve_iter *it) {
    (void)it;
    return run(context);
}

/* Every call that takes terms refuses these. */
static void check_terms_refused(fixture *f, varve_query_desc desc, varve_status status, const char *text) {
    CHECK_REFUSED(f->world, varve_query_get(f->world, &desc), status, text);
    CHECK_REFUSED(f->world, varve_query_create(f->world, &desc), status, text);
    const varve_system_desc systems[] = {{.name = "run", .query = desc, .run = run},
                                         {.name = "each", .query = desc, .each = each}};
    for (size_t i = 0; i < LENGTH(systems); i++) {
        CHECK_FAILS(f->world, varve_system_add(f->world, &systems[i]), status, text);
    }
}

WORLD_TEST(terms, a_null_before_another_term_is_refused) {
    const varve_component misspelt = varve_lookup(f->world, "Enemey");
    check_terms_refused(f, (varve_query_desc){.terms = {{misspelt, VARVE_READ}, {f->frozen, VARVE_READ}}},
                        VARVE_ERR_ARGUMENT, "term 0 is the null component, but another term follows it");
    check_terms_refused(f,
                        (varve_query_desc){.terms = {{f->enemy, VARVE_READ},
                                                     [VARVE_MAX_TERMS - 1] = {f->frozen, VARVE_READ}}},
                        VARVE_ERR_ARGUMENT, "term 1 is the null component");
}

WORLD_TEST(terms, under_a_term_count_any_null_is_refused) {
    const varve_component misspelt = varve_lookup(f->world, "Enemey");
    check_terms_refused(f, (varve_query_desc){.terms = {{misspelt, VARVE_READ}}, .term_count = 1},
                        VARVE_ERR_ARGUMENT, "term 0 is the null component, but term_count includes it");
    check_terms_refused(
        f, (varve_query_desc){.terms = {{f->frozen, VARVE_READ}, {misspelt, VARVE_READ}}, .term_count = 2},
        VARVE_ERR_ARGUMENT, "term 1 is the null component");
}

WORLD_TEST(terms, a_term_count_drops_no_term_and_stays_in_the_array) {
    check_terms_refused(
        f, (varve_query_desc){.terms = {{f->frozen, VARVE_READ}, {f->enemy, VARVE_READ}}, .term_count = 1},
        VARVE_ERR_ARGUMENT, "2 terms, but a term_count of 1");
    check_terms_refused(f, (varve_query_desc){.term_count = VARVE_MAX_TERMS + 1}, VARVE_ERR_LIMIT,
                        "term_count of 33");
}

WORLD_TEST(terms, a_right_term_count_finds_the_same_query) {
    varve_query_desc desc = {0};
    for (size_t count = 1; count <= VARVE_MAX_TERMS; count++) {
        desc.terms[count - 1] = (varve_term){f->position, VARVE_OPTIONAL};
        desc.term_count = 0;
        const varve_query *query = varve_query_get(f->world, &desc);
        desc.term_count = count;
        CHECK(query && query == varve_query_get(f->world, &desc));
    }
}
