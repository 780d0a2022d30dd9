/* Relationships as references: targets, squads, ownership and factions. One death cleans up all four, and a
 * restore brings them back with no work by the game. */
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST = 8
};

typedef struct Target {
    varve_entity enemy;
} Target;

typedef struct Member {
    varve_entity soldier;
    int32_t rank;
} Member;

typedef struct Squad {
    varve_list members;
} Squad;

typedef struct Owner {
    varve_entity entity;
} Owner;

typedef struct Faction {
    varve_entity entity;
} Faction;

typedef struct game {
    varve_world *world;
    varve_component target, squad, owner, faction, at_war;
} game;

static void complain(const varve_error *error, void *user) {
    (void)user;
    printf("%s: %s\n", varve_status_name(error->status), error->message);
    exit(EXIT_FAILURE);
}

static game open_game(void) {
    static const varve_field member_fields[] = {VARVE_REFERENCE(Member, soldier, VARVE_CLEANUP_NULL),
                                                VARVE_FIELD(Member, rank, VARVE_I32)};
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = complain});
    game g = {.world = world};
    g.target = VARVE_COMPONENT(world, Target, VARVE_REFERENCE(Target, enemy, VARVE_CLEANUP_REMOVE));
    g.squad = VARVE_COMPONENT(world, Squad, VARVE_STRUCT_LIST(Squad, members, Member, member_fields));
    g.owner = VARVE_COMPONENT(world, Owner, VARVE_REFERENCE(Owner, entity, VARVE_CLEANUP_DESTROY));
    g.faction = VARVE_COMPONENT(world, Faction, VARVE_REFERENCE(Faction, entity, VARVE_CLEANUP_NULL));
    g.at_war = VARVE_TAG(world, AtWar);
    return g;
}

/* Makes an entity, and links it to another if there is one. */
static varve_entity make(const game *g, const char *name, varve_component through, varve_entity to) {
    const varve_entity entity = varve_create(g->world);
    varve_set_name(g->world, entity, name);
    if (to) {
        varve_link(g->world, entity, through, to, NULL);
    }
    return entity;
}

static void populate(const game *g) {
    const varve_entity crown = make(g, "crown", g->faction, 0), guild = make(g, "guild", g->faction, 0);
    varve_add(g->world, crown, g->at_war, NULL);
    const varve_entity knight = make(g, "knight", g->faction, crown),
                       archer = make(g, "archer", g->faction, crown);
    const varve_entity smith = make(g, "smith", g->faction, guild), patrol = make(g, "patrol", g->squad, 0);
    varve_link(g->world, patrol, g->squad, knight, &(Member){.rank = 2});
    varve_link(g->world, patrol, g->squad, archer, &(Member){.rank = 1});
    make(g, "gem", g->owner, make(g, "bag", g->owner, knight));
    make(g, "wolf", g->target, knight);
    make(g, "bear", g->target, knight);
    make(g, "rat", g->target, smith);
}

static void print_list(const game *g, const char *title, const varve_entity *entities, size_t count) {
    printf("  %s:", title);
    for (size_t i = 0; i < count && i < MOST; i++) {
        printf(" %s", varve_name(g->world, entities[i]));
    }
    printf("\n");
}

/* A query that is grouped by target, and has a term that is read from it. */
static void print_factions(const game *g) {
    const varve_query *people = varve_query_get(
        g->world, &(varve_query_desc){.terms = {{g->faction, VARVE_READ},
                                                {g->at_war, VARVE_FROM_REFERENCE | VARVE_OPTIONAL}}});
    varve_entity factions[MOST];
    const size_t count = varve_targets(g->world, g->faction, factions, MOST);
    for (size_t i = 0; i < count && i < MOST; i++) {
        printf("  of the %s:", varve_name(g->world, factions[i]));
        for (varve_iter it = varve_query_referrers(people, factions[i], g->faction); varve_next(&it);) {
            printf(" %s%s", varve_name(g->world, it.entities[0]), varve_read(&it, 1) ? " (at war)" : "");
        }
        printf("\n");
    }
}

static void report(const game *g, const char *when) {
    varve_world *world = g->world;
    const varve_entity knight = varve_find(world, "knight");
    varve_entity found[MOST];
    size_t count;
    printf("%s: %zu entities, %zu with a target\n", when, varve_entity_count(world),
           varve_count(world, g->target));
    if (knight) {
        print_list(g, "after the knight", found, varve_referrers(world, knight, g->target, found, MOST));
        varve_referrers_transitive(world, knight, g->owner, found, MOST, &count);
        print_list(g, "the knight's things", found, count);
    }
    varve_targets_transitive(world, varve_find(world, "patrol"), g->squad, found, MOST, &count);
    print_list(g, "on patrol", found, count);
    print_factions(g);
}

int main(void) {
    const game g = open_game();
    populate(&g);
    report(&g, "At dawn");

    varve_snapshot *dawn = varve_snapshot_take(g.world, 0);
    varve_destroy(g.world, varve_find(g.world, "knight"));
    report(&g, "The knight falls");

    varve_snapshot_restore(g.world, dawn, 0);
    report(&g, "Rolled back");

    varve_snapshot_destroy(dawn);
    varve_world_destroy(g.world);
    return EXIT_SUCCESS;
}
