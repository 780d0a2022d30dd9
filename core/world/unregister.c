/* Unregistering a component type, along with its values, tables, commands and observers. */
#include "core/world/bulk_edit.h"
#include "core/world/commands.h"
#include "core/world/detached_type.h"
#include "core/world/kept.h"

enum {
    FEW_TABLES = 256 /* up to this many are taken out of their lists one by one, and more in one sweep */
};

void varve_world_before_retype(varve_world *world) {
    for (varve_attachment *attachment = world->attachments; attachment; attachment = attachment->next) {
        if (attachment->kind->before_retype) {
            attachment->kind->before_retype(attachment, world);
        }
    }
}

void varve_world_after_retype(varve_world *world) {
    for (varve_attachment *attachment = world->attachments; attachment; attachment = attachment->next) {
        if (attachment->kind->after_retype) {
            attachment->kind->after_retype(attachment, world);
        }
    }
}

static varve_status check_unregister(varve_world *world, varve_component component) {
    varve_status status = varve_world_check_component(world, component);
    if (status != VARVE_OK || (status = varve_busy_check(&world->rolling_back, varve_world_host(world),
                                                         "unregister a component type", NULL)) != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_type_of(&world->storage, component);
    if (component.id <= VARVE_BUILT_IN_TYPES) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "component '%s' is built in and cannot be unregistered", type->desc.name);
    }
    const bool has_members = world->storage.registry.items[component.id].member_count > 0;
    for (uint32_t id = component.id + 1; has_members && id < world->storage.registry.count; id++) {
        const varve_type *member = world->storage.registry.items[id].type;
        if (member && member->base == type) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_BUSY,
                              "cannot unregister component '%s' while it is the base of '%s'",
                              type->desc.name, member->desc.name);
        }
    }
    for (uint32_t id = component.id + 1; varve_type_has_hooks(type) && id < world->storage.registry.count;
         id++) {
        const varve_type *queue = world->storage.registry.items[id].type;
        if (queue && queue->event && queue->event->name_hash == type->name_hash) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_BUSY,
                              "cannot unregister component '%s' before varve_events_close", type->desc.name);
        }
    }
    if (varve_type_has_hooks(type) && (type->references > 1 || varve_commands_mention(world, component))) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_BUSY,
                          "cannot unregister component '%s' while a %s holds values that need its hooks",
                          type->desc.name, type->references > 1 ? "snapshot" : "command buffer");
    }
    return world->scene_hooks ? world->scene_hooks->check_unregister(world, component) : VARVE_OK;
}

/* Frees the tables of a component, which have no rows. It ends no iterator. */
static void drop_tables(varve_world *world, uint32_t id) {
    const varve_table_list *tables = &world->storage.registry.items[id].tables;
    if (tables->count > FEW_TABLES) {
        for (size_t i = 0; i < tables->count; i++) {
            tables->items[i]->doomed = true;
        }
        varve_world_free_doomed(world);
    }
    while (tables->count > 0) {
        varve_table *table = tables->items[tables->count - 1];
        varve_query_cache_remove(&world->queries, table);
        varve_table_drop(&world->storage, table, id);
    }
}

static varve_status unregister(varve_world *world, varve_component component) {
    varve_storage *storage = &world->storage;
    const varve_registration *registration = &storage->registry.items[component.id];
    const varve_table_list *tables =
        varve_type_is_sparse(registration->type) ? &storage->tables : &registration->tables;
    const varve_status status = varve_bulk_edit_remove(world, varve_select_tables(tables), component);
    if (status != VARVE_OK) {
        return status;
    }
    varve_storage_release_reserved(storage);
    varve_commands_forget(world, component);
    varve_resources_drop(world, component);
    varve_observers_forget(world, component);
    drop_tables(world, component.id);
    storage->head.structure++;
    varve_storage_unregister(storage, component.id);
    varve_kept_forget_types(world);
    return VARVE_OK;
}

/* A twin may have a twin of its own. Each pass checks the whole chain and unregisters its last type. */
static varve_status unregister_with_twins(varve_world *world, varve_component component) {
    varve_world_before_retype(world);
    varve_component last;
    varve_status status;
    do {
        varve_component twin = component;
        do {
            last = twin;
            status = check_unregister(world, last);
        } while (status == VARVE_OK && (twin = varve_detached_type(world, last)).id);
        status = status == VARVE_OK ? unregister(world, last) : status;
    } while (status == VARVE_OK && last.id != component.id);
    varve_world_after_retype(world);
    return status;
}

varve_status varve_unregister(varve_world *world, varve_component component) {
    const varve_status status = varve_world_begin(world, "unregister a component type");
    return status == VARVE_OK ? varve_world_end(world, unregister_with_twins(world, component)) : status;
}

void varve_world_forget_types(varve_world *world, uint32_t first_id) {
    varve_storage *storage = &world->storage;
    varve_storage_release_reserved(storage);
    for (; storage->registry.count > first_id; storage->registry.count--) {
        const uint32_t id = (uint32_t)storage->registry.count - 1;
        if (storage->registry.items[id].type) {
            drop_tables(world, id);
            varve_storage_unregister(storage, id);
        }
    }
    world->resources.count = VARVE_MIN(world->resources.count, first_id);
}
