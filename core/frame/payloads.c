#include "core/frame/payloads.h"

#include "core/frame/thread.h"
#include "core/frame/work.h"

enum {
    UNLOADED,
    LOADED,
    RELEASED
};

typedef struct slot {
    varve_atomic state;
    varve_blob blob;
} slot;

typedef struct payloads {
    varve_attachment attachment;
    varve_payload_store store;
    size_t user_bytes;
    varve_lock lock;
    slot slots[];
} payloads;

static size_t size_for(size_t count) {
    return sizeof(payloads) + count * sizeof(slot);
}

static void release_blob(varve_world *world, payloads *all, size_t number) {
    assert(number < all->store.blob_count);
    if (varve_atomic_exchange(&all->slots[number].state, RELEASED) == LOADED && all->store.unload) {
        varve_host_enter(varve_world_host(world));
        all->store.unload(number, all->slots[number].blob, all->store.user);
        varve_host_leave(varve_world_host(world));
    }
}

static void detach(varve_attachment *attachment, varve_world *world) {
    payloads *all = (payloads *)(void *)attachment;
    for (size_t number = 0; number < all->store.blob_count; number++) {
        release_blob(world, all, number);
    }
    varve_lock_discard(&all->lock);
    varve_release(&world->storage.memory, all->user_bytes ? all->store.user : NULL, 1, all->user_bytes);
    varve_release(&world->storage.memory, all, 1, size_for(all->store.blob_count));
}

static const varve_attachment_kind payloads_kind = {.detach = detach};

static payloads *payloads_of(const varve_world *world) {
    return (payloads *)(void *)varve_world_attachment(world, &payloads_kind);
}

/* ---- Opening and closing ---- */

varve_status varve_payloads_begin_open(varve_world *world, size_t count) {
    const varve_status status = varve_world_begin(world, "open a payload store");
    if (status == VARVE_OK && payloads_of(world)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_EXISTS, "the world has a payload store already");
    }
    if (status == VARVE_OK && count > VARVE_MAX_BLOBS) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_LIMIT, "%zu blobs are past the limit of %u",
                          count, VARVE_MAX_BLOBS);
    }
    return status;
}

varve_status varve_payloads_adopt(varve_world *world, const varve_payload_store *store, size_t user_bytes) {
    assert(store->load && store->blob_count <= VARVE_MAX_BLOBS && !payloads_of(world));
    payloads *all = varve_allocate(&world->storage.memory, 1, size_for(store->blob_count), "a payload store");
    if (!all) {
        return VARVE_ERR_MEMORY;
    }
    if (!varve_lock_init(&all->lock)) {
        varve_release(&world->storage.memory, all, 1, size_for(store->blob_count));
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_LIMIT,
                          "the system would not make a lock for payloads");
    }
    all->store = *store;
    all->user_bytes = user_bytes;
    varve_world_attach(world, &all->attachment, &payloads_kind);
    return VARVE_OK;
}

varve_status varve_payloads_open(varve_world *world, const varve_payload_store *store) {
    const varve_status status = varve_payloads_begin_open(world, store ? store->blob_count : 0);
    if (status != VARVE_OK) {
        return status;
    }
    if (!store || !store->load) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "a payload store needs a load function");
    }
    return varve_payloads_adopt(world, store, 0);
}

varve_status varve_payloads_close(varve_world *world) {
    const varve_status status = varve_world_begin(world, "close a payload store");
    payloads *all = status == VARVE_OK ? payloads_of(world) : NULL;
    if (all) {
        varve_world_remove_attachment(world, &all->attachment);
        detach(&all->attachment, world);
    }
    return status;
}

/* ---- Blobs ---- */

/* NULL after reporting VARVE_ERR_MISSING. */
static payloads *find_blob(varve_world *world, uint64_t number) {
    payloads *all = payloads_of(world);
    if (!all) {
        varve_report(varve_world_host(world), VARVE_ERR_MISSING,
                     "there is no blob %" PRIu64 ": the world has no payload store", number);
    } else if (number >= all->store.blob_count) {
        varve_report(varve_world_host(world), VARVE_ERR_MISSING,
                     "there is no blob %" PRIu64 ": the store has %zu", number, all->store.blob_count);
        return NULL;
    }
    return all;
}

static varve_status load_blob(varve_world *world, payloads *all, uint64_t number) {
    slot *here = &all->slots[number];
    varve_host *host = varve_world_host(world);
    varve_error why = {VARVE_ERR_IO, "the store gave no cause"};
    varve_lock_acquire(&all->lock);
    bool is_loaded = varve_atomic_load(&here->state) == LOADED; /* by another thread, meanwhile */
    if (!is_loaded) {
        here->blob = (varve_blob){0};
        varve_host_enter(host);
        is_loaded = all->store.load(number, &here->blob, &why, all->store.user);
        varve_host_leave(host);
        varve_atomic_store(&here->state, is_loaded ? LOADED : UNLOADED);
    }
    varve_lock_release(&all->lock);
    return is_loaded ? VARVE_OK
                     : VARVE_FAIL(host, VARVE_ERR_IO, "blob %" PRIu64 " failed to load: %.*s", number,
                                  (int)sizeof why.message, why.message);
}

varve_status varve_payloads_read(varve_world *world, varve_locator locator, const void **bytes) {
    varve_host *host = world ? varve_world_host(world) : NULL;
    if (bytes) {
        *bytes = NULL;
    }
    if (!world || !bytes) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "cannot read a payload into NULL");
    }
    payloads *all = find_blob(world, locator.blob);
    if (!all) {
        return VARVE_ERR_MISSING;
    }
    const slot *here = &all->slots[locator.blob];
    const uint32_t state = varve_atomic_load(&here->state);
    if (state == RELEASED) {
        return VARVE_FAIL(host, VARVE_ERR_STALE, "blob %" PRIu64 " was released", locator.blob);
    }
    if (state == UNLOADED && load_blob(world, all, locator.blob) != VARVE_OK) {
        return VARVE_ERR_IO;
    }
    const size_t size = here->blob.bytes ? here->blob.size : 0;
    if (locator.offset > size || locator.length > size - locator.offset) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT,
                          "%" PRIu64 " bytes at offset %" PRIu64 " are out of range for blob %" PRIu64
                          ", which has %zu",
                          locator.length, locator.offset, locator.blob, size);
    }
    *bytes = here->blob.bytes ? (const char *)here->blob.bytes + locator.offset : "";
    return VARVE_OK;
}

static varve_status release_requested(varve_world *world, const varve_request *request,
                                      varve_outcome *outcome) {
    uint64_t blob;
    memcpy(&blob, request->data, sizeof blob);
    const payloads *all = payloads_of(world);
    outcome->skipped = !all || blob >= all->store.blob_count;
    return outcome->skipped ? VARVE_OK : varve_payloads_release(world, blob);
}

varve_status varve_defer_payloads_release(varve_commands *commands, uint64_t blob) {
    return varve_defer_request(
        commands, &(varve_request){.apply = release_requested, .data = &blob, .data_size = sizeof blob});
}

varve_status varve_payloads_release(varve_world *world, uint64_t blob) {
    const varve_work *work = varve_work_present(world);
    varve_commands *deferred = work ? work->commands : NULL;
    const varve_status status =
        deferred ? VARVE_OK : varve_world_begin_local(world, "release a blob", (varve_component){0});
    if (status != VARVE_OK) {
        return status;
    }
    payloads *all = find_blob(world, blob);
    if (!all) {
        return VARVE_ERR_MISSING;
    }
    if (deferred) {
        return varve_defer_payloads_release(deferred, blob);
    }
    release_blob(world, all, (size_t)blob);
    return VARVE_OK;
}
