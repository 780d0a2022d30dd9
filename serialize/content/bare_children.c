#include "serialize/content/bare_children.h"

#include "core/world/inherited_types.h"

/* What is known of an entity. */
enum {
    HAS_TAG = 1,
    IS_COVERED = 2, /* it or an ancestor has the setting that makes the tag inherited */
    IS_DECIDED = 4  /* IS_COVERED is final */
};

static bool has_type(const varve_content_view *view, const char *name) {
    for (size_t i = 0; i < view->type_count; i++) {
        if (strcmp(view->types[i]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void mark_holders(const varve_content_view *view, const char *name, uint8_t *facts, uint8_t fact) {
    for (const varve_content_block *block = view->blocks; block < view->blocks + view->block_count; block++) {
        for (size_t column = 0; column < block->column_count; column++) {
            const size_t count = strcmp(block->columns[column].type->name, name) == 0 ? block->count : 0;
            for (size_t row = 0; row < count; row++) {
                facts[block->entities[row]] |= fact;
            }
        }
    }
}

/* Decides the ancestors on the way too, so that all calls together take linear time. */
static bool is_covered(const int32_t *parents, uint8_t *facts, int32_t number) {
    int32_t top = number;
    while (top >= 0 && !(facts[top] & IS_DECIDED)) {
        top = parents[top];
    }
    const int answer = top >= 0 ? facts[top] & IS_COVERED : 0;
    for (; number != top; number = parents[number]) {
        facts[number] |= (uint8_t)(IS_DECIDED | answer);
    }
    return answer;
}

static bool note_kind(const varve_content_view *view, const varve_workspace *space, const char *tag,
                      const char *setting, varve_notes *notes) {
    uint8_t *facts = varve_workspace_take_zeroed(space, view->entity_count, 1);
    if (!facts) {
        return false;
    }
    mark_holders(view, tag, facts, HAS_TAG);
    mark_holders(view, setting, facts, IS_COVERED | IS_DECIDED);
    size_t count = 0;
    for (size_t number = 0; number < view->entity_count; number++) {
        const int32_t parent = view->parents[number];
        count += parent >= 0 && (facts[parent] & ~facts[number] & HAS_TAG) &&
                 !is_covered(view->parents, facts, (int32_t)number);
    }
    return count == 0 || varve_notes_add(notes, (varve_note){VARVE_NOTE_NOT_INHERITED, tag, NULL, count});
}

bool varve_note_bare_children(const varve_world *world, const varve_content *content,
                              const varve_workspace *space, varve_notes *notes) {
    const varve_content_view *view = &content->view;
    for (uint32_t kind = 0; view->parents && kind < VARVE_INHERITED_KINDS; kind++) {
        const char *tag = varve_describe(world, (varve_component){kind + 1})->name;
        if (has_type(view, tag) && !note_kind(view, space, tag, varve_inherited_names[kind][0], notes)) {
            return false;
        }
    }
    return true;
}
