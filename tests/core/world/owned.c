#include "tests/support/chest.h"
#include "tests/support/fixture.h"

#include <string.h>

static varve_component chest;
static varve_entity entity;

static Chest *open_chest(fixture *f, Chest value) {
    const varve_component_desc desc = chest_desc();
    chest = varve_register(f->world, &desc);
    entity = varve_spawn(f->world, &(varve_value){chest, &value}, 1);
    return varve_get_mut(f->world, entity, chest);
}

static Item *item(const Chest *held, size_t index) {
    return (Item *)held->items.items + index;
}

static const char *text_of(fixture *f, const char *path) {
    static char text[1024];
    CHECK_OK(f->world, varve_field_format(f->world, entity, path, text, sizeof text, NULL));
    return text;
}

WORLD_TEST(owned, a_string_may_be_set_from_itself_or_when_borrowed) {
    Chest *held = open_chest(f, (Chest){0});
    held->label = (varve_string){.text = "a literal"};
    CHECK_OK(f->world, varve_string_set(f->world, &held->label, held->label.text + 2));
    CHECK_OK(f->world, varve_string_set(f->world, &held->label, held->label.text + 1));
    CHECK_TEXT(held->label.text, "iteral");
    counter_fail_at(&f->memory, 1);
    CHECK_FAILS(f->world, varve_string_set(f->world, &held->label, "longer than before"), VARVE_ERR_MEMORY,
                "string");
    CHECK_TEXT(held->label.text, "iteral");
    CHECK_OK(f->world, varve_string_set(f->world, &held->label, "longer than before"));
    CHECK_TEXT(held->label.text, "longer than before");
    CHECK_OK(f->world, varve_string_set(f->world, &held->label, NULL));
    CHECK_TEXT(held->label.text, "");
    CHECK_FAILS(f->world, varve_string_set(f->world, NULL, "x"), VARVE_ERR_ARGUMENT, "NULL");
}

WORLD_TEST(owned, list_edits_agree_with_an_array) {
    Chest *held = open_chest(f, chest_sample());
    int16_t weights[400] = {30, -1};
    size_t count = 2;
    uint32_t state = 7;
    for (int16_t step = 0; step < 300; step++) {
        state = state * 1664525 + 1013904223;
        const size_t index = (state >> 8) % count, source = (state >> 16) % count;
        if (state >> 30 == 0 && count > 1) {
            CHECK_OK(f->world, varve_list_remove(f->world, chest, held, &held->items, index));
            memmove(weights + index, weights + index + 1, (--count - index) * sizeof *weights);
        } else {
            CHECK_OK(f->world,
                     varve_list_insert(f->world, chest, held, &held->items, index, item(held, source)));
            CHECK_EQ(item(held, index)->weight, weights[source]);
            memmove(weights + index + 1, weights + index, (count++ - index) * sizeof *weights);
            item(held, index)->weight = weights[index] = step;
        }
        CHECK_EQ(held->items.count, count);
        for (size_t i = 0; i < count; i++) {
            CHECK_EQ(item(held, i)->weight, weights[i]);
            CHECK_EQ(strlen(item(held, i)->name.text), item(held, i)->runes.count ? 5 : 7);
        }
    }
}

WORLD_TEST(owned, lists_inside_items_grow_and_shrink) {
    Chest *held = open_chest(f, chest_sample());
    varve_list *runes = &item(held, 1)->runes;
    const size_t before = f->memory.allocations;
    for (int i = 0; i < 1000; i++) {
        CHECK_OK(f->world, varve_list_append(f->world, chest, held, runes, &(varve_string){.text = "air"}));
    }
    CHECK_LE(f->memory.allocations - before, 1000 + 11);
    CHECK_OK(f->world, varve_list_resize(f->world, chest, held, runes, 1));
    CHECK_OK(f->world, varve_list_resize(f->world, chest, held, runes, 2));
    CHECK_OK(f->world, varve_list_append(f->world, chest, held, runes, NULL));
    CHECK_TEXT(text_of(f, "game.Chest.items[1].runes"), "[\"air\", \"\", \"\"]");
}

WORLD_TEST(owned, a_borrowed_list_becomes_owned_or_stays_as_it_was) {
    Chest *held = open_chest(f, (Chest){0});
    *held = chest_sample(); /* constants, so a write to them would fault */
    const size_t blocks = f->memory.live_blocks;
    size_t nth = 1;
    for (;; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_list_insert(f->world, chest, held, &held->items, 1, item(held, 0));
        if (!counter_recover(&f->memory)) {
            break;
        }
        CHECK_FAILED(f->world, status, VARVE_ERR_MEMORY, "items");
        CHECK_EQ(f->memory.live_blocks, blocks);
        CHECK_TEXT(text_of(f, "game.Chest"), chest_sample_text);
    }
    CHECK_EQ(nth - 1, 1 + 4 + 4 + 1);
    CHECK_TEXT(text_of(f, "game.Chest.items[1].runes"), "[\"fire\", \"ice\"]");
    CHECK_OK(f->world, varve_list_remove(f->world, chest, held, &held->owners, 0));
    CHECK_TEXT(text_of(f, "game.Chest.owners"), "[null]");
}

WORLD_TEST(owned, refuses_what_is_not_a_list_or_an_item_of_the_value) {
    Chest *held = open_chest(f, chest_sample());
    varve_list stray = {0};
    CHECK_FAILS(f->world, varve_list_append(f->world, chest, held, &stray, NULL), VARVE_ERR_ARGUMENT,
                "game.Chest");
    CHECK_FAILS(f->world, varve_list_append(f->world, f->health, held, &held->items, NULL),
                VARVE_ERR_ARGUMENT, "Health");
    CHECK_FAILS(f->world, varve_list_append(f->world, chest, NULL, NULL, NULL), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_FAILS(f->world, varve_list_remove(f->world, chest, held, &held->items, 2), VARVE_ERR_MISSING,
                "index 2");
    CHECK_FAILS(f->world, varve_list_insert(f->world, chest, held, &held->items, 3, NULL), VARVE_ERR_MISSING,
                "index 3");
    CHECK_FAILS(f->world, varve_list_resize(f->world, chest, held, &held->items, SIZE_MAX), VARVE_ERR_MEMORY,
                "items");
    CHECK_FAILS(f->world, varve_list_resize(f->world, chest, held, &held->items, SIZE_MAX / 4),
                VARVE_ERR_MEMORY, "items");
    CHECK_TEXT(text_of(f, "game.Chest"), chest_sample_text);
}

WORLD_TEST(owned, a_snapshot_keeps_its_own_strings_and_lists) {
    open_chest(f, chest_sample());
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    Chest *held = varve_get_mut(f->world, entity, chest);
    CHECK_OK(f->world, varve_string_set(f->world, &item(held, 0)->name, "axe"));
    CHECK_OK(f->world, varve_list_resize(f->world, chest, held, &held->owners, 0));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    varve_snapshot_destroy(snapshot);
    CHECK_TEXT(text_of(f, "game.Chest"), chest_sample_text);
}

typedef struct Page {
    uint32_t words[100];
} Page;

typedef struct Book {
    varve_list pages;
} Book;

WORLD_TEST(owned, a_large_item_is_inserted_in_its_place_too) {
    static const varve_field page_fields[] = {VARVE_ARRAY(Page, words, VARVE_U32)};
    static const varve_field fields[] = {VARVE_STRUCT_LIST(Book, pages, Page, page_fields)};
    const varve_component type = varve_register(
        f->world,
        &(varve_component_desc){.name = "Book", .size = sizeof(Book), .fields = fields, .field_count = 1});
    Book *book = varve_get_mut(f->world, varve_spawn(f->world, &(varve_value){type, NULL}, 1), type);
    for (uint32_t number = 0; number < 8; number++) {
        const Page page = {{[0] = number, [99] = ~number}};
        CHECK_OK(f->world, varve_list_insert(f->world, type, book, &book->pages, 0, &page));
    }
    const Page *pages = book->pages.items;
    for (uint32_t i = 0; i < 8; i++) {
        CHECK(pages[i].words[0] == 7 - i && pages[i].words[99] == ~(7 - i));
    }
}
