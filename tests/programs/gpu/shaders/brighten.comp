#version 450

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, r32f) uniform image2D canvas;

void main()
{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    imageStore(canvas, at, imageLoad(canvas, at) + at.y + 1);
}
