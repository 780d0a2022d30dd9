/* What the tests of content and files do again and again. A failure ends the test. */
#ifndef VARVE_TESTS_SERIALIZE_CONTENT_SAVING_H
#define VARVE_TESTS_SERIALIZE_CONTENT_SAVING_H

#include "tests/serialize/content/village.h"
#include "tests/support/fixture.h"

#include <string.h>

village build_village(varve_world *world);

/** A world with only the built-in types, on the fixture's allocator and chunk size. */
varve_world *bare_world(fixture *f);

/** Checks that it is valid first. */
void close_world(varve_world *world);

varve_bytes save_bytes(varve_world *world, uint32_t flags);
void load_bytes(varve_world *world, const varve_bytes *bytes, uint32_t flags);

/** Saves one world and adds it to another, with a report that may be NULL. */
varve_status carry_over(varve_world *from, varve_world *to, varve_file_report *report);

bool same_bytes(const varve_bytes *a, const varve_bytes *b);

/** The notes as "Health.points field converted 2; ...". It releases the report. */
const char *take_notes(varve_file_report *report);

#endif
