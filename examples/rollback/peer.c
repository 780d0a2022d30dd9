#include "peer.h"

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* ---- Rollback ---- */

/* What the other player pressed, if that is known, and otherwise what they pressed last. */
static uint64_t their_input(const Peer *peer, uint32_t frame) {
    const Exchange *inputs = &peer->inputs;
    return inputs->their_count > 0 ? inputs->theirs[least(frame, inputs->their_count - 1)] : 0;
}

static void simulate(Peer *peer) {
    uint64_t buttons[PLAYERS];
    buttons[peer->player] = peer->inputs.ours[peer->frame];
    buttons[1 - peer->player] = peer->guesses[peer->frame] = their_input(peer, peer->frame);
    game_step(&peer->game, buttons);
    varve_history_record(peer->history, ++peer->frame);
}

static void correct_wrong_guesses(Peer *peer) {
    const uint32_t present = peer->frame;
    uint32_t wrong = peer_confirmed_frame(peer);
    while (wrong < present && peer->guesses[wrong] == their_input(peer, wrong)) {
        wrong++;
    }
    if (wrong == present) {
        return;
    }
    varve_rollback_begin(peer->game.world, NULL); /* keeps the sprites of what the replay makes again */
    varve_history_restore(peer->history, wrong, 0);
    for (peer->frame = wrong; peer->frame < present;) {
        simulate(peer); /* records over the frames that were guessed wrong */
    }
    varve_rollback_end(peer->game.world);
    peer->rollbacks++;
    peer->frames_replayed += present - wrong;
    if (present - wrong > peer->deepest_rollback) {
        peer->deepest_rollback = present - wrong;
    }
}

static void confirm_and_compare(Peer *peer) {
    Exchange *sums = &peer->checksums;
    for (; sums->our_count <= least(peer->frame, peer->inputs.their_count); sums->our_count++) {
        sums->ours[sums->our_count] = varve_history_checksum(peer->history, sums->our_count);
    }
    while (!peer->has_desync && peer->agreed_count < least(sums->our_count, sums->their_count)) {
        peer->has_desync = sums->ours[peer->agreed_count] != sums->theirs[peer->agreed_count];
        peer->agreed_count += !peer->has_desync;
    }
}

static bool must_wait(const Peer *peer) {
    return peer->frame >= peer->inputs.their_count + MOST_PREDICTED ||
           peer->frame + 1 >= peer->agreed_count + HISTORY_FRAMES;
}

/* ---- Packets ---- */

static Excerpt write_excerpt(const Exchange *exchange) {
    Excerpt excerpt = {.first = exchange->delivered,
                       .count = least(exchange->our_count - exchange->delivered, EXCERPT_LENGTH),
                       .received = exchange->their_count};
    for (uint32_t i = 0; i < excerpt.count; i++) {
        excerpt.values[i] = exchange->ours[excerpt.first + i];
    }
    return excerpt;
}

/* An excerpt never starts past what we said we have, so one that is late or lost leaves no gap. */
static void read_excerpt(Exchange *exchange, const Excerpt *excerpt) {
    for (; exchange->their_count < excerpt->first + excerpt->count; exchange->their_count++) {
        exchange->theirs[exchange->their_count] = excerpt->values[exchange->their_count - excerpt->first];
    }
    if (excerpt->received > exchange->delivered) {
        exchange->delivered = excerpt->received;
    }
}

/* ---- The peer ---- */

void peer_open(Peer *peer, int player) {
    peer->player = player;
    game_open(&peer->game);
    peer->history = varve_history_create(
        peer->game.world, &(varve_history_desc){.max_frames = HISTORY_FRAMES, .checksums = true});
    varve_history_record(peer->history, 0);
    confirm_and_compare(peer);
}

void peer_close(const Peer *peer) {
    varve_history_destroy(peer->history);
    game_close(&peer->game);
}

void peer_receive(Peer *peer, const Packet *packet) {
    read_excerpt(&peer->inputs, &packet->inputs);
    read_excerpt(&peer->checksums, &packet->checksums);
}

Packet peer_tick(Peer *peer, uint64_t buttons) {
    correct_wrong_guesses(peer);
    if (must_wait(peer)) {
        peer->waits++;
    } else if (peer->frame < FRAMES) {
        peer->inputs.ours[peer->inputs.our_count++] = buttons;
        simulate(peer);
    }
    confirm_and_compare(peer);
    return (Packet){write_excerpt(&peer->inputs), write_excerpt(&peer->checksums)};
}
