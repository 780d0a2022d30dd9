/* The model test: random operations on real worlds, each followed by a full comparison with a reference.
 *
 *     model --+-- pair in focus --+-- reference     what both worlds should hold
 *             |                   +-- direct world  gets calls, and is checksummed at every step
 *             |                   +-- twin world    another chunk size and other ids; gets commands
 *             +-- pair aside      the same again, to swap with and to restore into
 *             +-- snapshots       each of both worlds of a pair, with a copy of its reference
 *             +-- archives        an editor's save and level, each with a copy of the reference
 *
 * To add an operation, write a function in a file of operations/ and give it a row in that file's table. It
 * draws its arguments (choose.h), makes the call on each world inside ATTEMPT (attempt.h), and only then
 * changes the reference. ATTEMPT makes it part of the sweep of failing allocations too. */
#ifndef VARVE_TESTS_MODEL_MODEL_H
#define VARVE_TESTS_MODEL_MODEL_H

#include "tests/model/batch.h"
#include "tests/model/crossings.h"
#include "tests/model/filter.h"
#include "tests/model/mirror.h"
#include "tests/support/counter.h"
#include "tools/demo/random.h"

enum {
    DIRECT,
    TWIN,
    REPLICA_COUNT,
};

enum {
    QUERY_COUNT = 4,
    MARK_COUNT = 4,
    READER_COUNT = 3,
    SNAPSHOT_COUNT = 5,
    FORETOLD_COUNT = 6,
    REMEMBERED_HANDLES = 64,
};

typedef struct scenario {
    size_t chunk_sizes[REPLICA_COUNT];
    uint32_t founders;   /**< spawned before the first step */
    uint32_t population; /**< bulk spawns stop here */
    uint32_t reach;      /**< the highest slot to claim */
    uint32_t steps;
    bool crowds; /**< components compete for shortcuts and edges, and the founders earn a shortcut */
    bool sweeps; /**< every ATTEMPT fails in each way that it can before it succeeds */
    bool traces; /**< prints each operation and notice */
    /** The worlds get their types from modules, and have linked prefabs, undo, play mode and files. So they
     * also hold components of the library's own, which the reference does not list. */
    bool is_editor;
    crossings *crossings; /**< to count in; may be NULL */
} scenario;

/** A world, and what the model has made from it. */
typedef struct replica {
    model *model;
    varve_world *world;
    const reference *expected; /**< its pair's, but for a twin whose commands are pending */
    varve_component ids[TYPE_COUNT + 1];
    varve_commands *commands;
    varve_query *everything;
    varve_query *queries[QUERY_COUNT];
    varve_removals *readers[READER_COUNT];
    varve_tick marks[MARK_COUNT];
    mirror mirror;
    size_t tokens_held; /**< at the last comparison */
} replica;

/** What the readers in one place of both worlds are owed. */
typedef struct reading {
    model_type type;
    size_t next_loss; /**< in the journal, as is the count below */
    size_t blur_count;
} reading;

/** A pair as the last comparison found it. */
typedef struct summary {
    uint64_t order;  /**< a hash of the iteration order */
    uint64_t digest; /**< the model's own hash of all that VARVE_CHECKSUM_PRESENT covers */
    uint64_t checksum, present_checksum;
} summary;

typedef struct pair {
    reference reference;
    replica replicas[REPLICA_COUNT];
    filter filters[QUERY_COUNT];
    reading readings[READER_COUNT];
    moment marks[MARK_COUNT];
    summary seen;
    struct audience *audience; /**< see operations/replication.h; may be NULL */
    struct steps *steps;       /**< see operations/undo.c; may be NULL */
} pair;

typedef struct saved {
    varve_snapshot *snapshots[REPLICA_COUNT]; /**< NULL while this place is empty */
    reference reference;
    summary seen;
    varve_entity foretold[FORETOLD_COUNT]; /**< the handles that came next, or zeros */
} saved;

typedef struct archive {
    varve_bytes bytes; /**< empty while there is none */
    bool is_json;
    varve_id *ids; /**< of a level's entities, by slot; NULL for a save with handles */
    reference reference;
    summary seen;
} archive;

enum {
    WHOLE_SAVE,
    LEVEL,
    ARCHIVE_COUNT
};

struct model {
    scenario scenario;
    const struct menu *menu;
    demo_random random;
    type_set types;           /**< in play for this seed */
    type_set sparse, toggled; /**< those that this seed registers with each flag */
    bool has_references;      /**< this seed registers LINK as a reference, with no policy */
    uint32_t versions[TYPE_COUNT];
    type_set migrating; /**< those that have a migrate callback now */
    counter memory;
    ledger tokens;
    varve_error heard; /**< the latest from any world's on_error */
    size_t failures;   /**< that the sweep has caused */
    pair pairs[2];
    pair *focus, *aside;
    batch batch;
    saved saves[SNAPSHOT_COUNT];
    archive archives[ARCHIVE_COUNT];
    varve_entity remembered[REMEMBERED_HANDLES]; /**< some that have been issued, in either pair */
};

#define FOR_REPLICAS(name, both) \
    for (replica *name = (both)->replicas; name != (both)->replicas + REPLICA_COUNT; name++)

static inline const char *replica_name(const replica *r) {
    return r->commands ? "the twin" : "the direct world";
}

/** Runs one seed, and returns how many failures the sweep caused. */
size_t model_run(const scenario *plan, uint64_t seed);

/** Runs and checks one operation that may come in the middle of play mode. */
void model_take_inner_step(model *m);

/** A type as this seed registers it now. */
varve_component_desc model_type_desc(model *m, model_type type);

/** Makes a pair's worlds, `like` those of another pair or else from nothing. */
void pair_open(model *m, pair *both, const pair *like);
void pair_close(pair *both);
void pair_register(pair *both, model_type type);

/** Makes an editor's two worlds give the same ids, from now until they are cleared. */
void pair_seed_ids(pair *both);

/** Replaces the standing query in one place with one for these terms. */
void pair_set_query(pair *both, size_t place, filter terms);

/** Replaces the reader in one place. */
void pair_set_reader(pair *both, size_t place, model_type type);

/** Compares what a snapshot holds with its reference, destroys it, and empties the place. */
void saved_discard(model *m, saved *save);

#endif
