// self_reading.h: does a module checksum or copy its own code? Then it must have no patch in it.
#pragma once

#include "record/modules/module.h"

bool module_reads_own_code(const struct module *module);
