/* Deltas that are damaged, or were written to do harm, are refused by name and change nothing. */
#include "tests/serialize/net/forgery.h"
#include "tests/serialize/net/peers.h"

#include <string.h>

/* Returns the status. After a refusal the world is as it was, and after anything else it is sound. */
static varve_status try_delta(peers *p, const void *data, size_t size, const varve_delta_apply_desc *desc) {
    varve_world *world = p->receiver.world;
    const uint64_t checksum = varve_checksum(world, 0), epoch = varve_world_epoch(world);
    varve_clear_last_error(world);
    const varve_status status = varve_delta_apply_with(world, data, size, desc);
    if (status != VARVE_OK) {
        CHECK_EQ(varve_last_error(world)->status, status);
        CHECK(varve_checksum(world, 0) == checksum && varve_world_epoch(world) == epoch);
    }
    return status;
}

static void open_with_a_delta(peers *p, const varve_delta_desc *desc) {
    peers_open(p, 0, 700);
    zoo_spawn(&p->sender, 12);
    zoo_play(&p->sender, 60);
    peers_send(p);
    zoo_play(&p->sender, 30);
    varve_snapshot *after = varve_snapshot_take(p->sender.world, 0);
    CHECK_EQ(varve_delta_write(p->sent, after, &p->delta, desc, NULL), VARVE_OK);
    varve_snapshot_destroy(after);
}

Test(delta_damage, every_cut_and_every_flipped_byte_is_noticed) {
    peers p;
    open_with_a_delta(&p, NULL);
    uint8_t *bytes = p.delta.data;
    for (size_t i = 0; i < p.delta.size; i++) {
        CHECK_EQ(try_delta(&p, bytes, i, NULL), VARVE_ERR_FORMAT);
        bytes[i] ^= 1;
        CHECK_EQ(try_delta(&p, bytes, p.delta.size, NULL), VARVE_ERR_FORMAT);
        CHECK_ERROR(varve_last_error(p.receiver.world), VARVE_ERR_FORMAT,
                    i < 4 ? "it is not a delta" : "damaged");
        bytes[i] ^= 1;
    }
    peers_close(&p);
}

Test(delta_damage, a_sound_envelope_can_still_be_newer_or_lie) {
    static const struct {
        size_t at;
        uint8_t change;
        const char *cause;
    } cases[] = {{4, 1, "it is of a newer format: version 2, and this program reads up to 1"},
                 {4, 255, "its version, packing or size is wrong"},
                 {5, 255, "its version, packing or size is wrong"},
                 {22, 1, "its body does not unpack to the size that it states"},
                 {25, 1, "its body does not unpack to the size that it states"}};
    peers p;
    open_with_a_delta(&p, NULL);
    const forgery message = {p.delta.data, p.delta.size};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        message.data[cases[i].at] += cases[i].change;
        forgery_reseal(message);
        try_delta(&p, message.data, message.size, NULL);
        CHECK_ERROR(varve_last_error(p.receiver.world), VARVE_ERR_FORMAT, cases[i].cause);
        message.data[cases[i].at] -= cases[i].change;
    }
    peers_close(&p);
}

Test(delta_damage, no_change_to_a_body_makes_an_unsound_world) {
    peers p;
    open_with_a_delta(&p, &(varve_delta_desc){.compression = -1, .describe_types = true});
    varve_world *world = p.receiver.world;
    varve_snapshot *base = varve_snapshot_take(world, 0);
    const forgery message = {p.delta.data, p.delta.size};
    size_t accepted = 0, refused = 0;
    /* Past the first few thousand bytes lie only the zeros of large values. */
    for (size_t i = 24; i < message.size - 8; i += i < 2500 || message.size - i < 500 ? 1 : 97) {
        const uint8_t change = (uint8_t[]){1, 255, 2, 128}[i % 4];
        check_context("byte %zu", i);
        message.data[i] += change;
        forgery_reseal(message);
        if (try_delta(&p, message.data, message.size, NULL) == VARVE_OK) {
            CHECK_VALID(world);
            CHECK_OK(world, varve_snapshot_restore(world, base, 0));
            accepted++;
        } else {
            refused++;
        }
        message.data[i] -= change;
    }
    CHECK(accepted > 50 && refused > 100);
    varve_snapshot_destroy(base);
    peers_close(&p);
}

typedef struct hostile {
    const char *body;
    size_t size;
    varve_status status;
    const char *cause;
} hostile;

/* The sections are: flags and types | floors | slots | links | tables | sparse sets | boxes. */
#define CASE(body, status, cause) \
    { (body), sizeof(body) - 1, VARVE_ERR_##status, (cause) }

static void check_hostile(const hostile *cases, size_t count, bool has_base) {
    peers p;
    peers_open(&p, 0, 0);
    varve_world *world = p.receiver.world;
    for (size_t i = 0; i < 3; i++) {
        varve_spawn(world, &(varve_value){p.receiver.types[ZOO_SPEED], NULL}, 1);
    }
    CHECK_OK(world, varve_set_parent(world, varve_entity_at(world, 2), varve_entity_at(world, 1)));
    CHECK_OK(world, varve_toggle(world, varve_entity_at(world, 3), p.receiver.types[ZOO_SPEED], false));
    const size_t live_bytes = p.memory.live_bytes;
    for (size_t i = 0; i < count; i++) {
        check_context("case %zu", i);
        const forgery message =
            forge_delta(has_base ? varve_checksum(world, 0) : 0, cases[i].body, cases[i].size);
        CHECK_EQ(try_delta(&p, message.data, message.size,
                           &(varve_delta_apply_desc){.add_types = true, .max_bytes = 1 << 20}),
                 cases[i].status);
        CHECK_ERROR(varve_last_error(world), cases[i].status, cases[i].cause);
        CHECK_VALID(world);
        CHECK(!varve_lookup(world, "T").id);
        forgery_free(message);
    }
    CHECK_LE(p.memory.live_bytes, live_bytes + 100000);
    peers_close(&p);
}

/* The base has three entities in one table. The second is a child of the first, and the third is switched
 * off. */
Test(delta_damage, a_structure_that_does_not_add_up_is_refused) {
    /* clang-format off */
    static const hostile cases[] = {
        CASE("\0\0" "\0" "\0" "\0" "\0" "\0" "\0" "\0", FORMAT, "1 bytes are left over"),
        CASE("\0\0" "\0" "\1\0\1\0", FORMAT, "slot 0 cannot get generation 0"),
        CASE("\0\0" "\0" "\1\4\1\0" "\0" "\0", FORMAT, "1 new entities have no row"),
        CASE("\0\0" "\0" "\1\3\0\0" "\0" "\0", FORMAT, "1 entities keep a row that they have left"),
        CASE("\0\0" "\0" "\0" "\0" "\2\1\0\0\0", FORMAT, "the entity in slot 3 loses its row"),
        CASE("\0\0" "\0" "\0" "\0" "\2\0\1\0\2\1\0\1", FORMAT, "slot 1, which is dead or has a row"),
        CASE("\0\0" "\0" "\1\4\1\0" "\0" "\2\2\0", FORMAT, "1 new rows of a table have no entity"),
        CASE("\0\0" "\0" "\0" "\0" "\2\0\0\0\2", FORMAT, "or is out of order"),
        CASE("\0\0" "\0" "\0" "\0" "\2\0\0\1\6\1", FORMAT, "an edit is past a table's last row"),
        CASE("\0\0" "\0" "\0" "\0" "\2\0\0\1\0\1\4", FORMAT, "is of words that its value lacks"),
        CASE("\0\0" "\0" "\0" "\0" "\2\0\0\1\0\2\0", FORMAT, "an edit ends early"),
        CASE("\0\0" "\0" "\0" "\0" "\1\1\0", FORMAT, "a type that is not listed"),
        CASE("\0\0" "\0" "\1\3\0\0" "\0" "\2\1\0\0\0" "\0", FORMAT, "'varve.Off.Speed' is left in slot 3"),
        CASE("\0\0" "\0" "\0" "\0" "\1\0\2\1\0\6\0\0" "\2\1\0\0\0" "\0", FORMAT, "'varve.Off.Speed' is left in slot 3"),
        CASE("\0\0" "\0" "\1\1\0\0" "\0", FORMAT, "the hierarchy has links that disagree at slot 1"),
        CASE("\0\0" "\0" "\0" "\4\4\0\0\1\0", FORMAT, "the hierarchy has links that disagree at slot 3"),
        CASE("\0\0" "\0" "\0" "\2\3\3\0\1" "\1\2\2\0\1\0", FORMAT, "the hierarchy has a cycle at slot 1"),
        CASE("\0\0" "\0" "\0" "\4\4\0\1\1\0", FORMAT, "the hierarchy has a cycle at slot 3"),
        CASE("\0\0" "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", FORMAT, "a number has more than 64 bits")};
    /* clang-format on */
    check_hostile(cases, LENGTH(cases), true);
}

Test(delta_damage, a_few_bytes_cannot_claim_much) {
    /* clang-format off */
    static const hostile cases[] = {
        CASE("\0\0" "\0" "\xff\xff\xff\xff\x07\1\1\0", LIMIT, "the limit of 1048576 bytes, for its"),
        CASE("\0\0" "\0" "\1\xff\xff\xff\xff\x07\1\0", LIMIT, "for its slots"),
        CASE("\0\x7f", FORMAT, "the count of types is 127"),
        CASE("\1\1" "\1T\0\0\0\0" "\0\0\x80\x80\x80\x7f\0", LIMIT, "for a component type"),
        CASE("\1\1" "\1T\0\0\0\0" "\0\0\0\1" "\1f\0\xff\xff\xff\x7f\x09", FORMAT, "is too large"),
        CASE("\1\1" "\1T\0\0\0\0" "\0\0\0\1" "\0\0\1\x09", FORMAT, "field 0 has no name"),
        CASE("\1\1" "\1T\0\0\0\0" "\0\0\4\0", MISMATCH, "component 'T', which has other fields")};
    /* clang-format on */
    check_hostile(cases, LENGTH(cases), false);
}

Test(delta_damage, the_limits_of_the_world_and_of_the_call_hold) {
    peers p;
    peers_open(&p, 0, 0);
    CHECK_OK(p.sender.world,
             varve_spawn_many(p.sender.world, &(varve_column){.component = p.sender.types[ZOO_SPOT]}, 1,
                              20000, NULL));
    peers_write(&p);
    CHECK_EQ(try_delta(&p, p.delta.data, p.delta.size, &(varve_delta_apply_desc){.max_bytes = 1000}),
             VARVE_ERR_LIMIT);
    CHECK_ERROR(varve_last_error(p.receiver.world), VARVE_ERR_LIMIT, "the limit of 1000 bytes, for its body");
    varve_world *small = varve_world_create(&(varve_world_desc){.like = p.sender.world, .max_slot = 19999});
    CHECK_FAILS(small, varve_delta_apply(small, p.delta.data, p.delta.size, 0), VARVE_ERR_LIMIT, "max_slot");
    varve_world_destroy(small);
    peers_close(&p);
}
