// descendants.h: ending all that huddle started, and nothing else.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A shell may exec huddle with children of its own, as for `> >(tee log)`. Those are spared.
// Call this before starting any.
void descendants_note_inherited(void);

// While huddle adopts orphans, everything that its children start stays within its reach.
void descendants_adopt(bool adopt);
// Reaps the children that have ended, and says whether any is left.
bool descendants_remain(void);
// An array of the files that they are running, by absolute path.
char **descendants_programs(void);
void descendants_signal(int number); // and leaves them to be waited for
// Kills and reaps them all. Returns the largest peak RSS among them, in bytes.
uint64_t descendants_kill(void);
// Asks them to end first: build tools remove half-written files if they get the time.
void descendants_interrupt(void);
