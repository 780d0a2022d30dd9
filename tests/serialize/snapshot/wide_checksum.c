/* Tables of five or more hashed components are hashed by the cell, through a cache of their own. */
#include "tests/model/seeds.h"
#include "tests/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Padded {
    uint8_t small;
    uint32_t large;
} Padded;

typedef struct Bag {
    varve_list items;
} Bag;

/* One for each way in which a cell is read. */
static const size_t plain_sizes[] = {1, 3, 4, 6, 8, 12, 16, 17, 40, 64, 65};

enum {
    PLAIN_COUNT = LENGTH(plain_sizes),
    PADDED = PLAIN_COUNT,
    BAG,
    OPTIONAL,
    TYPE_COUNT,
    LONG_LIST = 5000
};

typedef struct herd {
    varve_world *world;
    varve_component types[TYPE_COUNT];
    uint64_t random;
} herd;

static uint32_t below(herd *h, size_t limit) {
    h->random = h->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((h->random >> 33) % limit);
}

static herd open_herd(varve_world *world, uint64_t seed) {
    herd h = {.world = world, .random = seed};
    for (size_t i = 0; i < PLAIN_COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "Bytes%zu", plain_sizes[i]);
        h.types[i] =
            varve_register(world, &(varve_component_desc){.name = name, .size = plain_sizes[i], .align = 1});
    }
    h.types[PADDED] = VARVE_COMPONENT(world, Padded, VARVE_FIELD(Padded, small, VARVE_U8),
                                      VARVE_FIELD(Padded, large, VARVE_U32));
    h.types[BAG] = VARVE_COMPONENT(world, Bag, VARVE_LIST_FIELD(Bag, items, uint32_t, VARVE_U32));
    h.types[OPTIONAL] = VARVE_TAG(world, Optional);
    return h;
}

static varve_entity spawn(herd *h, size_t first_type, size_t end_type) {
    static const Bag empty;
    unsigned char bytes[80];
    varve_value values[TYPE_COUNT];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (unsigned char)below(h, 256);
    }
    const Padded padded = {bytes[0], bytes[1]};
    for (size_t i = first_type; i < end_type; i++) {
        values[i] = (varve_value){h->types[i], i < PLAIN_COUNT ? bytes + i
                                               : i == PADDED   ? (const void *)&padded
                                                               : &empty};
    }
    return varve_spawn(h->world, values + first_type, end_type - first_type);
}

static void write_value(herd *h, varve_entity entity, size_t type) {
    unsigned char *value =
        varve_has(h->world, entity, h->types[type]) ? varve_get_mut(h->world, entity, h->types[type]) : NULL;
    if (value) {
        value[type == PADDED ? 0 : below(h, plain_sizes[type])]++;
    }
}

static void write_bag(herd *h, varve_entity entity) {
    const varve_component type = h->types[BAG];
    const Bag *bag = varve_get(h->world, entity, type);
    if (bag && bag->items.count > 0 && below(h, 4) > 0) {
        ++*(uint32_t *)varve_list_mut_range(h->world, entity, type, &bag->items, below(h, bag->items.count),
                                            1);
    } else if (bag) {
        Bag *whole = varve_get_mut(h->world, entity, type);
        CHECK_OK(h->world,
                 varve_list_resize(h->world, type, whole, &whole->items, below(h, 2) ? 3 : LONG_LIST));
    }
}

static void change_all(herd *h) {
    const varve_query *some = varve_query_get(
        h->world, &(varve_query_desc){.terms = {{h->types[below(h, 2) ? BAG : OPTIONAL], VARVE_READ}}});
    const uint32_t kind = below(h, 5);
    CHECK_OK(h->world, kind == 0  ? varve_destroy_all(h->world, some)
                       : kind < 3 ? varve_add_all(h->world, some, h->types[OPTIONAL], NULL)
                                  : varve_remove_all(h->world, some, h->types[OPTIONAL]));
}

static void change(herd *h) {
    varve_world *world = h->world;
    const varve_entity entity = varve_entity_at(world, 1 + below(h, 8 + varve_entity_count(world)));
    const uint32_t kind = below(h, 100);
    if (!entity || kind < 15) {
        spawn(h, below(h, 2) ? 0 : 6, below(h, 2) ? PLAIN_COUNT : OPTIONAL);
    } else if (kind < 35) {
        CHECK_OK(world, varve_destroy(world, entity));
    } else if (kind < 55) {
        /* Without one of five, a table is narrow. */
        const varve_component type = h->types[below(h, 2) ? OPTIONAL : 6];
        CHECK_OK(world, varve_has(world, entity, type) ? varve_remove(world, entity, type)
                                                       : varve_add(world, entity, type, NULL));
    } else if (kind < 78) {
        write_value(h, entity, below(h, PADDED + 1));
    } else if (kind < 84) {
        CHECK_OK(world, varve_set_name(world, entity, below(h, 2) ? "ox" : "yak"));
    } else if (kind < 96) {
        write_bag(h, entity);
    } else if (kind < 98) {
        for (uint32_t left = below(h, 80); left > 0; left--) {
            spawn(h, 0, OPTIONAL);
        }
    } else if (kind < 99) {
        change_all(h);
    } else {
        CHECK_OK(world, varve_world_compact(world));
    }
}

/* A snapshot of a world that has never been hashed is read whole, and has chunks of another size. */
static uint64_t checksum_afresh(varve_world *world) {
    varve_world *copy = varve_world_create(&(varve_world_desc){.like = world, .chunk_size = 4096});
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_OK(copy, varve_snapshot_restore(copy, snapshot, 0));
    varve_snapshot *again = varve_snapshot_take(copy, 0);
    const uint64_t checksum = varve_snapshot_checksum(again, 0);
    varve_snapshot_destroy(again);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(copy);
    return checksum;
}

static void play(fixture *f, uint64_t seed) {
    herd h = open_herd(f->world, seed);
    varve_snapshot *saved[3] = {NULL};
    for (int step = 0; step < 120; step++) {
        check_context("seed %llu, step %d", (unsigned long long)seed, step);
        for (uint32_t left = below(&h, 8); left > 0; left--) {
            change(&h);
        }
        varve_snapshot **slot = &saved[below(&h, LENGTH(saved))];
        const uint32_t kind = below(&h, 10);
        if (kind < 3) {
            varve_snapshot_destroy(*slot);
            *slot = varve_snapshot_take(f->world, 0);
        } else if (kind < 4 && *slot) {
            CHECK_OK(f->world, varve_snapshot_restore(f->world, *slot, 0));
        } else if (kind >= 6) {
            counter_fail_from(&f->memory, below(&h, 6) == 0 ? 1 : 1000);
            const uint64_t checksum = varve_checksum(f->world, 0);
            counter_recover(&f->memory);
            CHECK_VALID(f->world);
            CHECK(kind < 9 || checksum == checksum_afresh(f->world));
        }
    }
    for (size_t i = 0; i < LENGTH(saved); i++) {
        varve_snapshot_destroy(saved[i]);
    }
}

Test(wide_checksum, the_cache_follows_moves_writes_snapshots_and_restores) {
    static const size_t chunk_sizes[] = {0, SMALL_CHUNK, 16 << 10, 32 << 10};
    const seed_range seeds = seeds_to_run(12);
    for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        fixture f;
        fixture_open(&f, chunk_sizes[seed % LENGTH(chunk_sizes)]);
        play(&f, seed);
        fixture_close(&f);
    }
}

WORLD_TEST(wide_checksum, a_write_changes_the_hash_of_its_component_alone) {
    herd h = open_herd(f->world, 1);
    const varve_entity first = spawn(&h, 0, OPTIONAL);
    spawn(&h, 0, OPTIONAL);
    const uint64_t written = varve_component_checksum(f->world, h.types[2]);
    const uint64_t other = varve_component_checksum(f->world, h.types[3]);
    write_value(&h, first, 2);
    CHECK(varve_component_checksum(f->world, h.types[2]) != written);
    CHECK_EQ(varve_component_checksum(f->world, h.types[3]), other);
    CHECK_OK(f->world, varve_destroy(f->world, first));
    CHECK(varve_component_checksum(f->world, h.types[3]) != other);
}

static int ascending(const void *left, const void *right) {
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static void flip(const herd *h, varve_entity entity, size_t type, size_t bit) {
    ((unsigned char *)varve_get_mut(h->world, entity, h->types[type]))[bit / 8] ^=
        (unsigned char)(1U << bit % 8);
}

/* Cells are added up, so what a weak hash would miss is the same bit in another place, or in two at once. */
Test(wide_checksum, no_two_worlds_that_differ_in_a_bit_or_two_have_one_checksum) {
    enum {
        ROWS = 4
    };
    static uint64_t checksums[40000];
    size_t count = 0;
    herd h = open_herd(varve_world_create(NULL), 1);
    varve_entity entities[ROWS];
    varve_value zeros[PLAIN_COUNT];
    for (size_t type = 0; type < PLAIN_COUNT; type++) {
        zeros[type] = (varve_value){h.types[type], NULL};
    }
    for (size_t row = 0; row < ROWS; row++) {
        entities[row] = varve_spawn(h.world, zeros, PLAIN_COUNT);
    }
    checksums[count++] = varve_checksum(h.world, 0);
    for (size_t type = 0; type < PLAIN_COUNT; type++) {
        for (size_t bit = 0; bit < plain_sizes[type] * 8; bit++) {
            /* A Gray code goes through every set of the rows, and ends with the last alone. */
            for (unsigned code = 1; code < 1U << ROWS; code++) {
                size_t row = 0;
                while (!(code >> row & 1)) {
                    row++;
                }
                flip(&h, entities[row], type, bit);
                checksums[count++] = varve_checksum(h.world, 0);
            }
            flip(&h, entities[ROWS - 1], type, bit);
        }
    }
    CHECK_EQ(varve_checksum(h.world, 0), checksums[0]);
    qsort(checksums, count, sizeof *checksums, ascending);
    for (size_t i = 1; i < count; i++) {
        CHECK(checksums[i - 1] != checksums[i]);
    }
    varve_world_destroy(h.world);
}
