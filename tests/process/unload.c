/* A host that loads the shared library named by its argument, uses it on a thread, and unloads it before that
 * thread ends. It links neither varve nor mimalloc, or they could not be unloaded. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <varve/varve.h>

static void *library;
static pthread_barrier_t turn;

/* Sets a pointer to the library's function of this name. */
static void find(void *function, const char *name) {
    void *address = dlsym(library, name);
    assert(address);
    memcpy(function, &address, sizeof address);
}

static void use_library(void) {
    varve_world *(*create_world)(const varve_world_desc *);
    void (*destroy_world)(varve_world *);
    varve_entity (*create)(varve_world *);
    find(&create_world, "varve_world_create");
    find(&destroy_world, "varve_world_destroy");
    find(&create, "varve_create");

    varve_world *world = create_world(NULL);
    assert(world && create(world) != 0);
    destroy_world(world);
}

static void *use_and_linger(void *unused) {
    use_library();
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    return unused;
}

int main(int argc, char **argv) {
    assert(argc == 2 && pthread_barrier_init(&turn, NULL, 2) == 0);
    for (int round = 0; round < 3; round++) {
        library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
        assert(library);
        pthread_t thread;
        assert(pthread_create(&thread, NULL, use_and_linger, NULL) == 0);
        use_library();
        pthread_barrier_wait(&turn);

        assert(dlclose(library) == 0);
#if defined(__GLIBC__) /* musl unloads nothing */
        assert(!dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
#endif
        pthread_barrier_wait(&turn);
        assert(pthread_join(thread, NULL) == 0);
    }
    puts("a thread outlived the library");
    return 0;
}
