#version 450

layout(binding = 1) uniform sampler2D font;
layout(location = 0) in vec2 in_font;
layout(location = 0) out vec4 color;

void main()
{
    color = vec4(1, 0.95, 0.85, 0.9 * texture(font, in_font).r);
}
