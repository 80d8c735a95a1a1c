#ifndef NEAP_BUNDLED_H
#define NEAP_BUNDLED_H

/// A text file of Plugins that is compiled in, so that it goes wherever the library goes.
typedef struct {
  const char *_Nonnull path;
  const unsigned char *_Nonnull text;
} neap_bundled_file;

/// The file at an index from 0, or NULL after the last.
const neap_bundled_file *_Nullable neap_bundled_file_at(long index);

#endif
