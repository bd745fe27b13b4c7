#version 450
#extension GL_EXT_multiview : require

layout(location = 0) flat in vec4 color;
layout(location = 0) out vec4 target;

void main()
{
    target = color * (1 + 2 * gl_ViewIndex);
}
