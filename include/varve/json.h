/* Saving and loading as JSON, for editing by hand and for version control. docs/json.md specifies the format.
 * Link varve::json to use these calls.
 *
 * Each call matches one in file.h, and gives the same guarantees. Text that is malformed, not varve's, or of
 * a newer format is VARVE_ERR_FORMAT. A value that does not fit its field is VARVE_ERR_LIMIT. The message
 * gives the cause, the line and the JSON path. */
#ifndef VARVE_JSON_H
#define VARVE_JSON_H

#include <varve/file.h>

#if defined(_WIN32) && defined(VARVE_SHARED) && defined(VARVE_BUILDING_JSON)
#define VARVE_JSON_API __declspec(dllexport)
#else
#define VARVE_JSON_API VARVE_API
#endif

VARVE_BEGIN_DECLARATIONS

/** The version that this library writes, unless the content is a level, or has a schema or a VARVE_SPARSE or
 * VARVE_TOGGLE type. */
#define VARVE_JSON_VERSION 1u
/** The version that this library writes for content that VARVE_JSON_VERSION cannot hold. It reads this one
 * and all earlier ones. */
#define VARVE_NEWEST_JSON_VERSION 2u

#define VARVE_JSON_MAX_NESTING 256u /**< of objects and arrays; varve writes far fewer */

/* ---- Between a world and JSON ---- */

/** Saves a world to a JSON file, which is replaced atomically: varve_content_capture, then
 * varve_json_write_file. */
VARVE_JSON_API varve_status varve_json_save_file(varve_world *world, const char *path,
                                                 const varve_save_desc *desc);

/** Saves a world into `bytes` as JSON: varve_content_capture, then varve_json_write_memory. */
VARVE_JSON_API varve_status varve_json_save_memory(varve_world *world, varve_bytes *bytes,
                                                   const varve_save_desc *desc);

/** Loads a JSON file into a world, all or nothing: varve_json_read_file with this world's types, then
 * varve_content_load. Structural. */
VARVE_JSON_API varve_status varve_json_load_file(varve_world *world, const char *path,
                                                 const varve_load_desc *desc);

/** Loads JSON text into a world, all or nothing: varve_json_read_memory with this world's types, then
 * varve_content_load. Structural. */
VARVE_JSON_API varve_status varve_json_load_memory(varve_world *world, const void *text, size_t size,
                                                   const varve_load_desc *desc);

/* ---- Between content and JSON, on any thread ---- */

typedef struct varve_json_read_desc {
    varve_allocator allocator; /**< for everything but Jansson's temporary trees, which use malloc */
    varve_limits limits;
    varve_progress progress;
    /** A world that supplies the types that the text does not describe, and the initial values of fields that
     * the text omits. It is only read, and only during the call. If it is NULL, an undescribed type is an
     * error. An omitted field then reads as 0, but stays omitted: varve_content_load gives it its initial
     * value, varve_json_write_file leaves it out, and varve_content_write_file refuses it. In a level that
     * varve saved, it reads as the initial value of that time, and nothing refuses it. */
    const varve_world *types;
} varve_json_read_desc;

/** Reads a JSON file in UTF-8, UTF-16 or UTF-32, and validates its content. Free the result with
 * varve_content_destroy. On failure it returns NULL and fills in `error`, which may be NULL. Any thread. */
VARVE_JSON_API varve_content *varve_json_read_file(const char *path, const varve_json_read_desc *desc,
                                                   varve_error *error);

/** Reads JSON text in UTF-8, UTF-16 or UTF-32, and validates its content. The result does not point into
 * `text`; free it with varve_content_destroy. On failure it returns NULL and fills in `error`, which may be
 * NULL. Any thread. */
VARVE_JSON_API varve_content *varve_json_read_memory(const void *text, size_t size,
                                                     const varve_json_read_desc *desc, varve_error *error);

/** Writes content to a file as strict JSON in UTF-8, which reads back as equal content. The file is replaced
 * atomically. `error` may be NULL. Any thread. */
VARVE_JSON_API varve_status varve_json_write_file(const varve_content *content, const char *path,
                                                  const varve_write_desc *desc, varve_error *error);

/** Writes content into `bytes` as strict JSON in UTF-8, which reads back as equal content. A NUL follows the
 * text, and is not counted in `bytes->size`. `error` may be NULL. Any thread. */
VARVE_JSON_API varve_status varve_json_write_memory(const varve_content *content, varve_bytes *bytes,
                                                    const varve_write_desc *desc, varve_error *error);

VARVE_END_DECLARATIONS

#endif
