/* Taking, restoring, retaining, hashing and destroying snapshots. */
#include "tests/model/large/model.h"

static const uint32_t checksum_flags[] = {0, VARVE_CHECKSUM_PRESENT};

static void compare_save(const large_model *m, const large_save *save) {
    for (size_t slot = 0; slot < SLOTS; slot++) {
        FOR_LARGE_TYPES(type) {
            if (fingerprint(&m->descs[type], large_saved_value(m, save, slot, type)) !=
                save->state.rows[slot].prints[type]) {
                FAIL("a snapshot's %s in slot %zu is not as expected", m->descs[type].name, slot);
            }
        }
    }
}

/* The first checksum to be worked out for a snapshot is the one that all later ones must match. */
static void agree(large_save *save, size_t which, uint64_t checksum) {
    CHECK(checksum != 0);
    CHECK_EQ(checksum, save->checksums[which] ? save->checksums[which] : checksum);
    save->checksums[which] = checksum;
}

static void agree_with_world(large_save *save, varve_world *world) {
    for (size_t i = 0; i < LENGTH(checksum_flags); i++) {
        agree(save, i, varve_checksum(world, checksum_flags[i]));
    }
}

static void agree_with_snapshot(large_save *save) {
    for (size_t i = 0; i < LENGTH(checksum_flags); i++) {
        agree(save, i, varve_snapshot_checksum(save->snapshot, checksum_flags[i]));
    }
}

void large_discard(large_model *m, large_save *save) {
    if (save->snapshot) {
        for (; save->owners > 1; save->owners--) {
            varve_snapshot_destroy(save->snapshot);
        }
        if (large_one_in(m, 3)) {
            compare_save(m, save);
            agree_with_snapshot(save);
        }
        varve_snapshot_destroy(save->snapshot);
    }
    *save = (large_save){0};
}

/* The world is hashed just before, just after, or not at all. */
static void take_into(large_model *m, large_save *place, uint32_t flags, uint32_t hashing) {
    large_save taken = {.owners = 1, .state = m->state};
    if (hashing == 0) {
        agree_with_world(&taken, m->world);
    }
    LARGE_ATTEMPT(m, (taken.snapshot = varve_snapshot_take(m->world, flags)) != NULL);
    if (hashing == 1) {
        agree_with_world(&taken, m->world);
    }
    large_discard(m, place);
    *place = taken;
}

static void take(large_model *m) {
    uint32_t flags = large_one_in(m, 12) ? VARVE_SNAPSHOT_FULL : 0;
    flags |= large_one_in(m, 6) ? VARVE_SNAPSHOT_VERIFY : 0;
    large_save *place = &m->saves[large_below(m, SAVES)];
    take_into(m, place, flags, large_below(m, 5));
}

/* More than a stack of layers holds. Two places take turns, so the older snapshots stay. */
static void take_a_long_run(large_model *m) {
    const size_t first = large_below(m, SAVES - 1);
    for (uint32_t i = 0; !m->sweeps && i < 24; i++) {
        const large_type type = large_one_in(m, 2) ? OFFSET : large_choose_type(m);
        large_row *row = large_choose_holder(m, type);
        if (row) {
            large_edit(m, row, type);
        }
        take_into(m, &m->saves[first + i % 2], 0, large_below(m, 20));
    }
}

static void check_restored(large_model *m, large_save *save) {
    m->state = save->state;
    large_compare(m);
    if (large_one_in(m, 2)) {
        agree_with_world(save, m->world);
    }
}

static void restore(large_model *m) {
    large_save *save = large_choose_save(m);
    if (save) {
        LARGE_ATTEMPT(m, varve_snapshot_restore(m->world, save->snapshot, 0) == VARVE_OK);
        check_restored(m, save);
    }
}

static void write_meanwhile(const varve_notice *notice, void *user) {
    large_model *m = user;
    const large_type type = large_choose_type(m);
    large_row *row = large_choose_holder(m, type);
    (void)notice;
    if (row) {
        large_edit(m, row, type);
    }
}

/* What observers write when they hear that something goes is reverted with the rest. */
static void restore_while_observers_write(large_model *m) {
    large_save *save = large_choose_save(m);
    if (!save || m->sweeps) {
        return;
    }
    const varve_observer observer = varve_observe(
        m->world, &(varve_observer_desc){.events = VARVE_ON_REMOVE, .callback = write_meanwhile, .user = m});
    CHECK_OK(m->world, varve_snapshot_restore(m->world, save->snapshot, VARVE_RESTORE_NOTIFY));
    varve_unobserve(m->world, observer);
    check_restored(m, save);
}

/* A new world has nothing cached, and its snapshots are foreign to the model's. */
static void restore_by_way_of_a_new_world(large_model *m) {
    large_save *save = large_choose_save(m);
    if (!save) {
        return;
    }
    varve_world *world =
        varve_world_create(&(varve_world_desc){.allocator = counter_allocator(&m->memory), .like = m->world});
    CHECK_OK(world, varve_snapshot_restore(world, save->snapshot, 0));
    agree_with_world(save, world);
    varve_snapshot *foreign = varve_snapshot_take(world, 0);
    varve_world_destroy(world);
    LARGE_ATTEMPT(m, varve_snapshot_restore(m->world, foreign, 0) == VARVE_OK);
    varve_snapshot_destroy(foreign);
    check_restored(m, save);
}

static void hash_a_snapshot(large_model *m) {
    large_save *save = large_choose_save(m);
    if (save) {
        agree_with_snapshot(save);
    }
}

static void retain(large_model *m) {
    large_save *save = large_choose_save(m);
    if (save) {
        CHECK(varve_snapshot_retain(save->snapshot) == save->snapshot);
        save->owners++;
    }
}

static void destroy_a_snapshot(large_model *m) {
    large_save *save = large_choose_save(m);
    if (save && save->owners > 1) {
        varve_snapshot_destroy(save->snapshot);
        save->owners--;
    } else if (save) {
        large_discard(m, save);
    }
}

const large_operation large_snapshot_operations[] = {
    LARGE_OPERATION(take, 24),
    LARGE_OPERATION(take_a_long_run, 1),
    LARGE_OPERATION(restore, 16),
    LARGE_OPERATION(restore_while_observers_write, 3),
    LARGE_OPERATION(restore_by_way_of_a_new_world, 2),
    LARGE_OPERATION(hash_a_snapshot, 3),
    LARGE_OPERATION(retain, 3),
    LARGE_OPERATION(destroy_a_snapshot, 6),
    {0},
};
