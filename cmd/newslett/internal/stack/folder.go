package stack

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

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

const recordName = "running.json"

var errStarting = errors.New("another start is under way; try again in a moment")

// running returns nil if no process of the stack is alive.
func (f folder) running() (*record, error) {
	file, err := os.Open(f.path(recordName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, err
	}
	var r record
	if err := json.NewDecoder(file).Decode(&r); err != nil {
		return nil, errStarting
	}
	return &r, nil
}

// launch starts the supervisor in a session of its own, and hands it the lock.
func (f folder) launch(listen string) (*record, <-chan error, error) {
	probe, err := serve.Listen("NEWSLETT_LISTEN", listen)
	if err != nil {
		return nil, nil, err
	}
	listen = probe.Addr().String()
	probe.Close()

	lock, err := os.OpenFile(f.path(recordName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, nil, err
	}
	defer lock.Close()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil, nil, errStarting
	}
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
	supervisor.Stdout, supervisor.Stderr, supervisor.ExtraFiles = log, log, []*os.File{lock}
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(lock.Truncate(0), supervisor.Start()); err != nil {
		return nil, nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- supervisor.Wait() }()
	r := &record{supervisor.Process.Pid, cli.ServerAt(listen)}
	return r, exited, json.NewEncoder(lock).Encode(r)
}

// newLog starts a process's log afresh, and keeps that of the run before.
func (f folder) newLog(name string) (*os.File, error) {
	path := f.path(name + ".log")
	_ = os.Rename(path, path+".old") // there is none the first time
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}
