/* A file is read once, from start to end, and its first bytes choose the format. So pipes work, and
 * extensions do not matter. */
#include "tools/varve/document.h"

#include "tools/varve/console.h"
#include "tools/varve/recording.h"
#include "tools/varve/system.h"

#include <varve/entity.h>
#include <varve/json.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_STEP = 4096, /* bytes; all that the library looks at to refuse a foreign file */
    READ_STEP = 1 << 20,
    LONGEST_PATH = 24, /* steps; with the next, it keeps a listing's size linear in the file's */
    LONGEST_STEP = 120 /* bytes */
};

static bool fail(document *file, varve_status status, const char *cause) {
    file->error.status = status;
    snprintf(file->error.message, sizeof file->error.message, "%s", cause);
    return false;
}

/* In any encoding: past a byte-order mark, blanks and the zeros of wide characters, JSON opens. Sets
 * `is_certain` unless there is nothing else yet. */
static bool looks_like_json(const text *bytes, bool *is_certain) {
    static const char skipped[] = " \t\r\n\xef\xbb\xbf\xfe\xff";
    size_t at = 0;
    while (at < bytes->length && memchr(skipped, bytes->letters[at], sizeof skipped)) {
        at++;
    }
    *is_certain = at < bytes->length;
    return *is_certain && strchr("{[/", bytes->letters[at]);
}

/* Whether the first bytes are neither JSON nor a sound header, so that the library will refuse them alone. */
static bool starts_badly(const text *bytes) {
    bool is_certain;
    return !looks_like_json(bytes, &is_certain) && is_certain &&
           varve_peek_file_size(bytes->letters, bytes->length) == 0;
}

/* `expected` is the size that the system gives, and `stated` the header's. Either is 0 if unknown. */
static bool check_sizes(document *file, size_t got, uint64_t expected, uint64_t stated, uint64_t most) {
    char cause[128], count[24] = "";
    if (stated > 0 && (expected > stated || got > stated)) {
        if (expected > stated) {
            snprintf(count, sizeof count, "%" PRIu64 " ", expected - stated);
        }
        snprintf(cause, sizeof cause, "cannot read: the file should end at byte %" PRIu64 ", but has %smore",
                 stated, count);
        return fail(file, VARVE_ERR_FORMAT, cause);
    }
    if ((expected > 0 ? expected : stated) > most || got > most) {
        snprintf(cause, sizeof cause, "it is larger than the limit of %" PRIu64 " bytes (max_bytes)", most);
        return fail(file, VARVE_ERR_LIMIT, cause);
    }
    return true;
}

/* Reads no further than it takes to know that the file will be refused. */
static bool read_stream(document *file, FILE *stream, uint64_t most, text *bytes) {
    const uint64_t expected = remaining_size(stream);
    for (size_t step = FIRST_STEP;;) {
        const size_t got = fread(text_reserve(bytes, step), 1, step, stream);
        bytes->length += got;
        if (ferror(stream)) {
            return fail(file, VARVE_ERR_IO, reason_for(errno));
        }
        const uint64_t stated = varve_peek_file_size(bytes->letters, bytes->length);
        if (!check_sizes(file, bytes->length, expected, stated, most)) {
            return false;
        }
        progress_show("reading", bytes->length, expected);
        if (got < step || (bytes->length == FIRST_STEP && starts_badly(bytes))) {
            file->is_empty = bytes->length == 0;
            return !file->is_empty || fail(file, VARVE_ERR_FORMAT, "the file is empty");
        }
        /* One byte more than stated, to find the end. */
        step = stated > 0 && stated - bytes->length < READ_STEP ? (size_t)(stated - bytes->length) + 1
                                                                : READ_STEP;
    }
}

static bool read_file(document *file, const char *path, uint64_t most, text *bytes) {
    static const char recording_signature[] = "\x89VRC";
    const bool is_input = strcmp(path, "-") == 0;
    FILE *stream = is_input ? stdin : open_to_read(path);
    if (!stream) {
        return fail(file, VARVE_ERR_IO, reason_for(errno));
    }
    const bool is_read = read_stream(file, stream, most, bytes);
    if (!is_input) {
        fclose(stream);
    }
    const size_t length = strlen(recording_signature);
    file->is_recording = bytes->length >= length && memcmp(bytes->letters, recording_signature, length) == 0;
    return file->is_recording
               ? fail(file, VARVE_ERR_ARGUMENT,
                      "it is a recording; add @FRAME to its path, with a frame's number, first or last")
               : is_read;
}

static bool read_frame(document *file, const char *operand, const options *given, text *bytes) {
    replay run;
    const bool is_read = replay_open(&run, operand, given) && replay_save(&run, bytes, given);
    file->error = run.error;
    replay_close(&run);
    return is_read;
}

bool document_read(document *file, const char *path, const options *given) {
    const varve_limits limits = options_limits(given);
    *file = (document){.path = strcmp(path, "-") == 0 ? "standard input" : path};
    text bytes = {0};
    if (names_a_frame(path) ? read_frame(file, path, given, &bytes)
                            : read_file(file, path, limits.max_bytes, &bytes)) {
        const varve_read_desc binary = {.limits = limits, .progress = progress_listener()};
        const varve_json_read_desc json = {.limits = limits, .progress = progress_listener()};
        file->size = bytes.length;
        file->is_json = looks_like_json(&bytes, &(bool){0});
        file->content = file->is_json
                            ? varve_json_read_memory(bytes.letters, bytes.length, &json, &file->error)
                            : varve_content_read_memory(bytes.letters, bytes.length, &binary, &file->error);
    }
    text_release(&bytes);
    file->view = file->content ? varve_content_inspect(file->content) : NULL;
    return file->content != NULL;
}

static void index_names(document *file) {
    file->names = allocate(file->top, sizeof *file->names);
    for (uint32_t number = 0; number < file->top; number++) {
        const varve_content_column column = varve_content_get(file->content, number, NAME_COMPONENT);
        varve_string name;
        if (column.type &&
            varve_content_field(column.type, column.values, "text", VARVE_STRING, &name, sizeof name)) {
            file->names[number] = name.text && name.text[0] ? name.text : NULL;
        }
    }
}

static void index_tree(document *file) {
    const size_t count = (size_t)file->top + 1;
    uint32_t *eldest = allocate(count, sizeof *eldest), *younger = allocate(count, sizeof *younger);
    file->order = allocate(count, sizeof *file->order);
    file->first_child = allocate(count, sizeof *file->first_child);
    file->child_count = allocate(count, sizeof *file->child_count);
    for (uint32_t number = file->top; number-- > 0;) {
        const uint32_t parent = document_parent(file, number);
        younger[number] = eldest[parent];
        eldest[parent] = number;
        file->child_count[parent]++;
    }
    for (uint32_t visited = 0, placed = 0; visited <= placed; visited++) {
        const uint32_t parent = visited ? file->order[visited - 1] : file->top;
        file->first_child[parent] = placed;
        for (uint32_t i = 0, child = eldest[parent]; i < file->child_count[parent]; i++) {
            file->order[placed++] = child;
            child = younger[child];
        }
    }
    free(eldest);
    free(younger);
}

static void index_sparse(document *file) {
    const varve_content_view *view = file->view;
    if (view->sparse_count == 0) {
        return;
    }
    size_t *first = file->first_sparse = allocate((size_t)file->top + 1, sizeof *first);
    for (size_t i = 0; i < view->sparse_count; i++) {
        for (size_t row = 0; row < view->sparse[i].count; row++) {
            first[view->sparse[i].entities[row]]++;
        }
    }
    /* Each place is first its entity's end, and moves down as the lists are entered from the last. */
    for (uint32_t number = 0; number < file->top; number++) {
        first[number + 1] += first[number];
    }
    file->sparse_values = allocate(first[file->top], sizeof *file->sparse_values);
    for (uint32_t i = (uint32_t)view->sparse_count; i-- > 0;) {
        for (uint32_t row = 0; row < view->sparse[i].count; row++) {
            file->sparse_values[--first[view->sparse[i].entities[row]]] = (sparse_value){i, row};
        }
    }
}

void document_index(document *file) {
    file->top = (uint32_t)file->view->entity_count;
    index_names(file);
    index_tree(file);
    index_sparse(file);
}

bool document_open(document *file, const char *path, const options *given) {
    if (!document_read(file, path, given)) {
        document_complain(file);
        return false;
    }
    document_index(file);
    return true;
}

void document_close(document *file) {
    varve_content_destroy(file->content);
    free(file->names);
    free(file->order);
    free(file->first_child);
    free(file->child_count);
    free(file->sparse_values);
    free(file->first_sparse);
}

int document_complain(const document *file) {
    static const char *const limits[] = {"bytes", "entities", "depth", "expansion"};
    const char *limit = file->error.status == VARVE_ERR_LIMIT ? strstr(file->error.message, "max_") : NULL;
    for (size_t i = 0; limit && i < sizeof limits / sizeof limits[0]; i++) {
        if (strncmp(limit + strlen("max_"), limits[i], strlen(limits[i])) == 0) {
            return complain("%s: %s; --max-%s sets the limit", file->path, file->error.message, limits[i]);
        }
    }
    return complain("%s: %s", file->path, file->error.message);
}

static void remark_on_notes(const document *file, const varve_file_report *report) {
    for (size_t i = 0; i < report->note_count; i++) {
        const varve_note *note = &report->notes[i];
        if (note->kind == VARVE_NOTE_NOT_INHERITED) {
            remark("%s: %zu %s %s though %s parent has it; to cover a subtree, give its root %s", file->path,
                   note->count, note->count == 1 ? "entity lacks" : "entities lack", note->component,
                   note->count == 1 ? "its" : "their",
                   strcmp(note->component, "varve.Prefab") == 0 ? "varve.PrefabRoot" : "varve.Inactive");
        } else if (note->kind == VARVE_NOTE_ORDER_TIED) {
            remark("%s: several entities are \"after\" one sibling, so the order of the file decides between "
                   "them",
                   file->path);
        }
    }
}

varve_world *document_load(document *file, const options *given) {
    varve_file_report report = {0};
    const varve_load_desc load = {.flags = VARVE_LOAD_REPLACE,
                                  .report = &report,
                                  .limits = options_limits(given),
                                  .progress = progress_listener()};
    varve_world *world = varve_world_create(&(varve_world_desc){.max_slot = VARVE_MAX_SLOT});
    if (!world) {
        fail(file, VARVE_ERR_MEMORY, "out of memory");
    } else if (varve_content_register_types(world, file->content) != VARVE_OK ||
               varve_content_load(world, file->content, &load) != VARVE_OK) {
        file->error = *varve_last_error(world);
        varve_world_destroy(world);
        return NULL;
    }
    remark_on_notes(file, &report);
    varve_file_report_release(&report);
    return world;
}

const char *document_format(const document *file) {
    return file->is_json ? "json" : "binary";
}

uint32_t document_parent(const document *file, uint32_t number) {
    const int32_t *parents = file->view->parents;
    return parents && parents[number] >= 0 ? (uint32_t)parents[number] : file->top;
}

static int by_type_name(const void *name, const void *type) {
    return strcmp(name, (*(const varve_component_desc *const *)type)->name);
}

size_t document_find_type(const document *file, const char *name) {
    const varve_component_desc *const *types = file->view->types;
    const size_t count = file->view->type_count;
    const varve_component_desc *const *found =
        count ? bsearch(name, types, count, sizeof *types, by_type_name) : NULL;
    return found ? (size_t)(found - types) : NO_TYPE;
}

static int by_list_name(const void *name, const void *list) {
    return strcmp(name, ((const varve_content_list *)list)->column.type->name);
}

const varve_content_list *document_off_list(const document *file, const varve_component_desc *type) {
    const varve_content_view *view = file->view;
    return view->off_count > 0 && (type->flags & VARVE_TOGGLE)
               ? bsearch(type->name, view->off, view->off_count, sizeof *view->off, by_list_name)
               : NULL;
}

static int by_falling_count(const void *left, const void *right) {
    const varve_content_block *a = *(const varve_content_block *const *)left;
    const varve_content_block *b = *(const varve_content_block *const *)right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : (a > b) - (a < b);
}

const varve_content_block **document_archetypes(const document *file) {
    const varve_content_block **blocks = allocate(file->view->block_count, sizeof *blocks);
    for (size_t i = 0; i < file->view->block_count; i++) {
        blocks[i] = &file->view->blocks[i];
    }
    qsort(blocks, file->view->block_count, sizeof *blocks, by_falling_count);
    return blocks;
}

size_t block_row_size(const varve_content_block *block) {
    size_t size = 0;
    for (size_t i = 0; i < block->column_count; i++) {
        size += block->columns[i].type->size;
    }
    return size;
}

const void *column_value(const varve_content_column *column, size_t row) {
    return column->type->size ? (const char *)column->values + row * column->type->size : NULL;
}

uint64_t document_persistent_id(const document *file, size_t number) {
    const varve_content_column column = varve_content_get(file->content, number, ID_COMPONENT);
    uint64_t id = 0;
    if (column.type) {
        varve_content_field(column.type, column.values, "value", VARVE_U64, &id, sizeof id);
    }
    return id;
}

void document_add_id(text *out, const document *file, size_t number) {
    if (file->view->has_handles) {
        const varve_entity handle = file->view->handles[number];
        text_print(out, "%" PRIu32 "v%" PRIu32, varve_slot(handle), varve_generation(handle));
    } else {
        text_print(out, "%zu", number);
    }
}

void document_add_path(text *out, const document *file, uint32_t number) {
    uint32_t steps[LONGEST_PATH];
    size_t count = 0;
    for (; number != file->top && count < LONGEST_PATH; number = document_parent(file, number)) {
        steps[count++] = number;
    }
    text_add(out, number == file->top ? "" : ".../");
    while (count-- > 0) {
        const char *name = file->names[steps[count]];
        if (name) {
            const char *end = memchr(name, 0, LONGEST_STEP + 1);
            const size_t length = text_fitting(name, end ? (size_t)(end - name) : SIZE_MAX, LONGEST_STEP);
            text_add(out, name[0] == '#' ? "\\" : "");
            text_escape_bytes(out, name, length, "/\\");
            text_add(out, end ? "" : "...");
        } else {
            text_add(out, "#");
            document_add_id(out, file, steps[count]);
        }
        text_add(out, count > 0 ? "/" : "");
    }
}

void document_add_json_id(text *out, const document *file, size_t number) {
    const char *quote = file->view->has_handles ? "\"" : "";
    text_add(out, quote);
    document_add_id(out, file, number);
    text_add(out, quote);
}

void document_add_identity(text *out, const document *file, uint32_t number) {
    text path = {0};
    document_add_path(&path, file, number);
    text_add(out, "\"id\": ");
    document_add_json_id(out, file, number);
    text_add(out, ", \"path\": ");
    text_json_bytes(out, path.letters, path.length);
    text_release(&path);
}
