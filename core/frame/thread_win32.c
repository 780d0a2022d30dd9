/* Threads, locks and the time on Windows. */
#include "core/frame/thread.h"

#ifdef _WIN32

#include "storage/base/platform.h"

#define WIN32_LEAN_AND_MEAN
#include <process.h>
#include <windows.h>

_Static_assert(sizeof(SRWLOCK) == sizeof(varve_lock), "a lock is one pointer");
_Static_assert(sizeof(CONDITION_VARIABLE) == sizeof(varve_signal), "a signal is one pointer");

bool varve_lock_init(varve_lock *lock) {
    InitializeSRWLock((SRWLOCK *)lock);
    return true;
}

void varve_lock_discard(varve_lock *lock) {
    (void)lock;
}

void varve_lock_acquire(varve_lock *lock) {
    AcquireSRWLockExclusive((SRWLOCK *)lock);
}

void varve_lock_release(varve_lock *lock) {
    ReleaseSRWLockExclusive((SRWLOCK *)lock);
}

bool varve_signal_init(varve_signal *signal) {
    InitializeConditionVariable((CONDITION_VARIABLE *)signal);
    return true;
}

void varve_signal_discard(varve_signal *signal) {
    (void)signal;
}

void varve_signal_wait(varve_signal *signal, varve_lock *lock) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)signal, (SRWLOCK *)lock, INFINITE, 0);
}

void varve_signal_all(varve_signal *signal) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)signal);
}

static unsigned __stdcall enter(void *started) {
    varve_thread *thread = started;
    thread->run(thread);
    return 0;
}

bool varve_thread_start(varve_thread *thread) {
    thread->handle = (HANDLE)_beginthreadex(NULL, 0, enter, thread, 0, NULL);
    return thread->handle != NULL;
}

void varve_thread_join(varve_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void varve_thread_pause(void) {
    YieldProcessor();
}

uint32_t varve_processor_count(void) {
    /* New threads get the process's affinity. It reads as 0 if the process spans groups of processors. */
    DWORD_PTR allowed, present;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed != 0) {
        return varve_count_bits(allowed);
    }
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwNumberOfProcessors;
}

uint64_t varve_nanoseconds(void) {
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    const uint64_t ticks = (uint64_t)now.QuadPart, per_second = (uint64_t)frequency.QuadPart;
    return ticks / per_second * 1000000000U + ticks % per_second * 1000000000U / per_second;
}

#endif
