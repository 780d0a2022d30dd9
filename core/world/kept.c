#include "core/world/kept.h"

#include "core/world/world.h"

static const char purpose[] = "a binding's state";

/* It lies just before its block. The name, if any, lies just after. */
typedef struct header {
    struct header *next;
    struct header **link;         /* what points to it */
    varve_binding_keep_desc desc; /* with `align` filled in, and its own copy of the name */
    uint32_t build;
} header;

typedef struct kept_blocks {
    varve_attachment attachment;
    header *lists[2]; /* without a name and with one, newest first */
} kept_blocks;

static size_t block_offset(const varve_binding_keep_desc *desc) {
    return varve_align_up(sizeof(header), desc->align);
}

static size_t whole_size(const varve_binding_keep_desc *desc) {
    return block_offset(desc) + desc->size + (desc->name ? strlen(desc->name) + 1 : 0);
}

/* `release` may drop other blocks, so this one leaves its list first. */
static void drop(varve_world *world, header *kept) {
    *kept->link = kept->next;
    if (kept->next) {
        kept->next->link = kept->link;
    }
    if (kept->desc.release) {
        kept->desc.release(kept + 1);
    }
    varve_release_aligned(&world->storage.memory, (char *)(kept + 1) - block_offset(&kept->desc),
                          whole_size(&kept->desc), kept->desc.align);
}

/* Drops the blocks of one build that have a `release`, or those of all. Each drop may change the lists. */
static void drop_released(varve_world *world, kept_blocks *blocks, const uint32_t *build) {
    for (size_t i = 0; i < VARVE_DETAIL_LENGTH(blocks->lists); i++) {
        for (header *kept = blocks->lists[i]; kept;) {
            if (kept->desc.release && (!build || kept->build == *build)) {
                drop(world, kept);
                kept = blocks->lists[i];
            } else {
                kept = kept->next;
            }
        }
    }
}

/* Plain blocks go last, since a `release` may read them. */
static void detach(varve_attachment *attachment, varve_world *world) {
    kept_blocks *blocks = (kept_blocks *)attachment;
    drop_released(world, blocks, NULL);
    for (size_t i = 0; i < VARVE_DETAIL_LENGTH(blocks->lists); i++) {
        for (header *kept = blocks->lists[i], *next; kept; kept = next) {
            next = kept->next;
            drop(world, kept);
        }
    }
    varve_release(&world->storage.memory, blocks, 1, sizeof *blocks);
}

static const varve_attachment_kind kept_kind = {.detach = detach, .outlasts_values = true};

static kept_blocks *blocks_of(const varve_world *world) {
    return world ? (kept_blocks *)varve_world_attachment(world, &kept_kind) : NULL;
}

static varve_status check_desc(varve_host *host, const varve_binding_keep_desc *desc) {
    if (!desc || (desc->align & (desc->align - 1)) || desc->align > VARVE_MAX_ALIGN) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "a kept block needs a desc, whose alignment is a power of two up to %u",
                          VARVE_MAX_ALIGN);
    }
    if (desc->size > VARVE_MAX_COMPONENT_SIZE) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "a kept block of %zu bytes is past the limit of %u",
                          desc->size, VARVE_MAX_COMPONENT_SIZE);
    }
    return varve_host_check_serial(host, "keep a block", NULL);
}

void *varve_binding_keep(varve_world *world, const varve_binding_keep_desc *desc) {
    if (!world || check_desc(varve_world_host(world), desc) != VARVE_OK) {
        return NULL;
    }
    varve_binding_keep_desc own = *desc;
    own.align = VARVE_MAX(own.align, VARVE_PLAIN_ALIGN);
    kept_blocks *blocks = varve_world_ensure_attachment(world, &kept_kind, sizeof *blocks, purpose);
    char *memory =
        blocks ? varve_allocate_aligned(&world->storage.memory, whole_size(&own), own.align, purpose) : NULL;
    if (!memory) {
        return NULL;
    }
    char *block = memset(memory + block_offset(&own), 0, own.size);
    own.name = own.name ? memcpy(block + own.size, own.name, strlen(own.name) + 1) : NULL;

    header **list = &blocks->lists[own.name != NULL], *kept = (header *)(void *)block - 1;
    *kept = (header){.next = *list, .link = list, .desc = own, .build = varve_setup_build(world)};
    if (kept->next) {
        kept->next->link = &kept->next;
    }
    *list = kept;
    return block;
}

void *varve_binding_find(const varve_world *world, const char *name) {
    const kept_blocks *blocks = name ? blocks_of(world) : NULL;
    for (header *kept = blocks ? blocks->lists[true] : NULL; kept; kept = kept->next) {
        if (strcmp(kept->desc.name, name) == 0) {
            return kept + 1;
        }
    }
    return NULL;
}

varve_status varve_binding_drop(varve_world *world, void *block) {
    if (!world || !block) {
        return block ? VARVE_ERR_ARGUMENT : VARVE_OK;
    }
    const varve_status status = varve_host_check_serial(varve_world_host(world), "drop a kept block", NULL);
    if (status == VARVE_OK) {
        drop(world, (header *)block - 1);
    }
    return status;
}

void varve_kept_forget_types(varve_world *world) {
    const kept_blocks *blocks = blocks_of(world);
    for (size_t i = 0; blocks && i < VARVE_DETAIL_LENGTH(blocks->lists); i++) {
        for (header *kept = blocks->lists[i]; kept; kept = kept->next) {
            if (kept->desc.cache_types) {
                memset(kept + 1, 0, kept->desc.size);
            }
        }
    }
}

void varve_kept_drop_build(varve_world *world, uint32_t build) {
    kept_blocks *blocks = blocks_of(world);
    if (blocks) {
        drop_released(world, blocks, &build);
    }
}
