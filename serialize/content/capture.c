/* The calls that capture content: their arguments, and the order of the steps in capturer.h. */
#include "serialize/content/capture.h"

#include "core/links/persistent_id.h"
#include "serialize/content/capturer.h"
#include "serialize/content/ids.h"
#include "serialize/content/level.h"

/* New ids follow from the seed and from handles, so under other handles it would give old ids again. */
static void choose_ignored(const varve_capturer *work) {
    for (size_t i = 0; i < work->catalogue.entries.count; i++) {
        varve_catalogue_entry *entry = work->catalogue.entries.items[i];
        entry->is_ignored =
            (varve_capture_is_level(work) && varve_is_running_state(entry->name)) ||
            (work->instances && varve_is_link_state(entry->name)) ||
            (!varve_capture_has_handles(work) && strcmp(entry->name, VARVE_ID_SEED_NAME) == 0);
    }
}

static varve_status check_desc(const varve_save_desc *desc, varve_host *host) {
    const uint32_t foreign =
        desc->flags & ~(uint32_t)(VARVE_SAVE_HANDLES | VARVE_SAVE_LOSSY | VARVE_SAVE_LEVEL);
    if (foreign) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "flags 0x%" PRIx32 " are not for a save", foreign);
    }
    if ((desc->flags & VARVE_SAVE_LEVEL) && (desc->flags & VARVE_SAVE_HANDLES)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "a level has no handles, so VARVE_SAVE_LEVEL cannot go with VARVE_SAVE_HANDLES");
    }
    return varve_check_list(host, desc->roots, desc->root_count, "roots");
}

static varve_status finish_level(varve_capturer *work) {
    varve_host *host = &work->transfer->host;
    varve_world *world = work->transfer->world;
    const varve_catalogue_entry *parts = varve_catalogue_named(&work->catalogue, VARVE_PART_NAME);
    if (!world && parts && parts->saved) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "a level with linked instances cannot come from a snapshot: save the world itself");
    }
    varve_status status = varve_level_finish(work->content, &work->catalogue);
    if (status == VARVE_OK && work->instances &&
        (status = work->instances->pack_level(world, work->content)) != VARVE_OK &&
        host->error.status == VARVE_OK) {
        host->error = *varve_last_error(world);
    }
    return status;
}

static varve_status fill_content(varve_capturer *work, varve_notes *notes) {
    varve_content *content = work->content;
    const char *schema = work->desc->schema;
    content->view.is_level = varve_capture_is_level(work);
    if ((schema && !(content->view.schema = varve_content_take_text(content, schema, strlen(schema)))) ||
        !varve_source_open(&work->source, &work->transfer->memory, &work->arena)) {
        return VARVE_ERR_MEMORY;
    }
    varve_status status =
        varve_number_entities(&work->numbering, &work->source, work->desc, content, &work->arena);
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_capture_count_values(work) || !varve_capture_count_sparse_values(work)) {
        return VARVE_ERR_MEMORY;
    }
    choose_ignored(work);
    status = varve_catalogue_publish(&work->catalogue, content, work->desc->flags & VARVE_SAVE_LOSSY);
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_capture_fill_blocks(work) || !varve_capture_fill_lists(work) ||
        !varve_capture_fill_resources(work) || !varve_catalogue_report(&work->catalogue, notes) ||
        !varve_note_renewed_ids(notes, work->renewed_ids)) {
        return varve_content_status(content);
    }
    status = varve_content_order(content);
    if (status == VARVE_OK && varve_capture_is_level(work)) {
        status = finish_level(work);
    }
    return status == VARVE_OK ? varve_content_seal(content, !work->lends) : status;
}

/* Ends with the content in work->content, or with none if there is a target or a failure. */
static varve_status run(varve_capturer *work, const varve_save_target *target) {
    varve_transfer *transfer = work->transfer;
    varve_notes *notes = NULL;
    varve_status status = check_desc(work->desc, &transfer->host);
    if (status != VARVE_OK) {
        return status;
    }
    status = VARVE_ERR_MEMORY;
    if (varve_notes_open(&transfer->memory, work->desc->report, &notes) &&
        (work->content = varve_content_create(transfer, 0))) {
        work->catalogue.space = (varve_workspace){&transfer->memory, &work->arena, &work->content->allowance};
        status = fill_content(work, notes);
        varve_catalogue_discard(&work->catalogue);
        VARVE_DISCARD(&transfer->memory, &work->numbering.runs);
        varve_arena_discard(&transfer->memory, &work->arena);
    }
    if (status == VARVE_OK && target) {
        status = target->write(work->content, transfer, target->user);
    }
    varve_notes_close(notes, status == VARVE_OK, varve_content_inspect(work->content)->entity_count,
                      work->desc->report);
    if (status != VARVE_OK || target) {
        varve_content_destroy(work->content);
        work->content = NULL;
    }
    return status;
}

static const varve_save_desc *prepare_desc(const varve_save_desc *desc) {
    static const varve_save_desc defaults;
    varve_notes_clear_report(desc ? desc->report : NULL);
    return desc ? desc : &defaults;
}

/* Brings up to date what the content is to have. Subtrees and levels have no external state. A level's
 * roots may gain the named prefabs that they refer to. */
static varve_status prepare_world(varve_world *world, varve_save_desc *desc, size_t *renewed_ids) {
    if (!(desc->flags & VARVE_SAVE_LEVEL)) {
        return desc->root_count == 0 ? varve_world_save_external(world, VARVE_TO_READ) : VARVE_OK;
    }
    varve_status status = check_desc(desc, varve_world_host(world));
    const varve_instance_hooks *instances = varve_instance_hooks_of(world);
    if (status == VARVE_OK && instances) {
        status = instances->before_level(world, desc);
    }
    if (status == VARVE_OK) {
        status = varve_ids_give(world, desc->roots, desc->root_count, renewed_ids);
    }
    return varve_took_effect(status) ? VARVE_OK : status;
}

static varve_status capture_world(varve_world *world, const varve_save_desc *desc,
                                  const varve_save_target *target, const varve_outsiders *outsiders,
                                  varve_content **content) {
    desc = prepare_desc(desc);
    const char *verb = target ? "save" : "capture content";
    varve_status status = varve_world_begin(world, verb);
    size_t renewed_ids = 0;
    varve_save_desc wider = *desc;
    if (status != VARVE_OK || (status = prepare_world(world, &wider, &renewed_ids)) != VARVE_OK) {
        return status;
    }
    varve_transfer transfer;
    varve_transfer_begin(&transfer, world, desc->limits, desc->progress);
    varve_capturer work = {
        .transfer = &transfer,
        .desc = outsiders->count > 0 ? desc : &wider,
        .instances = desc->flags & VARVE_SAVE_LEVEL ? varve_instance_hooks_of(world) : NULL,
        .source.view = varve_view_of_world(world),
        .lends = target && target->accepts_lent && !(desc->flags & VARVE_SAVE_LEVEL),
        .renewed_ids = renewed_ids + outsiders->renewed_ids,
        .away = outsiders->count > 0 ? varve_storage_lookup(&world->storage, VARVE_AWAY_NAME) : NULL,
        .numbering = {.outsiders = outsiders->items, .outsider_count = outsiders->count}};
    status = run(&work, target);
    *content = work.content;
    return varve_transfer_end(&transfer, status, verb, target ? target->path : NULL, NULL);
}

varve_status varve_save_with(varve_world *world, const varve_save_desc *desc,
                             const varve_save_target *target) {
    varve_content *none;
    return capture_world(world, desc, target, &(varve_outsiders){0}, &none);
}

varve_content *varve_capture_with_outsiders(varve_world *world, const varve_save_desc *desc,
                                            const varve_outsiders *outsiders) {
    varve_content *content = NULL;
    capture_world(world, desc, NULL, outsiders, &content);
    return content;
}

varve_content *varve_content_capture(varve_world *world, const varve_save_desc *desc) {
    return varve_capture_with_outsiders(world, desc, &(varve_outsiders){0});
}

varve_content *varve_content_capture_snapshot(const varve_snapshot *snapshot, const varve_save_desc *desc,
                                              varve_error *error) {
    desc = prepare_desc(desc);
    varve_transfer transfer;
    varve_transfer_begin(&transfer, NULL, desc->limits, desc->progress);
    varve_capturer work = {.transfer = &transfer, .desc = desc, .source.view.saved = snapshot};
    varve_status status = snapshot
                              ? varve_transfer_use_allocator(&transfer, snapshot->store->memory.allocator)
                              : VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "the snapshot is NULL");
    if (status == VARVE_OK) {
        varve_snapshot_enter(snapshot);
        status = run(&work, NULL);
        varve_snapshot_leave(snapshot);
    }
    varve_transfer_end(&transfer, status, "capture content", NULL, error);
    return work.content;
}
