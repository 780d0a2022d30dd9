/* What a fuzzer does with content that its reader has accepted. A broken promise aborts. */
#ifndef VARVE_TESTS_FUZZ_EXERCISE_H
#define VARVE_TESTS_FUZZ_EXERCISE_H

#include <varve/varve.h>

#define REQUIRE(condition) require((condition), #condition)
void require(bool holds, const char *what);

static const varve_write_desc any_expansion = {.limits.max_expansion = UINT32_MAX};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/** Loads it into a game's world and into a bare one, in each way, and saves it again. */
void exercise_content(const varve_content *content);

#endif
