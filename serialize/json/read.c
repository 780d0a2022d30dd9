/* From text to finished content: the keys of the root, in the order in which they depend on each other. */
#include "serialize/json/reader.h"
#include "serialize/json/unicode.h"

/* The version is judged before all else, since a newer format may have keys that this one lacks. */
static bool check_version(varve_json_reader *reader) {
    varve_json_document *document = &reader->document;
    VARVE_JSON_EACH(member, document->root) {
        if (member.node->key && strcmp(member.node->key, "varve") == 0) {
            uint32_t version = 0;
            if (!varve_json_read_number(reader, member, VARVE_U32, &version)) {
                return false;
            }
            if (version > VARVE_NEWEST_JSON_VERSION) {
                return VARVE_JSON_REFUSE(
                    document, member, "format version %" PRIu32 " is newer than this library's, which is %u",
                    version, VARVE_NEWEST_JSON_VERSION);
            }
            reader->version = version;
            return version != 0 || VARVE_JSON_REFUSE(document, member, "format versions begin at 1");
        }
    }
    return VARVE_JSON_REFUSE(document, document->root,
                             "it is JSON, but not varve's, which is an object that has \"varve\": %u",
                             VARVE_JSON_VERSION);
}

static bool read_level_flag(varve_json_reader *reader, varve_json_value flag) {
    if (flag.node && reader->version < 2) {
        return VARVE_JSON_REFUSE(&reader->document, flag, VARVE_JSON_NEEDS_VERSION_2, flag.node->key);
    }
    if (!varve_json_read_number(reader, flag, VARVE_BOOL, &reader->is_level)) {
        return false;
    }
    reader->content->view.is_level = reader->is_level;
    return !reader->is_level || !reader->has_handles ||
           VARVE_JSON_REFUSE(&reader->document, flag, "a level has no \"handles\"");
}

static bool read_schema(varve_json_reader *reader, varve_json_value address) {
    if (!address.node) {
        return true;
    }
    const char *word = varve_json_read_word(reader, address);
    reader->content->view.schema = word ? varve_content_take_text(reader->content, word, strlen(word)) : NULL;
    return reader->content->view.schema != NULL;
}

static bool read_dropped(varve_json_reader *reader, varve_json_value names) {
    if (!varve_json_expect(&reader->document, names, '[')) {
        return false;
    }
    VARVE_JSON_EACH(element, names) {
        const char *name = varve_json_read_word(reader, element);
        if (!name || !varve_json_locate(&reader->document, element, NULL,
                                        varve_content_add_dropped(reader->content, name))) {
            return false;
        }
    }
    return true;
}

static bool read_resources(varve_json_reader *reader, varve_json_value resources) {
    if (!varve_json_expect(&reader->document, resources, '{')) {
        return false;
    }
    VARVE_JSON_EACH(member, resources) {
        const varve_json_type *type = varve_json_type_of_member(reader, member, member.node->key);
        void *value = type ? varve_content_take(reader->content, 1, type->desc->size) : NULL;
        if (!value || !varve_json_read_component(reader, member, type, false, VARVE_OWNER_RESOURCE, value) ||
            varve_content_add_resource(reader->content, &(varve_content_column){type->desc, value}) !=
                VARVE_OK) {
            return false;
        }
    }
    return true;
}

static bool read_future(varve_json_reader *reader, varve_json_value floors, varve_json_value next) {
    static const char *const keys[] = {"page", "generation"};
    varve_content *content = reader->content;
    if (!varve_json_expect(&reader->document, floors, '[') ||
        !varve_json_expect(&reader->document, next, '[') ||
        (floors.node && !VARVE_RESERVE(&content->memory, &content->floors, floors.node->count, "handles")) ||
        (next.node &&
         !VARVE_RESERVE(&content->memory, &content->next_handles, next.node->count, "handles"))) {
        return false;
    }
    VARVE_JSON_EACH(element, floors) {
        varve_floor *floor = &content->floors.items[content->floors.count++];
        varve_json_value members[2];
        if (!varve_json_members(&reader->document, element, keys, 2, 2, members) ||
            !varve_json_read_number(reader, members[0], VARVE_U32, &floor->page) ||
            !varve_json_read_number(reader, members[1], VARVE_U64, &floor->generation)) {
            return false;
        }
    }
    VARVE_JSON_EACH(element, next) {
        if (!varve_json_read_handle(reader, element,
                                    &content->next_handles.items[content->next_handles.count++])) {
            return false;
        }
    }
    return true;
}

static const char *position_of_element(varve_json_value array, size_t index) {
    VARVE_JSON_EACH(element, array) {
        if (index-- == 0) {
            return element.token->text;
        }
    }
    return NULL;
}

static bool read_root(varve_json_reader *reader) {
    enum {
        VERSION,
        DROPPED,
        TYPES,
        RESOURCES,
        ENTITIES,
        HANDLES,
        LEVEL,
        SCHEMA,
        KEY_COUNT
    };
    enum {
        DEAD,
        FLOORS,
        NEXT,
        HANDLE_KEY_COUNT
    };
    static const char *const keys[] = {"varve",    "dropped", "types", "resources",
                                       "entities", "handles", "level", "$schema"};
    static const char *const handle_keys[] = {"dead", "floors", "next"};
    varve_json_document *document = &reader->document;
    varve_content *content = reader->content;
    varve_json_value root[KEY_COUNT], handles[HANDLE_KEY_COUNT];
    if (!check_version(reader) || !varve_json_members(document, document->root, keys, KEY_COUNT, 0, root) ||
        !varve_json_members(document, root[HANDLES], handle_keys, HANDLE_KEY_COUNT, 0, handles)) {
        return false;
    }
    reader->has_handles = root[HANDLES].node != NULL;
    if (!read_level_flag(reader, root[LEVEL]) || !read_schema(reader, root[SCHEMA]) ||
        !read_dropped(reader, root[DROPPED]) || !varve_json_read_types(reader, root[TYPES]) ||
        !read_resources(reader, root[RESOURCES]) || !varve_json_read_entities(reader, root[ENTITIES]) ||
        !varve_json_add_entities(reader, handles[DEAD]) || !varve_json_add_lists(reader) ||
        !read_future(reader, handles[FLOORS], handles[NEXT])) {
        return false;
    }
    for (size_t i = 0; i < content->resources.count; i++) {
        varve_json_resolve(reader, &content->resources.items[i], 1);
    }

    /* A level in which some entities have yet to get their ids could not be written as one. */
    content->view.is_level = reader->is_level && reader->id_count == reader->entities.count;

    varve_json_value part = {0};
    const char *position = NULL;
    varve_content_fault fault = {VARVE_PART_NONE, 0};
    const varve_status status = varve_content_finish(content, &fault);
    switch (fault.part) {
    case VARVE_PART_PARENT:
    case VARVE_PART_HANDLE:
    case VARVE_PART_ENTITY:
        position = fault.index < reader->entities.count ? reader->entities.items[fault.index].position : NULL;
        break;
    case VARVE_PART_FLOOR:
        position = position_of_element(handles[FLOORS], fault.index);
        break;
    case VARVE_PART_NEXT_HANDLE:
        position = position_of_element(handles[NEXT], fault.index);
        break;
    default: /* these have been sorted, but the message names them */
        part = root[fault.part == VARVE_PART_DROPPED    ? DROPPED
                    : fault.part == VARVE_PART_TYPE     ? TYPES
                    : fault.part == VARVE_PART_RESOURCE ? RESOURCES
                                                        : ENTITIES];
    }
    return varve_json_locate(document, part, position, status);
}

/* Stands in for a program that was not given, since even then there are the built-in types. */
static varve_world *create_bare_world(varve_transfer *transfer) {
    varve_world *world = varve_world_create(&(varve_world_desc){.allocator = transfer->memory.allocator});
    if (!world) {
        varve_report(&transfer->host, VARVE_ERR_MEMORY, "out of memory for the built-in types");
    }
    return world;
}

static varve_content *read_utf8(varve_transfer *transfer, const varve_json_parser *parser, const char *text,
                                size_t size, const varve_world *program) {
    varve_json_reader reader = {
        .program = program, .is_without_program = !program, .is_loading = transfer->world != NULL};
    varve_world *bare = NULL;
    bool ok = varve_json_parse(&reader.document, transfer, parser, text, size);
    if (ok && !program) {
        reader.program = bare = create_bare_world(transfer);
    }
    reader.content = ok && reader.program ? varve_content_create(transfer, size) : NULL;
    ok = reader.content && read_root(&reader);

    varve_json_discard_entities(&reader);
    varve_json_discard_lists(&reader);
    varve_map_discard(&transfer->memory, &reader.types);
    varve_map_discard(&transfer->memory, &reader.narrowed);
    varve_map_discard(&transfer->memory, &reader.enums);
    VARVE_DISCARD(&transfer->memory, &reader.given);
    VARVE_DISCARD(&transfer->memory, &reader.paths);
    varve_map_discard(&transfer->memory, &reader.labels);
    VARVE_DISCARD(&transfer->memory, &reader.label_list);
    varve_json_discard(&reader.document);
    varve_world_destroy(bare);
    if (!ok) {
        varve_content_destroy(reader.content);
    }
    return ok ? reader.content : NULL;
}

static varve_status refuse_binary(varve_transfer *transfer, const void *data, size_t size) {
    return size && varve_has_file_signature(data, size)
               ? VARVE_FAIL(&transfer->host, VARVE_ERR_FORMAT,
                            "it is a binary .varve file, not JSON; read it through <varve/file.h>")
               : VARVE_OK;
}

static varve_status fetch(varve_transfer *transfer, varve_json_source *source, varve_bytes *file) {
    varve_status status;
    if (source->path) {
        status = varve_disk_read(transfer, source->path, refuse_binary, file);
        source->text = file->data ? file->data : "";
        source->size = file->size;
    } else if (source->text) {
        status = varve_transfer_check_size(transfer, source->size);
    } else {
        status = VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT, "the path or text is NULL");
    }
    return status == VARVE_OK ? refuse_binary(transfer, source->text, source->size) : status;
}

varve_status varve_detail_json_read(varve_world *world, const varve_json_parser *parser,
                                    varve_json_source source, const varve_json_read_desc *desc,
                                    varve_content **content, varve_error *error) {
    varve_transfer transfer;
    varve_transfer_begin(&transfer, world, desc->limits, desc->progress);
    varve_bytes file = {0}, converted = {0};
    *content = NULL;
    varve_status status = world ? VARVE_OK : varve_transfer_use_allocator(&transfer, desc->allocator);
    if (status == VARVE_OK) {
        status = fetch(&transfer, &source, &file);
    }
    const char *text = source.text;
    if (status == VARVE_OK) {
        status = varve_to_utf8(&transfer, &text, &source.size, &converted);
    }
    if (status == VARVE_OK) {
        *content = read_utf8(&transfer, parser, text, source.size, desc->types);
        status = *content ? VARVE_OK : transfer.host.error.status;
    }
    varve_bytes_release(&converted);
    varve_bytes_release(&file);
    return varve_transfer_end(&transfer, status, world ? "load" : "read", source.path, error);
}
