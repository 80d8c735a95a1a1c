import NeapCommandLine
import NeapCore

/// Why a request is not carried out. A route throws one.
struct Refusal: Error {
  let status: Int
  let message: String
  /// Of a definition, as `DefinitionError.Problem.json` gives them.
  var problems: Value?
  var headers: [String: String] = [:]

  init(_ status: Int, _ message: String, problems: Value? = nil, headers: [String: String] = [:]) {
    (self.status, self.message, self.problems, self.headers) = (status, message, problems, headers)
  }

  /// Of a request whose body is not as it should be.
  init(malformed error: any Error) {
    let texts = DefinitionError(error).problems.flatMap { [$0.message, $0.fix] }
    self.init(400, texts.compactMap { $0 }.joined(separator: "; "))
  }

  static func unauthorised(_ message: String = "the token is unknown") -> Refusal {
    Refusal(401, message, headers: ["WWW-Authenticate": "Bearer"])
  }

  static func busy(_ message: String, status: Int = 503) -> Refusal {
    Refusal(status, "\(message); try again in a moment", headers: ["Retry-After": "1"])
  }
}

extension Response {
  /// The answer for an error. One that is no refusal is the hub's own fault, and is logged as well.
  init(_ error: any Error) {
    if !(error is Refusal) { Terminal.standardError.report(error: String(describing: error)) }
    let refusal = error as? Refusal ?? Refusal(500, String(describing: error))
    let members = [("error", Value(refusal.message))] + (refusal.problems.map { [("problems", $0)] } ?? [])
    self.init(refusal.status, json: Value(members: members.map { (key: $0, value: $1) }))
    headers.merge(refusal.headers) { $1 }
  }
}
