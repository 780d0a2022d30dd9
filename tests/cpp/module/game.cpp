/* A module in C++, which host.cpp loads in two builds. The second changes a struct and a system. */
#include "shared.hpp"

#include <string>

#ifndef BUILD
#define BUILD 1
#endif

struct Diary {
#if BUILD == 2
    int mood = 7;
#endif
    std::string text;
};
#if BUILD == 2
VARVE_REFLECT(Diary, mood, text);
#else
VARVE_REFLECT(Diary, text);
#endif

extern "C" bool set_up(varve_world *raw, void *) {
    const varve::world_ref world(raw);
    const std::string entry(20, BUILD == 1 ? 'a' : 'b');
    world.on_add([](varve::entity e, const Counter &) { e.add<Diary>(); }).keep();
    return world.declare<Diary>() && world.system("write", [entry](Diary &diary, Counter &counter) {
        diary.text += entry;
        counter.value = static_cast<int>(diary.text.size());
#if BUILD == 2
        throw diary.mood;
#endif
    });
}
