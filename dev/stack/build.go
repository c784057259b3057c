package stack

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
)

// Build compiles a program of the repository at root into the file at path.
func Build(ctx context.Context, root string, program Entry, path string, race bool) error {
	source := cmp.Or(program.Package, "./services/"+program.Name)
	// go build would link the program every time. go run keeps it in the build cache, and cp takes the place of running it.
	cmd := exec.CommandContext(ctx, "go", "run", fmt.Sprint("-race=", race), "-exec", "cp", source, path)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", program.Name, err, output)
	}
	return nil
}
