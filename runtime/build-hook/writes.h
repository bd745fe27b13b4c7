// SPDX-License-Identifier: 0BSD
// writes.h: tells huddle of each file that a program of the build is about to change.
#pragma once

void writes_start(const char *folder);
