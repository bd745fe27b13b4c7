// recorder.h: control of huddle's portable recorder. SPDX-License-Identifier: 0BSD
//
// A program that exits needs none of this. Each call acts on the whole process, however many of
// its modules have a copy of the recorder, and may come from any thread.
#ifndef HUDDLE_RECORDER_H
#define HUDDLE_RECORDER_H

#ifdef __cplusplus
extern "C" {
#endif

// Start-up is over: stops recording and writes the capture, which is then not written at exit.
//
// `path` is in UTF-8. In it, %p stands for the process id, and a final slash makes it a folder.
// NULL means $HUDDLE_OUTPUT, or else PROGRAM.PID.hud. Returns 0, or -1 after saying why on stderr.
int huddle_recorder_finish(const char *path);

// Writes what there is so far in the same way, and goes on recording.
int huddle_recorder_write(const char *path);

// Starts or stops counting calls. To count from the very first, set $HUDDLE_COUNT_CALLS to 1 or
// compile the recorder with -DHUDDLE_COUNT_CALLS.
void huddle_recorder_count_calls(int on);

#ifdef __cplusplus
}
#endif

#endif
