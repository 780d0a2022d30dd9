#include "view.h"

enum {
    SPARKS_PER_ROCK = 4
};

/* It trails its entity, so that a correction glides and does not jump. */
typedef struct Sprite {
    float x, y;
    uint32_t age;
} Sprite;

typedef struct Spark {
    int frames_left;
} Spark;

View view_open(const Game *game) {
    View view = {.game = game, .effects = create_world()};
    view.commands = varve_commands_create(view.effects);
    view.sprite = VARVE_COMPONENT_WITH(game->world, VARVE_LOCAL, Sprite);
    view.spark = VARVE_COMPONENT(view.effects, Spark);
    return view;
}

void view_close(const View *view) {
    varve_world_destroy(view->effects);
}

/* An entity that a rollback made again, or brought back to life, has no sprite yet. */
static void move_sprites(View *view) {
    varve_world *world = view->game->world;
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        const Position at = *VARVE_GET_AS(Position, world, entity, view->game->position);
        if (!varve_has(world, entity, view->sprite)) {
            varve_add(world, entity, view->sprite, &(Sprite){(float)at.x, (float)at.y, 0});
        }
        Sprite *sprite = VARVE_GET_MUT_AS(Sprite, world, entity, view->sprite);
        sprite->x += ((float)at.x - sprite->x) / 2;
        sprite->y += ((float)at.y - sprite->y) / 2;
        if (++sprite->age > view->oldest_sprite) {
            view->oldest_sprite = sprite->age;
        }
    }
}

static void fade(varve_iter *it, varve_commands *commands, void *user) {
    (void)user;
    Spark *sparks = VARVE_WRITE_AS(Spark, it, 0);
    for (size_t i = 0; i < it->count; i++) {
        if (--sparks[i].frames_left == 0) {
            varve_defer_destroy(commands, it->entities[i]);
        }
    }
}

void view_draw(View *view, const varve_snapshot *confirmed) {
    move_sprites(view);

    /* Effects follow confirmed frames, so none plays twice, or for a hit that was only predicted. */
    const Match *match = varve_snapshot_resource(confirmed, "Match");
    for (; view->rocks_shown < match->rocks_shot; view->rocks_shown++) {
        for (int i = 1; i <= SPARKS_PER_ROCK; i++, view->sparks_made++) {
            varve_spawn(view->effects, &(varve_value){view->spark, &(Spark){10 * i}}, 1);
        }
    }
    const varve_query *sparks =
        varve_query_get(view->effects, &(varve_query_desc){.terms = {{view->spark, VARVE_WRITE}}});
    varve_each(varve_query_iter(sparks), view->commands, fade, NULL);
}
