#version 450

layout(binding = 0) uniform sampler2D light;
layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 color;

void main()
{
    vec3 exposed = texelFetch(light, ivec2(gl_FragCoord.xy), 0).rgb * (1 - 0.3 * dot(screen, screen));
    color = vec4(pow(1 - exp(-1.3 * exposed), vec3(1 / 2.2)), 1);
}
