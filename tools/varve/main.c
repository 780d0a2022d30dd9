/* The varve command. It knows a file only through the public headers and the types that the file describes.
 */
#include "tools/varve/console.h"
#include "tools/varve/options.h"
#include "tools/varve/system.h"

#include <stdlib.h>

static int run(int count, char **arguments) {
    prepare_streams();
    options given;
    int status = options_parse(&given, count, arguments);
    if (given.run) {
        console_open(given.quiet);
        status = given.run(&given);
    }
    options_release(&given);
    return console_close(status);
}

#ifdef _WIN32

/* main would get its arguments in the ANSI code page, which lacks most characters. */
int wmain(int count, wchar_t **wide);

int wmain(int count, wchar_t **wide) {
    char **arguments = allocate((size_t)count + 1, sizeof *arguments);
    for (int i = 0; i < count; i++) {
        arguments[i] = narrow(wide[i]);
    }
    const int status = run(count, arguments);
    for (int i = 0; i < count; i++) {
        free(arguments[i]);
    }
    free(arguments);
    return status;
}

#else

int main(int count, char **arguments) {
    return run(count, arguments);
}

#endif
