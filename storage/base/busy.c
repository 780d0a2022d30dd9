#include "storage/base/host.h"

#include <string.h>

void varve_report_busy(varve_host *host, const char *action, const char *cause, const char *advice) {
    assert(action && cause);
    const bool has_remedy = strchr(cause, ':') != NULL;
    const char *joint = !advice ? "" : has_remedy ? ", or " : ": ";
    varve_report(host, VARVE_ERR_BUSY, "cannot %s %s%s%s", action, cause, joint, advice ? advice : "");
}
