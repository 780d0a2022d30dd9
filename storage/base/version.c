#include <varve/version.h>

uint32_t varve_version(void) {
    return VARVE_VERSION;
}
