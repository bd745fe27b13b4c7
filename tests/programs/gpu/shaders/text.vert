#version 450
#extension GL_GOOGLE_include_directive : require
#include "quad.glsl"

layout(push_constant) uniform Line {
    vec2 start;
    vec2 cell;
    uvec4 letters[3];
};
layout(location = 0) out vec2 in_font;

void main()
{
    int i = gl_InstanceIndex;
    uint glyph = (letters[i / 16][i / 4 % 4] >> i % 4 * 8 & 0xff) - 32;
    vec2 corner = corner_of(gl_VertexIndex);
    in_font = vec2((glyph + corner.x) / 64, corner.y);
    gl_Position = vec4(start + cell * (corner + vec2(i * 4 / 3.0, 0)), 0, 1);
}
