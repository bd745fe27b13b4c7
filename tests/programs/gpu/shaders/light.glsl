#include "world.glsl"

layout(binding = 2) uniform sampler2D shadow_map;
layout(push_constant) uniform Light {
    vec3 place;
    float is_lamp;
    vec3 color;
};
layout(location = 0) out vec4 light;

float sunlit(vec3 point)
{
    vec3 seen = seen_by_sun(point);
    vec4 nearest = textureGather(shadow_map, seen.xy * 0.5 + 0.5);
    return dot(step(seen.z - 0.002, nearest), vec4(0.25));
}

void shade(vec3 albedo, vec3 packed_normal, vec4 position)
{
    vec3 normal = normalize(packed_normal * 2 - 1), point = position.xyz;
    vec3 to_light = TO_SUN, ambient = vec3(0);
    float strength;
    if (is_lamp > 0) {
        to_light = normalize(place - point);
        strength = 1 / (0.5 + dot(place - point, place - point));
    } else {
        strength = sunlit(point + 0.04 * normal);
        ambient = vec3(0.09, 0.11, 0.2) * (1.1 + 0.5 * normal.y);
    }
    vec3 halfway = normalize(to_light + normalize(EYE - point));
    float shine = 2 * position.w * pow(max(dot(normal, halfway), 0), 60);
    vec3 direct = color * strength * max(dot(normal, to_light), 0);
    light = vec4(albedo * (ambient + direct) + shine * direct, 1 - is_lamp);
}
