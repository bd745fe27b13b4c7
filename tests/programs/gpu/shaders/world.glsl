layout(binding = 0) uniform World {
    float time;
    float aspect;
};

const vec3 EYE = vec3(0, 3.3, 8.2);
const vec3 TO_SUN = normalize(vec3(-0.8, 0.5, -0.25));
const float ZOOM = 2.1;

// Right, down and ahead.
mat3 looking(vec3 ahead)
{
    vec3 right = normalize(cross(ahead, vec3(0, 1, 0)));
    return mat3(right, cross(ahead, right), ahead);
}

mat3 camera()
{
    return looking(normalize(vec3(0, 1.2, 0) - EYE));
}

vec4 project(vec3 point)
{
    vec3 seen = (point - EYE) * camera();
    return vec4(seen.xy * ZOOM / vec2(aspect, 1), (seen.z - 1) * 1.05, seen.z);
}

vec3 ray_through(vec2 screen)
{
    return normalize(camera() * vec3(screen * vec2(aspect, 1) / ZOOM, 1));
}

vec3 seen_by_sun(vec3 point)
{
    return point * looking(-TO_SUN) / vec3(7.5, 7.5, 20) + vec3(0, 0, 0.5);
}
