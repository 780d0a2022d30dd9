/* varve info: what a file holds, in a screenful. */
#include "tools/varve/console.h"
#include "tools/varve/recording.h"
#include "tools/varve/value.h"

#include <stdlib.h>

typedef struct tally {
    const document *file;
    const varve_content_block **archetypes;
    size_t *holders; /* for each type, the entities that have it */
    size_t depth;    /* levels of the tree */
} tally;

static tally take_tally(const document *file) {
    const varve_content_view *view = file->view;
    tally taken = {file, document_archetypes(file), allocate(view->type_count, sizeof(size_t)), 0};
    for (const varve_content_block *block = view->blocks; block < view->blocks + view->block_count; block++) {
        for (size_t i = 0; i < block->column_count; i++) {
            taken.holders[document_find_type(file, block->columns[i].type->name)] += block->count;
        }
    }
    for (size_t i = 0; i < view->sparse_count; i++) {
        taken.holders[document_find_type(file, view->sparse[i].column.type->name)] = view->sparse[i].count;
    }
    for (uint32_t deepest = file->top ? file->order[file->top - 1] : 0; deepest != file->top; taken.depth++) {
        deepest = document_parent(file, deepest);
    }
    return taken;
}

static size_t count_off(const document *file, const varve_component_desc *type) {
    const varve_content_list *off = document_off_list(file, type);
    return off ? off->count : 0;
}

static void add_summary(text *out, const tally *taken) {
    const document *file = taken->file;
    const varve_content_view *view = file->view;
    text_escape(out, file->path);
    text_print(out, "\n  format    %s, ", file->is_json ? "JSON" : "binary");
    text_count(out, file->size, "byte", "bytes");
    text_add(out, "\n  holds     ");
    text_count(out, view->entity_count, "entity: ", "entities: ");
    text_count(out, file->child_count[file->top], "root, ", "roots, ");
    text_count(out, taken->depth, "level", "levels");
    text_print(out, "\n  handles   %s\n  complete  %s", view->has_handles ? "stored" : "not stored",
               view->dropped_count ? "no: the save left out " : "yes");
    for (size_t i = 0; i < view->dropped_count; i++) {
        text_add(out, i ? ", " : "");
        text_escape(out, view->dropped[i]);
    }
    text_add(out, "\n");
}

static void add_tables(text *out, const tally *taken) {
    const varve_content_view *view = taken->file->view;
    text_add(out, view->type_count ? "\n  entities  component\n" : "");
    for (size_t i = 0; i < view->type_count; i++) {
        text_print(out, "%10zu  ", taken->holders[i]);
        text_escape(out, view->types[i]->name);
        text_add(out, " ");
        type_add_text(out, view->types[i]);
        if (view->types[i]->flags & VARVE_TOGGLE) {
            text_print(out, " (%zu off)", count_off(taken->file, view->types[i]));
        }
        text_add(out, "\n");
    }
    text_add(out, view->block_count ? "\n  entities  bytes each  archetype\n" : "");
    for (size_t i = 0; i < view->block_count; i++) {
        const varve_content_block *block = taken->archetypes[i];
        text_print(out, "%10zu  %10zu  %s", block->count, block_row_size(block),
                   block->column_count ? "" : "(no components)");
        for (size_t k = 0; k < block->column_count; k++) {
            text_add(out, k ? ", " : "");
            text_escape(out, block->columns[k].type->name);
        }
        text_add(out, "\n");
    }
    text_add(out, view->resource_count ? "\n  resources\n" : "");
    for (size_t i = 0; i < view->resource_count; i++) {
        const value whole = value_of(taken->file, &view->resources[i], 0);
        text_add(out, "    ");
        text_escape(out, view->resources[i].type->name);
        text_add(out, " ");
        value_add_text(out, &whole, SIZE_MAX);
        text_add(out, "\n");
    }
}

static void add_json_components(text *out, const tally *taken) {
    const varve_content_view *view = taken->file->view;
    text layout = {0};
    for (size_t i = 0; i < view->type_count; i++) {
        text_add(out, i ? ",\n  {\"name\": " : "\n  {\"name\": ");
        text_json(out, view->types[i]->name);
        text_print(out, ", \"version\": %u, \"size\": %zu, \"entities\": %zu, \"type\": ",
                   (unsigned)view->types[i]->version, view->types[i]->size, taken->holders[i]);
        layout.length = 0;
        type_add_text(&layout, view->types[i]);
        text_json_bytes(out, layout.letters, layout.length);
        text_add(out, view->types[i]->flags & VARVE_SPARSE ? ", \"sparse\": true" : "");
        if (view->types[i]->flags & VARVE_TOGGLE) {
            text_print(out, ", \"off\": %zu", count_off(taken->file, view->types[i]));
        }
        text_add(out, "}");
    }
    text_release(&layout);
}

static void add_json(text *out, const tally *taken) {
    const document *file = taken->file;
    const varve_content_view *view = file->view;
    text_add(out, "{\"file\": ");
    text_json(out, file->path);
    text_print(out,
               ", \"format\": \"%s\", \"bytes\": %zu, \"entities\": %zu, \"roots\": %u, \"depth\": %zu, "
               "\"handles\": %s, \"dropped\": [",
               document_format(file), file->size, view->entity_count, (unsigned)file->child_count[file->top],
               taken->depth, view->has_handles ? "true" : "false");
    for (size_t i = 0; i < view->dropped_count; i++) {
        text_add(out, i ? ", " : "");
        text_json(out, view->dropped[i]);
    }
    text_add(out, "], \"components\": [");
    add_json_components(out, taken);
    text_add(out, "\n], \"archetypes\": [");
    for (size_t i = 0; i < view->block_count; i++) {
        const varve_content_block *block = taken->archetypes[i];
        text_print(out, "%s\n  {\"entities\": %zu, \"row_size\": %zu, \"components\": [", i ? "," : "",
                   block->count, block_row_size(block));
        for (size_t k = 0; k < block->column_count; k++) {
            text_add(out, k ? ", " : "");
            text_json(out, block->columns[k].type->name);
        }
        text_add(out, "]}");
    }
    text_add(out, "\n], \"resources\": {");
    for (size_t i = 0; i < view->resource_count; i++) {
        const value whole = value_of(file, &view->resources[i], 0);
        text_add(out, i ? ",\n  " : "\n  ");
        text_json(out, view->resources[i].type->name);
        text_add(out, ": ");
        value_add_json(out, &whole);
    }
    text_add(out, "\n}}\n");
}

int run_info(const options *given) {
    document file;
    int status = EXIT_YES;
    if (!document_read(&file, given->operands.words[0], given)) {
        status = file.is_recording ? describe_recording(given) : document_complain(&file);
    } else {
        document_index(&file);
        const tally taken = take_tally(&file);
        text out = {0};
        if (given->json) {
            add_json(&out, &taken);
        } else {
            add_summary(&out, &taken);
            add_tables(&out, &taken);
        }
        console_write(&out);
        text_release(&out);
        free(taken.archetypes);
        free(taken.holders);
    }
    document_close(&file);
    return status;
}
