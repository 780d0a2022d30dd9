/* Collects the notes of a report. It copies their names, and its memory becomes the report's. It is NULL when
 * the caller wants no report: adding a note then does nothing, and succeeds. */
#ifndef VARVE_SERIALIZE_CONTENT_NOTES_H
#define VARVE_SERIALIZE_CONTENT_NOTES_H

#include "storage/base/memory.h"

#include <varve/field.h>
#include <varve/report.h>

typedef struct varve_notes varve_notes;

/* Empties the report, which may be NULL, as every call that takes one does first. */
void varve_notes_clear_report(varve_file_report *report);

/* Each is false after reporting. *notes is NULL if `report` is. */
bool varve_notes_open(const varve_memory *memory, const varve_file_report *report, varve_notes **notes);
bool varve_notes_add(varve_notes *notes, varve_note note);

/* Makes room for the roots, for the caller to fill in. *roots is NULL if the notes are. */
bool varve_notes_reserve_roots(varve_notes *notes, size_t count, varve_entity **roots);

/* Makes room for a load's entities, for the caller to fill in. *entities is NULL if the notes are. */
bool varve_notes_reserve_entities(varve_notes *notes, size_t count, varve_entity **entities);

/* Moves the notes into the report if the call succeeded, and otherwise frees them. */
void varve_notes_close(varve_notes *notes, bool succeeded, size_t entity_count, varve_file_report *report);

#endif
