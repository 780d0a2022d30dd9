#include "serialize/json/document.h"

#include "serialize/content/foreign.h"
#include "serialize/json/json_error.h"
#include "serialize/json/number.h"
#include "serialize/json/vocabulary.h"
#include "storage/base/hash.h"
#include "storage/types/scalar.h"

enum {
    ENTITY_DEPTH = 2,
    PARSER_BYTES_PER_VALUE = 128 /* about what Jansson takes */
};

/* ---- Memory and steps ---- */

bool varve_json_claim(varve_json_document *document, uint64_t count, uint64_t size, const char *purpose) {
    return varve_allowance_claim(&document->allowance, &document->transfer->host, count, size, purpose) ==
           VARVE_OK;
}

void *varve_json_take(varve_json_document *document, size_t count, size_t size) {
    static const char purpose[] = "reading JSON";
    void *block = varve_json_claim(document, count, size, purpose)
                      ? varve_arena_array(&document->transfer->memory, &document->arena, count, size,
                                          VARVE_PLAIN_ALIGN, purpose)
                      : NULL;
    return block ? memset(block, 0, count * size) : NULL;
}

void *varve_json_intern(varve_json_document *document, varve_map *set, const void *key, size_t length,
                        size_t size) {
    const uint64_t hash = varve_hash(key, length);
    size_t probes = 0;
    varve_json_entry *entry;
    do {
        entry = varve_map_next(set, hash, &probes);
    } while (entry && (entry->length != length || memcmp(entry->key, key, length) != 0));
    if (probes > 1 && !varve_json_claim(document, probes, 1, "finding names")) {
        return NULL;
    }
    if (entry) {
        return entry;
    }
    entry = varve_json_take(document, size + length + 1, 1);
    if (!entry || !varve_map_reserve(&document->transfer->memory, set, 1, "names")) {
        return NULL;
    }
    *entry = (varve_json_entry){memcpy((char *)entry + size, key, length), length};
    varve_map_insert(set, hash, entry);
    return entry;
}

/* ---- Text ---- */

/* Replaces each VARVE_JSON_BYTE_MARK and its two digits with the byte that they stand for. Returns the new
 * length. */
static size_t restore_bytes(char *text) {
    const size_t mark = strlen(VARVE_JSON_BYTE_MARK_UTF8);
    char *out = text;
    for (const char *at = text; *at;) {
        const int high = strncmp(at, VARVE_JSON_BYTE_MARK_UTF8, mark) == 0 ? varve_hex_digit(at[mark]) : -1;
        const int low = high >= 0 ? varve_hex_digit(at[mark + 1]) : -1;
        const bool is_byte = low >= 0 && high + low != 0;
        *out++ = is_byte ? (char)(high * 16 + low) : *at;
        at += is_byte ? mark + 2 : 1;
    }
    *out = 0;
    return (size_t)(out - text);
}

static bool parser_ran_out(varve_json_document *document) {
    varve_report(&document->transfer->host, VARVE_ERR_MEMORY, "out of memory for parsing JSON");
    return false;
}

const char *varve_json_letters(varve_json_document *document, varve_json_value value, size_t *length) {
    const varve_json_token *token = value.token;
    const bool is_quoted = varve_json_lead(value) == '"';
    const char *letters = token->text + is_quoted;
    *length = token->length - (is_quoted ? 2 : 0);
    bool is_plain = true;
    for (size_t i = 0; is_quoted && i < *length; i++) {
        is_plain &= (signed char)letters[i] >= ' ' && letters[i] != '\\';
    }
    if (is_plain) {
        return letters;
    }
    if (!VARVE_RESERVE(&document->transfer->memory, &document->unquoted, token->length, "text")) {
        return NULL;
    }
    varve_json_fault fault;
    if (!document->parser->unquote(token->text, token->length, document->unquoted.items, &fault)) {
        (void)(fault.is_memory ? parser_ran_out(document)
                               : VARVE_JSON_REFUSE(document, value, "%s", fault.cause));
        return NULL;
    }
    *length = restore_bytes(document->unquoted.items);
    return document->unquoted.items;
}

static bool is_number(const varve_json_token *token) {
    double real;
    uint64_t whole;
    varve_error cause;
    return varve_json_parse_scalar(&(varve_place){NULL, (char *)&real, sizeof real, 1, VARVE_F64},
                                   token->text, token->length, &cause) ||
           cause.status == VARVE_ERR_LIMIT ||
           varve_json_parse_scalar(&(varve_place){NULL, (char *)&whole, sizeof whole, 1, VARVE_I64},
                                   token->text, token->length, &cause);
}

static bool check_unquoted(varve_json_document *document, varve_json_value value) {
    return strchr("{[\"", varve_json_lead(value)) || varve_json_is_word(value, "true") ||
           varve_json_is_word(value, "false") || varve_json_is_word(value, "null") ||
           is_number(value.token) ||
           VARVE_JSON_REFUSE(document, value, "%.*s is not JSON; text goes between double quotes",
                             (int)VARVE_MIN(value.token->length, 40), value.token->text);
}

bool varve_json_check_syntax(varve_json_document *document, varve_json_value value) {
    for (size_t i = 0; value.node && i < value.node->size; i++) {
        const varve_json_value part = varve_json_after(value, i);
        size_t length;
        if (varve_json_lead(part) == '"' ? !varve_json_letters(document, part, &length)
                                         : !check_unquoted(document, part)) {
            return false;
        }
    }
    return true;
}

/* ---- Trees ---- */

typedef enum outcome {
    PARSED,
    MALFORMED, /* and not reported yet */
    FAILED
} outcome;

static outcome scan_text(varve_json_document *document, varve_json_scan *scan, varve_json_scan_desc desc) {
    return varve_json_scan_text(scan, &document->transfer->memory, desc) ? PARSED
           : scan->cause                                                 ? MALFORMED
                                                                         : FAILED;
}

static outcome parse_skeleton(varve_json_document *document, const varve_json_scan *scan,
                              varve_json_node **tree, varve_json_fault *fault) {
    const size_t count = scan->tokens.count, size = scan->skeleton.count;
    varve_json_node *nodes = varve_json_take(document, count, sizeof *nodes);
    char *keys = nodes ? varve_json_take(document, size, 1) : NULL;
    if (!keys || !varve_json_claim(document, count, PARSER_BYTES_PER_VALUE, "parsing JSON")) {
        return FAILED;
    }
    if (!document->parser->parse(scan->skeleton.items, size, nodes, keys, fault)) {
        return !fault->is_memory || parser_ran_out(document) ? MALFORMED : FAILED;
    }
    for (size_t i = 0; i < count; i++) {
        if (nodes[i].key) {
            restore_bytes(nodes[i].key);
        }
    }
    *tree = nodes;
    return PARSED;
}

/* Reports the first error in malformed text. It rescans the whole text, since a missing bracket or quote in
 * an entity confuses the quick skip over entities, which would blame the end of the file. */
static bool diagnose(varve_json_document *document, varve_json_scan_desc desc) {
    varve_json_scan *scan = &document->entity;
    desc.skip_entities = false;
    const outcome scanned = scan_text(document, scan, desc);
    if (scanned != PARSED) {
        return scanned == MALFORMED &&
               varve_json_refuse_syntax(document, scan->last,
                                        scan->is_too_deep ? VARVE_ERR_LIMIT : VARVE_ERR_FORMAT, scan->cause);
    }
    varve_json_fault fault = {.cause = "it is not JSON"};
    varve_json_node *tree;
    if (parse_skeleton(document, scan, &tree, &fault) == FAILED) {
        return false;
    }
    desc.stop_at = VARVE_MAX(fault.end, 1);
    return scan_text(document, scan, desc) != FAILED &&
           (fault.is_cut_short
                ? VARVE_JSON_REFUSE_AT(document, scan->last,
                                       "the text ends before every { and [ is closed; is it truncated?")
                : varve_json_refuse_syntax(document, scan->last, VARVE_ERR_FORMAT, fault.cause));
}

/* Says what the text is, if the scan met no object or array at its start: a syntax error would not help. */
static bool refuse_foreign(varve_json_document *document) {
    const varve_json_scan *scan = &document->outline;
    const bool opens =
        scan->skeleton.count > 0 ? strchr("{[", *scan->skeleton.items) != NULL : *scan->last == '/';
    char buffer[VARVE_FOREIGN_TEXT_SIZE];
    const char *start = scan->tokens.count > 0 ? scan->tokens.items->text : scan->last;
    const char *meaning =
        opens ? NULL : varve_describe_foreign(start, (size_t)(document->end - start), buffer);
    if (meaning) {
        varve_json_report(document, (varve_json_value){0}, start, VARVE_ERR_FORMAT,
                          "expected the { that begins JSON, but %s", meaning);
    }
    return meaning != NULL;
}

bool varve_json_parse(varve_json_document *document, varve_transfer *transfer,
                      const varve_json_parser *parser, const char *text, size_t size) {
    *document =
        (varve_json_document){.transfer = transfer,
                              .parser = parser,
                              .text = text,
                              .end = text + size,
                              .allowance = varve_allowance_for(&transfer->limits, VARVE_MAX(size, 1))};
    const varve_json_scan_desc desc = {text, text + size, .skip_entities = true};
    outcome result = scan_text(document, &document->outline, desc);
    if (result == PARSED && document->outline.skeleton.count == 0) {
        return VARVE_JSON_REFUSE_AT(document, text, "the text is empty");
    }
    if (result != FAILED && refuse_foreign(document)) {
        return false;
    }
    if (result == PARSED) {
        document->root.token = document->outline.tokens.items;
        result = parse_skeleton(document, &document->outline, &document->root.node, &(varve_json_fault){0});
    }
    return result == MALFORMED ? diagnose(document, desc) : result == PARSED;
}

bool varve_json_open(varve_json_document *document, varve_json_value *entity) {
    if (varve_json_lead(*entity) != '{' || entity->token->length == 0) {
        return varve_json_expect(document, *entity, '{');
    }
    varve_json_scan *scan = &document->entity;
    const char *text = entity->token->text;
    const varve_json_scan_desc desc = {text, text + entity->token->length, .depth = ENTITY_DEPTH};
    outcome result = scan_text(document, scan, desc);
    struct {
        varve_json_entry skeleton;
        varve_json_node *nodes;
    } *tree = NULL;
    if (result == PARSED) {
        tree = varve_json_intern(document, &document->trees, scan->skeleton.items, scan->skeleton.count,
                                 sizeof *tree);
        result = !tree         ? FAILED
                 : tree->nodes ? PARSED
                               : parse_skeleton(document, scan, &tree->nodes, &(varve_json_fault){0});
    }
    if (result != PARSED) {
        return result == MALFORMED && diagnose(document, desc);
    }
    document->opened = *entity;
    *entity = (varve_json_value){tree->nodes, scan->tokens.items};
    return true;
}

void varve_json_discard(varve_json_document *document) {
    varve_memory *memory = &document->transfer->memory;
    varve_json_scan_discard(&document->outline, memory);
    varve_json_scan_discard(&document->entity, memory);
    varve_map_discard(memory, &document->trees);
    VARVE_DISCARD(memory, &document->unquoted);
    varve_arena_discard(memory, &document->arena);
}

/* ---- Walking ---- */

bool varve_json_expect(varve_json_document *document, varve_json_value value, char lead) {
    return !value.node || varve_json_lead(value) == lead ||
           varve_json_mismatch(document, value, lead == '{' ? "an object" : "an array");
}

bool varve_json_members(varve_json_document *document, varve_json_value object, const char *const *keys,
                        size_t count, size_t required, varve_json_value *members) {
    memset(members, 0, count * sizeof *members);
    if (!varve_json_expect(document, object, '{')) {
        return false;
    }
    VARVE_JSON_EACH(member, object) {
        size_t found = 0;
        while (found < count && strcmp(member.node->key, keys[found]) != 0) {
            found++;
        }
        if (found == count) {
            varve_guess guess = varve_guess_for(member.node->key);
            for (size_t i = 0; i < count; i++) {
                varve_guess_consider(&guess, keys[i]);
            }
            return varve_json_refuse_name(document, member, "key", &guess, "");
        }
        members[found] = member;
    }
    for (size_t i = 0; i < required; i++) {
        if (!members[i].node) {
            return VARVE_JSON_REFUSE(document, object, "it needs \"%s\"", keys[i]);
        }
    }
    return true;
}
