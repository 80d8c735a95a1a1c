#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Confines this process for good, and must be called before it has a second thread.
 *
 * It gets that much memory and time, and can write to no file. On Linux it can also open no socket and start no
 * program, and where the kernel has Landlock it can read only the files and folders in `readable`, which ends in NULL.
 * False if a limit could not be set. */
bool neap_confine(size_t bytes, unsigned seconds, const char *const *readable);
