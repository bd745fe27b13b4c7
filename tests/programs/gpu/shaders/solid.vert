#version 450
#extension GL_GOOGLE_include_directive : require
#include "world.glsl"
#include "placement.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;

void main()
{
    world_position = placed(position, gl_InstanceIndex);
    world_normal = tilted(normal);
    gl_Position = project(world_position);
}
