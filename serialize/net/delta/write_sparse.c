/* The sparse sets of a delta, toggles' switches among them. Edits of boxed values go with the boxes. */
#include "core/world/id_types.h"
#include "serialize/net/delta/writer.h"
#include "serialize/snapshot/sparse_part.h"

typedef struct set_writer {
    varve_delta_writer *work;
    varve_type_pair types;
    varve_delta_entries entries;
} set_writer;

/* 0 if the slot has no value. */
static varve_entity holder_in(const varve_saved_word *word, uint32_t slot) {
    return varve_saved_present(word) >> slot % 64 & 1 ? word->entities[varve_saved_rank(word, slot)] : 0;
}

static const char *value_in(const varve_saved_word *word, const varve_type *type, uint32_t slot) {
    return varve_saved_values(word, type) + varve_saved_rank(word, slot) * type->desc.size;
}

/* The receiver may have another persistent id or none, so one that changes is sent whole. */
static bool has_other_id(const varve_type *type, const varve_saved_word *before,
                         const varve_saved_word *after, uint32_t slot) {
    return varve_type_is_id(type) &&
           memcmp(value_in(before, type, slot), value_in(after, type, slot), type->desc.size) != 0;
}

static void put_slot(set_writer *set, const varve_saved_word *before, const varve_saved_word *after,
                     uint32_t slot) {
    varve_delta_writer *work = set->work;
    const varve_type *type = set->types.after;
    const varve_entity holder = holder_in(after, slot);
    if (!holder) {
        varve_delta_put_entry(work, &set->entries, slot, VARVE_DELTA_REMOVE);
    } else if (holder != holder_in(before, slot) || has_other_id(type, before, after, slot)) {
        varve_delta_put_entry(work, &set->entries, slot, VARVE_DELTA_SET);
        if (type->is_boxed) {
            varve_delta_put_box(work, varve_snapshot_box(work->after.saved, type, slot));
        } else {
            varve_delta_put_flat(work, type, value_in(after, type, slot));
        }
    } else if (!type->is_boxed) {
        const char *old = value_in(before, set->types.before, slot), *value = value_in(after, type, slot);
        if (varve_delta_measure_run(work, set->types, old, value, 1, true) > 0) {
            varve_delta_put_entry(work, &set->entries, slot, VARVE_DELTA_EDIT);
            varve_delta_put_differences(work, &work->out, set->types, old, value, 1);
        }
    }
}

static bool put_word(uint64_t number, const varve_node *leaf, const varve_node *next_leaf, void *user) {
    set_writer *set = user;
    const varve_saved_word *before = (const void *)leaf, *after = (const void *)next_leaf;
    for (uint64_t left = varve_saved_present(before) | varve_saved_present(after);
         left && varve_delta_is_good(set->work);) {
        put_slot(set, before, after, varve_take_slot(&left, (uint32_t)number));
    }
    return varve_delta_is_good(set->work);
}

static void put_set(varve_delta_writer *work, const varve_node *before, const varve_node *after) {
    const varve_type *type = varve_saved_type(after ? after : before);
    set_writer set = {work, {before ? varve_saved_type(before) : type, type}, {.type = type}};
    varve_trees_compare(varve_saved_boxes(before), varve_saved_boxes(after), put_word, &set);
    varve_delta_end_entries(work, &set.entries);
}

void varve_delta_write_sparse(varve_delta_writer *work) {
    varve_delta_each_saved_type(work, VARVE_PART_SPARSE, put_set);
}
