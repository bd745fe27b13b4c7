#include "quad.glsl"

layout(push_constant) uniform Rect {
    vec4 edges;
    vec4 color;
    float depth;
} rect;
layout(location = 0) flat out vec4 color;

void place_corner()
{
    color = rect.color;
    gl_Position = vec4(mix(rect.edges.xy, rect.edges.zw, corner_of(gl_VertexIndex)) * 2 - 1, rect.depth, 1);
}
