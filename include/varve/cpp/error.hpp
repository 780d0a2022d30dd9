/* Errors. A call that fails throws varve::error. Without exceptions it returns a failed varve::status or a
 * null object instead. Either way the reason also goes to the world's last_error and on_error. A call that
 * has no world takes a `varve_error *` for it.
 *
 * Without exceptions, a call that returns a reference has no way to fail. So `get` and its kin then compile
 * only if the program defines `VARVE_FATAL(message)` as its own way to stop: a statement that does not
 * return, defined alike in every file before varve is included. Their `try_` forms need nothing. */
#ifndef VARVE_CPP_ERROR_HPP
#define VARVE_CPP_ERROR_HPP

#include <varve/varve.h>

#include <exception>
#include <utility>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define VARVE_DETAIL_THROWS 1
#else
#define VARVE_DETAIL_THROWS 0
#endif

namespace varve {

/** What a call returns if it has nothing else to. With exceptions it is always a success. */
class status {
  public:
    constexpr status(varve_status code = VARVE_OK) noexcept : code_(code) {
    }

    /** Whether the call succeeded. */
    constexpr explicit operator bool() const noexcept {
        return code_ == VARVE_OK;
    }

    /** The C API's status. */
    constexpr varve_status code() const noexcept {
        return code_;
    }

    /** Whether the call made its change all the same: see VARVE_ERR_PARTIAL. */
    constexpr bool took_effect() const noexcept {
        return code_ == VARVE_OK || code_ == VARVE_ERR_PARTIAL;
    }

  private:
    varve_status code_;
};

/** A failure of the library's. It owns no memory, so it can report that there is none. */
class error : public std::exception {
  public:
    explicit error(const varve_error &cause) noexcept : cause_(cause) {
    }

    /** The library's message, which names the entity, component, field or file position. */
    const char *what() const noexcept override {
        return cause_.message;
    }

    /** The C API's status. */
    varve_status code() const noexcept {
        return cause_.status;
    }

    /** Whether the call made its change all the same: see VARVE_ERR_PARTIAL. */
    bool took_effect() const noexcept {
        return status(cause_.status).took_effect();
    }

  private:
    varve_error cause_;
};

namespace detail {

/* Makes a static_assert wait until its template is used. */
template <class...> constexpr bool never() {
    return false;
}

/* Builds an error, and cuts a message that is too long. */
class message {
  public:
    explicit message(varve_status code) noexcept : error_{code, {}} {
    }

    message &operator<<(const char *text) noexcept {
        for (; *text && length_ + 1 < sizeof error_.message; text++) {
            error_.message[length_++] = *text;
        }
        return *this;
    }

    message &operator<<(uint32_t number) noexcept {
        char digits[sizeof "4294967295"] = {};
        varve_detail::name_writer{digits}.put_number(number);
        return *this << digits;
    }

    operator const varve_error &() const noexcept {
        return error_;
    }

  private:
    varve_error error_;
    size_t length_ = 0;
};

/* Hands the caller a failure that the world has heard of, or that concerns no world. */
inline status raise(const varve_error &cause) {
#if VARVE_DETAIL_THROWS
    throw error(cause);
#else
    return cause.status;
#endif
}

/* Raises the failure of the C call that this thread has just made. */
inline status raise_last(const varve_world *world) {
    return raise(*varve_binding_caller(world).error);
}

/* Reports and raises a failure that the C++ layer has found. */
inline status fail(varve_world *world, const varve_error &cause) {
    varve_report_error(world, cause.status, cause.message);
    return raise(cause);
}

/* Fails a call that returns a `T` or a reference to one, and so cannot return a failure. */
template <class T> [[noreturn]] void give_up([[maybe_unused]] const varve_error &cause) {
#if VARVE_DETAIL_THROWS
    throw error(cause);
#elif defined(VARVE_FATAL)
    VARVE_FATAL(cause.message);
#else
    static_assert(never<T>(),
                  "without exceptions this call has no way to fail: use try_get, try_mut or the like, "
                  "or define VARVE_FATAL(message) to stop the program");
#endif
}

} // namespace detail

/** A name or path as an argument: a `const char *`, or anything with a `c_str()`, such as a std::string. */
class zstring {
  public:
    constexpr zstring(const char *text) noexcept : text_(text) {
    }

    template <class String, class = decltype(std::declval<const String &>().c_str())>
    zstring(const String &text) noexcept : text_(text.c_str()) {
    }

    /** The text, which ends in a NUL. */
    constexpr const char *c_str() const noexcept {
        return text_;
    }

  private:
    const char *text_;
};

} // namespace varve

#endif
