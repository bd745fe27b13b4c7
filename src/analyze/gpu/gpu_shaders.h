// gpu_shaders.h: the source that a SPIR-V module carries.
//
// Its disassembly is among the texts of its gpu_shader, and machine code among its gpu_pipeline's.
#pragma once

#include "capture/gpu/gpu_frame.h"

struct gpu_source {
    char *file; // "" if it has no name
    char *text;
};

// An array, from OpSource and NonSemantic.Shader.DebugInfo.100. A damaged module gives what it can.
struct gpu_source *gpu_shader_sources(const struct gpu_shader *shader);
void gpu_sources_cleanup(struct gpu_source **sources);

#define HOW_TO_GET_SHADER_SOURCE "compile with glslangValidator -g, glslc -g or dxc -Zi"
#define HOW_TO_GET_DISASSEMBLY "install spirv-tools and spirv-cross, and record again"
