// The one place that names the C library and Foundation. On Linux the rest of Foundation would bring ICU, which
// multiplies start-up time.
#if canImport(Darwin)
  @_exported import Darwin
#else
  @_exported import Glibc
#endif

#if canImport(FoundationEssentials)
  @_exported import FoundationEssentials
#else
  @_exported import Foundation
#endif
