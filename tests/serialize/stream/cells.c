#include "tests/serialize/stream/cells.h"

cell_types cells_register(varve_world *world) {
    cell_types types;
    types.owner = VARVE_COMPONENT(world, Owner, VARVE_REFERENCE(Owner, entity, VARVE_CLEANUP_DESTROY));
    types.route = VARVE_COMPONENT_WITH(world, VARVE_SPARSE, Route,
                                       VARVE_REFERENCE_LIST(Route, stops, VARVE_CLEANUP_NULL));
    types.lamp = VARVE_COMPONENT_WITH(world, VARVE_TOGGLE, Lamp, VARVE_FIELD(Lamp, watts, VARVE_I32));
    CHECK(types.owner.id && types.route.id && types.lamp.id);
    return types;
}

varve_entity cells_make(fixture *f, varve_id id, varve_entity parent) {
    const varve_entity entity = varve_spawn(f->world, &(varve_value){f->health, &(Health){(int32_t)id}}, 1);
    CHECK_OK(f->world, varve_set_id(f->world, entity, id));
    CHECK_OK(f->world, varve_set_parent(f->world, entity, parent));
    return entity;
}

varve_content *cells_save(varve_world *world, varve_entity root, uint32_t flags) {
    varve_content *captured = varve_stream_capture(
        world, &(varve_save_desc){.flags = flags, .roots = &root, .root_count = root != 0});
    CHECK_OK(world, captured ? VARVE_OK : varve_last_error(world)->status);
    varve_bytes bytes = {0};
    varve_error error = {0};
    CHECK_EQ(varve_content_write_memory(captured, &bytes, NULL, NULL), VARVE_OK);
    varve_content *read = varve_content_read_memory(bytes.data, bytes.size, NULL, &error);
    CHECK_TEXT(error.message, "");
    varve_bytes_release(&bytes);
    varve_content_destroy(captured);
    return read;
}

varve_loader *cells_prepare(varve_world *world, const varve_content *content, const varve_stream_desc *desc) {
    varve_loader *loader = varve_loader_create(world, desc);
    varve_error error;
    varve_loader_prepare(loader, content, &error);
    CHECK_TEXT(error.message, "");
    return loader;
}

void cells_load(varve_world *world, const varve_content *content, const varve_stream_desc *desc,
                size_t count) {
    varve_loader *loader = cells_prepare(world, content, desc);
    while (varve_loader_remaining(loader) > 0) {
        CHECK_OK(world, varve_loader_commit(loader, count));
        CHECK_VALID(world);
    }
    varve_loader_destroy(loader);
}

varve_entity cells_target(const varve_world *world, varve_entity entity, varve_component component) {
    const varve_entity *target = varve_get(world, entity, component);
    CHECK(target != NULL);
    return *target;
}
