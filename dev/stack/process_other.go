//go:build !linux

package stack

import "syscall"

// dieWithParent is possible only on Linux. Elsewhere, a child outlives a parent that gets SIGKILL.
func dieWithParent(*syscall.SysProcAttr) {}
