/* What holds for every call of a kind: flags, null descs, and readers that accept any handle. */
#include "tests/serialize/content/saving.h"
#include "tests/support/sample.h"

typedef struct stage {
    fixture *f;
    varve_snapshot *snapshot;
    varve_diff *diff;
    varve_bytes file;
} stage;

static void ignore(const varve_notice *notice, void *user) {
    (void)notice, (void)user;
}

/* Each makes a call with the flags, and says whether it succeeded. */

static bool find_query(stage *s, uint32_t flags) {
    return QUERY(s->f->world, {s->f->health, flags}) != NULL;
}

static bool register_type(stage *s, uint32_t flags) {
    const varve_component made =
        varve_register(s->f->world, &(varve_component_desc){.name = "Flagged", .size = 4, .flags = flags});
    return made.id && varve_unregister(s->f->world, made) == VARVE_OK;
}

static bool observe(stage *s, uint32_t flags) {
    return varve_observe(s->f->world, &(varve_observer_desc){.events = flags, .callback = ignore}).id != 0;
}

static bool take(stage *s, uint32_t flags) {
    varve_snapshot *snapshot = varve_snapshot_take(s->f->world, flags);
    const bool taken = snapshot != NULL;
    varve_snapshot_destroy(snapshot);
    return taken;
}

static bool restore(stage *s, uint32_t flags) {
    return varve_snapshot_restore(s->f->world, s->snapshot, flags) == VARVE_OK;
}

static bool checksum(stage *s, uint32_t flags) {
    return varve_checksum(s->f->world, flags) != 0;
}

static bool save(stage *s, uint32_t flags) {
    return varve_save_memory(s->f->world, &s->file, &(varve_save_desc){.flags = flags}) == VARVE_OK;
}

static bool load(stage *s, uint32_t flags) {
    return varve_load_memory(s->f->world, s->file.data, s->file.size, &(varve_load_desc){.flags = flags}) ==
           VARVE_OK;
}

static bool compare(stage *s, uint32_t flags) {
    varve_diff *diff = varve_diff_to_world(s->snapshot, s->f->world, flags);
    const bool made = diff != NULL;
    varve_diff_destroy(diff);
    return made;
}

static bool apply(stage *s, uint32_t flags) {
    return varve_diff_apply_all(s->f->world, s->diff, flags) == VARVE_OK;
}

WORLD_TEST(conventions, each_family_of_flags_has_its_own_bits_and_a_call_refuses_every_other) {
    static const struct {
        bool (*call)(stage *s, uint32_t flags);
        uint32_t flags;
        uint32_t shared; /* more of its own, with the bits of flags that could not be mistaken for them */
    } families[] = {
        {find_query,
         VARVE_WRITE | VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY | VARVE_CHANGED | VARVE_ADDED |
             VARVE_INCLUDE_OFF | VARVE_FROM_PARENT | VARVE_FROM_ANCESTOR,
         0},
        {register_type,
         VARVE_TRACK_ROWS | VARVE_UNSAVED | VARVE_UNHASHED | VARVE_LOCAL | VARVE_SPARSE | VARVE_TOGGLE, 0},
        {observe, VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE | VARVE_ON_DESTROY, VARVE_ON_REPARENT},
        {take, VARVE_SNAPSHOT_FULL | VARVE_SNAPSHOT_VERIFY, 0},
        {restore, VARVE_RESTORE_RETIRE | VARVE_RESTORE_NOTIFY, 0},
        {checksum, VARVE_CHECKSUM_PRESENT, 0},
        {save, VARVE_SAVE_HANDLES | VARVE_SAVE_LOSSY | VARVE_SAVE_LEVEL, 0},
        {load, VARVE_LOAD_REPLACE, 0},
        {compare, VARVE_DIFF_PRESENT, 0},
        {apply, VARVE_APPLY_OVERWRITE, 0},
    };
    spawn_number(f->world, f->health, 1);
    stage s = {.f = f, .snapshot = varve_snapshot_take(f->world, 0)};
    s.diff = varve_diff_to_world(s.snapshot, f->world, 0);
    uint32_t seen = 0;
    for (size_t i = 0; i < LENGTH(families); i++) {
        CHECK_EQ(seen & families[i].flags, 0);
        seen |= families[i].flags;
        for (uint32_t bit = 1; bit != 0; bit <<= 1) {
            check_context("family %zu, flag 0x%x", i, bit);
            varve_clear_last_error(f->world);
            const bool is_own = (families[i].flags | families[i].shared) & bit;
            CHECK_EQ(families[i].call(&s, bit), is_own);
            CHECK_EQ(varve_last_error(f->world)->status, is_own ? VARVE_OK : VARVE_ERR_ARGUMENT);
        }
    }
    varve_bytes_release(&s.file);
    varve_diff_destroy(s.diff);
    varve_snapshot_destroy(s.snapshot);
}

WORLD_TEST(conventions, a_null_desc_is_one_of_all_defaults) {
    populate(f, 20, NULL);
    CHECK(varve_query_get(f->world, NULL) == varve_query_get(f->world, &(varve_query_desc){0}));
    varve_bytes with_null = {0}, with_zeros = save_bytes(f->world, 0);
    CHECK_OK(f->world, varve_save_memory(f->world, &with_null, NULL));
    CHECK(same_bytes(&with_null, &with_zeros));
    varve_bytes_release(&with_null);
    varve_bytes_release(&with_zeros);

    varve_thread_pool *pool = varve_thread_pool_create(NULL);
    CHECK(pool && varve_thread_pool_jobs(pool).run && varve_thread_pool_jobs(pool).worker_count >= 1);
    varve_thread_pool_destroy(pool);

    /* These have a member with no default. */
    CHECK_REFUSED(f->world, varve_register(f->world, NULL).id, VARVE_ERR_ARGUMENT, "needs a name");
    CHECK_REFUSED(f->world, varve_observe(f->world, NULL).id, VARVE_ERR_ARGUMENT, "an observer needs");
    CHECK_REFUSED(f->world, varve_stack_listen(f->world, NULL).id, VARVE_ERR_ARGUMENT,
                  "listener needs a callback");
    CHECK_FAILS(f->world, varve_propagate(f->world, NULL), VARVE_ERR_ARGUMENT, "callback");
}

static void check_knows_nothing_of_entity(const varve_world *world, varve_entity entity,
                                          varve_component type) {
    CHECK(!varve_first_child(world, entity) && !varve_last_child(world, entity));
    CHECK(!varve_next_sibling(world, entity) && !varve_previous_sibling(world, entity));
    CHECK(!varve_name(world, entity) && varve_path_of(world, entity, NULL, 0) == 0);
    CHECK(!varve_member_of(world, entity, type).id && !varve_detached(world, entity, type));
    CHECK(!varve_is_in_scene(world, entity, type) && !varve_is_simulating(world, entity, type));
    CHECK(!varve_has_task(world, entity, type));
    CHECK(!varve_stack_of(world, entity) && varve_stack_room(world, entity) == 0);
    CHECK(!varve_stack_is_compatible(world, entity, entity));
}

static void check_knows_nothing_of_type(const varve_world *world, varve_component type) {
    uint64_t cursor = 0;
    CHECK(!varve_describe(world, type) && !varve_base_of(world, type).id && !varve_is_a(world, type, type));
    CHECK(varve_count(world, type) == 0 && varve_slices(world, type, NULL, 0) == 0);
    CHECK(!varve_resource(world, type) && varve_resource_tick(world, type) == 0);
    CHECK(varve_changed_tick(world, type) == 0 && varve_added_tick(world, type) == 0);
    CHECK(varve_run_written_tick(world, type) == 0 && varve_structure_tick(world, type) == 0);
    CHECK(!varve_events_exist(world, type) && varve_events_read(world, type, &cursor).count == 0);
}

WORLD_TEST(conventions, calls_on_a_const_world_accept_any_handle_and_record_no_error) {
    const varve_entity root = varve_create(f->world), dead = varve_create(f->world);
    CHECK_OK(f->world, varve_scene_set_root(f->world, root));
    CHECK_OK(f->world, varve_destroy(f->world, dead));
    const varve_entity heir = varve_spawn(f->world, &(varve_value){varve_stack_component(f->world), NULL}, 1);
    CHECK_OK(f->world, varve_set_parent(f->world, heir, root));
    CHECK_OK(f->world, varve_set_parent(f->world, varve_create(f->world), heir));
    CHECK_OK(f->world, varve_set_parent(f->world, varve_create(f->world), root));
    CHECK_EQ(varve_slot(heir), varve_slot(dead));

    const varve_entity entities[] = {0, dead, 4095, 4096, VARVE_MAX_SLOT, UINT32_MAX, UINT64_MAX};
    const varve_component types[] = {{0}, {9999}, {UINT32_MAX}};
    for (size_t i = 0; i < LENGTH(entities); i++) {
        check_context("entity %zu", i);
        check_knows_nothing_of_entity(f->world, entities[i], varve_stack_component(f->world));
    }
    for (size_t i = 0; i < LENGTH(types); i++) {
        check_context("type %zu", i);
        check_knows_nothing_of_entity(f->world, dead, types[i]);
        check_knows_nothing_of_type(f->world, types[i]);
        CHECK(!varve_is_in_scene(f->world, heir, types[i]) || types[i].id == 0);
        CHECK(!varve_detached(f->world, heir, types[i]) && !varve_member_of(f->world, heir, types[i]).id);
    }
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}

static void make_on_a_worker(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    (void)it, (void)commands, (void)worker;
    fixture *f = user;
    CHECK(!varve_commands_create(f->world));
    CHECK(!varve_query_create(f->world, NULL));
    CHECK(!varve_removals_create(f->world, f->health));
    CHECK(!varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD, .callback = ignore}).id);
    CHECK(!varve_snapshot_take(f->world, 0));
    CHECK(!varve_diff_to_world(NULL, f->world, 0));
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}

WORLD_TEST(conventions, a_worker_can_make_nothing_and_its_errors_wait_for_the_end_of_the_loop) {
    spawn_number(f->world, f->health, 1);
    const varve_iter it = varve_query_iter(QUERY(f->world, {f->health, VARVE_READ}));
    CHECK_FAILS(f->world, varve_each_parallel(it, NULL, make_on_a_worker, f), VARVE_ERR_PARTIAL,
                "VARVE_ERR_BUSY: cannot make a command buffer");
}
