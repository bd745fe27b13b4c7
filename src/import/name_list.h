// name_list.h: the lines of order files, in the form of any linker.
#pragma once

// The function that a line names, as a part of `text`, which it changes. NULL if there is none.
char *order_line_name(char *text);
