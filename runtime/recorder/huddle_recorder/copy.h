// copy.h: the life of one copy of the recorder, from joining the recording to writing it.
#pragma once

#include "writer.h"

LOCAL void read_settings(struct recording *recording)
{
    struct text *value = &recording->output;
    cut_to(value, 0);
    if (!append_variable(value, "HUDDLE_COUNT_CALLS"))
        return;
    if (value->size)
        STORE(&recording->is_counting, !same_text(value->at, "0"));
    cut_to(value, 0);
    append_variable(value, "HUDDLE_OUTPUT");
    STORE(&recording->has_settings, true);
}

LOCAL struct recording *new_recording(void)
{
    struct recording *recording = (struct recording *)pages_new(sizeof *recording);
    if (!recording)
        return NULL;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        recording->crc_table[byte] = crc;
    }
    recording->nowhere.is_loaded = true;
    recording->process = process_id();
    recording->start_ns = now_ns();
    recording->start_time = seconds_since_1970();
    append_default_folder(&recording->folder);
    read_settings(recording);
    return recording;
}

// The first hook may run before any constructor. Loaders run one module's start at a time, so two
// copies do not get here at once.
LOCAL struct recording *join_recording(void)
{
    struct recording *fresh = the_recording() ? NULL : new_recording();
    if (!fresh)
        return the_recording();
    struct recording *shared = share(fresh);
    if (shared != fresh)
        pages_free(fresh, sizeof *fresh);
#ifdef HUDDLE_COUNT_CALLS
    STORE(&shared->is_counting, true);
#endif
    if (REPLACE(&joined, 0, (uintptr_t)shared))
        notice_unloads(shared);
    return the_recording();
}

// The threads that are in the recorder. It calls the C library, parts of which a program may have
// replaced with instrumented code. Thread-local storage would not do: it can allocate.
static word threads_inside[256];

LOCAL word *mark_of(const struct interruption *saved)
{
    return &threads_inside[saved->thread % 256];
}

// False if this thread is inside already. Otherwise leave() has to follow.
LOCAL bool enter(struct interruption *saved)
{
    interrupt(saved);
    if (LOAD(mark_of(saved)) == saved->thread) {
        resume(saved);
        return false;
    }
    STORE(mark_of(saved), saved->thread);
    join_recording();
    return true;
}

LOCAL void leave(const struct interruption *saved)
{
    (void)REPLACE(mark_of(saved), saved->thread, 0);
    resume(saved);
}

LOCAL int write_now(const char *path, bool is_last)
{
    struct interruption saved;
    if (!enter(&saved))
        return -1;
    struct recording *recording = the_recording();
    if (recording && is_last)
        STORE(&recording->is_stopped, true);
    bool is_written = write_capture(recording, path);
    if (is_written && is_last)
        STORE(&recording->is_finished, true);
    leave(&saved);
    return is_written ? 0 : -1;
}

static struct module *own_module; // set once this copy counts among the recording's

LOCAL void copy_loaded(void)
{
    struct interruption saved;
    if (!enter(&saved))
        return;
    struct recording *recording = the_recording();
    if (recording) {
        if (!LOAD(&recording->has_settings))
            read_settings(recording);
        // Now, so that none of its hooks has to wait for the loader.
        own_module = module_holding(recording, (uintptr_t)copy_loaded);
        add_to(&recording->copies, 1);
    }
    leave(&saved);
}

LOCAL void write_at_exit(void)
{
    if (own_module && !LOAD(&the_recording()->is_finished))
        write_now(NULL, false);
}

// The last copy writes. If another is loaded later, it carries on and writes again.
LOCAL void copy_unloaded(void)
{
    if (own_module && add_to(&the_recording()->copies, -1) == 1)
        write_at_exit();
}
