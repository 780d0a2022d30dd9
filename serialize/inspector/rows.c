/* The route `rows`: one window of the tree, or of the entities that pass a filter. The whole list is made as
 * slots and kept, and only the rows in the window are read in full. */
#include "serialize/inspector/inspection.h"
#include "serialize/inspector/outline.h"
#include "serialize/inspector/search.h"
#include "serialize/inspector/terms.h"
#include "storage/base/ascending.h"
#include "storage/base/hash.h"

#include <stdlib.h>

enum {
    MOST_NAMED_COMPONENTS = 12
};

typedef struct row_list {
    varve_exchange *exchange;
    varve_listing *listing;

    varve_search *search;
    varve_named_terms terms;
    uint64_t archetype; /* the hash of a table's, or 0 */
    bool is_filtered;

    /* The branches that are open, or if `opens_all` those that are not; sorted. */
    varve_entity *toggled;
    size_t toggled_count;
    bool opens_all;
} row_list;

static bool read_toggled(row_list *list) {
    const char *text = varve_parameter(list->exchange, "toggled");
    list->toggled = varve_exchange_array(list->exchange, strlen(text) / 2 + 1, sizeof *list->toggled);
    if (!list->toggled) {
        return false;
    }
    while (*text) {
        const size_t length = strcspn(text, ",");
        if (!varve_parse_handle(text, length, &list->toggled[list->toggled_count++])) {
            return varve_refuse(list->exchange, VARVE_HTTP_BAD_REQUEST,
                                "'toggled' takes handles such as 1v0,42v3");
        }
        text += length + (text[length] != 0);
    }
    qsort(list->toggled, list->toggled_count, sizeof *list->toggled, varve_ascending_u64);
    list->opens_all = strcmp(varve_parameter(list->exchange, "open"), "all") == 0;
    return true;
}

static bool is_open(const row_list *list, uint32_t slot) {
    const varve_entity entity = varve_view_entity_at(&list->exchange->browser.view, slot);
    return list->opens_all ==
           !bsearch(&entity, list->toggled, list->toggled_count, sizeof entity, varve_ascending_u64);
}

static bool add_row(const row_list *list, uint32_t slot, uint32_t depth) {
    varve_listing *listing = list->listing;
    return VARVE_PUSH(list->exchange->memory, &listing->rows, "a list of entities",
                      (varve_listed){slot, depth});
}

/* ---- The tree ---- */

static bool list_subtree(const row_list *list, uint32_t slot, varve_links links) {
    const varve_view *view = &list->exchange->browser.view;
    for (uint32_t depth = 0;; links = varve_view_links(view, slot)) {
        if (!add_row(list, slot, depth) || varve_exchange_is_late(list->exchange)) {
            return false;
        }
        if (links.first_child && is_open(list, slot)) {
            slot = links.first_child;
            depth++;
            continue;
        }
        for (; depth > 0 && !links.next; depth--) {
            links = varve_view_links(view, links.parent);
        }
        if (depth == 0) {
            return true;
        }
        slot = links.next;
    }
}

static bool list_tree(const row_list *list) {
    const varve_view *view = &list->exchange->browser.view;
    const uint64_t end = (uint64_t)varve_view_page_count(view) * VARVE_PAGE_SLOTS;
    for (uint32_t first = 0; first < end; first += VARVE_SLOT_GROUP_SIZE) {
        varve_record record_buffer[VARVE_SLOT_GROUP_SIZE];
        varve_links link_buffer[VARVE_SLOT_GROUP_SIZE];
        const varve_record *records = varve_view_record_group(view, first, record_buffer);
        const varve_links *links = varve_view_link_group(view, first, link_buffer);
        for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
            if (varve_is_live(records[i].location) && !links[i].parent &&
                !list_subtree(list, first + i, links[i])) {
                return false;
            }
        }
        if (varve_exchange_is_late(list->exchange)) {
            return false;
        }
    }
    return true;
}

/* ---- A filter ---- */

static bool list_if_matching(const varve_holder *holder, void *user) {
    row_list *list = user;
    const bool matches =
        (!list->archetype || list->archetype == varve_archetype_key(holder->row.chunk.archetype)) &&
        varve_named_terms_match(&list->terms, holder) && varve_search_matches(list->search, holder, false);
    return !varve_exchange_is_late(list->exchange) && !list->terms.has_failed && !list->search->has_failed &&
           (!matches || add_row(list, varve_slot(holder->entity), 0));
}

static int by_slot(const void *left, const void *right) {
    const uint32_t a = ((const varve_listed *)left)->slot, b = ((const varve_listed *)right)->slot;
    return (a > b) - (a < b);
}

/* By slot, so that a row keeps its place when its entity moves to another table. */
static bool list_matches(row_list *list) {
    const bool is_complete = varve_browse_all(&list->exchange->browser, list_if_matching, list);
    if (list->listing->rows.count > 0) {
        qsort(list->listing->rows.items, list->listing->rows.count, sizeof(varve_listed), by_slot);
    }
    return is_complete;
}

/* ---- The reply ---- */

static bool make_list(row_list *list) {
    static const char *const names[] = {"search", "query", "archetype", "toggled", "open"};
    varve_exchange *exchange = list->exchange;
    uint64_t hashes[1 + sizeof names / sizeof names[0]] = {exchange->moment};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        const char *text = varve_parameter(exchange, names[i]);
        hashes[i + 1] = varve_hash(text, strlen(text));
    }
    const uint64_t key = varve_hash(hashes, sizeof hashes) | 1;
    varve_listing *listing = list->listing;
    if (listing->key != key) {
        listing->rows.count = 0;
        listing->is_complete = list->is_filtered ? list_matches(list) : list_tree(list);
        listing->key = listing->is_complete || exchange->is_late ? key : 0;
    }
    return listing->key == key;
}

static void write_row(row_list *list, varve_listed row) {
    const varve_browser *browser = &list->exchange->browser;
    const varve_holder holder = varve_browse_entity(browser, varve_view_entity_at(&browser->view, row.slot));
    varve_reply *reply = list->exchange->reply;
    varve_reply_open(reply, NULL, '{');
    varve_outline_identity(reply, browser, holder.entity);
    const varve_entity parent = varve_view_parent(&browser->view, row.slot);
    if (parent) {
        varve_reply_open(reply, "parent", '{');
        varve_outline_identity(reply, browser, parent);
        varve_reply_close(reply, '}');
    }
    if (list->is_filtered) {
        varve_reply_open(reply, "matches", '[');
        varve_search_matches(list->search, &holder, true);
        varve_reply_close(reply, ']');
    } else {
        const uint32_t children = varve_browse_child_count(browser, row.slot);
        varve_reply_count(reply, "depth", row.depth);
        varve_reply_count(reply, "children", children);
        varve_reply_flag(reply, "open", children > 0 && is_open(list, row.slot));
    }
    varve_reply_open(reply, "components", '[');
    varve_held held = {0};
    for (int i = 0; i < MOST_NAMED_COMPONENTS && varve_browse_next(browser, &holder, &held); i++) {
        if (held.type->id != VARVE_NAME.id) {
            varve_reply_text(reply, NULL, held.type->desc.name);
        }
    }
    varve_reply_close(reply, ']');
    varve_reply_close(reply, '}');
}

/* The names in the query that no entity has, which are most likely misspelt. */
static void write_absent_names(const row_list *list) {
    const varve_view *view = &list->exchange->browser.view;
    varve_reply_open(list->exchange->reply, "absent", '[');
    for (size_t i = 0; i < list->terms.count; i++) {
        const char *name = list->terms.names[i];
        if (view->world ? varve_count(view->world, varve_lookup(view->world, name)) == 0
                        : !varve_snapshot_mentions(view->saved, name)) {
            varve_reply_text(list->exchange->reply, NULL, name);
        }
    }
    varve_reply_close(list->exchange->reply, ']');
}

bool varve_serve_rows(varve_exchange *exchange) {
    row_list list = {exchange, &exchange->inspection->listing, .search = varve_search_create(exchange)};
    varve_window window;
    varve_entity sought = 0;
    if (!list.search || !varve_named_terms_read(&list.terms, exchange) || !read_toggled(&list) ||
        !varve_parameter_count(exchange, "archetype", &list.archetype) ||
        !varve_parameter_entity(exchange, "find", &sought) || !varve_parameter_window(exchange, &window)) {
        return false;
    }
    list.is_filtered = list.search->count > 0 || list.terms.count > 0 || list.archetype != 0;
    if (!make_list(&list)) {
        return false;
    }
    const varve_listing *listing = list.listing;
    varve_reply_count(exchange->reply, "total", listing->rows.count);
    varve_reply_bool(exchange->reply, "complete", listing->is_complete);
    write_absent_names(&list);
    const bool is_alive =
        sought && varve_view_entity_at(&exchange->browser.view, varve_slot(sought)) == sought;
    for (size_t i = 0; is_alive && i < listing->rows.count; i++) {
        if (listing->rows.items[i].slot == varve_slot(sought)) {
            varve_reply_count(exchange->reply, "found", i);
        }
    }
    varve_reply_open(exchange->reply, "rows", '[');
    for (uint64_t i = window.first; i < listing->rows.count && varve_window_has(window, i); i++) {
        write_row(&list, listing->rows.items[i]);
    }
    varve_reply_close(exchange->reply, ']');
    return !list.search->has_failed;
}
