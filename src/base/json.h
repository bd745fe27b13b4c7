// json.h: the values that Jansson would refuse, as JSON can hold them.
#pragma once

#include <jansson.h>
#include <stdio.h>

json_t *json_text(const char *text);  // whatever its bytes; null for NULL
json_t *json_finite(double value);    // or null
json_t *json_texts(char *const *all); // of an array
void json_print(json_t *value, FILE *out);
