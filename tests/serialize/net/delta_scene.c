/* Deltas between worlds whose library state matters: a running scene, its tasks, a clock and events. */
#include "tests/serialize/net/forgery.h"
#include "tests/support/theatre.h"

#include <varve/net.h>

static varve_wait wait_a_second(theatre *t, const varve_hook *hook) {
    (void)t;
    return (varve_wait){.step = hook->step + 1, .seconds = 1};
}

typedef struct stages {
    theatre sender, receiver;
    varve_snapshot *sent;
    varve_bytes delta;
} stages;

static void write_delta(stages *both) {
    varve_snapshot *now = varve_snapshot_take(both->sender.world, 0);
    CHECK_EQ(varve_delta_write(both->sent, now, &both->delta, &(varve_delta_desc){.compression = -1}, NULL),
             VARVE_OK);
    varve_snapshot_destroy(both->sent);
    both->sent = now;
}

static void apply_delta(stages *both) {
    varve_world *world = both->receiver.world;
    CHECK_OK(world, varve_delta_apply(world, both->delta.data, both->delta.size, VARVE_RESTORE_NOTIFY));
    CHECK_EQ(varve_checksum(world, 0), varve_checksum(both->sender.world, 0));
}

/* The receiver has joined, and has yet to apply a delta in which one entity replaces another. */
static void open_stages(stages *both) {
    theatre *t = &both->sender;
    theatre_open(t, varve_world_create(NULL));
    theatre_prepare(&both->receiver, varve_world_create(&(varve_world_desc){.chunk_size = SMALL_CHUNK}));
    t->act = both->receiver.act = wait_a_second;
    const varve_entity first = theatre_cast(t, "first", "A", t->root);
    CHECK_OK(t->world, varve_simulation_begin(t->world));
    write_delta(both);
    apply_delta(both);
    CHECK_SCRIPT(&both->receiver, "+first.A' >first.A'");

    CHECK_OK(t->world, varve_destroy(t->world, first));
    theatre_cast(t, "second", "A", t->root);
    theatre_step(t, 3);
    CHECK_OK(t->world, varve_events_open(t->world, t->ping));
    CHECK_OK(t->world, varve_events_send(t->world, t->ping, &(Part){4}));
    write_delta(both);
}

static void close_stages(stages *both) {
    varve_bytes_release(&both->delta);
    varve_snapshot_destroy(both->sent);
    varve_world_destroy(both->sender.world);
    varve_world_destroy(both->receiver.world);
}

Test(delta_scene, hooks_stay_paired_and_tasks_carry_on) {
    static stages both;
    open_stages(&both);
    apply_delta(&both);
    CHECK_SCRIPT(&both.receiver, "<first.A -first.A +second.A' >second.A'");
    theatre_step(&both.sender, 4);
    theatre_step(&both.receiver, 4);
    CHECK_SCRIPT(&both.receiver, "*second.A");
    CHECK_EQ(varve_checksum(both.receiver.world, 0), varve_checksum(both.sender.world, 0));
    close_stages(&both);
}

Test(delta_scene, a_world_runs_on_whatever_a_peer_makes_of_that_state) {
    static stages both;
    open_stages(&both);
    varve_world *world = both.receiver.world;
    varve_snapshot *base = varve_snapshot_take(world, 0);
    const forgery message = {both.delta.data, both.delta.size};
    size_t accepted = 0;
    for (size_t i = (size_t)24 * 3; i < (message.size - 8) * 3; i++) {
        const uint8_t change = (uint8_t[]){1, 2, 127}[i % 3];
        check_context("byte %zu, plus %d", i / 3, change);
        message.data[i / 3] += change;
        forgery_reseal(message);
        if (varve_took_effect(varve_delta_apply(world, message.data, message.size, VARVE_RESTORE_NOTIFY))) {
            varve_step(world, 1);
            varve_events_read(world, both.receiver.ping, &(uint64_t){0});
            varve_destroy(world, varve_find(world, "second"));
            CHECK_VALID(world);
            CHECK_OK(world, varve_snapshot_restore(world, base, VARVE_RESTORE_NOTIFY));
            theatre_take(&both.receiver);
            accepted++;
        }
        message.data[i / 3] -= change;
    }
    CHECK_LE(100, accepted);
    varve_snapshot_destroy(base);
    close_stages(&both);
}
