//go:build !linux

package memfile

import "os"

func create(path string, data []byte) (release func(), err error) {
	return func() {}, os.WriteFile(path, data, 0o600)
}
