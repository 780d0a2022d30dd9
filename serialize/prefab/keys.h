/* How a level names a prefab and its entities, which must outlast handles.
 *
 * A prefab goes by its name, or else by its persistent id. An entity in it goes by a key: its id, or its
 * varve.PartKey if it has one, as when a load had to give it another id. The parts of an instance are mostly
 * in no file, so their keys and ids are derived from their root's and their source's. Two branches thus agree
 * on them. */
#ifndef VARVE_SERIALIZE_PREFAB_KEYS_H
#define VARVE_SERIALIZE_PREFAB_KEYS_H

#include "serialize/prefab/linker.h"

/* 0 if there is none. The first takes only a name, and the second an id too. */
varve_entity varve_find_named_prefab(varve_linker *linker, const char *name);
varve_entity varve_find_prefab(varve_linker *linker, const char *text);

/* The named prefab that the entity is or lies under, or 0. */
varve_entity varve_named_prefab_around(const varve_linker *linker, varve_entity entity);

/* Names a prefab, and gives its entities that lack a key one that follows from their names. */
void varve_name_prefab(varve_linker *linker, varve_entity prefab, const char *name);

/* The key of an entity in a prefab, or 0 if an id that it needs is missing. */
varve_id varve_key_of(const varve_linker *linker, varve_entity prefab, varve_entity entity);

/* The id that a part which is not its instance's root should have, or 0. */
varve_id varve_derived_id(const varve_linker *linker, varve_entity entity);

/* Gives such a part that id, if it has none and no other entity has that one. */
void varve_give_derived_id(varve_linker *linker, varve_entity entity);

/* Gives a new key to each entity that shares one. A part that has left a nested instance keeps its id, which
 * is the key of any part that takes its place. */
void varve_make_keys_unique(varve_linker *linker, varve_entity prefab);

/* A key or an id as files have it, in the draft's memory. */
const char *varve_key_text(varve_linker *linker, varve_id key);

#endif
