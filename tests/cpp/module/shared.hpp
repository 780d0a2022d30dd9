/* The type that the host and its module both use. */
#ifndef VARVE_TESTS_CPP_MODULE_SHARED_HPP
#define VARVE_TESTS_CPP_MODULE_SHARED_HPP

#include <varve/varve.hpp>

struct Counter {
    int value;
};
VARVE_REFLECT(Counter, value);

#endif
