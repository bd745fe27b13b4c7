struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
};
struct Named {
  const char *name = "shape";
  virtual const char *label() const { return name; }
};
class Box final : public Shape, public Named {
  int width, height;
public:
  Box(int w, int h) : width(w), height(h) {}
  int area() const override { return width * height; }
};
int measure(int side) {
  Shape *shape = new Box(side, side + 1);
  int area = dynamic_cast<Named *>(shape) ? shape->area() : 0;
  delete shape;
  return area;
}
