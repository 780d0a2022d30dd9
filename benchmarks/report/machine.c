/* What the figures were measured on. A fact that the system does not give is "unknown". */
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "benchmarks/report/report.h"

/* Copies what lies between open and close on the first line that contains key. */
static void read_fact(const char *path, const char *key, const char *open, const char *close, char *fact,
                      size_t size) {
    snprintf(fact, size, "unknown");
    FILE *file = fopen(path, "r");
    if (!file) {
        return;
    }
    char line[256];
    while (fgets(line, sizeof line, file)) {
        const char *start = strstr(line, open);
        if (start && strstr(line, key)) {
            start += strlen(open);
            snprintf(fact, size, "%.*s", (int)strcspn(start, close), start);
            break;
        }
    }
    fclose(file);
}

bench_machine machine_describe(void) {
    bench_machine machine = {.system = "unknown", .cores = sysconf(_SC_NPROCESSORS_ONLN)};
    read_fact("/proc/cpuinfo", "model name", ": ", "\n", machine.processor, sizeof machine.processor);
    read_fact("/sys/kernel/mm/transparent_hugepage/enabled", "", "[", "]", machine.huge_pages,
              sizeof machine.huge_pages);
    struct utsname names;
    if (uname(&names) == 0) {
        snprintf(machine.system, sizeof machine.system, "%s %s", names.sysname, names.machine);
    }
    return machine;
}
