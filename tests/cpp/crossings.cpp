/* Real C++ values go through each call that copies, restores or converts a world, in a seeded order. After
 * each, the world must agree with a plain list of what its entities should hold. tests/model does the same in
 * more depth, with hooks and adapters in C. */
#include "harness.hpp"

#include <varve/editor.hpp>
#ifdef VARVE_TEST_NET
#include <varve/delta.h>
#endif

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace {

/* All that a value holds follows from one number. Short texts lie inside the string, which memcpy would
 * break, and long ones on the heap. */
struct Pages {
    std::string text;
    std::vector<std::string> lines;

    static Pages of(size_t number) {
        return {std::to_string(number) + std::string(number % 40, '.'),
                {number % 3, std::string(number % 30, '-')}};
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

constexpr size_t none = 0, prefab = 0, instance = 1, first_plain = 2, cast_size = 6;

/* What an entity should hold. The instance has the prefab's Diary, and a Letter of its own. */
struct role {
    size_t diary = none, letter = none, to = 0;
    bool is_on = true;
};
using cast = std::array<role, cast_size>;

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
                                  &stage::reload<Book>,  &stage::clone<Book>};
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

    template <class Book> void edit() {
        for (int left = 8; left > 0; left--) {
            const size_t index = below(cast_size), number = below(4) ? 1 + below(1000) : none;
            const varve::entity e = entities_[index];
            role &own = cast_[index];
            if (index == instance || (index != prefab && below(2))) {
                own.letter = number;
                own.to = below(cast_size);
                CHECK(number ? bool(e.set(Letter{Pages::of(number), entities_[own.to]}))
                             : bool(e.remove<Letter>()));
            } else if (own.diary && below(3) == 0) {
                own.is_on = !own.is_on;
                CHECK(e.toggle<Book>(own.is_on));
            } else {
                own.diary = number;
                own.is_on |= number == none;
                CHECK(number ? bool(e.set(Book{{}, Pages::of(number)})) : bool(e.remove<Book>()));
            }
        }
        CHECK(varve::update_instances(world_));
        cast_[instance].diary = cast_[prefab].diary;
        cast_[instance].is_on = cast_[prefab].is_on;
    }

    template <class Book> void compare_one(varve::entity e, const role &expected, varve::entity to) {
        const Book *book = e.try_get<Book>();
        const Letter *letter = e.try_get<Letter>();
        CHECK(book ? expected.diary && book->pages == Pages::of(expected.diary) : !expected.diary);
        CHECK(!book || e.is_on<Book>() == expected.is_on);
        CHECK(letter ? expected.letter && letter->pages == Pages::of(expected.letter) : !expected.letter);
        CHECK(!letter || (letter->to == to && varve_refers_to(world_.raw(), e.raw(), {}, to.raw())));
    }

    template <class Book> void compare(const company &all, bool has_meshes) {
        for (size_t i = 0; i < cast_size; i++) {
            compare_one<Book>(all[i], cast_[i], all[cast_[i].to]);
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
            compare_one<Book>(copy, cast_[i], cast_[i].to == i ? copy : entities_[cast_[i].to]);
            CHECK(!copy.has<Mesh>() && varve::instance_source(copy) == varve::instance_source(entities_[i]));
            CHECK(copy.destroy());
        }
    }

    varve::world world_;
    uint64_t random_;
    company entities_;
    std::array<varve_id, cast_size> ids_{};
    cast cast_;
};

} // namespace

TEST(crossings, strings_and_vectors_go_through_every_call_in_two_builds) {
    for (uint64_t seed = 1; seed <= 10; seed++) {
        stage game(seed);
        game.go_through_everything<FirstDiary>();
        game.load_build<SecondDiary>();
        game.go_through_everything<SecondDiary>();
    }
}
