#include "serialize/content/slots.h"

#include "core/links/hierarchy.h"

#include <assert.h>

static uint32_t page_of(varve_entity entity) {
    return varve_slot(entity) >> VARVE_PAGE_SLOT_BITS;
}

static bool open_links(varve_storage *storage, uint32_t page) {
    return varve_index_open_links(&storage->contents, &storage->index, page);
}

static bool needs_links(const varve_slot_plan *plan) {
    return plan->content->view.parents || plan->parent;
}

/* ---- New handles ---- */

static varve_status reserve_free(varve_storage *storage, const varve_slot_plan *plan) {
    size_t wanted = plan->content->view.entity_count;
    const varve_status status = varve_index_reserve(&storage->contents, &storage->index, wanted);
    if (status != VARVE_OK || !needs_links(plan)) {
        return status;
    }
    for (uint32_t page = storage->index.lowest >> VARVE_PAGE_SLOT_BITS; wanted > 0; page++) {
        const size_t here = varve_index_count_free(&storage->index, page, wanted);
        if (here > 0 && !open_links(storage, page)) {
            return VARVE_ERR_MEMORY;
        }
        wanted -= here;
    }
    return !plan->parent || open_links(storage, page_of(plan->parent)) ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* How many slots a page that has records can issue once its entities have died. */
static size_t count_free_after_clear(const varve_index *index, uint32_t number) {
    const varve_index_page *page = &index->pages[number];
    const uint32_t first = number == 0,
                   end = VARVE_MIN(index->max_slot - (number << VARVE_PAGE_SLOT_BITS) + 1, VARVE_PAGE_SLOTS);
    size_t count = page->floor == VARVE_NO_GENERATION ? 0 : end - first;
    for (uint32_t i = first; count > 0 && page->issued == VARVE_NO_GENERATION && i < end; i++) {
        const varve_record record = index->head->records[number][i];
        count -= record.generation == UINT32_MAX && record.location != VARVE_FREE;
    }
    return count;
}

static varve_status reserve_after_clear(varve_storage *storage, const varve_slot_plan *plan) {
    varve_index *index = &storage->index;
    const size_t count = plan->content->view.entity_count;
    size_t room = 0;
    for (uint32_t page = 0;
         room < count && count <= index->max_slot && page <= index->max_slot >> VARVE_PAGE_SLOT_BITS;
         page++) {
        if (!varve_index_open_records(&storage->contents, index, page) ||
            (needs_links(plan) && !open_links(storage, page))) {
            return VARVE_ERR_MEMORY;
        }
        room += count_free_after_clear(index, page);
    }
    if (room < count) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_LIMIT,
                          "no room for %zu entities: the slot limit (max_slot) is %" PRIu32, count,
                          index->max_slot);
    }
    return VARVE_OK;
}

static void issue(varve_storage *storage, const uint32_t *locations, size_t count) {
    for (size_t number = 0; number < count;) {
        const uint32_t location = locations[number];
        const size_t most = VARVE_MIN(count - number, VARVE_CHUNK_ROWS - varve_row_at(location));
        uint32_t run = 1;
        while (run < most && locations[number + run] == location + run) {
            run++;
        }
        varve_index_issue_run(&storage->index, location, varve_handle_in_row(storage, location), run);
        number += run;
    }
}

/* ---- Stored handles ---- */

enum {
    EMPTY_PAGE_COST = sizeof(varve_index_page) + sizeof(void *)
};

/* Charges the allowance for a whole index page, since an 8-byte handle in a file may be the only one in its
 * page. */
static varve_status open_page(varve_storage *storage, varve_allowance *allowance, varve_entity entity,
                              bool with_links) {
    const varve_index_page *page = varve_index_page_of(&storage->index, varve_slot(entity));
    const size_t bytes =
        (page->taken ? 0 : sizeof(varve_record)) + (page->links || !with_links ? 0 : sizeof(varve_links));
    if (VARVE_LIKELY(bytes == 0)) {
        return VARVE_OK;
    }
    const varve_status status =
        varve_allowance_claim(allowance, &storage->host, VARVE_PAGE_SLOTS, bytes, "scattered slots");
    if (status != VARVE_OK) {
        return status;
    }
    return varve_index_open_records(&storage->contents, &storage->index, page_of(entity)) &&
                   (!with_links || open_links(storage, page_of(entity)))
               ? VARVE_OK
               : VARVE_ERR_MEMORY;
}

/* The highest slot that the index must reach, floors included. */
static uint32_t highest_stored(const varve_content *content) {
    const uint32_t highest = varve_content_highest_slot(content);
    const uint32_t page =
        content->floors.count > 0 ? content->floors.items[content->floors.count - 1].page : 0;
    return VARVE_MAX(highest, page << VARVE_PAGE_SLOT_BITS);
}

static varve_status extend_index(varve_storage *storage, const varve_content *content,
                                 varve_allowance *allowance) {
    const uint32_t highest = highest_stored(content);
    if (highest > storage->index.max_slot) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_LIMIT,
                          "stored slot %" PRIu32 " is past the limit (max_slot) of %" PRIu32, highest,
                          storage->index.max_slot);
    }
    const uint32_t page_count = page_of(highest) + 1;
    const varve_status status = varve_allowance_claim(
        allowance, &storage->host, page_count - VARVE_MIN(page_count, storage->head.page_count),
        EMPTY_PAGE_COST, "far slots");
    return status != VARVE_OK || varve_index_extend(&storage->contents, &storage->index, page_count)
               ? status
               : VARVE_ERR_MEMORY;
}

static varve_status open_stored_pages(varve_storage *storage, const varve_content *content,
                                      varve_allowance *allowance) {
    const varve_content_view *view = &content->view;
    for (size_t i = 0; i < view->entity_count; i++) {
        const bool is_child = view->parents && view->parents[i] >= 0;
        varve_status status = open_page(storage, allowance, view->handles[i], is_child);
        if (status == VARVE_OK && is_child) {
            status = open_page(storage, allowance, view->handles[view->parents[i]], true);
        }
        if (status != VARVE_OK) {
            return status;
        }
    }
    for (size_t i = 0; i < content->next_handles.count; i++) {
        const varve_status status = open_page(storage, allowance, content->next_handles.items[i], false);
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

bool varve_slots_cost(const varve_content *content, varve_memory *memory, uint64_t *cost) {
    const varve_content_view *view = &content->view;
    *cost = 0;
    if (!view->has_handles) {
        return true;
    }
    const uint32_t page_count = page_of(highest_stored(content)) + 1;
    struct {
        bool records, links;
    } *needs = varve_allocate(memory, page_count, sizeof *needs, "counting index pages");
    if (!needs) {
        return false;
    }
    for (size_t i = 0; i < view->entity_count; i++) {
        needs[page_of(view->handles[i])].records = true;
        if (view->parents && view->parents[i] >= 0) {
            needs[page_of(view->handles[i])].links = true;
            needs[page_of(view->handles[view->parents[i]])].links = true;
        }
    }
    for (size_t i = 0; i < content->next_handles.count; i++) {
        needs[page_of(content->next_handles.items[i])].records = true;
    }
    for (uint32_t page = 0; page < page_count; page++) {
        *cost += EMPTY_PAGE_COST + VARVE_PAGE_SLOTS * (needs[page].records * sizeof(varve_record) +
                                                       needs[page].links * sizeof(varve_links));
    }
    varve_release(memory, needs, page_count, sizeof *needs);
    return true;
}

/* Floors come last, as a live entity may be older than its floor. */
static void claim_stored(varve_storage *storage, const varve_content *content, const uint32_t *locations) {
    assert(storage->index.count == 0 && content->view.has_handles);
    varve_index *index = &storage->index;
    for (size_t i = 0; i < content->view.entity_count; i++) {
        varve_index_claim(index, *varve_handle_in_row(storage, locations[i]) = content->view.handles[i],
                          locations[i]);
    }
    /* To make a slot issue a given generation next, claim and free the generation before it. Generation 0
     * wraps to the last one, and freeing that retires the slot. */
    for (size_t i = 0; i < content->next_handles.count; i++) {
        const varve_entity next = content->next_handles.items[i];
        const varve_entity last = varve_handle(varve_slot(next), varve_generation(next) - 1);
        varve_index_claim(index, last, VARVE_CHUNK_ROWS);
        varve_index_free(&storage->head, index, last);
    }
    for (size_t i = 0; i < content->floors.count; i++) {
        varve_index_set_floor(index, content->floors.items[i].page, content->floors.items[i].generation);
    }
}

/* ---- Either ---- */

varve_status varve_slots_reserve(varve_world *world, const varve_slot_plan *plan,
                                 varve_allowance *allowance) {
    varve_storage *storage = &world->storage;
    if (!plan->keeps_handles) {
        return plan->replaces ? reserve_after_clear(storage, plan) : reserve_free(storage, plan);
    }
    const varve_status status = extend_index(storage, plan->content, allowance);
    return status == VARVE_OK ? open_stored_pages(storage, plan->content, allowance) : status;
}

void varve_slots_foresee_pages(const varve_world *world, const varve_slot_plan *plan, uint32_t *pages) {
    const varve_content_view *view = &plan->content->view;
    const varve_index *index = &world->storage.index;
    if (plan->keeps_handles) {
        for (size_t number = 0; number < view->entity_count; number++) {
            pages[number] = page_of(view->handles[number]);
        }
        return;
    }
    /* New handles take the lowest free slots, in the order of their numbers. */
    uint32_t page = plan->replaces ? 0 : index->lowest >> VARVE_PAGE_SLOT_BITS;
    for (size_t number = 0; number < view->entity_count; page++) {
        const size_t left = view->entity_count - number;
        const size_t room =
            plan->replaces ? count_free_after_clear(index, page) : varve_index_count_free(index, page, left);
        for (const size_t end = number + VARVE_MIN(room, left); number < end; number++) {
            pages[number] = page;
        }
    }
}

void varve_slots_commit(varve_world *world, const varve_slot_plan *plan, const uint32_t *locations) {
    varve_storage *storage = &world->storage;
    const varve_content_view *view = &plan->content->view;
    varve_status reopened = VARVE_OK;
    if (plan->keeps_handles) {
        varve_index_reset(&storage->index);
        reopened = open_stored_pages(storage, plan->content, &(varve_allowance){.left = UINT64_MAX});
        claim_stored(storage, plan->content, locations);
    } else {
        reopened = plan->replaces ? reserve_free(storage, plan) : VARVE_OK;
        issue(storage, locations, view->entity_count);
    }
    assert(reopened == VARVE_OK);
    (void)reopened;

    for (size_t i = 0; needs_links(plan) && i < view->entity_count; i++) {
        const int32_t number = view->parents ? view->parents[i] : -1;
        const varve_entity parent =
            number >= 0 ? *varve_handle_in_row(storage, locations[number]) : plan->parent;
        if (parent) {
            varve_hierarchy_link(world, varve_slot(*varve_handle_in_row(storage, locations[i])),
                                 varve_slot(parent), 0);
        }
    }
}
