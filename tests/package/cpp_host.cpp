// A program that knows the C++ API only as a package. It fails unless a std::string survives a JSON file.
#include <varve/json.hpp>

#include <cstdio>
#include <exception>
#include <string>

struct Sign {
    std::string text;
};
VARVE_REFLECT(Sign, text);

int main() try {
    varve::world saved, loaded;
    saved.spawn(Sign{"keep out"}).set_name("door");
    varve::bytes json;
    const bool works =
        varve::save_json(saved, json) &&
        varve::load_json_memory<Sign>(loaded, {static_cast<const char *>(json.raw()->data), json.size()}) &&
        loaded.find("door").get<Sign>().text == "keep out";
    if (!works) {
        std::fputs("cpp_host: the door's sign was lost\n", stderr);
    }
    return works ? 0 : 1;
} catch (const std::exception &error) {
    std::fprintf(stderr, "cpp_host: %s\n", error.what());
    return 1;
}
