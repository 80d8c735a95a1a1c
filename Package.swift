// swift-tools-version: 6.2
import PackageDescription

let package = Package(
  name: "Neap",
  platforms: [.macOS(.v15)],
  products: [],
  targets: [
    .target(name: "CNeapJSON"),
    .target(name: "NeapSystem"),
    .target(name: "NeapCore", dependencies: ["CNeapJSON", "NeapSystem"]),
    .testTarget(name: "NeapCoreTests", dependencies: ["NeapCore"]),
  ],
  cxxLanguageStandard: .cxx17
)
