package stack

import "syscall"

// dieWithParent leaves no process behind even if we are killed.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
