// Marked up as for Telemetry 2. It compiles as C and as C++. With an argument, it records to that.
#ifndef HEADER
#define HEADER <huddle/telemetry.h>
#endif
#include HEADER

#include <stdio.h>
#include <string.h>

static char arena[4096], blocks[4][16];

static void load(HTELEMETRY cx)
{
    (void)cx;
    tmAlloc(cx, blocks[0], 1, "");
    tmZone(cx, TMZF_MEM_REGION_EXPERIMENTAL | TMZF_STALL, "level");
    tmZoneFiltered(cx, 50, TMZF_NONE, "%s", __func__);
    tmAlloc(cx, blocks[1], 100, "");
    tmAllocEx(cx, __FILE__, __LINE__, blocks[2], 2000, "mesh %d", 7);
    tmAlloc(cx, blocks[3], 30, "");
    tmFree(cx, blocks[3]);
}

static void lock_twice(HTELEMETRY cx)
{
    TmU64 match = 0;
    (void)cx, (void)match;
    tmLockName(cx, blocks, "queue %d", 1);
    tmTryLockEx(cx, &match, 100, __FILE__, __LINE__, blocks, "blocked");
    tmEndTryLockEx(cx, match, __FILE__, __LINE__, blocks, TMLR_SUCCESS);
    tmSetLockState(cx, blocks, TMLS_LOCKED, "acquired");
    tmSetLockStateEx(cx, __FILE__, __LINE__, blocks, TMLS_LOCKED, "acquired again");
    tmSetLockState(cx, blocks, TMLS_RELEASED, "released");
    tmSetLockState(cx, blocks, TMLS_RELEASED, "released");
    tmTryLock(cx, arena, "unnamed");
    tmEndTryLock(cx, arena, TMLR_FAILED);
}

int main(int argc, char **argv)
{
    HTELEMETRY cx = NULL, off = NULL;
    TmU64 match = 0;
    char name[16];
    (void)argc, (void)argv, (void)arena, (void)blocks, (void)match;
    tmLoadTelemetry(argc > 1 ? TM_LOAD_CHECKED_LIBRARY : TM_LOAD_RELEASE_LIBRARY);
    tmStartup();
    tmInitializeContext(&cx, arena, sizeof arena);
    tmThreadName(cx, 0, "thread %d", 1);
    TmErrorCode result = tmOpen(cx, "game", __DATE__, argc > 1 ? argv[1] : "localhost",
                                argc > 1 ? TMCT_FILE : TMCT_TCP, TELEMETRY_DEFAULT_PORT,
                                TMOF_DEFAULT | TMOF_MINIMAL_CONTEXT_SWITCHES, 1000);
    TmConnectionStatus status = tmGetConnectionStatus(cx);
    printf("%s %d\n",
           result == TM_OK            ? "ok"
           : result == TMERR_DISABLED ? "disabled"
                                      : "refused",
           status == TMCS_CONNECTED);
    for (int i = 0; i < 3; i++) {
        tmTick(cx);
        snprintf(name, sizeof name, "pass %d", i % 2);
        tmZone(cx, TMZF_NONE, "%s", tmDynamicString(cx, name));
        tmZone(cx, TMZF_IDLE, tmDynamicString(cx, name));
    }
    load(off);
    load(cx);
    lock_twice(cx);

    // A level that changes, or a pause, between entering and leaving.
    tmEnterEx(cx, &match, 0, 0, __FILE__, __LINE__, TMZF_NONE, "outer");
    tmEnter(off, TMZF_NONE, "silent");
    tmLeave(cx);
    tmEnter(cx, TMZF_NONE, "inner %d%%", 5);
    tmPause(cx, 1);
    tmEnter(cx, TMZF_NONE, "silent");
    tmLeave(cx);
    tmMessage(cx, TMMF_SEVERITY_LOG, "silent");
    tmLeave(cx);
    tmPause(cx, 0);
    tmLeaveEx(cx, match, 0, __FILE__, __LINE__);

    tmBeginTimeSpan(cx, 9, 0, "download %s", "map");
    tmEndTimeSpan(cx, 9, 0, "download %s", "map");
    tmMessage(cx, TMMF_ICON_NOTE | TMMF_SEVERITY_WARNING, "spike %t%.1f %td %I64u",
              tmSendCallStack(cx, 0), 2.5, blocks[1] - blocks[0], (TmU64)1 << 40);
    tmPlot(cx, TMPT_MEMORY, 0, 1.5f, "load % of all");
    tmPlotU32(cx, TMPT_INTEGER, 0, 0, "zero");
    tmPlotI32(cx, TMPT_INTEGER, -3, "early");
    tmPlotF64(cx, TMPT_NONE, 0.25, "early %d", 2);
    tmPlotU64(cx, TMPT_INTEGER, TMPF_NONE, (TmU64)1 << 33, "late %d", 2);
    tmFlush(cx);
    tmClose(cx);
    tmShutdownContext(cx);
    tmShutdown();
    return 0;
}
