// libtool.h: libtool keeps what it really makes in .libs, and shows make another file instead.
#pragma once

// The absolute path that make knows this one by, or NULL: the script D/NAME for D/.libs/NAME, and
// the description D/NAME.la or D/NAME.lo for a library or an object. The caller frees it.
char *libtool_face_of(const char *path);
