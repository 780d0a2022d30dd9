#include "serialize/content/numbering.h"

#include "core/world/id_types.h"
#include "storage/storage.h"

#include <assert.h>
#include <stdlib.h>

/* What the map of numbers holds for a root, and for what is under one, until they are numbered. */
#define CHOSEN UINT32_MAX
#define INSIDE (UINT32_MAX - 1)

typedef struct numberer {
    varve_numbering *numbering;
    const varve_source *source;
    varve_memory *memory;
    int32_t *parents;      /* NULL if there are no links */
    varve_entity *handles; /* NULL unless they are stored */
    uint32_t count;
    uint32_t next_location; /* the location that would extend the last run */
} numberer;

static bool mark(varve_numbering *numbering, uint32_t slot, uint32_t value) {
    uint32_t *page = varve_slot_map_write(&numbering->numbers, slot);
    if (page) {
        page[slot % VARVE_PAGE_SLOTS] = value;
    }
    return page;
}

/* Numbers the entities in consecutive slots of one page, which lie in consecutive rows of one chunk. */
static bool number_run(numberer *work, uint32_t slot, const varve_record *records, uint32_t count) {
    varve_row_list *runs = &work->numbering->runs;
    const uint32_t location = records->location, row = varve_row_at(location);
    if (location != work->next_location || row == 0) {
        if (!VARVE_RESERVE(work->memory, runs, runs->count + 1, "capturing content")) {
            return false;
        }
        const varve_source_rows *chunk = &work->source->chunks[location >> VARVE_ROW_BITS];
        VARVE_APPEND(runs, (varve_source_rows){chunk->table, chunk->first + row, 0});
    }
    runs->items[runs->count - 1].count += count;
    work->next_location = location + count;
    for (uint32_t i = 0; work->handles && i < count; i++) {
        work->handles[work->count + i] = varve_handle(slot + i, records[i].generation);
    }
    for (uint32_t i = 0; work->numbering->numbers.pages && i < count; i++) {
        if (!mark(work->numbering, slot + i, work->count + i + 1)) {
            return false;
        }
    }
    work->count += count;
    return true;
}

static bool number_subtree(numberer *work, uint32_t root) {
    int32_t parent = -1;
    for (uint32_t slot = root;;) {
        const varve_record record = varve_view_record(&work->source->view, slot);
        varve_links links = varve_view_links(&work->source->view, slot);
        if (!number_run(work, slot, &record, 1)) {
            return false;
        }
        if (parent >= 0) {
            work->parents[work->count - 1] = parent;
        }
        if (links.first_child) {
            assert(work->parents);
            parent = (int32_t)work->count - 1;
            slot = links.first_child;
            continue;
        }
        while (slot != root && !links.next) {
            slot = links.parent;
            links = varve_view_links(&work->source->view, slot);
            assert(work->parents);
            parent = work->parents[parent];
        }
        if (slot == root) {
            return true;
        }
        slot = links.next;
    }
}

/* ---- A whole world ---- */

static bool number_page(numberer *work, uint32_t number) {
    const varve_source_page page = varve_source_page_at(work->source, number);
    const uint32_t first_slot = number << VARVE_PAGE_SLOT_BITS;
    bool ok = true;
    for (uint32_t at = 0, count; ok && page.records && at < VARVE_PAGE_SLOTS; at += count) {
        const varve_record *records = page.records + at;
        count = 1;
        if (!varve_is_live(records->location)) {
            continue;
        }
        if (page.has_links) {
            ok = varve_view_links(&work->source->view, first_slot + at).parent ||
                 number_subtree(work, first_slot + at);
            continue;
        }
        const uint32_t most =
            VARVE_MIN(VARVE_PAGE_SLOTS - at, VARVE_CHUNK_ROWS - varve_row_at(records->location));
        while (count < most && records[count].location == records->location + count) {
            count++;
        }
        ok = number_run(work, first_slot + at, records, count);
    }
    return ok;
}

static bool record_free_slots(varve_content *content, const varve_source *source, uint32_t number) {
    const varve_source_page page = varve_source_page_at(source, number);
    if (page.floor > 0) {
        if (!VARVE_PUSH(&content->memory, &content->floors, "content", (varve_floor){number, page.floor})) {
            return false;
        }
    }
    for (uint32_t at = 0; page.records && at < VARVE_PAGE_SLOTS; at++) {
        const uint64_t next = varve_next_generation(page.records[at], page.floor);
        if (varve_is_live(page.records[at].location) || next == page.floor) {
            continue;
        }
        if (!VARVE_PUSH(&content->memory, &content->next_handles, "content",
                        varve_handle(number << VARVE_PAGE_SLOT_BITS | at, (uint32_t)next))) {
            return false;
        }
    }
    return true;
}

/* ---- Chosen subtrees ---- */

/* Marks and counts what is under a root, stepping over the subtrees of roots that were chosen earlier. */
static bool mark_subtree(varve_numbering *numbering, const varve_source *source, uint32_t root,
                         size_t *count) {
    for (uint32_t slot = root;;) {
        const bool is_new = varve_numbering_reference(numbering, slot) == 0;
        if (!mark(numbering, slot, slot == root ? CHOSEN : INSIDE)) {
            return false;
        }
        *count += is_new;
        varve_links links = varve_view_links(&source->view, slot);
        if (is_new && links.first_child) {
            slot = links.first_child;
            continue;
        }
        for (; slot != root && !links.next; links = varve_view_links(&source->view, slot)) {
            slot = links.parent;
        }
        if (slot == root) {
            return true;
        }
        slot = links.next;
    }
}

/* A root that is given twice, or lies under another, is taken once. */
static varve_status choose(varve_numbering *numbering, const varve_source *source,
                           const varve_save_desc *desc, varve_host *host, size_t *count) {
    for (size_t i = 0; i < desc->root_count; i++) {
        const varve_entity root = desc->roots[i];
        if (!varve_source_is_alive(source, root)) {
            return VARVE_FAIL(host, VARVE_ERR_STALE, "root %zu, " VARVE_ENTITY_FORMAT ", is not alive", i,
                              VARVE_ENTITY_PARTS(root));
        }
        if (varve_numbering_reference(numbering, varve_slot(root)) == 0 &&
            !mark_subtree(numbering, source, varve_slot(root), count)) {
            return VARVE_ERR_MEMORY;
        }
    }
    return VARVE_OK;
}

static bool has_references(const varve_source *source) {
    bool found = false;
    for (uint32_t i = 0; i < source->table_count; i++) {
        for (uint32_t column = 1; column < source->tables[i].chunks->column_count; column++) {
            found |= source->tables[i].archetype->types[column]->shape.has_entities;
        }
    }
    for (uint32_t i = 0; i < source->resource_count; i++) {
        found |= source->resources[i].type->shape.has_entities;
    }
    return found;
}

varve_status varve_number_entities(varve_numbering *numbering, const varve_source *source,
                                   const varve_save_desc *desc, varve_content *content, varve_arena *arena) {
    numberer work = {.numbering = numbering, .source = source, .memory = &content->transfer->memory};
    const bool is_whole = desc->root_count == 0;
    if ((!is_whole || source->sets.count > 0 || has_references(source)) &&
        !varve_slot_map_open(&numbering->numbers, work.memory, arena, source->page_count, 32)) {
        return VARVE_ERR_MEMORY;
    }
    size_t count = is_whole ? source->entity_count : 0;
    varve_status status = choose(numbering, source, desc, work.memory->host, &count);
    if (status != VARVE_OK ||
        (status = varve_content_set_entities(
             content, count + numbering->outsider_count, source->has_links ? &work.parents : NULL,
             desc->flags & VARVE_SAVE_HANDLES ? &work.handles : NULL)) != VARVE_OK) {
        return status;
    }
    bool ok = true;
    for (uint32_t page = 0; ok && is_whole && page < source->page_count; page++) {
        ok = number_page(&work, page) && (!work.handles || record_free_slots(content, source, page));
    }
    for (size_t i = 0; ok && i < desc->root_count; i++) {
        const uint32_t slot = varve_slot(desc->roots[i]);
        ok = varve_numbering_reference(numbering, slot) != CHOSEN || number_subtree(&work, slot);
    }
    assert(!ok || work.count == count);
    numbering->chosen_count = count;
    for (size_t i = 0; ok && i < numbering->outsider_count; i++) {
        ok = mark(numbering, varve_slot(numbering->outsiders[i].entity), (uint32_t)(count + i + 1));
    }
    return ok ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* ---- The holders of a sparse set ---- */

typedef struct holder_search {
    const varve_numbering *numbering;
    const varve_view_set *set;
    size_t limit;         /* of the numbers that count */
    varve_holders *found; /* its items are NULL while they are only counted */
} holder_search;

static bool find_holders(uint32_t word, void *user) {
    const holder_search *search = user;
    varve_holders *found = search->found;
    for (uint64_t bits = varve_view_word(search->set, word); bits;) {
        const uint32_t slot = varve_take_slot(&bits, word);
        const uint32_t reference = varve_numbering_reference(search->numbering, slot);
        const bool counts = reference != 0 && reference <= search->limit;
        if (counts && found->items) {
            found->items[found->count] = (varve_numbered_slot){reference - 1, slot};
        }
        found->count += counts;
    }
    return true;
}

static int by_number(const void *left, const void *right) {
    const uint32_t a = ((const varve_numbered_slot *)left)->number,
                   b = ((const varve_numbered_slot *)right)->number;
    return (a > b) - (a < b);
}

bool varve_numbering_list_holders(const varve_numbering *numbering, const varve_view_set *set,
                                  const varve_workspace *space, varve_holders *holders) {
    holder_search search = {numbering, set, varve_type_is_id(set->type) ? SIZE_MAX : numbering->chosen_count,
                            holders};
    *holders = (varve_holders){0};
    varve_sets_each_unshared(set, &(varve_view_set){0}, find_holders, &search);
    *holders = (varve_holders){
        .items = varve_workspace_take(space, holders->count, sizeof *holders->items, VARVE_PLAIN_ALIGN)};
    if (!holders->items) {
        return false;
    }
    varve_sets_each_unshared(set, &(varve_view_set){0}, find_holders, &search);
    /* Without a hierarchy, numbers are in slot order already. */
    for (size_t i = 1; i < holders->count; i++) {
        if (holders->items[i].number < holders->items[i - 1].number) {
            qsort(holders->items, holders->count, sizeof *holders->items, by_number);
            break;
        }
    }
    return true;
}
