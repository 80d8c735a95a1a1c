-- Scripts run in Neap's sandbox, which has only these globals.
stds.neap = {
  read_globals = {
    "_G", "_VERSION", "assert", "error", "getmetatable", "ipairs", "math", "neap", "next", "null", "pairs", "pcall",
    "print", "rawequal", "rawget", "rawlen", "rawset", "require", "select", "setmetatable", "string", "table",
    "tonumber", "tostring", "type", "utf8", "xpcall",
  },
}

std = "neap"
max_line_length = 120
exclude_files = { ".build" }
