#include "serialize/snapshot/restore.h"

#include "storage/rows.h"

static char *value_in_row(const varve_table *table, const varve_type *type, uint32_t row) {
    return varve_table_cell(table, varve_table_column(table, type->id), row);
}

/* Copies through this world's hooks, as it is they that will destroy the copies. */
static bool add_copy(varve_restore *restore, varve_restore_copy copy, const char *from) {
    varve_world *world = restore->world;
    const varve_component_desc *desc = &copy.type->desc;
    varve_restore_copy *kept = varve_world_scratch(world, 1, sizeof *kept);
    if (!kept ||
        !(copy.values = varve_arena_array(&world->storage.memory, &world->scratch, copy.count, desc->size,
                                          desc->align, "copies of values")) ||
        !varve_type_copy(varve_world_host(world), copy.type, copy.values, from, copy.count)) {
        return false;
    }
    copy.next = restore->copies;
    *kept = copy;
    restore->copies = kept;
    return true;
}

static bool copy_column(varve_restore *restore, const varve_restore_job *job, uint32_t column) {
    for (varve_restore_runs runs = varve_restore_runs_of(restore, job->table, column, job->count);
         varve_restore_next_run(&runs);) {
        for (uint32_t row = runs.first, count; row < runs.end; row += count) {
            count = runs.end - row;
            const char *from = varve_image_span(job->image, column, row, &count);
            if (!add_copy(
                    restore,
                    (varve_restore_copy){
                        .type = job->table->types[column], .table = job->table, .row = row, .count = count},
                    from)) {
                return false;
            }
        }
    }
    return true;
}

bool varve_restore_copy_owned(varve_restore *restore) {
    bool copied = true;
    for (size_t i = 0; i < restore->job_count; i++) {
        const varve_table *table = restore->jobs[i].table;
        for (uint32_t column = 1; copied && table->owns && column < table->column_count; column++) {
            copied = !table->types[column]->owns || copy_column(restore, &restore->jobs[i], column);
        }
    }
    for (size_t i = 0; copied && i < restore->resource_count; i++) {
        const varve_restore_resource *resource = &restore->resources[i];
        copied = !resource->saved || !resource->type->owns ||
                 add_copy(restore, (varve_restore_copy){.type = resource->type, .count = 1},
                          resource->saved->values);
    }
    return copied;
}

void varve_restore_destroy_owned(const varve_restore *restore) {
    for (size_t i = 0; i < restore->job_count; i++) {
        const varve_table *table = restore->jobs[i].table;
        for (uint32_t column = 1; table->owns && column < table->column_count; column++) {
            const varve_type *type = table->types[column];
            for (varve_restore_runs runs = varve_restore_runs_of(restore, table, column, table->rows.count);
                 type->owns && varve_restore_next_run(&runs);) {
                varve_type_destroy(varve_world_host(restore->world), type,
                                   value_in_row(table, type, runs.first), runs.end - runs.first);
            }
        }
    }
}

void varve_restore_place_copies(const varve_restore *restore) {
    for (const varve_restore_copy *copy = restore->copies; copy; copy = copy->next) {
        char *to = copy->table ? value_in_row(copy->table, copy->type, copy->row)
                               : restore->world->resources.items[copy->type->id].value;
        memcpy(to, copy->values, copy->count * copy->type->desc.size);
    }
}

void varve_restore_drop_copies(varve_restore *restore) {
    for (; restore->copies; restore->copies = restore->copies->next) {
        varve_type_destroy(varve_world_host(restore->world), restore->copies->type, restore->copies->values,
                           restore->copies->count);
    }
}
