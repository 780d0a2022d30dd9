/* The report of a successful save or load: what it made, and what it dropped, renamed or converted. */
#ifndef VARVE_REPORT_H
#define VARVE_REPORT_H

#include <varve/base.h>

VARVE_BEGIN_DECLARATIONS

typedef enum varve_note_kind {
    VARVE_NOTE_DROPPED = 1,       /**< the component was left out, by this call or when the file was saved */
    VARVE_NOTE_UNKNOWN,           /**< this program has no such component; its values are kept */
    VARVE_NOTE_RENAMED,           /**< the component was matched by its former name, `was` */
    VARVE_NOTE_MIGRATED,          /**< its values were of an older version */
    VARVE_NOTE_FIELD_ADDED,       /**< the file lacks the field, so it got its initial value */
    VARVE_NOTE_FIELD_DROPPED,     /**< the program lacks the field */
    VARVE_NOTE_FIELD_RENAMED,     /**< the field was matched by its former name, `was` */
    VARVE_NOTE_FIELD_CONVERTED,   /**< its kind, size, count or enumerators changed */
    VARVE_NOTE_REFERENCES_NULLED, /**< `count` references led to entities outside the content */
    /** Of a save: the component has hooks, and members that no field declares. Only its fields were saved. */
    VARVE_NOTE_MEMBERS_DROPPED,
    VARVE_NOTE_SWITCHED_ON, /**< `count` values were off, but the component is no longer VARVE_TOGGLE */
    VARVE_NOTE_IDS_RENEWED, /**< `count` entities got new persistent ids, since others had theirs */
    /** The component is VARVE_PREFAB or VARVE_DISABLED, and `count` entities lack it though their parent has
     * it. */
    VARVE_NOTE_NOT_INHERITED,
    /** In a level, `count` entities come after the same sibling as another does, as when git has merged two
     * branches that each put one there. The order of the file decided between them. */
    VARVE_NOTE_ORDER_TIED,
} varve_note_kind;

typedef struct varve_note {
    varve_note_kind kind;
    const char *component;
    const char *field; /**< a path such as "stats.speed", or NULL */
    size_t count;      /**< how many values are affected; 0 if the content does not say */
} varve_note;

/** Filled in by a save or load, which overwrites what was there and leaves it empty on failure. Free it with
 * varve_file_report_release. */
typedef struct varve_file_report {
    size_t entity_count;
    const varve_entity *roots; /**< the root entities that a load made, in order */
    size_t root_count;
    const varve_note *notes; /**< sorted by component name, then kind, then field */
    size_t note_count;
    void *memory; /**< the library's */
    /** Of a load: the entity that each of the content's became, by number, and so `entity_count` of them. In
     * a load by id it is 0 for one that was not loaded, and that nothing refers to. NULL after a save or a
     * dry run. */
    const varve_entity *entities;
} varve_file_report;

/** Frees a report's memory and empties it. It may be called after the world is destroyed. NULL is fine. Any
 * thread. */
VARVE_API void varve_file_report_release(varve_file_report *report);

/** Returns a short description of a kind of note, such as "field added", in static storage. Any thread. */
VARVE_API const char *varve_note_name(varve_note_kind kind);

VARVE_END_DECLARATIONS

#endif
