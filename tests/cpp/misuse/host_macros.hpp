/* Macros of common hosts, which varve.hpp must not trip over. */
#ifndef VARVE_TESTS_CPP_MISUSE_HOST_MACROS_HPP
#define VARVE_TESTS_CPP_MISUSE_HOST_MACROS_HPP

#include <exception>
#include <new>
#include <string.h>
#include <type_traits>
#include <typeindex>
#include <utility>

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) < (b) ? (b) : (a))
#define near
#define far
#define small char
#define interface struct
#define slots
#define signals public
#define emit
#define check(condition) ((void)0)
#define ensure(condition) ((void)0)
#define verify(condition) ((void)0)

#endif
