#include <ctype.h>
#include <stdio.h>
int main(void) {
  long lines = 0, words = 0;
  int c, inside = 0;
  while ((c = getchar()) != EOF) {
    lines += c == '\n';
    if (isspace(c))
      inside = 0;
    else if (!inside++)
      words++;
  }
  printf("%ld %ld\n", lines, words);
  return ferror(stdin) ? 1 : 0;
}
