package program

import "runtime/debug"

// release is set by the linker in make dist.
var release string

// Version returns the release's name, or else the module version that the Go toolchain recorded.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
