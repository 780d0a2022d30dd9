/* Replaces a gameplay module while its world runs, and closes the old one: ./dev example reload
 *
 * The host knows the module's types only by name. Any pointer that the world kept into the closed build would
 * lead to memory that is no longer mapped. */
#include <varve/varve.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef struct host {
    varve_world *world;
    void *library; /* of the build that is loaded */
} host;

/* Both builds are open during the call, and whichever has lost is closed after it. */
static bool load_game(host *self, const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "game_setup") : NULL;
    if (!symbol) {
        fprintf(stderr, "%s\n", dlerror());
    }
    varve_module_desc desc = {.name = "game"};
    memcpy(&desc.setup, &symbol, sizeof desc.setup); /* ISO C has no cast from data to a function */
    varve_file_report report;
    const varve_status status = varve_module_load(self->world, &desc, &report);
    const bool is_loaded = status == VARVE_OK || status == VARVE_ERR_PARTIAL;
    printf("%s: %s\n", strrchr(path, '/') + 1, is_loaded ? "loaded" : varve_last_error(self->world)->message);
    for (size_t i = 0; i < report.note_count; i++) {
        const varve_note *note = &report.notes[i];
        printf("  %s %s: %s\n", note->component, note->field ? note->field : "", varve_note_name(note->kind));
    }
    varve_file_report_release(&report);

    void *spent = is_loaded ? self->library : library;
    self->library = is_loaded ? library : self->library;
    if (spent) {
        dlclose(spent);
    }
    return is_loaded;
}

static bool is_mapped(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (library) {
        dlclose(library);
    }
    return library != NULL;
}

/* Steps three seconds, and says whether the ship is then as expected. */
static bool play(varve_world *world, varve_entity entity, const char *expected) {
    for (int frame = 0; frame < 3; frame++) {
        varve_step(world, 1);
    }
    char text[128] = "";
    varve_field_format(world, entity, "Ship", text, sizeof text, NULL);
    printf("after 3 s: %s\n", text);
    return strcmp(text, expected) == 0;
}

static bool run(host *self) {
    varve_world *world = self->world;
    if (!load_game(self, GAME_1)) {
        return false;
    }
    const varve_value parts[] = {{varve_lookup(world, "Ship"), NULL}, {varve_lookup(world, "Logbook"), NULL}};
    const varve_entity ship = varve_spawn(world, parts, 2);
    if (!play(world, ship, "{hull: 70, distance: 30}")) {
        return false;
    }

    /* A snapshot has a Logbook of its own, which only the first build can destroy. */
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    const bool was_refused = !load_game(self, GAME_2);
    varve_snapshot_destroy(snapshot);
    if (!was_refused || !load_game(self, GAME_2)) {
        return false;
    }
    printf("the first build is %s\n", is_mapped(GAME_1) ? "still in memory" : "gone from memory");

    return play(world, ship, "{distance: 90, shield: 0, hull: 60}") &&
           varve_destroy(world, ship) == VARVE_OK && varve_module_unload(world, "game") == VARVE_OK;
}

int main(void) {
    host self = {.world = varve_world_create(NULL)};
    const bool succeeded = self.world && run(&self);
    if (!succeeded) {
        fprintf(stderr, "failed; the last error was: %s\n", varve_last_error(self.world)->message);
    }
    /* A world that still has the module must end before its code does. */
    if (varve_module_is_loaded(self.world, "game")) {
        varve_world_destroy(self.world);
        self.world = NULL;
    }
    if (self.library) {
        dlclose(self.library);
    }
    varve_world_destroy(self.world);
    return succeeded ? 0 : 1;
}
