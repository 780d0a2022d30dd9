/* The typed macros, as a program with NDEBUG has them. */
#ifndef NDEBUG
#define NDEBUG
#endif
#include "tests/support/fixture.h"
#include "tests/support/sample.h"

WORLD_TEST(typed, with_ndebug_a_macro_is_the_plain_call) {
    const varve_entity entity = varve_create(f->world);
    CHECK_OK(f->world, VARVE_SET_AS(Position, f->world, entity, f->position, &(Position){1, 2}));
    CHECK_EQ(*VARVE_GET_AS(float, f->world, entity, f->position), 1);
    varve_iter it = varve_query_iter(QUERY(f->world, {f->position, VARVE_WRITE}));
    CHECK(varve_next(&it));
    CHECK_EQ(*VARVE_WRITE_AS(float, &it, 0), 1);
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}
