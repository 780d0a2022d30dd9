/* Command buffers: structural changes that are recorded now and made later.
 *
 * Recording only reads the world, so each thread may fill a buffer of its own. Values are copied as they are
 * recorded. A recording call that fails has recorded nothing. It leaves its reason in varve_commands_error,
 * and also reports it to the world unless it was made from a parallel system.
 *
 * A command that makes an entity returns a placeholder. Wherever a later command of the same buffer takes an
 * entity, or a value with an entity field, the placeholder stands for the new entity. */
#ifndef VARVE_COMMANDS_H
#define VARVE_COMMANDS_H

#include <varve/entity.h>

VARVE_BEGIN_DECLARATIONS

/* ---- Buffers ---- */

/** Makes an empty buffer. NULL with VARVE_ERR_BUSY in a parallel system, which has one in its context. */
VARVE_API varve_commands *varve_commands_create(varve_world *world);

/** Destroys a buffer and the values still in it. Call it before the world is destroyed. NULL is fine. Refused
 * while the buffer is being applied, and in a parallel system. */
VARVE_API void varve_commands_destroy(varve_commands *commands);

/** Makes the recorded calls in order and empties the buffer. The entities, values and observer notices are
 * those that direct calls would give. Structural.
 *
 * A command that no longer makes sense is skipped and its values are destroyed, which is not a failure: its
 * entity has died, say, or it adds what is already there. Each deferring call lists its own cases.
 *
 * VARVE_ERR_PARTIAL if memory runs out or a limit is met. The commands not yet applied then stay in the
 * buffer for another try, except that a system's buffer drops the one that failed and goes on. */
VARVE_API varve_status varve_commands_apply(varve_commands *commands);

/** Drops the commands not yet applied, and destroys their values. VARVE_ERR_BUSY for a parallel system's
 * buffer, which may also hold commands from the system's other calls. */
VARVE_API varve_status varve_commands_clear(varve_commands *commands);

typedef struct varve_commands_stats {
    size_t applied; /**< by the latest apply */
    size_t skipped; /**< by the latest apply */
    size_t pending; /**< waiting for the next */
} varve_commands_stats;

/** Counts the commands that the latest apply made and skipped, and those that wait for the next. */
VARVE_API varve_commands_stats varve_commands_measure(const varve_commands *commands);

/** The latest failure to record into this buffer. Never NULL. */
VARVE_API const varve_error *varve_commands_error(const varve_commands *commands);

/** The entity that a placeholder became. Ask after the buffer is applied and before it is recorded into
 * again; otherwise, or if its command was skipped, this is 0. A handle that is not a placeholder is returned
 * as it is. */
VARVE_API varve_entity varve_commands_resolve(const varve_commands *commands, varve_entity placeholder);

/* ---- Making and destroying entities ---- */

/** Records varve_create, and returns a placeholder, or 0 if recording fails. A placeholder is never alive.
 * Until the buffer is applied it stands for the new entity in this buffer's commands, and in entity fields of
 * their values. Other buffers refuse it, and direct calls treat it as a stale handle. */
VARVE_API varve_entity varve_defer_create(varve_commands *commands);

/** Records varve_create_at, and returns a placeholder or 0. Skipped if the slot is taken by then. Slot 0 and
 * a slot past the world's max_slot are refused at once. */
VARVE_API varve_entity varve_defer_create_at(varve_commands *commands, uint32_t slot);

/** Records varve_revive. Later commands can name the entity by the same handle. Skipped if its slot is taken
 * by then. Slot 0 and a slot past the world's max_slot are refused at once. */
VARVE_API varve_status varve_defer_revive(varve_commands *commands, varve_entity entity);

/** Records varve_spawn, which makes an entity with its components in one step. Returns a placeholder or 0. */
VARVE_API varve_entity varve_defer_spawn(varve_commands *commands, const varve_value *values,
                                         size_t value_count);

/** Records varve_spawn and varve_set_parent as one command, and returns a placeholder or 0. If the parent has
 * died by then the whole command is skipped, so it leaves no orphan. Parent 0 spawns a root. Observers hear
 * of the adds before the entity is linked, and the commands that they record are applied after that. */
VARVE_API varve_entity varve_defer_spawn_child(varve_commands *commands, varve_entity parent,
                                               const varve_value *values, size_t value_count);

/** Records varve_instantiate, of the prefab as it is when the buffer is applied. Returns a placeholder for
 * the instance's root, or 0. Skipped if the prefab or the parent has died. A null prefab is refused at once.
 * One that varve_instantiate refuses, such as an entity without VARVE_PREFAB, stops the apply as a limit
 * does. */
VARVE_API varve_entity varve_defer_instantiate(varve_commands *commands, varve_entity prefab,
                                               varve_entity parent);

/** Records varve_clone, of the source as it is when the buffer is applied. Returns a placeholder for the
 * copy's root, or 0. Skipped if the source or the parent has died. A null source is refused at once. One that
 * varve_clone refuses, such as an entity with a move-only component, stops the apply as a limit does. */
VARVE_API varve_entity varve_defer_clone(varve_commands *commands, varve_entity source, varve_entity parent);

/** Records varve_destroy. Skipped if the entity has died by then. */
VARVE_API varve_status varve_defer_destroy(varve_commands *commands, varve_entity entity);

/* ---- Components ---- */

/** Records varve_add. Skipped if by then the entity has died, has the component, or has another member of the
 * component's group. */
VARVE_API varve_status varve_defer_add(varve_commands *commands, varve_entity entity,
                                       varve_component component, const void *value);

/** Records varve_set. Skipped if by then the entity has died, or has another member of the component's
 * group. */
VARVE_API varve_status varve_defer_set(varve_commands *commands, varve_entity entity,
                                       varve_component component, const void *value);

/** Records varve_remove. Skipped if the entity has died by then. */
VARVE_API varve_status varve_defer_remove(varve_commands *commands, varve_entity entity,
                                          varve_component component);

/** Records varve_reshape, which sets some components and removes others in one table move. Skipped whole if
 * by then the entity has died, or if it would be left with two members of a group. */
VARVE_API varve_status varve_defer_reshape(varve_commands *commands, varve_entity entity,
                                           const varve_value *set, size_t set_count,
                                           const varve_component *remove, size_t remove_count);

/** Records varve_set_name, with a copy of the name. Skipped if the entity has died by then. */
VARVE_API varve_status varve_defer_set_name(varve_commands *commands, varve_entity entity, const char *name);

/** Records varve_discard_detached. Skipped if the entity has died by then. detach.h has varve_defer_detach
 * and varve_defer_attach. */
VARVE_API varve_status varve_defer_discard_detached(varve_commands *commands, varve_entity entity,
                                                    varve_component component);

/* ---- Subtrees ---- */

/** Records varve_set_parent. Skipped if by then the child or the parent has died, or it would make a
 * cycle. */
VARVE_API varve_status varve_defer_set_parent(varve_commands *commands, varve_entity child,
                                              varve_entity parent);

/** Records varve_insert_before. Skipped if by then the child or the sibling has died, the sibling is a root,
 * or it would make a cycle. */
VARVE_API varve_status varve_defer_insert_before(varve_commands *commands, varve_entity child,
                                                 varve_entity sibling);

/** Records varve_set_active. Skipped if the entity has died. */
VARVE_API varve_status varve_defer_set_active(varve_commands *commands, varve_entity entity, bool is_active);

/** Records varve_set_prefab_root. Skipped if the entity has died. */
VARVE_API varve_status varve_defer_set_prefab_root(varve_commands *commands, varve_entity entity,
                                                   bool is_root);

/** Records varve_set_enabled, for the subtree as it is when the buffer is applied. Skipped if the root has
 * died. */
VARVE_API varve_status varve_defer_set_enabled(varve_commands *commands, varve_entity root, bool is_enabled);

/** Records varve_set_prefab, for the subtree as it is when the buffer is applied. Skipped if the root has
 * died. */
VARVE_API varve_status varve_defer_set_prefab(varve_commands *commands, varve_entity root, bool is_prefab);

/* ---- All the entities of a query ---- */

/** Records varve_add_all, for what the query matches when the buffer is applied. The buffer copies the terms,
 * so the query may be destroyed before then. Skipped whole if an entity that matches has another member of
 * the component's group. A move-only value is refused at once. */
VARVE_API varve_status varve_defer_add_all(varve_commands *commands, const varve_query *query,
                                           varve_component component, const void *value);

/** Records varve_remove_all, for what the query matches when the buffer is applied. The buffer copies the
 * terms, so the query may be destroyed before then. */
VARVE_API varve_status varve_defer_remove_all(varve_commands *commands, const varve_query *query,
                                              varve_component component);

/** Records varve_destroy_all, for what the query matches when the buffer is applied. The buffer copies the
 * terms, so the query may be destroyed before then. */
VARVE_API varve_status varve_defer_destroy_all(varve_commands *commands, const varve_query *query);

/* ---- Resources ---- */

/** Records varve_resource_set, which adds the resource or replaces its value. */
VARVE_API varve_status varve_defer_resource_set(varve_commands *commands, varve_component component,
                                                const void *value);

/** Records varve_resource_remove, which destroys the value. Skipped if there is no such resource by then. */
VARVE_API varve_status varve_defer_resource_remove(varve_commands *commands, varve_component component);

VARVE_END_DECLARATIONS

#endif
