/* Edits of entities, components and the scene. */
#include "tests/model/scene/model.h"

varve_entity scene_choose_parent(scene_model *m) {
    const actor *any = scene_choose_actor(m);
    const uint32_t choice = scene_below(m, 8);
    return choice == 0 || !any ? 0 : choice < 5 && m->now.root ? m->now.root : any->entity;
}

static role choose_role(scene_model *m) {
    return (role)scene_below(m, m->main.ids[SPARE].id ? ROLE_COUNT : SPARE);
}

static bool is_light(role which) {
    return which == LIGHT || which == SPOT || which == RECT;
}

static void give(actor *who, role which, int32_t number) {
    if (is_light(which) && !who->has[LIGHT]) {
        who->has[LIGHT] = true;
        who->numbers[LIGHT] = 0;
    }
    who->has[which] = true;
    who->numbers[which] = number;
}

static void take_away(actor *who, role which) {
    const bool takes_group = is_light(which) && who->has[which];
    FOR_ROLES(each) {
        who->has[each] &= each != which && !(takes_group && is_light(each));
    }
}

static void spawn(scene_model *m) {
    const role which = choose_role(m);
    const int32_t number = (int32_t)scene_below(m, 1000);
    role_value room;
    const varve_value value = {m->main.ids[which], role_value_make(&room, which, number)};
    varve_entity made;
    if (m->now.count < MOST_ACTORS && TRY_MAKE(m, made = varve_spawn(m->main.world, &value, 1))) {
        give(cast_add(&m->now, (actor){.entity = made}), which, number);
    }
}

/* A scene that is behind may not have unmarked a former root or a copy of one, which would then take over. */
static void prepare_to_lose_root(scene_model *m) {
    if (m->may_be_behind) {
        scene_catch_up(m);
    }
}

static void destroy(scene_model *m) {
    const actor *who = scene_choose_actor(m);
    if (who && cast_is_under(&m->now, m->now.root, who->entity)) {
        prepare_to_lose_root(m);
    }
    if (who && TRY(m, VARVE_OK, varve_destroy(m->main.world, who->entity))) {
        cast_destroy(&m->now, who->entity);
    }
}

static void set_parent(scene_model *m) {
    actor *who = scene_choose_actor(m);
    const varve_entity parent = scene_choose_parent(m);
    if (who && !cast_is_under(&m->now, parent, who->entity) &&
        TRY(m, VARVE_OK, varve_set_parent(m->main.world, who->entity, parent))) {
        who->parent = parent;
    }
}

static void set_value(scene_model *m) {
    actor *who = scene_choose_actor(m);
    const role which = choose_role(m);
    const int32_t number = (int32_t)scene_below(m, 1000);
    role_value room;
    const void *value = role_value_make(&room, which, number);
    const bool has_rival = who && ((which == SPOT && who->has[RECT]) || (which == RECT && who->has[SPOT]));
    if (who && TRY(m, has_rival ? VARVE_ERR_EXISTS : VARVE_OK,
                   varve_set(m->main.world, who->entity, m->main.ids[which], value))) {
        give(who, which, number);
    }
}

static void remove_value(scene_model *m) {
    actor *who = scene_choose_actor(m);
    const role which = choose_role(m);
    if (who && TRY(m, VARVE_OK, varve_remove(m->main.world, who->entity, m->main.ids[which]))) {
        take_away(who, which);
    }
}

static void remove_everywhere(scene_model *m) {
    const role which = choose_role(m);
    const varve_query *query =
        varve_query_get(m->main.world, &(varve_query_desc){.terms = {{m->main.ids[which], VARVE_READ}}});
    if (TRY(m, VARVE_OK, varve_remove_all(m->main.world, query, m->main.ids[which]))) {
        FOR_ACTORS(each, &m->now) {
            if (!each->is_disabled && !each->is_prefab) {
                take_away(each, which);
            }
        }
    }
}

static void exchange_member(scene_model *m) {
    actor *who = scene_choose_actor(m);
    if (!who || !(who->has[SPOT] || who->has[RECT])) {
        return;
    }
    const role old = who->has[SPOT] ? SPOT : RECT, next = old == SPOT ? RECT : SPOT;
    const varve_value value = {m->main.ids[next], NULL};
    if (TRY(m, VARVE_OK, varve_reshape(m->main.world, who->entity, &value, 1, &m->main.ids[old], 1))) {
        who->has[old] = false;
        give(who, next, 0);
    }
}

static void set_tag(scene_model *m) {
    const actor *top = scene_choose_actor(m);
    const bool is_prefab = scene_one_in(m, 3), is_on = scene_one_in(m, 4);
    if (!top || !TRY(m, VARVE_OK,
                     is_prefab ? varve_set_prefab(m->main.world, top->entity, is_on)
                               : varve_set_enabled(m->main.world, top->entity, !is_on))) {
        return;
    }
    FOR_ACTORS(each, &m->now) {
        if (cast_is_under(&m->now, each->entity, top->entity)) {
            *(is_prefab ? &each->is_prefab : &each->is_disabled) = is_on;
        }
    }
}

/* The two subtrees have the same shape, so one walk of each pairs their entities. */
void scene_note_copy(scene_model *m, varve_entity source, varve_entity copy, varve_entity parent) {
    const varve_world *world = m->main.world;
    varve_walk copies = varve_walk_from(world, copy);
    for (varve_walk walk = varve_walk_from(world, source); varve_walk_next(&walk);) {
        walk.skip_children = walk.entity == copy;
        if (walk.entity != copy) {
            CHECK(varve_walk_next(&copies) && copies.depth == walk.depth);
            actor twin = *cast_find(&m->now, walk.entity);
            twin.entity = copies.entity;
            twin.parent = copies.entity == copy ? parent : varve_parent(world, copies.entity);
            cast_add(&m->now, twin);
        }
    }
}

static void clone_subtree(scene_model *m) {
    const actor *top = scene_choose_actor(m);
    const varve_entity parent = scene_choose_parent(m);
    varve_entity copy;
    if (top && m->now.count + cast_subtree_size(&m->now, top->entity) <= MOST_ACTORS &&
        TRY_MAKE(m, copy = varve_clone(m->main.world, top->entity, parent))) {
        scene_note_copy(m, top->entity, copy, parent);
    }
}

/* Mostly it gives a root to a scene that has none. */
static void set_root(scene_model *m) {
    const actor *who = scene_one_in(m, 8) ? NULL : scene_choose_actor(m);
    const varve_entity root = who ? who->entity : 0;
    if (!root) {
        prepare_to_lose_root(m);
    }
    if ((!m->now.root || scene_one_in(m, 6)) && TRY(m, who && who->is_prefab ? VARVE_ERR_ARGUMENT : VARVE_OK,
                                                    varve_scene_set_root(m->main.world, root))) {
        cast_set_root(&m->now, root);
    }
}

static void set_simulating(scene_model *m) {
    const bool is_on = m->is_in_play != scene_one_in(m, 4);
    if (TRY(m, m->now.root ? VARVE_OK : VARVE_ERR_MISSING,
            (is_on ? varve_simulation_begin : varve_simulation_end)(m->main.world))) {
        m->now.is_simulating = is_on;
    }
}

static void clear(scene_model *m) {
    if (scene_one_in(m, 4) && TRY(m, VARVE_OK, varve_world_clear(m->main.world))) {
        m->now = (cast){0};
    }
}

const scene_operation scene_edit_operations[] = {SCENE_OPERATION(spawn, 14),
                                                 SCENE_OPERATION(destroy, 4),
                                                 SCENE_OPERATION(set_parent, 20),
                                                 SCENE_OPERATION(set_value, 14),
                                                 SCENE_OPERATION(remove_value, 4),
                                                 SCENE_OPERATION(remove_everywhere, 1),
                                                 SCENE_OPERATION(exchange_member, 3),
                                                 SCENE_OPERATION(set_tag, 4),
                                                 SCENE_OPERATION(clone_subtree, 5),
                                                 SCENE_OPERATION(set_root, 12),
                                                 SCENE_OPERATION(set_simulating, 3),
                                                 SCENE_OPERATION(clear, 1),
                                                 {0}};
