#include "tests/model/crossings.h"

#include "tests/model/linkage.h"
#include "tests/model/model.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const trait_names[TRAIT_COUNT] = {"sparse", "toggled", "referenced",
                                                     "linked", "local",   "C++"};
static const char *const passage_names[PASSAGE_COUNT] = {"restore", "undo",   "play", "diff",  "delta",
                                                         "seek",    "save",   "load", "merge", "clash",
                                                         "clone",   "module", "level"};

static void count(const model *m, passage way, const reference *state, const record *each, type_set types,
                  type_set switched) {
    if (!m->scenario.crossings || !(types | switched)) {
        return;
    }
    const bool traits[TRAIT_COUNT] = {[IS_SPARSE] = types & m->sparse,
                                      [IS_TOGGLED] = switched,
                                      [IS_REFERENCED] = m->has_references && types & ONLY(LINK) &&
                                                        reference_find(state, each->cells[LINK].number),
                                      [IS_LINKED] = linkage_root(state, each),
                                      [IS_LOCAL] = each->types & LOCAL_TYPES,
                                      [IS_CPP] = types & ONLY(PINNED)};
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        m->scenario.crossings->counts[i][way] += traits[i];
    }
}

void cross_record(const model *m, passage way, const reference *state, const record *each, type_set types) {
    count(m, way, state, each, each->types & types, each->off & types);
}

static type_set differences(const record *each, const record *other) {
    type_set types = each->types & SIMULATED_TYPES;
    FOR_TYPES(type, other ? types & other->types : 0) {
        types &= each->cells[type].number == other->cells[type].number ? ~ONLY(type) : ALL_TYPES;
    }
    return types;
}

/* What goes is judged by the state before, and what comes by the state after. Only the first has the local
 * components that the call meets. */
void cross_between(const model *m, passage way, const reference *before, const reference *after) {
    FOR_RECORDS(each, before) {
        const record *other = reference_find(after, each->entity);
        count(m, way, before, each, differences(each, other), each->off & ~(other ? other->off : 0));
    }
    FOR_RECORDS(each, after) {
        const record *other = reference_find(before, each->entity);
        record coming = *each;
        coming.types &= SIMULATED_TYPES;
        count(m, way, after, &coming, differences(each, other), each->off & ~(other ? other->off : 0));
    }
}

static void print(const crossings *table) {
    fprintf(stderr, "%10s", "");
    for (size_t way = 0; way < PASSAGE_COUNT; way++) {
        fprintf(stderr, "%8s", passage_names[way]);
    }
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        fprintf(stderr, "\n%-10s", trait_names[i]);
        for (size_t way = 0; way < PASSAGE_COUNT; way++) {
            fprintf(stderr, "%8zu", table->counts[i][way]);
        }
    }
    fputc('\n', stderr);
}

void crossings_require(const crossings *table, uint32_t excused) {
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        for (size_t way = 0; way < PASSAGE_COUNT; way++) {
            if (table->counts[i][way] == 0 && !(excused >> way & 1)) {
                print(table);
                FAIL("no %s component went through \"%s\"", trait_names[i], passage_names[way]);
            }
        }
    }
    if (getenv("VARVE_MODEL_CROSSINGS")) {
        print(table);
    }
}
