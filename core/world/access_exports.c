/* The exported copies of the public inline functions, for other languages. */
#define VARVE_INLINE VARVE_API

#include <varve/varve.h>
