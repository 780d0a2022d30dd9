/* A program that knows varve::net only as an installed package. It fails unless a world arrives, compressed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <varve/net.h>
#include <varve/varve.h>

int main(void) {
    varve_world *sender = varve_world_create(NULL), *receiver = varve_world_create(NULL);
    for (int i = 0; i < 1000; i++) {
        varve_set_name(sender, varve_create(sender), "door");
    }
    varve_snapshot *snapshot = varve_snapshot_take(sender, 0);
    varve_bytes delta = {0};
    const bool works = varve_delta_write(NULL, snapshot, &delta, NULL, NULL) == VARVE_OK &&
                       delta.size < 500 &&
                       varve_delta_apply(receiver, delta.data, delta.size, 0) == VARVE_OK &&
                       varve_checksum(receiver, 0) == varve_checksum(sender, 0);
    if (!works) {
        fprintf(stderr, "net_host: %zu bytes did not bring the doors: %s\n", delta.size,
                varve_last_error(receiver)->message);
    }
    varve_bytes_release(&delta);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(sender);
    varve_world_destroy(receiver);
    return works ? EXIT_SUCCESS : EXIT_FAILURE;
}
