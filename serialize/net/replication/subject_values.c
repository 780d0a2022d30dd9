/* Reads the world into the subjects' values, and stamps the units that have changed. */
#include "serialize/diff/draft.h"
#include "serialize/net/replication/subjects.h"
#include "storage/rows.h"

#define PURPOSE VARVE_REPLICATION_PURPOSE

/* ---- Values ---- */

enum {
    VALUE_ALIGN = 8,
    VARYING_GUESS = 48, /* the room in a block for a string or a list */
    BLOCK_LIMIT = 4096,
    BLOCK_PREFETCH = 896
};

/* A value that is replaced leaves its room unused. */
typedef struct varve_value_block {
    uint16_t size, used; /* this head included */
    bool holds_all; /* no value lies elsewhere or has mentions, so freeing the block is all there is to do */
    uint8_t padding[3];
} value_block;

static size_t value_bytes(size_t unit_count, size_t size) {
    return varve_align_up(offsetof(varve_tracked_value, ticks) + unit_count * sizeof(uint32_t) + size,
                          VALUE_ALIGN);
}

/* Its other members are zero. NULL after reporting. */
static varve_tracked_value *make_value(varve_subjects *subjects, value_block *block, uint32_t channel,
                                       size_t unit_count, size_t size) {
    const size_t bytes = value_bytes(unit_count, size);
    const bool fits = block && bytes <= (size_t)(block->size - block->used);
    varve_tracked_value *value =
        fits ? (void *)((char *)block + block->used)
             : varve_allocate_aligned(subjects->memory, bytes, VARVE_PLAIN_ALIGN, PURPOSE);
    if (block) {
        block->used = (uint16_t)(block->used + (fits ? bytes : 0));
        block->holds_all &= fits && !subjects->channels->items[channel].has_entities;
    }
    if (value) {
        *value = (varve_tracked_value){.size = (uint32_t)size,
                                       .unit_count = (uint32_t)unit_count,
                                       .channel = (uint16_t)channel,
                                       .is_in_block = fits};
    }
    return value;
}

static void release_value(varve_subjects *subjects, varve_tracked_value *value) {
    varve_mention_index_remove(&subjects->mentions, value->mentions);
    varve_mentions_release(subjects->memory, value->mentions);
    if (!value->is_in_block) {
        varve_release_aligned(subjects->memory, value, value_bytes(value->unit_count, value->size),
                              VARVE_PLAIN_ALIGN);
    }
}

void varve_subject_release_values(varve_subjects *subjects, varve_subject *subject) {
    value_block *block = subject->block;
    while (subject->values && !(block && block->holds_all)) {
        varve_tracked_value *value = subject->values;
        subject->values = value->next;
        release_value(subjects, value);
    }
    varve_release_aligned(subjects->memory, block, block ? block->size : 0, VARVE_PLAIN_ALIGN);
    subject->values = NULL;
    subject->block = NULL;
}

/* Makes room for the values of a table's row. */
static bool make_block(varve_subjects *subjects, varve_subject *subject, const varve_table *table) {
    size_t size = sizeof(value_block);
    for (uint32_t i = 1; i < table->column_count; i++) {
        const uint32_t index = varve_channel_of(subjects->channels, table->columns[i].id);
        const varve_channel *channel = &subjects->channels->items[index];
        const size_t bytes =
            value_bytes(channel->units.count, channel->size + (channel->varies ? VARYING_GUESS : 0));
        size += index && size + bytes <= BLOCK_LIMIT ? bytes : 0;
    }
    if (!(subject->block = varve_allocate_aligned(subjects->memory, size, VARVE_PLAIN_ALIGN, PURPOSE))) {
        return false;
    }
    *subject->block =
        (value_block){.size = (uint16_t)size, .used = sizeof(value_block), .holds_all = !subject->values};
    return true;
}

/* A value's place in its subject's list. */
typedef struct value_link {
    varve_tracked_value *value; /* NULL if there is none */
    varve_tracked_value *previous;
} value_link;

static value_link find_value(const varve_subject *subject, uint32_t channel) {
    value_link link = {subject->values, NULL};
    while (link.value && link.value->channel != channel) {
        link = (value_link){link.value->next, link.value};
    }
    return link;
}

/* Stamps a value that has changed, and is at the front of its list. */
static inline void note_change(varve_subjects *subjects, uint32_t number, varve_tracked_value *value) {
    const uint32_t tick = subjects->tick;
    value->rested = value->changed + 1 < tick ? tick - 1 : value->rested;
    value->changed = tick;
    subjects->cached.items[number] = 0;
    if (subjects->changed.items[number] != tick) {
        subjects->changed.items[number] = tick;
        varve_subjects_add_news(subjects, subjects->all.items[number].entity);
    }
}

/* Puts a value that has changed at the front of its list, in place of the one at the link. */
static void promote(varve_subjects *subjects, uint32_t number, value_link link, varve_tracked_value *value) {
    varve_subject *subject = &subjects->all.items[number];
    if (link.value && !link.previous) {
        value->next = link.value->next;
        value->next_changed = link.value->next_changed;
    } else {
        if (link.value && link.previous) {
            link.previous->next = link.value->next;
            link.previous->next_changed = link.value->next_changed;
        }
        value->next = subject->values;
        value->next_changed = subjects->changed.items[number];
    }
    subject->values = value;
    note_change(subjects, number, value);
}

/* Stamps the units in which two encodings differ. */
static inline void stamp_units(const varve_channel *channel, const uint8_t *old, const uint8_t *bytes,
                               uint32_t *ticks, uint32_t tick) {
    const varve_unit *units = channel->units.items;
    for (size_t i = 0, count = channel->units.count; i < count; i++) {
        if (units[i].size == 4) {
            ticks[i] = memcmp(old, bytes, 4) != 0 ? tick : ticks[i];
            old += 4, bytes += 4;
            continue;
        }
        const size_t old_size = varve_unit_size(&units[i], old), size = varve_unit_size(&units[i], bytes);
        ticks[i] = old_size != size || memcmp(old, bytes, size) != 0 ? tick : ticks[i];
        old += old_size, bytes += size;
    }
}

/* The handles in the encoding at hand. */
static bool list_mentions(varve_subjects *subjects, uint32_t number, varve_mentions **mentions) {
    const varve_offsets *handles = &subjects->handles;
    if (!varve_mention_index_reserve(subjects->memory, &subjects->mentions, handles->count) ||
        !(*mentions = varve_mentions_create(subjects->memory, handles->count))) {
        return false;
    }
    for (size_t i = 0; i < handles->count; i++) {
        varve_mention *mention = &(*mentions)->items[i];
        *mention = (varve_mention){.holder = number, .offset = handles->items[i]};
        memcpy(&mention->target, subjects->encoding.items + mention->offset, sizeof mention->target);
    }
    return true;
}

static bool has_same_mentions(const varve_subjects *subjects, const varve_mentions *mentions) {
    if ((mentions ? mentions->count : 0) != subjects->handles.count) {
        return false;
    }
    for (size_t i = 0; mentions && i < mentions->count; i++) {
        const varve_mention *mention = &mentions->items[i];
        if (mention->offset != subjects->handles.items[i] ||
            memcmp(&mention->target, subjects->encoding.items + mention->offset, sizeof(varve_entity)) != 0) {
            return false;
        }
    }
    return true;
}

/* For a value that comes, goes, or changes its size or mentions. `bytes` is NULL if it goes. */
static varve_status replace_value(varve_subjects *subjects, uint32_t number, uint32_t index, value_link link,
                                  const uint8_t *bytes, size_t size) {
    const varve_channel *channel = &subjects->channels->items[index];
    const size_t unit_count = bytes ? channel->units.count : 0;
    varve_tracked_value *old = link.value;
    varve_tracked_value *value =
        make_value(subjects, subjects->all.items[number].block, index, unit_count, size);
    if (!value) {
        return VARVE_ERR_MEMORY;
    }
    if (bytes && channel->has_entities && subjects->handles.count > 0 &&
        !list_mentions(subjects, number, &value->mentions)) {
        release_value(subjects, value);
        return VARVE_ERR_MEMORY;
    }
    varve_mention_index_add(&subjects->mentions, value->mentions);
    if (bytes && old && old->added) {
        value->added = old->added, value->changed = old->changed, value->rested = old->rested;
        memcpy(value->ticks, old->ticks, unit_count * sizeof(uint32_t));
        stamp_units(channel, varve_tracked_bytes(old), bytes, value->ticks, subjects->tick);
    } else if (bytes) {
        value->added = subjects->tick;
        value->rested = subjects->tick - 1;
        for (size_t i = 0; i < unit_count; i++) {
            value->ticks[i] = subjects->tick;
        }
    }
    if (bytes) {
        memcpy(varve_tracked_bytes(value), bytes, size);
    }
    promote(subjects, number, link, value);
    if (old) {
        release_value(subjects, old);
    }
    return VARVE_OK;
}

varve_status varve_subject_read_value(varve_subjects *subjects, uint32_t number, uint32_t index,
                                      const void *value) {
    const value_link link = find_value(&subjects->all.items[number], index);
    const varve_channel *channel = &subjects->channels->items[index];
    varve_tracked_value *old = link.value && link.value->added ? link.value : NULL;
    if (!value) {
        return old ? replace_value(subjects, number, index, link, NULL, 0) : VARVE_OK;
    }
    const uint8_t *bytes = value;
    size_t size = channel->size;
    if (!channel->is_verbatim) {
        const varve_status status =
            varve_channel_encode(channel, value, &subjects->encoding, &subjects->handles);
        if (status != VARVE_OK) {
            return status;
        }
        bytes = subjects->encoding.items;
        size = subjects->encoding.count;
    }
    if (!old || old->size != size || (channel->has_entities && !has_same_mentions(subjects, old->mentions))) {
        return replace_value(subjects, number, index, link, bytes, size);
    }
    uint8_t *kept = varve_tracked_bytes(old);
    if (!varve_bytes_are_equal(kept, bytes, size)) {
        stamp_units(channel, kept, bytes, old->ticks, subjects->tick);
        varve_copy_value((char *)kept, (const char *)bytes, size);
        promote(subjects, number, link, old);
    }
    return VARVE_OK;
}

/* The short path, for plain words that were the last to change in their entity. */
static inline void read_words(varve_subjects *subjects, uint32_t number, varve_tracked_value *value,
                              const char *words) {
    const uint32_t tick = subjects->tick, count = value->unit_count;
    uint32_t *ticks = value->ticks, *kept = ticks + count, differences = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, words + i * sizeof word, sizeof word);
        differences |= word ^ kept[i];
        ticks[i] = word != kept[i] ? tick : ticks[i];
        kept[i] = word;
    }
    if (differences) {
        note_change(subjects, number, value);
    }
}

varve_status varve_subjects_read_values(varve_subjects *subjects, const varve_value_read *reads,
                                        size_t count) {
    const varve_subject *all = subjects->all.items;
    const varve_channel *channels = subjects->channels->items;
    for (size_t i = 0; i < count; i++) {
        varve_prefetch_bytes(all[reads[i].subject].values, 2 * VARVE_CACHE_LINE);
    }
    for (const varve_value_read *read = reads; read < reads + count; read++) {
        const varve_subject *subject = &all[read->subject];
        varve_tracked_value *newest = subject->values;
        if (subject->entity != read->entity || !subject->block) {
            continue; /* it is dead, or is fresh and will be read as a whole */
        }
        if (newest && newest->channel == read->channel && newest->added && read->value &&
            channels[read->channel].is_words) {
            read_words(subjects, read->subject, newest, read->value);
            continue;
        }
        const varve_status status =
            varve_subject_read_value(subjects, read->subject, read->channel, read->value);
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

varve_status varve_subject_read_parent(varve_subjects *subjects, uint32_t number) {
    const varve_entity parent = varve_parent(subjects->world, subjects->all.items[number].entity);
    return varve_subject_read_value(subjects, number, VARVE_PARENT_CHANNEL, parent ? &parent : NULL);
}

/* ---- Whole entities ---- */

static varve_status drop_lost_values(varve_subjects *subjects, uint32_t number) {
    const varve_subject *subject = &subjects->all.items[number];
    for (const varve_tracked_value *value = subject->values, *next; value; value = next) {
        const varve_type *type = subjects->channels->items[value->channel].type;
        next = value->next;
        if (value->added && type && !varve_present_value(subjects->world, subject->entity, type) &&
            varve_subject_read_value(subjects, number, value->channel, NULL) != VARVE_OK) {
            return VARVE_ERR_MEMORY;
        }
    }
    return VARVE_OK;
}

static varve_status read_subject(varve_subjects *subjects, uint32_t number) {
    const varve_storage *storage = &subjects->world->storage;
    const varve_entity entity = subjects->all.items[number].entity;
    const uint32_t location = varve_world_locate(subjects->world, entity);
    if (!varve_is_live(location)) {
        varve_subject_note_death(subjects, number);
        return VARVE_OK;
    }
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_table *table = varve_table_of(chunk);
    varve_subject *subject = &subjects->all.items[number];
    varve_status status = subject->block || make_block(subjects, subject, table)
                              ? drop_lost_values(subjects, number)
                              : VARVE_ERR_MEMORY;
    for (uint32_t i = 1; status == VARVE_OK && i < table->column_count; i++) {
        const uint32_t channel = varve_channel_of(subjects->channels, table->columns[i].id);
        if (channel) {
            status = varve_subject_read_value(
                subjects, number, channel,
                varve_detail_cell(chunk, &table->columns[i], varve_row_at(location)));
        }
    }
    for (varve_sparse_walk walk = varve_sparse_walk_of(storage, entity);
         status == VARVE_OK && varve_sparse_walk_next(&walk);) {
        const uint32_t channel = varve_channel_of(subjects->channels, walk.type->id);
        if (channel) {
            status = varve_subject_read_value(subjects, number, channel, walk.value);
        }
    }
    return status == VARVE_OK ? varve_subject_read_parent(subjects, number) : status;
}

varve_status varve_subjects_read_entities(varve_subjects *subjects, const varve_entity *entities,
                                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        const value_block *block = subjects->all.items[varve_subject_of(subjects, entities[i])].block;
        if (block) {
            varve_prefetch_bytes(block, varve_is_alive(subjects->world, entities[i]) ? BLOCK_PREFETCH : 1);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t number = varve_subject_of(subjects, entities[i]);
        const varve_status status =
            subjects->all.items[number].block ? read_subject(subjects, number) : VARVE_OK;
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

varve_status varve_subjects_read_fresh(varve_subjects *subjects) {
    for (; subjects->fresh_read < subjects->fresh.count; subjects->fresh_read++) {
        const uint32_t number = subjects->fresh.items[subjects->fresh_read];
        const varve_status status =
            subjects->changed.items[number] != VARVE_DIED ? read_subject(subjects, number) : VARVE_OK;
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}
