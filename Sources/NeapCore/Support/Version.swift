/// The version of this release.
package let neapVersion = "1.0.0"
