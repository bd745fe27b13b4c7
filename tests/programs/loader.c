// Takes pairs of a library and a function: loads the one, calls the other, and unloads it again.
#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library)
            return 1;
        ((void (*)(void))dlsym(library, argv[i + 1]))();
        dlclose(library);
    }
    return 0;
}
