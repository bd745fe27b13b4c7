#include "base/output.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    LIST_CHUNK_BYTES = 1 << 20,
    MOST_TEXT = 1 << 20,
    MOST_CHUNK_BYTES = 64 << 20, // the container's limit
};

static int connection = -1;

bool output_open(const char *folder)
{
    struct sockaddr_un address = {AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s/" GPU_SOCKET_FILE, folder);
    connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if ((size_t)length >= sizeof address.sun_path ||
        connect(connection, (struct sockaddr *)&address, sizeof address) != 0)
        output_close();
    return connection >= 0;
}

void output_close(void)
{
    if (connection >= 0)
        close(connection);
    connection = -1;
}

static void send_all(const char *bytes, size_t size)
{
    while (size && connection >= 0) {
        ssize_t sent = send(connection, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            output_close();
        bytes += MAX(sent, 0);
        size -= (size_t)MAX(sent, 0);
    }
}

void output_send(uint32_t type, const void *bytes, size_t size)
{
    struct gpu_message message = {type, size <= MOST_CHUNK_BYTES ? (uint32_t)size : 0};
    send_all((const char *)&message, sizeof message);
    send_all(bytes, message.size);
}

void put_number(uint8_t **out, uint64_t value)
{
    do {
        arrput(*out, (value & 0x7f) | (value > 0x7f ? 0x80 : 0));
    } while (value >>= 7);
}

void put_text(uint8_t **out, const char *text)
{
    size_t length = text ? strnlen(text, MOST_TEXT) : 0;
    if (length)
        memcpy(arraddnptr(*out, length), text, length);
    arrput(*out, 0);
}

uint8_t **item_begin(struct item_list *list)
{
    if (!list->chunks || arrlen(arrlast(list->chunks)) >= LIST_CHUNK_BYTES)
        arrput(list->chunks, NULL);
    return &arrlast(list->chunks);
}

void items_send(struct item_list *list, uint32_t type)
{
    EACH (chunk, list->chunks) {
        output_send(type, *chunk, arrlenu(*chunk));
        arrfree(*chunk);
    }
    arrfree(list->chunks);
}

void send_note(uint32_t event, const char *text)
{
    AUTO_ARRAY uint8_t *chunk = NULL;
    put_number(&chunk, event);
    put_text(&chunk, text);
    output_send(CHUNK_GPU_NOTES, chunk, arrlenu(chunk));
}
