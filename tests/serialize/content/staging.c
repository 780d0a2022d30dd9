/* Loading into a staging world, which may register types of the library's own, and swapping it in. */
#include "tests/serialize/content/saving.h"
#include "tests/support/sample.h"

/* A level with a plug-in's component and resource, a stack and a pending event. */
static varve_bytes save_level(fixture *f) {
    varve_world *editor = fixture_twin(f);
    const varve_component plugin = varve_register(
        editor, &(varve_component_desc){.name = "Plugin",
                                        .size = sizeof(Health),
                                        .fields = &(varve_field)VARVE_FIELD(Health, points, VARVE_I32),
                                        .field_count = 1});
    CHECK_OK(editor, varve_add(editor, spawn_number(editor, plugin, 5), f->health, &(Health){6}));
    CHECK_OK(editor, varve_resource_set(editor, plugin, &(Health){7}));
    CHECK(varve_spawn(editor, &(varve_value){varve_stack_component(editor), &(varve_stack){.size = 8}}, 1));
    CHECK_OK(editor, varve_events_send(editor, f->score, &(Score){9}));
    const varve_bytes bytes = save_bytes(editor, 0);
    close_world(editor);
    return bytes;
}

static size_t count_types(const varve_world *world) {
    size_t count = 0;
    for (varve_component each = {0}; (each = varve_next_component(world, each)).id;) {
        count++;
    }
    return count;
}

static void check_holds(varve_world *world, const varve_bytes *level) {
    varve_bytes saved = save_bytes(world, 0);
    CHECK(same_bytes(&saved, level));
    varve_bytes_release(&saved);
}

WORLD_TEST(staging, unknown_components_stacks_and_events_come_along_whichever_world_is_first) {
    varve_bytes level = save_level(f);
    for (int turn = 0; turn < 2; turn++) {
        varve_world *live = fixture_twin(f), *staging = fixture_twin(f);
        CHECK_OK(staging, varve_unregister(staging, VARVE_TAG(staging, Passing)));
        load_bytes(staging, &level, 0);
        CHECK_OK(turn ? staging : live,
                 turn ? varve_world_swap(staging, live) : varve_world_swap(live, staging));
        check_holds(live, &level);
        CHECK_EQ(varve_stack_of(live, varve_entity_at(live, 2))->size, 8);
        CHECK_EQ(varve_entity_count(staging), 0);
        close_world(staging);
        close_world(live);
    }
    varve_bytes_release(&level);
}

WORLD_TEST(staging, a_swap_that_fails_leaves_no_type_behind) {
    varve_bytes level = save_level(f);
    varve_world *staging = fixture_twin(f);
    CHECK_OK(staging, varve_unregister(staging, VARVE_TAG(staging, Passing)));
    load_bytes(staging, &level, 0);
    const size_t types = count_types(f->world);
    for (size_t nth = 1;; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_world_swap(staging, f->world);
        if (counter_recover(&f->memory) == 0) {
            CHECK_OK(staging, status);
            break;
        }
        CHECK_FAILED(staging, status, VARVE_ERR_MEMORY, "memory");
        CHECK_EQ(count_types(f->world), types);
        CHECK_VALID(f->world);
        check_holds(staging, &level);
    }
    check_holds(f->world, &level);
    close_world(staging);
    varve_bytes_release(&level);
}

WORLD_TEST(staging, is_refused_if_both_worlds_have_given_an_id_to_different_types) {
    varve_bytes level = save_level(f);
    varve_world *staging = fixture_twin(f);
    load_bytes(staging, &level, 0);
    CHECK(VARVE_TAG(f->world, Late).id);
    const size_t types = count_types(f->world);
    CHECK_FAILS(f->world, varve_world_swap(f->world, staging), VARVE_ERR_MISMATCH, "Late");
    CHECK_EQ(count_types(f->world), types);
    close_world(staging);
    varve_bytes_release(&level);
}
