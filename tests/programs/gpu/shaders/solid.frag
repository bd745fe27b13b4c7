#version 450
#extension GL_GOOGLE_include_directive : require
#include "placement.glsl"

layout(location = 0) in vec3 world_position;
layout(location = 1) in vec3 world_normal;
layout(location = 0) out vec4 albedo;
layout(location = 1) out vec4 normal;
layout(location = 2) out vec4 position;

void main()
{
    vec2 tile = floor(world_position.xz);
    albedo = vec4(color * (1 - 0.55 * has_tiles * mod(tile.x + tile.y, 2)), 1);
    normal = vec4(normalize(world_normal) * 0.5 + 0.5, 1);
    position = vec4(world_position, gloss);
}
