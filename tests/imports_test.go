package tests

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
)

const module = "example.com/orderflow"

func TestImportsPointOneWay(t *testing.T) {
	// Each rule is about production code: a package that matches from may not import, or with deep even
	// depend on, one that matches to.
	for _, rule := range []struct {
		from, except, to string
		deep             bool
	}{
		{from: "^pkg/(messaging|jobs|loop|web)", to: "^(pkg/(service|events)|services|api|db/migrations/[^mj])", deep: true},
		{from: "^(pkg|internal|cmd|dev)/", to: "^(services|examples)/"},
		{from: "^examples/", to: "^(internal|services|dev|db)/"},
		{from: "^internal/", to: "^pkg/", deep: true},
		{from: "^(pkg|internal|services|cmd/orderctl)", to: "^dev/|testcontainers|testify", deep: true},
		{from: "^dev/testkit", to: "^(pkg/events|api)$", deep: true},
		{from: ".", except: "^(pkg/messaging/internal/broker|dev/testkit)$", to: "amqp091"},
		{from: "^cmd/orderctl", to: "^pkg/messaging|amqp091", deep: true},
	} {
		cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+map[bool]string{true: "Deps", false: "Imports"}[rule.deep]+` " "}}`, "./...")
		cmd.Dir = testkit.Root(t)
		output, err := cmd.Output()
		require.NoError(t, err)
		checked, forbidden := 0, regexp.MustCompile(rule.to)
		for line := range strings.Lines(strings.ReplaceAll(string(output), module+"/", "")) {
			names := strings.Fields(line)
			if !regexp.MustCompile(rule.from).MatchString(names[0]) || rule.except != "" && regexp.MustCompile(rule.except).MatchString(names[0]) {
				continue
			}
			checked++
			for _, imported := range names[1:] {
				assert.NotRegexp(t, forbidden, imported, "imported by %s", names[0])
			}
		}
		assert.Positive(t, checked, rule.from)
	}
}
