/* Parses the notation. The text is read into a deep copy of the place, which replaces the original only on
 * success. The parser follows the type, so the text cannot make it recurse deeper than the fields nest. */
#include "storage/types/notation.h"

#include "storage/base/memory.h"
#include "storage/types/assign.h"
#include "storage/types/owned.h"
#include "storage/types/scalar.h"

typedef struct parser {
    const char *next; /* after a failure, where it is */
    const varve_allocator *allocator;
    varve_error *cause;
} parser;

static const char spaces[] = " \t\r\n";

static bool out_of_memory(varve_error *cause) {
    return VARVE_BECAUSE(cause, VARVE_ERR_MEMORY, "out of memory");
}

bool varve_place_assign_text(const varve_place *place, const varve_allocator *allocator, const char *letters,
                             size_t length, varve_error *cause) {
    const varve_string_adapter *adapter = place->field->string_adapter;
    if (adapter) {
        return adapter->set(place->data, letters, length, adapter->user) || out_of_memory(cause);
    }
    if (place->kind == VARVE_STRING) {
        return varve_place_assign_string(place, allocator, letters, length) || out_of_memory(cause);
    }
    const size_t room = place->size - (memchr(place->data, 0, place->size) != NULL);
    if (length > room) {
        return VARVE_BECAUSE(cause, VARVE_ERR_LIMIT, "it has room for %zu bytes of text, not %zu", room,
                             length);
    }
    memmove(place->data, letters, length);
    memset(place->data + length, 0, place->size - length);
    return true;
}

bool varve_place_resize(const varve_place *list, const varve_allocator *allocator, uint64_t count,
                        varve_error *cause) {
    const size_t limit = varve_list_limit(list->field), had = varve_place_part_count(list);
    if (count > limit && limit < SIZE_MAX) {
        return VARVE_BECAUSE(cause, VARVE_ERR_LIMIT, "the list has room for %zu items, not %" PRIu64, limit,
                             count);
    }
    const size_t kept = VARVE_MIN(had, (size_t)count);
    return (count == (size_t)count &&
            varve_place_splice(list, allocator, kept, had - kept, NULL, (size_t)count - kept)) ||
           VARVE_BECAUSE(cause, VARVE_ERR_MEMORY, "out of memory for %" PRIu64 " items", count);
}

static bool accept(parser *in, char letter) {
    in->next += strspn(in->next, spaces);
    const bool found = *in->next == letter;
    in->next += found;
    return found;
}

static bool expect(parser *in, char letter) {
    return accept(in, letter) || VARVE_BECAUSE(in->cause, VARVE_ERR_FORMAT, "expected %c", letter);
}

/* The length of a name if it comes next, with one of these letters or the end after it; otherwise 0. */
static size_t name_ahead(const parser *in, const char *name, const char *followers) {
    const size_t length = strlen(name);
    if (strncmp(in->next, name, length) != 0) {
        return 0;
    }
    const char *after = in->next + length;
    return strchr(followers, after[strspn(after, spaces)]) ? length : 0;
}

static bool parse_scalar(parser *in, const varve_place *place) {
    in->next += strspn(in->next, spaces);
    size_t length = strcspn(in->next, ",]} \t\r\n");
    for (size_t i = 0; i < place->field->enumerator_count; i++) {
        const size_t named = name_ahead(in, place->field->enumerators[i].name, ",]}");
        length = VARVE_MAX(length, named); /* a name may have any of those in it */
    }
    const bool ok = varve_scalar_parse(place, in->next, length, in->cause);
    in->next += ok ? length : 0;
    return ok;
}

/* Reads up to and over the closing quote. */
static bool unescape(parser *in, varve_text *out) {
    for (;;) {
        const size_t plain = strcspn(in->next, "\"\\");
        varve_text_append(out, in->next, plain);
        const char *at = in->next += plain;
        if (*at != '\\') {
            return expect(in, '"');
        }
        const char *escape = at[1] ? strchr(varve_escapes, at[1]) : NULL;
        const int high = at[1] == 'x' ? varve_hex_digit(at[2]) : -1;
        const int low = high >= 0 ? varve_hex_digit(at[3]) : -1;
        if (!escape && (low < 0 || high + low == 0)) {
            return VARVE_BECAUSE(in->cause, VARVE_ERR_FORMAT,
                                 "a backslash must begin \\\", \\\\, \\n, \\r, \\t or \\x01 to \\xff");
        }
        varve_text_append(
            out, escape ? &varve_escaped[escape - varve_escapes] : &(char){(char)(high * 16 + low)}, 1);
        in->next += escape ? 2 : 4;
    }
}

static bool parse_quoted(parser *in, const varve_place *place) {
    if (!accept(in, '"')) {
        return VARVE_BECAUSE(in->cause, VARVE_ERR_FORMAT, "expected text between double quotes");
    }
    const char *start = in->next;
    varve_text measured = {0};
    if (!unescape(in, &measured)) {
        return false;
    }
    if (measured.length == (size_t)(in->next - start) - 1) {
        return varve_place_assign_text(place, in->allocator, start, measured.length, in->cause);
    }
    varve_memory memory = {.allocator = *in->allocator};
    varve_text plain = {varve_allocate(&memory, measured.length, 1, "text"), measured.length, 0};
    if (!plain.buffer) {
        return out_of_memory(in->cause);
    }
    in->next = start;
    const bool ok = unescape(in, &plain) &&
                    varve_place_assign_text(place, in->allocator, plain.buffer, plain.length, in->cause);
    varve_release(&memory, plain.buffer, measured.length, 1);
    return ok;
}

static bool parse_value(parser *in, const varve_place *place);

static bool parse_member(parser *in, const varve_place *place) {
    in->next += strspn(in->next, spaces);
    size_t length = 0, index = 0;
    for (size_t i = 0; i < place->field->field_count; i++) {
        const size_t named = name_ahead(in, place->field->fields[i].name, ":");
        if (named > length) {
            length = named;
            index = i;
        }
    }
    if (length == 0) {
        varve_guess guess = varve_guess_field(place->field, in->next, strcspn(in->next, ":,}"));
        return VARVE_BECAUSE(in->cause, VARVE_ERR_FORMAT,
                             "expected a field's name and a colon, not \"%.*s\"%s",
                             (int)VARVE_MIN(guess.length, 48), in->next,
                             in->next[guess.length] == ':' ? varve_guess_hint(&guess) : "");
    }
    in->next += length;
    const varve_place member = varve_place_part(place, index);
    return expect(in, ':') && parse_value(in, &member);
}

static bool parse_item(parser *in, const varve_place *place, size_t index) {
    if (index == varve_place_part_count(place)) {
        if (varve_place_is_array(place)) {
            return VARVE_BECAUSE(in->cause, VARVE_ERR_FORMAT, "the array has only %zu elements", index);
        }
        if (!varve_place_resize(place, in->allocator, index + 1, in->cause)) {
            return false;
        }
    }
    const varve_place item = varve_place_part(place, index);
    return parse_value(in, &item);
}

static bool parse_value(parser *in, const varve_place *place) {
    if (varve_place_is_leaf(place)) {
        return varve_kind_is_scalar(place->kind) ? parse_scalar(in, place) : parse_quoted(in, place);
    }
    const bool is_struct = varve_place_is_struct(place);
    const char close = is_struct ? '}' : ']';
    if (!expect(in, is_struct ? '{' : '[')) {
        return false;
    }
    size_t count = 0;
    for (bool comma = true; !accept(in, close); comma = accept(in, ','), count++) {
        if (!comma) {
            return VARVE_BECAUSE(in->cause, VARVE_ERR_FORMAT, "expected a comma or %c", close);
        }
        if (!(is_struct ? parse_member(in, place) : parse_item(in, place, count))) {
            return false;
        }
    }
    const size_t had = varve_place_part_count(place);
    if (is_struct || count == had) {
        return true;
    }
    if (varve_place_is_array(place)) {
        return VARVE_BECAUSE(in->cause, VARVE_ERR_FORMAT, "the array has %zu elements, not %zu", had, count);
    }
    return varve_place_resize(place, in->allocator, count, in->cause);
}

static bool parse_whole_text(const varve_place *place, const varve_allocator *allocator, const char *text,
                             varve_error *cause) {
    varve_error inner;
    parser in = {text, allocator, &inner};
    if (parse_value(&in, place)) {
        in.next += strspn(in.next, spaces);
        if (!*in.next) {
            return true;
        }
        varve_explain(&inner, VARVE_ERR_FORMAT, "there is more text after the value");
    }
    if (in.next == text || inner.status == VARVE_ERR_MEMORY) {
        *cause = inner;
        return false;
    }
    return VARVE_BECAUSE(cause, inner.status, "at column %zu, %.200s", (size_t)(in.next - text) + 1,
                         inner.message);
}

bool varve_place_parse(const varve_place *place, const varve_allocator *allocator, const char *text,
                       varve_error *cause) {
    varve_memory memory = {.allocator = *allocator};
    const size_t size = place->size * place->count;
    char small[256];
    varve_place draft = *place;
    draft.data = size <= sizeof small ? small : varve_allocate(&memory, size, 1, "a value");
    if (!draft.data) {
        return out_of_memory(cause);
    }
    memcpy(draft.data, place->data, size);
    const bool ok = (varve_place_own(&draft, allocator) || out_of_memory(cause)) &&
                    parse_whole_text(&draft, allocator, text, cause);
    varve_place_release(ok ? place : &draft, allocator);
    if (ok) {
        memcpy(place->data, draft.data, size);
    }
    if (draft.data != small) {
        varve_release(&memory, draft.data, size, 1);
    }
    return ok;
}

/* Parses into a duplicate of a value that has adapters, and uses that up. A move-only value may have more to
 * it than its duplicate does, so it is assigned to, and not replaced. */
static bool parse_duplicate(varve_host *host, const varve_type *type, void *value, void *duplicate,
                            const char *path, const varve_place *place, const char *text,
                            varve_error *cause) {
    varve_place draft = varve_shape_place(&type->shape, duplicate, 0);
    bool ok = varve_place_follow(&draft, path, &(bool){false}, cause) &&
              parse_whole_text(&draft, &type->allocator, text, cause);
    if (ok && !varve_type_is_move_only(type)) {
        varve_type_destroy(host, type, value, 1);
        varve_type_relocate(type, value, duplicate, 1);
        return true;
    }
    ok = ok && (varve_place_assign(place, &draft) || out_of_memory(cause));
    varve_type_destroy(host, type, duplicate, 1);
    return ok;
}

bool varve_value_parse(varve_host *host, const varve_type *type, void *value, const char *path,
                       const varve_place *place, const char *text, varve_error *cause) {
    const bool is_plain =
        varve_kind_is_scalar(place->kind) || !(varve_field_kinds(place->field) & VARVE_OWNING_KINDS);
    if (!type->shape.is_adapted || is_plain) {
        return varve_place_parse(place, &type->allocator, text, cause);
    }
    varve_memory memory = {.allocator = type->allocator};
    void *duplicate = varve_allocate_aligned(&memory, type->desc.size, type->desc.align, "a value");
    /* The caller reports, so the hooks' own report goes to no host. */
    varve_host_enter_value_hook(host);
    const bool is_made = duplicate && varve_type_duplicate(NULL, type, duplicate, value);
    varve_host_leave_value_hook(host);
    const bool ok = is_made ? parse_duplicate(host, type, value, duplicate, path, place, text, cause)
                            : out_of_memory(cause);
    varve_release_aligned(&memory, duplicate, type->desc.size, type->desc.align);
    return ok;
}
