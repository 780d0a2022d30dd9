/* Resolves the labels that are no entity's id, as names or paths. A path such as "tower/gun" must match the
 * end of exactly one entity's path, or with a slash in front, the whole of it. A backslash escapes the next
 * character.
 *
 * A parent may be given by a path too, so a label may have to wait for a later round. */
#include "serialize/json/reader.h"

/* The entities that have one name. */
typedef struct namesakes {
    varve_json_entry name;
    uint32_t first; /* a number plus 1 */
} namesakes;

typedef struct resolver {
    varve_json_reader *reader;
    varve_map by_name;
    uint32_t *next_namesake; /* by number */
} resolver;

typedef struct path {
    const char **steps;
    size_t count;
    bool is_from_root;
} path;

typedef enum verdict {
    DIFFERS,
    MATCHES,
    MUST_WAIT
} verdict;

static namesakes *find_namesakes(resolver *work, const char *name) {
    return varve_json_intern(&work->reader->document, &work->by_name, name, strlen(name), sizeof(namesakes));
}

static bool index_names(resolver *work) {
    varve_json_reader *reader = work->reader;
    if (!(work->next_namesake =
              varve_json_take(&reader->document, reader->entities.count, sizeof(uint32_t)))) {
        return false;
    }
    for (size_t number = reader->entities.count; number-- > 0;) {
        const char *name = reader->entities.items[number].name;
        namesakes *list = name ? find_namesakes(work, name) : NULL;
        if (name && !list) {
            return false;
        }
        if (list) {
            work->next_namesake[number] = list->first;
            list->first = (uint32_t)number + 1;
        }
    }
    return true;
}

/* Text that is some entity's whole name is one step, whatever slashes it has. */
static bool split(resolver *work, const char *text, path *wanted) {
    const size_t length = strlen(text);
    const namesakes *whole = find_namesakes(work, text);
    char *copy = whole ? varve_json_take(&work->reader->document, length + 1, 1) : NULL;
    if (!copy ||
        !(wanted->steps = varve_json_take(&work->reader->document, length + 1, sizeof *wanted->steps))) {
        return false;
    }
    wanted->is_from_root = !whole->first && *text == '/';
    wanted->steps[wanted->count++] = whole->first ? text : copy;
    for (const char *at = text + wanted->is_from_root; !whole->first && *at; at++, copy++) {
        if (*at == '/') {
            wanted->steps[wanted->count++] = copy + 1;
        } else {
            at += *at == '\\' && at[1];
            *copy = *at;
        }
    }
    return true;
}

/* The entity has the path's last step for its name. */
static verdict compare(const varve_json_reader *reader, const varve_json_label *label, const path *wanted,
                       size_t number) {
    const varve_json_entity *entities = reader->entities.items, *entity = &entities[number];
    for (size_t step = wanted->count - 1; step-- > 0;) {
        if (entity->parent && !entity->parent->reference) {
            return entity->parent == label ? DIFFERS : MUST_WAIT;
        }
        const size_t parent =
            entity->parent ? (size_t)entity->parent->reference - 1 : (size_t)entity->nested_in;
        if (parent >= reader->entities.count || !entities[parent].name ||
            strcmp(entities[parent].name, wanted->steps[step]) != 0) {
            return DIFFERS;
        }
        entity = &entities[parent];
    }
    return wanted->is_from_root && (entity->parent || entity->nested_in >= 0) ? DIFFERS : MATCHES;
}

static bool refuse_unknown(varve_json_reader *reader, const varve_json_label *label) {
    varve_guess guess = varve_guess_for(label->text);
    for (size_t i = 0; i < reader->label_list.count; i++) {
        if (reader->label_list.items[i]->reference) {
            varve_guess_consider(&guess, reader->label_list.items[i]->text);
        }
    }
    for (size_t i = 0; i < reader->entities.count; i++) {
        if (reader->entities.items[i].name) {
            varve_guess_consider(&guess, reader->entities.items[i].name);
        }
    }
    return VARVE_JSON_REFUSE_AT(&reader->document, label->position, "no entity has the id \"%.60s\"%s",
                                guess.wrong,
                                guess.best ? varve_guess_hint(&guess) : ", nor that name or path");
}

static bool refuse_ambiguous(varve_json_reader *reader, const varve_json_label *label, size_t one,
                             size_t other) {
    varve_json_document *document = &reader->document;
    return VARVE_JSON_REFUSE_AT(
        document, label->position,
        "\"%.40s\" fits the entities at lines %zu and %zu; use a longer path, such as "
        "\"/root/child\", or an \"id\"",
        label->text, varve_json_line(document, reader->entities.items[one].position),
        varve_json_line(document, reader->entities.items[other].position));
}

/* Leaves the label as it is if it must wait. */
static bool try_label(resolver *work, varve_json_label *label) {
    varve_json_reader *reader = work->reader;
    path wanted = {0};
    const namesakes *list =
        split(work, label->text, &wanted) ? find_namesakes(work, wanted.steps[wanted.count - 1]) : NULL;
    if (!list) {
        return false;
    }
    uint32_t found = 0;
    for (uint32_t each = list->first; each; each = work->next_namesake[each - 1]) {
        if (!varve_json_claim(&reader->document, 1, wanted.count, "finding paths")) {
            return false;
        }
        const verdict result = compare(reader, label, &wanted, each - 1);
        if (result == MUST_WAIT) {
            return true;
        }
        if (result == MATCHES && found) {
            return refuse_ambiguous(reader, label, found - 1, each - 1);
        }
        found = result == MATCHES ? each : found;
    }
    label->reference = found;
    return found || refuse_unknown(reader, label);
}

static bool is_open(const varve_json_label *label) {
    return label->position && !label->reference;
}

static bool resolve(resolver *work) {
    varve_json_reader *reader = work->reader;
    for (;;) {
        const varve_json_label *waiting = NULL;
        bool has_progress = false;
        for (size_t i = 0; i < reader->label_list.count; i++) {
            varve_json_label *label = reader->label_list.items[i];
            if (!is_open(label)) {
                continue;
            }
            if ((!work->next_namesake && !index_names(work)) || !try_label(work, label)) {
                return false;
            }
            has_progress |= label->reference != 0;
            waiting = label->reference ? waiting : label;
        }
        if (!waiting) {
            return true;
        }
        if (!has_progress) {
            return VARVE_JSON_REFUSE_AT(&reader->document, waiting->position,
                                        "the path \"%.40s\" leads through parents whose own paths depend on "
                                        "each other; use an \"id\"",
                                        waiting->text);
        }
        if (!varve_json_claim(&reader->document, reader->label_list.count, 1, "finding paths")) {
            return false;
        }
    }
}

bool varve_json_resolve_names(varve_json_reader *reader) {
    resolver work = {.reader = reader};
    const bool ok = resolve(&work);
    varve_map_discard(&reader->document.transfer->memory, &work.by_name);
    return ok;
}
