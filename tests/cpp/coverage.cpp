/* Undo sees edits to members that reflection leaves out, and padding alone costs a type nothing. */
#include "harness.hpp"

#include <glm/vec3.hpp>

#include <optional>
#include <string>
#include <vector>

namespace {

struct HiddenFirst {
    int hidden;
    float shown;
};
VARVE_REFLECT(HiddenFirst, shown);

/* In the next three, the member lies where padding would. */
struct HiddenBetween {
    char first;
    char hidden;
    Position last;
};
VARVE_REFLECT(HiddenBetween, last, first);

struct BesideArray {
    float weights[2][2];
    char label[3];
    char hidden;
};
VARVE_REFLECT(BesideArray, weights, label);

struct BesideReference {
    char hidden;
    char shown;
    varve::reference<> target;
};
VARVE_REFLECT(BesideReference, shown, target);

struct Constructed {
    explicit Constructed(double start = 0) : shown(start) {
    }

    double shown;
    int hidden = 0;
};
VARVE_REFLECT(Constructed, shown);

/* In the next three, a class has the member where padding would be. */
struct HiddenLast {
    HiddenLast() noexcept {
    }

    float weight = 0;
    bool shown = false;
    char hidden = 0;
};
VARVE_REFLECT(HiddenLast, weight, shown);

struct FillsTheEnd {
    FillsTheEnd() noexcept {
    }

    float weight = 0;
    short shown = 0;
    short hidden = 0;
};
VARVE_REFLECT(FillsTheEnd, weight, shown);

struct FillsAGap {
    FillsAGap() noexcept {
    }

    short shown = 0;
    short hidden = 0;
    int last = 0;
};
VARVE_REFLECT(FillsAGap, shown, last);

struct Base {
    int hidden;
};
struct Derived : Base {
    float shown;
};
VARVE_REFLECT(Derived, shown);

/* Nothing that a compiler can tell sets the next ones apart from a type with padding. */
struct ClassBetween {
    ClassBetween() noexcept {
    }

    char first = 0;
    char hidden = 0;
    float last = 0;
};
VARVE_REFLECT(ClassBetween, first, last);

struct Inherited : ClassBetween {};
VARVE_REFLECT(Inherited, first, last);
VARVE_TRAITS(Inherited, varve::sparse);

struct BesideLongArray {
    float weights[1025];
    char shown;
    char hidden;
};
VARVE_REFLECT(BesideLongArray, weights, shown);

struct InAUnion {
    float weight;
    union {
        char shown;
        char both[2];
    };
};
VARVE_REFLECT(InAUnion, weight, shown);

struct Converting {
    Converting(char start = 0) noexcept : first(start) {
    }

    char first;
    char hidden = 0;
};
struct OverConverting : Converting {
    float last;
};
VARVE_REFLECT(OverConverting, first, last);

struct Holder {
    ClassBetween part;
};
VARVE_REFLECT(Holder, part);

/* It is known by its x, y and z, without VARVE_REFLECT. */
struct OverVector : glm::vec3 {
    int hidden = 0;
};

/* These are known by the member functions that they inherit. */
struct OverString : std::string {
    int hidden = 0;
};
struct OverList : std::vector<int> {
    int hidden = 0;
};
struct OverOptional : std::optional<int> {
    char hidden = 0; /* it may lie in the base's padding */
};
struct OnlyString : std::string {};

struct HoldsOverList {
    OverList list;
};
VARVE_REFLECT(HoldsOverList, list);

/* `==` compiles for the next two, and does not compare `hidden`. */
struct Convertible {
    counted owner;
    int hidden;

    operator bool() const {
        return owner.value() != 0;
    }
};

struct InheritsEquality : counted {
    int hidden;
};

struct OwnEquality {
    counted owner;
    int hidden;

    friend bool operator==(const OwnEquality &a, const OwnEquality &b) {
        return a.owner == b.owner && a.hidden == b.hidden;
    }
};

struct Empty {};
struct Padded : Empty {
    char label[3];
    double precise;
    bool flag;
};
VARVE_REFLECT(Padded, flag, precise, label);

struct Aligned {
    explicit Aligned(char start = 0) : first(start) {
    }

    char first;
    alignas(16) float second = 0;
};
VARVE_REFLECT(Aligned, first, second);

class Private {
    float weight_;
    bool flag_;

    friend VARVE_REFLECT(Private, weight_, flag_);
};

struct PaddedClass {
    PaddedClass() noexcept {
    }

    bool first = false;
    Position middle{};
    bool last = false;
};
VARVE_REFLECT(PaddedClass, first, middle, last);

struct PaddedAggregate {
    bool flag;
    Position at;
    varve::reference<> target;
};
VARVE_REFLECT(PaddedAggregate, flag, at, target);

struct PaddedOwner {
    bool flag;
    std::string text;
    std::optional<Position> at;
    std::vector<varve::entity_id> all;
    varve::entity_id one;
};
VARVE_REFLECT(PaddedOwner, flag, text, at, all, one);

template <class T> bool undoes_hidden_edit() {
    varve::world world;
    const varve::entity e = world.spawn(T{});
    varve::undo_stack undo(world);
    e.mut<T>().hidden = 1;
    return undo.has_edits() && undo.commit("edit") && undo.undo() && e.get<T>().hidden == 0 && undo.redo() &&
           e.get<T>().hidden == 1;
}

/* Of two values, one is edited. */
template <class T> int count_notices_of_undoing() {
    int count = 0;
    varve::world world;
    const varve::entity e = world.spawn(T{});
    world.spawn(T{});
    const auto observer = world.on_set([&](const T &) { count++; });
    varve::undo_stack undo(world);
    e.mut<T>().hidden = 1;
    undo.discard(VARVE_RESTORE_NOTIFY);
    return count;
}

template <class T> bool is_plain_data() {
    varve::world world;
    return !varve_describe(world.raw(), world.component<T>())->destroy;
}

} // namespace

TEST(coverage, undo_sees_a_plain_member_that_is_left_out) {
    CHECK(undoes_hidden_edit<HiddenFirst>());
    CHECK(undoes_hidden_edit<HiddenBetween>());
    CHECK(undoes_hidden_edit<BesideArray>());
    CHECK(undoes_hidden_edit<BesideReference>());
    CHECK(undoes_hidden_edit<Constructed>());
    CHECK(undoes_hidden_edit<HiddenLast>());
    CHECK(undoes_hidden_edit<FillsTheEnd>());
    CHECK(undoes_hidden_edit<FillsAGap>());
    CHECK(undoes_hidden_edit<Derived>());
}

TEST(coverage, undo_sees_a_member_that_passes_for_padding) {
    CHECK(undoes_hidden_edit<ClassBetween>());
    CHECK(undoes_hidden_edit<Inherited>());
    CHECK(undoes_hidden_edit<BesideLongArray>());
    CHECK(undoes_hidden_edit<OverConverting>());
    CHECK(undoes_hidden_edit<OverVector>());

    varve::world first;
    first.declare<Holder>();
    const varve::world world = varve::world::like(first);
    const varve::entity e = world.spawn(Holder{}, InAUnion{}, PaddedAggregate{}, PaddedOwner{});
    const uint64_t checksum = world.checksum();
    varve::undo_stack undo(world);
    e.mut<Holder>().part.hidden = 0;
    e.mut<PaddedOwner>().flag = false;
    reinterpret_cast<unsigned char *>(&e.mut<PaddedAggregate>())[1] ^= 1; // proven to be padding
    CHECK(!undo.has_edits());
    e.mut<Holder>().part.hidden = 1;
    CHECK(undo.has_edits() && world.checksum() == checksum && undo.discard());
    e.mut<InAUnion>().both[1] ^= 1;
    CHECK(undo.has_edits());
}

TEST(coverage, undo_sees_a_member_that_is_added_to_a_container) {
    CHECK(undoes_hidden_edit<OverString>());
    CHECK(undoes_hidden_edit<OverList>());
    CHECK(undoes_hidden_edit<OverOptional>());
    CHECK(count_notices_of_undoing<OverString>() == 1);

    varve::world world;
    const varve::entity e = world.spawn(OnlyString{}, HoldsOverList{});
    varve::undo_stack undo(world);
    e.mut<OnlyString>().clear();
    CHECK(!undo.has_edits());
    e.mut<HoldsOverList>().list.hidden = 1;
    CHECK(undo.has_edits());
}

TEST(coverage, observers_hear_that_an_unreflected_member_is_reverted) {
    CHECK(count_notices_of_undoing<ClassBetween>() == 1);
    CHECK(count_notices_of_undoing<OwnEquality>() == 1);
    CHECK(count_notices_of_undoing<HiddenFirst>() == 1);
    CHECK(count_notices_of_undoing<Convertible>() == 1);
}

TEST(coverage, padding_needs_no_hooks) {
    CHECK(is_plain_data<Padded>());
    CHECK(is_plain_data<Aligned>());
    CHECK(is_plain_data<Private>());
    CHECK(is_plain_data<PaddedClass>());
}

TEST(coverage, undo_trusts_only_a_types_own_equality) {
    CHECK(undoes_hidden_edit<Convertible>());
    CHECK(undoes_hidden_edit<InheritsEquality>());
    CHECK(undoes_hidden_edit<OwnEquality>());

    varve::world world;
    const varve::entity e = world.spawn(OwnEquality{}, counted{});
    varve::undo_stack undo(world);
    e.mut<OwnEquality>().hidden = 0;
    e.mut<counted>() = 0;
    CHECK(!undo.has_edits());
}
