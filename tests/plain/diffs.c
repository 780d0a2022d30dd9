/* Diffs of two snapshots on one thread, while their world runs on and takes, restores and destroys others
 * that share their pages and types. It checks results everywhere, and races under ThreadSanitizer. */
#include <varve/varve.h>

#include <assert.h>
#include <pthread.h>
#include <stdio.h>

enum {
    ENTITIES = 5000,
    CHANGED = 50,
    ROUNDS = 100,
};

typedef struct Health {
    int32_t points;
} Health;

static void *diff_repeatedly(void *argument) {
    varve_snapshot *const *snapshots = argument;
    for (int round = 0; round < ROUNDS; round++) {
        varve_diff *diff = varve_diff_snapshots(snapshots[0], snapshots[1], 0, NULL);
        assert(varve_diff_count(diff) == CHANGED + 1 && varve_diff_format(diff, NULL, 0) > 0);
        assert(*(const int32_t *)varve_diff_at(diff, CHANGED)->after.field == 1);
        varve_diff_destroy(diff);
    }
    return NULL;
}

static void play(varve_world *world, varve_component health, int32_t round) {
    char name[32];
    snprintf(name, sizeof name, "round %d", round);
    varve_set_name(world, varve_entity_at(world, 1), name);
    for (uint32_t i = 0; i < CHANGED; i++) {
        varve_set(world, varve_entity_at(world, 2 + i * 97), health, &(Health){round});
    }
}

int main(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = 4096});
    const varve_component health = VARVE_COMPONENT(world, Health, VARVE_FIELD(Health, points, VARVE_I32));
    varve_spawn_many(world, &(varve_column){.component = health}, 1, ENTITIES, NULL);
    varve_snapshot *snapshots[2];
    for (int32_t i = 0; i < 2; i++) {
        play(world, health, i);
        snapshots[i] = varve_snapshot_take(world, 0);
    }
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, diff_repeatedly, snapshots);
    assert(!error);
    for (int32_t round = 2; round < ROUNDS; round++) {
        play(world, health, round);
        varve_snapshot *later = varve_snapshot_take(world, 0);
        varve_snapshot_restore(world, snapshots[round % 2], 0);
        varve_snapshot_destroy(later);
    }
    assert(varve_last_error(world)->status == VARVE_OK);
    varve_world_destroy(world);
    pthread_join(thread, NULL);
    varve_snapshot_destroy(snapshots[0]);
    varve_snapshot_destroy(snapshots[1]);
    return 0;
}
