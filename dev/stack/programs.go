package stack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// program is something that devctl can install.
type program struct{ name, conda, apt, otherwise string }

func programs() []program {
	return []program{
		{"postgres", "postgresql=18", "postgresql", "PostgreSQL 15 or later (brew install postgresql@18)"},
		{"rabbitmq-server", "rabbitmq-server=4.2", "rabbitmq-server", "RabbitMQ 3.10 or later (brew install rabbitmq)"},
		{"mailpit", "mailpit", "", "Mailpit (brew install mailpit, or the binary from https://mailpit.axllent.org)"},
		{"golangci-lint", "golangci-lint", "", "golangci-lint 2 (https://golangci-lint.run)"},
		{"actionlint", "actionlint", "", "actionlint (go install github.com/rhysd/actionlint/cmd/actionlint@latest)"},
		{"pgbouncer", "", "pgbouncer", "PgBouncer (brew install pgbouncer)"},
		{"promtool", "", "prometheus", "Prometheus (brew install prometheus)"},
		{"oauth2-proxy", "oauth2-proxy", "", "oauth2-proxy (brew install oauth2_proxy)"},
		{"kube-apiserver", "kubernetes-server", "", "kube-apiserver, from a Kubernetes release"},
		{"kubectl", "kubernetes-client", "", "kubectl (brew install kubectl)"},
		{"etcd", "etcd", "etcd-server", "etcd (brew install etcd)"},
		{"chromium", "", "chromium", "Chromium, as chromium on PATH"},
	}
}

func programNames() (names []string) {
	for _, p := range programs() {
		names = append(names, p.name)
	}
	return names
}

// toolsDir is where Install puts conda packages. Root's is outside its home, which the account that
// PostgreSQL must run under cannot enter.
func toolsDir() string {
	if dir := os.Getenv("ORDERFLOW_TOOLS"); dir != "" {
		return dir
	}
	if cache, err := os.UserCacheDir(); err == nil && os.Geteuid() != 0 {
		return filepath.Join(cache, "orderflow-tools")
	}
	return "/opt/orderflow-tools"
}

// Find returns the path of an installed program.
func Find(name string) (string, error) {
	// Debian's rabbitmq-server on PATH is a wrapper that switches to the system's account and data.
	dirs := append([]string{filepath.Join(toolsDir(), "bin"), "/usr/lib/rabbitmq/bin"}, filepath.SplitList(os.Getenv("PATH"))...)
	patterns := []string{"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/sbin"}
	for _, homebrew := range []string{cmp.Or(os.Getenv("HOMEBREW_PREFIX"), "/opt/homebrew"), "/usr/local"} { // the second is an Intel Mac's
		patterns = append(patterns, homebrew+"/opt/postgresql@*/bin", homebrew+"/sbin")
	}
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed; run: devctl install %[1]s", name)
}

// Install installs those of the named programs that are missing: from conda-forge if micromamba or conda is
// here, else with apt. With pinned, it takes conda-forge's version even if another is installed.
func Install(ctx context.Context, out io.Writer, pinned bool, names ...string) error {
	var conda string
	for _, name := range []string{"conda", "mamba", "micromamba"} {
		if path, err := exec.LookPath(name); err == nil {
			conda = path
		}
	}
	_, noApt := exec.LookPath("apt-get")
	var fromConda, fromApt, byHand []string
	for _, name := range names {
		i := slices.IndexFunc(programs(), func(p program) bool { return p.name == name })
		if i < 0 {
			return fmt.Errorf("devctl does not know how to install %q; it knows %s", name, strings.Join(programNames(), ", "))
		}
		p := programs()[i]
		path, missing := Find(name)
		switch {
		case conda != "" && p.conda != "" && (missing != nil || pinned && !strings.HasPrefix(path, toolsDir())):
			fromConda = append(fromConda, p.conda)
		case missing == nil:
		case noApt == nil && p.apt != "":
			fromApt = append(fromApt, p.apt)
		default:
			byHand = append(byHand, p.otherwise)
		}
	}

	var commands [][]string
	if fromConda != nil {
		verb := "create"
		if _, err := os.Stat(filepath.Join(toolsDir(), "conda-meta")); err == nil {
			verb = "install"
		}
		commands = append(commands, append([]string{conda, verb, "--yes", "--quiet", "--prefix", toolsDir(), "--override-channels", "--channel", "conda-forge"}, fromConda...))
	}
	if fromApt != nil {
		apt := []string{"env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"}
		if os.Geteuid() != 0 {
			apt = append([]string{"sudo"}, apt...)
		}
		commands = append(commands, slices.Concat(apt, []string{"update"}), slices.Concat(apt, []string{"install", "--yes", "--no-install-recommends"}, fromApt))
	}
	for _, command := range commands {
		_, _ = fmt.Fprintln(out, "Installing:", strings.Join(command, " "))
		cmd := exec.CommandContext(ctx, command[0], command[1:]...)
		cmd.Stdout, cmd.Stderr = out, out
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%w; run this yourself, then try again: %s", err, strings.Join(command, " "))
		}
	}
	if byHand != nil {
		return fmt.Errorf("install the following, then try again:\n  %s", strings.Join(byHand, "\n  "))
	}
	return nil
}
