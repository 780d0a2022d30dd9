/* Describes the demo's component types to a world. */
#include "tools/demo/components.h"

static bool register_traits(demo_components *components, varve_world *world) {
    static const char *const names[DEMO_TRAIT_COUNT] = {"Large",  "Solid",   "Wet",
                                                        "Cursed", "Glowing", "Noisy"};
    for (size_t i = 0; i < DEMO_TRAIT_COUNT; i++) {
        components->traits[i] = varve_register(world, &(varve_component_desc){.name = names[i]});
        if (!components->traits[i].id) {
            return false;
        }
    }
    return true;
}

bool demo_components_register(demo_components *components, varve_world *world) {
    components->position =
        VARVE_COMPONENT(world, Position, VARVE_FIELD(Position, x, VARVE_F32),
                        VARVE_FIELD(Position, y, VARVE_F32), VARVE_FIELD(Position, z, VARVE_F32));
    components->velocity =
        VARVE_COMPONENT(world, Velocity, VARVE_FIELD(Velocity, x, VARVE_F32),
                        VARVE_FIELD(Velocity, y, VARVE_F32), VARVE_FIELD(Velocity, z, VARVE_F32));
    components->mesh = VARVE_COMPONENT(world, Mesh, VARVE_FIELD(Mesh, model, VARVE_U32));
    components->target = VARVE_COMPONENT(world, Target, VARVE_FIELD(Target, entity, VARVE_ENTITY));
    components->stamina = VARVE_COMPONENT(world, Stamina, VARVE_FIELD(Stamina, frames, VARVE_U32));
    components->lifetime = VARVE_COMPONENT(world, Lifetime, VARVE_FIELD(Lifetime, frames, VARVE_U32));
    components->bag = VARVE_COMPONENT(world, Bag, VARVE_LIST_FIELD(Bag, items, uint32_t, VARVE_U32));
    components->terrain = VARVE_COMPONENT(world, Terrain, VARVE_ARRAY(Terrain, tiles, VARVE_U8));
    components->resting = VARVE_TAG(world, Resting);

    return components->position.id && components->velocity.id && components->mesh.id &&
           components->target.id && components->stamina.id && components->lifetime.id && components->bag.id &&
           components->terrain.id && components->resting.id && register_traits(components, world);
}
