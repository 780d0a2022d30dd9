/* Observers, stack listeners and removal readers, many at a time, against plain lists of them. */
#include "tests/support/fixture.h"

enum {
    MOST = 600,
    STEPS = 2000,
    SUBJECTS = 3
};

typedef struct crowd crowd;

typedef struct member {
    crowd *all;
    uint32_t id; /* 0 once it has ended */
    uint32_t events;
    size_t subject; /* from 1, or 0 for any */
} member;

struct crowd {
    uint64_t random;
    member members[MOST];
    size_t count;
    const member *heard[4 * MOST];
    size_t heard_count;
};

static size_t below(crowd *all, size_t limit) {
    all->random = all->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(all->random >> 33) % limit;
}

static member *enrol(crowd *all, uint32_t events) {
    all->members[all->count] = (member){all, 0, events, below(all, SUBJECTS + 1)};
    return &all->members[all->count++];
}

static void hear(const member *who) {
    CHECK(who->all->heard_count < LENGTH(who->all->heard));
    who->all->heard[who->all->heard_count++] = who;
}

/* From `at` on, those were heard that want this event of these subjects, a bit for each. Returns their end.
 */
static size_t expect_round(const crowd *all, size_t at, uint32_t event, uint32_t subjects) {
    for (const member *each = all->members; each < all->members + all->count; each++) {
        if (each->id && (each->events & event) && ((subjects | 1) >> each->subject & 1)) {
            CHECK(at < all->heard_count && all->heard[at] == each);
            at++;
        }
    }
    return at;
}

static void on_notice(const varve_notice *notice, void *user) {
    (void)notice;
    hear(user);
}

WORLD_TEST(callback_order, observers_of_several_components_run_in_the_order_added) {
    static crowd all;
    all = (crowd){.random = 1};
    const varve_component types[] = {{0}, f->health, f->position, f->buffer}; /* as a death announces them */
    for (size_t step = 0; step < STEPS; step++) {
        if (all.count < MOST && below(&all, 4) == 0) {
            member *added = enrol(&all, (uint32_t)(1 + below(&all, 15)) * VARVE_ON_ADD);
            const varve_observer_desc desc = {.events = added->events,
                                              .component = types[added->subject],
                                              .callback = on_notice,
                                              .user = added};
            CHECK((added->id = varve_observe(f->world, &desc).id) != 0);
        } else if (all.count > 0 && below(&all, 2) == 0) {
            member *ended = &all.members[below(&all, all.count)];
            varve_unobserve(f->world, (varve_observer){ended->id});
            ended->id = 0;
        }
        const size_t one = 1 + below(&all, SUBJECTS - 1), other = one + 1 + below(&all, SUBJECTS - one);
        all.heard_count = 0;
        const varve_entity entity =
            varve_spawn(f->world, (varve_value[]){{types[one], NULL}, {types[other], NULL}}, 2);
        size_t at = expect_round(&all, 0, VARVE_ON_ADD, 1U << one);
        CHECK_EQ(expect_round(&all, at, VARVE_ON_ADD, 1U << other), all.heard_count);

        all.heard_count = 0;
        CHECK_OK(f->world, varve_destroy(f->world, entity));
        at = expect_round(&all, 0, VARVE_ON_DESTROY, 1U << one | 1U << other);
        at = expect_round(&all, at, VARVE_ON_REMOVE, 1U << one);
        CHECK_EQ(expect_round(&all, at, VARVE_ON_REMOVE, 1U << other), all.heard_count);
    }
}

static void on_change(const varve_stack_change *change, void *user) {
    (void)change;
    hear(user);
}

WORLD_TEST(callback_order, listeners_of_one_stack_and_of_any_run_in_the_order_added) {
    static crowd all;
    all = (crowd){.random = 2};
    varve_entity stacks[SUBJECTS + 1] = {0};
    for (size_t i = 1; i <= SUBJECTS; i++) {
        stacks[i] = varve_spawn(f->world, &(varve_value){varve_stack_component(f->world), NULL}, 1);
    }
    for (size_t step = 0; step < STEPS; step++) {
        if (all.count < MOST && below(&all, 4) == 0) {
            member *added = enrol(&all, 1);
            const varve_stack_listener_desc desc = {stacks[added->subject], on_change, added};
            CHECK((added->id = varve_stack_listen(f->world, &desc).id) != 0);
        } else if (all.count > 0 && below(&all, 2) == 0) {
            member *ended = &all.members[below(&all, all.count)];
            varve_stack_unlisten(f->world, (varve_stack_listener){ended->id});
            ended->id = 0;
        }
        const size_t subject = 1 + below(&all, SUBJECTS);
        all.heard_count = 0;
        CHECK_OK(f->world, varve_stack_set_size(f->world, stacks[subject], (int64_t)step + 2));
        CHECK_EQ(expect_round(&all, 0, 1, 1U << subject), all.heard_count);
    }
}

WORLD_TEST(callback_order, a_death_reaches_the_readers_of_its_components_among_many) {
    const varve_component types[] = {{0}, f->health, f->buffer, f->position, f->velocity, f->score, f->enemy};
    varve_removals *readers[LENGTH(types)];
    for (size_t i = 0; i < LENGTH(types); i++) {
        readers[i] = varve_removals_create(f->world, types[i]);
    }
    for (size_t left = LENGTH(types); left > 0; left--) {
        const varve_entity entity =
            varve_spawn(f->world, (varve_value[]){{f->health, NULL}, {f->buffer, NULL}}, 2);
        CHECK_OK(f->world, varve_destroy(f->world, entity));
        for (size_t i = 0; i < left; i++) {
            CHECK_EQ(varve_removals_next(readers[i]), i < 3 ? entity : 0);
            CHECK_EQ(varve_removals_next(readers[i]), 0);
        }
        varve_removals_destroy(readers[left - 1]);
    }
}
