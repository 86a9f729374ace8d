package victim

import "os"

// InitVar names the environment variable that makes this package's init function open a file
// in the working directory, as a logging package may: with "write" to fill it anew, and with "read" to read it.
const InitVar = "VICTIM_INIT"

func init() {
	var err error
	switch os.Getenv(InitVar) {
	case "write":
		err = os.WriteFile("init.log", []byte(os.Args[len(os.Args)-1]), 0o600)
	case "read":
		_, err = os.ReadFile("init.log")
	}
	if err != nil {
		panic(err)
	}
}
