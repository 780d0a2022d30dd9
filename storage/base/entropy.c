#ifdef _WIN32
#define _CRT_RAND_S
#endif

#include "storage/base/entropy.h"

#include "storage/base/filesystem.h"
#include "storage/base/hash.h"

#include <stdlib.h>
#include <time.h>

/* Leaves the words as they are if the system has nothing to give. */
static void ask_system(unsigned int words[2]) {
#ifdef _WIN32
    (void)rand_s(&words[0]);
    (void)rand_s(&words[1]);
#else
    const int device = varve_filesystem_open("/dev/urandom");
    if (device >= 0) {
        (void)varve_filesystem_read(device, words, 2 * sizeof *words);
        (void)varve_filesystem_close(device);
    }
#endif
}

/* The clocks, the process and the stack's address stand in where a sandbox hides the system's source. */
uint64_t varve_entropy(void) {
    unsigned int words[2] = {0};
    ask_system(words);
    const uint64_t sources[] = {words[0],          words[1],          (uint64_t)time(NULL),
                                (uint64_t)clock(), (uintptr_t)&words, varve_filesystem_process()};
    return varve_hash(sources, sizeof sources);
}
