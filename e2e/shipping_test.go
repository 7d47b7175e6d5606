package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

// shell runs a script in a folder, with its arguments as $1 and so on.
func shell(t *testing.T, folder, script string, arguments ...string) string {
	t.Helper()
	command := exec.Command("sh", append([]string{"-euc", script, "sh"}, arguments...)...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// doesTheMainJob runs a command in an empty folder, where it starts its own MongoDB.
func doesTheMainJob(t *testing.T, version string, settings []string, command ...string) {
	n, site := at(t, harness.FreeAddress()), newSite(t)
	n.process = must(harness.Start(append(settings, "NEWSLETT_LISTEN="+n.address), "sh", append([]string{"-c", `cd "$0" && exec "$@"`, t.TempDir()}, command...)...))
	defer n.stop()
	storetest.Must(t, n.process.AwaitReady(n.address))
	n.answers(200, `"`+version+`"`, "GET", "/version", "")
	n.answers(200, "Newslett", "GET", "/", "")
	n.follow(api.Feed{Name: "port", URL: site.Serve("/feed", harness.RSS(story("old", "Ferry"), story("other", "Train")))})
	socket := n.subscribe()
	socket.send("ferries")
	socket.expect(link("old"))
	site.Serve("/feed", harness.RSS(story("new", "Ferries")))
	n.refresh("port")
	socket.expect(link("new"))
}

func TestWhatIsShippedDoesTheMainJob(t *testing.T) {
	defer parallel(t)()
	const version = "v1.2.3"
	dist := t.TempDir()
	shell(t, dist, `"$1/release.sh" -version "$2" -targets "$3" -out . && shasum -a 256 -c SHA256SUMS`, root, version, runtime.GOOS+"/"+runtime.GOARCH)

	t.Run("the archive", func(t *testing.T) {
		name := fmt.Sprintf("newslett_1.2.3_%s_%s", runtime.GOOS, runtime.GOARCH)
		contains(t, shell(t, dist, `tar xzf "$1.tar.gz" && cd "$1" && cat LICENSE THIRD-PARTY-NOTICES.txt docs/installing.md`, name),
			"Apache License", "go.mongodb.org/mongo-driver/v2: LICENSE", "htmx: ", "cytoscape: ")
		doesTheMainJob(t, version, []string{"XDG_DATA_HOME=" + t.TempDir()}, filepath.Join(dist, name, "newslett"), "serve")
	})

	// The package is unpacked, not installed, and its unit's command runs with its settings.
	t.Run("the Debian package", func(t *testing.T) {
		if _, err := exec.LookPath("dpkg-deb"); err != nil {
			t.Skip("this needs dpkg-deb")
		}
		system := t.TempDir()
		contains(t, shell(t, dist, `dpkg-deb --raw-extract *.deb "$1" && cat "$1/DEBIAN/control" "$1/DEBIAN/conffiles"`, system), "Version: 1.2.3\n", "/etc/default/newslett")
		value := func(path, name string) string {
			return regexp.MustCompile("(?m)^" + name + "=(.*)").FindStringSubmatch(string(must(os.ReadFile(system + path))))[1]
		}
		const unit = "/usr/lib/systemd/system/newslett.service"
		data := value(value(unit, "EnvironmentFile"), "NEWSLETT_DATA")
		equal(t, "the folder that the service may write to", "/var/lib/"+value(unit, "StateDirectory"), data)
		command := strings.Fields(value(unit, "ExecStart"))
		doesTheMainJob(t, version, []string{"NEWSLETT_DATA=" + system + data}, system+command[0], command[1])

		if _, err := exec.LookPath("systemd-analyze"); err != nil {
			t.Skip("checking the unit needs systemd-analyze")
		}
		equal(t, "what systemd says of the unit", shell(t, system, `sed "s|=/usr/bin/|=$PWD/usr/bin/|" ".$1" >newslett.service
			systemd-analyze verify ./newslett.service
			systemd-analyze security --offline=true --threshold=20 ./newslett.service >/dev/null`, unit), "")
	})

	// Git is told that the module's address is a local repository of the tracked files as they stand.
	// Dependencies come from the usual module cache, into a new one that keeps this version out of it.
	t.Run("go install", func(t *testing.T) {
		folder := t.TempDir()
		shell(t, folder, `
			export GIT_CONFIG_GLOBAL="$PWD/gitconfig" GIT_ALLOW_PROTOCOL=file
			git config --global user.name test && git config --global user.email test@example.invalid
			git config --global "url.file://$PWD/origin.insteadOf" https://github.com/newslett/newslett
			git init -q origin
			git -C "$1" ls-files -z --cached --others --exclude-standard | git -C origin --work-tree "$1" update-index -z --add --remove --stdin
			git -C origin commit -qm release && git -C origin tag "$2"
			usual=$(go env GOMODCACHE)/cache/download
			GOPRIVATE=github.com/newslett GOPROXY="file://$usual,$(go env GOPROXY)" GONOSUMDB='*' GOMODCACHE="$PWD/modules" GOFLAGS=-modcacherw GOBIN="$PWD" CGO_ENABLED=0 \
				go install -trimpath "github.com/newslett/newslett/cmd/newslett@$2"`, root, version)
		doesTheMainJob(t, version, []string{"XDG_DATA_HOME=" + t.TempDir()}, filepath.Join(folder, "newslett"), "serve")
	})
}
