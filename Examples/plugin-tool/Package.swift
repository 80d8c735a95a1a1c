// swift-tools-version: 6.2
import PackageDescription

let package = Package(
  name: "plugin-tool",
  platforms: [.macOS(.v15)],
  dependencies: [.package(name: "Neap", path: "../..")],
  targets: [
    .executableTarget(name: "plugin-tool", dependencies: [.product(name: "Neap", package: "Neap")], path: "Sources")
  ]
)
