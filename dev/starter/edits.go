package starter

import (
	"embed"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"regexp"
	"strings"
)

// own holds the files that the new repository has in place of this one's.
//
//go:embed all:own
var own embed.FS

// change takes the case study out of a file. It drops each line that matches drop, with the comment above it and the
// block under it, and then replaces each pattern in swaps with the text that follows it.
type change struct {
	file, drop string
	swaps      []string
}

func changes() []change {
	const caseStudy = `order|notification|summary`
	const servicesOfOps = `order=\S+`
	return []change{
		{".dockerignore", `examples`, nil},
		{".env.example", "", []string{`(?m)^# (ORDER|NOTIFICATION|SUMMARY|SMTP|MAILPIT)_.*\n`, "", "docs/", "Orderflow's docs/"}},
		{".github/workflows/ci.yml", `- run: go run`, []string{`\[test, .*\]`, "[test, lint, smoke]", `(?m)^ +with:\n +fetch-depth.*\n`, ""}},
		{".golangci.yml", `^run:`, nil},
		{"api/admin.yaml", `^  /emails/|^    FailedEmail`, []string{`, and only notification the email routes`, ""}},
		{"api/api.go", `(Order|Summary|Notification) string`, nil},
		{"cmd/devctl/dev.go", `Example|Mailpit|SMTP`, nil},
		{"cmd/devctl/main.go", `drill|chaosCommand|initCommand|mailpit`, []string{`tests it under faults, `, ""}},
		{"cmd/orderctl/main.go", `importCommand|"import"`, []string{`: to the ops service, and .*`, ", to the ops service.", `, "API_TOKEN"`, ""}},
		{"cmd/orderctl/mend.go", "", []string{`name:"order" aliases:"aggregate" `, "", `, such as an order's`, ""}},
		{"deploy/cluster/compose.yml", `^  (` + caseStudy + `):`, []string{servicesOfOps, "", `port order`, "port ops"}},
		{"deploy/cluster/prometheus.yml", `- (\{targets: \[")?(` + caseStudy + `)\b`, nil},
		{"deploy/kubernetes/kustomization.yaml", `- (` + caseStudy + `)$`, nil},
		{"deploy/kubernetes/ops/kustomization.yaml", "", []string{servicesOfOps, ""}},
		{"deploy/monitoring/alerts.yml", `alert: EmailsFailing`, nil},
		{"deploy/monitoring/alerts_test.yml", "", []string{`  - interval: 1m\n.*notification_emails.*\n(    .*\n)+`, "", `\border\b`, "shop"}},
		{"deploy/monitoring/grafana/orderflow.json", "", []string{`,\n.*"Idempotency".*\n.*"Emails".*`, "", "HTTP and email", "HTTP"}},
		{"deploy/monitoring/prometheus.yml", `\["(` + caseStudy + `):`, nil},
		{"dev/generate/templates/test.tmpl", "", []string{
			`(?s)\{\{if eq \$on.Exchange "order"\}\}\t.*?\{\{end\}\}`, "", `\{ \{\{- if eq .*`, `{ID: "a"}`,
		}},
		{"dev/stack/programs.go", `"(mailpit|pgbouncer|promtool|oauth2-proxy|kube-apiserver|kubectl|etcd|chromium)",`, nil},
		{"dev/stack/servers.go", `Mailpit|SMTP`, nil},
		{"dev/stack/system.go", `Provider|SMTP|exampleEnv`, nil},
		{"dev/testkit/containers.go", `mailpit`, nil},
		{"dev/testkit/servers.go", `MAILPIT`, []string{`"./examples/checkout/", `, ""}},
		{"dev/testkit/system.go", `Provider`, nil},
		{"docker-compose.yml", `^  (mailpit|` + caseStudy + `):`, []string{`\[order, notification, summary, `, "[", servicesOfOps, ""}},
		{"scripts/run-compose", `Mailpit|^if \[ \$# -gt 0`, []string{`# An argument names.*\n`, "", `Place an order`, "Try", `  curl .*`, `  curl -X POST http://$$("$$compose" port @service@ 8080)/things`}},
		{"services/ops/internal/console/pages/layout.html", "", []string{"Order, message", "Aggregate, message"}},
		{"services/ops/internal/fleet/stuck.go", `[fF]ailedEmails`, nil},
		{"sqlc.yaml", `column: orders`, []string{`  - engine: postgresql\n    schema: (tests|examples|db/migrations/(` + caseStudy + `)).*\n(    .*\n)+`, ""}},
	}
}

func (r Request) edit(files map[string]file, oldModule string) (err error) {
	for _, c := range changes() {
		f := files[c.file]
		var changeErr error
		f.content, changeErr = c.apply(f.content)
		files[c.file], err = f, errors.Join(err, changeErr)
	}
	err = errors.Join(err, addOwn(files))

	names := strings.NewReplacer(oldModule, r.Module, "@service@", r.Service, "@module@", r.Module)
	for path, f := range files {
		f.content = names.Replace(f.content)
		if strings.HasSuffix(path, ".go") {
			formatted, formatErr := format.Source([]byte(f.content))
			if f.content = string(formatted); formatErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", path, formatErr))
			}
		}
		files[path] = f
	}
	return err
}

func addOwn(files map[string]file) error {
	return fs.WalkDir(own, "own", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := own.ReadFile(path)
		f := file{string(content), 0o644}
		if strings.HasPrefix(f.content, "#!") {
			f.mode = 0o755
		}
		files[strings.TrimSuffix(strings.TrimPrefix(path, "own/"), ".txt")] = f
		return err
	})
}

// apply fails if a pattern finds nothing: the file has changed, and this list has to follow.
func (c change) apply(content string) (string, error) {
	stale := func(pattern string) error { return fmt.Errorf("%s no longer has %s", c.file, pattern) }
	if c.drop != "" {
		kept := dropBlocks(content, regexp.MustCompile(c.drop))
		if kept == content {
			return content, stale(c.drop)
		}
		content = kept
	}
	for i := 0; i < len(c.swaps); i += 2 {
		pattern := regexp.MustCompile(c.swaps[i])
		if !pattern.MatchString(content) {
			return content, stale(c.swaps[i])
		}
		content = pattern.ReplaceAllString(content, c.swaps[i+1])
	}
	return content, nil
}

var (
	comment = regexp.MustCompile(`^\s*(//|#)`)
	closer  = regexp.MustCompile(`^\s*([})]+,?|fi)$`)
)

func dropBlocks(content string, head *regexp.Regexp) string {
	var kept []string
	lines := strings.Split(content, "\n")
	for i := 0; i < len(lines); i++ {
		if !head.MatchString(lines[i]) || comment.MatchString(lines[i]) {
			kept = append(kept, lines[i])
			continue
		}
		for len(kept) > 0 && comment.MatchString(kept[len(kept)-1]) {
			kept = kept[:len(kept)-1]
		}
		i = endOfBlock(lines, i)
		if twoBlanks := i+1 < len(lines)-1 && lines[i+1] == "" && len(kept) > 0 && kept[len(kept)-1] == ""; twoBlanks {
			i++
		}
	}
	return strings.Join(kept, "\n")
}

func endOfBlock(lines []string, head int) int {
	indent := func(i int) int { return len(lines[i]) - len(strings.TrimLeft(lines[i], " \t")) }
	end := head
	for end+1 < len(lines) && indent(end+1) > indent(head) {
		end++
	}
	if end > head && end+1 < len(lines) && closer.MatchString(lines[end+1]) {
		end++
	}
	return end
}
