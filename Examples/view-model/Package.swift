// swift-tools-version: 6.2
import PackageDescription

let package = Package(
  name: "view-model",
  platforms: [.macOS(.v15)],
  dependencies: [.package(name: "Neap", path: "../..")],
  targets: [
    .executableTarget(
      name: "view-model",
      dependencies: [.product(name: "Neap", package: "Neap"), .product(name: "NeapHTTP", package: "Neap")],
      path: "Sources")
  ]
)
