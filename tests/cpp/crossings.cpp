/* Real C++ values go through each call that copies, restores or converts a world, in a seeded order. After
 * each, the world must agree with a plain list of what its entities should hold. tests/model does the same in
 * more depth, with hooks and adapters in C. VARVE_MODEL_SEEDS runs more seeds of this test too. */
#include "harness.hpp"

#include <varve/editor.hpp>
#ifdef VARVE_TEST_COMMAND
#include <varve/json.hpp>
#endif
#ifdef VARVE_TEST_NET
#include <varve/delta.h>
#endif

#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace {

/* What Pages should hold: a number for each field. With no text, there should be no value. */
struct draft {
    size_t text = 0, lines = 0;

    bool operator==(const draft &other) const {
        return text == other.text && lines == other.lines;
    }
};

/* Short texts lie inside the string, which memcpy would break, and long ones on the heap. The lists of two
 * numbers have no line in common, so a list merges as a whole. */
struct Pages {
    std::string text;
    std::vector<std::string> lines;

    static Pages of(draft numbers) {
        Pages made{std::to_string(numbers.text) + std::string(numbers.text % 40, '.'), {}};
        for (size_t i = 0; numbers.lines && i <= numbers.lines % 3; i++) {
            made.lines.push_back(std::to_string(numbers.lines) +
                                 std::string(1 + numbers.lines % 30 + i, '-'));
        }
        return made;
    }

    bool operator==(const Pages &other) const {
        return text == other.text && lines == other.lines;
    }
};
VARVE_REFLECT(Pages, text, lines);

/* The second build has another layout under the same name. */
template <size_t Build> struct Diary {
    std::array<int, Build> margin{};
    Pages pages;
};
using FirstDiary = Diary<1>;
using SecondDiary = Diary<3>;
VARVE_REFLECT(FirstDiary, pages);
VARVE_REFLECT(SecondDiary, pages);
VARVE_TRAITS(FirstDiary, varve::named("Diary"), varve::toggled);
VARVE_TRAITS(SecondDiary, varve::named("Diary"), varve::toggled);

struct Letter {
    Pages pages;
    varve::reference<VARVE_CLEANUP_NULL> to;
};
VARVE_REFLECT(Letter, pages, to);
VARVE_TRAITS(Letter, varve::sparse);

struct Mesh {
    std::unique_ptr<counted> buffer; // so it is local
};

constexpr size_t prefab = 0, instance = 1, first_plain = 2, cast_size = 6;

/* What one component should hold. All is zero if it is absent. */
struct holding {
    draft pages;
    size_t to = 0;       /* of a Letter */
    bool is_off = false; /* of a Diary */

    explicit operator bool() const {
        return pages.text != 0;
    }

    bool operator==(const holding &other) const {
        return pages == other.pages && to == other.to && is_off == other.is_off;
    }
};

/* What an entity should hold. The instance has the prefab's Diary, and a Letter of its own. */
struct role {
    holding diary, letter;
};
using cast = std::array<role, cast_size>;

/* The rules of a three-way merge, as the manual gives them. */
struct referee {
    bool has_conflicts = false;

    template <class T> T pick(const T &base, const T &winner, const T &loser) {
        has_conflicts |= !(winner == base || loser == base || winner == loser);
        return winner == base ? loser : winner;
    }

    /* A component that was added or removed merges as a whole, and any other by field. */
    holding merge(const holding &base, const holding &winner, const holding &loser) {
        if (!base || !winner || !loser) {
            return pick(base, winner, loser);
        }
        return {{pick(base.pages.text, winner.pages.text, loser.pages.text),
                 pick(base.pages.lines, winner.pages.lines, loser.pages.lines)},
                pick(base.to, winner.to, loser.to),
                pick(base.is_off, winner.is_off, loser.is_off)};
    }
};

template <class Book> bool set_up(varve_world *raw, void *) {
    return bool(varve::world_ref(raw).declare<Book, Letter, Mesh>());
}

class stage {
  public:
    explicit stage(uint64_t seed) : random_(seed) {
        load_build<FirstDiary>();
        CHECK(varve::prefabs_open(world_));
        entities_[prefab] = world_.spawn();
        CHECK(entities_[prefab].set_prefab_root());
        entities_[instance] = varve::instantiate_linked(entities_[prefab]);
        for (size_t i = first_plain; i < cast_size; i++) {
            entities_[i] = world_.spawn(Mesh{std::make_unique<counted>(int(i))});
        }
        CHECK(world_.set_scene_root(entities_[first_plain]));
        for (size_t i = 0; i < cast_size; i++) {
            ids_[i] = varve::ensure_id(entities_[i]);
        }
    }

    template <class Book> void load_build() {
        const varve_module_desc desc{"game", set_up<Book>, nullptr};
        CHECK(varve_module_load(world_.raw(), &desc, nullptr) == VARVE_OK);
    }

    /* Each passage once, from a random one on. */
    template <class Book> void go_through_everything() {
        const std::array passages{&stage::restore<Book>, &stage::undo<Book>,  &stage::play<Book>,
                                  &stage::diff<Book>,    &stage::delta<Book>, &stage::save<Book>,
                                  &stage::reload<Book>,  &stage::clone<Book>, &stage::merge<Book>};
        CHECK(varve::update_instances(world_));
        compare<Book>(entities_, true);
        for (size_t i = 0, first = below(passages.size()); i < passages.size(); i++) {
            edit<Book>();
            (this->*passages[(first + i) % passages.size()])();
            compare<Book>(entities_, true);
        }
    }

  private:
    using company = std::array<varve::entity, cast_size>;

    size_t below(size_t limit) {
        random_ = random_ * 6364136223846793005U + 1442695040888963407U;
        return size_t(random_ >> 40) % limit;
    }

    /* Removes the value, or rewrites one or both of its fields. */
    void revise(holding &value) {
        const size_t choice = below(4);
        if (choice == 0) {
            value = {};
            return;
        }
        if (!value || choice != 1) {
            value.pages.text = 1 + below(1000);
        }
        if (choice != 2) {
            value.pages.lines = below(4) ? below(1000) : 0;
        }
    }

    template <class Book> void edit() {
        for (int left = 8; left > 0; left--) {
            const size_t index = below(cast_size);
            const varve::entity e = entities_[index];
            holding &diary = cast_[index].diary, &letter = cast_[index].letter;
            if (index == instance || (index != prefab && below(2))) {
                letter.to = below(2) ? below(cast_size) : letter.to;
                revise(letter);
                CHECK(letter ? bool(e.set(Letter{Pages::of(letter.pages), entities_[letter.to]}))
                             : bool(e.remove<Letter>()));
            } else if (diary && below(3) == 0) {
                diary.is_off = !diary.is_off;
                CHECK(e.toggle<Book>(!diary.is_off));
            } else {
                revise(diary);
                CHECK(diary ? bool(e.set(Book{{}, Pages::of(diary.pages)})) : bool(e.remove<Book>()));
            }
        }
        CHECK(varve::update_instances(world_));
        cast_[instance].diary = cast_[prefab].diary;
    }

    template <class Book> void compare_one(varve::entity e, const role &expected, varve::entity to) {
        const Book *book = e.try_get<Book>();
        const Letter *letter = e.try_get<Letter>();
        CHECK(book ? expected.diary && book->pages == Pages::of(expected.diary.pages) : !expected.diary);
        CHECK(!book || e.is_on<Book>() != expected.diary.is_off);
        CHECK(letter ? expected.letter && letter->pages == Pages::of(expected.letter.pages)
                     : !expected.letter);
        CHECK(!letter || (letter->to == to && varve_refers_to(world_.raw(), e.raw(), {}, to.raw())));
    }

    template <class Book> void compare(const company &all, bool has_meshes) {
        for (size_t i = 0; i < cast_size; i++) {
            compare_one<Book>(all[i], cast_[i], all[cast_[i].letter.to]);
            const Mesh *mesh = all[i].try_get<Mesh>();
            CHECK(has_meshes && i >= first_plain ? mesh && mesh->buffer->value() == int(i) : !mesh);
        }
        CHECK(varve::instance_source(all[instance]) == all[prefab] && world_.validate());
    }

    /* Edits the world, but not the list: the caller is to take the edits back. */
    template <class Book> void stray() {
        const cast before = cast_;
        edit<Book>();
        compare<Book>(entities_, true);
        cast_ = before;
    }

    template <class Book> void restore() {
        const varve::snapshot before = world_.snapshot();
        stray<Book>();
        CHECK(world_.restore(before));
    }

    template <class Book> void undo() {
        varve::undo_stack steps(world_);
        stray<Book>();
        CHECK(steps.commit("edit") && steps.undo() && steps.redo() && steps.undo());
    }

    template <class Book> void play() {
        CHECK(varve::play_start(world_));
        stray<Book>();
        CHECK(varve::play_step(world_, 1) && varve::play_rewind(world_, 1));
        compare<Book>(entities_, true);
        stray<Book>();
        CHECK(varve::play_stop(world_));
    }

    template <class Book> void diff() {
        const varve::snapshot before = world_.snapshot();
        stray<Book>();
        CHECK(world_.apply(varve::diff(world_.snapshot(), before)));
    }

    template <class Book> void delta() {
#ifdef VARVE_TEST_NET
        const varve::snapshot before = world_.snapshot();
        stray<Book>();
        varve_bytes bytes{};
        CHECK(varve_delta_write(world_.snapshot().raw(), before.raw(), &bytes, nullptr, nullptr) == VARVE_OK);
        CHECK(varve_delta_apply(world_.raw(), bytes.data, bytes.size, 0) == VARVE_OK);
        varve_bytes_release(&bytes);
#endif
    }

    varve::content capture(uint32_t flags) {
        varve_save_desc desc{};
        desc.flags = flags;
        const temporary_file file;
        CHECK(world_.save(file, desc));
        return varve::content::read(file);
    }

    /* Loads the world a second time, beside itself. The copies come in the order of the slots. */
    template <class Book> void save() {
        const varve::content saved = capture(0);
        varve_file_report report{};
        varve_load_desc desc{};
        desc.report = &report;
        CHECK(varve_content_load(world_.raw(), saved.raw(), &desc) == VARVE_OK &&
              report.root_count == cast_size);
        company copies;
        for (size_t i = 0; i < cast_size; i++) {
            copies[i] = world_.entity(varve::entity_id(report.roots[i]));
        }
        varve_file_report_release(&report);
        compare<Book>(copies, false);
        for (const varve::entity copy : copies) {
            CHECK(copy.destroy());
        }
    }

    template <class Book> void reload() {
        const varve::content level = capture(VARVE_SAVE_LEVEL);
        stray<Book>();
        CHECK(varve::stream_load(world_, level));
        for (size_t i = 0; i < cast_size; i++) {
            CHECK(varve::find_id(world_, ids_[i]) == entities_[i]);
        }
    }

    template <class Book> void clone() {
        for (size_t i = instance; i < cast_size; i++) {
            const varve::entity copy = entities_[i].clone();
            compare_one<Book>(copy, cast_[i], cast_[i].letter.to == i ? copy : entities_[cast_[i].letter.to]);
            CHECK(!copy.has<Mesh>() && varve::instance_source(copy) == varve::instance_source(entities_[i]));
            CHECK(copy.destroy());
        }
    }

    /* Two branches edit the same few entities, so most merges have conflicts. */
    template <class Book> void merge() {
#ifdef VARVE_TEST_COMMAND
        const temporary_file base_file, side_files[2], merged_file;
        const cast base = cast_;
        cast sides[2];
        CHECK(varve::save_level(world_, base_file));
        for (size_t side = 0; side < 2; side++) {
            CHECK(varve::stream_load(world_, varve::read_json(world_, base_file)));
            cast_ = base;
            edit<Book>();
            sides[side] = cast_;
            CHECK(varve::save_level(world_, side_files[side]));
        }

        const size_t winner = below(2);
        referee rules;
        for (size_t i = 0; i < cast_size; i++) {
            const role &won = sides[winner][i], &lost = sides[1 - winner][i];
            cast_[i] = {rules.merge(base[i].diary, won.diary, lost.diary),
                        rules.merge(base[i].letter, won.letter, lost.letter)};
        }
        const auto merge_files = [&](const char *option) {
            const char *const arguments[] = {
                VARVE_TEST_COMMAND, "merge", base_file.path, side_files[0].path, side_files[1].path, "-o",
                merged_file.path,   option,  nullptr};
            return exit_status_of(arguments);
        };
        CHECK(merge_files(nullptr) == (rules.has_conflicts ? 1 : 0));
        CHECK(!rules.has_conflicts || merge_files(winner == 0 ? "--ours" : "--theirs") == 0);
        CHECK(varve::stream_load(world_, varve::read_json(world_, merged_file)));
#endif
    }

    varve::world world_;
    uint64_t random_;
    company entities_;
    std::array<varve_id, cast_size> ids_{};
    cast cast_;
};

} // namespace

TEST(crossings, strings_and_vectors_go_through_every_call_in_two_builds) {
    const char *wanted = std::getenv("VARVE_MODEL_SEEDS");
    const uint64_t count = wanted ? std::strtoull(wanted, nullptr, 10) : 10;
    CHECK(count > 0);
    for (uint64_t seed = 1; seed <= count; seed++) {
        stage game(seed);
        game.go_through_everything<FirstDiary>();
        game.load_build<SecondDiary>();
        game.go_through_everything<SecondDiary>();
    }
}
