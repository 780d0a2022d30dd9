/* The deferred form of varve_set_name. */
#include <varve/commands.h>
#include <varve/component.h>

varve_status varve_defer_set_name(varve_commands *commands, varve_entity entity, const char *name) {
    return name && *name ? varve_defer_set(commands, entity, VARVE_NAME, &(varve_string){.text = name})
                         : varve_defer_remove(commands, entity, VARVE_NAME);
}
