/* What the tests of JSON share: a world with a value of every kind, and ways to load, save and compare. */
#ifndef VARVE_TESTS_SERIALIZE_JSON_LEVEL_H
#define VARVE_TESTS_SERIALIZE_JSON_LEVEL_H

#include "tests/support/chest.h"
#include "tests/support/sample.h"

#include <varve/json.h>

/** JSON without the noise of C's quoting. It is all on one line. */
#define JSON(...) #__VA_ARGS__
/** A file that has only these entities. */
#define ENTITIES(...) "{\"varve\": 1, \"entities\": [" #__VA_ARGS__ "]}"
/** A level that has only these entities. */
#define LEVEL_OF(...) "{\"varve\": 2, \"level\": true, \"entities\": [" #__VA_ARGS__ "]}"

/** `JSON_TEST(suite, name) { ... }` has `fixture *f` in scope, whose world also has game.Chest. */
#define JSON_TEST(suite, name)                     \
    static void suite##_##name##_body(fixture *f); \
    Test(suite, name) {                            \
        fixture f;                                 \
        level_open(&f);                            \
        suite##_##name##_body(&f);                 \
        fixture_close(&f);                         \
    }                                              \
    static void suite##_##name##_body(fixture *f)

void level_open(fixture *f);

/** The world that version-1.json holds: names, parents, a chest, a resource, a dead reference and moved rows.
 */
void level_fill(fixture *f);

varve_status level_load(varve_world *world, const char *text);

/** For the caller to release. */
varve_bytes level_save(varve_world *world, uint32_t flags);

/** The part of the named entity at a path, in the notation of varve_field_format. It lasts until the next
 * call. */
const char *level_value(varve_world *world, const char *name, const char *path);

/** The world's binary file, converted to JSON and back with no world, is the same bytes. */
void level_check_conversion(varve_world *world, uint32_t flags);

#endif
