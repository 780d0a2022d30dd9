#include "view.h"

enum {
    SPARKS_PER_BLAST = 4
};

typedef struct Sprite {
    float x, y;
    uint32_t age;
} Sprite;

typedef struct Spark {
    Blast source;
    float seconds_left;
} Spark;

/* ---- In the game's world ---- */

static varve_verdict add_sprites(varve_context *context, varve_iter *it) {
    const View *view = context->user;
    for (size_t i = 0; i < it->count; i++) {
        varve_defer_add(context->commands, it->entities[i], view->sprite, NULL);
    }
    return VARVE_CONTINUE;
}

/* The game moves 60 times a second. Its sprites move in every frame, between its last two positions. */
static varve_verdict interpolate(varve_context *context, varve_iter *it) {
    const View *view = context->user;
    Position *room = varve_scratch_take(context->scratch, it->count, sizeof *room, 0);
    const Position *from = varve_read_snapshot(it, 0, view->previous, room, it->count * sizeof *room);
    const Position *to = VARVE_READ_AS(Position, it, 0);
    Sprite *sprites = VARVE_WRITE_AS(Sprite, it, 1);
    for (size_t i = 0; i < it->count; i++) {
        sprites[i].x = (float)from[i].x + (float)(to[i].x - from[i].x) * context->blend;
        sprites[i].y = (float)from[i].y + (float)(to[i].y - from[i].y) * context->blend;
        sprites[i].age++;
    }
    return VARVE_CONTINUE;
}

/* It is exclusive, so it runs on the thread that a renderer would need. */
static varve_verdict draw(varve_context *context) {
    View *view = context->user;
    for (varve_iter it = varve_query_iter(context->query); varve_next(&it);) {
        const Sprite *sprites = VARVE_READ_AS(Sprite, &it, 0);
        for (size_t i = 0; i < it.count; i++) {
            view->oldest_sprite = sprites[i].age > view->oldest_sprite ? sprites[i].age : view->oldest_sprite;
        }
    }
    return VARVE_CONTINUE;
}

static void put_out_sparks(const View *view, Blast source) {
    for (varve_entity each = 0; (each = varve_next_entity(view->effects, each));) {
        Spark *spark = VARVE_GET_MUT_AS(Spark, view->effects, each, view->spark);
        if (spark->source.x == source.x && spark->source.y == source.y) {
            spark->seconds_left = 0;
        }
    }
}

/* A blast plays at once, though its frame is only predicted. However often that is replayed, it arrives once,
 * and if it turns out not to have happened it is withdrawn. */
static varve_verdict play_blasts(varve_context *context) {
    View *view = context->user;
    const varve_events withdrawn = varve_context_withdrawn(context, view->game->blast);
    for (size_t i = 0; i < withdrawn.count; i++, view->blasts_cut++) {
        put_out_sparks(view, ((const Blast *)withdrawn.items)[i]);
    }
    const varve_events blasts = varve_context_receive(context, view->game->blast);
    for (size_t i = 0; i < blasts.count; i++, view->blasts_played++) {
        for (int spark = 1; spark <= SPARKS_PER_BLAST; spark++) {
            const Spark value = {((const Blast *)blasts.items)[i], 0.1F * (float)spark};
            varve_spawn(view->effects, &(varve_value){view->spark, &value}, 1);
        }
    }
    return VARVE_CONTINUE;
}

/* ---- In the world of effects ---- */

static varve_verdict fade(varve_context *context, varve_iter *it) {
    Spark *sparks = VARVE_WRITE_AS(Spark, it, 0);
    for (size_t i = 0; i < it->count; i++) {
        sparks[i].seconds_left -= context->delta;
        if (sparks[i].seconds_left <= 0) {
            varve_defer_destroy(context->commands, it->entities[i]);
        }
    }
    return VARVE_CONTINUE;
}

/* ---- The view ---- */

void view_open(View *view, const Game *game) {
    *view = (View){.game = game, .effects = create_world()};
    view->sprite = VARVE_COMPONENT_WITH(game->world, VARVE_LOCAL, Sprite);
    varve_system_desc systems[] = {
        {.name = "add sprites",
         .each = add_sprites,
         .query.terms = {{game->position, VARVE_READ}, {view->sprite, VARVE_WITHOUT}}},
        {.name = "play blasts", .run = play_blasts, .receives = {game->blast}},
        {.name = "interpolate",
         .phase = VARVE_PHASE_RENDER,
         .each = interpolate,
         .query.terms = {{game->position, VARVE_READ}, {view->sprite, VARVE_WRITE}}},
        {.name = "draw",
         .phase = VARVE_PHASE_RENDER,
         .run = draw,
         .exclusive = true,
         .query.terms = {{view->sprite, VARVE_READ}}},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        systems[i].user = view;
        systems[i].local = true;
        varve_system_add(game->world, &systems[i]);
    }
    view->spark = VARVE_COMPONENT(view->effects, Spark);
    varve_system_add(
        view->effects,
        &(varve_system_desc){.name = "fade", .each = fade, .query.terms = {{view->spark, VARVE_WRITE}}});
}

void view_draw(View *view, const varve_snapshot *previous, double seconds) {
    view->previous = previous;
    varve_step_local(view->game->world, seconds);
    varve_step(view->effects, seconds);
}

void view_close(const View *view) {
    varve_world_destroy(view->effects);
}
