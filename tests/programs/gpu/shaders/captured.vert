#version 450
#extension GL_GOOGLE_include_directive : require
#include "rect.glsl"

layout(location = 1, xfb_buffer = 0, xfb_offset = 0) out vec4 captured;

void main()
{
    place_corner();
    captured = gl_Position;
}
