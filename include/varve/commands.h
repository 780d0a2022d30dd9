/* Command buffers: structural changes recorded now and made later.
 *
 * Recording only reads the world, so each thread may fill a buffer of its own. Values are copied as they
 * are recorded. A recording call that fails leaves its reason in varve_commands_error, and also tells the
 * world unless a parallel system made it. */
#ifndef VARVE_COMMANDS_H
#define VARVE_COMMANDS_H

#include <varve/entity.h>

VARVE_BEGIN_DECLARATIONS

/** Makes an empty buffer. A parallel system has one in its context, and gets VARVE_ERR_BUSY here. */
VARVE_API varve_commands *varve_commands_create(varve_world *world);

/** Destroys the buffer and the values still in it, before its world ends. NULL is fine. Refused while it is
 * being applied, and in a parallel system. */
VARVE_API void varve_commands_destroy(varve_commands *commands);

/** Makes the recorded calls in order, with the same entities, values and notices as if made directly, and
 * empties the buffer. A command is skipped, and its value destroyed, if its entity or parent has died, it
 * adds what is already there or a second member of a group, or it would make a cycle; skipping is no failure.
 * VARVE_ERR_PARTIAL if memory runs out or a limit is met: the commands not yet applied stay for another try,
 * but a system's buffer drops the one that failed and goes on. Structural. */
VARVE_API varve_status varve_commands_apply(varve_commands *commands);

/** Drops the commands not yet applied, and destroys their values. A parallel system's buffer may hold other
 * calls' commands, and refuses with VARVE_ERR_BUSY. */
VARVE_API varve_status varve_commands_clear(varve_commands *commands);

typedef struct varve_commands_stats {
    size_t applied; /**< by the latest apply */
    size_t skipped; /**< by the latest apply */
    size_t pending;
} varve_commands_stats;

/** What the latest apply did, and what waits for the next. */
VARVE_API varve_commands_stats varve_commands_measure(const varve_commands *commands);

/** The latest failure to record into this buffer. Never NULL. */
VARVE_API const varve_error *varve_commands_error(const varve_commands *commands);

/** Returns a placeholder, which is never alive. Until the buffer is applied it stands for the new entity
 * in this buffer's commands, and in entity fields of their values. Other buffers refuse it, and to direct
 * calls it is a stale handle. */
VARVE_API varve_entity varve_defer_create(varve_commands *commands);

/** A placeholder for an entity that is made with its components in one step, as by varve_spawn. */
VARVE_API varve_entity varve_defer_spawn(varve_commands *commands, const varve_value *values,
                                         size_t value_count);

/** A placeholder for the root of the copy that varve_instantiate or varve_clone will make, from the source as
 * it is by then. Source and parent may be placeholders. If either has died the command is skipped, and its
 * placeholder becomes 0. A null source is refused at once, with VARVE_ERR_ARGUMENT. A source that the direct
 * call would refuse, such as one that is no prefab, stops the apply as a limit does. */
VARVE_API varve_entity varve_defer_instantiate(varve_commands *commands, varve_entity prefab,
                                               varve_entity parent);
VARVE_API varve_entity varve_defer_clone(varve_commands *commands, varve_entity source, varve_entity parent);

/** The entity that a placeholder became, until the emptied buffer is recorded into again; otherwise 0.
 * A handle that is no placeholder is returned as it is. */
VARVE_API varve_entity varve_commands_resolve(const varve_commands *commands, varve_entity placeholder);

/** Each records the call of that name, such as varve_add. Any entity may be a placeholder of this buffer. */
VARVE_API varve_status varve_defer_add(varve_commands *commands, varve_entity entity,
                                       varve_component component, const void *value);
VARVE_API varve_status varve_defer_set(varve_commands *commands, varve_entity entity,
                                       varve_component component, const void *value);
VARVE_API varve_status varve_defer_remove(varve_commands *commands, varve_entity entity,
                                          varve_component component);
VARVE_API varve_status varve_defer_destroy(varve_commands *commands, varve_entity entity);
VARVE_API varve_status varve_defer_set_parent(varve_commands *commands, varve_entity child,
                                              varve_entity parent);

VARVE_END_DECLARATIONS

#endif
