#pragma once
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "neap_curl.h"

#define NC_FUNCTIONS(X)                                                                                   \
  X(global_init) X(free) X(url) X(url_set) X(url_get) X(url_strerror) X(url_cleanup) X(slist_append)      \
  X(slist_free_all) X(easy_init) X(easy_reset) X(easy_setopt) X(easy_getinfo) X(easy_strerror)            \
  X(easy_cleanup) X(multi_init) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll) \
  X(multi_wakeup) X(multi_info_read) X(multi_cleanup)

/* Filled by nc_load, and constant from then on. */
extern struct nc_library {
#define X(name) __typeof__(curl_##name) *name;
  NC_FUNCTIONS(X)
#undef X
} nc_curl;

/* The one way in which text becomes a URL, so that the host that is checked is the host that is reached. */
static inline CURLUcode nc_url_set(CURLU *url, const char *text) {
  return nc_curl.url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
}
