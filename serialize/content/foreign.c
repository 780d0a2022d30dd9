#include "serialize/content/foreign.h"

#include "storage/base/platform.h"
#include "storage/base/utf8.h"

#include <stdio.h>
#include <string.h>
#include <varve/field.h>

enum {
    SAMPLE_SIZE = 4096,
    SHOWN_TEXT = 32
};

typedef struct clue {
    const char *text;
    const char *meaning;
} clue;

static const char saved_as_text[] =
    "it is a binary save that an editor or a transfer damaged by taking it for text";
static const char fenced[] = "it has a Markdown code fence; delete the fence and any text outside it";

/* The first bytes of a file. */
static const clue signatures[] = {
    {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
    {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
    {"PK\x03\x04", "it is a zip archive; unpack it first"},
    {"\xc2\x89VARVE", saved_as_text},
    {"\xef\xbf\xbdVARVE", saved_as_text},
    {"?VARVE", saved_as_text},
};

/* The first characters of a text. */
static const clue openings[] = {
    {"version https://git-lfs", "it is a Git LFS pointer; run git lfs pull"},
    {"iVZBUlZF", "it is a binary save in base64; decode it first"},
    {"{\\rtf", "it is rich text; save it as plain text"},
    {"{", "it looks like JSON; read it through <varve/json.h>"},
    {"[", "it looks like JSON; read it through <varve/json.h>"},
    {"<", "it looks like XML or HTML"},
};

/* The first characters of any line. */
static const clue line_openings[] = {
    {"```", fenced},
    {"~~~", fenced},
    {"<<<<<<<", "it has the markers of a merge conflict; resolve it first"},
};

static const char *match(const clue *clues, size_t count, const char *text, size_t size) {
    for (size_t i = 0; i < count; i++) {
        const size_t length = strlen(clues[i].text);
        if (length <= size && memcmp(text, clues[i].text, length) == 0) {
            return clues[i].meaning;
        }
    }
    return NULL;
}

/* Copies text without the zeros of UTF-16 and UTF-32. False at a control character that no text has. */
static bool sample_text(const char *data, size_t size, char sample[SAMPLE_SIZE + 1]) {
    for (size_t i = 0; i < VARVE_MIN(size, SAMPLE_SIZE); i++) {
        if (data[i] > 0 && data[i] < ' ' && !strchr("\t\n\r", data[i])) {
            return false;
        }
        *sample = data[i];
        sample += data[i] != 0;
    }
    *sample = 0;
    return true;
}

static const char *quote_opening(const char *text, char buffer[VARVE_FOREIGN_TEXT_SIZE]) {
    const size_t size = strlen(text);
    size_t shown = 0;
    while (shown < VARVE_MIN(size, SHOWN_TEXT)) {
        uint32_t code;
        const size_t length = varve_utf8_decode(text + shown, size - shown, &code);
        if (length == 0 || varve_utf8_is_control(code)) {
            break;
        }
        shown += length;
    }
    snprintf(buffer, VARVE_FOREIGN_TEXT_SIZE, "it is text that begins '%.*s'", (int)shown, text);
    return shown > 0 ? buffer : NULL;
}

const char *varve_describe_foreign(const void *data, size_t size, char buffer[VARVE_FOREIGN_TEXT_SIZE]) {
    char sample[SAMPLE_SIZE + 1];
    const char *meaning = match(signatures, VARVE_DETAIL_LENGTH(signatures), data, size);
    if (meaning || !sample_text(data, size, sample)) {
        return meaning;
    }
    const char *text = sample + strspn(sample, "\xef\xbb\xbf\xfe\xff"); /* any byte-order mark */
    text += strspn(text, " \t\r\n");
    if (!*text) {
        return *sample ? "it is blank" : "it begins with only zeros, as a file may after a crash";
    }
    for (const char *line = text; *line && !meaning; line += strspn(line, " \t\r\n")) {
        const size_t length = strcspn(line, "\r\n");
        meaning = match(line_openings, VARVE_DETAIL_LENGTH(line_openings), line, length);
        line += length;
    }
    meaning = meaning ? meaning : match(openings, VARVE_DETAIL_LENGTH(openings), text, strlen(text));
    return meaning ? meaning : quote_opening(text, buffer);
}
