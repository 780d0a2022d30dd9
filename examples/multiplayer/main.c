/* Multiplayer: a server and three clients, each a process, over ENet on 127.0.0.1. The network loses, repeats
 * and delays datagrams, and the last client joins late. At the end each client checks its world against the
 * server's.
 *
 * server.c and client.c have the replication, game.c what they share, and link.c the bad network. */
#define _POSIX_C_SOURCE 200809L

#include "client.h"
#include "game.h"
#include "server.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIME_LIMIT = 60 /* in seconds, for each process; a run takes about three */
};

static bool run_client(const ENetAddress *server, uint32_t number) {
    static Link link;
    if (number == PLAYERS) {
        sleep(1);
    }
    if (!link_open(&link, 1)) {
        return false;
    }
    const bool agrees = client_run(&link, server, number);
    link_close(&link);
    return agrees;
}

int main(void) {
    static Link link;
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    if (enet_initialize() != 0 || !link_open(&link, PLAYERS)) {
        fprintf(stderr, "error: cannot open a port on 127.0.0.1\n");
        return EXIT_FAILURE;
    }
    printf("link      %d%% lost, and %d to %d ms of delay each way\n", LINK_LOSS, LINK_DELAY,
           LINK_DELAY + LINK_JITTER);

    const ENetAddress address = link.host->address;
    for (uint32_t number = 1; number <= PLAYERS; number++) {
        const pid_t child = fork();
        alarm(TIME_LIMIT);
        if (child < 0) {
            perror("error: cannot start a client");
            return EXIT_FAILURE;
        }
        if (child == 0) {
            link_close(&link);
            return run_client(&address, number) ? EXIT_SUCCESS : EXIT_FAILURE;
        }
    }
    server_run(&link);
    link_close(&link);
    enet_deinitialize();

    int agreed = 0;
    for (int status; wait(&status) > 0;) {
        agreed += WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
    }
    printf("%d of %d clients converged\n", agreed, PLAYERS);
    return agreed == PLAYERS ? EXIT_SUCCESS : EXIT_FAILURE;
}
