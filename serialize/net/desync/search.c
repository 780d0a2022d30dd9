/* The exchange that finds a desync. The side that began asks about a range of one node's children. The other
 * answers with their hashes, or if they are many with sums over 16 parts of the range. The asker goes into
 * the first that differs from its own. At the end, each sends what it has there. */
#include "serialize/net/desync.h"

#include "serialize/net/desync/tree.h"
#include "serialize/net/envelope.h"
#include "storage/base/hash.h"
#include "storage/types/notation.h"

enum {
    WAYS = 16,
    MOST_MESSAGES = 250, /* from both sides; each costs at most a pass over one table or value */
    HEAD_SIZE = 1        /* the message's number */
};

static const varve_message_kind message_kind = {"a message of a search for a desync", "\x89VDS", 1,
                                                HEAD_SIZE};

typedef enum message_type {
    QUESTION,
    CONCLUSION, /* these two are the asker's */
    ENTRIES,
    SUMS,
    FINDING
} message_type;

/* The children with keys in [first, last] of the node at a path. */
typedef struct question {
    varve_tree_path path;
    uint64_t first;
    uint64_t last;
} question;

/* All that a step changes. It works on a copy, so one that fails changes nothing. */
typedef struct progress {
    uint32_t next_number; /* of the message that it expects, or sends first */
    bool has_concluded;   /* this side asks, and waits for the last message */
    bool has_ended;
    question asked;
    varve_tree_node end;
    varve_desync_finding theirs;
} progress;

struct varve_desync {
    varve_memory memory;
    varve_hash_tree tree;
    varve_hash_list room;
    progress now, next;
    varve_desync_report report;
    char message[1024];
};

typedef struct step {
    varve_desync *search;
    progress *state;
    varve_wire_reader in;
    varve_wire_writer out;
} step;

/* ---- The tree ---- */

/* The children in the range of a question. */
typedef struct slice {
    const varve_hash_entry *items;
    size_t count;
} slice;

static slice slice_of(slice all, uint64_t first, uint64_t last) {
    size_t bounds[2] = {0, 0};
    for (int end = 0; end < 2; end++) {
        for (size_t high = all.count; bounds[end] < high;) {
            const size_t middle = bounds[end] + (high - bounds[end]) / 2;
            if (end ? all.items[middle].key <= last : all.items[middle].key < first) {
                bounds[end] = middle + 1;
            } else {
                high = middle;
            }
        }
    }
    return bounds[0] < bounds[1] ? (slice){all.items + bounds[0], bounds[1] - bounds[0]} : (slice){NULL, 0};
}

static uint64_t sum_of(slice children) {
    uint64_t sum = 0;
    for (size_t i = 0; i < children.count; i++) {
        sum += varve_hash_pair(children.items[i].key, children.items[i].hash);
    }
    return sum;
}

static bool follow(step *work) {
    return varve_wire_is_good(&work->in) &&
           varve_wire_accept(
               &work->in, varve_tree_follow(&work->search->tree, &work->state->asked.path, &work->state->end)
                              ? VARVE_OK
                              : VARVE_ERR_MEMORY);
}

static slice list_asked(step *work) {
    const varve_hash_list *children = NULL;
    if (!follow(work) ||
        !varve_tree_children(&work->search->tree, &work->state->end, &work->search->room, &children)) {
        varve_wire_accept(&work->in, VARVE_ERR_MEMORY);
        return (slice){NULL, 0};
    }
    return slice_of((slice){children->items, children->count}, work->state->asked.first,
                    work->state->asked.last);
}

/* ---- Parts of messages ---- */

static void put_path(varve_wire_writer *out, const varve_tree_path *path) {
    varve_put_number(out, path->count);
    for (size_t i = 0; i < path->count; i++) {
        varve_put_number(out, path->keys[i]);
    }
}

static void get_path(varve_wire_reader *in, varve_tree_path *path) {
    path->count = (size_t)varve_get_at_most(in, VARVE_TREE_DEPTH, "the length of a path");
    for (size_t i = 0; i < path->count; i++) {
        path->keys[i] = varve_get_number(in);
    }
}

static void put_finding(step *work) {
    const varve_desync_finding *finding = &work->state->end.finding;
    varve_tree_describe(&work->state->end);
    varve_put_number(&work->out, finding->entity);
    varve_put_text(&work->out, finding->table);
    varve_put_text(&work->out, finding->component);
    varve_put_text(&work->out, finding->field);
    varve_put_text(&work->out, finding->value);
}

static void get_words(varve_wire_reader *in, char *to, size_t capacity) {
    const char *text = varve_get_text(in);
    const size_t length = strlen(text);
    if (length >= capacity || !varve_text_is_printable(text, length)) {
        varve_wire_refuse(in, "some text is too long, or is not printable");
        return;
    }
    memcpy(to, text, length + 1);
}

static void get_finding(step *work) {
    varve_desync_finding *finding = &work->state->theirs;
    finding->entity = varve_get_number(&work->in);
    get_words(&work->in, finding->table, sizeof finding->table);
    get_words(&work->in, finding->component, sizeof finding->component);
    get_words(&work->in, finding->field, sizeof finding->field);
    get_words(&work->in, finding->value, sizeof finding->value);
    work->state->has_ended = true;
}

/* ---- Answering ---- */

static void answer(step *work) {
    question *asked = &work->state->asked;
    get_path(&work->in, &asked->path);
    asked->first = varve_get_number(&work->in);
    asked->last = ~varve_get_number(&work->in);
    const slice children = varve_wire_finish(&work->in) ? list_asked(work) : (slice){NULL, 0};
    const bool sums = children.count > WAYS;
    const size_t count = VARVE_MIN(children.count, WAYS);
    varve_put_number(&work->out, sums ? SUMS : ENTRIES);
    varve_put_number(&work->out, count);
    uint64_t next_key = asked->first;
    for (size_t i = 0, first = 0; i < count; i++) {
        /* A part begins at the key of its first child. */
        const slice part = {children.items + first, (children.count - first) / (count - i)};
        varve_put_number(&work->out, part.items->key - next_key);
        varve_put_hash(&work->out, sums ? sum_of(part) : part.items->hash);
        next_key = part.items->key + 1;
        first += part.count;
    }
}

static void answer_conclusion(step *work) {
    get_path(&work->in, &work->state->asked.path);
    get_finding(work);
    if (varve_wire_finish(&work->in) && follow(work)) {
        varve_put_number(&work->out, FINDING);
        put_finding(work);
    }
}

/* ---- Asking ---- */

static void ask(step *work, uint64_t first, uint64_t last) {
    question *asked = &work->state->asked;
    asked->first = first;
    asked->last = last;
    varve_put_number(&work->out, QUESTION);
    put_path(&work->out, &asked->path);
    varve_put_number(&work->out, first);
    varve_put_number(&work->out, ~last);
}

static void conclude(step *work) {
    work->state->has_concluded = true;
    varve_put_number(&work->out, CONCLUSION);
    put_path(&work->out, &work->state->asked.path);
    put_finding(work);
}

static void go_into(step *work, uint64_t key, bool both_have_it) {
    varve_tree_path *path = &work->state->asked.path;
    assert(path->count < VARVE_TREE_DEPTH);
    path->keys[path->count++] = key;
    if (!follow(work)) {
        return;
    }
    const varve_tree_level level = work->state->end.level;
    if (level == VARVE_AT_BLOCK || (both_have_it && level != VARVE_AT_LEAF)) {
        ask(work, 0, UINT64_MAX);
    } else {
        conclude(work);
    }
}

static void compare_entries(step *work, slice ours, slice theirs) {
    size_t i = 0;
    while (i < ours.count && i < theirs.count &&
           memcmp(&ours.items[i], &theirs.items[i], sizeof *ours.items) == 0) {
        i++;
    }
    if (i < ours.count && i < theirs.count) {
        go_into(work, VARVE_MIN(ours.items[i].key, theirs.items[i].key),
                ours.items[i].key == theirs.items[i].key);
    } else if (i < ours.count || i < theirs.count) {
        go_into(work, i < ours.count ? ours.items[i].key : theirs.items[i].key, false);
    } else if (work->state->asked.path.count == 0) {
        conclude(work);
    } else {
        varve_wire_refuse(&work->in, "it contradicts an earlier answer");
    }
}

/* The first part also has this side's children from before its key. */
static void compare_sums(step *work, slice ours, slice theirs) {
    const question *asked = &work->state->asked;
    for (size_t i = 0; i < theirs.count; i++) {
        const uint64_t first = i > 0 ? theirs.items[i].key : asked->first;
        const uint64_t last = i + 1 < theirs.count ? theirs.items[i + 1].key - 1 : asked->last;
        if (sum_of(slice_of(ours, first, last)) != theirs.items[i].hash) {
            ask(work, first, last);
            return;
        }
    }
    varve_wire_refuse(&work->in, "it contradicts an earlier answer");
}

static void take_answer(step *work, bool sums) {
    varve_wire_reader *in = &work->in;
    const question *asked = &work->state->asked;
    varve_hash_entry entries[WAYS];
    const slice theirs = {entries, (size_t)varve_get_at_most(in, WAYS, "a count of hashes")};
    uint64_t next_key = asked->first;
    for (size_t i = 0; i < theirs.count; i++) {
        if (i > 0 && entries[i - 1].key == asked->last) {
            varve_wire_refuse(in, "a key lies outside the range that was asked about");
        }
        entries[i].key = next_key + varve_get_at_most(in, asked->last - next_key, "the step to a key");
        entries[i].hash = varve_get_hash(in);
        next_key = entries[i].key + 1;
    }
    const slice ours = varve_wire_finish(in) ? list_asked(work) : (slice){NULL, 0};
    if (varve_wire_is_good(in)) {
        (sums ? compare_sums : compare_entries)(work, ours, theirs);
    }
}

/* ---- The report ---- */

static const char *either(const char *ours, const char *theirs) {
    return *ours ? ours : theirs;
}

static void write_subject(varve_text *text, const varve_desync_report *report) {
    const varve_entity entity = report->entity ? report->entity : report->their_entity;
    if (report->kind == VARVE_DESYNC_ROW_ORDER) {
        varve_text_print(text, "only the order of rows differs: row %zu of table [%s]", report->row,
                         report->table);
    } else if (report->kind == VARVE_DESYNC_NEXT_HANDLE) {
        varve_text_print(text, "only the handles to come differ: the next");
    } else if (report->kind == VARVE_DESYNC_ENTITY) {
        varve_text_print(text, "the entity in slot %" PRIu32 ", of table [%s],", varve_slot(entity),
                         report->table);
    } else if (entity) {
        varve_text_print(text, VARVE_ENTITY_FORMAT " in table [%s]: ", VARVE_ENTITY_PARTS(entity),
                         report->table);
    } else {
        varve_text_print(text, "resource ");
    }
    if (report->kind == VARVE_DESYNC_PARENT || report->kind == VARVE_DESYNC_SIBLING_ORDER) {
        varve_text_print(text, report->kind == VARVE_DESYNC_PARENT ? "its parent" : "the sibling before it");
    }
    varve_text_print(text, "%s%s%s", report->component, *report->field && *report->field != '[' ? "." : "",
                     report->field);
}

static void write_report(varve_desync *search) {
    const varve_tree_node *end = &search->now.end;
    const varve_desync_finding *ours = &end->finding, *theirs = &search->now.theirs;
    varve_desync_report *report = &search->report;
    varve_text text = {search->message, sizeof search->message, 0};
    if (end->kind == VARVE_DESYNC_NONE) {
        *report = (varve_desync_report){.table = "",
                                        .component = "",
                                        .field = "",
                                        .ours = "",
                                        .theirs = "",
                                        .message = "nothing differs"};
        return;
    }
    *report = (varve_desync_report){.kind = end->kind,
                                    .entity = ours->entity,
                                    .their_entity = theirs->entity,
                                    .table = either(ours->table, theirs->table),
                                    .row = end->kind == VARVE_DESYNC_ROW_ORDER ? (size_t)end->number : 0,
                                    .component = either(ours->component, theirs->component),
                                    .field = either(ours->field, theirs->field),
                                    .ours = ours->value,
                                    .theirs = theirs->value,
                                    .message = search->message};
    write_subject(&text, report);
    varve_text_print(&text, " is %s here and %s there", ours->value, theirs->value);
    varve_text_finish(&text);
}

/* ---- The calls ---- */

static void take_message(step *work) {
    const bool asks = work->state->next_number % 2 == 1;
    const uint64_t type = varve_get_number(&work->in);
    if (!asks && type == QUESTION) {
        answer(work);
    } else if (!asks && type == CONCLUSION) {
        answer_conclusion(work);
    } else if (asks && !work->state->has_concluded && (type == ENTRIES || type == SUMS)) {
        take_answer(work, type == SUMS);
    } else if (asks && work->state->has_concluded && type == FINDING) {
        get_finding(work);
        varve_wire_finish(&work->in);
    } else {
        varve_wire_refuse(&work->in, "a message of type %" PRIu64 " does not belong here", type);
    }
}

static varve_status read_message(step *work, const varve_codec *codec, const void *data, size_t size) {
    varve_host *host = work->in.memory->host;
    progress *state = work->state;
    varve_envelope envelope;
    if (size > VARVE_MAX_DESYNC_MESSAGE) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "the message has %zu bytes, and the limit is %u", size,
                          VARVE_MAX_DESYNC_MESSAGE);
    }
    const varve_status status = varve_envelope_open(host, &message_kind, data, size, &envelope);
    if (status != VARVE_OK) {
        return status;
    }
    if (state->has_ended || *envelope.head != state->next_number) {
        const bool both_began = *envelope.head == 0 && state->next_number == 1;
        return VARVE_FAIL(host, VARVE_ERR_MISMATCH, "message %d is out of turn%s", *envelope.head,
                          state->has_ended ? ": the search has ended"
                          : both_began     ? ": both sides began, and only one may"
                                           : "");
    }
    if (state->next_number >= MOST_MESSAGES) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "it is past the limit of %d messages", MOST_MESSAGES);
    }
    if (varve_envelope_unpack(&envelope, codec, &work->in)) {
        take_message(work);
    }
    state->next_number++;
    return work->in.status;
}

static varve_status take_step(varve_transfer *transfer, const varve_codec *codec, varve_desync *search,
                              const void *data, size_t size, varve_bytes *reply) {
    varve_arena arena = {0};
    search->next = search->now;
    step work = {search,
                 &search->next,
                 varve_wire_reader_of(&transfer->memory, &arena, (uint64_t)2 * VARVE_MAX_DESYNC_MESSAGE),
                 {.memory = &transfer->memory}};
    varve_status status = VARVE_OK;
    if (data || size > 0) {
        status = read_message(&work, codec, data, size);
    } else if (search->now.next_number == 0) {
        ask(&work, 0, UINT64_MAX);
    } else {
        status = VARVE_FAIL(&transfer->host, VARVE_ERR_ARGUMENT, "it has begun, so it needs a message");
    }
    if (status == VARVE_OK && (work.out.count > 0 || work.out.has_failed)) {
        const uint8_t number = (uint8_t)search->next.next_number++;
        status = varve_envelope_seal(transfer, codec, &message_kind, &number, &work.out, -1, reply);
    } else if (status == VARVE_OK) {
        reply->size = 0;
    }
    varve_wire_discard(&work.out);
    varve_arena_discard(&transfer->memory, &arena);
    return status;
}

varve_status varve_detail_desync_step(const varve_codec *codec, varve_desync *search, const void *data,
                                      size_t size, varve_bytes *reply, varve_error *error) {
    varve_transfer transfer;
    varve_transfer_begin(&transfer, NULL, (varve_limits){0}, (varve_progress){0});
    varve_status status;
    if (!search || !reply) {
        status = VARVE_FAIL(&transfer.host, VARVE_ERR_ARGUMENT, "`%s` is NULL", search ? "reply" : "search");
    } else {
        transfer.memory.allocator = search->memory.allocator;
        search->memory.host = &transfer.host;
        if ((status = take_step(&transfer, codec, search, data, size, reply)) == VARVE_OK) {
            search->now = search->next;
        }
        if (status == VARVE_OK && search->now.has_ended) {
            write_report(search);
        }
        search->memory.host = NULL;
    }
    return varve_transfer_end(&transfer, status, "search for a desync", NULL, error);
}

varve_desync *varve_detail_desync_create(const varve_snapshot *snapshot, const varve_desync_desc *desc,
                                         varve_error *error) {
    varve_transfer transfer;
    varve_transfer_begin(&transfer, NULL, (varve_limits){0}, (varve_progress){0});
    varve_desync *search = NULL;
    if (!snapshot) {
        varve_report(&transfer.host, VARVE_ERR_ARGUMENT, "the snapshot is NULL");
    } else if ((!desc || varve_transfer_use_allocator(&transfer, desc->allocator) == VARVE_OK) &&
               (search = varve_allocate(&transfer.memory, 1, sizeof *search, "a search for a desync"))) {
        search->memory = varve_memory_quiet(&transfer.memory);
        search->tree.view.saved = varve_snapshot_retain(snapshot);
        search->tree.memory = &search->memory;
    }
    varve_transfer_end(&transfer, transfer.host.error.status, "search for a desync", NULL, error);
    return search;
}

void varve_detail_desync_destroy(varve_desync *search) {
    if (!search) {
        return;
    }
    varve_snapshot *snapshot = (varve_snapshot *)search->tree.view.saved;
    /* Where its snapshot would refuse to go, the search stays too, so that nothing leaks. */
    if (!varve_is_held(&snapshot->owners) &&
        varve_busy_check(&snapshot->store->busy, snapshot->store->memory.host,
                         "destroy a search for a desync", NULL) != VARVE_OK) {
        return;
    }
    varve_tree_discard(&search->tree);
    VARVE_DISCARD(&search->memory, &search->room);
    varve_snapshot_destroy(snapshot);
    varve_memory memory = search->memory;
    varve_release(&memory, search, 1, sizeof *search);
}

const varve_desync_report *varve_detail_desync_result(const varve_desync *search) {
    return search && search->now.has_ended ? &search->report : NULL;
}
