// explanation_json.h: an explanation as scripts and the viewer get it.
#pragma once

#include "explain/explanation.h"

#include <jansson.h>

json_t *explanation_json(const struct explanation *explanation);
