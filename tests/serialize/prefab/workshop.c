#include "tests/serialize/prefab/workshop.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void workshop_open_empty(workshop *w, size_t chunk_size) {
    *w = (workshop){0};
    fixture_open(&w->f, chunk_size);
    w->world = w->f.world;
    w->shield = VARVE_COMPONENT_WITH(w->world, VARVE_TOGGLE | VARVE_SPARSE, Shield,
                                     VARVE_FIELD(Shield, points, VARVE_I32));
    CHECK_OK(w->world, varve_prefabs_open(w->world, NULL));
}

void workshop_open(workshop *w, size_t chunk_size) {
    workshop_open_empty(w, chunk_size);
    varve_world *world = w->world;
    w->tower = add_child(world, 0, "tower");
    CHECK_OK(world, varve_set_prefab_root(world, w->tower, true));
    w->gun = add_child(world, w->tower, "gun");
    w->barrel = add_child(world, w->gun, "barrel");
    w->flag = add_child(world, w->tower, "flag");
    varve_set(world, w->tower, w->f.position, &(Position){1, 2});
    varve_set(world, w->tower, w->f.health, NULL);
    varve_set(world, w->tower, w->f.target, &(Target){w->gun});
    varve_set(world, w->gun, w->f.position, &(Position){0, 5});
    varve_set(world, w->gun, w->shield, &(Shield){3});
    varve_set(world, w->barrel, w->f.score, &(Score){7});
    varve_set(world, w->flag, w->f.enemy, NULL);
    CHECK_OK(world, varve_last_error(world)->status);
}

varve_entity add_child(varve_world *world, varve_entity parent, const char *name) {
    const varve_entity entity = varve_create(world);
    CHECK_OK(world, varve_set_name(world, entity, name));
    CHECK_OK(world, varve_set_parent(world, entity, parent));
    return entity;
}

varve_entity place(varve_world *world, varve_entity prefab, const char *name) {
    const varve_entity root = varve_instantiate_linked(world, prefab, 0);
    CHECK_OK(world, root ? VARVE_OK : varve_last_error(world)->status);
    CHECK_OK(world, varve_set_name(world, root, name));
    return root;
}

size_t list_overrides(varve_world *world, varve_entity entity, const char *path, varve_override *out,
                      size_t capacity) {
    size_t count;
    CHECK_OK(world, varve_overrides_of(world, entity, path, out, capacity, &count));
    return count;
}

varve_entity at(varve_world *world, varve_entity root, const char *path) {
    const varve_entity found = varve_find_path(world, root, path);
    if (!found) {
        FAIL("nothing is at \"%s\"", path);
    }
    return found;
}

int64_t number(varve_world *world, varve_entity entity, const char *path) {
    int64_t value = 0;
    CHECK_OK(world, varve_field_get_int(world, entity, path, &value));
    return value;
}

void set_number(varve_world *world, varve_entity entity, const char *path, int64_t value) {
    CHECK_OK(world, varve_field_set_int(world, entity, path, value));
}

void update(varve_world *world) {
    CHECK_OK(world, varve_update_instances(world));
}

/* ---- Texts ---- */

typedef struct text {
    char letters[1 << 16];
    size_t length;
} text;

static text *new_text(void) {
    static text texts[2];
    static size_t next;
    text *made = &texts[next++ % 2];
    made->length = 0;
    made->letters[0] = 0;
    return made;
}

#if defined(__GNUC__)
__attribute__((format(printf, 2, 3)))
#endif
static void
print(text *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    to->length +=
        (size_t)vsnprintf(to->letters + to->length, sizeof to->letters - to->length, format, arguments);
    va_end(arguments);
    CHECK(to->length < sizeof to->letters);
}

static const char *name_of(const varve_world *world, varve_entity entity) {
    return varve_name(world, entity) ? varve_name(world, entity) : "_";
}

static void print_tree(text *to, const varve_world *world, varve_entity entity) {
    print(to, "%s", name_of(world, entity));
    for (varve_entity child = varve_first_child(world, entity); child;
         child = varve_next_sibling(world, child)) {
        print(to, "%s", varve_previous_sibling(world, child) ? " " : "(");
        print_tree(to, world, child);
    }
    print(to, "%s", varve_first_child(world, entity) ? ")" : "");
}

const char *tree_text(varve_world *world, varve_entity root) {
    text *to = new_text();
    print_tree(to, world, root);
    return to->letters;
}

static void print_target(text *to, const varve_world *world, varve_entity root, varve_entity target) {
    int place = 0;
    for (varve_walk walk = varve_walk_from(world, root); varve_walk_next(&walk); place++) {
        if (walk.entity == target) {
            print(to, " ->%d", place);
            return;
        }
    }
    print(to, " ->%s", varve_is_alive(world, target) ? name_of(world, target) : "null");
}

const char *values_text(workshop *w, varve_entity root) {
    static const char *const types[] = {"Position", "Health", "Score", "Shield", "Owned", "Enemy"};
    varve_world *world = w->world;
    text *to = new_text();
    for (varve_walk walk = varve_walk_from(world, root); varve_walk_next(&walk);) {
        print(to, "\n%*s%s%s", (int)walk.depth, "", walk.depth ? name_of(world, walk.entity) : "",
              varve_is_active_self(world, walk.entity) ? "" : " inactive");
        for (size_t i = 0; i < LENGTH(types); i++) {
            const varve_component type = varve_lookup(world, types[i]);
            char value[64];
            if (varve_has(world, walk.entity, type)) {
                CHECK_OK(world, varve_field_format(world, walk.entity, types[i], value, sizeof value, NULL));
                print(to, " %s%s%s", types[i], value, varve_is_on(world, walk.entity, type) ? "" : "off");
            }
        }
        const Target *target = varve_get(world, walk.entity, w->f.target);
        if (target) {
            print_target(to, world, root, target->entity);
        }
    }
    return to->letters;
}

const char *overrides_text(varve_world *world, varve_entity entity) {
    static varve_override list[512];
    const size_t count = list_overrides(world, entity, NULL, list, LENGTH(list));
    CHECK_LE(count, LENGTH(list));
    text *to = new_text();
    for (size_t i = 0; i < count; i++) {
        const bool is_removal = list[i].kind == VARVE_OVERRIDE_CHILD_REMOVED;
        print(to, "%s%s:%s%s", i ? " " : "", name_of(world, list[i].entity),
              is_removal || list[i].kind == VARVE_OVERRIDE_REMOVED ? "-"
              : list[i].kind == VARVE_OVERRIDE_ADDED               ? "+"
                                                                   : "",
              is_removal ? name_of(world, list[i].source) : list[i].path);
    }
    return to->letters;
}

/* ---- Random edits ---- */

void workshop_furnish(workshop *w) {
    varve_world *world = w->world;
    const varve_entity castle = add_child(world, 0, "castle");
    CHECK_OK(world, varve_set_prefab_root(world, castle, true));
    CHECK_OK(world, varve_set_name(world, varve_instantiate_linked(world, w->tower, castle), "east"));
    CHECK_OK(world, varve_set_name(world, varve_instantiate_linked(world, w->tower, castle), "west"));
    const varve_entity keep = varve_create_variant(world, castle, 0);
    CHECK_OK(world, varve_set_name(world, keep, "keep"));
    place(world, w->tower, "one");
    place(world, w->tower, "two");
    place(world, castle, "three");
    place(world, keep, "four");
}

varve_entity workshop_choose(workshop *w, demo_random *random) {
    varve_entity entity = varve_next_entity(w->world, 0);
    for (uint32_t i = demo_random_below(random, (uint32_t)varve_entity_count(w->world)); i > 0; i--) {
        entity = varve_next_entity(w->world, entity);
    }
    return entity;
}

static varve_entity root_of(const varve_world *world, varve_entity entity) {
    while (varve_parent(world, entity)) {
        entity = varve_parent(world, entity);
    }
    return entity;
}

/* Another entity of the same tree, or at worst the same one. */
static varve_entity choose_relative(workshop *w, demo_random *random, varve_entity entity) {
    for (int attempt = 0; attempt < 20; attempt++) {
        const varve_entity other = workshop_choose(w, random);
        if (root_of(w->world, other) == root_of(w->world, entity)) {
            return other;
        }
    }
    return entity;
}

static void edit_tree(workshop *w, demo_random *random, varve_entity entity) {
    varve_world *world = w->world;
    const varve_entity other = choose_relative(w, random, entity);
    const uint32_t choice = demo_random_below(random, 8);
    char name[16];
    snprintf(name, sizeof name, "n%u", demo_random_below(random, 1000));
    if (choice < 3 && varve_entity_count(world) < 90) {
        varve_set(world, add_child(world, entity, name), w->f.position, &(Position){(float)choice, 0});
    } else if (choice == 3 && varve_entity_count(world) < 70 && root_of(world, entity) != w->tower) {
        if (!varve_instantiate_linked(world, w->tower, entity)) {
            /* The parent is a part whose source is gone, so the update that comes first would destroy it. */
            CHECK_EQ(varve_last_error(world)->status, VARVE_ERR_STALE);
            varve_clear_last_error(world);
            update(world);
            CHECK(!varve_is_alive(world, entity));
        }
    } else if (!varve_parent(world, entity)) {
        return;
    } else if (choice == 4) {
        varve_destroy(world, entity);
    } else if (choice == 5) {
        varve_set_name(world, entity, name);
    } else if (choice == 6 && varve_next_sibling(world, entity)) {
        varve_insert_before(world, varve_next_sibling(world, entity), entity);
    } else if (varve_set_parent(world, entity, other) == VARVE_ERR_CYCLE) {
        varve_clear_last_error(world);
    }
}

void workshop_edit(workshop *w, demo_random *random) {
    varve_world *world = w->world;
    const varve_entity entity = workshop_choose(w, random);
    const int32_t value = (int32_t)demo_random_below(random, 3);
    const varve_component types[] = {w->f.health, w->shield, w->f.enemy, w->f.target, w->f.owned};
    const varve_component type = types[demo_random_below(random, LENGTH(types))];
    const uint32_t choice = demo_random_below(random, 12);
    varve_clear_last_error(world);
    if (choice < 4) {
        edit_tree(w, random, entity);
    } else if (choice < 6) {
        varve_remove(world, entity, type);
    } else if (choice == 6 && varve_has(world, entity, w->shield)) {
        varve_toggle(world, entity, w->shield, value == 0);
    } else if (choice == 7) {
        varve_set_active(world, entity, value > 0);
    } else if (type.id == w->f.target.id) {
        varve_set(world, entity, type, &(Target){choose_relative(w, random, entity)});
    } else if (type.id == w->f.owned.id) {
        varve_set(world, entity, type, &(Owned){.value = value});
    } else {
        varve_set(world, entity, type, &value);
    }
    CHECK_OK(world, varve_last_error(world)->status);
}

void workshop_compare(workshop *w, workshop *other) {
    CHECK_EQ(varve_entity_count(other->world), varve_entity_count(w->world));
    for (varve_entity each = 0; (each = varve_next_entity(w->world, each));) {
        const varve_entity twin = varve_find_id(other->world, varve_id_of(w->world, each));
        CHECK(twin != 0);
        CHECK_EQ(varve_id_of(other->world, varve_instance_source(other->world, twin)),
                 varve_id_of(w->world, varve_instance_source(w->world, each)));
        CHECK_EQ(varve_has(other->world, twin, VARVE_PREFAB), varve_has(w->world, each, VARVE_PREFAB));
        CHECK_EQ(varve_has(other->world, twin, VARVE_DISABLED), varve_has(w->world, each, VARVE_DISABLED));
        if (!varve_parent(w->world, each)) {
            const char *values = values_text(w, each);
            CHECK_TEXT(values_text(other, twin), values);
        }
        if (varve_instance_root(w->world, each) == each) {
            const char *overrides = overrides_text(w->world, each);
            CHECK_TEXT(overrides_text(other->world, twin), overrides);
        }
    }
}
