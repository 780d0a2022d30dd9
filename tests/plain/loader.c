/* A load that is prepared on one thread while its world runs on, and committed over several frames. It checks
 * results everywhere, and races under ThreadSanitizer. */
#include <varve/stream.h>
#include <varve/varve.h>

#include <assert.h>
#include <pthread.h>

enum {
    ENTITIES = 3000,
    PER_FRAME = 256,
};

typedef struct Follows {
    varve_entity leader;
} Follows;

typedef struct job {
    varve_loader *loader;
    varve_bytes file;
} job;

static void *prepare(void *argument) {
    const job *work = argument;
    varve_content *content = varve_content_read_memory(work->file.data, work->file.size, NULL, NULL);
    assert(varve_loader_prepare(work->loader, content, NULL) == VARVE_OK);
    varve_content_destroy(content);
    return NULL;
}

static void play(varve_world *world, varve_component follows, varve_entity hero) {
    const varve_entity spark = varve_spawn(world, &(varve_value){follows, &hero}, 1);
    varve_set_name(world, spark, "spark");
    varve_snapshot_destroy(varve_snapshot_take(world, 0));
    varve_destroy(world, spark);
}

int main(void) {
    varve_world *world = varve_world_create(NULL);
    const varve_component follows =
        VARVE_COMPONENT(world, Follows, VARVE_REFERENCE(Follows, leader, VARVE_CLEANUP_DESTROY));
    const varve_entity hero = varve_create(world), cell = varve_create(world);
    varve_entity leader = hero;
    for (int i = 0; i < ENTITIES; i++) {
        leader = varve_spawn(world, &(varve_value){follows, &leader}, 1);
        varve_set_name(world, leader, "soldier");
        varve_set_parent(world, leader, cell);
    }
    varve_set(world, hero, follows, &leader);

    job work = {0};
    varve_content *content = varve_stream_capture(world, &(varve_save_desc){.roots = &cell, .root_count = 1});
    assert(varve_content_write_memory(content, &work.file, NULL, NULL) == VARVE_OK);
    varve_content_destroy(content);
    assert(varve_stream_unload(world, cell) == VARVE_OK && varve_entity_count(world) == 2);

    pthread_t thread;
    work.loader = varve_loader_create(world, NULL);
    assert(pthread_create(&thread, NULL, prepare, &work) == 0);
    for (int frame = 0; frame < 200; frame++) {
        play(world, follows, hero);
    }
    pthread_join(thread, NULL);

    int frames = 0;
    for (; varve_loader_remaining(work.loader) > 0; frames++) {
        assert(varve_loader_commit(work.loader, PER_FRAME) == VARVE_OK);
        play(world, follows, hero);
    }
    assert(frames == (ENTITIES + 2 + PER_FRAME - 1) / PER_FRAME);
    size_t followed = 0;
    varve_targets_transitive(world, hero, follows, NULL, 0, &followed);
    assert(followed == ENTITIES && !varve_is_away(world, leader));
    assert(varve_entity_count(world) == ENTITIES + 2 && varve_world_validate(world) == VARVE_OK);

    varve_loader_destroy(work.loader);
    varve_bytes_release(&work.file);
    varve_world_destroy(world);
    return 0;
}
