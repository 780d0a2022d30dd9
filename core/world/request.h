/* A request is a deferred call that carries the function which applies it. So a higher layer can add one
 * without core/world knowing of it, and a program links only the calls that it defers.
 *
 * A varve_defer_ function describes the call's arguments in a varve_request. The buffer does what all
 * commands have in common. When recording, it checks and copies the arguments. When applying, it resolves
 * placeholders, and skips the request if an entity that it names has died. It cancels the request if a
 * component that it names is unregistered, and it destroys each value that the world does not take. */
#ifndef VARVE_CORE_WORLD_REQUEST_H
#define VARVE_CORE_WORLD_REQUEST_H

#include <varve/entity.h>

typedef struct varve_request varve_request;

/* What became of a request. It starts as all zeros. */
typedef struct varve_outcome {
    varve_entity made; /* what its placeholder stands for from now on */
    bool skipped; /* the world has changed so that the call would be refused; return VARVE_OK with this */
} varve_outcome;

/* Makes the call, all or nothing: after a failure the same request may be applied again. */
typedef varve_status varve_request_apply(varve_world *world, const varve_request *request,
                                         varve_outcome *outcome);

struct varve_request {
    varve_request_apply *apply;
    void (*drop)(const varve_request *request); /* it is skipped or will never be applied; may be NULL */
    varve_entity entity;       /* what the call is about; alive in `apply` if it `needs_entity` */
    varve_entity relative;     /* such as a parent; in `apply` it is alive, or was recorded as 0 */
    const varve_value *values; /* that one entity could hold together */
    size_t value_count;
    const varve_component *components; /* that it names without giving a value */
    size_t component_count;
    const void *data; /* any other arguments, as plain bytes */
    uint32_t data_size;
    bool needs_entity;
    /* `apply` hands the values to the world as they are, with VARVE_STAGE_MOVE. Otherwise it makes a public
     * call, which copies them unless they are move-only. */
    bool moves_values;
};

/* Records a request. The buffer may be NULL, and has the reason for a failure. */
varve_status varve_defer_request(varve_commands *commands, const varve_request *request);

/* Records a request that makes an entity, and returns its placeholder; 0 after reporting. */
varve_entity varve_defer_creation(varve_commands *commands, const varve_request *request);

/* A structural call on a live entity and a component, which may say that it was skipped. */
typedef varve_status varve_command_call(varve_world *world, varve_entity entity, varve_component component,
                                        bool *skipped);

/* Records a request for a call of that shape. */
varve_status varve_defer_call(varve_commands *commands, varve_entity entity, varve_component component,
                              varve_command_call *call);

#endif
