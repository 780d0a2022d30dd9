/* What the macros of typed.h expand to. Without NDEBUG each call goes through a function that checks the size
 * first, so that no argument is evaluated twice. */
#ifndef VARVE_DETAIL_TYPED_INLINE_H
#define VARVE_DETAIL_TYPED_INLINE_H

#include <varve/entity.h>
#include <varve/query.h>
#include <varve/resource.h>

/* `type` is a type, which cannot be put in parentheses. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef __cplusplus
extern "C++" {
#include <type_traits>
}
/* VARVE_COMPONENT registers an empty struct as a tag, which has no size. */
#define VARVE_DETAIL_SIZE(type) (std::is_empty<type>::value ? 0 : sizeof(type))
#define VARVE_DETAIL_POINTER(type, ...) static_cast<type const *>(__VA_ARGS__)
#else
#define VARVE_DETAIL_SIZE(type) sizeof(type)
#define VARVE_DETAIL_POINTER(type, ...) ((type const *){__VA_ARGS__})
#endif

#ifdef NDEBUG
#define VARVE_DETAIL_CHECKED(call, type, ...) varve_##call(__VA_ARGS__)
#else
#define VARVE_DETAIL_CHECKED(call, type, ...) \
    varve_detail_##call##_as(VARVE_DETAIL_SIZE(type), #type, __VA_ARGS__)
#endif

#define VARVE_DETAIL_READER(type, call) VARVE_DETAIL_CAST(type const *, call)
#define VARVE_DETAIL_WRITER(type, call) VARVE_DETAIL_CAST(type *, call)
/* NOLINTEND(bugprone-macro-parentheses) */

VARVE_BEGIN_DECLARATIONS

/* False after reporting that a component does not have this size. `type` is the name of the caller's C type.
 * An unknown component or term passes, so that the call itself can refuse it in its usual way. Any thread. */
VARVE_API bool varve_detail_check_size(const varve_world *world, varve_component component, size_t size,
                                       const char *type);
VARVE_API bool varve_detail_check_term_size(const varve_iter *it, size_t term, size_t size, const char *type);

#ifndef NDEBUG

static inline const void *varve_detail_read_as(size_t size, const char *type, const varve_iter *it,
                                               size_t term) {
    return varve_detail_check_term_size(it, term, size, type) ? varve_read(it, term) : NULL;
}

static inline void *varve_detail_write_as(size_t size, const char *type, varve_iter *it, size_t term) {
    return varve_detail_check_term_size(it, term, size, type) ? varve_write(it, term) : NULL;
}

static inline void *varve_detail_write_row_as(size_t size, const char *type, varve_iter *it, size_t term,
                                              size_t row) {
    return varve_detail_check_term_size(it, term, size, type) ? varve_write_row(it, term, row) : NULL;
}

static inline const void *varve_detail_get_as(size_t size, const char *type, const varve_world *world,
                                              varve_entity entity, varve_component component) {
    return varve_detail_check_size(world, component, size, type) ? varve_get(world, entity, component) : NULL;
}

static inline void *varve_detail_get_mut_as(size_t size, const char *type, varve_world *world,
                                            varve_entity entity, varve_component component) {
    return varve_detail_check_size(world, component, size, type) ? varve_get_mut(world, entity, component)
                                                                 : NULL;
}

static inline void *varve_detail_ensure_as(size_t size, const char *type, varve_world *world,
                                           varve_entity entity, varve_component component) {
    return varve_detail_check_size(world, component, size, type) ? varve_ensure(world, entity, component)
                                                                 : NULL;
}

static inline varve_status varve_detail_add_as(size_t size, const char *type, varve_world *world,
                                               varve_entity entity, varve_component component,
                                               const void *value) {
    return varve_detail_check_size(world, component, size, type) ? varve_add(world, entity, component, value)
                                                                 : VARVE_ERR_MISMATCH;
}

static inline varve_status varve_detail_set_as(size_t size, const char *type, varve_world *world,
                                               varve_entity entity, varve_component component,
                                               const void *value) {
    return varve_detail_check_size(world, component, size, type) ? varve_set(world, entity, component, value)
                                                                 : VARVE_ERR_MISMATCH;
}

static inline const void *varve_detail_resource_as(size_t size, const char *type, const varve_world *world,
                                                   varve_component component) {
    return varve_detail_check_size(world, component, size, type) ? varve_resource(world, component) : NULL;
}

static inline void *varve_detail_resource_mut_as(size_t size, const char *type, varve_world *world,
                                                 varve_component component) {
    return varve_detail_check_size(world, component, size, type) ? varve_resource_mut(world, component)
                                                                 : NULL;
}

static inline varve_status varve_detail_resource_set_as(size_t size, const char *type, varve_world *world,
                                                        varve_component component, const void *value) {
    return varve_detail_check_size(world, component, size, type) ? varve_resource_set(world, component, value)
                                                                 : VARVE_ERR_MISMATCH;
}

#endif

VARVE_END_DECLARATIONS

#endif
