/* The public calls. A world reaches JSON only through content, so JSON and binary files hold the same
 * data. */
#include "serialize/json/front/jansson.h"

static varve_status save(varve_world *world, const char *path, varve_bytes *bytes,
                         const varve_save_desc *desc) {
    if (!world) {
        return VARVE_ERR_ARGUMENT;
    }
    const varve_save_desc given = desc ? *desc : (varve_save_desc){0};
    varve_content *content = varve_content_capture(world, &given);
    if (!content) {
        return varve_last_error(world)->status;
    }
    const varve_write_desc writing = {given.limits, given.progress};
    const varve_status status = varve_detail_json_write(world, content, path, bytes, &writing, NULL);
    varve_content_destroy(content);
    if (status != VARVE_OK) {
        varve_file_report_release(given.report);
    }
    return status;
}

varve_status varve_json_save_file(varve_world *world, const char *path, const varve_save_desc *desc) {
    return save(world, path, NULL, desc);
}

varve_status varve_json_save_memory(varve_world *world, varve_bytes *bytes, const varve_save_desc *desc) {
    return save(world, NULL, bytes, desc);
}

static varve_status load(varve_world *world, varve_json_source source, const varve_load_desc *desc) {
    const varve_load_desc given = desc ? *desc : (varve_load_desc){0};
    if (given.report) {
        *given.report = (varve_file_report){0};
    }
    if (!world) {
        return VARVE_ERR_ARGUMENT;
    }
    const varve_json_parser parser = varve_jansson_parser();
    const varve_json_read_desc reading = {.limits = given.limits, .progress = given.progress, .types = world};
    varve_content *content;
    varve_status status = varve_detail_json_read(world, &parser, source, &reading, &content, NULL);
    if (status == VARVE_OK) {
        status = varve_content_load(world, content, &given);
        varve_content_destroy(content);
    }
    return status;
}

varve_status varve_json_load_file(varve_world *world, const char *path, const varve_load_desc *desc) {
    return load(world, (varve_json_source){.path = path}, desc);
}

varve_status varve_json_load_memory(varve_world *world, const void *text, size_t size,
                                    const varve_load_desc *desc) {
    return load(world, (varve_json_source){.text = text, .size = size}, desc);
}

static varve_content *read_content(varve_json_source source, const varve_json_read_desc *desc,
                                   varve_error *error) {
    const varve_json_parser parser = varve_jansson_parser();
    varve_content *content;
    varve_detail_json_read(NULL, &parser, source, desc ? desc : &(varve_json_read_desc){0}, &content, error);
    return content;
}

varve_content *varve_json_read_file(const char *path, const varve_json_read_desc *desc, varve_error *error) {
    return read_content((varve_json_source){.path = path}, desc, error);
}

varve_content *varve_json_read_memory(const void *text, size_t size, const varve_json_read_desc *desc,
                                      varve_error *error) {
    return read_content((varve_json_source){.text = text, .size = size}, desc, error);
}

varve_status varve_json_write_file(const varve_content *content, const char *path,
                                   const varve_write_desc *desc, varve_error *error) {
    return varve_detail_json_write(NULL, content, path, NULL, desc, error);
}

varve_status varve_json_write_memory(const varve_content *content, varve_bytes *bytes,
                                     const varve_write_desc *desc, varve_error *error) {
    return varve_detail_json_write(NULL, content, NULL, bytes, desc, error);
}
