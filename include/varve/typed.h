/* Typed access to columns, values and resources.
 *
 *     Position *p = VARVE_WRITE_AS(Position, &it, 0);
 *     const Health *health = VARVE_GET_AS(Health, world, entity, health_type);
 *
 * Each macro takes a C type, and then the arguments of the call that it is named after. It evaluates each
 * argument once. Its result has that type, so the compiler checks what you assign it to.
 *
 * Unless your program defines NDEBUG, the macro also compares the size of the type with that of the
 * component. If they differ it does not make the call. It reports VARVE_ERR_MISMATCH to varve_last_error and
 * on_error, even for a const world, and gives NULL or that status. With NDEBUG it is the plain call and a
 * cast. How the library was built makes no difference. Two types of the same size are not told apart. */
#ifndef VARVE_TYPED_H
#define VARVE_TYPED_H

#include <varve/detail/typed_inline.h>

/** varve_read as a `const type *`: a term's column for this run. Without NDEBUG, NULL with VARVE_ERR_MISMATCH
 * if the term's component has another size. */
#define VARVE_READ_AS(type, it, term) VARVE_DETAIL_READER(type, VARVE_DETAIL_CHECKED(read, type, it, term))

/** varve_write as a `type *`: a term's column, with the run marked as changed. Without NDEBUG, NULL with
 * VARVE_ERR_MISMATCH if the term's component has another size. */
#define VARVE_WRITE_AS(type, it, term) VARVE_DETAIL_WRITER(type, VARVE_DETAIL_CHECKED(write, type, it, term))

/** varve_write_row as a `type *`: one row's value, with that row marked as changed. Without NDEBUG, NULL with
 * VARVE_ERR_MISMATCH if the term's component has another size. */
#define VARVE_WRITE_ROW_AS(type, it, term, row) \
    VARVE_DETAIL_WRITER(type, VARVE_DETAIL_CHECKED(write_row, type, it, term, row))

/** varve_get as a `const type *`: an entity's value, or NULL. Without NDEBUG, NULL with VARVE_ERR_MISMATCH if
 * the component has another size. */
#define VARVE_GET_AS(type, world, entity, component) \
    VARVE_DETAIL_READER(type, VARVE_DETAIL_CHECKED(get, type, world, entity, component))

/** varve_get_mut as a `type *`: an entity's value, marked as changed. Without NDEBUG, NULL with
 * VARVE_ERR_MISMATCH if the component has another size. */
#define VARVE_GET_MUT_AS(type, world, entity, component) \
    VARVE_DETAIL_WRITER(type, VARVE_DETAIL_CHECKED(get_mut, type, world, entity, component))

/** varve_ensure as a `type *`: an entity's value for writing, which is added if it is absent. Without NDEBUG,
 * NULL with VARVE_ERR_MISMATCH if the component has another size. */
#define VARVE_ENSURE_AS(type, world, entity, component) \
    VARVE_DETAIL_WRITER(type, VARVE_DETAIL_CHECKED(ensure, type, world, entity, component))

/** varve_add, whose last argument must point to a `type` or be NULL. Without NDEBUG, VARVE_ERR_MISMATCH if
 * the component has another size. */
#define VARVE_ADD_AS(type, world, entity, component, ...) \
    VARVE_DETAIL_CHECKED(add, type, world, entity, component, VARVE_DETAIL_POINTER(type, __VA_ARGS__))

/** varve_set, whose last argument must point to a `type` or be NULL. Without NDEBUG, VARVE_ERR_MISMATCH if
 * the component has another size. */
#define VARVE_SET_AS(type, world, entity, component, ...) \
    VARVE_DETAIL_CHECKED(set, type, world, entity, component, VARVE_DETAIL_POINTER(type, __VA_ARGS__))

/** varve_resource as a `const type *`: the resource, or NULL. Without NDEBUG, NULL with VARVE_ERR_MISMATCH if
 * the component has another size. */
#define VARVE_RESOURCE_AS(type, world, component) \
    VARVE_DETAIL_READER(type, VARVE_DETAIL_CHECKED(resource, type, world, component))

/** varve_resource_mut as a `type *`: the resource, marked as changed. Without NDEBUG, NULL with
 * VARVE_ERR_MISMATCH if the component has another size. */
#define VARVE_RESOURCE_MUT_AS(type, world, component) \
    VARVE_DETAIL_WRITER(type, VARVE_DETAIL_CHECKED(resource_mut, type, world, component))

/** varve_resource_set, whose last argument must point to a `type` or be NULL. Without NDEBUG,
 * VARVE_ERR_MISMATCH if the component has another size. */
#define VARVE_RESOURCE_SET_AS(type, world, component, ...) \
    VARVE_DETAIL_CHECKED(resource_set, type, world, component, VARVE_DETAIL_POINTER(type, __VA_ARGS__))

#endif
