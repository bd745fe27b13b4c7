// huddle-launch: starts the programs that huddle measures, which then count none of its size.
#include "base/launch.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    launch_serve(argc, argv);
    fputs("This is a part of huddle. Run huddle itself.\n", stderr);
    return 2;
}
