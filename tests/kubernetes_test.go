//go:build faults

package tests

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
)

// apiServer starts one with no nodes, and returns a kubectl for it.
func apiServer(t *testing.T) func(input string, args ...string) (string, error) {
	var ports stack.Ports
	t.Cleanup(ports.Release)
	dir, token := t.TempDir(), rand.Text()
	etcd, peer, port := "http://"+stack.Addr(ports.Next()), "http://"+stack.Addr(ports.Next()), ports.Next()
	cert, key, _ := certificate(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tokens"), []byte(token+",test,test,system:masters\n"), 0o600))
	launch(t, "etcd", "--data-dir="+filepath.Join(dir, "etcd"), "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	launch(t, "kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--endpoint-reconciler-type=none", "--tls-cert-file="+cert, "--tls-private-key-file="+key, "--token-auth-file="+filepath.Join(dir, "tokens"),
		"--authorization-mode=RBAC", "--service-account-issuer=test", "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--service-cluster-ip-range=10.96.0.0/24")

	path, err := stack.Find("kubectl")
	require.NoError(t, err)
	kubectl := func(input string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), path, append([]string{
			"--server=https://" + stack.Addr(port), "--certificate-authority=" + cert, "--token=" + token, "--namespace=orderflow",
		}, args...)...)
		cmd.Stdin, cmd.Env = strings.NewReader(input), []string{"HOME=" + dir}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	testkit.Await(t, "the API server", "ok", func() string { output, _ := kubectl("", "get", "--raw=/readyz"); return output })
	return kubectl
}

func TestKubernetesAdmitsTheBaseAtTheRestrictedLevel(t *testing.T) {
	t.Parallel()
	try := apiServer(t)
	kubectl := func(input string, args ...string) string {
		output, err := try(input, args...)
		require.NoError(t, err, output)
		return output
	}
	kubectl("", "apply", "--warnings-as-errors", "--validate=strict", "--kustomize=../deploy/kubernetes")
	kubectl("", "kustomize", "../deploy/kubernetes/operators")
	kubectl("", "create", "serviceaccount", "default")

	// No controller runs, so make the pods that they would.
	var workloads struct {
		Items []struct {
			Metadata struct{ Name string }
			Spec     struct {
				Template struct{ Spec json.RawMessage }
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(kubectl("", "get", "deployments,jobs", "--output=json")), &workloads))
	require.Len(t, workloads.Items, 2*len(stack.CaseStudy().Services))
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": %q}, "spec": %s}`
	for _, workload := range workloads.Items {
		name, spec := workload.Metadata.Name, string(workload.Spec.Template.Spec)
		kubectl(fmt.Sprintf(pod, name, spec), "create", "--filename=-")
		output, _ := try(fmt.Sprintf(pod, name+"-root", strings.Replace(spec, `"runAsUser": 65532`, `"runAsUser": 0`, 1)), "create", "--filename=-")
		assert.Contains(t, output, `violates PodSecurity "restricted`)

		help, err := exec.Command(testkit.Binary(t, name[:strings.LastIndex(name, "-")]), "--help").Output()
		require.NoError(t, err)
		for _, setting := range regexp.MustCompile(`"name": "([A-Z_]+?)(_FILE)?"`).FindAllStringSubmatch(spec, -1) {
			assert.Contains(t, string(help), "  "+setting[1], name)
		}
	}
	assert.Regexp(t, `^(settings-\w+ )+$`, kubectl("", "get", "deployments", "--output=jsonpath={..configMapRef.name} "))
}
