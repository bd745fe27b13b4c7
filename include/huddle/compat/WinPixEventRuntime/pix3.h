// Stands in for PIX's header. SPDX-License-Identifier: 0BSD
#include "../../pix.h"
