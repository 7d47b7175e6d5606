package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/newslett/newslett/e2e/harness"
)

// These need Linux, and give NaN elsewhere.

// peakMegabytes returns the most that a process has had resident.
func peakMegabytes(p *harness.Process) float64 { return megabytes(p.Cmd.Process.Pid, "VmHWM:") }

func residentMegabytes(pid int) float64 { return megabytes(pid, "VmRSS:") }

func megabytes(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	kibibytes := math.NaN()
	_, value, _ := strings.Cut(string(status), field)
	_, _ = fmt.Sscan(value, &kibibytes)
	return kibibytes * 1024 / 1e6
}

// cpuSeconds returns a process's user and system time.
func cpuSeconds(pid int) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return math.NaN()
	}
	var user, system float64
	_, _ = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	return (user + system) / 100
}

func (s stack) mongodID() (int, error) {
	lock, err := os.ReadFile(filepath.Join(s.data, "mongo", "db", "mongod.lock"))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(lock)))
}

// cpuSeconds adds up the time of the services and MongoDB.
func (s stack) cpuSeconds() (float64, error) {
	mongod, err := s.mongodID()
	total := cpuSeconds(mongod)
	for _, p := range s.services {
		total += cpuSeconds(p.Cmd.Process.Pid)
	}
	return total, err
}
