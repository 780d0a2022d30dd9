/* varve: an archetype ECS whose whole world can be saved, restored, hashed and compared at a cost that
 * follows what changed. This header includes all the C headers but those of the optional libraries: json.h
 * (varve::json); net.h, with the headers that it includes (varve::net); and inspector.h (varve::inspector).
 * base.h states their conventions. */
#ifndef VARVE_VARVE_H
#define VARVE_VARVE_H

#include <varve/base.h>
#include <varve/behaviour.h>
#include <varve/binding.h>
#include <varve/bulk.h>
#include <varve/changes.h>
#include <varve/checksum.h>
#include <varve/commands.h>
#include <varve/component.h>
#include <varve/content.h>
#include <varve/detach.h>
#include <varve/diff.h>
#include <varve/entity.h>
#include <varve/error.h>
#include <varve/event.h>
#include <varve/external.h>
#include <varve/field.h>
#include <varve/file.h>
#include <varve/finder.h>
#include <varve/group.h>
#include <varve/hierarchy.h>
#include <varve/history.h>
#include <varve/id.h>
#include <varve/inspect.h>
#include <varve/instance.h>
#include <varve/jobs.h>
#include <varve/module.h>
#include <varve/moved.h>
#include <varve/name.h>
#include <varve/observer.h>
#include <varve/order.h>
#include <varve/owned.h>
#include <varve/payload.h>
#include <varve/play.h>
#include <varve/prefab.h>
#include <varve/profile.h>
#include <varve/query.h>
#include <varve/query_text.h>
#include <varve/reference.h>
#include <varve/report.h>
#include <varve/resource.h>
#include <varve/rollback.h>
#include <varve/scene.h>
#include <varve/scene_event.h>
#include <varve/schedule.h>
#include <varve/scratch.h>
#include <varve/snapshot.h>
#include <varve/stack.h>
#include <varve/stats.h>
#include <varve/stream.h>
#include <varve/system.h>
#include <varve/toggle.h>
#include <varve/typed.h>
#include <varve/undo.h>
#include <varve/version.h>
#include <varve/world.h>

#endif
