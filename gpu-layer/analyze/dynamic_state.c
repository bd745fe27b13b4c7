// What each vkCmdSet* sets, under the keys that a pipeline's own state has.
#include "analyze/bindings.h"

void put_item(struct state_item **items, struct state_item item)
{
    EACH (old, *items)
        if (strcmp(old->key, item.key) == 0) {
            *old = item;
            return;
        }
    arrput(*items, item);
}

void dynamic_name(const char *spelling, char out[64])
{
    size_t length = 0;
    for (; *spelling && length < 63; spelling++)
        if (*spelling != '_')
            out[length++] = lower_case(*spelling);
    out[length] = '\0';
    static const char *const endings[] = {"ext", "khr", "nv", "2", "withcount"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (length > strlen(endings[i]) &&
            strcmp(out + length - strlen(endings[i]), endings[i]) == 0)
            out[length -= strlen(endings[i])] = '\0';
}

// The prefixes are those of the pipeline's own state.
static const struct state_group {
    const char *word, *prefix;
    enum gpu_cause cause;
} * group_of(const char *name)
{
    static const struct state_group groups[] = {
        {"viewport", "viewport", GPU_CAUSE_VIEWPORT},
        {"scissor", "viewport", GPU_CAUSE_VIEWPORT},
        {"stencil", "depth", GPU_CAUSE_DEPTH_STENCIL},
        {"depthtest", "depth", GPU_CAUSE_DEPTH_STENCIL},
        {"depthwrite", "depth", GPU_CAUSE_DEPTH_STENCIL},
        {"depthcompare", "depth", GPU_CAUSE_DEPTH_STENCIL},
        {"depthbounds", "depth", GPU_CAUSE_DEPTH_STENCIL},
        {"blend", "blend", GPU_CAUSE_BLEND},
        {"logicop", "blend", GPU_CAUSE_BLEND},
        {"colorwrite", "blend", GPU_CAUSE_BLEND},
        {"vertexinput", "input", GPU_CAUSE_INPUT},
        {"primitivetopology", "input", GPU_CAUSE_INPUT},
        {"primitiverestart", "input", GPU_CAUSE_INPUT},
        {"patch", "input", GPU_CAUSE_INPUT},
        {"negativeonetoone", "viewport", GPU_CAUSE_VIEWPORT},
        {"", "raster", GPU_CAUSE_RASTER},
    };
    const struct state_group *group = groups;
    while (!strstr(name, group->word))
        group++;
    return group;
}

static struct dynamic_values *dynamic_values_of(struct bindings *bindings,
                                                const struct command *command)
{
    struct dynamic_values wanted = {0};
    dynamic_name(command->type->name + strlen("vkCmdSet"), wanted.name);
    EACH (values, bindings->dynamic)
        if (strcmp(values->name, wanted.name) == 0)
            return values;
    arrput(bindings->dynamic, wanted);
    return &arrlast(bindings->dynamic);
}

// A first argument such as firstViewport or faceMask says which part of the state is set.
void bindings_set_dynamic(struct bindings *bindings, const struct command *command, uint32_t set_at)
{
    struct dynamic_values *values = dynamic_values_of(bindings, command);
    const struct state_group *group = group_of(values->name);
    struct type rest = *command->type->arguments;
    bool has_first = starts_with(rest.fields->name, "first"),
         has_faces = strcmp(rest.fields->name, "faceMask") == 0;
    uint32_t selector = has_first || has_faces ? *(const uint32_t *)command->arguments : 0;
    rest.fields += has_first || has_faces || command->type->id == CMD_SetSampleMaskEXT;
    if (!has_first && !has_faces)
        ARRAY_CUT(values->items, 0);

    AUTO_ARRAY struct property *properties = NULL;
    const char *const prefixes[] = {has_faces ? "depth.front" : group->prefix, "depth.back"};
    for (int i = 0; i < 2; i++)
        if (has_faces ? selector & 1U << i : i == 0)
            describe_properties(bindings->device, &bindings->arena, prefixes[i], &rest,
                                command->arguments, has_first ? selector : 0, &properties);
    EACH (property, properties)
        put_item(&values->items,
                 (struct state_item){group->cause, property->key, property->value, set_at});
}
