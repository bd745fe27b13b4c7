namespace geometry {
template <class T> struct Vector {
  T x, y, z;
  Vector &operator+=(const Vector &o) { return x += o.x, y += o.y, z += o.z, *this; }
  friend Vector operator*(Vector v, T by) { return {v.x * by, v.y * by, v.z * by}; }
};
enum class Kind : char { fixed, moving };
struct Body {
  Vector<float> place, speed;
  Kind kind;
};
} // namespace geometry
using namespace geometry;
void step(Body (&bodies)[16], float seconds) {
  for (Body &body : bodies)
    if (body.kind == Kind::moving)
      body.place += body.speed * seconds;
}
