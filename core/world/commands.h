/* Command buffers. A buffer is a list of commands, an arena that holds their values, and the entities that
 * its placeholders have become. Applying one makes the same calls that a user would.
 *
 * A buffer counts its own memory and keeps its own error, so recording into it only reads the world.
 *
 * Observers record into the world's reaction buffer, which is applied as each structural call ends. While it
 * is being applied, observers record into a deeper one, so a chain of reactions is a stack of buffers.
 *
 * commands.c has a buffer's life, placeholders.c its placeholders, record.c recording and apply.c applying.
 * The five commonest calls are kinds of command. Every other deferred call is a request: see request.h. */
#ifndef VARVE_CORE_WORLD_COMMANDS_H
#define VARVE_CORE_WORLD_COMMANDS_H

#include "core/world/request.h"
#include "core/world/world.h"

typedef enum varve_command_kind {
    VARVE_COMMAND_SPAWN,
    VARVE_COMMAND_ADD,
    VARVE_COMMAND_SET,
    VARVE_COMMAND_REMOVE,
    VARVE_COMMAND_DESTROY,
    VARVE_COMMAND_REQUEST,
    VARVE_COMMAND_VOID, /* cancelled, as when its component was unregistered: it counts as skipped */
} varve_command_kind;

typedef struct varve_command {
    varve_command_kind kind;
    uint32_t id;         /* the component to add, set or remove; for a spawn, the count of its values */
    varve_entity entity; /* the one to change, or the placeholder of the one to make */
    union {
        void *value; /* NULL is the initial value */
        const varve_value *values;
        const varve_request *request;
    };
} varve_command;

struct varve_commands {
    varve_world *world;
    VARVE_VECTOR(varve_command) list;
    size_t done; /* how many at the front of the list an unfinished apply has dealt with */
    varve_arena values;
    VARVE_VECTOR(varve_entity) resolved; /* per placeholder: its entity, or 0 */
    uint32_t batch;                      /* the generation of its placeholders */
    bool is_spent;                       /* it has been emptied, and the next command starts a new batch */
    bool is_lent;    /* to a system or a parallel loop, which may not destroy it and gets no second apply */
    bool is_paused;  /* a reaction buffer whose commands wait, so that two calls can act as one */
    varve_busy busy; /* it is being applied, or running a value's hook: refuses every change */
    varve_busy in_each; /* varve_each is going to apply it: refuses only its destruction */
    size_t applied;
    size_t skipped;
    /* Where its placeholders may have been written in place, and what replaces them: see varve_defer_resolve.
     */
    const struct varve_written *written;
    void (*resolve_written)(varve_commands *commands);

    uint32_t depth; /* from 1 for a reaction buffer, and 0 for a user's */
    varve_commands *deeper;
    varve_commands *shallower;
    varve_commands *previous;
    varve_commands *next;
    varve_memory memory;
    varve_host host;
};

/* What a buffer's memory is for, in the message of a failed allocation. */
#define VARVE_COMMANDS_PURPOSE "a command buffer"

/* ---- One buffer ---- */

/* Makes a buffer for reactions at this depth, or a user's at depth 0. NULL after reporting. */
varve_commands *varve_commands_make(varve_world *world, uint32_t depth);

/* Destroys one value that a buffer holds, which may be NULL. Its hook cannot change the buffer. */
void varve_commands_drop_value(varve_commands *commands, varve_value value);

/* Destroys the values of a command that will not be applied. */
void varve_command_drop(varve_commands *commands, const varve_command *command);

/* Drops the commands not yet applied. */
void varve_commands_empty(varve_commands *commands);

/* ---- Placeholders ---- */

/* A placeholder's slot is this bit and its place in the batch. No entity has such a slot. */
#define VARVE_PLACEHOLDER_BIT (1U << 31)

static inline bool varve_is_placeholder(varve_entity entity) {
    return entity & VARVE_PLACEHOLDER_BIT;
}

static inline uint32_t varve_placeholder_place(varve_entity placeholder) {
    assert(varve_is_placeholder(placeholder));
    return varve_slot(placeholder) & ~VARVE_PLACEHOLDER_BIT;
}

/* Whether a handle is a placeholder of this buffer's latest batch. */
static inline bool varve_is_own_placeholder(const varve_commands *commands, varve_entity entity) {
    return varve_is_placeholder(entity) && varve_generation(entity) == commands->batch &&
           varve_placeholder_place(entity) < commands->resolved.count;
}

/* Refuses a placeholder unless it is pending in this buffer, which may be NULL. */
varve_status varve_check_placeholder(varve_host *host, const varve_commands *commands,
                                     varve_entity placeholder);

/* Refuses a value that holds any placeholder but those pending in this buffer. Either may be NULL. */
varve_status varve_check_placeholders(varve_host *host, const varve_commands *commands,
                                      const varve_type *type, const void *value);

/* Replaces the placeholders in a value that the buffer holds with their entities. Twice does no harm. */
void varve_resolve_placeholders(varve_commands *commands, const varve_type *type, void *value);

/* ---- Reactions ---- */

/* Makes sure that observers and other callbacks have a buffer; false after reporting. */
bool varve_commands_open_reactions(varve_world *world);

/* Applies what observers have recorded. VARVE_OK or VARVE_ERR_PARTIAL. */
varve_status varve_commands_react(varve_world *world);

/* While reactions are paused, the end of a structural call leaves them in their buffer. Resume them, and then
 * call varve_world_end to apply them. */
void varve_commands_pause_reactions(varve_world *world, bool paused);

/* ---- All of a world's buffers ---- */

/* Whether a pending command adds or sets this component, and so may hold a value of it. */
bool varve_commands_mention(const varve_world *world, varve_component component);

/* Cancels every pending command that names this component. */
void varve_commands_forget(varve_world *world, varve_component component);

size_t varve_commands_bytes(const varve_world *world);
void varve_commands_compact_all(varve_world *world);
void varve_commands_empty_all(varve_world *world);
void varve_commands_discard_all(varve_world *world);

#endif
