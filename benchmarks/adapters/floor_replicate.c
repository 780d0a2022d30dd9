/* A client's copy is dense, in the order of its view, so it is read as one stream. An actor that differs is
 * sent as its place, a mask and the words that changed. A packet ends in a hash, as varve's does.
 *
 * It assumes that nothing is lost, so it reads no acknowledgement and remembers no packet. */
#include "benchmarks/adapters/floor_replicate.h"

#include <string.h>

#include "benchmarks/adapters/floor_crowd.h"
#include "benchmarks/adapters/hash.h"

enum {
    WORD = sizeof(uint32_t),
    POSITION_WORDS = sizeof(Position) / WORD,
    HASH_BYTES = sizeof(uint64_t),
    MOST_WORDS = 128, /* in an actor */
    HAS_REST = 1 << POSITION_WORDS,
    RECORD_ROOM = 3 + MOST_WORDS / 8 + MOST_WORDS * WORD
};

/* A tick's packets for one client, one after another. */
typedef struct flat_outbox {
    unsigned char *start, *packet, *at;
    size_t ends[CROWD_VIEW + 1];
    size_t count;
} flat_outbox;

static size_t rest_size(const flat_crowd *crowd, uint32_t index) {
    return crowd->offsets[index + 1] - crowd->offsets[index];
}

/* Ends the packet at `end`, and moves what was written beyond that to the next. */
static void seal(flat_outbox *out, unsigned char *end) {
    const uint64_t hash = XXH3_64bits(out->packet, (size_t)(end - out->packet));
    memmove(end + HASH_BYTES, end, (size_t)(out->at - end));
    memcpy(end, &hash, HASH_BYTES);
    out->at += HASH_BYTES;
    out->packet = end + HASH_BYTES;
    out->ends[out->count++] = (size_t)(out->packet - out->start);
}

/* Sends up to eight words that differ, with no branch, and brings the copy up to date. Returns their mask. */
static inline unsigned put_words(unsigned char **at, unsigned char *copy, const unsigned char *now,
                                 size_t count) {
    unsigned mask = 0;
    for (size_t i = 0; i < count; i++) {
        const unsigned differs = memcmp(copy + i * WORD, now + i * WORD, WORD) != 0;
        memcpy(*at, now + i * WORD, WORD);
        memcpy(copy + i * WORD, now + i * WORD, WORD);
        *at += differs * WORD;
        mask |= differs << i;
    }
    return mask;
}

static void serve(const flat_crowd *crowd, const crowd_view *view, unsigned char *copy, flat_outbox *out) {
    out->at = out->packet = out->start;
    out->count = 0;
    for (uint16_t place = 0; place < view->count; place++) {
        const uint32_t index = view->indices[place];
        const unsigned char *position = crowd->arena + index * sizeof(Position),
                            *rest = crowd->arena + crowd->offsets[index];
        const size_t size = rest_size(crowd, index);
        const bool rest_differs = memcmp(copy + sizeof(Position), rest, size) != 0;
        if (rest_differs || memcmp(copy, position, POSITION_WORDS * WORD) != 0) {
            unsigned char *record = memcpy(out->at, &place, sizeof place), *at = record + 3;
            record[2] = (unsigned char)(put_words(&at, copy, position, POSITION_WORDS) |
                                        (rest_differs ? HAS_REST : 0));
            for (size_t done = 0; rest_differs && done < size; done += 8 * WORD) {
                unsigned char *mask = at++;
                *mask = (unsigned char)put_words(&at, copy + sizeof(Position) + done, rest + done,
                                                 size - done < 8 * WORD ? (size - done) / WORD : 8);
            }
            out->at = at;
            if (at - out->packet > CROWD_PACKET_BYTES - HASH_BYTES) {
                seal(out, record);
            }
        }
        copy += sizeof(Position) + size;
    }
    seal(out, out->at);
}

static const unsigned char *get_words(const unsigned char *at, unsigned mask, unsigned char *to) {
    for (; mask; mask >>= 1, to += WORD) {
        if (mask & 1) {
            memcpy(to, at, WORD);
            at += WORD;
        }
    }
    return at;
}

/* Applies the packets to an arena like the server's. */
static void receive(const flat_crowd *crowd, const crowd_view *view, const flat_outbox *out,
                    unsigned char *arena) {
    const unsigned char *at = out->start;
    for (size_t i = 0; i < out->count; i++, at += HASH_BYTES) {
        while (at < out->start + out->ends[i] - HASH_BYTES) {
            const uint32_t index = view->indices[at[0] | at[1] << 8];
            const unsigned head = at[2];
            at = get_words(at + 3, head % HAS_REST, arena + index * sizeof(Position));
            for (size_t done = 0; head & HAS_REST && done < rest_size(crowd, index); done += 8 * WORD) {
                at = get_words(at + 1, *at, arena + crowd->offsets[index] + done);
            }
        }
    }
}

void arena_replicate(bench_trial *trial) {
    const flat_crowd crowd = flat_crowd_open(trial);
    const crowd_view *views = crowd_make_views(trial), *last = &views[CROWD_CLIENTS - 1];
    size_t starts[CROWD_CLIENTS + 1] = {0};
    for (size_t client = 0; client < CROWD_CLIENTS; client++) {
        starts[client + 1] = starts[client];
        for (size_t i = 0; i < views[client].count; i++) {
            starts[client + 1] += sizeof(Position) + rest_size(&crowd, views[client].indices[i]);
        }
    }
    unsigned char *copies = trial_huge_array(trial, starts[CROWD_CLIENTS], 1);
    unsigned char *received = trial_array(trial, crowd.size, 1);
    flat_outbox out = {.start = trial_array(trial, CROWD_VIEW + 1, RECORD_ROOM + HASH_BYTES)};
    while (crowd_next_tick(trial)) {
        flat_crowd_simulate(&crowd, trial->pass);
        trial_start(trial);
        for (size_t client = 0; client < CROWD_CLIENTS; client++) {
            serve(&crowd, &views[client], copies + starts[client], &out);
        }
        trial_stop(trial);
        receive(&crowd, last, &out, received);
    }
    for (size_t i = 0; i < last->count; i++) {
        const size_t position = last->indices[i] * sizeof(Position), rest = crowd.offsets[last->indices[i]];
        trial_check(trial,
                    memcmp(received + position, crowd.arena + position, POSITION_WORDS * WORD) == 0 &&
                        memcmp(received + rest, crowd.arena + rest, rest_size(&crowd, last->indices[i])) == 0,
                    "a client's actor differs");
    }
}
