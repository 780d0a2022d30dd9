/* Reloads a module that uses varve.hpp. The two share types and exceptions through the world alone, and the
 * old build really leaves the process. The arguments are the two builds of game.cpp. */
#include "shared.hpp"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

namespace {

void expect(bool condition, const char *what) {
    if (!condition) {
        std::fprintf(stderr, "it is not so that %s\n", what);
        std::exit(EXIT_FAILURE);
    }
}

void *load(varve::world_ref world, const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    expect(library != nullptr, "the module opens");
    varve_module_desc desc{};
    desc.name = "game";
    desc.setup = reinterpret_cast<decltype(desc.setup)>(dlsym(library, "set_up"));
    world.call(varve_module_load, &desc, nullptr);
    return library;
}

int thrown_by_step(varve::world_ref world) {
    try {
        world.step(1);
    } catch (int number) {
        return number;
    }
    return 0;
}

} // namespace

int main(int argc, char **argv) try {
    expect(argc == 3, "there are two arguments");
    const varve::world world;
    world.declare<Counter>();
    void *first = load(world, argv[1]);
    const varve::entity e = world.spawn(Counter{0});
    expect(thrown_by_step(world) == 0 && e.get<Counter>().value == 20, "the first build runs");

    load(world, argv[2]);
    dlclose(first);
    expect(!dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD), "the first build is unloaded");
    expect(thrown_by_step(world) == 7, "the second build's exception reaches the host");
    expect(e.get<Counter>().value == 40, "the diary's text was kept");
    std::puts("A C++ module reloads");
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    expect(false, error.what());
}
