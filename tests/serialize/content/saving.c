#include "tests/serialize/content/saving.h"

#include <stdio.h>

village build_village(varve_world *world) {
    village v;
    CHECK(village_build(world, &v));
    return v;
}

varve_world *bare_world(fixture *f) {
    varve_world *world = varve_world_create(
        &(varve_world_desc){.allocator = counter_allocator(&f->memory), .chunk_size = f->chunk_size});
    CHECK(world);
    return world;
}

void close_world(varve_world *world) {
    CHECK_VALID(world);
    varve_world_destroy(world);
}

varve_bytes save_bytes(varve_world *world, uint32_t flags) {
    varve_bytes bytes = {0};
    CHECK_OK(world, varve_save_memory(world, &bytes, &(varve_save_desc){.flags = flags}));
    return bytes;
}

void load_bytes(varve_world *world, const varve_bytes *bytes, uint32_t flags) {
    CHECK_OK(world, varve_load_memory(world, bytes->data, bytes->size, &(varve_load_desc){.flags = flags}));
    CHECK_VALID(world);
}

varve_status carry_over(varve_world *from, varve_world *to, varve_file_report *report) {
    varve_bytes bytes = save_bytes(from, 0);
    const varve_status status =
        varve_load_memory(to, bytes.data, bytes.size, &(varve_load_desc){.report = report});
    varve_bytes_release(&bytes);
    return status;
}

bool same_bytes(const varve_bytes *a, const varve_bytes *b) {
    return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

const char *take_notes(varve_file_report *report) {
    static char text[1024];
    size_t length = 0;
    text[0] = 0;
    for (size_t i = 0; i < report->note_count && length < sizeof text; i++) {
        const varve_note *note = &report->notes[i];
        length += snprintf(text + length, sizeof text - length, "%s%s%s%s %s %zu", i ? "; " : "",
                           note->component, note->field ? "." : "", note->field ? note->field : "",
                           varve_note_name(note->kind), note->count);
    }
    varve_file_report_release(report);
    return text;
}
