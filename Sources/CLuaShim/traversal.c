// `pairs` and `next` in a fixed order. Lua's own order changes from run to run.
#include "record.h"

enum { MAX_KEPT_TRAVERSALS = 64 };

// Its user value is a table of the keys. A sequence needs neither that nor the items.
typedef struct {
  size_t count, passed;
  bool sequence;
  nl_item items[];
} traversal;

nl_shape nl_shape_of(lua_State *L, int table) {
  nl_shape shape = {0, 0, 0};
  for (lua_pushnil(L); lua_next(L, table); shape.count++) {
    lua_pop(L, 1);
    lua_Integer key = lua_isinteger(L, -1) ? lua_tointeger(L, -1) : 0;
    shape.positive += key > 0;
    if (key > shape.greatest) shape.greatest = key;
    nl_poll(L);
  }
  return shape;
}

void nl_push_traversal(lua_State *L, int table, nl_shape shape) {
  size_t items = nl_is_sequence(shape) ? 0 : shape.count;
  traversal *walk = lua_newuserdatauv(L, sizeof(traversal) + (items + items / 2) * sizeof(nl_item), 1);
  *walk = (traversal){.count = shape.count, .sequence = !items};
  if (!items) return;
  lua_createtable(L, (int)items, 0);
  lua_pushnil(L);
  for (uint32_t index = 1; lua_next(L, table); index++) {
    lua_copy(L, -2, -1);
    walk->items[index - 1] = nl_item_of(L, index);
    lua_rawseti(L, -3, index);
    nl_poll(L);
  }
  lua_setiuservalue(L, -2, 1);
  nl_sort(L, walk->items, items, nl_item_less);
}

static void push_key(lua_State *L, int index, const traversal *walk, size_t position) {
  if (walk->sequence) return lua_pushinteger(L, (lua_Integer)position + 1);
  lua_getiuservalue(L, index, 1);
  lua_rawgeti(L, -1, walk->items[position].index);
  lua_replace(L, -2);
}

bool nl_advance(lua_State *L, int index, int table) {
  traversal *walk = lua_touserdata(L, index);
  while (walk->passed < walk->count) {
    push_key(L, index, walk, walk->passed++);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, table) != LUA_TNIL) return true;
    lua_pop(L, 2);
  }
  return false;
}

// MARK: next

// `next` is given only a key, so the traversals under way are kept, by table, until the call ends.
void nl_forget_traversals(lua_State *L) {
  lua_pushboolean(L, false);
  nl_register(L, NL_AT_TRAVERSALS);
  nl_sandbox_of(L)->traversals = 0;
}

// Pops a traversal, or nil, and keeps it for a table.
static void keep(lua_State *L, int table) {
  nl_sandbox *sandbox = nl_sandbox_of(L);
  bool adds = !lua_isnil(L, -1);
  if (adds && sandbox->traversals % MAX_KEPT_TRAVERSALS == 0) {
    lua_newtable(L);
    nl_register(L, NL_AT_TRAVERSALS);
  }
  sandbox->traversals += adds;
  if (nl_push_registered(L, NL_AT_TRAVERSALS) == LUA_TTABLE) {
    lua_pushvalue(L, table);
    lua_pushvalue(L, -3);
    lua_rawset(L, -3);
  }
  lua_pop(L, 2);
}

// Pushes the kept traversal of a table if the key that it gave last is this one.
static bool push_kept(lua_State *L, int table, int key) {
  int top = lua_gettop(L);
  if (nl_push_registered(L, NL_AT_TRAVERSALS) == LUA_TTABLE) {
    lua_pushvalue(L, table);
    lua_rawget(L, -2);
    lua_replace(L, -2);
  }
  const traversal *walk = lua_touserdata(L, -1);
  bool fits = walk && walk->passed && (push_key(L, top + 1, walk, walk->passed - 1), lua_rawequal(L, -1, key));
  lua_settop(L, top + fits);
  return fits;
}

// Pushes a new traversal that has passed a key, whether or not the table still has it.
static void push_resumed(lua_State *L, int table, int key) {
  lua_pushvalue(L, key);
  nl_item last = nl_item_of(L, 0);
  lua_pop(L, 1);
  nl_push_traversal(L, table, nl_shape_of(L, table));
  int index = lua_gettop(L);
  traversal *walk = lua_touserdata(L, index);
  for (bool same = false; !same && walk->passed < walk->count; walk->passed++) {
    push_key(L, index, walk, walk->passed);
    nl_item item = nl_item_of(L, 0);
    same = lua_rawequal(L, -1, key);
    lua_pop(L, 1);
    if (nl_item_less(L, &last, &item)) break;
    nl_poll(L);
  }
  lua_pushvalue(L, index);
  keep(L, table);
}

// Replaces the value on top by the least key and its value. This needs no sort, and often no more is wanted.
static bool push_least(lua_State *L, int table) {
  int least = lua_gettop(L);
  nl_item best = {.index = 0};
  for (lua_pushnil(L); lua_next(L, table); nl_poll(L)) {
    lua_pop(L, 1);
    nl_item item = nl_item_of(L, 1);
    if (best.index && !nl_item_less(L, &item, &best)) continue;
    best = item;
    lua_copy(L, -1, least);
  }
  if (!best.index) return lua_pop(L, 1), false;
  lua_pushvalue(L, least);
  lua_rawget(L, table);
  return true;
}

bool nl_next_in_order(lua_State *L, int table) {
  int key = lua_gettop(L);
  if (lua_isnil(L, key)) {
    lua_pushnil(L);
    keep(L, table);
    return push_least(L, table);
  }
  if (!push_kept(L, table, key)) push_resumed(L, table, key);
  bool found = nl_advance(L, key + 1, table);
  if (found) {
    lua_copy(L, -2, key);
    lua_copy(L, -1, key + 1);
  }
  lua_settop(L, found ? key + 1 : key - 1);
  return found;
}

int nl_next(lua_State *L) {
  nl_record *record = nl_to_record(L, 1);
  if (!record) luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 2);
  if (record ? nl_record_next(L, 1, record, 2) : nl_next_in_order(L, 1)) return 2;
  lua_pushnil(L);
  return 1;
}

// MARK: pairs

// The upvalues are a table and its traversal. Called out of turn, it does as `next` does.
static int step(lua_State *L) {
  const traversal *walk = lua_touserdata(L, lua_upvalueindex(2));
  lua_settop(L, 2);
  walk->passed ? push_key(L, lua_upvalueindex(2), walk, walk->passed - 1) : lua_pushnil(L);
  if (!lua_rawequal(L, 1, lua_upvalueindex(1)) || !lua_rawequal(L, 2, 3)) return nl_next(L);
  if (nl_advance(L, lua_upvalueindex(2), 1)) return 2;
  lua_pushnil(L);
  return 1;
}

int nl_pairs(lua_State *L) {
  if (nl_to_record(L, 1)) {
    lua_pushcfunction(L, nl_next);
  } else {
    luaL_checktype(L, 1, LUA_TTABLE);
    if (luaL_getmetafield(L, 1, "__pairs") != LUA_TNIL) return nl_call_stock(L);
    lua_pushvalue(L, 1);
    nl_push_traversal(L, 1, nl_shape_of(L, 1));
    lua_pushcclosure(L, step, 2);
  }
  lua_pushvalue(L, 1);
  lua_pushnil(L);
  return 3;
}
