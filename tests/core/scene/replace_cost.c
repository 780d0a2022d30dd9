/* What a rewind and a stop look at. The scene's own callbacks are wrapped, so as to count it. */
#include "core/world/world.h"
#include "tests/support/fixture.h"

#include <stdio.h>

typedef struct work {
    size_t columns, values; /* that were compared */
    size_t hooks, allocations;
} work;

static struct {
    varve_status (*direct_restore)(varve_world *world, varve_restore_source *source);
    bool (*compare)(const varve_restore_source *source, const varve_difference_visitor *visitor);
    work done;
} spy;

static bool count_column(varve_component component, void *user) {
    const varve_difference_visitor *visitor = user;
    spy.done.columns++;
    return visitor->wants(component, visitor->user);
}

static bool count_value(const varve_value_difference *difference, void *user) {
    const varve_difference_visitor *visitor = user;
    spy.done.values++;
    return visitor->visit(difference, visitor->user);
}

static bool compare(const varve_restore_source *source, const varve_difference_visitor *visitor) {
    return spy.compare(source, &(varve_difference_visitor){count_column, count_value, (void *)visitor});
}

static varve_status direct_restore(varve_world *world, varve_restore_source *source) {
    spy.compare = source->compare;
    source->compare = compare;
    return spy.direct_restore(world, source);
}

static void count_hook(const varve_hook *hook) {
    (void)hook;
    spy.done.hooks++;
}

static varve_status rewind_one(varve_world *world) {
    return varve_play_rewind(world, 1);
}

static work measure(fixture *f, varve_status (*call)(varve_world *world)) {
    spy.done = (work){0};
    spy.direct_restore = f->world->scene_hooks->direct_restore;
    f->world->scene_hooks->direct_restore = direct_restore;
    const size_t allocations = f->memory.allocations;
    CHECK_OK(f->world, call(f->world));
    spy.done.allocations = f->memory.allocations - allocations;
    f->world->scene_hooks->direct_restore = spy.direct_restore;
    return spy.done;
}

static varve_entity open_scene(fixture *f) {
    fixture_open(f, 0);
    const varve_entity root = varve_create(f->world);
    CHECK_OK(f->world, varve_scene_set_root(f->world, root));
    return root;
}

static varve_entity spawn_under(fixture *f, varve_component type, varve_entity parent) {
    const varve_entity entity = varve_spawn(f->world, &(varve_value){type, NULL}, 1);
    CHECK_OK(f->world, varve_set_parent(f->world, entity, parent));
    return entity;
}

static void set_hooks(fixture *f, varve_component type) {
    CHECK_OK(f->world,
             varve_behaviour_set(f->world, &(varve_behaviour_desc){
                                               .component = type, .begin = count_hook, .end = count_hook}));
}

Test(replace_cost, a_rewind_looks_at_the_columns_that_a_chunk_has_and_not_at_every_behaviour) {
    enum {
        TYPES = 100
    };
    fixture f;
    const varve_entity root = open_scene(&f);
    for (int i = 0; i < TYPES; i++) {
        char name[16];
        snprintf(name, sizeof name, "Type%d", i);
        const varve_component type = varve_register(f.world, &(varve_component_desc){.name = name});
        set_hooks(&f, type);
        spawn_under(&f, type, root);
    }
    CHECK_OK(f.world, varve_play_start(f.world, NULL));
    CHECK_OK(f.world, varve_destroy(f.world, root));
    CHECK_OK(f.world, varve_play_step(f.world, 0.25));
    const work rewind = measure(&f, rewind_one);
    CHECK(rewind.hooks == TYPES && rewind.values == TYPES);
    CHECK_LE(rewind.columns, 4 * TYPES);
    fixture_close(&f);
}

/* A crowd whose behaviour, if it has one, has nothing to do at a stop; and two actors, of which one dies. */
static void play_with_crowd(size_t crowd, bool has_behaviour, work *rewind, work *stop) {
    fixture f;
    const varve_entity root = open_scene(&f);
    set_hooks(&f, f.health);
    if (has_behaviour) {
        CHECK_OK(f.world, varve_behaviour_set(f.world, &(varve_behaviour_desc){.component = f.position,
                                                                               .added = count_hook}));
    }
    for (size_t i = 0; i < crowd; i++) {
        spawn_under(&f, f.position, root);
    }
    spawn_under(&f, f.health, root);
    const varve_entity dies = spawn_under(&f, f.health, root);
    CHECK_OK(f.world, varve_play_start(f.world, NULL));
    CHECK_OK(f.world, varve_destroy(f.world, dies));
    CHECK_OK(f.world, varve_play_step(f.world, 0.25));
    CHECK_OK(f.world, varve_world_compact(f.world));
    *rewind = measure(&f, rewind_one);
    *stop = measure(&f, varve_play_stop);
    CHECK(rewind->hooks == 1 && stop->hooks == 2);
    fixture_close(&f);
}

Test(replace_cost, a_rewind_and_a_stop_cost_what_changed_and_not_the_size_of_the_scene) {
    for (int has_behaviour = 0; has_behaviour < 2; has_behaviour++) {
        work rewinds[2], stops[2];
        play_with_crowd(100, has_behaviour, &rewinds[0], &stops[0]);
        play_with_crowd(3000, has_behaviour, &rewinds[1], &stops[1]);
        CHECK(rewinds[1].columns == rewinds[0].columns && rewinds[1].values == rewinds[0].values);
        CHECK(has_behaviour || (stops[1].columns == stops[0].columns && stops[1].values == stops[0].values));
        CHECK_EQ(rewinds[1].allocations, rewinds[0].allocations);
        CHECK_EQ(stops[1].allocations, stops[0].allocations);
    }
}
