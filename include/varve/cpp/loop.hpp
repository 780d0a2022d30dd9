/* Loops: giving a lambda the rows of an iterator, and applying the changes that it deferred.
 *
 * Each parameter gets a column, which is fetched once for a run. So the loop over the rows is the lambda's
 * body over plain arrays. Where runs are short, columns are arrays of pointers, fetched once for a batch. */
#ifndef VARVE_CPP_LOOP_HPP
#define VARVE_CPP_LOOP_HPP

#include <varve/cpp/terms.hpp>

namespace varve::detail {

/* Where a lambda's arguments come from. */
struct source {
    state *owner;
    uint32_t missing;       /* see resolved_terms */
    varve_context *context; /* in a system */
};

/* ---- Columns ---- */

template <class Term, size_t Index, role Kind = term<Term>::kind> struct column;

template <class Term, size_t Index> struct column<Term, Index, role::value> {
    using asked = term<Term>;
    using value_type = typename asked::value_type;

    column(const source &from, varve_iter &it) noexcept {
        if (asked::is_optional && (from.missing >> Index & 1)) {
            values = nullptr;
        } else if constexpr (asked::writes) {
            values = static_cast<value_type *>(varve_write(&it, Index));
        } else {
            values = static_cast<value_type *>(const_cast<void *>(varve_read(&it, Index)));
        }
    }

    decltype(auto) operator[](size_t row) const noexcept {
        const bool has_rows = !is_tag<value_type>() && (!asked::is_optional || values);
        return asked::argument(has_rows ? values + row : values);
    }

    value_type *values;
};

template <class Term, size_t Index> struct column<Term, Index, role::handle> {
    template <class Rows>
    column(const source &from, const Rows &rows) noexcept : owner(from.owner), entities(rows.entities) {
    }

    Term operator[](size_t row) const noexcept {
        return entity(owner, entity_id(entities[row]));
    }

    state *owner;
    const varve_entity *entities;
};

template <class Term, size_t Index> struct column<Term, Index, role::filter> {
    template <class Rows> column(const source &, const Rows &) noexcept {
    }

    Term operator[](size_t) const noexcept {
        return {};
    }
};

/* How a parameter that is a service is made, and what a system declares for it. */
template <class Service> struct provider;

template <class Term, size_t Index> struct column<Term, Index, role::service> {
    template <class Rows> column(const source &from, const Rows &) : value(provider<Term>::make(from)) {
    }

    Term &operator[](size_t) noexcept {
        return value;
    }

    Term value;
};

template <class Term, size_t Index> struct batch_column {
    using asked = term<Term>;
    using value_type = typename asked::value_type;

    batch_column(const source &from, const varve_batch &batch) noexcept {
        const size_t size = is_tag<value_type>() ? 0 : sizeof(value_type);
        if (asked::is_optional && (from.missing >> Index & 1)) {
            memset(values, 0, sizeof values);
        } else if constexpr (asked::writes) {
            varve_batch_write(&batch, Index, size, values);
        } else {
            varve_batch_read(&batch, Index, size, values);
        }
    }

    decltype(auto) operator[](size_t row) const noexcept {
        return asked::argument(static_cast<value_type *>(const_cast<void *>(values[row])));
    }

    std::conditional_t<asked::writes, void *, const void *> values[VARVE_MAX_BATCH];
};

/* ---- Rows ---- */

/* Calls the lambda for each row, and gives what it returns to `result`, if it returns anything. */
template <class Function, class Result, class... Columns>
void visit_rows(Function &function, [[maybe_unused]] Result &&result, size_t count, Columns &&...columns) {
    for (size_t row = 0; row < count; row++) {
        if constexpr (std::is_void_v<typename signature<Function>::result>) {
            function(columns[row]...);
        } else if (!result(function(columns[row]...))) {
            return;
        }
    }
}

/* At its end, it has any placeholders that the lambda has written into these rows replaced in time. It does
 * nothing unless the lambda writes handles, and some change has been deferred. */
template <class... Asked> struct placeholder_watch {
    state &owner;
    span<const varve_entity> entities;

    ~placeholder_watch() {
        (watch<Asked>(), ...);
    }

    template <class Term> void watch() const noexcept {
        if constexpr (term<Term>::kind == role::value) {
            if constexpr (term<Term>::writes && has_handles<typename term<Term>::value_type>()) {
                watch(*info_of<typename term<Term>::value_type>());
            }
        }
    }

    void watch(const type_info &type) const noexcept {
        varve_commands *commands = present_commands(owner);
        if (varve_commands_measure(commands).pending == 0) {
            return;
        }
        const varve_component id = varve_lookup(owner.world, type.desc.name);
        for (size_t row = 0; id.id && row < entities.size(); row++) {
            varve_defer_resolve(commands, entities[row], id);
        }
    }
};

template <class Terms, class Asked> constexpr size_t checked_index() {
    constexpr size_t index = index_of<Asked>(Terms{});
    static_assert(
        index < VARVE_MAX_TERMS || term<Asked>::info().width() == 0,
        "the query does not give this parameter: add the type to it, without const to write it, and "
        "take a pointer if the query has one");
    return index % VARVE_MAX_TERMS;
}

template <class Terms, class Function, class Result, class... Asked>
void visit_run(list<Asked...>, [[maybe_unused]] const source &from, varve_iter &it, Function &function,
               Result &&result) {
    const placeholder_watch<Asked...> watch{*from.owner, {it.entities, it.count}};
    visit_rows(function, result, it.count, column<Asked, checked_index<Terms, Asked>()>(from, it)...);
}

template <class Terms, class Asked>
using column_of_batch =
    std::conditional_t<term<Asked>::kind == role::value, batch_column<Asked, checked_index<Terms, Asked>()>,
                       column<Asked, 0>>;

template <class Terms, class Function, class Result, class... Asked>
void visit_batch(list<Asked...>, [[maybe_unused]] const source &from, const varve_batch &batch,
                 Function &function, Result &&result) {
    const placeholder_watch<Asked...> watch{*from.owner, {batch.entities, batch.count}};
    visit_rows(function, result, batch.count, column_of_batch<Terms, Asked>(from, batch)...);
}

/* Whether the terms decide entity by entity, which makes runs short. */
template <class... Terms> constexpr bool has_short_runs(list<Terms...> terms) {
    for (const term_info &asked : infos_of(terms)) {
        if (asked.width() > 0 && (asked.type->desc.flags & (VARVE_SPARSE | VARVE_LOCAL | VARVE_TOGGLE))) {
            return true;
        }
    }
    return has_flags(terms, other_entity_flags);
}

/* ---- Deferring ---- */

/* While it lasts, the C++ API defers structural changes. The outermost loop applies them. */
class loop_scope {
  public:
    explicit loop_scope(state &owner) noexcept : owner_(varve_is_parallel(owner.world) ? nullptr : &owner) {
        if (owner_) {
            owner_->loop_depth++;
        }
    }

    loop_scope(const loop_scope &) = delete;
    loop_scope &operator=(const loop_scope &) = delete;

    /* After an exception, what the loop recorded so far is applied too, as its writes in place are. That
     * exception is the one to throw, so any from the observers is dropped. */
    ~loop_scope() {
        if (state *owner = leave()) {
            const call scope(*owner);
            apply(owner);
        }
    }

    status finish() {
        state *owner = leave();
        return owner ? checked(owner, apply, owner) : status();
    }

  private:
    /* The state, if there are changes to apply now. */
    state *leave() noexcept {
        state *owner = std::exchange(owner_, nullptr);
        return owner && --owner->loop_depth == 0 && std::exchange(owner->loop_has_commands, false) ? owner
                                                                                                   : nullptr;
    }

    static varve_status apply(state *owner) noexcept {
        const varve_status code = varve_commands_apply(owner->loop_commands);
        if (code != VARVE_OK) {
            varve_commands_clear(owner->loop_commands); /* nobody can try again */
        }
        return code;
    }

    state *owner_;
};

/* Runs `body`, which steps the iterator, with structural changes deferred. */
template <class Body> status run_loop(state &owner, varve_iter &it, Body &&body) {
    if (it.status != VARVE_OK) {
        return raise_last(owner.world);
    }
    loop_scope scope(owner);
    body();
    if (it.status != VARVE_OK) {
        return fail(owner.world, message(it.status)
                                     << (it.status == VARVE_ERR_INVALIDATED
                                             ? "a loop ended early, since what it goes over was changed "
                                               "at once: by the C API, or by sorting again"
                                             : varve_binding_caller(owner.world).error->message));
    }
    return scope.finish();
}

/* Calls a lambda for each entity of an iterator, until it returns false. */
template <class Terms, bool InBatches, class Function>
status each_entity(const source &from, varve_iter it, Function &function) {
    using result = typename signature<Function>::result;
    using asked = asked_by<Function>;
    static_assert(std::is_void_v<result> || std::is_same_v<result, bool>,
                  "the lambda of `each` returns nothing, or a bool that is false to end the loop");
    static_assert(
        !has_role(asked{}, role::service),
        "only a system or an observer takes this parameter: capture what the lambda of `each` needs");
    return run_loop(*from.owner, it, [&] {
        bool goes_on = true;
        const auto note = [&](bool answer) { return goes_on = answer; };
        if constexpr (InBatches) {
            varve_batch batch;
            while (goes_on && varve_next_batch(&it, &batch)) {
                visit_batch<Terms>(asked{}, from, batch, function, note);
            }
        } else {
            while (goes_on && varve_next(&it)) {
                visit_run<Terms>(asked{}, from, it, function, note);
            }
        }
    });
}

} // namespace varve::detail

#endif
