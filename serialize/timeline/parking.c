#include "serialize/timeline/parking.h"

static const char purpose[] = "parked values";

/* ---- Nodes ---- */

static void empty_stock(varve_memory *memory, varve_parking_stock *stock) {
    for (; stock->first; stock->count--) {
        varve_parked *spare = stock->first;
        stock->first = spare->next_spare;
        varve_release_aligned(memory, spare, stock->size, stock->align);
    }
}

static void add_spare(varve_parking_stock *stock, varve_parked *spare) {
    spare->next_spare = stock->first;
    stock->first = spare;
    stock->count++;
}

void varve_parking_recycle(varve_parking *parking, varve_parked *parked) {
    add_spare(&parking->stocks.items[parked->set->type->id], parked);
}

static varve_parking_stock stock_for(const varve_type *type) {
    const size_t align = VARVE_MAX(type->desc.align, VARVE_PLAIN_ALIGN);
    return (varve_parking_stock){.size = varve_align_up(sizeof(varve_parked), align) + type->desc.size,
                                 .align = align};
}

static bool fits(const varve_parking_stock *stock, const varve_type *type) {
    return stock->size == stock_for(type).size && stock->align == stock_for(type).align;
}

/* NULL after reporting. */
static varve_parking_stock *open_stock(varve_memory *memory, varve_parking *parking, const varve_type *type) {
    if (!VARVE_RESERVE(memory, &parking->stocks, (size_t)type->id + 1, purpose)) {
        return NULL;
    }
    while (parking->stocks.count <= type->id) {
        VARVE_APPEND(&parking->stocks, (varve_parking_stock){0});
    }
    varve_parking_stock *stock = &parking->stocks.items[type->id];
    if (!fits(stock, type)) {
        empty_stock(memory, stock);
        *stock = stock_for(type);
    }
    return stock;
}

bool varve_parking_reserve(varve_world *world, const varve_type *type) {
    varve_memory *memory = &world->storage.memory;
    varve_parking *parking = varve_parking_of(world);
    varve_parking_stock *stock = open_stock(memory, parking, type);
    if (!stock ||
        !VARVE_RESERVE(memory, &parking->values, parking->values.count + parking->wanted + 1, purpose)) {
        return false;
    }
    if (stock->count == stock->wanted) {
        varve_parked *spare = varve_allocate_aligned(memory, stock->size, stock->align, purpose);
        if (!spare) {
            return false;
        }
        add_spare(stock, spare);
    }
    stock->wanted++;
    parking->wanted++;
    return true;
}

void varve_parking_forget_reserved(varve_parking *parking) {
    for (size_t id = 0; parking->wanted > 0; id++) {
        parking->wanted -= parking->stocks.items[id].wanted;
        parking->stocks.items[id].wanted = 0;
    }
}

bool varve_parking_take(varve_world *world, varve_sparse_set *set, varve_entity entity,
                        varve_identity identity) {
    varve_parking *parking = varve_parking_of(world);
    varve_parking_stock *stock =
        set->type->id < parking->stocks.count ? &parking->stocks.items[set->type->id] : NULL;
    if (!stock || !stock->first || !fits(stock, set->type) ||
        parking->values.count == parking->values.capacity) {
        return false;
    }
    varve_parked *parked = stock->first;
    stock->first = parked->next_spare;
    stock->count--;
    *parked = (varve_parked){.set = set, .entity = entity, .identity = identity};
    varve_type_relocate(set->type, varve_parked_value(parked), varve_sparse_set_find(set, entity), 1);
    varve_sparse_set_remove(&world->storage, set, entity);
    VARVE_APPEND(&parking->values, parked);
    return true;
}

/* ---- Identity ---- */

/* Whether a component is switched off is its state, like its value. */
static uint64_t hash_components(const varve_world *world, varve_entity entity) {
    uint64_t sum = varve_entity_table(world, entity)->archetype->hash;
    for (varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, entity);
         varve_sparse_walk_next(&walk);) {
        sum += varve_type_is_local(walk.type) || walk.type->is_switch ? 0 : walk.type->name_hash;
    }
    return sum;
}

varve_identity varve_identity_of(varve_world *world, varve_entity entity) {
    assert(varve_is_alive(world, entity));
    const varve_rollback_desc *desc = &varve_parking_of(world)->desc;
    varve_identity identity = {.components = desc->ignore_components ? 0 : hash_components(world, entity)};
    if (desc->identify) {
        varve_host_enter(varve_world_host(world));
        identity.key = desc->identify(world, entity, desc->user);
        varve_host_leave(varve_world_host(world));
    }
    return identity;
}

/* ---- The attachment ---- */

static void compact(varve_attachment *attachment, varve_world *world) {
    varve_parking *parking = (varve_parking *)attachment;
    varve_parking_forget_reserved(parking);
    for (size_t id = 0; id < parking->stocks.count; id++) {
        empty_stock(&world->storage.memory, &parking->stocks.items[id]);
    }
    if (parking->values.count == 0) {
        VARVE_DISCARD(&world->storage.memory, &parking->values);
        VARVE_DISCARD(&world->storage.memory, &parking->stocks);
    }
}

static void detach(varve_attachment *attachment, varve_world *world) {
    varve_parking *parking = (varve_parking *)attachment;
    world->rollback = NULL;
    while (parking->values.count > 0) {
        varve_parked *parked = parking->values.items[--parking->values.count];
        varve_type_destroy(varve_world_host(world), parked->set->type, varve_parked_value(parked), 1);
        varve_parking_recycle(parking, parked);
    }
    compact(attachment, world);
    varve_release(&world->storage.memory, parking, 1, sizeof *parking);
}

static const varve_attachment_kind parking_kind = {.detach = detach, .compact = compact};

varve_parking *varve_parking_of(const varve_world *world) {
    return world->rollback
               ? (varve_parking *)(void *)((char *)world->rollback - offsetof(varve_parking, hooks))
               : NULL;
}

varve_status varve_rollback_begin(varve_world *world, const varve_rollback_desc *desc) {
    const varve_status status = varve_world_begin_advising(world, "begin a rollback", NULL);
    if (status != VARVE_OK) {
        return status;
    }
    if (varve_is_rolling_back(world)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS,
                          "a rollback has begun already: it may have any number of restores, and one end");
    }
    if (desc && desc->ignore_components && !desc->identify) {
        return VARVE_FAIL(
            varve_world_host(world), VARVE_ERR_ARGUMENT,
            "a rollback with `ignore_components` needs `identify`: a handle alone may name another thing");
    }
    varve_parking *parking =
        varve_world_ensure_attachment(world, &parking_kind, sizeof *parking, "a rollback");
    if (!parking) {
        return VARVE_ERR_MEMORY;
    }
    parking->desc = desc ? *desc : (varve_rollback_desc){0};
    parking->hooks =
        (varve_rollback_hooks){.reserve = varve_parking_plan, .take_leave = varve_parking_take_leave};
    world->rollback = &parking->hooks;
    varve_busy_enter(&world->rolling_back, "during a rollback: call varve_rollback_end first");
    return VARVE_OK;
}

size_t varve_rollback_parked_count(const varve_world *world) {
    return world && world->rollback ? varve_parking_of(world)->values.count : 0;
}
