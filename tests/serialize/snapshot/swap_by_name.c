#include "tests/support/check.h"
#include "tests/support/counter.h"

#include <criterion/criterion.h>

typedef struct Label {
    varve_string text;
} Label;

typedef struct pair {
    counter memory;
    varve_world *world, *staging;
    varve_entity old, new;
    uint64_t old_checksum, new_checksum;
} pair;

/* An entity with a toggled tag of this name, which is off, and a local label. The world gets a label too. */
static varve_entity fill(varve_world *world, const char *name) {
    const varve_component tag =
        varve_register(world, &(varve_component_desc){.name = name, .flags = VARVE_TOGGLE});
    const varve_component label =
        VARVE_COMPONENT_WITH(world, VARVE_LOCAL, Label, VARVE_FIELD(Label, text, VARVE_STRING));
    const Label value = {{.text = name}};
    const varve_entity entity = varve_spawn(world, (varve_value[]){{tag, NULL}, {label, &value}}, 2);
    CHECK_OK(world, varve_toggle(world, entity, tag, false));
    CHECK_OK(world, varve_resource_set(world, label, &value));
    return entity;
}

static void open_pair(pair *both, bool ids_differ) {
    *both = (pair){0};
    varve_world_desc desc = {.allocator = counter_allocator(&both->memory)};
    desc.like = both->world = varve_world_create(&desc);
    both->old = ids_differ ? 0 : fill(both->world, "Old");
    both->staging = varve_world_create(&desc);
    both->old = ids_differ ? fill(both->world, "Old") : both->old;
    CHECK_OK(both->staging, varve_unregister(both->staging, VARVE_TAG(both->staging, Passing)));
    varve_create(both->staging);
    both->new = fill(both->staging, "New");
    both->old_checksum = varve_checksum(both->world, 0);
    both->new_checksum = varve_checksum(both->staging, 0);
}

static void close_pair(pair *both) {
    CHECK_VALID(both->world);
    CHECK_VALID(both->staging);
    varve_world_destroy(both->world);
    varve_world_destroy(both->staging);
    CHECK_EQ(both->memory.live_blocks, 0);
}

static void check_holds(varve_world *world, varve_entity entity, const char *name, uint64_t checksum) {
    const varve_component tag = varve_lookup(world, name), label = varve_lookup(world, "Label");
    CHECK(varve_checksum(world, 0) == checksum && varve_has(world, entity, tag) &&
          !varve_is_on(world, entity, tag));
    CHECK_TEXT(VARVE_GET_AS(Label, world, entity, label)->text.text, name);
    CHECK_TEXT(VARVE_RESOURCE_AS(Label, world, label)->text.text, name);
}

Test(swap_by_name, worlds_with_new_types_exchange_everything) {
    for (int ids_differ = 0; ids_differ < 2; ids_differ++) {
        pair both;
        open_pair(&both, ids_differ);
        const void *label = varve_get(both.staging, both.new, varve_lookup(both.staging, "Label"));
        CHECK_FAILS(both.world, varve_world_swap(both.world, both.staging), VARVE_ERR_MISMATCH,
                    "types disagree");
        CHECK_FAILS(both.world, varve_world_swap_by_name(both.world, both.world), VARVE_ERR_ARGUMENT,
                    "itself");
        CHECK_OK(both.world, varve_world_swap_by_name(both.world, both.staging));
        check_holds(both.world, both.new, "New", both.new_checksum);
        check_holds(both.staging, both.old, "Old", both.old_checksum);
        CHECK(ids_differ || varve_get(both.world, both.new, varve_lookup(both.world, "Label")) == label);
        close_pair(&both);
    }
}

Test(swap_by_name, another_layout_is_refused) {
    pair both;
    open_pair(&both, true);
    const varve_component clash =
        varve_register(both.staging, &(varve_component_desc){.name = "Old", .size = 4});
    CHECK_OK(both.staging, varve_add(both.staging, both.new, clash, NULL));
    CHECK_FAILS(both.world, varve_world_swap_by_name(both.world, both.staging), VARVE_ERR_MISMATCH, "'Old'");
    check_holds(both.world, both.old, "Old", both.old_checksum);
    close_pair(&both);
}

Test(swap_by_name, running_out_of_memory_swaps_all_or_nothing) {
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        check_context("allocation %zu", nth);
        pair both;
        open_pair(&both, true);
        counter_fail_at(&both.memory, nth);
        const varve_status status = varve_world_swap_by_name(both.world, both.staging);
        failures = counter_recover(&both.memory);
        if (status == VARVE_ERR_PARTIAL) {
            CHECK_FAILED(both.world, status, VARVE_ERR_PARTIAL, "local values");
            CHECK(varve_checksum(both.world, 0) == both.new_checksum &&
                  varve_checksum(both.staging, 0) == both.old_checksum);
        } else {
            CHECK(status == VARVE_OK || status == VARVE_ERR_MEMORY);
            check_holds(status == VARVE_OK ? both.world : both.staging, both.new, "New", both.new_checksum);
            check_holds(status == VARVE_OK ? both.staging : both.world, both.old, "Old", both.old_checksum);
        }
        close_pair(&both);
    }
}
