#include "tools/varve/query_terms.h"

#include "core/links/query_syntax.h"
#include "query/term_flags.h"
#include "query/term_rule.h"
#include "storage/base/guess.h"
#include "tools/varve/console.h"
#include "tools/varve/value.h"

#include <stdlib.h>
#include <string.h>

enum {
    INHERITED = VARVE_FROM_PARENT | VARVE_FROM_ANCESTOR,
};

/* ---- Reading ---- */

static bool was_dropped(const document *file, const char *name) {
    for (size_t i = 0; i < file->view->dropped_count; i++) {
        if (strcmp(file->view->dropped[i], name) == 0) {
            return true;
        }
    }
    return false;
}

/* A misspelling looks like a component that no entity happens to have, so neither is an error. */
static void remark_if_unknown(const document *file, const char *name) {
    if (was_dropped(file, name)) {
        remark("%s: the save left '%s' out", file->path, name);
    } else if (document_find_type(file, name) == NO_TYPE) {
        varve_guess guess = varve_guess_for(name);
        for (size_t i = 0; i < file->view->type_count; i++) {
            varve_guess_consider(&guess, file->view->types[i]->name);
        }
        remark("%s has no component '%s'; \"varve info\" lists those that it has%s", file->path, name,
               varve_guess_hint(&guess));
    }
}

/* Returns the new term's name, to be filled in. */
static char *add_term(query_terms *terms, size_t length, uint32_t flags) {
    terms->items[terms->count] = (query_term){allocate(length + 1, 1), flags};
    return terms->items[terms->count++].name;
}

static void add_name(query_terms *terms, const char *name, uint32_t flags) {
    const size_t length = strlen(name);
    memcpy(add_term(terms, length, flags), name, length + 1);
}

static bool add_operand(query_terms *terms, const document *file, const char *operand) {
    /* With no space and no sign of the syntax it can only be a name, even one that text would have to quote.
     */
    if (!strpbrk(operand, ",!?\" \t\r\n") || document_find_type(file, operand) != NO_TYPE ||
        was_dropped(file, operand)) {
        add_name(terms, operand, 0);
        return true;
    }
    varve_text_query scanned;
    varve_error cause;
    if (!varve_query_scan(operand, &scanned, &cause)) {
        complain("cannot read the query '%s': %s", operand, cause.message);
        return false;
    }
    for (const varve_text_term *term = scanned.terms; term < scanned.terms + scanned.count; term++) {
        varve_text_term_copy_name(term, add_term(terms, term->length, term->flags));
    }
    return true;
}

bool query_terms_read(query_terms *terms, const document *file, const options *given) {
    const size_t most = given->operands.count * VARVE_MAX_TERMS + given->without.count;
    *terms = (query_terms){allocate(most, sizeof *terms->items), 0};
    for (size_t i = 1; i < given->operands.count; i++) {
        if (!add_operand(terms, file, given->operands.words[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < given->without.count; i++) {
        add_name(terms, given->without.words[i], VARVE_WITHOUT);
    }
    for (size_t i = 0; i < terms->count; i++) {
        if ((terms->items[i].flags & VARVE_FROM_REFERENCE) &&
            (i == 0 || (terms->items[i - 1].flags & VARVE_WITHOUT))) {
            complain("'%s' is read through a reference, so it must follow a term that reads one",
                     terms->items[i].name);
            return false;
        }
        remark_if_unknown(file, terms->items[i].name);
    }
    return true;
}

void query_terms_release(query_terms *terms) {
    for (size_t i = 0; i < terms->count; i++) {
        free(terms->items[i].name);
    }
    free(terms->items);
}

bool query_term_is_shown(const query_term *term) {
    return !(term->flags & (VARVE_WITHOUT | VARVE_SOURCE_FLAGS));
}

/* ---- Matching. Each array has an entry for every entity, and one for the parent of the roots. ---- */

static void set_entities(bool *holds, const uint32_t *numbers, size_t count, bool to) {
    for (size_t i = 0; i < count; i++) {
        holds[numbers[i]] = to;
    }
}

static void set_listed(bool *holds, const varve_content_list *lists, size_t count, const char *name,
                       bool to) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(lists[i].column.type->name, name) == 0) {
            set_entities(holds, lists[i].entities, lists[i].count, to);
        }
    }
}

/* Which entities have the term's component themselves. */
static bool *find_holders(const document *file, const query_term *term) {
    const varve_content_view *view = file->view;
    bool *holds = allocate((size_t)file->top + 1, sizeof *holds);
    for (size_t at = 0; at < view->block_count; at++) {
        const varve_content_block *block = &view->blocks[at];
        for (size_t i = 0; i < block->column_count; i++) {
            if (strcmp(block->columns[i].type->name, term->name) == 0) {
                set_entities(holds, block->entities, block->count, true);
            }
        }
    }
    set_listed(holds, view->sparse, view->sparse_count, term->name, true);
    if (!(term->flags & VARVE_INCLUDE_OFF)) {
        set_listed(holds, view->off, view->off_count, term->name, false);
    }
    return holds;
}

static bool names_a_holder(const value *whole, const bool *holds) {
    if (whole->field.kind == VARVE_ENTITY && !value_is_sequence(whole)) {
        return value_entity(whole) < whole->file->top && holds[value_entity(whole)];
    }
    for (size_t i = 0, count = value_part_count(whole); i < count; i++) {
        const value part = value_part(whole, i);
        if (names_a_holder(&part, holds)) {
            return true;
        }
    }
    return false;
}

/* Marks the entities of a column whose value names a holder. */
static void follow_column(const document *file, const varve_content_list *list, const bool *holds,
                          bool *finds) {
    for (size_t row = 0; row < list->count; row++) {
        const value whole = value_of(file, &list->column, row);
        finds[list->entities[row]] = names_a_holder(&whole, holds);
    }
}

/* Which entities name a holder of the term's component, in their value of the source's. */
static bool *find_referrers(const document *file, const query_term *term, const query_term *source) {
    const varve_content_view *view = file->view;
    bool *holds = find_holders(file, term), *finds = allocate((size_t)file->top + 1, sizeof *finds);
    for (const varve_content_block *block = view->blocks; block < view->blocks + view->block_count; block++) {
        for (size_t i = 0; i < block->column_count; i++) {
            if (strcmp(block->columns[i].type->name, source->name) == 0) {
                follow_column(file, &(varve_content_list){block->count, block->entities, block->columns[i]},
                              holds, finds);
            }
        }
    }
    for (size_t i = 0; i < view->sparse_count; i++) {
        if (strcmp(view->sparse[i].column.type->name, source->name) == 0) {
            follow_column(file, &view->sparse[i], holds, finds);
        }
    }
    free(holds);
    return finds;
}

/* For which entities the term finds its component. */
static bool *find_sources(const document *file, const query_term *term) {
    const query_term *source = term;
    while (source->flags & VARVE_FROM_REFERENCE) {
        source--;
    }
    bool *holds = find_holders(file, source);
    bool *passes = source == term ? NULL : find_referrers(file, term, source);
    bool *finds = allocate((size_t)file->top + 1, sizeof *finds);
    for (uint32_t i = 0; i < file->top; i++) { /* parents come first */
        const uint32_t number = file->order[i];
        const uint32_t nearest = source->flags & INHERITED ? document_parent(file, number) : number;
        finds[number] = holds[nearest] ? !passes || passes[nearest]
                                       : (source->flags & VARVE_FROM_ANCESTOR) && finds[nearest];
    }
    free(passes);
    free(holds);
    return finds;
}

bool *query_terms_match(const query_terms *terms, const document *file) {
    bool *matches = allocate((size_t)file->top + 1, sizeof *matches);
    varve_term_tally *tallies = allocate((size_t)file->top + 1, sizeof *tallies);
    for (const query_term *term = terms->items; term < terms->items + terms->count; term++) {
        bool *finds = find_sources(file, term);
        for (uint32_t number = 0; number < file->top; number++) {
            varve_term_tally_add(&tallies[number], term->flags, finds[number]);
        }
        free(finds);
    }
    for (uint32_t number = 0; number < file->top; number++) {
        matches[number] = varve_term_tally_accepts(tallies[number]);
    }
    free(tallies);
    return matches;
}
