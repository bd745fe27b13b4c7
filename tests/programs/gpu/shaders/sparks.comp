#version 450
// Each frame goes on from the one before, so a dispatch too many would show.

layout(local_size_x = 64) in;
layout(binding = 1) buffer Sparks {
    vec4 sparks[]; // a place and an age
};

void main()
{
    uint i = gl_GlobalInvocationID.x;
    vec3 luck = fract(float(i) * vec3(0.8191725, 0.6710436, 0.5497005));
    float age = fract((sparks[i].w == 0 ? luck.x : sparks[i].w) + 0.01);
    float angle = 6.2831853 * luck.y + 5 * age, radius = 1 + age * (0.4 + 2.2 * luck.z);
    sparks[i] = vec4(radius * cos(angle), 0.15 + 3.8 * age * age, radius * sin(angle), age);
}
