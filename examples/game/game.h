// A game with no screen or speakers. Its threads, locks and memory are real; its work is a spin.
#pragma once

#include <huddle/huddle.h>

#include <chrono>
#include <cstddef>
#include <random>
#include <vector>

using Clock = std::chrono::steady_clock;
using Bytes = std::vector<char>;
constexpr size_t KiB = 1024;

// Each thread has its own sequence, the same in every run.
inline thread_local std::minstd_rand dice;

inline unsigned roll(unsigned low, unsigned high)
{
    return low + dice() % (high - low + 1);
}

// Keeps busy for that many microseconds, give or take a quarter.
inline void work(unsigned microseconds)
{
    auto end = Clock::now() + std::chrono::nanoseconds(microseconds * roll(750, 1250));
    while (Clock::now() < end) {
    }
}

// A zone with nothing inside it.
#define STEP(name, microseconds) \
    do {                         \
        HUDDLE_ZONE(name);       \
        work(microseconds);      \
    } while (0)

void start_workers();
void run_jobs(unsigned count, void (*job)()); // and wait for them
void stop_workers();

void start_loader();
void request_level(const char *name);
const char *take_loaded_level(); // null unless one has become ready
void upload_streamed_tiles();
void stop_loader(); // once it has loaded what was asked for

void start_audio();
void play_sound();
void stop_audio();
