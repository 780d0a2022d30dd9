/* Completing a load: reading the prefabs that it names, expanding its stubs, and saying what is missing. */
#include "core/links/prefab.h"
#include "core/world/id_types.h"
#include "core/world/lifecycle.h"
#include "serialize/prefab/hooks.h"
#include "serialize/prefab/keys.h"
#include "serialize/prefab/stubs.h"
#include "serialize/prefab/update.h"
#include "storage/base/hash.h"
#include "storage/types/scalar.h"

/* The subtrees that a load has brought, with the prefabs that were read for them. Observers and the scene
 * hear of none of them until all are complete. */
typedef struct varve_arrivals {
    varve_world *world;
    varve_draft memory; /* it changes nothing, and outlasts the calls that are made meanwhile */
    varve_entity_list roots;
    varve_map attempts;  /* by the hash of a prefab's name: a varve_error, which says why it is missing */
    const char *reading; /* the name of the prefab whose file is being loaded, or NULL */
    bool needs_update;
    varve_status status; /* VARVE_OK or VARVE_ERR_PARTIAL */
} varve_arrivals;

static void note_failure(varve_arrivals *arrivals, varve_status status) {
    if (status != VARVE_OK && status != VARVE_ERR_PARTIAL) {
        varve_report(varve_world_host(arrivals->world), VARVE_ERR_PARTIAL,
                     "the entities are loaded, but instances among them are incomplete: %s",
                     varve_last_error(arrivals->world)->message);
    }
    arrivals->status = status == VARVE_OK ? arrivals->status : VARVE_ERR_PARTIAL;
}

/* ---- One file ---- */

static bool is_root(const varve_content_view *view, size_t number) {
    return !view->parents || view->parents[number] < 0;
}

/* Whether an entity only stands for one that is elsewhere. */
static bool is_placeholder(const varve_content *content, size_t number) {
    const varve_content_column stub = varve_content_get(content, number, VARVE_STUB_NAME);
    bool is_reference = false;
    return (stub.type &&
            varve_content_field(stub.type, stub.values, "reference", VARVE_BOOL, &is_reference,
                                sizeof is_reference) &&
            is_reference) ||
           varve_content_get(content, number, VARVE_AWAY_NAME).type;
}

/* Whether a type has changed since the baseline was saved, so that it can tell nothing about some field. */
static bool is_outdated(varve_linker *linker, const varve_baseline *baseline) {
    varve_type_list types = {0};
    for (size_t i = 0; baseline && i < baseline->nodes.count; i++) {
        const varve_baseline_node *node = &baseline->nodes.items[i];
        varve_list_shared(linker, node->entity, i == 0, &types);
        for (size_t j = 0; j < types.count; j++) {
            const varve_outline *outline = varve_outline_of(linker, types.items[j]);
            const bool had_type = varve_baseline_leaf_of(baseline, node, outline, NULL);
            for (size_t k = 0; had_type && k < outline->leaves.count; k++) {
                if (!varve_baseline_leaf_of(baseline, node, outline, &outline->leaves.items[k])) {
                    return true;
                }
            }
        }
    }
    return false;
}

/* The roots have room for the content's. */
static varve_status take_in(varve_arrivals *arrivals, const varve_content *content,
                            const varve_entity *entities) {
    const varve_content_view *view = varve_content_inspect(content);
    for (size_t number = 0; number < view->entity_count; number++) {
        if (is_root(view, number)) {
            VARVE_APPEND(&arrivals->roots, entities[number]);
        }
    }
    varve_linker linker;
    const varve_status status = varve_linker_open(&linker, arrivals->world, "load instances");
    if (status != VARVE_OK) {
        return status;
    }
    varve_fit_stubs(&linker, content, entities, arrivals->reading != NULL);
    for (size_t number = 0; number < view->entity_count; number++) {
        arrivals->needs_update |= varve_linker_own(&linker, entities[number], VARVE_STUB_TYPE) ||
                                  is_outdated(&linker, varve_baseline_of(&linker, entities[number]));
        if (is_root(view, number) && (arrivals->reading || linker.draft.entities.count > 0)) {
            varve_draft_silence(&linker.draft, entities[number]);
        }
        if (is_root(view, number) && arrivals->reading && !is_placeholder(content, number)) {
            varve_draft_put(&linker.draft, entities[number], linker.prefab_root, NULL);
            varve_name_prefab(&linker, entities[number], arrivals->reading);
        }
    }
    varve_storage_release_reserved(&arrivals->world->storage);
    return varve_draft_commit(&linker.draft);
}

static bool reserve_roots(varve_arrivals *arrivals, const varve_content *content) {
    const varve_content_view *view = varve_content_inspect(content);
    size_t count = arrivals->roots.count;
    for (size_t number = 0; number < view->entity_count; number++) {
        count += is_root(view, number);
    }
    return VARVE_RESERVE(&arrivals->memory.memory, &arrivals->roots, count, "a load");
}

/* ---- Reading prefabs ---- */

static bool check_prefab_file(const varve_content *content, varve_error *cause) {
    const varve_content_view *view = varve_content_inspect(content);
    size_t count = 0;
    for (size_t number = 0; number < view->entity_count; number++) {
        count += is_root(view, number) && !is_placeholder(content, number);
    }
    return (count == 1 && view->resource_count == 0) ||
           VARVE_BECAUSE(cause, VARVE_ERR_FORMAT,
                         "its file must have one root and no resources, not %zu and %zu", count,
                         view->resource_count);
}

/* What has not become a prefab would be live. */
static void discard_since(varve_arrivals *arrivals, size_t first) {
    for (size_t i = first; i < arrivals->roots.count; i++) {
        varve_deaths deaths = {0};
        if (varve_deaths_collect_subtree(arrivals->world, &deaths, arrivals->roots.items[i]) == VARVE_OK) {
            varve_deaths_release(arrivals->world, &deaths);
        }
    }
}

static void read_prefab(varve_arrivals *arrivals, const varve_prefabs_desc *desc, const char *name) {
    varve_world *world = arrivals->world;
    const uint64_t hash = varve_hash(name, strlen(name));
    varve_error *cause =
        varve_draft_recall(&arrivals->attempts, hash)
            ? NULL
            : varve_draft_remember(&arrivals->memory, &arrivals->attempts, hash, sizeof *cause);
    if (!cause || !desc->read) {
        return;
    }
    varve_host_enter(varve_world_host(world));
    varve_content *content = desc->read(world, name, cause, desc->user);
    varve_host_leave(varve_world_host(world));
    cause->message[sizeof cause->message - 1] = 0;
    if (content && check_prefab_file(content, cause)) {
        arrivals->reading = name;
        if (!reserve_roots(arrivals, content) || varve_content_load(world, content, NULL) != VARVE_OK) {
            *cause = *varve_last_error(world);
        }
        arrivals->reading = NULL;
    }
    varve_content_destroy(content);
}

/* The list of roots grows as prefabs come, which may name others. */
static void read_missing_prefabs(varve_arrivals *arrivals, const varve_prefabs_desc *desc) {
    for (size_t done = 0; done < arrivals->roots.count;) {
        varve_linker linker;
        if (!varve_linker_peek(&linker, arrivals->world)) {
            return;
        }
        VARVE_VECTOR(const char *) names = {0};
        for (; done < arrivals->roots.count; done++) {
            for (varve_walk walk = varve_walk_from(arrivals->world, arrivals->roots.items[done]);
                 varve_walk_next(&walk);) {
                const varve_stub *stub = varve_linker_own(&linker, walk.entity, VARVE_STUB_TYPE);
                if (stub && !varve_stub_is_part(stub) &&
                    !varve_find_prefab(&linker, varve_text_of(stub->prefab))) {
                    VARVE_DRAFT_PUSH(&arrivals->memory, &names,
                                     varve_draft_copy_text(&arrivals->memory, varve_text_of(stub->prefab)));
                }
            }
        }
        const varve_status status = varve_draft_close(&linker.draft);
        note_failure(arrivals, status);
        for (size_t i = 0; status == VARVE_OK && i < names.count; i++) {
            read_prefab(arrivals, desc, names.items[i]);
        }
    }
}

/* ---- Saying what is wrong ---- */

static const char *why_missing(const varve_arrivals *arrivals, const char *name) {
    const varve_error *cause = varve_draft_recall(&arrivals->attempts, varve_hash(name, strlen(name)));
    return cause && *cause->message ? cause->message : "no prefab has that name or id";
}

static varve_status status_of_missing(const varve_arrivals *arrivals, const char *name) {
    if (!varve_draft_ok(&arrivals->memory)) {
        return VARVE_ERR_MEMORY;
    }
    const varve_error *cause = varve_draft_recall(&arrivals->attempts, varve_hash(name, strlen(name)));
    return cause && !varve_took_effect(cause->status) ? cause->status : VARVE_ERR_MISSING;
}

#define REPORT_KEPT(arrivals, ...) \
    ((arrivals)->status = VARVE_FAIL(varve_world_host((arrivals)->world), VARVE_ERR_PARTIAL, __VA_ARGS__))

static void report_stub(varve_arrivals *arrivals, varve_linker *linker, varve_entity entity,
                        const varve_stub *stub) {
    varve_place_name place;
    varve_linker_place(linker, entity, place);
    const varve_obstacle obstacle = varve_resolve_stub(linker, entity);
    const varve_stub *cause = obstacle.stub ? varve_linker_own(linker, obstacle.stub, VARVE_STUB_TYPE) : stub;
    const char *name = varve_text_of(cause->prefab);
    if (obstacle.is_cycle) {
        REPORT_KEPT(arrivals, "%s is kept as it is: prefab '%s' contains itself", place, name);
    } else if (*name && !varve_find_prefab(linker, name)) {
        REPORT_KEPT(arrivals, "%s is kept as it is: prefab '%s' is missing: %s", place, name,
                    why_missing(arrivals, name));
    } else if (!varve_stub_is_root(stub) && !varve_linker_own(linker, stub->of, VARVE_STUB_TYPE)) {
        REPORT_KEPT(arrivals, "%s is kept as it is: %s \"%s\"", place,
                    stub->of || stub->reference ? "its prefab lacks, or its instance removes, the part"
                                                : "no instance lies above the part",
                    varve_text_of(stub->part));
    }
}

static void report_leftovers(varve_arrivals *arrivals, varve_linker *linker, varve_entity entity) {
    const varve_stub *stub = varve_linker_own(linker, entity, VARVE_STUB_TYPE);
    if (stub) {
        report_stub(arrivals, linker, entity, stub);
    }
    size_t count;
    const varve_pin *pins = varve_pins_of(linker, entity, &count);
    for (size_t i = 0; i < count; i++) {
        varve_place_name place;
        if (*varve_text_of(pins[i].value)) {
            REPORT_KEPT(
                arrivals, "%s overrides %s, which is gone; its value, %s, is kept until it is reverted",
                varve_linker_place(linker, entity, place), varve_text_of(pins[i].path), pins[i].value.text);
        }
    }
}

/* ---- The whole ---- */

static void expand_stubs(varve_arrivals *arrivals) {
    varve_linker linker;
    varve_status status = varve_linker_begin(&linker, arrivals->world, "load instances");
    if (status == VARVE_OK) {
        for (size_t i = 0; i < arrivals->roots.count; i++) {
            if (varve_is_alive(arrivals->world, arrivals->roots.items[i])) {
                varve_draft_silence(&linker.draft, arrivals->roots.items[i]);
            }
        }
        varve_update_all(&linker);
        status = varve_draft_commit(&linker.draft);
    }
    if (varve_took_effect(status) && varve_linker_peek(&linker, arrivals->world)) {
        varve_redirect_references(&linker, arrivals->roots.items, arrivals->roots.count);
        for (size_t i = 0; i < arrivals->roots.count && varve_linker_ok(&linker); i++) {
            for (varve_walk walk = varve_walk_from(arrivals->world, arrivals->roots.items[i]);
                 varve_walk_next(&walk);) {
                report_leftovers(arrivals, &linker, walk.entity);
            }
        }
        note_failure(arrivals, varve_draft_close(&linker.draft));
    }
    note_failure(arrivals, status);
}

static bool hold_scene(varve_world *world, bool is_held) {
    const bool was_held = world->scene_hooks && world->scene_hooks->is_held;
    if (world->scene_hooks) {
        world->scene_hooks->is_held = is_held;
    }
    return was_held;
}

/* `name` is that of a prefab to read first, or NULL. */
static void complete(varve_arrivals *arrivals, varve_prefabs *prefabs, const char *name) {
    varve_world *world = arrivals->world;
    const bool was_held = hold_scene(world, true);
    prefabs->arrivals = arrivals;
    if (name) {
        read_prefab(arrivals, &prefabs->desc, name);
    }
    if (arrivals->needs_update) {
        read_missing_prefabs(arrivals, &prefabs->desc);
    }
    prefabs->arrivals = NULL;
    if (arrivals->needs_update || (name && arrivals->roots.count > 0)) {
        expand_stubs(arrivals);
    }
    note_failure(arrivals, arrivals->memory.status);
    hold_scene(world, was_held);
    for (size_t i = 0; i < arrivals->roots.count; i++) {
        if (varve_is_alive(world, arrivals->roots.items[i])) {
            varve_announce_copy(world, arrivals->roots.items[i]);
        }
    }
}

/* Stubs that stood for prefabs are gone. */
static void drop_the_dead(const varve_world *world, varve_file_report *report) {
    size_t count = 0;
    for (size_t i = 0; i < report->root_count; i++) {
        ((varve_entity *)report->roots)[count] = report->roots[i];
        count += varve_is_alive(world, report->roots[i]);
    }
    for (size_t i = 0; count < report->root_count && report->entities && i < report->entity_count; i++) {
        ((varve_entity *)report->entities)[i] =
            varve_is_alive(world, report->entities[i]) ? report->entities[i] : 0;
    }
    report->root_count = count;
}

varve_status varve_instances_loaded(varve_world *world, const varve_content *content,
                                    const varve_entity *entities, varve_file_report *report) {
    varve_prefabs *prefabs = varve_prefabs_of(world);
    if (prefabs && prefabs->arrivals) {
        const size_t first = prefabs->arrivals->roots.count;
        const varve_status status = take_in(prefabs->arrivals, content, entities);
        if (!varve_took_effect(status)) {
            discard_since(prefabs->arrivals, first);
        }
        return status == VARVE_OK ? VARVE_OK : VARVE_ERR_PARTIAL;
    }
    varve_arrivals arrivals = {.world = world};
    varve_draft_open(&arrivals.memory, world);
    if (prefabs && reserve_roots(&arrivals, content)) {
        note_failure(&arrivals, take_in(&arrivals, content, entities));
        arrivals.needs_update &= arrivals.status == VARVE_OK;
        complete(&arrivals, prefabs, NULL);
    } else {
        note_failure(&arrivals, VARVE_ERR_MEMORY);
        for (size_t number = 0; number < varve_content_inspect(content)->entity_count; number++) {
            varve_birth_announce(world, entities[number]);
        }
    }
    if (report) {
        drop_the_dead(world, report);
    }
    varve_draft_close(&arrivals.memory);
    return arrivals.status;
}

/* Sets *prefab, which may be 0. */
static varve_status find_named(varve_world *world, const char *name, varve_entity *prefab) {
    varve_linker linker;
    const varve_status status = varve_linker_begin(&linker, world, "load a prefab");
    if (status != VARVE_OK) {
        return status;
    }
    if (!name || !*name) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "cannot load a prefab that has no name");
    }
    *prefab = varve_find_named_prefab(&linker, name);
    return varve_draft_close(&linker.draft);
}

varve_entity varve_load_prefab(varve_world *world, const char *name) {
    varve_entity prefab = 0;
    varve_prefabs *prefabs =
        find_named(world, name, &prefab) == VARVE_OK && !prefab ? varve_prefabs_of(world) : NULL;
    if (!prefabs) {
        return prefab;
    }
    varve_arrivals arrivals = {.world = world};
    varve_draft_open(&arrivals.memory, world);
    name = varve_draft_copy_text(&arrivals.memory, name); /* it may lie in a stub */
    complete(&arrivals, prefabs, name);
    for (size_t i = 0; i < arrivals.roots.count && !prefab; i++) {
        const char *given = varve_prefab_name(world, arrivals.roots.items[i]);
        prefab = given && strcmp(given, name) == 0 ? arrivals.roots.items[i] : 0;
    }
    if (!prefab) {
        arrivals.status = VARVE_FAIL(varve_world_host(world), status_of_missing(&arrivals, name),
                                     "cannot load prefab '%s': %s", name, why_missing(&arrivals, name));
    }
    varve_draft_close(&arrivals.memory);
    varve_world_end(world, arrivals.status);
    return prefab;
}
