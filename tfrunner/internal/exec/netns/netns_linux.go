// Package netns runs a program in a network namespace of its own, in which all that
// it can reach is one port on the loopback interface, served by this process.
//
// Only a process within the namespace can open that port, and Go can run no code between fork and exec.
// So this program is started again there: it opens the port, hands it back, and becomes the other program.
package netns

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// marker is the first argument of this program when it is started within a namespace.
const marker = "-tfrunner-enter-network-namespace"

func init() {
	if len(os.Args) > 3 && os.Args[1] == marker {
		os.Stderr.WriteString(enter(os.Args[2], os.Args[3:]).Error() + "\n")
		os.Exit(1)
	}
}

// enter sends the listening port through standard input, and runs the command. It returns only if that fails.
func enter(portText string, command []string) error {
	port, errPort := strconv.Atoi(portText)
	socket, errSocket := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	loopback, errName := unix.NewIfreq("lo")
	null, errNull := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err := errors.Join(errPort, errSocket, errName, errNull); err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	for _, step := range []func() error{
		func() error { return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback) },
		func() error { return unix.Bind(socket, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}) },
		func() error { return unix.Listen(socket, unix.SOMAXCONN) },
		func() error { return unix.Sendmsg(0, []byte{0}, unix.UnixRights(socket), nil, 0) },
		func() error { return unix.Dup3(null, 0, 0) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return unix.Exec(command[0], command, os.Environ())
}

// A Namespace is for one command.
type Namespace struct {
	self         string
	port         int
	ours, theirs *os.File // the ends of the socket that the port comes through
}

// New prepares a namespace with the given port. The caller must call Listener.
func New(port int) (*Namespace, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return &Namespace{self, port, os.NewFile(uintptr(ends[0]), "ours"), os.NewFile(uintptr(ends[1]), "theirs")}, nil
}

// Confine makes cmd run in the namespace. A user namespace gives it the right to, whoever the user is.
func (n *Namespace) Confine(cmd *exec.Cmd) {
	cmd.Args = append([]string{n.self, marker, strconv.Itoa(n.port), cmd.Path}, cmd.Args[1:]...)
	cmd.Path, cmd.Stdin = n.self, n.theirs
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
}

// Listener returns the port, once the command has shown that it runs, or has ended.
// An error means that the system does not allow such a namespace, and that the command was not run.
func (n *Namespace) Listener() (net.Listener, error) {
	defer n.ours.Close()
	n.theirs.Close()
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(int(n.ours.Fd()), make([]byte, 1), control, unix.MSG_DONTWAIT|unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) == 0 {
		return nil, errors.Join(errors.ErrUnsupported, err)
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptors[0]), "port")
	defer file.Close()
	return net.FileListener(file)
}
