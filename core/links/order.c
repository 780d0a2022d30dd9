/* The public side of an order: its desc, when it may be mended, and its iterators and buckets. */
#include "core/links/ordering.h"
#include "core/links/written_values.h"
#include "query/iterator.h"
#include "query/term_flags.h"
#include "query/term_rule.h"
#include "storage/types/scalar.h"

struct varve_order {
    varve_attachment attachment;
    varve_world *world;
    varve_query *query; /* it is one of the owners */
    char *path;         /* NULL if it has a comparison */
    varve_sort_key key;
    varve_ordering ordering;
    bool is_parallel;
    varve_busy comparing; /* the user's comparison may be running */
    varve_error failure;  /* of the last mend; VARVE_OK if it succeeded */
};

static varve_status refuse(const varve_order *order, const varve_error *cause) {
    const varve_component_desc *desc = varve_describe(order->world, order->key.component);
    return VARVE_FAIL(varve_world_host(order->world), cause->status, "cannot sort by %.60s%.60s: %s",
                      desc ? desc->name : "(unregistered)", order->path ? order->path : "", cause->message);
}

/* ---- Mending ---- */

/* Finds the key anew, since a reload may have changed the type. */
static bool resolve_key(varve_order *order, varve_error *cause) {
    varve_sort_key *key = &order->key;
    if (!order->path) {
        const varve_type *type = varve_type_of(key->storage, key->component);
        return (type && type->desc.size > 0) ||
               VARVE_BECAUSE(cause, VARVE_ERR_ARGUMENT, "%s",
                             type ? "a tag has no value to compare" : "the component is not registered");
    }
    const varve_key_field before = key->field;
    const bool is_found =
        varve_key_field_resolve(key->storage, key->component, order->path, &key->field, cause);
    if (!varve_key_field_equal(&before, &key->field)) {
        varve_ordering_reset(&order->ordering);
    }
    return is_found;
}

/* Call these around whatever may run the user's comparison. Parallel systems are restricted already. */
static void enter_comparison(varve_order *order) {
    if (!order->world->storage.host.parallel) {
        varve_host_enter(varve_world_host(order->world));
        varve_busy_enter(&order->comparing, "from inside its comparison");
    }
}

static void leave_comparison(varve_order *order) {
    if (!order->world->storage.host.parallel) {
        varve_busy_leave(&order->comparing);
        varve_host_leave(varve_world_host(order->world));
    }
}

/* Reports nothing, and leaves the outcome in `failure`. */
static void mend(varve_order *order) {
    order->failure.status = VARVE_OK;
    if (!resolve_key(order, &order->failure)) {
        return;
    }
    enter_comparison(order);
    if (!varve_ordering_mend(&order->ordering, order->world, order->query, &order->key)) {
        varve_explain(&order->failure, VARVE_ERR_MEMORY, "out of memory for an order");
    }
    leave_comparison(order);
}

/* Makes the list fit to read, or reports why it cannot be. */
static varve_status prepare(varve_order *order) {
    varve_host *host = varve_world_host(order->world);
    if (host->parallel && !order->is_parallel) {
        return VARVE_FAIL(host, VARVE_ERR_BUSY,
                          "cannot use an order in a parallel system unless its desc has `parallel`");
    }
    if (host->parallel) {
        VARVE_AUDIT(&order->world->storage.head, &order->query->head, order->key.component.id, false);
    } else if (varve_busy_check(&host->busy, host, "use an order", NULL) != VARVE_OK) {
        return VARVE_ERR_BUSY; /* a structural change may be half done */
    } else {
        mend(order);
    }
    return order->failure.status == VARVE_OK ? VARVE_OK : refuse(order, &order->failure);
}

/* ---- Making and ending ---- */

/* It leaves the query, which a world that ends frees by itself. */
static void detach(varve_attachment *attachment, varve_world *world) {
    varve_order *order = (varve_order *)attachment;
    varve_ordering_discard(&world->storage.memory, &order->ordering);
    varve_key_path_release(&world->storage.memory, order->path);
    varve_release(&world->storage.memory, order, 1, sizeof *order);
}

static void compact(varve_attachment *attachment, varve_world *world) {
    varve_ordering_discard(&world->storage.memory, &((varve_order *)attachment)->ordering);
}

static void before_parallel(varve_attachment *attachment, varve_world *world) {
    varve_order *order = (varve_order *)attachment;
    (void)world;
    if (order->is_parallel) {
        mend(order);
    }
}

static const varve_attachment_kind order_kind = {
    .detach = detach, .compact = compact, .before_parallel = before_parallel, .outlasts_values = true};

static bool requires_own(const varve_query_desc *query, uint32_t term_count, varve_component component) {
    for (uint32_t i = 0; i < term_count; i++) {
        if (query->terms[i].component.id == component.id && varve_term_is_required(query->terms[i].flags) &&
            !(query->terms[i].flags & VARVE_SOURCE_FLAGS)) {
            return true;
        }
    }
    return false;
}

static varve_status check_desc(varve_world *world, const varve_order_desc *desc) {
    varve_host *host = varve_world_host(world);
    if (!desc || !desc->field == !desc->compare) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "an order needs exactly one of `field` and `compare`");
    }
    if (desc->compare && world->setup) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "a module's set-up function cannot give an order a `compare`, which would outlive "
                          "its code: sort by a field");
    }
    uint32_t term_count;
    varve_status status = varve_query_count_terms(host, &desc->query, &term_count);
    if (status != VARVE_OK || (status = varve_world_check_component(world, desc->component)) != VARVE_OK) {
        return status;
    }
    if (!requires_own(&desc->query, term_count, desc->component)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "cannot sort by %.60s: no term of the query requires it of the entity itself",
                          varve_describe(world, desc->component)->name);
    }
    return VARVE_OK;
}

static bool open_order(varve_order *order, const varve_order_desc *desc) {
    if (desc->field && !(order->path = varve_key_path_copy(&order->world->storage.memory, desc->field))) {
        return false;
    }
    varve_error cause;
    if (!resolve_key(order, &cause)) {
        refuse(order, &cause);
        return false;
    }
    order->ordering.marks = varve_cache_marks_open(order->world);
    order->query =
        order->ordering.marks ? varve_query_cache_find(&order->world->queries, &desc->query, false) : NULL;
    return order->query != NULL;
}

varve_order *varve_order_create(varve_world *world, const varve_order_desc *desc) {
    if (!world || varve_host_check_serial(varve_world_host(world), "make an order", NULL) != VARVE_OK ||
        check_desc(world, desc) != VARVE_OK) {
        return NULL;
    }
    varve_order *order = varve_allocate(&world->storage.memory, 1, sizeof *order, "an order");
    if (!order) {
        return NULL;
    }
    order->world = world;
    order->key = (varve_sort_key){.storage = &world->storage,
                                  .component = desc->component,
                                  .compare = desc->compare,
                                  .user = desc->user,
                                  .descending = desc->descending};
    order->is_parallel = desc->parallel;
    if (!open_order(order, desc)) {
        detach(&order->attachment, world);
        return NULL;
    }
    varve_world_attach(world, &order->attachment, &order_kind);
    return order;
}

/* Refuses a change to the order itself while something may be reading it. */
static varve_status check_idle(varve_order *order, const char *action) {
    varve_host *host = varve_world_host(order->world);
    const varve_status status = varve_host_check_serial(host, action, NULL);
    return status != VARVE_OK ? status : varve_busy_check(&order->comparing, host, action, NULL);
}

void varve_order_destroy(varve_order *order) {
    static const char action[] = "destroy an order";
    if (!order || check_idle(order, action) != VARVE_OK ||
        varve_busy_check(&order->query->in_each, varve_world_host(order->world),
                         "destroy an order on a query", NULL) != VARVE_OK) {
        return;
    }
    varve_query_destroy(order->query);
    varve_world_remove_attachment(order->world, &order->attachment);
    detach(&order->attachment, order->world);
}

varve_status varve_order_reset(varve_order *order) {
    const varve_status status = order ? check_idle(order, "reset an order") : VARVE_ERR_ARGUMENT;
    if (status == VARVE_OK) {
        varve_ordering_reset(&order->ordering);
    }
    return status;
}

/* ---- Reading ---- */

static varve_iter failed_iter(varve_status status) {
    varve_iter it = varve_query_iter(NULL);
    it.status = status;
    return it;
}

static varve_iter iter_over(const varve_order *order, size_t first, size_t end) {
    const varve_ordering *ordering = &order->ordering;
    return varve_iter_among(varve_query_iter(order->query),
                            first < end ? ordering->list.entities.items + first : NULL, end - first,
                            &ordering->version);
}

varve_iter varve_order_iter(varve_order *order) {
    const varve_status status = order ? prepare(order) : VARVE_ERR_ARGUMENT;
    return status == VARVE_OK ? iter_over(order, 0, order->ordering.list.entities.count)
                              : failed_iter(status);
}

varve_status varve_order_list(varve_order *order, varve_entity *out, size_t capacity, size_t *count) {
    varve_status status = varve_check_output(order ? order->world : NULL, out, capacity, count);
    if (!order || status != VARVE_OK || (status = prepare(order)) != VARVE_OK) {
        return status;
    }
    const varve_entity *entities = order->ordering.list.entities.items;
    const size_t total = order->ordering.list.entities.count;
    const varve_selection selection = varve_select(order->query);
    if (varve_selection_is_whole(&selection)) {
        if (total > 0 && capacity > 0) {
            memcpy(out, entities, VARVE_MIN(total, capacity) * sizeof *out);
        }
        *count = total;
        return VARVE_OK;
    }
    size_t found = 0;
    for (size_t i = 0; i < total; i++) {
        if (varve_query_matches(order->query, entities[i]) && found++ < capacity) {
            out[found - 1] = entities[i];
        }
    }
    *count = found;
    return VARVE_OK;
}

varve_iter varve_order_bucket_iter(varve_order *order, const void *value) {
    if (!order || !value) {
        return failed_iter(VARVE_FAIL(order ? varve_world_host(order->world) : NULL, VARVE_ERR_ARGUMENT,
                                      "a bucket is found by a value of the component, which cannot be NULL"));
    }
    const varve_status status = prepare(order);
    if (status != VARVE_OK) {
        return failed_iter(status);
    }
    enter_comparison(order);
    const size_t first = varve_sorted_list_start_of(&order->ordering.list, &order->key, value, 0);
    const size_t end = varve_sorted_list_end_of(&order->ordering.list, &order->key, value, first);
    leave_comparison(order);
    return iter_over(order, first, end);
}

static const void *value_of(const varve_order *order, varve_entity entity) {
    return varve_value_in_slot(order->key.storage, order->key.component, varve_slot(entity));
}

/* The entities of places [first, end) that the query matches, which may be none. */
static varve_bucket bucket_of(const varve_order *order, size_t first, size_t end) {
    const varve_entity *entities = order->ordering.list.entities.items;
    const varve_selection selection = varve_select(order->query);
    if (varve_selection_is_whole(&selection)) {
        return (varve_bucket){value_of(order, entities[first]), end - first};
    }
    varve_bucket bucket = {0};
    for (size_t i = first; i < end; i++) {
        if (varve_query_matches(order->query, entities[i]) && bucket.count++ == 0) {
            bucket.value = value_of(order, entities[i]);
        }
    }
    return bucket;
}

varve_status varve_order_buckets(varve_order *order, varve_bucket *out, size_t capacity, size_t *count) {
    varve_status status = varve_check_output(order ? order->world : NULL, out, capacity, count);
    if (!order || status != VARVE_OK || (status = prepare(order)) != VARVE_OK) {
        return status;
    }
    const varve_sorted_list *list = &order->ordering.list;
    size_t found = 0;
    enter_comparison(order);
    for (size_t first = 0, end; first < list->entities.count; first = end) {
        end = varve_sorted_list_end_of(list, &order->key, value_of(order, list->entities.items[first]),
                                       first + 1);
        const varve_bucket bucket = bucket_of(order, first, end);
        if (bucket.count > 0 && found++ < capacity) {
            out[found - 1] = bucket;
        }
    }
    leave_comparison(order);
    *count = found;
    return VARVE_OK;
}
