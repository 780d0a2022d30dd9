/* A component as a C++ program would have it: with strings and lists of its own, which point into themselves,
 * so that memcpy may not move it. Every hook checks that, and a census counts the values, so a value that is
 * moved wrongly, destroyed twice or leaked fails the test. */
#ifndef VARVE_TESTS_DIALOGUE_H
#define VARVE_TESTS_DIALOGUE_H

#include "tests/support/fixture.h"

/** Starts as all zeros. */
typedef struct census {
    size_t live;    /**< Dialogues and their replies */
    size_t copies;  /**< of Dialogues, so far */
    size_t failing; /**< if not 0, it counts down at each hook or adapter that may fail, which does at 0 */
} census;

/** Short text lies in the string itself. It has no NUL at its end. */
typedef struct own_string {
    char *letters;
    size_t length;
    char small[8];
} own_string;

typedef struct Reply {
    own_string text;
    varve_entity speaker;
} Reply;

typedef struct own_replies {
    Reply *items;
    size_t count;
} own_replies;

typedef struct own_optional {
    own_string value;
    size_t count; /**< 0 or 1 */
} own_optional;

typedef struct Dialogue {
    const struct Dialogue *self; /**< no field declares this, or `secret` */
    int32_t secret;
    int32_t number;
    own_string line;
    own_replies replies;
    own_optional aside;
} Dialogue;

/** The same fields, as a C program would declare them. */
typedef struct PlainReply {
    varve_string text;
    varve_entity speaker;
} PlainReply;

typedef struct PlainDialogue {
    int32_t number;
    varve_string line;
    varve_list replies;
    varve_list aside;
} PlainDialogue;

enum {
    DEFAULT_NUMBER = 7,
    DIALOGUE_FIELDS = 4
};

/** The desc points into it, so it must not move. Change `desc` or `fields` before registering. */
typedef struct dialogue_type {
    census counts;
    varve_string_adapter string;
    varve_list_adapter replies, optional;
    varve_field reply_fields[2], fields[DIALOGUE_FIELDS];
    varve_component_desc desc;
} dialogue_type;

/** Describes "Dialogue", with every hook. Its default has DEFAULT_NUMBER and the line "hi". */
void dialogue_describe(dialogue_type *type, uint32_t flags);

/** Registers PlainDialogue as "Dialogue". */
varve_component plain_dialogue_register(varve_world *world, uint32_t flags);

/** Makes a value whose line, replies and aside all follow from its number. */
void dialogue_make(dialogue_type *type, Dialogue *value, int32_t number, varve_entity speaker);
void dialogue_destroy(dialogue_type *type, Dialogue *value);

/** Fails the test unless the value is intact, and is the default or what dialogue_make made. */
int32_t dialogue_number(const Dialogue *value);

/** Gives an entity a copy of such a value, or with entity 0 spawns one that has it. Returns the entity. */
varve_entity dialogue_put(dialogue_type *type, varve_world *world, varve_entity entity, int32_t number,
                          varve_entity speaker);

void own_string_set(own_string *string, const char *text, size_t length);
bool own_string_is(const own_string *string, const char *text);

/** Runs the body with "Dialogue" registered in a fresh fixture, in tables and then in a sparse set.
 * Afterwards no value may be left. */
void dialogue_run(void (*body)(fixture *f, dialogue_type *type, varve_component dialogue));

#define DIALOGUE_TEST(suite, name)                                                                \
    static void suite##_##name##_body(fixture *f, dialogue_type *type, varve_component dialogue); \
    Test(suite, name) {                                                                           \
        dialogue_run(suite##_##name##_body);                                                      \
    }                                                                                             \
    static void suite##_##name##_body(fixture *f, dialogue_type *type, varve_component dialogue)

#endif
