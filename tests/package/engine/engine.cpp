// Fails unless varve still tells a NaN from a number, which the host's fast math would prevent.
// It compiles only if varve::varve raises the host's C++14 to the C++17 that the header needs.
#include <varve/varve.hpp>

#include <cstdio>
#include <cstring>

int main() {
    const uint64_t nan_bits = UINT64_C(0x7ff8) << 48;
    double not_a_number;
    std::memcpy(&not_a_number, &nan_bits, sizeof not_a_number);

    varve_world *world = varve_world_create(nullptr);
    const bool holds =
        varve_step(world, 0.5) == VARVE_OK && varve_step(world, not_a_number) == VARVE_ERR_ARGUMENT;
    varve_world_destroy(world);
    if (!holds) {
        std::fputs("engine: expected that a step takes a number and refuses a NaN\n", stderr);
    }
    return holds ? 0 : 1;
}
