#include "tests/support/counter.h"

#include "tests/support/check.h"
#include "tests/support/default_allocator.h"

#include <string.h>

/* Lies just before each block, so that the block still ends where AddressSanitizer sees it end. */
typedef struct header {
    const counter *owner;
    size_t size;
    size_t align;
} header;

enum {
    HEADER_ROOM = 32,
    MOST_GARBAGE = 1 << 21, /* past this, touching a block costs more than it finds */
};

static size_t room_before(size_t align) {
    return align > HEADER_ROOM ? align : HEADER_ROOM;
}

static void *allocate(size_t size, size_t align, void *user) {
    counter *memory = user;
    CHECK(size > 0 && size <= SIZE_MAX / 2);
    CHECK(align > 0 && (align & (align - 1)) == 0 && align <= (1 << 21));
    memory->allocations++;
    if (memory->allocations >= memory->first_failing && memory->allocations <= memory->last_failing) {
        memory->failures++;
        return NULL;
    }
    const size_t room = room_before(align);
    void *start = memory->source.allocate(room + size, room, memory->source.user);
    if (!start) {
        FAIL("the system has no block of %zu bytes", size);
    }
    CHECK_EQ((uintptr_t)start % room, 0);
    char *block = (char *)start + room;
    ((header *)block)[-1] = (header){memory, size, align};
    memory->live_bytes += size;
    memory->live_blocks++;
    return memset(block, 0xa5, size < MOST_GARBAGE ? size : MOST_GARBAGE);
}

static void release(void *block, size_t size, size_t align, void *user) {
    counter *memory = user;
    CHECK(block != NULL);
    const header *asked = (header *)block - 1;
    CHECK(asked->owner == memory);
    CHECK_EQ(size, asked->size);
    CHECK_EQ(align, asked->align);
    memory->live_bytes -= size;
    memory->live_blocks--;
    const size_t room = room_before(align);
    memory->source.release((char *)block - room, room + size, room, memory->source.user);
}

varve_allocator counter_allocator(counter *memory) {
    if (!memory->source.allocate) {
        memory->source = find_default_allocator();
    }
    return (varve_allocator){allocate, release, memory};
}

void counter_fail_at(counter *memory, size_t nth) {
    memory->failures = 0;
    memory->first_failing = memory->last_failing = memory->allocations + nth;
}

void counter_fail_from(counter *memory, size_t nth) {
    counter_fail_at(memory, nth);
    memory->last_failing = SIZE_MAX;
}

size_t counter_recover(counter *memory) {
    memory->first_failing = memory->last_failing = 0;
    return memory->failures;
}
