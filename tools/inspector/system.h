/* What the server needs of the operating system. The main library has some of this, but does not export it.
 */
#ifndef VARVE_INSPECTOR_SYSTEM_H
#define VARVE_INSPECTOR_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef _WIN32
#include <pthread.h>
#endif

/* It must not move between its start and its join. */
typedef struct varve_server_thread {
    void (*run)(void *user);
    void *user;
#ifdef _WIN32
    void *handle;
#else
    pthread_t handle;
#endif
} varve_server_thread;

bool varve_server_thread_start(varve_server_thread *thread);
void varve_server_thread_join(varve_server_thread *thread);

/* Sleeps for about a millisecond. */
void varve_server_nap(void);

/* A clock for measuring intervals. */
int64_t varve_server_milliseconds(void);

/* Fills at most 256 bytes from the system's source of secrets. */
bool varve_server_random(void *bytes, size_t size);

#endif
