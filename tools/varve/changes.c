/* One change is filled in as the walk goes down, and handed to the listener wherever the sides part. */
#include "tools/varve/changes.h"

#include "tools/varve/components.h"
#include "tools/varve/console.h"
#include "tools/varve/rising_run.h"

#include <varve/checksum.h>

#include <stdlib.h>
#include <string.h>

typedef struct search {
    const pairing *pairs;
    const document *before, *after;
    change_listener *listener;
    void *user;
    change found;
    bool any;
} search;

static void tell(search *work, change_kind kind) {
    change *found = &work->found;
    found->kind = kind;
    work->listener(found, work->user);
    work->any = true;
    found->values[BEFORE] = found->values[AFTER] = (value){0};
    found->words[BEFORE].length = found->words[AFTER].length = 0;
}

/* Empties the words if they are the same. */
static bool words_differ(text words[2]) {
    if (words[BEFORE].length != words[AFTER].length ||
        (words[AFTER].length &&
         memcmp(words[BEFORE].letters, words[AFTER].letters, words[AFTER].length) != 0)) {
        return true;
    }
    words[BEFORE].length = words[AFTER].length = 0;
    return false;
}

static bool same_entity(const search *work, uint32_t before, uint32_t after) {
    if (before == NO_ENTITY || after == NO_ENTITY) {
        return before == after;
    }
    if (work->pairs->by_handle) {
        return work->before->view->handles[before] == work->after->view->handles[after];
    }
    const bool was_dead = before >= work->before->top, is_dead = after >= work->after->top;
    return was_dead || is_dead ? was_dead == is_dead : work->pairs->partners[BEFORE][before] == after;
}

/* Two entities may have one path, if siblings share a name. Their ids then tell them apart. `words` holds how
 * each is spelt. Returns whether it added to them. */
static bool tell_namesakes_apart(const search *work, text words[2], uint32_t before, uint32_t after) {
    const size_t length = words[AFTER].length;
    if (words_differ(words)) {
        return false;
    }
    words[BEFORE].length = words[AFTER].length = length;
    text_add(&words[BEFORE], " (#");
    text_add(&words[AFTER], " (#");
    document_add_id(&words[BEFORE], work->before, before);
    document_add_id(&words[AFTER], work->after, after);
    text_add(&words[BEFORE], ")");
    /* Without handles, the two may even have one number. */
    const size_t id_length = words[AFTER].length - length;
    const bool is_same_id =
        words[BEFORE].length == words[AFTER].length + 1 &&
        memcmp(words[BEFORE].letters + length, words[AFTER].letters + length, id_length) == 0;
    text_add(&words[AFTER], is_same_id ? ", another entity)" : ")");
    return true;
}

/* Leaves words for a reference that has changed, if its two values would read the same. */
static void spell_moved_reference(search *work, const value *before, const value *after) {
    text *words = work->found.words;
    value_add_text(&words[BEFORE], before, SIZE_MAX);
    value_add_text(&words[AFTER], after, SIZE_MAX);
    if (!tell_namesakes_apart(work, words, value_entity(before), value_entity(after))) {
        words[BEFORE].length = words[AFTER].length = 0;
    }
}

/* Values of one kind go by their bits. Others go by their spelling, so a widened 3 is still 3. */
static bool same_leaf(search *work, const value *before, const value *after) {
    const varve_kind kind = before->field.kind;
    if (kind == after->field.kind && !value_is_sequence(before) && !value_is_sequence(after)) {
        if (kind == VARVE_ENTITY) {
            const bool is_same = same_entity(work, value_entity(before), value_entity(after));
            if (!is_same) {
                spell_moved_reference(work, before, after);
            }
            return is_same;
        }
        if (kind != VARVE_ENUM) {
            size_t before_length, after_length;
            const char *first = value_bytes(before, &before_length),
                       *second = value_bytes(after, &after_length);
            return before_length == after_length && memcmp(first, second, after_length) == 0;
        }
    }
    value_add_text(&work->found.words[BEFORE], before, SIZE_MAX);
    value_add_text(&work->found.words[AFTER], after, SIZE_MAX);
    return !words_differ(work->found.words);
}

/* Looks first where the field most likely is. */
static value member_named(const value *whole, const char *name, size_t likely) {
    for (size_t i = 0, count = whole->field.field_count; i < count; i++) {
        if (strcmp(whole->field.fields[(likely + i) % count].name, name) == 0) {
            return value_part(whole, (likely + i) % count);
        }
    }
    return (value){0};
}

static void compare_values(search *work, const value *before, const value *after);

static void compare_member(search *work, const char *name, const value *before, const value *after) {
    text *path = &work->found.field;
    const size_t length = path->length;
    text_add(path, ".");
    text_add(path, name);
    compare_values(work, before, after);
    path->length = length;
}

static void compare_structs(search *work, const value *before, const value *after) {
    for (size_t i = 0; i < before->field.field_count; i++) {
        const value old = value_part(before, i), now = member_named(after, old.field.name, i);
        compare_member(work, old.field.name, &old, &now);
    }
    for (size_t i = 0; i < after->field.field_count; i++) {
        const value now = value_part(after, i), old = member_named(before, now.field.name, i);
        if (!old.file) {
            compare_member(work, now.field.name, &old, &now);
        }
    }
}

static void compare_sequences(search *work, const value *before, const value *after) {
    const size_t before_count = value_part_count(before), after_count = value_part_count(after);
    const size_t length = work->found.field.length;
    for (size_t i = 0; i < before_count || i < after_count; i++) {
        const value old = i < before_count ? value_part(before, i) : (value){0};
        const value now = i < after_count ? value_part(after, i) : (value){0};
        text_print(&work->found.field, "[%zu]", i);
        compare_values(work, &old, &now);
        work->found.field.length = length;
    }
}

static void compare_values(search *work, const value *before, const value *after) {
    if (value_is_struct(before) && value_is_struct(after)) {
        compare_structs(work, before, after);
    } else if (value_is_sequence(before) && value_is_sequence(after)) {
        compare_sequences(work, before, after);
    } else if (!before->file || !after->file || !same_leaf(work, before, after)) {
        work->found.values[BEFORE] = *before;
        work->found.values[AFTER] = *after;
        tell(work, !before->file ? CHANGE_ADDED : !after->file ? CHANGE_REMOVED : CHANGE_CHANGED);
    }
}

/* The order of two lists' next names, where NULL is a list's end. */
static int next_in_order(const char *before, const char *after) {
    return !before ? 1 : !after ? -1 : strcmp(before, after);
}

/* `before` is NULL for a component that is new, whose switch is worth telling only if it is off. */
static void compare_switches(search *work, const component_walk *before, const component_walk *after) {
    const bool was_off = before && component_is_off(before), is_off = component_is_off(after);
    if (was_off != is_off) {
        text_add(&work->found.words[BEFORE], !before ? "" : was_off ? "off" : "on");
        text_add(&work->found.words[AFTER], is_off ? "off" : "on");
        tell(work, CHANGE_SWITCHED);
    }
}

static void compare_components(search *work, component_walk before, component_walk after) {
    component_next(&before);
    component_next(&after);
    while (before.column || after.column) {
        const char *old_name = before.column ? before.column->type->name : NULL;
        const char *new_name = after.column ? after.column->type->name : NULL;
        const int order = next_in_order(old_name, new_name);
        const value old = order <= 0 ? component_value(&before) : (value){0};
        const value now = order >= 0 ? component_value(&after) : (value){0};
        work->found.component = order <= 0 ? old_name : new_name;
        compare_values(work, &old, &now);
        if (order >= 0) {
            compare_switches(work, order == 0 ? &before : NULL, &after);
            component_next(&after);
        }
        if (order <= 0) {
            component_next(&before);
        }
    }
    work->found.component = NULL;
}

static void compare_types(search *work) {
    const varve_content_view *before = work->before->view, *after = work->after->view;
    for (size_t i = 0, k = 0; i < before->type_count && k < after->type_count;) {
        const int order = strcmp(before->types[i]->name, after->types[k]->name);
        if (order == 0) {
            work->found.component = after->types[k]->name;
            type_add_text(&work->found.words[BEFORE], before->types[i]);
            type_add_text(&work->found.words[AFTER], after->types[k]);
            if (words_differ(work->found.words)) {
                tell(work, CHANGE_TYPE);
            }
        }
        i += order <= 0;
        k += order >= 0;
    }
}

static void compare_dropped(search *work) {
    const varve_content_view *before = work->before->view, *after = work->after->view;
    for (size_t i = 0, k = 0; i < before->dropped_count || k < after->dropped_count;) {
        const int order = next_in_order(i < before->dropped_count ? before->dropped[i] : NULL,
                                        k < after->dropped_count ? after->dropped[k] : NULL);
        if (order != 0) {
            work->found.component = order < 0 ? before->dropped[i] : after->dropped[k];
            text_add(&work->found.words[order < 0 ? BEFORE : AFTER], "left out");
            text_add(&work->found.words[order < 0 ? AFTER : BEFORE], "not left out");
            tell(work, CHANGE_DROPPED);
        }
        i += order <= 0;
        k += order >= 0;
    }
}

/* Marks the children that stayed with their parent, but are outside the longest run that kept its order. */
static bool *find_reordered(const search *work) {
    const document *after = work->after;
    const uint32_t *partners = work->pairs->partners[AFTER];
    bool *moved = allocate(after->top, sizeof *moved);
    uint32_t *stayers = allocate(after->top, sizeof *stayers);
    size_t *old_numbers = allocate(after->top, sizeof *old_numbers);
    for (uint32_t parent = 0; parent < after->top; parent++) {
        size_t count = 0;
        for (uint32_t i = 0; i < after->child_count[parent]; i++) {
            const uint32_t child = after->order[after->first_child[parent] + i], old = partners[child];
            if (old != NO_ENTITY && document_parent(work->before, old) == partners[parent]) {
                stayers[count] = child;
                old_numbers[count++] = old;
            }
        }
        bool *is_in_run = count > 1 ? find_rising_run(old_numbers, count) : NULL;
        for (size_t i = 0; is_in_run && i < count; i++) {
            moved[stayers[i]] = !is_in_run[i];
        }
        free(is_in_run);
    }
    free(stayers);
    free(old_numbers);
    return moved;
}

static void add_parent(text *out, const document *file, uint32_t number) {
    const uint32_t parent = document_parent(file, number);
    text_add(out, parent == file->top ? "none" : "@");
    document_add_path(out, file, parent);
}

static void add_place_among_siblings(text *out, const document *file, uint32_t number) {
    const uint32_t parent = document_parent(file, number);
    const uint32_t *siblings = file->order + file->first_child[parent];
    size_t low = 0;
    for (size_t high = file->child_count[parent]; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(siblings[middle] <= number ? &low : &high) = middle;
    }
    text_print(out, "child %zu", low + 1);
}

static void compare_entity(search *work, uint32_t number, bool reordered) {
    const uint32_t *partners = work->pairs->partners[AFTER], old = partners[number];
    component_walk before = {0};
    text *words = work->found.words;
    work->found.number = number;
    if (old == NO_ENTITY) {
        tell(work, CHANGE_CREATED);
    } else {
        before = components_of(work->before, old);
        if (document_parent(work->before, old) != partners[document_parent(work->after, number)]) {
            add_parent(&words[BEFORE], work->before, old);
            add_parent(&words[AFTER], work->after, number);
            tell_namesakes_apart(work, words, document_parent(work->before, old),
                                 document_parent(work->after, number));
            tell(work, CHANGE_REPARENTED);
        } else if (reordered) {
            add_place_among_siblings(&words[BEFORE], work->before, old);
            add_place_among_siblings(&words[AFTER], work->after, number);
            tell(work, CHANGE_REORDERED);
        }
    }
    compare_components(work, before, components_of(work->after, number));
}

static void compare_entities(search *work) {
    work->found.side = BEFORE;
    for (uint32_t number = 0; number < work->before->top; number++) {
        if (work->pairs->partners[BEFORE][number] == NO_ENTITY) {
            work->found.number = number;
            tell(work, CHANGE_DESTROYED);
        }
    }
    work->found.side = AFTER;
    bool *reordered = find_reordered(work);
    for (uint32_t number = 0; number < work->after->top; number++) {
        compare_entity(work, number, reordered[number]);
        progress_show("comparing", number, work->after->top);
    }
    free(reordered);
    work->found.number = NO_ENTITY;
}

/* Checksums cover row order and the handles to come, which content does not show. */
static bool compare_history(search *work, const options *given) {
    uint64_t whole[2], present[2];
    for (int side = BEFORE; side <= AFTER; side++) {
        varve_world *world = document_load(&work->pairs->files[side], given);
        if (!world) {
            document_complain(&work->pairs->files[side]);
            return false;
        }
        whole[side] = varve_checksum(world, 0);
        present[side] = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
        varve_world_destroy(world);
    }
    if (whole[BEFORE] != whole[AFTER]) {
        text_add(&work->found.words[AFTER], present[BEFORE] != present[AFTER] ? "the order of rows differs"
                                                                              : "the handles to come differ");
        tell(work, CHANGE_HISTORY);
    }
    return true;
}

bool changes_find(const pairing *pairs, const options *given, change_listener *listener, void *user) {
    search work = {.pairs = pairs,
                   .before = &pairs->files[BEFORE],
                   .after = &pairs->files[AFTER],
                   .listener = listener,
                   .user = user,
                   .found = {.side = AFTER, .number = NO_ENTITY}};
    compare_types(&work);
    compare_dropped(&work);
    compare_components(&work, resources_of(work.before), resources_of(work.after));
    compare_entities(&work);
    const bool finished = work.any || !pairs->by_handle || compare_history(&work, given);
    text_release(&work.found.field);
    text_release(&work.found.words[BEFORE]);
    text_release(&work.found.words[AFTER]);
    return finished;
}

const char *change_name(change_kind kind) {
    static const char *const names[] = {"created", "destroyed", "reparented", "reordered",
                                        "added",   "removed",   "changed",    "type",
                                        "dropped", "history",   "switched"};
    return names[kind];
}

void change_add_place(text *out, const change *found) {
    text_escape(out, found->component ? found->component : "");
    text_escape_bytes(out, found->field.letters, found->field.length, "");
}

void change_add_side(text *out, const change *found, int side, size_t stop) {
    const value *shown = &found->values[side];
    if (!shown->file || (shown->field.kind == VARVE_ENTITY && found->words[side].length > 0)) {
        text_add_bytes(out, found->words[side].letters, found->words[side].length);
    } else if (shown->field.size > 0) {
        value_add_text(out, shown, stop);
    }
}
