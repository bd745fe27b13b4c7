#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
static struct queue {
  atomic_uint head;
  int jobs[32];
  pthread_mutex_t lock;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .jobs = {[3] = 7}};
static _Thread_local int done;
static void note(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pthread_mutex_lock(&queue.lock);
  vfprintf(stderr, format, arguments);
  pthread_mutex_unlock(&queue.lock);
  va_end(arguments);
}
void *work(void *name) {
  for (unsigned at; (at = atomic_fetch_add(&queue.head, 1)) < 32; done++)
    note("%s: %d\n", (char *)name, queue.jobs[at]);
  return NULL;
}
