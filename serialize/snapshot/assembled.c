#include "serialize/snapshot/assembled.h"

#include "serialize/snapshot/snapshot.h"

/* The value follows, at its own alignment. */
typedef struct copy {
    struct copy *next; /* among the charges of one snapshot */
    const varve_node *box;
    size_t bytes;
} copy;

static size_t align_of(const varve_box *box) {
    return VARVE_MAX(box->type->desc.align, VARVE_PLAIN_ALIGN);
}

static size_t value_offset(const varve_box *box) {
    return varve_align_up(sizeof(copy), align_of(box));
}

static void release(const varve_box *box, copy *old) {
    varve_release_aligned(&(varve_memory){.allocator = varve_default_allocator()}, old, old->bytes,
                          align_of(box));
}

static void charge(const varve_snapshot *snapshot, copy *charged) {
    varve_charges *charges = (varve_charges *)&snapshot->charges;
    charged->next = varve_atomic_exchange_pointer(&charges->first, charged);
    varve_atomic_add(&charges->kibibytes, (int32_t)VARVE_MIN((charged->bytes + 1023) >> 10, INT32_MAX));
}

/* Returns the box's copy, which is another thread's if that was quicker; or NULL. */
static copy *assemble(const varve_snapshot *snapshot, const varve_node *node) {
    varve_box *box = (varve_box *)varve_box_of(node);
    const size_t bytes = value_offset(box) + varve_box_whole_size(node);
    copy *made = varve_allocate_aligned(&(varve_memory){.allocator = varve_default_allocator()}, bytes,
                                        align_of(box), "");
    if (!made) {
        return NULL;
    }
    *made = (copy){.box = node, .bytes = bytes};
    varve_box_put_together(node, (char *)made + value_offset(box));
    copy *first = varve_atomic_offer_pointer(&box->assembled, made);
    if (first == made) {
        charge(snapshot, made);
        varve_atomic_add(&snapshot->store->assemblies, 1);
    } else {
        release(box, made);
    }
    return first;
}

const char *varve_box_value(const varve_snapshot *snapshot, const varve_node *box) {
    const varve_box *info = varve_box_of(box);
    if (!info->is_paged) {
        return varve_box_bytes(box);
    }
    const copy *whole = varve_atomic_load_pointer(&info->assembled);
    whole = whole ? whole : assemble(snapshot, box);
    return whole ? (const char *)whole + value_offset(info) : NULL;
}

static bool has_box(const varve_snapshot *snapshot, const varve_node *box) {
    const varve_box *info = varve_box_of(box);
    return varve_snapshot_box(snapshot, info->type, varve_slot(info->entity)) == box;
}

/* Another snapshot that has the box, or NULL. */
static const varve_snapshot *find_heir(const varve_snapshot *snapshot, const varve_node *box) {
    if (has_box(snapshot->after, box)) {
        return snapshot->after;
    }
    if (has_box(snapshot->before, box)) {
        return snapshot->before;
    }
    if (box->count == 1) {
        return NULL; /* no other stretch of the list has it */
    }
    const varve_snapshot *other = snapshot->store->first;
    while (other == snapshot || !has_box(other, box)) {
        assert(other && other->after);
        other = other->after;
    }
    return other;
}

void varve_assembled_bequeath(const varve_snapshot *snapshot) {
    for (copy *charged = snapshot->charges.first, *next; charged; charged = next) {
        const varve_snapshot *heir = find_heir(snapshot, charged->box);
        next = charged->next;
        if (heir) {
            charge(heir, charged);
            snapshot->store->bequests++;
        }
    }
}

void varve_assembled_release(const varve_box *box) {
    copy *old = varve_atomic_load_pointer(&box->assembled);
    if (old) {
        release(box, old);
    }
}
