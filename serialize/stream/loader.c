/* Creating and preparing a loader. Only varve_loader_create and varve_stream_load touch the target world. */
#include "serialize/stream/loader.h"

#include "core/world/id_types.h"
#include "serialize/content/notes.h"

varve_loader *varve_loader_create(varve_world *world, const varve_stream_desc *desc) {
    if (!world) {
        return NULL;
    }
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
    varve_world *staging =
        varve_world_create(&(varve_world_desc){.allocator = memory.allocator, .like = world});
    if (!staging) {
        varve_release(&memory, loader, 1, sizeof *loader);
        varve_report(host, VARVE_ERR_MEMORY, "out of memory: could not copy the world's types for a loader");
        return NULL;
    }
    memory.host = varve_world_host(staging);
    *loader = (varve_loader){.world = world, .staging = staging, .desc = given, .memory = memory};
    return loader;
}

void varve_loader_destroy(varve_loader *loader) {
    if (!loader || !varve_let_go(&loader->holds)) {
        return;
    }
    varve_memory memory = loader->memory;
    memory.host = NULL;
    if (loader->matches) {
        varve_release(&memory, loader->matches, loader->report.entity_count + 1, sizeof *loader->matches);
    }
    varve_file_report_release(&loader->report);
    varve_world_destroy(loader->staging);
    varve_release(&memory, loader, 1, sizeof *loader);
}

/* This also builds the index of ids, which the steps then only read. */
static varve_status check_ids(varve_world *staging) {
    for (varve_entity staged = 0; (staged = varve_next_entity(staging, staged));) {
        const varve_id id = varve_id_of(staging, staged);
        const varve_entity first = varve_find_id(staging, id);
        if (id && first != staged) {
            return VARVE_FAIL(varve_world_host(staging), VARVE_ERR_EXISTS,
                              "cannot load by id: entities %" PRIu32 " and %" PRIu32
                              " of the content both have the id %016" PRIx64,
                              varve_slot(first) - 1, varve_slot(staged) - 1, id);
        }
    }
    return VARVE_OK;
}

static varve_status stage(varve_loader *loader, const varve_content *content) {
    varve_world *staging = loader->staging;
    if (loader->matches || varve_entity_count(staging) > 0) {
        return VARVE_FAIL(varve_world_host(staging), VARVE_ERR_ARGUMENT,
                          "cannot prepare a loader that has had content already");
    }
    const varve_load_desc load = {
        .limits = loader->desc.limits, .progress = loader->desc.progress, .report = &loader->report};
    varve_file_report_release(&loader->report);
    varve_status status = varve_content_load(staging, content, &load);
    if (status != VARVE_OK || (status = check_ids(staging)) != VARVE_OK) {
        return status == VARVE_ERR_PARTIAL ? VARVE_ERR_MEMORY : status; /* the target has none of it */
    }
    loader->away = varve_lookup(staging, VARVE_AWAY_NAME);
    loader->walk = varve_walk_from(staging, 0);
    loader->matches =
        varve_allocate(&loader->memory, loader->report.entity_count + 1, sizeof *loader->matches, "a loader");
    return loader->matches ? VARVE_OK : VARVE_ERR_MEMORY;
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
    return !loader || loader->is_finished ? 0
                                          : VARVE_MAX(loader->report.entity_count - loader->done_count, 1);
}

const varve_file_report *varve_loader_report(const varve_loader *loader) {
    return loader && loader->is_finished ? &loader->report : NULL;
}

varve_status varve_stream_load(varve_world *world, const varve_content *content,
                               const varve_stream_desc *desc, varve_file_report *report) {
    varve_notes_clear_report(report);
    varve_status status = varve_world_begin(world, "load content");
    if (status != VARVE_OK) {
        return status;
    }
    varve_loader *loader = varve_loader_create(world, desc);
    if (!loader) {
        return varve_last_error(world)->status;
    }
    varve_error cause;
    varve_host_enter(varve_world_host(world)); /* its callbacks may do no more than those of any load */
    status = varve_loader_prepare(loader, content, &cause);
    varve_host_leave(varve_world_host(world));
    status = status == VARVE_OK ? varve_loader_commit(loader, 0)
                                : VARVE_FAIL(varve_world_host(world), status, "%s", cause.message);
    if (varve_took_effect(status) && report) {
        *report = loader->report;
        loader->report.memory = NULL;
    }
    varve_loader_destroy(loader);
    return status;
}
