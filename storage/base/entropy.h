/* Random numbers from the operating system. */
#ifndef VARVE_STORAGE_BASE_ENTROPY_H
#define VARVE_STORAGE_BASE_ENTROPY_H

#include <stdint.h>

/* A number that no other call is likely to get, on any machine. It is not for cryptography. */
uint64_t varve_entropy(void);

#endif
