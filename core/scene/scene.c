/* Opening a scene, the callbacks through which it tracks the world, and its root. */
#include "core/scene/replace.h"
#include "core/world/commands.h"
#include "storage/base/prefix.h"

/* ---- Tracking the world ---- */

static void relinked(varve_world *world, varve_entity entity) {
    varve_scene_note(varve_scene_of(world), entity, 0);
}

static void subtree_dying(varve_world *world, varve_entity root) {
    varve_lives_end_subtree(varve_scene_of(world), root);
}

static void dying(varve_world *world, varve_entity entity, unsigned round) {
    varve_lives_lower(varve_scene_of(world), entity, round == 0 ? VARVE_LIFE_SIMULATING : VARVE_LIFE_ADDED);
}

/* A Life value is being copied in. Keep the present stage, so that the sync runs the hooks to reach the
 * copied one. */
static void arriving(varve_world *world, varve_component component, const void *present, void *coming) {
    const varve_behaviour *behaviour = varve_behaviour_at(&varve_scene_of(world)->behaviours, component.id);
    if (behaviour && behaviour->life.id == component.id) {
        varve_life_prepare_resume(coming, varve_life_stage(present));
    }
}

static void restored(varve_world *world, varve_scene_mark mark, bool is_foreign) {
    varve_scene *scene = varve_scene_of(world);
    const bool is_behind = mark.version == 0 || mark.signature != scene->behaviours.signature;
    varve_scene_sync_restart(scene, mark.root, is_behind);
    /* A type that is registered again has no behaviour for a while, and gets no lives. */
    if (!is_behind && (is_foreign || mark.version != scene->behaviours.version)) {
        varve_behaviours_note_missing_lives(scene);
    }
    varve_scene_prepare_resumes(scene);
}

static varve_scene_mark mark_scene(const varve_world *world) {
    const varve_scene *scene = varve_scene_of(world);
    return (varve_scene_mark){scene->root, scene->behaviours.signature,
                              varve_scene_is_behind(scene) ? 0 : scene->behaviours.version};
}

/* A call that has failed must change nothing, so it leaves the work of earlier calls for the next. */
static varve_status sync_scene(varve_world *world, bool has_failed) {
    varve_scene *scene = varve_scene_of(world);
    return has_failed && scene->sync.needs_full_sync ? VARVE_OK : varve_scene_sync(scene);
}

static varve_status swapping(varve_world *world) {
    return varve_scene_prepare_swap(varve_scene_of(world));
}

static void swapped(varve_world *world, varve_scene_mark mark) {
    varve_scene *scene = varve_scene_of(world);
    varve_scene_sync_restart(scene, mark.root, true);
    for (size_t i = 0; i < scene->behaviours.ranked.count; i++) {
        varve_scene_resume_lives(scene, scene->behaviours.ranked.items[i]);
    }
}

static varve_status direct_restore(varve_world *world, varve_restore_source *source) {
    return varve_scene_restore(varve_scene_of(world), source);
}

static varve_status check_unregister(varve_world *world, varve_component component) {
    const varve_scene *scene = varve_scene_of(world);
    const varve_status status = varve_scene_check_ordinary(world, component, "be unregistered");
    return status == VARVE_OK && scene->check_play_needs ? scene->check_play_needs(world, component) : status;
}

static void tag_changed(const varve_notice *notice, void *user) {
    varve_scene *scene = user;
    const uint32_t id = notice->component.id;
    uint32_t notes = 0;
    if (id == scene->marker.id) {
        notes = notice->event == VARVE_ON_SET ? VARVE_NOTED_STAGES : VARVE_NOTED_SUBTREE;
    } else if (id == scene->in_scene.id && notice->event == VARVE_ON_ADD) {
        notes = VARVE_NOTED_COPY;
    }
    if (!scene->hooks.is_held) {
        varve_scene_note(scene, notice->entity, notes);
    }
}

/* ---- Opening and closing ---- */

static void compact(varve_attachment *attachment, varve_world *world) {
    varve_scene *scene = (varve_scene *)attachment;
    varve_scene_sync_release(scene);
    if (!varve_is_busy(&world->stepping)) {
        varve_task_queue_release(scene);
        VARVE_DISCARD(varve_scene_memory(scene), &scene->routes);
    }
}

static void close_scene(varve_attachment *attachment, varve_world *world) {
    varve_scene *scene = (varve_scene *)attachment;
    compact(attachment, world);
    varve_behaviours_discard(scene);
    varve_observers_end_all_of(world, scene);
    world->scene_hooks = NULL;
    varve_release(&world->storage.memory, scene, 1, sizeof *scene);
}

static const varve_attachment_kind scene_kind = {.detach = close_scene, .compact = compact};

static bool register_types(varve_scene *scene) {
    static const varve_field field = VARVE_FIELD(varve_scene_marker, simulating, VARVE_BOOL);
    const varve_component_desc marker = {.name = VARVE_SCENE_ROOT_NAME,
                                         .size = sizeof(varve_scene_marker),
                                         .fields = &field,
                                         .field_count = 1};
    return (scene->marker = varve_register(scene->world, &marker)).id &&
           (scene->in_scene =
                varve_register(scene->world, &(varve_component_desc){.name = VARVE_IN_SCENE_NAME}))
               .id;
}

static bool observe_tags(varve_scene *scene) {
    const varve_component tags[] = {scene->marker, scene->in_scene, VARVE_PREFAB, VARVE_DISABLED};
    for (size_t i = 0; i < VARVE_DETAIL_LENGTH(tags); i++) {
        const varve_observer_desc desc = {.events = VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE,
                                          .component = tags[i],
                                          .callback = tag_changed,
                                          .user = scene};
        if (!varve_observe(scene->world, &desc).id) {
            return false;
        }
    }
    return true;
}

varve_status varve_scene_open(varve_world *world) {
    const varve_status status = varve_world_begin(world, "open a scene");
    if (status != VARVE_OK || world->scene_hooks) {
        return status;
    }
    varve_scene *scene = varve_allocate(&world->storage.memory, 1, sizeof *scene, "the scene");
    if (!scene) {
        return VARVE_ERR_MEMORY;
    }
    scene->world = world;
    scene->behaviours.version = 1;
    scene->hooks = (varve_scene_hooks){.relinked = relinked,
                                       .subtree_dying = subtree_dying,
                                       .dying = dying,
                                       .arriving = arriving,
                                       .restored = restored,
                                       .mark = mark_scene,
                                       .sync = sync_scene,
                                       .swapping = swapping,
                                       .swapped = swapped,
                                       .direct_restore = direct_restore,
                                       .check_unregister = check_unregister};
    if (!register_types(scene) || !observe_tags(scene) ||
        !(scene->local_commands = varve_commands_create(world))) {
        close_scene(&scene->attachment, world);
        return varve_last_error(world)->status;
    }
    scene->local_commands->is_lent = true;
    varve_world_attach(world, &scene->attachment, &scene_kind);
    world->scene_hooks = &scene->hooks;
    scene->sync.needs_full_sync = true; /* its contents may be a scene already, and edited since */
    return varve_world_end(world, VARVE_OK);
}

varve_status varve_scene_check_thread(varve_world *world, const char *action) {
    return world ? varve_host_check_serial(varve_world_host(world), action, NULL) : VARVE_ERR_ARGUMENT;
}

bool varve_scene_owns(const char *name) {
    return strcmp(name, VARVE_SCENE_ROOT_NAME) == 0 || strcmp(name, VARVE_IN_SCENE_NAME) == 0 ||
           varve_has_prefix(name, VARVE_LIFE_PREFIX);
}

varve_status varve_scene_check_ordinary(varve_world *world, varve_component component, const char *action) {
    const varve_status status = varve_world_check_component(world, component);
    if (status == VARVE_OK && varve_scene_owns(varve_describe(world, component)->name)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "component '%s' is the scene's own and cannot %s",
                          varve_describe(world, component)->name, action);
    }
    return status;
}

varve_status varve_scene_begin_between_frames(varve_world *world, const char *action) {
    const varve_status status = varve_world_begin(world, action);
    return status == VARVE_OK ? varve_busy_check(&world->stepping, varve_world_host(world), action, NULL)
                              : status;
}

/* ---- The root ---- */

varve_component varve_scene_tag(const varve_world *world) {
    const varve_scene *scene = varve_scene_of(world);
    return scene ? scene->in_scene : (varve_component){0};
}

varve_entity varve_scene_root(const varve_world *world) {
    const varve_scene *scene = varve_scene_of(world);
    return scene && varve_is_alive(world, scene->root) ? scene->root : 0;
}

varve_status varve_scene_set_root(varve_world *world, varve_entity root) {
    varve_status status = varve_world_begin(world, "set the scene's root");
    if (status != VARVE_OK || (root && (status = varve_world_check_entity(world, root)) != VARVE_OK)) {
        return status;
    }
    if (varve_has(world, root, VARVE_PREFAB)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          VARVE_ENTITY_FORMAT " is a prefab, and cannot be the scene's root",
                          VARVE_ENTITY_PARTS(root));
    }
    if ((status = varve_scene_open(world)) != VARVE_OK) {
        return status;
    }
    varve_scene *scene = varve_scene_of(world);
    if (root == scene->root) {
        return VARVE_OK;
    }
    if (!root) {
        return varve_remove(world, scene->root, scene->marker);
    }
    /* The sync removes the marker from the old root. */
    const varve_scene_marker marker = {varve_scene_is_simulating(scene)};
    const varve_entity old_root = scene->root;
    scene->root = root;
    if (!varve_took_effect(status = varve_set(world, root, scene->marker, &marker))) {
        scene->root = old_root;
    }
    return status;
}

static varve_status set_simulating(varve_world *world, bool simulating) {
    const char *action = simulating ? "begin simulation" : "end simulation";
    const varve_status status = varve_world_begin(world, action);
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_scene_root(world)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                          "cannot %s: the scene has no root; give it one with varve_scene_set_root", action);
    }
    const varve_scene *scene = varve_scene_of(world);
    return varve_scene_is_simulating(scene) == simulating
               ? varve_world_end(world, VARVE_OK)
               : varve_set(world, scene->root, scene->marker, &(varve_scene_marker){simulating});
}

varve_status varve_simulation_begin(varve_world *world) {
    return set_simulating(world, true);
}

varve_status varve_simulation_end(varve_world *world) {
    return set_simulating(world, false);
}

/* ---- Asking for a stage ---- */

static varve_stage_of_life stage_of(const varve_world *world, varve_entity entity,
                                    varve_component component) {
    const varve_scene *scene = varve_scene_of(world);
    const varve_behaviour *behaviour = varve_behaviour_of(scene, component);
    if (behaviour) {
        return varve_life_stage(varve_life_of(scene, entity, behaviour));
    }
    if (!scene || !varve_has(world, entity, scene->in_scene) ||
        (component.id && !varve_has(world, entity, component))) {
        return VARVE_LIFE_OUTSIDE;
    }
    return varve_scene_stage_inside(scene, entity);
}

bool varve_is_in_scene(const varve_world *world, varve_entity entity, varve_component component) {
    return stage_of(world, entity, component) >= VARVE_LIFE_ADDED;
}

bool varve_is_simulating(const varve_world *world, varve_entity entity, varve_component component) {
    return stage_of(world, entity, component) == VARVE_LIFE_SIMULATING;
}
