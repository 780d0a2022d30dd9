/* Systems with sparse, toggled and inherited terms. tests/plain/row_terms.c runs them on threads. */
#include "tests/core/frame/probe.h"
#include "tests/support/sample.h"

static varve_component add_tag(const fixture *f, const char *name, uint32_t flags) {
    return varve_register(f->world, &(varve_component_desc){.name = name, .flags = flags});
}

WORLD_TEST(row_term_systems, only_a_table_keeps_two_queries_apart) {
    const varve_component wet = add_tag(f, "Wet", VARVE_SPARSE), awake = add_tag(f, "Awake", VARVE_TOGGLE);
    const varve_term write = {f->health, VARVE_WRITE}, enemy = {f->enemy, VARVE_READ};
    const varve_term no_enemy = {f->enemy, VARVE_WITHOUT};
    const struct {
        varve_term first[2], second[2];
        bool waits;
    } cases[] = {
        {{write, enemy}, {write, no_enemy}, false},
        {{write, {wet, VARVE_READ}}, {write, {wet, VARVE_WITHOUT}}, true},
        {{write, {awake, VARVE_READ}}, {write, {awake, VARVE_WITHOUT}}, true},
        {{write, {awake, VARVE_READ}}, {write, {awake, VARVE_WITHOUT | VARVE_INCLUDE_OFF}}, false},
        {{write, {f->enemy, VARVE_FROM_PARENT}}, {write, no_enemy}, true},
        {{write, enemy}, {write, {f->enemy, VARVE_WITHOUT | VARVE_FROM_PARENT}}, true},
        {{write, enemy}, {{f->health, VARVE_FROM_ANCESTOR}, no_enemy}, true},
        {{{awake, VARVE_WRITE}}, {{awake, VARVE_WITHOUT}}, true},
        {{{awake, VARVE_WRITE}}, {{varve_lookup(f->world, "varve.Off.Awake"), VARVE_WITHOUT}}, true},
        {{{wet, VARVE_WRITE}}, {{wet, VARVE_WITHOUT}}, false},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        check_context("case %zu", i);
        probe first = {0}, second = {0};
        probe_add(
            f, &first,
            (varve_system_desc){.name = "first", .query.terms = {cases[i].first[0], cases[i].first[1]}});
        probe_add(
            f, &second,
            (varve_system_desc){.name = "second", .query.terms = {cases[i].second[0], cases[i].second[1]}});
        char graph[4096];
        CHECK_LE(varve_schedule_graph(f->world, graph, sizeof graph), sizeof graph - 1);
        CHECK_EQ(strstr(graph, "s0 -> s1") != NULL, cases[i].waits);
        CHECK_OK(f->world, varve_system_remove(f->world, "first"));
        CHECK_OK(f->world, varve_system_remove(f->world, "second"));
    }
}

static varve_verdict do_nothing(varve_context *context, varve_iter *it) {
    (void)context, (void)it;
    return VARVE_CONTINUE;
}

static void note_entities(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    (void)commands, (void)worker;
    varve_entity **next = user;
    for (size_t i = 0; i < it->count; i++) {
        *(*next)++ = it->entities[i];
    }
}

WORLD_TEST(row_term_systems, threads_cannot_inherit_what_they_write) {
    const varve_query_desc terms = {.terms = {{f->health, VARVE_FROM_PARENT}, {f->health, VARVE_WRITE}}};
    CHECK_FAILS(
        f->world,
        varve_system_add(f->world, &(varve_system_desc){.name = "heal", .query = terms, .each = do_nothing}),
        VARVE_ERR_ARGUMENT, "writes 'Health', so it cannot read that from another entity");
    CHECK_FAILS(
        f->world,
        varve_each_parallel(varve_query_iter(varve_query_get(f->world, &terms)), NULL, note_entities, NULL),
        VARVE_ERR_ARGUMENT, "writes 'Health' cannot read that from another entity");
    probe alone = {0};
    probe_add(f, &alone, (varve_system_desc){.name = "heal", .query = terms});
}

WORLD_TEST(row_term_systems, a_parallel_loop_puts_runs_in_row_order) {
    varve_entity rows[40], backwards[LENGTH(rows)], seen[LENGTH(rows)], *next = seen;
    CHECK_OK(f->world,
             varve_spawn_many(f->world, &(varve_column){f->health, NULL, 0}, 1, LENGTH(rows), rows));
    for (size_t i = 0; i < LENGTH(rows); i++) {
        backwards[i] = rows[LENGTH(rows) - 1 - i];
    }
    const varve_iter it =
        varve_query_among(QUERY(f->world, {f->health, VARVE_WRITE}), backwards, LENGTH(rows));
    CHECK_OK(f->world, varve_each_parallel(it, NULL, note_entities, (void *)&next));
    CHECK_EQ(memcmp(seen, rows, sizeof rows), 0);
}

#ifndef NDEBUG
typedef struct trespass {
    varve_entity entity;
    varve_component sparse, awake;
    const varve_query *of_sparse, *of_sleepers;
    size_t deed;
} trespass;

static varve_verdict do_deed(varve_context *context) {
    const trespass *t = context->user;
    varve_iter it = varve_query_iter(t->of_sparse);
    varve_batch batch;
    void *values[VARVE_MAX_BATCH];
    switch (t->deed) {
    case 0:
        CHECK(varve_next(&it) && varve_read(&it, 0));
        break;
    case 1:
        CHECK(varve_next(&it) && varve_write(&it, 0));
        break;
    case 2:
        CHECK(varve_next_batch(&it, &batch) && varve_batch_write(&batch, 0, sizeof(Buffer), values));
        break;
    case 3:
        CHECK(varve_get(context->world, t->entity, t->sparse));
        break;
    case 4:
        CHECK(varve_is_on(context->world, t->entity, t->awake));
        break;
    case 5:
        CHECK_EQ(varve_query_count(t->of_sleepers), 0);
        break;
    case 6:
        it = varve_query_iter(t->of_sleepers);
        break;
    default:
        varve_toggle(context->world, t->entity, t->awake, false);
    }
    return VARVE_CONTINUE;
}

WORLD_TEST(row_term_systems, undeclared_sparse_values_and_switches_are_reported) {
    const char *const texts[] = {"'Buffer' is not in its `reads`",  "'Buffer' is not in its `writes`",
                                 "'Buffer' is not in its `writes`", "'Buffer' is not in its `reads`",
                                 "'Awake' is not in its `reads`",   "'Awake' is not in its `reads`",
                                 "'Awake' is not in its `reads`",   "'Awake' is not in its `writes`"};
    trespass t = {.sparse = f->buffer, .awake = add_tag(f, "Awake", VARVE_TOGGLE)};
    t.entity = varve_spawn(f->world, (varve_value[]){{t.sparse, NULL}, {t.awake, NULL}}, 2);
    t.of_sparse = QUERY(f->world, {t.sparse, VARVE_WRITE});
    t.of_sleepers = QUERY(f->world, {t.awake, VARVE_WITHOUT});
    varve_system_desc desc = {.name = "trespass", .run = do_deed, .user = &t};
    add_system(f, desc);
    for (t.deed = 0; t.deed < LENGTH(texts); t.deed++) {
        check_context("deed %zu", t.deed);
        CHECK_FAILS(f->world, varve_step(f->world, 0), VARVE_ERR_PARTIAL, texts[t.deed]);
    }
    desc.writes[0] = t.sparse;
    desc.writes[1] = t.awake;
    CHECK_OK(f->world, varve_system_replace(f->world, &desc));
    for (t.deed = 0; t.deed < LENGTH(texts); t.deed++) {
        CHECK_OK(f->world, varve_step(f->world, 0));
    }
    CHECK(!varve_is_on(f->world, t.entity, t.awake));
}
#endif
