#include "serialize/inspector/search.h"

#include "storage/types/notation.h"
#include "storage/types/scalar.h"
#include "storage/types/trail.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define TEXT_KINDS (VARVE_KIND_BIT(VARVE_TEXT) | VARVE_KIND_BIT(VARVE_STRING))
#define WORDY_KINDS \
    (TEXT_KINDS | VARVE_KIND_BIT(VARVE_BOOL) | VARVE_KIND_BIT(VARVE_ENUM) | VARVE_KIND_BIT(VARVE_ENTITY))

/* ---- Text. A word is in lower case. ---- */

static char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

static bool same_letters(const char *text, const char *word, size_t length) {
    size_t i = 0;
    while (i < length && lower(text[i]) == word[i]) {
        i++;
    }
    return i == length;
}

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && same_letters(text, word, length);
}

static bool has_word(const char *text, size_t length, const char *word) {
    const size_t word_length = strlen(word);
    for (size_t at = 0; at + word_length <= length; at++) {
        if (same_letters(text + at, word, word_length)) {
            return true;
        }
    }
    return false;
}

bool varve_search_matches_text(const varve_search *search, const char *text) {
    size_t found = 0;
    while (found < search->count && has_word(text, strlen(text), search->words[found].text)) {
        found++;
    }
    return found == search->count;
}

/* ---- Reading the words ---- */

static bool parse_as(varve_kind kind, const char *text, void *out) {
    const varve_place place = {&(varve_field){.kind = kind}, out, sizeof(uint64_t), 1, kind};
    return varve_scalar_parse(&place, text, strlen(text), &(varve_error){0});
}

static void read_value(varve_word *word) {
    const char *value = word->value;
    word->is_real = parse_as(VARVE_F64, value, &word->real);
    word->is_integer = parse_as(VARVE_U64, value, &word->bits);
    if (!word->is_integer) {
        word->is_integer = word->is_negative = parse_as(VARVE_I64, value, &word->bits);
    }
    value += word->path && *value == '@';
    if (*value == '#' || (word->path && strchr(value, 'v'))) {
        value += *value == '#';
        word->has_generation = strchr(value, 'v') != NULL;
        parse_as(word->has_generation ? VARVE_ENTITY : VARVE_U64, value, &word->handle);
    }
}

/* Copies one word without its quotes, and returns the text after it. A quote counts only at the start of the
 * word or of its value, and only if it is closed. Spaces around an equals sign are dropped. */
static const char *copy_word(const char *text, char *out) {
    const char *start = out;
    while (*text) {
        const bool is_start = out == start || out[-1] == '=';
        const char *close = *text == '"' && is_start ? strchr(text + 1, '"') : NULL;
        if (close) {
            while (++text < close) {
                *out++ = lower(*text);
            }
            text++;
        } else if (*text != ' ') {
            *out++ = lower(*text++);
        } else if (text[strspn(text, " ")] == '=' || (out > start && text[-1] == '=')) {
            text += strspn(text, " ");
        } else {
            break;
        }
    }
    *out = 0;
    return text;
}

static bool add_word(varve_search *search, const char *text) {
    if (search->count == VARVE_MOST_WORDS) {
        return varve_refuse(search->exchange, VARVE_HTTP_BAD_REQUEST, "a search has at most %d words",
                            VARVE_MOST_WORDS);
    }
    varve_word *word = &search->words[search->count++];
    *word = (varve_word){.text = text, .value = text};
    const char *sign = strchr(text, '=') ? strchr(text, '=') : strstr(text, ": ");
    const char *value = sign ? sign + (*sign == '=' ? 1 : 2) : "";
    if (*value && sign > text) {
        char *path = varve_exchange_array(search->exchange, (size_t)(sign - text) + 1, 1);
        if (!path) {
            return false;
        }
        word->path = memcpy(path, text, (size_t)(sign - text));
        path[sign - text] = 0;
        word->value = value;
    }
    read_value(word);
    return true;
}

varve_search *varve_search_create(varve_exchange *exchange) {
    const char *text = varve_parameter(exchange, "search");
    if (strlen(text) > VARVE_LONGEST_SEARCH) {
        varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "a search has at most %d bytes", VARVE_LONGEST_SEARCH);
        return NULL;
    }
    varve_search *search = varve_exchange_array(exchange, 1, sizeof *search);
    char *letters = varve_exchange_array(exchange, strlen(text) + 1, 1);
    if (!search || !letters) {
        return NULL;
    }
    memset(search, 0, sizeof *search);
    search->exchange = exchange;
    while (*(text += strspn(text, " "))) {
        text = copy_word(text, letters);
        if (*letters && !add_word(search, letters)) {
            return NULL;
        }
        letters += *letters ? strlen(letters) + 1 : 0;
    }
    return search;
}

/* ---- Types ---- */

static bool names_have(const varve_field *field, const char *word, bool whole) {
    for (size_t i = 0; i < field->field_count; i++) {
        const char *name = field->fields[i].name;
        if ((whole ? is_word : has_word)(name, strlen(name), word) ||
            names_have(&field->fields[i], word, whole)) {
            return true;
        }
    }
    return false;
}

static bool may_have_path(const varve_type *type, const char *path) {
    const char *last = strrchr(path, '.') ? strrchr(path, '.') + 1 : path;
    return strchr(last, '[') || names_have(&type->shape.whole, last, true);
}

static const varve_type_words *words_of(varve_search *search, const varve_type *type) {
    varve_type_words *known = &search->types[type->id % VARVE_REMEMBERED_TYPES];
    if (known->type == type) {
        return known;
    }
    *known = (varve_type_words){.type = type};
    const char *name = type->desc.name;
    const uint32_t kinds = type->shape.kinds;
    for (size_t i = 0; i < search->count; i++) {
        const varve_word *word = &search->words[i];
        const bool is_named =
            type->id != VARVE_NAME.id &&
            (has_word(name, strlen(name), word->text) || names_have(&type->shape.whole, word->text, false));
        const bool is_possible = word->path ? (kinds & TEXT_KINDS) || may_have_path(type, word->path)
                                            : kinds & (word->is_real ? UINT32_MAX : WORDY_KINDS);
        known->named |= (uint32_t)is_named << i;
        known->possible |= (uint32_t)is_possible << i;
    }
    return known;
}

/* ---- Values ---- */

/* Takes a name, and the dot before it, off the end of a path. */
static bool take_name(const char *path, size_t *end, const char *name) {
    const size_t length = strlen(name);
    if (*end < length || !same_letters(name, path + *end - length, length) ||
        (*end > length && path[*end - length - 1] != '.')) {
        return false;
    }
    *end -= VARVE_MIN(*end, length + 1);
    return true;
}

/* Whether the trail ends as this path does, which may leave indices out. */
static bool is_at(const varve_search *search, const varve_trail *trail, const char *path) {
    size_t end = strlen(path);
    for (const varve_trail *step = trail; step && end > 0; step = step->outer) {
        if (step->name && !take_name(path, &end, step->name)) {
            return false;
        }
        if (!step->name && path[end - 1] == ']') {
            while (--end > 0 && path[end] != '[') {
            }
            if (strtoull(path + end + 1, NULL, 10) != step->index) {
                return false;
            }
        }
    }
    return end == 0 || (take_name(path, &end, search->type->desc.name) && end == 0);
}

static bool is_number(const varve_place *leaf, const varve_word *word) {
    if (leaf->kind == VARVE_F32 || leaf->kind == VARVE_F64) {
        float single = 0;
        double number = 0;
        memcpy(leaf->kind == VARVE_F32 ? (void *)&single : (void *)&number, leaf->data, leaf->size);
        if (leaf->kind == VARVE_F32 && fabs(word->real) <= FLT_MAX) {
            return word->is_real && single == (float)word->real;
        }
        number = leaf->kind == VARVE_F32 ? single : number;
        return word->is_real && (number == word->real || (isnan(number) && isnan(word->real)));
    }
    const uint64_t bits = varve_place_bits(leaf), sign = (uint64_t)1 << (8 * leaf->size - 1);
    const bool is_negative = leaf->kind <= VARVE_I64 && (bits & sign);
    return word->is_integer && word->is_negative == is_negative &&
           word->bits == (is_negative ? bits | ~(sign - 1) : bits);
}

static bool has_handle(const varve_word *word, varve_entity entity) {
    return word->handle != 0 && word->handle == (word->has_generation ? entity : varve_slot(entity));
}

static bool is_reference(const varve_search *search, varve_entity target, const varve_word *word) {
    if (!target || (!word->path && *word->value != '@')) {
        return !target && strcmp(word->value, "null") == 0;
    }
    const char *name = varve_browse_name(&search->exchange->browser, target);
    return has_handle(word, target) || (name && (word->path ? is_word : has_word)(
                                                    name, strlen(name), word->value + (*word->value == '@')));
}

static bool leaf_matches(const varve_search *search, const varve_place *leaf, const varve_trail *trail,
                         const varve_word *word) {
    char buffer[VARVE_LONGEST_PATH];
    size_t length;
    const char *text = buffer;
    if (TEXT_KINDS & VARVE_KIND_BIT(leaf->kind)) {
        text = varve_place_text(leaf, &length);
        if (word->handle && !word->path ? is_word(text, length, word->text)
                                        : has_word(text, length, word->text)) {
            return true;
        }
        return word->path && is_word(text, length, word->value) && is_at(search, trail, word->path);
    }
    if (leaf->kind == VARVE_ENTITY) {
        return (!word->path || is_at(search, trail, word->path)) &&
               is_reference(search, varve_place_bits(leaf), word);
    }
    if (leaf->kind != VARVE_BOOL && leaf->kind != VARVE_ENUM) {
        return is_number(leaf, word) && (!word->path || is_at(search, trail, word->path));
    }
    varve_text spelt = {buffer, sizeof buffer, 0};
    varve_place_format(leaf, &spelt);
    length = VARVE_MIN(spelt.length, sizeof buffer);
    return word->path ? is_word(text, length, word->value) && is_at(search, trail, word->path)
                      : has_word(text, length, word->text);
}

static void explain(const varve_search *search, const varve_place *leaf, const varve_trail *trail) {
    char path[VARVE_LONGEST_PATH], fact[VARVE_LONGEST_PATH];
    varve_trail_format(trail, path, sizeof path);
    varve_text text = {fact, sizeof fact, 0};
    varve_text_print(&text, "%s.%s=", search->type->desc.name, path);
    varve_place_format(leaf, &text);
    varve_text_finish(&text);
    varve_reply_text(search->exchange->reply, NULL, fact);
}

static bool visit_leaf(const varve_place *leaf, const varve_trail *trail, void *user) {
    varve_search *search = user;
    const uint32_t wanted = search->wanted;
    for (uint32_t left = wanted & search->possible; left; left &= left - 1) {
        const uint32_t index = varve_lowest_bit(left);
        search->wanted &= ~((uint32_t)leaf_matches(search, leaf, trail, &search->words[index]) << index);
    }
    if (search->explains && search->wanted != wanted && search->type->id != VARVE_NAME.id) {
        explain(search, leaf, trail);
    }
    return (search->wanted & search->possible) &&
           (search->explains || !varve_exchange_is_late(search->exchange));
}

/* `Shield=off` */
static void match_switch(varve_search *search, varve_entity entity, const varve_type *type) {
    const bool is_off = varve_browse_is_off(&search->exchange->browser, entity, type);
    for (size_t i = 0; i < search->count; i++) {
        const varve_word *word = &search->words[i];
        if (word->path && strcmp(word->value, is_off ? "off" : "on") == 0 &&
            is_word(type->desc.name, strlen(type->desc.name), word->path)) {
            search->wanted &= ~(1U << i);
        }
    }
}

bool varve_search_matches(varve_search *search, const varve_holder *holder, bool explains) {
    varve_browser *browser = &search->exchange->browser;
    search->explains = explains;
    search->wanted = 0;
    for (size_t i = 0; i < search->count; i++) {
        search->wanted |= (uint32_t)(search->words[i].path || !has_handle(&search->words[i], holder->entity))
                          << i;
    }
    for (varve_held held = {0}; search->wanted && varve_browse_next(browser, holder, &held);) {
        const varve_type_words *known = words_of(search, held.type);
        search->wanted &= ~known->named;
        if (held.type->desc.flags & VARVE_TOGGLE) {
            match_switch(search, holder->entity, held.type);
        }
        varve_place value;
        if (!(search->wanted & known->possible)) {
            continue;
        }
        if (!varve_browse_value(browser, holder, held, &value)) {
            search->has_failed = true;
            return false;
        }
        search->type = held.type;
        search->possible = known->possible;
        varve_trail_walk(&value, NULL, UINT32_MAX, visit_leaf, search);
    }
    return search->wanted == 0;
}
