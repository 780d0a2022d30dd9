/* Error messages that say what is wrong with a JSON file, and where:
 *
 *     line 12, entities[3].Health.pionts: there is no field "pionts"; did you mean "points"?
 *
 * Lines and paths are computed only on failure. A message is always one line of printable UTF-8. */
#ifndef VARVE_SERIALIZE_JSON_JSON_ERROR_H
#define VARVE_SERIALIZE_JSON_JSON_ERROR_H

#include "serialize/json/document.h"
#include "storage/base/guess.h"

/* Reports at a value, or with no value, at a position in the text. */
VARVE_COLD VARVE_PRINTF(5) void varve_json_report(varve_json_document *document, varve_json_value value,
                                                  const char *position, varve_status status,
                                                  const char *format, ...);

/* The line that a position in the text is on, from 1. */
size_t varve_json_line(const varve_json_document *document, const char *position);

/* All of these report, and are false. */
#define VARVE_JSON_FAIL(document, value, status, ...) \
    (varve_json_report(document, value, NULL, status, __VA_ARGS__), false)
#define VARVE_JSON_REFUSE(document, value, ...) \
    VARVE_JSON_FAIL(document, value, VARVE_ERR_FORMAT, __VA_ARGS__)
#define VARVE_JSON_REFUSE_AT(document, position, ...) \
    (varve_json_report(document, (varve_json_value){0}, position, VARVE_ERR_FORMAT, __VA_ARGS__), false)

/* Quotes the text that follows the position. */
static inline bool varve_json_refuse_syntax(varve_json_document *document, const char *position,
                                            varve_status status, const char *cause) {
    int length = 0;
    while (length < 24 && length < document->end - position && position[length] != '\n' &&
           position[length] != '\r') {
        length++;
    }
    varve_json_report(document, (varve_json_value){0}, position, status, "%s, at '%.*s'", cause, length,
                      position);
    return false;
}

/* "expected <wanted>, not <the value>" */
static inline bool varve_json_mismatch(varve_json_document *document, varve_json_value value,
                                       const char *wanted) {
    const char lead = varve_json_lead(value);
    const char *whole = lead == '{' ? "an object" : lead == '[' ? "an array" : NULL;
    return VARVE_JSON_REFUSE(document, value, "expected %s, not %.*s", wanted,
                             whole ? 40 : (int)VARVE_MIN(value.token->length, 40),
                             whole ? whole : value.token->text);
}

/* Takes the status of a call that has already reported, and adds the line and path to a failure's message.
 * Returns whether the status is VARVE_OK. */
bool varve_json_locate(varve_json_document *document, varve_json_value value, const char *position,
                       varve_status status);

/* "there is no <what> <the wrong name><where>", and the guess. */
static inline bool varve_json_refuse_name(varve_json_document *document, varve_json_value value,
                                          const char *what, varve_guess *guess, const char *where) {
    return VARVE_JSON_REFUSE(document, value, "there is no %s \"%.40s\"%s%s", what, guess->wrong, where,
                             varve_guess_hint(guess));
}

#endif
