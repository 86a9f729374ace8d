//go:build unix

package initcache

import "golang.org/x/sys/unix"

// changeTime returns when a file was last changed in any way, which no program can set. It is 0 if unknown.
func changeTime(path string) int64 {
	var info unix.Stat_t
	_ = unix.Stat(path, &info)
	return info.Ctim.Nano()
}
