#version 450

layout(local_size_x = 1) in;
layout(binding = 0) buffer Words {
    uint count;
};

void main()
{
    count++;
}
