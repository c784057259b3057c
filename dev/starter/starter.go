// Package starter makes a repository that imports Orderflow, and upgrades the copy of Orderflow that it carries.
package starter

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"golang.org/x/mod/module"

	"example.com/orderflow/dev/generate"
	"example.com/orderflow/internal/manifest"
)

//go:embed all:repository
var templates embed.FS

// Request describes a new repository.
type Request struct {
	// From is a checkout of Orderflow, and To a folder that is absent or empty.
	From, To        string
	Module, Service string
}

// Project names the repository's Compose project, and so its containers and volumes.
func (r Request) Project() string {
	unversioned, _, _ := module.SplitPathVersion(r.Module)
	return strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(path.Base(unversioned)), "-"), "-")
}

func (r Request) check() error {
	if err := module.CheckImportPath(r.Module); err != nil {
		return fmt.Errorf("--module must be a Go module path, such as example.org/team/shop: %w", err)
	}
	if r.Module == generate.Library || strings.HasPrefix(r.Module, generate.Library+"/") {
		return errors.New("--module must be a path of your own, outside " + generate.Library)
	}
	entries, err := os.ReadDir(r.To)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty. To upgrade a repository, run this in it: go tool devctl upgrade --from %s", r.To, r.From)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return generate.CheckName(r.Service)
}

// Make writes the repository and commits it. If it fails, it leaves nothing behind.
func Make(ctx context.Context, r Request) error {
	if err := r.check(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(r.To), 0o755); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(r.To), ".init-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if err := r.write(ctx, draft); err != nil {
		return err
	}
	if err := os.CopyFS(r.To, os.DirFS(draft)); err != nil {
		return err
	}
	return commit(ctx, r.To)
}

func (r Request) write(ctx context.Context, root string) error {
	if err := r.expandTemplates(root); err != nil {
		return err
	}
	if _, err := Vendor(ctx, r.From, root); err != nil {
		return err
	}
	m, err := manifest.Read(filepath.Join(root, manifest.File))
	if err != nil {
		return err
	}
	plan, err := generate.NewPlan(m, generate.Request{Name: r.Service})
	if err != nil {
		return err
	}
	_, err = plan.Write()
	return err
}

func (r Request) expandTemplates(root string) error {
	return fs.WalkDir(templates, "repository", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var out bytes.Buffer
		if err := template.Must(template.ParseFS(templates, name)).Execute(&out, r); err != nil {
			return err
		}
		return writeFile(filepath.Join(root, strings.TrimSuffix(strings.TrimPrefix(name, "repository/"), ".tmpl")), out.Bytes())
	})
}

func writeFile(path string, content []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
}

func commit(ctx context.Context, root string) error {
	if _, err := git(ctx, root, "init", "--initial-branch", "main"); err != nil {
		return err
	}
	if _, err := git(ctx, root, "add", "--all", "--force"); err != nil {
		return err
	}
	var author []string
	if _, err := git(ctx, root, "var", "GIT_COMMITTER_IDENT"); err != nil { // Git has not been told who the user is
		author = []string{"-c", "user.name=devctl", "-c", "user.email=devctl@localhost"}
	}
	_, err := git(ctx, root, append(author, "commit", "--message", "Start with one service")...)
	return err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	var problems bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &problems
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s, in %s: %w: %s", strings.Join(args, " "), dir, err, bytes.TrimSpace(problems.Bytes()))
	}
	return strings.TrimSpace(string(output)), nil
}
