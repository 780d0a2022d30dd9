/* Fuzzes both sides of the search for a desync. An input is the bodies of a peer's messages, each after a
 * byte with its size. They get sound envelopes and the right numbers, so that mutations reach the parser. */
#include "tests/fuzz/exercise.h"
#include "tests/serialize/net/forgery.h"
#include "tests/serialize/net/zoo.h"

#include <varve/net.h>

#include <string.h>

static void converse(const varve_snapshot *snapshot, bool asks, const uint8_t *data, size_t size) {
    varve_desync *search = varve_desync_create(snapshot, NULL, NULL);
    varve_bytes reply = {0};
    REQUIRE(!asks || varve_desync_step(search, NULL, 0, &reply, NULL) == VARVE_OK);
    uint8_t number = asks;
    for (size_t at = 0, length; at < size; at += 1 + length) {
        length = data[at] < size - at ? data[at] : size - at - 1;
        const forgery message = forge_message("\x89VDS", &number, 1, data + at + 1, length);
        const varve_status status = varve_desync_step(search, message.data, message.size, &reply, NULL);
        REQUIRE(status != VARVE_ERR_MEMORY && reply.size <= VARVE_MAX_DESYNC_MESSAGE);
        number = (uint8_t)(number + (status == VARVE_OK ? 2 : 0));
        forgery_free(message);
    }
    const varve_desync_report *report = varve_desync_result(search);
    REQUIRE(!report || (report->message[0] && !strpbrk(report->message, "\n\x1b")));
    varve_bytes_release(&reply);
    varve_desync_destroy(search);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static varve_snapshot *snapshot;
    if (!snapshot) {
        zoo z;
        zoo_open(&z, NULL, 0);
        zoo_begin(&z);
        snapshot = varve_snapshot_take(z.world, 0);
        varve_world_destroy(z.world);
    }
    converse(snapshot, false, data, size);
    converse(snapshot, true, data, size);
    return 0;
}
