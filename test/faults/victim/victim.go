// Package victim is the child's side of the fault tests: it suffers what the parent orders.
package victim

import (
	"bufio"
	"os"
	"time"
)

// ModuleVar names the environment variable that holds the module's directory. A test that finds it unset is no victim.
const ModuleVar = "VICTIM_MODULE"

// The orders that a parent can send, each on a line of standard input.
const (
	Exit   = "exit"
	Panic  = "panic"
	Return = "return"
)

// Obey carries out the parent's order on another goroutine. The channel closes if that is to return.
func Obey() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		orders := bufio.NewScanner(os.Stdin)
		orders.Scan()
		switch orders.Text() {
		case Return:
			close(done)
		case Panic:
			panic("in another goroutine")
		default: // or the parent is gone
			os.Exit(3)
		}
	}()
	return done
}

// Applied tells the parent that the apply is over, and waits for done.
func Applied(done <-chan struct{}) {
	os.Stdout.WriteString("victim: applied\n")
	select {
	case <-done:
	case <-time.After(time.Hour):
	}
}
