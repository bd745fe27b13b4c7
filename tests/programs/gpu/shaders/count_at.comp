#version 450
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 1) in;
layout(buffer_reference) buffer Words {
    uint count;
};
layout(push_constant) uniform Address {
    Words words;
};

void main()
{
    words.count++;
}
