#version 450
#extension GL_GOOGLE_include_directive : require
#include "world.glsl"

layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 light;

void main()
{
    vec3 ray = ray_through(screen);
    float glow = exp(-9 * abs(ray.y + 0.1)) * (0.65 - 0.7 * ray.x);
    light = vec4(vec3(0.015, 0.025, 0.09) + glow * vec3(0.9, 0.3, 0.12), 1);
}
