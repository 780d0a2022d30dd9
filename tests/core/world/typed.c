/* The typed macros, as a program without NDEBUG has them. typed_release.c has the other side. */
#undef NDEBUG
#include "tests/support/fixture.h"
#include "tests/support/sample.h"

#define HAS_TYPE(expression, type) _Generic((expression), type : true, default : false) /* NOLINT */

WORLD_TEST(typed, the_right_type_gives_what_the_plain_call_does) {
    varve_world *world = f->world;
    const varve_entity entity = varve_create(world);
    CHECK_OK(world, VARVE_ADD_AS(Position, world, entity, f->position, &(Position){1, 2}));
    CHECK_OK(world, VARVE_SET_AS(Health, world, entity, f->health, NULL));
    CHECK_OK(world, VARVE_RESOURCE_SET_AS(Position, world, f->position, &(Position){3, 4}));
    VARVE_ENSURE_AS(Buffer, world, entity, f->buffer)->handle = 5;
    VARVE_GET_MUT_AS(Position, world, entity, f->position)->y += 10;
    VARVE_RESOURCE_MUT_AS(Position, world, f->position)->y += 10;
    CHECK_EQ(VARVE_GET_AS(Position, world, entity, f->position)->y, 12);
    CHECK_EQ(VARVE_GET_AS(Buffer, world, entity, f->buffer)->handle, 5);
    CHECK_EQ(VARVE_RESOURCE_AS(Position, world, f->position)->y, 14);

    varve_iter it = varve_query_iter(QUERY(world, {f->health, VARVE_READ}, {f->position, VARVE_WRITE}));
    CHECK(varve_next(&it));
    CHECK_EQ(VARVE_READ_AS(Health, &it, 0)->points, FULL_HEALTH);
    CHECK(VARVE_WRITE_AS(Position, &it, 1) == varve_get(world, entity, f->position));
    CHECK(VARVE_WRITE_ROW_AS(Position, &it, 1, 0) == varve_get(world, entity, f->position));
    CHECK(HAS_TYPE(VARVE_READ_AS(Health, &it, 0), const Health *));
    CHECK(HAS_TYPE(VARVE_WRITE_AS(Position, &it, 1), Position *));
    CHECK_EQ(varve_last_error(world)->status, VARVE_OK);
}

WORLD_TEST(typed, a_type_of_another_size_is_reported_and_changes_nothing) {
    static const char text[] = "'Health' has 4 bytes, so it cannot be used as Position, which has 8";
    varve_world *world = f->world;
    const varve_entity entity = spawn_number(world, f->health, 1), bare = varve_create(world);
    CHECK_OK(world, varve_resource_set(world, f->health, NULL));
    const varve_tick before = varve_mark(world);
    CHECK_REFUSED(world, VARVE_GET_AS(Position, world, entity, f->health), VARVE_ERR_MISMATCH, text);
    CHECK_REFUSED(world, VARVE_GET_MUT_AS(Position, world, entity, f->health), VARVE_ERR_MISMATCH, text);
    CHECK_REFUSED(world, VARVE_ENSURE_AS(Position, world, bare, f->health), VARVE_ERR_MISMATCH, text);
    CHECK_REFUSED(world, VARVE_RESOURCE_AS(Position, world, f->health), VARVE_ERR_MISMATCH, text);
    CHECK_REFUSED(world, VARVE_RESOURCE_MUT_AS(Position, world, f->health), VARVE_ERR_MISMATCH, text);
    CHECK_FAILS(world, VARVE_ADD_AS(Position, world, bare, f->health, NULL), VARVE_ERR_MISMATCH, text);
    CHECK_FAILS(world, VARVE_SET_AS(Position, world, entity, f->health, NULL), VARVE_ERR_MISMATCH, text);
    CHECK_FAILS(world, VARVE_RESOURCE_SET_AS(Position, world, f->health, NULL), VARVE_ERR_MISMATCH, text);

    varve_iter it = varve_query_iter(QUERY(world, {f->enemy, VARVE_OPTIONAL}, {f->health, VARVE_WRITE}));
    CHECK(varve_next(&it));
    CHECK_REFUSED(world, VARVE_READ_AS(Health, &it, 0), VARVE_ERR_MISMATCH, "term 0 is component 'Enemy'");
    CHECK_REFUSED(world, VARVE_WRITE_AS(Position, &it, 1), VARVE_ERR_MISMATCH,
                  "term 1 is component 'Health'");
    CHECK_REFUSED(world, VARVE_WRITE_ROW_AS(Position, &it, 1, 0), VARVE_ERR_MISMATCH, "as Position");
    CHECK_LE(varve_changed_tick(world, f->health), before);
    CHECK_LE(varve_resource_tick(world, f->health), before);
}

WORLD_TEST(typed, other_mistakes_are_left_to_the_plain_call) {
    const varve_entity entity = spawn_number(f->world, f->health, 1);
    const varve_component unknown = {777};
    varve_iter none = varve_query_iter(NULL), it = varve_query_iter(QUERY(f->world, {f->health, VARVE_READ}));
    CHECK(varve_next(&it));
    CHECK(!VARVE_GET_AS(Health, NULL, entity, f->health) && !VARVE_GET_AS(Health, f->world, entity, unknown));
    CHECK(!VARVE_READ_AS(Health, &none, 0) && !VARVE_READ_AS(Health, &it, VARVE_MAX_TERMS));
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
    CHECK_REFUSED(f->world, VARVE_GET_MUT_AS(Health, f->world, entity, unknown), VARVE_ERR_ARGUMENT, "777");
    CHECK_REFUSED(f->world, VARVE_WRITE_AS(Health, &it, 0), VARVE_ERR_ARGUMENT, "without VARVE_WRITE");
}

static int evaluations; /* each test has a process of its own */

static void count_one(void) {
    evaluations++;
}

#define ONCE(argument) (count_one(), argument)

WORLD_TEST(typed, each_argument_is_evaluated_once) {
    const varve_entity entity = varve_create(f->world);
    evaluations = 0;
    CHECK_OK(f->world,
             VARVE_SET_AS(Health, ONCE(f->world), ONCE(entity), ONCE(f->health), ONCE(&(Health){1})));
    CHECK(VARVE_GET_AS(Health, ONCE(f->world), ONCE(entity), ONCE(f->health)));
    varve_iter it = varve_query_iter(QUERY(f->world, {f->health, VARVE_WRITE}));
    CHECK(varve_next(&it) && VARVE_WRITE_ROW_AS(Health, ONCE(&it), ONCE(0), ONCE(0)));
    CHECK_EQ(evaluations, 4 + 3 + 3);
}

static varve_verdict read_wrongly(varve_context *context, varve_iter *it) {
    (void)context;
    return VARVE_READ_AS(Position, it, 0) ? VARVE_STOP : VARVE_CONTINUE;
}

WORLD_TEST(typed, a_mismatch_in_a_parallel_system_fails_the_step) {
    spawn_number(f->world, f->health, 1);
    const varve_system_desc desc = {
        .name = "wrong", .query = {.terms = {{f->health, VARVE_READ}}}, .each = read_wrongly};
    CHECK_OK(f->world, varve_system_add(f->world, &desc));
    CHECK_FAILS(f->world, varve_step(f->world, 1), VARVE_ERR_PARTIAL, "cannot be used as Position");
}
