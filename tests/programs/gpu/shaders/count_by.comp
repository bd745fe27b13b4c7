#version 450
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 1) in;
layout(binding = 0) buffer Words {
    uint count;
};
layout(buffer_reference) readonly buffer Step {
    uint size;
};
layout(push_constant) uniform Address {
    Step step;
};

void main()
{
    atomicAdd(count, step.size + 1);
}
