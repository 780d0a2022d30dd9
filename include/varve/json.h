/* Content as JSON, to edit by hand and to diff: docs/json.md has the format. Link varve::json for these.
 *
 * Each call is the twin of one in file.h, and keeps its promises. Text that is malformed, foreign or of a
 * newer format is VARVE_ERR_FORMAT, and a value that does not fit its field is VARVE_ERR_LIMIT. The message
 * has the cause, the line and the path. */
#ifndef VARVE_JSON_H
#define VARVE_JSON_H

#include <varve/file.h>

#if defined(_WIN32) && defined(VARVE_SHARED) && defined(VARVE_BUILDING_JSON)
#define VARVE_JSON_API __declspec(dllexport)
#else
#define VARVE_JSON_API VARVE_API
#endif

VARVE_BEGIN_DECLARATIONS

#define VARVE_JSON_VERSION 1u       /**< that this library writes; it reads this one and all before it */
#define VARVE_JSON_MAX_NESTING 256u /**< of objects and arrays; varve writes far fewer */

/* ---- Between a world and JSON ---- */

/** varve_content_capture and varve_json_write_file in one. */
VARVE_JSON_API varve_status varve_json_save_file(varve_world *world, const char *path,
                                                 const varve_save_desc *desc);
VARVE_JSON_API varve_status varve_json_save_memory(varve_world *world, varve_bytes *bytes,
                                                   const varve_save_desc *desc);

/** varve_json_read_file, with this world's types, and varve_content_load in one. Structural. */
VARVE_JSON_API varve_status varve_json_load_file(varve_world *world, const char *path,
                                                 const varve_load_desc *desc);
VARVE_JSON_API varve_status varve_json_load_memory(varve_world *world, const void *text, size_t size,
                                                   const varve_load_desc *desc);

/* ---- Between content and JSON, on any thread ---- */

typedef struct varve_json_read_desc {
    varve_allocator allocator; /**< for all but Jansson's short-lived trees, which come from malloc */
    varve_limits limits;
    varve_progress progress;
    /** Supplies the types that the text does not describe, and the initial values of fields that it leaves
     * out. It is only read, and only during the call. With NULL the former are an error, and the latter 0. */
    const varve_world *types;
} varve_json_read_desc;

/** Reads UTF-8, UTF-16 or UTF-32 and validates its content, which does not point into `text`. */
VARVE_JSON_API varve_content *varve_json_read_file(const char *path, const varve_json_read_desc *desc,
                                                   varve_error *error);
VARVE_JSON_API varve_content *varve_json_read_memory(const void *text, size_t size,
                                                     const varve_json_read_desc *desc, varve_error *error);

/** Writes strict JSON in UTF-8, which reads back as the same content. A file is replaced atomically. In
 * memory a NUL follows the text, and is not counted in its size. */
VARVE_JSON_API varve_status varve_json_write_file(const varve_content *content, const char *path,
                                                  const varve_write_desc *desc, varve_error *error);
VARVE_JSON_API varve_status varve_json_write_memory(const varve_content *content, varve_bytes *bytes,
                                                    const varve_write_desc *desc, varve_error *error);

VARVE_END_DECLARATIONS

#endif
