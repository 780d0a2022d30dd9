/* The deepest work that varve's limits allow fits a stack of 64 KiB, which is what Emscripten gives a
 * program. There, this program is linked with such a stack and a check for overflow. With glibc, it measures
 * each case on a stack of its own. Everywhere, it checks that a chain of reactions does not nest on the
 * stack. */
#include "tests/support/stack_use.h"

#include <varve/varve.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALLOWED_BYTES = 48 << 10, /* the rest is the program's */
    TREE_DEPTH = 5000,
    LIST_LENGTH = 3000
};

static varve_world *world;
static varve_component counter;

static int32_t count_of(varve_entity entity) {
    return *(const int32_t *)varve_get(world, entity, counter);
}

static void save_and_load(void) {
    varve_bytes bytes = {0};
    const uint64_t checksum = varve_checksum(world, 0);
    assert(varve_save_memory(world, &bytes, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}) == VARVE_OK);
    assert(varve_load_memory(world, bytes.data, bytes.size,
                             &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}) == VARVE_OK);
    assert(varve_checksum(world, 0) == checksum);
    varve_bytes_release(&bytes);
}

/* Reads what has changed since the snapshot in every way, goes back to it and destroys it. */
static void compare_and_restore(varve_snapshot *snapshot) {
    varve_diff *diff = varve_diff_to_world(snapshot, world, 0);
    assert(diff && varve_diff_format(diff, NULL, 0) > 0);
    assert(varve_snapshot_restore(world, snapshot, 0) == VARVE_OK);
    assert(varve_snapshot_checksum(snapshot, 0) == varve_checksum(world, 0));
    assert(varve_diff_apply_all(world, diff, 0) == VARVE_OK);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(snapshot);
}

/* ---- Chains of reactions ---- */

static uintptr_t lowest_frame, highest_frame;

/* Records a command that adds the next link. Each kind of command comes back here through other calls. */
static void extend_chain(varve_commands *commands, varve_entity entity) {
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    lowest_frame = frame < lowest_frame ? frame : lowest_frame;
    highest_frame = frame > highest_frame ? frame : highest_frame;
    const int32_t left = count_of(entity) - 1;
    if (left >= 0) {
        assert(varve_defer_spawn_child(commands, left % 2 || varve_scene_root(world) ? entity : 0,
                                       &(varve_value){counter, &left}, 1));
    }
}

static void run_chain(varve_entity first) {
    lowest_frame = UINTPTR_MAX;
    highest_frame = 0;
    assert(varve_add(world, first, counter, &(int32_t){VARVE_MAX_REACTION_DEPTH}) == VARVE_OK);
    assert(varve_entity_count(world) == 1 + VARVE_MAX_REACTION_DEPTH);
    assert(highest_frame - lowest_frame < 64 * VARVE_MAX_REACTION_DEPTH);
}

static void on_add(const varve_notice *notice, void *user) {
    (void)user;
    extend_chain(notice->commands, notice->entity);
}

static void chain_of_observers(void) {
    varve_observe(world,
                  &(varve_observer_desc){.events = VARVE_ON_ADD, .component = counter, .callback = on_add});
    run_chain(varve_create(world));
}

static void on_added(const varve_hook *hook) {
    extend_chain(hook->commands, hook->entity);
}

static void chain_of_hooks(void) {
    const varve_entity root = varve_create(world);
    assert(varve_behaviour_set(world, &(varve_behaviour_desc){.component = counter, .added = on_added}) ==
           VARVE_OK);
    assert(varve_scene_set_root(world, root) == VARVE_OK);
    run_chain(root);
}

/* ---- Scene events that send scene events ---- */

static bool send_again(const varve_hook *hook) {
    const varve_scene_event event = {.type = counter, .entity = hook->entity};
    if (++*(int32_t *)varve_hook_get_mut(hook) < VARVE_MAX_SCENE_EVENT_DEPTH) {
        assert(varve_scene_send(world, &event, NULL) == VARVE_OK);
    } else {
        assert(varve_scene_send(world, &event, NULL) == VARVE_ERR_LIMIT);
    }
    return true;
}

static void nested_scene_events(void) {
    const varve_entity root = varve_spawn(world, &(varve_value){counter, NULL}, 1);
    assert(varve_behaviour_set(world, &(varve_behaviour_desc){.component = counter, .receive = send_again}) ==
           VARVE_OK);
    assert(varve_scene_set_root(world, root) == VARVE_OK);
    assert(varve_scene_send(world, &(varve_scene_event){.type = counter, .entity = root}, NULL) == VARVE_OK);
    assert(count_of(root) == VARVE_MAX_SCENE_EVENT_DEPTH);
}

/* ---- Deep data ---- */

static void deep_tree(void) {
    const varve_entity root = varve_create(world);
    for (varve_entity parent = root; varve_entity_count(world) < TREE_DEPTH;) {
        const varve_entity child = varve_spawn(world, &(varve_value){counter, NULL}, 1);
        assert(varve_set_parent(world, child, parent) == VARVE_OK);
        parent = child;
    }
    assert(varve_scene_set_root(world, root) == VARVE_OK);
    save_and_load();
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    assert(varve_clone(world, varve_first_child(world, root), root));
    assert(varve_set_enabled(world, root, false) == VARVE_OK);
    assert(varve_destroy(world, root) == VARVE_OK && varve_entity_count(world) == 0);
    assert(varve_snapshot_restore(world, snapshot, 0) == VARVE_OK);
    assert(varve_destroy(world, varve_first_child(world, root)) == VARVE_OK);
    compare_and_restore(snapshot);
}

typedef struct Padded {
    uint8_t small;
    double large;
} Padded;

/* Structs in structs, around a long list of items with padding: the checksum's most roundabout path. */
static void deep_fields(void) {
    static const varve_field item[] = {VARVE_FIELD(Padded, small, VARVE_U8),
                                       VARVE_FIELD(Padded, large, VARVE_F64)};
    static varve_field levels[VARVE_MAX_FIELD_DEPTH - 1];
    static Padded items[LIST_LENGTH];
    const size_t last = VARVE_MAX_FIELD_DEPTH - 2;
    for (size_t i = 0; i <= last; i++) {
        levels[i] = (varve_field){.name = "inner",
                                  .kind = i == last ? VARVE_LIST : VARVE_STRUCT,
                                  .size = sizeof(varve_list),
                                  .item_kind = i == last ? VARVE_STRUCT : 0,
                                  .item_size = i == last ? sizeof(Padded) : 0,
                                  .fields = i == last ? item : &levels[i + 1],
                                  .field_count = i == last ? 2 : 1};
    }
    const varve_component deep = varve_register(
        world, &(varve_component_desc){
                   .name = "Deep", .size = sizeof(varve_list), .fields = levels, .field_count = 1});
    const varve_list list = {items, LIST_LENGTH, 0};
    const varve_entity entity = varve_spawn(world, &(varve_value){deep, &list}, 1);
    assert(entity);
    save_and_load();
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    items[LIST_LENGTH / 2].large = 0.1;
    assert(varve_set(world, entity, deep, &list) == VARVE_OK);
    compare_and_restore(snapshot);
}

/* ---- Running a case ---- */

static void run(const char *name, void (*work)(void)) {
    static const varve_field field = {.name = "count", .kind = VARVE_I32, .size = sizeof(int32_t)};
    world = varve_world_create(NULL);
    counter = varve_register(
        world,
        &(varve_component_desc){.name = "Counter", .size = field.size, .fields = &field, .field_count = 1});
    const size_t used = stack_use_of(work);
    printf("%s: %zu bytes of stack\n", name, used);
    fflush(stdout);
    assert(used <= ALLOWED_BYTES);
    assert(varve_world_validate(world) == VARVE_OK);
    varve_world_destroy(world);
}

int main(void) {
    run("a chain of observers", chain_of_observers);
    run("a chain of hooks", chain_of_hooks);
    run("nested scene events", nested_scene_events);
    run("a deep tree", deep_tree);
    run("deep fields", deep_fields);
    return 0;
}
