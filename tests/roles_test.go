package tests

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/web"
)

// ask follows no redirect and reads no body, since a tail has no end.
func ask(t *testing.T, method, url, form string, header http.Header) (int, http.Header) {
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(form))
	require.NoError(t, err)
	request.Header = header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode, response.Header
}

func session(t *testing.T, opsURL, form string) http.Header {
	status, header := ask(t, "POST", opsURL+"/login", form, http.Header{})
	require.Equal(t, 303, status)
	cookie, attributes, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	assert.Contains(t, attributes, "HttpOnly")
	return http.Header{"Cookie": {cookie}}
}

func TestEveryRouteForEveryRole(t *testing.T) {
	s := newSystem(t, "OPS_VIEWERS=vera:looks", "OPS_PROXY_FROM=127.0.0.1", "OPS_PROXY_OPERATORS=sre", "OPS_PROXY_VIEWERS=support")
	watchOnly(s, "summary")
	s.Up("summary", "ops")
	ops := s.Service("ops")
	proxied := func(group string) http.Header {
		return http.Header{"X-Forwarded-Email": {"p@example.com"}, "X-Forwarded-Groups": {group}}
	}
	const allowed = 0
	roles := []struct {
		header      http.Header
		read, write int
	}{
		{http.Header{}, 401, 401}, {http.Header{"Cookie": {"ops_session=made-up"}}, 401, 401}, {proxied("sales"), 403, 403},
		{web.BasicAuth("vera", "looks"), allowed, 403}, {session(t, ops.URL, "name=vera&password=looks"), allowed, 403}, {proxied("support"), allowed, 403},
		{web.BasicAuth("admin", "admin"), allowed, allowed}, {session(t, ops.URL, "name=admin&password=admin"), allowed, allowed}, {proxied("sre"), allowed, allowed},
	}
	// Every route has a series from the start.
	routes := regexp.MustCompile(`http_requests_total{code="5xx",method="(\w+)",route="(.*)"}`).FindAllStringSubmatch(testkit.Do(t, "GET", ops.AdminURL+"/metrics", "").Body, -1)
	require.Greater(t, len(routes), 35)
	for _, route := range routes {
		method, path := route[1], strings.ReplaceAll(route[2], "{id}", "1")
		if slices.Contains([]string{"/login", "/logout", "/openapi.yaml", "/static/*"}, path) {
			continue
		}
		for i, role := range roles {
			status, _ := ask(t, method, ops.URL+path, "", role.header)
			if want := map[string]int{"GET": role.read, "POST": role.write}[method]; want != allowed {
				assert.Equal(t, want, status, "%s %s as role %d", method, path, i)
			} else {
				assert.NotContains(t, []int{401, 403, 405, 500}, status, "%s %s as role %d", method, path, i)
			}
		}
	}
}

func TestSessionWorksOnEveryReplicaUntilItsLogout(t *testing.T) {
	s := newSystem(t)
	s.Up("ops")
	first, second := s.Service("ops").URL, s.Prepare("ops", 1)
	require.NoError(t, second.Start(t.Context()))
	cookie := session(t, first, "name=admin&password=admin")
	status, _ := ask(t, "GET", second.URL+"/audit", "", cookie)
	assert.Equal(t, 200, status)
	earlier := cookie.Clone()
	_, again := ask(t, "POST", first+"/login", "name=admin&password=admin", earlier)
	cookie.Set("Cookie", strings.Split(again.Get("Set-Cookie"), ";")[0])
	status, _ = ask(t, "GET", second.URL+"/audit", "", earlier)
	assert.Equal(t, 401, status, "logging in again ends the earlier session")
	ask(t, "POST", first+"/logout", "", cookie)
	cookie.Set("Accept", "text/html")
	_, header := ask(t, "GET", second.URL+"/audit?actor=a", "", cookie)
	assert.Equal(t, "/login?next=%2Faudit%3Factor%3Da", header.Get("Location"))

	for next, want := range map[string]string{"/audit?actor=a": "/audit?actor=a", "//elsewhere.example/x": "/", `/\elsewhere.example`: "/elsewhere.example"} {
		_, header := ask(t, "POST", first+"/login", "name=admin&password=admin&next="+next, http.Header{})
		assert.Equal(t, want, header.Get("Location"))
	}
	testkit.Await(t, "being slowed", 429, func() int {
		status, _ := ask(t, "POST", first+"/login", "name=admin&password=guess", http.Header{})
		return status
	})
	testkit.Await(t, "the right password", 200, func() int { return testkit.Do(t, "GET", first+"/audit", "", asAdmin).Status })
}
