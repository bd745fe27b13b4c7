#version 450

layout(location = 0) flat in vec4 color;
layout(location = 0) out vec4 target;
layout(location = 1) out vec4 other;

void main()
{
    target = other = color;
}
