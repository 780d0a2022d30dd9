/* Changing VARVE_PREFAB, VARVE_DISABLED and the tags of their inheritance on many entities, all or nothing.
 *
 * Open a plan, list the entities, and reserve. Then nothing can fail: `begin` tells observers what goes and
 * moves the rows, and `finish` tells them what came. All of it is in scratch memory, within one structural
 * call. */
#ifndef VARVE_CORE_LINKS_TAGGING_H
#define VARVE_CORE_LINKS_TAGGING_H

#include "core/links/inheritance.h"

typedef struct varve_tagging {
    varve_inheritance rules;
    varve_component tags[4 * VARVE_INHERITED_KINDS]; /* all that may change */
    size_t tag_count;
    struct varve_tag_move *first, *last;
    struct varve_tag_destination *destinations;
    varve_map destination_of;      /* by table */
    varve_transitions transitions; /* a caller may add a change of the first entity that it lists */
    bool is_unannounced;           /* option: observers have yet to hear of these entities */
} varve_tagging;

varve_status varve_tagging_open(varve_tagging *plan, varve_world *world);

/* Lists an entity that goes to `to`, unless it is there already. */
varve_status varve_tagging_list(varve_tagging *plan, varve_entity entity, varve_table *to);

/* Lists what a subtree gains and loses by lying under `parent`, which may be 0. The root is taken to have the
 * components of `table`, or its own if that is NULL. */
varve_status varve_tagging_inherit(varve_tagging *plan, varve_entity root, varve_entity parent,
                                   varve_table *table);

varve_status varve_tagging_reserve(varve_tagging *plan);
void varve_tagging_begin(varve_tagging *plan);
void varve_tagging_finish(varve_tagging *plan);

/* Makes entities that a load or a diff has just placed, and all under them, inherit what they should. Dead
 * ones are skipped. It releases the call's reservations. VARVE_OK or VARVE_ERR_PARTIAL. */
varve_status varve_tagging_reconcile(varve_world *world, const varve_entity *entities, size_t count,
                                     bool is_unannounced);

#endif
