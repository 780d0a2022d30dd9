/* varve convert: content goes from one reader straight to the other writer, so nothing is migrated or lost.
 */
#include "tools/varve/convert.h"

#include "tools/varve/console.h"
#include "tools/varve/document.h"
#include "tools/varve/system.h"

#include <varve/json.h>

#include <ctype.h>
#include <string.h>

static bool has_extension(const char *path, const char *extension) {
    const char *letter = strrchr(path, '.');
    while (letter && *extension && tolower((unsigned char)*letter) == *extension) {
        letter++;
        extension++;
    }
    return letter && !*letter && !*extension;
}

static bool writes_json(const document *file, const char *path, const options *given) {
    if (given->to) {
        return strcmp(given->to, "json") == 0;
    }
    return has_extension(path, ".json") || (!has_extension(path, ".varve") && !file->is_json);
}

static int print_content(const varve_content *content, bool json, const varve_write_desc *desc) {
    if (!json && is_terminal(stdout)) {
        return complain("a binary file is not for a terminal; name an output file, or use --to json");
    }
    varve_bytes bytes = {0};
    varve_error error;
    if ((json ? varve_json_write_memory : varve_content_write_memory)(content, &bytes, desc, &error)) {
        return complain("%s", error.message);
    }
    text whole = {.letters = bytes.data, .length = bytes.size}, out = {0};
    if (json) {
        text_add_json_source(&out, bytes.data, bytes.size);
    }
    console_write(json ? &out : &whole);
    text_release(&out);
    varve_bytes_release(&bytes);
    return EXIT_YES;
}

int convert_content(const varve_content *content, bool json, const char *path, const options *given) {
    const varve_write_desc desc = {.limits = options_limits(given), .progress = progress_listener()};
    if (strcmp(path, "-") == 0) {
        return print_content(content, json, &desc);
    }
    varve_error error;
    if ((json ? varve_json_write_file : varve_content_write_file)(content, path, &desc, &error)) {
        return complain("%s", error.message);
    }
    return EXIT_YES;
}

static int convert(const document *file, const char *path, const options *given) {
    const bool json = writes_json(file, path, given);
    const int status = convert_content(file->content, json, path, given);
    if (status == EXIT_YES && given->json && strcmp(path, "-") != 0) {
        text out = {0};
        text_add(&out, "{\"output\": ");
        text_json(&out, path);
        text_print(&out, ", \"from\": \"%s\", \"to\": \"%s\", \"entities\": %zu}\n", document_format(file),
                   json ? "json" : "binary", file->view->entity_count);
        console_write(&out);
        text_release(&out);
    }
    return status;
}

int run_convert(const options *given) {
    document file;
    const int status = document_read(&file, given->operands.words[0], given)
                           ? convert(&file, given->operands.words[1], given)
                           : document_complain(&file);
    document_close(&file);
    return status;
}
