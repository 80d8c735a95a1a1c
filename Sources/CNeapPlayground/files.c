// Every file of the playground's page. A test checks that none is missing.
#include "neap_playground.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

#define BEGIN(name) { name, (const unsigned char[]) {
#define END , 0 } },

static const neap_page_file files[] = {
  BEGIN("clients.js")
#embed "../NeapHub/Playground/Page/clients.js"
  END
  BEGIN("code.js")
#embed "../NeapHub/Playground/Page/code.js"
  END
  BEGIN("diagram.css")
#embed "../NeapHub/Playground/Page/diagram.css"
  END
  BEGIN("diagram.js")
#embed "../NeapHub/Playground/Page/diagram.js"
  END
  BEGIN("dialogs.js")
#embed "../NeapHub/Playground/Page/dialogs.js"
  END
  BEGIN("dom.js")
#embed "../NeapHub/Playground/Page/dom.js"
  END
  BEGIN("draft.js")
#embed "../NeapHub/Playground/Page/draft.js"
  END
  BEGIN("editing.css")
#embed "../NeapHub/Playground/Page/editing.css"
  END
  BEGIN("fields.js")
#embed "../NeapHub/Playground/Page/fields.js"
  END
  BEGIN("files.js")
#embed "../NeapHub/Playground/Page/files.js"
  END
  BEGIN("forms.js")
#embed "../NeapHub/Playground/Page/forms.js"
  END
  BEGIN("history.js")
#embed "../NeapHub/Playground/Page/history.js"
  END
  BEGIN("hub.js")
#embed "../NeapHub/Playground/Page/hub.js"
  END
  BEGIN("icon.svg")
#embed "../NeapHub/Playground/Page/icon.svg"
  END
  BEGIN("index.html")
#embed "../NeapHub/Playground/Page/index.html"
  END
  BEGIN("json.js")
#embed "../NeapHub/Playground/Page/json.js"
  END
  BEGIN("library.js")
#embed "../NeapHub/Playground/Page/library.js"
  END
  BEGIN("main.js")
#embed "../NeapHub/Playground/Page/main.js"
  END
  BEGIN("page.css")
#embed "../NeapHub/Playground/Page/page.css"
  END
  BEGIN("player.js")
#embed "../NeapHub/Playground/Page/player.js"
  END
  BEGIN("preview.js")
#embed "../NeapHub/Playground/Page/preview.js"
  END
  BEGIN("tabs.js")
#embed "../NeapHub/Playground/Page/tabs.js"
  END
  BEGIN("workbench.js")
#embed "../NeapHub/Playground/Page/workbench.js"
  END
};

const neap_page_file *neap_page_file_at(long index) {
  return index >= 0 && index < (long)(sizeof files / sizeof *files) ? &files[index] : 0;
}
