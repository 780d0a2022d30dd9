#ifdef _WIN32
#define _CRT_RAND_S
#else
#define _DEFAULT_SOURCE
#endif

#include "tools/inspector/system.h"

#ifdef _WIN32

#include <process.h>
#include <stdlib.h>
#include <windows.h>

static unsigned __stdcall enter(void *user) {
    const varve_server_thread *thread = user;
    thread->run(thread->user);
    return 0;
}

bool varve_server_thread_start(varve_server_thread *thread) {
    thread->handle = (void *)_beginthreadex(NULL, 0, enter, thread, 0, NULL);
    return thread->handle != NULL;
}

void varve_server_thread_join(varve_server_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void varve_server_nap(void) {
    Sleep(1);
}

int64_t varve_server_milliseconds(void) {
    return (int64_t)GetTickCount64();
}

bool varve_server_random(void *bytes, size_t size) {
    unsigned number;
    size_t done = 0;
    while (done < size && rand_s(&number) == 0) {
        ((unsigned char *)bytes)[done++] = (unsigned char)number;
    }
    return done == size;
}

#else

#include <signal.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static void *enter(void *user) {
    const varve_server_thread *thread = user;
    thread->run(thread->user);
    return NULL;
}

/* The thread starts with signals blocked, so that the game's handlers run on the game's threads. */
bool varve_server_thread_start(varve_server_thread *thread) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const bool has_started = pthread_create(&thread->handle, NULL, enter, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

void varve_server_thread_join(varve_server_thread *thread) {
    pthread_join(thread->handle, NULL);
}

void varve_server_nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

int64_t varve_server_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool varve_server_random(void *bytes, size_t size) {
    return getentropy(bytes, size) == 0;
}

#endif
