/* What a save or a load that succeeded has to tell: what it made, and what it could not take as it was. */
#ifndef VARVE_REPORT_H
#define VARVE_REPORT_H

#include <varve/base.h>

VARVE_BEGIN_DECLARATIONS

typedef enum varve_note_kind {
    VARVE_NOTE_DROPPED = 1, /**< the component was left out: by this call, or by the save that a load reads */
    VARVE_NOTE_UNKNOWN,     /**< this program has no such component; its values are kept */
    VARVE_NOTE_RENAMED,     /**< the component was found by its `was` */
    VARVE_NOTE_MIGRATED,    /**< its values were of an older version */
    VARVE_NOTE_FIELD_ADDED, /**< the content lacks the field, which has its initial value */
    VARVE_NOTE_FIELD_DROPPED,     /**< the program lacks the field */
    VARVE_NOTE_FIELD_RENAMED,     /**< the field was found by its `was` */
    VARVE_NOTE_FIELD_CONVERTED,   /**< its kind, size, count or enumerators changed */
    VARVE_NOTE_REFERENCES_NULLED, /**< `count` references led to entities outside the content */
} varve_note_kind;

typedef struct varve_note {
    varve_note_kind kind;
    const char *component;
    const char *field; /**< a path such as "stats.speed", or NULL */
    size_t count;      /**< of the values concerned; 0 if the content does not say */
} varve_note;

/** A call overwrites the report that it is given, and leaves it empty if it fails. */
typedef struct varve_file_report {
    size_t entity_count;
    const varve_entity *roots; /**< that a load made, in order */
    size_t root_count;
    const varve_note *notes; /**< by component name, then kind, then field */
    size_t note_count;
    void *memory; /**< the library's */
} varve_file_report;

/** Frees what the report points to, before or after its world, and empties it. NULL is fine. Any thread. */
VARVE_API void varve_file_report_release(varve_file_report *report);

/** A few words for people, such as "field added", in static storage. Any thread. */
VARVE_API const char *varve_note_name(varve_note_kind kind);

VARVE_END_DECLARATIONS

#endif
