// Package version says which build a program is.
package version

import "runtime/debug"

// release is set by the linker in make dist.
var release string

// String returns the release's name, or else the module version that the Go toolchain recorded.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
