package generate

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"
)

const (
	subscriptionsFile = "pkg/events/subscriptions.go"
	catalogFile       = "dev/stack/catalog.go"
	composeFile       = "docker-compose.yml"
	clusterFile       = "deploy/cluster/compose.yml"

	remindEvery = 15 * time.Second
)

//go:embed templates
var templates embed.FS

// insertion adds text to an existing file, at the empty group in a pattern.
type insertion struct{ file, at, text string }

func insertions() []insertion {
	const end = `()\z`
	const target = "      - {targets: [\"{{.Name}}:9080\"], labels: {service: \"{{.Name}}\"}}\n"
	return []insertion{
		{subscriptionsFile, `(?s)const \(.*?\n()\)`, "{{.QueueConst}} = \"{{.Queue}}\"\n"},
		{subscriptionsFile, `(?s)return \[\]messaging.Subscription{.*?\n()\t}`, "{{range .On}}{Queue: {{$.QueueConst}}, Exchange: {{.ExchangeConst}}, Pattern: \"{{.Type}}\"},\n{{end}}"},
		{catalogFile, `(?s)return \[\]Entry{.*?\n()\t}`, "{\"{{.Name}}\", {{.Port}}},\n"},
		{composeFile, `(?s)create-databases.sh\]\s+command: \[.*?()\]`, ", \"{{.Name}}\""},
		{composeFile, `OPS_SERVICES: ()`, "{{.Name}}=http://{{.Name}}:9080{{if not .Own}},{{end}}"},
		{clusterFile, `OPS_SERVICES: ()`, "{{.Name}}=dns+http://{{.Name}}:9080{{if not .Own}},{{end}}"},
		{"deploy/kubernetes/ops/kustomization.yaml", `OPS_SERVICES\s+value: ()`, "{{.Name}}=dns+http://{{.Name}}-admin:9080{{if not .Own}},{{end}}"},
		{"deploy/kubernetes/kustomization.yaml", end, "  - \"{{.Name}}\"\n"},
		{"deploy/cluster/prometheus.yml", `names:\n()`, "          - \"{{.Name}}\"\n"},
		{"deploy/cluster/prometheus.yml", end, target},
		{composeFile, `\n()volumes:\n`, `{{template "compose.tmpl" .}}` + "\n"},
		{clusterFile, end, "  \"{{.Name}}\": {<<: *replicated, ports: !override [\"127.0.0.1::8080\"]}\n"},
		{"deploy/monitoring/prometheus.yml", end, target},
		{"sqlc.yaml", end, `{{template "sqlc.tmpl" .}}`},
	}
}

// Write adds the service, and lists the files that it wrote. If it fails, it leaves the repository as it was.
func (p Plan) Write(ctx context.Context, progress io.Writer) (written []string, err error) {
	before, after, err := p.render()
	if err != nil {
		return nil, err
	}
	written = slices.Sorted(maps.Keys(after))
	for _, path := range written {
		full := filepath.Join(p.root, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(full), 0o755), os.WriteFile(full, []byte(after[path]), 0o644))
	}
	if err == nil {
		_, _ = fmt.Fprintf(progress, "Wrote %s. Running sqlc, which Go has to compile the first time. That takes a few minutes.\n", p.Name)
		if err = p.runSqlc(ctx, progress); err == nil {
			return written, nil
		}
	}

	for _, path := range append(written, "services/"+p.Name, "db/migrations/"+p.Name, "db/queries/"+p.Name, "deploy/kubernetes/"+p.Name) {
		if original, existed := before[path]; existed {
			err = errors.Join(err, os.WriteFile(filepath.Join(p.root, path), []byte(original), 0o644))
		} else {
			err = errors.Join(err, os.RemoveAll(filepath.Join(p.root, path)))
		}
	}
	return nil, err
}

func (p Plan) runSqlc(ctx context.Context, progress io.Writer) error {
	sqlc := exec.CommandContext(ctx, "go", "tool", "sqlc", "generate")
	sqlc.Dir, sqlc.Stdout, sqlc.Stderr = p.root, progress, progress
	ended := make(chan error)
	go func() { ended <- sqlc.Run() }()
	for began, reminders := time.Now(), time.Tick(remindEvery); ; {
		select {
		case <-reminders:
			_, _ = fmt.Fprintf(progress, "Still compiling sqlc, after %s.\n", time.Since(began).Round(time.Second))
		case err := <-ended:
			if err != nil {
				return fmt.Errorf("sqlc generate: %w", err)
			}
			return nil
		}
	}
}

// render returns the contents of the files that change, as they are and as they will be.
func (p Plan) render() (before, after map[string]string, err error) {
	expand := func(source string) string {
		var out strings.Builder
		err = errors.Join(err, template.Must(template.Must(template.ParseFS(templates, "templates/*")).New("").Parse(source)).Execute(&out, p))
		return out.String()
	}
	created := map[string]string{
		"services/" + p.Name + "/main.go":                       "main",
		"services/" + p.Name + "/main_test.go":                  "test",
		"services/" + p.Name + "/internal/handlers/handlers.go": "handlers",
		"db/migrations/" + p.Name + "/embed.go":                 "embed",
		"db/migrations/" + p.Name + "/0001_records.up.sql":      "migration",
		"db/queries/" + p.Name + "/records.sql":                 "queries",
		"deploy/kubernetes/" + p.Name + "/kustomization.yaml":   "kubernetes",
	}
	if p.Job != "" {
		created["services/"+p.Name+"/internal/handlers/job.go"] = "job"
	}
	if event := p.Publishes(); event != nil {
		created["pkg/events/"+event.Exchange()+".go"] = "event"
	}
	before, after = map[string]string{}, map[string]string{}
	for path, name := range created {
		after[path] = expand(`{{template "` + name + `.tmpl" .}}`)
	}
	for _, in := range insertions() {
		if _, seen := before[in.file]; !seen {
			content, err := os.ReadFile(filepath.Join(p.root, in.file))
			if err != nil {
				return nil, nil, err
			}
			before[in.file], after[in.file] = string(content), string(content)
		}
		content := after[in.file]
		at := regexp.MustCompile(in.at).FindStringSubmatchIndex(content)
		if at == nil {
			return nil, nil, fmt.Errorf("%s no longer has the place where a service is added (%s)", in.file, in.at)
		}
		after[in.file] = content[:at[2]] + expand(in.text) + content[at[2]:]
	}
	for path, content := range after {
		if strings.HasSuffix(path, ".go") {
			formatted, formatErr := format.Source([]byte(content))
			after[path], err = string(formatted), errors.Join(err, formatErr)
		}
	}
	return before, after, err
}
