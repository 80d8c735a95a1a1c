/* libmicrohttpd's variadic calls, which Swift cannot make, and its enums, which Swift names differently by version. */
#pragma once
#include <microhttpd.h>
#include <stdbool.h>
#include <stddef.h>

/* Serves a listening socket from one thread. With a certificate and its key, as PEM, it speaks TLS 1.2 or later. */
static inline struct MHD_Daemon *neap_serve(int socket, unsigned connections, const char *certificate, const char *key,
                                            void *context, MHD_NotifyConnectionCallback on_connection,
                                            MHD_AccessHandlerCallback on_request,
                                            MHD_RequestCompletedCallback on_completion) {
  unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | (certificate ? MHD_USE_TLS : 0);
  return MHD_start_daemon(flags, 0, NULL, NULL, on_request, context,
                          MHD_OPTION_LISTEN_SOCKET, socket,
                          MHD_OPTION_CONNECTION_LIMIT, connections,
                          MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)24 << 10,
                          MHD_OPTION_NOTIFY_CONNECTION, on_connection, context,
                          MHD_OPTION_NOTIFY_COMPLETED, on_completion, context,
                          certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, certificate,
                          MHD_OPTION_HTTPS_MEM_KEY, key,
                          MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1",
                          MHD_OPTION_END);
}

static inline enum MHD_Result neap_result(bool goes_on) { return goes_on ? MHD_YES : MHD_NO; }
static inline bool neap_is_start(enum MHD_ConnectionNotificationCode code) {
  return code == MHD_CONNECTION_NOTIFY_STARTED;
}
static inline enum MHD_ValueKind neap_headers(void) { return MHD_HEADER_KIND; }
static inline enum MHD_ValueKind neap_query(void) { return MHD_GET_ARGUMENT_KIND; }

static inline int neap_socket(struct MHD_Connection *connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}
