/* Without handles, names that occur once in each file are paired wherever they are. Then the children of each
 * pair go through rounds, from the surest evidence to the weakest. A round sorts both sides by a key, so the
 * whole takes n log n. */
#include "tools/varve/pairing.h"

#include "tools/varve/components.h"
#include "tools/varve/console.h"

#include <stdlib.h>
#include <string.h>

/* Hashes of an entity. 0 keeps it out of a round. */
typedef enum key {
    KEY_HANDLE, /* or the persistent id */
    KEY_NAME,
    KEY_SHAPE,    /* the name, and which components it has */
    KEY_CONTENTS, /* its values and its subtree, but not its own name */
    KEY_WHOLE,    /* that and the name */
    KEY_COUNT
} key;

typedef struct candidate {
    uint64_t key;
    uint32_t number;
} candidate;

typedef struct matcher {
    pairing *pairs;
    uint64_t (*keys[2])[KEY_COUNT];
    uint32_t *open[2]; /* the entities in question that have no partner yet, in order */
    size_t open_count[2];
    candidate *sorted[2];
    uint32_t *paired; /* of BEFORE, as they were paired: their children are still to do */
    size_t paired_count;
} matcher;

static uint64_t mix(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 29) + 1;
}

static uint64_t mix_bytes(uint64_t hash, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        hash = mix(hash, (unsigned char)bytes[i]);
    }
    return mix(hash, length);
}

/* References are left out, since numbers shift from file to file. */
static uint64_t mix_value(uint64_t hash, const value *whole) {
    if (value_is_struct(whole) || value_is_sequence(whole)) {
        for (size_t i = 0, count = value_part_count(whole); i < count; i++) {
            const value part = value_part(whole, i);
            hash = mix_value(hash, &part);
        }
    } else if (whole->field.kind != VARVE_ENTITY) {
        size_t length;
        const char *bytes = value_bytes(whole, &length);
        hash = mix_bytes(hash, bytes, length);
    }
    return hash;
}

/* Its children's keys must be there. */
static void hash_entity(const document *file, uint32_t number, uint64_t (*keys)[KEY_COUNT]) {
    const char *name = file->names[number];
    uint64_t shape = 0, contents = 0, *own = keys[number];
    for (component_walk walk = components_of(file, number); component_next(&walk);) {
        const char *component = walk.column->type->name;
        if (strcmp(component, NAME_COMPONENT) != 0) {
            const value whole = component_value(&walk);
            shape = mix_bytes(shape, component, strlen(component));
            contents = mix_value(mix(contents, shape + component_is_off(&walk)), &whole);
        }
    }
    for (uint32_t i = 0; i < file->child_count[number]; i++) {
        contents = mix(contents, keys[file->order[file->first_child[number] + i]][KEY_WHOLE]);
    }
    own[KEY_NAME] = name ? mix_bytes(1, name, strlen(name)) : 0;
    own[KEY_SHAPE] = mix(mix(1, shape), own[KEY_NAME]);
    own[KEY_CONTENTS] = contents;
    own[KEY_WHOLE] = mix(mix(1, contents), own[KEY_NAME]);
}

static void pair(matcher *work, uint32_t before, uint32_t after) {
    work->pairs->partners[BEFORE][before] = after;
    work->pairs->partners[AFTER][after] = before;
    work->paired[work->paired_count++] = before;
}

static void drop_paired(matcher *work) {
    for (int side = BEFORE; side <= AFTER; side++) {
        size_t kept = 0;
        for (size_t i = 0; i < work->open_count[side]; i++) {
            if (work->pairs->partners[side][work->open[side][i]] == NO_ENTITY) {
                work->open[side][kept++] = work->open[side][i];
            }
        }
        work->open_count[side] = kept;
    }
}

static void consider(matcher *work, int side, const uint32_t *numbers, size_t count) {
    memcpy(work->open[side], numbers, count * sizeof *numbers);
    work->open_count[side] = count;
}

static int by_key(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : (a->number > b->number) - (a->number < b->number);
}

static bool is_alone(const candidate *sorted, size_t count, size_t at) {
    return (at == 0 || sorted[at - 1].key != sorted[at].key) &&
           (at + 1 == count || sorted[at + 1].key != sorted[at].key);
}

/* Pairs the first with a key to the first, and so on; or only those whose key no other has. */
static void pair_by_key(matcher *work, key which, bool only_unique) {
    const size_t *count = work->open_count;
    if (count[BEFORE] == 0 || count[AFTER] == 0) {
        return;
    }
    for (int side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < count[side]; i++) {
            const uint32_t number = work->open[side][i];
            work->sorted[side][i] = (candidate){work->keys[side][number][which], number};
        }
        qsort(work->sorted[side], count[side], sizeof(candidate), by_key);
    }
    const candidate *before = work->sorted[BEFORE], *after = work->sorted[AFTER];
    for (size_t i = 0, k = 0; i < count[BEFORE] && k < count[AFTER];) {
        const uint64_t left = before[i].key, right = after[k].key;
        if (left == right && left != 0 &&
            (!only_unique || (is_alone(before, count[BEFORE], i) && is_alone(after, count[AFTER], k)))) {
            pair(work, before[i].number, after[k].number);
        }
        i += left <= right;
        k += right <= left;
    }
    drop_paired(work);
}

static bool pair_if_equal(matcher *work, key which, size_t before_place, size_t after_place) {
    const uint32_t before = work->open[BEFORE][before_place], after = work->open[AFTER][after_place];
    const bool equal = work->keys[BEFORE][before][which] == work->keys[AFTER][after][which];
    if (equal) {
        pair(work, before, after);
    }
    return equal;
}

static void pair_equal_ends(matcher *work) {
    size_t first = 0, before_end = work->open_count[BEFORE], after_end = work->open_count[AFTER];
    while (first < before_end && first < after_end && pair_if_equal(work, KEY_WHOLE, first, first)) {
        first++;
    }
    while (first < before_end && first < after_end &&
           pair_if_equal(work, KEY_WHOLE, before_end - 1, after_end - 1)) {
        before_end--;
        after_end--;
    }
    drop_paired(work);
}

/* Among look-alikes, as many on each side, place is the best evidence. */
static void pair_by_place(matcher *work) {
    if (work->open_count[BEFORE] == work->open_count[AFTER]) {
        for (size_t i = 0; i < work->open_count[BEFORE]; i++) {
            pair_if_equal(work, KEY_SHAPE, i, i);
        }
        drop_paired(work);
    }
}

/* Whether they share at least half of the components that either has. */
static bool are_alike(const document *files, uint32_t before, uint32_t after) {
    size_t shared = 0, total = 0;
    for (component_walk walk = components_of(&files[BEFORE], before); component_next(&walk); total++) {
        shared += varve_content_get(files[AFTER].content, after, walk.column->type->name).type != NULL;
    }
    for (component_walk walk = components_of(&files[AFTER], after); component_next(&walk);) {
        total++;
    }
    return 3 * shared >= total;
}

/* The nameless that gained or lost components, in order. Looking only a little ahead keeps it linear. */
static void pair_alike(matcher *work) {
    const document *files = work->pairs->files;
    const size_t lookahead = 16;
    for (size_t i = 0, next = 0; i < work->open_count[BEFORE]; i++) {
        const uint32_t before = work->open[BEFORE][i];
        for (size_t k = next; k < work->open_count[AFTER] && k < next + lookahead; k++) {
            const uint32_t after = work->open[AFTER][k];
            if (!files[BEFORE].names[before] && !files[AFTER].names[after] &&
                are_alike(files, before, after)) {
                pair(work, before, after);
                next = k + 1;
                break;
            }
        }
    }
}

static void pair_children(matcher *work, uint32_t parent) {
    const document *files = work->pairs->files;
    const uint32_t parents[] = {parent, work->pairs->partners[BEFORE][parent]};
    for (int side = BEFORE; side <= AFTER; side++) {
        const document *file = &files[side];
        consider(work, side, file->order + file->first_child[parents[side]],
                 file->child_count[parents[side]]);
    }
    drop_paired(work);
    pair_equal_ends(work);
    pair_by_key(work, KEY_WHOLE, true);
    pair_by_place(work);
    pair_by_key(work, KEY_WHOLE, false);
    pair_by_key(work, KEY_SHAPE, false);
    pair_by_key(work, KEY_NAME, false);
    pair_by_key(work, KEY_CONTENTS, true); /* renamed */
    pair_alike(work);
}

static void prepare_side(matcher *work, int side) {
    const document *file = &work->pairs->files[side];
    const size_t count = (size_t)file->top + 1;
    work->pairs->partners[side] = memset(allocate(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
    work->keys[side] = allocate(count, sizeof *work->keys[side]);
    work->open[side] = allocate(count, sizeof(uint32_t));
    work->sorted[side] = allocate(count, sizeof(candidate));
    for (uint32_t place = file->top; place-- > 0;) {
        const uint32_t number = file->order[place];
        if (work->pairs->by_handle) {
            work->keys[side][number][KEY_HANDLE] = file->view->handles[number];
        } else if (work->pairs->by_id) {
            work->keys[side][number][KEY_HANDLE] = document_persistent_id(file, number);
        } else {
            hash_entity(file, number, work->keys[side]);
        }
        progress_show("pairing", file->top - place, file->top);
    }
    consider(work, side, file->order, file->top);
}

bool pairing_make(pairing *pairs, document files[2], const options *given) {
    const bool have_handles = files[BEFORE].view->has_handles && files[AFTER].view->has_handles;
    *pairs = (pairing){files,
                       given->match ? strcmp(given->match, "handle") == 0 : have_handles,
                       !given->match && files[BEFORE].view->is_level && files[AFTER].view->is_level,
                       {NULL, NULL}};
    if (pairs->by_handle && !have_handles) {
        complain("%s stores no handles to match by", files[files[BEFORE].view->has_handles].path);
        return false;
    }
    matcher work = {.pairs = pairs, .paired = allocate((size_t)files[BEFORE].top + 1, sizeof(uint32_t))};
    prepare_side(&work, BEFORE);
    prepare_side(&work, AFTER);
    pair(&work, files[BEFORE].top, files[AFTER].top);
    const bool is_exact = pairs->by_handle || pairs->by_id;
    pair_by_key(&work, is_exact ? KEY_HANDLE : KEY_NAME, true);
    for (size_t done = 0; !is_exact && done < work.paired_count; done++) {
        pair_children(&work, work.paired[done]);
    }
    for (int side = BEFORE; side <= AFTER; side++) {
        free(work.keys[side]);
        free(work.open[side]);
        free(work.sorted[side]);
    }
    free(work.paired);
    return true;
}

void pairing_release(pairing *pairs) {
    free(pairs->partners[BEFORE]);
    free(pairs->partners[AFTER]);
}
