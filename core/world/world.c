#include "core/world/world.h"

#include "core/world/commands.h"
#include "core/world/group.h"

/* ---- Making and ending ---- */

static varve_status complete_desc(varve_host *host, varve_world_desc *desc) {
    if (!desc->allocator.allocate != !desc->allocator.release) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "an allocator needs both allocate and release");
    }
    if (desc->chunk_size != 0 && desc->chunk_size < VARVE_MIN_CHUNK_SIZE) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "chunk_size %zu is under the least, %u bytes",
                          desc->chunk_size, VARVE_MIN_CHUNK_SIZE);
    }
    if (desc->chunk_size > VARVE_MAX_CHUNK_SIZE) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "chunk_size %zu is past the limit of %u bytes",
                          desc->chunk_size, VARVE_MAX_CHUNK_SIZE);
    }
    if (desc->max_slot > VARVE_MAX_SLOT) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "max_slot %" PRIu32 " is past the limit of %u",
                          desc->max_slot, VARVE_MAX_SLOT);
    }
    desc->allocator = desc->allocator.allocate ? desc->allocator : varve_default_allocator();
    desc->chunk_size =
        desc->chunk_size ? varve_align_up(desc->chunk_size, VARVE_CACHE_LINE) : VARVE_DEFAULT_CHUNK_SIZE;
    desc->max_slot = desc->max_slot ? desc->max_slot : VARVE_DEFAULT_MAX_SLOT;
    return VARVE_OK;
}

static void detach_all(varve_world *world) {
    while (world->attachments) {
        varve_attachment *attachment = world->attachments;
        world->attachments = attachment->next;
        attachment->kind->detach(attachment, world);
    }
}

static void release_world(varve_world *world) {
    varve_memory memory = {.allocator = world->storage.memory.allocator};
    /* Destroy hooks run from here on, and find the world closed to changes. All values go before what a value
     * may own or use, such as a buffer, and resources are the last of them. */
    varve_host_enter(varve_world_host(world));
    varve_storage_destroy_values(&world->storage);
    varve_commands_empty_all(world);
    varve_resources_discard(world);
    varve_commands_discard_all(world);
    detach_all(world); /* what those hooks have attached, as by looking for a name */
    varve_observers_discard(world);
    varve_removals_discard(world);
    VARVE_DISCARD(&world->storage.memory, &world->bookmarks);
    varve_arena_discard(&world->storage.memory, &world->scratch);
    varve_query_cache_discard(&world->queries);
    varve_storage_discard(&world->storage);
    varve_release(&memory, world, 1, sizeof *world);
}

varve_world *varve_world_create(const varve_world_desc *desc) {
    varve_world_desc complete = desc ? *desc : (varve_world_desc){0};
    varve_host host = {.on_error = complete.on_error, .user = complete.user};
    if (complete_desc(&host, &complete) != VARVE_OK) {
        return NULL;
    }
    varve_memory memory = {.allocator = complete.allocator, .host = &host};
    varve_world *world = varve_allocate(&memory, 1, sizeof *world, "a world");
    if (!world) {
        return NULL;
    }
    world->queries.storage = &world->storage;
    /* So that another world's placeholders are unlikely to pass for this one's. */
    varve_atomic_store(&world->batch_count, (uint32_t)varve_map_home((uintptr_t)world));
    if (!varve_storage_init(&world->storage, &complete) ||
        !varve_world_register_first_types(world, complete.like)) {
        release_world(world);
        return NULL;
    }
    return world;
}

void varve_world_destroy(varve_world *world) {
    if (varve_world_begin(world, "destroy a world") != VARVE_OK) {
        return;
    }
    if (varve_is_busy(&world->stepping) || varve_query_cache_is_held(&world->queries)) {
        varve_report(varve_world_host(world), VARVE_ERR_BUSY, "cannot destroy a world during %s",
                     varve_is_busy(&world->stepping) ? "its step" : "varve_each");
        return;
    }
    detach_all(world);
    release_world(world);
}

void varve_world_attach(varve_world *world, varve_attachment *attachment, const varve_attachment_kind *kind) {
    *attachment = (varve_attachment){kind, world->attachments};
    world->attachments = attachment;
}

void varve_world_remove_attachment(varve_world *world, const varve_attachment *attachment) {
    varve_attachment **link = &world->attachments;
    while (*link != attachment) {
        link = &(*link)->next;
    }
    *link = attachment->next;
}

varve_attachment *varve_world_attachment(const varve_world *world, const varve_attachment_kind *kind) {
    varve_attachment *attachment = world->attachments;
    while (attachment && attachment->kind != kind) {
        attachment = attachment->next;
    }
    return attachment;
}

void *varve_world_ensure_attachment(varve_world *world, const varve_attachment_kind *kind, size_t size,
                                    const char *purpose) {
    varve_attachment *attachment = varve_world_attachment(world, kind);
    if (!attachment && (attachment = varve_allocate(&world->storage.memory, 1, size, purpose))) {
        varve_world_attach(world, attachment, kind);
    }
    return attachment;
}

const varve_error *varve_last_error(const varve_world *world) {
    static const varve_error no_world = {VARVE_ERR_ARGUMENT, "the world is NULL"};
    return world ? &world->storage.host.error : &no_world;
}

uint64_t varve_world_epoch(const varve_world *world) {
    return world ? world->epoch : 0;
}

/* All that is kept up to date from dirty tracking. */
static varve_status validate_caches(varve_world *world) {
    for (const varve_attachment *attachment = world->attachments; attachment; attachment = attachment->next) {
        const varve_status status =
            attachment->kind->validate ? attachment->kind->validate(attachment, world) : VARVE_OK;
        if (status != VARVE_OK) {
            return status;
        }
    }
    const char *broken = varve_resources_check(world);
    if (!broken && world->check_hashes) {
        broken = world->check_hashes(world);
    }
    return broken
               ? VARVE_FAIL(
                     varve_world_host(world), VARVE_ERR_MISMATCH,
                     "a value was written without a stamp, or the checksum's cache is corrupt: expected %s",
                     broken)
               : VARVE_OK;
}

varve_status varve_world_validate(varve_world *world) {
    varve_status status = varve_world_begin(world, "validate a world");
    status = status == VARVE_OK ? varve_storage_validate(&world->storage) : status;
    status = status == VARVE_OK ? varve_query_cache_validate(&world->queries) : status;
    status = status == VARVE_OK ? varve_group_validate(world) : status;
    status = status == VARVE_OK ? varve_links_validate(&world->storage) : status;
    return status == VARVE_OK ? validate_caches(world) : status;
}

/* ---- The outline of a structural call ---- */

static VARVE_NEVER_INLINE varve_status refuse_as_busy(varve_world *world, const char *action,
                                                      const char *advice) {
    varve_host *host = varve_world_host(world);
    if (world->setup) {
        return VARVE_FAIL(host, VARVE_ERR_BUSY,
                          "cannot %s from inside a module's set-up: do that once the module is loaded",
                          action);
    }
    return VARVE_FAIL(host, VARVE_ERR_BUSY, "cannot %s from inside %s, or %s", action,
                      host->parallel ? "a parallel system or loop: use an exclusive system"
                                     : "an observer, hook or callback: do that afterwards",
                      advice);
}

varve_status varve_world_begin(varve_world *world, const char *action) {
    return varve_world_begin_advising(world, action, "use a command buffer if there is a varve_defer_ call");
}

varve_status varve_world_begin_advising(varve_world *world, const char *action, const char *advice) {
    if (!world) {
        return VARVE_ERR_ARGUMENT;
    }
    if (varve_host_is_busy(varve_world_host(world))) {
        return refuse_as_busy(world, action, advice);
    }
    varve_spawn_cache_clear(&world->spawn_cache);
    return VARVE_OK;
}

varve_status varve_world_end(varve_world *world, varve_status status) {
    varve_storage_release_reserved(&world->storage);
    varve_removals_release_reserved(world);
    varve_arena_reset(&world->scratch);
    if (VARVE_UNLIKELY(world->scene_hooks)) {
        if (world->scene_hooks->is_held) {
            return status;
        }
        const varve_status synced = world->scene_hooks->sync(world);
        status = status == VARVE_OK ? synced : status;
    }
    const varve_status reacted = world->reactions ? varve_commands_react(world) : VARVE_OK;
    return status == VARVE_OK ? reacted : status;
}

varve_status varve_world_check_entity(varve_world *world, varve_entity entity) {
    varve_host *host = varve_world_host(world);
    if (varve_is_alive(world, entity)) {
        return VARVE_OK;
    }
    if (entity == 0) {
        return VARVE_FAIL(host, VARVE_ERR_STALE, "the null entity is not alive");
    }
    if (varve_is_placeholder(entity)) {
        return VARVE_FAIL(host, VARVE_ERR_STALE,
                          VARVE_ENTITY_FORMAT
                          " is not alive: it is a placeholder, good only in its own command buffer",
                          VARVE_ENTITY_PARTS(entity));
    }
    return VARVE_FAIL(host, VARVE_ERR_STALE, VARVE_ENTITY_FORMAT " is not alive: its handle is stale",
                      VARVE_ENTITY_PARTS(entity));
}

varve_status varve_check_component(const varve_world *world, varve_host *host, varve_component component) {
    if (varve_type_of(&world->storage, component)) {
        return VARVE_OK;
    }
    const char *cause = component.id == 0                              ? "it is the null component"
                        : component.id < world->storage.registry.count ? "it was unregistered"
                                                                       : "it is not registered in this world";
    return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "unknown component %" PRIu32 ": %s", component.id, cause);
}

varve_status varve_world_check_flags(varve_world *world, uint32_t flags, uint32_t allowed, const char *call) {
    if (flags & ~allowed) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "flags 0x%" PRIx32 " are not for %s",
                          flags & ~allowed, call);
    }
    return VARVE_OK;
}

/* ---- Tables, kept in step with queries ---- */

varve_status varve_world_table(varve_world *world, const varve_component *components, size_t count,
                               varve_table **table) {
    varve_storage *storage = &world->storage;
    if ((*table = varve_table_find(storage, components, count))) {
        return VARVE_OK;
    }
    varve_status status = varve_table_create(storage, components, count, table);
    if (status != VARVE_OK) {
        return status;
    }
    status = varve_group_check_table(&storage->host, *table);
    if (status != VARVE_OK || !varve_query_cache_admit(&world->queries, *table)) {
        varve_table_discard(storage, *table);
        return status != VARVE_OK ? status : VARVE_ERR_MEMORY;
    }
    varve_table_link(storage, *table);
    return VARVE_OK;
}

varve_status varve_world_neighbour(varve_world *world, varve_table *table, varve_component component,
                                   varve_table **neighbour) {
    const bool adds = !varve_table_has(table, component.id);
    if ((*neighbour = varve_table_edge(&world->storage, table, component.id, adds))) {
        return VARVE_OK;
    }
    varve_component *components = varve_world_scratch(world, table->column_count, sizeof *components);
    if (!components) {
        return VARVE_ERR_MEMORY;
    }
    size_t count = 0;
    for (uint32_t i = 1; i < table->column_count; i++) {
        if (table->columns[i].id != component.id) {
            components[count++].id = table->columns[i].id;
        }
    }
    if (adds) {
        components[count++] = component;
    }
    return varve_world_table(world, components, count, neighbour);
}

void varve_world_sweep_tables(varve_world *world) {
    varve_query_cache_sweep(&world->queries);
    varve_tables_sweep(&world->storage);
}
