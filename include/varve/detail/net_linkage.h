/* The linkage of the calls in varve::net, which is a library of its own. */
#ifndef VARVE_DETAIL_NET_LINKAGE_H
#define VARVE_DETAIL_NET_LINKAGE_H

#include <varve/base.h>

#if defined(_WIN32) && defined(VARVE_SHARED) && defined(VARVE_BUILDING_NET)
#define VARVE_NET_API __declspec(dllexport)
#else
#define VARVE_NET_API VARVE_API
#endif

#endif
