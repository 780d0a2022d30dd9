/* The varve command. It knows a file only through the public headers and the types that the file describes.
 */
#include "tools/varve/console.h"
#include "tools/varve/options.h"

int main(int count, char **arguments) {
    options given;
    int status = options_parse(&given, count, arguments);
    if (given.run) {
        console_open(given.quiet);
        status = given.run(&given);
    }
    options_release(&given);
    return console_close(status);
}
