/* Recordings, as front/ calls them. docs/wire-formats.md specifies the format, and recording/writer.h and
 * recording/reader.h describe the two sides. */
#ifndef VARVE_SERIALIZE_NET_RECORDING_H
#define VARVE_SERIALIZE_NET_RECORDING_H

#include "serialize/net/codec.h"

#include <varve/recording.h>

VARVE_API varve_recorder *varve_detail_recorder_create(const varve_codec *codec, const char *path,
                                                       const varve_recorder_desc *desc, varve_error *error);
VARVE_API varve_status varve_detail_recorder_add(varve_recorder *recorder, uint64_t frame,
                                                 const varve_snapshot *snapshot, const void *input,
                                                 size_t input_size, varve_error *error);
VARVE_API varve_status varve_detail_recorder_add_history(varve_recorder *recorder,
                                                         const varve_history *history,
                                                         varve_input_callback *input, void *user,
                                                         varve_error *error);
VARVE_API varve_status varve_detail_recorder_flush(varve_recorder *recorder, varve_error *error);
VARVE_API varve_status varve_detail_recorder_finish(varve_recorder *recorder, varve_error *error);

VARVE_API varve_recording *varve_detail_recording_open(const char *path, const varve_recording_desc *desc,
                                                       varve_error *error);
VARVE_API varve_recording *varve_detail_recording_open_memory(const void *data, size_t size,
                                                              const varve_recording_desc *desc,
                                                              varve_error *error);
VARVE_API void varve_detail_recording_close(varve_recording *recording);
VARVE_API varve_recording_info varve_detail_recording_inspect(const varve_recording *recording);
VARVE_API varve_recorded_frame varve_detail_recording_frame_at(const varve_recording *recording,
                                                               size_t index);
VARVE_API varve_status varve_detail_recording_seek(const varve_codec *codec, varve_world *world,
                                                   varve_recording *recording, uint64_t frame,
                                                   uint32_t flags);
VARVE_API varve_status varve_detail_recording_input(varve_recording *recording, uint64_t frame,
                                                    varve_bytes *bytes, varve_error *error);

#endif
