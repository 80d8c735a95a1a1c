// swift-tools-version: 6.2
import PackageDescription

let package = Package(
  name: "Neap",
  platforms: [.macOS(.v15)],
  products: [],
  targets: [
    .target(name: "CNeapJSON")
  ],
  cxxLanguageStandard: .cxx17
)
