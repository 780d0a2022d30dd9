/* Builds recordings by hand, with sound hashes around any content. It needs only the C library and xxHash. */
#ifndef VARVE_TESTS_NET_SPLICE_H
#define VARVE_TESTS_NET_SPLICE_H

#include "tests/serialize/net/forgery.h"

enum {
    SPLICE_START_SIZE = 19,
    SPLICE_HEAD_SIZE = 41,
    SPLICE_DELTA = 0,
    SPLICE_KEYFRAME = 1,
    SPLICE_END = 2
};

/** A recording with no frames and no end. */
forgery splice_begin(void);

/** Appends a frame with no input, whose head has the checksum that the delta states. */
void splice_frame(forgery *recording, uint8_t kind, uint64_t number, const void *delta, size_t size);

/** Makes a recording look as if the next minor version had written it, with checksums of another kind. */
void splice_as_of_another_release(forgery recording);

/** Mends every hash of a recording that has been edited, as far as its heads lead. */
void splice_reseal(forgery recording);

#endif
