#include "tools/varve/merge/markers.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECORD_INDENT = 4
};

/* A key of the file, an entity, a resource or a type, with all its lines, and any that are empty or only
 * close brackets after it. */
typedef struct block {
    const char *letters;
    size_t length;
} block;

typedef struct blocks {
    block *items, *sorted;
    size_t count, next;
} blocks;

static bool begins_block(const char *line) {
    const size_t indent = strspn(line, " ");
    return indent <= RECORD_INDENT && (line[indent] == '"' || line[indent] == '{');
}

static int by_letters(const void *left, const void *right) {
    const block *a = left, *b = right;
    const int order = memcmp(a->letters, b->letters, a->length < b->length ? a->length : b->length);
    return order != 0 ? order : (a->length > b->length) - (a->length < b->length);
}

static blocks split(const char *json) {
    size_t lines = 0;
    for (const char *letter = json; *letter; letter++) {
        lines += *letter == '\n';
    }
    blocks all = {allocate(lines, sizeof(block)), allocate(lines, sizeof(block)), 0, 0};
    for (const char *line = json; *line;) {
        const size_t length = strcspn(line, "\n") + 1;
        if (all.count == 0 || begins_block(line)) {
            all.items[all.count++].letters = line;
        }
        all.items[all.count - 1].length += length;
        line += length;
    }
    memcpy(all.sorted, all.items, all.count * sizeof(block));
    qsort(all.sorted, all.count, sizeof(block), by_letters);
    return all;
}

/* The next block, or NULL if there is none or the other text has it too. */
static const block *next_own(const blocks *own, const blocks *other) {
    const block *next = own->next < own->count ? &own->items[own->next] : NULL;
    return next && !bsearch(next, other->sorted, other->count, sizeof *next, by_letters) ? next : NULL;
}

/* An entity's id, or the key of anything else. */
static block name_of(const block *whole) {
    static const char id[] = "\"id\": ";
    const char *start = strchr(whole->letters, '"');
    start += strncmp(start, id, strlen(id)) == 0 ? strlen(id) : 0;
    return (block){start, strcspn(start + 1, "\"") + 1};
}

static void add_next(text *out, blocks *from, bool is_wanted) {
    if (is_wanted && from->next < from->count) {
        text_add_bytes(out, from->items[from->next].letters, from->items[from->next].length);
        from->next++;
    }
}

/* Marks one block, or two that have the same name, so that each conflict can be resolved by itself. */
static void add_conflict(text *out, blocks *ours, blocks *theirs) {
    const block *one = next_own(ours, theirs), *other = next_own(theirs, ours);
    int order = (other != NULL) - (one != NULL);
    if (one && other) {
        const block names[] = {name_of(one), name_of(other)};
        order = by_letters(&names[0], &names[1]);
    }
    text_add(out, "<<<<<<< ours\n");
    add_next(out, ours, order <= 0);
    text_add(out, "=======\n");
    add_next(out, theirs, order >= 0);
    text_add(out, ">>>>>>> theirs\n");
}

void add_with_markers(text *out, const char *ours, const char *theirs) {
    blocks one = split(ours), other = split(theirs);
    while (one.next < one.count || other.next < other.count) {
        if (one.next < one.count && other.next < other.count &&
            by_letters(&one.items[one.next], &other.items[other.next]) == 0) {
            add_next(out, &one, true);
            other.next++;
        } else {
            add_conflict(out, &one, &other);
        }
    }
    free(one.items);
    free(one.sorted);
    free(other.items);
    free(other.sorted);
}
