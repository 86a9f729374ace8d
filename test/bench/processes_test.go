//go:build unix

package bench

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// watchMemory samples the memory of this process's descendants, until the
// function that it returns is called for the peak. That is 0 except on Linux.
func watchMemory() (peak func() int64) {
	result := make(chan int64)
	go func() {
		for most := int64(0); ; {
			select {
			case result <- most:
				return
			case <-time.After(50 * time.Millisecond):
				most = max(most, descendantsMemory())
			}
		}
	}()
	return func() int64 { return <-result }
}

var processStatus = regexp.MustCompile(`(?s)\nPid:\s+(\d+)\nPPid:\s+(\d+).*\nRssAnon:\s+(\d+) kB`)

// descendantsMemory counts anonymous memory alone. The pages of a program's file are shared by all that run it.
func descendantsMemory() int64 {
	children, memory := map[string][]string{}, map[string]int64{}
	files, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range files {
		status, _ := os.ReadFile(file)
		if m := processStatus.FindStringSubmatch(string(status)); m != nil {
			children[m[2]] = append(children[m[2]], m[1])
			memory[m[1]], _ = strconv.ParseInt(m[3], 10, 64)
		}
	}
	var total int64
	for todo := children[strconv.Itoa(os.Getpid())]; len(todo) > 0; todo = append(todo[1:], children[todo[0]]...) {
		total += memory[todo[0]] << 10
	}
	return total
}

// runningTime returns the processor time of this process's children that are still running, as
// tfrunner's supervisor is, with that of their finished descendants. It is 0 except on Linux.
func runningTime() (total time.Duration) {
	const tick = 10 * time.Millisecond
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])) // from the state on
		if len(fields) < 15 || fields[1] != strconv.Itoa(os.Getpid()) {
			continue
		}
		for _, field := range fields[11:15] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}
