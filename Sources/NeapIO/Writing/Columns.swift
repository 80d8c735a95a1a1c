import NeapCore

/// Lays records out in columns. A nested field's column has its keys joined by dots, and an array is one cell.
final class Columns {
  private(set) var names: [[UInt8]] = []
  /// Whether a new field gets a column. If not, it is an error, unless the user has chosen the columns.
  var isOpen: Bool
  private let isChosen: Bool
  private var places: [[UInt8]: Int] = [:]
  private let path = ByteBuffer()
  @exclusivity(unchecked) private var cells: [Value] = []
  /// How deep each cell of the row was found, or 0.
  @exclusivity(unchecked) private var depths: [Int] = []
  /// Records are mostly alike, so this is looked at before `places`.
  @exclusivity(unchecked) private var likelyPlace = 0
  /// The chosen columns that no record has had a field for, once there has been a record.
  @exclusivity(unchecked) private var unused: [Int]?
  @exclusivity(unchecked) private var seeksUnused: Bool

  init(chosen: [String]?) {
    (isChosen, isOpen, seeksUnused) = (chosen != nil, chosen == nil, chosen != nil)
    for name in chosen ?? [] { add(Array(name.utf8)) }
  }

  var unusedNames: [String] { (unused ?? []).map { String(decoding: names[$0], as: UTF8.self) } }

  var saved: Value { Value(names.map { Value(utf8: $0) }) }

  func restore(_ saved: Value) {
    (names, places, cells, depths, seeksUnused) = ([], [:], [], [], false)
    for name in saved.array ?? [] { add(name.withUTF8(Array.init) ?? []) }
  }

  /// The rows that a value makes: one, or one for each object of an array of them, such as a histogram.
  func forEachRow(of value: Value, _ body: ([Value]) -> Void) throws {
    guard value.kind == .array, value.parts.allSatisfy({ $0.value.kind == .object }) else {
      return body(try row(of: value))
    }
    try value.parts.map { try row(of: $0.value) }.forEach(body)
  }

  private func row(of value: Value) throws -> [Value] {
    for place in cells.indices { (cells[place], depths[place]) = (.null, 0) }
    path.truncate()
    likelyPlace = 0
    if value.kind == .object {
      try place(membersOf: value, depth: 1)
    } else {
      path.append("value")
      try place(value, depth: 1)
    }
    if seeksUnused { noteUse() }
    return cells
  }

  private func noteUse() {
    unused = unused ?? Array(names.indices)
    unused?.removeAll { depths[$0] > 0 }
    seeksUnused = unused?.isEmpty == false
  }

  private func place(membersOf object: Value, depth: Int) throws {
    let prefix = path.count
    for member in object.parts {
      path.truncate(to: prefix)
      member.withKey { path.append($0) }
      try place(member.value, depth: depth)
    }
  }

  private func place(_ value: Value, depth: Int) throws {
    let isNested = value.kind == .object && !value.parts.isEmpty
    guard let place = isNested && isOpen ? nil : knownPlace ?? (isOpen ? add(Array(path.bytes)) : nil) else {
      path.append(.point)
      if isNested { return try self.place(membersOf: value, depth: depth + 1) }
      return try checkUnplaced(value)
    }
    guard depths[place] == 0 || depths[place] == depth else {
      throw StreamFailure(.badRecord, "two fields would share the column \(Value(utf8: path.bytes)); rename one")
    }
    (cells[place], depths[place], likelyPlace) = (value, depth, place + 1)
  }

  private var knownPlace: Int? {
    likelyPlace < names.count && names[likelyPlace].elementsEqual(path.bytes) ? likelyPlace : places[Array(path.bytes)]
  }

  /// `path` has a dot after the field's name.
  private func checkUnplaced(_ value: Value) throws {
    let isEmpty = value.isNull || value.kind == .object
    guard !isChosen, !(isEmpty && names.contains { $0.starts(with: path.bytes) }) else { return }
    let name = Value(utf8: path.bytes.dropLast())
    let fix = "list all columns with --columns, or write JSON Lines"
    throw StreamFailure(.badRecord, "the field \(name) has no column, as the first record did not have it; \(fix)")
  }

  @discardableResult private func add(_ name: [UInt8]) -> Int {
    places[name] = names.count
    names.append(name)
    cells.append(.null)
    depths.append(0)
    return names.count - 1
  }
}
