#include "benchmarks/harness/heap.h"

#include <mimalloc.h>
#include <string.h>
#include <sys/mman.h>

void heap_use_huge_pages(const bench_trial *trial, size_t resident) {
    const size_t align = (size_t)64 << 20; /* of mimalloc's segments */
    const size_t bytes = ((size_t)4 << 30) + trial->entities * 1024 / align * align;
    char *memory =
        mmap(NULL, bytes + align, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    trial_check(trial, memory != MAP_FAILED, "out of memory");
    memory += -(uintptr_t)memory % align;
    madvise(memory, bytes, MADV_HUGEPAGE);
    memset(memory, 0, resident);
    mi_arena_id_t arena = 0;
    bool managed = mi_manage_os_memory_ex(memory, bytes, /*is_committed=*/true, /*is_large=*/false,
                                          /*is_zero=*/true, /*numa_node=*/-1, /*exclusive=*/true, &arena);
    mi_heap_t *heap = managed ? mi_heap_new_in_arena(arena) : NULL;
    trial_check(trial, heap != NULL, "mimalloc refused a heap on huge pages");
    mi_heap_set_default(heap);
}

void heap_collect(void) {
    mi_collect(true);
}
