/* Inputs and checks for the scene of movers. Nothing here is timed. */
#include "benchmarks/scenes/movers.h"

#include <string.h>

bench_range movers_share(const bench_trial *trial, size_t parts) {
    size_t count = trial->entities < parts ? 1 : trial->entities / parts;
    return (bench_range){trial->pass % (trial->entities / count) * count, count};
}

void movers_shuffle(const bench_trial *trial, void *handles, size_t size) {
    unsigned char *bytes = handles;
    uint64_t state = 1;
    for (size_t left = trial->entities; left > 1; left--) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        unsigned char *last = bytes + (left - 1) * size;
        unsigned char *other = bytes + (size_t)((state >> 32) * left >> 32) * size;
        uint64_t held;
        memcpy(&held, last, size);
        memmove(last, other, size);
        memcpy(other, &held, size);
    }
}

Position *movers_positions(const bench_trial *trial) {
    Position *positions = trial_huge_array(trial, trial->entities, sizeof *positions);
    for (size_t i = 0; i < trial->entities; i++) {
        positions[i] = position_of(i);
    }
    return positions;
}

Velocity *movers_velocities(const bench_trial *trial) {
    Velocity *velocities = trial_huge_array(trial, trial->entities, sizeof *velocities);
    for (size_t i = 0; i < trial->entities; i++) {
        velocities[i] = velocity_of(i);
    }
    return velocities;
}

void movers_check(const bench_trial *trial, size_t index, const Position *position, const Velocity *velocity,
                  uint32_t steps) {
    trial_check(trial, position && velocity, "an entity lost a component");
    Position start = position_of(index);
    Velocity speed = velocity_of(index);
    float time = (float)steps * TIME_STEP;
    trial_check(trial, velocity->x == speed.x && velocity->y == speed.y && velocity->z == speed.z,
                "a Velocity is wrong");
    trial_check(trial,
                position->x == start.x + speed.x * time && position->y == start.y + speed.y * time &&
                    position->z == start.z + speed.z * time,
                "a Position is wrong");
}

void movers_check_sum(const bench_trial *trial, int64_t sum) {
    int64_t expected = 0;
    for (size_t i = 0; i < trial->entities; i++) {
        expected += (int64_t)position_of(i).x;
    }
    trial_check(trial, sum == expected * trial->pass, "the values read are wrong");
}

void movers_check_replay(const bench_trial *trial, const uint64_t *checksums, uint64_t *previous) {
    for (size_t frame = 0; frame + 1 < RING_SIZE; frame++) {
        trial_check(trial, checksums[frame] != checksums[frame + 1], "a step left the checksum as it was");
        trial_check(trial, trial->pass == 1 || checksums[frame] == previous[frame + 1],
                    "a replayed frame has another checksum");
    }
    memcpy(previous, checksums, RING_SIZE * sizeof *checksums);
}
