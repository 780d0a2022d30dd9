/* The routes that change the world, or stop it. */
#include "tests/tools/inspector/client.h"

#include <stdio.h>

static const char set_points[] = "set?entity=1v0&component=Health&field=points";

static client *open_hero(void) {
    client *c = client_open();
    varve_spawn(c->f.world, (varve_value[]){{c->f.health, NULL}, {c->f.position, NULL}}, 2);
    return c;
}

static int32_t points(const client *c) {
    return ((const Health *)varve_get(c->f.world, 1, c->f.health))->points;
}

static float x_of(const client *c) {
    return ((const Position *)varve_get(c->f.world, 1, c->f.position))->x;
}

Test(inspector_editing, undo_writes_back_one_field_while_the_game_moves_on) {
    client *c = open_hero();
    client_start(c, &(varve_inspector_desc){.allow_edits = true});
    CHECK_REPLY(c, post(c, "", "undo"), 404, "no edit to undo");
    CHECK_REPLY(c, post(c, "1", set_points), 200, "{}");
    CHECK_REPLY(c, post(c, "2", set_points), 200, "{}");
    varve_set(c->f.world, 1, c->f.position, &(Position){5, 0});
    CHECK_REPLY(c, post(c, "", "undo"), 200, "{}");
    CHECK(points(c) == 1 && x_of(c) == 5);
    CHECK_REPLY(c, get(c, "state"), 200, "'undo':'Health.points','redo':'Health.points'");

    /* What fails changes nothing, and keeps the step that could be redone. */
    CHECK_REPLY(c, post(c, "1.5", set_points), 400, "Health.points");
    CHECK_REPLY(c, post(c, "1", "set?entity=1v0&component=Health&field=pints"), 404, "points");
    CHECK_REPLY(c, post(c, "1", "set?entity=1v1&component=Health&field=points"), 404, "1v1");
    CHECK_REPLY(c, post(c, "", "redo"), 200, "{}");
    CHECK_EQ(points(c), 2);
    CHECK_REPLY(c, post(c, "", "redo"), 404, "no edit to redo");

    /* A step whose field has gone does not bar the way to those before it. */
    varve_resource_set(c->f.world, c->f.health, NULL);
    CHECK_REPLY(c, post(c, "{points: 3}", "set?component=Health"), 200, "{}");
    CHECK_EQ(((const Health *)varve_resource(c->f.world, c->f.health))->points, 3);
    varve_resource_remove(c->f.world, c->f.health, NULL);
    CHECK_REPLY(c, post(c, "", "undo"), 404, "Health");
    CHECK_REPLY(c, post(c, "", "undo"), 200, "{}");
    CHECK_EQ(points(c), 1);
    CHECK_EQ(varve_last_error(c->f.world)->status, VARVE_OK);
    client_close(c);
}

Test(inspector_editing, keeps_the_latest_256_edits) {
    client *c = open_hero();
    client_start(c, &(varve_inspector_desc){.allow_edits = true});
    for (int i = 1; i <= 258; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i);
        post(c, text, set_points);
    }
    while (post(c, "", "undo") == 200) {
    }
    CHECK_EQ(points(c), 2);
    client_close(c);
}

Test(inspector_editing, switches_are_undone_and_lengths_are_refused) {
    client *c = open_hero();
    varve_world *world = c->f.world;
    const varve_component wall = varve_register(
        world, &(varve_component_desc){
                   .name = "Wall",
                   .size = 2,
                   .flags = VARVE_TOGGLE,
                   .fields = &(varve_field){.name = "bricks", .kind = VARVE_U8, .size = 2, .count = 2},
                   .field_count = 1});
    varve_add(world, 1, wall, NULL);
    client_start(c, &(varve_inspector_desc){.allow_edits = true});
    CHECK_REPLY(c, post(c, "maybe", "toggle?entity=1v0&component=Wall"), 400, "maybe");
    CHECK_REPLY(c, post(c, "off", "toggle?entity=1v0&component=Wal"), 404, "no component");
    CHECK_REPLY(c, post(c, "off", "toggle?entity=1v0&component=Health"), 400, "VARVE_TOGGLE");
    CHECK_REPLY(c, post(c, "off", "toggle?entity=1v0&component=Wall"), 200, "{}");
    CHECK(!varve_is_on(world, 1, wall));
    CHECK_REPLY(c, post(c, "", "undo"), 200, "{}");
    CHECK(varve_is_on(world, 1, wall));
    CHECK_REPLY(c, post(c, "0", "set?entity=1v0&component=Wall&field=bricks.length"), 400,
                "could not be undone");
    client_close(c);
}

Test(inspector_editing, an_editors_stack_gets_each_edit_as_a_step) {
    client *c = open_hero();
    varve_undo_stack *stack = varve_undo_create(c->f.world, NULL);
    client_start(c, &(varve_inspector_desc){.allow_edits = true, .undo = stack});
    varve_set(c->f.world, 1, c->f.position, &(Position){5, 0});
    CHECK_REPLY(c, post(c, "1", set_points), 200, "{}");
    CHECK_TEXT(varve_undo_label(stack), "Health.points");
    CHECK_REPLY(c, post(c, "", "undo"), 200, "{}");
    CHECK(points(c) == FULL_HEALTH && x_of(c) == 5);
    CHECK_REPLY(c, get(c, "state"), 200, "'undo':'Changes','redo':'Health.points'");
    CHECK_REPLY(c, post(c, "", "redo"), 200, "{}");
    varve_set(c->f.world, 1, c->f.position, &(Position){6, 0});
    CHECK_REPLY(c, post(c, "", "undo"), 409, "edits");
    CHECK(points(c) == 1 && x_of(c) == 6);
    varve_undo_destroy(stack);
    client_close(c);
}

Test(inspector_editing, a_paused_game_runs_one_frame_for_each_step) {
    client *c = open_hero();
    client_start(c, &(varve_inspector_desc){.allow_edits = true});
    CHECK_REPLY(c, post(c, "", "pause"), 200, "{}");
    c->frames_due = 0;
    CHECK_REPLY(c, get(c, "state"), 200, "'paused':true");
    CHECK_EQ(c->frames_due, 0);
    post(c, "", "step");
    post(c, "", "step");
    CHECK(c->frames_due == 2 && !varve_inspector_poll(c->inspector));
    CHECK_REPLY(c, post(c, "", "resume"), 200, "{}");
    CHECK(varve_inspector_poll(c->inspector));
    client_close(c);
}

Test(inspector_editing, play_mode_is_paused_stepped_and_rewound) {
    client *c = open_hero();
    varve_world *world = c->f.world;
    varve_scene_set_root(world, 1);
    client_start(c, &(varve_inspector_desc){.allow_edits = true, .step_delta = 0.5});
    post(c, "", "pause");
    CHECK_OK(world, varve_play_start(world, NULL));
    CHECK(varve_inspector_poll(c->inspector));
    CHECK_REPLY(c, post(c, "", "pause"), 200, "{}");
    CHECK(varve_play_inspect(world).mode == VARVE_PAUSED && varve_inspector_poll(c->inspector));
    post(c, "", "step");
    post(c, "7", set_points);
    post(c, "", "step");
    CHECK(varve_schedule_clock(world).time == 1 && points(c) == 7);
    CHECK_REPLY(c, post(c, "", "rewind?frame=9"), 404, "9");
    CHECK_REPLY(c, post(c, "", "rewind?frame=1"), 200, "{}");
    CHECK_EQ(points(c), FULL_HEALTH);
    CHECK_REPLY(c, get(c, "state"), 200,
                "'in_play':true,'paused':true,'timeline':{'oldest':0,'newest':2,'present':1");
    CHECK_REPLY(c, get(c, "change?entity=1v0&component=Health"), 200, "{'frame':0}");
    CHECK_REPLY(c, post(c, "", "resume"), 200, "{}");
    CHECK_EQ(varve_play_inspect(world).mode, VARVE_PLAYING);
    CHECK_OK(world, varve_play_stop(world));
    CHECK_REPLY(c, get(c, "rows?frame=1"), 404, "not in the history");
    client_close(c);
}
