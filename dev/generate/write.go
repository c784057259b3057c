package generate

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"example.com/orderflow/internal/manifest"
)

const (
	subscriptionsFile = "pkg/events/subscriptions.go"
	composeFile       = "docker-compose.yml"
	clusterFile       = "deploy/cluster/compose.yml"
	kubernetesFolder  = "deploy/kubernetes"
)

// The store templates are sqlc's own output, so that nobody waits for sqlc to compile. A test holds them to it.
//
//go:embed templates
var templates embed.FS

// insertion adds text to an existing file, at the empty group in a pattern.
type insertion struct{ file, at, text string }

func insertions() []insertion {
	const end = `()\z`
	const target = "      - {targets: [\"{{.Name}}:9080\"], labels: {service: \"{{.Name}}\"}}\n"
	return []insertion{
		{manifest.File, `(?m)^services:.*\n(?:[ #].*\n|\n)*()`, `{{template "manifest.tmpl" .}}`},
		{subscriptionsFile, `(?s)const \(.*?\n()\)`, "{{.QueueConst}} = \"{{.Queue}}\"\n"},
		{subscriptionsFile, `(?s)return \[\]messaging.Subscription{.*?\n()\t}`, `{{template "subscriptions.tmpl" .}}`},
		{composeFile, `(?s)create-databases.sh\]\s+command: \[.*?()\]`, ", \"{{.Name}}\""},
		{composeFile, `\n()volumes:\n`, `{{template "compose.tmpl" .}}` + "\n"},
		{"sqlc.yaml", end, `{{template "sqlc.tmpl" .}}`},

		// A repository need not have the files under deploy.
		{clusterFile, `OPS_SERVICES: ()`, "{{.Name}}=dns+http://{{.Name}}:9080,"},
		{clusterFile, end, "  \"{{.Name}}\": {<<: *replicated, ports: !override [\"127.0.0.1::8080\"]}\n"},
		{"deploy/cluster/prometheus.yml", `names:\n()`, "          - \"{{.Name}}\"\n"},
		{"deploy/cluster/prometheus.yml", end, target},
		{"deploy/monitoring/prometheus.yml", end, target},
		{kubernetesFolder + "/ops/kustomization.yaml", `OPS_SERVICES\s+value: ()`, "{{.Name}}=dns+http://{{.Name}}-admin:9080,"},
		{kubernetesFolder + "/kustomization.yaml", end, "  - \"{{.Name}}\"\n"},
	}
}

// newFiles maps the path of each new file to its template.
func (p Plan) newFiles() map[string]string {
	service := "services/" + p.Name
	files := map[string]string{
		service + "/main.go":                               "main",
		service + "/main_test.go":                          "test",
		service + "/internal/handlers/handlers.go":         "handlers",
		service + "/internal/store/db.go":                  "store_db",
		service + "/internal/store/models.go":              "store_models",
		service + "/internal/store/records.sql.go":         "store_records",
		"db/migrations/" + p.Name + "/embed.go":            "embed",
		"db/migrations/" + p.Name + "/0001_records.up.sql": "migration",
		"db/queries/" + p.Name + "/records.sql":            "queries",
	}
	if p.Workflow {
		files = map[string]string{
			service + "/main.go": "workflow_main", service + "/rules.go": "workflow_rules", service + "/rules_test.go": "workflow_test",
		}
	}
	if p.exists(kubernetesFolder) {
		files[kubernetesFolder+"/"+p.Name+"/kustomization.yaml"] = "kubernetes"
	}
	if p.Job != "" {
		files[service+"/internal/handlers/job.go"] = "job"
	}
	if event := p.Publishes(); event != nil {
		files["pkg/events/"+event.Exchange+".go"] = "event"
	}
	return files
}

// Write adds the service, and lists the files that it wrote. It works all of them out before it writes any.
func (p Plan) Write() (written []string, err error) {
	files, err := p.render()
	if err != nil {
		return nil, err
	}
	written = slices.Sorted(maps.Keys(files))
	for _, path := range written {
		full := filepath.Join(p.root, path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(full), 0o755), os.WriteFile(full, []byte(files[path]), 0o644))
	}
	return written, err
}

// render returns the contents of the files that are new or changed, by path.
func (p Plan) render() (files map[string]string, err error) {
	expand := func(source string) string {
		var out strings.Builder
		all := template.Must(template.ParseFS(templates, "templates/*"))
		err = errors.Join(err, template.Must(all.New("").Parse(source)).Execute(&out, p))
		return out.String()
	}
	files = map[string]string{}
	for path, name := range p.newFiles() {
		files[path] = expand(`{{template "` + name + `.tmpl" .}}`)
	}
	for _, in := range insertions() {
		isForHandlers := in.file == subscriptionsFile || in.file == "sqlc.yaml"
		if p.Workflow && isForHandlers || strings.HasPrefix(in.file, "deploy/") && !p.exists(in.file) {
			continue
		}
		content := cmp.Or(files[in.file], strings.TrimSuffix(strings.ReplaceAll(p.read(in.file), "\r\n", "\n"), "\n")+"\n")
		at := regexp.MustCompile(in.at).FindStringSubmatchIndex(content)
		if at == nil || !p.exists(in.file) {
			return nil, fmt.Errorf("%s does not have the place where a service is added (%s)", in.file, in.at)
		}
		files[in.file] = content[:at[2]] + expand(in.text) + content[at[2]:]
	}
	if _, err := manifest.Parse([]byte(files[manifest.File])); err != nil {
		return nil, fmt.Errorf("%s needs its services as a list that is indented by two spaces: %w", manifest.File, err)
	}
	for path, content := range files {
		if strings.HasSuffix(path, ".go") {
			formatted, formatErr := format.Source([]byte(content))
			files[path], err = string(formatted), errors.Join(err, formatErr)
		}
	}
	return files, err
}
