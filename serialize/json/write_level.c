/* Lays out a level so that a merge by lines is right. An entity is one line, and the lines are in the order
 * of their ids. So no line ever moves, no two look alike, and entities that two people add land apart.
 *
 * A long entity or resource takes several lines, or a small edit would be a large diff. The revision covers
 * all of those, and nothing else. */
#include "serialize/json/writer.h"
#include "storage/base/hash.h"

enum {
    MOST_LEAVES_IN_A_LINE = 256
};

/* ---- What is long ---- */

/* Stops once the count is too high for a line. */
static void count_leaves(const varve_place *place, size_t *count) {
    *count += varve_place_is_leaf(place);
    for (size_t i = 0, parts = varve_place_part_count(place); i < parts && *count <= MOST_LEAVES_IN_A_LINE;
         i++) {
        const varve_place part = varve_place_part(place, i);
        count_leaves(&part, count);
    }
}

static void count_value(varve_json_writer *to, const varve_content_column *column, size_t row, uint32_t owner,
                        void *count) {
    const varve_place value = varve_json_place_in(column, row);
    (void)to, (void)owner;
    count_leaves(&value, count);
}

/* ---- The revision. It takes entities by their ids, since an edit elsewhere changes their numbers. ---- */

static uint64_t id_of(const varve_json_writer *to, int64_t number) {
    return number < 0 ? 0 : varve_listed_id(to->ids, (size_t)number);
}

static uint64_t digest_place(const varve_json_writer *to, const varve_place *place) {
    if (!varve_place_is_leaf(place)) {
        uint64_t hash = 0;
        for (size_t i = 0, count = varve_place_part_count(place); i < count; i++) {
            const varve_place part = varve_place_part(place, i);
            hash = varve_hash_pair(hash, digest_place(to, &part));
        }
        return hash;
    }
    if (varve_kind_is_scalar(place->kind)) {
        const uint64_t bits = varve_place_bits(place);
        return place->kind == VARVE_ENTITY ? id_of(to, (int64_t)bits - 1) : bits;
    }
    size_t length;
    const char *text = varve_place_text(place, &length);
    return varve_hash(text, length);
}

static void digest_value(varve_json_writer *to, const varve_content_column *column, size_t row,
                         uint32_t owner, void *user) {
    const varve_place value = varve_json_place_in(column, row);
    uint64_t *hash = user;
    (void)owner;
    *hash = varve_hash_pair(*hash + varve_content_type(column->type)->name_hash, digest_place(to, &value));
}

static uint64_t digest_entity(varve_json_writer *to, uint32_t number, varve_json_position position) {
    const int32_t parent = to->view->parents ? to->view->parents[number] : -1;
    uint64_t hash =
        varve_hash_pair(varve_hash_pair(id_of(to, number), id_of(to, parent)), id_of(to, position.after)) +
        position.is_last;
    const varve_content_column name = varve_json_name_of(to, number);
    if (name.type) {
        digest_value(to, &name, 0, number, &hash);
    }
    varve_json_each_value(to, number, digest_value, &hash);
    size_t count;
    const uint32_t *off = varve_lists_of(&to->off, number, &count);
    for (size_t i = 0; i < count; i++) {
        hash += varve_content_type(to->view->off[off[i]].column.type)->name_hash;
    }
    return hash;
}

static void find_long(varve_json_writer *to, varve_json_level *level) {
    const varve_content_view *view = to->view;
    bool *is_long = level->is_long;
    uint64_t sum = 0;
    for (uint32_t number = 0; number < view->entity_count; number++) {
        size_t count = 0;
        varve_json_each_value(to, number, count_value, &count);
        if ((*is_long++ = count > MOST_LEAVES_IN_A_LINE)) {
            level->revision =
                varve_json_revision_from(sum += digest_entity(to, number, level->positions[number]));
        }
    }
    for (size_t i = 0; i < view->resource_count; i++) {
        size_t count = 0;
        count_value(to, &view->resources[i], 0, VARVE_OWNER_RESOURCE, &count);
        if ((*is_long++ = count > MOST_LEAVES_IN_A_LINE)) {
            digest_value(to, &view->resources[i], 0, VARVE_OWNER_RESOURCE, &sum);
            level->revision = varve_json_revision_from(sum);
        }
    }
}

/* ---- The order ---- */

/* `latest` has room for the last child so far of each entity, after that of the roots. */
static void find_positions(const varve_content_view *view, int32_t *latest, varve_json_position *positions) {
    memset(latest, 0xff, (view->entity_count + 1) * sizeof *latest);
    for (size_t number = 0; number < view->entity_count; number++) {
        int32_t *last = &latest[view->parents ? view->parents[number] + 1 : 0];
        positions[number] = (varve_json_position){.after = *last, .is_last = *last >= 0};
        if (*last >= 0) {
            positions[*last].is_last = false;
        }
        *last = (int32_t)number;
    }
}

bool varve_json_plan_level(varve_json_writer *to, const varve_workspace *space, varve_json_level *level) {
    const size_t count = to->view->entity_count;
    assert(count == (to->ids ? to->ids->count : 0));
    int32_t *latest = varve_workspace_take(space, count + 1, sizeof *latest, VARVE_PLAIN_ALIGN);
    if (!latest || !(level->order = varve_sort_ids(to->ids, space)) ||
        !(level->positions =
              varve_workspace_take(space, count, sizeof *level->positions, VARVE_PLAIN_ALIGN)) ||
        !(level->is_long = varve_workspace_take(space, count + to->view->resource_count, sizeof(bool), 1))) {
        return false;
    }
    find_positions(to->view, latest, level->positions);
    find_long(to, level);
    return true;
}
