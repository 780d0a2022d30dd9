/* An inspection: all that the inspector keeps about its world, and the routes of its API.
 *
 * It belongs to the server's thread. To have the world's thread do something, that posts a job and keeps its
 * hands off until the job is done or it has taken the job back. So nothing here is locked, the world's thread
 * never waits, and a poll with no job costs one load. */
#ifndef VARVE_SERIALIZE_INSPECTOR_INSPECTION_H
#define VARVE_SERIALIZE_INSPECTOR_INSPECTION_H

#include "core/world/world.h"
#include "serialize/inspector/pins.h"

/* One row of the list of entities. */
typedef struct varve_listed {
    uint32_t slot;
    uint32_t depth;
} varve_listed;

/* The latest list of entities, so that scrolling does not search again. */
typedef struct varve_listing {
    uint64_t key; /* a hash of the moment and the parameters; 0 for none */
    VARVE_VECTOR(varve_listed) rows;
    bool is_complete;
} varve_listing;

/* The latest diff, and the moments of its sides. */
typedef struct varve_kept_diff {
    varve_diff *diff;
    uint64_t from, to;
} varve_kept_diff;

/* An edit that can be undone. The three texts lie one after another in one block. */
typedef struct varve_field_edit {
    varve_entity entity;
    char *path;      /* for a switch, the component's name */
    char *values[2]; /* before and after */
    size_t size;
    bool is_switch;
} varve_field_edit;

typedef struct varve_edit_log {
    VARVE_VECTOR(varve_field_edit) edits;
    size_t done_count; /* the rest have been undone */
} varve_edit_log;

typedef enum varve_inspection_job {
    VARVE_JOB_NONE,
    VARVE_JOB_EXCHANGE,
    VARVE_JOB_UNPIN_TIMELINE,
    VARVE_JOB_UNPIN_ALL
} varve_inspection_job;

struct varve_inspection {
    /* Only the world's thread uses these. */
    varve_attachment attachment;
    varve_world *world; /* NULL once it has gone */
    varve_memory world_memory;
    bool is_paused;    /* outside play mode, as is the next */
    bool has_step_due; /* this poll lets one frame run */

    varve_atomic job; /* the one that is posted; whoever exchanges it for none has it */
    varve_atomic is_done;
    bool is_out; /* a job was posted, and the server has not yet had it back; only the server uses this */
    uint64_t last_request_time; /* by varve_nanoseconds, as are the next two */
    uint64_t post_time;
    uint64_t rest_until; /* no request gets a poll before this */

    varve_inspector_desc desc;
    char title[128];
    varve_host host; /* of `memory` */
    varve_memory memory;
    varve_exchange exchange;
    varve_reply reply;
    varve_pins pins;
    varve_listing listing;
    varve_kept_diff kept_diff;
    varve_edit_log log;
};

/* A half of an exchange. It returns false after refusing, or after running out of memory. */
typedef bool varve_exchange_half(varve_exchange *exchange);

typedef struct varve_api_route {
    const char *name;
    varve_exchange_half *in_poll; /* may be NULL, as may the next */
    varve_exchange_half *read;
    bool browses; /* `read` gets a browser at the `frame`, or else at the present */
    bool edits;   /* it takes a POST, and needs allow_edits */
} varve_api_route;

/* In a poll: refuses with the world's last error. */
bool varve_refuse_as_world(varve_exchange *exchange);

/* Refuses a request whose time has run out. */
bool varve_refuse_as_late(varve_exchange *exchange);

/* The halves that run in a poll. */
varve_exchange_half varve_poll_state, varve_poll_locals, varve_poll_systems, varve_poll_memory,
    varve_poll_sides, varve_poll_set, varve_poll_toggle, varve_poll_undo, varve_poll_redo, varve_poll_pause,
    varve_poll_resume, varve_poll_step, varve_poll_rewind;

/* Those that read. */
varve_exchange_half varve_serve_rows, varve_serve_entity, varve_serve_resources, varve_serve_referrers,
    varve_serve_archetypes, varve_serve_costs, varve_serve_plot, varve_serve_change, varve_serve_diff;

/* Writes the members "undo" and "redo", in a poll. */
void varve_write_undo_labels(varve_exchange *exchange);
void varve_edit_log_discard(varve_memory *memory, varve_edit_log *log);

#endif
