#include "serialize/content/catalogue.h"

#include "serialize/content/unknown.h"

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

static varve_status refuse_loss(const varve_catalogue *catalogue, varve_host *host) {
    char names[128];
    size_t length = 0, count = 0, shown = 0;
    for (size_t i = 0; i < catalogue->entries.count; i++) {
        const varve_catalogue_entry *entry = catalogue->entries.items[i];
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
        if (is_opaque(entry->type) || is_unsaved(entry->type)) {
            status = varve_content_add_dropped(content, entry->name);
            continue;
        }
        varve_component_desc desc = varve_type_describe_values(entry->type);
        desc.name = entry->name;
        if ((status = varve_content_add_type(content, &desc, &entry->saved)) == VARVE_OK) {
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
        if (!entry->saved) {
            ok = varve_notes_add(notes,
                                 (varve_note){VARVE_NOTE_DROPPED, entry->name, NULL, entry->value_count});
        } else if (entry->nulled_count > 0) {
            ok = varve_notes_add(
                notes, (varve_note){VARVE_NOTE_REFERENCES_NULLED, entry->name, NULL, entry->nulled_count});
        }
    }
    return ok;
}

void varve_catalogue_discard(varve_catalogue *catalogue) {
    VARVE_DISCARD(catalogue->space.memory, &catalogue->by_id);
    VARVE_DISCARD(catalogue->space.memory, &catalogue->entries);
}
