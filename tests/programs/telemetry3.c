// Marked up as for Telemetry 3. It compiles as C and as C++.
#define TM_API_PTR game_api
#ifndef HEADER
#define HEADER <huddle/telemetry.h>
#endif
#include HEADER

#include <pthread.h>
#include <stdio.h>

enum category {
    RENDER = 1 << 0,
    DETAIL = 1 << 1
};

tm_api *game_api;
static char arena[4096];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *finish(void *unused)
{
    tmThreadName(0, (tm_uint32)pthread_self(), "worker");
    tmFunction(0, TMZF_NONE);
    tmStartWaitForLock(0, 0, &mutex, "queue");
    pthread_mutex_lock(&mutex);
    tmEndWaitForLock(0);
    tmAcquiredLock(0, 0, &mutex, "%s", "queue");
    pthread_mutex_unlock(&mutex);
    tmReleasedLock(0, &mutex);
    tmFreeEx(0, __FILE__, __LINE__, arena);
    tmEndTimeSpan(RENDER, 4);
    tmEndThread(0, 0);
    return unused;
}

int main(void)
{
    pthread_t worker;
    (void)arena;
    tmLoadLibrary(TM_RELEASE);
    tmSetMaxThreadCount(8);
    tmInitialize(sizeof arena, arena);
    tmSetCaptureMask(RENDER);
    tm_error result = tmOpen(0, "game", __DATE__, "localhost", TMCT_TCP, TELEMETRY_DEFAULT_PORT,
                             TMOF_INIT_NETWORKING | TMOF_CAPTURE_CONTEXT_SWITCHES, 100);
    printf("%d %d %d\n", result == TM_OK, tmRunning(), TM_API_PTR != NULL);
    tmThreadName(0, 12, "silent");
    for (int i = 0; i < 3; i++) {
        tmTick(0);
        tmZone(0, TMZF_NONE, "frame");
        tmZoneColor(1.0f, 0.5f, 0.0f);
        tmZone(DETAIL, TMZF_NONE, "detail");
        tmEnter(RENDER | DETAIL, TMZF_STALL, "draw %d", i / 2);
        if (i == 1)
            tmSetCaptureMask(RENDER | DETAIL);
        tmLeave(RENDER | DETAIL);
    }
    tmSetCaptureMask(RENDER);
    tmAlloc(DETAIL, arena + 1, 5, "silent");
    tmAlloc(RENDER, arena, 64, "texture");
    tmPlot(RENDER, TM_PLOT_UNITS_REAL, TM_PLOT_DRAW_LINE, 0.5, "heat");
    tmPlot(DETAIL, TM_PLOT_UNITS_INTEGER, TM_PLOT_DRAW_LINE, 1, "silent");
    tmMessage(0, TMMF_SEVERITY_LOG, "time moves: %d", tmFastTime() > 0);
    tmBeginTimeSpan(RENDER, 4, TMZF_NONE, "upload");
    pthread_create(&worker, NULL, finish, NULL);
    pthread_join(worker, NULL);
    tmClose(0);
    tmShutdown();
    return 0;
}
