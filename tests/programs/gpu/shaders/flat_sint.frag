#version 450

layout(location = 0) flat in vec4 color;
layout(location = 0) out ivec4 target;

void main()
{
    target = ivec4(color * 200 - 100);
}
