#include "harness.hpp"

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unordered_set>

namespace {

test_case *first_test = nullptr;
const char *running = "";

std::mutex counted_lock;
std::unordered_set<const counted *> living;
size_t copy_count = 0;
int copies_until_failure = 0;
bool next_array_fails = false;

std::jmp_buf *after_fatal = nullptr;
varve_error latest_fatal;

[[noreturn]] void end_with(const char *file, int line, const char *what, const char *detail) {
    std::fprintf(stderr, "%s:%d: %s failed: %s%s\n", file, line, running, what, detail);
    std::abort();
}

void note_birth(const counted *value) {
    const std::lock_guard<std::mutex> held(counted_lock);
    CHECK(living.insert(value).second);
}

int copy_of(const counted &original) {
    const int value = original.value();
    const std::lock_guard<std::mutex> held(counted_lock);
    if (copies_until_failure > 0 && --copies_until_failure == 0) {
#if VARVE_DETAIL_THROWS
        throw mishap{value};
#endif
    }
    copy_count++;
    return value;
}

} // namespace

test_case::test_case(const char *test_name, void (*test_body)()) noexcept
    : name(test_name), body(test_body), next(std::exchange(first_test, this)) {
}

void check_true(bool condition, const char *file, int line, const char *what) {
    if (!condition) {
        end_with(file, line, what, "");
    }
}

void check_text(varve::zstring actual, varve::zstring expected, const char *file, int line) {
    if (!actual.c_str() || std::strcmp(actual.c_str(), expected.c_str()) != 0) {
        end_with(file, line, "the text is ", actual.c_str() ? actual.c_str() : "null");
    }
}

void check_error(const varve_error &error, varve_status status, const char *text, const char *file,
                 int line) {
    if (error.status != status || !std::strstr(error.message, text)) {
        end_with(file, line, varve_status_name(error.status), error.message);
    }
}

void stop_program(const char *message) {
    if (!after_fatal) {
        end_with(__FILE__, __LINE__, "VARVE_FATAL: ", message);
    }
    latest_fatal = varve::detail::message(VARVE_OK) << message;
    std::longjmp(*after_fatal, 1); // NOLINT(cert-err52-cpp): there are no exceptions
}

#if !VARVE_DETAIL_THROWS
varve_error fatal_message_of(const std::function<void()> &code) {
    std::jmp_buf here;
    after_fatal = &here;
    latest_fatal = {};
    if (setjmp(here) == 0) { // NOLINT(cert-err52-cpp): there are no exceptions
        code();
    }
    after_fatal = nullptr;
    return latest_fatal;
}
#endif

void fail_next_array() {
    next_array_fails = true;
}

void *operator new[](size_t size, const std::nothrow_t &) noexcept {
    return std::exchange(next_array_fails, false) ? nullptr : ::operator new[](size);
}

counted::counted(int initial) : value_(initial) {
    note_birth(this);
}

counted::counted(const counted &other) : counted(copy_of(other)) {
}

counted::counted(counted &&other) noexcept : counted(other.value()) {
    other.value_ = -1;
}

counted &counted::operator=(const counted &other) {
    value();
    value_ = copy_of(other);
    return *this;
}

counted &counted::operator=(counted &&other) noexcept {
    value();
    other.value();
    value_ = std::exchange(other.value_, -1);
    return *this;
}

counted::~counted() {
    const std::lock_guard<std::mutex> held(counted_lock);
    CHECK(living.erase(this) == 1);
}

int counted::value() const {
    const std::lock_guard<std::mutex> held(counted_lock);
    CHECK(living.count(this) == 1);
    return value_;
}

size_t counted::alive() {
    return living.size();
}

size_t counted::copies() {
    return copy_count;
}

void counted::fail_copy(int nth) {
    copies_until_failure = nth;
}

scarce_memory::~scarce_memory() {
    CHECK(live == 0);
}

varve_world_desc scarce_memory::desc() {
    varve_world_desc options{};
    options.allocator.user = this;
    options.allocator.allocate = [](size_t size, size_t align, void *user) -> void * {
        scarce_memory &self = *static_cast<scarce_memory *>(user);
        if (self.until_failure > 0 && --self.until_failure == 0) {
            return nullptr;
        }
        self.live++;
        return ::operator new (size, std::align_val_t{align});
    };
    options.allocator.release = [](void *memory, size_t, size_t align, void *user) {
        static_cast<scarce_memory *>(user)->live--;
        ::operator delete (memory, std::align_val_t{align});
    };
    return options;
}

temporary_file::temporary_file() {
    const int file = mkstemp(path);
    CHECK(file >= 0);
    close(file);
}

temporary_file::~temporary_file() {
    std::remove(path);
}

int exit_status_of(const char *const *arguments) {
    char *const no_environment[] = {nullptr};
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int status = 0;
    CHECK(posix_spawn_file_actions_init(&actions) == 0 &&
          posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0);
    CHECK(posix_spawn(&child, arguments[0], &actions, nullptr, const_cast<char *const *>(arguments),
                      no_environment) == 0);
    posix_spawn_file_actions_destroy(&actions);
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

/* An argument runs only the tests whose names begin with it. */
int main(int argc, char **argv) {
    const char *filter = argc > 1 ? argv[1] : "";
    int count = 0;
    for (const test_case *test = first_test; test; test = test->next) {
        if (std::strncmp(test->name, filter, std::strlen(filter)) == 0) {
            running = test->name;
            copy_count = 0;
            test->body();
            CHECK(living.empty() && copies_until_failure == 0);
            count++;
        }
    }
    std::printf("%d C++ tests passed\n", count);
    return count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
