/* What reading and loading content claim from a file's allowance (see varve_limits.max_expansion). A writer
 * adds it up first, so that it never writes a file that a load with the same limits would refuse.
 *
 * Three things have an allowance each: the content that is read, the values that a load converts, and the
 * rows and slots that they take in the world. Only what the content decides is claimed. What the loading
 * program adds, such as undeclared bytes and row ticks, is not, since no writer could foresee it. */
#ifndef VARVE_SERIALIZE_CONTENT_EXPANSION_H
#define VARVE_SERIALIZE_CONTENT_EXPANSION_H

#include "serialize/content/content.h"
#include "storage/index.h"

enum {
    VARVE_ROW_COST = sizeof(varve_entity) + sizeof(varve_record) + sizeof(varve_links)
};

static inline uint64_t varve_table_cost(size_t column_count) {
    return 1024 + 256 * (uint64_t)column_count;
}

/* What a sparse set takes beside its values, for `count` entities among the first `page_count` pages of
 * slots. Each of those entities may be the only one in its page. */
uint64_t varve_sparse_set_cost(size_t count, uint32_t page_count, bool is_switch);

/* How many pages of slots the content's entities may span in an empty world. */
uint32_t varve_content_page_count(const varve_content *content, bool keeps_handles);

/* Each walk of a value looks through a list's fields, even if it has no items. The binary reader claims that
 * as work, since such a list is only four bytes of its file. */
uint64_t varve_list_walk_cost(const varve_field *list);

/* Returns VARVE_ERR_LIMIT, and names the limit that would do, if a program with the same types could not load
 * this content from a file of this size. `owned` is what the format's reader claims for strings and lists,
 * which the writer has added up on its way through the values. */
varve_status varve_expansion_check(const varve_content *content, varve_transfer *transfer, uint64_t file_size,
                                   uint64_t owned);

#endif
