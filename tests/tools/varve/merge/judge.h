/* What a merge of two designs must be. It shares no code or method with `varve merge`: each number is merged
 * by itself, and so is the order of each pair. */
#ifndef VARVE_TESTS_MERGE_JUDGE_H
#define VARVE_TESTS_MERGE_JUDGE_H

#include "tests/tools/varve/merge/design.h"

typedef struct branches {
    design base, sides[2];
} branches;

/* These two return what is wrong, or NULL. A merge by lines knows siblings only by their neighbours, so its
 * order may also be the one in which each that a side placed has the neighbours which that side gave it. */
const char *judge_clean(const branches *all, const design *merged, bool is_by_lines);
const char *judge_resolved(const branches *all, int winner, const design *merged);

/* Whether the edits have nothing to do with each other, so that a conflict would be a false one. */
bool are_independent(const branches *all);

#endif
