/* What the operations of an editor share. Only a scenario with `is_editor` has them. */
#ifndef VARVE_TESTS_MODEL_EDITOR_H
#define VARVE_TESTS_MODEL_EDITOR_H

#include "tests/model/choose.h"

/** Passes the prefabs' edits on, in the pair in focus. It first unlinks the instances that are not sound. */
void update_instances(model *m);

/** Follows what a level's load has made of the links. The reference has them as they were at the save. */
void expect_expanded_instances(model *m);

typedef enum edit_kind {
    SETS,
    REMOVES,
    TOGGLES
} edit_kind;

/** Mostly a part of an instance, or its source. May be NULL. */
record *choose_edit_target(model *m);

/** Edits the component of `value.type`. Only SETS reads the rest of the value. */
void edit_value(model *m, record *target, edit_kind kind, offer value);

/** Sets, removes or toggles a few components of these types, mostly in prefabs and instances. */
void edit_values(model *m, type_set types);

/** Registers a world's types, or registers them again, in two modules: those with hooks and those without. */
void load_modules(replica *r);

/** Destroys all that keeps the focus's types in use: snapshots, files, undo steps and the other pair. */
void release_types(model *m);

/** Ends the pair's undo stacks, if it has any. */
void steps_close(pair *both);

/* ---- Files ---- */

/** Saves one of the worlds in focus, in place of what the archive held. */
void archive_save(model *m, archive *file, bool is_level, bool is_json);

/** Loads a level by id into the pair in focus, whose other entities it prunes. */
void archive_reload(model *m, const archive *level, passage way);

void archive_discard(archive *file);

/** The varve command, or NULL if this build has none. */
const char *merge_command(void);

#endif
