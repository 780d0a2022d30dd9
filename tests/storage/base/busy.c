/* Refusing a call on an object that is in use. */
#include "storage/base/host.h"
#include "tests/support/check.h"

#include <criterion/criterion.h>

Test(busy, a_call_is_refused_until_the_last_mark_has_gone) {
    varve_host host = {0};
    varve_busy door = {0};
    CHECK_EQ(varve_busy_check(&door, &host, "paint the door", NULL), VARVE_OK);
    varve_busy_enter(&door, "while it swings");
    varve_busy_enter(&door, "while it swings");
    varve_busy_leave(&door);
    CHECK_EQ(host.error.status, VARVE_OK);
    CHECK_EQ(varve_busy_check(&door, &host, "paint the door", NULL), VARVE_ERR_BUSY);
    CHECK_ERROR(&host.error, VARVE_ERR_BUSY, "cannot paint the door while it swings");
    varve_busy_leave(&door);
    CHECK_EQ(varve_busy_check(&door, &host, "paint the door", NULL), VARVE_OK);
}

Test(busy, the_outermost_mark_gives_the_cause) {
    varve_host host = {0};
    varve_busy door = {0};
    varve_busy_enter(&door, "while it is locked");
    varve_busy_leave(&door);
    varve_busy_enter(&door, "while it swings");
    varve_busy_enter(&door, "while it creaks");
    CHECK_EQ(varve_busy_check(&door, &host, "paint the door", NULL), VARVE_ERR_BUSY);
    CHECK_TEXT(host.error.message, "cannot paint the door while it swings");
}

Test(busy, advice_follows_the_cause_or_its_remedy) {
    varve_host host = {0};
    varve_report_busy(&host, "paint", "while it swings", "use a wedge");
    CHECK_TEXT(host.error.message, "cannot paint while it swings: use a wedge");
    varve_report_busy(&host, "paint", "while it swings: wait", "use a wedge");
    CHECK_TEXT(host.error.message, "cannot paint while it swings: wait, or use a wedge");
}

static varve_error diverted;

static void divert(const varve_host *host, const varve_error *error) {
    (void)host;
    diverted = *error;
}

Test(busy, a_serial_call_is_allowed_in_a_hook_and_refused_on_a_worker) {
    varve_host host = {.divert = divert};
    varve_host_enter(&host);
    CHECK_EQ(varve_host_check_serial(&host, "observe", NULL), VARVE_OK);
    varve_host_leave(&host);
    varve_host_begin_parallel(&host);
    varve_host_enter(&host);
    CHECK_EQ(varve_host_check_serial(&host, "observe", NULL), VARVE_ERR_BUSY);
    CHECK_ERROR(&diverted, VARVE_ERR_BUSY, "cannot observe from inside a parallel system");
}
