// Interrupts a script again and again while the collector frees the call frames that the watchdog walks.
#include "harness.h"

static const char script[] =
    "local function dive(n) if n > 0 then return 1 + dive(n - 1) end return 0 end\n"
    "return function(endless) while endless do dive(300); local _ = ('x'):rep(100000) end return 1 end";

void test_interruptions(void) {
  nl_watchdog *watchdog = nl_watchdog_new(0.002);
  nl_sandbox *sandbox = nl_open(16 << 20, watchdog, answer, NULL);
  nl_value result, endless = {NL_BOOLEAN, .integer = true}, brief = {.kind = NL_NIL};
  EXPECT(!nl_open_library(sandbox));
  // On a busy machine even a short call may meet so low a limit.
  while (nl_load_script(sandbox, slice_of(script), "@script.lua", &result) == NL_TIME_LIMIT) continue;
  int completed = 0;
  for (int round = 0; round < 200; round++) {
    EXPECT(nl_call(sandbox, NL_ON_VALUE, 1, &endless, &result) == NL_TIME_LIMIT);
    completed += nl_call(sandbox, NL_ON_VALUE, 1, &brief, &result) == NL_DONE;
  }
  EXPECT(completed > 100);
  nl_close(sandbox);
  nl_watchdog_free(watchdog);
  puts("a call that is interrupted leaves the next alone");
}
