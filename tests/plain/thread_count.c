/* A pool of one thread works everywhere. A larger one is refused where there are no
 * threads. */
#include <varve/varve.h>

#include <assert.h>
#include <string.h>

static void keep_error(const varve_error *error, void *kept) {
    *(varve_error *)kept = *error;
}

int main(void) {
    varve_error error = {0};
    varve_thread_pool_desc desc = {.threads = 1, .on_error = keep_error, .user = &error};
    varve_thread_pool *pool = varve_thread_pool_create(&desc);
    assert(pool);
    varve_thread_pool_destroy(pool);

    desc.threads = 2;
    pool = varve_thread_pool_create(&desc);
#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
    assert(!pool && strstr(error.message, "would not start thread 2"));
#else
    assert(pool && error.status == VARVE_OK);
#endif
    varve_thread_pool_destroy(pool);
    return 0;
}
