/* Command buffers. A buffer is a list of commands, an arena with their values, and what its placeholders have
 * become. Applying one makes the same calls that a user would.
 *
 * A buffer counts its own memory and keeps its own error, so that recording into it only reads the world.
 *
 * Observers record into the world's reaction buffer, which is applied as each structural call ends. Meanwhile
 * a deeper one takes its place, so a chain of reactions is a stack of buffers. */
#ifndef VARVE_CORE_WORLD_COMMANDS_H
#define VARVE_CORE_WORLD_COMMANDS_H

#include "core/world/world.h"

typedef enum varve_command_kind {
    VARVE_COMMAND_SPAWN,
    VARVE_COMMAND_INSTANTIATE,
    VARVE_COMMAND_CLONE,
    VARVE_COMMAND_ADD,
    VARVE_COMMAND_SET,
    VARVE_COMMAND_REMOVE,
    VARVE_COMMAND_DESTROY,
    VARVE_COMMAND_SET_PARENT,
    VARVE_COMMAND_CALL,
    VARVE_COMMAND_VOID, /* it named a component that has since been unregistered */
} varve_command_kind;

/* A higher layer's structural call on a live entity, which may say that it was skipped. */
typedef varve_status varve_command_call(varve_world *world, varve_entity entity, varve_component component,
                                        bool *skipped);

typedef struct varve_command_copy {
    varve_entity source, parent;
} varve_command_copy;

typedef struct varve_command {
    varve_command_kind kind;
    uint32_t id; /* of the component; for a spawn, the count of its values */
    varve_entity entity;
    union {
        void *value; /* NULL is the initial one */
        varve_value *values;
        const varve_command_copy *copy;
        varve_entity parent;
        varve_command_call *call;
    };
} varve_command;

struct varve_commands {
    varve_world *world;
    VARVE_VECTOR(varve_command) list;
    size_t done; /* from the front of the list, by an apply that could not finish */
    varve_arena values;
    VARVE_VECTOR(varve_entity) resolved; /* per placeholder */
    uint32_t batch;                      /* the generation of its placeholders */
    bool is_spent;                       /* it has been emptied, and the next command starts a new batch */
    bool is_applying;
    varve_holds holds; /* by varve_each */
    bool is_lent;      /* to a system or a parallel loop, which may not destroy it or try it again */
    size_t applied;
    size_t skipped;

    uint32_t depth; /* from 1 for a reaction buffer, and 0 for a user's */
    varve_commands *deeper;
    varve_commands *previous;
    varve_commands *next;
    varve_memory memory;
    varve_host host;
};

/* A placeholder's slot is this bit and its place in the batch. No entity has such a slot. */
#define VARVE_PLACEHOLDER_BIT (1U << 31)

static inline bool varve_is_placeholder(varve_entity entity) {
    return entity & VARVE_PLACEHOLDER_BIT;
}

/* Refuses a value that holds any placeholder but those pending in this buffer. Either may be NULL. */
varve_status varve_check_placeholders(varve_host *host, const varve_commands *commands,
                                      const varve_type *type, const void *value);

varve_status varve_defer_call(varve_commands *commands, varve_entity entity, varve_component component,
                              varve_command_call *call);

/* Destroys the values of a command that will not be applied. */
void varve_command_drop(varve_commands *commands, const varve_command *command);

/* Drops the commands not yet applied. */
void varve_commands_empty(varve_commands *commands);

/* A buffer for reactions at this depth, or NULL after reporting. */
varve_commands *varve_commands_make(varve_world *world, uint32_t depth);

/* Makes sure that observers have a buffer; false after reporting. */
bool varve_commands_open_reactions(varve_world *world);

/* Applies what observers have recorded. VARVE_OK or VARVE_ERR_PARTIAL. */
varve_status varve_commands_react(varve_world *world);

/* Whether a pending command has a value of this component; and voiding all that name it. */
bool varve_commands_mention(const varve_world *world, varve_component component);
void varve_commands_forget(varve_world *world, varve_component component);

size_t varve_commands_bytes(const varve_world *world);
void varve_commands_compact_all(varve_world *world);
void varve_commands_empty_all(varve_world *world);
void varve_commands_discard_all(varve_world *world);

#endif
