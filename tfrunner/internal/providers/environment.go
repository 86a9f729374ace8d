package providers

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// environ returns the environment of a provider's process: Terraform's, over defaults that spare it
// work. Nobody would read the SDKs' logs, and a large provider builds much garbage with its schemas.
func environ(env map[string]string, address string) []string {
	name := strings.ToUpper(strings.ReplaceAll(path.Base(address), "-", "_"))
	list := []string{"GOGC=400", "TF_LOG_SDK=off", "TF_LOG_PROVIDER_" + name + "=off"}
	for name, value := range env {
		list = append(list, name+"="+value) // the last entry wins
	}
	return list
}

var (
	// incidental matches variables that are for Terraform, make or the shell, and differ from run to run.
	incidental = regexp.MustCompile(`^(TF_VAR_.*|TF_CLI_.*|TF_DATA_DIR|TF_REATTACH_PROVIDERS|TFRUNNER_.*|MAKEFLAGS|MAKELEVEL|MFLAGS|PWD|OLDPWD|SHLVL|_)$`)
	switchLike = regexp.MustCompile(`^(?i:|[01]|true|false|yes|no|on|off)$`)
)

// validationKey digests all of the environment that may bear on validation.
func validationKey(env map[string]string) string {
	return digest(env, func(value string) string { return value })
}

// schemaKey digests what may bear on a schema. An argument with a default from the environment is
// required only while that is unset, and some providers have switches for features. So it matters which
// variables are set, and how switches stand, but not what the credentials or the endpoints are.
func schemaKey(env map[string]string) string {
	return digest(env, func(value string) string {
		if switchLike.MatchString(value) {
			return value
		}
		return "set"
	})
}

func digest(env map[string]string, essence func(value string) string) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !incidental.MatchString(name) {
			fmt.Fprintf(sum, "%q=%q\n", name, essence(env[name]))
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}
