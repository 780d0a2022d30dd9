/* Reading the sparse sets of a delta, a word of 64 slots at a time. */
#include "core/world/id_types.h"
#include "serialize/content/expansion.h"
#include "serialize/net/delta/reader.h"
#include "serialize/snapshot/sparse_part.h"

typedef struct word_edit {
    varve_delta_reader *work;
    const varve_type *type; /* NULL while no word is open */
    uint32_t number;
    uint32_t claimed_page; /* 1 + the last page of this type's that was claimed */
    uint64_t present;
    varve_entity entities[64];
    char *values; /* by slot */
    size_t value_room;
} word_edit;

static size_t bytes_in_word(const varve_type *type) {
    return type->is_boxed ? 0 : type->desc.size;
}

static const varve_saved_word *word_in(const varve_snapshot *snapshot, const varve_type *type,
                                       uint32_t slot) {
    return varve_saved_word_at(varve_snapshot_sparse_at(snapshot, type->id), slot / 64);
}

bool varve_draft_has(const varve_delta_reader *work, uint32_t slot, const varve_type *type) {
    if (varve_type_is_sparse(type)) {
        return varve_saved_present(word_in(work->draft.snapshot, type, slot)) >> slot % 64 & 1;
    }
    const uint32_t location = varve_new_record(work, slot).location;
    const varve_layer *layer = varve_snapshot_chunk(work->draft.snapshot, location >> VARVE_ROW_BITS);
    return layer && varve_table_has(varve_layer_archetype(layer)->table, type->id);
}

/* ---- Words ---- */

static void save_word(word_edit *edit) {
    const varve_draft *draft = &edit->work->draft;
    const varve_type *type = edit->type;
    edit->type = NULL;
    if (!type || !varve_wire_is_good(&edit->work->in)) {
        return;
    }
    const size_t count = varve_count_bits(edit->present), size = bytes_in_word(type);
    const size_t old_count =
        varve_count_bits(varve_saved_present(word_in(draft->snapshot, type, edit->number * 64)));
    varve_saved_word *word = count ? varve_saved_word_create(draft->store, type, edit->present) : NULL;
    size_t rank = 0;
    for (uint64_t left = word ? edit->present : 0; left; rank++) {
        const uint32_t at = varve_take_slot(&left, 0);
        word->entities[rank] = edit->entities[at];
        if (size > 0) {
            memcpy((char *)varve_saved_values(word, type) + rank * size, edit->values + at * size, size);
        }
    }
    draft->snapshot->stats.data_bytes += (count - old_count) * type->desc.size;
    varve_delta_accept(edit->work,
                       (word || count == 0) &&
                           varve_saved_type_put(draft->store, &draft->snapshot->trees[VARVE_PART_SPARSE],
                                                type, edit->number, (varve_node *)word));
}

static bool open_word(word_edit *edit, const varve_type *type, uint32_t slot) {
    varve_wire_reader *in = &edit->work->in;
    const size_t size = bytes_in_word(type);
    if (!edit->values || edit->value_room < size) {
        edit->values = varve_wire_take(in, 64, size, VARVE_PLAIN_ALIGN, "a sparse set");
        edit->value_room = size;
    }
    const uint32_t page = slot >> VARVE_PAGE_SLOT_BITS;
    const varve_sparse_set *sparse = edit->work->draft.world->storage.registry.items[type->id].sparse;
    if (edit->claimed_page != page + 1 && !varve_sparse_page_at(sparse, page)) {
        /* A set's list of pages and its dirty bits reach as far as its last page. */
        varve_wire_claim(in, 1, varve_sparse_set_cost(1, page + 1 - edit->claimed_page, type->is_switch),
                         "a sparse set");
        edit->claimed_page = page + 1;
    }
    if (!varve_wire_is_good(in)) {
        return false;
    }
    const varve_saved_word *old = word_in(edit->work->draft.snapshot, type, slot);
    edit->type = type;
    edit->number = slot / 64;
    edit->present = varve_saved_present(old);
    size_t rank = 0;
    for (uint64_t left = edit->present; old && left; rank++) {
        const uint32_t at = varve_take_slot(&left, 0);
        edit->entities[at] = old->entities[rank];
        if (size > 0) {
            memcpy(edit->values + at * size, varve_saved_values(old, type) + rank * size, size);
        }
    }
    return true;
}

/* ---- Entries ---- */

static void add_suspect(varve_delta_reader *work, const varve_type *type, uint32_t slot) {
    if (VARVE_DELTA_RESERVE_ONE(work, &work->suspects)) {
        VARVE_APPEND(&work->suspects, (varve_sparse_suspect){type, slot});
    }
}

static void set_value(word_edit *edit, uint32_t slot, varve_entity entity) {
    varve_delta_reader *work = edit->work;
    const varve_type *type = edit->type;
    if (!varve_wire_claim(&work->in, 1, type->desc.size + sizeof entity + sizeof(varve_row_ticks),
                          "a sparse set")) {
        return;
    }
    edit->present |= (uint64_t)1 << slot % 64;
    edit->entities[slot % 64] = entity;
    if (type->is_boxed) {
        varve_delta_get_box(work, type, entity);
    } else if (type->is_switch) {
        add_suspect(work, type, slot);
    } else {
        varve_delta_get_flat(work, type, edit->values + slot % 64 * type->desc.size);
    }
}

static void remove_value(word_edit *edit, uint32_t slot) {
    varve_delta_reader *work = edit->work;
    const varve_sparse_set *off = work->draft.world->storage.registry.items[edit->type->id].off;
    edit->present &= ~((uint64_t)1 << slot % 64);
    if (edit->type->is_boxed) {
        varve_delta_accept(work, varve_draft_put_box(&work->draft, edit->type, slot, NULL));
    }
    if (off) {
        add_suspect(work, off->type, slot);
    }
}

static void read_entry(void *user, const varve_type *type, uint32_t slot, varve_delta_action action) {
    word_edit *edit = user;
    varve_wire_reader *in = &edit->work->in;
    if (!varve_type_is_sparse(type)) {
        varve_wire_refuse(in, "component '%.100s' is not sparse", type->desc.name);
        return;
    }
    if (!edit->type || edit->number != slot / 64) {
        save_word(edit);
        if (!open_word(edit, type, slot)) {
            return;
        }
    }
    const varve_entity entity = varve_new_entity(edit->work, slot);
    const varve_entity holder = edit->present >> slot % 64 & 1 ? edit->entities[slot % 64] : 0;
    /* Persistent ids are outside the checksum, so the sender need not have had the same ones. */
    const bool is_id = varve_type_is_id(type);
    if (action == VARVE_DELTA_REMOVE && (holder || is_id)) {
        remove_value(edit, slot);
    } else if (action == VARVE_DELTA_SET && entity && (entity != holder || is_id)) {
        set_value(edit, slot, entity);
    } else if (action == VARVE_DELTA_EDIT && entity && entity == holder && bytes_in_word(type) > 0) {
        varve_delta_get_differences(edit->work, type, edit->values + slot % 64 * type->desc.size, 1);
    } else {
        varve_wire_refuse(in, "a change to component '%.100s' does not fit slot %" PRIu32, type->desc.name,
                          slot);
    }
}

static void end_type(void *user) {
    word_edit *edit = user;
    save_word(edit);
    edit->claimed_page = 0;
}

/* Removes the ids that only this world gave, from entities that the delta destroys. */
static void drop_orphaned_ids(word_edit *edit) {
    varve_delta_reader *work = edit->work;
    const varve_type *type = varve_storage_lookup(&work->draft.world->storage, VARVE_ID_NAME);
    for (size_t i = 0;
         type && varve_type_is_id(type) && i < work->suspects.count && varve_wire_is_good(&work->in); i++) {
        const uint32_t slot = work->suspects.items[i].slot;
        const varve_saved_word *word = word_in(work->draft.snapshot, type, slot);
        if (varve_saved_present(word) >> slot % 64 & 1 &&
            word->entities[varve_saved_rank(word, slot)] != varve_new_entity(work, slot) &&
            open_word(edit, type, slot)) {
            remove_value(edit, slot);
            save_word(edit);
        }
    }
}

/* ---- Checking ---- */

/* A value's entity must be alive, and a switch's must have the component that it switches. */
static void check_value(varve_delta_reader *work, const varve_type *type, uint32_t slot) {
    const varve_storage *storage = &work->draft.world->storage;
    const varve_saved_word *word = word_in(work->draft.snapshot, type, slot);
    if (!(varve_saved_present(word) >> slot % 64 & 1)) {
        return;
    }
    const varve_type *switched = varve_type_of(storage, varve_switched_by(storage, type));
    if (word->entities[varve_saved_rank(word, slot)] != varve_new_entity(work, slot) ||
        (type->is_switch && !(switched && varve_draft_has(work, slot, switched)))) {
        varve_wire_refuse(&work->in,
                          "'%.100s' is left in slot %" PRIu32 ", whose entity or component has gone",
                          type->desc.name, slot);
    }
}

static void check_suspect(varve_delta_reader *work, varve_sparse_suspect suspect) {
    const varve_world *world = work->draft.world;
    if (suspect.type) {
        check_value(work, suspect.type, suspect.slot);
        return;
    }
    for (varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, varve_entity_at(world, suspect.slot));
         varve_sparse_walk_next(&walk);) {
        check_value(work, walk.type, suspect.slot);
    }
}

void varve_delta_read_sparse(varve_delta_reader *work) {
    word_edit edit = {.work = work};
    varve_delta_read_entries(work, (varve_entry_reader){read_entry, end_type, &edit});
    drop_orphaned_ids(&edit);
    for (size_t i = 0; i < work->suspects.count && varve_wire_is_good(&work->in); i++) {
        check_suspect(work, work->suspects.items[i]);
    }
}
