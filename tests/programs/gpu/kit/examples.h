// examples.h: programs that hold several small examples, run as `PROGRAM EXAMPLE [OPTION...]`.
//
// Frame 1 is one submit that fills the canvas with zeros. Each later frame runs the example on top
// of what the last one left, so anything that is done twice or not at all shows in the output.
#pragma once

#include "kit.h"

struct example {
    const char *name;
    void (*record)(void);
    void (*prepare)(void), (*report)(void); // optional
    struct needs needs;
    uint32_t levels, layers; // of the canvas
};
int run_example(int argc, char **argv, const struct example *examples, size_t count);
#define EXAMPLES(...)                                              \
    int main(int argc, char **argv)                                \
    {                                                              \
        const struct example examples[] = {__VA_ARGS__};           \
        return run_example(argc, argv, examples, COUNT(examples)); \
    }

extern struct image canvas;     // 64x64, one float for each pixel
extern struct pass onto_canvas; // loads it
extern struct buffer words;     // of every usage that needs no extension; the first is the count
extern struct bindings of_words;
extern struct pipeline adding; // of rect.vert and flat.frag

// The constants of rect.vert. Edges go from 0 to 1.
struct rect {
    float left, top, right, bottom, color[4], depth;
};
void draw_rect(const struct bindings *bindings, struct rect rect);
// Adds to the pixels left of `right`, with the pipeline that is bound.
void paint(float right, float amount);
void paint_twice(void); // a whole pass, which adds 0.25 to all and then to the left half
void count_one(void);   // a dispatch between barriers
