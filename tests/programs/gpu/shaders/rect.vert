#version 450
#extension GL_GOOGLE_include_directive : require
#include "rect.glsl"

void main()
{
    place_corner();
}
