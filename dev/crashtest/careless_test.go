package crashtest_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/crashtest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func billing(mistake, only string) crashtest.Flow {
	return crashtest.Flow{
		Programs: []stack.Entry{{Name: "billing", Package: "./dev/crashtest/testdata/billing"}},
		Env:      []string{"MISTAKE=" + mistake},
		Only:     only,
		Run: func(ctx context.Context, w *crashtest.World) error {
			_, err := w.Send(ctx, "billing", http.MethodPost, "/invoices", `{"provider": "$OUTSIDE_URL"}`)
			return err
		},
	}
}

func run(t *testing.T, flow crashtest.Flow) (crashtest.Report, error) {
	return crashtest.Run(t.Context(), testkit.NewSystemWithoutBroker(t).Endpoints, flow)
}

func TestEachMistakeIsToldAsAStory(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ mistake, point, story string }{
		{"writes outside", "billing: INSERT INTO receipts (1st)", "billing is killed after `INSERT INTO receipts` \\(1st\\) is carried out.*" +
			`receives invoice.issued, and runs INSERT INTO receipts outside the message's transaction\..*billing is killed, and starts again\..*` +
			`receives invoice.issued again.*receipts has 2 rows\. The clean run has 1\.`},
		{"calls from a handler", "billing: COMMIT of INSERT INTO messaging_inbox (1st)",
			`calls POST /charges at the outside with no key.*is killed.*with no key.*keys of POST /charges to the outside number 2\. The clean run has 1\.`},
		{"new key", "billing: POST /charges to the outside (1st)",
			`calls POST /charges at the outside\b.*is killed.*under a new key.*keys of POST /charges to the outside number 2\. The clean run has 1\.`},
		{"ignores the key", "billing: POST /invoices (1st)",
			`runs INSERT INTO invoices.*is killed.*runs INSERT INTO invoices.*invoices has 2 rows\. The clean run has 1\.`},
		{"publishes after the commit", "billing: INSERT INTO messaging_outbox (1st)",
			`runs INSERT INTO invoices, and commits.*is killed.*receipts has 0 rows\. The clean run has 1\.`},
	} {
		t.Run(c.mistake, func(t *testing.T) {
			t.Parallel()
			report, err := run(t, billing(c.mistake, c.point))
			require.NoError(t, err)
			t.Cleanup(func() { _ = os.RemoveAll(filepath.Dir(report.Logs)) })
			isTheStory := regexp.MustCompile("(?s)" + c.story)
			told := slices.IndexFunc(report.Failed, func(f crashtest.Failure) bool { return isTheStory.MatchString(f.Story) })
			require.GreaterOrEqual(t, told, 0, "%+v", report)
			assert.Equal(t, c.point, report.Failed[told].Point)
		})
	}
}

func TestCorrectedServicePassesAtEveryPoint(t *testing.T) {
	t.Parallel()
	crashtest.Test(t, billing("", ""))
}

func TestFlowThatCannotBeComparedNamesTheColumn(t *testing.T) {
	t.Parallel()
	flow := billing("random column", "")
	_, err := run(t, flow)
	require.ErrorContains(t, err, "ignore: [invoices.token]")

	flow.Ignore, flow.Sample = []string{"invoices.token"}, 1
	crashtest.Test(t, flow)
}

func TestOwnCheckAndUnknownPointFail(t *testing.T) {
	t.Parallel()
	flow := billing("", "")
	flow.Check = func(context.Context, *crashtest.World) error { return errors.New("the books do not balance") }
	_, err := run(t, flow)
	require.ErrorContains(t, err, "the books do not balance")

	_, err = run(t, billing("", "billing: INSERT INTO nothing (1st)"))
	require.ErrorContains(t, err, "billing: INSERT INTO receipts (1st)")
}
