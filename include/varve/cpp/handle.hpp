/* Handles that a component can keep, and a view of adjacent values. */
#ifndef VARVE_CPP_HANDLE_HPP
#define VARVE_CPP_HANDLE_HPP

#include <varve/varve.h>

#include <typeindex> /* the lightest header that declares std::hash */
#include <utility>

namespace varve {

/** An entity's handle, without its world: 8 bytes, for keeping in components. The default is null. In a
 * reflected member it is remapped by files, clones and prefabs. */
class entity_id {
  public:
    constexpr entity_id() noexcept = default;

    constexpr explicit entity_id(varve_entity raw) noexcept : raw_(raw) {
    }

    /** The C API's handle. */
    constexpr varve_entity raw() const noexcept {
        return raw_;
    }

    /** Whether it is not null. It may be stale all the same. */
    constexpr explicit operator bool() const noexcept {
        return raw_ != 0;
    }

  private:
    varve_entity raw_ = 0;
};

constexpr bool operator==(entity_id a, entity_id b) noexcept {
    return a.raw() == b.raw();
}

constexpr bool operator!=(entity_id a, entity_id b) noexcept {
    return a.raw() != b.raw();
}

constexpr bool operator<(entity_id a, entity_id b) noexcept {
    return a.raw() < b.raw();
}

/** An entity_id that is indexed, if its member is reflected: the target can list its referrers, and `Cleanup`
 * says what happens when the target is destroyed. See reference.h. */
template <varve_cleanup Cleanup = VARVE_CLEANUP_NONE> class reference : public entity_id {
  public:
    constexpr reference() noexcept = default;

    /** From an entity, an entity_id or another reference. */
    template <class Target, class = std::enable_if_t<std::is_convertible_v<const Target &, entity_id>>>
    constexpr reference(const Target &target) noexcept : entity_id(target) {
    }
};

/** Adjacent values that something else owns. */
template <class T> class span {
  public:
    constexpr span() noexcept = default;

    constexpr span(T *items, size_t count) noexcept : items_(items), count_(count) {
    }

    /** From a std::vector, a std::array, or anything else with `data()` and `size()`. */
    template <class Items,
              class = std::enable_if_t<std::is_convertible_v<
                  std::remove_pointer_t<decltype(std::declval<Items &>().data())> (*)[], T (*)[]>>>
    constexpr span(Items &&items) noexcept // NOLINT(bugprone-forwarding-reference-overload): it copies too
        : span(items.data(), items.size()) {
    }

    constexpr T *data() const noexcept {
        return items_;
    }

    constexpr size_t size() const noexcept {
        return count_;
    }

    constexpr bool empty() const noexcept {
        return count_ == 0;
    }

    constexpr T &operator[](size_t index) const noexcept {
        return items_[index];
    }

    constexpr T *begin() const noexcept {
        return items_;
    }

    constexpr T *end() const noexcept {
        return items_ + count_;
    }

  private:
    T *items_ = nullptr;
    size_t count_ = 0;
};

} // namespace varve

namespace std {

/* Lets a handle be the key of an unordered container. */
template <> struct hash<varve::entity_id> {
    size_t operator()(varve::entity_id id) const noexcept {
        return static_cast<size_t>(id.raw() ^ (id.raw() >> 32));
    }
};

} // namespace std

#endif
