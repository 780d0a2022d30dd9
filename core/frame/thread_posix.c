/* Threads, locks and the time, everywhere but on Windows. */
/* Not _POSIX_C_SOURCE: processors are no part of POSIX, so that would hide them on macOS and the BSDs. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "core/frame/thread.h"

#ifndef _WIN32

#include <time.h>
#include <unistd.h>
#if defined(__linux__)
#include <sched.h>
#elif defined(__FreeBSD__)
#include <sys/param.h>

#include <sys/cpuset.h>
#endif

bool varve_lock_init(varve_lock *lock) {
    return pthread_mutex_init(lock, NULL) == 0;
}

void varve_lock_discard(varve_lock *lock) {
    pthread_mutex_destroy(lock);
}

void varve_lock_acquire(varve_lock *lock) {
    pthread_mutex_lock(lock);
}

void varve_lock_release(varve_lock *lock) {
    pthread_mutex_unlock(lock);
}

bool varve_signal_init(varve_signal *signal) {
    return pthread_cond_init(signal, NULL) == 0;
}

void varve_signal_discard(varve_signal *signal) {
    pthread_cond_destroy(signal);
}

void varve_signal_wait(varve_signal *signal, varve_lock *lock) {
    pthread_cond_wait(signal, lock);
}

void varve_signal_all(varve_signal *signal) {
    pthread_cond_broadcast(signal);
}

static void *enter(void *started) {
    varve_thread *thread = started;
    thread->run(thread);
    return NULL;
}

bool varve_thread_start(varve_thread *thread) {
    return pthread_create(&thread->handle, NULL, enter, thread) == 0;
}

void varve_thread_join(varve_thread *thread) {
    pthread_join(thread->handle, NULL);
}

void varve_thread_pause(void) {
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
    __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* New threads inherit the affinity of the calling one. 0 if the system does not tell. */
static long count_allowed_processors(void) {
#if defined(__linux__)
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
#elif defined(__FreeBSD__)
    cpuset_t allowed;
    return cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof allowed, &allowed) == 0
               ? CPU_COUNT(&allowed)
               : 0;
#else
    return 0;
#endif
}

uint32_t varve_processor_count(void) {
    const long allowed = count_allowed_processors();
    const long count = allowed > 0 ? allowed : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (uint32_t)count : 1;
}

uint64_t varve_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

#endif
