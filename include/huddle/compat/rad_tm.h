// Stands in for Telemetry 3's header. SPDX-License-Identifier: 0BSD
#ifndef HUDDLE_TELEMETRY_VERSION
#define HUDDLE_TELEMETRY_VERSION 3
#endif
#include "../telemetry.h"
