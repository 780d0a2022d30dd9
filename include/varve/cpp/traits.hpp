/* Traits: what a type says of itself as a component, such as its name and its storage.
 *
 *     VARVE_TRAITS(Burning, varve::sparse, varve::named("fx.Burning"));
 */
#ifndef VARVE_CPP_TRAITS_HPP
#define VARVE_CPP_TRAITS_HPP

#include <varve/cpp/state.hpp>

/* The argument by which the macros' functions are found. It is in the global namespace, so that a macro may
 * stand there or in the type's own. */
template <class T> struct varve_detail_of {};

#if defined(__GNUC__) || defined(__clang__)
#define VARVE_DETAIL_UNUSED __attribute__((unused))
#else
#define VARVE_DETAIL_UNUSED
#endif

/* Lets a macro that defines a function end in a semicolon. */
#define VARVE_DETAIL_END static_assert(true, "")

/** Gives a component type its traits: `VARVE_TRAITS(Burning, varve::sparse)`. Put it after the type, in the
 * type's namespace or the global one, and before the type's first use. */
#define VARVE_TRAITS(type, ...)                                                       \
    constexpr VARVE_DETAIL_UNUSED auto varve_detail_traits(::varve_detail_of<type>) { \
        return ::varve::detail::collect_traits(__VA_ARGS__);                          \
    }                                                                                 \
    VARVE_DETAIL_END

namespace varve {

/** A value of an older version in a file, as a migration gets it. */
class old_version {
  public:
    explicit old_version(varve_migration &raw) noexcept : raw_(raw) {
    }

    /** The version that the value was saved at. */
    uint32_t version() const noexcept {
        return raw_.old_type->version;
    }

    /** Reads a field by a path such as "items[2].count": a number, an entity_id, or a `const char *` that
     * lasts for the call. False, with `out` unchanged, if there is no such field or it does not fit. */
    template <class T> bool read(zstring path, T &out) const;

    /** The C API's view, which also says whether every matching field fitted. */
    varve_migration &raw() const noexcept {
        return raw_;
    }

  private:
    varve_migration &raw_;
};

namespace detail {

struct type_info;

/* The record of a component type: see type.hpp. */
template <class T> constexpr const type_info *info_of();

struct traits {
    const char *name = nullptr;
    const char *was = nullptr;
    uint32_t flags = 0;
    uint32_t version = 0;
    bool (*migrate)(varve_migration *, void *) = nullptr;
    const type_info *base = nullptr;
    const char *base_name = nullptr;
    bool has_name = false;
    bool is_in_tables = false;
};

template <class Option>
using describes_type = decltype(std::declval<Option>().apply(std::declval<traits &>()));

template <class, template <class> class Test, class T> struct detect : std::false_type {};
template <template <class> class Test, class T>
struct detect<std::void_t<Test<T>>, Test, T> : std::true_type {};

/* Whether `Test<T>` is well formed. */
template <template <class> class Test, class T> using has = detect<void, Test, T>;

template <class... Options> constexpr traits collect_traits(const Options &...options) {
    static_assert((has<describes_type, Options>::value && ...),
                  "VARVE_TRAITS takes traits of a type, such as varve::sparse: put those of a member in "
                  "VARVE_REFLECT");
    traits all;
    (options.apply(all), ...);
    return all;
}

struct flag_trait {
    uint32_t flag;

    constexpr void apply(traits &type) const {
        type.flags |= flag;
    }
};

struct tables_trait {
    constexpr void apply(traits &type) const {
        type.is_in_tables = true;
    }
};

template <class Base> struct base_trait {
    constexpr void apply(traits &type) const {
        type.base = info_of<Base>();
        type.base_name = info_of<Base>()->desc.name;
    }
};

template <class T> T migrated_type(bool (*)(T &, old_version));

template <auto Migrate> struct migration_trait {
    constexpr void apply(traits &type) const {
        type.migrate = run;
    }

    static bool run(varve_migration *migration, void *) noexcept {
        bool is_done = false;
        auto *value = static_cast<decltype(migrated_type(Migrate)) *>(migration->value);
        shield([&] { is_done = Migrate(*value, old_version(*migration)); });
        return is_done;
    }
};

/* These are traits of a type, of a member of VARVE_REFLECT, or options of a system. */
struct unsaved_option {
    constexpr void apply(traits &type) const {
        type.flags |= VARVE_UNSAVED;
    }

    constexpr void apply(varve_field &field) const {
        field.unsaved = true;
    }
};

struct local_option {
    constexpr void apply(traits &type) const {
        type.flags |= VARVE_LOCAL;
    }

    void apply(varve_system_desc &system) const {
        system.local = true;
    }
};

} // namespace detail

/** Stored beside the tables, so adding and removing it moves no row: see VARVE_SPARSE. */
constexpr detail::flag_trait sparse{VARVE_SPARSE};

/** Of a type: in no snapshot, checksum, diff or file, which is the default for one that cannot be copied. Of
 * a system: it belongs to this machine, and runs in `step_local`. */
constexpr detail::local_option local{};

/** Keeps a type that cannot be copied in the tables. A world that holds one cannot be snapshotted. */
constexpr detail::tables_trait in_tables{};

/** It can be switched off, and queries then treat it as absent: see VARVE_TOGGLE. */
constexpr detail::flag_trait toggled{VARVE_TOGGLE};

/** Changes are tracked for each row, not only for each chunk: see VARVE_TRACK_ROWS. */
constexpr detail::flag_trait track_rows{VARVE_TRACK_ROWS};

/** A type or a member that is left out of files on purpose. */
constexpr detail::unsaved_option unsaved{};

/** Its values are left out of checksums and diffs: see VARVE_UNHASHED. */
constexpr detail::flag_trait unhashed{VARVE_UNHASHED};

/** Joins the group of a base type, of whose members an entity has at most one: see group.h. */
template <class Base> constexpr detail::base_trait<Base> member_of() {
    return {};
}

/** Finishes each loaded value of an older version, with a function `bool (T &value, varve::old_version old)`.
 * The members that match by name are filled in already. False fails the load. */
template <auto Migrate> constexpr detail::migration_trait<Migrate> migrate_with() {
    return {};
}

/** The type's name in worlds and files, in place of its qualified C++ name. */
struct named {
    const char *name;

    constexpr explicit named(const char *text) : name(text) {
    }

    constexpr void apply(detail::traits &type) const {
        type.name = name;
        type.has_name = true;
    }
};

/** The former name of a type or a member, for loading older files. */
struct was {
    const char *name;

    constexpr explicit was(const char *text) : name(text) {
    }

    constexpr void apply(detail::traits &type) const {
        type.was = name;
    }

    constexpr void apply(varve_field &field) const {
        field.was = name;
    }
};

/** The type's version. Raise it when matching members by name is not enough to load old values. */
struct version {
    uint32_t number;

    constexpr explicit version(uint32_t value) : number(value) {
    }

    constexpr void apply(detail::traits &type) const {
        type.version = number;
    }
};

namespace detail {

template <class T> using declared_traits = decltype(varve_detail_traits(varve_detail_of<T>{}));

template <class T> constexpr traits traits_of() {
    traits all;
    if constexpr (has<declared_traits, T>::value) {
        all = varve_detail_traits(varve_detail_of<T>{});
    }
    if (!std::is_copy_constructible_v<T> && !all.is_in_tables) {
        all.flags = (all.flags & ~static_cast<uint32_t>(VARVE_SPARSE)) | VARVE_LOCAL;
    }
    return all;
}

} // namespace detail

} // namespace varve

#endif
