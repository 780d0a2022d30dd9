#include "serialize/net/replication/subjects.h"

#define PURPOSE VARVE_REPLICATION_PURPOSE

/* ---- Deaths and ticks ---- */

static uint32_t *slot_entry(const varve_subjects *subjects, varve_entity entity) {
    const uint32_t slot = varve_slot(entity);
    return &subjects->by_slot.items[slot >> VARVE_PAGE_SLOT_BITS][slot % VARVE_PAGE_SLOTS];
}

static void empty(varve_subjects *subjects, uint32_t number) {
    varve_subject *subject = &subjects->all.items[number];
    if (subjects->changed.items[number] != VARVE_DIED) {
        *slot_entry(subjects, subject->entity) = VARVE_NO_SUBJECT;
        subjects->changed.items[number] = VARVE_DIED;
        varve_subject_release_values(subjects, subject);
    }
}

void varve_subject_note_death(varve_subjects *subjects, uint32_t number) {
    empty(subjects, number);
    varve_subjects_add_news(subjects, subjects->all.items[number].entity);
}

void varve_subjects_begin_tick(varve_subjects *subjects, uint32_t tick) {
    if (subjects->tick == tick) {
        return; /* an update failed, and is tried again */
    }
    subjects->tick = tick;
    subjects->news.count -= subjects->old_news;
    memmove(subjects->news.items, subjects->news.items + subjects->old_news,
            subjects->news.count * sizeof(varve_entity));
    subjects->old_news = 0;
}

varve_status varve_subjects_end_tick(varve_subjects *subjects) {
    /* Those that a write has read are read again: the scan cannot tell what that write saw. */
    subjects->fresh_read = 0;
    const varve_status status = varve_subjects_read_fresh(subjects);
    if (status == VARVE_OK) {
        subjects->fresh.count = subjects->fresh_read = 0;
        subjects->old_news = subjects->news.count;
    }
    return status;
}

/* ---- Numbers ---- */

bool varve_subjects_reserve(varve_subjects *subjects, size_t more) {
    varve_memory *memory = subjects->memory;
    const size_t total = subjects->all.count + more - VARVE_MIN(more, subjects->free_numbers.count);
    return VARVE_RESERVE(memory, &subjects->all, total, PURPOSE) &&
           VARVE_RESERVE(memory, &subjects->changed, total, PURPOSE) &&
           VARVE_RESERVE(memory, &subjects->cached, total, PURPOSE) &&
           VARVE_RESERVE(memory, &subjects->free_numbers, total, PURPOSE) &&
           VARVE_RESERVE(memory, &subjects->news, total, PURPOSE) &&
           VARVE_RESERVE(memory, &subjects->fresh, subjects->fresh.count + more, PURPOSE);
}

bool varve_subjects_reserve_slot(varve_subjects *subjects, varve_entity entity) {
    varve_slot_numbers *pages = &subjects->by_slot;
    const size_t page = varve_slot(entity) >> VARVE_PAGE_SLOT_BITS;
    if (!VARVE_RESERVE(subjects->memory, pages, page + 1, PURPOSE)) {
        return false;
    }
    while (pages->count <= page) {
        VARVE_APPEND(pages, NULL);
    }
    if (!pages->items[page]) {
        pages->items[page] = varve_allocate(subjects->memory, VARVE_PAGE_SLOTS, sizeof(uint32_t), PURPOSE);
    }
    return pages->items[page] != NULL;
}

static uint32_t take_number(varve_subjects *subjects, varve_entity entity) {
    uint32_t number = (uint32_t)subjects->all.count;
    if (subjects->free_numbers.count > 0) {
        number = subjects->free_numbers.items[--subjects->free_numbers.count];
    } else {
        subjects->all.count = subjects->cached.count = ++subjects->changed.count;
    }
    subjects->all.items[number] = (varve_subject){.entity = entity};
    subjects->changed.items[number] = subjects->cached.items[number] = 0;
    return number;
}

uint32_t varve_subjects_hold(varve_subjects *subjects, varve_entity entity) {
    uint32_t *entry = slot_entry(subjects, entity);
    if (*entry && subjects->all.items[*entry].entity != entity) {
        varve_subject_note_death(subjects, *entry);
    }
    if (!*entry) {
        *entry = take_number(subjects, entity);
        VARVE_APPEND(&subjects->fresh, *entry);
    }
    subjects->all.items[*entry].ghost_count++;
    return *entry;
}

void varve_subjects_let_go(varve_subjects *subjects, uint32_t number) {
    assert(number > VARVE_RESOURCES_SUBJECT && subjects->all.items[number].ghost_count > 0);
    if (--subjects->all.items[number].ghost_count == 0) {
        empty(subjects, number);
        VARVE_APPEND(&subjects->free_numbers, number);
    }
}

uint32_t varve_subjects_begin_visit(varve_subjects *subjects) {
    if (subjects->visit >= UINT32_MAX - 2) {
        for (size_t i = 0; i < subjects->all.count; i++) {
            subjects->all.items[i].visit = 0;
        }
        subjects->visit = 0;
    }
    return subjects->visit += 2;
}

bool varve_subjects_init(varve_subjects *subjects) {
    subjects->encoding.memory = subjects->memory;
    if (!varve_subjects_reserve(subjects, VARVE_RESOURCES_SUBJECT + 1)) {
        return false;
    }
    while (subjects->all.count <= VARVE_RESOURCES_SUBJECT) {
        take_number(subjects, 0);
    }
    return true;
}

void varve_subjects_discard(varve_subjects *subjects) {
    varve_memory *memory = subjects->memory;
    for (size_t i = 0; i < subjects->all.count; i++) {
        varve_subject_release_values(subjects, &subjects->all.items[i]);
    }
    for (size_t i = 0; i < subjects->by_slot.count; i++) {
        varve_release(memory, subjects->by_slot.items[i], VARVE_PAGE_SLOTS, sizeof(uint32_t));
    }
    VARVE_DISCARD(memory, &subjects->all);
    VARVE_DISCARD(memory, &subjects->changed);
    VARVE_DISCARD(memory, &subjects->cached);
    VARVE_DISCARD(memory, &subjects->free_numbers);
    VARVE_DISCARD(memory, &subjects->by_slot);
    VARVE_DISCARD(memory, &subjects->fresh);
    VARVE_DISCARD(memory, &subjects->news);
    VARVE_DISCARD(memory, &subjects->encoding);
    VARVE_DISCARD(memory, &subjects->handles);
    varve_map_discard(memory, &subjects->mentions.firsts);
}
