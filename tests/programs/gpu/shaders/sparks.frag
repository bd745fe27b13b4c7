#version 450

layout(location = 0) in vec2 offset;
layout(location = 1) in float age;
layout(location = 0) out vec4 light;

void main()
{
    float glow = pow(max(1 - length(offset), 0), 3);
    light = vec4(mix(vec3(7, 3.5, 1), vec3(2, 0.3, 0.1), age) * glow, 0);
}
