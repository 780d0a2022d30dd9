/* What the macros of component.h and group.h expand to: a compound literal in C, a template in C++.
 *
 * Neither language has empty variadic arguments or empty arrays, so the list of fields ends in a dummy
 * that is not counted. VARVE_DETAIL_EXPAND makes MSVC's traditional preprocessor split the arguments. */
#ifndef VARVE_DETAIL_COMPONENT_MACROS_H
#define VARVE_DETAIL_COMPONENT_MACROS_H

#define VARVE_DETAIL_EXPAND(call) call

#ifndef __cplusplus

#define VARVE_DETAIL_TAG(world, tag_name) varve_register(world, &(varve_component_desc){.name = tag_name})
#define VARVE_DETAIL_REGISTER(...) VARVE_DETAIL_EXPAND(VARVE_DETAIL_COMPONENT(__VA_ARGS__, {0}))
#define VARVE_DETAIL_COMPONENT(world, type_flags, base_name, type, ...) \
    varve_register(world,                                               \
                   &(varve_component_desc){                             \
                       .name = #type,                                   \
                       .size = sizeof(type),                            \
                       .align = VARVE_ALIGNOF(type),                    \
                       .base = (base_name),                             \
                       .flags = (type_flags),                           \
                       .fields = (const varve_field[]){__VA_ARGS__},    \
                       .field_count = sizeof((varve_field[]){__VA_ARGS__}) / sizeof(varve_field) - 1})

#else

#define VARVE_DETAIL_TAG(world, tag_name) \
    varve_detail_register<varve_detail_tag>(world, tag_name, 0, nullptr, {{}})
#define VARVE_DETAIL_REGISTER(...) VARVE_DETAIL_EXPAND(VARVE_DETAIL_COMPONENT(__VA_ARGS__, {}))
#define VARVE_DETAIL_COMPONENT(world, type_flags, base_name, type, ...) \
    varve_detail_register<type>(world, #type, type_flags, base_name, {__VA_ARGS__})

#include <varve/binding.h>

/* A host may include the headers inside an extern "C" block of its own. */
extern "C++" {
#include <varve/detail/type_name.hpp>

struct varve_detail_tag {};

/* Static, or GCC would make `initial` a unique symbol, and the module that holds it could not be unloaded. */
template <typename Type, size_t Count>
static varve_component varve_detail_register(varve_world *world, const char *name, uint32_t flags,
                                             const char *base, const varve_field (&fields)[Count]) {
    static_assert(std::is_trivially_copyable_v<Type>,
                  "VARVE_COMPONENT is for plain data: use <varve/varve.hpp> for this type");
    varve_component_desc desc{};
    desc.name = name;
    desc.flags = flags;
    desc.base = base;
    desc.fields = fields;
    desc.field_count = Count - 1;
    if constexpr (!std::is_empty_v<Type>) {
        desc.size = sizeof(Type);
        desc.align = alignof(Type);
        if constexpr (std::is_default_constructible_v<Type> &&
                      !std::is_trivially_default_constructible_v<Type>) {
            static const Type initial{}; /* static, so that its padding is zero */
            desc.initial = &initial;
        }
    }
    /* The macro's name has no scope, so physics::Body and ai::Body are told apart by their own. */
    constexpr auto &owner = varve_detail::name_of<varve_detail::without_arguments<std::remove_cv_t<Type>>>;
    const bool has_owner = owner.is_portable && !std::is_same_v<Type, varve_detail_tag>;
    return varve_binding_register(world, &desc, has_owner ? owner.text : nullptr);
}
}

#endif

#endif
