// Telemetry 3 as O3DE has it: each module names its own pointer, which another file defines.
#define TM_API_PTR engine_api
#include <rad_tm.h>

namespace engine
{
enum class category {
    render,
    audio
};

static tm_uint64 mask_of(category which)
{
    return tm_uint64(1) << static_cast<tm_uint64>(which);
}

TM_EXPORT_API tm_api *g_tm_api;

static bool start()
{
    tmLoadLibrary(TM_RELEASE);
    if (!TM_API_PTR)
        TM_API_PTR = g_tm_api;
    tmSetCaptureMask(mask_of(category::render));
    return TM_API_PTR;
}

static void stream(category which, int part)
{
    tmTimeSpan(mask_of(which), tm_uint64(&part),
               TM_MIN_TIME_SPAN_TRACK_ID + static_cast<tm_uint64>(which), 0, TMZF_NONE, "stream %d",
               part);
    if (part)
        throw part;
}
} // namespace engine

int main()
{
    using namespace engine;
    const char *no_name = nullptr, view[] = {'a', 'b', 'c'};
    if (!start())
        return 1;
    tmBeginColoredTimeSpan(mask_of(category::render), 7, 0, 0xff0000ffu, TMZF_NONE, "load");
    stream(category::audio, 0);
    stream(category::render, 0);
    try {
        stream(category::render, 1);
    } catch (int) {
        tmEndTimeSpan(mask_of(category::render), 7);
    }
    tmAllocEx(0, no_name, 0, view, sizeof view, no_name);
    tmZone(0, TMZF_NONE, "%.*s %ls", 3, view, L"caf\u00e9");
    tmMessage(0, TMMF_SEVERITY_LOG, "%S|%-3ws|%.1ls|%hs|%lc|%+05d|%#llx|%zu|%hhd|%.2Lf|%c|%s|%y %d",
              L"\u20ac", L"w", L"\u00e9\u00e9", "h", L'\u00e9', 42, 1ULL << 40, sizeof view, 255,
              0.25L, 'c', no_name, 1);
}

tm_api *engine_api;
