/* The version of the headers, and of the library that was loaded.
 *
 * Source written for one release compiles with every later one. Releases are binary compatible if they have
 * the same major and minor numbers, which make up the shared library's soname. */
#ifndef VARVE_VERSION_H
#define VARVE_VERSION_H

#include <varve/base.h>

VARVE_BEGIN_DECLARATIONS

/* The build reads the project's version from these three lines. */
#define VARVE_VERSION_MAJOR 0
#define VARVE_VERSION_MINOR 2
#define VARVE_VERSION_PATCH 0

/** The version as one number that grows with each release: 1.2.3 is 10203. It works in `#if`. */
#define VARVE_VERSION (VARVE_VERSION_MAJOR * 10000u + VARVE_VERSION_MINOR * 100u + VARVE_VERSION_PATCH)

/** Returns the VARVE_VERSION that the library was built as. The library is binary compatible with these
 * headers if `varve_version() / 100 == VARVE_VERSION / 100`. Any thread. */
VARVE_API uint32_t varve_version(void);

VARVE_END_DECLARATIONS

#endif
