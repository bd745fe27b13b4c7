// The corner of a square of two triangles, from 0 to 1.
vec2 corner_of(int vertex)
{
    return vec2(0x32 >> vertex % 6 & 1, 0x2c >> vertex % 6 & 1);
}
