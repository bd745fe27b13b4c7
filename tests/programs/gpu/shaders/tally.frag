#version 450

layout(binding = 0) buffer Words {
    uint count;
};
layout(location = 0) flat in vec4 color;
layout(location = 0) out vec4 target;

void main()
{
    atomicAdd(count, 1);
    target = color;
}
