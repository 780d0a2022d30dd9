/* Content: a parsed file in memory, which any thread may use. See content.h. */
#ifndef VARVE_CPP_CONTENT_HPP
#define VARVE_CPP_CONTENT_HPP

#include <varve/cpp/state.hpp>

namespace varve {

/** An immutable, portable copy of entities, from a file or from stream_capture. It may outlive its world. */
class content {
  public:
    /** Null content. */
    content() noexcept = default;

    /** Takes over content of the C API's, which may be null. */
    explicit content(varve_content *raw) noexcept : raw_(raw) {
    }

    content(content &&other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {
    }

    content &operator=(content other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }

    ~content() {
        varve_content_destroy(raw_);
    }

    /** Reads a `.varve` file. A failure is also written to `why`. */
    static content read(zstring path, const varve_read_desc &desc = {}, varve_error *why = nullptr) {
        content result;
        detail::without_world(why, [&](varve_error *cause) {
            return detail::made(result.raw_ = varve_content_read_file(path.c_str(), &desc, cause));
        });
        return result;
    }

    /** Writes a `.varve` file, which is replaced atomically. A failure is also written to `why`. */
    status write(zstring path, const varve_write_desc &desc = {}, varve_error *why = nullptr) const {
        return detail::without_world(why, varve_content_write_file, raw(), path.c_str(), &desc);
    }

    /** Whether it is not null. */
    explicit operator bool() const noexcept {
        return raw_ != nullptr;
    }

    /** The C API's content. */
    const varve_content *raw() const noexcept {
        return raw_;
    }

  private:
    varve_content *raw_ = nullptr;
};

} // namespace varve

#endif
