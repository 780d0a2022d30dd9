/* What a world on the default allocator costs the process, as Linux counts it. Each case is a process of its
 * own, named by the argument, so that none finds memory that another has touched. */
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <varve/varve.h>

enum {
    MIB = 1 << 20,
    WORLD_MIB = 64,
    SKIPPED = 77
};

static long measure_mib(const char *label) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    if (!file) {
        exit(SKIPPED);
    }
    long kib = 0;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) == 0) {
            kib = strtol(line + strlen(label), NULL, 10);
        }
    }
    fclose(file);
    printf("%s %ld MiB\n", label, kib / 1024);
    return kib / 1024;
}

static void fill(varve_world *world, size_t align) {
    const varve_component type =
        varve_register(world, &(varve_component_desc){.name = "Tile", .size = 1024, .align = align});
    assert(varve_spawn_many(world, &(varve_column){type, NULL, 0}, 1, WORLD_MIB * 1024, NULL) == VARVE_OK);
}

/* ---- Huge pages ---- */

/* Whether the system gives huge pages just now, to plain memory with or without advice. */
static bool system_gives_huge_pages(bool is_advised) {
    const size_t size = (size_t)WORLD_MIB * MIB;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(memory != MAP_FAILED);
    if (is_advised) {
        madvise(memory, size, MADV_HUGEPAGE);
    }
    memset(memory, 1, size);
    const bool gives = measure_mib("AnonHugePages:") >= WORLD_MIB * 7 / 8;
    munmap(memory, size);
    return gives;
}

static void check_huge_pages(bool no_huge_pages) {
    if (!system_gives_huge_pages(true) || system_gives_huge_pages(false)) {
        exit(SKIPPED); /* advice makes no difference here */
    }
    varve_world *world = varve_world_create(&(varve_world_desc){.no_huge_pages = no_huge_pages});
    fill(world, 8);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    assert(snapshot);
    const long both = 2 * WORLD_MIB, huge = measure_mib("AnonHugePages:");
    assert(no_huge_pages ? huge < both / 4 : huge > both * 3 / 4);
    assert(measure_mib("Rss:") < both * 5 / 4);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(world);
}

/* Only for slabs that are mapped. A heap may keep them. */
static void check_unmapping(void) {
    for (int no_huge_pages = 0; no_huge_pages < 2; no_huge_pages++) {
        varve_world *world = varve_world_create(&(varve_world_desc){.no_huge_pages = no_huge_pages});
        fill(world, 8);
        varve_snapshot_destroy(varve_snapshot_take(world, 0));
        varve_world_destroy(world);
        assert(measure_mib("Rss:") < WORLD_MIB / 4);
    }
}

/* ---- Compacting what another thread has filled ---- */

typedef struct loader {
    varve_world_desc desc;
    size_t align;
    pthread_barrier_t turn;
    varve_world *world;
    varve_snapshot *empty, *full;
} loader;

/* It stays alive and idle during the compaction, as a game's loading thread does. */
static void *load(void *argument) {
    loader *self = argument;
    self->world = varve_world_create(&self->desc);
    self->empty = varve_snapshot_take(self->world, 0);
    fill(self->world, self->align);
    self->full = varve_snapshot_take(self->world, 0);
    pthread_barrier_wait(&self->turn);
    pthread_barrier_wait(&self->turn);
    return NULL;
}

static void check_compaction(loader other) {
    pthread_t thread;
    assert(pthread_barrier_init(&other.turn, NULL, 2) == 0 &&
           pthread_create(&thread, NULL, load, &other) == 0);
    pthread_barrier_wait(&other.turn);
    varve_snapshot_destroy(other.full); /* its memory stays with the world, which has another snapshot */
    assert(measure_mib("Rss:") >= 2 * WORLD_MIB);

    assert(varve_world_clear(other.world) == VARVE_OK && varve_world_compact(other.world) == VARVE_OK);
    assert(measure_mib("Rss:") < WORLD_MIB / 2);

    pthread_barrier_wait(&other.turn);
    assert(pthread_join(thread, NULL) == 0);
    varve_snapshot_destroy(other.empty);
    varve_world_destroy(other.world);
}

int main(int argc, char **argv) {
    assert(argc == 2);
    setvbuf(stdout, NULL, _IONBF, 0); /* so that a failure shows what was measured */
    if (strcmp(argv[1], "huge_pages") == 0) {
        check_huge_pages(false);
    } else if (strcmp(argv[1], "no_huge_pages") == 0) {
        check_huge_pages(true);
    } else if (strcmp(argv[1], "unmap") == 0) {
        check_unmapping();
    } else if (strcmp(argv[1], "compact_slabs") == 0) {
        check_compaction((loader){.align = 8});
    } else if (strcmp(argv[1], "compact_small_pages") == 0) {
        check_compaction((loader){.desc.no_huge_pages = true, .align = 8});
    } else {
        assert(strcmp(argv[1], "compact_wide_chunks") == 0);
        check_compaction((loader){.align = 1024}); /* these come from no slab */
    }
    return 0;
}
