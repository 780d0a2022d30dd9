/* Streaming: saving a part of a world, unloading it and loading it again, with the references that cross its
 * edge. Entities are matched by persistent id (see id.h), so the same calls reload a level in place.
 *
 *     varve_content *cell = varve_stream_capture(world, &(varve_save_desc){.roots = &root, .root_count = 1});
 *     varve_stream_unload(world, root);
 *     varve_stream_load(world, cell, NULL);
 *
 * An entity that is not loaded, but that a loaded one refers to, is away. It is alive, and has only its id,
 * VARVE_DISABLED and the tag "varve.Away". So a reference to it is an ordinary handle, which snapshots, undo
 * and files keep. A load fills it in, under the same handle. */
#ifndef VARVE_STREAM_H
#define VARVE_STREAM_H

#include <varve/content.h>

VARVE_BEGIN_DECLARATIONS

/* ---- Streaming out ---- */

/** Captures subtrees as varve_content_capture does, but keeps their references to entities outside: the
 * content has each of those as an entity that is away, after its own. All that it names get ids first, and
 * keep them even if it fails. VARVE_ERR_MISSING if a subtree has an entity that is away, and
 * VARVE_ERR_ARGUMENT for VARVE_SAVE_HANDLES. Structural. */
VARVE_API varve_content *varve_stream_capture(varve_world *world, const varve_save_desc *desc);

/** Takes a subtree out of the world, all or nothing. It saves nothing. Observers, hooks and the scene see its
 * entities destroyed, but no reference's clean-up policy runs. Each that a remaining component or resource
 * refers to is then away, with its handle and no parent. Local components do not count as referring. Entities
 * that were away, and that nothing refers to any more, are destroyed. It reads every entity field in the
 * world. Structural. */
VARVE_API varve_status varve_stream_unload(varve_world *world, varve_entity root);

/** Whether the entity is alive, but only holds the place of one that is not loaded. */
VARVE_API bool varve_is_away(const varve_world *world, varve_entity entity);

/* ---- Loading by id ---- */

/** Which entities a load destroys, of those that have an id which the content does not name. Their subtrees
 * go with them. No reference's clean-up policy runs. */
typedef enum varve_prune {
    VARVE_PRUNE_NONE = 0,
    VARVE_PRUNE_BELOW, /**< those below the content's entities */
    VARVE_PRUNE_ALL,   /**< also those below the desc's `parent`, or in the whole world if that is 0 */
} varve_prune;

/** Options for a load by id. */
typedef struct varve_stream_desc {
    /** The parent for the content's roots. With 0, a root that is in the world stays where it is, unless
     * `prune` is VARVE_PRUNE_ALL or the content describes one of its ancestors. */
    varve_entity parent;
    varve_prune prune;
    varve_limits limits;
    varve_progress progress; /**< of the conversion of values, on the thread that does it */
    /** Filled in if it is given. A loader empties it when it is created and fills it in at its last step, so
     * it must last until then. */
    varve_file_report *report;
} varve_stream_desc;

/** Loads content over the entities that have its ids, and creates the rest, all or nothing. An entity that is
 * there keeps its handle, and the components that no file holds, such as local ones. It gets the content's
 * other components, values, parent and place among its siblings. A value that is equal already is not
 * written. A reference to an id outside the content leads to the entity with that id, which is created as
 * away if the world has none. The content's resources are set, but for the clock, events, external state and
 * the seed of ids.
 *
 * It migrates and fails as varve_content_load does. VARVE_ERR_EXISTS if two of the content's entities have
 * one id, and VARVE_ERR_CYCLE if it describes the desc's `parent` or an ancestor of that. Structural. */
VARVE_API varve_status varve_stream_load(varve_world *world, const varve_content *content,
                                         const varve_stream_desc *desc);

/* ---- Loading by id over several frames ---- */

/** A load by id that is under way. One thread at a time may use it. */
typedef struct varve_loader varve_loader;

/** Begins a load into this world, with the component types that the world has now. If it has linked prefabs
 * (see instance.h), this updates instances, gives the prefabs ids and copies them. Free it with
 * varve_loader_destroy. Structural. */
VARVE_API varve_loader *varve_loader_create(varve_world *world, const varve_stream_desc *desc);

/** Checks the content, converts and migrates its values, and expands its instances. It does not touch the
 * world, and the content is not needed afterwards. `error` may be NULL. After VARVE_ERR_PARTIAL, such as for
 * a missing prefab, the loader can be committed. VARVE_ERR_ARGUMENT if it has been given content before. Any
 * thread, while the world runs: the world's allocator, the types' callbacks and the prefabs' `read` are
 * called on that thread. */
VARVE_API varve_status varve_loader_prepare(varve_loader *loader, const varve_content *content,
                                            varve_error *error);

/** Loads the next `count` entities of a prepared loader, or all that remain if it is 0, as varve_stream_load
 * does. Parents come before their children, and an entity that is referred to before its turn is away until
 * then. One whose parent has been destroyed or unloaded meanwhile is skipped. The last step also sets the
 * resources, and prunes. An instance or a prefab is never divided. Each step is all or nothing, and one that
 * fails may be tried again.
 *
 * VARVE_ERR_INVALIDATED if the world has been restored, cleared, replaced or swapped since the first step, or
 * a prefab that the content uses has been updated. VARVE_ERR_MISMATCH if a type's layout has changed since
 * the loader was created. Structural. */
VARVE_API varve_status varve_loader_commit(varve_loader *loader, size_t count);

/** Returns how many of the content's entities have yet to be committed. It is at least 1 until the last step
 * has been taken. */
VARVE_API size_t varve_loader_remaining(const varve_loader *loader);

/** Frees a loader. What it has committed stays in the world, which need not exist any more. NULL is fine. If
 * this is called from a callback during one of the loader's calls, it is freed when that call returns. Any
 * thread. */
VARVE_API void varve_loader_destroy(varve_loader *loader);

VARVE_END_DECLARATIONS

#endif
