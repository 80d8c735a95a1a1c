extension Loader {
  package static let timeKeys = ["field", "unit", "format", "zone", "year", "lateness", "idle", "parse"]

  func eventTime(_ located: Located) throws -> EventTime {
    let fields = try located.raw.kind == .string ? ["field": located] : located.fields(among: Self.timeKeys)
    guard let field = fields["field"] else {
      throw located.error("'time' needs a 'field'", fix: "name the field that holds each record's time stamp")
    }
    let parse = try stages(fields["parse"])
    for stage in parse where !stage.traits.contains(.stateless) {
      let fix = "move it to 'operators', or declare a script 'stateless = true'"
      note([
        .init(
          "'\(stage.placement.name)' keeps state, so it cannot be in 'parse'", fix: fix, at: stage.placement.location)
      ])
    }
    let format = fields["format"].flatMap { format in attempt(at: format) { try StampFormat(format.string()) } }
    let zone = fields["zone"].flatMap { zone in attempt(at: zone) { try Zone(named: zone.string()) } }
    let year = try fields["year"]?.integer()
    if let year, !(1678...2261).contains(year) { throw (fields["year"] ?? located).mismatch("from 1678 to 2261") }
    if format?.hasYear == false && year == nil {
      throw located.error("the 'format' has no year", fix: "add 'year' to 'time', with the first record's")
    }
    return EventTime(
      parse: parse, field: FieldPath(try field.string()), lateness: try fields["lateness"]?.seconds() ?? .zero,
      unit: try fields["unit"]?.choice(among: EventTime.units) ?? "s", format: format, zone: zone ?? .utc, year: year,
      idle: try fields["idle"]?.seconds() ?? .seconds(5))
  }
}
