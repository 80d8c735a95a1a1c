#ifndef NEAP_PLAYGROUND_H
#define NEAP_PLAYGROUND_H

/// A text file of the playground's page, compiled into the hub.
typedef struct {
  const char *_Nonnull name;
  const unsigned char *_Nonnull text;
} neap_page_file;

/// The file at an index from 0, or NULL after the last.
const neap_page_file *_Nullable neap_page_file_at(long index);

#endif
