package stack

import (
	"cmp"
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/newslett/newslett/cmd/newslett/internal/cli"
	"github.com/newslett/newslett/cmd/newslett/internal/serve"
)

// folder holds the stack's logs, nginx's files, and the record of what runs.
type folder string

func folderIn(data string) folder { return folder(filepath.Join(data, "stack")) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// record is kept in a file that every process of the stack holds a lock on.
// While it is locked, the supervisor's id is also that of a living process
// group, and so cannot have passed to a stranger.
type record struct {
	Supervisor int    `json:"supervisor"`
	URL        string `json:"url"`
}

const (
	recordName = "running.json"
	// supervisorLock is held by the supervisor alone.
	supervisorLock = "supervisor.lock"
)

var errStarting = errors.New("another start is under way; try again in a moment")

// running returns nil if no process of the stack is alive.
func (f folder) running() (*record, error) {
	if !f.isLocked(recordName) {
		return nil, nil
	}
	var r record
	data, err := os.ReadFile(f.path(recordName))
	if err == nil && json.Unmarshal(data, &r) != nil {
		err = errStarting
	}
	if err != nil {
		return nil, err
	}
	return &r, nil
}

func (f folder) isLocked(name string) bool {
	probe := flock.New(f.path(name), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}

// lock returns a locked file, whose lock lasts while any process has it open.
func (f folder) lock(name string) (*os.File, error) {
	file, err := os.OpenFile(f.path(name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil, errors.Join(errStarting, file.Close())
	}
	return file, nil
}

// launch starts the supervisor in a session of its own, and hands it both locks.
func (f folder) launch(settings *serve.Settings) (*record, <-chan error, error) {
	listen, err := probePorts(settings)
	if err != nil {
		return nil, nil, err
	}
	own, err := f.lock(supervisorLock)
	if err != nil {
		return nil, nil, err
	}
	defer own.Close()
	shared, err := f.lock(recordName)
	if err != nil {
		return nil, nil, err
	}
	defer shared.Close()
	log, err := f.newLog("stack")
	if err != nil {
		return nil, nil, err
	}
	defer log.Close()
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	supervisor := exec.Command(self, "stack", "supervise", "--data", filepath.Dir(string(f)), "--listen", listen)
	supervisor.Stdout, supervisor.Stderr, supervisor.ExtraFiles = log, log, []*os.File{shared, own}
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(shared.Truncate(0), supervisor.Start()); err != nil {
		return nil, nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- supervisor.Wait() }()
	r := &record{supervisor.Process.Pid, cli.ServerAt(listen)}
	return r, exited, json.NewEncoder(shared).Encode(r)
}

// probePorts names a port that is busy, and returns nginx's address as nginx wants it.
func probePorts(settings *serve.Settings) (listen string, err error) {
	for setting, address := range settings.Ports() {
		probe, err := serve.Listen(setting, address)
		if err != nil {
			return "", err
		}
		defer probe.Close()
		if bound := probe.Addr().(*net.TCPAddr); setting == serve.APIPort {
			// A wildcard stays as typed: Go reports it as [::], which to nginx is IPv6 alone.
			if listen = bound.String(); bound.IP.IsUnspecified() {
				host, _, _ := net.SplitHostPort(address)
				listen = net.JoinHostPort(cmp.Or(host, "0.0.0.0"), strconv.Itoa(bound.Port))
			}
		}
	}
	return listen, nil
}

// newLog starts a process's log afresh, and keeps that of the run before.
func (f folder) newLog(name string) (*os.File, error) {
	path := f.path(name + ".log")
	_ = os.Rename(path, path+".old") // there is none the first time
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}
