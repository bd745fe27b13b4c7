#include <assert.h>
#include <stdlib.h>
#include <string.h>
typedef struct tree {
  struct tree *side[2];
  char key[];
} tree;
tree *insert(tree *root, const char *key) {
  assert(key);
  if (!root) {
    root = calloc(1, sizeof *root + strlen(key) + 1);
    strcpy(root->key, key);
    return root;
  }
  int order = strcmp(key, root->key);
  if (order)
    root->side[order > 0] = insert(root->side[order > 0], key);
  return root;
}
int height(const tree *root) {
  if (!root)
    return 0;
  int left = height(root->side[0]), right = height(root->side[1]);
  return 1 + (left > right ? left : right);
}
