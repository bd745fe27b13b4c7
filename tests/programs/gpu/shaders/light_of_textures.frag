#version 450
#extension GL_GOOGLE_include_directive : require
#include "light.glsl"

layout(binding = 3) uniform sampler2D albedo;
layout(binding = 4) uniform sampler2D normal;
layout(binding = 5) uniform sampler2D position;

void main()
{
    ivec2 at = ivec2(gl_FragCoord.xy);
    shade(texelFetch(albedo, at, 0).rgb, texelFetch(normal, at, 0).xyz, texelFetch(position, at, 0));
}
