/* Writing content in either format. */
#ifndef VARVE_COMMAND_CONVERT_H
#define VARVE_COMMAND_CONVERT_H

#include "tools/varve/options.h"

/* Replaces the file as a save does; "-" is standard output. Returns EXIT_YES, or EXIT_TROUBLE after
 * complaining. */
int convert_content(const varve_content *content, bool json, const char *path, const options *given);

#endif
