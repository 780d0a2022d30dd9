#include "serialize/prefab/update.h"

#include "serialize/prefab/keys.h"

typedef struct visit {
    bool is_over;
    const varve_baseline *baseline;
    varve_obstacle obstacle;
} visit;

static bool is_under_way(const varve_linker *linker, varve_entity prefab) {
    const visit *begun = varve_draft_recall(&linker->visits, prefab);
    return begun && !begun->is_over;
}

varve_obstacle varve_resolve_stub(varve_linker *linker, varve_entity root) {
    const varve_stub *stub = varve_linker_own(linker, root, VARVE_STUB_TYPE);
    if (!varve_stub_is_root(stub)) {
        return (varve_obstacle){0};
    }
    const varve_entity prefab = varve_find_prefab(linker, stub->prefab.text);
    if (!prefab || is_under_way(linker, prefab)) {
        return (varve_obstacle){root, prefab != 0};
    }
    varve_obstacle obstacle;
    const varve_baseline *baseline = varve_visit_prefab(linker, prefab, &obstacle);
    if (baseline) {
        varve_expand(linker, root, baseline);
    }
    return obstacle;
}

static void visit_source(varve_linker *linker, varve_entity entity) {
    const varve_part *part = varve_part_of(linker, entity);
    const varve_entity prefab = part ? varve_prefab_of_root(linker, part->root) : 0;
    if (prefab && is_under_way(linker, prefab)) {
        varve_place_name outer, inner;
        VARVE_DRAFT_FAIL(&linker->draft, VARVE_ERR_CYCLE, "the prefab %s would contain itself, through %s",
                         varve_linker_place(linker, prefab, outer),
                         varve_linker_place(linker, part->root, inner));
    } else if (prefab) {
        varve_visit_prefab(linker, prefab, &(varve_obstacle){0});
    }
}

/* The list is made first, since a visit may change this prefab. */
static varve_obstacle visit_contents(varve_linker *linker, varve_entity prefab) {
    varve_draft *draft = &linker->draft;
    varve_entity_list nested = {0};
    for (varve_entity each = prefab; each; each = varve_draft_next_below(draft, prefab, each)) {
        if (varve_linker_own(linker, each, VARVE_LINK_TYPE) ||
            varve_linker_own(linker, each, VARVE_STUB_TYPE)) {
            VARVE_DRAFT_PUSH(draft, &nested, each);
        }
    }
    varve_obstacle first = {0};
    for (size_t i = 0; i < nested.count && varve_linker_ok(linker); i++) {
        const varve_obstacle obstacle = varve_resolve_stub(linker, nested.items[i]);
        first = first.stub ? first : obstacle;
        if (!obstacle.stub) {
            visit_source(linker, nested.items[i]);
        }
    }
    return first;
}

const varve_baseline *varve_visit_prefab(varve_linker *linker, varve_entity prefab,
                                         varve_obstacle *obstacle) {
    visit *made = varve_draft_recall(&linker->visits, prefab);
    if (!made && linker->depth == VARVE_MAX_PREFAB_DEPTH) {
        varve_place_name place;
        VARVE_DRAFT_FAIL(&linker->draft, VARVE_ERR_LIMIT,
                         "the prefab %s is nested past the limit of %d prefabs",
                         varve_linker_place(linker, prefab, place), VARVE_MAX_PREFAB_DEPTH);
    }
    if (!made && (made = varve_draft_remember(&linker->draft, &linker->visits, prefab, sizeof *made))) {
        linker->depth++;
        made->obstacle = visit_contents(linker, prefab);
        made->baseline = made->obstacle.stub ? NULL : varve_publish(linker, prefab);
        made->is_over = true;
        linker->depth--;
    }
    *obstacle = made ? made->obstacle : (varve_obstacle){0};
    return made && varve_linker_ok(linker) ? made->baseline : NULL;
}

void varve_update_all(varve_linker *linker) {
    linker->visits = (varve_map){0};
    const varve_entity_list prefabs = varve_linker_holders(linker, VARVE_BASELINE_TYPE);
    for (size_t i = 0; i < prefabs.count; i++) {
        if (varve_draft_is_alive(&linker->draft, prefabs.items[i])) {
            varve_visit_prefab(linker, prefabs.items[i], &(varve_obstacle){0});
        }
    }
    const varve_entity_list stubs = varve_linker_holders(linker, VARVE_STUB_TYPE);
    for (size_t i = 0; i < stubs.count; i++) {
        varve_resolve_stub(linker, stubs.items[i]);
    }
}

varve_status varve_update_instances(varve_world *world) {
    varve_linker linker;
    varve_status status = varve_linker_begin(&linker, world, "update instances");
    if (status != VARVE_OK) {
        return status;
    }
    varve_update_all(&linker);
    status = varve_draft_commit(&linker.draft);
    if (varve_took_effect(status) && varve_linker_peek(&linker, world)) {
        varve_redirect_references(&linker, NULL, 0);
        if (varve_draft_close(&linker.draft) != VARVE_OK) {
            status = VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                                "instances are up to date, but fields still wait for their prefabs: %s",
                                varve_last_error(world)->message);
        }
    }
    return varve_world_end(world, status);
}
