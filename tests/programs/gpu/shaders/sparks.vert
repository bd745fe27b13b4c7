#version 450
#extension GL_GOOGLE_include_directive : require
#include "world.glsl"
#include "quad.glsl"

layout(binding = 1) readonly buffer Sparks {
    vec4 sparks[];
};
layout(location = 0) out vec2 offset;
layout(location = 1) out float age;

void main()
{
    offset = corner_of(gl_VertexIndex) * 2 - 1;
    age = sparks[gl_InstanceIndex].w;
    gl_Position = project(sparks[gl_InstanceIndex].xyz + camera() * vec3(offset * 0.07, 0));
}
