layout(push_constant) uniform Placement {
    vec3 origin;
    float scale;
    vec3 color;
    float gloss;
    float tilt;
    float circle; // the radius on which instances stand
    float instances;
    float has_tiles;
};

vec3 tilted(vec3 v)
{
    float c = cos(tilt), s = sin(tilt);
    v.xy = mat2(c, s, -s, c) * v.xy;
    v.yz = mat2(c, abs(s), -abs(s), c) * v.yz;
    return v;
}

vec3 placed(vec3 point, int instance)
{
    float angle = 6.2831853 * (instance + 0.5) / instances;
    return origin + tilted(point) * scale + circle * vec3(sin(angle), 0, cos(angle));
}
