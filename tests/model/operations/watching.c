/* Changing what watches a world. A world that nothing watches takes other paths, so all of it comes and goes.
 */
#include "tests/model/operations.h"

static void replace_a_query(model *m) {
    const size_t place = choose_below(m, QUERY_COUNT);
    pair_set_query(m->focus, place, choose_filter(m));
}

/* Lower places are replaced more often, so that there are both recent marks and old ones. */
static void mark(model *m) {
    const size_t place = choose_below(m, 1 + choose_below(m, MARK_COUNT));
    m->focus->marks[place] = m->focus->reference.journal.now++;
    FOR_REPLICAS(r, m->focus) {
        r->marks[place] = varve_mark(r->world);
    }
}

static void replace_a_reader(model *m) {
    const size_t place = choose_below(m, READER_COUNT);
    pair_set_reader(m->focus, place, choose_one_in(m, 4) ? NO_TYPE : choose_type(m, ALL_TYPES));
}

static void read_removals(model *m) {
    compare_removals(m->focus, choose_below(m, READER_COUNT));
}

static void end_a_reader(model *m) {
    const size_t place = choose_below(m, READER_COUNT);
    FOR_REPLICAS(r, m->focus) {
        varve_removals_destroy(r->readers[place]);
        r->readers[place] = NULL;
    }
}

/* Observes everything, a few types or nothing. */
static void replace_observers(model *m) {
    const type_set choices[] = {ALL_TYPES, ALL_TYPES, choose_below(m, ALL_TYPES) & m->types, 0};
    const type_set types = choices[choose_below(m, LENGTH(choices))];
    const bool wants_old_values = choose_one_in(m, 2);
    FOR_REPLICAS(r, m->focus) {
        r->mirror.wants_old_values = wants_old_values;
        mirror_watch(r, types);
    }
}

/* Follows a query and the hierarchy by their notices, or stops. */
static void replace_the_roster(model *m) {
    const filter terms = choose_filter(m);
    const bool stops = choose_one_in(m, 5);
    FOR_REPLICAS(r, m->focus) {
        if (stops) {
            roster_close(r);
        } else {
            roster_open(r, terms);
        }
    }
}

/* The direct world's is up to date after each step, while the twin's has many steps to catch up on. */
static void checksum_the_twin(model *m) {
    replica *twin = &m->focus->replicas[TWIN];
    const summary *seen = &m->focus->seen;
    const uint32_t flags = choose_one_in(m, 3) ? VARVE_CHECKSUM_PRESENT : 0;
    uint64_t checksum = 0;
    ATTEMPT_MAKE(twin, VARVE_OK, checksum = varve_checksum(twin->world, flags));
    CHECK_EQ(checksum, flags ? seen->present_checksum : seen->checksum);
}

const operation watching_operations[] = {
    OPERATION(replace_a_query, 15, HARMLESS | STAPLE),
    OPERATION(mark, 30, HARMLESS | STAPLE),
    OPERATION(replace_a_reader, 8, HARMLESS),
    OPERATION(read_removals, 15, HARMLESS | STAPLE),
    OPERATION(end_a_reader, 2, HARMLESS),
    OPERATION(replace_observers, 8, HARMLESS),
    OPERATION(replace_the_roster, 12, HARMLESS),
    OPERATION(checksum_the_twin, 20, HARMLESS | STAPLE),
    {0},
};
