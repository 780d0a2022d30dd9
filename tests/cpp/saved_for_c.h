#ifndef VARVE_TESTS_CPP_SAVED_FOR_C_H
#define VARVE_TESTS_CPP_SAVED_FOR_C_H

#include <varve/base.h>

VARVE_BEGIN_DECLARATIONS

/** Loads what reflection.cpp saved, into C's own structs. If all is there, it saves another line in its
 * place. */
bool answer_in_c(const char *path);

VARVE_END_DECLARATIONS

#endif
