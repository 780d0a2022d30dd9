/* From content to text: the keys of the root, and what is worked out before the first of them. */
#include "serialize/content/expansion.h"
#include "serialize/json/backend.h"
#include "serialize/json/instances.h"
#include "serialize/json/vocabulary.h"
#include "serialize/json/writer.h"

enum {
    ENTITIES_PER_PROGRESS = 8192
};

/* Here and below, `level` is all zeros unless the content is one. */
static void put_resources(varve_json_writer *to, const varve_json_level *level) {
    const varve_content_view *view = to->view;
    varve_json_put_section(&to->out, "resources", '{', true);
    for (size_t i = 0; i < view->resource_count; i++) {
        varve_json_begin_record(&to->out, view->is_level,
                                level->is_long && level->is_long[view->entity_count + i]);
        varve_json_put_component(to, &view->resources[i], 0, VARVE_OWNER_RESOURCE);
        varve_json_end_record(&to->out);
    }
    varve_json_put_close(&to->out, '}', true);
}

static void put_entities(varve_json_writer *to, const varve_json_level *level) {
    const size_t count = to->view->entity_count;
    varve_json_put_section(&to->out, "entities", '[', true);
    for (size_t i = 0; i < count && to->out.status == VARVE_OK; i++) {
        const uint32_t number = level->order ? level->order[i].number : (uint32_t)i;
        varve_json_begin_record(&to->out, to->view->is_level, level->is_long && level->is_long[number]);
        varve_json_put_entity(to, number,
                              level->positions ? level->positions[number] : (varve_json_position){0});
        varve_json_end_record(&to->out);
        if ((i + 1) % ENTITIES_PER_PROGRESS == 0 || i + 1 == count) {
            varve_transfer_progress(to->out.transfer, "writing", i + 1, count);
        }
    }
    varve_json_put_close(&to->out, ']', true);
}

static void put_handles(varve_json_writer *to) {
    varve_json_output *out = &to->out;
    const varve_content *content = to->content;
    varve_json_put_section(out, "handles", '{', true);
    varve_json_put_section(out, "dead", '[', true);
    for (size_t i = 0; i < to->view->stale_count; i++) {
        if (!to->is_mentioned[i]) { /* no capture leaves one, but another writer's binary file may */
            varve_json_put_next(out, NULL, true);
            varve_json_put_handle(out, "", to->view->handles[to->view->entity_count + i]);
        }
    }
    varve_json_put_close(out, ']', true);
    varve_json_put_section(out, "floors", '[', true);
    for (size_t i = 0; i < content->floors.count; i++) {
        varve_json_put_entry(out);
        varve_json_put_number_member(out, "page", content->floors.items[i].page, false);
        varve_json_put_number_member(out, "generation", content->floors.items[i].generation, false);
        varve_json_put_close(out, '}', false);
    }
    varve_json_put_close(out, ']', true);
    varve_json_put_section(out, "next", '[', true);
    for (size_t i = 0; i < content->next_handles.count; i++) {
        varve_json_put_next(out, NULL, true);
        varve_json_put_handle(out, "", content->next_handles.items[i]);
    }
    varve_json_put_close(out, ']', true);
    varve_json_put_close(out, '}', true);
}

static void put_root(varve_json_writer *to, const varve_json_level *level) {
    varve_json_output *out = &to->out;
    const varve_content_view *view = to->view;
    varve_json_put_open(out, '{', true);
    if (view->schema) {
        varve_json_put_next(out, "$schema", true);
        varve_json_put_name(out, view->schema);
    }
    varve_json_put_number_member(out, "varve", to->version, true);
    if (view->is_level) {
        varve_json_put_next(out, "level", true);
        varve_json_put_word(out, "true");
    }
    if (view->dropped_count) {
        varve_json_put_section(out, "dropped", '[', true);
        for (size_t i = 0; i < view->dropped_count; i++) {
            varve_json_put_next(out, NULL, true);
            varve_json_put_name(out, view->dropped[i]);
        }
        varve_json_put_close(out, ']', true);
    }
    varve_json_put_types(to, view->is_level ? level->revision : varve_json_revision_of(to->content));
    put_resources(to, level);
    put_entities(to, level);
    if (view->has_handles) {
        put_handles(to);
    }
    varve_json_put_close(out, '}', true);
    varve_json_put_word(out, "\n");
}

static bool index_types(varve_json_writer *to, const varve_workspace *space) {
    const varve_content_view *view = to->view;
    if (!(to->is_escaped = varve_workspace_take_zeroed(space, view->type_count, sizeof *to->is_escaped))) {
        return false;
    }
    for (size_t i = 0; i < view->type_count; i++) {
        const char *name = view->types[i]->name;
        to->is_escaped[i] =
            *name == *VARVE_JSON_ESCAPE || varve_json_key_of(name, to->version) != VARVE_JSON_COMPONENT;
        to->name_type = varve_json_is_name(view->types[i]) ? view->types[i] : to->name_type;
    }
    return true;
}

/* Works out once what each entity would otherwise look for; false after reporting. */
static bool index_content(varve_json_writer *to, const varve_workspace *space, varve_json_level *level) {
    const varve_content_view *view = to->view;
    if (!index_types(to, space) ||
        !(to->next_rows = varve_workspace_take_zeroed(space, view->block_count, sizeof *to->next_rows)) ||
        !(to->is_mentioned =
              varve_workspace_take_zeroed(space, view->stale_count, sizeof *to->is_mentioned)) ||
        !varve_list_index_build(&to->sparse, space, view->sparse, view->sparse_count, view->entity_count) ||
        !varve_list_index_build(&to->off, space, view->off, view->off_count, view->entity_count)) {
        return false;
    }
    if (view->is_level) {
        to->ids = varve_content_ids(to->content);
        to->stubs = varve_list_named(view->sparse, view->sparse_count, VARVE_STUB_NAME);
        return varve_json_plan_level(to, space, level);
    }
    return view->has_handles || varve_json_label_entities(to, space);
}

static varve_status write_content(varve_transfer *transfer, const varve_content *content, const char *path,
                                  varve_bytes *bytes) {
    const bool needs_version_2 = content->view.is_level || content->view.schema;
    varve_json_writer to = {.content = content,
                            .view = &content->view,
                            .version = needs_version_2 ? 2 : varve_content_version(content)};
    varve_json_level level = {0};
    varve_arena arena = {0};
    const varve_workspace space = {&transfer->memory, &arena, &(varve_allowance){.left = UINT64_MAX}};
    varve_status status = index_content(&to, &space, &level)
                              ? varve_json_begin(&to.out, transfer, path, bytes)
                              : VARVE_ERR_MEMORY;
    if (status == VARVE_OK) {
        put_root(&to, &level);
        if (to.out.status == VARVE_OK) {
            to.out.status = varve_expansion_check(content, transfer, to.out.flushed + to.out.used, to.owned);
        }
        status = varve_json_end(&to.out);
    }
    varve_arena_discard(&transfer->memory, &arena);
    return status;
}

varve_status varve_detail_json_write(varve_world *world, const varve_content *content, const char *path,
                                     varve_bytes *bytes, const varve_write_desc *desc, varve_error *error) {
    const varve_write_desc given = desc ? *desc : (varve_write_desc){0};
    varve_transfer transfer;
    varve_transfer_begin(&transfer, world, given.limits, given.progress);
    varve_status status =
        world ? VARVE_OK : varve_content_begin_transfer(content, &transfer, given.limits, given.progress);
    if (status == VARVE_OK && !path && !bytes) {
        status = VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "the path or bytes are NULL");
    }
    if (status == VARVE_OK) {
        status = varve_content_check_limits(content, &transfer.limits, &transfer.host);
    }
    if (status == VARVE_OK) {
        varve_hold(&content->holds);
        status = write_content(&transfer, content, path, bytes);
        varve_content_let_go(content);
    }
    return varve_transfer_end(&transfer, status, world ? "save" : "write", path, error);
}
