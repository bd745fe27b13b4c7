#version 450
// All its work is in the loop, so it grows in step with `steps`.

layout(push_constant) uniform Haze {
    int steps;
};
layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 light;

void main()
{
    float density = 0;
    for (int i = 0; i < steps; i++) {
        vec2 point = screen * (2 + 0.02 * i);
        point += 0.6 * sin(1.7 * point.yx + 0.03 * i);
        point += 0.3 * sin(3.1 * point.yx);
        density += 0.5 + 0.5 * sin(point.x + 2 * point.y);
    }
    light = vec4(vec3(0.016, 0.012, 0.022) * density / steps, 0);
}
