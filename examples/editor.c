/* The core of a level editor: prefabs in files of their own, instances with overrides, a variant, persistent
 * ids, undo and play mode. Given the path of the varve command, it also merges two people's edits. It writes
 * a few files to the working directory, and removes them again. */
#include <varve/json.h>
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct Position {
    float x, y;
} Position;

typedef struct Gun {
    int32_t range, damage;
} Gun;

typedef struct Camera {
    varve_entity subject;
} Camera;

#define LEVEL_PATH "editor-level.json"
#define CELL_PATH "editor-valley.json"

static void fail(const varve_error *error, void *user) {
    (void)user;
    printf("%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

/* ---- Files ---- */

typedef char file_path[64];

static const char *path_of_prefab(const char *name, file_path path) {
    snprintf(path, sizeof(file_path), "editor-%s.json", name);
    return path;
}

/* The library calls this when a level names a prefab that the world lacks. */
static varve_content *read_prefab(const varve_world *world, const char *name, varve_error *error,
                                  void *user) {
    (void)user;
    file_path path;
    return varve_json_read_file(path_of_prefab(name, path), &(varve_json_read_desc){.types = world}, error);
}

static void save_prefab(varve_world *world, varve_entity prefab) {
    file_path path;
    varve_json_save_file(world, path_of_prefab(varve_prefab_name(world, prefab), path),
                         &(varve_save_desc){.flags = VARVE_SAVE_LEVEL, .roots = &prefab, .root_count = 1});
}

static void save_level(varve_world *world) {
    varve_json_save_file(world, LEVEL_PATH, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL});
}

static void print_entities_in(const char *path) {
    FILE *file = fopen(path, "r");
    for (char line[1024]; file && fgets(line, sizeof line, file);) {
        if (line[0] == ' ' && line[4] == '{') {
            fputs(line, stdout);
        }
    }
    if (file) {
        fclose(file);
    }
}

/* ---- The editor ---- */

static varve_world *open_editor(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = fail});
    VARVE_COMPONENT(world, Position, VARVE_FIELD(Position, x, VARVE_F32),
                    VARVE_FIELD(Position, y, VARVE_F32));
    VARVE_COMPONENT(world, Gun, VARVE_FIELD(Gun, range, VARVE_I32), VARVE_FIELD(Gun, damage, VARVE_I32));
    varve_prefabs_open(world, &(varve_prefabs_desc){.read = read_prefab});
    return world;
}

static varve_entity create(varve_world *world, varve_entity parent, const char *name) {
    const varve_entity entity = varve_create(world);
    varve_set_name(world, entity, name);
    varve_set_parent(world, entity, parent);
    return entity;
}

static varve_entity place(varve_world *world, varve_entity prefab, varve_entity parent, const char *name,
                          double x) {
    const varve_entity instance = varve_instantiate_linked(world, prefab, parent);
    varve_set_name(world, instance, name);
    varve_field_set_float(world, instance, "Position.x", x);
    return instance;
}

/* An inspector edits a prefab as it does any entity. The update belongs to the same step of undo. */
static void edit(varve_world *world, varve_undo_stack *stack, const char *entity, const char *field,
                 int64_t value) {
    varve_field_set_int(world, varve_find_path(world, 0, entity), field, value);
    varve_update_instances(world);
    varve_undo_commit(stack, field);
}

static bool is_override(varve_world *world, varve_entity entity, const char *path) {
    size_t count;
    return varve_overrides_of(world, entity, path, NULL, 0, &count) == VARVE_OK && count > 0;
}

/* Prints each tower's gun, and marks the fields that it overrides. */
static void show(varve_world *world, const char *action) {
    printf("%-22s", action);
    const varve_entity valley = varve_find(world, "valley");
    for (varve_entity tower = varve_first_child(world, valley); tower;
         tower = varve_next_sibling(world, tower)) {
        const varve_entity gun = varve_find_child(world, tower, "gun");
        const Gun *value = VARVE_GET_AS(Gun, world, gun, varve_lookup(world, "Gun"));
        printf("  %s %d%s/%d%s", varve_name(world, tower), (int)value->range,
               is_override(world, gun, "Gun.range") ? "*" : "", (int)value->damage,
               is_override(world, gun, "Gun.damage") ? "*" : "");
    }
    printf("\n");
}

/* ---- Reloading and streaming ---- */

static varve_content *read_level(const varve_world *world, const char *path) {
    varve_error error;
    varve_content *content = varve_json_read_file(path, &(varve_json_read_desc){.types = world}, &error);
    if (!content) {
        fail(&error, NULL);
    }
    return content;
}

/* The file wins, as after a pull. Entities keep their handles, so a selection holds. */
static void reload(varve_world *world, varve_id selected) {
    const varve_entity selection = varve_find_id(world, selected);
    place(world, varve_load_prefab(world, "tower"), varve_find(world, "valley"), "extra", 5);
    show(world, "place another");
    varve_content *level = read_level(world, LEVEL_PATH);
    varve_stream_load(world, level, &(varve_stream_desc){.prune = VARVE_PRUNE_ALL});
    varve_content_destroy(level);
    show(world, "reload");
    printf("%s is still selected\n", varve_name(world, selection));
}

/* The valley leaves and comes back, while a camera goes on watching one of its towers. */
static void stream(varve_world *world, varve_id watched) {
    const varve_component camera = VARVE_COMPONENT(world, Camera, VARVE_FIELD(Camera, subject, VARVE_ENTITY));
    const varve_entity subject = varve_find_id(world, watched), valley = varve_find(world, "valley");
    const varve_entity viewer = varve_spawn(world, &(varve_value){camera, &(Camera){subject}}, 1);

    varve_content *cell = varve_stream_capture(
        world, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL, .roots = &valley, .root_count = 1});
    varve_error error;
    if (varve_json_write_file(cell, CELL_PATH, NULL, &error) != VARVE_OK) {
        fail(&error, NULL);
    }
    varve_content_destroy(cell);
    varve_stream_unload(world, valley);
    printf("unload: the camera's subject is %s\n", varve_is_away(world, subject) ? "away" : "here");

    varve_loader *loader = varve_loader_create(world, NULL);
    cell = read_level(world, CELL_PATH);
    if (varve_loader_prepare(loader, cell, &error) != VARVE_OK) { /* a game does this on another thread */
        fail(&error, NULL);
    }
    varve_content_destroy(cell);
    while (varve_loader_remaining(loader) > 0) {
        varve_loader_commit(loader, 2); /* and this once a frame */
        show(world, "stream in");
    }
    varve_loader_destroy(loader);
    printf("the camera watches %s\n",
           varve_name(world, VARVE_GET_AS(Camera, world, viewer, camera)->subject));
    varve_destroy(world, viewer);
    remove(CELL_PATH);
}

/* ---- A day's work ---- */

/* Makes two prefabs and a level, and returns the id of one tower. */
static varve_id design(void) {
    varve_world *world = open_editor();
    const varve_entity tower = create(world, 0, "tower");
    varve_set_prefab_root(world, tower, true);
    varve_set(world, tower, varve_lookup(world, "Position"), NULL);
    varve_set(world, create(world, tower, "gun"), varve_lookup(world, "Gun"),
              &(Gun){.range = 10, .damage = 2});
    varve_set_prefab_name(world, tower, "tower");

    const varve_entity sniper = varve_create_variant(world, tower, 0);
    varve_set_name(world, sniper, "sniper");
    varve_field_set_int(world, varve_find_child(world, sniper, "gun"), "Gun.range", 40);
    varve_set_prefab_name(world, sniper, "sniper");

    const varve_entity valley = create(world, 0, "valley");
    place(world, tower, valley, "north", 1);
    const varve_entity south = place(world, tower, valley, "south", 2);
    place(world, sniper, valley, "peak", 3);
    varve_field_set_int(world, varve_find_child(world, south, "gun"), "Gun.damage", 9);
    show(world, "design");

    save_prefab(world, tower);
    save_prefab(world, sniper);
    save_level(world);
    print_entities_in(LEVEL_PATH);
    const varve_id id = varve_id_of(world, south);
    varve_world_destroy(world);
    return id;
}

static void tune(varve_world *world, varve_id id) {
    varve_undo_stack *stack = varve_undo_create(world, NULL);
    edit(world, stack, "tower/gun", "Gun.damage", 3);
    show(world, "tower's damage 3");
    edit(world, stack, "tower/gun", "Gun.range", 12);
    show(world, "tower's range 12");
    varve_undo(stack, 0);
    show(world, "undo");

    const varve_entity gun = varve_find_child(world, varve_find_id(world, id), "gun");
    varve_apply_overrides(world, gun, "Gun.damage");
    varve_undo_commit(stack, "Apply to prefab");
    show(world, "apply south's damage");
    varve_undo(stack, 0);
    varve_revert_overrides(world, gun, NULL);
    varve_undo_commit(stack, "Revert");
    show(world, "undo, and revert it");
    varve_undo_destroy(stack);
}

static void try_out(varve_world *world) {
    varve_scene_set_root(world, varve_find(world, "valley"));
    varve_play_start(world, NULL);
    varve_field_set_int(world, varve_find_path(world, 0, "sniper/gun"), "Gun.range", 99);
    varve_update_instances(world);
    varve_play_advance(world, 1.0 / 60);
    show(world, "play, with range 99");
    varve_play_stop(world);
    show(world, "stop");
}

/* ---- Two people, one level ---- */

/* Each starts from the saved level, places a tower, and tunes the same gun. */
static void work_apart(const char *path, const char *tower, const char *field, int64_t value) {
    varve_world *world = open_editor();
    varve_json_load_file(world, LEVEL_PATH, NULL);
    place(world, varve_load_prefab(world, "tower"), varve_find(world, "valley"), tower, 4);
    varve_field_set_int(world, varve_find_path(world, 0, "valley/north/gun"), field, value);
    show(world, path);
    varve_json_save_file(world, path, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL});
    varve_world_destroy(world);
}

/* Runs the command as git does when it is the merge driver. Returns whether the merge was clean. */
static bool merge(const char *varve) {
    work_apart("editor-ours.json", "east", "Gun.range", 15);
    work_apart("editor-theirs.json", "west", "Gun.damage", 5);
    char command[4096];
    snprintf(command, sizeof command,
             "\"%s\" merge " LEVEL_PATH " editor-ours.json editor-theirs.json -o " LEVEL_PATH, varve);
    fflush(stdout);
    const bool is_clean = system(command) == 0;
    if (is_clean) {
        varve_world *world = open_editor();
        varve_json_load_file(world, LEVEL_PATH, NULL);
        show(world, "merge");
        varve_world_destroy(world);
    }
    remove("editor-ours.json");
    remove("editor-theirs.json");
    return is_clean;
}

int main(int count, char **arguments) {
    const varve_id south = design();

    /* Another session. The level brings its prefabs with it. */
    varve_world *world = open_editor();
    varve_json_load_file(world, LEVEL_PATH, NULL);
    show(world, "load");
    tune(world, south);
    try_out(world);
    reload(world, south);
    stream(world, south);
    save_prefab(world, varve_load_prefab(world, "tower"));
    save_level(world);
    varve_world_destroy(world);

    const bool ok = count < 2 || merge(arguments[1]);

    file_path path;
    remove(path_of_prefab("tower", path));
    remove(path_of_prefab("sniper", path));
    remove(LEVEL_PATH);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
