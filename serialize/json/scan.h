/* Parts text into a skeleton and tokens. The skeleton is its punctuation and keys, with 0 for every other
 * value:
 *
 *     { "x": -0, "tags": ["a", 18446744073709551615,], } // note        {"x":0 ,"tags":[0 ,0 ]}
 *
 * Only skeletons go to the parser. Numbers keep their digits and so are exact in any locale, each value knows
 * its line, comments and final commas are gone, and entities that differ only in values share one tree. */
#ifndef VARVE_SERIALIZE_JSON_SCAN_H
#define VARVE_SERIALIZE_JSON_SCAN_H

#include "storage/base/memory.h"

/* Where a value lies in the text. If the skeleton parses, its Nth node is the Nth token. */
typedef struct varve_json_token {
    const char *from; /* its key, if it has one, or else the value */
    const char *text;
    size_t length; /* with any quotes; 0 for an object or array whose insides have tokens of their own */
} varve_json_token;

typedef struct varve_json_scan {
    VARVE_VECTOR(char) skeleton;
    VARVE_VECTOR(varve_json_token) tokens;
    const char *last;  /* where the scan stopped */
    const char *cause; /* of a failure; NULL if it was memory, which has been reported */
    bool is_too_deep;
} varve_json_scan;

typedef struct varve_json_scan_desc {
    const char *text, *end;
    size_t depth;       /* of objects and arrays around the text */
    bool skip_entities; /* an object in an array in the root is one token, to be scanned later */
    size_t stop_at;     /* once the skeleton is this long; 0 is never */
} varve_json_scan_desc;

/* Starts afresh, and keeps the scan's memory. */
bool varve_json_scan_text(varve_json_scan *scan, varve_memory *memory, varve_json_scan_desc desc);
void varve_json_scan_discard(varve_json_scan *scan, varve_memory *memory);

#endif
