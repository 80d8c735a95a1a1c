#include "library.h"

#include <dlfcn.h>
#include <pthread.h>

struct nc_library nc_curl;
static const char *load_failure;

static void load(void) {
  static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4", "libcurl.4.dylib"};
  void *library = NULL;
  for (size_t i = 0; !library && i < sizeof names / sizeof *names; i++) library = dlopen(names[i], RTLD_LAZY);
  if (!library) {
    load_failure = "libcurl is not installed; on Debian it is the package libcurl4";
    return;
  }
#define X(name) \
  if (!(nc_curl.name = dlsym(library, "curl_" #name))) load_failure = "libcurl is too old; install 7.80 or later";
  NC_FUNCTIONS(X)
#undef X
}

const char *nc_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return load_failure;
}

const char *nc_url_parse(const char *text, nc_url *parts) {
  *parts = (nc_url){0};
  CURLU *url = nc_curl.url();
  CURLUcode code = url ? nc_url_set(url, text) : CURLUE_OUT_OF_MEMORY;
  if (!code) code = nc_curl.url_get(url, CURLUPART_SCHEME, &parts->scheme, 0);
  if (!code) code = nc_curl.url_get(url, CURLUPART_HOST, &parts->host, 0);
  if (!code) code = nc_curl.url_get(url, CURLUPART_PORT, &parts->port, CURLU_DEFAULT_PORT);
  if (!code) code = nc_curl.url_get(url, CURLUPART_PATH, &parts->path, 0);
  nc_curl.url_cleanup(url);
  return code ? nc_curl.url_strerror(code) : NULL;
}

void nc_url_free(nc_url *parts) {
  nc_curl.free(parts->scheme);
  nc_curl.free(parts->host);
  nc_curl.free(parts->port);
  nc_curl.free(parts->path);
}
