// Stands in for Telemetry 2's header. SPDX-License-Identifier: 0BSD
#ifndef HUDDLE_TELEMETRY_VERSION
#define HUDDLE_TELEMETRY_VERSION 2
#endif
#include "../telemetry.h"
