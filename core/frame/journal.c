#include "core/frame/journal.h"

#include "storage/types/compare.h"

#include <stdlib.h>

static const char purpose[] = "a local system's events";

static varve_memory *memory_of(const varve_journal *journal) {
    return &journal->world->storage.memory;
}

/* ---- Copies of events ---- */

static size_t block_align(const varve_journal *journal) {
    return VARVE_MAX(journal->type->desc.align, sizeof(void *));
}

static size_t block_size(const varve_journal *journal) {
    return varve_align_up(varve_event_size(journal->type), block_align(journal));
}

static void keep_spare(varve_journal *journal, void *block) {
    memcpy(block, (const void *)&journal->spare, sizeof journal->spare);
    journal->spare = block;
}

static void *take_spare(varve_journal *journal) {
    void *block = journal->spare;
    memcpy((void *)&journal->spare, block, sizeof journal->spare);
    return block;
}

/* NULL after reporting. */
static void *copy_event(varve_journal *journal, const void *event) {
    void *block = journal->spare ? take_spare(journal)
                                 : varve_allocate_aligned(memory_of(journal), block_size(journal),
                                                          block_align(journal), purpose);
    if (block && varve_events_make(memory_of(journal)->host, journal->type, block, event, 1) != VARVE_OK) {
        keep_spare(journal, block);
        return NULL;
    }
    return block;
}

static void drop_entry(varve_journal *journal, const varve_journal_entry *entry) {
    varve_type_destroy(memory_of(journal)->host, journal->type, entry->event, 1);
    keep_spare(journal, entry->event);
}

static void drop_undone(varve_journal *journal) {
    for (size_t i = 0; i < journal->undone.count; i++) {
        drop_entry(journal, &journal->undone.items[i]);
    }
    journal->undone.count = 0;
}

static void drop_all(varve_journal *journal) {
    for (size_t i = 0; i < journal->live.count; i++) {
        journal->missed += journal->live.items[i].delivery == VARVE_UNDELIVERED;
        drop_entry(journal, &journal->live.items[i]);
    }
    journal->live.count = journal->first_undelivered = 0;
    drop_undone(journal);
}

/* FNV-1a, which takes the encoding in any pieces. */
static void hash_bytes(const void *bytes, size_t size, void *user) {
    uint64_t *hash = user;
    for (size_t i = 0; i < size; i++) {
        *hash = (*hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    }
}

static uint64_t hash_event(const varve_journal *journal, const void *event) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    varve_shape_encode(&journal->type->shape, event, 1, hash_bytes, &hash);
    return hash;
}

/* ---- Orders of entries ---- */

static int compare_numbers(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

static int compare_keys(const varve_journal_entry *a, const varve_journal_entry *b) {
    return a->frame != b->frame ? compare_numbers(a->frame, b->frame) : compare_numbers(a->hash, b->hash);
}

static int compare_for_search(const void *left, const void *right) {
    const varve_journal_entry *a = left, *b = right;
    if (compare_keys(a, b) != 0) {
        return compare_keys(a, b);
    }
    return a->delivery != b->delivery ? compare_numbers(a->delivery, b->delivery)
                                      : compare_numbers(a->serial, b->serial);
}

static int compare_as_sent(const void *left, const void *right) {
    const varve_journal_entry *a = left, *b = right;
    return a->frame != b->frame ? compare_numbers(a->frame, b->frame) : compare_numbers(a->serial, b->serial);
}

static void sort(varve_journal_entries *entries, size_t first, int (*compare)(const void *, const void *)) {
    if (entries->count > first + 1) {
        qsort(entries->items + first, entries->count - first, sizeof *entries->items, compare);
    }
}

/* ---- Following a restore ---- */

/* The place in `live` of the first entry after this frame. */
static size_t place_after(const varve_journal *journal, uint64_t frame) {
    size_t place = journal->live.count;
    while (place > 0 && journal->live.items[place - 1].frame > frame) {
        place--;
    }
    return place;
}

static void undo_after(varve_journal *journal, uint64_t frame) {
    size_t kept = place_after(journal, frame);
    journal->first_undelivered = VARVE_MIN(journal->first_undelivered, kept);
    for (size_t i = kept; i < journal->live.count; i++) {
        varve_journal_entry entry = journal->live.items[i];
        if (entry.can_replay) {
            entry.hash = hash_event(journal, entry.event);
            VARVE_APPEND(&journal->undone, entry);
        } else {
            entry.frame = frame;
            journal->live.items[kept++] = entry;
        }
    }
    journal->live.count = kept;
    sort(&journal->undone, 0, compare_for_search);
}

/* A restore can also go forward, over frames that were undone and not replayed. Those stand as they were. */
static void redo_up_to(varve_journal *journal, uint64_t frame) {
    const size_t first = journal->live.count;
    size_t kept = 0;
    for (size_t i = 0; i < journal->undone.count; i++) {
        const varve_journal_entry entry = journal->undone.items[i];
        if (entry.frame <= frame && !entry.is_withdrawn) {
            VARVE_APPEND(&journal->live, entry);
        } else {
            journal->undone.items[kept++] = entry;
        }
    }
    journal->undone.count = kept;
    sort(&journal->live, first, compare_as_sent);
}

/* Only a restore within reach is a rollback. After a clear, a swap, a load, an undo or the end of play, the
 * frames to come are new ones, whatever their numbers. */
static bool has_rolled_back(const varve_journal *journal, varve_journal_time now) {
    const varve_world *world = journal->world;
    return world->epoch - journal->epoch == world->rollback_count - journal->rollback_count &&
           now.frame + now.max_rollback >= journal->furthest_frame;
}

/* Returns whether it was a rollback. */
static bool follow_restore(varve_journal *journal, varve_journal_time now, const varve_queue *queue) {
    const bool is_rollback = has_rolled_back(journal, now);
    const bool leaps_ahead =
        is_rollback && now.frame > journal->frame && journal->frame == journal->furthest_frame;
    if (!is_rollback) {
        /* An undo in an editor leaves the clock alone, and may bring back input that has been delivered. */
        (now.frame == journal->frame ? drop_undone : drop_all)(journal);
        journal->furthest_frame = now.frame;
    }
    undo_after(journal, now.frame);
    redo_up_to(journal, now.frame);
    /* The events that have aged are of frames that the journal knows, unless it never saw those run. */
    journal->next =
        leaps_ahead ? VARVE_MIN(journal->next, varve_queue_aged_end(queue)) : varve_queue_aged_end(queue);
    return is_rollback;
}

/* ---- Taking events ---- */

/* Finds the undone entry that a replayed event equals, and marks it as claimed. Claimed entries stay in front
 * of the others of their key, so that many equal events are no slower to find than one. */
static const varve_journal_entry *claim(varve_journal *journal, const void *event, uint64_t frame) {
    varve_journal_entry *entries = journal->undone.items;
    const size_t count = journal->undone.count;
    if (count == 0 || frame > entries[count - 1].frame) {
        return NULL;
    }
    const varve_journal_entry key = {.frame = frame, .hash = hash_event(journal, event)};
    size_t first = 0;
    for (size_t end = count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        const int order = compare_keys(&entries[middle], &key);
        if (order < 0 || (order == 0 && entries[middle].is_claimed)) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    for (size_t i = first; i < count && compare_keys(&entries[i], &key) == 0; i++) {
        if (varve_type_equal(journal->type, entries[i].event, event)) {
            VARVE_EXCHANGE(varve_journal_entry, entries[first], entries[i]);
            entries[first].is_claimed = true;
            return &entries[first];
        }
    }
    return NULL;
}

static bool take_event(varve_journal *journal, const void *event, uint64_t frame, bool can_replay) {
    const size_t total = journal->live.count + journal->undone.count + 1;
    if (!VARVE_RESERVE(memory_of(journal), &journal->live, total, purpose) ||
        !VARVE_RESERVE(memory_of(journal), &journal->undone, total, purpose)) {
        return false;
    }
    const varve_journal_entry *known = can_replay ? claim(journal, event, frame) : NULL;
    void *copy = known ? known->event : copy_event(journal, event);
    if (copy) {
        VARVE_APPEND(&journal->live,
                     (varve_journal_entry){.event = copy,
                                           .frame = frame,
                                           .serial = journal->serial++,
                                           .delivery = known ? known->delivery : VARVE_UNDELIVERED,
                                           .can_replay = can_replay});
    }
    return copy != NULL;
}

/* Takes the events from the cursor on, and moves it past those taken. */
static bool take_events(varve_journal *journal, varve_journal_time now, const varve_type *queue_type,
                        uint64_t *cursor) {
    const varve_queue *queue = varve_state(journal->world, queue_type);
    const bool is_local = varve_type_is_local(journal->type);
    const varve_events events = varve_queue_range(journal->world, queue_type, *cursor, UINT64_MAX);
    journal->missed += events.missed;
    *cursor = varve_queue_end(queue) - events.count;
    for (size_t i = 0; i < events.count; i++, ++*cursor) {
        /* An event that was sent between steps is input to the next, and a replay of that sends it again. */
        const bool is_input = !now.ends_step && !is_local && *cursor >= varve_queue_aged_end(queue);
        if (!take_event(journal, (const char *)events.items + i * varve_event_size(journal->type),
                        now.frame + is_input, now.ends_step || !is_local)) {
            return false;
        }
    }
    return true;
}

static bool take_from_local_queue(varve_journal *journal, varve_journal_time now) {
    varve_unread unread;
    if (!varve_reader_open(journal->world, journal->event, journal->system, &unread)) {
        return false;
    }
    uint64_t cursor = unread.cursor;
    const bool took_all = take_events(journal, now, unread.queue, &cursor);
    unread.to = cursor;
    varve_reader_advance(journal->world, journal->system, &unread);
    return took_all;
}

/* ---- Ending entries ---- */

/* Withdraws what is left of the frames that have been replayed. */
static void withdraw_up_to(varve_journal *journal, uint64_t frame) {
    size_t kept = 0;
    for (size_t i = 0; i < journal->undone.count; i++) {
        varve_journal_entry entry = journal->undone.items[i];
        if (entry.is_claimed) {
            continue;
        }
        entry.is_withdrawn |= entry.frame <= frame;
        if (entry.is_withdrawn && entry.delivery != VARVE_DELIVERED) {
            drop_entry(journal, &entry);
        } else {
            journal->undone.items[kept++] = entry;
        }
    }
    journal->undone.count = kept;
}

/* Drops the entries that no rollback can reach. It waits until there are many, since the rest have to move.
 */
static void expire(varve_journal *journal, uint32_t max_rollback) {
    varve_journal_entries *live = &journal->live;
    if (journal->first_undelivered == 0 ||
        live->items[0].frame + max_rollback + max_rollback / 4 >= journal->furthest_frame) {
        return;
    }
    size_t count = 0;
    while (count < journal->first_undelivered &&
           live->items[count].frame + max_rollback < journal->furthest_frame) {
        drop_entry(journal, &live->items[count++]);
    }
    live->count -= count;
    journal->first_undelivered -= count;
    memmove(live->items, live->items + count, live->count * sizeof *live->items);
}

/* Drops the entries from this place on that the system is through with and that no replay can match. */
static void drop_spent(varve_journal *journal, size_t first) {
    size_t kept = first, first_undelivered = journal->first_undelivered;
    for (size_t i = first; i < journal->live.count; i++) {
        const varve_journal_entry entry = journal->live.items[i];
        if (entry.can_replay || entry.delivery == VARVE_UNDELIVERED) {
            journal->live.items[kept++] = entry;
        } else {
            first_undelivered -= i < journal->first_undelivered;
            drop_entry(journal, &entry);
        }
    }
    journal->live.count = kept;
    journal->first_undelivered = first_undelivered;
}

/* Ends the wait of each undelivered event and each withdrawal, and returns how many of the first there were.
 */
static size_t finish_waiting(varve_journal *journal, varve_delivery delivery) {
    const size_t first = journal->first_undelivered;
    size_t count = 0, kept = 0;
    for (size_t i = first; i < journal->live.count; i++) {
        if (journal->live.items[i].delivery == VARVE_UNDELIVERED) {
            journal->live.items[i].delivery = delivery;
            count++;
        }
    }
    journal->first_undelivered = journal->live.count;
    drop_spent(journal, first);
    for (size_t i = 0; i < journal->undone.count; i++) {
        if (journal->undone.items[i].is_withdrawn) {
            drop_entry(journal, &journal->undone.items[i]);
        } else {
            journal->undone.items[kept++] = journal->undone.items[i];
        }
    }
    journal->undone.count = kept;
    return count;
}

/* ---- Updating ---- */

void varve_journal_reload(varve_journal *journal) {
    const varve_type *type = varve_type_of(&journal->world->storage, journal->event);
    varve_memory quiet = varve_memory_quiet(memory_of(journal));
    varve_type *successor;
    const bool keeps_copies = type && journal->type &&
                              varve_type_match(NULL, type, journal->type, 0) == VARVE_OK &&
                              varve_type_create_like(&quiet, type, type->id, &successor) == VARVE_OK;
    memory_of(journal)->bytes = quiet.bytes;
    if (keeps_copies) {
        varve_type_release(memory_of(journal), journal->type);
        journal->type = successor;
    } else {
        varve_journal_discard(journal);
    }
}

bool varve_journal_update(varve_journal *journal, varve_journal_time now) {
    varve_world *world = journal->world;
    const varve_type *queue_type = varve_queue_register(world, journal->event);
    if (!queue_type) {
        return false;
    }
    const varve_type *type = varve_type_of(&world->storage, journal->event);
    if (!journal->type &&
        varve_type_create_like(memory_of(journal), type, type->id, &journal->type) != VARVE_OK) {
        return false;
    }
    const varve_queue *queue = varve_state(world, queue_type);
    const bool starts_afresh =
        journal->queue_id && world->epoch != journal->epoch && !follow_restore(journal, now, queue);
    if (journal->queue_id != queue_type->id || journal->next > varve_queue_end(queue)) {
        journal->queue_id = queue_type->id;
        journal->next = queue ? queue->dropped : 0;
    }
    journal->epoch = world->epoch;
    journal->rollback_count = world->rollback_count;
    journal->frame = now.frame;
    journal->furthest_frame = VARVE_MAX(journal->furthest_frame, now.frame);

    const bool took_all = varve_type_is_local(type) ? take_from_local_queue(journal, now)
                                                    : take_events(journal, now, queue_type, &journal->next);
    withdraw_up_to(journal, now.frame);
    if (starts_afresh && took_all) {
        drop_undone(journal); /* no replay is coming, so a later equal event is a new one */
    }
    expire(journal, now.max_rollback);
    return took_all;
}

void varve_journal_close_frame(varve_journal *journal) {
    const size_t first = place_after(journal, journal->frame);
    for (size_t i = first; i < journal->live.count; i++) {
        journal->live.items[i].frame = journal->frame;
        journal->live.items[i].can_replay = false;
    }
    drop_spent(journal, first);
}

void varve_journal_decline(varve_journal *journal) {
    if (journal->was_declined) {
        journal->missed += finish_waiting(journal, VARVE_PASSED_OVER);
    }
    journal->was_declined = true;
}

/* ---- The mail ---- */

static void release_mail(varve_journal *journal) {
    if (journal->mail) {
        varve_release_aligned(memory_of(journal), journal->mail, journal->mail_capacity * block_size(journal),
                              block_align(journal));
    }
    journal->mail = NULL;
    journal->mail_capacity = 0;
}

/* The mail is empty, so no event has to move. */
static bool reserve_mail(varve_journal *journal, size_t count) {
    if (count <= journal->mail_capacity) {
        return true;
    }
    const size_t capacity = VARVE_MAX(count, 2 * journal->mail_capacity);
    release_mail(journal);
    journal->mail = varve_allocate_aligned(memory_of(journal), capacity * block_size(journal),
                                           block_align(journal), purpose);
    journal->mail_capacity = journal->mail ? capacity : 0;
    return journal->mail != NULL;
}

static bool post(varve_journal *journal, const varve_journal_entry *entry, size_t *count) {
    char *room = journal->mail +
                 (journal->received_count + journal->withdrawn_count) * varve_event_size(journal->type);
    const bool copied =
        varve_events_make(memory_of(journal)->host, journal->type, room, entry->event, 1) == VARVE_OK;
    *count += copied;
    return copied;
}

static bool post_withdrawals(varve_journal *journal) {
    varve_journal_entries *undone = &journal->undone;
    bool has_any = false, posted = true;
    for (size_t i = 0; !has_any && i < undone->count; i++) {
        has_any = undone->items[i].is_withdrawn;
    }
    if (has_any) {
        sort(undone, 0, compare_as_sent);
        for (size_t i = 0; posted && i < undone->count; i++) {
            posted =
                !undone->items[i].is_withdrawn || post(journal, &undone->items[i], &journal->withdrawn_count);
        }
        sort(undone, 0, compare_for_search);
    }
    return posted;
}

bool varve_journal_fill_mail(varve_journal *journal) {
    const varve_journal_entries *live = &journal->live;
    assert(journal->received_count + journal->withdrawn_count == 0);
    bool posted = reserve_mail(journal, live->count - journal->first_undelivered + journal->undone.count);
    for (size_t i = journal->first_undelivered; posted && i < live->count; i++) {
        posted = live->items[i].delivery != VARVE_UNDELIVERED ||
                 post(journal, &live->items[i], &journal->received_count);
    }
    return posted && post_withdrawals(journal);
}

void varve_journal_deliver(varve_journal *journal) {
    finish_waiting(journal, VARVE_DELIVERED);
    journal->mail_missed = journal->missed;
    journal->missed = 0;
    journal->was_declined = false;
}

varve_events varve_journal_received(const varve_journal *journal) {
    return (varve_events){journal->received_count ? journal->mail : NULL, journal->received_count,
                          journal->mail_missed};
}

varve_events varve_journal_withdrawn(const varve_journal *journal) {
    const size_t offset = journal->received_count * varve_event_size(journal->type);
    return (varve_events){journal->withdrawn_count ? journal->mail + offset : NULL, journal->withdrawn_count,
                          0};
}

void varve_journal_empty_mail(varve_journal *journal) {
    if (journal->mail) {
        varve_type_destroy(memory_of(journal)->host, journal->type, journal->mail,
                           journal->received_count + journal->withdrawn_count);
    }
    journal->received_count = journal->withdrawn_count = 0;
}

/* ---- Memory ---- */

void varve_journal_compact(varve_journal *journal) {
    release_mail(journal);
    while (journal->spare) {
        varve_release_aligned(memory_of(journal), take_spare(journal), block_size(journal),
                              block_align(journal));
    }
    const size_t total = journal->live.count + journal->undone.count;
    VARVE_SHRINK(memory_of(journal), &journal->live, total);
    VARVE_SHRINK(memory_of(journal), &journal->undone, total);
}

void varve_journal_discard(varve_journal *journal) {
    drop_all(journal);
    VARVE_DISCARD(memory_of(journal), &journal->live);
    VARVE_DISCARD(memory_of(journal), &journal->undone);
    varve_journal_compact(journal);
    if (journal->type) {
        varve_type_release(memory_of(journal), journal->type);
        journal->type = NULL;
    }
}
