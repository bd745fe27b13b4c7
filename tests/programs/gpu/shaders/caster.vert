#version 450
#extension GL_GOOGLE_include_directive : require
#include "world.glsl"
#include "placement.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;

void main()
{
    vec3 shrunk = position - 0.01 * normal;
    gl_Position = vec4(seen_by_sun(placed(shrunk, gl_InstanceIndex)), 1);
}
