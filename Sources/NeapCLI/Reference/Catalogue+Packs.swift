import Neap

extension Catalogue {
  /// The reference of some packs. An operator's example is the first case of `tests/NAME.test.json`, if there is one.
  func markdown(of packs: [Pack]) throws -> String {
    var blocks = ["# Pack reference", "<!-- Made by 'neap pack list --markdown'. Change the packs, not this page. -->"]
    for pack in packs {
      blocks += ["## \(pack.name) \(pack.version)", Self.plain(pack.description)]
      for name in pack.operatorNames {
        blocks.append(try entry(named: name).markdown(text: Self.plain))
        blocks += Self.example(of: name, in: pack).map { [$0] } ?? []
      }
    }
    return blocks.joined(separator: "\n\n")
  }

  /// What a pack says is text, and must not turn into markup.
  private static func plain(_ text: String) -> String {
    text.unicodeScalars.map { "\\`*_[]<>|&#~".unicodeScalars.contains($0) ? "\\\($0)" : $0 < " " ? " " : String($0) }
      .joined()
  }

  private static func example(of name: String, in pack: Pack) -> String? {
    let path = "tests/\(name.dropFirst(pack.name.count + 1)).test.json"
    let file = try? pack.location.folder(resources: Resources()).file(path, for: .code)
    guard let test = file.flatMap({ try? Located(contentsOf: $0) })?.raw[0], let operators = test["operators"]?.array
    else { return nil }
    let sides = [("in ", test["input"] ?? test["inputTimeline"]), ("out", test["expect"] ?? test["expectTimeline"])]
    let rows = sides.map { label, side in
      let items = side?.array?.map(\.description) ?? []
      return "\(label)  " + items.joined(separator: items.allSatisfy { $0.count < 12 } ? " " : "\n     ")
    }
    return (["```", operators.map(\.description).joined(separator: ", ")] + rows + ["```"]).joined(separator: "\n")
  }
}
