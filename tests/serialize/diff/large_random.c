/* Diffs of large values after random writes, against a comparison of whole values that is written out here.
 * A reference is another world, which has copies of the values and never a snapshot of the one under test. */
#include "tests/serialize/diff/large.h"

#include <stdio.h>
#include <string.h>

enum {
    BLOB, /* the types, by name */
    LAND,
    ROUTE,
    TYPES,
    HOLDERS = 3, /* two entities, and the resources */
    STATES = 3
};

static const char *const type_names[TYPES] = {"Blob", "Land", "Route"};
static const varve_entity holders[HOLDERS] = {1, 2, 0};

typedef struct state {
    varve_snapshot *snapshot;
    varve_world *reference;
} state;

typedef struct game {
    fixture f;
    uint64_t seed;
    varve_component types[TYPES];
    state states[STATES];
} game;

static size_t below(game *g, size_t limit) {
    g->seed = g->seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(g->seed >> 33) % limit;
}

/* An index that is often near the end of a page, for items of this size. */
static size_t some_index(game *g, size_t count, size_t size) {
    return below(g, 2) ? below(g, count) : ((1 + below(g, 3)) * 8192 / size - below(g, 4)) % count;
}

static const void *value_in(const varve_world *world, varve_entity holder, int type) {
    const varve_component component = varve_lookup(world, type_names[type]);
    return holder ? varve_get(world, holder, component) : varve_resource(world, component);
}

static void put(varve_world *world, varve_entity holder, int type, const void *value) {
    const varve_component component = varve_lookup(world, type_names[type]);
    CHECK_OK(world, holder ? varve_set(world, holder, component, value)
                           : varve_resource_set(world, component, value));
}

/* Its types have other ids than the game's. */
static varve_world *copy_world(game *g, const varve_world *from) {
    varve_world *world =
        varve_world_create(&(varve_world_desc){.allocator = counter_allocator(&g->f.memory)});
    register_route(world);
    register_blob(world);
    register_land(world);
    const varve_component enemy = varve_register(world, &(varve_component_desc){.name = "Enemy"});
    for (int i = 0; i < HOLDERS; i++) {
        CHECK(!holders[i] || varve_create(world) == holders[i]);
        if (varve_has(from, holders[i], varve_lookup(from, "Enemy"))) {
            CHECK_OK(world, varve_set(world, holders[i], enemy, NULL));
        }
        for (int type = 0; type < TYPES; type++) {
            if (value_in(from, holders[i], type)) {
                put(world, holders[i], type, value_in(from, holders[i], type));
            }
        }
    }
    return world;
}

/* ---- Writing ---- */

typedef struct target {
    game *g;
    varve_entity holder;
    varve_component component;
    bool is_ranged;
} target;

static void *write_bytes(const target *to, size_t offset, size_t size) {
    varve_world *world = to->g->f.world;
    if (to->is_ranged) {
        return to->holder ? varve_get_mut_range(world, to->holder, to->component, offset, size)
                          : varve_resource_mut_range(world, to->component, offset, size);
    }
    return (char *)(to->holder ? varve_get_mut(world, to->holder, to->component)
                               : varve_resource_mut(world, to->component)) +
           offset;
}

static void *write_item(const target *to, const varve_list *list, size_t size) {
    varve_world *world = to->g->f.world;
    const size_t index = some_index(to->g, list->count, size);
    if (!to->is_ranged) {
        write_bytes(to, 0, 0);
        return (char *)list->items + index * size;
    }
    return to->holder ? varve_list_mut_range(world, to->holder, to->component, list, index, 1)
                      : varve_resource_list_mut_range(world, to->component, list, index, 1);
}

static void write_string(const target *to, varve_string *string) {
    static char text[17000];
    const size_t lengths[] = {0, 3, 8191, 8192, sizeof text - 1, sizeof text - 1};
    const size_t length = lengths[below(to->g, LENGTH(lengths))];
    memset(text, 'm', length);
    text[below(to->g, length + 1)] = 'x';
    text[length] = 0;
    CHECK_OK(to->g->f.world, varve_string_set(to->g->f.world, string, text));
}

static void write_heights(const target *to, const void *value, size_t offset) {
    varve_world *world = to->g->f.world;
    const varve_list *list = (const void *)((const char *)value + offset);
    if (below(to->g, 4) > 0) {
        *(uint16_t *)write_item(to, list, sizeof(uint16_t)) = (uint16_t)below(to->g, 3);
        return;
    }
    varve_list *written = write_bytes(to, offset, sizeof *list);
    CHECK_OK(world, below(to->g, 2) ? varve_list_append(world, to->component, (void *)value, written, NULL)
                                    : varve_list_remove(world, to->component, (void *)value, written,
                                                        some_index(to->g, list->count, sizeof(uint16_t))));
}

static void write_land(const target *to, const Land *land) {
    game *g = to->g;
    const size_t cell = offsetof(Land, cells) + some_index(g, CELLS, sizeof(Cell)) * sizeof(Cell);
    switch (below(g, 9)) {
    case 0:
        *(uint8_t *)write_bytes(to, offsetof(Land, level), 1) = (uint8_t)below(g, 3);
        break;
    case 1:
        write_string(to, write_bytes(to, offsetof(Land, motto), sizeof(varve_string)));
        break;
    case 2:
        *(uint8_t *)write_bytes(to, cell + below(g, sizeof(Cell)), 1) += 1; /* it may be padding */
        break;
    case 3:
        memset(write_bytes(to, cell, sizeof(Cell)), (int)below(g, 3), sizeof(Cell));
        break;
    case 4:
        *(char *)write_bytes(to, offsetof(Land, notes) + NOTE_BYTES - 1 - below(g, 200), 1) = 'x';
        break;
    case 5:
        write_string(to,
                     write_bytes(to, offsetof(Land, signs) + below(g, SIGNS) * sizeof(Item), sizeof(Item)));
        break;
    case 6:
        ((Item *)write_item(to, &land->items, sizeof(Item)))->count++;
        break;
    case 7:
        write_string(to, &((Item *)write_item(to, &land->items, sizeof(Item)))->label);
        break;
    default:
        write_heights(to, land, offsetof(Land, heights));
    }
}

/* A route's list is long, short, or just about a page. */
static void put_fresh(game *g, varve_entity holder, int type) {
    const size_t counts[] = {200, 4096, 4097, 13000};
    const Route route = {1,
                         {.items = sample_land()->heights.items, .count = counts[below(g, LENGTH(counts))]}};
    const void *values[TYPES] = {NULL, sample_land(), &route};
    put(g->f.world, holder, type, values[type]);
}

static void write_something(game *g) {
    varve_world *world = g->f.world;
    const int type = below(g, 3) ? LAND : (int)below(g, TYPES);
    const target to = {g, holders[below(g, HOLDERS)], g->types[type], below(g, 6) > 0};
    const void *value = value_in(world, to.holder, type);
    if (!value || below(g, 25) == 0) {
        put_fresh(g, to.holder, type);
    } else if (below(g, 40) == 0) {
        CHECK_OK(world, to.holder ? varve_remove(world, to.holder, to.component)
                                  : varve_resource_remove(world, to.component, NULL));
    } else if (to.holder && below(g, 12) == 0) {
        CHECK_OK(world, varve_has(world, to.holder, g->f.enemy)
                            ? varve_remove(world, to.holder, g->f.enemy)
                            : varve_set(world, to.holder, g->f.enemy, NULL));
    } else if (type == LAND) {
        write_land(&to, value);
    } else if (type == BLOB) {
        *(uint8_t *)write_bytes(&to, some_index(g, BLOB_BYTES, 1), 1) += 1;
    } else if (below(g, 3) > 0) {
        write_heights(&to, value, offsetof(Route, heights));
    } else {
        *(int32_t *)write_bytes(&to, offsetof(Route, id), sizeof(int32_t)) += 1;
    }
}

/* ---- The reference ---- */

typedef struct reader {
    const varve_diff *diff; /* NULL expects no difference */
    bool is_fields_only;
    size_t next;
    varve_entity holder;
    int type;
} reader;

/* NULL at the end. It skips the entries about tags and row order. */
static const varve_diff_entry *peek(reader *r) {
    const varve_diff_entry *entry;
    while ((entry = varve_diff_at(r->diff, r->next)) && (!entry->component || entry->component->size == 0)) {
        r->next++;
    }
    return entry;
}

static const varve_diff_entry *next_entry(reader *r, varve_diff_kind kind) {
    const varve_diff_entry *entry = peek(r);
    CHECK(entry != NULL);
    CHECK_EQ(entry->kind, kind);
    CHECK_EQ(entry->entity, r->holder);
    CHECK_TEXT(entry->component->name, type_names[r->type]);
    CHECK(kind != VARVE_DIFF_CHANGED ||
          (!entry->before.value == r->is_fields_only && !entry->after.value == r->is_fields_only));
    r->next++;
    return entry;
}

static const char *text_of(const void *string) {
    const char *text = ((const varve_string *)string)->text;
    return text ? text : "";
}

/* A list is one of uint16_t. */
static bool is_same(varve_kind kind, size_t size, const void *field, const void *other) {
    if (kind == VARVE_LIST) {
        const varve_list *a = field, *b = other;
        return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof(uint16_t)) == 0;
    }
    if (kind == VARVE_STRING) {
        return strcmp(text_of(field), text_of(other)) == 0;
    }
    return (kind == VARVE_TEXT ? strncmp(field, other, size) : memcmp(field, other, size)) == 0;
}

/* The path is `name`, then the index unless it is SIZE_MAX, then `rest`. */
static void expect_field(reader *r, const char *name, size_t index, const char *rest, varve_kind kind,
                         size_t size, const void *before, const void *after) {
    if (is_same(kind, size, before, after)) {
        return;
    }
    char path[64];
    snprintf(path, sizeof path, "%s[%zu]%s", name, index, rest);
    const varve_diff_entry *entry = next_entry(r, VARVE_DIFF_CHANGED);
    CHECK_TEXT(entry->field, index == SIZE_MAX ? name : path);
    CHECK(entry->field_kind == kind && entry->field_size == size && entry->byte_offset == 0);
    CHECK(is_same(kind, size, entry->before.field, before) && is_same(kind, size, entry->after.field, after));
}

static void expect_heights(reader *r, const varve_list *before, const varve_list *after) {
    const uint16_t *a = before->items, *b = after->items;
    if (before->count != after->count) {
        expect_field(r, "heights", SIZE_MAX, "", VARVE_LIST, sizeof *before, before, after);
        return;
    }
    for (size_t i = 0; i < after->count; i++) {
        if (a[i] != b[i]) {
            expect_field(r, "heights", i, "", VARVE_U16, sizeof *a, &a[i], &b[i]);
        }
    }
}

static void expect_items(reader *r, const char *name, const Item *a, const Item *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        expect_field(r, name, i, ".label", VARVE_STRING, sizeof a->label, &a[i].label, &b[i].label);
        expect_field(r, name, i, ".count", VARVE_I32, sizeof a->count, &a[i].count, &b[i].count);
    }
}

static void expect_cell(reader *r, size_t index, const Cell *a, const Cell *b) {
    expect_field(r, "cells", index, ".height", VARVE_I32, sizeof a->height, &a->height, &b->height);
    expect_field(r, "cells", index, ".kind", VARVE_U8, 1, &a->kind, &b->kind);
    expect_field(r, "cells", index, ".flags[0]", VARVE_U16, sizeof *a->flags, &a->flags[0], &b->flags[0]);
    expect_field(r, "cells", index, ".flags[1]", VARVE_U16, sizeof *a->flags, &a->flags[1], &b->flags[1]);
}

static void expect_land(reader *r, const Land *a, const Land *b) {
    expect_heights(r, &a->heights, &b->heights);
    expect_field(r, "notes", SIZE_MAX, "", VARVE_TEXT, NOTE_BYTES, a->notes, b->notes);
    for (size_t i = 0; i < CELLS; i++) {
        if (!is_same(VARVE_STRUCT, sizeof(Cell), &a->cells[i], &b->cells[i])) {
            expect_cell(r, i, &a->cells[i], &b->cells[i]);
        }
    }
    expect_items(r, "signs", a->signs, b->signs, SIGNS);
    expect_field(r, "level", SIZE_MAX, "", VARVE_U8, 1, &a->level, &b->level);
    expect_field(r, "motto", SIZE_MAX, "", VARVE_STRING, sizeof a->motto, &a->motto, &b->motto);
    CHECK_EQ(a->items.count, b->items.count);
    expect_items(r, "items", a->items.items, b->items.items, a->items.count);
}

/* Each stretch has a change, and together they turn one into the other. */
static void expect_blob(reader *r, const Blob *before, const Blob *after) {
    static Blob patched;
    for (patched = *before; memcmp(&patched, after, sizeof patched) != 0;) {
        const varve_diff_entry *entry = next_entry(r, VARVE_DIFF_CHANGED);
        CHECK(r->is_fields_only ? entry->field_size < BLOB_BYTES : entry->field_size == BLOB_BYTES);
        CHECK_LE(entry->byte_offset + entry->field_size, BLOB_BYTES);
        CHECK(memcmp(entry->before.field, before->bytes + entry->byte_offset, entry->field_size) == 0);
        CHECK(memcmp(entry->before.field, entry->after.field, entry->field_size) != 0);
        memcpy(patched.bytes + entry->byte_offset, entry->after.field, entry->field_size);
    }
}

static void expect_change(reader *r, const void *before, const void *after) {
    if (r->type == ROUTE) {
        const Route *a = before, *b = after;
        expect_field(r, "id", SIZE_MAX, "", VARVE_I32, sizeof a->id, &a->id, &b->id);
        expect_heights(r, &a->heights, &b->heights);
    } else if (r->type == LAND) {
        expect_land(r, before, after);
    } else {
        expect_blob(r, before, after);
    }
}

static void expect_copy(int type, const void *copy, const void *value) {
    if (copy) {
        expect_change(&(reader){.type = type}, copy, value);
    }
}

static void expect_value(reader *r, const void *before, const void *after) {
    const varve_diff_entry *entry = peek(r);
    const size_t first = r->next;
    if (before && after) {
        expect_change(r, before, after);
    } else if (before || after) {
        next_entry(r, after ? VARVE_DIFF_ADDED : VARVE_DIFF_REMOVED);
        CHECK(after ? entry->after.value != NULL : entry->before.value != NULL);
    }
    if (r->next > first) {
        expect_copy(r->type, entry->before.value, before);
        expect_copy(r->type, entry->after.value, after);
    }
}

static void expect_worlds(reader r, const varve_world *before, const varve_world *after) {
    for (int i = 0; i < HOLDERS; i++) {
        for (r.holder = holders[i], r.type = 0; r.type < TYPES; r.type++) {
            expect_value(&r, value_in(before, r.holder, r.type), value_in(after, r.holder, r.type));
        }
    }
    CHECK(peek(&r) == NULL);
}

/* ---- Playing ---- */

/* Checks a diff against the worlds that are like its sides, applies it to a third, and destroys it. */
static void check_between(game *g, varve_diff *diff, bool fields_only, const varve_world *before,
                          const varve_world *after) {
    CHECK(diff != NULL);
    expect_worlds((reader){.diff = diff, .is_fields_only = fields_only}, before, after);
    varve_world *world = copy_world(g, before);
    CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
    varve_diff_destroy(diff);
    expect_worlds((reader){0}, world, after);
    varve_world_destroy(world);
}

static void diff_something(game *g) {
    varve_world *world = g->f.world;
    const state *a = &g->states[below(g, STATES)], *b = &g->states[below(g, STATES)];
    const bool fields_only = below(g, 2) != 0;
    varve_snapshot *foreign = take(b->reference);
    switch (below(g, 7)) {
    case 0:
        check_between(g,
                      varve_diff_snapshots_with(a->snapshot, b->snapshot,
                                                &(varve_diff_desc){.fields_only = fields_only}, NULL),
                      fields_only, a->reference, b->reference);
        break;
    case 1:
        check_between(g,
                      varve_diff_snapshots_with(a->snapshot, foreign,
                                                &(varve_diff_desc){.fields_only = fields_only}, NULL),
                      fields_only, a->reference, b->reference);
        break;
    case 2:
        check_between(
            g, varve_diff_to_world_with(foreign, world, &(varve_diff_desc){.fields_only = fields_only}),
            fields_only, b->reference, world);
        break;
    case 3:
    case 4:
        check_between(
            g, varve_diff_from_world_with(world, a->snapshot, &(varve_diff_desc){.fields_only = fields_only}),
            fields_only, world, a->reference);
        break;
    default:
        check_between(
            g, varve_diff_to_world_with(a->snapshot, world, &(varve_diff_desc){.fields_only = fields_only}),
            fields_only, a->reference, world);
    }
    varve_snapshot_destroy(foreign);
}

static void forget(const state *s) {
    varve_snapshot_destroy(s->snapshot);
    varve_world_destroy(s->reference);
}

static void remember(game *g, state *s) {
    const state old = *s;
    *s = (state){take(g->f.world), copy_world(g, g->f.world)};
    forget(&old);
}

static void play_step(game *g) {
    for (size_t writes = below(g, 7); writes > 0; writes--) {
        write_something(g);
    }
    diff_something(g);
    const size_t choice = below(g, 8);
    if (choice < 3) {
        remember(g, &g->states[choice]);
    } else if (choice == 3) {
        CHECK_OK(g->f.world, varve_snapshot_restore(g->f.world, g->states[below(g, STATES)].snapshot, 0));
    } else if (choice == 4) {
        varve_snapshot_destroy(take(g->f.world)); /* the world goes back to an earlier base */
    }
}

Test(diff_large, agrees_with_a_comparison_of_whole_values_after_random_writes) {
    for (unsigned seed = 1; seed <= 4; seed++) {
        game g = {.seed = seed};
        fixture_open(&g.f, 0);
        g.types[BLOB] = register_blob(g.f.world);
        g.types[LAND] = register_land(g.f.world);
        g.types[ROUTE] = register_route(g.f.world);
        CHECK(varve_create(g.f.world) == holders[0] && varve_create(g.f.world) == holders[1]);
        for (int i = 0; i < STATES; i++) {
            remember(&g, &g.states[i]);
        }
        for (int step = 0; step < 200; step++) {
            check_context("seed %u, step %d", seed, step);
            play_step(&g);
        }
        for (int i = 0; i < STATES; i++) {
            forget(&g.states[i]);
        }
        fixture_close(&g.f);
    }
}
