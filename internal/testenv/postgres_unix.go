//go:build unix

package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// PostgresPassword is in the connection string that [StartPostgres] returns.
const PostgresPassword = "canary-of-the-backend"

// StartPostgres runs a server on loopback until the test ends, and returns its connection string.
// Without PostgreSQL it skips the test, as [NeedProviders] does.
func StartPostgres(t interface {
	T
	Cleanup(func())
}) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		lacking(t)("PostgreSQL is not installed")
	}
	dir, err := os.MkdirTemp("/tmp", "pg") // t.TempDir may be closed to the server's user
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	Write(t, dir, map[string]string{"password": PostgresPassword})

	var as syscall.SysProcAttr
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody, err := user.Lookup("nobody")
		must(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		as.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		must(t, os.Chown(dir, uid, gid))
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(found[0]), name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &as
		return cmd
	}
	out, err := command("initdb", "-D", "data", "-U", "tf", "-A", "password", "--pwfile=password", "--no-sync", "--no-locale").CombinedOutput()
	if err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}

	port := freePort(t)
	server := command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGINT) // it may have ended already
		_ = server.Wait()
	})
	for deadline := time.Now().Add(2 * time.Minute); command("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "tf").Run() != nil; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("PostgreSQL did not start")
		}
	}
	return fmt.Sprintf("postgres://tf:%s@127.0.0.1:%s/postgres?sslmode=disable", PostgresPassword, port)
}
