#include "serialize/net/recording.h"

varve_recorder *varve_recorder_create(const char *path, const varve_recorder_desc *desc, varve_error *error) {
    return varve_detail_recorder_create(&varve_zstd_codec, path, desc, error);
}

varve_status varve_recorder_add(varve_recorder *recorder, uint64_t frame, const varve_snapshot *snapshot,
                                const void *input, size_t input_size, varve_error *error) {
    return varve_detail_recorder_add(recorder, frame, snapshot, input, input_size, error);
}

varve_status varve_recorder_add_history(varve_recorder *recorder, const varve_history *history,
                                        varve_input_callback *input, void *user, varve_error *error) {
    return varve_detail_recorder_add_history(recorder, history, input, user, error);
}

varve_status varve_recorder_flush(varve_recorder *recorder, varve_error *error) {
    return varve_detail_recorder_flush(recorder, error);
}

varve_status varve_recorder_finish(varve_recorder *recorder, varve_error *error) {
    return varve_detail_recorder_finish(recorder, error);
}

varve_recording *varve_recording_open(const char *path, const varve_recording_desc *desc,
                                      varve_error *error) {
    return varve_detail_recording_open(path, desc, error);
}

varve_recording *varve_recording_open_memory(const void *data, size_t size, const varve_recording_desc *desc,
                                             varve_error *error) {
    return varve_detail_recording_open_memory(data, size, desc, error);
}

void varve_recording_close(varve_recording *recording) {
    varve_detail_recording_close(recording);
}

varve_recording_info varve_recording_inspect(const varve_recording *recording) {
    return varve_detail_recording_inspect(recording);
}

varve_recorded_frame varve_recording_frame_at(const varve_recording *recording, size_t index) {
    return varve_detail_recording_frame_at(recording, index);
}

varve_status varve_recording_seek(varve_world *world, varve_recording *recording, uint64_t frame,
                                  uint32_t flags) {
    return varve_detail_recording_seek(&varve_zstd_codec, world, recording, frame, flags);
}

varve_status varve_recording_input(varve_recording *recording, uint64_t frame, varve_bytes *bytes,
                                   varve_error *error) {
    return varve_detail_recording_input(recording, frame, bytes, error);
}
