/* Saves and levels, in both formats. Either world of either pair may load what one has saved, long after. */
#include "tests/model/copies.h"
#include "tests/model/linkage.h"
#include "tests/model/operations.h"
#include "tests/model/operations/editor.h"

#include <string.h>

#ifdef VARVE_TESTS_LACK_JSON
#define varve_json_save_memory varve_save_memory
#else
#include <varve/json.h>
#endif

void archive_discard(archive *file) {
    varve_bytes_release(&file->bytes);
    reference_free(&file->reference);
    free(file->ids);
    *file = (archive){0};
}

/* What a level has of a part's pins: those that keep a value which equals its source's, but not that of
 * a tag which it switches off. */
static void note_level(archive *level, const varve_world *world) {
    level->ids = calloc(level->reference.slot_count, sizeof *level->ids);
    CHECK(level->ids != NULL);
    FOR_RECORDS(each, &level->reference) {
        level->ids[varve_slot(each->entity)] = varve_id_of(world, each->entity);
        if (each->link.root) {
            each->link.pinned &= each->types & ~linkage_own_values(&level->reference, each);
            const record *source = reference_find(&level->reference, each->link.source);
            each->link.pinned &= ~(TAG_TYPES & each->off & ~source->off);
        }
    }
}

void archive_save(model *m, archive *file, bool is_level, bool is_json) {
    const varve_save_desc desc = {.flags = is_level ? VARVE_SAVE_LEVEL : VARVE_SAVE_HANDLES};
    if (is_level) {
        update_instances(m);
    }
    varve_bytes bytes[REPLICA_COUNT] = {{0}};
    FOR_REPLICAS(r, m->focus) {
        CHECK_OK(r->world, (is_json ? varve_json_save_memory
                                    : varve_save_memory)(r->world, &bytes[r - m->focus->replicas], &desc));
    }
    CHECK(bytes[DIRECT].size == bytes[TWIN].size &&
          memcmp(bytes[DIRECT].data, bytes[TWIN].data, bytes[TWIN].size) == 0);
    varve_bytes_release(&bytes[TWIN]);
    archive_discard(file);
    *file = (archive){.bytes = bytes[DIRECT],
                      .is_json = is_json,
                      .reference = reference_copy(&m->focus->reference),
                      .seen = m->focus->seen};
    if (is_level) {
        note_level(file, m->focus->replicas[DIRECT].world);
    }
}

static varve_content *read_archive(const archive *file, const replica *r) {
    varve_error error = {0};
#ifdef VARVE_TESTS_LACK_JSON
    (void)r;
    varve_content *content = varve_content_read_memory(file->bytes.data, file->bytes.size, NULL, &error);
#else
    varve_content *content =
        file->is_json ? varve_json_read_memory(file->bytes.data, file->bytes.size,
                                               &(varve_json_read_desc){.types = r->world}, &error)
                      : varve_content_read_memory(file->bytes.data, file->bytes.size, NULL, &error);
#endif
    if (!content) {
        FAIL("the file cannot be read: %s", error.message);
    }
    return content;
}

/* ---- What a load brings ---- */

static varve_entity original_of(const archive *file, const varve_content *content, size_t number) {
    if (!file->ids) {
        return varve_content_inspect(content)->handles[number];
    }
    varve_id id;
    memcpy(&id, varve_content_get(content, number, "varve.Id").values, sizeof id);
    FOR_RECORDS(each, &file->reference) {
        if (file->ids[varve_slot(each->entity)] == id) {
            return each->entity;
        }
    }
    FAIL("the level has an entity that was not saved");
}

/* Adds the file's entities to a state, under the handles that the direct world gave them. Returns the job, to
 * be ended. */
static copying expect_arrivals(model *m, const archive *file, reference *state,
                               const varve_file_report *report, varve_entity parent) {
    const replica *direct = &m->focus->replicas[DIRECT];
    varve_content *content = read_archive(file, direct);
    const varve_content_view *view = varve_content_inspect(content);
    const copying job = copying_begin(FROM_FILE, state, &file->reference, direct->world);
    const size_t count = state->entity_count;
    for (size_t number = 0; number < view->entity_count; number++) {
        if (!view->parents || view->parents[number] < 0) {
            copying_create(&job, original_of(file, content, number), report->entities[number], parent);
        }
    }
    CHECK_EQ(state->entity_count - count, file->reference.entity_count);
    copying_fill(&job, 0);
    FOR_TYPES(type, file->reference.resources & SIMULATED_TYPES) {
        const uint64_t number = file->reference.resource_numbers[type];
        reference_set_resource(state, type, type == LINK ? copying_find(&job, number) : number);
    }
    varve_content_destroy(content);
    return job;
}

/* Only the direct world's report is kept. */
static void load(model *m, const archive *file, varve_load_desc desc, varve_file_report *report) {
    FOR_REPLICAS(r, m->focus) {
        varve_content *content = read_archive(file, r);
        desc.report = r->commands ? NULL : report;
        CHECK_OK(r->world, varve_content_load(r->world, content, &desc));
        varve_content_destroy(content);
    }
}

static void expect_level_links(model *m) {
    expect_expanded_instances(m);
    update_instances(m);
}

/* ---- Loading over the world, or beside what it has ---- */

static void forget_everything(model *m) {
    reference *state = &m->focus->reference;
    FOR_RECORDS(each, state) {
        reference_kill(state, each);
    }
}

static void load_a_save_in_its_place(model *m) {
    const archive *file = &m->archives[WHOLE_SAVE];
    if (!file->bytes.data) {
        return;
    }
    cross_between(m, BY_SAVE, &m->focus->reference, &file->reference);
    load(m, file, (varve_load_desc){.flags = VARVE_LOAD_REPLACE}, NULL);
    forget_everything(m);
    reference_restore(&m->focus->reference, &file->reference, false);
    compare_pair(m->focus);
    CHECK_EQ(m->focus->seen.order, file->seen.order);
    CHECK_EQ(m->focus->seen.checksum, file->seen.checksum);
}

static void load_beside(model *m) {
    reference *state = &m->focus->reference;
    const size_t kind = choose_below(m, ARCHIVE_COUNT);
    const archive *file = &m->archives[kind];
    varve_entity parent = choose_entity(m);
    if (!file->bytes.data) {
        archive_save(m, &m->archives[kind], kind == LEVEL, choose_one_in(m, 2));
    }
    if (state->entity_count + file->reference.entity_count > (size_t)m->scenario.population * 5 / 2) {
        return;
    }
    if (file->ids) {
        update_instances(m);
    }
    if (!reference_find(state, parent) || reference_has(state, parent, PREFAB) ||
        linkage_touches_prefab(state, parent, 0)) {
        parent = 0;
    }
    varve_file_report report = {0};
    load(m, file, (varve_load_desc){.parent = parent}, &report);
    copying job = expect_arrivals(m, file, state, &report, parent);
    FOR_RECORDS(each, &file->reference) {
        cross_record(m, BY_LOAD, &file->reference, each, SIMULATED_TYPES);
    }
    copying_end(&job);
    varve_file_report_release(&report);
    if (file->ids) {
        reference_blur(state);
        expect_level_links(m);
    }
}

/* ---- Reloading by id ---- */

/* So many entities at a time, or with 0 all in one call. */
static void reload_world(replica *r, const archive *level, size_t step_size, varve_file_report *report) {
    varve_content *content = read_archive(level, r);
    const varve_stream_desc desc = {.prune = VARVE_PRUNE_ALL, .report = report};
    if (step_size == 0) {
        ATTEMPT(r, VARVE_OK, varve_stream_load(r->world, content, &desc));
    } else {
        varve_loader *loader = varve_loader_create(r->world, &desc);
        CHECK_EQ(varve_loader_prepare(loader, content, NULL), VARVE_OK);
        while (varve_loader_remaining(loader) > 0) {
            CHECK_OK(r->world, varve_loader_commit(loader, step_size));
        }
        varve_loader_destroy(loader);
    }
    varve_content_destroy(content);
}

/* Gives every entity an id, so that none is spared. Returns the holder of each of the level's, by slot. */
static varve_entity *find_holders(model *m, const archive *level) {
    varve_entity *holders = calloc(level->reference.slot_count, sizeof *holders);
    CHECK(holders != NULL);
    FOR_RECORDS(each, &m->focus->reference) {
        FOR_REPLICAS(r, m->focus) {
            CHECK(varve_ensure_id(r->world, each->entity) != 0);
        }
    }
    FOR_RECORDS(each, &level->reference) {
        const uint32_t slot = varve_slot(each->entity);
        holders[slot] = varve_find_id(m->focus->replicas[DIRECT].world, level->ids[slot]);
    }
    return holders;
}

void archive_reload(model *m, const archive *level, passage way) {
    reference *state = &m->focus->reference;
    update_instances(m);
    varve_entity *holders = find_holders(m, level);
    varve_file_report report = {0};
    const size_t step_size = choose_one_in(m, 3) ? 1 + choose_below(m, 4) : 0;
    FOR_REPLICAS(r, m->focus) {
        reload_world(r, level, step_size, r->commands ? NULL : &report);
    }
    reference wanted = reference_make();
    wanted.resources = state->resources;
    memcpy(wanted.resource_numbers, state->resource_numbers, sizeof wanted.resource_numbers);
    copying job = expect_arrivals(m, level, &wanted, &report, 0);
    FOR_RECORDS(each, &level->reference) {
        const uint32_t slot = varve_slot(each->entity);
        const varve_entity now = copying_find(&job, each->entity);
        CHECK_EQ(reference_find(state, now) ? now : 0, holders[slot]);
        CHECK_EQ(varve_id_of(job.world, now), level->ids[slot]);
    }
    cross_between(m, way, state, &wanted);
    reference_restore(state, &wanted, true);
    expect_level_links(m);
    copying_end(&job);
    reference_free(&wanted);
    varve_file_report_release(&report);
    free(holders);
}

static void reload_the_level(model *m) {
    if (m->archives[LEVEL].bytes.data) {
        archive_reload(m, &m->archives[LEVEL], BY_LEVEL_RELOAD);
    }
}

static void save_whole(model *m) {
    archive_save(m, &m->archives[WHOLE_SAVE], false, choose_one_in(m, 3));
}

static void save_a_level(model *m) {
    archive_save(m, &m->archives[LEVEL], true, choose_one_in(m, 2));
}

const operation file_operations[] = {
    OPERATION(save_whole, 15, HARMLESS | STAPLE),    OPERATION(save_a_level, 15, STAPLE),
    OPERATION(load_a_save_in_its_place, 12, STAPLE), OPERATION(load_beside, 16, STAPLE),
    OPERATION(reload_the_level, 15, STAPLE),         {0},
};
