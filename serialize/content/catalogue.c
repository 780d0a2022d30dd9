#include "serialize/content/catalogue.h"
#include "storage/types/shape_check.h"

#include "serialize/content/unknown.h"
#include "storage/base/hash.h"

#include <stdio.h>
#include <stdlib.h>

bool varve_catalogue_count(varve_catalogue *catalogue, const varve_type *type, size_t value_count) {
    varve_memory *memory = catalogue->space.memory;
    if (!VARVE_RESERVE(memory, &catalogue->by_id, (size_t)type->id + 1, "capturing content")) {
        return false;
    }
    while (catalogue->by_id.count <= type->id) {
        VARVE_APPEND(&catalogue->by_id, NULL);
    }
    varve_catalogue_entry **entry = &catalogue->by_id.items[type->id];
    if (!*entry) {
        if (!VARVE_RESERVE(memory, &catalogue->entries, catalogue->entries.count + 1, "capturing content") ||
            !(*entry = varve_workspace_take(&catalogue->space, 1, sizeof **entry, VARVE_PLAIN_ALIGN))) {
            return false;
        }
        **entry = (varve_catalogue_entry){.type = type, .name = varve_true_name(type->desc.name)};
        VARVE_APPEND(&catalogue->entries, *entry);
    }
    (*entry)->value_count += value_count;
    return true;
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(varve_catalogue_entry *const *)left)->name,
                  (*(varve_catalogue_entry *const *)right)->name);
}

/* Stand-ins go by their true names, except where types would then share one. */
static void choose_names(varve_catalogue *catalogue) {
    varve_catalogue_entry **entries = catalogue->entries.items;
    const size_t count = catalogue->entries.count;
    if (count < 2) {
        return;
    }
    qsort(entries, count, sizeof *entries, by_name);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && by_name(&entries[first], &entries[end]) == 0;) {
            end++;
        }
        for (size_t i = first; end - first > 1 && i < end; i++) {
            entries[i]->name = entries[i]->type->desc.name;
        }
    }
    qsort(entries, count, sizeof *entries, by_name);
}

static bool is_unsaved(const varve_type *type) {
    return type->desc.flags & VARVE_UNSAVED;
}

static bool is_opaque(const varve_type *type) {
    return type->desc.size > 0 && type->desc.field_count == 0;
}

/* The alignment that a compiler would give this field. That of a string or list with an adapter is a guess.
 */
static size_t alignment_of(const varve_field *field) {
    if (field->kind == VARVE_STRING || field->kind == VARVE_LIST) {
        return (size_t)1 << varve_lowest_bit(field->size / field->count | sizeof(uint64_t));
    }
    size_t align = varve_kind_is_scalar(field->kind) ? field->size / field->count : 1;
    for (size_t i = 0; i < field->field_count; i++) {
        const size_t inner = alignment_of(&field->fields[i]);
        align = VARVE_MAX(align, inner);
    }
    return align;
}

static int by_offset(const void *left, const void *right) {
    const size_t a = (*(const varve_field *const *)left)->offset,
                 b = (*(const varve_field *const *)right)->offset;
    return (a > b) - (a < b);
}

/* Sets *found if a struct has a gap that is too wide to be padding. False after reporting. */
static bool find_undeclared(const varve_workspace *space, const varve_field *parent, bool *found) {
    const varve_field **sorted =
        varve_workspace_take(space, parent->field_count, sizeof *sorted, VARVE_PLAIN_ALIGN);
    if (!sorted) {
        return false;
    }
    for (size_t i = 0; i < parent->field_count; i++) {
        sorted[i] = &parent->fields[i];
    }
    qsort(sorted, parent->field_count, sizeof *sorted, by_offset);
    size_t end = 0;
    for (size_t i = 0; i < parent->field_count; i++) {
        *found |= sorted[i]->offset - end >= alignment_of(sorted[i]);
        end = sorted[i]->offset + sorted[i]->size;
        if (varve_field_content(sorted[i]) == VARVE_STRUCT && !find_undeclared(space, sorted[i], found)) {
            return false;
        }
    }
    const varve_field element = {
        .kind = VARVE_STRUCT, .fields = parent->fields, .field_count = parent->field_count};
    *found |= (parent->kind == VARVE_LIST ? parent->item_size : parent->size / parent->count) - end >=
              alignment_of(&element);
    return true;
}

/* What hooks manage is in no field, so a type that has both is saved only in part. The file says so. */
static varve_status declare_lost_members(varve_catalogue *catalogue, varve_catalogue_entry *entry,
                                         varve_content *content) {
    if (varve_type_has_hooks(entry->type) && entry->type->desc.size > 0 &&
        !find_undeclared(&catalogue->space, &entry->type->shape.whole, &entry->loses_members)) {
        return VARVE_ERR_MEMORY;
    }
    if (!entry->loses_members) {
        return VARVE_OK;
    }
    /* A name near the limit is cut short, and two may then be equal. They come in order. */
    char name[VARVE_MAX_SAVED_NAME + 1];
    snprintf(name, sizeof name, VARVE_MEMBERS_PREFIX "%.*s", (int)(sizeof name - sizeof VARVE_MEMBERS_PREFIX),
             entry->name);
    if (catalogue->last_partial && strcmp(catalogue->last_partial, name) == 0) {
        return VARVE_OK;
    }
    const varve_status status = varve_content_add_dropped(content, name);
    catalogue->last_partial = status == VARVE_OK ? content->dropped.items[content->dropped.count - 1] : NULL;
    return status;
}

static varve_status refuse_loss(const varve_catalogue *catalogue, varve_host *host) {
    char names[128];
    size_t length = 0, count = 0, shown = 0;
    for (size_t i = 0; i < catalogue->entries.count; i++) {
        const varve_catalogue_entry *entry = catalogue->entries.items[i];
        if (entry->is_ignored) {
            continue;
        }
        if (entry->type->lacks_initial) {
            return VARVE_FAIL(
                host, VARVE_ERR_MISSING,
                "'%.90s' was registered from JSON that omits some of its fields, which would be saved "
                "as zero: register the game's type, or use VARVE_SAVE_LOSSY",
                entry->name);
        }
        if (is_opaque(entry->type) && !is_unsaved(entry->type) && count++ == shown &&
            (shown == 0 || length + strlen(entry->name) < sizeof names - 32)) {
            length += (size_t)snprintf(names + length, sizeof names - length, "%s'%.90s'",
                                       shown++ ? ", " : "", entry->name);
        }
    }
    if (count == 0) {
        return VARVE_OK;
    }
    if (count > shown) {
        snprintf(names + length, sizeof names - length, " and %zu more", count - shown);
    }
    return VARVE_FAIL(
        host, VARVE_ERR_ARGUMENT,
        "%s %s no fields and would be lost: declare them, or use VARVE_UNSAVED or VARVE_SAVE_LOSSY", names,
        count == 1 ? "has" : "have");
}

varve_status varve_catalogue_publish(varve_catalogue *catalogue, varve_content *content, bool allows_loss) {
    choose_names(catalogue);
    varve_status status = allows_loss ? VARVE_OK : refuse_loss(catalogue, content->memory.host);
    for (size_t i = 0; status == VARVE_OK && i < catalogue->entries.count; i++) {
        varve_catalogue_entry *entry = catalogue->entries.items[i];
        /* A level does not name what is left out on purpose, which comes and goes as the game runs. */
        if (entry->is_ignored || (content->view.is_level && is_unsaved(entry->type))) {
            continue;
        }
        if (is_opaque(entry->type) || is_unsaved(entry->type)) {
            status = varve_content_add_dropped(content, entry->name);
            continue;
        }
        varve_component_desc desc = varve_type_describe_values(entry->type);
        desc.name = entry->name;
        if ((status = varve_content_add_type(content, &desc, &entry->saved)) == VARVE_OK &&
            (status = declare_lost_members(catalogue, entry, content)) == VARVE_OK) {
            status = varve_conversion_plan(
                &entry->conversion, &catalogue->space,
                &(varve_plan_desc){.to = varve_content_type(entry->saved), .from = entry->type});
        }
    }
    return status;
}

bool varve_catalogue_report(const varve_catalogue *catalogue, varve_notes *notes) {
    bool ok = true;
    for (size_t i = 0; ok && i < catalogue->entries.count; i++) {
        const varve_catalogue_entry *entry = catalogue->entries.items[i];
        if (!entry->saved && !entry->is_ignored) {
            ok = varve_notes_add(notes,
                                 (varve_note){VARVE_NOTE_DROPPED, entry->name, NULL, entry->value_count});
        } else if (entry->nulled_count > 0) {
            ok = varve_notes_add(
                notes, (varve_note){VARVE_NOTE_REFERENCES_NULLED, entry->name, NULL, entry->nulled_count});
        }
        if (ok && entry->loses_members) {
            ok = varve_notes_add(
                notes, (varve_note){VARVE_NOTE_MEMBERS_DROPPED, entry->name, NULL, entry->value_count});
        }
    }
    return ok;
}

const varve_catalogue_entry *varve_catalogue_named(const varve_catalogue *catalogue, const char *name) {
    const uint64_t hash = varve_hash(name, strlen(name));
    for (size_t i = 0; i < catalogue->entries.count; i++) {
        const varve_catalogue_entry *entry = catalogue->entries.items[i];
        if (entry->type->name_hash == hash && strcmp(entry->type->desc.name, name) == 0) {
            return entry;
        }
    }
    return NULL;
}

void varve_catalogue_discard(varve_catalogue *catalogue) {
    VARVE_DISCARD(catalogue->space.memory, &catalogue->by_id);
    VARVE_DISCARD(catalogue->space.memory, &catalogue->entries);
}
