package mongod

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// LowSpace is the free space below which MongoDB soon stops. It cannot start
// with much less, since it sets aside its journal files, of 100 MB each.
const LowSpace = 500 << 20

// Exists reports whether a private server has ever run in a data folder.
func Exists(data string) bool {
	_, err := folderIn(data).load()
	return !errors.Is(err, fs.ErrNotExist)
}

// FreeSpace returns the bytes left for a folder, which need not exist yet.
func FreeSpace(path string) (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(path, &disk)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		return FreeSpace(parent)
	}
	return disk.Bavail * uint64(disk.Bsize), err
}

// Program says which mongod a data folder would get, and installs none.
func Program(ctx context.Context, data string) (string, error) {
	f := folderIn(data)
	s, err := f.load()
	if err == nil {
		err = f.checkOwner()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	program, series, err := onPath(ctx)
	if err != nil || program != "" && (s.Series == "" || s.Series == series) {
		return program, err
	}
	if program, err = packaged(s.Series).Installed(); program != "" {
		_, err = seriesOf(ctx, program)
	}
	return program, err
}

// onPath returns no program if there is none.
func onPath(ctx context.Context) (program, series string, err error) {
	if program, err = exec.LookPath("mongod"); err != nil {
		return "", "", nil
	}
	series, err = seriesOf(ctx, program)
	return program, series, err
}

func seriesOf(ctx context.Context, program string) (string, error) {
	output, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return "", explain(err)
	}
	if found := seriesPattern.FindSubmatch(output); found != nil {
		return string(found[1]), nil
	}
	return "", fmt.Errorf("%s does not say which version it is", program)
}

// checkOwner keeps root from leaving files that the folder's owner cannot use.
func (f folder) checkOwner() error {
	info, err := os.Stat(string(f))
	if err != nil {
		return err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user; run this as that user, as with sudo -u '#%d'", f, owner)
	}
	return nil
}

func (f folder) blameDisk(err error) error {
	if free, spaceErr := FreeSpace(string(f)); spaceErr == nil && free < LowSpace {
		return fmt.Errorf("%w; its disk has only %d MiB free, so make room there", err, free>>20)
	}
	return err
}
