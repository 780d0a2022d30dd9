/* What each case of cases.txt starts with. */
#ifndef VARVE_TESTS_CPP_MISUSE_PRELUDE_HPP
#define VARVE_TESTS_CPP_MISUSE_PRELUDE_HPP

#include <varve/varve.hpp>

struct Position {
    float x, y;
};
VARVE_REFLECT(Position, x, y);

struct Tag {};

#endif
