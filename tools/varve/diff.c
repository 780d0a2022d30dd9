/* varve diff: a line for each change, printed as it is found. */
#include "tools/varve/changes.h"
#include "tools/varve/console.h"

typedef struct listing {
    const options *given;
    const document *files;
    text out;
    size_t count;
} listing;

static void add_line(text *out, const document *file, const change *found) {
    static const char signs[] = "+-~~+-~!!!~"; /* by kind */
    const change_kind kind = found->kind;
    text_print(out, "%c ", signs[kind]);
    if (found->number != NO_ENTITY) {
        document_add_path(out, file, found->number);
    } else {
        text_add(out, kind <= CHANGE_CHANGED ? "resource" : change_name(kind));
    }
    text_add(out, "  ");
    change_add_place(out, found);
    text_add(out, kind <= CHANGE_REORDERED ? change_name(kind) : "");
    const char *separator = kind == CHANGE_HISTORY ? "" : " ";
    for (int side = BEFORE; side <= AFTER; side++) {
        if (found->values[side].field.size > 0 || found->words[side].length > 0) {
            text_add(out, separator);
            change_add_side(out, found, side, SIZE_MAX);
            separator = " -> ";
        }
    }
    text_add(out, "\n");
}

static void add_object(text *out, const document *file, const change *found) {
    text_print(out, "{\"kind\": \"%s\"", change_name(found->kind));
    if (found->number != NO_ENTITY) {
        text_add(out, ", ");
        document_add_identity(out, file, found->number);
    }
    if (found->component) {
        text_add(out, ", \"component\": ");
        text_json(out, found->component);
    }
    if (found->field.length > 0) {
        text_add(out, ", \"field\": ");
        text_json_bytes(out, found->field.letters + 1, found->field.length - 1);
    }
    for (int side = BEFORE; side <= AFTER; side++) {
        const char *key = side == BEFORE ? ", \"before\": " : ", \"after\": ";
        if (found->values[side].file) {
            text_add(out, key);
            value_add_json(out, &found->values[side]);
        } else if (found->words[side].length > 0) {
            text_add(out, key);
            text_json_bytes(out, found->words[side].letters, found->words[side].length);
        }
    }
    text_add(out, "}");
}

static void list_change(const change *found, void *user) {
    listing *list = user;
    if (++list->count > list->given->limit && list->given->limit) {
        return;
    }
    if (list->given->json) {
        text_add(&list->out, list->count > 1 ? ",\n  " : "\n  ");
        add_object(&list->out, &list->files[found->side], found);
    } else {
        add_line(&list->out, &list->files[found->side], found);
    }
    console_write(&list->out);
}

static int list_changes(const pairing *pairs, const options *given) {
    listing list = {.given = given, .files = pairs->files};
    if (given->json) {
        text_print(&list.out, "{\"matched_by\": \"%s\", \"changes\": [",
                   pairs->by_handle ? "handle"
                   : pairs->by_id   ? "id"
                                    : "path");
    }
    const bool finished = changes_find(pairs, given, list_change, &list);
    if (finished && given->json) {
        text_print(&list.out, "\n], \"count\": %zu}\n", list.count);
        console_write(&list.out);
    } else if (given->limit && list.count > given->limit) {
        remark("listed %zu of %zu differences", (size_t)given->limit, list.count);
    }
    text_release(&list.out);
    return !finished ? EXIT_TROUBLE : list.count > 0 ? EXIT_NO : EXIT_YES;
}

int run_diff(const options *given) {
    document files[2] = {0};
    pairing pairs = {0};
    int status = EXIT_TROUBLE;
    if (document_open(&files[BEFORE], given->operands.words[0], given) &&
        document_open(&files[AFTER], given->operands.words[1], given) && pairing_make(&pairs, files, given)) {
        status = list_changes(&pairs, given);
    }
    pairing_release(&pairs);
    document_close(&files[BEFORE]);
    document_close(&files[AFTER]);
    return status;
}
