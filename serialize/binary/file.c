/* The public calls on `.varve` files. */
#include "core/world/world.h"
#include "serialize/binary/format.h"
#include "serialize/content/capture.h"
#include "serialize/content/disk.h"

/* A path, or bytes in memory. */
typedef struct origin {
    bool is_file;
    const char *path;
    const void *data;
    size_t size;
} origin;

/* A file's bytes are left in `bytes`, for content that borrows them. */
static varve_status read_from(varve_transfer *transfer, origin from, bool borrows, varve_bytes *bytes,
                              varve_content **content) {
    if (!from.is_file) {
        return varve_binary_read(transfer, from.data, from.size, borrows, content);
    }
    const varve_status status =
        varve_disk_read_sized(transfer, from.path, varve_check_header, varve_peek_file_size, bytes);
    return status == VARVE_OK ? varve_binary_read(transfer, bytes->data, bytes->size, borrows, content)
                              : status;
}

/* ---- Between a world and a file ---- */

varve_status varve_save_file(varve_world *world, const char *path, const varve_save_desc *desc) {
    return varve_save_with(world, desc,
                           &(varve_save_target){path, varve_binary_write_file, (void *)path, true});
}

varve_status varve_save_memory(varve_world *world, varve_bytes *bytes, const varve_save_desc *desc) {
    return varve_save_with(world, desc, &(varve_save_target){NULL, varve_binary_write_memory, bytes, true});
}

static varve_status load(varve_world *world, origin from, const varve_load_desc *desc) {
    const varve_load_desc given = desc ? *desc : (varve_load_desc){0};
    varve_notes_clear_report(given.report);
    varve_status status = varve_world_begin(world, "load a file");
    if (status != VARVE_OK) {
        return status;
    }
    varve_transfer transfer;
    varve_bytes bytes = {0};
    varve_content *content = NULL;
    varve_transfer_begin(&transfer, world, given.limits, given.progress);
    status = varve_transfer_end(&transfer, read_from(&transfer, from, true, &bytes, &content), "load",
                                from.path, NULL);
    if (status == VARVE_OK) {
        status = varve_content_load(world, content, &given);
    }
    varve_content_destroy(content);
    varve_bytes_release(&bytes);
    return status;
}

varve_status varve_load_file(varve_world *world, const char *path, const varve_load_desc *desc) {
    return load(world, (origin){.is_file = true, .path = path}, desc);
}

varve_status varve_load_memory(varve_world *world, const void *data, size_t size,
                               const varve_load_desc *desc) {
    return load(world, (origin){.data = data, .size = size}, desc);
}

/* ---- Between content and a file ---- */

static varve_content *read_content(origin from, const varve_read_desc *desc, varve_error *error) {
    const varve_read_desc given = desc ? *desc : (varve_read_desc){0};
    varve_transfer transfer;
    varve_bytes bytes = {0};
    varve_content *content = NULL;
    varve_transfer_begin(&transfer, NULL, given.limits, given.progress);
    varve_status status = varve_transfer_use_allocator(&transfer, given.allocator);
    if (status == VARVE_OK) {
        status = read_from(&transfer, from, false, &bytes, &content);
    }
    varve_bytes_release(&bytes);
    varve_transfer_end(&transfer, status, "read", from.path, error);
    return content;
}

varve_content *varve_content_read_file(const char *path, const varve_read_desc *desc, varve_error *error) {
    return read_content((origin){.is_file = true, .path = path}, desc, error);
}

varve_content *varve_content_read_memory(const void *data, size_t size, const varve_read_desc *desc,
                                         varve_error *error) {
    return read_content((origin){.data = data, .size = size}, desc, error);
}

static varve_status write_content(const varve_content *content, const varve_save_target *target,
                                  const varve_write_desc *desc, varve_error *error) {
    const varve_write_desc given = desc ? *desc : (varve_write_desc){0};
    varve_transfer transfer;
    varve_status status = varve_content_begin_transfer(content, &transfer, given.limits, given.progress);
    if (status == VARVE_OK) {
        status = varve_content_check_limits(content, &transfer.limits, &transfer.host);
    }
    if (status == VARVE_OK) {
        varve_hold(&content->holds);
        status = target->write(content, &transfer, target->user);
        varve_content_let_go(content);
    }
    return varve_transfer_end(&transfer, status, "write", target->path, error);
}

varve_status varve_content_write_file(const varve_content *content, const char *path,
                                      const varve_write_desc *desc, varve_error *error) {
    return write_content(content, &(varve_save_target){path, varve_binary_write_file, (void *)path, true},
                         desc, error);
}

varve_status varve_content_write_memory(const varve_content *content, varve_bytes *bytes,
                                        const varve_write_desc *desc, varve_error *error) {
    return write_content(content, &(varve_save_target){NULL, varve_binary_write_memory, bytes, true}, desc,
                         error);
}
