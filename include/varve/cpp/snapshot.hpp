/* Snapshots, the diffs between them, and files in memory. Each may outlive its world. */
#ifndef VARVE_CPP_SNAPSHOT_HPP
#define VARVE_CPP_SNAPSHOT_HPP

#include <varve/cpp/entity.hpp>

namespace varve {

/** An immutable copy of a whole world, from world::snapshot. Copies of this object share it. Any thread may
 * read it; the last copy must end on the thread that has the world. See snapshot.h. */
class snapshot {
  public:
    /** A null snapshot. */
    snapshot() noexcept = default;

    /** Shares a snapshot of the C API's, which may be null. */
    explicit snapshot(const varve_snapshot *raw) noexcept : raw_(varve_snapshot_retain(raw)) {
    }

    snapshot(const snapshot &other) noexcept : snapshot(other.raw_) {
    }

    snapshot(snapshot &&other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {
    }

    snapshot &operator=(snapshot other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }

    ~snapshot() {
        varve_snapshot_destroy(raw_);
    }

    /** Whether it is not null. */
    explicit operator bool() const noexcept {
        return raw_ != nullptr;
    }

    /** What world::checksum gave, or would have given, when it was taken. */
    uint64_t checksum(uint32_t flags = 0) const noexcept {
        return varve_snapshot_checksum(raw_, flags);
    }

    /** Whether the entity was alive. */
    bool is_alive(entity_id id) const noexcept {
        return varve_snapshot_is_alive(raw_, id.raw());
    }

    /** An entity's component as it was, or null. It lasts as long as the snapshot. */
    template <class T> const T *try_get(entity_id id) const noexcept {
        return static_cast<const T *>(varve_snapshot_get(raw_, id.raw(), name_of<T>()));
    }

    /** A resource as it was, or null. It lasts as long as the snapshot. */
    template <class T> const T *try_resource() const noexcept {
        return static_cast<const T *>(varve_snapshot_resource(raw_, name_of<T>()));
    }

    /** The C API's snapshot. */
    const varve_snapshot *raw() const noexcept {
        return raw_;
    }

  private:
    friend class world_ref;

    varve_snapshot *raw_ = nullptr;
};

/** What differs between two states, entity by entity and field by field. See diff.h. */
class diff {
  public:
    /** A null diff, which has no entries. */
    diff() noexcept = default;

    /** Takes over a diff of the C API's, which may be null. */
    explicit diff(varve_diff *raw) noexcept : raw_(raw) {
    }

    /** Compares two snapshots. Any thread. A failure is also written to `why`. */
    diff(const snapshot &before, const snapshot &after, uint32_t flags = 0, varve_error *why = nullptr)
        : diff() {
        detail::without_world(why, [&](varve_error *cause) {
            return detail::made(raw_ = varve_diff_snapshots(before.raw(), after.raw(), flags, cause));
        });
    }

    diff(diff &&other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {
    }

    diff &operator=(diff other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }

    ~diff() {
        varve_diff_destroy(raw_);
    }

    /** Whether it is not null. */
    explicit operator bool() const noexcept {
        return raw_ != nullptr;
    }

    /** How many entries it has. */
    size_t size() const noexcept {
        return varve_diff_count(raw_);
    }

    /** An entry, by an index below size(). */
    const varve_diff_entry &operator[](size_t index) const noexcept {
        return *varve_diff_at(raw_, index);
    }

    /** Every entry as a line such as `2 "player" Position.x 3 -> 4`: `diff.text<std::string>()`. */
    template <class String> String text() const {
        String lines(varve_diff_format(raw_, nullptr, 0) + 1, '\0');
        lines.resize(varve_diff_format(raw_, &lines[0], lines.size()));
        return lines;
    }

    /** One entry's line, with no newline: `diff.text<std::string>(index)`. */
    template <class String> String text(size_t index) const {
        String line(varve_diff_format_entry(raw_, index, nullptr, 0) + 1, '\0');
        line.resize(varve_diff_format_entry(raw_, index, &line[0], line.size()));
        return line;
    }

    /** The C API's diff. */
    const varve_diff *raw() const noexcept {
        return raw_;
    }

  private:
    varve_diff *raw_ = nullptr;
};

namespace detail {

/* Makes a call that compares the world with something. */
template <class Function, class... Arguments>
diff diff_of(state *owner, Function function, Arguments... arguments) {
    diff changes;
    outside_loops(owner, "diff the world",
                  [&] { return made((changes = diff(function(arguments...))).raw()); });
    return changes;
}

} // namespace detail

/** A file in memory, from world::save. Saving into it again reuses the memory. */
class bytes {
  public:
    bytes() noexcept = default;

    bytes(bytes &&other) noexcept : raw_(std::exchange(other.raw_, varve_bytes{})) {
    }

    bytes &operator=(bytes other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }

    ~bytes() {
        varve_bytes_release(&raw_);
    }

    const char *data() const noexcept {
        return static_cast<const char *>(raw_.data);
    }

    size_t size() const noexcept {
        return raw_.size;
    }

    /** The C API's buffer. */
    varve_bytes *raw() noexcept {
        return &raw_;
    }

  private:
    varve_bytes raw_{};
};

} // namespace varve

#endif
