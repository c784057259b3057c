package console_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/console"
	"example.com/orderflow/services/ops/internal/held"
	"example.com/orderflow/services/ops/internal/jobdesk"
	"example.com/orderflow/services/ops/internal/login"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/restapi"
	"example.com/orderflow/services/ops/internal/stuck"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestJobsErrorStaysTextOnThePage(t *testing.T) {
	o := opstest.New(t)
	o.Answer("/jobs/stuck", `{"items": [{"id": "a", "kind": "charge", "error": "<script>alert(1)</script>\u202e"}]}`)
	gate, err := login.New(login.Settings{Users: "ada:secret"}, "token", o.Directory.DB)
	require.NoError(t, err)
	router := web.NewRouter()
	parts := restapi.Parts{Stuck: &stuck.Desk{Directory: o.Directory}, Held: &held.Desk{Directory: o.Directory}, Jobs: &jobdesk.Desk{Directory: o.Directory}}
	parts.Operations = &operations.Desk{}
	console.Mount(router, parts, gate)

	request, answer := httptest.NewRequest(http.MethodGet, "/stuck", nil), httptest.NewRecorder()
	request.SetBasicAuth("ada", "secret")
	router.ServeHTTP(answer, request)
	assert.Contains(t, answer.Body.String(), `&lt;script&gt;alert(1)&lt;/script&gt;\u202e`)
	assert.NotContains(t, answer.Body.String(), "<script>alert")
}
