// A host imports `Neap` alone.
@_exported import NeapCore
@_exported import NeapLua
@_exported import NeapPacks
