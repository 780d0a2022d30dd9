/* Rollback: two peers play one game over a bad link, and agree on every frame.
 *
 *     ./dev example rollback            play the match
 *     ./dev example rollback --desync   plant a bug in one peer, and hunt it down
 *
 * peer.c has the rollback, game.c the game, view.c the local systems, and link.c the network. */
#include "peer.h"
#include "random.h"
#include "view.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_over(const Peer peers[PLAYERS]) {
    return peers[0].has_desync || peers[1].has_desync ||
           (peers[0].agreed_count > FRAMES && peers[1].agreed_count > FRAMES);
}

/* One tick of both peers, and of the network between them. */
static void tick(Peer peers[PLAYERS], Link links[PLAYERS], uint32_t now) {
    static uint64_t whims = 4, buttons[PLAYERS];
    for (int player = 0; player < PLAYERS; player++) {
        for (Packet packet; link_receive(&links[1 - player], now, &packet);) {
            peer_receive(&peers[player], &packet);
        }
        if (random_between(&whims, 1, 8) == 1) {
            buttons[player] = (uint64_t)random_between(&whims, 0, ALL_BUTTONS);
        }
        link_send(&links[player], now, peer_tick(&peers[player], buttons[player]));
    }
}

/* The frame loop. The screen is faster than the game, and uneven. */
static void play(Peer peers[PLAYERS], View *view) {
    static Link links[PLAYERS] = {{.dice = 2}, {.dice = 3}}; /* by sender */
    uint64_t jitter = 5;
    double lag = 0;
    for (uint32_t now = 0; !is_over(peers);) {
        const double seconds = 1.0 / random_between(&jitter, 90, 150);
        lag += seconds;
        while (lag >= TICK_SECONDS) {
            tick(peers, links, now++);
            lag -= TICK_SECONDS;
        }
        const uint32_t frame = peers[0].frame;
        view_draw(view, frame > 0 ? varve_history_snapshot(peers[0].history, frame - 1) : NULL, seconds);
    }

    printf("link    %d to %d ticks of delay, %" PRIu32 " of %" PRIu32 " packets lost\n", LINK_DELAY,
           LINK_DELAY + LINK_JITTER, links[0].lost + links[1].lost, links[0].sent + links[1].sent);
    for (const Peer *peer = peers; peer < peers + PLAYERS; peer++) {
        printf("peer %d  %" PRIu32 " rollbacks up to %" PRIu32 " deep, %" PRIu32 " frames replayed, %" PRIu32
               " waits, %zu KiB of history\n",
               peer->player, peer->rollbacks, peer->deepest_rollback, peer->frames_replayed, peer->waits,
               varve_history_measure(peer->history).bytes / 1024);
    }
    printf("view    %" PRIu64 " frames drawn, and a sprite that lasted %" PRIu32 " of them\n",
           varve_schedule_local_clock(view->game->world).frame, view->oldest_sprite);
    printf("sound   %" PRIu32 " blasts played, %" PRIu32 " of them cut short by a rollback\n",
           view->blasts_played, view->blasts_cut);
}

/* Peers could agree and both be wrong. A game that knew every input in time must end the same. */
static bool report_agreement(const Peer peers[PLAYERS], const View *view) {
    Game replay;
    game_open(&replay);
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        game_step(&replay, (uint64_t[]){peers[0].inputs.ours[frame], peers[1].inputs.ours[frame]});
    }
    const Match *match = VARVE_RESOURCE_AS(Match, replay.world, replay.match);
    const uint64_t checksum = peers[0].checksums.ours[FRAMES];
    const bool is_same = varve_checksum(replay.world, 0) == checksum;
    printf("game    %" PRIu32 " rocks shot, %" PRIu32 " ships lost\n\n", match->rocks_shot,
           match->ships_lost);
    printf("the peers agree on all %d frames, and end on checksum %016" PRIx64 "\n", FRAMES, checksum);
    printf("a replay with no rollback ends %s\n", is_same ? "the same" : "DIFFERENTLY");
    const bool is_each_once = view->blasts_played - view->blasts_cut == match->rocks_shot;
    printf("each rock that was shot %s one blast\n", is_each_once ? "had" : "DID NOT have");
    game_close(&replay);
    return is_same && is_each_once;
}

/* Across a real network, peers would send each other these few numbers. */
static void compare_components(varve_world *ours, varve_world *theirs) {
    for (varve_component component = {0}; (component = varve_next_component(ours, component)).id;) {
        const varve_component_desc *desc = varve_describe(ours, component);
        if (!(desc->flags & VARVE_LOCAL) &&
            (varve_count(ours, component) > 0 || varve_resource(ours, component))) {
            const uint64_t our_sum = varve_component_checksum(ours, component);
            const uint64_t their_sum = varve_component_checksum(theirs, varve_lookup(theirs, desc->name));
            printf("  %-18s %016" PRIx64 " %016" PRIx64 "%s\n", desc->name, our_sum, their_sum,
                   our_sum == their_sum ? "" : "  differs");
        }
    }
}

static void print_line(const char *line, void *user) {
    (void)user;
    printf("  %s\n", line);
}

static bool report_desync(const Peer peers[PLAYERS]) {
    const uint32_t frame = peers[peers[0].has_desync ? 0 : 1].agreed_count;
    printf("\nthe peers first differ at frame %" PRIu32 "\n\nchecksums by component:\n", frame);
    varve_history_restore(peers[0].history, frame, 0);
    varve_history_restore(peers[1].history, frame, 0);
    compare_components(peers[0].game.world, peers[1].game.world);

    printf("\nfrom peer 0 to peer 1:\n");
    varve_diff *diff =
        varve_diff_to_world(varve_history_snapshot(peers[0].history, frame), peers[1].game.world, 0);
    varve_diff_print(diff, print_line, NULL);
    const bool is_the_planted_one = frame == PLANTED_FRAME && varve_diff_count(diff) == 1;
    varve_diff_destroy(diff);
    return is_the_planted_one;
}

int main(int argc, char **argv) {
    const bool plants_bug = argc == 2 && strcmp(argv[1], "--desync") == 0;
    if (argc > 1 && !plants_bug) {
        fprintf(stderr, "usage: rollback [--desync]\n");
        return 2;
    }
    static Peer peers[PLAYERS];
    peer_open(&peers[0], 0);
    peer_open(&peers[1], 1);
    peers[1].game.has_bug = plants_bug;

    /* Only peer 0 draws, so the checksums would show it if drawing touched the game. */
    View view;
    view_open(&view, &peers[0].game);
    play(peers, &view);
    const bool went_as_planned = peers[0].has_desync || peers[1].has_desync
                                     ? report_desync(peers) && plants_bug
                                     : report_agreement(peers, &view) && !plants_bug;
    view_close(&view);
    peer_close(&peers[0]);
    peer_close(&peers[1]);
    return went_as_planned ? EXIT_SUCCESS : EXIT_FAILURE;
}
