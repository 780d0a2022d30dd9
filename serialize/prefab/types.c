#include "serialize/prefab/types.h"

#include "core/world/id_types.h"
#include "core/world/inherited_types.h"
#include "serialize/prefab/hooks.h"

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_prefabs *prefabs = (varve_prefabs *)attachment;
    varve_arena_discard(&world->storage.memory, &prefabs->paths);
    VARVE_DISCARD(&world->storage.memory, &prefabs->roots);
    varve_release(&world->storage.memory, prefabs, 1, sizeof *prefabs);
}

static const varve_attachment_kind kind = {.detach = detach};

varve_prefabs *varve_prefabs_of(varve_world *world) {
    return varve_world_ensure_attachment(world, &kind, sizeof(varve_prefabs), "linked prefabs");
}

static varve_status share(varve_world *world, varve_world *from) {
    const varve_prefabs *lender = varve_world_attachment(from, &kind) ? varve_prefabs_of(from) : NULL;
    return varve_prefabs_open(world, lender ? &lender->desc : NULL);
}

static const varve_instance_hooks hooks = {.prefab_of = varve_innermost_prefab,
                                           .instantiate = varve_instantiate_unannounced,
                                           .copied = varve_instances_copied,
                                           .loaded = varve_instances_loaded,
                                           .derived_id = varve_part_id,
                                           .share = share,
                                           .before_level = varve_prepare_level,
                                           .pack_level = varve_pack_level};

static const varve_field part_fields[] = {VARVE_REFERENCE(varve_part, source, VARVE_CLEANUP_NONE),
                                          VARVE_FIELD(varve_part, root, VARVE_ENTITY)};

static const varve_field node_fields[] = {VARVE_FIELD(varve_baseline_node, entity, VARVE_ENTITY),
                                          VARVE_FIELD(varve_baseline_node, parent, VARVE_ENTITY),
                                          VARVE_FIELD(varve_baseline_node, previous, VARVE_ENTITY),
                                          VARVE_FIELD(varve_baseline_node, first_leaf, VARVE_U32),
                                          VARVE_FIELD(varve_baseline_node, leaf_count, VARVE_U32)};

static const varve_field leaf_fields[] = {VARVE_FIELD(varve_baseline_leaf, type, VARVE_U64),
                                          VARVE_FIELD(varve_baseline_leaf, key, VARVE_U64),
                                          VARVE_FIELD(varve_baseline_leaf, digest, VARVE_U64),
                                          VARVE_FIELD(varve_baseline_leaf, first_target, VARVE_U32),
                                          VARVE_FIELD(varve_baseline_leaf, target_count, VARVE_U32)};

static const varve_field baseline_fields[] = {
    VARVE_STRUCT_LIST(varve_baseline_value, nodes, varve_baseline_node, node_fields),
    VARVE_STRUCT_LIST(varve_baseline_value, leaves, varve_baseline_leaf, leaf_fields),
    VARVE_LIST_FIELD(varve_baseline_value, targets, varve_entity, VARVE_ENTITY)};

static const varve_field pin_fields[] = {VARVE_FIELD(varve_pin, path, VARVE_STRING),
                                         VARVE_FIELD(varve_pin, value, VARVE_STRING)};

static const varve_field pins_fields[] = {{.name = "pins",
                                           .kind = VARVE_LIST,
                                           .size = sizeof(varve_list),
                                           .item_kind = VARVE_STRUCT,
                                           .item_size = sizeof(varve_pin),
                                           .fields = pin_fields,
                                           .field_count = VARVE_DETAIL_LENGTH(pin_fields)}};

static const varve_field name_fields[] = {
    {.name = "text", .kind = VARVE_STRING, .size = sizeof(varve_string)}};
static const varve_field key_fields[] = {{.name = "value", .kind = VARVE_U64, .size = sizeof(varve_id)}};

static const varve_field stub_fields[] = {VARVE_FIELD(varve_stub, prefab, VARVE_STRING),
                                          VARVE_FIELD(varve_stub, part, VARVE_STRING),
                                          VARVE_FIELD(varve_stub, of, VARVE_ENTITY),
                                          VARVE_LIST_FIELD(varve_stub, fields, varve_string, VARVE_STRING),
                                          VARVE_LIST_FIELD(varve_stub, without, varve_string, VARVE_STRING),
                                          VARVE_LIST_FIELD(varve_stub, removed, varve_string, VARVE_STRING),
                                          VARVE_STRUCT_LIST(varve_stub, orphans, varve_pin, pin_fields),
                                          VARVE_FIELD(varve_stub, moved, VARVE_BOOL),
                                          VARVE_FIELD(varve_stub, ordered, VARVE_BOOL),
                                          VARVE_FIELD(varve_stub, reference, VARVE_BOOL)};

#define SPARSE_TYPE(type_name, type, list)                                              \
    .name = (type_name), .size = sizeof(type), .flags = VARVE_SPARSE, .fields = (list), \
    .field_count = VARVE_DETAIL_LENGTH(list)

const varve_component_desc varve_prefab_types[VARVE_PREFAB_TYPE_COUNT] = {
    [VARVE_LINK_TYPE] = {SPARSE_TYPE(VARVE_PART_NAME, varve_part, part_fields), .user = (void *)&hooks},
    [VARVE_BASELINE_TYPE] = {SPARSE_TYPE(VARVE_BASELINE_NAME, varve_baseline_value, baseline_fields)},
    [VARVE_PINS_TYPE] = {SPARSE_TYPE(VARVE_PINS_NAME, varve_list, pins_fields)},
    [VARVE_PREFAB_NAME_TYPE] = {SPARSE_TYPE(VARVE_PREFAB_NAME_NAME, varve_string, name_fields)},
    [VARVE_KEY_TYPE] = {SPARSE_TYPE("varve.PartKey", varve_id, key_fields)},
    [VARVE_STUB_TYPE] = {SPARSE_TYPE(VARVE_STUB_NAME, varve_stub, stub_fields)},
};

bool varve_strings_have(varve_list strings, const char *text) {
    for (size_t i = 0; i < varve_count_of(strings); i++) {
        if (strcmp(varve_text_of(((const varve_string *)strings.items)[i]), text) == 0) {
            return true;
        }
    }
    return false;
}

static bool register_types(varve_world *world) {
    for (size_t i = 0; i < VARVE_PREFAB_TYPE_COUNT; i++) {
        if (!varve_register(world, &varve_prefab_types[i]).id) {
            return false;
        }
    }
    return varve_id_types_register(world, VARVE_ID_NAME) &&
           varve_inherited_types_register(world, VARVE_PREFAB_ROOT_NAME);
}

varve_status varve_prefabs_open(varve_world *world, const varve_prefabs_desc *desc) {
    const varve_status status = varve_world_begin(world, "open linked prefabs");
    if (status != VARVE_OK) {
        return status;
    }
    const uint32_t first_id = (uint32_t)world->storage.registry.count;
    varve_prefabs *prefabs = varve_prefabs_of(world);
    if (!prefabs || !register_types(world)) {
        varve_world_forget_types(world, first_id);
        return varve_last_error(world)->status;
    }
    prefabs->desc = desc ? *desc : (varve_prefabs_desc){0};
    return VARVE_OK;
}
