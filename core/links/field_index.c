#include "core/links/field_index.h"

#include "core/links/cache_marks.h"
#include "core/links/hierarchy.h"
#include "core/links/key_table.h"
#include "core/links/written_values.h"

#include <assert.h>

struct varve_field_index {
    varve_attachment attachment;
    varve_field_index_desc desc;
    varve_tick since; /* all that was stamped up to here is filed; 0 while it is empty */
    varve_key_table table;
    VARVE_VECTOR(uint64_t) keys; /* scratch, with room for the keys of any value that is filed */

    /* The rest is for an index that has an owner. It reads values a second time: see cache_marks.h. */
    const varve_cache_marks *marks; /* NULL if it has none */
    varve_tick confirmed;           /* all that was stamped up to here was filed after its last write */
    varve_dirty_set unconfirmed;    /* the chunks, or words of the sparse set, that may hold later stamps */
    bool is_all_unconfirmed;        /* any of them may */
};

static const char purpose[] = "a field index";

static void detach(varve_attachment *attachment, varve_world *world);
static void drop_keys(varve_attachment *attachment, varve_world *world);
static varve_status validate(const varve_attachment *attachment, varve_world *world);

static const varve_attachment_kind index_kind = {
    .detach = detach, .compact = drop_keys, .validate = validate, .outlasts_values = true};

/* ---- A world's indexes ---- */

void varve_field_index_empty(varve_world *world, varve_field_index *index) {
    varve_key_table_discard(&world->storage.memory, &index->table);
    VARVE_DISCARD(&world->storage.memory, &index->keys);
    varve_dirty_set_discard(&world->storage.memory, &index->unconfirmed);
    index->since = index->confirmed = 0;
}

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_field_index *index = (varve_field_index *)attachment;
    varve_field_index_empty(world, index);
    varve_release(&world->storage.memory, index, 1, sizeof *index);
}

void varve_field_index_destroy(varve_world *world, varve_field_index *index) {
    varve_world_remove_attachment(world, &index->attachment);
    detach(&index->attachment, world);
}

/* Frees an index's memory. Only one that has an owner lives on. */
static void drop_keys(varve_attachment *attachment, varve_world *world) {
    varve_field_index *index = (varve_field_index *)attachment;
    if (index->marks) {
        varve_field_index_empty(world, index);
    } else {
        varve_field_index_destroy(world, index);
    }
}

/* The first index from this attachment on, or NULL. */
static varve_field_index *index_from(varve_attachment *attachment) {
    while (attachment && attachment->kind != &index_kind) {
        attachment = attachment->next;
    }
    return (varve_field_index *)attachment;
}

static bool is_same_desc(const varve_field_index_desc *a, const varve_field_index_desc *b) {
    return a->component.id == b->component.id && a->reads_parent == b->reads_parent &&
           a->keys_of == b->keys_of && a->user == b->user;
}

static varve_field_index *find_index(const varve_world *world, const varve_field_index_desc *desc) {
    varve_field_index *index = index_from(world->attachments);
    while (index && !is_same_desc(&index->desc, desc)) {
        index = index_from(index->attachment.next);
    }
    return index;
}

static bool may_change_indexes(const varve_world *world) {
    return !world->storage.host.parallel && !world->is_restoring;
}

static bool has_new_values(const varve_world *world, const varve_field_index *index) {
    return varve_has_written_values(&world->storage, index->desc.component, index->since);
}

static bool has_new_parents(const varve_world *world, const varve_field_index *index) {
    return index->desc.reads_parent && world->storage.index.links_tick > index->since;
}

static bool has_unconfirmed_values(const varve_world *world, const varve_field_index *index) {
    return index->marks && varve_has_written_values(&world->storage, index->desc.component, index->confirmed);
}

/* Whether the pointers through which those may have been written have ended. */
static bool can_confirm(const varve_world *world, const varve_field_index *index) {
    return index->marks && varve_closed_tick(index->marks, world) > index->confirmed;
}

static bool is_behind(const varve_world *world, const varve_field_index *index) {
    return has_new_values(world, index) || has_new_parents(world, index) ||
           (can_confirm(world, index) && has_unconfirmed_values(world, index));
}

static const varve_table_list *tables_of(const varve_world *world, const varve_field_index_desc *desc) {
    return &world->storage.registry.items[desc->component.id].tables;
}

/* The value of a slot's entity, or NULL if it is dead or lacks the component. */
static const void *value_in(const varve_world *world, const varve_field_index *index, uint32_t slot) {
    return varve_value_in_slot(&world->storage, index->desc.component, slot);
}

static varve_sparse_set *set_of(const varve_world *world, const varve_field_index *index) {
    return varve_sparse_set_of(&world->storage, index->desc.component);
}

/* Returns the number of a value's keys, and puts them in the scratch array if they fit. */
static size_t read_keys(const varve_world *world, const varve_field_index *index, uint32_t slot,
                        const void *value) {
    const varve_field_index_desc *desc = &index->desc;
    const uint32_t parent = desc->reads_parent ? varve_parent_slot(&world->storage.index, slot) : 0;
    return desc->keys_of(value, parent, index->keys.items, index->keys.capacity, desc->user);
}

/* ---- Filing: each of these returns false when memory runs out ---- */

enum {
    FILING_BATCH = 32 /* values whose cache misses overlap */
};

typedef struct filing {
    const varve_entity *entity;
    const void *value;
    uint64_t keys[2]; /* a value with more is filed at once */
    size_t count;
} filing;

typedef struct filer {
    const varve_world *world;
    varve_field_index *index;
    varve_memory memory; /* the world's, but quiet */
    size_t waiting;
    filing batch[FILING_BATCH];
} filer;

/* Reads a value's keys into the scratch array. */
static bool read_all_keys(filer *work, uint32_t slot, const void *value, size_t *count) {
    varve_field_index *index = work->index;
    *count = read_keys(work->world, index, slot, value);
    if (*count > index->keys.capacity) {
        if (!VARVE_RESERVE(&work->memory, &index->keys, *count, purpose)) {
            return false;
        }
        read_keys(work->world, index, slot, value);
    }
    return true;
}

static bool file_value(filer *work, uint32_t slot, const void *value) {
    size_t count;
    return read_all_keys(work, slot, value, &count) &&
           varve_key_table_set(&work->memory, &work->index->table, slot, work->index->keys.items, count);
}

/* Reads the batch's keys, and keeps in it only the values that have yet to be filed. */
static bool read_batch(filer *work) {
    varve_field_index *index = work->index;
    const size_t waiting = work->waiting;
    work->waiting = 0;
    for (size_t i = 0; i < waiting; i++) {
        filing each = work->batch[i];
        const uint32_t slot = varve_slot(*each.entity);
        if (!read_all_keys(work, slot, each.value, &each.count) ||
            (each.count > VARVE_DETAIL_LENGTH(each.keys) &&
             !varve_key_table_set(&work->memory, &index->table, slot, index->keys.items, each.count))) {
            return false;
        }
        if (!varve_key_table_holds(&index->table, slot, index->keys.items, each.count)) {
            for (size_t k = 0; k < each.count; k++) {
                each.keys[k] = index->keys.items[k];
            }
            varve_key_table_prefetch(&index->table, VARVE_STEP_TO_ENTRIES, slot, each.keys[0]);
            work->batch[work->waiting++] = each;
        }
    }
    return true;
}

static void prefetch_batch(const filer *work, varve_key_step step) {
    for (const filing *each = work->batch; each < work->batch + work->waiting; each++) {
        varve_key_table_prefetch(&work->index->table, step, varve_slot(*each->entity), each->keys[0]);
    }
}

static bool file_batch(filer *work) {
    prefetch_batch(work, VARVE_STEP_TO_KEYS);
    bool is_filed = read_batch(work);
    prefetch_batch(work, VARVE_STEP_TO_SLOTS);
    for (const filing *each = work->batch; is_filed && each < work->batch + work->waiting; each++) {
        is_filed = varve_key_table_set(&work->memory, &work->index->table, varve_slot(*each->entity),
                                       each->keys, each->count);
    }
    work->waiting = 0;
    return is_filed;
}

static bool file_run(void *user, const varve_entity *entities, const char *values, size_t count) {
    filer *work = user;
    const size_t size = varve_type_of(&work->world->storage, work->index->desc.component)->desc.size;
    varve_prefetch(entities);
    varve_prefetch(values);
    for (size_t i = 0; i < count; i++) {
        work->batch[work->waiting++] = (filing){.entity = entities + i, .value = values + i * size};
        if (work->waiting == FILING_BATCH && !file_batch(work)) {
            return false;
        }
    }
    return true;
}

/* Searches the chunks, or the words of the sparse set, that are in a dirty set. */
static bool search_dirty(const varve_written_search *search, const varve_dirty_set *dirty) {
    const varve_storage *storage = search->storage;
    const varve_sparse_set *sparse = varve_sparse_set_of(storage, search->component);
    VARVE_FOR_EACH_DIRTY(number, dirty, VARVE_FOR_INDEXES) {
        /* A swap or a compaction may have left fewer chunks. */
        if (sparse ? !varve_search_word(search, sparse, number)
                   : number < storage->directory.count &&
                         !varve_search_chunk(search, &storage->head.chunks[number])) {
            return false;
        }
    }
    return true;
}

static bool add_unconfirmed(filer *work, const varve_dirty_set *dirty) {
    varve_dirty_set *unconfirmed = &work->index->unconfirmed;
    if (!varve_dirty_set_reserve(&work->memory, unconfirmed, (size_t)dirty->word_count * 64)) {
        return false;
    }
    VARVE_FOR_EACH_DIRTY(number, dirty, VARVE_FOR_INDEXES) {
        varve_dirty_set_add(unconfirmed, VARVE_FOR_INDEXES, number);
    }
    return true;
}

static bool file_written_values(filer *work) {
    const varve_world *world = work->world;
    varve_field_index *index = work->index;
    const varve_sparse_set *sparse = set_of(world, index);
    const varve_dirty_set *dirty = sparse ? &sparse->dirty : &world->storage.dirty.chunks;
    const bool is_empty = index->since == 0, confirms = can_confirm(world, index);
    const varve_written_search search = {&world->storage, index->desc.component,
                                         confirms ? index->confirmed : index->since, file_run, work};
    const bool is_filed =
        is_empty || (confirms && index->is_all_unconfirmed)
            ? varve_search_everywhere(&search, tables_of(world, &index->desc))
            : search_dirty(&search, dirty) && (!confirms || search_dirty(&search, &index->unconfirmed));
    if (is_empty || confirms) {
        varve_dirty_set_clear(&index->unconfirmed, VARVE_FOR_INDEXES);
        index->is_all_unconfirmed = is_empty;
    }
    return is_filed && file_batch(work) && (!index->marks || add_unconfirmed(work, dirty));
}

/* Files the slots of a group that may have another parent. */
static bool file_group(filer *work, const varve_link_trailer *trailer, uint32_t first) {
    const varve_tick *ticks = &trailer->slot_ticks[first % VARVE_PAGE_SLOTS], since = work->index->since;
    for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
        const void *value = ticks[i] > since ? value_in(work->world, work->index, first + i) : NULL;
        if (value && !file_value(work, first + i, value)) {
            return false;
        }
    }
    return true;
}

static bool file_dirty_links(filer *work) {
    const varve_storage *storage = &work->world->storage;
    const varve_tick since = work->index->since;
    VARVE_FOR_EACH_DIRTY(page, &storage->dirty.pages, VARVE_FOR_INDEXES) {
        varve_links *links = storage->index.pages[page].links;
        const varve_link_trailer *trailer = links ? varve_link_trailer_of(links) : NULL;
        if (!trailer || trailer->page_tick <= since) {
            continue;
        }
        for (uint32_t group = 0; group < VARVE_PAGE_SLOT_GROUPS; group++) {
            if (trailer->reparent_ticks[group] > since &&
                !file_group(work, trailer, page << VARVE_PAGE_SLOT_BITS | group << VARVE_SLOT_GROUP_BITS)) {
                return false;
            }
        }
    }
    return true;
}

/* ---- Catching up ---- */

/* Files what has changed up to this tick, which is everything for an empty index. */
static void update_index(varve_world *world, varve_field_index *index, varve_tick tick) {
    if (index->desc.refresh && !index->desc.refresh(index->desc.user)) {
        varve_field_index_empty(world, index);
    }
    filer work; /* its batch is left uninitialised */
    work.world = world;
    work.index = index;
    work.memory = varve_memory_quiet(&world->storage.memory);
    work.waiting = 0;
    const bool has_values = has_new_values(world, index) || has_unconfirmed_values(world, index);
    const bool is_filed = (!has_values || file_written_values(&work)) &&
                          (index->since == 0 || !has_new_parents(world, index) || file_dirty_links(&work));
    world->storage.memory.bytes = work.memory.bytes;
    index->since = tick;
    index->confirmed = index->marks ? varve_closed_tick(index->marks, world) : 0;
    if (!is_filed) {
        drop_keys(&index->attachment, world);
    }
}

static void update_all(varve_world *world) {
    assert(may_change_indexes(world));
    varve_spawn_cache_clear(&world->spawn_cache);
    varve_cache_marks_note(world);
    const varve_tick tick = varve_dirty_collect(&world->storage);
    for (varve_field_index *index = index_from(world->attachments), *next; index; index = next) {
        next = index_from(index->attachment.next);
        update_index(world, index, tick);
    }
    varve_dirty_set_clear(&world->storage.dirty.chunks, VARVE_FOR_INDEXES);
    varve_dirty_set_clear(&world->storage.dirty.pages, VARVE_FOR_INDEXES);
    for (varve_field_index *index = index_from(world->attachments); index;
         index = index_from(index->attachment.next)) {
        varve_sparse_set *sparse = set_of(world, index);
        if (sparse) {
            varve_dirty_set_clear(&sparse->dirty, VARVE_FOR_INDEXES);
        }
    }
}

void varve_field_indexes_catch_up(varve_world *world) {
    const varve_field_index *index = index_from(world->attachments);
    while (index && !is_behind(world, index)) {
        index = index_from(index->attachment.next);
    }
    if (index) {
        update_all(world);
    }
}

/* ---- Lookups ---- */

/* Attaches an empty index; NULL after reporting. */
static varve_field_index *attach_index(varve_world *world, varve_memory *memory,
                                       const varve_field_index_desc *desc) {
    assert(varve_type_of(&world->storage, desc->component) && !world->storage.host.parallel);
    varve_field_index *index = varve_allocate(memory, 1, sizeof *index, purpose);
    if (index) {
        index->desc = *desc;
        varve_world_attach(world, &index->attachment, &index_kind);
    }
    return index;
}

varve_field_index *varve_field_index_create(varve_world *world, const varve_field_index_desc *desc) {
    const varve_cache_marks *marks = varve_cache_marks_open(world);
    varve_field_index *index = marks ? attach_index(world, &world->storage.memory, desc) : NULL;
    if (index) {
        index->marks = marks;
    }
    return index;
}

bool varve_field_index_update(varve_world *world, varve_field_index *index) {
    assert(index->marks);
    if (is_behind(world, index) && may_change_indexes(world)) {
        update_all(world);
    }
    return !is_behind(world, index);
}

/* Attaches an index that has no owner, unless there is nothing to index or no memory. */
static bool add_index(varve_world *world, const varve_field_index_desc *desc) {
    varve_memory quiet = varve_memory_quiet(&world->storage.memory);
    const bool is_added =
        (tables_of(world, desc)->count > 0 || varve_sparse_set_of(&world->storage, desc->component)) &&
        attach_index(world, &quiet, desc);
    world->storage.memory.bytes = quiet.bytes;
    return is_added;
}

varve_field_index *varve_field_index_get(varve_world *world, const varve_field_index_desc *desc) {
    varve_field_index *index = find_index(world, desc);
    if (index && !is_behind(world, index)) {
        return index;
    }
    if (!may_change_indexes(world) || (!index && !add_index(world, desc))) {
        return NULL;
    }
    update_all(world);
    return find_index(world, desc);
}

bool varve_field_index_update_all_writes(varve_world *world, varve_field_index *index) {
    assert(index->marks);
    if (!has_unconfirmed_values(world, index)) {
        return true;
    }
    varve_mark(world);
    return varve_field_index_update(world, index);
}

bool varve_field_index_has(const varve_world *world, const varve_field_index *index, uint64_t key) {
    const varve_slot_list *slots = varve_key_table_slots(&index->table, key);
    for (varve_slot_span span = slots ? varve_slot_list_after(slots, 0) : (varve_slot_span){0};
         span.next != span.end; span = varve_slot_list_after(slots, span.end[-1])) {
        for (const uint32_t *slot = span.next; slot < span.end; slot++) {
            if (value_in(world, index, *slot)) {
                return true;
            }
        }
    }
    return false;
}

bool varve_field_index_next_key(const varve_field_index *index, size_t *at, uint64_t *key) {
    return varve_key_table_next_key(&index->table, at, key);
}

size_t varve_field_index_list(varve_world *world, varve_field_index *index, uint64_t key, uint32_t after,
                              varve_entity *out, size_t capacity) {
    size_t count = 0;
    for (const varve_slot_list *slots;
         count < capacity && (slots = varve_key_table_slots(&index->table, key));) {
        varve_slot_span span = varve_slot_list_after(slots, after);
        if (span.next == span.end) {
            break;
        }
        while (span.next < span.end && count < capacity) {
            const uint32_t slot = *span.next++;
            if (slot == after) {
                continue; /* it has the key twice */
            }
            after = slot;
            if (VARVE_LIKELY(value_in(world, index, slot))) {
                out[count++] = varve_handle_at(&world->storage.index, slot);
            } else if (may_change_indexes(world)) {
                varve_key_table_remove(&world->storage.memory, &index->table, slot);
                span.next = NULL; /* the list has changed */
                break;
            }
        }
        if (span.next && !slots->has_runs) {
            break;
        }
    }
    return count;
}

varve_entity varve_field_index_next(varve_world *world, varve_field_index *index, uint64_t key,
                                    varve_entity after) {
    varve_entity entity;
    return varve_field_index_list(world, index, key, varve_slot(after), &entity, 1) > 0 ? entity : 0;
}

/* ---- What is not filed yet ---- */

bool varve_field_index_is_pending(const varve_world *world, const varve_field_index *index, uint32_t slot) {
    const varve_sparse_set *sparse = set_of(world, index);
    if (sparse) {
        return has_new_values(world, index) &&
               varve_dirty_set_has(&sparse->dirty, VARVE_FOR_INDEXES, slot / 64) &&
               varve_sparse_set_ticks(sparse, varve_sparse_place(sparse, slot))->written > index->since;
    }
    const uint32_t location = varve_index_record(&world->storage.head, slot)->location;
    const varve_chunk *chunk = varve_chunk_at(&world->storage, location);
    const varve_column_layout *column = varve_detail_column(chunk, index->desc.component.id);
    const uint32_t row = varve_row_at(location);
    return has_new_values(world, index) &&
           varve_dirty_set_has(&world->storage.dirty.chunks, VARVE_FOR_INDEXES, location >> VARVE_ROW_BITS) &&
           chunk->stamps[column->index].written > index->since &&
           (!column->tracks_rows || (*varve_detail_band_tick(chunk, column, row) > index->since &&
                                     varve_detail_row_ticks(chunk, column, row)->written > index->since));
}

bool varve_field_index_search_pending(const varve_field_index *index, varve_written_search search) {
    const varve_storage *storage = search.storage;
    const varve_sparse_set *sparse = varve_sparse_set_of(storage, search.component);
    search.since = index ? index->since : 0;
    return search.since == 0
               ? varve_search_everywhere(&search, &storage->registry.items[search.component.id].tables)
               : search_dirty(&search, sparse ? &sparse->dirty : &storage->dirty.chunks);
}

/* ---- Validating ---- */

/* Whether the next catch-up will file this slot for its parent. */
static bool is_parent_pending(const varve_world *world, const varve_field_index *index, uint32_t slot) {
    varve_links *links = varve_index_page_of(&world->storage.index, slot)->links;
    const varve_link_trailer *trailer = links ? varve_link_trailer_of(links) : NULL;
    return trailer && has_new_parents(world, index) &&
           varve_dirty_set_has(&world->storage.dirty.pages, VARVE_FOR_INDEXES,
                               slot >> VARVE_PAGE_SLOT_BITS) &&
           trailer->page_tick > index->since &&
           trailer->reparent_ticks[varve_slot_group_of(slot)] > index->since &&
           trailer->slot_ticks[slot % VARVE_PAGE_SLOTS] > index->since;
}

/* Whether a pointer that was stamped before the last catch-up may have written this slot's value since. */
static bool is_unconfirmed(const varve_world *world, const varve_field_index *index, uint32_t slot) {
    const varve_sparse_set *sparse = set_of(world, index);
    const varve_chunk *chunk =
        varve_chunk_at(&world->storage, varve_index_record(&world->storage.head, slot)->location);
    const varve_tick written =
        sparse ? varve_sparse_set_ticks(sparse, varve_sparse_place(sparse, slot))->written
               : chunk->stamps[varve_detail_column(chunk, index->desc.component.id)->index].written;
    return index->marks && written > index->confirmed;
}

/* Whether an entity is filed under the keys that it has, or will be by the next catch-up. */
static bool is_accounted_for(const varve_world *world, const varve_field_index *index, varve_entity entity) {
    const uint32_t slot = varve_slot(entity);
    const void *value = value_in(world, index, slot);
    if (!value || varve_field_index_is_pending(world, index, slot) || is_unconfirmed(world, index, slot) ||
        is_parent_pending(world, index, slot)) {
        return true;
    }
    const size_t count = read_keys(world, index, slot, value);
    return count <= index->keys.capacity &&
           varve_key_table_holds(&index->table, slot, index->keys.items, count);
}

static varve_status validate(const varve_attachment *attachment, varve_world *world) {
    const varve_field_index *index = (const varve_field_index *)attachment;
    const char *broken = varve_key_table_check(&index->table);
    if (broken) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISMATCH, "%s is corrupt: expected %s", purpose,
                          broken);
    }
    if (index->desc.refresh && !index->desc.refresh(index->desc.user)) {
        varve_field_index_empty(world, (varve_field_index *)index);
    }
    for (varve_entity entity = 0; index->since != 0 && (entity = varve_next_entity(world, entity));) {
        if (!is_accounted_for(world, index, entity)) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISMATCH,
                              "the index of '%s' is wrong about " VARVE_ENTITY_FORMAT
                              ": its value was written but not marked dirty, or the index is corrupt",
                              varve_describe(world, index->desc.component)->name, VARVE_ENTITY_PARTS(entity));
        }
    }
    return VARVE_OK;
}
