#version 450
#extension GL_GOOGLE_include_directive : require
#include "light.glsl"

layout(binding = 3, input_attachment_index = 0) uniform subpassInput albedo;
layout(binding = 4, input_attachment_index = 1) uniform subpassInput normal;
layout(binding = 5, input_attachment_index = 2) uniform subpassInput position;

void main()
{
    shade(subpassLoad(albedo).rgb, subpassLoad(normal).xyz, subpassLoad(position));
}
