/* The C++ tests have a harness of their own, since they are built with and without exceptions, and with
 * either standard library. A check that fails ends the program. */
#ifndef VARVE_TESTS_CPP_HARNESS_HPP
#define VARVE_TESTS_CPP_HARNESS_HPP

/* Without exceptions, a missing value ends up here. */
[[noreturn]] void stop_program(const char *message);
#define VARVE_FATAL(message) stop_program(message)

#include <varve/varve.hpp>

#if !VARVE_DETAIL_THROWS
#include <functional>
#endif

struct test_case {
    test_case(const char *test_name, void (*test_body)()) noexcept;

    const char *name;
    void (*body)();
    test_case *next;
};

#define TEST(suite, name)                                                     \
    static void suite##_##name();                                             \
    static test_case suite##_##name##_case(#suite "/" #name, suite##_##name); \
    static void suite##_##name()

#define CHECK(...) check_true(static_cast<bool>(__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)
#define CHECK_TEXT(actual, expected) check_text(actual, expected, __FILE__, __LINE__)

/* The call fails with this status, and a message that contains `text`. With exceptions it must throw that.
 * Without them it must return something false, and the world must have the reason. */
#if VARVE_DETAIL_THROWS
#define CHECK_FAILS(world, status, text, ...) \
    check_error(thrown_by([&] { (void)(__VA_ARGS__); }), status, text, __FILE__, __LINE__)
#else
#define CHECK_FAILS(world, status, text, ...)                      \
    (varve_clear_last_error((world).raw()), CHECK(!(__VA_ARGS__)), \
     check_error((world).last_error(), status, text, __FILE__, __LINE__))
#endif

void check_true(bool condition, const char *file, int line, const char *what);
void check_text(varve::zstring actual, varve::zstring expected, const char *file, int line);
void check_error(const varve_error &error, varve_status status, const char *text, const char *file, int line);

#if VARVE_DETAIL_THROWS
template <class Code> varve_error thrown_by(Code code) {
    try {
        code();
    } catch (const varve::error &error) {
        return varve::detail::message(error.code()) << error.what();
    }
    return {};
}

/* An exception of the program's own, which is no std::exception. */
struct mishap {
    int number;
};

/* The number of the mishap that the code throws, or 0. */
template <class Code> int mishap_from(Code code) {
    try {
        code();
    } catch (const mishap &thrown) {
        return thrown.number;
    }
    return 0;
}
#endif

/* A call that returns a reference fails: it throws, or else gives VARVE_FATAL the message. */
#if VARVE_DETAIL_THROWS
#define CHECK_GIVES_UP CHECK_FAILS
#else
#define CHECK_GIVES_UP(world, status, text, ...)                                  \
    (CHECK(strstr(fatal_message_of([&] { (void)(__VA_ARGS__); }).message, text)), \
     check_error((world).last_error(), status, text, __FILE__, __LINE__))

varve_error fatal_message_of(const std::function<void()> &code);
#endif

/* Whether the code's last call failed, in either way. */
template <class Code> bool fails(Code code) {
#if VARVE_DETAIL_THROWS
    return thrown_by(code).status != VARVE_OK;
#else
    return !code();
#endif
}

/* A component part that knows where each of its kind lives. So it notices a second destruction, a use after
 * one, and a move by memcpy. After each test the harness checks that none is left. */
class counted {
  public:
    counted(int initial = 0);
    counted(const counted &other);
    counted(counted &&other) noexcept;
    counted &operator=(const counted &other);
    counted &operator=(counted &&other) noexcept;
    ~counted();

    /* What it was made with, or -1 once it has been moved from. */
    int value() const;

    bool operator==(const counted &other) const {
        return value() == other.value();
    }

    static size_t alive();
    static size_t copies(); /* since the test began */
    /* Makes the Nth copy from now throw a mishap. 0 cancels that. */
    static void fail_copy(int nth);

  private:
    int value_;
};

/* An allocator that fails on request, and checks at its end that nothing is left. */
struct scarce_memory {
    scarce_memory() = default;
    scarce_memory(const scarce_memory &) = delete;
    ~scarce_memory();

    varve_world_desc desc();

    size_t live = 0;
    size_t until_failure = 0; /* 1 fails the next allocation, and 0 none */
};

/* Makes the next `new (std::nothrow) T[n]` fail. */
void fail_next_array();

/* A path in the temporary folder, whose file goes with it. */
struct temporary_file {
    temporary_file();
    temporary_file(const temporary_file &) = delete;
    ~temporary_file();

    const char *c_str() const {
        return path;
    }

    char path[32] = "/tmp/varve-cpp-XXXXXX";
};

/* Runs a program, and discards what it prints as errors. The arguments begin with its path and end in null.
 */
int exit_status_of(const char *const *arguments);

struct Position {
    float x, y;
};
VARVE_REFLECT(Position, x, y);

struct Velocity {
    float x = 1, y = 2;
};
VARVE_REFLECT(Velocity, x, y);

struct Health {
    int points = 100;
};
VARVE_REFLECT(Health, points);

struct Frozen {};

#endif
