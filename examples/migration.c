/* Loads an old save into structs that have changed since: ./dev example migration */
#include <varve/varve.h>

#include <stdio.h>

/* ---- The game as it shipped ---- */

typedef struct Stats {
    int16_t hp;
    float speed; /* in metres a frame */
    uint8_t luck;
    varve_entity rival;
} Stats;

typedef struct Hat {
    char colour[8];
} Hat;

static varve_status save_old_game(varve_world *world, varve_bytes *save) {
    const varve_component stats =
        VARVE_COMPONENT(world, Stats, VARVE_FIELD(Stats, hp, VARVE_I16), VARVE_FIELD(Stats, speed, VARVE_F32),
                        VARVE_FIELD(Stats, luck, VARVE_U8), VARVE_FIELD(Stats, rival, VARVE_ENTITY));
    const varve_component hat = VARVE_COMPONENT(world, Hat, VARVE_FIELD(Hat, colour, VARVE_TEXT));
    const varve_entity troll = varve_spawn(world, (varve_value[]){{stats, &(Stats){300, 0.125F, 0, 0}}}, 1);
    const varve_entity knight = varve_spawn(
        world, (varve_value[]){{stats, &(Stats){80, 0.25F, 7, troll}}, {hat, &(Hat){"green"}}}, 2);
    varve_set_name(world, troll, "troll");
    varve_set_name(world, knight, "knight");
    return varve_save_memory(world, save, NULL); /* varve_save_file takes a path instead */
}

/* ---- The game a year later: Stats is Vitals, and there are no hats ---- */

typedef struct Vitals {
    varve_entity rival; /* moved */
    int32_t health;     /* renamed and widened */
    int32_t armour;     /* new */
    float speed;        /* now in metres a second */
} Vitals;

/* Fields have been matched by name already. This does what names cannot. */
static bool migrate_vitals(varve_migration *migration, void *user) {
    (void)user;
    Vitals *vitals = migration->value;
    int32_t luck;
    if (!varve_content_field(migration->old_type, migration->old_value, "luck", VARVE_I32, &luck,
                             sizeof luck)) {
        return false;
    }
    vitals->armour += luck;
    vitals->speed *= 60;
    return true;
}

static varve_component register_vitals(varve_world *world) {
    varve_field fields[] = {VARVE_FIELD(Vitals, rival, VARVE_ENTITY), VARVE_FIELD(Vitals, health, VARVE_I32),
                            VARVE_FIELD(Vitals, armour, VARVE_I32), VARVE_FIELD(Vitals, speed, VARVE_F32)};
    fields[1].was = "hp";
    return varve_register(world, &(varve_component_desc){.name = "Vitals",
                                                         .was = "Stats",
                                                         .size = sizeof(Vitals),
                                                         .fields = fields,
                                                         .field_count = sizeof fields / sizeof fields[0],
                                                         .initial = &(Vitals){.armour = 10},
                                                         .version = 1,
                                                         .migrate = migrate_vitals});
}

static varve_status load_new_game(varve_world *world, const varve_bytes *save) {
    const varve_component vitals = register_vitals(world);
    varve_file_report report;
    const varve_status status =
        varve_load_memory(world, save->data, save->size, &(varve_load_desc){.report = &report});
    for (size_t i = 0; i < report.note_count; i++) {
        const varve_note *note = &report.notes[i];
        printf("%-7s %-7s %s\n", note->component, note->field ? note->field : "",
               varve_note_name(note->kind));
    }
    for (size_t i = 0; i < report.root_count; i++) {
        const Vitals *value = VARVE_GET_AS(Vitals, world, report.roots[i], vitals);
        printf("%s: health %d, armour %d, speed %g, rival %s\n", varve_name(world, report.roots[i]),
               (int)value->health, (int)value->armour, (double)value->speed,
               value->rival ? varve_name(world, value->rival) : "none");
    }
    varve_file_report_release(&report);
    return status;
}

static void print_error(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
}

int main(void) {
    const varve_world_desc desc = {.on_error = print_error};
    varve_world *old_game = varve_world_create(&desc), *new_game = varve_world_create(&desc);
    varve_bytes save = {0};
    const bool loaded =
        save_old_game(old_game, &save) == VARVE_OK && load_new_game(new_game, &save) == VARVE_OK;
    varve_bytes_release(&save);
    varve_world_destroy(old_game);
    varve_world_destroy(new_game);
    return loaded ? 0 : 1;
}
