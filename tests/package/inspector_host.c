/* A program that knows varve::inspector only as a package. It fails unless an inspector starts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <varve/inspector.h>
#include <varve/varve.h>

int main(void) {
    varve_world *world = varve_world_create(NULL);
    varve_inspector *inspector = varve_inspector_create(world, NULL);
    const bool works =
        strstr(varve_inspector_url(inspector), "//127.0.0.1:") && varve_inspector_poll(inspector);
    if (!works) {
        fprintf(stderr, "inspector_host: %s\n", varve_last_error(world)->message);
    }
    varve_inspector_destroy(inspector);
    varve_world_destroy(world);
    return works ? EXIT_SUCCESS : EXIT_FAILURE;
}
