package starter_test

import (
	"io/fs"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/starter"
)

// TestNewRepositoryRunsAndTakesLaterFixes, among the slow tests, builds and runs one.
func TestNewRepositoryNamesNothingOfTheCaseStudy(t *testing.T) {
	dir := t.TempDir()
	_, err := starter.Request{From: "../..", Module: "example.org/team/shop", Service: "parcel-post"}.Lay(dir)
	require.NoError(t, err)

	named := regexp.MustCompile(`(?i).*(example.com/orderflow|\borders\b|\ban order\b|order[._-](created|updated|summary|id)|ordertest|` +
		`\bnotification|summaries|\bemails\b|mailpit|smtp|checkout example|examples/|@service@).*`)
	files := os.DirFS(dir)
	require.NoError(t, fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		if content, _ := fs.ReadFile(files, path); path != "go.mod" && path != "go.sum" { // which go mod tidy sees to
			assert.Empty(t, named.FindAllString(string(content), -1), path)
		}
		return err
	}))
}
