// Package starter makes a new repository from this one: the libraries, ops and the tools, with one service of the
// user's own in place of the case study.
package starter

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"example.com/orderflow/dev/generate"
)

// Branch holds what this package writes, and none of the user's work, so that a later run can be merged.
const Branch = "orderflow"

// Request says what to make.
type Request struct {
	// From is an Orderflow checkout, and To the new repository, or one that an earlier run made.
	From, To        string
	Module, Service string
	// Progress is told of each step.
	Progress io.Writer
}

// Make commits the repository's files to Branch, and checks a new one out. A bad request changes nothing.
func Make(ctx context.Context, r Request) (isNew bool, err error) {
	if err := module.CheckImportPath(r.Module); err != nil {
		return false, fmt.Errorf("%w; write a module path such as example.org/team/shop", err)
	}
	if isNew, err = r.targetIsNew(ctx); err != nil {
		return false, err
	}
	work, err := os.MkdirTemp("", "orderflow-starter-")
	if err != nil {
		return false, err
	}
	defer func() { _ = os.RemoveAll(work) }()

	r.say("Copying the libraries, ops and the tools.")
	plan, err := r.Lay(work)
	if err != nil {
		return false, err
	}
	if _, err := plan.Write(ctx, r.Progress); err != nil {
		return false, err
	}
	r.say("Running go mod tidy.")
	if err := run(ctx, work, "go", "mod", "tidy"); err != nil {
		return false, err
	}
	return isNew, r.commit(ctx, work, isNew)
}

func (r Request) say(line string) { _, _ = fmt.Fprintln(r.Progress, line) }

func (r Request) targetIsNew(ctx context.Context) (bool, error) {
	if entries, _ := os.ReadDir(r.To); len(entries) == 0 {
		return true, nil
	}
	if run(ctx, r.To, "git", "--git-dir=.git", "rev-parse", "--verify", "refs/heads/"+Branch) != nil {
		return false, fmt.Errorf("%s is not empty, and is no repository with the branch %q; in a clone, git branch %[2]s origin/%[2]s", r.To, Branch)
	}
	return false, nil
}

// Lay writes everything into dir but the service, whose plan it returns.
func (r Request) Lay(dir string) (plan generate.Plan, err error) {
	source := os.DirFS(r.From)
	goMod, err := fs.ReadFile(source, "go.mod")
	if _, missing := fs.Stat(source, "dev/starter"); err != nil || missing != nil {
		return plan, fmt.Errorf("run this at the top of an Orderflow checkout, which %s is not", r.From)
	}
	files, err := read(source)
	if err != nil {
		return plan, err
	}
	if err := r.edit(files, modfile.ModulePath(goMod)); err != nil {
		return plan, err
	}
	for path, f := range files {
		full := filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(full), 0o755); err != nil {
			return plan, err
		}
		if err := os.WriteFile(full, []byte(f.content), f.mode); err != nil {
			return plan, err
		}
	}
	return generate.NewFirstPlan(dir, r.Service)
}

// commit uses an index of its own, so it does not disturb whatever the user has checked out.
func (r Request) commit(ctx context.Context, work string, isNew bool) error {
	const script = `
		export GIT_DIR="$PWD/.git" GIT_INDEX_FILE="$2/.git-index"
		[ -d .git ] || git init --quiet --initial-branch=main
		git var GIT_COMMITTER_IDENT >/dev/null 2>&1 || export EMAIL=devctl@localhost GIT_AUTHOR_NAME=devctl GIT_COMMITTER_NAME=devctl
		git -C "$2" --work-tree=. add --all -- . ':!.git-index*'
		parent=$(git rev-parse --quiet --verify "refs/heads/$1" || true)
		git update-ref "refs/heads/$1" "$(git commit-tree ${parent:+-p "$parent"} -m "Take Orderflow's libraries and tools" "$(git write-tree)")"`
	if err := os.MkdirAll(r.To, 0o755); err != nil {
		return err
	}
	if err := run(ctx, r.To, "sh", "-euc", script, "sh", Branch, work); err != nil || !isNew {
		return err
	}
	return run(ctx, r.To, "git", "reset", "--quiet", "--hard", Branch)
}

func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, strings.TrimSpace(string(output)))
	}
	return nil
}
