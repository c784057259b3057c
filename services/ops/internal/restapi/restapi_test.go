package restapi_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/services/ops/internal/login"
	"example.com/orderflow/services/ops/internal/opstest"
	"example.com/orderflow/services/ops/internal/restapi"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestViewerMayOnlyLookAndNoOtherSiteMayAct(t *testing.T) {
	settings := login.Settings{Users: "ada:secret", Viewers: "bob:secret"}
	gate, err := login.New(settings, "token", opstest.New(t).Directory.DB)
	require.NoError(t, err)
	handler := restapi.Protect(restapi.Admit(gate, restapi.RefuseProgram)(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	status := func(method, name, site string) int {
		request, answer := httptest.NewRequest(method, "/", nil), httptest.NewRecorder()
		request.SetBasicAuth(name, "secret")
		request.Header.Set("Sec-Fetch-Site", site)
		handler.ServeHTTP(answer, request)
		return answer.Code
	}
	assert.Equal(t, http.StatusOK, status("GET", "bob", "same-origin"))
	assert.Equal(t, http.StatusForbidden, status("POST", "bob", "same-origin"))
	assert.Equal(t, http.StatusOK, status("POST", "ada", "same-origin"))
	assert.Equal(t, http.StatusForbidden, status("POST", "ada", "cross-site"))
	assert.Equal(t, http.StatusUnauthorized, status("GET", "eve", "same-origin"))
}
