/* Memory for the lists that calls return. Running out of it is a failure like any other, with or without
 * exceptions. */
#ifndef VARVE_CPP_HEAP_ARRAY_HPP
#define VARVE_CPP_HEAP_ARRAY_HPP

#include <varve/cpp/error.hpp>

#include <new>

namespace varve::detail {

template <class T> class heap_array {
  public:
    heap_array() noexcept = default;

    heap_array(heap_array &&other) noexcept
        : items_(std::exchange(other.items_, nullptr)), count_(std::exchange(other.count_, 0)) {
    }

    heap_array &operator=(heap_array other) noexcept {
        std::swap(items_, other.items_);
        std::swap(count_, other.count_);
        return *this;
    }

    ~heap_array() {
        delete[] items_;
    }

    /* Gives an empty array its items. False after raising. */
    bool allocate(varve_world *world, size_t count) {
        if (!(items_ = new (std::nothrow) T[count])) {
            return static_cast<bool>(fail(world, message(VARVE_ERR_MEMORY) << "out of memory for a list"));
        }
        count_ = count;
        return true;
    }

    T *data() const noexcept {
        return items_;
    }

    size_t size() const noexcept {
        return count_;
    }

  private:
    T *items_ = nullptr;
    size_t count_ = 0;
};

} // namespace varve::detail

#endif
