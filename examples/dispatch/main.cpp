// Interprets a random program many times. Prints a checksum, and on stderr the time it took.
#include "handlers.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

constexpr int program_length = 100'000, default_passes = 50;

struct Mix {
    const char *name;
    unsigned percent[OPCODE_COUNT];
};
constexpr Mix mixes[] = {{"skewed", {60, 25, 10, 5}}, {"uniform", {25, 25, 25, 25}}};

static std::vector<Instruction> generate(const Mix &mix)
{
    std::minstd_rand random; // the standard fixes its sequence, unlike a distribution's
    std::vector<Instruction> program(program_length);
    for (Instruction &instruction : program) {
        unsigned opcode = 0;
        for (unsigned roll = random() % 100; roll >= mix.percent[opcode]; opcode++)
            roll -= mix.percent[opcode];
        instruction = {Opcode(opcode), uint32_t(random())};
    }
    return program;
}

static void run(const std::vector<Instruction> &program, long passes)
{
    using Clock = std::chrono::steady_clock;
    uint64_t accumulator = 1;
    Clock::time_point start = Clock::now();
    for (long pass = 0; pass < passes; pass++)
        accumulator = interpret(program, standard_handlers(), accumulator);
    std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;

    std::printf("checksum %016llx\n", static_cast<unsigned long long>(accumulator));
    std::fprintf(stderr, "%.4f ns per instruction\n",
                 elapsed.count() / double(passes) / program_length);
}

int main(int argc, char **argv)
{
    long passes = argc == 3 ? std::strtol(argv[2], nullptr, 10) : default_passes;
    for (const Mix &mix : mixes) {
        if ((argc == 2 || argc == 3) && passes > 0 && !std::strcmp(argv[1], mix.name)) {
            run(generate(mix), passes);
            return 0;
        }
    }
    std::fputs("usage: dispatch skewed|uniform [PASSES]\n", stderr);
    return 2;
}
