/* An observer that writes down the notices of queries, moves and old values: "enter 1; set 1 Health 5>6;
 * move 2 0>1; leave 1". Entities are given by slot, and values for a component that is one int32_t. */
#ifndef VARVE_TESTS_TRANSCRIPT_H
#define VARVE_TESTS_TRANSCRIPT_H

#include <varve/observer.h>

/** Starts as all zeros. */
typedef struct transcript {
    size_t length;
    char text[1 << 13];
} transcript;

/** An observer's callback, whose `user` is a transcript. */
void transcribe(const varve_notice *notice, void *user);

/** `FOLLOW(world, &heard, VARVE_ON_ENTER, {position, VARVE_READ})` */
#define FOLLOW(world, heard, events, ...) \
    transcript_follow(heard, world, events, 0, &(varve_query_desc){.terms = {__VA_ARGS__}})

/** The test fails if the observer is refused. */
varve_observer transcript_follow(transcript *heard, varve_world *world, uint32_t events, uint32_t flags,
                                 const varve_query_desc *query);

/** What was written since the last call. It lasts until the next notice. */
const char *transcript_take(transcript *heard);

#endif
