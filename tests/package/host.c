/* A program that knows varve only as an installed package. It fails unless a world works and malloc is
 * still the C library's. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <varve/varve.h>

typedef struct Score {
    int32_t points;
} Score;

static void expect(bool holds, const char *claim) {
    if (!holds) {
        fprintf(stderr, "host: expected that %s\n", claim);
        exit(EXIT_FAILURE);
    }
}

static void restore_a_value(void) {
    varve_world *world = varve_world_create(NULL);
    expect(world != NULL, "a world is created");
    varve_component score = VARVE_COMPONENT(world, Score, VARVE_FIELD(Score, points, VARVE_I32));
    varve_entity player = varve_spawn(world, &(varve_value){score, &(Score){7}}, 1);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    expect(snapshot != NULL, "a snapshot is taken");
    expect(varve_destroy(world, player) == VARVE_OK, "the entity is destroyed");
    expect(varve_snapshot_restore(world, snapshot, 0) == VARVE_OK, "the snapshot is restored");
    const Score *restored = varve_get(world, player, score);
    expect(restored != NULL && restored->points == 7, "the value is back");
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(world);
}

/* The load address of the program or library whose definition of a symbol the process uses. */
static const void *provider_of(const char *symbol) {
    Dl_info info;
    expect(dladdr(dlsym(RTLD_DEFAULT, symbol), &info) != 0, "the C library's symbols can be looked up");
    return info.dli_fbase;
}

int main(void) {
    expect(varve_version() == VARVE_VERSION, "the library is of the headers' version");
    restore_a_value();
    expect(provider_of("malloc") == provider_of("fopen"), "malloc is the C library's");
    return EXIT_SUCCESS;
}
