/* Creating and preparing a loader. Only varve_loader_create and varve_stream_load touch the target world. */
#include "serialize/stream/loader.h"

#include "core/links/instance_hooks.h"
#include "core/world/id_types.h"
#include "serialize/content/lists.h"
#include "serialize/content/notes.h"
#include "serialize/stream/borrowed.h"

static void note_error(const varve_error *error, void *user) {
    ((varve_loader *)user)->ran_out |= error->status == VARVE_ERR_MEMORY;
}

static varve_loader *create(varve_world *world, const varve_stream_desc *desc, bool borrows) {
    const varve_stream_desc given = desc ? *desc : (varve_stream_desc){0};
    varve_host *host = varve_world_host(world);
    if ((unsigned)given.prune > VARVE_PRUNE_ALL) {
        varve_report(host, VARVE_ERR_ARGUMENT, "%d is not a varve_prune", (int)given.prune);
        return NULL;
    }
    varve_memory memory = {.allocator = world->storage.memory.allocator, .host = host};
    varve_loader *loader = varve_allocate(&memory, 1, sizeof *loader, "a loader");
    if (!loader) {
        return NULL;
    }
    varve_world *staging = varve_world_create(&(varve_world_desc){
        .allocator = memory.allocator, .like = world, .on_error = note_error, .user = loader});
    if (!staging) {
        varve_release(&memory, loader, 1, sizeof *loader);
        varve_report(host, VARVE_ERR_MEMORY, "out of memory: could not copy the world's types for a loader");
        return NULL;
    }
    memory.host = varve_world_host(staging);
    *loader = (varve_loader){.world = world, .staging = staging, .desc = given, .memory = memory};
    if (borrows && varve_borrow_prefabs(loader) != VARVE_OK) {
        varve_loader_destroy(loader);
        return NULL;
    }
    return loader;
}

varve_loader *varve_loader_create(varve_world *world, const varve_stream_desc *desc) {
    varve_notes_clear_report(desc ? desc->report : NULL);
    return varve_world_begin(world, "create a loader") == VARVE_OK ? create(world, desc, true) : NULL;
}

void varve_loader_destroy(varve_loader *loader) {
    if (!loader || !varve_let_go(&loader->holds)) {
        return;
    }
    varve_memory memory = loader->memory;
    memory.host = NULL;
    if (loader->matches) {
        varve_release(&memory, loader->matches, loader->match_count, sizeof *loader->matches);
    }
    VARVE_DISCARD(&memory, &loader->borrowed);
    varve_file_report_release(&loader->report);
    varve_world_destroy(loader->staging);
    varve_release(&memory, loader, 1, sizeof *loader);
}

/* This also builds the index of ids, which the steps then only read. */
static varve_status check_ids(const varve_loader *loader) {
    varve_world *staging = loader->staging;
    const varve_entity *entities = loader->report.entities;
    for (size_t number = 0; number < loader->report.entity_count; number++) {
        const varve_id id = varve_id_of(staging, entities[number]);
        const varve_entity first = varve_find_id(staging, id);
        if (id && first != entities[number] && !varve_loader_is_borrowed(loader, first)) {
            return VARVE_FAIL(
                varve_world_host(staging), VARVE_ERR_EXISTS,
                "cannot load by id: entities %zu and %zu of the content both have the id %016" PRIx64,
                (size_t)varve_slot(first) - 1 - loader->borrowed.count, number, id);
        }
    }
    return VARVE_OK;
}

static varve_status open_matches(varve_loader *loader) {
    varve_world *staging = loader->staging;
    loader->match_count = 1;
    for (varve_entity staged = 0; (staged = varve_next_entity(staging, staged));) {
        loader->match_count = varve_slot(staged);
    }
    if (!(loader->matches =
              varve_allocate(&loader->memory, loader->match_count, sizeof *loader->matches, "a loader"))) {
        return VARVE_ERR_MEMORY;
    }
    loader->total = varve_entity_count(staging) - loader->borrowed.count;
    loader->away = varve_lookup(staging, VARVE_AWAY_NAME);
    loader->walk = varve_walk_from(staging, 0);
    for (size_t i = 0; i < loader->report.root_count; i++) {
        varve_loader_counterpart(loader, loader->report.roots[i])->is_root = true;
    }
    varve_borrowed_mark_used(loader);
    return VARVE_OK;
}

static varve_status stage(varve_loader *loader, const varve_content *content) {
    if (loader->has_content) {
        return VARVE_FAIL(varve_world_host(loader->staging), VARVE_ERR_ARGUMENT,
                          "cannot prepare a loader that has had content already");
    }
    loader->has_content = true;
    const varve_load_desc load = {
        .limits = loader->desc.limits, .progress = loader->desc.progress, .report = &loader->report};
    varve_status status = varve_borrowed_make_way(loader, content);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_status loaded = varve_content_load(loader->staging, content, &load);
    /* Instances that are incomplete only for lack of memory must not take the place of whole ones. */
    if (loaded == VARVE_ERR_PARTIAL && loader->ran_out) {
        return VARVE_FAIL(varve_world_host(loader->staging), VARVE_ERR_MEMORY,
                          "out of memory: could not complete the content's entities for a loader");
    }
    if (varve_took_effect(loaded) &&
        ((status = varve_borrowed_yield_to_parts(loader)) != VARVE_OK ||
         (status = check_ids(loader)) != VARVE_OK || (status = open_matches(loader)) != VARVE_OK)) {
        return status;
    }
    return loaded;
}

varve_status varve_loader_prepare(varve_loader *loader, const varve_content *content, varve_error *error) {
    varve_error cause = {VARVE_ERR_ARGUMENT, "cannot prepare a loader that is NULL"};
    if (loader) {
        varve_hold(&loader->holds);
        const varve_status status = stage(loader, content);
        cause = status == VARVE_OK ? (varve_error){0} : *varve_last_error(loader->staging);
        cause.status = status;
        varve_loader_destroy(loader);
    }
    if (error) {
        *error = cause;
    }
    return cause.status;
}

size_t varve_loader_remaining(const varve_loader *loader) {
    return !loader || loader->is_finished ? 0 : VARVE_MAX(loader->total - loader->done_count, 1);
}

static bool has_instances(const varve_content *content) {
    return varve_list_named(content->view.sparse, content->view.sparse_count, VARVE_STUB_NAME) != NULL;
}

varve_status varve_stream_load(varve_world *world, const varve_content *content,
                               const varve_stream_desc *desc) {
    varve_notes_clear_report(desc ? desc->report : NULL);
    varve_status status = varve_world_begin(world, "load content");
    if (status != VARVE_OK) {
        return status;
    }
    varve_loader *loader = create(world, desc, content && has_instances(content));
    if (!loader) {
        return varve_last_error(world)->status;
    }
    varve_error cause;
    varve_host_enter(varve_world_host(world)); /* its callbacks may do no more than those of any load */
    status = varve_loader_prepare(loader, content, &cause);
    varve_host_leave(varve_world_host(world));
    const varve_status committed = varve_took_effect(status) ? varve_loader_commit(loader, 0) : VARVE_OK;
    if (committed != VARVE_OK) {
        status = committed;
    } else if (status != VARVE_OK) {
        varve_report(varve_world_host(world), status, "%s", cause.message);
    }
    varve_loader_destroy(loader);
    return status;
}
