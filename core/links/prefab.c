/* Copying subtrees. The subtree is first listed, parents first, in scratch memory. Its
 * entities are grouped by destination table, since a table may be reserved in only once. */
#include "core/links/prefab.h"

#include "core/links/hierarchy.h"
#include "core/links/inheritance.h"
#include "core/links/instance_hooks.h"
#include "core/links/persistent_id.h"
#include "core/links/prefab_sparse.h"
#include "core/world/lifecycle.h"
#include "core/world/scratch_memory.h"
#include "storage/rows.h"

typedef struct group {
    varve_table *table;
    struct group *next;
    uint32_t size;      /* how many nodes it has */
    uint32_t first_row; /* of its copies */
    struct node *first, *last;
    varve_staged *staged; /* per column, once copying has begun */
} group;

typedef struct node {
    varve_entity entity;
    group *group;
    struct node *next; /* in its group */
} node;

typedef struct plan {
    varve_world *world;
    varve_memory scratch; /* for the maps */
    node *nodes;
    size_t node_count;
    group *groups;
    varve_map group_of; /* by table */
    varve_map node_of;  /* by entity, for copies */
    varve_entity *copy; /* the handles of the copy at hand, per node */
    varve_sparse_originals sparse;
} plan;

/* ---- Listing ---- */

/* The keys are addresses or handles, not hashes, so the first match is the right one. */
static void *look_up(const varve_map *map, uint64_t key) {
    return varve_map_next(map, key, &(size_t){0});
}

/* Makes room for a node per entity of the subtree. */
static varve_status open_plan(plan *work, varve_world *world, varve_entity root) {
    *work = (plan){.world = world, .scratch = varve_scratch_memory(world)};
    const varve_status status = varve_world_check_entity(world, root);
    if (status != VARVE_OK) {
        return status;
    }
    size_t count = 0;
    for (uint32_t slot = varve_slot(root); slot;
         slot = varve_next_below(&world->storage.index, varve_slot(root), slot)) {
        count++;
    }
    work->nodes = varve_world_scratch(world, count, sizeof *work->nodes);
    return work->nodes ? VARVE_OK : VARVE_ERR_MEMORY;
}

static varve_status add_node(plan *work, varve_entity entity, varve_table *table) {
    group *members = look_up(&work->group_of, (uintptr_t)table);
    node *added = &work->nodes[work->node_count++];
    if (members) {
        members->last->next = added;
    } else {
        members = varve_world_scratch(work->world, 1, sizeof *members);
        if (!members || !varve_map_reserve(&work->scratch, &work->group_of, 1, "a subtree")) {
            return VARVE_ERR_MEMORY;
        }
        *members = (group){.table = table, .next = work->groups, .first = added};
        work->groups = members;
        varve_map_insert(&work->group_of, (uintptr_t)table, members);
    }
    *added = (node){entity, members, NULL};
    members->last = added;
    members->size++;
    return VARVE_OK;
}

static varve_status reserve_rows(const plan *work, size_t times) {
    varve_status status = VARVE_OK;
    for (const group *members = work->groups; members && status == VARVE_OK; members = members->next) {
        status = varve_table_reserve(&work->world->storage, members->table, members->size * times);
    }
    return status;
}

/* ---- Copying ---- */

typedef struct order {
    varve_entity source, parent;
    size_t count;
    bool instantiates;
    varve_entity before; /* among the parent's children; 0 is last */
    bool is_unannounced;
} order;

/* Leaves out all that makes an entity part of a prefab, and the name of its root. */
static varve_status strip(const varve_inheritance *rules, varve_table **table, bool is_root) {
    const varve_inherited_tag *prefab = varve_inheritance_find(rules, VARVE_PREFAB);
    varve_component dropped[2 + VARVE_INHERITED_ROLES] = {VARVE_PREFAB};
    size_t count = 1;
    if (is_root) {
        dropped[count++] = VARVE_NAME;
    }
    if (prefab) {
        dropped[count++] = prefab->source;
        dropped[count++] = prefab->marker;
        dropped[count++] = prefab->kept;
    }
    varve_status status = VARVE_OK;
    for (size_t i = 0; status == VARVE_OK && i < count; i++) {
        status = varve_table_with_tag(rules->world, table, dropped[i], false);
    }
    return status;
}

static varve_status list_sources(plan *work, const order *wanted) {
    varve_world *world = work->world;
    const uint32_t root = varve_slot(wanted->source);
    varve_inheritance rules;
    varve_status status = varve_inheritance_open(&rules, world);
    varve_inheritance_begin(&rules, root, wanted->parent);
    for (uint32_t slot = root; slot && status == VARVE_OK;
         slot = varve_next_below(&world->storage.index, root, slot)) {
        const varve_entity entity = varve_handle_at(&world->storage.index, slot);
        varve_table *table = varve_entity_table(world, entity);
        if (wanted->instantiates) {
            status = strip(&rules, &table, slot == root);
        }
        if (status == VARVE_OK && rules.count > 0) {
            status = varve_inheritance_step(&rules, slot, &table);
        }
        if (status == VARVE_OK && varve_sparse_count(&world->storage, slot) > 0) {
            status = varve_sparse_originals_add(world, &work->sparse, entity, work->node_count);
        }
        status = status == VARVE_OK ? add_node(work, entity, table) : status;
    }
    if (status != VARVE_OK ||
        !varve_map_reserve(&work->scratch, &work->node_of, work->node_count, "a subtree")) {
        return status != VARVE_OK ? status : VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < work->node_count; i++) {
        varve_map_insert(&work->node_of, work->nodes[i].entity, &work->nodes[i]);
    }
    return VARVE_OK;
}

/* Reserves slots for all copies, and links for them and for their parent. */
static varve_status reserve_slots(const plan *work, const order *wanted) {
    varve_storage *storage = &work->world->storage;
    if (wanted->count > storage->index.max_slot / work->node_count) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_LIMIT,
                          "%zu copies of %zu entities are past the limit (max_slot) of %" PRIu32,
                          wanted->count, work->node_count, storage->index.max_slot);
    }
    const size_t total = wanted->count * work->node_count;
    const varve_status status = varve_index_reserve(&storage->contents, &storage->index, total);
    if (status != VARVE_OK || (!wanted->parent && work->node_count == 1)) {
        return status;
    }
    return varve_hierarchy_reserve_children(storage, wanted->parent, total) ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* Plain values are staged for one copy of the subtree, and owning ones for all. */
static varve_status stage_column(varve_world *world, const group *members, uint32_t column, size_t count) {
    const varve_type *type = members->table->types[column];
    if (varve_type_is_move_only(type)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "cannot copy " VARVE_ENTITY_FORMAT ": its component '%s' is move-only",
                          VARVE_ENTITY_PARTS(members->first->entity), type->desc.name);
    }
    const size_t times = type->owns ? count : 1;
    char *next = varve_arena_array(&world->storage.memory, &world->scratch, times * members->size,
                                   type->desc.size, type->desc.align, "copies of values");
    if (!next) {
        return VARVE_ERR_MEMORY;
    }
    varve_staged *staged = &members->staged[column];
    *staged = (varve_staged){type, next, type->desc.size, 0};
    for (size_t i = 0; i < times; i++) {
        for (const node *each = members->first; each; each = each->next, next += type->desc.size) {
            /* The original may lack a tag that its copy inherits. */
            const void *value = varve_get(world, each->entity, (varve_component){type->id});
            value = value ? value : type->initial;
            if (!varve_type_copy(varve_world_host(world), type, next, value, 1)) {
                return VARVE_ERR_MEMORY;
            }
            staged->copies += type->owns;
        }
    }
    return VARVE_OK;
}

static varve_status stage(plan *work, size_t count) {
    varve_status status = varve_sparse_originals_stage(work->world, &work->sparse, work->node_count, count);
    for (group *members = work->groups; members && status == VARVE_OK; members = members->next) {
        const uint32_t column_count = members->table->column_count;
        members->first_row = members->table->rows.count;
        members->staged = varve_allocate(&work->scratch, column_count, sizeof *members->staged, "a subtree");
        status = members->staged ? VARVE_OK : VARVE_ERR_MEMORY;
        for (uint32_t column = 1; column < column_count && status == VARVE_OK; column++) {
            status = stage_column(work->world, members, column, count);
        }
    }
    for (const group *members = work->groups; status != VARVE_OK && members && members->staged;
         members = members->next) {
        varve_unstage(work->world, members->staged, members->table->column_count);
    }
    if (status != VARVE_OK) {
        varve_sparse_originals_unstage(work->world, &work->sparse);
    }
    return status;
}

static void fill_column(varve_storage *storage, const group *members, const varve_staged *staged) {
    varve_table *table = members->table;
    if (staged->copies || members->size == 1) {
        varve_table_fill(storage, table, staged->type->id, members->first_row, staged->data,
                         staged->copies ? staged->stride : 0);
        return;
    }
    const varve_column_layout *column = varve_table_column(table, staged->type->id);
    assert(column->id != 0 && (table->rows.count - members->first_row) % members->size == 0);
    uint32_t member = 0;
    for (uint32_t row = members->first_row; row < table->rows.count;) {
        const varve_row_run run = varve_table_run_at(storage, table, row);
        for (uint32_t at = run.first; at < run.end; at++, row++) {
            varve_copy_value(varve_detail_cell(run.chunk, column, at), staged->data + member * staged->stride,
                             column->size);
            member = member + 1 < members->size ? member + 1 : 0;
        }
        varve_stamp_added(storage, run.chunk, column, run.first, run.end);
    }
}

static varve_entity to_copy(varve_entity entity, void *user) {
    const plan *work = user;
    const node *original = look_up(&work->node_of, entity);
    return original ? work->copy[original - work->nodes] : entity;
}

/* Links the copy at hand, and points its references at its own parts. */
static void join_copy(plan *work, const order *wanted) {
    varve_world *world = work->world;
    for (size_t i = 0; i < work->node_count; i++) {
        const varve_entity above =
            i ? to_copy(varve_parent(world, work->nodes[i].entity), work) : wanted->parent;
        if (above) {
            varve_hierarchy_link(world, varve_slot(work->copy[i]), varve_slot(above),
                                 i ? 0 : varve_slot(wanted->before));
        }
        const varve_table *table = work->nodes[i].group->table;
        for (uint32_t column = 1; column < table->column_count; column++) {
            const varve_type *type = table->types[column];
            if (type->shape.has_entities) {
                void *value = (void *)varve_get(world, work->copy[i], (varve_component){type->id});
                varve_shape_remap(&type->shape, value, 1, to_copy, work);
            }
            varve_world_show_arrival(world, work->copy[i], type->id);
        }
    }
}

void varve_announce_copy(varve_world *world, varve_entity root) {
    const varve_index *index = &world->storage.index;
    for (uint32_t slot = varve_slot(root); slot && world->observers.list.count > 0;
         slot = varve_next_below(index, varve_slot(root), slot)) {
        varve_birth_announce(world, varve_handle_at(index, slot));
    }
}

/* Handles and rows are issued copy by copy, so making many copies at once gives the same world as making them
 * one at a time. */
static void commit(plan *work, const order *wanted, varve_entity *handles) {
    varve_world *world = work->world;
    varve_storage *storage = &world->storage;
    for (size_t copy = 0, made = 0; copy < wanted->count; copy++) {
        for (size_t i = 0; i < work->node_count; i++, made++) {
            varve_table *table = work->nodes[i].group->table;
            const uint32_t location = varve_table_open_row(storage, table);
            handles[made] = varve_index_issue(&storage->head, &storage->index, location);
            varve_table_append(storage, table, varve_chunk_at(storage, location), handles[made]);
        }
    }
    for (const group *members = work->groups; members; members = members->next) {
        for (uint32_t column = 1; column < members->table->column_count; column++) {
            fill_column(storage, members, &members->staged[column]);
        }
    }
    for (size_t copy = 0; copy < wanted->count; copy++) {
        work->copy = handles + copy * work->node_count;
        varve_sparse_originals_insert(world, &work->sparse, work->copy, to_copy, work);
        join_copy(work, wanted);
    }
    if (work->sparse.first) {
        varve_ids_renew(world, handles, wanted->count * work->node_count);
        const varve_instance_hooks *instances = varve_instance_hooks_of(world);
        if (instances) {
            instances->copied(world, handles, work->node_count, wanted->count, wanted->instantiates);
        }
    }
    for (size_t copy = 0; !wanted->is_unannounced && copy < wanted->count; copy++) {
        varve_announce_copy(world, handles[copy * work->node_count]);
    }
}

static varve_status copy_subtree(varve_world *world, const order *wanted, varve_entity *roots) {
    plan work;
    varve_status status = open_plan(&work, world, wanted->source);
    if (status != VARVE_OK ||
        (wanted->parent && (status = varve_world_check_entity(world, wanted->parent)) != VARVE_OK)) {
        return status;
    }
    if (wanted->instantiates && !varve_has(world, wanted->source, VARVE_PREFAB)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          VARVE_ENTITY_FORMAT
                          " is not a prefab: make it one with varve_set_prefab, or clone it",
                          VARVE_ENTITY_PARTS(wanted->source));
    }
    if (wanted->count == 0 || (status = list_sources(&work, wanted)) != VARVE_OK ||
        (status = reserve_slots(&work, wanted)) != VARVE_OK ||
        (status = reserve_rows(&work, wanted->count)) != VARVE_OK) {
        return status;
    }
    varve_entity *handles = varve_world_scratch(world, wanted->count * work.node_count, sizeof *handles);
    if (!handles || (status = stage(&work, wanted->count)) != VARVE_OK) {
        return handles ? status : VARVE_ERR_MEMORY;
    }
    commit(&work, wanted, handles);
    for (size_t copy = 0; roots && copy < wanted->count; copy++) {
        roots[copy] = handles[copy * work.node_count];
    }
    return VARVE_OK;
}

varve_entity varve_world_instantiate(varve_world *world, varve_entity prefab, varve_entity parent,
                                     varve_entity before) {
    varve_entity root = 0;
    copy_subtree(world,
                 &(order){prefab, parent, 1, .instantiates = true, .before = before, .is_unannounced = true},
                 &root);
    return root;
}

static varve_status carry_out(varve_world *world, order wanted, varve_entity *roots) {
    const varve_status status =
        varve_world_begin(world, wanted.instantiates ? "instantiate a prefab" : "clone an entity");
    return status == VARVE_OK ? varve_world_end(world, copy_subtree(world, &wanted, roots)) : status;
}

varve_status varve_clone_many(varve_world *world, varve_entity source, varve_entity parent, size_t count,
                              varve_entity *out_or_null) {
    return carry_out(world, (order){.source = source, .parent = parent, .count = count}, out_or_null);
}

varve_status varve_instantiate_many(varve_world *world, varve_entity prefab, varve_entity parent,
                                    size_t count, varve_entity *out_or_null) {
    return carry_out(world, (order){.source = prefab, .parent = parent, .count = count, .instantiates = true},
                     out_or_null);
}

varve_entity varve_clone(varve_world *world, varve_entity source, varve_entity parent) {
    varve_entity root = 0;
    varve_clone_many(world, source, parent, 1, &root);
    return root;
}

varve_entity varve_instantiate(varve_world *world, varve_entity prefab, varve_entity parent) {
    varve_entity root = 0;
    varve_instantiate_many(world, prefab, parent, 1, &root);
    return root;
}
