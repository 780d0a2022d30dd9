/* What a name or a path begins with. */
#ifndef VARVE_STORAGE_BASE_PREFIX_H
#define VARVE_STORAGE_BASE_PREFIX_H

#include <stdbool.h>
#include <string.h>

static inline bool varve_has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The rest of the text, or NULL if it lacks the prefix. */
static inline const char *varve_after_prefix(const char *text, const char *prefix) {
    return varve_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

/* The rest of a field's path, such as "[3].count", if it begins with these whole steps; or else NULL. */
static inline const char *varve_after_steps(const char *path, const char *steps) {
    const char *rest = varve_after_prefix(path, steps);
    return rest && strchr(".[", *rest) ? rest : NULL;
}

#endif
