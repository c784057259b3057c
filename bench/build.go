package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// build puts each family's programs in a folder of its name.
func (b *bench) build() {
	build := func(dir, family string, args ...string) {
		cmd := exec.CommandContext(b.ctx, "go", append([]string{"build", "-o", filepath.Join(b.dir, family) + "/"}, args...)...)
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		check(cmd.Run())
	}
	build("..", "orderflow", "./services/...")
	build("..", unshared.family(), "-overlay", b.withoutSharing(), "./services/...")
	build(".", "orderflow", "./worker")
	for _, peer := range []string{"river", "dbos"} {
		build(".", peer, "./"+peer)
		check(os.Symlink(peer, filepath.Join(b.dir, peer, "worker")))
	}
	build(".", "watermill", "./peer")
	for _, role := range []string{"order", "summary", "notification"} {
		check(os.Symlink("peer", filepath.Join(b.dir, "watermill", role)))
	}
}

// withoutSharing returns an overlay for go build, in which the services leave SharedTx at its default.
func (b *bench) withoutSharing() string {
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for i, file := range []string{"order/internal/httpapi/routes.go", "summary/main.go", "notification/main.go"} {
		path, edited := must(filepath.Abs("../services/"+file)), filepath.Join(b.dir, fmt.Sprint("unshared", i, ".go"))
		before, after, found := bytes.Cut(must(os.ReadFile(path)), []byte("SharedTx: true"))
		if !found {
			check(fmt.Errorf("%s does not ask for SharedTx", path))
		}
		check(os.WriteFile(edited, fmt.Appendf(nil, "%sSharedTx: false%s", before, after), 0o644))
		overlay.Replace[path] = edited
	}
	path := filepath.Join(b.dir, "overlay.json")
	check(os.WriteFile(path, must(json.Marshal(overlay)), 0o644))
	return path
}
