/* Linked prefabs in levels, and in files of their own. */
#include "tests/serialize/prefab/workshop.h"

#include <varve/json.h>

#include <stdio.h>
#include <string.h>

/* The host's files. A NULL name ends them. */
typedef struct shelf {
    struct {
        const char *name, *text;
    } files[4];
    size_t reads;
} shelf;

static varve_content *read_prefab(const varve_world *world, const char *name, varve_error *error,
                                  void *user) {
    shelf *host = user;
    host->reads++;
    for (size_t i = 0; host->files[i].name; i++) {
        if (strcmp(host->files[i].name, name) == 0) {
            return varve_json_read_memory(host->files[i].text, strlen(host->files[i].text),
                                          &(varve_json_read_desc){.types = world}, error);
        }
    }
    snprintf(error->message, sizeof error->message, "it is not on the shelf");
    return NULL;
}

static void open_with(workshop *w, shelf *host) {
    workshop_open_empty(w, SMALL_CHUNK);
    CHECK_OK(w->world, varve_prefabs_open(w->world, &(varve_prefabs_desc){read_prefab, host}));
}

/* It outlasts the world that it came from. */
typedef struct file {
    char data[1 << 16];
    size_t size;
} file;

static const char *keep(file *to, varve_bytes *bytes) {
    CHECK(bytes->size < sizeof to->data);
    to->size = bytes->size;
    memcpy(to->data, bytes->data, bytes->size);
    to->data[to->size] = 0;
    varve_bytes_release(bytes);
    return to->data;
}

/* A root of 0 is the whole world. */
static const char *save(varve_world *world, varve_entity root, file *to) {
    varve_bytes bytes = {0};
    const varve_save_desc level = {.flags = VARVE_SAVE_LEVEL, .roots = &root, .root_count = root != 0};
    CHECK_OK(world, varve_json_save_memory(world, &bytes, &level));
    return keep(to, &bytes);
}

static const char *save_game(varve_world *world, file *to) {
    varve_bytes bytes = {0};
    CHECK_OK(world, varve_json_save_memory(world, &bytes, NULL));
    return keep(to, &bytes);
}

static varve_status load(varve_world *world, const char *text) {
    return varve_json_load_memory(world, text, strlen(text), NULL);
}

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) {
        count++;
    }
    return count;
}

#define CHECK_HAS(text, part) (strstr(text, part) ? (void)0 : FAIL("no %s in %s", part, (const char *)(text)))

/* Without the game, as the varve command has it. */
static void check_rewrites(const char *text) {
    varve_error error;
    varve_bytes again = {0};
    varve_content *content = varve_json_read_memory(text, strlen(text), NULL, &error);
    CHECK_TEXT(content ? "" : error.message, "");
    CHECK_EQ(varve_json_write_memory(content, &again, NULL, &error), VARVE_OK);
    CHECK_TEXT(again.data, text);
    varve_content_destroy(content);
    varve_bytes_release(&again);
}

#define LEVEL(entities) "{\"varve\": 2, \"level\": true, \"entities\": [" entities "]}"

static const char hut[] =
    LEVEL("{\"name\": \"hut\", \"Position\": [1, 2], \"Health\": {\"points\": 50}, \"children\": ["
          "{\"name\": \"door\", \"Health\": {\"points\": 5}}, {\"name\": \"roof\"}]}");

WORKSHOP_TEST(prefab_files, a_level_has_only_the_link_and_the_overrides) {
    static file prefab, level, again;
    CHECK_OK(world, varve_set_prefab_name(world, w->tower, "towers/small"));
    const varve_entity gate = place(world, w->tower, "gate");
    varve_clone(world, place(world, w->tower, "plain"), 0);
    set_number(world, gate, "Position.x", 0);
    varve_remove(world, gate, w->f.health);
    set_number(world, at(world, gate, "gun"), "Position.y", 9);
    varve_destroy(world, at(world, gate, "flag"));
    save(world, 0, &level);
    CHECK_HAS(level.data, "\"name\": \"gate\", \"Position\": {\"x\": 0}, \"varve.Instance\": {\"prefab\": "
                          "\"towers/small\", \"without\": [\"Health\"], \"removed\": [\"");
    CHECK_HAS(level.data, "\"name\": \"plain\", \"varve.Instance\": {\"prefab\": \"towers/small\"}}");
    CHECK_HAS(level.data, "\"after\": null, \"Position\": {\"y\": 9}, \"varve.Instance\": {\"part\": \"");
    CHECK_EQ(count_of(level.data, "{\"id\""), 4);
    check_rewrites(level.data);

    /* The prefab's file changes while the level is closed, and the level's does not. */
    varve_set(world, w->gun, w->f.position, &(Position){7, 7});
    varve_insert_before(world, add_child(world, w->tower, "door"), w->gun);
    CHECK_TEXT(save(world, 0, &again), level.data);
    shelf host = {{{"towers/small", save(world, w->tower, &prefab)}}, 0};
    workshop other;
    open_with(&other, &host);
    CHECK_OK(other.world, varve_json_load_memory(other.world, level.data, level.size,
                                                 &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    workshop_compare(w, &other);
    CHECK_EQ(host.reads, 1);
    CHECK_TEXT(save(other.world, 0, &again), level.data);
    CHECK_TEXT(save(other.world, varve_load_prefab(other.world, "towers/small"), &again), prefab.data);
    fixture_close(&other.f);
}

static const char *read_sample(const char *path, file *to) {
    FILE *sample = fopen(path, "rb");
    CHECK(sample && (to->size = fread(to->data, 1, sizeof to->data - 1, sample)) > 0 && fclose(sample) == 0);
    to->data[to->size] = 0;
    return to->data;
}

Test(prefab_files, the_samples_of_a_prefab_and_its_instances_load_and_are_written_the_same) {
    static file prefab, level, again;
    shelf host = {
        {{"tower", read_sample(VARVE_TEST_FOLDER "/serialize/json/version-2-prefab.json", &prefab)}}, 0};
    workshop w;
    open_with(&w, &host);
    read_sample(VARVE_TEST_FOLDER "/serialize/json/version-2-instances.json", &level);
    CHECK_OK(w.world, varve_json_load_memory(w.world, level.data, level.size,
                                             &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    const varve_entity gate = varve_find(w.world, "gate"), plain = varve_find(w.world, "plain");
    CHECK_TEXT(tree_text(w.world, plain), "plain(gun(barrel) flag)");
    CHECK_TEXT(overrides_text(w.world, plain), "");
    CHECK_TEXT(tree_text(w.world, gate), "gate(gun(barrel) lamp)");
    CHECK(!varve_has(w.world, gate, w.f.health));
    CHECK_EQ(number(w.world, at(w.world, gate, "gun"), "Position.y"), 9);
    CHECK_EQ(number(w.world, at(w.world, gate, "gun/barrel"), "Score.points"), 7);
    CHECK_TEXT(save(w.world, 0, &again), level.data);
    CHECK_TEXT(save(w.world, varve_load_prefab(w.world, "tower"), &again), prefab.data);
    fixture_close(&w.f);
}

Test(prefab_files, random_prefabs_and_levels_load_as_they_were_saved) {
    static const char *const names[] = {"tower", "castle", "keep"};
    for (uint64_t seed = 0; seed < 12; seed++) {
        check_context("seed %d", (int)seed);
        demo_random random = {seed};
        workshop w, other;
        static file files[3], level, again;
        shelf host = {0};
        workshop_open(&w, 0);
        workshop_furnish(&w);
        for (int step = 0; step < 60; step++) {
            workshop_edit(&w, &random);
            update(w.world);
        }
        for (size_t i = 0; i < seed % 4; i++) {
            CHECK_OK(w.world, varve_set_prefab_name(w.world, varve_find(w.world, names[i]), names[i]));
            host.files[i].name = names[i];
            host.files[i].text = save(w.world, varve_find(w.world, names[i]), &files[i]);
        }
        check_rewrites(save(w.world, 0, &level));
        open_with(&other, &host);
        CHECK_OK(other.world, load(other.world, level.data));
        CHECK_TEXT(save(other.world, 0, &again), level.data);
        workshop_compare(&w, &other);
        fixture_close(&w.f);
        fixture_close(&other.f);
    }
}

static void add_health(const varve_notice *notice, void *total) {
    CHECK(notice->event == VARVE_ON_ADD);
    if (!varve_has(notice->world, notice->entity, VARVE_PREFAB)) {
        *(int64_t *)total +=
            ((const Health *)varve_get(notice->world, notice->entity, notice->component))->points;
    }
}

Test(prefab_files, a_designer_writes_instances_and_observers_see_them_whole) {
    workshop w;
    shelf host = {{{"hut", hut}}, 0};
    open_with(&w, &host);
    int64_t total = 0;
    varve_observe(w.world, &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_SET,
                                                  .component = w.f.health,
                                                  .callback = add_health,
                                                  .user = &total});
    CHECK_OK(
        w.world,
        load(w.world,
             LEVEL("{\"name\": \"home\", \"varve.Instance\": {\"prefab\": \"hut\", \"removed\": [\"roof\"]},"
                   "\"Position\": {\"x\": 0, \"y\": 2}, \"Health\": {}, \"children\": [{\"name\": \"cat\"},"
                   "{\"varve.Instance\": {\"part\": \"door\"}, \"Health\": [100]}]}")));
    const varve_entity home = varve_find(w.world, "home");
    CHECK_EQ(total, 150);
    CHECK_TEXT(tree_text(w.world, home), "home(door cat)");
    CHECK_TEXT(overrides_text(w.world, home),
               "home:Position.x home:Position.y door:Health.points cat:$added home:-roof");
    CHECK_TEXT(varve_prefab_name(w.world, varve_instance_source(w.world, home)), "hut");

    /* The prefab's file has no ids, and the level finds its parts all the same. */
    static file level;
    save(w.world, 0, &level);
    workshop other;
    open_with(&other, &host);
    CHECK_OK(other.world, load(other.world, level.data));
    workshop_compare(&w, &other);
    fixture_close(&other.f);
    fixture_close(&w.f);
}

WORKSHOP_TEST(prefab_files, copied_files_and_levels_that_load_twice_keep_their_overrides) {
    static file prefab, level;
    set_number(world, at(world, place(world, w->tower, "gate"), "gun"), "Position.x", 4);
    save(world, 0, &level);
    varve_file_report report;
    CHECK_OK(world,
             varve_json_load_memory(world, level.data, level.size, &(varve_load_desc){.report = &report}));
    CHECK_EQ(varve_instance_source(world, report.roots[1]), report.roots[0]);
    CHECK_TEXT(overrides_text(world, report.roots[1]), "gun:Position.x");
    varve_destroy(world, report.roots[0]);
    varve_destroy(world, report.roots[1]);
    varve_file_report_release(&report);

    varve_set_prefab_name(world, w->tower, "tower");
    save(world, w->tower, &prefab);
    shelf host = {{{"tower", prefab.data}, {"copy", prefab.data}}, 0};
    workshop other;
    open_with(&other, &host);
    CHECK(varve_load_prefab(other.world, "copy") != 0);
    CHECK_OK(other.world, load(other.world, save(world, 0, &level)));
    CHECK_TEXT(overrides_text(other.world, varve_find(other.world, "gate")), "gun:Position.x");
    CHECK_TEXT(save(other.world, 0, &prefab), level.data);
    fixture_close(&other.f);
}

WORKSHOP_TEST(prefab_files, a_part_that_left_a_nested_instance_is_told_from_the_one_in_its_place) {
    static file level, again;
    workshop_furnish(w);
    save(world, 0, &level); /* which gives the parts their ids */
    const varve_entity castle = varve_find(world, "castle"), three = varve_find(world, "three");
    const varve_entity stray = at(world, castle, "west/gun/barrel");
    const varve_id id = varve_id_of(world, stray);
    CHECK_OK(world, varve_set_parent(world, stray, at(world, castle, "east")));
    CHECK_OK(world, varve_revert_overrides(world, at(world, castle, "west"), NULL));
    set_number(world, at(world, three, "east/barrel"), "Score.points", 1);
    set_number(world, at(world, three, "west/gun/barrel"), "Score.points", 2);

    save(world, 0, &level);
    CHECK_EQ(varve_id_of(world, stray), id);
    check_rewrites(level.data);
    workshop other;
    workshop_open_empty(&other, SMALL_CHUNK);
    CHECK_OK(other.world, load(other.world, level.data));
    workshop_compare(w, &other);
    CHECK_EQ(
        number(other.world, at(other.world, varve_find(other.world, "three"), "east/barrel"), "Score.points"),
        1);
    CHECK_TEXT(save(other.world, 0, &again), level.data);
    fixture_close(&other.f);
}

Test(prefab_files, a_part_that_was_away_while_its_source_went_is_saved_as_an_added_child) {
    static file level;
    for (int source_lives = 0; source_lives < 2; source_lives++) {
        workshop w, other;
        workshop_open(&w, SMALL_CHUNK);
        workshop_furnish(&w);
        varve_world *world = w.world;
        const varve_entity castle = varve_find(world, "castle"), stray = at(world, castle, "east/gun/barrel");
        CHECK(varve_ensure_id(world, stray) != 0);
        CHECK_OK(world, varve_set_parent(world, stray, castle));
        CHECK_OK(world, source_lives ? varve_set_parent(world, w.barrel, 0) : varve_destroy(world, w.barrel));
        update(world);
        CHECK_OK(world, varve_set_parent(world, stray, at(world, castle, "east/gun")));
        update(world);
        CHECK_EQ(varve_instance_source(world, stray), 0);
        set_number(world, at(world, varve_find(world, "four"), "east/gun/barrel"), "Score.points", 1);

        workshop_open_empty(&other, SMALL_CHUNK);
        CHECK_OK(other.world, load(other.world, save(world, 0, &level)));
        workshop_compare(&w, &other);
        fixture_close(&other.f);
        fixture_close(&w.f);
    }
}

WORKSHOP_TEST(prefab_files, a_field_can_refer_to_a_prefab_in_another_file) {
    static file prefab, level, again;
    varve_set_prefab_name(world, w->tower, "tower");
    const varve_entity spawner = add_child(world, 0, "spawner");
    varve_set(world, spawner, w->f.target, &(Target){w->tower});
    varve_set(world, add_child(world, spawner, "fitter"), w->f.target, &(Target){w->barrel});
    save(world, spawner, &level);
    CHECK_TEXT(save(world, 0, &again), level.data);
    CHECK_HAS(level.data, "\"varve.Instance\": {\"prefab\": \"tower\", \"reference\": true}");

    for (int is_late = 0; is_late < 2; is_late++) {
        shelf host = {{{is_late ? NULL : "tower", save(world, w->tower, &prefab)}}, 0};
        workshop other;
        open_with(&other, &host);
        varve_file_report report;
        CHECK_EQ(varve_json_load_memory(other.world, level.data, level.size,
                                        &(varve_load_desc){.report = &report}),
                 is_late ? VARVE_ERR_PARTIAL : VARVE_OK);
        CHECK_EQ(report.root_count, is_late ? 3 : 1);
        CHECK_TEXT(save(other.world, 0, &again), level.data);
        host.files[0].name = "tower";
        CHECK(varve_load_prefab(other.world, "tower") != 0);
        workshop_compare(w, &other);
        varve_file_report_release(&report);
        fixture_close(&other.f);
    }
}

/* ---- Bad input ---- */

WORKSHOP_TEST(prefab_files, a_missing_prefab_is_named_and_its_instances_are_kept) {
    static file prefab, level, again;
    varve_set_prefab_name(world, w->tower, "tower");
    const varve_entity gate = place(world, w->tower, "gate");
    varve_set_id(world, gate, 0xabc);
    set_number(world, gate, "Position.x", 0);
    varve_toggle(world, at(world, gate, "gun"), w->shield, false);
    varve_destroy(world, at(world, gate, "flag"));
    add_child(world, at(world, gate, "gun/barrel"), "bird");

    shelf host = {{{NULL, save(world, w->tower, &prefab)}}, 0};
    workshop other;
    open_with(&other, &host);
    CHECK_FAILS(
        other.world, load(other.world, save(world, 0, &level)), VARVE_ERR_PARTIAL,
        "id 0000000000000abc (\"gate\") is kept as it is: prefab 'tower' is missing: it is not on the shelf");
    CHECK_TEXT(save(other.world, 0, &again), level.data);
    CHECK_REFUSED(other.world, varve_load_prefab(other.world, "tower"), VARVE_ERR_MISSING,
                  "not on the shelf");

    /* An edit meanwhile is an override too. */
    set_number(world, gate, "Position.y", 8);
    set_number(other.world, varve_find(other.world, "gate"), "Position.y", 8);
    CHECK_TEXT(save(other.world, 0, &again), save(world, 0, &level));
    host.files[0].name = "tower";
    CHECK(varve_load_prefab(other.world, "tower") != 0);
    workshop_compare(w, &other);
    fixture_close(&other.f);
}

Test(prefab_files, a_prefab_that_contains_itself_is_named_and_kept) {
    shelf host = {
        {{"hen", LEVEL("{\"children\": [{\"name\": \"nest\", \"varve.Instance\": {\"prefab\": \"egg\"}}]}")},
         {"egg",
          LEVEL(
              "{\"name\": \"shell\", \"varve.Instance\": {\"prefab\": \"hen\"}, \"Position\": {\"x\": 3}}")}},
        0};
    workshop w;
    open_with(&w, &host);
    CHECK_FAILS(w.world, load(w.world, LEVEL("{\"varve.Instance\": {\"prefab\": \"hen\"}, \"Health\": [1]}")),
                VARVE_ERR_PARTIAL, "(\"shell\") in prefab 'egg' is kept as it is: prefab '");
    CHECK_HAS(varve_last_error(w.world)->message, "' contains itself");
    CHECK_REFUSED(w.world, varve_instantiate_linked(w.world, varve_load_prefab(w.world, "hen"), 0),
                  VARVE_ERR_CYCLE, "contains itself");
    static file bytes;
    CHECK_HAS(save(w.world, 0, &bytes),
              "\"Health\": {\"points\": 1}, \"varve.Instance\": {\"prefab\": \"hen\"}");
    CHECK_HAS(save(w.world, varve_load_prefab(w.world, "egg"), &bytes), "\"Position\": {\"x\": 3}");
    fixture_close(&w.f);
}

typedef struct Gun {
    int32_t range, damage;
    varve_entity owner;
} Gun;

static bool double_the_reach(varve_migration *migration, void *user) {
    (void)user;
    int32_t reach = 0;
    varve_content_field(migration->old_type, migration->old_value, "reach", VARVE_I32, &reach, sizeof reach);
    ((Gun *)migration->value)->range = 2 * reach;
    return true;
}

/* A world whose Gun has so many of these fields, and the prefab "turret". */
static void open_armed(workshop *w, varve_component_desc gun, const varve_field *fields, size_t count) {
    workshop_open_empty(w, SMALL_CHUNK);
    gun.size = sizeof(Gun);
    gun.fields = fields;
    gun.field_count = count;
    w->tower = add_child(w->world, 0, "turret");
    CHECK_OK(w->world, varve_set(w->world, w->tower, varve_register(w->world, &gun), &(Gun){1, 1, 0}));
    varve_set_prefab_root(w->world, w->tower, true);
    CHECK_OK(w->world, varve_set_prefab_name(w->world, w->tower, "turret"));
}

Test(prefab_files, an_override_of_a_field_that_is_gone_is_named_and_kept) {
    static const varve_field fields[] = {VARVE_FIELD(Gun, range, VARVE_I32),
                                         VARVE_FIELD(Gun, owner, VARVE_ENTITY),
                                         VARVE_FIELD(Gun, damage, VARVE_I32)};
    const varve_component_desc gun = {.name = "Gun"};
    workshop before, after;
    static file level, kept, again;
    open_armed(&before, gun, fields, 3);
    const varve_entity post = place(before.world, before.tower, "post");
    varve_set(before.world, post, varve_lookup(before.world, "Gun"), &(Gun){1, 9, post});

    open_armed(&after, gun, fields, 1);
    CHECK_FAILS(after.world, load(after.world, save(before.world, 0, &level)), VARVE_ERR_PARTIAL,
                "(\"post\") overrides Gun.");
    CHECK_HAS(save(after.world, 0, &kept), "{\"path\": \"Gun.damage\", \"value\": \"9\"}");
    check_rewrites(kept.data);
    varve_override orphan;
    CHECK_EQ(list_overrides(after.world, varve_find(after.world, "post"), "Gun.damage", &orphan, 1), 1);
    CHECK_EQ(orphan.kind, VARVE_OVERRIDE_ORPHAN);
    CHECK_OK(after.world, varve_revert_overrides(after.world, orphan.entity, NULL));
    CHECK(!strstr(save(after.world, 0, &again), "\"path\": \"Gun"));

    varve_bytes binary = {0};
    CHECK_OK(before.world,
             varve_save_memory(before.world, &binary, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL}));
    varve_destroy(after.world, orphan.entity);
    CHECK_FAILS(after.world, varve_load_memory(after.world, binary.data, binary.size, NULL),
                VARVE_ERR_PARTIAL, "overrides Gun.");
    CHECK_TEXT(save(after.world, 0, &again), kept.data);
    varve_bytes_release(&binary);

    /* The fields come back, as on another branch. */
    varve_destroy(before.world, post);
    CHECK_OK(before.world, load(before.world, kept.data));
    CHECK_TEXT(save(before.world, 0, &again), level.data);
    fixture_close(&before.f);
    fixture_close(&after.f);
}

Test(prefab_files, overrides_follow_renames_and_migrations) {
    static const varve_field old[] = {{.name = "reach", .kind = VARVE_I32, .size = 4},
                                      VARVE_FIELD(Gun, damage, VARVE_I32)};
    static const varve_field renamed[] = {VARVE_FIELD_WITH(Gun, range, VARVE_I32, .was = "reach"),
                                          VARVE_FIELD(Gun, damage, VARVE_I32)};
    static const varve_field fields[] = {VARVE_FIELD(Gun, range, VARVE_I32),
                                         VARVE_FIELD(Gun, damage, VARVE_I32)};
    workshop w;
    static file level, game;
    open_armed(&w, (varve_component_desc){.name = "Gun", .initial = &(Gun){0, 30, 0}}, old, 2);
    set_number(w.world, place(w.world, w.tower, "post"), "Gun.reach", 4);
    place(w.world, w.tower, "plain");
    save(w.world, 0, &level);
    save_game(w.world, &game);
    fixture_close(&w.f);

    open_armed(&w, (varve_component_desc){.name = "Cannon", .was = "Gun"}, renamed, 2);
    CHECK_OK(w.world, load(w.world, level.data));
    CHECK_TEXT(overrides_text(w.world, varve_find(w.world, "post")), "post:Cannon.range");
    fixture_close(&w.f);

    open_armed(&w, (varve_component_desc){.name = "Gun", .version = 1, .migrate = double_the_reach}, fields,
               2);
    CHECK_OK(w.world, load(w.world, level.data));
    CHECK_TEXT(overrides_text(w.world, varve_find(w.world, "post")), "post:Gun.range");
    CHECK_EQ(number(w.world, varve_find(w.world, "post"), "Gun.range"), 8);

    /* A saved game has the prefab too, and the first edit after the load reaches its instances. */
    CHECK_OK(w.world, varve_json_load_memory(w.world, game.data, game.size,
                                             &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    set_number(w.world, varve_find(w.world, "turret"), "Gun.range", 5);
    update(w.world);
    CHECK_EQ(number(w.world, varve_find(w.world, "plain"), "Gun.range"), 5);
    CHECK_EQ(number(w.world, varve_find(w.world, "post"), "Gun.range"), 8);
    fixture_close(&w.f);
}

WORKSHOP_TEST(prefab_files, an_override_of_a_part_that_is_gone_is_named_and_kept) {
    static file level, again;
    varve_set_prefab_name(world, w->tower, "tower");
    varve_entity gate = place(world, w->tower, "gate");
    varve_set(world, at(world, gate, "flag"), w->f.health, &(Health){3});
    save(world, 0, &level);
    varve_destroy(world, gate);
    varve_destroy(world, w->flag);
    CHECK_FAILS(world, load(world, level.data), VARVE_ERR_PARTIAL, "is kept as it is: its prefab lacks");
    CHECK_TEXT(save(world, 0, &again), level.data);
    gate = varve_find(world, "gate");
    CHECK_TEXT(overrides_text(world, gate), "_:$added");
    CHECK_OK(world, varve_revert_overrides(world, gate, NULL));
    CHECK_TEXT(tree_text(world, gate), "gate(gun(barrel))");
    CHECK_FAILS(world, load(world, LEVEL("{\"varve.Instance\": {\"part\": \"gun\"}}")), VARVE_ERR_PARTIAL,
                "no instance lies above");
    CHECK_FAILS(
        world,
        load(world, LEVEL("{\"varve.Instance\": {\"prefab\": \"tower\", \"removed\": [\"gun\"]},"
                          "\"children\": [{\"varve.Instance\": {\"part\": \"gun\"}, \"Health\": [1]}]}")),
        VARVE_ERR_PARTIAL, "its instance removes, the part \"gun\"");
}

WORKSHOP_TEST(prefab_files, a_destroyed_child_goes_from_instances_after_a_load) {
    static file game;
    place(world, w->tower, "gate");
    varve_destroy(world, w->flag);
    save_game(world, &game);
    CHECK_OK(world, varve_json_load_memory(world, game.data, game.size,
                                           &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    update(world);
    CHECK_TEXT(tree_text(world, varve_find(world, "gate")), "gate(gun(barrel))");
}

WORKSHOP_TEST(prefab_files, what_would_lose_links_is_refused) {
    static file bytes;
    place(world, w->tower, "gate");
    varve_world *closed = varve_world_create(NULL);
    CHECK_FAILS(closed, load(closed, save(world, 0, &bytes)), VARVE_ERR_MISSING, "varve_prefabs_open");
    CHECK_EQ(varve_entity_count(closed), 0);
    varve_world_destroy(closed);

    varve_error error;
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK(!varve_content_capture_snapshot(snapshot, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL}, &error));
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "save the world itself");
    varve_snapshot_destroy(snapshot);

    shelf host = {{{"pair", LEVEL("{}, {}")}, {"broken", "{\"varve\": 2,\n\"entities\": [}"}}, 0};
    CHECK_REFUSED(world, varve_load_prefab(world, "pair"), VARVE_ERR_MISSING, "no prefab has that name");
    varve_prefabs_open(world, &(varve_prefabs_desc){read_prefab, &host});
    CHECK_REFUSED(world, varve_load_prefab(world, "pair"), VARVE_ERR_FORMAT, "one root");
    CHECK_REFUSED(world, varve_load_prefab(world, "broken"), VARVE_ERR_FORMAT, "line 2");
    CHECK_REFUSED(world, varve_load_prefab(world, NULL), VARVE_ERR_ARGUMENT, "no name");
    CHECK_OK(world, varve_set_prefab_name(world, w->tower, "tower"));
    CHECK_FAILS(world, varve_set_prefab_name(world, w->gun, "tower"), VARVE_ERR_EXISTS, "is taken");
    CHECK(!varve_prefab_name(world, varve_clone(world, w->tower, 0)));
    CHECK_OK(world, varve_set_prefab_name(world, w->tower, NULL));
    CHECK(!varve_prefab_name(world, w->tower));
}

/* ---- Out of memory ---- */

WORKSHOP_TEST(prefab_files, saves_and_loads_survive_any_failed_allocation) {
    static file prefab, level, again;
    varve_set_prefab_name(world, w->tower, "tower");
    const varve_entity gate = place(world, w->tower, "gate");
    set_number(world, at(world, gate, "gun"), "Position.x", 4);
    varve_set(world, add_child(world, gate, "spawner"), w->f.target, &(Target){w->tower});
    shelf host = {{{"tower", save(world, w->tower, &prefab)}}, 0};
    save(world, 0, &level);
    for (size_t nth = 1, failed = 1; failed > 0; nth++) {
        check_context("allocation %zu of a save", nth);
        varve_bytes bytes = {0};
        counter_fail_at(&w->f.memory, nth);
        const varve_status status =
            varve_json_save_memory(world, &bytes, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL});
        failed = counter_recover(&w->f.memory);
        CHECK(status == VARVE_ERR_MEMORY || strcmp(keep(&again, &bytes), level.data) == 0);
    }
    for (size_t nth = 1, failed = 1; failed > 0; nth++) {
        check_context("allocation %zu of a load", nth);
        workshop other;
        open_with(&other, &host);
        counter_fail_at(&other.f.memory, nth);
        const varve_status status = load(other.world, level.data);
        failed = counter_recover(&other.f.memory);
        CHECK(varve_took_effect(status) ||
              (status == VARVE_ERR_MEMORY && varve_entity_count(other.world) == 0));
        if (varve_took_effect(status)) {
            CHECK_TEXT(save(other.world, 0, &again), level.data);
        }
        fixture_close(&other.f);
    }
}
