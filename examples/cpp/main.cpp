// varve from C++17: a tavern whose guests have std::string and std::vector in their components. They are
// rolled back, diffed, undone and saved like plain data, and their handles survive a load.
#include <varve/varve.hpp>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace tavern {

struct Rumour {
    std::string words;
    varve::entity_id source;
};
VARVE_REFLECT(Rumour, words, source);

struct Memory {
    std::vector<Rumour> rumours;
};
VARVE_REFLECT(Memory, rumours);

// A guest loses this component when the other one leaves.
struct TalksTo {
    varve::reference<VARVE_CLEANUP_REMOVE> listener;
};
VARVE_REFLECT(TalksTo, listener);

// It cannot be copied, so it is local: no snapshot or file has it.
struct Portrait {
    std::unique_ptr<unsigned char[]> pixels;
};

struct Told {
    varve::entity_id listener;
    Rumour rumour;
};
VARVE_REFLECT(Told, listener, rumour);

void add_systems(varve::world_ref world) {
    world.system(
        "tell", [](varve::entity guest, const Memory &memory, const TalksTo &talk, varve::sender<Told> told) {
            if (!memory.rumours.empty()) {
                told.send({talk.listener, {"they say " + memory.rumours.back().words, guest}});
            }
        });
    world.system("hear", [world](varve::receiver<Told> events, varve::writes<Memory>) {
        for (const Told &told : events) {
            if (Memory *memory = world.entity(told.listener).try_mut<Memory>()) {
                memory->rumours.push_back(told.rumour);
            }
        }
    });
}

varve::entity welcome(varve::world_ref world, const char *name) {
    const varve::entity guest = world.spawn(Memory{});
    guest.set_name(name);
    return guest;
}

// Prints the latest rumour that a guest has heard, and returns how many there are.
size_t ask(const char *when, varve::entity guest) {
    const std::vector<Rumour> &rumours = guest.get<Memory>().rumours;
    if (rumours.empty()) {
        std::printf("%s, the %s has heard nothing\n", when, guest.name());
    } else {
        std::printf("%s, the %s has heard from the %s: %s\n", when, guest.name(),
                    guest.world().entity(rumours.back().source).name(), rumours.back().words.c_str());
    }
    return rumours.size();
}

bool run() {
    const varve::world world;
    add_systems(world);
    const varve::observer painter = world.on_add([](varve::entity guest, const Memory &) {
        guest.set(Portrait{std::make_unique<unsigned char[]>(64)});
    });

    const varve::entity miller = welcome(world, "miller"), smith = welcome(world, "smith"),
                        bard = welcome(world, "bard");
    miller.set(TalksTo{smith}, Memory{{{"the well is dry", miller}}});
    smith.set(TalksTo{bard});

    const varve::snapshot evening = world.snapshot();
    world.step(1);
    world.step(1);
    const bool has_spread = ask("Two rounds later", bard) == 1;

    varve::bytes file;
    world.save(file);
    const varve::world other;
    other.load_memory<Memory, TalksTo>(file);
    const bool is_loaded = ask("In a loaded world", other.find("bard")) == 1;

    world.restore(evening);
    const bool is_restored = ask("Back at the start", bard) == 0 && bard.has<Portrait>();

    varve::undo_stack undo(world);
    const varve::snapshot unedited = world.snapshot();
    miller.mut<Memory>().rumours[0].words = "the well is full";
    bard.destroy();
    undo.commit("another evening");
    std::printf("An edit changes:\n%s",
                world.diff_since(unedited, VARVE_DIFF_PRESENT).text<std::string>().c_str());
    undo.undo();
    const bool is_undone = ask("After undo", miller) == 1 && bard.referrers<TalksTo>().size() == 1;
    return has_spread && is_loaded && is_restored && is_undone;
}

} // namespace tavern

int main() {
    try {
        return tavern::run() ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
}
