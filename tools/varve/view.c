/* varve view: the page, with a file's data inside it as JSON. tools/page/file.js describes that data.
 * Leaves are spelled here, as for the terminal, and the page only ever shows them as text. Entities are taken
 * breadth first, so that a page which cannot hold them all still has the top of the tree. */
#include "tools/page/page.h"
#include "tools/varve/changes.h"
#include "tools/varve/components.h"
#include "tools/varve/console.h"
#include "tools/varve/system.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_LIMIT = 100000,
    LONGEST_VALUE = 2000,      /* bytes of one field's text */
    CONTEXT = 200,             /* the bytes that a long value keeps before its first difference */
    LARGEST_SECTION = 64 << 20 /* bytes of entities, and again of differences */
};

typedef struct page {
    const document *files, *shown; /* of two files, the second is shown */
    size_t limit;
    uint32_t *places; /* for each entity, its place in the page */
    text out, piece;
    size_t entity_count, cut_count;
    size_t change_count, listed_change_count, changes_start;
} page;

/* Moves `piece` into the page as a JSON string. */
static void add_piece(page *made) {
    text *piece = &made->piece;
    if (piece->length > LONGEST_VALUE) {
        piece->length = text_fitting(piece->letters, piece->length, LONGEST_VALUE);
        text_add(piece, "\xe2\x80\xa6");
        made->cut_count++;
    }
    text_json_bytes(&made->out, piece->letters, piece->length);
    piece->length = 0;
}

static void add_name(page *made, const char *name) {
    text_add(&made->piece, name ? name : ""); /* the page escapes it */
    add_piece(made);
}

/* Its text, or the place of the entity that it refers to. */
static bool add_leaf(page *made, const value *leaf) {
    const varve_kind kind = leaf->field.kind;
    const uint32_t target = kind == VARVE_ENTITY ? value_entity(leaf) : NO_ENTITY;
    if (kind == VARVE_TEXT || kind == VARVE_STRING) {
        size_t length;
        const char *letters = value_bytes(leaf, &length);
        const bool is_whole = length <= LONGEST_VALUE;
        text_add(&made->out, is_whole ? "" : "{\"cut\":");
        text_json_bytes(&made->out, letters, text_fitting(letters, length, LONGEST_VALUE));
        text_add(&made->out, is_whole ? "" : "}");
        return is_whole;
    }
    if (target < made->shown->top && made->places[target] < made->limit) {
        text_print(&made->out, "%u", (unsigned)made->places[target]);
    } else {
        value_add_text(&made->piece, leaf, LONGEST_VALUE);
        add_piece(made);
    }
    return true;
}

/* Sequences end once the page has grown to `stop` bytes. Returns whether all of the value is there. */
static bool add_value(page *made, const value *whole, size_t stop) {
    if (!value_is_struct(whole) && !value_is_sequence(whole)) {
        return add_leaf(made, whole);
    }
    bool is_whole = true;
    text_add(&made->out, "[");
    for (size_t i = 0, count = value_part_count(whole); i < count; i++) {
        const value part = value_part(whole, i);
        text_add(&made->out, i ? "," : "");
        if (value_is_sequence(whole) && made->out.length > stop) {
            text_print(&made->out, "{\"more\":%zu}]", count - i);
            return false;
        }
        is_whole &= add_value(made, &part, stop);
    }
    text_add(&made->out, "]");
    return is_whole;
}

/* Each field after a comma. */
static void add_fields(page *made, const varve_content_column *column, size_t row) {
    const value whole = value_of(made->shown, column, row);
    for (size_t i = 0; i < whole.field.field_count; i++) {
        const value field = value_part(&whole, i);
        text_add(&made->out, ",");
        made->cut_count += !add_value(made, &field, made->out.length + LONGEST_VALUE);
    }
}

static void add_shapes(page *made, const varve_field *fields, size_t count) {
    text_add(&made->out, ",\"fields\":[");
    for (size_t i = 0; i < count; i++) {
        const varve_field *field = &fields[i];
        const bool is_list = field->kind == VARVE_LIST;
        text_add(&made->out, i ? ",{\"name\":" : "{\"name\":");
        add_name(made, field->name);
        text_print(&made->out, ",\"kind\":\"%s\",\"levels\":%d",
                   kind_name(is_list ? field->item_kind : field->kind), is_list + (field->count > 1));
        add_shapes(made, field->fields, field->field_count);
        text_add(&made->out, "}");
    }
    text_add(&made->out, "]");
}

static bool is_name(const varve_content_column *column) {
    return strcmp(column->type->name, NAME_COMPONENT) == 0;
}

static void add_files(page *made) {
    text_add(&made->out, "\"files\":[");
    for (const document *file = made->files; file <= made->shown; file++) {
        text_add(&made->out, file > made->files ? ",{\"name\":" : "{\"name\":");
        add_name(made, base_name(file->path));
        text_print(&made->out,
                   ",\"format\":\"%s\",\"bytes\":%zu,\"entities\":%zu,\"handles\":%s,\"dropped\":[",
                   document_format(file), file->size, file->view->entity_count,
                   file->view->has_handles ? "true" : "false");
        for (size_t i = 0; i < file->view->dropped_count; i++) {
            text_add(&made->out, i ? "," : "");
            add_name(made, file->view->dropped[i]);
        }
        text_add(&made->out, "]}");
    }
    text_add(&made->out, "]");
}

static void add_types_and_resources(page *made) {
    const varve_content_view *view = made->shown->view;
    text_add(&made->out, ",\n\"types\":[");
    for (size_t i = 0; i < view->type_count; i++) {
        text_add(&made->out, i ? ",{\"name\":" : "{\"name\":");
        add_name(made, view->types[i]->name);
        text_add(&made->out, view->types[i]->flags & VARVE_TOGGLE ? ",\"toggle\":true" : "");
        add_shapes(made, view->types[i]->fields, view->types[i]->field_count);
        text_add(&made->out, "}");
    }
    text_add(&made->out, "],\n\"resources\":[");
    for (size_t i = 0; i < view->resource_count; i++) {
        text_print(&made->out, "%s[%zu", i ? "," : "",
                   document_find_type(made->shown, view->resources[i].type->name));
        add_fields(made, &view->resources[i], 0);
        text_add(&made->out, "]");
    }
    text_add(&made->out, "]");
}

/* All but the object's end. */
static void add_archetype(page *made, const varve_content_block *block) {
    uint64_t owned = 0;
    text_print(&made->out, "{\"count\":%zu,\"rowSize\":%zu,\"types\":[", block->count, block_row_size(block));
    for (size_t k = 0; k < block->column_count; k++) {
        text_print(&made->out, "%s%zu", k ? "," : "",
                   document_find_type(made->shown, block->columns[k].type->name));
        for (size_t row = 0; row < block->count; row++) {
            const value whole = value_of(made->shown, &block->columns[k], row);
            owned += value_owned_bytes(&whole);
        }
    }
    text_print(&made->out, "],\"owned\":%" PRIu64, owned);
}

/* The blocks, and after them each sparse component as if it were one. */
static void add_archetypes(page *made) {
    const varve_content_view *view = made->shown->view;
    text_add(&made->out, ",\n\"archetypes\":[");
    for (size_t i = 0; i < view->block_count; i++) {
        text_add(&made->out, i ? "," : "");
        add_archetype(made, &view->blocks[i]);
        text_add(&made->out, "}");
    }
    for (size_t i = 0; i < view->sparse_count; i++) {
        const varve_content_list *list = &view->sparse[i];
        text_add(&made->out, i + view->block_count ? "," : "");
        add_archetype(
            made, &(varve_content_block){.count = list->count, .columns = &list->column, .column_count = 1});
        text_add(&made->out, ",\"sparse\":true}");
    }
    text_add(&made->out, "]");
}

/* What an entity's archetype does not say: a list for each component that is sparse or off. */
static void add_extras(page *made, uint32_t number) {
    bool has_any = false;
    for (component_walk walk = components_of(made->shown, number); component_next(&walk);) {
        const bool is_sparse = walk.column->type->flags & VARVE_SPARSE, is_off = component_is_off(&walk);
        if ((is_sparse || is_off) && !is_name(walk.column)) {
            text_print(&made->out, "%s[%zu,%s", has_any ? "," : ",[",
                       document_find_type(made->shown, walk.column->type->name), is_off ? "true" : "false");
            if (is_sparse) {
                add_fields(made, walk.column, walk.row);
            }
            text_add(&made->out, "]");
            has_any = true;
        }
    }
    text_add(&made->out, has_any ? "]" : ",0");
}

static void add_entity(page *made, uint32_t number) {
    const document *file = made->shown;
    const uint32_t parent = document_parent(file, number);
    size_t row;
    const varve_content_block *block = varve_content_locate(file->content, number, &row);
    text_print(&made->out, "[%ld,%zu,%u,", parent == file->top ? -1L : (long)made->places[parent],
               (size_t)(block - file->view->blocks), (unsigned)file->child_count[number]);
    document_add_json_id(&made->out, file, number);
    text_add(&made->out, ",");
    add_name(made, file->names[number]);
    add_extras(made, number);
    for (size_t i = 0; i < block->column_count; i++) {
        if (!is_name(&block->columns[i])) {
            add_fields(made, &block->columns[i], row);
        }
    }
    text_add(&made->out, "]");
}

static void add_entities(page *made) {
    const size_t count = made->shown->top < made->limit ? made->shown->top : made->limit;
    const size_t start = made->out.length;
    text_add(&made->out, ",\n\"entities\":[");
    while (made->entity_count < count && made->out.length - start < LARGEST_SECTION) {
        text_add(&made->out, made->entity_count ? ",\n" : "");
        add_entity(made, made->shown->order[made->entity_count++]);
        progress_show("drawing", made->entity_count, count);
    }
    text_add(&made->out, "]");
}

/* Two long values start shortly before the place where they differ. */
static void add_sides(page *made, const change *found) {
    const bool has_both = found->kind != CHANGE_ADDED && found->kind != CHANGE_REMOVED;
    text sides[2] = {0};
    change_add_side(&sides[BEFORE], found, BEFORE, has_both ? SIZE_MAX : LONGEST_VALUE);
    change_add_side(&sides[AFTER], found, AFTER, has_both ? SIZE_MAX : LONGEST_VALUE);
    size_t shared = 0;
    while (shared < sides[BEFORE].length && shared < sides[AFTER].length &&
           sides[BEFORE].letters[shared] == sides[AFTER].letters[shared]) {
        shared++;
    }
    const size_t skipped =
        shared > LONGEST_VALUE - CONTEXT ? text_fitting(sides[AFTER].letters, shared, shared - CONTEXT) : 0;
    for (int side = BEFORE; side <= AFTER; side++) {
        text_add(&made->out, ",");
        if (sides[side].length > 0) {
            text_add(&made->piece, skipped ? "\xe2\x80\xa6" : "");
            text_add_bytes(&made->piece, sides[side].letters + skipped, sides[side].length - skipped);
        }
        add_piece(made);
        text_release(&sides[side]);
    }
}

static void add_change(const change *found, void *user) {
    page *made = user;
    if (made->change_count++ >= made->limit || made->out.length - made->changes_start >= LARGEST_SECTION) {
        return;
    }
    const bool has_entity = found->number != NO_ENTITY;
    const bool is_shown =
        has_entity && found->side == AFTER && made->places[found->number] < made->entity_count;
    text_print(&made->out, "%s[\"%s\",%ld,", made->listed_change_count++ ? ",\n" : "",
               change_name(found->kind), is_shown ? (long)made->places[found->number] : -1L);
    if (has_entity) {
        document_add_path(&made->piece, &made->files[found->side], found->number);
    }
    add_piece(made);
    text_add(&made->out, ",");
    change_add_place(&made->piece, found);
    add_piece(made);
    add_sides(made, found);
    text_add(&made->out, "]");
}

static bool add_differences(page *made, document files[2], const options *given) {
    pairing pairs;
    if (!pairing_make(&pairs, files, given)) {
        return false;
    }
    text_print(&made->out, ",\n\"comparison\":{\"matchedBy\":\"%s\",\"changes\":[",
               pairs.by_handle ? "handle"
               : pairs.by_id   ? "id"
                               : "path");
    made->changes_start = made->out.length;
    const bool finished = changes_find(&pairs, given, add_change, made);
    text_print(&made->out, "],\"count\":%zu}", made->change_count);
    pairing_release(&pairs);
    return finished;
}

static bool compose(page *made, document files[2], const options *given) {
    made->places = allocate(made->shown->top, sizeof *made->places);
    for (uint32_t place = 0; place < made->shown->top; place++) {
        made->places[made->shown->order[place]] = place;
    }
    text_print(&made->out, "%s{", (const char *)varve_page_before_data);
    add_files(made);
    add_types_and_resources(made);
    add_archetypes(made);
    add_entities(made);
    if (made->shown != files && !add_differences(made, files, given)) {
        return false;
    }
    text_print(&made->out, ",\n\"cutValues\":%zu,\"longestValue\":%d}%s", made->cut_count, LONGEST_VALUE,
               (const char *)varve_page_after_data);
    return true;
}

static int deliver(page *made, const options *given) {
    const size_t entities_left_out = made->shown->top - made->entity_count;
    const size_t changes_left_out = made->change_count - made->listed_change_count;
    if (entities_left_out > 0) {
        remark("the page holds %zu of %zu entities", made->entity_count, made->shown->view->entity_count);
    }
    if (changes_left_out > 0) {
        remark("the page holds %zu of %zu differences", made->listed_change_count, made->change_count);
    }
    const int status = console_deliver(&made->out, given->output);
    if (status == EXIT_YES && given->json && strcmp(given->output, "-") != 0) {
        text_add(&made->piece, "{\"output\": ");
        text_json(&made->piece, given->output);
        text_print(&made->piece,
                   ", \"bytes\": %zu, \"entities\": %zu, \"entities_left_out\": %zu, \"changes\": %zu, "
                   "\"changes_left_out\": %zu, \"values_cut\": %zu}\n",
                   made->out.length, made->entity_count, entities_left_out, made->listed_change_count,
                   changes_left_out, made->cut_count);
        console_write(&made->piece);
    }
    return status;
}

int run_view(const options *given) {
    const word_list paths = given->operands;
    if (!given->output) {
        return complain("name the page to write: varve view FILE [AFTER] -o page.html");
    }
    for (size_t i = 0; i < paths.count; i++) {
        if (is_same_file(paths.words[i], given->output)) {
            return complain("the page would overwrite '%s'", paths.words[i]);
        }
    }
    document files[2] = {0};
    page made = {.files = files,
                 .shown = &files[paths.count - 1],
                 .limit = given->limit ? (size_t)given->limit : USUAL_LIMIT};
    int status = EXIT_TROUBLE;
    if (document_open(&files[BEFORE], paths.words[0], given) &&
        (paths.count == 1 || document_open(&files[AFTER], paths.words[1], given)) &&
        compose(&made, files, given)) {
        status = deliver(&made, given);
    }
    free(made.places);
    text_release(&made.out);
    text_release(&made.piece);
    document_close(&files[BEFORE]);
    document_close(&files[AFTER]);
    return status;
}
