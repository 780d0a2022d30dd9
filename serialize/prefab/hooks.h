/* The functions behind core/links/instance_hooks.h, which says what each does. */
#ifndef VARVE_SERIALIZE_PREFAB_HOOKS_H
#define VARVE_SERIALIZE_PREFAB_HOOKS_H

#include <varve/content.h>

/* instances.c */
varve_entity varve_innermost_prefab(const varve_world *world, varve_entity entity);
uint64_t varve_part_id(const varve_world *world, varve_entity entity);
varve_entity varve_instantiate_unannounced(varve_world *world, varve_entity prefab, varve_entity parent,
                                           varve_entity before);
void varve_instances_copied(varve_world *world, const varve_entity *copies, size_t size, size_t count,
                            bool unlinks);

/* arrivals.c */
varve_status varve_instances_loaded(varve_world *world, const varve_content *content,
                                    const varve_entity *entities, varve_file_report *report);

/* level_ids.c and pack.c */
varve_status varve_prepare_level(varve_world *world, varve_save_desc *desc);
varve_status varve_pack_level(varve_world *world, varve_content *content);

#endif
