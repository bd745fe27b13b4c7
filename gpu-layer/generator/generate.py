"""Writes the layer's dispatch tables, its recording of vkCmd* and its tables of types.

usage: generate.py VK.XML FOLDER
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

from reflection import Reflection
from registry import Command, Member, Registry

# The first match counts. Commands that only set state are ROLE_STATE, and the rest ROLE_OTHER.
ROLES = {
    "DRAW": r"Draw(Indexed|Indirect|Multi|Mesh).*|Draw",
    "DISPATCH": r"Dispatch(Base|Indirect)?",
    "COPY": r"(Copy(Buffer|Image|BufferToImage|ImageToBuffer)|BlitImage)2?|(Update|Fill)Buffer",
    "CLEAR": r"Clear(ColorImage|DepthStencilImage|Attachments)",
    "RESOLVE": r"ResolveImage2?",
    "BARRIER": r"PipelineBarrier2?",
    "WAIT": r"WaitEvents2?",
    "SIGNAL": r"(Set|Reset)Event2?|WriteBufferMarker2?AMD|SetCheckpointNV",
    "BEGIN_QUERY": r"BeginQuery(IndexedEXT)?",
    "END_QUERY": r"EndQuery(IndexedEXT)?",
    "QUERY": r"ResetQueryPool|WriteTimestamp2?|CopyQueryPoolResults",
    "BEGIN_LABEL": r"BeginDebugUtilsLabelEXT|DebugMarkerBeginEXT",
    "END_LABEL": r"EndDebugUtilsLabelEXT|DebugMarkerEndEXT",
    "MARKER": r"InsertDebugUtilsLabelEXT|DebugMarkerInsertEXT",
    "BEGIN_PASS": r"BeginRenderPass2?|BeginRendering",
    "NEXT_SUBPASS": r"NextSubpass2?",
    "END_PASS": r"EndRenderPass2?|EndRendering(2EXT|2KHR)?",
    "EXECUTE": r"ExecuteCommands",
    "CONDITION": r"(Begin|End)ConditionalRenderingEXT",
    "FEEDBACK": r"(Begin|End)TransformFeedbackEXT",
}

# Beside those that commands take.
TYPES = """
    VkRenderPassCreateInfo VkRenderPassCreateInfo2 VkSamplerCreateInfo VkSpecializationInfo
    VkPipelineVertexInputStateCreateInfo VkPipelineInputAssemblyStateCreateInfo
    VkPipelineTessellationStateCreateInfo VkPipelineViewportStateCreateInfo
    VkPipelineRasterizationStateCreateInfo VkPipelineMultisampleStateCreateInfo
    VkPipelineDepthStencilStateCreateInfo VkPipelineColorBlendStateCreateInfo
    VkDynamicState VkShaderStageFlagBits VkObjectType VkResult
""".split()

NOTICE = "// Generated from vk.xml by gpu-layer/generator. Do not edit."


def role_of(command: Command) -> str:
    name = command.canonical.removeprefix("vkCmd")
    for role, pattern in ROLES.items():
        if re.fullmatch(pattern, name):
            return role
    only_sets = command.tasks in ("state", None) and re.match("Set|Bind|Push", name)
    return "STATE" if only_sets and command.render_pass == "both" else "OTHER"


def as_stored(parameter: Member) -> Member:
    """A parameter that is an array is really a pointer."""
    bound = re.search(r"\[(.*)\]", parameter.declaration)
    if not bound:
        return parameter
    declaration = f"const {parameter.type} *{parameter.name}"
    return replace(parameter, declaration=declaration, stars=1, is_array=False, length=bound[1])


def dispatch_table(level: str, commands: list[Command]) -> str:
    names = "".join(f" \\\n    ROW({command.name[2:]})" for command in commands)
    return f"#define EACH_{level}_CALL(ROW){names}"


def arguments_struct(name: str, members: list[Member]) -> str:
    body = "".join(f"{member.declaration}; " for member in members) or "char none; "
    return f"struct {name} {{ {body}}};"


def recording_code(command: Command) -> str:
    name, canonical = command.name[5:], command.canonical[5:]
    names = [parameter.name for parameter in command.parameters[1:]]
    declarations = ", ".join(parameter.declaration for parameter in command.parameters)
    passed = ", ".join(["commandBuffer", *names])
    stored = ", ".join(["buffer", *(f"s->{each}" for each in names)])
    return f"""
static {command.result} hook_{name}({declarations})
{{
    struct {canonical} arguments_ = {{{", ".join(names) or "0"}}};
    const struct device_calls *calls_ = record_command(commandBuffer, &command_{name}, &arguments_);
    {"return " * (command.result != "void")}calls_->Cmd{name}({passed});
}}
static void play_{name}(const struct device_calls *calls, VkCommandBuffer buffer, const void *in)
{{
    const struct {canonical} *s = in;
    (void)s;
    calls->Cmd{name}({stored});
}}
const struct command_type command_{name} = {{
    "{command.name}", CMD_{canonical}, ROLE_{role_of(command)}, &type_{canonical}, play_{name},
    (PFN_vkVoidFunction)hook_{name}}};"""


def main(registry_path: Path, folder: Path) -> None:
    registry = Registry(registry_path)
    of_instance = [c for c in registry.commands if c.parameters[0].type == "VkInstance"]
    of_instance += [c for c in registry.commands if c.parameters[0].type == "VkPhysicalDevice"]
    owners = ("VkDevice", "VkQueue", "VkCommandBuffer")
    of_device = [c for c in registry.commands if c.parameters[0].type in owners]
    recorded = [c for c in of_device if c.name.startswith("vkCmd")]
    arguments = {c.canonical[5:]: [as_stored(p) for p in c.parameters[1:]] for c in recorded}

    reflection = Reflection(registry)
    for name, members in arguments.items():
        reflection.define_struct(name, f"struct {name}", members)
    for name in TYPES:
        reflection.need(name)
    reflection.finish()

    header = [
        NOTICE,
        "#pragma once",
        "#include <vulkan/vulkan_core.h>",
        dispatch_table("INSTANCE", of_instance),
        dispatch_table("DEVICE", of_device),
        "enum command_id {" + "".join(f"\n    CMD_{name}," for name in arguments) + "\n};",
        *(arguments_struct(name, members) for name, members in arguments.items()),
        *(f"extern const struct type type_{name};" for name in reflection.is_flat),
        *(f"extern const struct command_type command_{c.name[5:]};" for c in recorded),
    ]
    rows = "".join(f"\n    &command_{command.name[5:]}," for command in recorded)
    source = [
        NOTICE,
        '#include "track/descriptors.h"',
        '#include "track/recording.h"',
        *reflection.code,
        *map(recording_code, recorded),
        f"const struct command_type *const command_types[] = {{{rows} NULL}};",
    ]
    (folder / "generated.h").write_text("\n".join(header) + "\n")
    (folder / "generated.c").write_text("\n".join(source) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
