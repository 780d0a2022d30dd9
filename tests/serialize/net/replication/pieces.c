/* Values that fit no packet: their size on the wire, their share of a budget, and edits to them. */
#include "tests/serialize/net/replication/duo.h"
#include "tools/demo/random.h"

enum {
    TILES = 20000,
    MOST_BUSY = 200
};

typedef struct Tiles {
    uint8_t kinds[TILES];
} Tiles;

/* One entity has the tiles, and the others change in every tick. */
typedef struct level {
    duo d;
    varve_component tiles;
    varve_entity ground;
    varve_entity busy[MOST_BUSY];
    size_t busy_count;
    float tick;
} level;

static void open_level(level *l, varve_viewer_desc viewer, size_t busy_count) {
    *l = (level){.busy_count = busy_count};
    duo_open(&l->d);
    l->tiles = VARVE_COMPONENT(l->d.server.world, Tiles, VARVE_ARRAY(Tiles, kinds, VARVE_U8));
    VARVE_COMPONENT(l->d.client.world, Tiles, VARVE_ARRAY(Tiles, kinds, VARVE_U8));
    duo_connect(&l->d, (duo_type[]){{.name = "Position"}, {.name = "Tiles"}, {0}}, viewer,
                (varve_replica_desc){0});
    l->ground = duo_spawn(&l->d, 0);
    varve_add(l->d.server.world, l->ground, l->tiles, NULL);
    for (size_t i = 0; i < busy_count; i++) {
        l->busy[i] = duo_spawn(&l->d, 0);
    }
}

static uint8_t *edit_tiles(level *l) {
    return VARVE_GET_MUT_AS(Tiles, l->d.server.world, l->ground, l->tiles)->kinds;
}

static void fill_with_noise(level *l) {
    demo_random random = {1};
    uint8_t *kinds = edit_tiles(l);
    for (size_t i = 0; i < TILES; i++) {
        kinds[i] = (uint8_t)demo_random_below(&random, 256);
    }
}

static bool has_tiles(const level *l) {
    const void *seen = duo_get(&l->d, l->ground, "Tiles");
    return seen && memcmp(seen, varve_get(l->d.server.world, l->ground, l->tiles), sizeof(Tiles)) == 0;
}

static varve_packets stir(level *l) {
    l->tick++;
    for (size_t i = 0; i < l->busy_count; i++) {
        varve_set(l->d.server.world, l->busy[i], l->d.server.position, &(Position){l->tick, l->tick});
    }
    return duo_write(&l->d);
}

static bool is_current(const level *l, varve_entity entity) {
    const Position *seen = duo_get(&l->d, entity, "Position");
    return seen && seen->x == l->tick;
}

Test(replication_pieces, a_large_value_is_compressed) {
    level l;
    open_level(&l, (varve_viewer_desc){0}, 0);
    uint8_t *kinds = edit_tiles(&l);
    for (size_t i = 0; i < TILES; i++) {
        kinds[i] = (uint8_t)(i / 37 % 5);
    }
    CHECK_LE(duo_tick(&l.d), TILES / 20);
    CHECK(has_tiles(&l));
    duo_close(&l.d);
}

Test(replication_pieces, a_large_entity_gets_its_share_among_many_busy_ones) {
    static const size_t budgets[] = {VARVE_MIN_PACKET_SIZE, 200, 3000};
    for (size_t i = 0; i < LENGTH(budgets); i++) {
        level l;
        check_context("a budget of %zu", budgets[i]);
        open_level(&l, (varve_viewer_desc){.budget = budgets[i]}, MOST_BUSY);
        fill_with_noise(&l);
        for (size_t ticks = 0; !has_tiles(&l); ticks++) {
            const varve_packets packets = stir(&l);
            CHECK_LE(varve_viewer_measure(l.d.viewer).bytes, budgets[i]);
            if (ticks % 10 != 5) {
                duo_deliver(&l.d, packets);
            }
            duo_acknowledge(&l.d);
            CHECK_LE(ticks * budgets[i], 8 * TILES);
        }
        CHECK_EQ(varve_replica_measure(l.d.replica).entity_count, MOST_BUSY + 1);
        duo_close(&l.d);
    }
}

Test(replication_pieces, an_urgent_large_entity_does_not_hold_up_the_others) {
    level l;
    open_level(&l, (varve_viewer_desc){.budget = 1000}, 10);
    fill_with_noise(&l);
    varve_viewer_set_priority(l.d.viewer, l.ground, 1000);
    while (!has_tiles(&l)) {
        duo_deliver(&l.d, stir(&l));
        duo_acknowledge(&l.d);
        CHECK(l.tick == 1 || is_current(&l, l.busy[9]));
        CHECK(l.tick < 30); /* it takes all that the others leave */
    }
    duo_close(&l.d);
}

Test(replication_pieces, pieces_that_may_be_on_their_way_are_not_sent_again_while_room_is_short) {
    level l;
    open_level(&l, (varve_viewer_desc){.budget = 2000}, 0);
    fill_with_noise(&l);
    size_t bytes = 0;
    for (int i = 0; i < 30; i++) {
        const varve_packets packets = stir(&l);
        bytes += varve_viewer_measure(l.d.viewer).bytes;
        if (i != 3) {
            duo_deliver(&l.d, packets);
        }
    }
    CHECK_LE(bytes, TILES + TILES / 5);
    CHECK(!has_tiles(&l) && varve_replica_measure(l.d.replica).complete_tick == 0);
    for (int i = 0; i < 3; i++) {
        duo_tick(&l.d);
    }
    CHECK(has_tiles(&l));
    duo_close(&l.d);
}

Test(replication_pieces, scattered_edits_arrive_once_though_they_are_sent_again) {
    level l;
    open_level(&l, (varve_viewer_desc){0}, 0);
    duo_tick(&l.d);
    uint8_t *kinds = edit_tiles(&l);
    kinds[0] = kinds[4096] = kinds[4160] = kinds[TILES - 1] = 7;
    duo_deliver(&l.d, duo_write(&l.d));
    CHECK(has_tiles(&l));

    const varve_tick before = varve_mark(l.d.client.world);
    duo_deliver(&l.d, duo_write(&l.d));
    CHECK(varve_changed_tick(l.d.client.world, varve_lookup(l.d.client.world, "Tiles")) <= before);
    edit_tiles(&l)[9000] = 8;
    duo_tick(&l.d);
    CHECK(has_tiles(&l));
    duo_close(&l.d);
}
