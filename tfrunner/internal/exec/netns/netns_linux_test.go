package netns_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terraformrunner/terraform-runner/tfrunner/internal/exec/netns"
)

const greetVariable = "NETNS_TEST_GREET"

// TestMain makes the test's binary a program that greets some addresses, and prints whether it reached each.
func TestMain(m *testing.M) {
	if os.Getenv(greetVariable) == "" {
		os.Exit(m.Run())
	}
	for address := range strings.FieldsSeq(os.Getenv(greetVariable)) {
		conn, err := net.Dial("tcp", address)
		if fmt.Println(err == nil); err == nil {
			fmt.Fprint(conn, "hello")
			conn.Close()
		}
	}
}

func TestACommandReachesOnlyItsPort(t *testing.T) {
	t.Parallel()
	listen := func() *net.TCPAddr {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { listener.Close() })
		return listener.Addr().(*net.TCPAddr)
	}
	own, other := listen(), listen()
	self, err := os.Executable()
	require.NoError(t, err)
	namespace, err := netns.New(own.Port)
	require.NoError(t, err)

	cmd := exec.Command(self)
	cmd.Env = []string{fmt.Sprintf("%s=%s %s", greetVariable, own, other)}
	namespace.Confine(cmd)
	out, errRun := cmd.Output()
	listener, err := namespace.Listener()
	if err != nil {
		require.Empty(t, out, "the command ran outside a namespace")
		t.Skipf("this system allows no network namespace: %v", errRun)
	}
	defer listener.Close()
	require.NoError(t, errRun)
	assert.Equal(t, "true\nfalse\n", string(out))

	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close()
	greeting, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Equal(t, "hello", string(greeting))
}
