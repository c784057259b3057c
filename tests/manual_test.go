package tests

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md", "../CHANGELOG.md") {
		pages[path] = read(t, path)
	}
	return pages
}

func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	for path, page := range manual(t) {
		prose := regexp.MustCompile("(?s)```.*?```|`.*?`").ReplaceAllString(page, "")
		for _, link := range matches(`\]\(([^):]+)\)`, prose) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(path), cmp.Or(file, filepath.Base(path)))
			if _, err := os.Stat(target); !assert.NoError(t, err, path) || anchor == "" {
				continue
			}
			headings := strings.ToLower(strings.Join(matches(`(?m)^#+ (.*)$`, read(t, target)), "\n"))
			anchors := strings.ReplaceAll(regexp.MustCompile(`[^\w \n-]`).ReplaceAllString(headings, ""), " ", "-")
			assert.Contains(t, strings.Fields(anchors), anchor, "%s links to %s", path, link)
		}
	}
}

func TestEveryTestThatTheManualNamesExists(t *testing.T) {
	all, err := exec.Command("grep", "-rhoE", "--include=*_test.go", `^func Test\w+`, "..").Output()
	require.NoError(t, err)
	for path, page := range manual(t) {
		for _, name := range matches("`(Test\\w+)`", page) {
			assert.True(t, bytes.Contains(all, []byte(name+"\n")), "%s names %s", path, name)
		}
	}
}

func TestEveryExportedNameIsInTheManualAndEveryFunctionInAnExample(t *testing.T) {
	everything := strings.Join(slices.Collect(maps.Values(manual(t))), "\n")
	code := strings.Join(matches("(?s)(```.*?```|`.*?`)", everything), "\n")
	var examples string
	for _, pattern := range []string{"../pkg/*/example*_test.go", "../pkg/*/*/example*_test.go"} {
		files, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, file := range files {
			examples += read(t, file)
		}
	}
	calledByOthers := []string{"String", "Error", "LogValue", "MarshalText", "UnmarshalText", "UnmarshalJSON", "JobKind", "MessageName", "IsNotice",
		"Wiring", "Wrap", "OnlySchedules"}
	for _, library := range []string{
		"messaging", "messaging/messagingtest", "jobs", "jobs/jobstest", "workflow", "workflow/workflowtest", "web", "web/idempotent", "web/webhook", "loop", "service",
	} {
		files, err := filepath.Glob("../pkg/" + library + "/*.go")
		require.NoError(t, err)
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
			for _, name := range matches(`(?m)^(?:func|type|var|const) ([A-Z]\w*)`, read(t, file)) {
				assert.True(t, regexp.MustCompile(`\b`+name+`\b`).MatchString(code), "%s exports %s", file, name)
			}
			for _, name := range matches(`(?m)^func (?:\(\w* ?\*?[A-Z][^)]*\) )?([A-Z]\w*)`, read(t, file)) {
				isShown := regexp.MustCompile(`\.` + name + `[([)]`).MatchString(examples)
				assert.True(t, isShown || slices.Contains(calledByOthers, name), "no example calls %s, of %s", name, file)
			}
		}
	}
}

func TestReadmeShowsCodeThatRuns(t *testing.T) {
	for page, source := range map[string]string{
		"../README.md":               "readme/readme_test.go",
		"../docs/workflows.md":       "../pkg/workflow/example_test.go",
		"../docs/children.md":        "../pkg/workflow/example_family_test.go",
		"../docs/schedules.md":       "../pkg/jobs/jobstest/example_test.go",
		"../docs/http.md":            "../pkg/web/webhook/example_test.go",
		"../docs/other-languages.md": "../examples/python/consumer.py",
	} {
		blocks := matches("(?s)```(?:go|python)\n(.*?)```", read(t, page))
		require.NotEmpty(t, blocks)
		for _, block := range blocks {
			assert.Contains(t, read(t, source), block)
		}
	}
}
