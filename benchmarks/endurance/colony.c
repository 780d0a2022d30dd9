#include "benchmarks/endurance/colony.h"

#include <stdio.h>

enum {
    DRIFTERS = 512,   /* the first slots, which move in every frame */
    FAMILY = 8,       /* a parent is the first of so many slots, and never dies */
    CHANGES = 12,     /* in a frame */
    PACK_RARITY = 64, /* one in so many has a pack, and as many have a name */
    MOST_IN_A_PACK = 6
};

typedef struct Place {
    float x, y, z;
} Place;

typedef struct Drift {
    float x;
} Drift;

typedef struct Pack {
    varve_string label;
    varve_list items;
} Pack;

typedef struct Dice {
    uint64_t state;
} Dice;

typedef struct News {
    varve_entity about;
} News;

typedef struct Fever {
    float degrees;
} Fever;

typedef struct FriendOf {
    varve_entity other;
} FriendOf;

static uint32_t roll(Dice *dice, uint32_t sides) {
    dice->state = dice->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((dice->state >> 32) * sides >> 32);
}

/* Each of these draws what it sets afresh, so the colony's make-up is as steady as its size. */
static void draw_tags(const colony *game, Dice *dice, varve_entity entity) {
    const varve_component tag = game->tags[roll(dice, COLONY_TAGS)];
    if (roll(dice, 2)) {
        varve_set(game->world, entity, tag, NULL);
    } else {
        varve_remove(game->world, entity, tag);
    }
}

static void draw_belongings(const colony *game, Dice *dice, varve_entity entity) {
    char text[48];
    snprintf(text, sizeof text, "colonist %0*u", (int)roll(dice, 24), roll(dice, 1000000));
    varve_set_name(game->world, entity, roll(dice, PACK_RARITY) == 0 ? text : NULL);
    if (roll(dice, PACK_RARITY) == 0) {
        uint32_t items[MOST_IN_A_PACK] = {1, 2, 3};
        varve_set(game->world, entity, game->pack,
                  &(Pack){{.text = text}, {.items = items, .count = roll(dice, MOST_IN_A_PACK)}});
    } else {
        varve_remove(game->world, entity, game->pack);
    }
}

/* A sparse component, and a reference that goes when the friend dies. */
static void draw_fortune(const colony *game, Dice *dice, varve_entity entity) {
    if (roll(dice, PACK_RARITY) == 0) {
        varve_set(game->world, entity, game->fever, &(Fever){39});
    } else {
        varve_remove(game->world, entity, game->fever);
    }
    const varve_entity other = varve_entity_at(game->world, 1 + roll(dice, varve_slot(entity)));
    if (roll(dice, PACK_RARITY) == 0 && varve_referrers(game->world, other, game->friend_of, NULL, 0) < 2) {
        varve_link(game->world, entity, game->friend_of, other, NULL);
    } else {
        varve_remove(game->world, entity, game->friend_of);
    }
}

static void draw_parent(const colony *game, Dice *dice, varve_entity entity) {
    const uint32_t slot = varve_slot(entity), head = slot - (slot - 1) % FAMILY;
    if (slot != head) {
        varve_set_parent(game->world, entity, roll(dice, 2) ? varve_entity_at(game->world, head) : 0);
    }
}

static void give_birth(const colony *game, Dice *dice, uint32_t slot) {
    varve_value values[2 + COLONY_TAGS] = {{game->place, &(Place){(float)slot, 0, 0}}};
    size_t count = 1;
    if (slot <= DRIFTERS) {
        values[count++] = (varve_value){game->drift, NULL};
    }
    for (size_t i = 0; i < COLONY_TAGS; i++) {
        values[count].component = game->tags[i];
        count += roll(dice, 2);
    }
    const varve_entity entity = varve_spawn(game->world, values, count);
    draw_belongings(game, dice, entity);
    draw_fortune(game, dice, entity);
    draw_parent(game, dice, entity);
}

static varve_verdict churn(varve_context *context) {
    const colony *game = context->user;
    Dice dice = *(const Dice *)varve_resource(game->world, game->dice);
    for (int i = 0; i < CHANGES; i++) {
        const uint32_t slot = 1 + roll(&dice, game->size);
        const varve_entity entity = varve_entity_at(game->world, slot);
        if (i % 4 == 0 && (slot - 1) % FAMILY != 0) {
            varve_destroy(game->world, entity);
            give_birth(game, &dice, slot);
        } else if (i % 4 == 1) {
            draw_belongings(game, &dice, entity);
        } else if (i % 4 == 2) {
            draw_parent(game, &dice, entity);
            draw_fortune(game, &dice, entity);
        } else {
            draw_tags(game, &dice, entity);
            varve_context_send(context, game->news, &(News){entity});
        }
    }
    varve_resource_set(game->world, game->dice, &dice);
    return VARVE_CONTINUE;
}

static varve_verdict drift(varve_context *context, varve_iter *it) {
    Place *places = varve_write(it, 0);
    const Drift *drifts = varve_read(it, 1);
    for (size_t i = 0; i < it->count; i++) {
        places[i].y += (drifts[i].x + 1) * context->delta;
    }
    return VARVE_CONTINUE;
}

static varve_verdict answer_news(varve_context *context) {
    const colony *game = context->user;
    const varve_events events = varve_context_receive(context, game->news);
    for (size_t i = 0; i < events.count; i++) {
        varve_defer_set(context->commands, ((const News *)events.items)[i].about, game->place,
                        &(Place){0, 0, (float)context->frame});
    }
    return VARVE_CONTINUE;
}

/* A local system, as drawing is: it hears each piece of news once, whatever is rolled back. */
static varve_verdict show_news(varve_context *context) {
    colony *game = context->user;
    const varve_events events = varve_context_receive(context, game->news);
    for (size_t i = 0; i < events.count; i++) {
        const varve_entity about = ((const News *)events.items)[i].about;
        if (varve_slot(about) % PACK_RARITY == 0) {
            varve_defer_set(context->commands, about, game->portrait, &context->frame);
        }
    }
    game->news_shown += events.count;
    return VARVE_CONTINUE;
}

static void hear_death(const varve_notice *notice, void *game) {
    (void)notice;
    ((colony *)game)->deaths_heard++;
}

void colony_open(colony *game, varve_world *world, uint32_t size) {
    *game = (colony){.world = world, .size = size};
    game->place = VARVE_COMPONENT(world, Place, VARVE_FIELD(Place, x, VARVE_F32),
                                  VARVE_FIELD(Place, y, VARVE_F32), VARVE_FIELD(Place, z, VARVE_F32));
    game->drift = VARVE_COMPONENT(world, Drift, VARVE_FIELD(Drift, x, VARVE_F32));
    game->pack = VARVE_COMPONENT(world, Pack, VARVE_FIELD(Pack, label, VARVE_STRING),
                                 VARVE_LIST_FIELD(Pack, items, uint32_t, VARVE_U32));
    game->dice = VARVE_COMPONENT(world, Dice, VARVE_FIELD(Dice, state, VARVE_U64));
    game->news = VARVE_COMPONENT(world, News, VARVE_FIELD(News, about, VARVE_ENTITY));
    game->fever = VARVE_COMPONENT_WITH(world, VARVE_SPARSE, Fever, VARVE_FIELD(Fever, degrees, VARVE_F32));
    game->friend_of =
        VARVE_COMPONENT(world, FriendOf, VARVE_REFERENCE(FriendOf, other, VARVE_CLEANUP_REMOVE));
    game->portrait = varve_register(
        world, &(varve_component_desc){.name = "Portrait", .size = sizeof(uint64_t), .flags = VARVE_LOCAL});
    for (size_t i = 0; i < COLONY_TAGS; i++) {
        char name[16];
        snprintf(name, sizeof name, "Trade%zu", i);
        game->tags[i] = varve_register(world, &(varve_component_desc){.name = name});
    }
    const varve_system_desc systems[] = {
        {.name = "churn", .run = churn, .user = game, .exclusive = true, .sends = {game->news}},
        {.name = "drift",
         .each = drift,
         .query = {.terms = {{game->place, VARVE_WRITE}, {game->drift, VARVE_READ}}}},
        {.name = "answer", .run = answer_news, .user = game, .receives = {game->news}},
        {.name = "show", .run = show_news, .user = game, .receives = {game->news}, .local = true},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        varve_system_add(world, &systems[i]);
    }
    varve_observe(world,
                  &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = hear_death, .user = game});
}

void colony_populate(colony *game) {
    Dice dice = {1};
    for (uint32_t slot = 1; slot <= game->size; slot++) {
        give_birth(game, &dice, slot);
    }
    varve_resource_set(game->world, game->dice, &dice);
}
