// Package memfile gives other programs a file whose content must not be stored, such as ephemeral variables.
// On Linux it lies in this process's memory. Elsewhere it is a private file, in a directory that the supervisor removes.
package memfile

import "os"

// A Set holds such files. The zero value is empty.
type Set struct{ releases map[string]func() }

// Write makes or replaces the file at path.
func (s *Set) Write(path string, data []byte) error {
	s.Remove(path)
	release, err := create(path, data)
	if err != nil {
		return err
	}
	if s.releases == nil {
		s.releases = map[string]func(){}
	}
	s.releases[path] = release
	return nil
}

// Remove removes the file at path, if there is one.
func (s *Set) Remove(path string) {
	_ = os.Remove(path) // else it goes with its directory
	if release := s.releases[path]; release != nil {
		release()
		delete(s.releases, path)
	}
}

// Close removes every file of the set.
func (s *Set) Close() {
	for path := range s.releases {
		s.Remove(path)
	}
}
