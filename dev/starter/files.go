package starter

import (
	"io/fs"
	"slices"
	"strings"
)

// Each of these is a file, or a folder with all that is in it.
const (
	taken = `
		.dockerignore .env.example .gitattributes .github .gitignore .golangci.yml Dockerfile docker-compose.yml go.mod go.sum sqlc.yaml
		api/admin.yaml api/api.go api/ops.yaml cmd/devctl cmd/orderctl internal
		db/migrations/jobs db/migrations/messaging db/migrations/ops db/queries/jobs db/queries/messaging db/queries/ops db/queries/server
		deploy/cluster deploy/create-databases.sh deploy/monitoring
		deploy/kubernetes/kustomization.yaml deploy/kubernetes/namespace.yaml deploy/kubernetes/network.yaml
		deploy/kubernetes/operators deploy/kubernetes/ops deploy/kubernetes/service
		dev/generate dev/proxy dev/stack dev/testkit dev/withservers
		pkg/jobs pkg/loop pkg/messaging pkg/service pkg/web scripts/compose scripts/run-compose scripts/service services/ops`
	leftOut = `
		.github/pull_request_template.md cmd/devctl/chaos.go cmd/devctl/init.go cmd/orderctl/import.go dev/stack/example.go dev/stack/mail.go
		dev/testkit/mail.go dev/testkit/smtp.go services/ops/internal/fleet/emails.go`
)

type file struct {
	content string
	mode    fs.FileMode
}

func read(source fs.FS) (map[string]file, error) {
	files := map[string]file{}
	for _, root := range strings.Fields(taken) {
		err := fs.WalkDir(source, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || slices.Contains(strings.Fields(leftOut), path) {
				return err
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			content, err := fs.ReadFile(source, path)
			files[path] = file{string(content), info.Mode().Perm() | 0o200}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
