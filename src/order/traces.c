#include "order/traces.h"

#include "base/array.h"
#include "base/path.h"
#include "base/text.h"

static struct name_map *ambiguous_file_names(const struct profile *profiles)
{
    struct name_map *ambiguous = NULL;
    EACH (profile, profiles) {
        AUTO_MAP struct name_map *paths = NULL;
        AUTO_MAP struct name_map *names = NULL;
        EACH (module, profile->modules)
            if (name_map_add(&paths, module->path) &&
                !name_map_add(&names, path_name(module->path)))
                name_map_add(&ambiguous, path_name(module->path));
    }
    return ambiguous;
}

static struct trace *traces_of(const struct profile *profile)
{
    struct trace *traces = NULL;
    EACH (module, profile->modules)
        arrput(traces, ((struct trace){.module = module}));
    EACH (call, profile->first_calls) {
        const struct profile_function *function = &profile->functions[call->function];
        arrput(traces[function->module].functions, &function->symbol);
    }
    return traces;
}

struct module_traces *traces_by_module(const struct profile *profiles)
{
    AUTO_MAP struct name_map *ambiguous = ambiguous_file_names(profiles);
    AUTO_MAP struct name_map *by_name = NULL;
    AUTO_MAP struct name_map *by_id = NULL;
    struct module_traces *modules = NULL;
    EACH (profile, profiles) {
        AUTO_ARRAY struct trace *traces = traces_of(profile);
        EACH (trace, traces) {
            if (!trace->functions)
                continue;
            const char *path = trace->module->path, *id = trace->module->id.text;
            const char *name = shgeti(ambiguous, path_name(path)) >= 0 ? path : path_name(path);
            size_t index = arrlenu(modules);
            if (shgeti(by_name, name) >= 0)
                index = shget(by_name, name);
            else if (*id && shgeti(by_id, id) >= 0)
                index = shget(by_id, id);
            else
                arrput(modules, (struct module_traces){0});
            shput(by_name, name, index);
            shput(by_id, id, index);
            arrput(modules[index].traces, *trace);
        }
    }
    return modules;
}

void traces_cleanup(struct module_traces **modules)
{
    EACH (module, *modules) {
        EACH (trace, module->traces)
            arrfree(trace->functions);
        arrfree(module->traces);
    }
    arrfree(*modules);
}
