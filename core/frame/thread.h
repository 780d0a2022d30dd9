/* What the frame needs of an operating system: threads, locks, and the time. thread_posix.c and
 * thread_win32.c each provide all of it. */
#ifndef VARVE_CORE_FRAME_THREAD_H
#define VARVE_CORE_FRAME_THREAD_H

#include <stdbool.h>
#include <stdint.h>

#ifdef _WIN32
/* Each is one pointer there, which keeps <windows.h> to one file. */
typedef void *varve_lock;
typedef void *varve_signal;
typedef void *varve_thread_handle;
#else
#include <pthread.h>
typedef pthread_mutex_t varve_lock;
typedef pthread_cond_t varve_signal;
typedef pthread_t varve_thread_handle;
#endif

bool varve_lock_init(varve_lock *lock);
void varve_lock_discard(varve_lock *lock);
void varve_lock_acquire(varve_lock *lock);
void varve_lock_release(varve_lock *lock);

/* A condition variable. A wait may end for no reason. */
bool varve_signal_init(varve_signal *signal);
void varve_signal_discard(varve_signal *signal);
void varve_signal_wait(varve_signal *signal, varve_lock *lock);
void varve_signal_all(varve_signal *signal);

/* It must not move between its start and its join. */
typedef struct varve_thread {
    void (*run)(struct varve_thread *thread);
    varve_thread_handle handle;
} varve_thread;

bool varve_thread_start(varve_thread *thread);
void varve_thread_join(varve_thread *thread);

/* One turn of a loop that waits for another processor. */
void varve_thread_pause(void);

/* How many processors a new thread may run on. At least 1. */
uint32_t varve_processor_count(void);

/* Since some fixed moment. It never goes back. */
uint64_t varve_nanoseconds(void);

#endif
