/* Turns the instances in a captured level into stubs, and leaves its named prefabs out. A part is written
 * only if it overrides something, or if something that is written lies under it or refers to it. */
#include "core/world/id_types.h"
#include "serialize/content/ids.h"
#include "serialize/content/unknown.h"
#include "serialize/prefab/differences.h"
#include "serialize/prefab/hooks.h"
#include "serialize/prefab/keys.h"
#include "serialize/prefab/rows.h"
#include "serialize/prefab/update.h"
#include "storage/base/hash.h"

#include <stdlib.h>

typedef VARVE_VECTOR(varve_string) string_list;

/* What is known about a row. */
typedef struct entry {
    varve_entity entity;
    varve_entity prefab; /* the named one that it belongs to, and is left out with; or 0 */
    varve_id id;
    struct entry *root; /* of its instance, if it is to be a stub */
    varve_stub stub;    /* but for its lists, while those are gathered here */
    string_list fields, without, removed;
    VARVE_VECTOR(varve_pin) orphans;
    VARVE_VECTOR(const varve_difference *) differences;
    bool is_stub, is_kept;
} entry;

typedef struct packing {
    varve_linker linker;
    varve_content *content;
    const varve_prefabs *prefabs;
    varve_loose_row *rows;
    entry *entries; /* by row */
    size_t count;
    varve_map entry_of; /* by entity */
    const varve_component_desc *stub_type;
    VARVE_VECTOR(entry *) pending; /* kept, but what they need is not yet */
} packing;

static varve_loose_row *row_of(const packing *work, const entry *each) {
    return &work->rows[each - work->entries];
}

static entry *parent_of(const packing *work, const entry *each) {
    const int32_t parent = row_of(work, each)->parent;
    return parent < 0 ? NULL : &work->entries[parent];
}

/* ---- Finding the entities ---- */

static bool is_being_saved(const packing *work, varve_entity prefab) {
    for (size_t i = 0; i < work->prefabs->own_root_count; i++) {
        if (varve_draft_contains(&work->linker.draft, prefab, work->prefabs->roots.items[i])) {
            return true;
        }
    }
    return false;
}

static bool is_away(const varve_loose_row *row) {
    return row->cells.count > 0 && strcmp(row->cells.items->type->name, VARVE_AWAY_NAME) == 0;
}

/* Every entity of a level has an id, and comes after its parent. */
static void find_entities(packing *work) {
    varve_linker *linker = &work->linker;
    const varve_content_list *ids = varve_content_ids(work->content);
    if (!varve_map_reserve(&linker->draft.memory, &work->entry_of, work->count, "a level")) {
        return;
    }
    for (size_t number = 0; number < work->count; number++) {
        entry *each = &work->entries[number];
        const entry *parent = parent_of(work, each);
        each->id = varve_listed_id(ids, number);
        each->entity = is_away(&work->rows[number]) ? 0 : varve_find_id(linker->world, each->id);
        if (varve_linker_own(linker, each->entity, VARVE_PREFAB_NAME_TYPE) &&
            !is_being_saved(work, each->entity)) {
            each->prefab = each->entity;
        } else if (parent) {
            each->prefab = parent->prefab;
        }
        varve_map_insert(&work->entry_of, each->entity, each);
    }
}

/* ---- Overrides ---- */

static void note_difference(packing *work, entry *root, const varve_difference *difference) {
    varve_linker *linker = &work->linker;
    const varve_override *override = &difference->override;
    entry *each = varve_draft_recall(&work->entry_of, override->entity);
    if (override->kind == VARVE_OVERRIDE_CHILD_REMOVED) {
        const varve_id key =
            varve_key_of(linker, varve_prefab_of_root(linker, root->entity), override->source);
        VARVE_DRAFT_PUSH(&linker->draft, &root->removed, (varve_string){varve_key_text(linker, key), 0});
    } else if (each && override->source) {
        each->stub.moved |= override->kind == VARVE_OVERRIDE_PARENT;
        each->stub.ordered |= override->kind == VARVE_OVERRIDE_ORDER;
        if (difference->type && !varve_shared_value(linker, each->entity, difference->type)) {
            VARVE_DRAFT_PUSH(&linker->draft, &each->without, (varve_string){override->path, 0});
        }
        VARVE_DRAFT_PUSH(&linker->draft, &each->differences, difference);
    }
}

/* An instance of what is no longer a prefab is saved in full. */
static void find_overrides(packing *work, entry *root) {
    varve_linker *linker = &work->linker;
    const varve_entity prefab = varve_prefab_of_root(linker, root->entity);
    const char *name = varve_prefab_name(linker->world, prefab);
    varve_differences found = {
        .linker = linker, .baseline = varve_baseline_of(linker, prefab), .root = root->entity};
    if (!found.baseline || !(name || varve_has(linker->world, prefab, VARVE_PREFAB))) {
        return;
    }
    root->stub.prefab.text = name ? name : varve_key_text(linker, varve_id_of(linker->world, prefab));
    for (varve_walk walk = varve_walk_from(linker->world, root->entity); varve_walk_next(&walk);) {
        const varve_baseline_node *node =
            varve_node_of_part(linker, found.baseline, root->entity, walk.entity);
        entry *part = node ? varve_draft_recall(&work->entry_of, walk.entity) : NULL;
        if (part) {
            part->is_stub = true;
            part->root = root;
            part->stub.part.text =
                part == root ? NULL : varve_key_text(linker, varve_key_of(linker, prefab, node->entity));
        }
    }
    varve_find_differences(&found, root->entity, true);
    for (size_t i = 0; i < found.list.count; i++) {
        note_difference(work, root, &found.list.items[i]);
    }
}

/* Whether a part has an override of this kind: at exactly this path, or with `within`, inside it. */
static bool has_override(const entry *part, varve_override_kind kind, const char *path, bool within) {
    for (size_t i = 0; i < part->differences.count; i++) {
        const varve_override *override = &part->differences.items[i]->override;
        const size_t skipped = kind == VARVE_OVERRIDE_TOGGLED ? strlen(VARVE_SWITCH_PREFIX) : 0;
        if (override->kind == kind &&
            (within ? varve_path_is_within(override->path, path)
                    : strcmp(varve_true_name(override->path + skipped), path) == 0)) {
            return true;
        }
    }
    return false;
}

/* Lists the leaves that a part overrides in a cell, and makes the rest initial. Returns whether it is needed.
 */
static bool trim_cell(packing *work, entry *part, varve_loose_cell *cell) {
    varve_linker *linker = &work->linker;
    const varve_type *type = varve_content_type(cell->type);
    const varve_type *known = varve_storage_lookup(&linker->world->storage, type->desc.name);
    const varve_outline *outline = varve_outline_of(linker, type);
    const bool is_whole = (known && !varve_is_shared(linker, known, part == part->root)) ||
                          has_override(part, VARVE_OVERRIDE_ADDED, outline->name, false);
    cell->is_off = cell->is_off && has_override(part, VARVE_OVERRIDE_TOGGLED, outline->name, false);
    if (!is_whole && !cell->is_off && !has_override(part, VARVE_OVERRIDE_FIELD, outline->name, true) &&
        !has_override(part, VARVE_OVERRIDE_ORPHAN, outline->name, true)) {
        return false;
    }
    for (size_t i = 0; known != linker->id && i < outline->leaves.count; i++) {
        const varve_leaf *leaf = &outline->leaves.items[i];
        if (is_whole || !leaf->field || has_override(part, VARVE_OVERRIDE_FIELD, leaf->path, false)) {
            VARVE_DRAFT_PUSH(&linker->draft, &part->fields, (varve_string){leaf->path, 0});
        } else {
            memcpy(cell->value + leaf->offset, (const char *)type->initial + leaf->offset, leaf->field->size);
        }
    }
    return true;
}

/* Returns whether the part needs a line for its own sake. A load gives it its derived id and VARVE_PREFAB. */
static bool trim_part(packing *work, entry *part) {
    varve_linker *linker = &work->linker;
    varve_loose_row *row = row_of(work, part);
    const char *prefab_tag = varve_describe(linker->world, VARVE_PREFAB)->name;
    size_t count = 0, implied = 1;
    for (size_t i = 0; i < row->cells.count; i++) {
        row->cells.items[count] = row->cells.items[i];
        implied += strcmp(row->cells.items[i].type->name, prefab_tag) == 0;
        count += trim_cell(work, part, &row->cells.items[count]);
    }
    row->cells.count = count;
    size_t pin_count;
    const varve_pin *pins = varve_pins_of(linker, part->entity, &pin_count);
    for (size_t i = 0; i < pin_count; i++) {
        if (*varve_text_of(pins[i].value)) {
            VARVE_DRAFT_PUSH(&linker->draft, &part->orphans, pins[i]);
        }
    }
    return part->differences.count > 0 || count > implied ||
           part->id != varve_derived_id(linker, part->entity);
}

static void add_strings(varve_draft *draft, string_list *to, varve_list from) {
    for (size_t i = 0; i < varve_count_of(from); i++) {
        VARVE_DRAFT_PUSH(draft, to, ((const varve_string *)from.items)[i]);
    }
}

/* A stub that was never expanded is saved as it came, with any edits since. */
static void keep_stub(packing *work, entry *each, const varve_stub *stub) {
    varve_linker *linker = &work->linker;
    varve_loose_row *row = row_of(work, each);
    each->is_stub = true;
    each->stub = *stub;
    each->root = varve_stub_is_root(stub) ? each
                 : stub->of               ? varve_draft_recall(&work->entry_of, stub->of)
                                          : NULL;
    add_strings(&linker->draft, &each->without, stub->without);
    add_strings(&linker->draft, &each->removed, stub->removed);
    for (size_t i = 0; i < varve_count_of(stub->orphans); i++) {
        VARVE_DRAFT_PUSH(&linker->draft, &each->orphans, ((const varve_pin *)stub->orphans.items)[i]);
    }
    size_t count = 0;
    for (size_t i = 0; i < row->cells.count; i++) {
        const varve_loose_cell cell = row->cells.items[count] = row->cells.items[i];
        const varve_type *type = varve_content_type(cell.type);
        const varve_outline *outline = varve_outline_of(linker, type);
        count += cell.type != work->stub_type;
        for (size_t j = 0;
             cell.type != work->stub_type && !varve_type_is_id(type) && j < outline->leaves.count; j++) {
            const varve_leaf *leaf = &outline->leaves.items[j];
            if (!leaf->field || varve_stub_gives(stub->fields, type, leaf, cell.value)) {
                VARVE_DRAFT_PUSH(&linker->draft, &each->fields, (varve_string){leaf->path, 0});
            }
        }
    }
    row->cells.count = count;
}

/* ---- Choosing the rows ---- */

static void keep(packing *work, entry *each) {
    if (each && !each->is_kept) {
        each->is_kept = true;
        VARVE_DRAFT_PUSH(&work->linker.draft, &work->pending, each);
    }
}

static varve_entity keep_target(varve_entity reference, void *user) {
    packing *work = user;
    keep(work, &work->entries[reference - 1]);
    return reference;
}

static void keep_targets(packing *work, const varve_component_desc *type, const void *value) {
    if (varve_content_type(type)->shape.has_entities) {
        varve_shape_remap(&varve_content_type(type)->shape, (void *)value, 1, keep_target, work);
    }
}

/* Leaves of an entity in a named prefab only a stub that stands for it, with the same id in every level. */
static void make_reference(packing *work, entry *each) {
    varve_linker *linker = &work->linker;
    varve_loose_row *row = row_of(work, each);
    const char *name = varve_prefab_name(linker->world, each->prefab);
    const varve_id key = each->entity == each->prefab ? 0 : varve_key_of(linker, each->prefab, each->entity);
    each->is_stub = true;
    each->stub = (varve_stub){
        .prefab.text = name, .part.text = key ? varve_key_text(linker, key) : NULL, .reference = true};
    each->id = varve_hash_pair(key, varve_hash(name, strlen(name)));
    while (varve_find_id(linker->world,
                         each->id)) { /* a stub that was given children, and so was never replaced */
        each->id = varve_hash_pair(each->id, 1);
    }
    row->parent = -1;
    for (size_t i = 0; i < row->cells.count; i++) {
        if (varve_type_is_id(varve_content_type(row->cells.items[i].type))) {
            *row->cells.items = (varve_loose_cell){row->cells.items[i].type, (char *)&each->id, false};
        }
    }
    row->cells.count = 1;
}

static void choose_rows(packing *work) {
    varve_linker *linker = &work->linker;
    for (entry *each = work->entries; each < work->entries + work->count; each++) {
        const varve_part *part = each->prefab ? NULL : varve_part_of(linker, each->entity);
        const varve_stub *stub =
            each->prefab ? NULL : varve_linker_own(linker, each->entity, VARVE_STUB_TYPE);
        const entry *parent = parent_of(work, each);
        if (stub) {
            keep_stub(work, each, stub);
        } else if (part && part->root == each->entity) {
            find_overrides(work, each);
        }
        if (!each->prefab &&
            (stub || !each->is_stub || trim_part(work, each) || (parent && parent->stub.ordered))) {
            keep(work, each);
        }
    }
    for (size_t i = 0; i < work->content->resources.count; i++) {
        keep_targets(work, work->content->resources.items[i].type, work->content->resources.items[i].values);
    }
    while (work->pending.count > 0) {
        entry *each = work->pending.items[--work->pending.count];
        const varve_loose_row *row = row_of(work, each);
        if (each->prefab) {
            make_reference(work, each);
        }
        keep(work, parent_of(work, each));
        for (size_t i = 0; i < row->cells.count; i++) {
            keep_targets(work, row->cells.items[i].type, row->cells.items[i].value);
        }
    }
}

/* ---- Writing stubs ---- */

static int by_text(const void *left, const void *right) {
    return strcmp(varve_text_of(*(const varve_string *)left), varve_text_of(*(const varve_string *)right));
}

static varve_string keep_string(packing *work, varve_string string) {
    const size_t length = strlen(varve_text_of(string));
    const char *copy = length > 0 ? varve_content_take_text(work->content, string.text, length) : NULL;
    varve_linker_check(&work->linker, copy || length == 0 ? VARVE_OK : varve_content_status(work->content));
    return (varve_string){copy, 0};
}

/* A copy in the content of a list whose items are `width` strings each, sorted by the first. */
static varve_list keep_list(packing *work, const void *items, size_t count, size_t width) {
    varve_string *copy = count > 0 ? varve_content_take(work->content, count * width, sizeof *copy) : NULL;
    if (!copy) {
        varve_linker_check(&work->linker, count == 0 ? VARVE_OK : varve_content_status(work->content));
        return (varve_list){0};
    }
    for (size_t i = 0; i < count * width; i++) {
        copy[i] = keep_string(work, ((const varve_string *)items)[i]);
    }
    qsort(copy, count, width * sizeof *copy, by_text);
    return (varve_list){copy, count, 0};
}

static void write_stub(packing *work, entry *each) {
    const entry *nearest = each;
    while (nearest && nearest->root != nearest) {
        nearest = parent_of(work, nearest);
    }
    varve_stub *stub = &each->stub;
    const bool names_root = each->root && each->root->is_kept && each->root != nearest;
    stub->of = names_root ? (varve_entity)(each->root - work->entries) + 1 : 0;
    stub->prefab = keep_string(work, stub->prefab);
    stub->part = keep_string(work, stub->part);
    stub->fields = keep_list(work, each->fields.items, each->fields.count, 1);
    stub->without = keep_list(work, each->without.items, each->without.count, 1);
    stub->removed = keep_list(work, each->removed.items, each->removed.count, 1);
    stub->orphans =
        keep_list(work, each->orphans.items, each->orphans.count, sizeof(varve_pin) / sizeof(varve_string));
    VARVE_DRAFT_PUSH(&work->linker.draft, &row_of(work, each)->cells,
                     (varve_loose_cell){work->stub_type, (char *)stub, false});
}

static void find_stub_type(packing *work) {
    for (size_t i = 0; i < work->content->types.count; i++) {
        if (strcmp(work->content->types.items[i]->name, VARVE_STUB_NAME) == 0) {
            work->stub_type = work->content->types.items[i];
        }
    }
    if (!work->stub_type &&
        varve_linker_check(
            &work->linker,
            varve_content_add_type(work->content, &varve_prefab_types[VARVE_STUB_TYPE], &work->stub_type))) {
        varve_content_open_initial(work->stub_type);
    }
}

/* Stubs that stand for prefabs come last, since the prefabs' slots are no part of the level. */
static void write_rows(packing *work) {
    varve_draft *draft = &work->linker.draft;
    VARVE_VECTOR(uint32_t) order = {0};
    VARVE_VECTOR(varve_numbered_id) references = {0};
    for (uint32_t number = 0; number < work->count; number++) {
        entry *each = &work->entries[number];
        if (each->is_kept && each->is_stub) {
            write_stub(work, each);
        }
        if (each->is_kept && each->stub.reference && !parent_of(work, each)) {
            VARVE_DRAFT_PUSH(draft, &references, (varve_numbered_id){each->id, number});
        } else if (each->is_kept) {
            VARVE_DRAFT_PUSH(draft, &order, number);
        }
    }
    if (references.count > 1) {
        qsort(references.items, references.count, sizeof *references.items, varve_compare_numbered_ids);
    }
    for (size_t i = 0; i < references.count; i++) {
        VARVE_DRAFT_PUSH(draft, &order, references.items[i].number);
    }
    if (varve_draft_ok(draft)) {
        varve_linker_check(&work->linker,
                           varve_rows_write(draft, work->content, work->rows, order.items, order.count));
    }
}

static bool has_any(const varve_linker *linker, varve_prefab_type type) {
    return varve_count(linker->world, (varve_component){linker->types[type]->id}) > 0;
}

varve_status varve_pack_level(varve_world *world, varve_content *content) {
    packing work = {
        .content = content, .prefabs = varve_prefabs_of(world), .count = content->view.entity_count};
    varve_linker *linker = &work.linker;
    if (!varve_linker_peek(linker, world) || work.count == 0 ||
        !(has_any(linker, VARVE_LINK_TYPE) || has_any(linker, VARVE_PREFAB_NAME_TYPE) ||
          has_any(linker, VARVE_STUB_TYPE))) {
        return VARVE_OK;
    }
    if ((work.rows = varve_rows_read(&linker->draft, content)) &&
        (work.entries = varve_draft_take(&linker->draft, work.count, sizeof *work.entries))) {
        find_stub_type(&work);
        find_entities(&work);
    }
    if (varve_linker_ok(linker) && work.entries) {
        choose_rows(&work);
        write_rows(&work);
    }
    return varve_draft_close(&linker->draft);
}
