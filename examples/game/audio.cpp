// A mixer thread with a beat of its own, whose voices come from a pool.
#include "game.h"

#include <atomic>
#include <thread>

constexpr std::chrono::microseconds buffer_time{10'667}; // 512 samples at 48 kHz

struct Voice {
    unsigned buffers_left; // 0 while it is free
    char samples[32 * KiB];
};

static Voice pool[24];
static std::thread mixer;
static std::atomic<unsigned> sounds_asked_for;
static std::atomic<bool> is_stopping;

static void start_voice()
{
    HUDDLE_MEMORY_ZONE("Voices");
    for (Voice &voice : pool) {
        if (voice.buffers_left == 0) {
            HUDDLE_POOL_ALLOC(pool, &voice, sizeof voice);
            voice.buffers_left = roll(6, 40);
            STEP("Decode", 180);
            return;
        }
    }
    HUDDLE_MESSAGE("Out of voices");
}

static void mix()
{
    HUDDLE_MEMORY_ZONE("Audio");
    for (unsigned sounds = sounds_asked_for.exchange(0); sounds > 0; sounds--)
        start_voice();
    unsigned playing = 0;
    for (Voice &voice : pool) {
        if (voice.buffers_left == 0)
            continue;
        STEP("Mix voice", 45);
        playing++;
        if (--voice.buffers_left == 0)
            HUDDLE_POOL_FREE(pool, &voice);
    }
    STEP("Reverb", 240);
    HUDDLE_PLOT("Voices playing", playing);
}

static void serve()
{
    HUDDLE_THREAD_NAME("Audio");
    dice.seed(3);
    static char delay_line[384 * KiB];
    HUDDLE_ALLOC_AS(delay_line, sizeof delay_line, "Reverb delay line");
    for (auto next = Clock::now(); !is_stopping; next += buffer_time) {
        std::this_thread::sleep_until(next);
        HUDDLE_FRAME_NAMED("Audio");
        mix();
    }
    HUDDLE_POOL_RESET(pool);
    HUDDLE_FREE(delay_line);
}

void start_audio()
{
    mixer = std::thread(serve);
}

void play_sound()
{
    sounds_asked_for++;
}

void stop_audio()
{
    is_stopping = true;
    mixer.join();
}
